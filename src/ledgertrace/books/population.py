"""From the files that an auditor names to the books that a scan tests."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from ledgertrace.books.account_parties import with_account_parties
from ledgertrace.books.account_spellings import with_one_spelling
from ledgertrace.books.bank_accounts import with_one_name
from ledgertrace.books.book import ACCOUNT_CLASS, NAME, SCHEMAS, AccountClass, Book, Kind, distinct
from ledgertrace.books.classes import Account, classify
from ledgertrace.books.completeness.continuity import check_continuity
from ledgertrace.books.completeness.deposit_items import with_items
from ledgertrace.books.completeness.overlap import drop_overlap
from ledgertrace.books.completeness.pasted import drop_pasted
from ledgertrace.books.completeness.records import check_records
from ledgertrace.books.completeness.running_balance import check_across_files
from ledgertrace.books.decisions import check_file_names, record_decisions
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.memo_parties import with_memo_parties
from ledgertrace.books.read import Input, name_inputs, read_inputs
from ledgertrace.books.source import Check, Reading, Source
from ledgertrace.books.totals import with_company, with_currency, with_totals
from ledgertrace.errors import InputError

__all__ = ["Account", "Population", "load", "loading"]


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


def load(inputs: Sequence[Input], engagement: Engagement, *, strict: bool = True) -> Population:
    """Read and check files or frames, and merge them into one book for each kind and currency.

    A setting that names a file or an account which these books lack is refused or, unless `strict`, dropped.
    """
    with loading(inputs, engagement, strict=strict) as population:
        return population


@contextmanager
def loading(inputs: Sequence[Input], engagement: Engagement, *, strict: bool) -> Iterator[Population]:
    """Do as `load`, but check each file's records on another thread, until the end of the block."""
    named = name_inputs(inputs)
    if strict:
        check_file_names(engagement, named)
    readings = [_totalled(reading, engagement) for reading in read_inputs(named, engagement)]
    with ThreadPoolExecutor(1) as checker:
        checking = [(len(each.source.checks), checker.submit(_checks, each)) for each in readings]
        population = _population(
            [replace(each, particulars=None) for each in readings], named, engagement, strict
        )
        del readings
        yield population
    for source, (place, checks) in zip(population.sources, checking, strict=True):
        source.checks[place:place] = checks.result()


def _population(
    readings: list[Reading], named: dict[str, Input], engagement: Engagement, strict: bool
) -> Population:
    if not any(reading.records.height for reading in readings):
        raise InputError(f"No record was found in {', '.join(named)}. Export a period that has some.")
    readings = [
        each if each.source.is_tested else replace(each, records=each.records.clear()) for each in readings
    ]
    check_continuity(readings)
    readings = with_one_name(readings, {*engagement.statements, *engagement.own_accounts})
    readings, engagement = with_one_spelling(readings, engagement)
    readings = drop_overlap(readings)
    check_across_files(readings)
    readings = with_items(readings)
    merged = {kind: records for kind in Kind if (records := _merge(readings, kind)) is not None}

    chosen = engagement.accounts | dict.fromkeys(engagement.own_accounts, AccountClass.CASH)
    listed = _listed_accounts(merged.pop(Kind.CHART, None), merged.get(Kind.TRIAL_BALANCE))
    ledgers = merged.keys() & {Kind.JOURNAL, Kind.TRIAL_BALANCE}
    journal = merged.get(Kind.JOURNAL, pl.DataFrame(schema=SCHEMAS[Kind.JOURNAL]))
    statements = distinct(merged[Kind.BANK]["account"]) if Kind.BANK in merged else ()
    accounts = classify(journal, chosen, listed, statements) if ledgers else []
    merged |= {kind: _with_classes(merged[kind], accounts, name_them=listed is not None) for kind in ledgers}

    sources = [reading.source for reading in readings]
    if Kind.JOURNAL in merged:
        journal = with_account_parties(merged[Kind.JOURNAL], accounts, sources, engagement)
        merged[Kind.JOURNAL] = with_memo_parties(journal, sources, engagement)
    books = [book for kind, records in merged.items() for book in _by_currency(kind, records)]
    return Population(
        sources=sources,
        books=books,
        accounts=accounts,
        engagement=record_decisions(engagement, sources, books, accounts, strict=strict),
        paths={name: path for name, path in named.items() if isinstance(path, Path)},
    )


def _totalled(reading: Reading, engagement: Engagement) -> Reading:
    """Apply a file's settings, total it, and keep once what was pasted into it twice."""
    settings = engagement.settings(reading.source.file)
    reading = with_totals(with_company(with_currency(reading, settings.currency), settings.company))
    particulars, reading = reading.particulars, drop_pasted(reading)
    if particulars is not None and particulars.height > reading.records.height:
        place = ["sheet", "line"]
        particulars = particulars.join(
            reading.records, on=place, how="semi", nulls_equal=True, maintain_order="left"
        )
    return replace(reading, particulars=particulars)


def _checks(reading: Reading) -> list[Check]:
    checks = check_records(reading.source.kind, reading.records, reading.particulars)
    if not reading.source.is_tested:
        detail = f"This {reading.source.format} is read and totalled, but no test uses it."
        checks.append(Check(name="Not tested", outcome="note", detail=detail))
    return checks


def _listed_accounts(chart: pl.DataFrame | None, balances: pl.DataFrame | None) -> pl.DataFrame | None:
    """Give the name, the class and the last balance of each account in the charts and trial balances."""
    if chart is None and balances is None:
        return None
    labels = pl.col("account_name", "account_class")
    last = pl.col("amount").filter(pl.col("date").eq_missing(pl.col("date").max())).sum()
    return (
        pl.concat([frame for frame in (chart, balances) if frame is not None], how="diagonal")
        .with_columns(
            pl.col("account").cast(pl.String),
            labels.cast(pl.String),
            *([] if balances is not None else [pl.lit(None, pl.Int64).alias("amount")]),
        )
        .drop_nulls("account")
        .group_by("account")
        .agg(labels.drop_nulls().min(), closing=pl.when(pl.col("amount").count() > 0).then(last))
        .sort("account")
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


def _with_classes(records: pl.DataFrame, accounts: list[Account], *, name_them: bool) -> pl.DataFrame:
    """Put its account's class on each line and, with `name_them`, the name that another file gives it."""
    codes = pl.Series([account.account for account in accounts], dtype=NAME).to_physical().to_numpy()
    lines = records["account"].to_physical()
    no_account = max(int(codes.max(initial=0)), int(lines.to_frame().max().item() or 0)) + 1
    positions = np.full(no_account + 1, len(accounts), dtype=np.uint32)
    positions[codes] = np.arange(len(accounts))
    places = pl.Series(positions).gather(lines.fill_null(no_account))
    classes = [*(account.account_class.value for account in accounts), AccountClass.UNKNOWN.value]
    records = records.with_columns(account_class=pl.Series(classes, dtype=ACCOUNT_CLASS).gather(places))
    if not name_them:
        return records
    names = pl.Series([*(account.name for account in accounts), None], dtype=NAME)
    return records.with_columns(account_name=pl.coalesce("account_name", names.gather(places)))


def _by_currency(kind: Kind, records: pl.DataFrame) -> list[Book]:
    """Split records by currency. Those that state none join the others, if these have just one."""
    stated = sorted(distinct(records["currency"])) if "currency" in records.columns else []
    if len(stated) < 2:
        return [Book(kind, records, stated[0] if stated else None)]
    parts = ((name, records.filter(pl.col("currency").eq_missing(name))) for name in (*stated, None))
    return [Book(kind, part, name) for name, part in parts if part.height]
