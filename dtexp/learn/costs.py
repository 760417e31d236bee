"""Read the prices of tests and the losses of wrong classes, given by name or by position."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dtexp import checks
from dtexp.checks import Floats
from dtexp.learn.features import as_text, quoted


def feature_costs(test_costs: Any, names: Sequence[str]) -> Floats:
    """Return one cost a feature. A mapping must price every feature: a default of 1 would hide a misspelt name."""
    if test_costs is None:
        return np.ones(len(names))
    if isinstance(test_costs, Mapping | pd.Series):
        prices = {str(name): price for name, price in test_costs.items()}
        if unpriced := [name for name in names if name not in prices]:
            raise ValueError(f"test_costs has no cost for {quoted(unpriced)}; it has {quoted(prices)}")
        return np.array([checks.non_negative_number(f"test_costs[{name!r}]", prices[name]) for name in names])
    return checks.non_negative_array("test_costs", test_costs, [("features", len(names))])


def loss_matrix(loss: Any, truths: Sequence[Any] | np.ndarray, classes: np.ndarray) -> Floats:
    """Return the loss of predicting `classes[j]` for `truths[i]`.

    `loss` is None (1 for any wrong class), a matrix in the order of `classes`, or `loss[truth][prediction]` by name:
    a nested mapping, or a DataFrame with one row a true class.
    """
    rows, columns = [as_text(label) for label in truths], [as_text(label) for label in classes]
    if loss is None:
        return np.not_equal.outer(rows, columns).astype(float)
    if isinstance(loss, Mapping):
        loss = pd.DataFrame.from_dict(dict(loss), orient="index")
    if isinstance(loss, pd.DataFrame):
        named = loss.rename(index=as_text, columns=as_text)
    else:
        axes = [("true classes", len(classes)), ("predicted classes", len(classes))]
        named = pd.DataFrame(checks.non_negative_array("loss", loss, axes), columns, columns)
    table = named.reindex(index=rows, columns=columns)
    if len(gaps := np.argwhere(table.isna().to_numpy())):
        truth, prediction = gaps[0]
        raise ValueError(f"loss has no entry for predicting {columns[prediction]!r} when the class is {rows[truth]!r}")
    return checks.non_negative_array("loss", table, [("true classes", None), ("predicted classes", None)])
