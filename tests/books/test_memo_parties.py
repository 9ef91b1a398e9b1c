"""Parties that a journal names only in its memos."""

from datetime import date, timedelta

import polars as pl
import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.population import load
from tests.books.tables.books import save

PEOPLE = ["Ana Diaz", "Ben Cole", "Carla Roth", "Dev Patel", "Eve Stone", "Finn Ward"]
FIRMS = [f"{name.split()[1]} Foods Ltd" for name in PEOPLE]


def read(folder, entries, **settings):
    """Read (debit, credit, memo) entries, and give the source with the party of each entry."""
    rows = [["Entry No", "Date", "Account", "Name", "Memo", "Amount"]]
    for n, (debit, credit, memo) in enumerate(entries):
        day = date(2025, 1, 1) + timedelta(n)
        rows += [[n, day, debit, "", memo, f"{n + 1}.50"], [n, day, credit, "", memo, f"-{n + 1}.50"]]
    population = load([save(folder, rows)], Engagement(files={"book.csv": FileSettings(**settings)}))
    return population.sources[0], population.books[0].records.filter(pl.col("amount") > 0).sort("line")[
        "party"
    ].to_list()


def sales(names, invoice, payment):
    return [
        (*accounts, memo.format(name=name, n=1040 + n))
        for n, name in enumerate(names)
        for accounts, memo in ((("Trade Debtors", "Sales"), invoice), (("Bank", "Trade Debtors"), payment))
    ]


@pytest.mark.parametrize("names", [PEOPLE, FIRMS])
@pytest.mark.parametrize(
    "memos",
    [
        ("{name} - Invoice {n}", "{name} - Payment"),
        ("Consulting INV-{n} - {name}", "Payment - Invoice {n} - {name}"),
        ("{name} - Consulting", "Payment: {name}"),
        ("{name} - Consulting", "{name} - Consulting"),
        ("Invoice {n} {name}", "Receipt from {name}"),
        ("Sale to {name}", "{name} INV{n}"),
    ],
)
def test_a_name_is_found_wherever_the_memo_has_it(tmp_path, names, memos):
    source, parties = read(tmp_path, sales(names, *memos))
    assert parties == [name for name in names for _ in range(2)]
    assert source.party_count == len(names)
    assert "Parties from memos" in [check.name for check in source.checks]


def test_other_lines_take_what_stands_in_the_place_for_names(tmp_path):
    memos = {"Rapid Funding - Daily debit": "Rapid Funding", "Cleaning": None, "Accrual - March": None}
    memos |= {"Rent - March": None}
    entries = sales(PEOPLE, "{name} - Invoice {n}", "{name} - Payment") + [("Rent", "Bank", m) for m in memos]
    assert read(tmp_path, entries)[1][-len(memos) :] == list(memos.values())


def test_with_no_receivables_legal_forms_show_the_names(tmp_path):
    assert read(tmp_path, [("Bank", "Sales", f"Goods - {name}") for name in FIRMS])[1] == FIRMS


def test_descriptions_are_no_parties(tmp_path):
    goods = ["Red paint", "Oak boards", "Nails", "Delivery", "Roof tiles", "Sand"]
    assert not any(read(tmp_path, sales(goods, "{name} - Invoice {n}", "Payment - Invoice {n}"))[1])


def test_the_auditor_can_leave_the_lines_unnamed(tmp_path):
    entries = sales(FIRMS, "{name} - Invoice {n}", "{name} - Payment")
    assert not any(read(tmp_path, entries, columns={"party": ""})[1])


def test_a_file_with_a_party_column_gives_the_firms_in_its_direct_bank_entries(tmp_path):
    entries = [("Trade Debtors", "Sales", name, "Invoice") for name in FIRMS]
    direct = {
        ("Bank", "Consulting income", "Consulting Holt Holdings Ltd"): "Holt Holdings Ltd",
        ("Rent", "Bank", "Direct debit Rapid Funding LLC"): "Rapid Funding LLC",
        ("Rent", "Bank", "Cleaning"): None,
        ("Rent", "Accruals", "Accrual - Elm Estates Ltd"): None,
    }
    entries += [(debit, credit, "", memo) for debit, credit, memo in direct]
    rows = [["Entry No", "Date", "Account", "Name", "Memo", "Amount"]]
    for n, (debit, credit, name, memo) in enumerate(entries):
        rows += [
            [n, "2025-01-31", account, name, memo, x] for account, x in ((debit, n + 1), (credit, -n - 1))
        ]
    records = load([save(tmp_path, rows)], Engagement()).books[0].records
    assert records.sort("line")["party"].to_list()[::2] == [*FIRMS, *direct.values()]
