"""The search for lapping, from the customers' accounts to leads."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.deposits import banked_receipts
from ledgertrace.matching.settlement import Settlement, settlement
from ledgertrace.schemes.lapping.listing import dated_receipts, queued_invoices
from ledgertrace.schemes.lapping.payers import payer_links
from ledgertrace.schemes.lapping.payments import WHOLE, Payments, payments_of
from ledgertrace.schemes.lapping.rings import find_rings
from ledgertrace.schemes.lapping.tracing import trace
from ledgertrace.schemes.scheme import CannotTestError, Cleared, Lead
from ledgertrace.wording import counted

_PAID_FOR = "Another party has paid its account from the start, as a parent or an insurer does."
_INSTALMENTS = "It pays its invoices in equal instalments, which leave nothing to cover."


def gather_payments(ledger: Ledger) -> tuple[tuple[Settlement, Payments], str]:
    """Give the customers' accounts, and the payments posted to them."""
    accounts = settlement(ledger)
    paid = payments_of(ledger, accounts)
    if (customers := int(paid.is_customer.sum())) < 2:
        raise CannotTestError("fewer than two customers have payments posted to their accounts")
    return (accounts, paid), f"{counted(customers, 'customer')} and {counted(len(paid.day), 'payment')}"


def gather_whole_invoices(ledger: Ledger) -> tuple[tuple[Settlement, pl.DataFrame], str]:
    """Give the customers' accounts, and the days on which the regular ones settled whole invoices."""
    accounts = settlement(ledger)
    if (dated := dated_receipts(accounts)) is None:
        raise CannotTestError("too few regular customers settle their invoices whole")
    regulars = counted(dated["member"].n_unique(), "regular customer")
    return (accounts, dated), f"the paying habits of {regulars}"


def gather_banked(ledger: Ledger) -> tuple[pl.DataFrame, str]:
    """Give the receipts whose deposits are on a statement, each with the name of its `bank` account."""
    if (receipts := banked_receipts(ledger)).is_empty():
        raise CannotTestError("no receipt can be traced to a bank statement")
    deposits = ledger.movements["account", "contra_account", "amount"][receipts["deposit_ids"].list.first()]
    # A banking out of a till is shown by its credit, so the bank is on its other side.
    bank = pl.when(pl.col("amount") > 0).then("account").otherwise("contra_account").cast(pl.String)
    receipts = receipts.hstack(deposits.select(bank=bank.replace(dict(ledger.account_names))))
    return receipts, f"{counted(receipts.height, 'receipt')} traced to the bank"


def search_rings(records: tuple[Settlement, Payments]) -> Iterator[Lead | Cleared]:
    """Trace receipts that were credited to the wrong customers."""
    accounts, paid = records
    in_parts = np.flatnonzero(np.bincount(paid.customer, np.where(paid.parts, 1, -1)) > 0)
    identities, paid_for = payer_links(accounts, paid)
    yield from (Cleared(accounts.names[customer], _INSTALMENTS) for customer in in_parts)
    yield from (Cleared(accounts.names[customer], _PAID_FOR) for customer in paid_for)
    for links, terms in find_rings(accounts, paid, identities):
        schedule = trace(links, paid, accounts)
        parties = {name for step in schedule for name in (step.source, step.target) if name}
        form = "whole-cheques" if (paid.manner[links.pieces] == WHOLE).mean() > 0.5 else "split-cheques"
        yield Lead(form, tuple(sorted(parties)), schedule, tuple(terms))


def search_backlog(records: tuple[Settlement, pl.DataFrame]) -> list[Lead]:
    """Look for customers whose whole invoices waited in one queue."""
    return queued_invoices(*records)
