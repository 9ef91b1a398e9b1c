"""A transition matrix as a grid of shaded cells."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from ledgertrace.drawing.canvas import MARGIN, TITLE_HEIGHT, label, picture, text_width

# Up to this many states each cell shows its number. Beyond the second limit the grid cannot be read.
MOST_NUMBERED = 14
MOST_STATES = 40
NUMBERED_CELL, PLAIN_CELL = 38, 16
PALE, DARK = np.array([247, 250, 253]), np.array([8, 60, 125])
# On a shade darker than this, white text has the better contrast.
WHITE_TEXT_FROM = 0.62
AXIS_NAME = 16


def heat_map(
    labels: Sequence[object],
    matrix: ArrayLike,
    title: str = "Transition probabilities",
    rows: Sequence[object] | None = None,
) -> Markup:
    """Draw the chance of moving from each row's state to each column's. `rows` names rows that differ.

    Of more than 40 states, the 40 that are moved to most are drawn, and the title says so.
    """
    sources = labels if rows is None else rows
    chances = np.asarray(matrix, dtype=np.float64).reshape(len(sources), len(labels))
    shown = np.sort(np.argsort(-chances.sum(axis=0).round(9), kind="stable")[:MOST_STATES])
    lines = shown if len(sources) == len(labels) else np.arange(min(len(sources), MOST_STATES))
    if len(shown) < len(labels):
        title = f"{title} ({len(shown)} of {len(labels):,} states)"
    elif len(lines) < len(sources):
        title = f"{title} ({len(lines)} of {len(sources):,} rows)"
    names, row_names = [label(labels[index]) for index in shown], [label(sources[index]) for index in lines]
    numbered = len(names) <= MOST_NUMBERED
    cell, widest = NUMBERED_CELL if numbered else PLAIN_CELL, text_width(*(name.short for name in names))
    upright = widest <= cell - 2
    left = MARGIN + AXIS_NAME + text_width(*(name.short for name in row_names)) + 6
    top = TITLE_HEIGHT + AXIS_NAME + (16 if upright else widest + 4)
    squares = [[_cell(chance) for chance in row] for row in chances[np.ix_(lines, shown)].tolist()]
    wide, tall = cell * len(names), cell * len(lines)
    layout = {"left": left, "top": top, "cell": cell, "wide": wide, "tall": tall, "upright": upright}
    content = {"names": names, "row_names": row_names, "rows": squares, "numbered": numbered}
    return picture("heat_map.svg", title, left + wide + MARGIN, top + tall + MARGIN, **content, **layout)


def _cell(chance: float) -> dict[str, str]:
    shade = min(max(chance, 0.0), 1.0)
    colour = "#" + bytes((PALE + shade * (DARK - PALE)).round().astype(np.uint8)).hex()
    return {"text": f"{chance:.2f}", "fill": colour, "ink": "#fff" if shade >= WHITE_TEXT_FROM else "#111"}
