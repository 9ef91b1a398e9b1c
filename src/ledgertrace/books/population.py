"""From the files that an auditor names to the books that a scan tests."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from ledgertrace.books.book import ACCOUNT_CLASS, NAME, AccountClass, Book, Kind
from ledgertrace.books.classes import Account, classify
from ledgertrace.books.completeness.continuity import check_continuity
from ledgertrace.books.completeness.overlap import drop_overlap
from ledgertrace.books.completeness.pasted import drop_pasted
from ledgertrace.books.completeness.records import check_records
from ledgertrace.books.decisions import check_file_names, record_decisions
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.read import name_inputs, read_inputs
from ledgertrace.books.source import Reading, Source
from ledgertrace.books.totals import with_company, with_currency, with_totals
from ledgertrace.errors import InputError

__all__ = ["Account", "Population", "load"]


@dataclass(frozen=True)
class Population:
    """Everything that was read. `engagement` holds the auditor's settings with the guesses filled in.

    `paths` gives the file behind each `Source.file`; a data frame has none.
    """

    sources: list[Source]
    books: list[Book]
    accounts: list[Account]
    engagement: Engagement
    paths: dict[str, Path] = field(default_factory=dict)


def load(inputs: Sequence[Path | pl.DataFrame], engagement: Engagement) -> Population:
    """Read and check files or frames, and merge them into one book for each kind and currency."""
    named = name_inputs(inputs)
    check_file_names(engagement, named)
    readings = []
    for reading in read_inputs(named, engagement):
        settings = engagement.settings(reading.source.file)
        readings.append(
            with_totals(with_company(with_currency(reading, settings.currency), settings.company))
        )
    if not any(reading.records.height for reading in readings):
        raise InputError(f"No record was found in {', '.join(named)}. Export a period that has some.")
    readings = [drop_pasted(reading) for reading in readings]
    for reading in readings:
        reading.source.checks.extend(check_records(reading.source.kind, reading.records))
    check_continuity(readings)
    readings = drop_overlap(readings)
    merged = {kind: records for kind in Kind if (records := _merge(readings, kind)) is not None}

    accounts: list[Account] = []
    if Kind.JOURNAL in merged:
        chosen = engagement.accounts | dict.fromkeys(engagement.own_accounts, AccountClass.CASH)
        accounts = classify(merged[Kind.JOURNAL], chosen)
        merged[Kind.JOURNAL] = _with_classes(merged[Kind.JOURNAL], accounts)

    sources = [reading.source for reading in readings]
    books = [book for kind, records in merged.items() for book in _by_currency(kind, records)]
    return Population(
        sources=sources,
        books=books,
        accounts=accounts,
        engagement=record_decisions(engagement, sources, books, accounts),
        paths={name: path for name, path in named.items() if isinstance(path, Path)},
    )


def _merge(readings: list[Reading], kind: Kind) -> pl.DataFrame | None:
    """Stack the records of one kind in the order of their files' names, keeping entries apart."""
    frames, first_entry = [], 0
    for reading in sorted(readings, key=lambda reading: reading.source.file):
        if reading.source.kind is kind and (records := reading.records).height:
            if kind is Kind.JOURNAL:
                if first_entry:
                    records = records.with_columns(pl.col("entry_id") + first_entry)
                first_entry = records.select(pl.max("entry_id")).item() + 1
            frames.append(records)
    if kind is Kind.JOURNAL and len(frames) > 1:
        return _rejoin_entries(pl.concat(frames))
    return pl.concat(frames) if frames else None


def _rejoin_entries(journal: pl.DataFrame) -> pl.DataFrame:
    """Make one entry of parts that balance only together, as where an export was cut into several files."""
    entry, net = pl.col("entry_id"), pl.col("amount")
    unbalanced = journal.group_by(entry).agg(net.sum()).filter(net != 0)["entry_id"]
    parts = (
        journal.filter(entry.is_in(unbalanced.implode()))
        .group_by(entry)
        .agg(net.sum(), pl.first("entry"), pl.min("date"))
        .filter(pl.col("entry").is_not_null(), net.sum().over("entry", "date") == 0)
        .with_columns(whole=entry.min().over("entry", "date"))
    )
    return journal.with_columns(entry.replace(parts["entry_id"], parts["whole"])) if parts.height else journal


def _with_classes(journal: pl.DataFrame, accounts: list[Account]) -> pl.DataFrame:
    """Put its account's class on each line."""
    codes = pl.Series([account.account for account in accounts], dtype=NAME).to_physical()
    no_account = int(codes.to_numpy().max(initial=0)) + 1
    classes = pl.Series([account.account_class.value for account in accounts], dtype=ACCOUNT_CLASS)
    lookup = pl.repeat(AccountClass.UNKNOWN.value, no_account + 1, dtype=ACCOUNT_CLASS, eager=True)
    lookup = pl.Series(lookup.to_physical().scatter(codes, classes.to_physical())).cat.to(ACCOUNT_CLASS)
    return journal.with_columns(
        account_class=lookup.gather(journal["account"].to_physical().fill_null(no_account))
    )


def _by_currency(kind: Kind, records: pl.DataFrame) -> list[Book]:
    """Split records by currency. Those that state none join the others, if these have just one."""
    stated = sorted(records["currency"].unique().drop_nulls()) if "currency" in records.columns else []
    if len(stated) < 2:
        return [Book(kind, records, stated[0] if stated else None)]
    parts = ((name, records.filter(pl.col("currency").eq_missing(name))) for name in (*stated, None))
    return [Book(kind, part, name) for name, part in parts if part.height]
