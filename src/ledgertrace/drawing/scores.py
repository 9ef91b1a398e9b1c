"""Candidates compared by a score for which lower is better."""

import math
from collections.abc import Mapping

from markupsafe import Markup

from ledgertrace.drawing.canvas import MARGIN, TITLE_HEIGHT, label, picture, text_width

ROW, BAR = 22, 200
NOTE = "Bars: distance above the lowest, log scale"


def score_chart(scores: Mapping[str, float], title: str = "BIC") -> Markup:
    """Draw how far each score lies above the lowest, on a log scale, as BIC gaps span magnitudes."""
    lowest = min(scores.values(), default=0.0)
    gaps = [0.0 if score == lowest else math.log1p(score - lowest) for score in scores.values()]
    widest = max((gap for gap in gaps if gap < math.inf), default=0.0) or 1.0
    names = [label(name) for name in scores]
    texts = [
        f"{score:,.1f} (lowest)" if score == lowest else f"+{score - lowest:,.1f}"
        for score in scores.values()
    ]
    rows = [
        {
            "y": TITLE_HEIGHT + ROW * index + ROW // 2,
            "name": name,
            "text": text,
            "length": round(BAR * min(gap / widest, 1), 1),
        }
        for index, (name, text, gap) in enumerate(zip(names, texts, gaps, strict=True))
    ]
    left = MARGIN + text_width(*(name.short for name in names)) + 8
    width, height = (
        left + BAR + 8 + text_width(*texts) + MARGIN,
        TITLE_HEIGHT + ROW * (len(rows) + 1) + MARGIN,
    )
    return picture("score_chart.svg", title, width, height, rows=rows, left=left, note=NOTE)
