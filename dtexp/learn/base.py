"""What all the estimators share: scikit-learn's conventions, and one way of reading rows."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

from dtexp.checks import Floats
from dtexp.learn.features import Rows, describe, encode, named_columns, quoted
from dtexp.learn.learned_tree import Flags, LearnedTree
from dtexp.tree import Tree

Columns = Iterable[str | int] | None


class RowClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of rows with numeric, categorical and missing values, which can tell the features that it read."""

    categorical: Columns
    _max_categories: ClassVar[int | None] = None

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from rows `X`, a DataFrame or a matrix, and their classes `y`."""
        table = self._table(X)
        classes, labels = _classes_and_labels(y)
        check_consistent_length(table, labels)
        columns = named_columns(table)
        forced = self._forced_categorical(list(columns))
        features = tuple(describe(name, columns[name], name in forced, self._max_categories) for name in columns)
        values = np.array([feature.encode(columns[feature.name]) for feature in features])
        self._learn(Rows(features, values, classes, labels))
        self.features_, self.classes_, self.n_features_in_ = features, classes, len(features)
        self._binds_by_name = isinstance(table, pd.DataFrame)
        if self._binds_by_name and all(isinstance(name, str) for name in table.columns):
            self.feature_names_in_ = np.array(table.columns, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def features_read(self, X: Any) -> Flags:
        """Return `read[row, feature]`: whether predicting the row takes a look at the feature."""
        raise NotImplementedError

    def _learn(self, data: Rows) -> None:
        raise NotImplementedError

    def _encode(self, X: Any) -> Floats:
        check_is_fitted(self)
        table = self._table(X)
        if isinstance(table, pd.DataFrame) and self._binds_by_name:
            return encode(self.features_, table)
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return encode(self.features_, np.asarray(table))

    def _table(self, X: Any) -> Any:
        if isinstance(X, pd.DataFrame) and X.size:
            return X
        if hasattr(X, "columns") and not isinstance(X, pd.DataFrame):  # Polars and its like
            return self._table(pd.DataFrame({name: np.asarray(X[name]) for name in X.columns}))
        # NumPy would turn the numbers in a list of mixed rows into text.
        dtype = object if isinstance(X, list | tuple) else None
        return check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self, input_name="X")

    def _forced_categorical(self, names: list[str]) -> set[str]:
        given = [self.categorical] if isinstance(self.categorical, str) else self.categorical
        forced = {
            names[int(column)] if isinstance(column, Integral) and 0 <= int(column) < len(names) else str(column)
            for column in (() if given is None else given)
        }
        if strangers := sorted(forced - set(names)):
            raise ValueError(f"categorical names {quoted(strangers)}, but the columns are {quoted(names)}")
        return forced

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class TreeClassifier(RowClassifier):
    """A classifier that is one tree: `learned_` predicts and can be saved, and `tree_` is for the exports."""

    learned_: LearnedTree

    @property
    def tree_(self) -> Tree:
        check_is_fitted(self)
        return self.learned_.tree

    def predict(self, X: Any) -> np.ndarray:
        values = self._encode(X)
        return self.classes_[self.learned_.action[self.learned_.leaves(values)]]

    def predict_proba(self, X: Any) -> Floats:
        """Return the share of each class at the leaf that each row reaches."""
        values = self._encode(X)
        weights = self.learned_.weights[self.learned_.leaves(values)]
        return weights / weights.sum(axis=1, keepdims=True)

    def features_read(self, X: Any) -> Flags:
        values = self._encode(X)
        return self.learned_.features_read(values)


def _classes_and_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    if type(y) is not np.ndarray or y.ndim != 1 or y.dtype.kind not in "iub":
        y = column_or_1d(y, warn=True)
    if (missing := pd.isna(y)).any():
        raise ValueError(f"y is missing (NaN) at position {missing.argmax()}, but every row needs a class")
    if y.dtype == object and len({isinstance(label, str) for label in y}) > 1:
        raise ValueError("y mixes text with numbers, but its classes must be of one kind")
    if y.dtype == object and len(y) and not isinstance(y[0], str):
        y = np.array(y.tolist())
    if y.dtype.kind not in "iubUO":
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
    return np.unique(y, return_inverse=True)
