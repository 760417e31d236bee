"""What every estimator promises."""

import json
import operator
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from learning_rows import faults
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from dtexp import learn
from dtexp.learn.wrappers import _inputs

TREES = [
    learn.SequentialTreeClassifier(30, "independent"),
    learn.SequentialTreeClassifier(30, "rows"),
    learn.ID3Classifier(),
    learn.C45Classifier(pruning="reduced_error"),
    learn.LTreeClassifier(),
    learn.CARTClassifier(),
]
every_tree = pytest.mark.parametrize("estimator", TREES, ids=repr)
every_learner = pytest.mark.parametrize("estimator", [*TREES, learn.ForestClassifier(5)], ids=repr)
STORED = Path(__file__).parent / "model-version-1.json"


def awkward_rows():
    X, y = faults(300, 1, gaps=0.25)
    X.loc[::7, "colour"] = "violet"
    return X, y


def follow_as_a_reader(node, row):
    """Walk an exported tree by its printed labels alone. Return the class and the columns looked at."""
    looked_at = set()
    while "test" in node:
        terms = re.findall(r"(-?) ?([\d.e+-]+)\*(\w+)", node["test"])
        looked_at |= {name for *_, name in terms} or {node["test"]}
        value = sum(float(sign + size) * row[name] for sign, size, name in terms) if terms else row[node["test"]]
        own = [label for label in node["branches"] if label_holds(label, value)]
        (label,) = own or [label for label in node["branches"] if label.rstrip(")").endswith("missing")]
        node = node["branches"][label]
    return node["action"], looked_at


def label_holds(label, value):
    if pd.isna(value) or isinstance(value, str):
        return value in label.partition(" (")[0].split(" or ")
    limits = re.findall(r"(<=|>) (\S+)", label)
    compare = {"<=": operator.le, ">": operator.gt}
    return label.startswith("any number") or (
        bool(limits) and all(compare[sign](value, float(cut)) for sign, cut in limits)
    )


@pytest.mark.parametrize(
    "estimator",
    [
        learn.SequentialTreeClassifier(),
        learn.SequentialTreeClassifier(model="rows"),
        learn.ID3Classifier(),
        learn.C45Classifier(pruning="reduced_error"),
        learn.LTreeClassifier(pruning="cross_validated"),
        learn.CARTClassifier(),
        learn.ForestClassifier(5),
    ],
    ids=repr,
)
def test_scikit_learns_estimator_checks(estimator):
    check_estimator(estimator, on_skip=None)


@every_tree
@pytest.mark.parametrize("gaps", [0, 0.15])
def test_the_export_tells_what_predict_and_the_score_do(estimator, gaps):
    fitted = clone(estimator).fit(*faults(gaps=gaps))
    X, y = awkward_rows()
    exported = fitted.tree_.to_dict()
    classes, columns = zip(*(follow_as_a_reader(exported, row) for row in X.to_dict("records")), strict=True)
    assert list(fitted.predict(X)) == list(classes)
    prices = {"pressure": 1.5, "colour": 20, "flow": 300, "shift": 4000}
    test_cost = np.mean([sum(prices[name] for name in names) for names in columns])
    score = learn.held_out_cost(fitted, X, y, rho=50, test_costs=prices)
    assert (score.test_cost, score.cost) == pytest.approx((test_cost, test_cost + 50 * np.mean(np.array(classes) != y)))


@every_learner
def test_columns_bind_by_name(estimator):
    X, y = faults()
    fitted = clone(estimator).fit(X, y)
    assert (fitted.predict(X[X.columns[::-1]].assign(extra=1)) == fitted.predict(X)).all()
    assert (fitted.predict(X.to_numpy().tolist()) == fitted.predict(X)).all()
    with pytest.raises(ValueError, match="no column 'flow'"):
        fitted.predict(X.rename(columns={"flow": "Flow"}))
    with pytest.raises(ValueError, match="'flow' must hold numbers"):
        fitted.predict(X.assign(flow="fast"))


@every_learner
@pytest.mark.parametrize("classes", [[10, -3, 2], ["10", "02", "2"], [True, False]], ids=repr)
def test_labels_come_back_as_they_went_in(estimator, classes):
    X = pd.DataFrame({"code": np.tile(list("abc")[: len(classes)], 30)})
    y = pd.Series(classes * 30)
    predicted = clone(estimator).fit(X, y).predict(X).tolist()
    assert [(type(label), label) for label in predicted] == [(type(label), label) for label in classes * 30]


@pytest.mark.parametrize("estimator", TREES[:-1], ids=repr)
def test_ties_go_to_the_first_column_and_class(estimator):
    twins = pd.DataFrame({"b": ["x", "y"] * 10, "a": ["x", "y"] * 10})
    assert clone(estimator).fit(twins, [0, 1] * 10).tree_.to_dict()["test"] == "b"
    even = clone(estimator).set_params(**({"pruning": None} if hasattr(estimator, "pruning") else {}))
    assert even.fit([[1]] * 4, ["z", "m", "z", "m"]).predict([[1]]) == ["m"]


@pytest.mark.parametrize("estimator", [*TREES[:3], TREES[4]], ids=repr)
def test_the_order_of_the_rows_does_not_matter(estimator):
    X, y = faults()
    assert clone(estimator).fit(X, y).tree_.to_dict() == clone(estimator).fit(X[::-1], y[::-1]).tree_.to_dict()


@every_learner
def test_pandas_types_and_empty_columns(estimator):
    X, y = faults()
    odd = X.convert_dtypes().astype({"colour": "category"}).assign(blank=np.nan, void=None, same="x")
    plain = X.assign(blank=np.nan, void="?", same="x")
    assert (clone(estimator).fit(odd, y).predict(odd) == clone(estimator).fit(plain, y).predict(plain)).all()


def test_numbered_categories_survive_a_gap_in_their_column():
    fitted = learn.C45Classifier(categorical=["code"]).fit(pd.DataFrame({"code": [1, 2, 3] * 5}), ["a", "b", "c"] * 5)
    assert list(fitted.predict(pd.DataFrame({"code": [3, 2, None]}))) == ["c", "b", "a"]


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_converted_trees_predict_as_scikit_learn_does(gaps):
    cart, (X, _) = learn.CARTClassifier().fit(*faults(gaps=gaps, noise=0.4)), awkward_rows()
    assert cart.predict_proba(X) == pytest.approx(
        cart.estimator_.predict_proba(_inputs(cart.features_, cart._encode(X)))
    )


def test_a_forest_pays_once_for_what_any_of_its_trees_reads():
    forest, (X, _) = learn.ForestClassifier(3, max_depth=2).fit(*faults()), awkward_rows()
    trees = [tree.to_dict() for tree in forest.trees_]
    for row, read in zip(X.to_dict("records"), forest.features_read(X), strict=True):
        assert set(X.columns[read]) == set().union(*(follow_as_a_reader(tree, row)[1] for tree in trees))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(learn.CARTClassifier(), DecisionTreeClassifier()), (learn.ForestClassifier(4), RandomForestClassifier(4))],
    ids=["tree", "forest"],
)
def test_scikit_learns_own_estimators_can_be_scored(ours, theirs):
    X = np.random.default_rng(0).normal(size=(200, 9)).round(2)
    y = X[:, 0] + X[:, 3] > 0
    theirs.set_params(random_state=0)
    ours, theirs = (learn.held_out_cost(e.fit(X[:100], y[:100]), X[100:], y[100:], 5, range(9)) for e in (ours, theirs))
    assert ours == theirs


def test_a_pipeline_is_charged_for_its_input_columns():
    X = pd.DataFrame({"size": 1.0, "size_code": np.tile(list("abcd"), 10)})
    steps = make_column_transformer((OneHotEncoder(), ["size_code"]), (StandardScaler(), ["size"]))
    pipeline = make_pipeline(steps, DecisionTreeClassifier()).fit(X, X["size_code"])
    assert learn.held_out_cost(pipeline, X, X["size_code"], test_costs={"size": 100, "size_code": 7}).cost == 7


def test_what_cannot_be_charged_is_refused():
    X, y = np.random.default_rng(0).normal(size=(20, 2)), [0, 1] * 10
    with pytest.raises(ValueError, match="'pca0', which cannot be charged"):
        learn.held_out_cost(make_pipeline(PCA(), learn.C45Classifier()).fit(X, y), X, y)
    with pytest.raises(ValueError, match="not LogisticRegression"):
        learn.held_out_cost(LogisticRegression().fit(X, y), X, y)
    with pytest.raises(ValueError, match="y has classes such as '0'"):
        learn.held_out_cost(learn.C45Classifier().fit(X, y), X, list(map(str, y)))


def test_a_grid_search_can_minimise_cost():
    X, y = faults(gaps=0)
    depths = {"c45classifier__max_depth": [0, 4]}
    for rho, depth in [(0.5, 0), (100, 4)]:
        search = GridSearchCV(make_pipeline(learn.C45Classifier()), depths, scoring=learn.cost_scorer(rho)).fit(X, y)
        assert search.best_estimator_[-1].max_depth == depth
        assert learn.held_out_cost(search, X, y, rho).cost == pytest.approx(-search.score(X, y))


def test_losses_are_by_true_then_predicted_class_even_for_a_new_class():
    always_a = learn.C45Classifier().fit([[0]] * 3, ["a", "a", "b"])
    assert learn.held_out_cost(always_a, [[0]], ["b"], 2, loss=[[0, 3], [5, 0]]).cost == 10
    assert learn.held_out_cost(always_a, [[0]], ["c"], 2).cost == 2
    assert learn.held_out_cost(always_a, [[0]], ["c"], 2, loss={"c": {"b": 1, "a": 7}}).cost == 14


def test_cross_validation_never_scores_a_training_row():
    X, y = np.random.default_rng(0).normal(size=(200, 3)), [0, 1] * 100
    folds = learn.cross_validated_cost(learn.ID3Classifier(), X, y, folds=4, rho=10)
    assert len(folds) == 4
    assert 0.35 < folds["accuracy"].mean() < 0.65
    assert folds["cost"].tolist() == pytest.approx(folds["test_cost"] + 10 * (1 - folds["accuracy"]))


@every_tree
def test_a_saved_model_is_the_same_model(estimator, tmp_path):
    fitted, (X, _) = clone(estimator).fit(*faults()), awkward_rows()
    learn.save_model(fitted, tmp_path / "model.json")
    loaded = learn.load_model(tmp_path / "model.json")
    assert (loaded.predict(X) == fitted.predict(X)).all()
    assert loaded.tree.to_dict() == fitted.tree_.to_dict()


def test_a_model_of_version_1_still_opens():
    rows = pd.DataFrame({"colour": ["red", "blue", "blue"], "pressure": [1, 1, 5], "flow": [30, 30, 70]})
    assert list(learn.load_model(STORED).predict(rows)) == ["leak", "pump", "valve"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2.*upgrade"),
        ({"format": "dtexp-tree"}, "not a saved model"),
        ({"features": []}, "damaged: feature must be below 0"),
        ({"action": [0]}, "do not form a tree"),
        ({"splits": [{}]}, "lacks 'features'"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(change, message, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        learn.load_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (learn.SequentialTreeClassifier(model="bayes"), "model must be one of"),
        (learn.SequentialTreeClassifier(rho=-1), "rho must be"),
        (learn.SequentialTreeClassifier(alpha=-1), "alpha must be"),
        (learn.SequentialTreeClassifier(test_costs={"flow": 1}), "no cost for 'pressure'"),
        (learn.SequentialTreeClassifier(test_costs=[1, 2]), "test_costs has shape"),
        (learn.SequentialTreeClassifier(loss=[[0, 1], [1, 0]]), "loss has shape"),
        (learn.SequentialTreeClassifier(loss={"leak": {"leak": 0}}), "no entry for predicting 'pump'"),
        (learn.C45Classifier(pruning="some"), "pruning must be one of"),
        (learn.C45Classifier(confidence=25), "confidence must be"),
        (learn.ID3Classifier(categorical=["color"]), "categorical names 'color'"),
    ],
)
def test_a_bad_argument_is_named(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*faults())
