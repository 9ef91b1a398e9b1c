"""What ageings and trial balances share: rows that are known by name, and dates that stand in titles."""

import re
from datetime import date

import polars as pl

from ledgertrace.books.tables.dates import find_date, possible_dates
from ledgertrace.books.tables.numbers import Shape
from ledgertrace.books.tables.refusals import quote, setting
from ledgertrace.books.tables.rows import IS_RECORD, Rows
from ledgertrace.books.tables.stages.dating import refuse_unread_dates
from ledgertrace.books.tables.stages.sifting import TEXT_ROW, refuse_unread_numbers
from ledgertrace.books.tables.stages.totals import TOTAL_ROW, check_totals
from ledgertrace.books.tables.table import Table
from ledgertrace.books.tables.words import ONLY_TOTAL, TOTAL

_AS_OF = r"\b(?:as (?:of|at|on)|ended|ending|period|stichtag|per|zum|au|al)\b"
_PRINTED = re.compile(r"(?i)\b(printed|generated|run|created|exported|prepared)\b.*|.*\d:\d\d.*")
_SECTION_TOTAL = (
    r"^\W*total\W+((current|fixed|other|net|and|long.term|operating|all|accounts?|aged|report)\W+)*"
    r"(assets|liabilit|equity|income|revenue|expenses|cost of|receivables?|payables?|"
    r"balances?|due|outstanding|"
    r"debtors|customers|a/?r\b)"
)


def sift_report(rows: Rows) -> Rows:
    """Leave out headings and totals, give each row its holder and its date, and check the totals."""
    money, holders = rows.roles("money"), rows.present(*rows.layout.specification.holders)
    if indents := [role for role in rows.layout.columns if role.startswith("indent ")]:
        rows = rows.with_columns(**{holders[-1]: pl.coalesce(holders[-1], *indents)})
    has_figure = rows.any_filled(*money)
    is_spoilt = pl.any_horizontal(pl.col(f"{role} shape") == Shape.UNREADABLE for role in money)
    rows = _date_rows(rows, ~has_figure)
    rows = rows.leaving_out(
        rows.matches("label", r"^\W*(percent|%)|^[^\p{L}]*%[^\p{L}]*$"), "row of percentages"
    )
    is_named, is_item = rows.any_filled(*holders), rows.any_filled("reference", "other_date", "bucket")
    has_digits = rows.matches("label", r"\d") | rows.matches("label", "#|=")
    rows = rows.leaving_out(~has_figure & ~(is_spoilt & is_named & has_digits), TEXT_ROW)
    is_total = rows.any_matches(holders, f"{ONLY_TOTAL}|{_SECTION_TOTAL}") | (~is_named & ~is_item)
    if not rows.count(IS_RECORD & ~is_total):
        role = rows.layout.specification.holders[0]
        remedy = f"Export that column too, or name it with {setting(rows.file, 'columns', role)}."
        raise rows.error(
            f"no row with a balance names its {role}", remedy, ("columns", role), rows.tables[0].columns
        )
    may_total = rows.matches("label", TOTAL)
    size = pl.sum_horizontal(money)
    above = pl.when(IS_RECORD & ~is_total & ~may_total).then(size).otherwise(0).cum_sum()
    adds_up = (size != 0) & (above - size).is_in(above.append(0).implode())
    rows = rows.leaving_out(is_total | (may_total & (adds_up | ~is_named)), TOTAL_ROW)
    rows = refuse_unread_numbers(refuse_unread_dates(rows))
    return check_totals(rows, money, from_any_row=True)


def _date_rows(rows: Rows, is_text: pl.Expr) -> Rows:
    """Date each row from its column, the auditor's setting, or the last title above it."""
    if rows.has("date"):  # a report may give each date once
        return rows.with_columns(date=pl.col("date").forward_fill().over("sheet"))
    if rows.settings.as_of:
        return rows.with_columns(date=pl.lit(rows.settings.as_of))
    titled = {table.grid.sheet or "": title_date(rows, table) for table in rows.tables}
    on_top = pl.col("sheet").cast(pl.String).fill_null("").replace_strict(titled, return_dtype=pl.Date)
    labels = rows.frame.filter(is_text & rows.matches("label", _AS_OF))["label"].unique().drop_nulls()
    between = {label: report_date(rows, find_date(_PRINTED.sub("", label))) for label in labels}
    rows = rows.with_columns(date=rows.look_up("label", between, pl.Date()))
    return rows.with_columns(date=pl.coalesce(pl.col("date").forward_fill().over("sheet"), on_top))


def title_date(rows: Rows, table: Table) -> date | None:
    """Give the date that a sheet's titles or its name state, and not the day on which it was printed."""
    titles = sorted(table.titles, key=lambda title: not re.search(f"(?i){_AS_OF}", title))
    texts = (title if re.search(f"(?i){_AS_OF}", title) else _PRINTED.sub("", title) for title in titles)
    found = (
        find_date(re.split(r"(?i)\b(?:printed|generated)\b", text)[0])
        for text in (*texts, table.grid.sheet or "")
    )
    return report_date(rows, next(filter(None, found), None))


def report_date(rows: Rows, text: str | None) -> date | None:
    """Read the date of a report, and ask if its day and month could be swapped."""
    found = possible_dates(text or "", True)
    order = rows.settings.date_order or rows.date_order
    if len(set(found.values())) < 2:
        return next(iter(found.values()), None)
    if order and order in found:
        return found[order]
    if "day-first" in found and "." in (text or "")[:3]:
        return found["day-first"]
    raise rows.error(
        f"the report's date, {quote(text)}, could be {' or '.join(found)}",
        f"Say which with the option --date-order, or with {setting(rows.file, 'date_order')} "
        "in the engagement file.",
        ("date_order",),
        found,
    )


def report_missing_date(rows: Rows) -> Rows:
    """Say so if the report does not state when its balances were struck."""
    detail = (
        f"Rows of a report that states no date, which are not tested: {{count}}. Give it with "
        f"{setting(rows.file, 'as_of')}."
    )
    return rows.with_row_check(pl.col("date").is_null(), "Date of the report", "gap", detail)
