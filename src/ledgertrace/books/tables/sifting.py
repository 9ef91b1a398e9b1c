"""Tell records from the rows around them: headings, totals, balances, and rows that lack a date."""

import polars as pl

from ledgertrace.books.book import NAME, Kind
from ledgertrace.books.tables.dates import PLACEHOLDER
from ledgertrace.books.tables.kinds.signs import size
from ledgertrace.books.tables.numbers import Shape
from ledgertrace.books.tables.refusals import quote, setting
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.totals import TOTAL_ROW, check_totals
from ledgertrace.books.tables.words import BALANCE, ONLY_TOTAL, TOTAL

TEXT_ROW, BALANCE_ROW = "heading or remark", "opening or closing balance"
# A heading or footer has fewer filled cells than this.
LEAST_RECORD_CELLS = 4
# When this share of a statement's lines has no date, it gives each day's date once.
LEAST_UNDATED_SHARE = 0.1

_HOLDERS = {
    Kind.JOURNAL: ("account", "account_name"),
    Kind.BANK: ("account",),
    Kind.RECEIVABLES: ("party", "party_code"),
}
_IS_ODD = pl.col("label").is_not_null()


def sift(rows: Rows) -> None:
    """Leave only records in the frame, and refuse any whose date or amount cannot be read."""
    figures = [role for role in rows.roles("money", "number") if role != "balance"]
    is_grouped = _fill_down(rows)
    if rows.frame["label"].count():
        _sift_odd_rows(rows, figures, pl.lit(False) if is_grouped else _is_posted(rows))
    if rows.has("date"):
        _sift_dated_rows(rows, figures)
        _settle_dates(rows)
    for role in rows.roles("money", "number"):
        rows.refuse(
            pl.col(f"{role} shape") == Shape.UNREADABLE,
            role,
            "cannot be read as a number",
            "Correct the cell or export the file again. If it is a formula, open and save the workbook in "
            "Excel, which calculates it.",
        )
    if money := [role for role in rows.roles("money") if role != "balance"]:
        _sift_blank_amounts(rows, money)
        check_totals(rows, money)
    elif rows.layout.kind is Kind.SERIES:
        rows.leave_out(_all_blank(figures), "no figure")
    elif rows.layout.kind is Kind.EVENTS:
        if rows.has("party"):
            rows.leave_out(pl.col("state").is_null() & rows.says("party", ONLY_TOTAL), TOTAL_ROW)
            rows.leave_out(pl.col("state").is_null() & pl.col("party").is_null(), TEXT_ROW)
        rows.leave_out(pl.col("state").is_null(), "no state", "Events that have no state: {count}.")
    rows.drop_left_out()


def _any_filled(roles: list[str]) -> pl.Expr:
    return pl.any_horizontal(False, *(pl.col(role).is_not_null() for role in roles))


def _fill_down(rows: Rows) -> bool:
    """Repeat an account or a customer that is given only at the top of its group, and tell if one was."""
    roles = [role for role in _HOLDERS.get(rows.layout.kind, ()) if rows.has(role)]
    if not roles or not rows.frame[roles[0]].has_nulls():
        return False
    is_blank = pl.col(roles[0]).is_null()
    is_headed = pl.col(roles[0]).forward_fill().filter(~_IS_ODD).is_not_null().all()
    is_once = ~pl.col(roles[0]).filter(~_IS_ODD).drop_nulls().is_duplicated().any()
    is_rare = rows.frame.select(is_blank.filter(~_IS_ODD).mean() > 0.5).item()
    if not is_rare or not rows.frame.select(is_headed & is_once).item():
        return False
    top = pl.when(~is_blank).then(pl.int_range(pl.len())).forward_fill()
    rows.set(**{role: pl.coalesce(role, pl.col(role).gather(top)) for role in roles})
    return True


def _sift_odd_rows(rows: Rows, figures: list[str], is_posted: pl.Expr) -> None:
    if rows.layout.kind is Kind.EVENTS:
        figures = ["state"]
    has_figure = _any_filled(figures)
    numbers = pl.sum_horizontal(0, *(pl.col(role).is_not_null() for role in rows.roles("money", "number")))
    is_bare = _IS_ODD & ~is_posted
    rows.leave_out(is_bare & rows.says("label", BALANCE) & (numbers > 0), BALANCE_ROW)
    is_unlabelled = (pl.col("filled") == numbers) & (rows.layout.kind is not Kind.EVENTS)
    rows.leave_out(is_bare & has_figure & (rows.says("label", TOTAL) | is_unlabelled), TOTAL_ROW)
    if rows.layout.kind is Kind.SERIES and rows.has("date unread"):
        rows.leave_out(pl.col("date unread") & ~rows.says("label", r"^\S*\d"), "summary row")
    if rows.layout.kind is Kind.EVENTS:
        has_figure &= _any_filled([role for role in ("party",) if rows.has(role)]) | (pl.col("filled") > 1)
    is_text = _IS_ODD & ~has_figure & ~(is_posted & (pl.col("filled") > 1))
    if not rows.has("date"):  # the row is odd because of its amount, which is judged later
        is_text &= pl.col("filled") < LEAST_RECORD_CELLS
    if rows.layout.heading:
        _apply_headings(rows, rows.layout.heading, is_text)
    gap = "Rows with several filled cells but no date or amount that can be read: {count}."
    rows.leave_out(is_text & (pl.col("filled") >= LEAST_RECORD_CELLS), "no date or amount", gap)
    rows.leave_out(is_text, TEXT_ROW)
    if rows.has("date"):
        _continue_dates(rows)


def _is_posted(rows: Rows) -> pl.Expr:
    """Tell a journal's line that has no date because it continues an entry. Its memo may say anything."""
    if rows.layout.kind is not Kind.JOURNAL or not rows.has("account"):
        return pl.lit(False)
    is_total = pl.any_horizontal(
        rows.says(role, rf"^\W*{TOTAL}") for role in ("account", "entry") if rows.has(role)
    )
    is_posted = pl.col("account").is_not_null() & ~is_total & ~rows.first("date unread").fill_null(False)
    if rows.has("side") or not rows.has("date") or not rows.frame.select((is_posted & _IS_ODD).any()).item():
        return is_posted
    # An account's subtotals and balances name the account too, but do not balance the line above them.
    net = pl.col("amount") if rows.has("amount") else size("debit") - size("credit")
    runs = rows.frame.select(run=(~_IS_ODD).cum_sum(), net=net, is_odd=_IS_ODD, is_line=is_posted | ~_IS_ODD)
    nets = runs.filter("is_line").group_by("run").agg(pl.sum("net"), pl.any("is_odd")).filter("is_odd")["net"]
    if 2 * (nets == 0).sum() > len(nets):
        return is_posted
    is_numbered = _any_filled([role for role in ("entry", "reference") if rows.has(role)])
    rows.set(**{"is summary": _IS_ODD & ~is_numbered})
    return is_posted & is_numbered


def _apply_headings(rows: Rows, role: str, is_text: pl.Expr) -> None:
    """Give each row the last heading above it. The titles and numbers of pages are not headings."""
    titles = [title for table in rows.tables for title in table.titles]
    is_heading = is_text & (pl.col("filled") <= 2) & pl.col("reason").is_null()
    is_heading &= ~pl.col("label").is_in(titles) & ~rows.says("label", rf"^\W*(page|seite) \d|^{BALANCE}")
    if rows.has("memo"):  # a description that has wrapped to a line of its own
        is_heading &= pl.col("memo").is_null()
    if rows.layout.kind is Kind.BANK:  # "Pending" and "Posted" are not accounts
        is_heading &= rows.says("label", r"\d{3}")
    rows.set(**{role: pl.when(is_heading).then(pl.col("label")).forward_fill().cast(pl.String).cast(NAME)})


def _continue_dates(rows: Rows) -> None:
    """Fill in the fields that a report gives only on the first line of an entry or a day."""
    is_record = pl.col("reason").is_null()
    is_blank = is_record & _IS_ODD & ~rows.first("date unread").fill_null(False)
    is_blank &= ~rows.first("is summary").fill_null(False)
    blanks, records = rows.frame.select(blank=is_blank.sum(), records=is_record.sum()).row(0)
    if not blanks or rows.layout.kind not in (Kind.JOURNAL, Kind.BANK):
        return
    continues = is_blank & (blanks >= LEAST_UNDATED_SHARE * records)
    is_first = is_record & ~_IS_ODD
    roles = ["date"]
    if rows.layout.kind is Kind.JOURNAL:
        roles += [
            role
            for role in ("entry", "reference", "cheque", "journal", "entry_type", "company", "user")
            if rows.has(role)
        ]
        if not rows.has("entry") and blanks >= LEAST_UNDATED_SHARE * records:
            rows.set(run=is_first.cum_sum())
    start = pl.when(is_first).then(pl.int_range(pl.len())).forward_fill()
    if rows.has("entry"):
        continues &= pl.col("entry").is_null() | (pl.col("entry") == pl.col("entry").gather(start))
    rows.set(
        **{role: pl.coalesce(role, pl.when(continues).then(pl.col(role).gather(start))) for role in roles}
    )
    if rows.has("entry"):
        of_entry = pl.when(pl.col("entry").is_not_null() & is_blank).then(pl.col("date").min().over("entry"))
        rows.set(date=pl.coalesce("date", of_entry))


def _sift_dated_rows(rows: Rows, figures: list[str]) -> None:
    """Find totals and balances that carry a date. A firm may be called Total, so the rest must agree."""
    kind = rows.layout.kind
    labels = [role for role in ("memo", "party", "account", "type", "entry", "reference") if rows.has(role)]
    if kind in (Kind.SERIES, Kind.EVENTS) or not labels:
        return

    def any_says(pattern: str) -> pl.Expr:
        return pl.any_horizontal(rows.says(role, pattern) for role in labels)

    if kind is Kind.JOURNAL:
        if rows.has("account") and rows.frame["account"].has_nulls():
            is_bare = pl.col("account").is_null()
            rows.leave_out(is_bare & ~_any_filled(figures), TEXT_ROW)
            rows.leave_out(is_bare & any_says(ONLY_TOTAL), TOTAL_ROW)
        if rows.layout.heading == "account" or not rows.has("entry"):
            rows.leave_out(any_says(f"^{BALANCE}") & ~_any_filled(figures), BALANCE_ROW)
        return
    if rows.has("balance"):
        rows.leave_out(
            ~_any_filled(figures) & pl.col("balance").is_not_null() & _all_blank(figures), BALANCE_ROW
        )
    if kind is Kind.BANK:
        rows.leave_out(any_says(rf"^\W*{BALANCE}[\W\d]*$"), BALANCE_ROW)
    rows.leave_out(any_says(r"^\W*(sub|grand|daily|page)[ -]?totals?\W*$|^totals? (for|of) "), TOTAL_ROW)


def _all_blank(roles: list[str]) -> pl.Expr:
    return pl.all_horizontal(pl.col(f"{role} shape") == Shape.BLANK for role in roles)


def _settle_dates(rows: Rows) -> None:
    order = f" in the {rows.date_order} order of the file" if rows.date_order else ""
    for role in rows.roles("date"):
        if role != "other_date" and rows.has(f"{role} unread"):
            remedy = f"Correct the cell, or name another column with {setting(rows.file, 'columns', role)}."
            rows.refuse(pl.col(f"{role} unread"), role, f"cannot be read as a date{order}", remedy)
    is_record, is_placeholder = pl.col("reason").is_null(), pl.col("date") == PLACEHOLDER
    placeholders, records = rows.frame.select(
        (is_placeholder & is_record).sum(), records=is_record.sum()
    ).row(0)
    other = next((role for role in ("other_date", "value_date") if role in rows.layout.columns), None)
    if placeholders:
        detail, is_marked = (
            "Rows with a placeholder such as 1900-01-01 for a date: {count}.",
            is_placeholder & is_record,
        )
        # When most dates are placeholders, the rest of that column cannot be trusted either.
        are_most = 2 * placeholders > records
        if other:
            detail += (
                f" {'All rows' if are_most else 'They'} are dated from {quote(rows.layout.columns[other])}."
            )
        rows.report(is_marked, "Placeholder dates", "gap", detail)
        if other:
            is_replaced = (is_placeholder | are_most) & (pl.col(other) != PLACEHOLDER)
            rows.set(date=pl.when(is_replaced).then(other).otherwise("date"))
    for role in rows.roles("date"):
        if rows.frame[role].min() == PLACEHOLDER:
            rows.set(**{role: pl.when(pl.col(role) != PLACEHOLDER).then(role)})
    if not rows.has("step"):
        rows.leave_out(
            pl.col("date").is_null(), "no date", "Rows that have no date, and are not tested: {count}."
        )


def _sift_blank_amounts(rows: Rows, money: list[str]) -> None:
    is_record = pl.col("reason").is_null()
    is_blank = _all_blank(money) & is_record
    blanks, records = rows.frame.select(blanks=is_blank.sum(), records=is_record.sum()).row(0)
    if blanks and blanks == records:
        rows.refuse(
            is_blank, money[0], "is blank, as every amount is", "Export the file again with its amounts."
        )
    if rows.layout.kind is Kind.JOURNAL and rows.has("debit"):
        # Reports print a line of zero with both sides empty. A lost amount unbalances its entry.
        rows.report(
            is_blank, "Lines with no amount", "note", "Lines with neither a debit nor a credit: {count}."
        )
    else:
        rows.leave_out(is_blank, "no amount", "Rows that have no amount, and are not tested: {count}.")
