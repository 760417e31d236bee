import json

import numpy as np
import pandas as pd
import pytest
from learning_rows import faults

from dtexp import generators, learn
from dtexp.cli.run import main
from dtexp.experiments.learning_runs import sample


def test_sampled_rows_follow_their_table():
    problem = generators.random_problem(3, n_states=3, n_outcomes=3, noise=0.5)
    X, y = sample(problem, 30_000, seed=0)
    assert pd.Series(y).value_counts(normalize=True).sort_index().tolist() == pytest.approx(problem.prior, abs=0.01)
    for test, table in zip(problem.tests, problem.likelihood, strict=True):
        assert pd.crosstab(y, X[test], normalize="index").to_numpy() == pytest.approx(table, abs=0.02)


def test_the_study_reports_on_a_file_with_prices(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = faults(60)
    X.assign(fault=y).to_csv("cases.csv", index=False)
    prices = {"pressure": 2, "colour": 3, "flow": 5, "shift": 7}
    pd.Series(prices, name="cost").rename_axis("test").to_csv("costs.csv")
    data = "experiment.data=[{path:cases.csv,costs:costs.csv}]"
    assert not main(
        ["experiment=learning", data, "experiment.rhos=[50]", "solver.folds=2", "backend.workers=1", "output_dir=out"]
    )

    runs = pd.read_csv("out/runs.csv").set_index("solver.learner")
    assert len(runs) == 9
    expected = learn.cross_validated_cost(learn.C45Classifier(), X, y, 2, rho=50, test_costs=prices)
    assert np.allclose(json.loads(runs.loc["C4.5", "fold_test_costs"]), expected["test_cost"])
    report = (tmp_path / "out" / "report.md").read_text()
    assert f"| {expected['cost'].mean():.4g} |" in report
    assert "Where we lose" in report
