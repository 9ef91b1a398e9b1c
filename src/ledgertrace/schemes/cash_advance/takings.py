"""Repayments that follow sales: debits that are a share of them, and a share kept from card payouts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from ledgertrace.evidence.coupling import WorkingDays, couple
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.transfers import bank_lines, transfers, without
from ledgertrace.models import regimes
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.schemes.cash_advance.priors import PRIORS
from ledgertrace.schemes.cash_advance.streams import dealings

# Sales settle after so many calendar days, and then so many working days.
_DELAYS = tuple(product(range(4), range(3)))
_MOST_PROCESSORS = 4
_MONTH = 21  # working days
_LEAST_SHARE = 0.03  # less than this is a change in the processor's fee
_LEAST_NOISE = 0.003  # so that rounding is not taken for a change


@dataclass(frozen=True)
class Holdback:
    """A spell of low payouts. `days` has each payout's `date`, `ids` and `sales`, and the `amount` kept."""

    processor: str | None
    days: pl.DataFrame
    running: bool


@view
def _calendar(ledger: Ledger) -> WorkingDays:
    return WorkingDays(*active_days(ledger))


def follows_sales(ledger: Ledger, debits: pl.DataFrame) -> bool:
    """Tell whether some debits rise and fall with the day's sales, receipts or card payouts."""
    calendar = _calendar(ledger)
    paid = calendar.totals(debits)
    at = np.flatnonzero(paid)
    payouts = (lines for _, lines in _processors(ledger))
    for sales in (_revenue(ledger), dealings(ledger).filter(pl.col("amount") > 0), *payouts):
        if (base := _settled(calendar, sales, at, paid[at])) is not None:
            expected = np.zeros(len(paid))
            expected[at] = base * np.median(paid[at] / base)
            if couple(expected, paid, calendar, range(1)).weight > np.log(len(_DELAYS)):
                return True
    return False


def holdbacks(ledger: Ledger) -> Iterator[Holdback]:
    """Find the spells in which a daily payer paid out a lower share of sales than it did otherwise."""
    calendar = _calendar(ledger)
    for processor, payouts in _processors(ledger):
        paid = calendar.totals(payouts)
        at = np.flatnonzero(paid)
        bases = [_settled(calendar, sales, at, paid[at]) for sales in _measures_of_sales(ledger, payouts)]
        tried = [(*_low_spells(np.log(paid[at] / base)), base) for base in bases if base is not None]
        if not tried or max(weight for weight, _, _ in tried) <= 0:
            continue
        _, low, base = max(tried, key=lambda trial: trial[0])
        usual, lately = np.median((paid[at] / base)[~low]), median_filter(paid[at] / base, 5, mode="mirror")
        # The sales may hold a sum that no processor was to pay out, such as the lump itself.
        base = np.where(2 * paid[at] < lately * base, paid[at] / lately, base)
        payouts = payouts.with_columns(day=calendar.position(payouts["date"]))
        days = payouts.filter(pl.col("day") >= 0).group_by("day").agg(pl.max("date"), ids="id").sort("day")
        days = days.with_columns(sales=np.rint(base).astype(np.int64))
        edges = np.flatnonzero(np.diff(np.r_[0, low, 0])).reshape(-1, 2)
        for start, stop in edges[np.diff(edges).ravel() >= PRIORS.fewest_debits].tolist():
            got = paid[at][start:stop]
            kept = usual * base[start:stop] - got
            if (kept <= 0).any():
                # The day's sales are known only roughly, so the spell's share is spread over its payouts.
                got = np.minimum(got, 2 * usual * base[start:stop])
                kept = got * max(usual / np.exp(np.log(got / base[start:stop]).mean()) - 1, 0)
            spell = days[start:stop].with_columns(amount=np.rint(kept / 100).astype(np.int64) * 100)
            if (spell := spell.filter(pl.col("amount") > 0)).height:
                yield Holdback(processor, spell, running=stop == len(at))


@view
def _processors(ledger: Ledger) -> list[tuple[str | None, pl.DataFrame]]:
    """Give the receipts from each of the largest payers that pay on most working days."""
    # Where card sales wait in a clearing account that is classed as cash, a payout is banked from there.
    lines = dealings(ledger)
    banked = without(bank_lines(ledger), transfers(ledger)).filter(contra_class="cash").select(lines.columns)
    receipts = pl.concat([lines, banked]).filter(pl.col("amount") > 0)
    by_account = pl.col("party").is_null() | (pl.col("contra_class") == "cash")
    receipts = receipts.with_columns(unnamed=pl.when(by_account).then("contra_account"))
    payer, days = ["party", "unnamed"], len(_calendar(ledger).days)
    payers = receipts.group_by(payer).agg(pl.sum("amount"), days=pl.col("date").n_unique())
    payers = payers.filter(2 * pl.col("days") > max(days, 4 * _MONTH)).sort("amount", *payer, descending=True)
    return [
        (party, receipts.filter(pl.col("party").eq_missing(party), pl.col("unnamed").eq_missing(account)))
        for party, account in payers.head(_MOST_PROCESSORS).select(payer).rows()
    ]


@view
def _revenue(ledger: Ledger) -> pl.DataFrame:
    sales = ledger.movements.lazy().filter(pl.col("amount") < 0, ~pl.col("opening"), account_class="revenue")
    return sales.group_by("date").agg(-pl.sum("amount")).collect()


def _measures_of_sales(ledger: Ledger, payouts: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Give what payouts may be a share of, since the books may record card sales in several ways, or not."""
    moved = ledger.movements.select("entry", "date", "amount", "account", "account_class")
    if payouts["contra_class"].is_not_null().any():
        # The payout's entry in full; the sales charged to the account that it settles; all revenue.
        entries = moved.filter(pl.col("entry").is_in(payouts["entry"].implode()), pl.col("amount") < 0)
        yield entries.with_columns(-pl.col("amount"))
        if len(settled := payouts["contra_account"].drop_nulls().mode().sort()):
            yield moved.filter(pl.col("amount") > 0, account=settled[0])
        yield _revenue(ledger)
    yield dealings(ledger).filter(pl.col("amount") > 0, ~pl.col("id").is_in(payouts["id"].implode()))


def _settled(calendar: WorkingDays, sales: pl.DataFrame, at: Ints, paid: Floats) -> Floats | None:
    """Give the sales since each payment's predecessor, at the delay that makes the share steadiest."""
    if len(at) < PRIORS.fewest_debits or sales.is_empty():
        return None
    sales = sales.group_by("date").agg(pl.sum("amount")).sort("date")
    days, amounts = sales["date"].to_physical().to_numpy(), sales["amount"].to_numpy()
    edges = np.r_[at[0] - int(np.median(np.diff(at))), at]
    tried = []
    for calendar_days, working_days in _DELAYS:
        totals = np.bincount(calendar.position(days + calendar_days) + 1, amounts, len(calendar.days) + 1)
        totals[0] = 0
        base = np.diff(np.cumsum(totals)[np.maximum(edges + 1 - working_days, 0)])
        if (has_sales := base > 0).mean() > 0.8:
            base = np.where(has_sales, base, paid * np.median(base[has_sales] / paid[has_sales]))
            tried.append((_noise(np.log(paid / base)), base))
    return min(tried, key=lambda trial: trial[0])[1] if tried else None


def _noise(shares: Floats) -> float:
    """The standard deviation from day to day, which neither a change of level nor an odd day inflates."""
    return max(float(np.median(np.abs(np.diff(shares)))) * 1.05, _LEAST_NOISE)


def _low_spells(shares: Floats) -> tuple[float, NDArray[np.bool_]]:
    """Decode two hidden regimes of the log share, and give the log odds for them against one level."""
    noise, smooth = _noise(shares), median_filter(shares, _MONTH, mode="mirror")
    levels, low = np.array([np.quantile(smooth, 0.9), smooth.min()]), np.zeros(len(shares), dtype=np.bool_)
    switch = 1 / len(shares)
    transitions = [[1 - switch, switch], [switch, 1 - switch]]

    def fit(levels: Floats) -> Floats:
        # Student's t with four degrees of freedom, as holidays and chargebacks give wild days.
        return np.asarray(-2.5 * np.log1p(((shares[:, None] - levels) / noise) ** 2 / 4))

    for _ in range(2):
        if levels[0] - levels[1] < _LEAST_SHARE:
            return 0.0, low
        seen = fit(levels)
        # Anything well below the usual share is a holdback, as a second advance may deepen the first.
        seen[:, 1] = np.maximum(
            seen[:, 1], fit(np.minimum(smooth, levels[0] - max(_LEAST_SHARE, 3 * noise))[:, None])[:, 0]
        )
        low = regimes.viterbi(seen, [0.5, 0.5], transitions) == 1
        if low.all() or not low.any():
            return 0.0, low
        levels = np.array([np.median(shares[~low]), np.median(shares[low])])
    together = regimes.forward(fit(levels), [0.5, 0.5], transitions)[0]
    return float(together - fit(np.median(shares, keepdims=True)).sum() - np.log(len(shares))), low
