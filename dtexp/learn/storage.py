"""The stored form of a learned tree: versioned JSON, which also holds the tree that `dtexp export` draws."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from dtexp import checks
from dtexp.io.files import FilePath, write_text
from dtexp.io.tree_json import tree_to_json
from dtexp.learn.features import Feature
from dtexp.learn.learned_tree import LearnedTree
from dtexp.learn.splits import CategorySplit, NumericSplit, Projection, Split

FORMAT = "dtexp-model"
VERSION = 1


def save_model(model: Any, path: FilePath) -> None:
    """Write a fitted estimator of one tree, or a `LearnedTree`, to a JSON file that `load_model` reads back."""
    learned = getattr(model, "learned_", model)
    if not isinstance(learned, LearnedTree):
        raise ValueError(f"model must be a fitted estimator of one tree from dtexp.learn, not {model!r}")
    if learned.classes.dtype.kind not in "biufUO":
        raise ValueError(f"only classes that are text or numbers can be saved, not {learned.classes.dtype}")
    document = {
        "format": FORMAT,
        "version": VERSION,
        "features": [{"name": feature.name, "categories": feature.categories} for feature in learned.features],
        "classes": learned.classes.tolist(),
        "splits": [split and _split_to_json(split) for split in learned.splits],
        "weights": learned.weights.tolist(),
        "action": learned.action.tolist(),
        "tree": tree_to_json(learned.tree),
    }
    write_text(path, json.dumps(document, ensure_ascii=False, separators=(",", ":")) + "\n")


def load_model(path: FilePath) -> LearnedTree:
    """Return the tree in a file that `save_model` or `dtexp fit` wrote. It needs no scikit-learn."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: not a saved model, as it is not JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'{path}: not a saved model, as it lacks "format": "{FORMAT}" (dtexp fit writes one)')
    version = checks.whole_number(f"{path}: version", document.get("version"), 1)
    if version > VERSION:
        raise ValueError(f"{path} has format version {version}, but this dtexp reads up to {VERSION}: upgrade dtexp")
    try:
        return _from_json(document)
    except KeyError as error:
        raise ValueError(f"{path}: the model is damaged: it lacks {error}") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: the model is damaged: {error}") from None


def _split_to_json(split: Split) -> dict[str, Any]:
    if isinstance(split, CategorySplit):
        return {"feature": split.feature, "groups": split.groups, "default": split.default}
    projection = split.projection
    return {
        "features": projection.features,
        "weights": projection.weights,
        "cuts": split.cuts,
        "default": split.default,
    }


def _from_json(document: dict[str, Any]) -> LearnedTree:
    features = tuple(map(_feature, document["features"]))
    classes = np.array(document["classes"])
    splits = tuple(None if split is None else _split(split, features) for split in document["splits"])
    weights = checks.non_negative_array(
        "weights", document["weights"], [("nodes", len(splits)), ("classes", len(classes))]
    )
    action = np.array([_index("action", action, len(classes)) for action in document["action"]])
    tree = LearnedTree(features, classes, splits, weights, action)
    n_nodes = len(splits)
    if len(action) != n_nodes or tree.n_children.sum() != n_nodes - 1 or (tree.parent >= np.arange(n_nodes)).any():
        raise ValueError("its nodes do not form a tree")
    return tree


def _feature(stored: dict[str, Any]) -> Feature:
    categories = stored["categories"]
    names = None if categories is None else checks.distinct_names("categories", categories, len(categories))
    return Feature(str(stored["name"]), names)


def _split(stored: dict[str, Any], features: tuple[Feature, ...]) -> Split:
    if "groups" in stored:
        feature = _index("feature", stored["feature"], len(features))
        width = len(features[feature].categories or ())
        groups = tuple(tuple(_index("category", code, width) for code in group) for group in stored["groups"])
        return CategorySplit(feature, groups, _index("default", stored["default"], len(groups) + 1))
    terms = tuple(_index("feature", feature, len(features)) for feature in stored["features"])
    weights, cuts = tuple(map(float, stored["weights"])), tuple(map(float, stored["cuts"]))
    if len(weights) != len(terms) or not np.isfinite(weights + cuts).all() or any(a >= b for a, b in pairwise(cuts)):
        raise ValueError("a numeric split needs a finite weight for each feature, and cuts in ascending order")
    return NumericSplit(Projection(terms, weights), cuts, _index("default", stored["default"], len(cuts) + 2))


def _index(name: str, value: Any, count: int) -> int:
    if checks.whole_number(name, value, 0) >= count:
        raise ValueError(f"{name} must be below {count}, not {value}")
    return int(value)
