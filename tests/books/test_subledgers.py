"""Ledgers of customers and suppliers, as accounting systems export them."""

import polars as pl
import pytest

import ledgertrace as lt
from ledgertrace.books.book import Kind
from ledgertrace.books.money import UNIT


def ledger_of(folder, *lines):
    (folder / "export.csv").write_text("\n".join(lines))
    [ledger] = lt.read(folder / "export.csv").ledgers
    return ledger


def test_rows_that_allocate_a_receipt_move_no_money(tmp_path):
    ledger = ledger_of(
        tmp_path,
        "Customer Name,Doc Type,Doc No,Doc Date,Amount,Applied To,Applied Amount",
        "Alder,INV,1041,2025-03-03,900.00,,",
        "Alder,REC,R7,2025-04-01,-900.00,,",
        "Alder,ALC,R7,2025-04-01,,1041,900.00",
    )
    assert (ledger.movements["amount"] // UNIT).to_list() == [900, -900]


def test_sages_codes_tell_a_purchase_ledger(tmp_path):
    ledger = ledger_of(
        tmp_path,
        "No,Type,Date,Name,Ref,Debit,Credit",
        "1,PI,29/04/2024,Alder Ltd,A47,,900.00",
        "2,PP,13/05/2024,Alder Ltd,BACS,900.00,",
    )
    assert list(ledger.books) == [Kind.PAYABLES]


def test_set_offs_and_transfers_between_customers_are_no_cash_and_no_sales(tmp_path):
    ledger = ledger_of(
        tmp_path,
        "Type,Date,Customer,Ref,Details,Debit,Credit",
        "SI,20/04/2024,Alder,1041,Goods,900.00,",
        "SR,21/04/2024,Alder,,Contra,,400.00",
        "SR,22/04/2024,Alder,,Receipt,,200.00",
        "JD,25/04/2024,Birch,,Transfer,300.00,",
        "JC,25/04/2024,Alder,,Transfer,,300.00",
    )
    other_sides = ledger.movements["contra_class"].cast(pl.String).to_list()
    assert other_sides == ["revenue", "payable", "cash", "receivable", "receivable"]


def test_job_numbers_in_a_journal_are_no_ageing_buckets(tmp_path):
    lines = [
        f"{n},2025-03-0{n},{account},22-1{n}7,{amount}"
        for n in range(1, 6)
        for account, amount in (("Film Expense", 90.5), ("Accounts Payable", -90.5))
    ]
    assert list(ledger_of(tmp_path, "Entry,Date,Account,Prod,Amount", *lines).books) == [Kind.JOURNAL]


@pytest.mark.parametrize(
    ("title", "kind"),
    [("Customer Balance Detail", Kind.RECEIVABLES), ("Supplier Account Statements", Kind.PAYABLES)],
)
def test_a_heading_names_the_party_though_it_shows_an_opening_balance(tmp_path, title, kind):
    ledger = ledger_of(
        tmp_path,
        title,
        ",Type,Date,Num,Amount,Balance",
        "Alder,,,,,140.00",
        ",Payment,03/19/2024,77,-84.00,56.00",
        ",Invoice,03/28/2024,1041,32.00,88.00",
        "Total Alder,,,,-52.00,88.00",
        "Birch,,,,,10.00",
        ",Invoice,03/29/2024,1042,50.00,60.00",
        "Total Birch,,,,50.00,60.00",
    )
    assert ledger.books[kind].records.sort("line")["party"].to_list() == ["Alder", "Alder", "Birch"]
