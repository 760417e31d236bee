"""Rows for the tests of dtexp.learn, all made here."""

from itertools import product

import numpy as np
import pandas as pd


def weather():
    """Fourteen rows with the class counts by outlook, humidity and wind of Quinlan's example, so with its gains."""
    cells = {
        ("sunny", "high", "weak", "no"): 2,
        ("sunny", "high", "strong", "no"): 1,
        ("sunny", "normal", "weak", "yes"): 1,
        ("sunny", "normal", "strong", "yes"): 1,
        **{
            ("overcast", humidity, wind, "yes"): 1 for humidity, wind in product(("high", "normal"), ("weak", "strong"))
        },
        ("rain", "high", "weak", "yes"): 1,
        ("rain", "normal", "weak", "yes"): 2,
        ("rain", "high", "strong", "no"): 1,
        ("rain", "normal", "strong", "no"): 1,
    }
    rows = pd.DataFrame([cell for cell, count in cells.items() for _ in range(count)])
    return rows.iloc[:, :3].set_axis(["outlook", "humidity", "wind"], axis=1), rows[3]


def faults(n_rows=200, seed=0, gaps=0.1, noise=0.1):
    """Numbers and categories with gaps, and three classes that depend on three of the four columns."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "pressure": rng.normal(3, 1, n_rows).round(2),
            "colour": rng.choice(["red", "green", "blue"], n_rows),
            "flow": rng.normal(50, 10, n_rows).round(1),
            "shift": rng.choice(["day", "night"], n_rows),
        }
    )
    y = np.where(X["colour"] == "red", "leak", np.where(X["pressure"] + X["flow"] / 10 > 8, "valve", "pump"))
    y = np.where(rng.random(n_rows) < noise, rng.choice(["leak", "pump", "valve"], n_rows), y)
    return X.mask(rng.random(X.shape) < gaps), y
