"""The benchmark's problems, beyond those of the generators."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dtexp import checks, generators
from dtexp.checks import Ints
from dtexp.problem import Problem

_TWIN_DISTANCE = 0.25
_SAMPLED = {
    "led": generators.led_display,
    "paper-10": lambda: generators.random_problem(10),
    "paper-12": lambda: generators.random_problem(12),
}


def case(seed: int, least_noise: float = 0.0, twins: int = 0, **family: Any) -> Problem:
    """Return a problem of the paper's generator, with two traits for which the noise bounds are made.

    Args:
        least_noise: the chance that any outcome is flipped, on top of the usual noise, so that no test is clean.
        twins: so many states are each moved most of the way toward a likelier one, in every test.
        family: the other arguments of `random_problem`.
    """
    problem = generators.random_problem(seed=seed, **family)
    likelihood = np.stack(problem.likelihood)
    first, second = slice(0, 2 * twins, 2), slice(1, 2 * twins, 2)
    likelihood[:, second] += (1 - _TWIN_DISTANCE) * (likelihood[:, first] - likelihood[:, second])
    return problem.replace(likelihood=(1 - least_noise) * likelihood + least_noise * likelihood[..., ::-1])


@dataclass(frozen=True)
class BinaryRows:
    """Rows of features that are 0 or 1, their classes numbered from 0, and the price of an error."""

    name: str
    X: Ints
    y: Ints
    rho: float

    def problem(self) -> Problem:
        """Return the problem with a state for each row, on which any solver's tree can be scored."""
        wrong = 1 - np.eye(self.y.max() + 1)
        return Problem(np.full(len(self.y), 1 / len(self.y)), np.eye(2)[self.X.T], self.rho, wrong[self.y])


def binary_rows(source: str, rho: float, n_rows: int, seed: int) -> BinaryRows:
    """Return `n_rows` sampled from a generator, or the rows of a file whose last column is the class."""
    from dtexp.experiments.learning_runs import sample
    from dtexp.learn import read_rows

    if source in _SAMPLED:
        X, y = sample(_SAMPLED[source](), checks.whole_number("n_rows", n_rows, 2), seed)
    elif Path(source).is_file():
        X, y = read_rows(source)
    else:
        raise ValueError(f"{source!r} is neither a file nor one of {', '.join(_SAMPLED)}")
    for name, column in X.items():
        if column.isna().any() or column.nunique() > 2:
            raise ValueError(f"{source}: pystreed needs binary features without missing values, and {name!r} is not")
    codes = [np.unique(column, return_inverse=True)[1] for column in (*X.to_numpy().T, y)]
    return BinaryRows(Path(source).stem, np.column_stack(codes[:-1]), codes[-1], checks.non_negative_number("rho", rho))
