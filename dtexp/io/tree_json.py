"""The stored form of a tree: versioned JSON with one flat list a node attribute."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dtexp import checks
from dtexp.checks import Ints, Names
from dtexp.io.files import FilePath, write_text
from dtexp.tree import LEAF, Tree

FORMAT = "dtexp-tree"
VERSION = 1


class SavedTree(NamedTuple):
    """A tree, with the rho that it was made for and its rule for missing results, where the file has those."""

    tree: Tree
    rho: float | None
    missing_note: str | None


def tree_to_json(tree: Tree) -> dict[str, Any]:
    """Return plain lists and dicts that hold the tree, with only the names that it uses."""
    is_test = tree.test != LEAF
    test = np.full(tree.n_nodes, LEAF)
    used_tests, test[is_test] = np.unique(tree.test[is_test], return_inverse=True)
    used_actions, action = np.unique(tree.action, return_inverse=True)
    return {
        "format": FORMAT,
        "version": VERSION,
        "tests": [tree.tests[t] for t in used_tests],
        "outcomes": [list(tree.outcomes[t]) for t in used_tests],
        "actions": [tree.actions[a] for a in used_actions],
        "nodes": {
            "test": test.tolist(),
            "action": action.tolist(),
            "first_child": np.where(is_test, tree.first_child, LEAF).tolist(),
            "reach": tree.reach.tolist(),
        },
    }


def tree_from_json(document: Any) -> Tree:
    """Return the tree that `tree_to_json` stored, or raise a ValueError that says what is wrong with it."""
    _check_version(document)
    tests = _names("tests", document.get("tests"), distinct=False)  # a learned tree splits a column in several ways
    actions = _names("actions", document.get("actions"))
    outcome_lists, nodes = document.get("outcomes"), document.get("nodes")
    if not isinstance(outcome_lists, list) or len(outcome_lists) != len(tests) or not all(outcome_lists):
        raise ValueError(f"outcomes must hold {len(tests)} lists of names, one a test")
    outcomes = tuple(_names(f"outcomes[{t}]", names) for t, names in enumerate(outcome_lists))
    if not isinstance(nodes, dict) or not isinstance(nodes.get("test"), list) or not nodes["test"]:
        raise ValueError("nodes must hold the lists test, action, first_child and reach, with at least one node")
    n_nodes = len(nodes["test"])
    tree = Tree(
        test=_indices(nodes, "test", range(LEAF, len(tests))),
        action=_indices(nodes, "action", range(len(actions))),
        first_child=_indices(nodes, "first_child", range(LEAF, n_nodes)),
        reach=checks.non_negative_array("nodes.reach", nodes.get("reach", []), [("nodes", n_nodes)]),
        tests=tests,
        outcomes=outcomes,
        actions=actions,
    )
    _check_links(tree)
    return tree


def save_tree(tree: Tree, path: FilePath, *, rho: float | None = None, missing_note: str | None = None) -> None:
    """Write a tree to a JSON file that `load_tree` reads back."""
    extras = {"rho": rho, "missing_note": missing_note}
    document = tree_to_json(tree) | {key: value for key, value in extras.items() if value is not None}
    write_text(path, json.dumps(document, ensure_ascii=False, separators=(",", ":")) + "\n")


def load_tree(path: FilePath) -> Tree:
    """Return the tree in a file that `save_tree`, `dtexp solve --json` or `dtexp fit` wrote."""
    return load_saved_tree(path).tree


def load_saved_tree(path: FilePath) -> SavedTree:
    try:
        return _unpack(json.loads(Path(path).read_bytes()))
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}, line {error.lineno}, column {error.colno}: not JSON ({error.msg})") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path}: not JSON text in UTF-8") from None
    except RecursionError:
        raise ValueError(f"{path}: not a saved tree, as it is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _unpack(document: Any) -> SavedTree:
    outer = document if isinstance(document, dict) else {}
    tree = tree_from_json(outer.get("saved_tree", outer.get("tree", document)))
    rho, note = outer.get("rho"), outer.get("missing_note")
    if not isinstance(note, str | None):
        raise ValueError(f"missing_note must be text, not {note!r}")
    return SavedTree(tree, None if rho is None else checks.non_negative_number("rho", rho), note)


def _check_version(document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'not a saved tree, as it lacks "format": "{FORMAT}" (write one with --save tree.json)')
    version = checks.whole_number("version", document.get("version"), 1)
    if version > VERSION:
        raise ValueError(f"the tree has format version {version}, but this dtexp reads up to {VERSION}: upgrade dtexp")


def _names(key: str, names: Any, distinct: bool = True) -> Names:
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"{key} must be a list of names")
    return checks.distinct_names(key, names, len(names)) if distinct else tuple(names)


def _indices(nodes: dict[str, Any], key: str, allowed: range) -> Ints:
    values = nodes.get(key)
    if not isinstance(values, list) or len(values) != len(nodes["test"]):
        raise ValueError(f"nodes.{key} must be a list with an entry for each of the {len(nodes['test'])} nodes")
    for node, value in enumerate(values):
        if type(value) is not int or value not in allowed:
            span = f"from {allowed.start} to {allowed.stop - 1}"
            raise ValueError(f"nodes.{key}[{node}] is {value!r}, but must be a whole number {span}")
    return np.array(values, np.int64)


def _check_links(tree: Tree) -> None:
    if tree.n_children.sum() == tree.n_nodes - 1:
        parents, _, children = tree.branches(np.arange(tree.n_nodes))
        if (children > parents).all() and np.array_equal(np.sort(children), np.arange(1, tree.n_nodes)):
            return
    raise ValueError("the nodes do not form a tree: each but the first must be the child of one earlier node")
