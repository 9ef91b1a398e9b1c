"""Candidates compared by a score for which lower is better."""

import math
from collections.abc import Mapping

from markupsafe import Markup

from ledgertrace.drawing.charts import BAR, labelled_bars

NOTE = "Bars: distance above the lowest, log scale"


def score_chart(scores: Mapping[str, float], title: str = "BIC") -> Markup:
    """Draw how far each score lies above the lowest, on a log scale, as BIC gaps span magnitudes."""
    lowest = min(scores.values(), default=0.0)
    gaps = [0.0 if score == lowest else math.log1p(score - lowest) for score in scores.values()]
    widest = max((gap for gap in gaps if gap < math.inf), default=0.0) or 1.0
    texts = [
        f"{score:,.1f} (lowest)" if score == lowest else f"+{score - lowest:,.1f}"
        for score in scores.values()
    ]
    lengths = [BAR * min(gap / widest, 1) for gap in gaps]
    return labelled_bars(list(scores), lengths, texts, title, NOTE)
