"""The estimator that hands rows to the solver."""

import math
from typing import Any

import numpy as np

from dtexp import checks
from dtexp.learn.base import Columns, TreeClassifier
from dtexp.learn.binning import as_test
from dtexp.learn.costs import feature_costs, loss_matrix
from dtexp.learn.features import MAX_CATEGORIES, Rows, is_identifier
from dtexp.learn.problems import MODELS, Task
from dtexp.learn.pruning import stratified_folds
from dtexp.learn.splits import n_branches
from dtexp.options import SolverOptions
from dtexp.problem import DEFAULT_RHO

_FOLDS = 5
_ENOUGH_HELD_OUT = 2000  # rows, after which the other folds are skipped
_TRIAL_EFFORT = 0.2


class SequentialTreeClassifier(TreeClassifier):
    """The tree with the least mean test cost plus rho times loss, on a model estimated from the rows.

    Each feature is one test: a category or a bin of a number is an outcome, and so is a missing value.

    Args:
        rho: the weight of the loss, in units of test cost.
        model: "independent" takes the features as independent given the class, as the paper does. "rows" takes the
            rows as the joint distribution. "auto" picks between them by cross-validated cost.
        test_costs: the cost of each feature, by name or in order; 1 by default.
        loss: `loss[true class][predicted class]`, by name or in the order of `classes_`; by default 1 if they differ.
        time_limit: seconds for the search, or None for no limit. "auto" allows it a fixed amount of work, about half
            a second's on a small table, so that the same rows always give the same tree.
        alpha: smoothing, in rows. With 0 and `model="rows"`, `solution_.cost` is the tree's cost on the training rows.
        max_bins: the most outcomes of a numeric feature, besides "missing".
        method, epsilon, max_depth, threads: as for `dtexp.solve`.
        categorical: names or positions of columns of numbers that are really categories.

    Attributes:
        model_: "independent" or "rows".
        problem_, solution_: what the solver was given, and what it returned.
        identifiers_: the columns that were left out because they only name the rows.
    """

    _max_categories = MAX_CATEGORIES

    def __init__(
        self,
        rho: float = DEFAULT_RHO,
        model: str = "auto",
        test_costs: Any = None,
        loss: Any = None,
        time_limit: float | str | None = "auto",
        *,
        alpha: float = 0.5,
        max_bins: int = 6,
        method: str = "branch_and_bound",
        epsilon: float = 0.0,
        max_depth: int | None = None,
        threads: int | None = None,
        categorical: Columns = None,
    ) -> None:
        self.rho = rho
        self.model = model
        self.test_costs = test_costs
        self.loss = loss
        self.time_limit = time_limit
        self.alpha = alpha
        self.max_bins = max_bins
        self.method = method
        self.epsilon = epsilon
        self.max_depth = max_depth
        self.threads = threads
        self.categorical = categorical

    def _learn(self, data: Rows) -> None:
        checks.one_of("model", self.model, ("auto", *MODELS))
        alpha = checks.non_negative_number("alpha", self.alpha)
        max_bins = checks.whole_number("max_bins", self.max_bins, 2)
        options: dict[str, Any] = {
            "method": self.method,
            "epsilon": self.epsilon,
            "time_limit": None if self.time_limit == "auto" else self.time_limit,
            "max_depth": self.max_depth,
            "threads": self.threads,
        }
        SolverOptions(**options)
        costs = feature_costs(self.test_costs, [feature.name for feature in data.features])
        loss = loss_matrix(self.loss, data.classes, data.classes)

        identifiers = [is_identifier(*column) for column in zip(data.features, data.values, strict=True)]
        tests = [as_test(data, f, max_bins) for f, skip in enumerate(identifiers) if not skip]
        task = Task([test for test in tests if n_branches(test) > 1], alpha, self.rho, costs, loss)
        model = _best_model(task, data, self.max_depth) if self.model == "auto" else self.model
        fit = task.fit(data, model, 1.0 if self.time_limit == "auto" else None, **options)
        self.model_, self.problem_, self.solution_, self.learned_ = model, fit.problem, fit.solution, fit.learned
        self.identifiers_ = [feature.name for feature, skip in zip(data.features, identifiers, strict=True) if skip]


def _best_model(task: Task, data: Rows, max_depth: int | None) -> str:
    """Return the model whose trees, after a short search, cost less on held-out rows."""
    folds = stratified_folds(data.labels, _FOLDS, np.random.RandomState(0))
    costs = dict.fromkeys(MODELS, 0.0)
    n_trials = math.ceil(_FOLDS * _ENOUGH_HELD_OUT / len(folds))
    for fold in np.unique(folds)[:n_trials] if folds.any() else ():
        for model in MODELS:
            fit = task.fit(data.subset(folds != fold), model, _TRIAL_EFFORT, max_depth=max_depth, threads=1)
            costs[model] += task.cost(fit.learned, data.subset(folds == fold))
    return min(MODELS, key=costs.__getitem__)
