"""Optimal probabilistic decision trees, with a proof of how good each answer is."""

from dtexp.evaluation import Evaluation, evaluate, prune
from dtexp.options import SolverOptions
from dtexp.problem import Problem
from dtexp.solution import Progress, Solution
from dtexp.solvers import height_bound, solve, warm_up
from dtexp.tree import Tree

__all__ = [
    "Evaluation",
    "Problem",
    "Progress",
    "Solution",
    "SolverOptions",
    "Tree",
    "evaluate",
    "height_bound",
    "prune",
    "solve",
    "warm_up",
]
