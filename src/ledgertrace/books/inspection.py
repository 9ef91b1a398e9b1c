"""How each file was read, as data for `inspect --json` and as a page for the terminal."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ledgertrace.books.book import Kind
from ledgertrace.books.completeness.report import examples
from ledgertrace.books.plain import plain
from ledgertrace.books.population import Account, Population
from ledgertrace.books.source import Source

# A ledger with an account for each customer has thousands; the JSON form lists them all.
MAX_ACCOUNTS_SHOWN = 200

_LEDGERS = (Kind.JOURNAL, Kind.TRIAL_BALANCE)
_STYLES = {"agrees": "green", "gap": "bold red", "note": "yellow"}


def inspection_data(population: Population) -> dict[str, Any]:
    """Describe the inputs in values that JSON can hold. Money is a decimal string."""
    accounts = _accounts_by_file(population)
    inputs = []
    for source in population.sources:
        data = source.model_dump(mode="json")
        data["currency"] = source.totals[0].currency if len(source.totals) == 1 else None
        if source.kind is Kind.BANK and source.debits is not None and source.credits is not None:
            data["net"] = str(source.debits - source.credits)
        if source.kind in _LEDGERS:
            data["accounts"] = [account.model_dump(mode="json") for account in accounts[source.file]]
        inputs.append(data)
    return {"inputs": inputs}


def render_inspection(population: Population) -> RenderableType:
    """Lay out each file's reading, then the account classes."""
    parts: list[RenderableType] = []
    for source in population.sources:
        facts = Table.grid(padding=(0, 2))
        facts.add_column(no_wrap=True)
        facts.add_column(overflow="fold")
        for label, value in _facts(source):
            facts.add_row(f"  {label}", Text(plain(value)))
        for check in source.checks:
            lines = f" Lines: {examples(check.lines)}." if check.lines else ""
            outcome = Text(f"  {check.outcome.capitalize()}", style=_STYLES[check.outcome])
            facts.add_row(outcome, Text(plain(f"{check.name}: {check.detail}{lines}")))
        parts += [Text(plain(source.file), style="bold"), facts, Text()]
    if population.accounts:
        parts += _account_table(population.accounts)
    return Group(*parts)


def _facts(source: Source) -> Iterator[tuple[str, str]]:
    yield "Format", source.format
    yield "Kind", source.kind.value
    yield "Records", f"{source.records:,}"
    if source.first_date:
        yield "Dates", f"{source.first_date} to {source.last_date}"
    for part in source.totals:
        money = f"debits {part.debits:,}, credits {part.credits:,}"
        if source.kind is Kind.BANK:
            money = f"in {part.debits:,}, out {part.credits:,}, net {part.debits - part.credits:,}"
        yield "Totals", f"{money} ({part.currency or 'no currency stated'})"
    if source.columns:
        yield "Columns", "; ".join(f"{role} = {header}" for role, header in source.columns.items())
    if source.date_order:
        yield "Date order", source.date_order
    if source.number_style:
        yield "Numbers", source.number_style
    for rows in source.left_out:
        sheet = f"sheet {rows.sheet}, " if rows.sheet else ""
        yield "Left out", f"{len(rows.lines):,}: {rows.reason} ({sheet}lines {examples(rows.lines)})"


def _account_table(accounts: list[Account]) -> list[RenderableType]:
    table = Table(box=None, pad_edge=False)
    for header in ("Account", "Name", "Class", "Based on"):
        table.add_column(header, overflow="fold")
    for account in accounts[:MAX_ACCOUNTS_SHOWN]:
        name = account.name if account.name != account.account else None
        cells = (account.account, name or "", account.account_class.value, account.basis)
        table.add_row(*(Text(plain(cell)) for cell in cells))
    hidden = len(accounts) - MAX_ACCOUNTS_SHOWN
    return [table, Text(f"And {hidden:,} more accounts, which --json lists.")] if hidden > 0 else [table]


def _accounts_by_file(population: Population) -> dict[str, list[Account]]:
    used: dict[str, set[str]] = defaultdict(set)
    for book in population.books:
        if book.kind in _LEDGERS:
            for file, account in book.records.select("file", "account").unique().iter_rows():
                used[file].add(account)
    return {
        source.file: [account for account in population.accounts if account.account in used[source.file]]
        for source in population.sources
    }
