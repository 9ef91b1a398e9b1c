"""Each format is one module whose `recognise` gives the plan for a table in that format, or else None."""

from dataclasses import replace

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.columns.mapping import complete_layout
from ledgertrace.books.tables.formats import (
    aicpa,
    business_central,
    datev,
    fec,
    gnucash,
    netsuite,
    odoo,
    plain_text,
    quickbooks,
    sage,
    sap,
    tally,
    wave,
    xero,
)
from ledgertrace.books.tables.formats.detection import kind_of
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds import READERS
from ledgertrace.books.tables.table import Table

# All of these hold journals. The first to recognise a table reads it.
FORMATS = (
    fec,
    datev,
    aicpa,
    sap,
    sage,
    business_central,
    xero,
    netsuite,
    quickbooks,
    gnucash,
    plain_text,
    tally,
    odoo,
    wave,
)


def plan_for(table: Table) -> Plan:
    """Decide how to read a table: as a vendor's format, or else by its headers and cells."""
    formats = FORMATS if table.settings.kind in (None, Kind.JOURNAL) else ()
    plan: Plan | None = next(filter(None, (module.recognise(table) for module in formats)), None)
    plan = plan or Plan(READERS[table.settings.kind or kind_of(table)].layout(table))
    return plan if plan.is_complete else replace(plan, layout=complete_layout(table, plan.layout))
