"""The parts that are no findings, on a small firm whose ledger lacks an item that its bank shows."""

import json
from datetime import date, timedelta

import pytest

import ledgertrace as lt
from ledgertrace.books.engagement import Engagement, Period
from tests.review.made import cell, editing, page, table

START = date(2025, 1, 1)


def books(folder, unbooked=True, opening=5000):
    journal, bank = ["Entry,Date,Account,Account name,Name,Memo,Debit,Credit"], ["Date,Payee,Amount,Balance"]
    balance = opening

    def post(day, debit, credit, name, amount, memo="Sale"):
        entry = len(journal) // 2 + 1
        journal.append(f"{entry},{day},{debit},{name},{memo},{amount},")
        journal.append(f"{entry},{day},{credit},{name},{memo},,{amount}")

    post(START, "1000,Checking", "3000,Share capital", "", 5000, "Opening balance")
    for n in range(60):
        day, amount = START + timedelta(3 * n + 1), 100 + 7 * n
        name = "Oak Ltd" if n >= 50 else ("Alder Foods Inc", "ALDER FOODS INC.", "Birch Co")[n % 3]
        post(day, "1000,Checking", "4000,Sales", name, amount * (20 if n >= 50 else 1))
        balance += amount * (20 if n >= 50 else 1)
        bank.append(f"{day},{name},{amount * (20 if n >= 50 else 1)},{balance}")
        if unbooked and n == 20:
            balance -= 1150
            bank.append(f"{day},Unknown payee,-1150,{balance}")
    post(date(2025, 2, 3), "1050,Savings account", "4000,Sales", "Birch Co", 75)
    post(date(2025, 2, 4), "6000,Rent", "2000,Accounts payable", "Cedar LLC", 333, "Bill")
    post(date(2025, 2, 5), "2000,Accounts payable", "6000,Rent", "Cedar LLC", 333, "Void")
    for name, lines in (("gl.csv", journal), ("bank.csv", bank)):
        (folder / name).write_text("\n".join(lines) + "\n")
    return folder / "gl.csv", folder / "bank.csv"


@pytest.fixture(scope="module")
def firm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firm")
    (trial := folder / "trial balance.csv").write_text(
        "Account,Account name,Debit,Credit\n1050,Savings account,80,\n4000,Sales,,80\n"
    )
    settings = Engagement(
        related_parties=["Oak Ltd", "Nobody Ltd"], baseline=Period(start=START, end=date(2025, 3, 31))
    )
    done = lt.scan(*books(folder), trial, engagement=settings, sensitivity=False)
    done.write(out := folder / "out")
    return done, out, json.loads((out / "findings.json").read_text())


def test_a_ledger_that_differs_from_its_bank_leads_the_first_screen(firm):
    done, out, report = firm
    assert not [found for found in done.findings if found.tier == "primary"]
    lead, item = "The ledger does not agree with the bank for Checking.", "1 item of 1,150.00 at the bank"
    first_screen = page(out).partition('id="population"')[0]
    assert f'<p class="headline">{lead}</p>' in first_screen
    assert item in first_screen
    assert table(out, "Summary")[1]["Detail"].startswith(lead)
    assert repr(done).index(lead) < repr(done).index("finding")

    [account] = report["reconciliations"]
    assert (account["account"], account["statement"], account["matched"]) == ("1000", "bank.csv", 60)
    [open_item] = account["unmatched"]
    assert (
        open_item.items() >= {"file": "bank.csv", "line": 23, "amount": "-1150.00", "timing": False}.items()
    )
    [row] = table(out, "Unmatched")
    assert (row["Line"], row["Amount"], row["Age in days"]) == (23, -1150, open_item["age"])
    assert [(lag["Items"], lag["Same day"], lag["1 to 3 days"]) for lag in table(out, "Posting lags")] == [
        ("Receipts", 60, 0)
    ]
    for month in table(out, "Proof of cash"):
        proved = month["Bank balance"] + month["In transit"] + month["Outstanding"] - month["Not yet booked"]
        assert proved == month["Ledger balance"]


@pytest.mark.parametrize(("opening", "agrees"), [(5000, True), (5400, False)])
def test_a_difference_in_the_balance_is_reported_even_if_every_item_is_tied(tmp_path, opening, agrees):
    said = repr(lt.scan(*books(tmp_path, unbooked=False, opening=opening), sensitivity=False))
    assert ("does not agree" in said) == ("the bank holds 400.00 more than the ledger" in said) != agrees


def test_balances_and_accounts_with_no_statement(firm):
    done, out, report = firm
    savings = next(account for account in report["balances"] if account["account"] == "1050")
    assert (savings["closing"], savings["difference"], savings["has_statement"]) == ("75.00", "-5.00", False)
    assert next(row for row in table(out, "Balances") if row["Account"] == "1050")["Difference"] == -5
    assert "No statement was supplied for:</strong> Savings account." in page(out)
    assert "No statement for Savings account." in repr(done)
    assert "does not roll forward to the trial balance" in page(out).partition('id="population"')[0]


def test_merged_names_and_cancelled_entries_are_shown(firm):
    done, out, report = firm
    [merge] = report["merges"]
    assert set(merge["spellings"]) == {"Alder Foods Inc", "ALDER FOODS INC."}
    assert table(out, "Merged names")[0]["Party"] == merge["name"]
    lines = [126, 127, 128, 129]
    assert sorted(row["line"] for row in report["cancelled"]) == lines
    assert sorted(row["Line"] for row in table(out, "Cancelled")) == lines
    assert "Cancelled records (4)" in page(out)
    assert "Merged the spellings of 1 name and set aside 4 records" in repr(done)


def test_related_parties_and_changes_since_the_baseline(firm):
    _, out, report = firm
    nobody, oak = report["related_parties"]
    paid_in = sum(20 * (100 + 7 * n) for n in range(50, 60))
    assert (nobody["schedule"], oak["received"], len(oak["schedule"])) == ([], f"{paid_in}.00", 20)
    assert "Never named in the books" in page(out)
    assert sum(row["Debit"] or 0 for row in table(out, "Related dealings")) == paid_in
    new = next(change for change in report["baselines"][0]["changes"] if change["subject"] == "Oak Ltd")
    assert (new["status"], new["amount"]) == ("new", f"{paid_in}.00")
    assert next(row for row in table(out, "Baseline") if row["Party"] == "Oak Ltd")["Actual"] == paid_in
    assert "What changed since the baseline" in page(out)


def test_the_focus_list_is_no_finding_and_takes_notes(firm):
    done, out, report = firm
    assert "Oak Ltd" in [item["subject"] for item in report["focus"]]
    assert [row["Who"] for row in table(out, "Focus list")] == [item["subject"] for item in report["focus"]]
    for row, item in zip(table(out, "Focus list"), report["focus"], strict=True):
        assert all(step["after"] in row["Unusual steps"] for step in item["transitions"])
    assert any(item["transitions"] for item in report["focus"])
    assert "Nothing in this part is a finding." in page(out)
    with editing(out) as book:
        cell(book["Focus list"], book["Focus list"]["A2"].value, "Notes").value = "Met the owner"
    done.write(out)
    assert "Met the owner" in page(out)


def test_dealings_between_companies_are_shown(tmp_path):
    rows = ["Company,Entry,Date,Account,Name,Debit,Credit"]
    for n in range(1, 9):
        day, amount = START + timedelta(9 * n), 1000 + 13 * n
        rows += [
            f"Alder Ltd,{n},{day},Consulting expense,Birch Ltd,{amount},",
            f"Alder Ltd,{n},{day},Bank,Birch Ltd,,{amount}",
        ]
        rows += [
            f"Birch Ltd,B{n},{day},Bank,Alder Ltd,{amount},",
            f"Birch Ltd,B{n},{day},Sales,Alder Ltd,,{amount}",
        ]
    (journal := tmp_path / "gl.csv").write_text("\n".join(rows) + "\n")
    lt.scan(journal, sensitivity=False).write(out := tmp_path / "out")
    alder, birch = table(out, "Intercompany")
    assert (alder["Paid"], birch["Received"]) == (8468, 8468)
    assert json.loads((out / "findings.json").read_text())["intercompany"][0]["paid"] == "8468.00"
    assert "Between the client's companies" in page(out)
