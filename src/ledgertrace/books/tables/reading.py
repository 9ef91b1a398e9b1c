"""From tables to readings, one stage after another."""

from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl

from ledgertrace.books.book import NAME, SCHEMAS, Kind, conform
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.source import Check, LeftOut, Reading, Source
from ledgertrace.books.tables.cells import Content, content_of
from ledgertrace.books.tables.formats import layout_of
from ledgertrace.books.tables.formats.reshaping import upright
from ledgertrace.books.tables.grids.grid import Grid, HeldGrid
from ledgertrace.books.tables.grids.opening import open_grids
from ledgertrace.books.tables.header import supply_header
from ledgertrace.books.tables.kinds import bank, events, journal, receivables, series
from ledgertrace.books.tables.kinds.signs import read_currency
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.refusals import LayoutError, place
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.sifting import sift
from ledgertrace.books.tables.styles import read_dates, read_number_style
from ledgertrace.books.tables.table import Table

_BUILDERS: dict[Kind, Callable[[Rows], None]] = {
    Kind.JOURNAL: journal.build,
    Kind.RECEIVABLES: receivables.build,
    Kind.BANK: bank.build,
    Kind.SERIES: series.build,
    Kind.EVENTS: events.build,
}


def read_tables(sources: Sequence[tuple[Path | pl.DataFrame, str, FileSettings]]) -> list[Reading]:
    """Read each table under its name and settings, giving one reading for each file and kind."""
    files = [_load(*source) for source in sources]
    everything = [rows for parts in files for rows in parts]
    for rows in everything:
        if rows.layout.arrange:
            rows.layout.arrange(rows, everything)
    return [
        _join([_finish(rows) for rows in parts if rows.layout.kind is kind])
        for parts in files
        for kind in dict.fromkeys(rows.layout.kind for rows in parts)
    ]


def read_table(source: Path | pl.DataFrame, name: str, settings: FileSettings) -> list[Reading]:
    """Read one table."""
    return read_tables([(source, name, settings)])


def _load(source: Path | pl.DataFrame, name: str, settings: FileSettings) -> list[Rows]:
    """Read a file's sheets, putting together those that have one layout."""
    groups: list[tuple[Layout, list[Table]]] = []
    skipped: list[tuple[Grid, LayoutError]] = []
    grids = open_grids(source, name)
    if sum(bool(grid.top) for grid in grids) == 1:  # among others, such a sheet may continue one of them
        supply_header(next(grid for grid in grids if grid.top))
    for grid in grids:
        try:
            table = Table(upright(grid), name, settings)
            layout = layout_of(table)
        except LayoutError as error:
            skipped.append((grid, error))
            continue
        same = next((tables for other, tables in groups if other == layout), None)
        if same is None:
            groups.append((layout, [table]))
        else:
            same.append(table)
    if not groups:
        empty = LayoutError(f"{place(name)}: it holds no table. Export it again.")
        raise max(skipped, key=lambda pair: len(pair[0].top))[1] if skipped else empty
    parts = [Rows(tables, layout) for layout, tables in groups]
    read_dates(parts)
    for rows in parts:
        read_number_style(rows)
    for grid, refusal in skipped:
        _list_sheet(parts[0], grid, refusal)
    return parts


def _list_sheet(rows: Rows, grid: Grid, refusal: LayoutError) -> None:
    """Leave out a sheet that holds no book, and raise it with the auditor if it has dated rows."""
    if isinstance(grid, HeldGrid) and grid.top:
        rows.left_out.append(
            LeftOut(reason="sheet holds no book", lines=grid.cells["line"].to_list(), sheet=grid.sheet)
        )
        if any({Content.DATE, Content.NUMBER} <= set(map(content_of, row.cells)) for row in grid.top):
            rows.checks.append(Check(name="Sheets left out", outcome="gap", detail=str(refusal)))


def _finish(rows: Rows) -> Reading:
    layout = rows.layout
    sift(rows)
    count = rows.frame.height
    if layout.holds_records and count:
        if layout.finish:
            layout.finish(rows)
        read_currency(rows)
        _BUILDERS[layout.kind](rows)
        if rows.has("party") and {"memo", "vendor", "payee"} & layout.columns.keys():
            rows.set(party=pl.col("party").cast(NAME))
            rows.unify("party")  # it may have been put together from several columns, or from descriptions
        records = conform(rows.frame.with_columns(file=pl.lit(rows.file, NAME)), layout.kind)
    else:
        records = pl.DataFrame(schema=SCHEMAS[layout.kind])
    source = Source(
        file=rows.file,
        format=layout.format,
        kind=layout.kind,
        records=count,
        columns={role: header for role, header in layout.columns.items() if not role.startswith("value ")},
        date_order=rows.date_order,
        number_style=rows.number_style,
        types=rows.types,
        left_out=rows.left_out,
        checks=rows.checks,
    )
    return Reading(source, records)


def _join(readings: list[Reading]) -> Reading:
    """Make one reading of sheets of one kind whose layouts differ."""
    first, *others = readings
    source, frames = first.source, [first.records]
    for other in others:
        records = other.records
        if source.kind is Kind.JOURNAL:
            records = records.with_columns(pl.col("entry_id") + sum(frame.height for frame in frames))
        frames.append(records)
        source.format = source.format if first.records.height else other.source.format
        source.records += other.source.records
        source.left_out += other.source.left_out
        source.checks += other.source.checks
        source.columns, source.types = {}, {}  # no one mapping holds for the file
    return Reading(source, pl.concat(frames)) if others else first
