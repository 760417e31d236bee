from itertools import product

import numpy as np
import pandas as pd
import pytest
from learning_rows import faults, weather
from scipy.stats import entropy
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.tree import DecisionTreeClassifier

from dtexp.learn import C45Classifier, ID3Classifier, LTreeClassifier, pruning, scans
from dtexp.learn.discriminant import discriminants
from dtexp.learn.features import Rows
from dtexp.learn.growing import threshold_scores
from dtexp.solvers.criteria import INFORMATION_GAIN


def category_scores(X, y):
    codes = np.array([pd.factorize(X[name])[0] for name in X])
    labels = pd.factorize(y)[0]
    totals = np.bincount(labels).astype(float)
    return scans.score_categories(INFORMATION_GAIN, codes, codes.max(axis=1) + 1, labels, np.ones(len(y)), totals, 1.0)


def root(estimator):
    return estimator.tree_.to_dict().get("test")


def test_gains_are_quinlans():
    scores = category_scores(*weather())
    assert scores[:, scans.GAIN] == pytest.approx([0.2467, 0.1518, 0.0481], abs=1e-4)
    assert scores[0, scans.GAIN] / scores[0, scans.SPLIT_INFORMATION] == pytest.approx(0.1564, abs=1e-4)


def test_a_missing_value_is_scored_and_shared_as_in_quinlans_book():
    X, y = weather()
    X.loc[(X["outlook"] == "overcast").idxmax(), "outlook"] = None
    scores = category_scores(X, y)
    assert scores[0, [scans.GAIN, scans.SPLIT_INFORMATION]] == pytest.approx([0.199, 1.809], abs=1e-3)
    tree = C45Classifier(pruning=None, max_depth=1).fit(X[["outlook"]], y).learned_
    assert tree.weights[1:] == pytest.approx(np.array([[0, 3 + 3 / 13], [2, 3 + 5 / 13], [3, 2 + 5 / 13]]))


@pytest.mark.parametrize("estimator", [ID3Classifier(), ID3Classifier("gain_ratio"), C45Classifier()], ids=repr)
def test_the_textbook_tree(estimator):
    assert estimator.fit(*weather()).tree_.to_dict() == {
        "test": "outlook",
        "branches": {
            "overcast": {"action": "yes"},
            "rain (or other/missing)": {
                "test": "wind",
                "branches": {"strong": {"action": "no"}, "weak (or other/missing)": {"action": "yes"}},
            },
            "sunny": {
                "test": "humidity",
                "branches": {"high (or other/missing)": {"action": "no"}, "normal": {"action": "yes"}},
            },
        },
    }


def test_gain_falls_for_many_values_where_gain_ratio_does_not():
    y = np.repeat([0, 1], 20)
    X = pd.DataFrame({"day": [f"d{i}" for i in range(40)], "sign": ["+"] * 19 + ["-"] * 21})
    assert root(ID3Classifier().fit(X, y)) == "day"
    assert root(ID3Classifier("gain_ratio").fit(X, y)) == root(C45Classifier().fit(X, y)) == "sign"


@pytest.mark.parametrize("seed", range(10))
def test_the_threshold_scan_agrees_with_trying_every_cut(seed):
    rng = np.random.default_rng(seed)
    values, labels, weights = rng.integers(0, 12, 50).astype(float), rng.integers(0, 3, 50), rng.random(50)
    values[:5] = np.nan

    def bits(side):
        return weights[side].sum() * entropy(np.bincount(labels[side], weights[side]), base=2)

    cuts = [v for v in np.unique(values[5:]) if min(weights[values <= v].sum(), weights[values > v].sum()) >= 3]
    gains = [(bits(values >= 0) - bits(values <= v) - bits(values > v)) / weights.sum() for v in cuts]
    found = threshold_scores(INFORMATION_GAIN, values[None], labels, weights, np.bincount(labels, weights), 3.0)[0]
    assert found[[scans.GAIN, scans.LOW, scans.CHOICES]] == pytest.approx(
        [max(gains), cuts[np.argmax(gains)], len(cuts)]
    )


@pytest.mark.parametrize(("ours", "theirs"), [("information_gain", "entropy"), ("gini", "gini")])
def test_id3_on_numbers_grows_scikit_learns_tree(ours, theirs):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(600, 4))
    y = (X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=600) > 0).astype(int)
    limits = {"max_depth": 3, "min_samples_leaf": 10}
    expected = DecisionTreeClassifier(criterion=theirs, **limits).fit(X, y).predict_proba(X)
    assert ID3Classifier(ours, **limits).fit(X, y).predict_proba(X) == pytest.approx(expected)


def test_id3_goes_on_through_a_split_that_gains_nothing():
    X = np.array(list(product("ab", repeat=3)))
    y = (X == "a").sum(axis=1) % 2
    assert ID3Classifier().fit(X, y).score(X, y) == 1


def test_pessimistic_error_rates_are_quinlans():
    totals = np.array([6.0, 9.0, 1.0])
    assert pruning.pessimistic_errors(np.zeros(3), totals, 0.25) / totals == pytest.approx(
        [0.206, 0.143, 0.75], abs=1e-3
    )


def test_pessimistic_pruning_drops_the_subtree_of_quinlans_example():
    X, y = np.repeat(["n", "y", "u"], [6, 9, 1])[:, None], [0] * 15 + [1]
    assert C45Classifier(pruning=None).fit(X, y).tree_.n_leaves == 3
    assert C45Classifier().fit(X, y).tree_.n_leaves == 1


@pytest.mark.parametrize("seed", range(4))
def test_reduced_error_pruning_finds_the_best_of_all_subtrees(seed):
    X, y = faults(80, seed, noise=0.5)
    grown = ID3Classifier(max_depth=3).fit(X[:50], y[:50])
    tree, values, labels = grown.learned_, grown._encode(X), np.searchsorted(grown.classes_, y)

    def quality(subtree):
        return np.sum(subtree.predict(X[50:]) != y[50:]), len(subtree.splits)

    inner = np.flatnonzero(tree.n_children)
    choices = (inner[list(chosen)] for chosen in product([False, True], repeat=len(inner)))
    best = min(quality(tree.cut(np.isin(range(len(tree.splits)), stops))) for stops in choices)
    data, folds = Rows(tree.features, values, tree.classes, labels), (np.arange(80) >= 50).astype(int)
    assert quality(pruning.grow_with_reduced_error(lambda _: tree, data, folds)) == best


@pytest.mark.parametrize("kind", ["pessimistic", "reduced_error", "cross_validated"])
def test_pruning_makes_a_tree_of_noisy_rows_smaller_and_better(kind):
    train, test = faults(600, 0, gaps=0, noise=0.35), faults(3000, 1, gaps=0, noise=0.35)
    full, pruned = ID3Classifier().fit(*train), ID3Classifier(pruning=kind).fit(*train)
    assert pruned.tree_.n_leaves < 0.8 * full.tree_.n_leaves
    assert pruned.score(*test) > full.score(*test) + 0.02
    assert (pruned.pruning_strength_ is not None) == (kind == "cross_validated")


def test_discriminants_are_scikit_learns():
    X, y = load_wine(return_X_y=True)
    projections = discriminants(np.arange(13), X.T, y, np.ones(len(y)))
    expected = LinearDiscriminantAnalysis().fit(X, y).transform(X).T
    for projection, theirs in zip(projections, expected, strict=True):
        assert abs(np.corrcoef(projection.apply(X.T, np.arange(len(y))), theirs)[0, 1]) > 0.9999


def test_ltree_cuts_obliquely_and_passes_its_projections_down():
    X = np.random.default_rng(0).uniform(-1, 1, (3000, 2))
    y = np.digitize(X[:, 0] + 2 * X[:, 1], [-0.7, 0.7])
    oblique, upright = LTreeClassifier().fit(X[:600], y[:600]), C45Classifier().fit(X[:600], y[:600])
    assert oblique.score(X[600:], y[600:]) > upright.score(X[600:], y[600:])
    assert oblique.tree_.n_leaves < upright.tree_.n_leaves / 3
    first, *later = (split.projection for split in oblique.learned_.splits if split)
    assert first.features == (0, 1)
    assert first in later
