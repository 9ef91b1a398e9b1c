"""Reports that put each account, party or entry under a heading."""

import pytest

from ledgertrace.books.book import Kind
from ledgertrace.errors import InputError
from tests.books.tables import books
from tests.books.tables.books import (
    ACCOUNTS,
    assert_same,
    assert_same_entries,
    gaps,
    minus,
    money,
    plus,
    read,
)

LINES = books.journal(seed=2)
TITLED = [line | {"account": f"{line['account']} {line['account_name']}"} for line in LINES]


def day(row):
    return f"{row['date']:%d/%m/%Y}"


def grouped(rows, field):
    for value in sorted({row[field] for row in rows}):
        own = [row for row in rows if row[field] == value]
        yield value, own, [money(sum(max(sign * row["amount"], 0) for row in own)) for sign in (1, -1)]


def nominal_activity(lines):
    rows = [["Date:", "20/12/2025", "Acme Ltd", "Page:", "1"], ["Time:", "10:00:00", "Nominal Activity"]]
    for code, own, sums in grouped(lines, "account"):
        rows += [["N/C:", code, "", "Name:", ACCOUNTS[code], "", "Account Balance:", "", "9.00 DR"]]
        rows += [["No", "Type", "Date", "Account", "Details", "T/C", "Value", "Debit", "Credit"]]
        rows += [
            [
                x["entry"],
                "SI",
                day(x),
                x["party"],
                x["memo"],
                "T1",
                money(abs(x["amount"])),
                plus(x),
                minus(x),
            ]
            for x in own
        ]
        rows += [[*[""] * 5, "Totals:", "", *sums], [*[""] * 5, "History Balance:", "", "9.00", ""]]
    return rows


@pytest.mark.parametrize("is_merged", [False, True])
def test_sage_nominal_activity(tmp_path, is_merged):
    rows = nominal_activity(LINES)
    if is_merged:
        rows = [[*r[:8], "", *r[8:]] if r[0] == "No" else [*r[:7], "", *r[7:]] for r in rows]
    reading = read(tmp_path, rows)
    assert (reading.source.format, gaps(reading)) == ("Sage 50 Nominal Activity", [])
    assert_same(reading, TITLED, "account", "account_name", "party", "entry")


def test_sage_audit_trail_is_refused_with_what_to_export(tmp_path):
    text = "Audit Trail (Summary)\nNo,Type,Date,N/C,Details,Net,T/C\n1,SI,14/03/2025,4000,Goods,9.00,T1\n"
    with pytest.raises(InputError, match="Export the Nominal Activity report"):
        read(tmp_path, text)


def test_nominal_activity_without_its_headings_is_no_ledger_of_customers(tmp_path):
    with pytest.raises(InputError, match='first "N/C:" heading'):
        read(tmp_path, [row for row in nominal_activity(LINES) if row[0] != "N/C:"])


def test_a_customers_heading_names_the_party(tmp_path):
    items, rows = books.receivables(), [["Customer Activity (Detailed)"]]
    types = {"invoice": "SI", "payment": "SR", "credit": "SC"}
    for name, own, sums in grouped(items, "party"):
        rows += [["A/C:", "X001", "Name:", name, "Contact:", "Jo", "Tel:"]]
        rows += [["Type", "Date", "Ref", "N/C", "Value", "Debit", "Credit"]]
        rows += [
            [types[x["type"]], day(x), x["reference"], "4000", money(abs(x["amount"])), plus(x), minus(x)]
            for x in own
        ]
        rows += [["", "", "", "Totals:", money(sum(x["amount"] for x in own)), *sums]]
    reading = read(tmp_path, rows)
    assert (reading.source.kind, gaps(reading)) == (Kind.RECEIVABLES, [])
    assert_same(reading, items, "party", "type")


@pytest.mark.parametrize("heading", ["Account: {} {}", "{} {}"])
def test_part_of_a_ledger_with_a_header_under_each_heading_is_no_statement(tmp_path, heading):
    debits, rows = [line for line in LINES if line["amount"] > 0], [["Acme Ltd"]]
    for code, own, _ in grouped(debits, "account"):
        rows += [[heading.format(code, ACCOUNTS[code])], ["Details", "Date", "Debit", "Credit"]]
        # The first header has no figure right below it, and so looks less like one than its repeats.
        rows += [[]] * (code == "0110") + [[x["memo"], day(x), plus(x), "0.00"] for x in own]
    reading = read(tmp_path, [*rows, ["Page 3 of 3"]])
    assert (reading.source.kind, gaps(reading)) == (Kind.JOURNAL, [])
    assert_same(reading, [line for line in TITLED if line["amount"] > 0], "account")


def test_a_statements_title_is_no_heading(tmp_path):
    text = "Account: 12345678\nDate,Details,Amount\n2025-03-14,Fee,-9.00\n1200 High Street\n"
    assert read(tmp_path, text, account="Main").records["account"].to_list() == ["Main"]


def test_a_heading_may_have_its_code_and_name_in_two_cells(tmp_path):
    rows = [["ID#", "Src", "Date", "Memo", "Debit", "Credit", "Ending Balance"]]
    for code, own, sums in grouped(LINES, "account"):
        rows += [[code, ACCOUNTS[code]], ["Beginning Balance:", "$0.00"]]
        rows += [[x["entry"], "GJ", day(x), x["memo"], plus(x), minus(x), "$1.00cr"] for x in own]
        rows += [["", "", "", "Total:", *sums, ""]]
    reading = read(tmp_path, rows)
    assert_same(reading, TITLED, "account")
    assert_same_entries(reading, LINES)


def all_journals(indent):
    rows = [["All Journals"], [*[""] * indent, "ID#", "Acct#", "Account Name", "Debit", "Credit", "Job No."]]
    for number, own, _ in grouped(LINES, "entry"):
        rows += [["GJ", day(own[0]), own[0]["memo"]]]
        rows += [
            [*[""] * indent, number, x["account"], x["account_name"], plus(x), minus(x), ""] for x in own
        ]
    total = money(sum(max(line["amount"], 0) for line in LINES))
    return [*rows, [*[""] * indent, "", "", "Grand Total:", total, total, ""]]


@pytest.mark.parametrize("indent", [0, 1, 2])
def test_an_entrys_heading_gives_its_lines_their_date_and_memo(tmp_path, indent):
    reading = read(tmp_path, all_journals(indent))
    assert_same(reading, LINES, "account", "account_name", "memo")
    assert_same_entries(reading, LINES)
    assert [(check.name, check.outcome) for check in reading.source.checks] == [("Total rows", "agrees")]


def test_a_total_with_a_remark_is_no_line_of_the_last_entry(tmp_path):
    rows = all_journals(1)
    rows[-1][-1] = "checked"
    assert_same(read(tmp_path, rows), LINES, "account")


def test_an_entrys_heading_may_have_its_number(tmp_path):
    rows = [["", "", "", "", "Account Number", "Debits", "Credits"]]
    for number, own, _ in grouped(LINES, "entry"):
        rows += [[day(own[0]), number, own[0]["reference"], own[0]["memo"], "", "", ""]]
        rows += [["", "", "", "", x["account"], plus(x) or "-", minus(x) or "-"] for x in own]
    assert_same(read(tmp_path, rows), LINES, "account", "entry", "reference", "memo")


def test_lines_under_a_spoilt_date_do_not_take_the_date_above(tmp_path):
    rows = all_journals(1)
    [row for row in rows if row[0] == "GJ"][3][1] = "3?/02/2024"
    with pytest.raises(InputError, match="cannot be read as a date"):
        read(tmp_path, rows)
