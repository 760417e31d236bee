"""Optimal probabilistic decision trees, with a proof of how good each answer is."""

from dtexp.analysis.case import Advice, Case, ConflictError
from dtexp.analysis.explanation import Explanation, explain
from dtexp.analysis.frontier import Frontier, frontier
from dtexp.analysis.limits import break_even_rho, indistinguishable_states
from dtexp.evaluation import Evaluation, evaluate, prune
from dtexp.io.dot import tree_to_dot
from dtexp.io.export import export_tree
from dtexp.io.picture import plot_frontier, plot_tree
from dtexp.io.table import EXAMPLE_TABLE, read_problem, write_problem
from dtexp.io.text import tree_to_key, tree_to_rules, tree_to_text
from dtexp.io.tree_json import load_tree, save_tree, tree_from_json, tree_to_json
from dtexp.options import SolverOptions
from dtexp.problem import Problem
from dtexp.solution import Progress, Solution
from dtexp.solvers import height_bound, solve, warm_up
from dtexp.tree import Tree

__all__ = [
    "EXAMPLE_TABLE",
    "Advice",
    "Case",
    "ConflictError",
    "Evaluation",
    "Explanation",
    "Frontier",
    "Problem",
    "Progress",
    "Solution",
    "SolverOptions",
    "Tree",
    "break_even_rho",
    "evaluate",
    "explain",
    "export_tree",
    "frontier",
    "height_bound",
    "indistinguishable_states",
    "load_tree",
    "plot_frontier",
    "plot_tree",
    "prune",
    "read_problem",
    "save_tree",
    "solve",
    "tree_from_json",
    "tree_to_dot",
    "tree_to_json",
    "tree_to_key",
    "tree_to_rules",
    "tree_to_text",
    "warm_up",
    "write_problem",
]
