"""Each format is one module whose `recognise` gives the layout of a table in that format, or else None."""

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.formats import (
    aicpa,
    business_central,
    datev,
    fec,
    flat,
    netsuite,
    quickbooks,
    sage,
    sap,
    xero,
)
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.table import Table

# All of these hold journals. The first to recognise a table reads it.
FORMATS = (fec, datev, aicpa, sap, sage, business_central, xero, netsuite, quickbooks)


def layout_of(table: Table) -> Layout:
    """Decide how to read a table."""
    if table.settings.kind in (None, Kind.JOURNAL):
        for module in FORMATS:
            layout: Layout | None = module.recognise(table)
            if layout:
                return layout if layout.is_complete else flat.completed(table, layout)
    return flat.recognise(table)
