import csv
import itertools
import json
import math
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import dtexp
from dtexp.io.files import replacing
from dtexp.io.tree_json import load_saved_tree
from dtexp.io.wording import columns, percent
from dtexp.tree import LEAF

VERSION_1 = Path(__file__).parent / "data" / "tree-version-1.json"
FIGURE_2 = dtexp.Problem(
    [0.3, 0.4, 0.3], [[[1 - p, p] for p in test] for test in ([0.9, 0.8, 0.4], [0.8, 0.2, 0], [0.1, 0.9, 0.1])]
)
AWKWARD = ['=SUM(A1) "q"', "<b>&amp; $x^2$", r"Ангина \N $\oops$"]


@pytest.fixture
def awkward(full_tree):
    problem = dtexp.Problem([0.3, 0.4, 0.3], FIGURE_2.likelihood[1:], states=AWKWARD, tests=["=a", "$b$ <&>"])
    return full_tree(problem), problem


def chain(n_tests):
    """Return a tree in which each test's first outcome ends the case."""
    nodes = np.arange(2 * n_tests + 1)
    test = np.where((nodes % 2 == 0) & (nodes < 2 * n_tests), nodes // 2, LEAF)
    names = tuple(f"t{t + 1}" for t in range(n_tests))
    first_child, reach = np.where(test == LEAF, LEAF, nodes + 1), 0.5 ** ((nodes + 1) // 2)
    return dtexp.Tree(test, nodes % 2, first_child, reach, names, (("0", "1"),) * n_tests, ("u1", "u2"))


def every_case(problem):
    return [dict(zip(problem.tests, outcomes, strict=True)) for outcomes in itertools.product(*problem.outcomes)]


def svg_texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_a_version_1_file_still_opens():
    tree, rho, _ = load_saved_tree(VERSION_1)
    assert rho == 8
    assert tree.evaluate(FIGURE_2).cost == pytest.approx(2.812)


def test_json_keeps_the_tree_and_only_the_names_it_needs(tmp_path, random_problem, full_tree):
    whole = full_tree(random_problem(1))
    tree = whole.cut(whole.depth == 2)
    dtexp.save_tree(tree, tmp_path / "tree.json")
    back = dtexp.load_tree(tmp_path / "tree.json")
    assert back.to_dict() == tree.to_dict()
    assert back.reach.tolist() == tree.reach.tolist()
    assert back.tests == ("t1", "t2")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"version": 2}, "upgrade dtexp"),
        ({"format": "other"}, "not a saved tree"),
        ({"actions": ["u1", "u1", "u3"]}, "more than once"),
        ({"outcomes": [["0", "1"]]}, "outcomes must hold 2 lists"),
        ({"rho": "high"}, "rho must be"),
        ({"test": [1, 5, -1, -1, -1]}, r"nodes.test\[1\] is 5"),
        ({"action": [1, 0.5, 1, 2, 0]}, r"nodes.action\[1\] is 0.5"),
        ({"reach": [1.0]}, "nodes.reach has shape"),
        ({"first_child": [1, 0, -1, -1, -1]}, "do not form a tree"),
        ({"first_child": [1, 2, -1, -1, -1]}, "do not form a tree"),
        ({"first_child": [1, 4, -1, -1, -1]}, "do not form a tree"),
    ],
)
def test_a_damaged_or_newer_tree_is_refused(write, change, expected):
    document = json.loads(VERSION_1.read_text())
    (document if change.keys() <= document.keys() else document["nodes"]).update(change)
    with pytest.raises(ValueError, match=rf"tree\.json: .*{expected}"):
        dtexp.load_tree(write(json.dumps(document), "tree.json"))


@pytest.mark.parametrize("suffix", [".json", ".txt", ".csv", ".dot", ".svg"])
def test_a_tree_deeper_than_the_recursion_limit(tmp_path, suffix):
    dtexp.export_tree(chain(1100), path := tmp_path / f"tree{suffix}")
    if suffix == ".json":
        assert dtexp.load_tree(path).height == 1100
    else:
        assert ("t1100" if suffix in (".txt", ".csv") else "of 1,100 steps") in path.read_text(encoding="utf-8")


@pytest.mark.parametrize("seed", range(3))
def test_exactly_one_rule_fits_each_case_and_gives_the_trees_action(random_problem, full_tree, seed):
    problem = random_problem(seed)
    tree = dtexp.prune(full_tree(problem), problem.replace(rho=300))
    rules = dtexp.tree_to_rules(tree, problem)
    for case in every_case(problem):
        facts = {"always", *(f"{test} = {outcome}" for test, outcome in case.items())}
        assert [rule["then"] for rule in rules if set(rule["if"].split(" and ")) <= facts] == [tree.decide(case)]
    assert sum(rule["reach"] * (1 - rule["confidence"]) for rule in rules) == pytest.approx(tree.evaluate(problem).loss)


@pytest.mark.parametrize("seed", range(3))
def test_following_the_key_gives_the_trees_action(random_problem, full_tree, seed):
    problem = random_problem(seed)
    tree = full_tree(problem)
    steps = {}
    for block in dtexp.tree_to_key(tree, problem).split("\n\n"):
        number, test = re.match(r" *(\d+)\. (\w+)\?", block).groups()
        steps[f"go to {number}"] = test, dict(re.findall(r"(\w+) → (go to \d+|\w+)", block))
    for case in every_case(problem):
        lead = "go to 1"
        while lead in steps:
            test, leads = steps[lead]
            lead = leads[case[test]]
        assert lead == tree.decide(case)


def test_the_outline_of_figure_2():
    assert dtexp.tree_to_text(dtexp.load_tree(VERSION_1), FIGURE_2).splitlines() == [
        "              Reached  Cost to go",
        "t3?              100%       2.812",
        "├─ 0 → t2?        58%       2.297",
        "│  ├─ 0 → u3    35.6%       1.933  75.8% right",
        "│  └─ 1 → u1    22.4%      0.2857  96.4% right",
        "└─ 1 → u2         42%       1.143  85.7% right",
    ]


def test_folding_keeps_the_likeliest_branches_and_says_how_much_is_gone():
    note = "Folded: 7 of 10 steps, in 1 branch that 12.5% of cases reach."
    for export in (dtexp.tree_to_text, dtexp.tree_to_key, dtexp.tree_to_dot):
        text = export(chain(10), max_leaves=4)
        assert note in text
        assert "t4" in text
        assert "t5" not in text
        assert "olded" not in export(chain(10), max_leaves=math.inf)
    assert note in [text.get_text() for text in dtexp.plot_tree(chain(10), max_leaves=4).texts]


def test_the_rule_for_missing_results_is_in_every_export(tmp_path):
    tree, note = dtexp.load_tree(VERSION_1), "Without a result, stop there."
    for suffix in (".json", ".txt", ".csv", ".dot", ".svg"):
        dtexp.export_tree(tree, path := tmp_path / f"tree{suffix}", missing_note=note)
        assert note in path.read_text(encoding="utf-8")
    assert "t2? (if missing: u1)" in dtexp.tree_to_text(tree, missing_note=note)
    rules = {rule["if"]: rule["then"] for rule in dtexp.tree_to_rules(tree, missing_note=note)}
    assert rules["t3 = 0 and t2 is missing or unseen"] == "u1"


def test_an_impossible_outcome_is_hidden_in_the_outline_but_kept_in_the_key(full_tree):
    problem = dtexp.Problem([0.5, 0.5], [[[1, 0, 0], [0, 1, 0]]], outcomes=["< 1", "2", "never"])
    tree = full_tree(problem)
    assert "never" not in dtexp.tree_to_text(tree, problem)
    assert "never → u1  (not expected)" in dtexp.tree_to_key(tree, problem)
    assert [rule["if"] for rule in dtexp.tree_to_rules(tree)] == ["t1 < 1", "t1 = 2", "t1 = never"]


def test_names_stay_text_in_spreadsheets(tmp_path, awkward):
    dtexp.export_tree(awkward[0], tmp_path / "rules.xlsx")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "rules.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert set(AWKWARD) <= {cell.value for cell in cells}
    dtexp.export_tree(awkward[0], tmp_path / "rules.csv")
    texts = {text for row in csv.reader((tmp_path / "rules.csv").read_text("utf-8").splitlines()) for text in row}
    assert f"'{AWKWARD[0]}" in texts
    assert not any(text.startswith("=") for text in texts)


def test_names_stay_text_in_pictures(tmp_path, awkward):
    tree, problem = awkward
    assert {*AWKWARD, *problem.tests} <= set(svg_texts(tree._repr_svg_()))
    for suffix, magic in ((".png", b"\x89PNG"), (".pdf", b"%PDF")):
        dtexp.export_tree(tree, path := tmp_path / f"tree{suffix}", problem)
        assert path.read_bytes().startswith(magic)


def test_names_are_escaped_in_dot(awkward):
    dot = dtexp.tree_to_dot(*awkward)
    for label in (r'"=SUM(A1) \"q\"\n', r'"<b>&amp;amp; $x^2$\n', r'"Ангина \\N $\\oops$\n'):
        assert label in dot


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_shows_the_names_as_typed(awkward):
    svg = subprocess.run(["dot", "-Tsvg"], input=dtexp.tree_to_dot(*awkward).encode(), capture_output=True, check=True)
    assert set(AWKWARD) <= set(svg_texts(svg.stdout))


def test_no_text_in_a_picture_overlaps_or_leaves_the_page(random_problem, full_tree):
    problem = random_problem(2)
    outcomes = [[f"outcome {x} " * (1 + 3 * x) for x in range(len(names))] for names in problem.outcomes]
    problem = problem.replace(tests=["Болезненность " * 12, "b", "W" * 70], outcomes=outcomes)
    figure = dtexp.plot_tree(full_tree(problem), problem)
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [text.get_window_extent(renderer).padded(-1.5) for text in figure.texts]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_characters_that_no_font_has_get_one_warning(full_tree):
    with pytest.warns(UserWarning, match="no installed font") as caught:
        dtexp.plot_tree(full_tree(FIGURE_2.replace(tests=["a", "b", "\U0010fff0\U0010fff1"])))
    assert len(caught) == 1


def test_a_failed_write_leaves_the_old_file(write):
    path = write("old", "key.txt")

    def fail_halfway():
        with replacing(path) as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_wording():
    assert list(map(percent, [0, 1e-9, 0.5, 0.99999, 1])) == ["0%", "<0.01%", "50%", ">99.9%", "100%"]
    assert columns([["故障", "1"], ["a\x1b\nb", "22"]], "<>") == "故障   1\na b   22"
