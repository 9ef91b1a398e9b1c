"""One sum that is held back again and again: a shortfall going round, or an honest habit.

A habit, such as a fee that is always paid late, shows on any day. A shortfall shows only on a day when the
same sum is credited to another customer. So the repeats of a possible habit count by their dates alone.
"""

import numpy as np

from ledgertrace.books.money import UNIT
from ledgertrace.evidence.nulls import expected_nearby
from ledgertrace.matching.matcher import ANY_DAY, count
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.models.groups import Columns, first_rows, group_numbers, rows
from ledgertrace.schemes.lapping.links import AMOUNTS, Links
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.lapping.priors import PRIORS
from ledgertrace.schemes.lapping.splits import SplitSearch

_EARLIER, _SAME_DAY = (ANY_DAY[0], -1), (0, 0)


def habitual(links: Links, paid: Payments, theirs: Ints, search: SplitSearch) -> Mask:
    """Mark the links that a habit could explain. `theirs` are the payments of the ring."""
    held = links.held * (links.basis == AMOUNTS)
    linked = {"trial": links.trial, "date": paid.day[links.trial], "amount": held}
    habits = _possible_habits(linked, paid, theirs)
    # Two fees that are paid on one day add up to no more than a habit.
    of_habits = (links.sizes > 1) & ~links.with_any(~np.isin(paid.amount[links.pieces], habits))
    return np.asarray((held > 0) & ((np.isin(held, habits) & _is_known(linked, paid, search)) | of_habits))


def tests_by_date(links: Links, paid: Payments, search: SplitSearch) -> tuple[Ints, Floats]:
    """Give the days on which a payment may lack the sum of an earlier link, and the odds of each."""
    linked = {"trial": links.trial, "date": paid.day[links.trial], "amount": links.held}
    going_round = rows(linked, links.odds > 1)
    tests = _distinct(search.lacking, going_round["amount"], "trial")
    tests = rows(tests, count(tests, going_round, days=_EARLIER) > 0)
    tests = rows(tests, _is_known(tests, paid, search))
    tests["customer"] = paid.customer[tests["trial"]]
    sets = {"date": search.sets.day, "amount": search.sets.amount, "customer": search.sets.owner}
    chance = _chance_of_a_cover(tests, _distinct(sets, going_round["amount"], "date", "customer"))
    is_covered = count(tests, linked, days=_SAME_DAY, on=["trial"]) > 0
    # One cover answers for all of a day's tests, so they make one trial.
    days, day = np.unique(tests["date"], return_inverse=True)
    return days, np.bincount(day, is_covered / chance) / np.bincount(day)


def _is_known(sums: Columns, paid: Payments, search: SplitSearch) -> Mask:
    """Mark the sums that are customs, or that the same customer may have held back before."""
    before = _distinct(search.lacking, sums["amount"], "trial")
    now, before = (each | {"customer": paid.customer[each["trial"]]} for each in (sums, before))
    return _is_custom(paid, sums["amount"]) | (count(now, before, days=_EARLIER, on=["customer"]) > 0)


def _is_custom(paid: Payments, sums: Ints) -> Mask:
    """Mark the sums that honest customers may all hold back: round ones, and fees."""
    return np.asarray((sums % (5 * UNIT) == 0) | (sums < PRIORS.largest_fee * paid.usual))


def _possible_habits(linked: Columns, paid: Payments, theirs: Ints) -> Ints:
    """List the sums that are often credited. Of an odd sum, one credit on each day of a link is left out."""
    credits = {"date": paid.day[theirs], "amount": paid.amount[theirs]}
    sums, times = np.unique(credits["amount"], return_counts=True)
    days = _distinct(credits, linked["amount"], "date")
    covers = days["amount"][(count(days, linked, days=_SAME_DAY) > 0) & ~_is_custom(paid, days["amount"])]
    times -= np.bincount(np.searchsorted(sums, covers), minlength=len(sums))
    return sums[times >= PRIORS.fewest_repeats]


def _distinct(table: Columns, sums: Ints, *columns: str) -> Columns:
    """Keep the rows with one of some sums, once for each sum and value of some columns."""
    table = rows(table, np.isin(table["amount"], sums))
    return rows(table, first_rows(group_numbers(*(table[name] for name in (*columns, "amount")))))


def _chance_of_a_cover(tests: Columns, covers: Columns) -> Floats:
    """Give the chance that another customer is credited with a sum on its day, going by days like it."""
    anyone = expected_nearby(
        tests, covers, days=_SAME_DAY, on=["amount"], groups=group_numbers(tests["amount"])
    )
    own, everyones = (count(tests, covers, days=ANY_DAY, on=on) for on in (["customer"], []))
    return np.asarray((anyone * (1 - own / np.maximum(everyones, 1))).clip(1e-9, 1))
