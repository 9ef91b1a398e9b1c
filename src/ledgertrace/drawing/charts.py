"""Plain bar and line charts."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from ledgertrace.drawing.canvas import MARGIN, TITLE_HEIGHT, label, picture, text_width

ROW, BAR = 22, 200
PLOT_WIDTH, PLOT_HEIGHT = 420, 140
INKS = ("#083c7d", "#9aa5b1")


def bar_chart(bars: Sequence[tuple[str, float]], title: str) -> Markup:
    """Draw named values of zero or more, to one scale."""
    scale = BAR / (max((value for _, value in bars), default=0.0) or 1.0)
    names, values = [name for name, _ in bars], [value for _, value in bars]
    return labelled_bars(names, [value * scale for value in values], [f"{v:,.1f}" for v in values], title)


def labelled_bars(
    names: Sequence[str], lengths: Sequence[float], texts: Sequence[str], title: str, note: str = ""
) -> Markup:
    """Draw bars of up to `BAR` pixels, each between its name and its text, above an optional note."""
    labels = [label(name) for name in names]
    rows = [
        {"y": TITLE_HEIGHT + ROW * index + ROW // 2, "name": name, "text": text, "length": round(length, 1)}
        for index, (name, text, length) in enumerate(zip(labels, texts, lengths, strict=True))
    ]
    left = MARGIN + text_width(*(name.short for name in labels)) + 8
    width = left + BAR + 8 + text_width(*texts) + MARGIN
    height = TITLE_HEIGHT + ROW * (len(rows) + bool(note)) + MARGIN
    return picture("score_chart.svg", title, width, height, rows=rows, left=left, note=note)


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
