from datetime import date
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.schemes.cash_advance import SCHEME
from ledgertrace.schemes.cash_advance.screen import _together
from tests.journals import examined, journal, primary, trading


def advance(
    day=date(2025, 3, 10), payer="Funder", payee="Funder", booked=("Sales", "Fees"), step=1, count=100
):
    days = np.busday_offset(day, 2 + step * np.arange(count)).tolist()
    debits = [(when, payee, booked[1], "Bank", 112_000 / count) for when in days if when.year == 2025]
    return [(day, payer, "Bank", booked[0], 80_000), *debits]


def statements(book):
    cash = book.records.filter(account_class="cash").with_columns(file=pl.lit("bank.csv"))
    return Book(Kind.BANK, conform(cash, Kind.BANK))


@pytest.mark.parametrize(("step", "count"), [(1, 100), (5, 28)])
def test_reports_the_lump_its_stream_and_the_factor(step, count):
    (finding,) = examined(SCHEME, journal(trading() + advance(step=step, count=count))).findings
    assert (finding.tier, finding.parties, finding.amount) == ("primary", ("Funder",), Decimal(80_000))
    assert finding.leads[0].facts["Implied factor"] == "1.40"
    assert len(finding.rows) == 2 * (count + 1)


def test_names_the_affiliate_and_the_stacked_advance():
    second = advance(date(2025, 5, 6), "Affiliate", "Second funder", count=80)
    found = examined(SCHEME, journal(trading() + advance() + second))
    assert primary(found) == [("Affiliate", "Second funder"), ("Funder",)]
    assert {finding.leads[0].facts["Stacked with"] for finding in found.findings} == {
        "Funder",
        "Second funder",
    }


def test_finds_a_stream_that_outlasts_the_book():
    (finding,) = examined(SCHEME, journal(trading() + advance(date(2025, 10, 20)))).findings
    assert finding.tier == "primary"
    assert finding.leads[0].facts["Implied factor"].endswith("so far")


def test_a_fixed_charge_with_no_lump_is_a_routine():
    found = examined(SCHEME, journal(trading() + advance()[1:]))
    assert not found.findings
    assert [routine.parties for routine in found.routines] == [["Funder"]]


def test_an_advance_booked_as_debt_is_cleared_even_in_the_bank_statement():
    book = journal(trading() + advance(booked=("Loans", "Loans")))
    assert primary(examined(SCHEME, statements(book))) == [("Funder",)]
    assert not examined(SCHEME, book, statements(book)).findings


def test_an_advance_in_two_books_is_one_finding_with_its_money_counted_once():
    book = journal(trading() + advance())
    (finding,) = examined(SCHEME, book, statements(book)).findings
    assert finding.amount == Decimal(80_000)
    assert set(finding.rows["file"]) == {"journal.csv", "bank.csv"}


def test_stacked_advances_support_each_other():
    assert _together([0.03, 0.01, 0.024]) == pytest.approx([0.01, 0.01, 0.01])
    assert _together([0.4, 1e-9]) == [0.2, 1e-9]
