import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from learning_rows import faults

from dtexp import learn
from dtexp.cli.main import main

PRICES = {"pressure": 1.5, "colour": 0.5, "flow": 4, "shift": 1}
FIT = ["fit", "cases.csv", "--target", "fault", "--rho", "40"]


@pytest.fixture(autouse=True)
def cases(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = faults(120)
    table = X.assign(fault=y)
    table.to_csv("cases.csv", index=False, na_rep="?")
    pd.Series(PRICES, name="cost").rename_axis("test").to_csv("costs.csv")
    return table


@pytest.fixture
def dtexp(capsys):
    def command(*arguments, status=0):
        assert main(arguments) == status
        return capsys.readouterr()

    return command


def test_fit_prints_and_saves_what_the_library_finds(dtexp):
    estimator = learn.SequentialTreeClassifier(40, test_costs=PRICES)
    cost = learn.cross_validated_cost(estimator, *faults(120))["cost"].mean()
    text = dtexp(*FIT, "--costs", "costs.csv").out
    assert f"{cost:.4g} = tests" in text
    assert "colour?" in text
    assert learn.load_model("cases.model.json").tree.to_dict() == estimator.fit(*faults(120)).tree_.to_dict()
    assert json.loads(dtexp(*FIT, "--costs", "costs.csv", "--json").out)["cross_validated"]["cost"] == cost


@pytest.mark.parametrize("learner", ["sequential", "id3", "c45", "ltree", "cart"])
def test_every_learner_can_be_fitted_applied_and_exported(dtexp, learner, tmp_path):
    dtexp(*FIT, "--learner", learner, "--folds", "0", "--save", "m.json")
    model, (X, _) = learn.load_model("m.json"), faults(50, seed=3, gaps=0.2)
    X[X.columns[::-1]].to_csv("new.csv", index=False, na_rep="?")
    assert pd.read_csv(io.StringIO(dtexp("predict", "m.json", "new.csv").out))["predicted"].tolist() == [
        *model.predict(X)
    ]
    dtexp("export", "m.json", "--save", "rules.csv")
    assert len(pd.read_csv("rules.csv")) == model.tree.n_leaves


def test_a_file_from_a_european_spreadsheet_gives_the_same_tree(dtexp, cases, tmp_path):
    clean = dtexp(*FIT, "--costs", "costs.csv", "--folds", "0").out
    (tmp_path / "cases.csv").write_text("Faults of 2020\n\n" + cases.to_csv(sep=";", decimal=","), "utf-8-sig")
    (tmp_path / "costs.csv").write_text("Flow;4\nPressure;1,5\ncolour;0,5\nshift;1\n")
    assert dtexp(*FIT, "--costs", "costs.csv", "--folds", "0").out == clean


def test_accents_match_in_either_unicode_form(tmp_path):
    (tmp_path / "cases.csv").write_text("drink,fault\ncaf\u00e9,a\ncafe\u0301,b\n", "utf-8")
    assert learn.read_rows("cases.csv")[0]["drink"].nunique() == 1


def test_an_identifier_is_left_out_and_needs_no_price(dtexp, cases):
    clean = dtexp(*FIT, "--learner", "id3", "--costs", "costs.csv").out
    cases.assign(ticket=[f"T{i}" for i in range(len(cases))]).to_csv("cases.csv", index=False)
    result = dtexp(*FIT, "--learner", "id3", "--costs", "costs.csv")
    assert result.out == clean
    assert "leaving out 'ticket'" in result.err


def test_a_loss_file_steers_the_tree(dtexp, tmp_path):
    (tmp_path / "loss.csv").write_text("state,leak,pump,valve\nleak,0,1,1\npump,900,0,900\nvalve,1,1,0\n")
    assert dtexp(*FIT, "--rho", "0.1", "--loss", "loss.csv").out.splitlines()[1].startswith("pump")


def test_predict_matches_respelt_categories_and_reports_unseen_ones(dtexp, tmp_path):
    (tmp_path / "cases.csv").write_text("code,other,fault\n" + "1.0,x,=a\n2.0,x,b\ntrue,x,c\ntrue,x,c\n" * 5)
    dtexp(*FIT)
    (tmp_path / "new.csv").write_text("Code,note\n1,\n2,\nTRUE,\n7,odd\n")
    result = dtexp("predict", "cases.model.json", "new.csv")
    assert result.out == "Code,note,predicted\n1,,'=a\n2,,b\nTRUE,,c\n7,odd,c\n"
    assert "1 value unseen in training, such as '7'" in result.err


def test_predict_refuses_bad_rows_and_never_overwrites_them(dtexp, cases):
    dtexp(*FIT, "--folds", "0")
    assert "overwrite" in dtexp("predict", "cases.model.json", "cases.csv", "--save", "./cases.csv", status=1).err
    cases.drop(columns="colour").to_csv("new.csv", index=False)
    assert "no column 'colour'" in dtexp("predict", "cases.model.json", "new.csv", status=1).err


def test_predict_loads_neither_scikit_learn_nor_numba(dtexp):
    dtexp(*FIT, "--folds", "0")
    code = "from dtexp.cli.main import *; main(['predict', 'cases.model.json', 'cases.csv']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "dtexp.learn.reading" in modules
    assert not {"sklearn", "numba"} & set(modules)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("cases.csv", "a,b\n1,x\n", "no column 'fault'; the columns are 'a', 'b'"),
        ("cases.csv", "a,fault\n", "no rows"),
        ("cases.csv", "a,a,fault\n1,2,x\n", "two columns have the heading 'a'"),
        ("cases.csv", "a,fault\n1,x\n2,?\n", "row 3, column 2 (B): the class is missing"),
        (
            "cases.csv",
            "a,fault\n" + "".join(f"{i},x\n" for i in [*range(9), "1O"]),
            "row 11, column 1 (A): '1O' is not",
        ),
        ("cases.csv", "a,fault\n" + "".join(f"1,{i}\n" for i in range(30)), "30 different values in 30 rows"),
        ("cases.csv", "a;fault\n1,200;x\n", "decimal mark or a thousands mark"),
        ("costs.csv", "test,cost\nflow,1\n", "no cost for 'pressure'"),
        ("costs.csv", "test,cost\npressure,-1\n", "row 2, column 2 (B): a cost must be 0 or more"),
        ("costs.csv", "test,cost\nflow,1\nflow,2\n", "'flow' has a cost already"),
    ],
)
def test_a_bad_file_is_explained_and_nothing_is_saved(dtexp, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    assert message in dtexp(*FIT, "--costs", "costs.csv", status=1).err
    assert not (tmp_path / "cases.model.json").exists()


def test_an_option_of_another_learner_is_refused(dtexp):
    assert "--alpha does not apply to --learner c45" in dtexp(*FIT, "--learner", "c45", "--alpha", "1", status=1).err
