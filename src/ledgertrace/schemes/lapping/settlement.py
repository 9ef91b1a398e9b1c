"""Which payments settle which invoices, and which are odd: neither an invoice nor an equal part of one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ledgertrace.books.money import CENT
from ledgertrace.schemes.lapping.accounts import Accounts, Items
from ledgertrace.schemes.lapping.arrays import NEVER, Index, Ints, Mask, dated, occurrences, paired, spans

# One payment may clear a statement of this many consecutive invoices.
LONGEST_STATEMENT = 12

# An invoice may be paid in this many equal parts, give or take what the last makes up for rounding.
MOST_INSTALMENTS = 4
ROUNDING = 2 * CENT


@dataclass(frozen=True)
class Settlement:
    """A book's accounts, with each payment compared with the customer's own invoices."""

    accounts: Accounts
    # For each invoice:
    owed: Ints  # less the credit notes that came before any payment
    first_paid: Ints  # the day of the first payment known to belong to it, or NEVER
    paid_whole: Mask
    # For each payment:
    invoice: Ints  # the invoice that it names or equals, or -1
    instalment: Mask  # an equal part of the invoice that it names
    odd: Mask


def settle(accounts: Accounts) -> Settlement:
    """Match by invoice number where payments carry one, then by amount, then by runs of invoices."""
    invoices, payments, notes = accounts.invoices, accounts.payments, accounts.credits
    invoice, credited = _named_invoices(invoices, payments, notes)
    first_paid = np.full(len(invoices), NEVER)
    np.minimum.at(first_paid, invoice[invoice >= 0], payments.day[invoice >= 0])

    owed, agreed = invoices.amount.copy(), invoices.amount.copy()
    early = (credited >= 0) & (notes.day <= first_paid[credited])
    np.subtract.at(owed, credited[early], notes.amount[early])
    np.subtract.at(agreed, credited[credited >= 0], notes.amount[credited >= 0])
    is_whole = [payments.amount == amounts[invoice] for amounts in (invoices.amount, owed, agreed)]
    whole = (invoice >= 0) & np.any(is_whole, axis=0)
    paid_whole = np.zeros(len(invoices), dtype=np.bool_)
    paid_whole[invoice[whole]] = True

    parts = np.clip(np.rint(owed[invoice] / payments.amount), 2, MOST_INSTALMENTS)
    instalment = (invoice >= 0) & ~whole & (np.abs(owed[invoice] / parts - payments.amount) < ROUNDING)
    settlement = Settlement(accounts, owed, first_paid, paid_whole, invoice, instalment, ~whole & ~instalment)
    # Single invoices go first, so that the runs are made of what they leave.
    for longest in (1, LONGEST_STATEMENT):
        _settle_runs(settlement, longest)
    return settlement


def _named_invoices(invoices: Items, *naming: Items) -> Iterator[Ints]:
    """Find the invoice that each item names, where the customer has exactly one of that reference."""
    named = np.flatnonzero(invoices.reference)
    index = Index(paired(invoices.party[named], invoices.reference[named]))
    for items in naming:
        asking = np.flatnonzero(items.reference)
        wanted = paired(items.party[asking], items.reference[asking])
        item, match = index.within(wanted, wanted, limit=2)
        alone = np.bincount(item)[item] == 1
        found = np.full(len(items), -1)
        found[asking[item[alone]]] = named[match[alone]]
        yield found


def _settle_runs(settlement: Settlement, longest: int) -> None:
    """Mark the payments that equal a run of consecutive unpaid invoices, and those invoices."""
    invoices, payments = settlement.accounts.invoices, settlement.accounts.payments
    unpaid = np.flatnonzero((settlement.first_paid == NEVER) & (settlement.owed > 0))
    loose = np.flatnonzero(settlement.odd & (settlement.invoice < 0))
    party = invoices.party[unpaid]
    position = np.arange(len(unpaid))
    first, last = spans(position, np.minimum(position + longest, np.searchsorted(party, party + 1)))
    running = np.concatenate([[0], np.cumsum(settlement.owed[unpaid])])
    total = running[last + 1] - running[first]

    run, payment = _next_equal(payments, loose, party[first], total, invoices.day[unpaid[last]])
    owner, member = spans(first[run], last[run] + 1)
    np.minimum.at(settlement.first_paid, unpaid[member], payments.day[payment[owner]])
    settlement.paid_whole[unpaid[member]] = True
    settlement.invoice[payment] = unpaid[first[run]]
    # Equal invoices all claim the first equal payment, and leave the later ones just as ordinary.
    paid = paired(payments.party[loose], payments.amount[loose])
    claimed = np.sort(paired(party[first[run]], total[run]))
    settlement.odd[loose[occurrences(claimed, paid) > 1]] = False
    settlement.odd[payment] = False


def _next_equal(payments: Items, loose: Ints, party: Ints, amount: Ints, day: Ints) -> tuple[Ints, Ints]:
    """Pair amounts owed with the customer's first loose payment of that amount on or after the day."""
    keys = dated(paired(payments.party[loose], payments.amount[loose]), NEVER - payments.day[loose])
    wanted = dated(paired(party, amount), np.zeros_like(day))
    owed, match = Index(keys).within(wanted, wanted + NEVER - day, limit=1)
    payment = loose[match]
    same = np.flatnonzero(
        (payments.amount[payment] == amount[owed]) & (payments.party[payment] == party[owed])
    )
    same = same[np.argsort(owed[same])]
    return owed[same], payment[same]
