"""The baseline that the engagement sets, and the period under audit, which is the rest of the books."""

from dataclasses import dataclass

import numpy as np

from ledgertrace.flows.ledger import Ledger
from ledgertrace.models.arrays import Ints, Mask


@dataclass(frozen=True)
class TwoPeriods:
    """Marks for some days: those in the baseline, and those under audit."""

    baseline: Mask
    audited: Mask


def periods(ledger: Ledger, days: Ints) -> TwoPeriods | None:
    """Split some day numbers, unless no baseline is set or either period would be empty.

    The period under audit is what follows the baseline, or what precedes it if nothing follows.
    """
    if not (baseline := ledger.engagement.baseline):
        return None
    first, last = np.array([baseline.start, baseline.end], "M8[D]").astype(np.int64)
    inside, later = (days >= first) & (days <= last), days > last
    audited = later if later.any() else ~inside
    return TwoPeriods(inside, audited) if inside.any() and audited.any() else None
