import datetime

import numpy as np
import openpyxl
import pytest

import dtexp
from dtexp.io import sheet, workbook
from dtexp.io.numerals import parse_number

CLEAN = "test,cost,pump,valve,sensor\nprior,,30,40,30\npressure,1,0.9,0.8,0.4\nleak,2.5,0.8,0.2,0\n"
STATES_DOWN = "state,prior,pressure,leak\ncost,,1,2.5\npump,30,0.9,0.8\nvalve,40,0.8,0.2\nsensor,30,0.4,0\n"


def assert_is_clean(problem):
    assert (problem.states, problem.tests) == (("pump", "valve", "sensor"), ("pressure", "leak"))
    assert problem.outcomes == (("0", "1"), ("0", "1"))
    assert problem.prior == pytest.approx([0.3, 0.4, 0.3])
    assert problem.test_costs.tolist() == [1, 2.5]
    assert [test[:, 1].tolist() for test in problem.likelihood] == [[0.9, 0.8, 0.4], [0.8, 0.2, 0]]


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "other words": CLEAN.replace("cost", "Test cost (min)").replace("prior", "Prevalence"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.9", '"0,9"').replace("2.5", '"2,5"'),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "spaces": CLEAN.replace(",", " , ").replace("pump", '"pump"\u00a0'),
    "letter case": CLEAN.replace("test,cost", "TEST,Cost").replace("prior", "PRIOR"),
    "units and plurals": CLEAN.replace("cost", "Costs (EUR)").replace("prior", "Priors (%)"),
    "empty rows": "\n,,,\n" + CLEAN.replace("\n", "\n\n,,,,\n"),
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},,\n" for line in CLEAN.splitlines()),
    "title": "Pump faults, plant 2,,,\nTest: March\n\n" + CLEAN,
    "title as wide as the table": "Pumps, valves, sensors, plant 2, March\n" + CLEAN,
    "title and any corner": "Pump faults\n" + CLEAN.replace("test", "检查/故障"),
    "percentages": CLEAN.replace("30,40,30", "30%,40%,30%").replace("0.9,0.8", "90%,80 %"),
    "probabilities": CLEAN.replace("30,40,30", "0.3,0.4,0.3"),
    "thousands": CLEAN.replace("30,40,30", '"3,000","4,000",3 000'),
    "thousands among decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("30;40;30", "3.000;4.000;3000"),
    "currency": CLEAN.replace("2.5", "$2.50"),
    "reordered": "pump,valve,test,sensor,cost\n0.9,0.8,pressure,0.4,1\n0.8,0.2,leak,0,2.5\n3,4,prior,3,\n",
    "notes": CLEAN.replace("sensor", "sensor,Notes").replace("0.4", "0.4,from the manual"),
}


@pytest.mark.parametrize("text", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_table_as_people_save_it(write, text):
    assert_is_clean(dtexp.read_problem(write(text)))


def test_states_down_the_rows(write):
    assert_is_clean(dtexp.read_problem(write(STATES_DOWN), states_in_rows=True))
    with pytest.raises(ValueError, match=r"row 5, column 3 \(C\): 1.4 is out of range"):
        dtexp.read_problem(write(STATES_DOWN.replace("0.4", "1.4")), states_in_rows=True)
    with pytest.raises(ValueError, match="drop --states-in-rows"):
        dtexp.read_problem(write(CLEAN), states_in_rows=True)


def test_a_workbook_with_a_cover_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    page = book.create_sheet("Faults")
    page.append(["Pump faults"])
    page.append([])
    page.append([None, "test", "cost", "pump", "valve", "sensor"])
    page.append([None, "prior", None, 30, 40, 30])
    page.append([None, "pressure", 1, 0.9, "80%", "0,4"])
    page.append([None, "leak", 2.5, 0.8, 0.2, 0])
    book.save(path := tmp_path / "table.xlsx")
    assert_is_clean(dtexp.read_problem(path))
    with pytest.raises(ValueError, match="no sheet 'Other', only 'Sheet', 'Faults'"):
        dtexp.read_problem(path, sheet="Other")
    page["E6"] = None
    book.save(path)
    with pytest.raises(ValueError, match=r"sheet 'Faults', row 6, column 5 \(E\): the cell is empty"):
        dtexp.read_problem(path, sheet="faults")


def test_names_stay_as_typed(write):
    problem = dtexp.read_problem(write("test,NA,None,007,Ангина,1.0\nnan,1,0,0,0,1\nprior surgery,1,1,0,0,0\n"))
    assert problem.states == ("NA", "None", "007", "Ангина", "1.0")
    assert problem.tests == ("nan", "prior surgery")
    assert problem.prior.tolist() == [0.2] * 5
    assert problem.test_costs.tolist() == [1, 1]


def test_outcomes_take_a_row_each(write):
    text = "test,outcome,cost,a,b\nx,low,2,0.33,1\n,mid,,0.33,0\ny,,1,0.9,0.2\nx,high,2,0.33,0\nz,yes,3,0.7,0\n"
    problem = dtexp.read_problem(write(text))
    assert problem.outcomes == (("low", "mid", "high"), ("0", "1"), ("no", "yes"))
    assert problem.test_costs.tolist() == [2, 1, 3]
    np.testing.assert_allclose(problem.likelihood[0], [[1 / 3] * 3, [1, 0, 0]])
    np.testing.assert_allclose(problem.likelihood[2], [[0.3, 0.7], [1, 0]])


@pytest.mark.parametrize("cells", [["0.33"] * 3, ["17%"] * 6, ["0.03"] * 30, ["0.5"] * 200, ["12.5"] * 3])
def test_rounded_priors_are_rescaled(write, cells):
    states = [f"s{u}" for u in range(len(cells))]
    text = "\n".join(",".join(row) for row in (["test", *states], ["prior", *cells], ["t", *"1" * len(cells)]))
    assert dtexp.read_problem(write(text)).prior == pytest.approx(1 / len(cells))


OUTCOMES = "test,outcome,cost,a,b\nx,low,1,0.5,1\nx,high,1,0.5,0\n"
FAULTS = [
    (CLEAN.replace("0.2", ""), "row 4, column 4 (D): the cell is empty"),
    (CLEAN.replace(",0\n", "\n"), "row 4, column 5 (E): the cell is empty"),
    (CLEAN.replace("2.5", ""), "row 4, column 2 (B): the cell is empty"),
    (CLEAN.replace("leak", ""), "row 4, column 1 (A): the cell is empty"),
    (CLEAN.replace("sensor", ""), "row 2, column 5 (E): '30' is in a column that has no heading"),
    ("Title\n\n" + CLEAN.replace("0.2", "often"), "row 6, column 4 (D): 'often' is not a number"),
    (CLEAN.replace("0.2", "nan"), "row 4, column 4 (D): 'nan' is not a number"),
    (CLEAN.replace("0.2", "0_1"), "row 4, column 4 (D): '0_1' is not a number"),
    (CLEAN.replace("0.2", "20"), "row 4, column 4 (D): 20 is out of range"),
    (CLEAN.replace("0.2", "-0.2"), "row 4, column 4 (D): -0.2 is out of range"),
    (CLEAN.replace("40", "-40"), "row 2, column 4 (D): -40 is out of range"),
    (CLEAN.replace("2.5", "-1"), "row 4, column 2 (B): -1 is out of range"),
    (CLEAN.replace("valve", "pump"), "row 1, column 4 (D): duplicate state 'pump'"),
    (CLEAN.replace("leak", "pressure"), "row 4, column 1 (A): duplicate test 'pressure'"),
    (CLEAN + "Prior,,1,1,1\n", "row 5, column 1 (A): duplicate prior"),
    (CLEAN.replace("30,40,30", "0.3,0.4,0.2"), "row 2, column 1 (A): the prior sums to 0.9"),
    (CLEAN.replace("30,40,30", "30%,40,30"), "row 2, column 1 (A): the prior sums to 70.3"),
    (CLEAN.replace("30,40,30", "0,0,0"), "row 2, column 1 (A): the prior sums to 0"),
    (CLEAN.replace("prior,,", "prior,5,"), "row 2, column 2 (B): the prior has no cost"),
    (CLEAN.replace(".", ","), "row 3, column 6 (F): '8' is in a column that has no heading; a decimal comma"),
    (CLEAN.replace("leak", '"leak'), "row 4: a quote is never closed"),
    ("test;a;b\nprior;1,200;3\nt;1;0\n", "row 2, column 2 (B): '1,200' may have a decimal mark or a thousands mark"),
    ("t1,0.9,0.8\nt2,0.1,0.3\n", "row 1, column 1 (A): numbers come before any header"),
    (STATES_DOWN, "row 1, column 2 (B): 'prior' here suggests that the states run down the rows"),
    (OUTCOMES.replace("0.5,0", "0.4,0"), "row 2, column 4 (D): the 2 outcomes of 'x' sum to 0.9 for 'a'"),
    (OUTCOMES.replace("high", "low"), "row 3, column 2 (B): duplicate outcome 'low'"),
    (OUTCOMES.replace("high,1", "high,2"), "row 3, column 3 (C): the same test has two costs"),
    (OUTCOMES.replace("x,high", "X,high"), "row 3, column 1 (A): 'X' and 'x' look like one test"),
    ("test a b\nt 1 0\n", "the table has no states"),
    ("test,a,b\n", "the table has no tests"),
    ("\n", "the file is empty"),
    (CLEAN.encode("utf-16"), "not UTF-8 text"),
]


@pytest.mark.parametrize(("text", "expected"), FAULTS, ids=[expected for _, expected in FAULTS])
def test_a_fault_gets_one_line_that_names_its_place(write, text, expected):
    path = write(text)
    with pytest.raises(ValueError, match=r"\A[^\n]*\Z") as caught:
        dtexp.read_problem(path)
    assert str(caught.value).startswith(str(path))
    assert expected in str(caught.value)


def test_other_encodings_and_formats(write):
    path = write(CLEAN.replace("pump", "насос").encode("cp1251"))
    assert dtexp.read_problem(path, encoding="cp1251").states[0] == "насос"
    with pytest.raises(ValueError, match="encoding must be"):
        dtexp.read_problem(path, encoding="russian")
    with pytest.raises(ValueError, match="not an xlsx workbook"):
        dtexp.read_problem(write(CLEAN, "table.xlsx"))
    with pytest.raises(ValueError, match=r"save it as \.xlsx or CSV"):
        dtexp.read_problem(write(CLEAN, "table.xls"))


def test_the_size_limit(write, monkeypatch):
    monkeypatch.setattr(sheet, "MAX_CELLS", 20)
    assert_is_clean(dtexp.read_problem(write(CLEAN)))
    with pytest.raises(ValueError, match="more than 20 cells"):
        dtexp.read_problem(write(CLEAN + "noise,1,1,1,1\n"))
    monkeypatch.setattr(workbook, "MAX_UNPACKED_GB", 1e-6)
    dtexp.write_problem(dtexp.read_problem(write(CLEAN)), path := write("", "table.xlsx"))
    with pytest.raises(ValueError, match="unpacks to more than"):
        dtexp.read_problem(path)


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [("57%", ".", 0.57), ("1,234.5", None, 1234.5), ("1.234,5", None, 1234.5), ("0,125", None, 0.125),
     ("1,250", ",", 1.25), ("1,250", ".", 1250), ("1.250.000", None, 1250000), ("1,5E-03", None, 0.0015)],
)  # fmt: skip
def test_numbers(text, mark, value):
    assert parse_number(text, mark) == value


@pytest.mark.parametrize(
    "text",
    [
        "state,fix,wait\npump,1,2\nvalve,3,4\nsensor,5,6.5\n",
        "Losses\n\n;fix;wait\nsensor;5;6,5\npump;1;2\nvalve;3;4\n",
        "action,valve,sensor,pump\nfix,3,5,1\nwait,4,6.5,2\n",
        ",valve,sensor,pump\nfix,3,5,1\nwait,4,6.5,2\n",
        "fix,wait,state\n3,4,valve\n5,6.5,sensor\n1,2,pump\n",
    ],
)
def test_a_loss_file_is_joined_by_name(write, text):
    problem = dtexp.read_problem(write(CLEAN), loss=write(text, "loss.csv"))
    assert problem.actions == ("fix", "wait")
    assert problem.loss.tolist() == [[1, 2], [3, 4], [5, 6.5]]


def test_actions_that_name_states_take_their_order(write):
    loss = write("state,sensor,pump,valve\nvalve,1,2,0\nsensor,0,3,4\npump,5,0,6\n", "loss.csv")
    problem = dtexp.read_problem(write(CLEAN), loss=loss)
    assert problem.actions == problem.states
    assert problem.loss.tolist() == [[0, 6, 5], [2, 0, 1], [3, 4, 0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("state,fix\npump,1\nvalv,1\nsensor,1\n", r"row 3, column 1 \(A\): unknown state 'valv'"),
        ("action,pump,valve,sensor,fan\nfix,1,1,1,1\n", r"row 1, column 5 \(E\): unknown state 'fan'"),
        ("state,fix\npump,1\nvalve,1\n", "the state 'sensor' is not listed"),
        ("state,fix\npump,1\nvalve,1\nsensor,1\npump,2\n", r"row 5, column 1 \(A\): duplicate state"),
        ("state,fix\npump,1\nvalve,-1\nsensor,1\n", r"row 3, column 2 \(B\): -1 is out of range"),
        (",pump,valve,sensor\npump,0,1,1\nvalve,9,0,1\nsensor,1,1,0\n", "both rows and columns name states"),
    ],
)
def test_faults_in_a_loss_file(write, text, expected):
    with pytest.raises(ValueError, match=rf"loss\.csv, .*{expected}"):
        dtexp.read_problem(write(CLEAN), loss=write(text, "loss.csv"))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@pytest.mark.parametrize("seed", range(3))
def test_a_written_problem_reads_back(tmp_path, random_problem, suffix, seed):
    names = {"states": ["=1+1", "007", 'a "b", c;\nd', "'@Ангина"], "tests": ["-x", "NA", "1,5"]}
    problem = random_problem(seed, own_loss=True).replace(**names)
    table, loss = tmp_path / f"table{suffix}", tmp_path / f"loss{suffix}"
    dtexp.write_problem(problem, table, loss=loss)
    back = dtexp.read_problem(table, loss=loss)
    for name in ("states", "tests", "outcomes", "actions"):
        assert getattr(back, name) == getattr(problem, name)
    for name in ("prior", "columns", "test_costs", "loss"):
        np.testing.assert_allclose(getattr(back, name), getattr(problem, name), rtol=0, atol=1e-15)


def test_writing_refuses_to_lose_anything(tmp_path, random_problem):
    with pytest.raises(ValueError, match="loss must name a second file"):
        dtexp.write_problem(random_problem(0, own_loss=True), tmp_path / "table.csv")
    with pytest.raises(ValueError, match="named 'Prior'"):
        dtexp.write_problem(random_problem(0).replace(tests=["a", "b", "Prior"]), tmp_path / "table.csv")
    assert not list(tmp_path.iterdir())


def test_workbook_cells_read_as_a_spreadsheet_shows_them(tmp_path):
    book = openpyxl.Workbook()
    page = book.active
    page.title = "2024"
    page.append(["test", 7, "007", True, datetime.date(2024, 3, 1)])
    page.append([101, 1, 0, 0.5, 1e-7])
    book.save(path := tmp_path / "table.xlsx")
    problem = dtexp.read_problem(path, sheet=2024)
    assert (problem.states, problem.tests) == (("7", "007", "TRUE", "2024-03-01"), ("101",))
    assert problem.likelihood[0][:, 1].tolist() == [1, 0, 0.5, 1e-7]
    page["C2"] = "#DIV/0!"
    book.save(path)
    with pytest.raises(ValueError, match=r"row 2, column 3 \(C\): '#DIV/0!' is not a number"):
        dtexp.read_problem(path)
    page["XFD1048576"] = "stray"
    book.save(path)
    with pytest.raises(ValueError, match="a cell far outside its table"):
        dtexp.read_problem(path)
    book.create_chartsheet().add_chart(openpyxl.chart.BarChart())
    book.remove(page)
    book.save(path)
    with pytest.raises(ValueError, match="has only charts"):
        dtexp.read_problem(path)
