"""Sums that are undone within weeks, whole or in pieces.

An item is what one key, such as a balance, was debited or credited on one day or in one burst of days. Items
are a table of `key`, `debit`, `date`, `amount`, and the `start` and `stop` of their lines in a sorted list.
"""

import numpy as np
import polars as pl

from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.lines import Lines
from ledgertrace.matching.matcher import Ratio, assign, candidates, column, count
from ledgertrace.models.arrays import Ints, Mask, ranges, run_starts
from ledgertrace.models.groups import Columns, rows, sort_order, stacked
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedule import Entries


def is_two_way(keys: Ints, amounts: Ints) -> Mask:
    """Mark the lines of the keys that have both debits and credits."""
    # A key's credits are numbered 2 * key and its debits one more, so the two meet once sorted.
    sides = np.sort(2 * keys + (amounts > 0))
    both = sides[:-1][(np.diff(sides) == 1) & (sides[:-1] % 2 == 0)] // 2
    return pl.Series(keys).is_in(pl.Series(both).implode()).to_numpy()


def by_day(lines: Lines, keys: Ints) -> tuple[Lines, Columns]:
    """Sort some lines, and add up each day's debits, and its credits, for each key."""
    order = sort_order(keys, (lines.amount > 0).astype(np.int64))
    lines, keys = lines[order], keys[order]
    starts = run_starts(np.array([keys, lines.amount > 0, lines.date]))
    items = {"key": keys[starts], "debit": lines.amount[starts] > 0, "date": lines.date[starts]}
    amounts = np.add.reduceat(np.abs(lines.amount), starts)
    return lines, items | {"amount": amounts, "start": starts, "stop": np.append(starts, len(lines))[1:]}


def undone(ledger: Ledger, firsts: Columns, seconds: Columns, ratio: Ratio) -> Columns:
    """Pair items with those that undo them within weeks, whole or in pieces.

    The result has a row for each first item, with the amount that came `back`, its `back_start` and
    `back_stop`, and the `gap` in days. An item in the book's last days is kept, with nothing back, if its key
    has had a like item undone before.
    """
    (bursts, own), (later, later_own) = _in_bursts(firsts, last=True), _in_bursts(seconds, last=False)
    done = []
    if len(bursts["key"]) < len(own) or len(later["key"]) < len(later_own):
        wholes, left, right = _paired(bursts, later, PRIORS.same_sum)
        firsts, seconds = rows(firsts, ~np.isin(own, left)), rows(seconds, ~np.isin(later_own, right))
        done.append(wholes)
    paired = stacked(*done, _paired(firsts, seconds, ratio)[0])
    ending = in_the_last_days(ledger, bursts, paired)
    if len(ending["key"]) and len(paired["key"]):
        earlier = count(ending, paired, days=(-PRIORS.habit_days, 0), ratio=PRIORS.alike, on=["key"])
        paired = stacked(paired, rows(ending, earlier > 0))
    return rows(paired, sort_order(paired["date"], paired["key"]))


def in_the_last_days(ledger: Ledger, items: Columns, paired: Columns) -> Columns:
    """Give the late items that are not `paired`, as if they were undone just after the books end."""
    last = active_days(ledger)[1]
    items = rows(
        items, (items["date"] > last - max(PRIORS.windows)) & ~np.isin(items["stop"], paired["stop"])
    )
    nothing, gap = np.zeros(len(items["key"]), np.int64), last + PRIORS.leg_days - items["date"]
    return items | {"back": nothing, "back_start": nothing, "back_stop": nothing, "gap": gap}


def legs_of(lines: Lines, items: Columns, dressed: Ints, roles: tuple[str, str]) -> tuple[Entries, Entries]:
    """Give the lines that made some items, and those that undid them."""

    def leg(role: str, starts: Ints, stops: Ints) -> Entries:
        return Entries(role, lines.ids[ranges(starts, stops - starts)], np.repeat(dressed, stops - starts))

    made = leg(roles[0], items["start"], items["stop"])
    return made, leg(roles[1], items["back_start"], items["back_stop"])


def _in_bursts(items: Columns, *, last: bool) -> tuple[Columns, Ints]:
    """Add up each key's items that follow one another within days, as the pieces of one sum do.

    A burst is dated on its `last` day or its first. The second result is each item's burst.
    """
    is_new = np.ones(len(items["key"]), np.bool_)
    is_new[1:] = (np.diff(items["date"]) > PRIORS.leg_days) | (np.diff(items["key"]) != 0)
    heads = np.flatnonzero(is_new)
    tails = np.append(heads, len(is_new))[1:] - 1
    bursts = rows(items, heads) | {
        "amount": np.add.reduceat(items["amount"], heads),
        "stop": items["stop"][tails],
        "date": items["date"][tails if last else heads],
    }
    return bursts, np.cumsum(is_new) - 1


def _paired(firsts: Columns, seconds: Columns, ratio: Ratio) -> tuple[Columns, Ints, Ints]:
    """Pair items one to one, and give the first of each pair with the positions of both."""
    pairs = candidates(firsts, seconds, days=(1, PRIORS.longest_parking), ratio=ratio, on=["key"])
    if pairs.height > 1:
        ratios = pairs["ratio"].to_numpy()
        is_far = (ratios < PRIORS.same_sum[0]) | (ratios > PRIORS.same_sum[1])
        pairs = assign(pairs[np.lexsort((np.abs(np.log(ratios)), pairs["lag"].to_numpy(), is_far))])
    left, right, lag = (column(pairs, name) for name in ("left", "right", "lag"))
    back = rows(seconds, right)
    undoing = {"back": back["amount"], "back_start": back["start"], "back_stop": back["stop"], "gap": lag}
    return rows(firsts, left) | undoing, left, right
