"""The search for lapping, from the customers' accounts to leads."""

from dataclasses import replace

import polars as pl

from ledgertrace.evidence.terms import search_term
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.deposits import banked_receipts
from ledgertrace.matching.reconciliation.payers import payers
from ledgertrace.matching.settlement import Settlement, settlement
from ledgertrace.schemes.lapping.banking import late_banking
from ledgertrace.schemes.lapping.chains import find_chains, queues
from ledgertrace.schemes.lapping.links import between_strangers
from ledgertrace.schemes.lapping.listing import dated_receipts, queued_invoices
from ledgertrace.schemes.lapping.payers import payer_links
from ledgertrace.schemes.lapping.priors import PRIORS
from ledgertrace.schemes.lapping.rings import find_ring
from ledgertrace.schemes.lapping.schedule import trace
from ledgertrace.schemes.lapping.splits import split_links, with_manner
from ledgertrace.schemes.scheme import CannotTestError, Lead, Search
from ledgertrace.wording import counted

_PAID_FOR = "Another party has paid its account from the start, as a parent or an insurer does."
_INSTALMENTS = "It pays its invoices in equal instalments, which leave nothing to cover."


def search(ledger: Ledger) -> Search:
    """Trace receipts that were credited to the wrong customers, and look for backlogs and late banking."""
    accounts, receipts = settlement(ledger), banked_receipts(ledger)
    payments = _payments(ledger, accounts)
    customers = payments["customer"].n_unique()
    if customers < 2 and receipts.is_empty():
        raise CannotTestError("fewer than two customers have payments posted to their accounts")
    identities, paid_for = payer_links(payments)
    traced = _traced(accounts, payments, identities) if customers > 1 else []
    dated = dated_receipts(accounts)
    queued = [] if dated is None else queued_invoices(accounts, dated)
    allowance = search_term((3 if receipts.height else 1) + (dated is not None), "forms of lapping")
    leads = [
        replace(lead, terms=(*lead.terms, allowance)) for lead in (*traced, *queued, *late_banking(receipts))
    ]

    in_parts = (
        payments.group_by("customer").agg(pl.col("parts").is_not_null().mean()).filter(pl.col("parts") > 0.5)
    )
    cleared = {accounts.names[customer]: _INSTALMENTS for customer in in_parts["customer"].sort()}
    cleared |= {accounts.names[customer]: _PAID_FOR for customer in paid_for}
    return Search(f"{counted(customers, 'customer')} and {counted(len(payments), 'payment')}", leads, cleared)


def _payments(ledger: Ledger, accounts: Settlement) -> pl.DataFrame:
    """Number the payments as pieces, each with its `receipt` and whom it was `paid_by`."""
    banked = ledger.movements.select("entry", "party", "amount", "account_class")
    banked = banked.filter(pl.col("amount") > 0, account_class="cash").select("entry", banked="party")
    payments = accounts.payments.join(
        banked.unique("entry", keep="none"), on="entry", how="left", maintain_order="left"
    ).join(
        payers(ledger).select("id", "bank_id", at_bank="payer"), on="id", how="left", maintain_order="left"
    )
    number = pl.coalesce("cheque", pl.when(pl.col("book") == "journal").then(pl.col("entry").cast(pl.String)))
    payments = payments.with_columns(
        paid_by=pl.coalesce("payer", "at_bank", "banked").to_physical().cast(pl.UInt32),
        receipt=pl.when(number.is_not_null()).then(pl.col("id").min().over("date", number)),
    )
    return with_manner(accounts, payments).drop("payer", "at_bank", "banked").with_row_index("piece")


def _traced(accounts: Settlement, payments: pl.DataFrame, identities: pl.DataFrame) -> list[Lead]:
    links = (
        pl.concat([split_links(accounts, payments), identities]) if payments["short"].any() else identities
    )
    if len(links) < PRIORS.fewest_links:
        return []
    links = between_strangers(links, payments, accounts.names)
    links = links.sort("date", "trial", "payer", "basis", "odds", "invoice").with_row_index("link")
    links, members = queues(links, payments)
    # Each link of a chain may show by its amounts or by its payer, so each has half of the prior.
    shared = links.with_columns(pl.col("odds") / 2) if identities.height else links
    chains, chained = find_chains(shared, members)
    if not chains and len(chained) < PRIORS.fewest_links:
        return []
    ring = find_ring(links, payments, chains, chained)
    if len(ring.links) < PRIORS.fewest_links:
        return []
    schedule = trace(ring.links, payments, accounts)
    parties = {name for step in schedule for name in (step.source, step.target) if name}
    is_whole = payments["whole"].gather(ring.links["pieces"].explode())
    form = "whole-cheques" if 2 * is_whole.sum() > len(is_whole) else "split-cheques"
    return [Lead(form, tuple(sorted(parties)), schedule, ring.terms)]
