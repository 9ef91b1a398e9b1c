"""Columns of well-known exports whose headers mislead."""

import polars as pl
import pytest

from ledgertrace.books.book import Kind
from ledgertrace.books.money import UNIT
from ledgertrace.books.question import OpenQuestionError
from tests.books.tables.books import gaps, left_out, read


def cells(reading, *fields):
    return reading.records.sort("line").with_columns(pl.col("amount") // UNIT).select(fields).rows()


ODOO = """Code,Account Name,Date,Communication,Partner,Debit,Credit,Balance
101401,Bank,,,,190.00,0.00,190.00
{0},Initial Balance,,,,100.00,0.00,100.00
{0},BNK1/2025/00001,2025-03-14,,Alder,50.00,0.00,150.00
101401,BNK1/2025/00002,,,,40.00,0.00,190.00
400000,Sales,,,,0.00,90.00,-90.00
{1},BNK1/2025/00001,2025-03-14,,Alder,0.00,50.00,-50.00
{1},BNK1/2025/00002,2025-03-15,,,0.00,40.00,-90.00
"""


@pytest.mark.parametrize("codes", [("", ""), ("101401", "400000")])
def test_an_undated_odoo_line_with_a_code_is_no_accounts_row(tmp_path, codes):
    reading = read(tmp_path, ODOO.format(*codes))
    assert cells(reading, "account_name", "amount") == [
        ("Bank", 50),
        ("Bank", 40),
        ("Sales", -50),
        ("Sales", -40),
    ]


def test_odoos_older_ledger_has_each_account_in_one_cell(tmp_path):
    text = """,Date,Communication,Partner,Debit,Credit,Balance
101401 Bank,,,,190.00,0.00,190.00
Initial Balance,,,,100.00,0.00,100.00
BNK1/2025/00001,2025-03-14,,Alder,90.00,0.00,190.00
400000 Sales,,,,0.00,90.00,-90.00
BNK1/2025/00001,2025-03-14,,Alder,0.00,90.00,-90.00
"""
    assert cells(read(tmp_path, text), "account", "amount") == [("101401 Bank", 90), ("400000 Sales", -90)]


INVOICES = """Number,Invoice Partner Display Name,Invoice/Bill Date,Due Date,\
Untaxed Amount Signed,Total Signed,Payment Status,Status
Jo (2),,,,{1}150.00,{1}180.00,,
{0}/2025/0001,Alder,2025-03-14,2025-04-14,{1}100.00,{1}120.00,Paid,Posted
{0}/2025/0002,Birch,2025-03-15,2025-04-15,{1}50.00,{1}60.00,Not Paid,Cancelled
"""


@pytest.mark.parametrize(
    ("series", "sign", "item"), [("INV", "", ("invoice", 120)), ("RINV", "-", ("credit", -120))]
)
def test_a_grouped_list_of_odoos_invoices(tmp_path, series, sign, item):
    reading = read(tmp_path, INVOICES.format(series, sign))
    assert (cells(reading, "party", "type", "amount"), gaps(reading)) == ([("Alder", *item)], [])


def test_negative_bills_are_not_taken_for_payments(tmp_path):
    text = INVOICES.format("BILL", "-").replace("Jo (2),,,,-150.00,-180.00,,\n", "")
    with pytest.raises(OpenQuestionError, match="has a due date"):
        read(tmp_path, text)
    reading = read(tmp_path, text, signs="reversed")
    assert (reading.source.kind, cells(reading, "type", "amount")) == (Kind.PAYABLES, [("invoice", 120)])


CENTRAL = """Posting Date,Document Type,Document No.,G/L Account No.,Description,Amount,Bal. Account Type,\
Source Type,Source No.
2025-03-14,Invoice,S1,1200,Invoice 1001,90.00,G/L Account,Customer,100
2025-03-14,Invoice,S1,4000,Invoice 1001,-90.00,G/L Account,Customer,100
2025-03-15,Payment,R1,1000,{0},90.00,Customer,Bank Account,MAIN
2025-03-15,Payment,R1,1200,{0},-90.00,Bank Account,Customer,100
2025-03-16,Payment,P1,2000,{1},40.00,Bank Account,Vendor,100
2025-03-16,Payment,P1,1000,{1},-40.00,Vendor,Bank Account,MAIN
"""


@pytest.mark.parametrize(
    ("memos", "customer", "vendor"),
    [(("Alder", "Birch"), "Alder", "Birch"), (("Payment", "March"), "100", "100 (vendor)")],
)
def test_business_central_names_its_parties_and_no_bank_is_one(tmp_path, memos, customer, vendor):
    reading = read(tmp_path, CENTRAL.format(*memos))
    assert [party for (party,) in cells(reading, "party")] == [
        customer,
        customer,
        None,
        customer,
        vendor,
        None,
    ]
    assert "account_type" not in reading.source.columns


def test_a_code_takes_the_one_name_that_it_has_on_other_rows(tmp_path):
    text = """Date,Type,Customer No.,Customer Name,Amount
2025-03-14,Invoice,C1,Alder,90.00
2025-03-14,Invoice,C9,Birch,5.00
2025-03-14,Invoice,C9,Cedar,6.00
2025-03-15,Payment,C1,,-90.00
2025-03-15,Payment,C9,,-5.00
"""
    assert cells(read(tmp_path, text), "party")[3:] == [("Alder",), ("C9",)]


@pytest.mark.parametrize(
    ("headers", "debit", "credit"),
    [
        ("Account,Against Account", "Bank,Sales", "Sales,Bank"),
        ("Account Name,Account Group", "Bank,Asset", "Sales,Income"),
    ],
)
def test_neither_the_other_side_nor_a_group_is_a_lines_account(tmp_path, headers, debit, credit):
    text = f"Entry No,Date,{headers},Debit,Credit\n1,2025-03-14,{debit},9.00,\n1,2025-03-14,{credit},,9.00\n"
    records = read(tmp_path, text).records
    assert records.select("account", pl.coalesce("account_name", "account").alias("name")).rows() == [
        ("Bank", "Bank"),
        ("Sales", "Sales"),
    ]


def test_quoted_summaries_are_left_out(tmp_path):
    text = """Posting Date,Account,Debit,Credit,Voucher No
,'Opening',0,0,
2025-03-14,Bank,9.00,0,JV-1
2025-03-14,Sales,0,9.00,JV-1
,'Total',9.00,9.00,
,'Closing (Opening + Total)',9.00,9.00,
"""
    assert left_out(read(tmp_path, text)) == {"opening or closing balance": [2, 6], "total row": [5]}


def test_a_swedish_ledgers_summaries_are_no_gap(tmp_path):
    rows = [["Konto", "Namn", "Datum", "Text", "Debet", "Kredit", "Saldo"]]
    for account, sides in (("1930", ["9.00", ""]), ("3001", ["", "9.00"])):
        rows += [[account, "Namnet", "", "Ingående balans", "", "", "0.00"]]
        rows += [[account, "", "2025-03-14", "Varor", *sides, "9.00"], ["", "", "", "Omslutning", *sides, ""]]
    assert gaps(read(tmp_path, rows, kind="journal")) == []


def test_lines_with_different_labels_for_numbers_make_one_entry(tmp_path):
    text = """Account,Date,Transaction,Description,Debit,Credit
Trade Creditors,2025-03-14,Invoice 77,Alder,,12.00
Tax Paid,2025-03-14,Invoice 77,Alder,2.00,
Rent Expense,2025-03-14,Inv 77 - March,Alder,10.00,
"""
    assert read(tmp_path, text).records["entry_id"].n_unique() == 1


def test_the_control_account_is_no_customers_code(tmp_path):
    rows = [["Type", "Date", "Account", "Amount"]]
    for name in ("Ana Diaz", "Bo Chen"):
        rows += [[name], ["Invoice", "2025-03-14", "Accounts Receivable", "9.00"]]
    assert cells(read(tmp_path, rows), "party") == [("Ana Diaz",), ("Bo Chen",)]


def test_a_suppliers_number_may_be_headed_account(tmp_path):
    text = "Account,Document Type,Posting Date,Amount\n7001,KR,2025-03-14,-9.00\n7002,KR,2025-03-15,-4.00\n"
    assert cells(read(tmp_path, text, kind="payables"), "party") == [("7001",), ("7002",)]


def test_a_sales_register_asks_for_its_party_and_not_for_a_direction(tmp_path):
    text = "Sales Register\nDate,Particulars,Voucher Type,Voucher No,Total\n2025-03-14,Jo,Sales,7,9.00\n"
    with pytest.raises(OpenQuestionError, match="no party column"):
        read(tmp_path, text)


def test_a_trial_balance_may_head_its_balances_with_years_and_be_out_by_rounding(tmp_path):
    text = (
        "GL Number,GL Description,Previous Year,Current Year\n1000,Bank,5.00,9.05\n4000,Sales,-5.00,-9.00\n"
    )
    assert cells(read(tmp_path, text), "account", "amount") == [("1000", 9), ("4000", -9)]


def test_a_card_processors_takings_are_no_invoices_and_a_cards_funding_is_no_side(tmp_path):
    text = """Created date,Amount,Fee,Card Funding,Statement Descriptor,Customer ID,Invoice Number
2025-03-14,15.00,0.00,debit,SHOP,cus_1,A-1
2025-03-15,9.00,0.00,credit,SHOP,cus_2,A-2
"""
    reading = read(tmp_path, text, signs="usual")
    assert (reading.source.kind, cells(reading, "amount", "account")) == (Kind.BANK, [(15, None), (9, None)])


@pytest.mark.parametrize(
    ("headers", "row"),
    [
        ("Description,Merchant City,Amount", "ALDER FOODS,Leeds,-9.00"),
        ("Reference,Paid Out,Paid In", "ALDER FOODS,9.00,"),
        ("Buchungstext,Auftraggeberkonto,Betrag", "ALDER FOODS,538900,-9.00"),
        ("Text,Gutschrift in CHF,Lastschrift in CHF", "ALDER FOODS,0.00,-9.00"),
    ],
)
def test_a_statements_party_and_amount(tmp_path, headers, row):
    reading = read(tmp_path, f"Date,{headers}\n2025-03-14,{row}\n")
    assert cells(reading, "party", "amount") == [("ALDER FOODS", -9)]


def test_a_lithuanian_statements_balances_are_no_movements(tmp_path):
    text = """Data,Gavėjas,Paaiškinimai,Suma,D/K
2025-03-01,,Likutis pradžiai,100.00,K
2025-03-14,Alder,Pirkinys,9.00,D
2025-03-31,,Likutis pabaigai,91.00,K
"""
    assert cells(read(tmp_path, text), "party", "amount") == [("Alder", -9)]


def test_of_two_columns_of_types_a_chart_takes_the_one_that_names_classes(tmp_path):
    text = "Code,Account Name,Type,Account Type\n6000,Office,Expenses,main\n6010,Paper,Expenses,sub\n"
    assert read(tmp_path, text).source.columns["account_type"] == "Type"
