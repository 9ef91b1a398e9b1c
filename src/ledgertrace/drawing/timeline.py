"""Sequences as bars, with some stretches of each marked."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from ledgertrace.drawing.canvas import MARGIN, TITLE_HEIGHT, label, picture, text_width

ROW, BAR = 24, 520
# A short stretch of a long sequence must still be visible.
THINNEST = 2.0


class Lane(NamedTuple):
    """A sequence of `length` steps, and the (start, stop, note) of each marked stretch."""

    name: str
    length: int
    marks: Sequence[tuple[int, int, str]]


def timeline(lanes: Sequence[Lane], title: str) -> Markup:
    """Draw lanes to one scale. A mark's note shows when the pointer rests on it."""
    scale = BAR / max((lane.length for lane in lanes), default=1)
    rows = [
        {
            "y": TITLE_HEIGHT + ROW * index,
            "name": label(lane.name),
            "length": round(lane.length * scale, 1),
            "text": f"{lane.length:,} steps",
            "marks": [
                (round(start * scale, 1), round(max((stop - start) * scale, THINNEST), 1), label(note).full)
                for start, stop, note in lane.marks
            ],
        }
        for index, lane in enumerate(lanes)
    ]
    left = MARGIN + text_width(*(label(lane.name).short for lane in lanes)) + 8
    width = left + BAR + 8 + text_width(*(str(row["text"]) for row in rows)) + MARGIN
    return picture(
        "timeline.svg", title, width, TITLE_HEIGHT + ROW * len(rows) + MARGIN, rows=rows, left=left
    )
