"""The ways in which an ordinary file differs from a clean one, and the faults that must stop a read."""

import csv
import io
import unicodedata
import zipfile
from datetime import date

import pytest
import xlsxwriter

from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.tables import read_table
from ledgertrace.books.tables.grids import text as text_files
from ledgertrace.books.tables.grids import workbook as workbooks
from ledgertrace.errors import InputError
from tests.books.tables import books
from tests.books.tables.books import assert_same, delimited, gaps, left_out, money, read, save

LINES = books.journal()
TABLE = books.flat(LINES)
TEXT = delimited(TABLE)
HEADER, *BODY = TABLE
DATE, MEMO, DEBIT, CREDIT = 1, 5, 6, 7
TOTAL = money(sum(line["amount"] for line in LINES if line["amount"] > 0))


def changed(columns, change, rows=BODY):
    return [HEADER, *([change(c) if i in columns and c else c for i, c in enumerate(row)] for row in rows)]


def with_cell(row, column, cell):
    return [
        [cell if (r, c) == (row, column) else old for c, old in enumerate(cells)]
        for r, cells in enumerate(TABLE)
    ]


def dated(style):
    return changed({DATE}, lambda cell: format(date.fromisoformat(cell), style))


def amounts(spell):
    return changed({DEBIT, CREDIT}, lambda cell: spell(int(cell.replace(".", ""))))


def excel(sheets, write=lambda _: None):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True, "default_date_format": "mm/dd/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
        write(sheet)
    return data.getvalue()


def markup(row_tag, cell_tag, start, end):
    rows = (
        "".join(f"<{cell_tag}>{cell.replace('&', '&amp;')}</{cell_tag}>" for cell in row) for row in TABLE
    )
    return start + "".join(f"<{row_tag}>{row}</{row_tag}>" for row in rows) + end


TYPED = changed({DATE}, date.fromisoformat, changed({DEBIT, CREDIT}, float)[1:])
VARIANTS = {
    **{f"separator {s!r}": delimited(TABLE, s) for s in ";\t|"},
    **{f"ending {e!r}": delimited(TABLE, ending=e) for e in ("\r\n", "\r")},
    **{encoding: TEXT.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    **{
        style: dated(style)
        for style in (
            "%d/%m/%Y",
            "%m/%d/%y",
            "%d.%m.%Y",
            "%Y%m%d",
            "%d-%b-%y",
            "%B %d, %Y",
            "%y%m%d",
            "%d-%m-%y",
            "%Y-%m-%dT10:30:00Z",
        )
    },
    "serial dates": changed({DATE}, lambda cell: (date.fromisoformat(cell) - date(1899, 12, 30)).days),
    "quoted thousands": amounts(lambda cents: "$" + money(cents, thousands=",")),
    "decimal commas": delimited(amounts(lambda cents: money(cents, ",", ".") + " €"), ";"),
    "spaced thousands": amounts(lambda cents: money(cents, ",", "\u00a0")),
    "credits in brackets": changed({CREDIT}, "({})".format),
    "trailing minus": changed({CREDIT}, "{}-".format),
    "all quoted": delimited(TABLE, quoting=csv.QUOTE_ALL),
    "spaces after separators": delimited(TABLE, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "trailing separators": [HEADER, *([*row, ""] for row in BODY)],
    "no last ending": TEXT.rstrip(),
    "capitals": [[name.upper() for name in HEADER], *BODY],
    "separate accents": unicodedata.normalize("NFD", TEXT),
    "titles and a total": [
        ["Firm"],
        ["Printed", "2025-03-01"],
        [],
        *TABLE,
        [],
        ["Total", *[""] * 5, TOTAL, TOTAL, ""],
    ],
    "a header on each page": [*TABLE[:20], ["Page 2"], HEADER, *TABLE[20:]],
    "a header of two rows": [[*HEADER[:6], "Amount", "", "User"], [*[""] * 6, "Debit", "Credit", ""], *BODY],
    "a tab in a label": delimited(TABLE, "\t").replace("Rent for May", "Rent\tfor May", 1),
    "a break in a label": delimited(TABLE, "\t").replace("Rent for May", "Rent\nfor\nMay", 1),
    "stray quotes": delimited(TABLE, "|")
    .replace("Goods", '5" pipe', 1)
    .replace("|Rent for", '|"Rent for', 2),
    "HTML": markup("tr", "td", "<html><body><table>", "</table></body></html>"),
    "Excel 2003 XML": markup(
        "Row",
        "Cell",
        '<?xml version="1.0"?><Workbook><Worksheet ss:Name="A"><Table>',
        "</Table></Worksheet></Workbook>",
    ),
    "a workbook": excel({"GL": TYPED}),
    "several sheets": excel(
        {"Notes": [["Made by Ann"]], "A": TYPED[:20], "Empty": [], "B": [HEADER, *TYPED[20:]]}
    ),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_ordinary_variants_give_the_same_records(tmp_path, name):
    reading = read(tmp_path, VARIANTS[name], "book.xls")
    assert_same(reading, LINES, "entry", "account", "account_name", "party", "user")
    books.assert_same_entries(reading, LINES)
    assert gaps(reading) == []


@pytest.mark.parametrize("size", [200, text_files.BLOCK_BYTES])
def test_lines_are_those_that_an_editor_shows(tmp_path, monkeypatch, size):
    monkeypatch.setattr(text_files.blocks, "__defaults__", (size,))
    text = delimited([["Firm\nLtd"], [], *changed({MEMO}, lambda memo: memo.replace(" for ", "\nfor\n"))])
    records = read(tmp_path, text).records
    shown = [text.split("\n")[line - 1].split(",")[:3] for line in records["line"]]
    assert shown == [row[:3] for row in BODY]


def test_sheet_rows_keep_their_numbers(tmp_path):
    reading = read(
        tmp_path, excel({"A": [[], ["Firm"], *TYPED[:3]], "B": TYPED[:1] + TYPED[3:]}), "book.xlsx"
    )
    assert reading.records.select("sheet", "line").rows()[:3] == [("A", 4), ("A", 5), ("B", 2)]


def test_sheets_of_two_kinds_give_two_readings(tmp_path):
    statement = [["Date", "Payee", "Amount"], ["01/02/2024", "Ann", -5]]
    path = save(tmp_path, excel({"GL": dated("%d/%m/%Y"), "Bank": statement}), "book.xlsx")
    journal, bank = read_table(path, "book.xlsx", FileSettings())
    assert (journal.source.records, bank.records["date"].to_list()) == (len(LINES), [date(2024, 2, 1)])


def test_a_sheet_of_unknown_records_is_reported(tmp_path):
    reading = read(tmp_path, excel({"GL": TYPED, "More": TYPED[1:]}), "book.xlsx")
    assert gaps(reading) == ["Sheets left out"]


def test_total_rows_are_left_out_and_checked(tmp_path):
    total = ["Grand total", *[""] * 5, TOTAL, TOTAL, ""]
    whole, short = (read(tmp_path, [HEADER, *rows, total]) for rows in (BODY, BODY[1:]))
    assert left_out(whole) == {"total row": [len(TABLE) + 1]}
    assert [(check.name, check.outcome) for check in whole.source.checks] == [("Total rows", "agrees")]
    assert gaps(short) == ["Total rows"]


def test_a_row_without_a_date_or_an_amount_is_reported(tmp_path):
    text = (
        "Date,Payee,Amount\n2024-01-02,Ann,\n,Bo,-4.00\n1900-01-01,Cy,3.00\n" + "2024-01-03,Di,-2.00\n" * 20
    )
    reading = read(tmp_path, text)
    assert left_out(reading) == {"no amount": [2], "no date": [3, 4]}
    assert set(gaps(reading)) == {"Placeholder dates", "Rows left out"}


def test_a_cut_in_the_last_amount_is_reported(tmp_path):
    assert gaps(
        read(tmp_path, "Date,Payee,Amount\n" + "2024-01-03,Di,-20.75\n" * 5 + "2024-01-04,Di,-2")
    ) == ["End of file"]


def test_a_formula_that_is_only_a_number_is_that_number(tmp_path):
    content = excel({"GL": TYPED}, lambda sheet: sheet.write_formula(1, DEBIT + 1, f"={BODY[0][DEBIT]}"))
    assert_same(read(tmp_path, content, "book.xlsx"), LINES)


EARLY = changed({DATE}, lambda cell: f"0{cell[-1].replace('0', '1')}/{cell[5:7]}/2024")
REFUSALS = {
    "all amounts n/a": (
        changed({DEBIT, CREDIT}, lambda _: "n/a"),
        'line 2: "n/a" in the column "Debit" cannot be read',
    ),
    "one bad amount": (with_cell(1, DEBIT, "about 5"), 'line 2: "about 5" in the column "Debit"'),
    "no amounts": (changed({DEBIT, CREDIT}, lambda _: ""), "line 2: .* is blank"),
    "unknown sides": (
        [[*HEADER[:6], "Foo", "Qux", "User"], *BODY],
        "line 1: no amount column.*columns.amount",
    ),
    "one unknown side": ([[*HEADER[:7], "Qux", "User"], *BODY], "line 1: no amount column"),
    "no signs": (
        "Entry,Date,GL Account,Amount\n1,2024-01-31,10,5.00\n1,2024-01-31,20,5.00\n",
        "debits from credits",
    ),
    "either order": (
        EARLY,
        r'line \d+: .*day-first or month-first.*--date-order.*files."book.csv".date_order',
    ),
    "both orders": (
        [*dated("%d/%m/%Y"), ["9", "01/31/2024", *BODY[0][2:]]],
        '"01/31/2024" .* cannot be read as a date',
    ),
    "no such day": (with_cell(2, DATE, "2024-02-30"), 'line 3: "2024-02-30"'),
    "either mark": ("Date;Payee;Amount\n2024-01-31;Ann;-1.234\n", 'line 2: "-1.234".*number_style'),
    "both marks": (with_cell(1, DEBIT, "12,50"), 'line 2: "12,50" .* not in the decimal-point style'),
    "unquoted thousands": (
        "Date,Memo,Amount\n" + "2024-01-31,a,-5.00\n" * 3 + "2024-01-31,b,1,234.56\n",
        "line 5: the row has 4 cells",
    ),
    "cut in a row": (TEXT[:-30], f"line {len(TABLE)}: .*truncated"),
    "cut in quotes": (delimited(TABLE, quoting=csv.QUOTE_ALL)[:-3], "truncated"),
    "cut page": (VARIANTS["HTML"][:-300], "truncated"),
    "cut workbook": (VARIANTS["a workbook"][:-300], "truncated"),
    "uncalculated": (
        excel({"GL": TYPED}, lambda sheet: sheet.write_formula(1, DEBIT + 1, "=A1*2")),
        r'line 2: "=A1\*2"',
    ),
    "error cell": (
        excel({"GL": TYPED}, lambda sheet: sheet.write_formula(1, DEBIT + 1, "=1/0", None, "#DIV/0!")),
        '"#DIV/0!"',
    ),
    "unknown word": (
        "Date,Type,Amount\n2024-01-30,Deposit,5.00\n2024-01-31,VYDAJ,4.00\n",
        'line 3: "VYDAJ".*types',
    ),
    "header only": ([HEADER], "no rows under the header"),
    "blank": ("\n\n", "empty"),
    "prose": ("Dear Ann,\nhere are the books.\nBo\n", "are not those of"),
    "PDF": (b"%PDF-1.7\n", "PDF"),
    "binary": (bytes(range(256)) * 9, ""),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals_name_the_file_and_the_cause(tmp_path, name):
    content, message = REFUSALS[name]
    with pytest.raises(InputError, match=rf"^book\.csv.*{message}"):
        read(tmp_path, content)


def test_settings_settle_what_a_file_leaves_open(tmp_path):
    text = "Date;Type;Amount\n01/02/2024;Ven;1.234\n"
    reading = read(
        tmp_path,
        text,
        date_order="month-first",
        number_style="decimal-comma",
        types={"VEN": "out"},
        account="A1",
    )
    assert reading.records.select("date", "amount", "account").rows() == [
        (date(2024, 1, 2), -12_340_000, "A1")
    ]


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"amout": "Debit"}, "columns.amout is not a role"), ({"party": "Who"}, '"Who", which is not a header')],
)
def test_a_wrong_column_setting_is_named(tmp_path, columns, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, TABLE, columns=columns)


def test_workbooks_past_the_limits_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"limit of .* cells"):
        read(tmp_path, excel({"GL": TYPED}, lambda sheet: sheet.write("GH1000000", "x")))
    with zipfile.ZipFile(io.BytesIO(VARIANTS["a workbook"])) as package:
        monkeypatch.setattr(
            workbooks, "MAX_UNPACKED_BYTES", sum(part.file_size for part in package.infolist()) - 1
        )
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(tmp_path, VARIANTS["a workbook"])
