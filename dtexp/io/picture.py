"""Pictures of trees and frontiers. matplotlib is imported only when one is drawn."""

import io
import math
import warnings
from typing import TYPE_CHECKING

from dtexp.analysis.frontier import Frontier
from dtexp.io import wording
from dtexp.io.files import FilePath, check_target, replacing
from dtexp.io.outline import Outline
from dtexp.problem import Problem
from dtexp.tree import Tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")
PICTURE_LEAVES = 32
_RHO_LABELS = 8


def plot_tree(
    tree: Tree, problem: Problem | None = None, *, missing_note: str | None = None, max_leaves: float = PICTURE_LEAVES
) -> "Figure":
    """Return a matplotlib figure of the tree, sized to fit. Thicker branches are likelier."""
    from dtexp.io.drawing import Drawing

    drawing = Drawing(Outline(tree, problem, missing_note, max_leaves))
    if drawing.lacking:
        remedy = "install one that has them, such as Noto Sans CJK for Chinese, or save the picture as SVG"
        warnings.warn(f"no installed font has the characters {drawing.lacking[:10]}: {remedy}", stacklevel=2)
    return drawing.figure


def tree_to_svg(
    tree: Tree, problem: Problem | None = None, *, missing_note: str | None = None, max_leaves: float = PICTURE_LEAVES
) -> str:
    from dtexp.io.drawing import Drawing, save_figure

    svg = io.StringIO()
    save_figure(Drawing(Outline(tree, problem, missing_note, max_leaves)).figure, svg, "svg")
    return svg.getvalue()


def plot_frontier(frontier: Frontier, loss_name: str = "Expected loss") -> "Figure":
    """Return a matplotlib figure of loss against test cost, with the rho from which some of the trees are best."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="Expected test cost", ylabel=loss_name)
    costs, losses = [point.test_cost for point in frontier.points], [point.loss for point in frontier.points]
    axes.plot(costs, losses, "o-", markersize=4, clip_on=False, label="cheapest tree found at some rho")
    labelled_cost = -math.inf
    for cost, loss, rho in list(zip(costs, losses, frontier.break_even_rhos, strict=True))[1:]:
        if cost - labelled_cost > costs[-1] / _RHO_LABELS:
            labelled_cost = cost
            axes.annotate(f"rho {wording.figure(rho, 3)}", (cost, loss), (4, 6), textcoords="offset points", size=8)
    if best := frontier.within_limit:
        label = "cheapest tree found within the limit"
        axes.plot(best.test_cost, best.loss, "*", markersize=13, clip_on=False, label=label)
    axes.set(xlim=(0, 1.1 * costs[-1] or 1), ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    axes.legend(loc="upper right")
    return figure


def write_picture(figure: "Figure", path: FilePath) -> None:
    from dtexp.io.drawing import save_figure

    suffix = check_target(path, SUFFIXES)
    with replacing(path) as scratch:
        save_figure(figure, scratch, suffix[1:])
