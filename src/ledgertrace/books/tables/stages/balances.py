"""What a statement's own balances prove: that no line is missing, and whether fees are charged on top."""

from dataclasses import replace

import polars as pl

from ledgertrace.books.completeness.report import Comparison, compare
from ledgertrace.books.tables.refusals import setting
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.stages import sifting
from ledgertrace.books.tables.stages.directions import balance_proofs
from ledgertrace.books.tables.stages.signs import AMOUNT, side_amount

_OPENING = (
    r"opening|beginning|start|previous|brought|b/?[fd]\b|anfang|begin|alter|vortrag|ancien|inicial|ini[tz]ial"
)


def keep_stated_balances(rows: Rows) -> Rows:
    """Keep a statement's opening and closing balances, before the rows that state them are dropped."""
    figure = rows.first_filled("balance", "amount", "credit", "debit")
    stated = rows.frame.filter(pl.col("reason") == sifting.BALANCE_ROW, figure.is_not_null())
    if not 0 < stated.height <= 2:  # pages and accounts that have their own are left to the running balance
        return rows
    is_opening = rows.any_matches(("label", *sifting.LABELS), _OPENING)
    # A bookkeeper brings a balance down on the debit side, where a bank would show an overdraft.
    is_debit = is_opening & rows.any_filled("debit") & ~rows.any_filled("balance")
    return replace(
        rows,
        balances=stated.select("line", figure=figure, is_opening=is_opening, is_debit=is_debit).sort(
            "is_opening"
        ),
    )


def check_stated_balances(rows: Rows) -> Rows:
    """Check that the movements lead from the opening balance to the closing one, where these enclose them."""
    if rows.balances is None or rows.balances["is_opening"].to_list() != [False, True]:
        return rows
    (line, closing), (first, opening) = rows.balances.select("line", "figure").rows()
    is_outside = ~pl.col("line").is_between(min(first, line), max(first, line))
    if rows.count(is_outside) or rows.frame.select("sheet", "account").n_unique() > 1:
        return rows
    net = int(rows.frame["amount"].sum())
    # A balance may be printed without its sign, in a column of debits or beside a mark.
    reached = [side * (sign * opening + net) for sign in (1, -1) for side in (1, -1)]
    found = closing if closing in reached else reached[0]
    return rows.with_checks(
        *compare("Opening and closing balances", [Comparison("closing balance", closing, found, line)])
    )


def charge_fees(rows: Rows) -> Rows:
    """Take a fee from its amount where the auditor or the balances say that it was charged on top."""
    if not rows.has("fee"):
        return rows
    fee, header = side_amount("fee"), rows.layout.columns["fee"]
    if rows.count(fee != 0) and "fee" not in rows.settings.columns:
        within, on_top = (
            rows.count((fee != 0) & (balance_proofs(rows, net) > 0)) for net in (AMOUNT, AMOUNT - fee)
        )
        if within > on_top:
            columns = {role: name for role, name in rows.layout.columns.items() if role != "fee"}
            return replace(rows, layout=replace(rows.layout, columns=columns))
        if within == on_top:
            cause = "may be part of the amount or charged on top of it, and no balance shows which"
            remedy = (
                f'Set {setting(rows.file, "columns", "fee")} to that header if it is on top, or else to "".'
            )
            rows.refuse(fee != 0, "fee", cause, remedy, ("columns", "fee"), (header, ""))
    rows = rows.with_row_check(
        fee != 0, "Fees", "note", "Lines whose fee is charged on top of the amount: {count}."
    )
    return rows.with_columns(amount=AMOUNT.fill_null(0) - fee)
