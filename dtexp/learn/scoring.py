"""Score any of the learners on held-out rows, by the cost that the solver minimises."""

import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from dtexp import checks
from dtexp.evaluation import Evaluation
from dtexp.learn.base import RowClassifier
from dtexp.learn.costs import feature_costs, loss_matrix
from dtexp.learn.features import as_text, quoted
from dtexp.learn.learned_tree import Flags
from dtexp.learn.pruning import stratified_folds
from dtexp.learn.wrappers import columns_read
from dtexp.problem import DEFAULT_RHO


def held_out_cost(
    estimator: Any, X: Any, y: Any, rho: float | None = None, test_costs: Any = None, loss: Any = None
) -> Evaluation:
    """Return the mean test cost, the mean loss, and `cost = test_cost + rho * loss` of a fitted estimator on rows.

    A row pays once for each feature that is read on its way, however many nodes or trees read it.

    Args:
        estimator: one of `dtexp.learn`, a tree or forest of scikit-learn, or a pipeline or search that ends in one.
        rho, test_costs, loss: as for `SequentialTreeClassifier`. One left out is the estimator's own, if it has one.
    """
    check_is_fitted(estimator)
    check_consistent_length(X, y)
    names, read, learner = _features_read(estimator, X)
    rho = checks.non_negative_number("rho", getattr(learner, "rho", DEFAULT_RHO) if rho is None else rho)
    prices = feature_costs(getattr(learner, "test_costs", None) if test_costs is None else test_costs, names)
    truths, truth = np.unique(column_or_1d(y), return_inverse=True)
    if {isinstance(label, str) for label in truths} != {isinstance(label, str) for label in learner.classes_}:
        raise ValueError(
            f"y has classes such as {truths.tolist()[0]!r}, unlike {learner.classes_.tolist()[0]!r} in fit"
        )
    losses = loss_matrix(getattr(learner, "loss", None) if loss is None else loss, truths, learner.classes_)
    mean_loss = float(losses[truth, np.searchsorted(learner.classes_, estimator.predict(X))].mean())
    test_cost = float(read.mean(axis=0) @ prices)
    return Evaluation(test_cost, mean_loss, test_cost + rho * mean_loss)


def cost_scorer(rho: float | None = None, test_costs: Any = None, loss: Any = None) -> Callable[[Any, Any, Any], float]:
    """Return a `scoring` argument for scikit-learn's searches: minus the held-out cost, as they maximise."""
    return partial(_negative_cost, rho=rho, test_costs=test_costs, loss=loss)


def cross_validated_cost(
    estimator: Any, X: Any, y: Any, folds: int = 5, random_state: Any = 0, **prices: Any
) -> pd.DataFrame:
    """Return a row for each stratified fold: `held_out_cost` with these `prices`, `accuracy`, and `seconds` to fit.

    The column `estimator` has the copy that was fitted to the other folds.
    """
    check_consistent_length(X, y)
    table, y = X if isinstance(X, pd.DataFrame) else np.asarray(X), column_or_1d(y)
    if checks.whole_number("folds", folds, 2) > len(y):
        raise ValueError(f"folds is {folds}, but there are only {len(y)} rows")
    fold_of = stratified_folds(pd.factorize(y, sort=True)[0], folds, check_random_state(random_state))
    results = []
    for held_out in fold_of == np.arange(folds)[:, None]:
        start = time.perf_counter()
        fitted = clone(estimator).fit(table[~held_out], y[~held_out])
        seconds = time.perf_counter() - start
        costs = asdict(held_out_cost(fitted, table[held_out], y[held_out], **prices))
        accuracy = np.mean(fitted.predict(table[held_out]) == y[held_out])
        results.append(costs | {"accuracy": accuracy, "seconds": seconds, "estimator": fitted})
    return pd.DataFrame(results)


def _negative_cost(estimator: Any, X: Any, y: Any, **prices: Any) -> float:
    return -held_out_cost(estimator, X, y, **prices).cost


def _features_read(estimator: Any, X: Any) -> tuple[list[str], Flags, Any]:
    """Return the names of the features, `read[row, feature]`, and the learner inside any pipelines and searches."""
    if isinstance(estimator, RowClassifier):
        return [feature.name for feature in estimator.features_], estimator.features_read(X), estimator
    if isinstance(estimator, DecisionTreeClassifier | RandomForestClassifier | ExtraTreesClassifier):
        return _input_names(estimator), columns_read(estimator, X), estimator
    if hasattr(estimator, "best_estimator_"):
        return _features_read(estimator.best_estimator_, X)
    if not isinstance(estimator, Pipeline):
        raise ValueError(f"estimator must be a tree or a forest, not {type(estimator).__name__}")
    steps = [step for _, step in estimator.steps[:-1] if step not in (None, "passthrough")]
    if not steps:
        return _features_read(estimator[-1], X)
    _, read, learner = _features_read(estimator[-1], estimator[:-1].transform(X))
    names = _input_names(steps[0])
    outputs = estimator[:-1].get_feature_names_out(names)
    sources = np.array([np.array(names) == _source(as_text(output), names) for output in outputs])
    return names, read @ sources, learner


def _input_names(estimator: Any) -> list[str]:
    return list(getattr(estimator, "feature_names_in_", [f"x{i}" for i in range(estimator.n_features_in_)]))


def _source(output: str, names: list[str]) -> str:
    """Trace a transformed column to its feature: scikit-learn calls it NAME, NAME_category or step__NAME."""
    remainder = output
    while remainder:
        if matches := [name for name in names if remainder == name or remainder.startswith(f"{name}_")]:
            return max(matches, key=len)
        remainder = remainder.partition("__")[2]
    raise ValueError(f"the pipeline makes a column {output!r}, which cannot be charged to one of {quoted(names)}")
