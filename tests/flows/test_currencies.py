from dataclasses import replace

import pytest

import ledgertrace as lt
from ledgertrace.books.book import Kind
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
        ([INVOICES, stating(BANKED, "USD")], ["receivables and bank (USD)"]),
        ([SALES, INVOICES, stating(ABROAD, "EUR")], ["journal and receivables", "bank (EUR)"]),
    ],
)
def test_a_book_that_states_no_currency_is_tested_with_those_that_it_agrees_with(books, labels):
    assert [ledger.label for ledger in unify(books, Engagement())] == labels


def test_a_plain_journal_is_reconciled_to_an_ofx_statement(tmp_path):
    lines = statement_files.movements(1, 40)
    (tmp_path / "bank.ofx").write_text(statement_files.ofx(lines), encoding="utf-8")
    rows = ["Entry,Date,Account,Amount"]
    for number, (date, cents, _) in enumerate(lines):
        rows += [f"{number},{date},Checking,{cents / 100}", f"{number},{date},Sales,{-cents / 100}"]
    (tmp_path / "journal.csv").write_text("\n".join(rows) + "\n")
    (tied,) = lt.scan(*sorted(tmp_path.iterdir()), sensitivity=False).results.reconciliations
    assert (tied.account, tied.matched) == ("Checking", 40)
