"""Families of problems. The same arguments always give the same problem."""

import numpy as np

from dtexp import checks
from dtexp.checks import Floats
from dtexp.problem import Problem

PRIORS = ("zipf", "uniform", "dirichlet")

_SEGMENTS = {
    "top": "02356789",
    "upper left": "045689",
    "upper right": "01234789",
    "middle": "2345689",
    "lower left": "0268",
    "lower right": "013456789",
    "bottom": "0235689",
}


def random_problem(
    n_tests: int,
    seed: int = 0,
    n_states: int = 8,
    noise: float = 0.1,
    *,
    rho: float = 8.0,
    n_outcomes: int = 2,
    prior: str = "zipf",
    zipf_exponent: float = 1.0,
    concentration: float = 1.0,
    cost_spread: float = 0.0,
    loss_spread: float = 0.0,
    repeatable: bool = False,
) -> Problem:
    """Return a random problem; the defaults give the family of Ohta's section 5.

    Each test has a usual outcome in each state, picked uniformly. It misses that outcome with a probability
    drawn from [0, noise], shared evenly by the other outcomes. The tests, the prior, the costs and the losses
    are drawn from separate streams, so a setting of one leaves the others as they were.

    Args:
        prior: "zipf" (state u has weight 1 / u ** zipf_exponent), "uniform", or "dirichlet" (a draw from
            the symmetric Dirichlet distribution with this `concentration`).
        cost_spread: test costs are uniform on [1 - cost_spread, 1 + cost_spread].
        loss_spread: the loss of each wrong answer is uniform on [1 - loss_spread, 1 + loss_spread].
    """
    n_tests = checks.whole_number("n_tests", n_tests, 0)
    n_states = checks.whole_number("n_states", n_states, 1)
    n_outcomes = checks.whole_number("n_outcomes", n_outcomes, 2)
    rng = np.random.default_rng([checks.whole_number("seed", seed, 0), n_tests, n_states])
    prior_rng, cost_rng, loss_rng = rng.spawn(3)

    miss = rng.random((n_tests, n_states, 1)) * _fraction("noise", noise)
    usual = (rng.random((n_tests, n_states, 1)) * n_outcomes).astype(int)
    likelihood = np.where(usual == np.arange(n_outcomes), 1 - miss, miss / (n_outcomes - 1))

    test_costs = 1 + _fraction("cost_spread", cost_spread) * cost_rng.uniform(-1, 1, n_tests)
    loss = None
    if _fraction("loss_spread", loss_spread):
        loss = (1 + loss_spread * loss_rng.uniform(-1, 1, (n_states, n_states))) * (1 - np.eye(n_states))
    probabilities = _prior(prior, n_states, zipf_exponent, concentration, prior_rng)
    return Problem(probabilities, likelihood, rho, loss, test_costs, repeatable=repeatable)


def led_display(noise: float = 0.1, *, rho: float = 8.0, repeatable: bool = False) -> Problem:
    """Return Breiman et al.'s seven-segment display: ten equally likely digits, each segment wrong with `noise`."""
    digits = list("0123456789")
    lit = np.array([[digit in shown for digit in digits] for shown in _SEGMENTS.values()])
    noise = _fraction("noise", noise)
    likelihood = np.where(np.stack([~lit, lit], axis=-1), 1 - noise, noise)
    prior = np.full(len(digits), 1 / len(digits))
    return Problem(
        prior, likelihood, rho, repeatable=repeatable, states=digits, tests=_SEGMENTS, outcomes=["off", "on"]
    )


def _prior(kind: str, n_states: int, zipf_exponent: float, concentration: float, rng: np.random.Generator) -> Floats:
    checks.one_of("prior", kind, PRIORS)
    checks.non_negative_number("zipf_exponent", zipf_exponent)
    if checks.non_negative_number("concentration", concentration) == 0:
        raise ValueError("concentration must be above 0")
    if kind == "dirichlet":
        return rng.dirichlet(np.full(n_states, concentration))
    exponent = zipf_exponent if kind == "zipf" else 0
    # Not np.power, whose last bit depends on the processor.
    weights = np.array([float(rank) ** -exponent for rank in range(1, n_states + 1)])
    return weights / weights.sum()


def _fraction(name: str, value: float) -> float:
    if checks.non_negative_number(name, value) > 1:
        raise ValueError(f"{name} must be between 0 and 1, not {value!r}")
    return float(value)
