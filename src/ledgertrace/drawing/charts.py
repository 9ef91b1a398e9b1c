"""Plain bar and line charts."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from ledgertrace.drawing.canvas import MARGIN, TITLE_HEIGHT, label, picture, text_width
from ledgertrace.drawing.scores import BAR, ROW

PLOT_WIDTH, PLOT_HEIGHT = 420, 140
INKS = ("#083c7d", "#9aa5b1")


def bar_chart(bars: Sequence[tuple[str, float]], title: str) -> Markup:
    """Draw named values of zero or more, to one scale."""
    scale = BAR / (max((value for _, value in bars), default=0.0) or 1.0)
    names, texts = [label(name) for name, _ in bars], [f"{value:,.1f}" for _, value in bars]
    rows = [
        {
            "y": TITLE_HEIGHT + ROW * index + ROW // 2,
            "name": name,
            "text": text,
            "length": round(value * scale, 1),
        }
        for index, (name, text, (_, value)) in enumerate(zip(names, texts, bars, strict=True))
    ]
    left = MARGIN + text_width(*(name.short for name in names)) + 8
    width, height = left + BAR + 8 + text_width(*texts) + MARGIN, TITLE_HEIGHT + ROW * len(rows) + MARGIN
    return picture("score_chart.svg", title, width, height, rows=rows, left=left, note="")


def line_chart(series: Mapping[str, Sequence[float]], title: str) -> Markup:
    """Draw one or two evenly spaced series, to one scale."""
    values = [value for line in series.values() for value in line] or [0.0]
    low, high = min(values), max(values)
    limits = f"{high:,.1f}", f"{low:,.1f}"
    left, scale = MARGIN + text_width(*limits) + 8, PLOT_HEIGHT / (high - low or 1.0)
    lines = [
        {
            "name": label(name),
            "ink": ink,
            "points": [
                (
                    round(left + PLOT_WIDTH * (index + 0.5) / len(line), 1),
                    round(TITLE_HEIGHT + (high - value) * scale, 1),
                )
                for index, value in enumerate(line)
            ],
        }
        for (name, line), ink in zip(series.items(), INKS, strict=False)
    ]
    right, bottom = left + PLOT_WIDTH, TITLE_HEIGHT + PLOT_HEIGHT
    frame = {"left": left, "right": right, "top": TITLE_HEIGHT, "bottom": bottom, "limits": limits}
    width = right + 24 + text_width(*(label(name).short for name in series)) + MARGIN
    return picture("line_chart.svg", title, width, bottom + 2 * MARGIN, lines=lines, **frame)
