"""Learn trees from labelled rows. The estimators need scikit-learn; applying a saved model does not."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from dtexp.learn.learned_tree import LearnedTree
from dtexp.learn.reading import read_costs, read_rows
from dtexp.learn.storage import load_model, save_model

if TYPE_CHECKING:
    from dtexp.learn.classic import C45Classifier, ID3Classifier, LTreeClassifier
    from dtexp.learn.scoring import cost_scorer, cross_validated_cost, held_out_cost
    from dtexp.learn.sequential import SequentialTreeClassifier
    from dtexp.learn.wrappers import CARTClassifier, ForestClassifier

__all__ = [
    "C45Classifier",
    "CARTClassifier",
    "ForestClassifier",
    "ID3Classifier",
    "LTreeClassifier",
    "LearnedTree",
    "SequentialTreeClassifier",
    "cost_scorer",
    "cross_validated_cost",
    "held_out_cost",
    "load_model",
    "read_costs",
    "read_rows",
    "save_model",
]

# Imported on first use, as scikit-learn and Numba take seconds to load.
_MODULES = {
    "C45Classifier": "classic",
    "ID3Classifier": "classic",
    "LTreeClassifier": "classic",
    "CARTClassifier": "wrappers",
    "ForestClassifier": "wrappers",
    "SequentialTreeClassifier": "sequential",
    "cost_scorer": "scoring",
    "cross_validated_cost": "scoring",
    "held_out_cost": "scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if find_spec("sklearn") is None:
        raise ImportError(
            "learning from rows needs scikit-learn: install dtexp's extra `learn`, or scikit-learn itself"
        )
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
