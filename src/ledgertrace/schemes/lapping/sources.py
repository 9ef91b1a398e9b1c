"""The other end of a link: sums that a customer may have paid without being credited with them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ledgertrace.schemes.lapping import forms
from ledgertrace.schemes.lapping.arrays import (
    Index,
    Ints,
    Mask,
    bundles,
    dated,
    gathered,
    paired,
    spans,
    stable_order,
    stacked,
    totals,
)
from ledgertrace.schemes.lapping.rarity import Rarity, once_each
from ledgertrace.schemes.lapping.settlement import ROUNDING, Settlement

# A receipt for an invoice older than this is rare, and leaving such invoices out sharpens the rest.
OLDEST_INVOICE = 150

# Where no invoice shows the size of a hole, it is looked for in what was posted this many days later.
LONGEST_DEFERRAL = 60

# A payment that names no invoice is compared with this many of its customer's latest, or sets of them,
# and with this many of the part-payments that follow.
LATEST_INVOICES = 6
LATEST_BUNDLES = 60
NEXT_PARTS = 4

# An amount that more sources than this have is a price. No scheme makes so many covers.
TOO_COMMON = 1_000

# How far apart the invoices that one receipt pays may lie among the customer's.
INVOICE_REACH = 5

# A hole that spans invoices is made good on at most this many days, in at most this many payments.
MOST_DAYS = 4
MOST_REPAYMENTS = 8


@dataclass(frozen=True)
class Sources:
    """The sources of one form."""

    form: forms.Form
    short: bool  # a shortfall on the day of a part-payment, as against a receipt of which nothing was posted
    party: Ints
    first_day: Ints
    last_day: Ints
    amount: Ints
    own: Ints  # the part-payment that the customer was left with, or -1
    # One padded row for each source. Either of the two gives its amount, and the other is empty.
    invoices: Ints
    repaid: Ints  # the later payments that made the sum good

    @cached_property
    def index(self) -> Index:
        """The sources by amount, then by day."""
        return Index(dated(self.amount, self.first_day))

    @cached_property
    def rarity(self) -> Rarity:
        """The spread of the sources' amounts."""
        if not self.short:
            return Rarity(once_each(self.party, self.amount))
        # Several part-payments may point to the same invoice or repayment, which is one occurrence.
        origin = np.column_stack([self.invoices, self.repaid])[:, 0]
        return Rarity(self.amount[np.unique(paired(origin, self.amount), return_index=True)[1]])

    def may_hold(self, amounts: Ints) -> Mask:
        """Rule out most amounts that are absent or too common, at less cost than searching for them."""
        return self._buckets[amounts % len(self._buckets)]

    def open_on(self, days: Ints, lag: int = 0) -> Ints:
        """Count the sources that a cover of each day could have matched, and at least one."""
        begun, ended = self._days
        return _between(ended, days - lag, begun, days + lag)

    def ending_soon(self, days: Ints, wait: int) -> Ints:
        """Count the sources whose last day is at most `wait` days after each day, and at least one."""
        ended = self._days[1]
        return _between(ended, days, ended, days + wait)

    @cached_property
    def _days(self) -> tuple[Ints, Ints]:
        return np.sort(self.first_day), np.sort(self.last_day)

    @cached_property
    def _buckets(self) -> Mask:
        buckets = np.zeros(30 * len(self.amount) + 1, dtype=np.bool_)
        buckets[self.amount % len(buckets)] = True
        ranked = np.sort(self.amount)
        buckets[ranked[TOO_COMMON:][ranked[TOO_COMMON:] == ranked[:-TOO_COMMON]] % len(buckets)] = False
        return buckets


def _between(ends: Ints, first: Ints, starts: Ints, last: Ints) -> Ints:
    counts: Ints = np.maximum(np.searchsorted(starts, last, "right") - np.searchsorted(ends, first), 1)
    return counts


def list_sources(book: Settlement, invoices: Ints, payments: Ints, thorough: bool) -> list[Sources]:
    """List the sources among some invoices and payments."""
    invoices = invoices[book.owed[invoices] > 0]
    odd = payments[book.odd[payments]]
    parts = payments[book.odd[payments] | book.instalment[payments]]
    named, unnamed = odd[book.invoice[odd] >= 0], odd[book.invoice[odd] < 0]
    opening = named[book.accounts.payments.day[named] == book.first_paid[book.invoice[named]]]
    unsettled = _unpaid(book, forms.UNSETTLED_INVOICE, invoices[~book.paid_whole[invoices], None])
    own, claimed = _latest(book, unnamed, unsettled, LATEST_INVOICES)
    tiers = [
        _short(
            book,
            forms.SHORT_OF_INVOICE,
            np.concatenate([opening, own]),
            stacked(book.invoice[opening, None], claimed),
        ),
        unsettled,
        _unpaid(book, forms.LATE_INVOICE, invoices[book.paid_whole[invoices], None]),
        *_made_good(book, parts),
        _made_good_later(book, parts),
    ]
    if thorough:
        party = book.accounts.invoices.party[invoices]
        together = _unpaid(
            book,
            forms.OPEN_INVOICES,
            stacked(*(bundles(invoices, party, size, INVOICE_REACH) for size in (2, 3))),
        )
        own, claimed = _latest(book, np.concatenate([opening, unnamed]), together, LATEST_BUNDLES)
        fits = (book.invoice[own] < 0) | (claimed == book.invoice[own, None]).any(axis=1)
        tiers += [together, _short(book, forms.SHORT_OF_INVOICES, own[fits], claimed[fits])]
        tiers += _made_good_by_days(book, payments)
    return [tier for tier in tiers if len(tier.party)]


def _unpaid(book: Settlement, form: forms.Form, members: Ints) -> Sources:
    """Take sets of invoices as paid on any day when all of them were still open."""
    invoices = book.accounts.invoices
    first_day = invoices.day[members.max(axis=1)]
    last_day = invoices.day[members[:, 0]] + OLDEST_INVOICE
    for member in members.T:
        np.minimum(last_day, book.first_paid[member], out=last_day, where=member >= 0)
    kept = first_day <= last_day
    members, own = members[kept], np.full(kept.sum(), -1)
    party, amount = invoices.party[members[:, 0]], totals(book.owed, members)
    return Sources(form, False, party, first_day[kept], last_day[kept], amount, own, members, members[:, :0])


def _latest(book: Settlement, own: Ints, unpaid: Sources, limit: int) -> tuple[Ints, Ints]:
    """Pair part-payments with the latest of their customer's sets of invoices that were open on the day."""
    items = book.accounts.payments
    today = dated(items.party[own], items.day[own])
    payment, source = Index(dated(unpaid.party, unpaid.first_day)).within(
        today - OLDEST_INVOICE, today, limit
    )
    is_open = unpaid.last_day[source] >= items.day[own[payment]]
    return own[payment[is_open]], unpaid.invoices[source[is_open]]


def _short(book: Settlement, form: forms.Form, own: Ints, invoices: Ints) -> Sources:
    missing = totals(book.owed, invoices) - book.accounts.payments.amount[own]
    return _shortfalls(book, form, own, missing, (invoices, invoices[:, :0]))


def _made_good(book: Settlement, parts: Ints) -> list[Sources]:
    """Take the size of a hole from the part-payments that later filled it.

    This serves where the invoice does not show what was sent: the customer pays in instalments, holds
    something back, or was billed before the book begins.
    """
    items = book.accounts.payments
    thread = np.where(book.invoice[parts] >= 0, book.invoice[parts], -1 - items.party[parts])
    order = stable_order(thread)
    parts, thread = parts[order], thread[order]
    places = np.arange(len(parts))
    rows = stacked(places[:, None], *(bundles(places, thread, size, size - 1) for size in (2, 3)))
    repaid, first = gathered(parts, rows, -1), rows[:, 0]
    amount, day = totals(items.amount, repaid), items.day[parts[first]]
    own = parts[first - 1]
    follows = (first > 0) & (thread[first - 1] == thread[first]) & book.odd[own] & (items.day[own] < day)
    paid = repaid[follows]
    tiers = [_shortfalls(book, forms.SHORT_UNTIL_REPAID, own[follows], amount[follows], (paid[:, :0], paid))]
    for form, chosen in ((forms.LATE_PART, rows[:, 1] < 0), (forms.LATE_PARTS, rows[:, 1] >= 0)):
        tiers.append(_deferred(book, form, repaid[chosen], day[chosen] - 1 - LONGEST_DEFERRAL))
    return tiers


def _made_good_by_days(book: Settlement, payments: Ints) -> list[Sources]:
    """Take the size of a hole from all that was posted on the customer's next days with an odd payment.

    A receipt for several invoices is made good across them, and some of the pieces look whole.
    """
    items = book.accounts.payments
    keys = dated(items.party[payments], items.day[payments])
    odd = payments[book.odd[payments]]
    days, one_odd = np.unique(keys[book.odd[payments]], return_index=True)
    own, on_days = odd[one_odd], np.isin(keys, days)
    payments, starts = payments[on_days], np.append(np.searchsorted(keys[on_days], days), on_days.sum())
    party, day, places = items.party[own], items.day[own], np.arange(len(own))
    first, last = spans(places, np.minimum(places + MOST_DAYS, np.searchsorted(party, party + 1)))
    sizes = starts[last + 1] - starts[first]
    kept = (sizes > 1) & (sizes <= MOST_REPAYMENTS) & (day[last] - day[first] <= LONGEST_DEFERRAL)
    first, columns = first[kept], np.arange(MOST_REPAYMENTS)
    repaid = gathered(payments, np.where(columns < sizes[kept, None], starts[first, None] + columns, -1), -1)
    follows = (first > 0) & (party[first - 1] == party[first])
    since = np.maximum(np.where(follows, day[first - 1], 0), day[first] - LONGEST_DEFERRAL)
    paid = repaid[follows]
    missing = totals(items.amount, paid)
    return [
        _shortfalls(book, forms.SHORT_UNTIL_DAYS, own[first[follows] - 1], missing, (paid[:, :0], paid)),
        _deferred(book, forms.LATE_DAYS, repaid, since),
    ]


def _deferred(book: Settlement, form: forms.Form, repaid: Ints, since: Ints) -> Sources:
    """Take sets of payments as received on any day from `since` to the eve of the first."""
    items = book.accounts.payments
    party, eve, nobody = items.party[repaid[:, 0]], items.day[repaid[:, 0]] - 1, np.full(len(repaid), -1)
    amount = totals(items.amount, repaid)
    return Sources(form, False, party, since, eve, amount, nobody, repaid[:, :0], repaid)


def _made_good_later(book: Settlement, parts: Ints) -> Sources:
    """Pair a payment that names no invoice with the next few part-payments, which may fill its hole."""
    items = book.accounts.payments
    keys = dated(items.party[parts], items.day[parts])
    unnamed = np.flatnonzero(book.invoice[parts] < 0)
    starts, stops = (np.searchsorted(keys, keys[unnamed] + wait, "right") for wait in (0, OLDEST_INVOICE))
    own, later = spans(starts, np.minimum(stops, starts + NEXT_PARTS))
    repaid = parts[later, None]
    return _shortfalls(
        book,
        forms.SHORT_UNTIL_LATER,
        parts[unnamed[own]],
        items.amount[parts[later]],
        (repaid[:, :0], repaid),
    )


def _shortfalls(
    book: Settlement, form: forms.Form, own: Ints, missing: Ints, rows: tuple[Ints, Ints]
) -> Sources:
    items = book.accounts.payments
    # Equal parts are instalments, and customers with the same price list have the same ones.
    kept = (missing > 0) & (np.abs(missing - items.amount[own]) > ROUNDING)
    own, day = own[kept], items.day[own[kept]]
    return Sources(form, True, items.party[own], day, day, missing[kept], own, rows[0][kept], rows[1][kept])
