"""Repayments that follow sales: debits that are a share of them, and a share kept from card payouts."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ledgertrace.books.money import CENT
from ledgertrace.evidence.coupling import WorkingDays, couple
from ledgertrace.flows.calendar import active_days
from ledgertrace.matching.lines import AllLines, Lines, Posting
from ledgertrace.models import regimes
from ledgertrace.models.arrays import Floats, Ints, Mask, marked_runs, run_starts, running_median, tally
from ledgertrace.schemes.cash_advance.dealings import Dealings
from ledgertrace.schemes.cash_advance.priors import PRIORS
from ledgertrace.schemes.cash_advance.streams import WITHHELD, Shortfall, Stream

# Sales settle after so many calendar days, and then so many working days.
_CALENDAR_DAYS, _WORKING_DAYS = range(4), range(3)
_MOST_PROCESSORS = 4
_MONTH = 21  # working days
_LEAST_NOISE = 0.003  # so that rounding is not taken for a change


class Takings:
    """A ledger's sales and card payouts. Sales are held as running totals by working day, for each delay."""

    def __init__(self, dealings: Dealings) -> None:
        self._dealings, self._calendar = dealings, WorkingDays(*active_days(dealings.ledger))
        self._charged: dict[int, Floats] = {}

    def are_followed_by(self, debits: Ints) -> bool:
        """Tell whether some debits rise and fall with the day's sales, receipts or card payouts."""
        paid = self._calendar.totals(self._dealings.items(debits))
        at, delays = np.flatnonzero(paid), len(_CALENDAR_DAYS) * len(_WORKING_DAYS)
        for sales in (self._revenue, self._receipts, *map(self._of_cash, self._processors)):
            if (base := _settled(sales, at, paid[at])) is not None:
                expected = np.zeros(len(paid))
                expected[at] = base * np.median(paid[at] / base)
                if couple(expected, paid, self._calendar, range(1)).weight > np.log(delays):
                    return True
        return False

    def holdbacks(self) -> Iterator[Stream]:
        """Find the spells in which a daily payer paid out a lower share of sales than it did otherwise."""
        dealings = self._dealings
        for payouts in self._processors:
            place = self._calendar.position(dealings.date[payouts])
            inside = payouts[place >= 0]
            at, by_day = np.unique(place[place >= 0]), np.split(inside, run_starts(place[place >= 0])[1:])
            paid = self._calendar.totals(dealings.items(payouts))[at]
            bases = [_settled(sales, at, paid) for sales in self._measures_of_sales(payouts)]
            for start, stop, sales, kept in _shortfalls(paid, [base for base in bases if base is not None]):
                spell = [
                    Shortfall(int(dealings.date[lines[-1]]), lines, round(sold), round(short / CENT) * CENT)
                    for lines, sold, short in zip(by_day[start:stop], sales, kept, strict=True)
                    if short > CENT / 2
                ]
                if spell:
                    yield Stream(
                        kind=WITHHELD,
                        party=int(dealings.party[payouts[0]]),
                        first=spell[0].day,
                        last=spell[-1].day,
                        amount=sum(day.amount for day in spell),
                        count=len(spell),
                        lines=np.concatenate([day.payouts for day in spell]),
                        running=stop == len(at),
                        shortfalls=spell,
                    )

    @cached_property
    def _processors(self) -> list[Ints]:
        """The receipts from each of the payers that pay on most working days, by name or else by account."""
        dealings = self._dealings
        # Where card sales wait in a clearing account that is classed as cash, a payout is banked from there.
        lines = (
            np.union1d(dealings.receipts, banked) if len(banked := dealings.banked()) else dealings.receipts
        )
        party, day = dealings.party[lines] + np.int64(1), dealings.date[lines]
        by_account = (party == 0) | dealings.are(Posting(contras=["cash"]), at=lines)
        # One number for each name, or for each name and account where the account tells payers apart.
        payer = party + by_account * (dealings.contra_account[lines] + 1) * np.int64(len(dealings.names) + 1)
        fewest, found = max(len(self._calendar.days), 4 * _MONTH) / 2, []
        payers, counts = tally(payer)
        busy = np.isin(payer, payers[counts > fewest])
        order = np.argsort(payer[busy], kind="stable")
        for own in np.split(np.flatnonzero(busy)[order], run_starts(payer[busy][order])[1:]):
            if (days := len(run_starts(day[own]))) > fewest:
                # A processor pays once on nearly every day. A large customer is less regular.
                pays_often_a_day = len(own) > 2 * days
                found.append((pays_often_a_day, -days, lines[own]))
        found.sort(key=lambda each: each[:2])
        return [own for _, _, own in found[:_MOST_PROCESSORS]]

    @cached_property
    def _movements(self) -> AllLines:
        return AllLines(self._dealings.ledger)

    @cached_property
    def _credits(self) -> Ints:
        return np.flatnonzero(self._movements.amount < 0)

    @cached_property
    def _revenue(self) -> Floats:
        moved = self._movements
        return -self._running(
            moved, np.flatnonzero(moved.are(Posting(["revenue"])) & (moved.amount < 0) & moved.is_active)
        )

    @cached_property
    def _receipts(self) -> Floats:
        return self._of_cash(self._dealings.receipts)

    def _of_cash(self, lines: Ints) -> Floats:
        return self._running(self._dealings, lines)

    def _running(self, lines: Lines, at: Ints) -> Floats:
        """Give the total of some lines before each working day, with a row for each calendar delay."""
        starts, calendar = run_starts(lines.date[at]), self._calendar
        days, amounts = lines.date[at[starts]], np.add.reduceat(lines.amount[at], starts, dtype=float)
        totals = [calendar.totals({"date": days + delay, "amount": amounts}) for delay in _CALENDAR_DAYS]
        return np.cumsum(np.pad(totals, ((0, 0), (1, 0))), axis=1)

    def _measures_of_sales(self, payouts: Ints) -> Iterator[Floats]:
        """Give what payouts may be a share of, since books record card sales in several ways, or not."""
        dealings = self._dealings
        if len(settled := (accounts := dealings.contra_account[payouts])[accounts >= 0]):
            # The payout's entry in full; the sales charged to the account that it settles; all revenue.
            moved = self._movements
            yield -self._running(moved, moved.sharing_entries(self._credits, dealings.ids[payouts]))
            if (account := int(np.bincount(settled).argmax())) not in self._charged:
                self._charged[account] = self._running(
                    moved, np.flatnonzero((moved.account == account) & (moved.amount > 0))
                )
            yield self._charged[account]
            yield self._revenue
        yield self._of_cash(np.setdiff1d(dealings.receipts, payouts, assume_unique=True))


def _shortfalls(paid: Floats, bases: list[Floats]) -> Iterator[tuple[int, int, Floats, Floats]]:
    """Give the start and stop of each spell of low payouts, with each day's sales and the amount kept."""
    tried = [(*_low_spells(np.log(paid / base)), base) for base in bases]
    if not tried or max(weight for weight, _, _ in tried) <= 0:
        return
    _, low, base = max(tried, key=lambda trial: trial[0])
    usual, lately = np.median((paid / base)[~low]), running_median(paid / base, 5)
    # The sales may hold a sum that no processor was to pay out, such as the lump itself.
    base = np.where(2 * paid < lately * base, paid / lately, base)
    for start, stop in np.column_stack(marked_runs(low)).tolist():
        if stop - start < PRIORS.fewest_debits:
            continue
        got, sales = paid[start:stop], base[start:stop]
        kept = usual * sales - got
        if (kept <= 0).any():
            # The day's sales are known only roughly, so the spell's share is spread over its payouts.
            got = np.minimum(got, 2 * usual * sales)
            kept = got * max(usual / np.exp(np.log(got / sales).mean()) - 1, 0)
        yield start, stop, sales, kept


def _settled(sales: Floats, at: Ints, paid: Floats) -> Floats | None:
    """Give the sales since each payment's predecessor, at the delay that makes the share steadiest."""
    if len(at) < PRIORS.fewest_debits:
        return None
    edges = np.append(at[0] - int(np.median(np.diff(at))), at) + 1
    bases = np.diff(sales[:, np.maximum(edges - np.array(_WORKING_DAYS)[:, None], 0)]).reshape(-1, len(at))
    bases = bases[(bases > 0).mean(1) > 0.8]
    for base in (base for base in bases if base.min() <= 0):
        has_sales = base > 0
        base[~has_sales] = paid[~has_sales] * np.median(base[has_sales] / paid[has_sales])
    return bases[_noise(np.log(paid / bases)).argmin()] if len(bases) else None


def _noise(shares: Floats) -> Floats:
    """The standard deviation from day to day, which neither a change of level nor an odd day inflates."""
    return np.asarray(np.maximum(np.median(np.abs(np.diff(shares)), axis=-1) * 1.05, _LEAST_NOISE))


def _low_spells(shares: Floats) -> tuple[float, Mask]:
    """Decode two hidden regimes of the log share, and give the log odds for them against one level."""
    noise, smooth = float(_noise(shares)), running_median(shares, _MONTH)
    levels, low = np.array([np.quantile(smooth, 0.9), smooth.min()]), np.zeros(len(shares), dtype=np.bool_)
    switch = 1 / len(shares)
    transitions = [[1 - switch, switch], [switch, 1 - switch]]

    def fit(levels: Floats) -> Floats:
        # Student's t with four degrees of freedom, as holidays and chargebacks give wild days.
        return np.asarray(-2.5 * np.log1p(((shares[:, None] - levels) / noise) ** 2 / 4))

    for _ in range(2):
        if levels[0] - levels[1] < PRIORS.least_share:
            return 0.0, low
        seen = fit(levels)
        # Anything well below the usual share is a holdback, as a second advance may deepen the first.
        deeper = np.minimum(smooth, levels[0] - max(PRIORS.least_share, 3 * noise))
        seen[:, 1] = np.maximum(seen[:, 1], fit(deeper[:, None])[:, 0])
        low = regimes.viterbi(seen, [0.5, 0.5], transitions) == 1
        if low.all() or not low.any():
            return 0.0, low
        levels = np.array([np.median(shares[~low]), np.median(shares[low])])
    together = regimes.forward(fit(levels), [0.5, 0.5], transitions)[0]
    return float(together - fit(np.median(shares, keepdims=True)).sum() - np.log(len(shares))), low
