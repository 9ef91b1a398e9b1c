"""The journal, the receivables ledger or the bank statements of a firm that trades."""

import polars as pl

from ledgertrace.books.book import Kind, conform
from ledgertrace.simulate.daybook import Daybook
from ledgertrace.simulate.honest.financing import run_financing
from ledgertrace.simulate.honest.firm import WARM_UP_DAYS, Firm
from ledgertrace.simulate.honest.passed_on import pass_costs_on
from ledgertrace.simulate.honest.period_close import run_period_close
from ledgertrace.simulate.honest.purchases import buy
from ledgertrace.simulate.honest.routines import run_routines
from ledgertrace.simulate.honest.sales import post_sales, sell

_BILLS_PER_INVOICE = 0.5
_SUPPLIERS_PER_CUSTOMER = 0.5
_FEWEST_INVOICES = 40


def _invoices_for(firm: Firm, lines: int) -> int:
    """Work out how many invoices, warm-up included, give a book about so many lines."""
    lines_each = {
        Kind.JOURNAL: 6.1 + (firm.tax_rate > 0) + 1.25 * firm.keeps_stock,
        Kind.RECEIVABLES: 2.25,
        Kind.BANK: 1.3,
    }[firm.kind]
    return max(round(lines / lines_each * (1 + WARM_UP_DAYS / firm.span.length)), _FEWEST_INVOICES)


def receivables(firm: Firm, lines: int, customers: int, layout: str) -> pl.DataFrame:
    """Give a receivables ledger. A listing has one payment for each invoice, and none for older invoices."""
    ledger = sell(firm, _invoices_for(firm, lines), customers, part_payments=layout != "listing")
    ledger = ledger.filter(pl.col("date").is_between(firm.span.first, firm.span.last))
    if layout == "listing":
        ledger = ledger.filter((pl.col("type") == "invoice").any().over("reference")).drop("user")
    if layout == "receipts":
        ledger = ledger.with_columns(receipt="R" + (pl.col("receipt_id") + 100_000).cast(pl.String))
    if layout != "receipts" or firm.chance(0.7):
        ledger = ledger.drop("payer")
    return conform(ledger, Kind.RECEIVABLES)


def trade(firm: Firm, lines: int, customers: int, *, routines: bool = True) -> None:
    """Fill a new daybook with the firm's sales and purchases, and its routines."""
    firm.daybook = Daybook()
    invoices = _invoices_for(firm, lines)
    sales = sell(firm, invoices, customers)
    post_sales(firm, sales)
    buy(firm, round(invoices * _BILLS_PER_INVOICE), round(customers * _SUPPLIERS_PER_CUSTOMER), sales)
    if routines:
        turnover = 1.5 * invoices * 30 / (firm.span.length + WARM_UP_DAYS)  # a month's, in middling invoices
        run_routines(firm, turnover)
        run_period_close(firm, turnover)
        pass_costs_on(firm)
        run_financing(firm, turnover)


def journal(firm: Firm) -> pl.DataFrame:
    """Give the daybook as a journal, with the user who keys each type of entry."""
    lines = firm.daybook.journal(firm.span, firm.chart.values(), firm["transit"])
    desks = {"Invoice": "billing", "Receipt": "ar1", "Credit note": "ar2", "Bill": "ap1", "Payment": "ap2"}
    user = pl.col("memo").replace_strict(desks, default="gl1")
    return conform(lines.with_columns(user=user), Kind.JOURNAL)
