"""Tables that pass for a bank's by their headers."""

import random

import pytest

from ledgertrace.books.book import Kind
from ledgertrace.books.question import OpenQuestionError
from tests.books.tables import books
from tests.books.tables.books import assert_same, money, read

LINES = books.bank(count=200, accounts=["Main"])


def table(lines):
    rows = ([x["date"], x["party"], money(x["amount"]), money(x["balance"])] for x in lines)
    return [["Date", "Name", "Amount", "Balance"], *rows]


def by_party():
    balances = dict.fromkeys(books.NAMES, 0)
    for line in LINES:
        balances[line["party"]] += line["amount"]
        yield line | {"balance": balances[line["party"]]}


def many_accounts(memo, prefix=""):
    rows = ([f"{prefix}{4000 + n}", x["date"], memo, money(x["amount"])] for n, x in enumerate(LINES * 2))
    return [["Account", "Date", "Description", "Amount"], *rows]


UNPAID = [
    x | {"amount": abs(x["amount"]), "balance": abs(x["amount"]) * (n > 150)} for n, x in enumerate(LINES)
]
DOUBTED = {
    "runs for each name": table(by_party()),
    "starts again": table(sorted(by_party(), key=lambda line: line["party"])),
    "what is left of each amount": table(UNPAID),
    "400 accounts": many_accounts("Goods"),
}


@pytest.mark.parametrize("cause", DOUBTED)
def test_a_table_that_is_unlike_a_statement_raises_a_question_that_the_kind_settles(tmp_path, cause):
    with pytest.raises(OpenQuestionError, match=cause) as raised:
        read(tmp_path, DOUBTED[cause])
    assert "receivables" in raised.value.choices
    assert read(tmp_path, DOUBTED[cause], kind="bank", signs="usual").source.kind is Kind.BANK


STATEMENTS = {
    "newest first": LINES[::-1],
    "shuffled": random.Random(0).sample(LINES, len(LINES)),
    "by payee": sorted(LINES, key=lambda line: line["party"]),
    "by amount": sorted(LINES, key=lambda line: line["amount"]),
    "by month": sorted(LINES, key=lambda line: -line["date"].month),
    "small sums apart": sorted(LINES, key=lambda line: abs(line["amount"]) < 90_000),
    "filtered": [line for line in LINES if line["party"] in books.NAMES[:2]],
    "payments only": [line for line in LINES if line["amount"] < 0],
}


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_statement_reads_however_it_was_sorted_or_filtered(tmp_path, name):
    assert_same(read(tmp_path, table(STATEMENTS[name])), STATEMENTS[name], "party")


@pytest.mark.parametrize(("memo", "prefix"), [("ATM 12", ""), ("Goods", "GB29NWBK6016133192")])
def test_a_banks_own_customers_may_be_many(tmp_path, memo, prefix):
    assert read(tmp_path, many_accounts(memo, prefix), signs="usual").source.kind is Kind.BANK
