"""Lapping that shows in the gap between a receipt's posting and its banking.

A clerk who borrows the takings banks each day's out of a later day's, so deposits fall behind the ledger.
One who puts cheques in place of stolen cash banks them at once and posts them later, so the ledger falls
behind the bank. An honest office may be slow either way, but it is then slow all year.
"""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import ndtr

from ledgertrace.evidence.pooling import hedged
from ledgertrace.evidence.spells import busiest_stretch
from ledgertrace.evidence.terms import Term, calibrated
from ledgertrace.flows.codes import integers
from ledgertrace.schemes.lapping.priors import PRIORS
from ledgertrace.schemes.lapping.schedule import BANK_ACCOUNT
from ledgertrace.schemes.schedule import Step, in_date_order
from ledgertrace.schemes.scheme import Lead

_WORDS = {
    "deposits-held": ("Receipts banked late", "reached the bank", "they were posted"),
    "cheques-for-cash": ("Receipts posted late", "were posted", "the bank had them"),
}


def late_banking(receipts: pl.DataFrame, form: str) -> list[Lead]:
    """Look for a spell of late banking, or of late posting. `receipts` comes from `gather_banked`."""
    first, then = ("date", "banked") if form == "deposits-held" else ("banked", "date")
    gaps = np.abs(integers(receipts[then]) - integers(receipts[first]))
    if (gaps > PRIORS.banking_days).sum() < PRIORS.fewest_weeks:
        return []
    timed = receipts.with_columns(
        late=(pl.col(then) - pl.col(first)).dt.total_days(), week=pl.col(first).dt.truncate("1w")
    )
    # The quickest quarter of receipts shows how long the bank itself takes.
    timed = timed.with_columns(late=pl.col("late") - pl.col("late").quantile(0.25).clip(0))
    weeks = timed.group_by("week").agg(pl.max("late")).sort("week")
    is_late = weeks["late"].to_numpy() > PRIORS.banking_days
    weight, start, stop = busiest_stretch(is_late, PRIORS.fewest_weeks)
    if weight <= 0 or is_late[start:stop].sum() < PRIORS.fewest_weeks:
        return []
    spell = timed.filter(
        pl.col("week").is_between(weeks["week"][start], weeks["week"][stop - 1]),
        pl.col("late") >= PRIORS.banking_days,
    )
    name, verb, since = _WORDS[form]
    detail = (
        f"In {is_late[start:stop].sum()} of {stop - start} weeks running, some receipts {verb} "
        f"over a week after {since}. That happened in {np.delete(is_late, slice(start, stop)).sum()} "
        f"of the other {len(is_late) - stop + start} weeks."
    )
    term = Term(name=name, kind="behaviour", weight=weight, detail=detail)
    return [_lead(form, spell, (term, _growth(weeks["late"].to_numpy()[is_late])))]


def _growth(delays: NDArray[np.float64]) -> Term:
    """Weigh whether the late weeks got later, against any order of them (Kendall's test)."""
    rises = np.triu(np.sign(delays - delays[:, None])).sum()
    spread = math.sqrt(len(delays) * (len(delays) - 1) * (2 * len(delays) + 5) / 18)
    weight = float(hedged(calibrated(float(ndtr((1 - rises) / spread))), doubt=0.5))
    detail = f"The delay was {delays[0]:.0f} days in the first late week, and {delays.max():.0f} at worst."
    return Term(name="A delay that grows", kind="behaviour", weight=weight, detail=detail)


def _lead(form: str, spell: pl.DataFrame, terms: tuple[Term, ...]) -> Lead:
    steps = []
    for row in spell.iter_rows(named=True):
        first, last = sorted((row["date"], row["banked"]))
        details = {"Posted": row["date"], "Banked": row["banked"], "Days between": (last - first).days}
        details[BANK_ACCOUNT] = row["bank"]
        cited = (row["id"],), tuple(row["deposit_ids"])
        steps.append(Step("held", first, row["amount"], row["party"], None, *cited, details=details))
        steps.append(
            Step("banked", last, row["amount"], None, row["party"], (), (row["id"],), details=details)
        )
    parties = tuple(sorted(spell["party"].drop_nulls().unique()))
    return Lead(form, parties, in_date_order(sorted(steps, key=lambda step: step.role)), terms)
