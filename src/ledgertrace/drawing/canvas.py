"""The templates, and the measures of text that every picture shares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import east_asian_width

from markupsafe import Markup

from ledgertrace.drawing.templating import templates_of

MARGIN = 10
TITLE_HEIGHT = 34
# No font is at hand to measure, so text is given the room of a fairly wide 12-pixel letter.
LETTER_WIDTH = 7.2
TITLE_SCALE = 1.12
LONGEST_LABEL = 44


@dataclass(frozen=True)
class Label:
    """Text cut to fit a picture. The full text shows when the pointer rests on it."""

    short: str
    full: str


def label(value: object) -> Label:
    """Make any value fit to be drawn. Control characters would make the SVG invalid."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(value))
    # Names that share a beginning, such as account numbers, mostly differ at the end.
    cut = f"{text[: LONGEST_LABEL - 8]}\N{HORIZONTAL ELLIPSIS}{text[-7:]}"
    return Label(text if len(text) <= LONGEST_LABEL else cut, text)


def text_width(*texts: str) -> int:
    """Estimate the width of the widest text, in pixels."""
    letters = (sum(1.7 if east_asian_width(letter) in "WF" else 1 for letter in text) for text in texts)
    return round(LETTER_WIDTH * max(letters, default=0))


def picture(template: str, title: str, width: float, height: float, **values: Any) -> Markup:
    """Render one SVG template, wide enough for its title."""
    title = label(title).full
    width = max(width, TITLE_SCALE * text_width(title) + 2 * MARGIN)
    size = {"width": round(width), "height": round(height), "margin": MARGIN}
    layout = templates_of("ledgertrace.drawing").get_template(template)
    return Markup(layout.render(title=title, **size, **values))


def side_by_side(pictures: Iterable[str]) -> Markup:
    """Set pictures in a row that wraps, as HTML."""
    return Markup("<div>{}</div>").format(Markup("\n").join(pictures))


def table(columns: Sequence[str], rows: Iterable[Sequence[str]], caption: str, note: str = "") -> Markup:
    """Set rows of text as an HTML table."""
    template = templates_of("ledgertrace.drawing").get_template("table.html")
    return Markup(template.render(columns=columns, rows=rows, caption=caption, note=note))
