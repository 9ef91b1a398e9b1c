"""Tell dated records from the rows around them: headings, totals and balances."""

import re

import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.tables.headings import CODED, LABELLED, heading_name
from ledgertrace.books.tables.loading import BLANK_ROW, REPEATED_HEADER
from ledgertrace.books.tables.numbers import Shape
from ledgertrace.books.tables.rows import IS_ODD, IS_RECORD, Rows
from ledgertrace.books.tables.stages.totals import TOTAL_ROW, check_totals
from ledgertrace.books.tables.words import BALANCE, TOTAL

TEXT_ROW, BALANCE_ROW = "heading or remark", "opening or closing balance"
_LAST_FIGURE = r" [-(]?\p{Sc}?(0|[\d,.]+[.,]\d\d?)[-)]?$"
# A grouped list opens each group with its name, its count and its sums.
_GROUP = r"^[^()]+ \(\d+\)( -?[\d.]+)+$"
# A heading or footer has fewer filled cells than this.
LEAST_RECORD_CELLS = 4
# The roles in which a dated row may say that it is a total or a balance.
LABELS = ("memo", "party", "payee", "account", "type", "entry", "reference", "invoice")
ONLY_BALANCE = (
    rf"^\W*(?:to |by )?(?:{BALANCE}|kontostand)(?: (?:brought|carried) forward| [bc]/?[fd])?"
    r"(?: (?:from|to) (?:the )?(?:previous|next|last) (?:page|statement|period|month|year))?[\W\d]*$"
)

_SUMS = (
    r"^\W*((sub|grand|daily|page)[ -]?totals?|totals? (debits?|credits?|deposits|withdrawals|"
    r"payments|receipts|"
    r"(money |paid )?(in|out))|(debit|credit) turnover)\W*$|^totals? (for|of) "
)
# A firm may be called Total, and a ledger may post "Turnover", so these count only where they add up.
_MAYBE_SUMS = r"^\W*(totals?|turnover|summe|ums[aä]tze?|obrat|obroty|apyvarta|omsättning)\b"


def figures(rows: Rows) -> list[str]:
    """List the roles that make a row a record. A balance alone does not."""
    return [role for role in rows.roles("money", "number") if role != "balance"]


def all_blank(roles: list[str]) -> pl.Expr:
    """Tell where some columns of numbers are all blank."""
    return pl.all_horizontal(pl.col(f"{role} shape") == Shape.BLANK for role in roles)


def fill_down(rows: Rows) -> Rows:
    """Repeat an account or a customer that is given only at the top of its group."""
    roles = rows.present(*rows.layout.specification.holders)
    if not roles or not rows.frame[roles[0]].has_nulls():
        return rows
    is_blank = pl.col(roles[0]).is_null()
    is_headed = pl.col(roles[0]).forward_fill().filter(~IS_ODD).is_not_null().all()
    is_once = ~pl.col(roles[0]).filter(~IS_ODD).drop_nulls().is_duplicated().any()
    is_rare = rows.frame.select(is_blank.filter(~IS_ODD).mean() > 0.5).item()
    if not is_rare or not rows.frame.select(is_headed & is_once).item():
        return rows
    top = pl.when(~is_blank).then(pl.int_range(pl.len())).forward_fill()
    filled = {role: pl.coalesce(role, pl.col(role).gather(top)) for role in roles}
    return rows.with_columns(**filled, **{"is grouped": pl.lit(True)})


def sift_undated_rows(rows: Rows) -> Rows:
    """Sort the rows that lack a date into balances, totals and text, unless marked `is posted`."""
    if not rows.frame["label"].count():
        return rows
    has_figure, is_posted = rows.any_filled(*figures(rows)), rows.first_filled("is posted").fill_null(False)
    numbers = pl.sum_horizontal(0, *(pl.col(role).is_not_null() for role in rows.roles("money", "number")))
    is_bare = IS_ODD & ~is_posted
    if _has_labelled_headings(rows):  # these may hold a balance, and many cells
        rows = rows.leaving_out(rows.matches("label", LABELLED), TEXT_ROW)
    is_full = pl.col("filled") >= LEAST_RECORD_CELLS
    is_balance = rows.matches("label", rf"{BALANCE}|^\W*(opening|closing)\W+(\d|opening)")
    rows = rows.leaving_out(is_bare & is_balance & ((numbers > 0) | is_full), BALANCE_ROW)
    if "entry" not in rows.layout.specification.roles:
        rows = rows.leaving_out(is_bare & rows.matches("label", _GROUP), TEXT_ROW)
    is_total = rows.matches("label", TOTAL) | (pl.col("filled") == numbers)
    rows = rows.leaving_out(is_bare & has_figure & is_total, TOTAL_ROW)
    return sift_text_rows(rows, IS_ODD & ~has_figure & ~(is_posted & (pl.col("filled") > 1)))


def sift_text_rows(rows: Rows, is_text: pl.Expr) -> Rows:
    """Leave out headings and remarks, and report any with so many cells that it may be a damaged record."""
    if not rows.has("date"):  # the row is odd because of its amount, which is judged later
        is_text &= pl.col("filled") < LEAST_RECORD_CELLS
    if rows.layout.heading:
        rows = _apply_headings(rows, rows.layout.heading, is_text)
    gap = "Rows with several filled cells but no date or amount that can be read: {count}."
    rows = rows.leaving_out(is_text & (pl.col("filled") >= LEAST_RECORD_CELLS), "no date or amount", gap)
    return rows.leaving_out(is_text, TEXT_ROW)


def _has_labelled_headings(rows: Rows) -> bool:
    return bool(rows.layout.heading and re.match(LABELLED, rows.tables[0].first_heading))


def _apply_headings(rows: Rows, role: str, is_text: pl.Expr) -> Rows:
    """Give each row the last heading above it. The titles and numbers of pages are not headings."""
    titles = [title for table in rows.tables for title in table.titles]
    is_heading = is_text & (pl.col("filled") <= 2) & IS_RECORD
    is_heading &= ~pl.col("label").is_in(titles) & ~rows.matches("label", rf"^\W*(page|seite) \d|^{BALANCE}")
    if rows.has("memo"):  # a description that has wrapped to a line of its own
        is_header = pl.col("reason").eq_missing(REPEATED_HEADER)
        is_over_header = (
            pl.when(pl.col("reason").ne_missing(BLANK_ROW)).then(is_header).backward_fill().shift(-1)
        )
        is_heading &= pl.col("memo").is_null() | (rows.matches("label", CODED) & is_over_header)
    if role not in rows.layout.specification.needs:  # on a statement, "Pending" and "Posted" are not accounts
        is_heading &= rows.matches("label", r"\d{3}")
    # A second cell may be the opening balance.
    text = pl.col("label").cast(pl.String)
    label = pl.when(pl.col("filled") == 2).then(text.str.replace(_LAST_FIGURE, "")).otherwise(text)
    heading: pl.Expr = pl.when(is_heading).then(label.str.replace(rf"(?i) \({BALANCE}.*", ""))
    if _has_labelled_headings(rows):
        heading = pl.when(rows.matches("label", LABELLED)).then(text)
    if above := {table.grid.sheet or "": table.heading_above for table in rows.tables if table.heading_above}:
        sheet = pl.col("sheet").cast(pl.String).fill_null("")
        heading = heading.fill_null(
            pl.when(sheet.is_first_distinct()).then(sheet.replace_strict(above, default=None))
        )
    name = heading_name(heading, with_code=role != "party").cast(NAME)
    return rows.with_columns(**{role: name.forward_fill()})


def sift_dated_summaries(rows: Rows) -> Rows:
    """Find the totals and balances that carry a date, in a book whose rows are single movements."""
    money = figures(rows)
    if rows.has("balance"):
        rows = rows.leaving_out(pl.col("balance").is_not_null() & all_blank(money), BALANCE_ROW)
    is_summary = rows.frame.select(
        rows.any_matches(LABELS, f"{ONLY_BALANCE}|{_SUMS}|{_MAYBE_SUMS}")
    ).to_series()
    if not is_summary.any():
        return rows
    few = rows.with_frame(rows.frame.with_row_index("row").filter(is_summary))

    def saying(pattern: str) -> pl.Expr:
        return pl.int_range(pl.len()).is_in(
            few.frame.filter(few.any_matches(LABELS, pattern))["row"].implode()
        )

    rows = rows.leaving_out(saying(ONLY_BALANCE), BALANCE_ROW).leaving_out(saying(_SUMS), TOTAL_ROW)
    rows, may_sum = rows.with_columns(may_sum=saying(_MAYBE_SUMS)), pl.col("may_sum")
    for role in money if rows.count(may_sum) else ():
        counted = pl.when(IS_RECORD & ~may_sum).then(role).fill_null(0)
        parts = [counted, counted.clip(lower_bound=0), counted.clip(upper_bound=0)]
        groups = [
            pl.struct(group) for side in ([], ["side"]) if (group := rows.present("sheet", "account", *side))
        ]
        adds_up = pl.any_horizontal(
            (pl.col(role).abs() == part.sum().over(group).abs()) & (pl.col(role) != 0)
            for part in parts
            for group in groups
        )
        rows = rows.leaving_out(may_sum & adds_up, TOTAL_ROW)
    return rows.without("may_sum")


def refuse_unread_numbers(rows: Rows) -> Rows:
    """Refuse a record whose figure cannot be read."""
    for role in rows.roles("money", "number"):
        rows.refuse(
            pl.col(f"{role} shape") == Shape.UNREADABLE,
            role,
            "cannot be read as a number",
            "Correct the cell or export the file again. If it is a formula, open and save the workbook in "
            "Excel, which calculates it.",
        )
    return rows


def settle_amounts(rows: Rows) -> Rows:
    """Deal with amounts that are unreadable or blank, and compare the rest with the file's totals."""
    rows, money = refuse_unread_numbers(rows), figures(rows)
    if not money:  # a table of documents' headers
        return rows
    is_blank = all_blank(money) & IS_RECORD
    if 0 < rows.count(is_blank) == rows.count(IS_RECORD):
        rows.refuse(
            is_blank, money[0], "is blank, as every amount is", "Export the file again with its amounts."
        )
    if "entry" in rows.layout.specification.roles and rows.has("debit"):
        # Reports print a line of zero with both sides empty. A lost amount unbalances its entry.
        detail = "Lines with neither a debit nor a credit: {count}."
        rows = rows.with_row_check(is_blank, "Lines with no amount", "note", detail)
    else:
        rows = rows.leaving_out(
            is_blank, "no amount", "Rows that have no amount, and are not tested: {count}."
        )
    return check_totals(rows, money)
