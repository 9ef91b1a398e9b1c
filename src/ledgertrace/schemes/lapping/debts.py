"""The sums that a diverted receipt could have been: what customers owed, and what short payments lack."""

from typing import NamedTuple

import numpy as np

from ledgertrace.books.money import CENT
from ledgertrace.flows.codes import integers
from ledgertrace.matching.settlement import COLLECTION_DAYS, NONE, Settlement
from ledgertrace.models.arrays import Floats, Ints, ranges, runs
from ledgertrace.models.groups import Columns, rows, sort_order, stacked
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.lapping.priors import PRIORS

# So many pairs of a payment and a later credit are tried in all, within these bounds for each payment.
_LATER_CREDITS, _FEWEST_LATER, _MOST_LATER = 10_000, 2, 40
# An instalment is rounded down or up.
_ROUNDINGS = (0, CENT)


class Debts(NamedTuple):
    """What could have been diverted. Each row has an `invoice`, an `amount` and a prior `weight`."""

    owed: Columns  # what a `customer` could have paid at one go, from a `date` and `until` another
    lacking: Columns  # what a short payment, the `trial`, may lack. The weights of a trial add up to 1.
    prices: Ints  # the amounts of the invoices and their instalments, in order


def debts_of(accounts: Settlement, paid: Payments) -> Debts:
    """List the debts of a book."""
    invoices = {
        name: integers(accounts.invoices[name], NONE) for name in ("customer", "date", "amount", "settled")
    }
    instalment = _instalments(invoices, paid)
    parts = instalment[instalment > 0]
    prices = np.r_[invoices["amount"], parts, parts + CENT, 2 * parts, 2 * parts + CENT]
    return Debts(_owed(invoices, instalment, paid), _lacking(instalment, paid), np.sort(prices))


def _instalments(invoices: Columns, paid: Payments) -> Ints:
    """Give each invoice's instalment, or 0. A customer must have paid in n equal parts more than n times."""
    equal, most = np.flatnonzero(paid.parts), max(PRIORS.instalments) + 1
    seen = np.bincount(paid.customer[equal] * most + paid.parts[equal], minlength=paid.size * most)
    usual, times = seen.reshape(-1, most).argmax(axis=1), seen.reshape(-1, most).max(axis=1)
    parts = np.where(times > usual, usual, 0)[invoices["customer"]] * (invoices["settled"] == NONE)
    return np.where(parts, invoices["amount"] // CENT // np.maximum(parts, 1) * CENT, 0)


def _owed(invoices: Columns, instalment: Ints, paid: Payments) -> Columns:
    """List each invoice until it is first credited, and its instalments and remainders until it is closed."""
    is_whole, expires = invoices["settled"] != NONE, invoices["date"] + COLLECTION_DAYS
    named = np.flatnonzero(paid.invoice != NONE)
    touched, closed = np.where(is_whole, invoices["settled"], expires), expires.copy()
    np.minimum.at(touched, paid.invoice[named], paid.day[named])
    closing = named[paid.open[named] <= 0]
    closed[paid.invoice[closing]] = paid.day[closing]

    def debts(invoice: Ints, amount: Ints, since: Ints, until: Ints, weight: float) -> Columns:
        weights = weight * np.where(is_whole[invoice], PRIORS.weight_of_whole, 1)
        whose = {"invoice": invoice, "customer": invoices["customer"][invoice], "is_whole": is_whole[invoice]}
        return whose | {"amount": amount, "date": since, "until": until[invoice], "weight": weights}

    split, short = np.flatnonzero(instalment), np.flatnonzero(paid.open > 0)
    return stacked(
        debts(np.arange(len(expires)), invoices["amount"], invoices["date"], touched, 1),
        *(debts(split, instalment[split] + up, invoices["date"][split], closed, 0.5) for up in _ROUNDINGS),
        debts(paid.invoice[short], paid.open[short], paid.day[short], closed, 1),
    )


def _lacking(instalment: Ints, paid: Payments) -> Columns:
    """A payment may lack the rest of its invoice or instalment or, if it fits none, a later credit."""

    def lacks(trial: Ints, amount: Ints, weight: Floats) -> Columns:
        table = {"trial": trial, "invoice": paid.invoice[trial], "date": paid.day[trial]}
        return rows(table | {"amount": amount, "weight": weight}, amount > 0)

    named = np.flatnonzero(paid.short & (paid.invoice != NONE))
    due = instalment[paid.invoice[named]]
    rests = [paid.open[named], *(due + up - paid.amount[named] for up in _ROUNDINGS)]
    loose, turn, later = _later_credits(paid, np.flatnonzero(paid.short & (paid.invoice == NONE)))
    table = stacked(
        *(lacks(named, amount, np.ones(len(named))) for amount in rests),
        *(lacks(loose, amount, 1 / turn) for amount in later),
    )
    return table | {"weight": table["weight"] / np.bincount(table["trial"], table["weight"])[table["trial"]]}


def _later_credits(paid: Payments, loose: Ints) -> tuple[Ints, Ints, list[Ints]]:
    """Where no invoice shows a hole, the credits that fill it do. Pair `loose` payments with later ones.

    The results are the payments, how many pay days later the credit came, and two sums that the hole may
    have been: the credit, and the credit with all that came between.
    """
    loose = loose[sort_order(paid.pay_day[loose])]
    # The payments of one pay day leave one hole, so the first of them stands for it.
    starts, sizes = runs(paid.pay_day[loose])
    stops = np.searchsorted(paid.customer[loose], paid.customer[loose[starts]], "right")
    most = np.clip(_LATER_CREDITS // max(len(starts), 1), _FEWEST_LATER, _MOST_LATER)
    ahead = np.minimum(stops - starts - sizes, most)
    now, later = np.repeat(np.arange(len(starts)), ahead), ranges(starts + sizes, ahead)
    then = np.repeat(np.arange(len(starts)), sizes)[later]
    trial, credit, turn = loose[starts[now]], loose[later], then - now
    amount = paid.amount[credit] * (paid.day[credit] - paid.day[trial] <= COLLECTION_DAYS)
    so_far = np.r_[0, np.cumsum(paid.amount[loose])]
    between = so_far[starts[then]] - so_far[starts[now + 1]]
    is_soon = (turn > 1) & (turn <= PRIORS.pay_days_to_cover) & (amount > 0)
    return trial, turn, [amount, (between + amount) * is_soon]
