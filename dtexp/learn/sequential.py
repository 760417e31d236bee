"""The estimator that hands rows to the solver."""

from typing import Any

from dtexp import checks
from dtexp.learn import problems
from dtexp.learn.base import Columns, TreeClassifier
from dtexp.learn.binning import as_test
from dtexp.learn.costs import DEFAULT_RHO, feature_costs, loss_matrix
from dtexp.learn.features import MAX_CATEGORIES, Rows, is_identifier
from dtexp.learn.splits import n_branches
from dtexp.solvers import solve


class SequentialTreeClassifier(TreeClassifier):
    """The tree with the least mean test cost plus rho times loss, on a model estimated from the rows."""

    _max_categories = MAX_CATEGORIES

    def __init__(
        self,
        rho: float = DEFAULT_RHO,
        model: str = "rows",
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
        checks.one_of("model", self.model, problems.MODELS)
        alpha = checks.non_negative_number("alpha", self.alpha)
        max_bins = checks.whole_number("max_bins", self.max_bins, 2)
        costs = feature_costs(self.test_costs, [feature.name for feature in data.features])
        loss = loss_matrix(self.loss, data.classes, data.classes)

        identifiers = [is_identifier(*column) for column in zip(data.features, data.values, strict=True)]
        tests = [as_test(data, f, max_bins) for f, skip in enumerate(identifiers) if not skip]
        tests = [test for test in tests if n_branches(test) > 1]
        found = problems.estimate(self.model, data, tests, alpha)
        problem = problems.as_problem(found, data, tests, self.rho, costs, loss, self.model)
        solution = solve(problem, self.method, self.epsilon, self.time_limit, self.max_depth)
        if solution.status == "interrupted":
            # A search or a cross-validation must stop too, not go on with a half-made tree.
            raise KeyboardInterrupt
        self.learned_ = problems.as_learned(solution.tree, problem, found, data, tests)
        self.problem_, self.solution_ = problem, solution
        self.identifiers_ = [feature.name for feature, skip in zip(data.features, identifiers, strict=True) if skip]
