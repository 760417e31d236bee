"""scikit-learn's CART and random forest, given categories, the exports and a record of the features that they read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted

from dtexp.checks import Floats
from dtexp.learn.base import Columns, RowClassifier, TreeClassifier
from dtexp.learn.features import MAX_CATEGORIES, Feature, Rows
from dtexp.learn.learned_tree import Flags, LearnedTree
from dtexp.learn.splits import CategorySplit, NumericSplit, Split, single
from dtexp.tree import Tree

_NUMBER, _UNKNOWN = -1, -2  # what an input column holds, if it is not the indicator of one category


class CARTClassifier(TreeClassifier):
    """scikit-learn's `DecisionTreeClassifier`, kept as `estimator_`, whose arguments these are.

    A category becomes an indicator column. `categorical` names the columns of numbers that are really categories.
    """

    _max_categories = MAX_CATEGORIES

    def __init__(
        self,
        criterion: str = "gini",
        *,
        ccp_alpha: float = 0.0,
        min_samples_leaf: int = 1,
        max_depth: int | None = None,
        categorical: Columns = None,
        random_state: Any = 0,
    ) -> None:
        self.criterion = criterion
        self.ccp_alpha = ccp_alpha
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.categorical = categorical
        self.random_state = random_state

    def _learn(self, data: Rows) -> None:
        self.estimator_ = _fitted(DecisionTreeClassifier, self, data)
        self.learned_ = _convert(self.estimator_, data.features, data.classes)


class ForestClassifier(RowClassifier):
    """scikit-learn's `RandomForestClassifier`, kept as `estimator_`, with categories as in `CARTClassifier`."""

    _max_categories = MAX_CATEGORIES

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: str | float | None = "sqrt",
        min_samples_leaf: int = 1,
        max_depth: int | None = None,
        categorical: Columns = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def trees_(self) -> list[Tree]:
        """The trees that vote, for the exports."""
        check_is_fitted(self)
        return [_convert(tree, self.features_, self.classes_).tree for tree in self.estimator_.estimators_]

    def predict_proba(self, X: Any) -> Floats:
        values = self._encode(X)
        return self.estimator_.predict_proba(_inputs(self.features_, values))

    def predict(self, X: Any) -> np.ndarray:
        votes = self.predict_proba(X)
        return self.classes_[votes.argmax(axis=1)]

    def features_read(self, X: Any) -> Flags:
        values = self._encode(X)
        inputs_read = columns_read(self.estimator_, _inputs(self.features_, values))
        owners = [feature for feature, _ in _layout(self.features_)]
        return np.logical_or.reduceat(inputs_read, np.searchsorted(owners, range(len(values))), axis=1)

    def _learn(self, data: Rows) -> None:
        self.estimator_ = _fitted(RandomForestClassifier, self, data)


def columns_read(estimator: Any, X: Any) -> Flags:
    """Return `read[row, column]` for one of scikit-learn's own trees or forests."""
    trees = getattr(estimator, "estimators_", [estimator])
    leaves = estimator.apply(X).reshape(-1, len(trees))
    read = np.zeros((len(leaves), estimator.n_features_in_), bool)
    for tree, nodes in zip(trees, leaves.T, strict=True):
        arrays = tree.tree_
        inner = np.flatnonzero(arrays.children_left >= 0)
        parent = np.zeros(arrays.node_count, np.int64)
        parent[arrays.children_left[inner]] = parent[arrays.children_right[inner]] = inner
        rows = np.arange(len(nodes))
        while (below_root := nodes > 0).any():
            rows, nodes = rows[below_root], parent[nodes[below_root]]
            read[rows, arrays.feature[nodes]] = True
    return read


def _fitted(kind: type, wrapper: RowClassifier, data: Rows) -> Any:
    arguments = {name: value for name, value in wrapper.get_params().items() if name != "categorical"}
    return kind(**arguments).fit(_inputs(data.features, data.values), data.labels)


def _layout(features: Sequence[Feature]) -> list[tuple[int, int]]:
    """Return (feature, category or what else it holds) for each column that scikit-learn sees."""
    return [
        (f, content)
        for f, feature in enumerate(features)
        for content in ([_NUMBER] if feature.categories is None else [*range(len(feature.categories)), _UNKNOWN])
    ]


def _inputs(features: Sequence[Feature], values: Floats) -> np.ndarray:
    layout = _layout(features)
    inputs = np.empty((len(layout), values.shape[1]), np.float32)
    for column, (f, content) in zip(inputs, layout, strict=True):
        if content == _NUMBER:
            column[:] = values[f]
        else:
            column[:] = np.isnan(values[f]) if content == _UNKNOWN else values[f] == content
    return inputs.T


def _convert(estimator: DecisionTreeClassifier, features: tuple[Feature, ...], classes: np.ndarray) -> LearnedTree:
    arrays, layout = estimator.tree_, _layout(features)
    order = [0]
    splits: list[Split | None] = []
    for node in order:
        left, right = arrays.children_left[node], arrays.children_right[node]
        if left < 0:
            splits.append(None)
            continue
        f, content = layout[arrays.feature[node]]
        if content == _NUMBER:
            splits.append(
                NumericSplit(single(f), _cuts(arrays.threshold[node]), 1 - int(arrays.missing_go_to_left[node]))
            )
        else:
            group = tuple(range(len(features[f].categories or ()))) if content == _UNKNOWN else (content,)
            splits.append(CategorySplit(f, (group,), 1))
        order += [right, left] if content >= 0 else [left, right]
    weights = arrays.value[order, 0] * arrays.weighted_n_node_samples[order, None]
    return LearnedTree(features, classes, tuple(splits), weights, weights.argmax(axis=1))


def _cuts(threshold: float) -> tuple[float, ...]:
    """scikit-learn compares in single precision, and parts numbers from missing values at an infinite threshold."""
    if np.isinf(threshold):
        return ()
    nearest = np.float32(threshold)
    highest_left = nearest if float(nearest) <= threshold else np.nextafter(nearest, np.float32(-np.inf))
    return (float(str(highest_left)),)
