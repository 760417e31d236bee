"""The estimator that hands rows to the solver."""

from typing import Any

import numpy as np

from dtexp import checks
from dtexp.learn.base import Columns, TreeClassifier
from dtexp.learn.binning import as_test
from dtexp.learn.costs import DEFAULT_RHO, feature_costs, loss_matrix
from dtexp.learn.features import MAX_CATEGORIES, Rows, is_identifier
from dtexp.learn.problems import MODELS, Task
from dtexp.learn.pruning import stratified_folds
from dtexp.learn.splits import n_branches

_FOLDS = 5


class SequentialTreeClassifier(TreeClassifier):
    """The tree with the least mean test cost plus rho times loss, on a model estimated from the rows."""

    _max_categories = MAX_CATEGORIES

    def __init__(
        self,
        rho: float = DEFAULT_RHO,
        model: str = "auto",
        test_costs: Any = None,
        loss: Any = None,
        time_limit: float | None = 10.0,
        *,
        alpha: float = 1.0,
        max_bins: int = 6,
        method: str = "branch_and_bound",
        epsilon: float = 0.0,
        max_depth: int | None = None,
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
        self.categorical = categorical

    def _learn(self, data: Rows) -> None:
        checks.one_of("model", self.model, ("auto", *MODELS))
        alpha = checks.non_negative_number("alpha", self.alpha)
        max_bins = checks.whole_number("max_bins", self.max_bins, 2)
        costs = feature_costs(self.test_costs, [feature.name for feature in data.features])
        loss = loss_matrix(self.loss, data.classes, data.classes)

        identifiers = [is_identifier(*column) for column in zip(data.features, data.values, strict=True)]
        tests = [as_test(data, f, max_bins) for f, skip in enumerate(identifiers) if not skip]
        task = Task([test for test in tests if n_branches(test) > 1], alpha, self.rho, costs, loss)
        model = _best_model(task, data, self.max_depth) if self.model == "auto" else self.model
        fit = task.fit(
            data, model, method=self.method, epsilon=self.epsilon, time_limit=self.time_limit, max_depth=self.max_depth
        )
        self.model_, self.problem_, self.solution_, self.learned_ = model, fit.problem, fit.solution, fit.learned
        self.identifiers_ = [feature.name for feature, skip in zip(data.features, identifiers, strict=True) if skip]


def _best_model(task: Task, data: Rows, max_depth: int | None) -> str:
    """Return the model whose greedy trees, which are quick to make, cost less on held-out rows."""
    folds = stratified_folds(data.labels, _FOLDS, np.random.RandomState(0))
    costs = dict.fromkeys(MODELS, 0.0)
    for fold in np.unique(folds) if folds.any() else ():
        for model in MODELS:
            fit = task.fit(data.subset(folds != fold), model, method="greedy", max_depth=max_depth)
            costs[model] += task.cost(fit.learned, data.subset(folds == fold))
    return min(MODELS, key=costs.__getitem__)
