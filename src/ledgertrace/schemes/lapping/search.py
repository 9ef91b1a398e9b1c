"""The search for lapping, from the customers' accounts to leads."""

from dataclasses import replace

import numpy as np

from ledgertrace.evidence.terms import search_term
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.deposits import banked_receipts
from ledgertrace.matching.settlement import Settlement, settlement
from ledgertrace.schemes.lapping.banking import late_banking
from ledgertrace.schemes.lapping.listing import dated_receipts, queued_invoices
from ledgertrace.schemes.lapping.payers import payer_links
from ledgertrace.schemes.lapping.payments import WHOLE, Payments, payments_of
from ledgertrace.schemes.lapping.rings import LappingRing, find_rings
from ledgertrace.schemes.lapping.schedule import trace
from ledgertrace.schemes.scheme import CannotTestError, Lead, Search
from ledgertrace.wording import counted

_PAID_FOR = "Another party has paid its account from the start, as a parent or an insurer does."
_INSTALMENTS = "It pays its invoices in equal instalments, which leave nothing to cover."


def search(ledger: Ledger) -> Search:
    """Trace receipts that were credited to the wrong customers, and look for backlogs and late banking."""
    accounts, receipts = settlement(ledger), banked_receipts(ledger)
    paid = payments_of(ledger, accounts)
    customers = int(paid.is_customer.sum())
    if customers < 2 and receipts.is_empty():
        raise CannotTestError("fewer than two customers have payments posted to their accounts")
    in_parts = np.flatnonzero(np.bincount(paid.customer, np.where(paid.parts, 1, -1)) > 0)
    cleared = {accounts.names[customer]: _INSTALMENTS for customer in in_parts}

    leads = []
    if customers > 1:
        identities, paid_for = payer_links(accounts, paid)
        cleared |= {accounts.names[customer]: _PAID_FOR for customer in paid_for}
        leads += [_traced(ring, accounts, paid) for ring in find_rings(accounts, paid, identities)]
    if (dated := dated_receipts(accounts)) is not None:
        leads += queued_invoices(accounts, dated)
    allowance = search_term((3 if receipts.height else 1) + (dated is not None), "forms of lapping")
    leads = [replace(lead, terms=(*lead.terms, allowance)) for lead in (*leads, *late_banking(receipts))]
    return Search(f"{counted(customers, 'customer')} and {counted(len(paid.day), 'payment')}", leads, cleared)


def _traced(ring: LappingRing, accounts: Settlement, paid: Payments) -> Lead:
    schedule = trace(ring.links, paid, accounts)
    parties = {name for step in schedule for name in (step.source, step.target) if name}
    form = "whole-cheques" if (paid.manner[ring.links.pieces] == WHOLE).mean() > 0.5 else "split-cheques"
    return Lead(form, tuple(sorted(parties)), schedule, ring.terms)
