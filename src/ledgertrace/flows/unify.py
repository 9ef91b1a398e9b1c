"""From the books that were read to the ledgers that are tested."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ledgertrace.books.book import Book, Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.flows.balances import balance_entries
from ledgertrace.flows.companies import by_company
from ledgertrace.flows.currencies import with_currencies
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.mispostings import mispostings
from ledgertrace.flows.movements import Postings, movements_of, postings_of, with_name_enums
from ledgertrace.flows.parties import merge_parties
from ledgertrace.flows.reversals import reversals
from ledgertrace.flows.sisters import aliases

CANCELLED = {
    "group": pl.UInt32(),
    "reason": pl.String(),
    "file": pl.String(),
    "sheet": pl.String(),
    "line": pl.UInt32(),
    "date": pl.Date(),
    "account": pl.String(),
    "party": pl.String(),
    "amount": pl.Int64(),
}


def unify(books: Sequence[Book], engagement: Engagement) -> list[Ledger]:
    """Give a ledger for each company and currency, with names merged and cancelled entries set aside."""
    parties = merge_parties(books, engagement)
    related = parties.resolve(engagement.related_parties)
    own_accounts = parties.resolve(engagement.own_accounts)
    ledgers: list[Ledger] = []
    for company, kept in by_company(with_currencies(books), parties).items():
        for currency in sorted({book.currency for book in kept}, key=lambda name: name or ""):
            blank = Ledger({}, pl.DataFrame(), engagement, currency, company, related, own_accounts, parties)
            ledgers.append(with_books(blank, [book for book in kept if book.currency == currency]))
    return _with_sisters(ledgers) if any(ledger.company for ledger in ledgers) else ledgers


def with_books(ledger: Ledger, books: Sequence[Book]) -> Ledger:
    """Give the ledger of some books of one company, under the names and settings of another ledger.

    It has no sisters.
    """
    own = {book.kind: book for book in books}
    year_end_month = int((ledger.engagement.fiscal_year_end or "12")[:2])
    postings, cancelled = _sifted(postings_of(own, ledger.parties), own, ledger.related, year_end_month)
    movements = movements_of(postings)
    return replace(ledger, books=own, movements=movements, cancelled=cancelled, _group=[])


def _with_sisters(ledgers: list[Ledger]) -> list[Ledger]:
    """Give each company its sisters, and count their names among its related parties."""
    known_as, group = aliases(ledgers), list[Ledger]()
    for ledger in ledgers:
        related = ledger.related.union(*(names for name, names in known_as.items() if name != ledger.company))
        own = frozenset(known_as[ledger.company] if ledger.company else ())
        group.append(replace(ledger, related=related, aliases=own, _group=group))
    return list(group)


def cancelled_records(ledgers: Sequence[Ledger]) -> pl.DataFrame:
    """Stack the ledgers' cancelled records, each with its `company` and `currency`."""
    parts = [pl.DataFrame(schema={**CANCELLED, "company": pl.String(), "currency": pl.String()})]
    for ledger in ledgers:
        company, currency = pl.lit(ledger.company, pl.String), pl.lit(ledger.currency, pl.String)
        parts.append(ledger.cancelled.with_columns(company=company, currency=currency))
    return pl.concat(parts)


def _sifted(
    postings: Postings, books: Mapping[Kind, Book], related: Collection[str], year_end_month: int
) -> tuple[Postings, pl.DataFrame]:
    """Flag the openings, and take out what cancels. The second result lists the records taken out."""
    gone: list[pl.DataFrame] = []

    def without(postings: Postings, found: pl.DataFrame) -> Postings:
        if found.is_empty():
            return postings
        is_gone = _is_among(postings, found["source"])
        gone.append(postings.lines.filter(is_gone).select("source", "book", "row").join(found, "source"))
        return replace(postings, lines=postings.lines.filter(~is_gone))

    if postings.lines.height:
        carried, openings = balance_entries(postings)
        postings = replace(postings, lines=postings.lines.with_columns(opening=_is_among(postings, openings)))
        postings = without(postings, carried)
    if postings.lines.height:
        postings = without(postings, reversals(postings, year_end_month))
        wrong, postings = mispostings(postings, related)
        postings = without(postings, wrong)
    if not gone:
        return postings, pl.DataFrame(schema=CANCELLED)
    return replace(postings, lines=with_name_enums(postings.lines)), _listed(pl.concat(gone), books)


def _is_among(postings: Postings, sources: pl.Series) -> pl.Series:
    marks = np.zeros(len(postings.details), np.bool_)
    marks[sources.to_numpy()] = True
    return pl.Series(marks[postings.lines["source"].to_numpy()])


def _listed(gone: pl.DataFrame, books: Mapping[Kind, Book]) -> pl.DataFrame:
    """Give the records behind the lines that were set aside, with the columns `CANCELLED`."""
    gone = gone.with_columns(pl.col("group").rank("dense"))
    parts = [pl.DataFrame(schema=CANCELLED)]
    for (kind,), part in gone.partition_by("book", as_dict=True).items():
        records = books[Kind(kind)].records[part["row"]].hstack(part.select("group", "reason"))
        held = {name: dtype for name, dtype in CANCELLED.items() if name in records.columns}
        parts.append(records.select(pl.col(name).cast(dtype) for name, dtype in held.items()))
    return pl.concat(parts, how="diagonal").sort("group", "date", "file", "sheet", "line")
