"""The forms that the two ends of a link can take, with a prior for how often a clerk leaves each.

The shares of one end add up to 1, which pays for trying every form.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple


class Form(NamedTuple):
    """A way of posting a cover, or of leaving a hole."""

    name: str
    share: float


ODD_PAYMENT = Form("one odd payment", 0.4)
WHOLE_PAYMENT = Form("one payment that looks whole", 0.08)
ODD_SETS = {2: Form("two odd payments", 0.15), 3: Form("three odd payments", 0.05)}
# Each pair is the form with an odd payment among the pieces, then the form with none.
MIXED_SETS = {
    2: (Form("two payments", 0.06), Form("two whole payments", 0.01)),
    3: (Form("three payments", 0.04), Form("three whole payments", 0.01)),
}
TOTALS = (Form("all of a receipt or day", 0.17), Form("all of a receipt or day, each whole", 0.03))

SHORT_OF_INVOICE = Form("part of one invoice", 0.24)
SHORT_OF_INVOICES = Form("part of several invoices", 0.08)
SHORT_UNTIL_REPAID = Form("what was made good after a part-payment", 0.1)
SHORT_UNTIL_LATER = Form("what was made good after a payment that names no invoice", 0.06)
SHORT_UNTIL_DAYS = Form("all that was posted on the days after a part-payment", 0.03)
UNSETTLED_INVOICE = Form("an invoice that was never paid whole", 0.16)
LATE_INVOICE = Form("an invoice that was paid whole later", 0.08)
OPEN_INVOICES = Form("several invoices", 0.08)
LATE_PART = Form("a part-payment that was posted later", 0.08)
LATE_PARTS = Form("several part-payments that were posted later", 0.06)
LATE_DAYS = Form("all that was posted on some later days", 0.03)

# The shares above count for as much as this many links of the clerk's own.
PRIOR_LINKS = 8


def log_habit(forms: Sequence[Form]) -> float:
    """Give the log odds gained by learning a clerk's own shares of the forms at one end, link by link."""
    gains = [
        math.lgamma(PRIOR_LINKS * share + count) - math.lgamma(PRIOR_LINKS * share) - count * math.log(share)
        for (_, share), count in Counter(forms).items()
    ]
    return math.fsum(gains) - math.lgamma(PRIOR_LINKS + len(forms)) + math.lgamma(PRIOR_LINKS)
