"""Read a table's mapped columns in batches, keeping no more of their text than is needed."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import chain

import polars as pl

from ledgertrace.books.book import NAME, Kind, distinct
from ledgertrace.books.source import Check, LeftOut
from ledgertrace.books.tables import dates
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.numbers import MISSING, Shape, read_numbers
from ledgertrace.books.tables.rows import SCRATCH, Rows
from ledgertrace.books.tables.table import Table
from ledgertrace.parallel import map_ahead

BLANK_ROW, REPEATED_HEADER, RULER = "blank row", "repeated header", "row of dashes or marks"
# A heading or the name of a total is well within this length.
LABEL_CHARACTERS = 200
_DECOMPOSED = "[\u00a0\u0300-\u036f]"  # a no-break space, or an accent apart from its letter


def load_rows(tables: Sequence[Table], layout: Layout) -> Rows:
    """Give one row for each of the tables': `sheet`, `line`, a column for each role, and what marks odd rows.

    Dates are still text. A number has its `shape` beside it. A row that has no date (or, in a table without
    dates, no amount or state) has all its text in `label`, and the count of its filled cells in `filled`.
    """
    batches = chain.from_iterable(
        map_ahead(partial(_convert, table=table, layout=layout), table.batches()) for table in tables
    )
    columns = pl.concat(batches, how="diagonal", rechunk=False).get_columns()
    # Polars would rechunk later, all columns at once, and so hold the table twice.
    frame = pl.DataFrame([columns.pop(0).rechunk() for _ in range(len(columns))])
    checks, left_out = [], []
    for table in tables:
        checks += table.grid.checks
        if not table.header.line:
            detail = f"The file has no header. By their contents, its columns are {table.headers}."
            checks.append(Check(name="Header", outcome="note", detail=detail))
        if lines := [row.line for row in table.above]:
            left_out.append(LeftOut(reason="above the header", lines=lines, sheet=table.grid.sheet))
    return Rows(tables, layout, frame, left_out=tuple(left_out), checks=tuple(checks))


def _convert(batch: pl.DataFrame, table: Table, layout: Layout) -> pl.DataFrame:
    columns = {"line": batch["line"]}
    for role, header in layout.columns.items():
        cells, content = batch[table.columns[header].cell], layout.holds(role)
        if content in ("money", "number"):
            if layout.kind is Kind.SERIES:
                cells = _clean_series_figures(cells, header)
            credit_sign = layout.specification.credit_sign
            if credit_sign > 0 and role == "amount" and table.columns[header].marks_credits:
                credit_sign = -1
            numbers = read_numbers(cells, money=content == "money", credit_sign=credit_sign)
            columns |= {role: numbers["value"], f"{role} shape": numbers["shape"]}
            if content == "money" and numbers["currency"].count():
                columns[f"{role} currency"] = numbers["currency"].cast(NAME)
        elif content == "date":
            if layout.kind is Kind.EVENTS:
                columns["time"] = cells.str.extract(f"({dates.TIME})")
            columns[role] = _date_texts(cells)
        else:
            columns[role] = cells.cast(NAME) if content == "name" else _trimmed(cells)
    if layout.specification.has_movements and (telling := _fingerprint_cells(table, layout)):
        columns["fingerprint"] = batch.select(telling).hash_rows()
    rows = pl.DataFrame(columns)
    marks = _mark_odd_rows(batch, _is_odd(rows, batch, table, layout), table)
    return rows.with_columns(*marks, sheet=pl.lit(table.grid.sheet, NAME))


def _fingerprint_cells(table: Table, layout: Layout) -> list[str]:
    """List the cells that may set two rows apart though their records are equal.

    A journal's entries are compared but for their numbers, so a column that numbers lines is left out.
    """
    if "entry" not in layout.specification.roles:
        return [column.cell for column in table.columns.values()]
    unread = (column for name, column in table.columns.items() if name not in layout.columns.values())
    return [
        column.cell
        for column in unread
        if not column.concepts & {"line", "entry", "step", "balance"} and column.concepts != {"number"}
    ]


def _clean_series_figures(cells: pl.Series, header: str) -> pl.Series:
    """Blank the marks for a missing figure, and move a header's percent sign to its cells."""
    cells = cells.set(cells.str.contains(MISSING).fill_null(False), None)
    return cells.str.replace(r"(\d)\s*$", "${1}%") if re.search(r"^%|%\W*$|\bin percent", header) else cells


def _date_texts(cells: pl.Series) -> pl.Series:
    """Give dates without their times. They repeat, so their few spellings show whether any needs mending."""
    spellings = distinct(cells)
    if spellings.str.contains(":", literal=True).any():
        return _trimmed(cells.str.replace(dates.TIME, "")).cast(SCRATCH)
    return (_trimmed(cells) if _is_untidy(spellings) else cells).cast(SCRATCH)


def _is_untidy(cells: pl.Series) -> bool:
    """Tell whether any cell is empty, padded or decomposed. Only text beyond ASCII needs a slow search."""
    text, sizes = cells.str, cells.str.len_bytes()
    if sizes.min() == 0 or text.starts_with(" ").any() or text.ends_with(" ").any():
        return True
    return text.len_chars().sum() < sizes.sum() and text.contains(_DECOMPOSED).any()


def _trimmed(cells: pl.Series) -> pl.Series:
    """Give text in one Unicode form and without padding. Checking first is much cheaper than copying."""
    if not _is_untidy(cells):
        return cells
    if cells.str.contains(_DECOMPOSED).any():
        cells = cells.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)
    return cells.str.strip_chars().replace("", None)


def _is_odd(rows: pl.DataFrame, batch: pl.DataFrame, table: Table, layout: Layout) -> pl.Series:
    if layout.specification.is_report:
        return pl.repeat(True, rows.height, eager=True)
    if "date" in rows.columns:
        others = [
            text
            for text in distinct(rows["date"])
            if not dates.possible_dates(text, layout.specification.has_periods)
        ]
        return rows["date"].is_in(others).fill_null(True)
    for role in ("amount", "step"):
        if role in rows.columns:
            return rows[f"{role} shape"].is_in([Shape.BLANK, Shape.UNREADABLE])
    header = layout.columns.get("state") or next(iter(layout.columns.values()))
    return batch[table.columns[header].cell].str.strip_chars().is_in(["", header]).fill_null(True)


def _mark_odd_rows(batch: pl.DataFrame, is_odd: pl.Series, table: Table) -> list[pl.Series]:
    if not is_odd.any():
        return (
            pl.DataFrame(schema={"label": SCRATCH, "filled": pl.UInt8, "reason": SCRATCH})
            .clear(batch.height)
            .get_columns()
        )
    cells, label = pl.exclude("line"), pl.col("label")
    header = " ".join(filter(None, table.header.cells))[:LABEL_CHARACTERS]
    reasons = {
        BLANK_ROW: label == "",
        REPEATED_HEADER: label == header,
        RULER: label.str.contains(r"^[\W_]+$"),
    }
    odd = (
        batch.filter(is_odd)
        .select(cells.str.strip_chars().replace("", None))
        .select(
            label=pl.concat_str(cells, separator=" ", ignore_nulls=True).str.head(LABEL_CHARACTERS),
            filled=pl.sum_horizontal(cells.is_not_null()).clip(upper_bound=255).cast(pl.UInt8),
        )
        .with_columns(
            label.cast(SCRATCH),
            reason=pl.coalesce(pl.when(test).then(pl.lit(reason)) for reason, test in reasons.items()).cast(
                SCRATCH
            ),
        )
    )
    places = is_odd.to_frame("odd").select(pl.when("odd").then(pl.col("odd").cum_sum() - 1)).to_series()
    return odd.select(pl.all().gather(places)).get_columns()
