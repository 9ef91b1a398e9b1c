"""Movements that two files both hold, which are counted once."""

from dataclasses import replace
from itertools import product
from pathlib import PurePath

import polars as pl

from ledgertrace.books.book import NAME, Kind
from ledgertrace.books.completeness.monthly import joined_accounts
from ledgertrace.books.completeness.report import flag
from ledgertrace.books.source import Check, LeftOut, Reading

# Two exports of the same books agree on nearly all of the days that they share. Those of two companies or
# accounts agree only on the odd fee or rent, and then nothing may be dropped.
LEAST_SHARED = 0.8

# What makes two records the same movement. Wording counts too, between files that word things alike.
_MONEY = ("date", "amount", "currency", "company")
_FIGURES = {
    Kind.JOURNAL: (*_MONEY, "account"),
    Kind.RECEIVABLES: (*_MONEY, "type", "party", "reference"),
    Kind.PAYABLES: (*_MONEY, "type", "party", "reference"),
    Kind.BANK: (*_MONEY, "account"),
    Kind.AGEING: (*_MONEY, "party", "days"),
    Kind.TRIAL_BALANCE: (*_MONEY, "account"),
    Kind.SERIES: ("date", "party", "value"),
    Kind.EVENTS: ("date", "party", "step", "state"),
}
_WORDING = ("entry", "party", "reference", "memo")

# The column that says whose records a file holds, which an export of one account or entity may lack.
_OWNER = {Kind.BANK: "account", Kind.EVENTS: "party"}


def drop_overlap(readings: list[Reading]) -> list[Reading]:
    """Keep a movement that several files hold in just one: the longest, or else the first by name.

    A file's nth repeat of a movement pairs with another file's nth, so true repeats survive.
    """
    result = list(readings)
    # A cheque in a deposit is not the transfer of the same amount that a statement shows beside it.
    sorts = [(r.source.kind, r.source.lists_deposit_items) for r in readings]
    for kind, are_items in product(_FIGURES, (False, True)):
        places = [n for n, r in enumerate(readings) if sorts[n] == (kind, are_items) and r.records.height]
        if len(places) < 2:
            continue
        places.sort(
            key=lambda n: (is_unnamed(readings[n]), -readings[n].records.height, readings[n].source.file)
        )
        files = [_with_owner(readings[n], None) if is_unnamed(readings[n]) else readings[n] for n in places]
        pairs = _rows_held_twice(kind, files).partition_by("later", as_dict=True)
        for later, place in enumerate(places):
            repeated = _repeated_rows(files, later, pairs[later,]) if (later,) in pairs else {}
            named = _with_inferred_owner(files[later], [result[places[earlier]] for earlier in repeated])
            result[place] = _leave_out_all_repeats(
                named, {files[n].source.file: rows for n, rows in repeated.items()}
            )
    return _with_runs_joined(readings, result)


def _with_runs_joined(readings: list[Reading], result: list[Reading]) -> list[Reading]:
    """Make one account of the statements that name none and follow on from each other."""
    banks = [n for n, r in enumerate(result) if r.source.kind is Kind.BANK and r.records.height]
    unnamed = {_file_stem(readings[n]) for n in banks if is_unnamed(readings[n])}
    if len(banks) < 2 or not unnamed:
        return result
    parts = pl.concat(result[n].records for n in banks).drop_nulls("account").partition_by("account")
    statements = {part["account"][0]: part for part in parts}
    accounts = joined_accounts(statements, unnamed & statements.keys())
    for n in banks:
        if is_unnamed(readings[n]) and (account := accounts.get(result[n].records["account"][0])):
            detail = f"It names no account, and is taken as part of a run of statements of {account}."
            result[n].source.checks.append(Check(name="Account", outcome="note", detail=detail))
            result[n] = _with_owner(result[n], account)
    return result


def _file_stem(reading: Reading) -> str:
    return PurePath(reading.source.file).with_suffix("").as_posix()


def is_unnamed(reading: Reading) -> bool:
    """Whether a file does not say whose records it holds. A table's reader then puts the file's own name."""
    column = _OWNER.get(reading.source.kind)
    return column is not None and set(reading.records[column].unique()) <= {None, _file_stem(reading)}


def _with_owner(reading: Reading, owner: str | None) -> Reading:
    column = pl.lit(owner, NAME).alias(_OWNER[reading.source.kind])
    return replace(reading, records=reading.records.with_columns(column))


def _with_inferred_owner(reading: Reading, overlapped: list[Reading]) -> Reading:
    """Keep a file that does not say whose it is apart from the rest, unless it continues one of them."""
    if not is_unnamed(reading):
        return reading
    column = _OWNER[reading.source.kind]
    owners = {owner for other in overlapped for owner in other.records[column].unique()}
    return _with_owner(reading, owners.pop() if len(owners) == 1 else _file_stem(reading))


def _rows_held_twice(kind: Kind, files: list[Reading]) -> pl.DataFrame:
    """List each `row` of a `later` file that an earlier `file` holds too, and whether it is `certain`."""
    frames = [reading.records for reading in files]
    filled = [name for name in frames[0].columns if all(f[name].null_count() < f.height for f in frames)]
    figures = [name for name in _FIGURES[kind] if name in filled or name == "date"]
    wording = [pl.col(name).cast(pl.String).str.to_lowercase() for name in _WORDING if name in filled]
    days = pl.concat(frame["date"].unique() for frame in frames)
    on_shared_day = pl.col("date").is_in(days.filter(days.is_duplicated()).implode(), nulls_equal=True)
    rows = pl.concat(
        reading.records.lazy()
        .with_row_index("row")
        .filter(on_shared_day)
        .select(
            "row",
            figures=pl.struct(pl.col(figures).to_physical()).hash(),
            wording=pl.struct(*wording, "date").hash(),
            account=pl.col("account").to_physical() if kind is Kind.BANK else pl.lit(None, pl.UInt32),
            file=pl.lit(place, pl.UInt32),
            layout=pl.lit(hash((reading.source.format, *sorted(reading.source.columns.values()))), pl.Int64),
        )
        for place, reading in enumerate(files)
    ).collect()
    rows = rows.filter(pl.col("file").min().over("figures") != pl.col("file").max().over("figures"))
    alike = pl.col("layout").min().over("figures") == pl.col("layout").max().over("figures")
    rows = rows.with_columns(
        key=pl.when(alike).then(pl.struct("figures", "wording").hash()).otherwise("figures")
    )
    rows = rows.with_columns(nth=pl.int_range(pl.len()).over("key", "file"))
    same_account = pl.col("account").eq(pl.col("account_later"))
    return (
        rows.join(rows, on=["key", "nth"], suffix="_later")
        .filter(pl.col("file") < pl.col("file_later"), same_account.fill_null(True))
        .select(
            "file",
            later="file_later",
            row="row_later",
            certain=same_account.fill_null(False),
        )
    )


def _repeated_rows(files: list[Reading], later: int, pairs: pl.DataFrame) -> dict[int, pl.Series]:
    """Give the rows of one file under the first earlier file that truly overlaps it and holds them."""
    overlapping = [
        earlier
        for earlier, count, certain in pairs.group_by("file").agg(pl.len(), pl.all("certain")).iter_rows()
        if certain
        or count >= LEAST_SHARED * _count_on_shared_days(files[later].records, files[earlier].records)
    ]
    first = (
        pairs.filter(pl.col("file").is_in(overlapping))
        .group_by("row")
        .agg(pl.min("file"))
        .sort("file", "row")
    )
    return {part["file"][0]: part["row"] for part in first.partition_by("file")}


def _leave_out_all_repeats(reading: Reading, repeated: dict[str, pl.Series]) -> Reading:
    """Take out of a file the rows that other files hold."""
    reading = replace(reading, records=reading.records.with_row_index("row"))
    for other, rows in repeated.items():
        positions = reading.records["row"].is_in(rows.implode()).arg_true()
        detail = f"Records that are also in {other}: {len(rows):,}."
        reading = leave_out_repeats(reading, positions, f"also in {other}, and counted there", detail)
    return replace(reading, records=reading.records.drop("row"))


def leave_out_repeats(reading: Reading, rows: pl.Series, reason: str, detail: str) -> Reading:
    """Take out of a file some rows that are counted elsewhere, and say so."""
    records, source = reading.records, reading.source
    places = records.select("sheet", "line")[rows]
    for (sheet,), part in places.partition_by("sheet", as_dict=True).items():
        source.left_out.append(
            LeftOut(reason=reason, sheet=sheet, lines=part["line"].unique().sort().to_list())
        )
    detail += (
        " They are tested once. The file's count and totals still include them, so as to tie to its export."
    )
    source.checks.append(flag("Overlap between files", "note", detail, places["line"]))
    kept = records.filter(pl.repeat(True, records.height, eager=True).scatter(rows, False))
    # A listing's row is one record, but holds an invoice and its payment.
    is_listing = source.records - source.repeated < records.height
    source.repeated += places.n_unique() if is_listing else len(rows)
    return replace(reading, records=kept)


def _count_on_shared_days(first: pl.DataFrame, second: pl.DataFrame) -> int:
    """Count the records of the days that both files cover, in the file that has fewer of them."""
    if "step" in first.columns:  # events may have no dates, but each step of an entity happens once
        place = ["party", "step", "date"]
        return first.select(place).join(second.select(place), on=place, how="semi", nulls_equal=True).height
    if not (first["date"].count() and second["date"].count()):  # balances struck on no stated date
        return min(len(first), len(second))
    ends = pl.concat(frame.select(start=pl.min("date"), end=pl.max("date")) for frame in (first, second))
    start, end = ends.select(pl.max("start"), pl.min("end")).row(0)
    return min(int(frame["date"].is_between(start, end).sum()) for frame in (first, second))
