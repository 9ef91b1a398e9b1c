"""Accounts that the files of one client spell differently."""

import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import load
from tests.books.tables import books, layouts
from tests.books.tables.books import save

IBAN = "DE89370400440532013000"


def statement(account, month=1, cents=0):
    rows = [[account, f"2025-{month:02}-{n:02}", "Fee", f"-{n}.{cents:02}"] for n in range(1, 21)]
    return [["Account Number", "Date", "Description", "Amount"], *rows]


def loaded(folder, *tables, **settings):
    return load([save(folder, rows, f"{n}.csv") for n, rows in enumerate(tables)], Engagement(**settings))


@pytest.mark.parametrize(
    ("statements", "lines"),
    [
        ([(IBAN,), ("37040044/532013000", 2), ("****3000", 3)], {IBAN: 60}),
        ([("FR7630006000011234567890189",), ("12345678901", 2)], {"FR7630006000011234567890189": 40}),
        ([(IBAN,), ("xx3000",)], {IBAN: 20}),
        ([(IBAN,), ("Operating",)], {IBAN: 20}),
        ([(IBAN,), ("xx3000", 1, 50)], {IBAN: 20, "xx3000": 20}),
        ([(IBAN,), ("50010517/532013000", 2)], {IBAN: 20, "50010517/532013000": 20}),
        ([("Checking 3000",), ("Savings 3000", 2)], {"Checking 3000": 20, "Savings 3000": 20}),
        ([("1113000",), ("2223000", 2), ("xx3000", 3)], {"1113000": 20, "2223000": 20, "xx3000": 20}),
        ([("1113000",), ("2224000",)], {"1113000": 20, "2224000": 20}),
    ],
)
def test_a_bank_account_has_one_name_unless_anything_tells_two_apart(tmp_path, statements, lines):
    (book,) = loaded(tmp_path, *(statement(*each) for each in statements)).books
    assert dict(book.records["account"].value_counts().rows()) == lines


def test_a_bank_account_keeps_the_name_that_the_auditor_uses(tmp_path):
    (book,) = loaded(tmp_path, statement(IBAN), statement("xx3000", 2), own_accounts=["xx3000"]).books
    assert set(book.records["account"]) == {"xx3000"}


def journal(year, debit, credit):
    rows = [[year, f"{year}-03-14", debit, "5.00", ""], [year, f"{year}-03-14", credit, "", "5.00"]]
    return [["Entry No", "Date", "Account", "Debit", "Credit"], *rows]


@pytest.mark.parametrize(
    ("earlier", "count"),
    [
        (("Checking", "Income:Sales"), 2),
        (("0001010", "0004000"), 2),
        (("Checking (1010)", "SALES (4000)"), 2),
        (("1010 Petty Cash", "4100 Sales"), 4),
    ],
)
def test_last_years_accounts_take_this_years_spelling(tmp_path, earlier, count):
    found = loaded(tmp_path, journal(2024, *earlier), journal(2025, "1010 Checking", "4000 Sales"))
    accounts = {account.account for account in found.accounts}
    assert len(accounts) == count
    assert {"1010 Checking", "4000 Sales"} <= accounts
    assert any(check.name == "Accounts" for check in found.sources[0].checks) == (count == 2)


@pytest.mark.parametrize("spelled", [("First Street", "Widgets"), ("0000007010", "0000007020")])
def test_a_chart_classes_a_journal_that_spells_its_accounts_otherwise(tmp_path, spelled):
    chart = [
        ["Account Number", "Account Name", "Type"],
        [7010, "First Street", "Bank"],
        [7020, "Widgets", "Equity"],
    ]
    found = loaded(tmp_path, journal(2025, *spelled), chart)
    classes = {account.account: account.account_class for account in found.accounts}
    assert classes == dict(zip(spelled, ["cash", "equity"], strict=True))


def test_a_journal_that_is_sent_in_two_layouts_counts_once_though_its_entries_are_numbered_otherwise(
    tmp_path,
):
    lines = books.journal()
    renumbered = [line | {"entry": f"VT{line['entry']}"} for line in lines]
    (book,) = loaded(tmp_path, books.flat(lines), layouts.fec(renumbered)).books
    assert book.records.height == len(lines)


def test_the_settings_may_use_another_files_spelling(tmp_path):
    years = journal(2024, "1450", "4000"), journal(2025, "1450 Other", "4000 Sales")
    found = loaded(tmp_path, *years, accounts={"1450": "loan-asset"})
    assert found.engagement.accounts["1450 Other"] == "loan-asset"
