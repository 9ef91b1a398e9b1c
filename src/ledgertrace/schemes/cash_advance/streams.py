"""Streams of repayments: daily or weekly debits to one payee, or of one amount, from when they began."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ledgertrace.books.money import UNIT
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import integers
from ledgertrace.matching.lines import Posting
from ledgertrace.matching.matcher import assign, candidates, paired
from ledgertrace.models.arrays import Ints, Mask, tally
from ledgertrace.models.groups import sort_order
from ledgertrace.schemes.cash_advance.dealings import Dealings
from ledgertrace.schemes.cash_advance.priors import PRIORS

WITHHELD = "withheld"  # the kind of a stream that is kept out of card payouts

_WEEK, _WORKING_WEEK = 7, 5


class Shortfall(NamedTuple):
    """The `amount` by which one day's `payouts` fell short of their usual share of the `sales`."""

    day: int
    payouts: Ints
    sales: int
    amount: int


@dataclass(frozen=True)
class Stream:
    """Repayments to one `party`, from the `first` day to the `last`. Lines are positions in the dealings."""

    kind: str  # one of `PRIORS.kinds`
    party: int
    first: int
    last: int
    amount: int  # net of the debits that bounced
    count: int
    lines: Ints
    running: bool  # when the books end
    whole: bool = True  # it is all that the payee was paid in that time
    billed: bool = False  # it settles bills
    returned: Sequence[int] = ()
    shortfalls: Sequence[Shortfall] = ()

    def began_before(self, day: int) -> bool:
        """Tell whether the stream may have been running already on some day."""
        return self.first - day <= (self.last - self.first) / max(self.count - 1, 1)


def working_days(first: Ints, last: Ints) -> Ints:
    """Count the Mondays to Fridays from some day numbers to others, with the last."""
    return np.asarray(np.busday_count(first.astype("M8[D]"), last.astype("M8[D]")) + 1)


def debit_streams(dealings: Dealings) -> list[Stream]:
    """Give the streams that no routine explains."""
    debits = dealings.payments
    is_payroll_or_tax = dealings.are(Posting(contras=["payroll", "tax"]), at=debits)
    debits = debits[~dealings.is_claimed[debits] & ~is_payroll_or_tax]
    party = dealings.party[debits] + 1
    debits = debits[np.bincount(party)[party] >= PRIORS.fewest_debits]
    party, amount = dealings.party[debits], dealings.amount[debits]
    named = debits[party >= 0][sort_order(party[party >= 0])]
    streams = _runs(dealings, named, np.diff(dealings.party[named]) == 0, whole=True)
    # A funder's debits may hide among other payments to the same name, or carry no name.
    order = sort_order(party, amount)
    alike = (np.diff(party[order]) == 0) & (np.diff(amount[order]) == 0)
    known = {(stream.party, stream.first, stream.count) for stream in streams}
    parts = _runs(dealings, debits[order], alike, whole=False)
    streams += [part for part in parts if (part.party, part.first, part.count) not in known]
    return _net_of_returns(dealings, streams) if streams else []


def _runs(dealings: Dealings, debits: Ints, follows: Mask, *, whole: bool) -> list[Stream]:
    """Cut debits at long pauses and where one no longer `follows` the last. Keep the frequent runs."""
    if not len(debits):
        return []
    opens = np.append(True, ~follows | (np.diff(dealings.date[debits]) > PRIORS.longest_pause))
    count = np.diff(np.flatnonzero(opens), append=len(opens))
    is_long = count >= PRIORS.fewest_debits
    debits, count = debits[np.repeat(is_long, count)], count[is_long]
    if not len(debits):
        return []
    starts, day, amount = np.cumsum(count) - count, dealings.date[debits], -dealings.amount[debits]
    gap, repeats = np.diff(day, prepend=0), (amount == np.roll(amount, 1)) | (amount == np.roll(amount, 2))
    gap[starts] = repeats[starts] = 0

    def counted(marks: Mask) -> Ints:
        return np.add.reduceat(marks, starts, dtype=np.int64)

    first, last, days = day[starts], day[starts + count - 1], counted(gap > 0) + 1
    working = working_days(first, last)
    daily, fixed = days >= PRIORS.most * working, counted(repeats) >= PRIORS.most * count
    weekly = counted(np.abs(gap - _WEEK) <= 1) >= PRIORS.most * (days - 1)
    often = fixed & (days * _WORKING_WEEK >= working)
    running = last + np.where(daily, _WEEK, 2 * _WEEK - 1) > active_days(dealings.ledger)[1]
    billed = counted(dealings.are(Posting(contras=["payable"]), at=debits)) >= PRIORS.most * count
    total = np.add.reduceat(amount, starts)
    return [
        Stream(
            kind=f"{'fixed' if fixed[run] else 'varying'} {'daily' if daily[run] else 'weekly'}",
            party=int(dealings.party[debits[starts[run]]]),
            first=int(first[run]),
            last=int(last[run]),
            amount=int(total[run]),
            count=int(count[run]),
            lines=debits[starts[run] : starts[run] + count[run]],
            running=bool(running[run]),
            whole=whole,
            billed=bool(billed[run]),
        )
        for run in np.flatnonzero((days >= PRIORS.fewest_debits) & (daily | weekly | often)).tolist()
    ]


def _net_of_returns(dealings: Dealings, streams: list[Stream]) -> list[Stream]:
    """Take off each debit that came back within a week. A bank may word the return in its own way."""
    members = np.concatenate([stream.lines for stream in streams])
    debits = tally(members)[0]
    receipts = dealings.receipts[~dealings.are(Posting(contras=["receivable"]), at=dealings.receipts)]
    pairs = candidates(dealings.items(debits), dealings.items(receipts), days=(0, _WEEK))
    out, back = paired(pairs, debits, receipts)
    fits = np.flatnonzero((dealings.party[back] == dealings.party[out]) | (dealings.amount[back] % UNIT != 0))
    if not len(fits):
        return streams
    pairs = assign(pairs[fits[sort_order(integers(pairs["lag"])[fits], out[fits], back[fits])]])
    came_back = np.full(len(dealings.ids), -1, np.int32)
    np.put(came_back, *paired(pairs, debits, receipts))
    owners = np.repeat(np.arange(len(streams)), [stream.count for stream in streams])
    for number in np.unique(owners[came_back[members] >= 0]).tolist():
        stream = streams[number]
        returned = sorted(line for line in came_back[stream.lines].tolist() if line >= 0)
        streams[number] = replace(
            stream, amount=stream.amount - int(dealings.amount[returned].sum()), returned=returned
        )
    return [stream for stream in streams if stream.amount > 0]
