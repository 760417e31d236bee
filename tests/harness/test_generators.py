import numpy as np
import pytest

import dtexp
from dtexp.generators import led_display, random_problem


def test_the_default_family_is_the_papers():
    problem = random_problem(2000)
    positive = np.array(problem.likelihood)[:, :, 1]
    miss = np.minimum(positive, 1 - positive)
    assert problem.prior * np.arange(1, 9) == pytest.approx(np.full(8, 280 / 761))
    assert (problem.rho, problem.has_hamming_loss, set(problem.test_costs)) == (8, True, {1})
    assert (positive > 0.5).mean() == pytest.approx(0.5, abs=0.02)
    assert np.quantile(miss, [0, 0.25, 0.5, 0.75, 1]) == pytest.approx([0, 0.025, 0.05, 0.075, 0.1], abs=0.002)


@pytest.mark.parametrize(("seed", "optimum"), [(0, 4.351623174447), (1, 3.802215996034)])
def test_a_seed_keeps_its_problem(seed, optimum):
    assert dtexp.solve(random_problem(5, seed)).cost == pytest.approx(optimum, abs=1e-9)


def test_other_settings_leave_the_tests_alone():
    plain = random_problem(6, 3)
    varied = random_problem(6, 3, rho=2, prior="dirichlet", cost_spread=0.5, loss_spread=0.25)
    assert np.array_equal(plain.columns, varied.columns)
    assert np.array_equal(varied.test_costs, random_problem(6, 3, cost_spread=0.5).test_costs)
    assert 0 < np.abs(varied.test_costs - 1).max() <= 0.5
    assert 0 < np.abs(varied.loss - plain.loss).max() <= 0.25
    assert not varied.loss.diagonal().any()


def test_priors():
    assert random_problem(1, n_states=2, zipf_exponent=2).prior == pytest.approx([0.8, 0.2])
    assert random_problem(1, n_states=4, prior="uniform").prior == pytest.approx([0.25] * 4)
    assert random_problem(1, prior="dirichlet", concentration=1e6).prior == pytest.approx([1 / 8] * 8, abs=0.01)


def test_each_of_many_outcomes_is_usual_somewhere():
    likelihood = np.array(random_problem(50, n_outcomes=4, noise=0.3).likelihood)
    assert set(likelihood.argmax(axis=2).flat) == {0, 1, 2, 3}
    assert 0.7 <= likelihood.max(axis=2).min() < 0.71


def test_the_led_display_has_its_published_error():
    assert dtexp.solve(led_display(rho=1e6)).loss == pytest.approx(0.26, abs=1e-4)


@pytest.mark.parametrize(
    "bad",
    [{"noise": 1.5}, {"n_states": 0}, {"n_outcomes": 1}, {"seed": -1}, {"prior": "flat"}, {"concentration": 0}],
    ids=str,
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        random_problem(5, **bad)
