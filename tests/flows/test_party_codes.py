"""Parties that one file knows by code and another by name."""

import pytest

from ledgertrace.books.book import Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.flows.parties import merge_parties
from ledgertrace.matching.reconciliation.payers import payers
from tests.flows.made import book, day, entry, journal, ledger, paid, statement

NAMES = {"C101": "Alder Foods", "C102": "Birch Tools", "C103": "Cedar Homes"}
SALES = [(n, code, 100 + n) for n, code in enumerate([*NAMES] * 3, 1)]


def sold(spell=lambda code: code):
    return journal([entry(n, "Debtors", "Sales", amount, spell(code)) for n, code, amount in SALES])


def subledger(kind=Kind.RECEIVABLES, later=0, coded=False, companies=(None,)):
    rows = [
        {"date": day(n + later), "party": NAMES[code], "type": "invoice", "amount": amount}
        | {"party_code": code if coded else None, "company": companies[n % len(companies)]}
        for n, code, amount in SALES
    ]
    return book(kind, rows)


@pytest.mark.parametrize(
    ("other", "is_named"),
    [
        (subledger(), True),
        (subledger(later=100, coded=True), True),
        (subledger(later=100), False),
        (subledger(Kind.PAYABLES, coded=True), False),
    ],
    ids=["the same items", "the code is stated", "nothing links them", "a supplier has the same code"],
)
def test_a_code_takes_its_name_from_another_file(other, is_named):
    names = merge_parties([sold(), other], Engagement()).names
    assert [names[code] for code in NAMES] == list(NAMES.values() if is_named else NAMES)


def test_one_companys_codes_do_not_name_anothers_customers():
    books = [sold(), subledger(later=100, coded=True, companies=("North", "South"))]
    assert merge_parties(books, Engagement()).names["C101"] == "C101"


@pytest.mark.parametrize("form", ["{code} {name}", "{name} ({code})"])
def test_the_banks_name_is_the_ledgers_without_its_code(form):
    books = [
        sold(lambda code: form.format(code=code, name=NAMES[code])),
        statement([paid(9, 5, "ALDER FOODS")]),
    ]
    assert merge_parties(books, Engagement()).names["ALDER FOODS"] == form.format(
        code="C101", name="Alder Foods"
    )


def test_a_coded_customers_usual_payer_is_not_another_party():
    receipts = journal([entry(n, "Bank", "Debtors", amount, code) for n, code, amount in SALES])
    banked = [paid(n, amount, "ELM POWER" if n == 4 else NAMES[code]) for n, code, amount in SALES]
    assert payers(ledger(receipts, statement(banked))).select("payer", "credited").rows() == [
        ("ELM POWER", "C101")
    ]
