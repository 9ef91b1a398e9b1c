from datetime import date

import pytest

import ledgertrace as lt
from ledgertrace.books.money import UNIT
from ledgertrace.matching.settlement import settlement


def settled(tmp_path, *lines):
    path = tmp_path / "journal.csv"
    path.write_text("\n".join(["Entry,Date,Account,Name,Reference,Memo,Amount", *lines]))
    [ledger] = lt.read(path).ledgers
    return settlement(ledger)


def test_a_bill_is_paid_whole_though_its_retainage_stays_open(tmp_path):
    found = settled(
        tmp_path,
        "1,2025-03-03,Accounts Receivable,Alder,1041,,9000.00",
        "1,2025-03-03,Retainage Receivable,Alder,1041,,1000.00",
        "1,2025-03-03,Sales,Alder,1041,,-10000.00",
        "2,2025-04-01,Bank,Alder,1041,,9000.00",
        "2,2025-04-01,Accounts Receivable,Alder,1041,,-9000.00",
    )
    assert found.payments["whole", "open"].rows() == [(True, 0)]


def test_a_part_payment_goes_to_the_invoice_that_its_memo_names(tmp_path):
    found = settled(
        tmp_path,
        "1,2025-03-03,Accounts Receivable,Alder,INV-1041,,900.00",
        "1,2025-03-03,Sales,Alder,INV-1041,,-900.00",
        "2,2025-03-10,Accounts Receivable,Alder,INV-1058,,700.00",
        "2,2025-03-10,Sales,Alder,INV-1058,,-700.00",
        "3,2025-04-01,Bank,Alder,,Payment for INV-1058,450.00",
        "3,2025-04-01,Accounts Receivable,Alder,,Payment for INV-1058,-450.00",
    )
    assert found.invoices["reference"].gather(found.payments["invoice"]).to_list() == ["INV-1058"]


@pytest.mark.parametrize(
    ("credited", "payments"), [("Deferred Revenue", 1), ("Owner Funds Payable", 1), ("Bank", 0)]
)
def test_the_next_equal_bill_takes_no_payment_back_but_a_bounce_does(tmp_path, credited, payments):
    found = settled(
        tmp_path,
        "1,2025-03-01,Accounts Receivable,Alder,,,900.00",
        "1,2025-03-01,Sales,Alder,,,-900.00",
        "2,2025-03-20,Bank,Alder,,,900.00",
        "2,2025-03-20,Accounts Receivable,Alder,,,-900.00",
        "3,2025-04-01,Accounts Receivable,Alder,,,900.00",
        f"3,2025-04-01,{credited},Alder,,,-900.00",
    )
    assert len(found.payments) == payments


@pytest.mark.parametrize(
    ("credits", "left_open"),
    [
        ([("03-02", "Sales", 300), ("03-20", "Bank", 900)], [0]),
        ([("03-20", "Bank", 400), ("04-20", "Bank", 400), ("05-20", "Bank", 400)], [800, 400, 0]),
        ([("03-20", "Bank", 900), ("04-02", "Sales", 300)], [None]),
        ([("03-20", "Bank", 700), ("04-20", "Bank", 500)], [None, None]),
    ],
    ids=["less a credit note", "equal instalments", "the rest written off", "unequal parts"],
)
def test_parts_that_name_no_invoice_settle_one_only_if_paid_as_agreed(tmp_path, credits, left_open):
    lines = ["0,2025-03-01,Accounts Receivable,Alder,,,1200.00", "0,2025-03-01,Sales,Alder,,,-1200.00"]
    for entry, (day, debited, amount) in enumerate(credits, 1):
        for account, sign in ((debited, 1), ("Accounts Receivable", -1)):
            lines.append(f"{entry},2025-{day},{account},Alder,,,{sign * amount}.00")
    assert (settled(tmp_path, *lines).payments["open"] // UNIT).to_list() == left_open


def test_bills_under_one_contracts_number_are_invoices_apart(tmp_path):
    lines = [
        f"{month},2025-0{month}-01,{account},Alder,24929,,{amount}"
        for month in (3, 4, 5)
        for account, amount in (("Accounts Receivable", "900.00"), ("Sales", "-900.00"))
    ]
    assert (settled(tmp_path, *lines).invoices["amount"] // UNIT).to_list() == [900] * 3


def test_a_receipt_that_waits_as_unapplied_cash_is_a_payment_when_it_is_applied(tmp_path):
    found = settled(
        tmp_path,
        "1,2025-03-03,Accounts Receivable,Alder,1041,,900.00",
        "1,2025-03-03,Sales,Alder,1041,,-900.00",
        "2,2025-04-01,Bank,Alder,,,900.00",
        "2,2025-04-01,Unapplied Cash,Alder,,,-900.00",
        "3,2025-04-04,Unapplied Cash,Alder,,,900.00",
        "3,2025-04-04,Accounts Receivable,Alder,1041,,-900.00",
    )
    assert found.payments["date", "whole"].rows() == [(date(2025, 4, 4), True)]


def test_a_payment_that_two_adjustments_move_to_its_owner_is_taken_back(tmp_path):
    (tmp_path / "ledger.csv").write_text(
        "Date,Customer,Type,Invoice No,Debit,Credit\n"
        "2025-01-08,Alder,Invoice,1041,1070.00,\n"
        "2025-01-09,Birch,Invoice,1042,300.00,\n"
        "2025-02-09,Birch,Payment,1042,,300.00\n"
        "2025-03-16,Birch,Payment,,,1070.00\n"
        "2025-04-07,Birch,Adjustment,,1070.00,\n"
        "2025-04-07,Alder,Adjustment,1041,,1070.00\n"
    )
    [ledger] = lt.read(tmp_path / "ledger.csv").ledgers
    assert (settlement(ledger).payments["amount"] // UNIT).to_list() == [300]


def test_a_cheques_number_is_read_from_the_memo_unless_it_is_the_invoices(tmp_path):
    found = settled(
        tmp_path,
        "1,2025-03-03,Accounts Receivable,Alder,1041,,900.00",
        "1,2025-03-03,Sales,Alder,1041,,-900.00",
        "2,2025-04-01,Bank,,B2133,Lockbox,900.00",
        "2,2025-04-01,Accounts Receivable,Alder,B2133,Payment #57754,-400.00",
        "2,2025-04-01,Accounts Receivable,Alder,B2133,Payment #1041,-500.00",
    )
    assert found.payments.sort("amount")["cheque"].to_list() == ["57754", None]


def test_a_payment_does_not_move_to_an_invoice_that_was_issued_later(tmp_path):
    lines = []
    for n, (month, name, number) in enumerate([(1, "Alder", 11), (1, "Alder", 12), (9, "Birch", 70)]):
        lines += [
            f"{n},2025-0{month}-05,Debtors,{name},{number},,900",
            f"{n},2025-0{month}-05,Sales,{name},,,-900",
            f"{n + 3},2025-02-05,Bank,Alder,,,300",
            f"{n + 3},2025-02-05,Debtors,Alder,{number},,-300",
        ]
    found = settled(tmp_path, *lines)
    assert {found.names[customer] for customer in found.payments["customer"]} == {"Alder"}


def test_memos_that_repeat_some_cheque_numbers_leave_the_column_whole(tmp_path):
    path = tmp_path / "sales ledger.csv"
    lines = ["Date,Customer,Type,Invoice No,Cheque No,Memo,Amount"]
    for n, (cheque, memo) in enumerate([(7001, "Check 7001"), (5512, "Thank you"), ("", "Check 9140")]):
        lines += [f"2025-03-0{n + 1},Alder,Invoice,10{n},,,90{n}"]
        lines += [f"2025-04-0{n + 1},Alder,Payment,10{n},{cheque},{memo},-90{n}"]
    path.write_text("\n".join(lines))
    [ledger] = lt.read(path).ledgers
    assert settlement(ledger).payments["cheque"].to_list() == ["7001", "5512", "9140"]
