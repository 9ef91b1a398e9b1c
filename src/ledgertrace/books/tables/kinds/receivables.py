"""Receivables: ledgers of invoices, payments and credits, and listings of invoices with settlement dates."""

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.columns.money import is_listing
from ledgertrace.books.tables.kinds.kind import KindReader
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.specification import (
    DATES,
    MONEY,
    MONEY_FREE,
    MOVEMENT_ROLES,
    NOT_DATED,
    NOT_MOVED,
    NOT_NAMED,
    NOT_NUMBER,
    NOT_PARTY,
    HeaderRule,
    Specification,
)
from ledgertrace.books.tables.stages.open_items import SIFT, read_items
from ledgertrace.books.tables.stages.unposted import NEVER_POSTED
from ledgertrace.books.tables.table import Table

SPECIFICATION = Specification(
    Kind.RECEIVABLES,
    roles={
        **MOVEMENT_ROLES,
        "date": HeaderRule(
            "date",
            f"transaction date|=date|posting date|invoice date|issue date|{DATES}",
            f"{NOT_DATED} applied",
            "time",
        ),
        "amount": HeaderRule(
            "money",
            "local amount|amount|total|value|invoice amount|invoice total|invoice value|net",
            NOT_MOVED,
            "local currency iso transaction total original document",
        ),
        "debit": HeaderRule(
            "money", "debit|invoice", f"{NOT_MOVED} credit payment applied reference", MONEY_FREE
        ),
        "credit": HeaderRule(
            "money",
            "payment|receipt|received|credit|settled|applied amount",
            f"{NOT_MOVED} debit invoice reference document",
            MONEY_FREE + " received",
        ),
        "credit_note": HeaderRule(
            "money", "credit document|credit|adjustment", f"{NOT_MOVED} debit", MONEY_FREE, is_spare=True
        ),
        "discount": HeaderRule("money", "discount", "percent due", "rate amount payment"),
        "type": HeaderRule(
            "name", "transaction type|document type|type|entry type", "customer account payment tax"
        ),
        "party": HeaderRule(
            "name",
            "customer name|party name|customer|party|=name|account name|=company|=local",
            f"{NOT_PARTY} number user",
        ),
        "party_code": HeaderRule(
            "name",
            "customer number|party number|customer account|account|customer reference",
            NOT_NAMED + " ledger bank",
            "number account",
        ),
        "payer": HeaderRule("name", "payer", NOT_PARTY, "name"),
        "applied_to": HeaderRule(
            "text",
            "applied|invoice to|invoice payment|invoice settled|=to",
            NOT_NUMBER,
            "to number invoice document reference",
        ),
        "invoice": HeaderRule("text", "invoice number|invoice|invoice reference", NOT_NUMBER + " line"),
        "receipt": HeaderRule(
            "text",
            "receipt|payment number|payment reference|cheque|in number|in reference|in cheque",
            NOT_NUMBER,
            "number reference",
        ),
        "reference": HeaderRule(
            "text",
            "document|reference|=number|transaction number|entry",
            f"{NOT_NUMBER} customer vendor party account line step",
            "number reference",
        ),
        "due": HeaderRule("date", "due", "", "date payment invoice net"),
        "settled": HeaderRule(
            "date", "settled|payment|receipt|received|applied", "due planned number", "date"
        ),
    },
    needs={"date": {"date"}, "amount": MONEY, "party": {"party", "party_code"}},
    holders=("party", "party_code"),
    unposted=NEVER_POSTED,
)


def _layout(table: Table) -> Layout:
    columns = map_columns(table, SPECIFICATION)
    if "payer" in columns and not columns.keys() & SPECIFICATION.holders:
        columns["party"] = columns.pop("payer")
    if is_listing(table, columns, SPECIFICATION):
        return Layout("invoice listing", SPECIFICATION, columns)
    columns.pop("settled", None)
    return Layout("receivables ledger", SPECIFICATION, columns)


READER = KindReader(SPECIFICATION, _layout, sift=SIFT, build=(read_items,))
