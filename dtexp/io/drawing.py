"""Lay out and draw a tree from left to right, in points, so that the figure grows to fit its text."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import matplotlib
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from dtexp.io.files import FilePath
from dtexp.io.fonts import families_for
from dtexp.io.outline import Outline
from dtexp.io.wording import width

MAX_ENDS = 500
_POINTS_AN_INCH = 72
_DPI, _MAX_PIXELS = 130, 60e6
_NAME_SIZE, _SMALL_SIZE, _LEADING = 10.0, 8.0, 1.25
_TEST_COLUMNS, _ACTION_COLUMNS, _OUTCOME_COLUMNS, _NOTE_COLUMNS = 24, 44, 18, 110
_WORD_COLUMNS = 36  # only a longer word is broken
_PAD, _GAP, _STEM, _MARGIN = 4.0, 5.0, 8.0, 12.0
_INK, _FAINT_INK, _EDGE = "#1b1f24", "#4d5661", "#8894a2"
_TEST_STYLE = {"facecolor": "#e3edf9", "edgecolor": "#4a78b0"}
_LEAF_STYLE = {"facecolor": "#e7f4e4", "edgecolor": "#57904b"}
_FOLD_STYLE = {"facecolor": "#f5f5f5", "edgecolor": "#808080", "linestyle": "--"}


@dataclass
class _Block:
    """Lines of text with their font sizes, placed by the top left corner; y runs down the page."""

    lines: list[tuple[str, float]]
    width: float
    x: float = _MARGIN
    y: float = 0.0

    @property
    def height(self) -> float:
        return sum(size for _, size in self.lines) * _LEADING + 2 * _PAD

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


class Drawing:
    """The picture of an outline.

    Attributes:
        lacking: the characters that no installed font can draw.
    """

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._nodes = list(outline.walk())
        if len(self._nodes) - len(outline.children) > MAX_ENDS:
            raise ValueError(f"a picture shows at most {MAX_ENDS} leaves: lower max_leaves, or write a key or DOT")
        labels = {node: outline.label(node) for node in self._nodes}
        outcomes = {node: outline.outcome(node) for node in self._nodes[1:]}
        texts = [*map("".join, labels.values()), *outcomes.values(), *outline.notes()]
        self._families, self.lacking = families_for("".join(texts))
        with _without_glyph_warnings():
            self._boxes = {node: self._box(node, label) for node, label in labels.items()}
            self._outcomes = {node: self._block([], [text], _OUTCOME_COLUMNS) for node, text in outcomes.items()}
            self._notes = self._block([], outline.notes(), _NOTE_COLUMNS)
        self._place()
        self.figure = self._draw()

    def _box(self, node: int, label: list[str]) -> _Block:
        return self._block(label[:1], label[1:], _TEST_COLUMNS if node in self._outline.children else _ACTION_COLUMNS)

    def _block(self, names: list[str], small_print: list[str], n_columns: int) -> _Block:
        lines = [(line, _NAME_SIZE) for name in names for line in _wrap(name, n_columns)]
        lines += [(line, _SMALL_SIZE) for text in small_print for line in _wrap(text, n_columns)]
        return _Block(lines, max((self._measure(*line) for line in lines), default=0) + 2 * _PAD)

    def _font(self, size: float) -> FontProperties:
        return FontProperties(family=self._families, size=size)

    def _measure(self, text: str, size: float) -> float:
        return text_to_path.get_text_width_height_descent(text, self._font(size), ismath=False)[0] * 1.02

    def _place(self) -> None:
        """Give each subtree a band of the page to itself, with its root level with the middle of its children."""
        children, boxes = self._outline.children, self._boxes
        band: dict[int, float] = {}
        for node in reversed(self._nodes):
            label_room = 2 * (self._outcomes[node].height - _PAD) if node else 0
            own = max(boxes[node].height, label_room) + _GAP
            band[node] = max(own, sum(band[child] for child in children.get(node, ())))
        top = {0: _MARGIN}
        for node in self._nodes:
            below = children.get(node, [])
            y = top[node] + (band[node] - sum(band[child] for child in below)) / 2
            fork = boxes[node].x + boxes[node].width + _STEM
            label_width = max((self._outcomes[child].width for child in below), default=0)
            for child in below:
                top[child], y = y, y + band[child]
                self._outcomes[child].x, boxes[child].x = fork + 1, fork + label_width + 2
        for node in reversed(self._nodes):
            box, below = boxes[node], children.get(node, [])
            middle = (boxes[below[0]].middle + boxes[below[-1]].middle) / 2 if below else top[node] + band[node] / 2
            box.y = min(max(middle - box.height / 2, top[node]), top[node] + band[node] - box.height - _GAP / 2)
            if node:
                self._outcomes[node].y = box.middle - self._outcomes[node].height + _PAD / 2
        self._notes.y = _MARGIN + band[0]

    def _draw(self) -> Figure:
        right = max(block.x + block.width for block in [*self._boxes.values(), self._notes]) + _MARGIN
        bottom = self._notes.y + self._notes.height + _PAD
        figure = Figure(figsize=(right / _POINTS_AN_INCH, bottom / _POINTS_AN_INCH), facecolor="white")
        figure.add_axes((0, 0, 1, 1)).set_axis_off()  # a notebook shows no figure that lacks axes
        page = Affine2D().scale(1 / right, -1 / bottom).translate(0, 1) + figure.transFigure
        edges, thicknesses = [], []
        for node, box in self._boxes.items():
            is_leaf = self._outline.is_leaf(node)
            style = _LEAF_STYLE if is_leaf else _FOLD_STYLE if node in self._outline.folded else _TEST_STYLE
            shape = f"round,pad=0,rounding_size={6 if is_leaf else 1}"
            patch = FancyBboxPatch((box.x, box.y), box.width, box.height, shape, transform=page, zorder=2)
            figure.add_artist(patch).set(linewidth=0.8, **style)
            for child in self._outline.children.get(node, ()):
                end, fork = self._boxes[child], box.x + box.width + _STEM
                edges.append([(fork - _STEM, box.middle), (fork, box.middle), (fork, end.middle), (end.x, end.middle)])
                thicknesses.append(0.5 + 3 * self._outline.reach[child])
        figure.add_artist(LineCollection(edges, linewidths=thicknesses, colors=_EDGE, transform=page, zorder=1))
        for block in [*self._boxes.values(), *self._outcomes.values(), self._notes]:
            y = block.y + _PAD
            for line, size in block.lines:
                text = figure.text(
                    block.x + _PAD, y + 0.95 * size, line, transform=page, parse_math=False, usetex=False
                )
                text.set(fontproperties=self._font(size), color=_INK if size == _NAME_SIZE else _FAINT_INK)
                y += size * _LEADING
        return figure


def save_figure(figure: Figure, target: FilePath | IO[str], file_format: str) -> None:
    """Write the same bytes for the same figure. An SVG keeps its text, for the viewer's fonts to draw."""
    dpi = min(_DPI, (_MAX_PIXELS / figure.get_size_inches().prod()) ** 0.5)
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "dtexp"}), _without_glyph_warnings():
        figure.savefig(target, format=file_format, dpi=dpi, metadata=undated)


@contextmanager
def _without_glyph_warnings() -> Iterator[None]:
    """Silence a warning for each character; `Drawing.lacking` has them all."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _wrap(text: str, n_columns: int) -> list[str]:
    longest_word = max(map(width, text.split()), default=0)
    n_columns = max(n_columns, min(longest_word, _WORD_COLUMNS))
    return textwrap.wrap(text, max(1, n_columns * len(text) // max(1, width(text))))
