"""Single numbers, dates and descriptions, and tables of bank lines, series and events."""

from datetime import date
from decimal import Decimal

import polars as pl
import pytest

from ledgertrace.books.tables.dates import possible_dates
from ledgertrace.books.tables.numbers import Shape, is_number, read_numbers
from tests.books.tables import books
from tests.books.tables.books import assert_same, gaps, left_out, money, read

NUMBERS = {
    "1234.5": [
        "1234.50",
        "1,234.5",
        "1.234,50",
        "1 234,5",
        "1'234.50",
        "$1,234.50",
        "EUR 1.234,50",
        "1234,5 €",
        "+1234.5",
        "1.2345E+3",
        "1,234.50 DR",
        "Rs. 1,234.50",
        "1 234,50 kr.",
    ],
    "-12.3": [
        "-12.30",
        "12.30-",
        "(12.30)",
        "($12.30)",
        "$(12.30)",
        "-$12.30",
        "$-12.30",
        "\u221212,30",
        "12.30 CR",
        " - 12.3 ",
    ],
    "1234567": ["1,234,567", "1.234.567", "12,34,567"],
    "99999999999999.99": ["99999999999999.99"],
    "0": ["0", "$ -", ".00"],
}
NOT_NUMBERS = [
    "n/a",
    "NaN",
    "inf",
    "#REF!",
    "12 13",
    "1,2,3",
    "1.2.3",
    "--5",
    "(-5)",
    "(5",
    "5 apples",
    "2024-01-31",
    "$",
    "1e30",
]


@pytest.mark.parametrize("value", NUMBERS)
def test_numbers_are_exact_alone_and_together(value):
    cells, units = NUMBERS[value], Decimal(value) * 10_000
    assert read_numbers(pl.Series(cells), money=True)["value"].to_list() == [units] * len(cells)
    assert [read_numbers(pl.Series([cell]), money=True)["value"][0] for cell in cells] == [units] * len(cells)


def test_other_text_is_never_a_number():
    assert set(read_numbers(pl.Series(NOT_NUMBERS), money=True)["shape"]) == {Shape.UNREADABLE}
    assert not any(map(is_number, NOT_NUMBERS[:-1]))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234", "-5,50"], [1234, -5.5]),
        (["1.234", "-5.50"], [1.234, -5.5]),
        (["1,234", "-5.50"], [1234, -5.5]),
    ],
)
def test_other_cells_settle_what_a_mark_means(tmp_path, cells, values):
    text = "Date;Payee;Amount\n" + "".join(f"2024-01-31;Ann;{cell}\n" for cell in cells)
    assert read(tmp_path, text).records["amount"].to_list() == [round(value * 10_000) for value in values]


@pytest.mark.parametrize(
    "cell",
    [
        "3 Feb 2024",
        "03FEB24",
        "Sat, 3rd February 2024",
        "3. Februar 2024",
        "3 févr. 2024",
        "3 de febrero de 2024",
        "2024/2/3 4:05 PM",
        "45325.5",
    ],
)
def test_dates_in_words(cell):
    assert set(possible_dates(cell).values()) == {date(2024, 2, 3)}


@pytest.mark.parametrize(
    "cell",
    [
        "2024-12",
        "202412",
        "12/2024",
        "Dec 2024",
        "Dec-24",
        "2024M12",
        "Q4 2024",
        "2024Q4",
        "4Q24",
        "2024",
        "FY2024",
    ],
)
def test_periods_are_dated_at_their_end(cell):
    assert set(possible_dates(cell, True).values()) == {date(2024, 12, 31)}


def test_a_statement_with_no_account_column_is_one_account(tmp_path):
    rows = books.bank(accounts=("current",))
    table = [[row["date"], row["memo"], money(abs(row["amount"])), money(row["balance"])] for row in rows]
    opening = [date(2024, 1, 1), "Balance brought forward", "", "50000.00"]
    table = [["Date", "Details", "Amount", "Balance"], *reversed([opening, *table])]
    reading = read(tmp_path, table, "current.csv")
    assert_same(reading, rows)
    assert reading.records["account"].count() == 0
    assert left_out(reading) == {"opening or closing balance": [len(table)]}
    assert set(read(tmp_path, [["Account number:", "12-3456"], *table]).records["account"]) == {"12-3456"}


def test_currency_marks_that_differ_are_kept(tmp_path):
    text = "Date,Payee,Amount\n2024-01-30,Ann,-€5.00\n2024-01-31,Bo,£7.00\n"
    assert read(tmp_path, text).records["currency"].to_list() == ["EUR", "GBP"]


MONTHS = range(1, 8)
SERIES = {
    "wide": ",Credit Fund,B\n" + "".join(f"2024-{m:02},0.0{m},-0.0{m}\n" for m in MONTHS),
    "percentages": "Month;Credit Fund;B\n"
    + "".join(f"{m}/2024;{m},0%;({m}%)\n" for m in MONTHS)
    + "Average;4%;-4%\n",
    "first days": "Date,Credit Fund,B\n"
    + "".join(f"01/{m:02}/2024,0.0{m},-0.0{m}\n" for m in MONTHS)
    + "01/08/2024,NA,\n",
    "long": "Fund,Period,Return (%)\n"
    + "".join(f"Credit Fund,2024-{m:02},{m}\nB,2024-{m:02},-{m}\n" for m in MONTHS),
    "across": "Fund,"
    + ",".join(f"2024-{m:02}" for m in MONTHS)
    + "".join(
        f"\n{name}," + ",".join(f"{sign}0.0{m}" for m in MONTHS)
        for name, sign in (("Credit Fund", ""), ("B", "-"))
    ),
    "a year a row": "Fund,Year,Jan,Feb,Mar,Apr,May,Jun,Jul,YTD\n"
    + "".join(
        f"{name},2024," + "".join(f"{sign}{m}%," for m in MONTHS) + "9%\n"
        for name, sign in (("Credit Fund", ""), ("B", "-"))
    ),
    "year and month": "Year,Month,Credit Fund,B\n" + "".join(f"2024,{m},0.0{m},-0.0{m}\n" for m in MONTHS),
}


@pytest.mark.parametrize("name", SERIES)
def test_series_layouts(tmp_path, name):
    reading = read(tmp_path, SERIES[name])
    found = {
        (party, day.year, day.month): value
        for party, day, value in reading.records.select("party", "date", "value").rows()
    }
    assert found == pytest.approx(
        {(party, 2024, m): sign * m / 100 for party, sign in (("Credit Fund", 1), ("B", -1)) for m in MONTHS}
    )
    again = read(tmp_path, SERIES[name], kind="series", columns=reading.source.columns)
    assert again.records.equals(reading.records)


@pytest.mark.parametrize(
    "text",
    [
        "entity,step,state\nA,2,y\nA,1,x\nB,1,z\n",
        "Case ID,Seq,Activity\nA,20,y\nA,10,x\nB,10,z\n",
        "id,t,code\nA,1.5,y\nA,1.0,x\nB,1.0,z\n",
        "Firm,Period,Ageing Bucket\nA,2024-02,y\nA,2024-01,x\nB,2024-01,z\n",
        "Customer,Date,Event Type\nA,2024-01-02,y\nA,2024-01-01,x\nB,2024-01-01,z\n",
        "Account,Timestamp,Status\nA,2024-01-01 1:00 PM,y\nA,2024-01-01 9:00 AM,x\nB,2024-01-01 9:00 AM,z\n",
        "Customer,Step,State,Amount\nA,2,y,5\nA,1,x,6\nB,1,z,7\n",
        "entity,state\nA,x\nB,z\nA,y\n",
    ],
)
def test_event_layouts(tmp_path, text):
    reading = read(tmp_path, text)
    assert reading.records.sort(pl.col("party").cast(pl.String), "step", "date").select(
        "party", "state"
    ).rows() == [("A", "x"), ("A", "y"), ("B", "z")]
    assert read(tmp_path, text, kind="events", columns=reading.source.columns).records.equals(reading.records)


def test_one_column_of_states_is_one_sequence(tmp_path):
    records = read(tmp_path, "state\n01\n2\n\n01\n").records
    assert records.select("party", "step", "state", "line").rows() == [
        (None, 1, "01", 2),
        (None, 2, "2", 3),
        (None, 3, "01", 5),
    ]


def test_daily_values_are_a_series(tmp_path):
    text = "Date,Net value\n" + "".join(f"2024-01-{day:02},10{day}.50\n" for day in range(1, 9))
    assert read(tmp_path, text).records["value"].to_list()[:2] == [101.5, 102.5]


def test_a_ledger_under_customer_headings(tmp_path):
    rows, table = books.receivables(), [["Date", "Type", "Invoice", "Amount", "Balance"]]
    for name in books.NAMES:
        own = [row for row in rows if row["party"] == name]
        table += [[name], ["Opening balance", "", "", "", "0.00"]]
        table += [[row["date"], row["type"], row["reference"], money(row["amount"]), "1.00"] for row in own]
        table += [[f"Total {name}", "", "", money(sum(row["amount"] for row in own)), ""]]
    reading = read(tmp_path, table)
    assert_same(reading, rows, "party", "type", "reference")
    assert gaps(reading) == []


def test_a_statement_that_gives_each_date_once(tmp_path):
    text = "Date,Details,Paid out,Paid in\n13 Jan 2024,Ann,5.00,\n"
    text += ",second line of text,,\n,Bo,,7.00\n14 Jan 2024,Cy,1.00,\n"
    found = read(tmp_path, text).records.select(pl.col("date").dt.day(), "party", "amount").rows()
    assert found == [(13, "Ann", -50_000), (13, "Bo", 70_000), (14, "Cy", -10_000)]
