"""Journals that keep an account for each customer and supplier."""

import polars as pl

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.population import load

CUSTOMERS = [f"{name} Fabrics" for name in ("Ambika", "Bansal", "Chetak", "Durga", "Ekta", "Falak")]
CONTROLS = [f"Debtors - {area}" for area in ("North", "South", "East", "West", "Export", "Retail")]


def day_book(folder, debtors, **settings):
    rows = ["Day Book", "Date,Particulars,Group,Vch Type,Vch No.,Debit Amount,Credit Amount,Narration"]
    for n, debtor in enumerate(debtors * 3):
        rows += [
            f"{n + 1}-Apr-25,{debtor},Sundry Debtors,Sales,{n},{n + 900}.00,,Being cloth sold",
            f"{n + 1}-Apr-25,Cloth,Sales Accounts,Sales,{n},,{n + 900}.00,Being cloth sold",
        ]
    rows += [
        "28-Apr-25,HDFC,Bank Accounts,Journal,90,50.00,,Interest",
        "28-Apr-25,Cloth,Sales Accounts,Journal,90,,50.00,Interest",
    ]
    (folder / "book.csv").write_text("\n".join(rows))
    population = load([folder / "book.csv"], Engagement(files={"book.csv": FileSettings(**settings)}))
    return population.books[0].records.filter(account_class="receivable")


def test_each_customers_own_account_names_its_lines(tmp_path):
    lines = day_book(tmp_path, CUSTOMERS)
    assert sorted(lines["party"].cast(pl.String)) == sorted(CUSTOMERS * 3)
    assert set(lines["memo"]) == {"Being cloth sold"}


def test_control_accounts_name_nobody(tmp_path):
    assert day_book(tmp_path, CONTROLS)["party"].to_list() == [None] * 18


def test_the_auditor_can_leave_the_lines_unnamed(tmp_path):
    assert day_book(tmp_path, CUSTOMERS, columns={"party": ""})["party"].to_list() == [None] * 18


def test_an_account_whose_other_lines_have_one_name_is_that_partys(tmp_path):
    rows = ["Entry,Date,Account,Account Type,Name,Amount"]
    for n, title in enumerate([*CUSTOMERS, "Card Takings"] * 3):
        name = "Swift Payments" if title == "Card Takings" and n > 14 else ""
        rows += [f"{n},2025-04-{n + 1:02},{title},Accounts Receivable,{name},{n + 9}"]
        rows += [f"{n},2025-04-{n + 1:02},Sales,Income,,-{n + 9}"]
    (tmp_path / "book.csv").write_text("\n".join(rows))
    records = load([tmp_path / "book.csv"], Engagement()).books[0].records
    assert records.filter(account="Card Takings")["party"].to_list() == ["Swift Payments"] * 3
