from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from learning_rows import faults
from sklearn.datasets import load_digits, load_iris
from sklearn.naive_bayes import CategoricalNB

import dtexp
from dtexp.learn import SequentialTreeClassifier, held_out_cost, problems
from dtexp.learn.binning import bin_edges


def least_total_cost(X, y, columns, costs, penalties):
    """Try every tree on the rows themselves."""
    best = penalties[y].sum(axis=0).min()
    for column in columns:
        parts = (X[:, column] == value for value in set(X[:, column]))
        below = sum(least_total_cost(X[part], y[part], columns - {column}, costs, penalties) for part in parts)
        best = min(best, costs[column] * len(y) + below)
    return best


@pytest.mark.parametrize("seed", range(12))
def test_the_rows_model_finds_the_optimum_of_its_rows(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, [2, 3, 2, 4], (60, 4))
    y = np.where(rng.random(60) < 0.2, rng.integers(0, 3, 60), (X[:, 0] + X[:, 1] * X[:, 2]) % 3)
    rho, costs, loss = rng.uniform(4, 40), rng.uniform(0.2, 3, 4), rng.uniform(0.5, 2, (3, 3)) * (1 - np.eye(3))
    fitted = SequentialTreeClassifier(rho, "rows", costs, loss, alpha=0, categorical=[1]).fit(X, y)
    optimum = least_total_cost(X, y, {0, 1, 2, 3}, costs, rho * loss) / 60
    assert fitted.solution_.status == "optimal"
    assert (fitted.solution_.cost, held_out_cost(fitted, X, y).cost) == pytest.approx((optimum, optimum))


def test_the_independent_model_is_the_table_of_naive_bayes():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, [2, 3, 4], (90, 3)), rng.integers(0, 3, 90)
    problem = SequentialTreeClassifier(model="independent", alpha=0.7).fit(X, y).problem_
    reference = CategoricalNB(alpha=0.7).fit(X, y)
    assert problem.has_hamming_loss
    assert problem.prior == pytest.approx(np.exp(reference.class_log_prior_))
    for ours, theirs in zip(problem.likelihood, reference.feature_log_prob_, strict=True):
        assert ours == pytest.approx(np.exp(theirs))


def test_only_the_rows_model_sees_that_tests_depend_on_each_other():
    X = np.array(list(product([0, 1], repeat=3)) * 10)
    y = X[:, 0] ^ X[:, 2]
    costs = [
        held_out_cost(SequentialTreeClassifier(8, model).fit(X, y), X, y).cost for model in ("rows", "independent")
    ]
    assert costs == [2, 4]


def test_many_columns_do_not_merge_distinct_rows():
    X = np.vstack([np.eye(70), np.eye(70)])
    assert SequentialTreeClassifier(1, "rows").fit(X, [0, 1] * 70).problem_.n_states == 70


def test_a_number_is_one_test_with_bins_where_the_classes_change():
    x = np.arange(300) / 10
    y = np.digitize(x, [3.05, 7.05, 25.05]) % 2
    fitted = SequentialTreeClassifier(30).fit(x[:, None], y)
    assert fitted.problem_.outcomes == (("<= 3.05", "> 3.05 and <= 7.05", "> 7.05 and <= 25.05", "> 25.05"),)
    assert held_out_cost(fitted, x[:, None], y).cost == 1
    assert len(bin_edges(x, y, max_bins=3)) == 2
    assert bin_edges(x, np.arange(300) % 2, max_bins=3) == (14.95,)


@pytest.mark.parametrize("model", ["independent", "rows"])
@pytest.mark.parametrize(("name", "column"), [("name", [f"p{i}" for i in range(150)]), ("plant_id", range(150))])
def test_an_identifier_does_not_become_the_tree(model, name, column):
    X, y = load_iris(return_X_y=True, as_frame=True)
    plain = SequentialTreeClassifier(model=model).fit(X, y)
    fitted = SequentialTreeClassifier(model=model).fit(X.assign(**{name: column}), y)
    assert fitted.identifiers_ == [name]
    assert fitted.tree_.to_dict() == plain.tree_.to_dict()


def test_a_measurement_whose_values_all_differ_is_no_identifier():
    X = pd.DataFrame({"acid": range(100)})
    assert SequentialTreeClassifier().fit(X, X["acid"] > 30).score(X, X["acid"] > 30) == 1


def test_prices_and_losses_by_name_steer_the_tree():
    X, y = faults(gaps=0)
    prices = pd.Series({"shift": 1, "flow": 1, "colour": 1000, "pressure": 1})
    read = SequentialTreeClassifier(30, test_costs=prices).fit(X, y).features_read(X).any(axis=0)
    assert list(read[:3]) == [True, False, True]
    loss = pd.DataFrame(1 - np.eye(3), ["pump", "valve", "leak"], ["pump", "valve", "leak"])
    loss.loc["valve"] *= 1000
    assert set(SequentialTreeClassifier(1, loss=loss).fit(X, y).predict(X)) == {"valve"}


@pytest.mark.parametrize(("parity", "model"), [(True, "rows"), (False, "independent")])
def test_the_default_picks_the_model_that_made_the_rows(parity, model):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 150)
    X = y[:, None] ^ (rng.random((150, 10)) < (0.5 if parity else 0.3))
    if parity:
        X = X[:, :3]
        y = X[:, 0] ^ X[:, 1]
    assert SequentialTreeClassifier(100).fit(X, y).model_ == model


def test_a_search_that_cannot_finish_still_repeats_and_keeps_only_likely_tests():
    X, y = load_digits(return_X_y=True)
    one, two = (SequentialTreeClassifier(50, "independent", threads=n).fit(X[:300], y[:300]) for n in (1, 2))
    assert one.solution_.status == "time_limit"
    assert one.tree_.to_dict() == two.tree_.to_dict()
    assert one.tree_.n_nodes < one.solution_.tree.n_nodes
    assert 300 * one.tree_.reach[one.tree_.n_children > 0].min() >= 0.1


def test_smoothing_keeps_the_rows_model_from_fitting_noise():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (5000, 8))
    y = X[:, 0] ^ (rng.random(5000) < 0.2)
    train, test = (X[:200], y[:200]), (X[200:], y[200:])
    exact, smooth = (SequentialTreeClassifier(200, "rows", alpha=alpha).fit(*train) for alpha in (0, 0.5))
    assert smooth.tree_.n_leaves < exact.tree_.n_leaves
    assert held_out_cost(smooth, *train).cost > held_out_cost(exact, *train).cost
    assert held_out_cost(smooth, *test).cost < held_out_cost(exact, *test).cost


def test_an_interrupted_search_interrupts_the_fit(monkeypatch):
    monkeypatch.setattr(problems, "solve", lambda *a, **k: replace(dtexp.solve(*a, **k), status="interrupted"))
    with pytest.raises(KeyboardInterrupt):
        SequentialTreeClassifier().fit(*faults())
