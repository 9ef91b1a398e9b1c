"""Where headers are missing or mislead, the cells decide."""

import random
from datetime import date

import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import load
from ledgertrace.errors import InputError
from tests.books.tables import books
from tests.books.tables.books import assert_same, assert_same_entries, gaps, minus, money, plus, read, save
from tests.books.tables.test_headers import check, written


@pytest.mark.parametrize(
    "case",
    [
        "Document=entry; Posted=date; Code=account; Title=account_name; Payee=party; Dr=plus; Cr=minus",
        "Entry=entry; Date=date; Acct=account; Description=account_name; Memo=memo; Amount=amount",
        "Entry=entry; Date=date; Account=account; Account Name=account_name; Card=party; Amount=amount",
        "Entry=entry; Date=date; Account=account; Account Name=account_name; Name=party; Amount=reversed",
        "Date=date; Journal ID=entry; Account=account; Debit=plus; Credit=minus; Posted Date=later",
        "Journal number=other; Voucher=entry; Date=date; Ledger account=account; Amount=amount",
        "Journal Entry=entry; Pstng Date=date; Doc. Date=later; G/L=account; "
        "Amount in Transaction Currency=figure; Amount in Company Code Currency=amount",
    ],
)
def test_journals(tmp_path, case):
    rows = books.journal()
    for row in rows:  # revenue is credited and costs are debited, as in real books
        is_odd = (row["account"], row["amount"] > 0) in (("4000", True), ("6100", False))
        row["account"] = {"4000": "6100", "6100": "4000"}[row["account"]] if is_odd else row["account"]
        row["account_name"] = books.ACCOUNTS[row["account"]]
    assert_same_entries(check(tmp_path, "journal", rows, case), rows)


@pytest.mark.parametrize(
    "case",
    [
        "Date=date; Type=Invoice/Payment/Credit; Customer=party; Amount=amount; Bank Account=other",
        "Date=date; Type=I/R/C; Customer=party; Invoice=reference; Amount=size; GL=other; Entry=line",
        "Date=date; Customer=party; Invoice=reference; Charges=plus; Payments=payments; Adjustments=credits",
        "Date=date; Customer=party; Invoice=reference; Amount=reversed",
    ],
)
def test_receivables(tmp_path, case):
    check(tmp_path, "receivables", books.receivables(), case)


@pytest.mark.parametrize(
    "case",
    [
        "Account=account; Details=CREDIT/DEBIT; Date=date; Amount=amount; Balance=balance",
        "Account=account; Date=date; Name=party; Amount=reversed; Balance=balance",
        "Account=account; Date=date; Description=memo; Name=party; Amount=size",
        "Account=account; Date=date; Amount=amount; Local amount=figure",
        "Account=account; Date=date; Entry No=line; Name=party; Debit=minus; Credit=plus",
        "Account=account; Date=date; Customer=party; Amount=amount",
        "Account=account; Started Date=later; Completed Date=date; Amount=amount",
    ],
)
def test_statements(tmp_path, case):
    check(tmp_path, "bank", books.bank(), case)


@pytest.mark.parametrize("own", [["Auftragskonto"], []])
def test_the_other_sides_iban_is_not_the_statements_account(tmp_path, own):
    rows = [row | {"party": f"Firm {n % 12}"} for n, row in enumerate(books.bank())]
    table = [
        [
            *(["DE01"] if own else []),
            row["date"],
            row["party"],
            f"DE9{row['party'][5:]}",
            money(row["amount"]),
        ]
        for row in rows
    ]
    reading = read(tmp_path, [[*own, "Buchungstag", "Empfänger", "Kontonummer/IBAN", "Betrag"], *table])
    assert_same(reading, rows, "party")
    assert set(reading.records["account"]) == {"DE01" if own else None}


@pytest.mark.parametrize(
    "contents",
    [
        "date amount other described",
        "date amount described balance",
        "date described minus plus balance",
        "date described plus minus balance",
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_statement_needs_no_header(tmp_path, contents, order):
    rows = books.bank(accounts=("one",))[::order]
    table, _ = written(rows, "; ".join(f"={content}" for content in contents.split()))
    reading = read(tmp_path, table[1:])
    assert_same(reading, rows, "party")
    assert reading.records["line"].to_list() == list(range(1, len(rows) + 1))


def test_a_total_or_a_row_of_units_is_no_lost_event(tmp_path):
    reading = read(tmp_path, "entity,step,state\n,-,\nA,1,x\nA,2,y\nA,3,y\nTotal,6,\n")
    assert (reading.source.records, gaps(reading)) == (3, [])


def test_a_series_needs_no_header(tmp_path):
    records = read(tmp_path, "2020-01,1.5%\n2020-02,-2%\n2020-03,1%\n").records
    assert records["value"].to_list() == [0.015, -0.02, 0.01]


def test_with_no_header_other_books_are_refused(tmp_path):
    for rows, case in (
        (books.journal(), "=date; =account; =memo; =amount"),
        (books.receivables(), "=date; =type; =party; =amount"),
    ):
        with pytest.raises(InputError, match="no amount column"):
            read(tmp_path, written(rows, case)[0][1:])


def test_a_blank_customer_is_not_taken_from_the_row_above(tmp_path):
    rows = [
        row | {"party": row["party"] if n % 3 == 0 else None} for n, row in enumerate(books.receivables())
    ]
    check(tmp_path, "receivables", rows, "Date=date; Type=type; Customer=party; Amount=amount")


def test_signs_as_sides_survive_the_engagement_file(tmp_path):
    table, _ = written(books.journal(), "Entry=entry; Date=date; Account=account; Amount=size; Sens=+1/-1")
    assert_same(read(tmp_path, table, types=read(tmp_path, table).source.types), books.journal())


def test_with_no_header_sides_that_nothing_proves_are_refused(tmp_path):
    table, _ = written(books.bank(), "=date; =described; =minus; =plus")
    with pytest.raises(InputError, match="column 3"):
        read(tmp_path, table[1:])
    columns = {"debit": "column 3", "credit": "column 4"}
    assert_same(read(tmp_path, table[1:], columns=columns), books.bank())


@pytest.mark.parametrize(
    ("lines_name_it", "summary", "is_known"),
    [(True, "Current Period Change", True), (True, "Movement", False), (False, "Total", True)],
)
def test_an_accounts_summary_row_is_no_line(tmp_path, lines_name_it, summary, is_known):
    lines, table = books.journal(), [["Account", "Date", "Reference", "Memo", "Debit", "Credit", "Balance"]]
    for account in books.ACCOUNTS:
        own = [line for line in lines if line["account"] == account]
        net = {"amount": sum(line["amount"] for line in own)}
        table += [] if lines_name_it else [[account, "", "", "", "", "", "5.00"]]
        table += [
            [account * lines_name_it, x["date"], x["reference"], "", plus(x), minus(x), ""] for x in own
        ]
        table += [[account, "", "", summary, plus(net), minus(net), ""]]
    reading = read(tmp_path, table)
    assert_same(reading, lines, "account")
    assert ("Rows left out" not in gaps(reading)) == is_known


def test_a_datev_batch_gives_both_sides_and_the_year(tmp_path):
    text = '"EXTF";700;21;"Buchungsstapel";13;;;;;;1;2;20230701;4;20231101;20240229\n'
    text += (
        "Umsatz (ohne Soll/Haben-Kz);Soll/Haben-Kennzeichen;Konto;Gegenkonto (ohne BU-Schlüssel);Belegdatum\n"
    )
    text += "15,25;S;10001;8400;3011\n2,00;H;4200;1200;502\n"
    records = read(tmp_path, text).records.sort("line", "account")
    assert set(records.select("date", "account", "party", "amount").rows()) == {
        (date(2023, 11, 30), "10001", "10001", 152_500),
        (date(2023, 11, 30), "8400", "10001", -152_500),
        (date(2024, 2, 5), "4200", None, -20_000),
        (date(2024, 2, 5), "1200", None, 20_000),
    }


@pytest.mark.parametrize(
    ("header", "time"),
    [
        ("case_id,timestamp,activity", "2024-01-13 0{}:00:00"),
        ("case:concept:name,time:timestamp,concept:name", "2024-01-13T0{}:00:00.000+01:00"),
        ("sequence_id,position,label", "{}"),
        ("firm,quarter,rating", "202{}Q1"),
    ],
)
def test_event_logs(tmp_path, header, time):
    rows = [
        (f"E{case}", time.format(step), "abc"[(case + step) % 3]) for case in range(4) for step in range(6)
    ]
    shuffled = random.Random(0).sample(rows, len(rows))
    records = read(tmp_path, [header.split(","), *shuffled]).records
    found = sorted(records.select("party", "step", "date", "state").rows(), key=lambda row: repr(row[0]))
    found.sort(key=lambda row: (row[0], row[1] or 0, row[2] or date.min))
    assert [(row[0], row[3]) for row in found] == [(case, state) for case, _, state in rows]


@pytest.mark.parametrize("months", [[date(2020, m, 1).strftime("%b") for m in range(1, 13)], range(1, 13)])
@pytest.mark.parametrize("corner", ["", "Year", "Alder Fund"])
def test_returns_by_year_and_month(tmp_path, months, corner):
    years = range(2010, 2018)
    table = [
        [corner, *months, "YTD"],
        *([y, *(f"{y % 100}.{m:02}%" for m in range(1, 13)), "9%"] for y in years),
    ]
    expected = [(y, m, round(y % 100 + m / 100, 2)) for y in years for m in range(1, 13)]
    for rows in [table] if months[0] == 1 else [table, list(zip(*table, strict=True))]:
        records = read(tmp_path, rows).records
        found = [
            (day.year, day.month, round(100 * x, 2)) for day, x in records.select("date", "value").rows()
        ]
        assert sorted(found) == expected
        assert records["party"].n_unique() == 1


@pytest.mark.parametrize("order", [1, -1])
def test_spellings_of_one_name_become_the_commonest(tmp_path, order):
    names = ["O'NEIL  LTD", "O'Neil Ltd", " o\u2019neil ltd", "O'Neil Ltd", "birch", "Birch", "a", "A"]
    rows = [["2024-01-13", name, "-1.00"] for name in names[::order]]
    reading = read(tmp_path, [["Date", "Payee", "Amount"], *rows])
    assert set(reading.records["party"]) == {"O'Neil Ltd", "Birch", "a", "A"}


def test_the_engagement_records_what_type_words_were_taken_to_mean(tmp_path):
    table, _ = written(
        books.bank(), "Account=account; Date=date; Type=PRIJEM/VYDAJ; Amount=size; Balance=balance"
    )
    first = load([save(tmp_path, table)], Engagement())
    assert first.engagement.files["book.csv"].types == {"PRIJEM": "in", "VYDAJ": "out"}
    assert load([save(tmp_path, table)], first.engagement).books[0].records.equals(first.books[0].records)


@pytest.mark.parametrize("headers", ["Nominal Name,Account Name", "accountName,sourceName"])
def test_parties_are_found_under_a_misleading_header_and_a_posted_opening_is_kept(tmp_path, headers):
    lines = [f"Date,Nominal Code,{headers},Details,Amount,User"]
    lines += [
        "2025-01-01,1100,Debtors,,Opening balance,5.00,gl",
        "2025-01-01,3000,Capital,,Opening balance,-5.00,gl",
    ]
    names = [f"Pupil {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
    for day, name in enumerate(names, 2):
        lines += [
            f"2025-01-{day:02},1100,Debtors,{name},Bill,9.00,ar",
            f"2025-01-{day:02},4000,Sales,{name},Bill,-9.00,ar",
        ]
    (path := tmp_path / "journal.csv").write_text("\n".join(lines) + "\n")
    records = load([path], Engagement()).books[0].records
    assert records["party"].to_list() == [None, None, *(name for name in names for _ in range(2))]
    assert set(records["account_name"]) == {"Debtors", "Capital", "Sales"}
