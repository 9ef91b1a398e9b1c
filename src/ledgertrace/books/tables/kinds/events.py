"""Events: a ready-coded state in each row."""

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.kinds.kind import KindReader
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import IS_ODD, Rows
from ledgertrace.books.tables.specification import HeaderRule, Specification
from ledgertrace.books.tables.stages.dating import settle_dates
from ledgertrace.books.tables.stages.sifting import TEXT_ROW, refuse_unread_numbers, sift_text_rows
from ledgertrace.books.tables.stages.totals import TOTAL_ROW
from ledgertrace.books.tables.table import Table
from ledgertrace.books.tables.words import ONLY_TOTAL, TOTAL

SECONDS_A_DAY = 86_400

SPECIFICATION = Specification(
    Kind.EVENTS,
    roles={
        "date": HeaderRule("date", "date|period", free="time event"),
        "step": HeaderRule(
            "number",
            "step|time|period|line|event number|number",
            "case company account customer",
            "number time",
        ),
        "party": HeaderRule(
            "name",
            "company|case|party|customer|account|vendor|step number|name|user|number",
            "type state",
            "number name",
        ),
        "state": HeaderRule("name", "state|event|status|transaction|type|value", "", "name number type"),
    },
    needs={"state": {"state"}},
    has_periods=True,
    has_movements=False,
)


def _layout(table: Table) -> Layout:
    """Take the state and, if times repeat, the entity from the columns that have no role."""
    columns = map_columns(table, SPECIFICATION)
    spare = [name for name in table.columns if name not in columns.values() and table.variety(name)]
    if "state" not in columns and spare:
        columns["state"] = spare.pop()
    time = columns.get("step") or columns.get("date")
    is_open = "party" not in columns | table.settings.columns
    if spare and time and is_open and table.cells(time).drop_nulls().is_duplicated().any():
        is_entity = "step" in columns or len(table.columns) == 3  # by date, one sequence may have ties
        columns |= {"party": spare[0]} if is_entity else {}
    return Layout("events table", SPECIFICATION, columns)


def _sift_odd_rows(rows: Rows) -> Rows:
    has_state = rows.any_filled("state")
    rows = rows.leaving_out(IS_ODD & has_state & rows.matches("label", TOTAL), TOTAL_ROW)
    return sift_text_rows(rows, IS_ODD & ~(has_state & (rows.any_filled("party") | (pl.col("filled") > 1))))


def _sift_stateless_rows(rows: Rows) -> Rows:
    is_blank = pl.col("state").is_null()
    if rows.has("party"):
        rows = rows.leaving_out(is_blank & rows.matches("party", ONLY_TOTAL), TOTAL_ROW)
        rows = rows.leaving_out(is_blank & pl.col("party").is_null(), TEXT_ROW)
    return rows.leaving_out(is_blank, "no state", "Events that have no state: {count}.")


def _number_steps(rows: Rows) -> Rows:
    """Give each event a step, unless its date alone orders it."""
    if rows.has("step"):
        step = pl.col("step")
        rows.refuse(step.is_null(), "step", "is not a step", "Number every event, or give each a date.")
        return rows.with_columns(step=step.rank("dense")) if rows.count(step != step.floor()) else rows
    if not rows.has("date"):  # then the file is the sequence
        return rows.with_columns(step=pl.int_range(1, pl.len() + 1))
    if not rows.frame["time"].count():
        return rows
    time = pl.col("time").str.extract_groups(r"(?i)(\d+):(\d+)(?::(\d+(?:\.\d+)?))?\s*([ap]m)?").struct
    hours, minutes, seconds = (time[i].cast(pl.Float64).fill_null(0) for i in range(3))
    half = time[3].str.to_lowercase()
    hours = pl.when(half.is_null()).then(hours).otherwise(hours % 12 + 12 * (half == "pm"))
    moment = pl.col("date").cast(pl.Int64) * SECONDS_A_DAY + hours * 3600 + minutes * 60 + seconds
    return rows.with_columns(step=moment.rank("dense"))


READER = KindReader(
    SPECIFICATION,
    _layout,
    sift=(_sift_odd_rows, settle_dates, refuse_unread_numbers, _sift_stateless_rows),
    build=(_number_steps,),
)
