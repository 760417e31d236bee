"""ID3, C4.5 and LTree: one grower and three kinds of pruning, with each system's own settings."""

from functools import partial
from typing import Any, ClassVar

from sklearn.utils import check_random_state

from dtexp import checks
from dtexp.learn import pruning
from dtexp.learn.base import Columns, TreeClassifier
from dtexp.learn.features import Rows
from dtexp.learn.growing import Growth, grow
from dtexp.solvers.criteria import CRITERION_CODES

PRUNINGS = (None, "pessimistic", "reduced_error", "cross_validated")


class _GrownTreeClassifier(TreeClassifier):
    _cautious: ClassVar[bool] = True
    _oblique: ClassVar[bool] = False

    def __init__(
        self,
        criterion: str = "gain_ratio",
        *,
        pruning: str | None = "pessimistic",
        confidence: float = 0.25,
        folds: int = 5,
        min_samples_leaf: int = 2,
        max_depth: int | None = None,
        categorical: Columns = None,
        random_state: Any = 0,
    ) -> None:
        self.criterion = criterion
        self.pruning = pruning
        self.confidence = confidence
        self.folds = folds
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.categorical = categorical
        self.random_state = random_state

    def _learn(self, data: Rows) -> None:
        grower = partial(grow, growth=self._growth())
        checks.one_of("pruning", self.pruning, PRUNINGS)
        n_folds = checks.whole_number("folds", self.folds, 2)
        if not 0 < checks.non_negative_number("confidence", self.confidence) <= 0.5:
            raise ValueError(f"confidence must be above 0 and at most 0.5, not {self.confidence!r}")
        self.pruning_strength_: float | None = None
        if self.pruning is None:
            self.learned_ = grower(data)
        elif self.pruning == "pessimistic":
            self.learned_ = pruning.prune_pessimistically(grower(data), self.confidence)
        else:
            folds = pruning.stratified_folds(data.labels, n_folds, check_random_state(self.random_state))
            if self.pruning == "reduced_error":
                self.learned_ = pruning.grow_with_reduced_error(grower, data, folds)
            else:
                self.learned_, self.pruning_strength_ = pruning.grow_with_best_strength(grower, data, folds)

    def _growth(self) -> Growth:
        checks.one_of("criterion", self.criterion, tuple(CRITERION_CODES))
        least = checks.whole_number("min_samples_leaf", self.min_samples_leaf, 1)
        max_depth = None if self.max_depth is None else checks.whole_number("max_depth", self.max_depth, 0)
        return Growth(CRITERION_CODES[self.criterion], float(least), max_depth, self._cautious, self._oblique)


class C45Classifier(_GrownTreeClassifier):
    """Quinlan's C4.5: gain ratio, thresholds on numbers, fractional rows for missing values, pessimistic pruning.

    Args:
        criterion: "gain_ratio", "information_gain" or "gini".
        pruning: "pessimistic"; "reduced_error", on one fold that growing never sees; "cross_validated", which
            chooses the price of a leaf and stores it as `pruning_strength_`; or None.
        confidence: for pessimistic pruning; a lower one prunes more.
        folds: how many parts the other two kinds of pruning deal the rows into.
        min_samples_leaf: a split needs two branches with this many rows.
        max_depth: the most tests on a path.
        categorical: names or positions of columns of numbers that are really categories.
        random_state: seeds the folds.
    """


class LTreeClassifier(_GrownTreeClassifier):
    """Gama's LTree: C4.5, where each node adds linear discriminants as attributes for itself and its descendants.

    The arguments are those of `C45Classifier`.
    """

    _oblique = True


class ID3Classifier(_GrownTreeClassifier):
    """Quinlan's ID3: split by information gain or gain ratio until each leaf is pure or nothing divides its rows.

    The arguments are those of `C45Classifier`, as is the treatment of numbers and missing values.
    """

    _cautious = False

    def __init__(
        self,
        criterion: str = "information_gain",
        *,
        pruning: str | None = None,
        confidence: float = 0.25,
        folds: int = 5,
        min_samples_leaf: int = 1,
        max_depth: int | None = None,
        categorical: Columns = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            criterion,
            pruning=pruning,
            confidence=confidence,
            folds=folds,
            min_samples_leaf=min_samples_leaf,
            max_depth=max_depth,
            categorical=categorical,
            random_state=random_state,
        )
