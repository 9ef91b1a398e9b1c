"""Small tables that are easily misread: those in `faults`, and others of the same kinds."""

import io
import json
import zipfile
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.engagement_file import engagement_text, read_engagement
from ledgertrace.books.inspection import inspection_data
from ledgertrace.books.population import load
from ledgertrace.books.question import OpenQuestionError
from ledgertrace.errors import InputError
from tests.books.tables.books import gaps, left_out, read, save
from tests.books.tables.test_variants import excel

FAULTS = Path(__file__).parents[1] / "faults"
EXPECTED = json.loads((FAULTS / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_known_faults(name):
    expected = dict(EXPECTED[name])
    paths = [FAULTS / each for each in (name, *expected.pop("with", []))]
    if "refuse" in expected:
        with pytest.raises(InputError, match=expected["refuse"]):
            load(paths, Engagement())
        return
    inputs = inspection_data(load(paths, Engagement()))["inputs"]
    classes = {each["account"]: each["account_class"] for each in inputs[0].get("accounts", [])}
    found = inputs[0] | {
        "gap": any(check["outcome"] == "gap" for each in inputs for check in each["checks"]),
        "classes": {account: classes[account] for account in expected.get("classes", {})},
    }
    del expected["trait"]
    assert {key: found[key] for key in expected} == expected


def table(header, *rows):
    """Date some rows from 13 March 2025, a day apart. A row's `@` is its date."""
    dated = (row.replace("@", str(date(2025, 3, 13) + timedelta(n))) for n, row in enumerate(rows))
    return "\n".join([header, *dated, ""])


def amounts(reading):
    return [amount / 10_000 for amount in reading.records.sort("line", "amount")["amount"]]


SIDES = "Date,Description,Debit,Credit"
READ = {
    "pending by its section": (
        table("Date,Payee,Amount", "Pending", "@,Ann,-9", "Posted", "@,Bo,-5", "@,Cy,7"),
        [-5, 7],
    ),
    "pending in place of a date": (
        table("Date,Payee,Amount", "Pending,Ann,-9", "@,Bo,-5", "@,Cy,7"),
        [-5, 7],
    ),
    "a status under another header": (
        table("Datum,Empfänger,Betrag,Info", "@,Ann,-9,Umsatz vorgemerkt", "@,Bo,-5,Umsatz gebucht"),
        [-5],
    ),
    "a balance brought from the previous page": (
        table("Date,Details,Paid out,Paid in", "@,Balance brought forward from previous page,,9", "@,Bo,5,"),
        [-5],
    ),
    "a flag for void": (table("Date,Payee,Amount,Is Voided", "@,Ann,-9,true", "@,Bo,-5,false"), [-5]),
    "a void that another row reverses": (
        table("Date,Payee,Memo,Amount,Status", "@,Ann,Rent,-9,Void", "@,Ann,Void of rent,9,Posted"),
        [-9, 9],
    ),
    "pending, but in the balance": (
        table("Date,Payee,Amount,Status,Balance", "@,A,-1,Done,9", "@,B,-2,Pending,7", "@,C,-4,Done,3"),
        [-1, -2, -4],
    ),
    "an unpaid invoice is no draft": (
        table("Date,Customer,Invoice,Amount,Status", "@,A,1,5.00,Pending", "@,B,2,6.00,Draft"),
        [5],
    ),
    "a balance brought forward": (
        table(
            "Date,Customer,Type,Amount", "@,A,Balance forward,9.00", "@,A,Invoice,5.00", "@,A,Payment,-5.00"
        ),
        [5, -5],
    ),
    "a journal's balances brought forward": (
        table(
            "Date,Entry,Account,Memo,Debit,Credit",
            "2025-03-13,,Sales,Balance brought forward,,9",
            "2025-03-13,1,Sales,x,,5",
            "2025-03-13,1,Bank,x,5,",
        ),
        [-5, 5],
    ),
    "a dated total, and a firm called Total": (
        table("Date,Description,Amount", "@,Total,-3", "@,Ann,-5", "@,Bo,-6", "@,Cy,2", "@,Total,2"),
        [-3, -5, -6, 2],
    ),
    "a cash book, by its words": (table(SIDES, "@,Receipt from Ann,9,", "@,Cheque 101 Bo,,5"), [9, -5]),
    "a cash book, by its title": ("Cash Book\n" + table(SIDES, "@,Ann,9,", "@,Bo,,5"), [9, -5]),
    "a cash book with a side": (
        table("Date,Details,Amount,Dr/Cr", "@,Deposit,9,Dr", "@,Payment to Bo,5,Cr"),
        [9, -5],
    ),
    "a statement, by its words": (table(SIDES, "@,Deposit,,9", "@,Cheque 101,5,"), [9, -5]),
    "a card whose balance is owed": (
        table(
            "Date,Description,Amount,Balance",
            "@,Ann,5,5",
            "@,Bo,6,11",
            "@,Cy,1,12",
            "@,PAYMENT THANK YOU,-9,3",
        ),
        [-5, -6, -1, 9],
    ),
    "a card that marks its credits": (
        table("Date,Description,Amount", "@,Ann,5.00", "@,Bo,9.00 CR"),
        [-5, 9],
    ),
    "a list of transfers": (table("Date,From Account,To Account,Amount", "@,A-1,B-2,9.00"), [-9, 9]),
    "a net amount has its fee": (
        table("Date,Name,Gross,Fee,Net", "@,A,9.00,-1.00,8.00", "@,B,-5.00,0,-5.00"),
        [8, -5],
    ),
    "a fee within the amount": (
        table("Date,Name,Amount,Fee,Balance", "@,A,9,0,9", "@,B,-5,1,4", "@,C,-1,0,3"),
        [9, -5, -1],
    ),
    "an amount in the account's currency": (
        table("Date,Name,Amount,Currency,Amount (EUR)", "@,A,-900,JPY,-6", "@,B,5,EUR,5"),
        [-6, 5],
    ),
    "a discount beside a payment": (
        table(
            "Date,Customer,Type,Invoice,Amount,Discount", "@,A,Invoice,1,9.00,", "@,A,Payment,1,-8.00,1.00"
        ),
        [9, -8, -1],
    ),
    "rows with another separator": (
        table("Date,Payee,Memo,Amount", "@,A,x,-1.50", "@,A,x,-1.50", "@;B;y;-2.50", "@,C,z,3.50"),
        [-1.5, -1.5, -2.5, 3.5],
    ),
    "quotes that enclose rows": (
        table("Date,Payee,Memo,Amount", '@,A,"big,-1', "@,B,y,-2", '@,C,pipe 5",3', "@,D,z,4"),
        [-1, -2, 3, 4],
    ),
}


@pytest.mark.parametrize("name", READ)
def test_what_a_file_proves_is_read(tmp_path, name):
    text, expected = READ[name]
    first = load([path := save(tmp_path, text)], Engagement())
    assert amounts(first.books[0]) == expected
    assert not [check for check in first.sources[0].checks if check.outcome == "gap"]
    saved = save(tmp_path, engagement_text(first.engagement), "engagement.toml")
    again = load([path], read_engagement(saved))
    assert (again.books[0].records.equals(first.books[0].records), again.engagement) == (
        True,
        first.engagement,
    )


ASKED = {
    "no direction": (table("Date,Payee,Amount", "@,A,5.00", "@,B,6.00"), ("signs",), "reversed", [-5, -6]),
    "a cash book or a statement": (
        table("Date,Voucher,Particulars,Debit,Credit", "@,1,Ann,9,", "@,2,Bo,,5"),
        ("signs",),
        "reversed",
        [9, -5],
    ),
    "a balance brought down": (
        table(SIDES, "@,Balance b/d,4,", "@,Ann,9,", "@,Bo,,5"),
        ("signs",),
        "reversed",
        [9, -5],
    ),
    "a card or a bank": (
        table("Date,Card Member,Description,Amount", "@,Jo,A,5", "@,Jo,B,6", "@,Jo,C,7", "@,Jo,C,-1"),
        ("signs",),
        "reversed",
        [-5, -6, -7, 1],
    ),
    "a fee": (table("Date,Name,Amount,Fee", "@,A,-5,1", "@,B,9,0"), ("columns", "fee"), "", [-5, 9]),
    "two currencies": (
        table("Date,Name,Amount (USD),Amount (GBP)", "@,A,-5,-4"),
        ("columns", "amount"),
        "Amount (GBP)",
        [-4],
    ),
    "a word": (table("Date,Type,Amount", "@,Deposit,5", "@,XFER,4"), ("types", "XFER"), "out", [5, -4]),
    "a date years ahead": (
        table("Date,Payee,Amount", "@,A,-1", "@,B,2", "2052-03-15,C,3"),
        ("stray_dates",),
        "leave-out",
        [-1, 2],
    ),
}


@pytest.mark.parametrize("name", ASKED)
def test_what_a_file_leaves_open_is_asked_once(tmp_path, name):
    text, key, answer, expected = ASKED[name]
    with pytest.raises(OpenQuestionError) as asked:
        load([path := save(tmp_path, text)], Engagement())
    assert (asked.value.file, asked.value.key, answer in asked.value.choices) == ("book.csv", key, True)
    answered = load([path], asked.value.answered(Engagement(), answer))
    saved = save(tmp_path, engagement_text(answered.engagement), "engagement.toml")
    assert amounts(answered.books[0]) == amounts(load([path], read_engagement(saved)).books[0]) == expected


@pytest.mark.parametrize("numbers", ["1010 1200 2000 4000 6100", "512000 411000 401000 707000 613200"])
@pytest.mark.parametrize("sign", [1, -1])
def test_account_numbers_show_the_sign_of_a_journal(tmp_path, numbers, sign):
    bank, receivable, payable, sales, costs = numbers.split()
    pairs = [(receivable, sales), (bank, receivable), (costs, payable), (payable, bank)] * 3
    rows = [
        [n, date(2025, 1, 13 + n), account, f"{sign * side * (n + 5)}.00"]
        for n, pair in enumerate(pairs)
        for account, side in zip(pair, (1, -1), strict=True)
    ]
    records = read(tmp_path, [["Entry", "Date", "Account", "Amount"], *rows]).records
    assert records.filter(account=sales)["amount"].sign().to_list() == [-1, -1, -1]


@pytest.mark.parametrize(
    "text",
    [
        table("date,type,label,amount", "@,invoice,Ann,9.00", "@,card,Bo,-5.00", "@,transfer,Cy,-1.00"),
        "Transfer ID,Date,Account,Amount\n1,2025-03-13,FNB-1,-5\n1,2025-03-13,CSB-2,5\n",
        table("Datum,Kdo,Kolik", "@,Ann,9.50", "@,Bo,-5.50", "@,Cy,-1.50"),
        "Date,Account,Memo,Amount\n" + "2025-03-13,Checking,Transfer,-5\n2025-03-13,Savings,Transfer,5\n",
    ],
)
def test_statements_that_look_like_other_books(tmp_path, text):
    assert read(tmp_path, text).source.kind == "bank"


def test_one_account_name_at_two_banks_is_two_accounts(tmp_path):
    text = table("Date,Bank,Account,Description,Amount", "@,North,Checking,A,-1", "@,South,Checking,A,2")
    assert set(read(tmp_path, text).records["account"]) == {"North Checking", "South Checking"}


def test_dates_that_a_spreadsheet_swapped_are_put_back(tmp_path):
    days = [date(2024, 3, day) for day in (1, 5, 8, 12, 14, 20, 28)]
    cells = [date(2024, day.day, 3) if day.day <= 12 else f"{day:%d/%m/%Y}" for day in days]
    content = excel({"Bank": [["Date", "Payee", "Amount"], *([cell, "Ann", -5] for cell in cells)]})
    assert read(tmp_path, content, "book.xlsx").records["date"].to_list() == days


def source_of(folder, *texts):
    paths = [save(folder, text, f"{n}.csv") for n, text in enumerate(texts)]
    return load(paths, Engagement()).sources[-1]


JOURNAL = "Entry,Date,Account,Debit,Credit\n1,2025-03-13,Rent,9,{}\n1,2025-03-13,Bank,,9\n"


def test_totals_tie_to_the_columns_of_the_file(tmp_path):
    source = source_of(tmp_path, JOURNAL.format("") + "2,2025-03-14,Rent,-2,\n2,2025-03-14,Bank,,-2\n")
    assert (source.debits, source.credits) == (Decimal(7), Decimal(7))


def test_a_stray_mark_is_forgiven_only_where_the_entry_balances(tmp_path):
    assert amounts(read(tmp_path, JOURNAL.format("`"))) == [9, -9]
    with pytest.raises(InputError, match=r"line 2: .*does not balance"):
        read(tmp_path, JOURNAL.format("`").replace(",,9", ",,8"))


@pytest.mark.parametrize(("time", "outcome"), [("09:00", "note"), ("10:00", "agrees")])
def test_duplicates_are_equal_in_every_cell(tmp_path, time, outcome):
    source = source_of(tmp_path, f"Date,Time,Payee,Amount\n2025-03-13,09:00,A,-5\n2025-03-13,{time},A,-5\n")
    assert [check.outcome for check in source.checks if check.name == "Duplicates"] == [outcome]


BALANCED = "Date,Account,Payee,Amount,Balance\n2025-{0}-13,A1,Ann,-1,{1}\n2025-{0}-14,A1,Bo,-2,{2}\n"
MISSING = {
    "Pages": [table("Date,Payee,Amount", "@,A,-1", "Page 1 of 3", "@,B,2", "Page 3 of 3")],
    "Opening and closing balances": [
        table("Date,Description,Amount", "@,Opening balance,9", "@,A,-1", "@,B,2", "@,Closing balance,7")
    ],
    "Months without records": [
        "Date,Payee,Amount\n" + "".join(f"2025-0{m}-{d},A,-{m}{d}\n" for m in (1, 3) for d in range(10, 29))
    ],
    "Statements follow on": [BALANCED.format("01", 99, 97), BALANCED.format("03", 49, 47)],
    "Rounded numbers": [table("Date,Account,Payee,Amount", "@,1.23457E+11,A,-1")],
    "Stray dates": [table("Date,Payee,Amount", "@,A,-1", "@,B,2", "2015-03-15,C,3")],
}


@pytest.mark.parametrize("name", MISSING)
def test_what_is_missing_is_a_gap(tmp_path, name):
    assert [check.name for check in source_of(tmp_path, *MISSING[name]).checks if check.outcome == "gap"] == [
        name
    ]


def test_statements_that_follow_on_are_no_gap(tmp_path):
    source = source_of(tmp_path, BALANCED.format("01", 99, 97), BALANCED.format("02", 96, 94))
    assert not [check for check in source.checks if check.outcome == "gap"]


def test_a_full_sheet_is_reported(tmp_path):
    reading = read(tmp_path, "Date,Payee,Amount\n" + "2025-03-13,A,-1\n" * 65_535)
    assert (gaps(reading), left_out(reading)) == (["End of file"], {})


def open_document(empty_rows):
    cell = '<table:table-row><table:table-cell office:value-type="string"/></table:table-row>'
    with zipfile.ZipFile(data := io.BytesIO(), "w") as package:
        empty = f'<table:table-row table:number-rows-repeated="{empty_rows}"/>'
        package.writestr("content.xml", f"<table:table >{cell}{empty}{cell}</table:table>")
    return data.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",".join(f"c{n}" for n in range(20_000)) + "\n" + "1," * 19_999 + "1\n", "20,000 columns"),
        ("Date,Payee,Amount\n" + "x" * 1_100_000, "line longer than the limit"),
        (excel({"A": [["Date", "Amount"]]}, lambda sheet: sheet.write("C1048576", "x")), "C1048576"),
        (open_document(1_000_000), "row 1,000,002"),
    ],
    ids=["columns", "line", "stray cell", "repeated rows"],
)
def test_tables_past_a_limit_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
