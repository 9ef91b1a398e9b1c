from dataclasses import replace

import polars as pl
import pytest

import ledgertrace as lt
from ledgertrace.books.book import NAME, Book, Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.flows.unify import unify
from tests.books import statement_files
from tests.flows.made import book, day, entry, journal, paid, statement

SALES = journal([entry(n, "Bank", "Sales", 100 + n, "Alder") for n in range(10, 30)])
BANKED = statement([paid(n + 1, 100 + n) for n in range(10, 30)])
ABROAD = statement([paid(n + 1, 90.5 + n, account="Euro") for n in range(10, 30)])
INVOICES = book(Kind.RECEIVABLES, [{"date": day(9), "party": "Alder", "type": "invoice", "amount": 5}])


def stating(book, currency):
    return replace(book, currency=currency)


@pytest.mark.parametrize(
    ("books", "labels"),
    [
        ([SALES, stating(BANKED, "USD")], ["journal and bank (USD)"]),
        ([stating(SALES, "USD"), BANKED], ["journal and bank (USD)"]),
        ([SALES, stating(ABROAD, "EUR")], ["journal", "bank (EUR)"]),
        ([SALES, stating(ABROAD, "EUR"), stating(BANKED, "USD")], ["bank (EUR)", "journal and bank (USD)"]),
        ([stating(SALES, "$"), stating(BANKED, "USD")], ["journal and bank (USD)"]),
        ([INVOICES, stating(BANKED, "USD")], ["receivables and bank (USD)"]),
        ([SALES, INVOICES, stating(ABROAD, "EUR")], ["journal and receivables", "bank (EUR)"]),
    ],
)
def test_a_book_that_states_no_currency_is_tested_with_those_that_it_agrees_with(books, labels):
    assert [ledger.label for ledger in unify(books, Engagement())] == labels


def in_files(kind, **parts):
    """One book as reading gives it, from files of which only some state the currency EUR."""
    frames = [
        part.records.with_columns(file=pl.lit(file, NAME), currency=pl.lit(currency, NAME))
        for file, (part, currency) in parts.items()
    ]
    return Book(kind, pl.concat(frames), "EUR")


def test_a_foreign_statement_does_not_give_its_currency_to_the_home_ones():
    banks = in_files(Kind.BANK, home=(BANKED, None), abroad=(ABROAD, "EUR"))
    found = {one.label: len(one.movements) for one in unify([stating(SALES, "USD"), banks], Engagement())}
    assert found == {"bank (EUR)": 20, "journal and bank (USD)": 60}


def test_last_years_journal_follows_the_one_that_agrees_with_the_statements():
    earlier = journal([entry(n - 365, "Bank", "Sales", 300 + n, "Alder") for n in range(10, 30)]).records
    earlier = earlier.with_columns(pl.col("entry_id") + 100, file=pl.lit("2024.csv", NAME))
    years = replace(SALES, records=pl.concat([earlier, SALES.records]))
    books = [years, stating(BANKED, "USD"), stating(ABROAD, "EUR")]
    assert [one.label for one in unify(books, Engagement())] == ["bank (EUR)", "journal and bank (USD)"]


def test_a_plain_journal_is_reconciled_to_an_ofx_statement(tmp_path):
    lines = statement_files.movements(1, 40)
    (tmp_path / "bank.ofx").write_text(statement_files.ofx(lines), encoding="utf-8")
    rows = ["Entry,Date,Account,Amount"]
    for number, (date, cents, _) in enumerate(lines):
        rows += [f"{number},{date},Checking,{cents / 100}", f"{number},{date},Sales,{-cents / 100}"]
    (tmp_path / "journal.csv").write_text("\n".join(rows) + "\n")
    (tied,) = lt.scan(*sorted(tmp_path.iterdir()), sensitivity=False).results.reconciliations
    assert (tied.account, tied.matched) == ("Checking", 40)
