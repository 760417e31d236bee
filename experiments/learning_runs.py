"""The runs of the learning study: a set of labelled rows, and one learner cross-validated on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, KFold

import dtexp
from dtexp import checks, generators, learn

BUNDLED = ("iris", "wine", "breast_cancer", "digits")
SAMPLED = {"led": generators.led_display, "paper": lambda: generators.random_problem(n_tests=15)}
CLASSIC = {
    "ID3": learn.ID3Classifier,
    "C4.5": learn.C45Classifier,
    "LTree": learn.LTreeClassifier,
    "CART": learn.CARTClassifier,
    "forest": learn.ForestClassifier,
}
TUNED = "tuned CART"
SEQUENTIAL = {"sequential": "auto", "independent": "independent", "rows": "rows"}

# An impurity never reaches 1, so the last candidate runs no test.
_CART_GRID = [{"max_depth": [1, 2, 3, 4, 6, None], "ccp_alpha": [0.0, 0.01]}, {"ccp_alpha": [1.0]}]
_TUNING_FOLDS = 3


@dataclass(frozen=True)
class Dataset:
    name: str
    X: pd.DataFrame
    y: np.ndarray
    test_costs: dict[str, float] | None = None


def dataset(source: str | Mapping[str, Any], n_rows: int, seed: int) -> Dataset:
    """Return a bundled set, `n_rows` sampled from a generator, or a file: a path, or `from_file`'s arguments."""
    if isinstance(source, Mapping):
        return from_file(**source)
    if source in BUNDLED:
        X, y = getattr(datasets, f"load_{source}")(return_X_y=True, as_frame=True)
        return Dataset(source, X, y.to_numpy())
    if source in SAMPLED:
        return Dataset(source, *sample(SAMPLED[source](), checks.whole_number("n_rows", n_rows, 1), seed))
    if not Path(source).is_file():
        raise ValueError(f"{source!r} is neither a file nor one of {', '.join([*BUNDLED, *SAMPLED])}")
    return from_file(source)


def from_file(path: str, target: str | None = None, costs: str | None = None, **options: Any) -> Dataset:
    X, y = learn.read_rows(path, target, **options)
    return Dataset(Path(path).stem, X, y.to_numpy(), learn.read_costs(costs, X.columns) if costs else None)


def sample(problem: dtexp.Problem, n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Draw a state for each row, and then the outcome of every test in that state."""
    rng = np.random.default_rng(seed)
    states = rng.choice(problem.n_states, n_rows, p=problem.prior)
    columns = {
        test: np.take(outcomes, (rng.random((n_rows, 1)) > table[states, :-1].cumsum(axis=1)).sum(axis=1))
        for test, outcomes, table in zip(problem.tests, problem.outcomes, problem.likelihood, strict=True)
    }
    return pd.DataFrame(columns), np.take(problem.states, states)


def cross_validate(data: Dataset, learner: str, rho: float | None, folds: int) -> dict[str, Any]:
    """Return each fold's test cost and error. Those of a learner that ignores rho give its cost at every rho."""
    results = learn.cross_validated_cost(
        _estimator(learner, rho, data.test_costs), data.X, data.y, folds, rho=rho, test_costs=data.test_costs
    )
    solutions = [fitted.solution_ for fitted in results["estimator"] if hasattr(fitted, "solution_")]
    return {
        "data": data.name,
        "n_rows": len(data.y),
        "n_features": data.X.shape[1],
        "n_classes": len(set(data.y)),
        "fold_test_costs": results["test_cost"].tolist(),
        "fold_errors": results["loss"].tolist(),
        "seconds": results["seconds"].mean(),
        "share_proven": np.mean([solution.status == "optimal" for solution in solutions]) if solutions else None,
    }


def warm_up() -> None:
    dtexp.warm_up()
    learn.C45Classifier().fit([[0, "a"], [1, "b"]], [0, 1])


def _estimator(learner: str, rho: float | None, test_costs: dict[str, float] | None) -> Any:
    checks.one_of("learner", learner, (*SEQUENTIAL, TUNED, *CLASSIC))
    if learner in CLASSIC:
        return CLASSIC[learner]()
    rho = checks.non_negative_number("rho", rho)
    if learner == TUNED:
        folds = KFold(_TUNING_FOLDS, shuffle=True, random_state=0)
        return GridSearchCV(learn.CARTClassifier(), _CART_GRID, scoring=learn.cost_scorer(rho, test_costs), cv=folds)
    return learn.SequentialTreeClassifier(rho, SEQUENTIAL[learner], test_costs, threads=1)
