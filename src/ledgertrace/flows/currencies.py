"""The currency of records that state none. Most ledgers state none, and most bank files state theirs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ledgertrace.books.book import Book, Kind, distinct
from ledgertrace.flows.parts import Part, books_of
from ledgertrace.matching.matcher import count

# A statement in another currency shares only the odd round sum with the journal. One in the same currency
# shares most of its lines, or still many if the journal sums up its takings.
_LEAST_SHARE_TIED, _FEWEST_TIED = 0.15, 3
_POSTING_LAG = (-10, 10)  # days


@dataclass(eq=False)
class _CurrencyPart(Part):
    """The records of a book that have one currency: a bank account's, or a file's."""

    is_open: bool  # its currency is still to be settled: it states none, or only a mark such as $
    is_alone: bool  # its file holds no other currency, from which it would have to be kept apart

    @cached_property
    def cash(self) -> pl.DataFrame:
        """The money that it shows moving. A ledger's may be banked in a day's total."""
        lines = self.records.lazy()
        if self.book.kind is not Kind.BANK:
            is_journal = self.book.kind is Kind.JOURNAL
            lines = lines.filter(account_class="cash") if is_journal else lines.filter(type="payment")
            days = lines.group_by("date", inward=pl.col("amount") > 0).agg(pl.sum("amount"))
            lines = pl.concat(each.select("date", "amount") for each in (lines, days))
        return lines.select("date", pl.col("amount").abs()).drop_nulls().collect()


def with_currencies(books: Sequence[Book]) -> list[Book]:
    """Give each file or bank account that states no currency that of the books which it goes with.

    A ledger and a statement go together if their cash agrees. Anything else follows the ledger.
    """
    if not any(book.currency for book in books):
        return list(books)
    parts = _parts([book for book in books if "currency" in book.records.columns])
    kept_in = Kind.JOURNAL if any(book.kind is Kind.JOURNAL for book in books) else Kind.RECEIVABLES
    ledgers = [part for part in parts if part.book.kind is kept_in]
    statements = [part for part in parts if part.book.kind is Kind.BANK]
    stated = {part.currency for part in parts if not part.is_open}
    _place_ledgers(ledgers, statements, stated)
    for part in parts:
        if not part.is_open or not part.is_alone or part.book.kind is kept_in:
            continue
        if ledgers:
            part.currency = _ledger_of(part, ledgers)
        elif len(stated) == 1:
            (part.currency,) = stated
    others = [book for book in books if "currency" not in book.records.columns]
    return sorted((*books_of(parts), *others), key=lambda book: list(Kind).index(book.kind))


def _parts(books: Sequence[Book]) -> list[_CurrencyPart]:
    """Cut each book into its files or bank accounts, unless it states one currency code throughout."""
    parts = []
    currencies_in = Counter((book.kind, file) for book in books for file in distinct(book.records["file"]))
    for book in books:
        by = "account" if book.kind is Kind.BANK else "file"
        is_code = len(book.currency or "") == len("USD") and (book.currency or "").isalpha()
        is_stated_for_all = book.records["currency"].count() in (0, len(book.records))
        is_whole = (is_code and is_stated_for_all) or book.records[by].n_unique() < 2
        for records in [book.records] if is_whole else book.records.partition_by(by):
            filled = records["currency"].count()
            # A ledger may name a currency only on its foreign lines.
            is_stated = is_stated_for_all or (filled > 0 if by == "account" else 2 * filled > len(records))
            is_alone = all(currencies_in[book.kind, file] == 1 for file in distinct(records["file"]))
            currency = book.currency if filled or is_stated_for_all else None
            parts.append(_CurrencyPart(book, records, currency, not (is_code and is_stated), is_alone))
    return parts


def _place_ledgers(
    ledgers: list[_CurrencyPart], statements: list[_CurrencyPart], stated: set[str | None]
) -> None:
    """Give each ledger the currency of the statements that it agrees with, or else of the other ledgers."""
    unplaced = []
    for ledger in (part for part in ledgers if part.is_open):
        tied = Counter[str | None]()
        for statement in (part for part in statements if not part.is_open):
            tied[statement.currency] += _lines_tied(statement, ledger)
        if tied.total():
            ledger.currency, ledger.is_open = _commonest(tied), False
        elif ledger.is_alone:
            unplaced.append(ledger)
    if placed := [part for part in ledgers if not part.is_open]:
        for ledger in unplaced:
            ledger.currency = _main_currency(placed)
    elif len(stated) == 1 and not any(_is_foreign_to(ledger, statements) for ledger in unplaced):
        for ledger in unplaced:
            (ledger.currency,) = stated


def _is_foreign_to(ledger: _CurrencyPart, statements: list[_CurrencyPart]) -> bool:
    """Tell whether the statements that state a currency, and that the ledger lacks, are in a foreign one."""
    if any(_lines_tied(part, ledger) for part in statements if part.is_open):
        return True
    # Customers' receipts need not show on a statement, but a journal has every account's lines.
    is_journal = ledger.book.kind is Kind.JOURNAL
    return is_journal and any(_in_period(part, ledger).height for part in statements if not part.is_open)


def _ledger_of(part: _CurrencyPart, ledgers: list[_CurrencyPart]) -> str | None:
    """Give the currency of the ledger that holds most of a part's amounts."""
    if len({ledger.currency for ledger in ledgers}) == 1:
        return ledgers[0].currency
    shared = Counter[str | None]()
    for ledger in ledgers:
        if part.book.kind is Kind.BANK:
            shared[ledger.currency] += _lines_tied(part, ledger)
            continue
        amounts = ledger.records["amount"]
        if part.book.kind is Kind.TRIAL_BALANCE and ledger.book.kind is Kind.JOURNAL:
            amounts = ledger.records.group_by("account").agg(pl.sum("amount"))["amount"]
        shared[ledger.currency] += int(part.records["amount"].abs().is_in(amounts.abs().implode()).sum())
    return _commonest(shared) if shared.total() else _main_currency(ledgers)


def _main_currency(parts: Iterable[_CurrencyPart]) -> str | None:
    lines = Counter[str | None]()
    for part in parts:
        lines[part.currency] += len(part.records)
    return _commonest(lines)


def _commonest(counts: Counter[str | None]) -> str | None:
    return max(counts, key=lambda currency: (counts[currency], currency or ""))


def _in_period(statement: _CurrencyPart, ledger: _CurrencyPart) -> pl.DataFrame:
    days = ledger.cash["date"]
    if days.is_empty():
        return statement.cash.clear()
    return statement.cash.filter(pl.col("date").is_between(days.min(), days.max()))


def _lines_tied(statement: _CurrencyPart, ledger: _CurrencyPart) -> int:
    """Count the statement's lines that the ledger's cash also shows, or give 0 if chance explains them."""
    lines = _in_period(statement, ledger)
    tied = int((count(lines, ledger.cash, days=_POSTING_LAG) > 0).sum()) if lines.height else 0
    return (
        tied if tied >= max(_LEAST_SHARE_TIED * len(lines), min(_FEWEST_TIED, len(statement.records))) else 0
    )
