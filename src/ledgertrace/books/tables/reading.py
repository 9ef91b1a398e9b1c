"""From tables to readings, one stage after another."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from ledgertrace.books.book import NAME, SCHEMAS, Kind, conform
from ledgertrace.books.date_orders import Dating, read_alike
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.source import LeftOut, Reading, Source
from ledgertrace.books.tables.cells import CellType, content_of
from ledgertrace.books.tables.formats import plan_for
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.grids.grid import Grid, HeldGrid
from ledgertrace.books.tables.grids.opening import open_grids
from ledgertrace.books.tables.header import supply_header
from ledgertrace.books.tables.kinds import READERS
from ledgertrace.books.tables.kinds.ageing import OF_PAYABLES
from ledgertrace.books.tables.loading import load_rows
from ledgertrace.books.tables.refusals import LayoutError, place
from ledgertrace.books.tables.reshaping import reshaped
from ledgertrace.books.tables.rows import IS_RECORD, Rows, Stage
from ledgertrace.books.tables.stages.currency import read_currency
from ledgertrace.books.tables.stages.pages import check_pages
from ledgertrace.books.tables.stages.spellings import one_spelling, tidy_names
from ledgertrace.books.tables.stages.styles import read_dates, read_number_style
from ledgertrace.books.tables.table import Table

PlannedRows = tuple[Plan, Rows]


def read_tables(sources: Sequence[tuple[Path | pl.DataFrame, str, FileSettings]]) -> list[Reading]:
    """Read each table under its name and settings, giving one reading for each file and kind."""
    tables = {name: table for table, name, _ in sources}
    loaded = read_alike(
        {name: settings for _, name, settings in sources},
        lambda name, settings: _load(tables[name], name, settings),
        _dating,
    )
    # Each file's rows are let go as soon as its records are made.
    parts = _arrange_all([part for name in tables for part in loaded.pop(name)])
    readings: dict[tuple[str, Kind], list[Reading]] = {}
    while parts:
        reading = _finish_first(parts)
        readings.setdefault((reading.source.file, reading.source.kind), []).append(reading)
    return [_join_sheets(sheets) for sheets in readings.values()]


def read_table(source: Path | pl.DataFrame, name: str, settings: FileSettings) -> list[Reading]:
    """Read one table."""
    return read_tables([(source, name, settings)])


def _load(source: Path | pl.DataFrame, name: str, settings: FileSettings) -> list[PlannedRows]:
    """Read a file's sheets, putting together those that have one layout."""
    groups: list[tuple[Plan, list[Table]]] = []
    skipped: list[tuple[Grid, LayoutError]] = []
    grids = open_grids(source, name)
    if sum(bool(grid.top) for grid in grids) == 1:  # among others, such a sheet may continue one of them
        supply_header(next(grid for grid in grids if grid.top))
    for grid in grids:
        try:
            table = Table(reshaped(grid, settings.kind), name, settings)
            plan = plan_for(table)
        except LayoutError as error:
            skipped.append((grid, error))
            continue
        same = next((tables for other, tables in groups if other == plan), None)
        if same is None:
            groups.append((plan, [table]))
        else:
            same.append(table)
    if not groups:
        empty = LayoutError(f"{place(name)}: it holds no table. Export it again.")
        raise max(skipped, key=lambda pair: len(pair[0].top))[1] if skipped else empty
    parts = [
        read_number_style(rows)
        for rows in read_dates([tidy_names(load_rows(tables, plan.layout)) for plan, tables in groups])
    ]
    for grid, refusal in skipped:
        parts[0] = _leave_out_sheet(parts[0], grid, refusal)
    return [(plan, rows) for (plan, _), rows in zip(groups, parts, strict=True)]


def _dating(parts: list[PlannedRows]) -> Dating:
    rows = parts[0][1]
    days = rows.frame["date"].drop_nulls().unique().to_list() if rows.has("date") else []
    return Dating(tuple(rows.tables[0].columns), rows.date_order, days)


def _leave_out_sheet(rows: Rows, grid: Grid, refusal: LayoutError) -> Rows:
    """Leave out a sheet that holds no book, and raise it with the auditor if it has dated rows."""
    if not isinstance(grid, HeldGrid) or not grid.top:
        return rows
    listed = LeftOut(reason="sheet holds no book", lines=grid.cells["line"].to_list(), sheet=grid.sheet)
    rows = replace(rows, left_out=(*rows.left_out, listed))
    is_dated = any({CellType.DATE, CellType.NUMBER} <= set(map(content_of, row.cells)) for row in grid.top)
    return rows.with_file_check("Sheets left out", str(refusal), "gap") if is_dated else rows


def _arrange_all(parts: list[PlannedRows]) -> list[PlannedRows]:
    everything = [rows for _, rows in parts]
    return [(plan, plan.arrange(rows, everything) if plan.arrange else rows) for plan, rows in parts]


def _run_stages(held: list[Rows], stages: Iterable[Stage | None]) -> None:
    """Pass the one item of a list through some stages, so that no name keeps the earlier rows in memory."""
    for stage in filter(None, stages):
        held.append(stage(held.pop()))


def _finish_first(parts: list[PlannedRows]) -> Reading:
    """Take the first part from the list, and make its records."""
    plan, held = parts[0][0], [parts.pop(0)[1]]
    kind, reader = plan.layout.kind, READERS[plan.layout.kind]
    _run_stages(held, (*reader.sift, check_pages, _drop_left_out))
    count = held[0].frame.height
    records, particulars = pl.DataFrame(schema=SCHEMAS[kind]), None
    if plan.holds_records and count:
        _run_stages(held, (plan.finish, read_currency, *reader.build, _respell_parties))
        frame = held[0].frame.with_columns(file=pl.lit(held[0].file, NAME))
        records, particulars = (
            conform(frame, kind),
            frame.select(held[0].present("sheet", "line", "excess", "fingerprint")),
        )
    rows = held.pop()
    source = Source(
        file=rows.file,
        format=plan.layout.format,
        kind=kind,
        records=count,
        headers=list(rows.tables[0].columns),
        columns={role: header for role, header in rows.layout.columns.items() if " " not in role},
        date_order=rows.date_order,
        number_style=rows.number_style,
        signs=rows.signs,
        types=dict(rows.types),
        left_out=list(rows.left_out),
        checks=list(rows.checks),
        is_tested=plan.layout.format != OF_PAYABLES,
    )
    return Reading(source, records, particulars=particulars)


def _drop_left_out(rows: Rows) -> Rows:
    """List the rows that have a reason, and keep the others."""
    is_record = rows.frame["reason"].is_null()
    found = rows.frame.select(pl.col("sheet", "reason", "line").filter(~IS_RECORD))
    groups = found.group_by("sheet", "reason", maintain_order=True).agg("line")
    listed = (LeftOut(reason=why, lines=lines, sheet=sheet) for sheet, why, lines in groups.iter_rows())
    rows = replace(rows, left_out=(*rows.left_out, *listed))
    rows = rows.without("reason", "label", "filled", *(f"{role} shape" for role in rows.layout.columns))
    if found.is_empty():
        return rows
    # One column is copied at a time, so that the table is never held twice.
    columns, rows = rows.frame.get_columns(), rows.with_frame(pl.DataFrame())
    return rows.with_frame(pl.DataFrame([columns.pop(0).filter(is_record) for _ in range(len(columns))]))


def _respell_parties(rows: Rows) -> Rows:
    """Give one spelling to a party that was put together from several columns, or from descriptions."""
    if not rows.has("party") or not {"memo", "vendor", "payee"} & rows.layout.columns.keys():
        return rows
    return one_spelling(rows.with_columns(party=pl.col("party").cast(NAME)), "party")


def _join_sheets(readings: list[Reading]) -> Reading:
    """Make one reading of sheets of one kind whose layouts differ."""
    tested = [reading for reading in readings if reading.source.is_tested] or readings
    first, *others = tested
    if len(readings) == 1:
        return first
    source, frames = first.source.model_copy(deep=True), [first.records]
    for other in others:
        records = other.records
        if source.kind is Kind.JOURNAL:
            records = records.with_columns(pl.col("entry_id") + sum(frame.height for frame in frames))
        frames.append(records)
        source.format = source.format if first.records.height else other.source.format
        source.records += other.source.records
        source.left_out += other.source.left_out
        source.checks += other.source.checks
        source.columns, source.types, source.signs = {}, {}, None  # no one mapping holds for the file
    for untested in (reading for reading in readings if reading.source.is_tested != first.source.is_tested):
        for sheet, lines in (
            untested.records.group_by("sheet", maintain_order=True).agg(pl.col("line").unique().sort()).rows()
        ):
            source.left_out.append(LeftOut(reason=untested.source.format, lines=lines, sheet=sheet))
    particulars = [reading.particulars for reading in tested if reading.particulars is not None]
    return Reading(
        source, pl.concat(frames), particulars=pl.concat(particulars, how="diagonal") if particulars else None
    )
