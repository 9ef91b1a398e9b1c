"""Checks on the records of one file. None of them depends on the order of its rows."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.book import Kind
from ledgertrace.books.completeness.report import MAX_EXAMPLES, examples, flag
from ledgertrace.books.completeness.running_balance import check_running_balance
from ledgertrace.books.money import spell
from ledgertrace.books.source import Check
from ledgertrace.models.groups import first_rows, group_sums

# Numbers form a run if at least this share follow on from the one before. Others were never consecutive.
LEAST_CONSECUTIVE = 0.7
LEAST_RUN = 5
# A jump of this many starts another range of numbers, as for a new year or type of document.
NEW_RANGE = 5_000
# Between months with this many records, a month with none is no chance.
LEAST_BUSY = 15

# The columns that tell two records apart, beside where they stand.
_NOT_CONTENT = ("file", "sheet", "line", "entry_id", "entry", "account_name", "account_class")


def check_records(kind: Kind, records: pl.DataFrame, particulars: pl.DataFrame | None = None) -> list[Check]:
    """Run the checks that suit a kind of book. The `particulars` are those of its `Reading`."""
    if records.is_empty():
        return []
    if particulars is not None and "fingerprint" in particulars.columns:
        records = records.with_columns(particulars["fingerprint"])
    if kind is Kind.JOURNAL:
        firsts = first_rows(records["entry_id"].to_numpy(), np.uint32)
        first_lines = records.select("entry", "line")[firsts[firsts < len(records)]]
        return [
            _check_entries_balance(records, first_lines.height),
            *_check_numbering("entry", first_lines.rename({"entry": "number"})),
            _duplicate_entries(records),
            *_check_empty_months(records),
            *_check_blanks(records, "date", "account"),
        ]
    if kind in (Kind.RECEIVABLES, Kind.PAYABLES):
        invoices = records.select("line", number="reference").filter(records["type"] == "invoice")
        # Suppliers number their own invoices.
        numbering = _check_numbering("invoice", invoices) if kind is Kind.RECEIVABLES else []
        return [
            *numbering,
            _duplicate_rows(records),
            *_check_empty_months(records),
            *_check_blanks(records, "date", "party"),
        ]
    if kind is Kind.BANK:
        return [
            *check_running_balance(records),
            _duplicate_rows(records),
            *_check_empty_months(records),
            *_check_blanks(records, "date"),
        ]
    return [_check_trial_balance(records)] if kind is Kind.TRIAL_BALANCE else []


def _check_trial_balance(records: pl.DataFrame) -> Check:
    name = "Trial balance balances"
    nets = records.group_by("date", "company", "currency").agg(pl.sum("amount"))
    out = nets.filter(pl.col("amount") != 0).sort("date", "amount").select("date", "amount").rows()
    if not out:
        return Check(
            name=name, outcome="agrees", detail="Debit balances equal credit balances at every date."
        )
    named = examples([f"by {spell(amount)}" + (f" at {day}" if day else "") for day, amount in out], "; ")
    return Check(name=name, outcome="gap", detail=f"Debit and credit balances differ: {named}.")


def _check_empty_months(records: pl.DataFrame) -> list[Check]:
    """Report months with no record between two busy ones, as when a statement or a page is missing."""
    days = records["date"].drop_nulls().value_counts()
    month = pl.col("date").dt.truncate("1mo")
    months = days.group_by(month).agg(pl.sum("count")).sort("date")
    runs = months.select(
        first=pl.col("date").shift().dt.offset_by("1mo"),
        last=pl.col("date").dt.offset_by("-1mo"),
        is_busy=pl.min_horizontal("count", pl.col("count").shift()) >= LEAST_BUSY,
    ).filter("is_busy", pl.col("first") <= pl.col("last"))
    named = [f"{first:%Y-%m}" + f" to {last:%Y-%m}" * (first < last) for first, last, _ in runs.iter_rows()]
    detail = f"Months with no record, between months that have many: {examples(named)}."
    return [Check(name="Months without records", outcome="gap", detail=detail)] if named else []


def _check_entries_balance(records: pl.DataFrame, entries: int) -> Check:
    name = "Entries balance"
    net = pl.Series(group_sums(records["entry_id"].to_numpy(), records["amount"].fill_null(0).to_numpy()))
    if records["currency"].n_unique() > 1:
        suspect = pl.repeat(True, records.height, eager=True)  # two currencies may cancel by number alone
    else:
        suspect = (net != 0).gather(records["entry_id"])
    unbalanced = (
        records.lazy()
        .filter(suspect)
        .group_by("entry_id", "currency")
        .agg(pl.first("entry"), pl.min("line"), pl.sum("amount"))
        .filter(pl.col("amount") != 0)
        .sort("line", "amount")
        .collect()
    )
    if unbalanced.is_empty():
        return Check(name=name, outcome="agrees", detail=f"Debits equal credits in all {entries:,} entries.")
    named = [
        f"{f'entry {entry}' if entry else f'line {line}'} is out by {spell(amount)} {currency or ''}".rstrip()
        for _, currency, entry, line, amount in unbalanced.head(MAX_EXAMPLES).iter_rows()
    ]
    detail = (
        f"Entries whose debits and credits differ: {unbalanced['entry_id'].n_unique():,} of {entries:,}; "
        f"{examples(named, '; ', unbalanced.height)}."
    )
    return flag(name, "gap", detail, unbalanced["line"])


def _check_numbering(what: str, numbered: pl.DataFrame) -> list[Check]:
    """Look for numbers missing from each run that shares a prefix, such as `JE-`."""
    text, digits = pl.col("number"), pl.col("number").str.slice(pl.col("prefix").str.len_chars())
    parts = (
        numbered.lazy()
        .with_columns(prefix=text.str.strip_chars_end("0123456789"))
        .select("line", "number", value=digits.cast(pl.Int64, strict=False), run=pl.col("prefix").hash())
        .drop_nulls("value")
        .collect()
    )
    if parts.is_empty():
        return []
    order, step, in_run = _steps_between_numbers(parts)
    name = f"{what.capitalize()} numbers"
    if not in_run.any():
        return [
            Check(
                name=name,
                outcome="note",
                detail="They are not consecutive, so they cannot show whether any is missing.",
            )
        ]
    gaps = np.flatnonzero(in_run & (step > 1))
    if not len(gaps):
        detail = "No number is missing from the sequence."
        return [Check(name=name, outcome="agrees", detail=detail)]
    before, after = parts[order[gaps]], parts[order[gaps + 1]]
    ends = pl.DataFrame({"value": before["value"], "from": before["number"], "to": after["number"]})
    ends = ends.sort("value", "from").head(MAX_EXAMPLES).drop("value")
    named = [f"between {first} and {second}" for first, second in ends.iter_rows()]
    detail = f"Numbers missing: {int((step[gaps] - 1).sum()):,}; {examples(named, total=len(gaps))}."
    return [flag(name, "gap", detail, after["line"])]


def _steps_between_numbers(
    parts: pl.DataFrame,
) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.bool_]]:
    """Give the numbers' order, the step from each to the next, and which steps lie in a consecutive run."""
    run, value = parts["run"].to_numpy(), parts["value"].to_numpy()
    order = np.argsort(value, kind="stable")
    # Unless some number has two prefixes, one counter may serve them all, and they stay interleaved.
    if ((np.diff(value[order]) == 0) & (np.diff(run[order]) != 0)).any():
        order = order[np.argsort(run[order], kind="stable")]
    step = np.diff(value[order])
    goes_on = ((np.diff(run[order]) == 0) & (step < NEW_RANGE)) | (step == 1)
    run_of_step = np.cumsum(~goes_on)
    steps = np.bincount(run_of_step, goes_on & (step > 0))
    consecutive = np.bincount(run_of_step, goes_on & (step == 1))
    in_run = goes_on & ((steps >= LEAST_RUN) & (consecutive >= LEAST_CONSECUTIVE * steps))[run_of_step]
    return order, step, in_run


def _content_hashes(records: pl.DataFrame) -> pl.Series:
    """Hash what each record says."""
    filled = (name for name in records.columns if records[name].null_count() < records.height)
    return records.select(
        pl.col(name).to_physical() for name in filled if name not in _NOT_CONTENT
    ).hash_rows()


def _is_repeated(hashes: pl.Series) -> pl.Series:
    """Mark the values that occur more than once. Sorting takes a fraction of the memory of a hash table."""
    ordered = np.sort(hashes.to_numpy())
    return hashes.is_in(pl.Series(np.unique(ordered[1:][ordered[1:] == ordered[:-1]])).implode())


def _duplicate_rows(records: pl.DataFrame) -> Check:
    lines = records["line"].filter(_is_repeated(_content_hashes(records))).unique()
    return _duplicates_check(lines, f"Records equal to another in every field: {len(lines):,}.")


def _duplicate_entries(records: pl.DataFrame) -> Check:
    """Find entries posted twice under two numbers, and entries whose lines all appear twice under one."""
    content, entry = _content_hashes(records), records["entry_id"]
    whole = pl.Series(group_sums(entry.to_numpy(), content.hash().to_numpy().view(np.int64)))
    used = (whole != 0).arg_true()
    posted_twice = used.filter(_is_repeated(whole.gather(used)))
    has_single_line = np.zeros(len(whole), np.bool_)
    has_single_line[entry.filter(~_is_repeated(content ^ entry.hash())).to_numpy()] = True
    listed_twice = used.filter(~has_single_line[used.to_numpy()])
    entries = pl.concat([posted_twice, listed_twice]).unique()
    lines = records["line"].filter(entry.is_in(entries.implode()))
    return _duplicates_check(
        lines,
        f"Entries equal to another but for their number, or with every line repeated: {len(entries):,}.",
    )


def _duplicates_check(lines: pl.Series, detail: str) -> Check:
    if lines.is_empty():
        return Check(name="Duplicates", outcome="agrees", detail="Nothing is recorded twice.")
    return flag(
        "Duplicates", "note", f"{detail} All are kept, since they may be separate transactions.", lines
    )


def _check_blanks(records: pl.DataFrame, *columns: str) -> list[Check]:
    return [
        flag(
            f"Records with no {column}",
            "note",
            f"Records with no {column}: {records[column].null_count():,}. They count in the totals, but "
            f"not in tests that need the {column}.",
            records["line"].filter(records[column].is_null()),
        )
        for column in columns
        if records[column].has_nulls()
    ]
