"""The sums that a diverted receipt could have been: what customers owed, and what short payments lack."""

import numpy as np

from ledgertrace.books.money import CENT
from ledgertrace.flows.codes import integers
from ledgertrace.matching.groups import Columns, rows, stacked
from ledgertrace.matching.matcher import sort_order
from ledgertrace.matching.settlement import COLLECTION_DAYS, NONE, Settlement
from ledgertrace.models.arrays import Floats, Ints, Mask, ranges, run_starts
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.lapping.priors import PRIORS

# So many pairs of a payment and a later credit are tried in all, with at least two for each payment.
_LATER_CREDITS = 10_000

# Some short payments, the invoices that they may have been for, what they then lack, and how likely that is.
Way = tuple[Ints, Ints, Ints, Floats | float]


class Debts:
    """The invoices. Each stands untouched `until` a day, and is `broken` if never paid at one go."""

    def __init__(self, accounts: Settlement, paid: Payments) -> None:
        self.paid = paid
        self.customer, self.day, self.amount = (
            integers(accounts.invoices[name]) for name in ("customer", "date", "amount")
        )
        settled = integers(accounts.invoices["settled"], NONE)
        self.broken = settled == NONE
        self.until = np.where(self.broken, self.day + COLLECTION_DAYS, settled)
        named = np.flatnonzero(paid.invoice != NONE)
        np.minimum.at(self.until, paid.invoice[named], paid.day[named])
        self.closed = self.day + COLLECTION_DAYS
        closing = named[paid.open[named] <= 0]
        self.closed[paid.invoice[closing]] = paid.day[closing]
        # The instalment, where the customer has paid in so many equal parts more often than there are parts.
        equal = np.flatnonzero(paid.parts)
        most = max(PRIORS.instalments) + 1
        seen = np.bincount(paid.customer[equal] * most + paid.parts[equal], minlength=paid.size * most)
        parts = seen.reshape(-1, most).argmax(axis=1)
        parts = np.where(seen.reshape(-1, most).max(axis=1) > parts, parts, 0)[self.customer] * self.broken
        self.instalment = np.where(parts, self.amount // CENT // np.maximum(parts, 1) * CENT, 0)

    def owed(self, customers: Mask, *, in_full: bool) -> Columns:
        """List what some customers could have paid at one go, from `date` up to `until`.

        That is a broken invoice, an instalment, or the rest of a part-paid invoice. The list `in_full` has
        every invoice and every run of them too. `weight` says how likely each is.
        """
        paid, theirs = self.paid, customers[self.customer]

        def bills(first: Ints, amount: Ints, day: Ints, until: Ints, weight: float) -> Columns:
            weights = weight * np.where(self.broken[first], 1, PRIORS.weight_of_whole)
            table = {"invoice": first, "customer": self.customer[first], "amount": amount}
            return table | {"date": day, "until": until, "weight": weights}

        first = np.flatnonzero(theirs & (self.broken | in_full))
        tables = []
        for length, (kept, amount, day, until) in enumerate(self._runs(first, in_full)):
            tables.append(bills(first[kept], amount, day, until, PRIORS.weight_of_another**length))
        split = np.flatnonzero(theirs & (self.instalment > 0))
        tables += [
            bills(split, self.instalment[split] + cents, self.day[split], self.closed[split], 0.5)
            for cents in (0, CENT)
        ]
        short = np.flatnonzero(customers[paid.customer] & (paid.open > 0))
        invoice = paid.invoice[short]
        tables.append(bills(invoice, paid.open[short], paid.day[short], self.closed[invoice], 1))
        return stacked(*tables)

    def _runs(self, first: Ints, in_full: bool) -> list[tuple[Ints, Ints, Ints, Ints]]:
        """Extend invoices to runs that were open together: which of them start one, its sum and its days."""
        runs = [(np.arange(len(first)), self.amount[first], self.day[first], self.until[first])]
        for step in range(1, PRIORS.invoices_a_receipt if in_full else 1):
            kept, amount, _, until = runs[-1]
            last = np.minimum(first[kept] + step, len(self.day) - 1)
            until = np.minimum(until, self.until[last])
            fits = (last == first[kept] + step) & (self.customer[last] == self.customer[first[kept]])
            fits &= self.day[last] <= until
            runs.append((kept[fits], (amount + self.amount[last])[fits], self.day[last[fits]], until[fits]))
        return runs

    def lacking(self) -> Columns:
        """List what each short payment , the `trial`, may lack. Its `prior`s add up to 1."""
        paid = self.paid
        short = np.flatnonzero(paid.short)
        named, loose = short[paid.invoice[short] != NONE], short[paid.invoice[short] == NONE]
        invoice, rest = paid.invoice[named], paid.open[named]
        ways: list[Way] = [(named, invoice, rest, 1.0)]
        ways += [
            (named, invoice, self.instalment[invoice] + cents - paid.amount[named], 1.0)
            for cents in (0, CENT)
        ]
        ways += self._of_later_credits(loose)

        trial, invoice, amount = (np.concatenate([way[column] for way in ways]) for column in range(3))
        weight = np.concatenate([np.full(len(way[0]), way[3]) for way in ways])
        table = rows({"trial": trial, "invoice": invoice, "amount": amount, "prior": weight}, amount > 0)
        table["prior"] /= np.bincount(table["trial"], table["prior"])[table["trial"]]
        return table | {"date": paid.day[table["trial"]]}

    def _of_later_credits(self, loose: Ints) -> list[Way]:
        """Where no invoice shows a hole, the credits that fill it do: one of the next, or all up to it."""
        paid = self.paid
        loose = loose[sort_order(paid.pay_day[loose])]
        starts = run_starts(paid.pay_day[loose])
        sizes = np.diff(starts, append=len(loose))
        # They fill one hole, so one payment of each pay day is tested for it.
        stops = np.searchsorted(paid.customer[loose], paid.customer[loose[starts]], "right")
        ahead = np.minimum(stops - starts - sizes, np.clip(_LATER_CREDITS // max(len(starts), 1), 2, 40))
        now, later = np.repeat(np.arange(len(starts)), ahead), ranges(starts + sizes, ahead)
        then = np.repeat(np.arange(len(starts)), sizes)[later]
        trial, amount, turn = loose[starts[now]], paid.amount[loose[later]], then - now
        amount *= paid.day[loose[later]] - paid.day[trial] <= COLLECTION_DAYS
        so_far = np.r_[0, np.cumsum(paid.amount[loose])]
        between = so_far[starts[then]] - so_far[starts[now + 1]]
        is_soon = (turn > 1) & (turn <= PRIORS.pay_days_to_cover) & (amount > 0)
        sums = amount, (between + amount) * is_soon
        return [(trial, paid.invoice[trial], each, 1 / turn) for each in sums]
