"""What every ledger format comes down to: postings, the names of their codes, and control totals."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from ledgertrace.books.book import SCHEMAS, AccountClass, Kind, conform
from ledgertrace.books.completeness.report import Comparison, compare
from ledgertrace.books.source import LeftOut, Reading, Source
from ledgertrace.books.structured.fields import DamageError

# Rows wait as Python objects only until there are this many.
BATCH_ROWS = 50_000


class Entry(NamedTuple):
    """What the lines of one journal entry share."""

    entry: str | None
    date: datetime.date
    entry_type: str | None = None
    user: str | None = None


class EntryLine(NamedTuple):
    """One line of an entry. `party` is a key of `LedgerFile.parties`, or else stands as the name."""

    line: int
    account: str | None
    debit: int
    credit: int
    party: str | None = None
    party_code: str | None = None
    reference: str | None = None
    matching: str | None = None
    cheque: str | None = None
    memo: str | None = None


_SCHEMA = {
    name: SCHEMAS[Kind.JOURNAL][name]
    for name in ("entry_id", *Entry._fields, "line", "account", "amount", *EntryLine._fields[4:])
}


class AccountBalances(NamedTuple):
    """An account's opening and closing balance, and the line that states them."""

    opening: int
    closing: int
    line: int


@dataclass
class LedgerFile:
    """One file's entries. Files with the same `export` are parts of a whole, and share their lists."""

    format: str
    if_empty: tuple[str, str]  # the cause and the remedy, should it have no entries
    company: str | None = None
    currency: str | None = None
    export: object = None
    date_order: str | None = None
    accounts: dict[str, str] = field(default_factory=dict)
    classes: dict[str, AccountClass] = field(default_factory=dict)
    parties: dict[str, str] = field(default_factory=dict)
    balances: dict[str, AccountBalances] = field(default_factory=dict)
    # The file's own control totals. Each names a key of `totals`, from which its `found` is filled in later.
    stated: list[Comparison] = field(default_factory=list)
    left_out: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    totals: Counter[str] = field(default_factory=Counter)
    net: Counter[str | None] = field(default_factory=Counter)
    _rows: list[tuple[object, ...]] = field(default_factory=list)
    _batches: list[pl.DataFrame] = field(default_factory=list)

    def add(self, entry: Entry, postings: list[EntryLine]) -> None:
        """Add one entry."""
        totals, shared = self.totals, (self.totals["number of entries"], *entry)
        for posting in postings:
            line, account, debit, credit = posting[:4]
            self._rows.append((*shared, line, account, debit - credit, *posting[4:]))
            self.net[account] += debit - credit
            totals["total debit"] += debit
            totals["total credit"] += credit
        totals["number of entries"] += 1
        totals["number of lines"] += len(postings)
        if len(self._rows) >= BATCH_ROWS:
            self._flush()

    def records(self) -> pl.DataFrame:
        """Give the lines, with codes where there will be names."""
        self._flush()
        return pl.concat(self._batches, rechunk=True)

    def _flush(self) -> None:
        self._batches.append(pl.DataFrame(self._rows, _SCHEMA, orient="row"))
        self._rows = []


def ledger_reading(name: str, file: LedgerFile, files: Mapping[str, LedgerFile]) -> Reading:
    """Turn one of some ledger files into records, with names and totals from the rest of its export."""
    others = [
        one
        for _, one in sorted(files.items())
        if file.export and one.export == file.export and one is not file
    ]
    parts = [*others, file]
    if not any(part.totals["number of lines"] for part in parts):
        raise DamageError(None, *file.if_empty)
    accounts = {code: text for part in parts for code, text in part.accounts.items()}
    parties = {key: text for part in parts for key, text in part.parties.items()}
    account, party = pl.col("account").cast(pl.String), pl.col("party").cast(pl.String)
    records = file.records().with_columns(
        file=pl.lit(name),
        company=pl.lit(file.company),
        currency=pl.lit(file.currency),
        account_name=account.replace_strict(accounts, default=None, return_dtype=pl.String),
        account_class=account.replace_strict(
            {k: v.value for k, v in file.classes.items()}, default=None, return_dtype=pl.String
        ),
        party=party.replace_strict(
            parties, default=pl.coalesce(pl.col("party_code").cast(pl.String), party), return_dtype=pl.String
        ),
    )
    source = Source(
        file=name,
        format=file.format,
        kind=Kind.JOURNAL,
        records=records.height,
        date_order=file.date_order,
        left_out=[LeftOut(reason=reason, lines=lines) for reason, lines in file.left_out.items() if lines],
    )
    for check, figures in (("Control totals", _control_totals), ("Opening and closing balances", _balances)):
        # A part may state its own figures, or those of the whole export.
        found = (figures(file, scope) for scope in ([file], parts))
        source.checks += compare(check, min(found, key=lambda some: sum(f.stated != f.found for f in some)))
    return Reading(source, conform(records, Kind.JOURNAL))


def _control_totals(file: LedgerFile, parts: list[LedgerFile]) -> list[Comparison]:
    totals: Counter[str] = Counter()
    for part in parts:
        totals.update(part.totals)
    # Some systems count lines where the standard counts entries.
    if any(figure[:2] == ("number of entries", totals["number of lines"]) for figure in file.stated):
        totals["number of entries"] = totals["number of lines"]
    return [figure._replace(found=totals[figure.what]) for figure in file.stated]


def _balances(file: LedgerFile, parts: list[LedgerFile]) -> list[Comparison]:
    return [
        Comparison(
            f"closing balance of account {account}",
            closing,
            opening + sum(p.net[account] for p in parts),
            line,
        )
        for account, (opening, closing, line) in file.balances.items()
    ]
