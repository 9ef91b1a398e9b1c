"""Generated books read back the same in each vendor's layout. Damaged copies lose no row unseen."""

import csv
import json
import random
from decimal import Decimal
from itertools import cycle

import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.population import load
from ledgertrace.books.tables import read_table, read_tables
from ledgertrace.errors import InputError
from tests.books.tables import books
from tests.books.tables.books import (
    assert_same,
    assert_same_entries,
    delimited,
    gaps,
    money,
    read,
    save,
)
from tests.books.tables.layouts import (
    FEC,
    WRITERS,
    acdoca,
    aicpa,
    business_central,
    entries,
    fec,
    quickbooks_online,
    sage,
)


@pytest.mark.parametrize("writer", WRITERS)
def test_each_layout_reads_back(tmp_path, writer):
    lines = books.journal(seed=1)
    text = writer(lines)
    reading = read(tmp_path, text)
    name, fields = WRITERS[writer]
    assert (reading.source.format, reading.source.records) == (name, len(lines))
    assert_same(reading, lines, "account", *fields.split())
    assert_same_entries(reading, lines)
    assert gaps(reading) == ["Placeholder dates"] * (writer is aicpa)
    listed = [line for part in reading.source.left_out for line in part.lines]
    assert len({*listed, *reading.records["line"]}) == text.count("\n") - 1  # all but the header
    again = read(tmp_path, text, kind="journal", columns=reading.source.columns)
    assert (again.source, again.records.equals(reading.records)) == (reading.source, True)


def outcome(path):
    """Give a file's lines and gaps, or None if it is refused."""
    try:
        population = load([path], Engagement())
    except InputError as error:
        if path.name not in str(error):
            raise
        return None
    found = {(c.name, c.detail) for s in population.sources for c in s.checks if c.outcome == "gap"}
    return sorted(
        row for book in population.books for row in book.records.select("date", "amount").rows()
    ), found


@pytest.mark.parametrize("writer", WRITERS)
def test_damage_is_refused_or_reported(tmp_path, writer):
    rng, text = random.Random(writer.__name__), writer(books.journal(entries=8))
    whole, known_gaps = outcome(save(tmp_path, text))
    rows = text.splitlines(keepends=True)
    # A cut at the end of a row leaves a smaller book, which only a total can expose.
    cuts = [
        text[: len("".join(rows[:n])) + len(rows[n]) // 2]
        for n in rng.sample(range(8, len(rows) - 3), 2)
        if len(rows[n]) > 3
    ]
    spots = rng.sample(range(len(text) // 3, len(text)), 3)
    for damaged in (*cuts, *(text[:spot] + rng.choice('"x\n;,\t|') + text[spot:] for spot in spots)):
        found = outcome(save(tmp_path, damaged))
        assert found is None or found[0] == whole or found[1] - known_gaps, damaged


def sap_files(folder, lines, missing=0):
    headers = [["MANDT", "BUKRS", "BELNR", "GJAHR", "BUDAT", "AEDAT", "USNAM", "HWAER"]]
    headers += [
        [670, "US00", f"00{x['entry']}", 2024, f"{x['date']:%m/%d/%Y}", "00/00/0000", x["user"], "USD"]
        for x, *_ in entries(lines)[missing:]
    ]
    items = [["MANDT", "BUKRS", "BELNR", "GJAHR", "KOART", "SHKZG", "DMBTR", "HKONT", "KUNNR", "LIFNR"]]
    items += [
        [
            670,
            "US00",
            f"{x['entry']}.0",
            2024,
            "D" if x["account"] == "1200" else "S",
            "SH"[x["amount"] < 0],
            f"  {money(abs(x['amount']), thousands=',')}",
            x["account"],
            "1001.0",
            "",
        ]
        for x in lines
    ]
    return [
        (save(folder, rows, name), name, FileSettings())
        for rows, name in ((items, "a.csv"), (headers, "b.csv"))
    ]


def test_sap_lines_take_date_and_user_from_their_headers(tmp_path):
    lines = books.journal()
    items, headers = read_tables(sap_files(tmp_path, lines))
    assert_same(items, lines, "entry", "account", "user")
    assert set(items.records.select("party", "currency").rows()) == {("1001", "USD")}
    assert set(items.records.filter(account_class="receivable")["account"]) == {"1200"}
    assert (headers.source.records, headers.records.height, gaps(headers)) == (len(entries(lines)), 0, [])


def test_sap_lines_without_a_header_are_reported(tmp_path):
    lines = books.journal()
    items, _ = read_tables(sap_files(tmp_path, lines, missing=1))
    assert books.left_out(items) == {"no document header": list(range(2, 2 + len(entries(lines)[0])))}
    assert gaps(items) == ["Rows left out"]


def test_one_sap_file_asks_for_the_other(tmp_path):
    for source, other in zip(sap_files(tmp_path, books.journal()), ("header file", "line file"), strict=True):
        with pytest.raises(InputError, match=other):
            read_table(*source)


def test_a_fec_names_the_party_of_a_sub_account(tmp_path):
    rows = [
        ["VT", 1, 20240131, account, label, "", "", "P1", "", debit, credit, code]
        for account, label, debit, credit, code in (
            ("411DUPONT", "Dupont", "5,00", "", "AA"),
            ("41100000", "Clients", "", "2,00", ""),
            ("70100001", "Ventes", "", "3,00", ""),
        )
    ]
    records = read(tmp_path, delimited([[*FEC, "Debit", "Credit", "EcritureLet"], *rows], "|")).records
    assert records.select("party", "matching").rows() == [("Dupont", "AA"), (None, None), (None, None)]


def test_entry_numbers_that_restart_are_kept_apart(tmp_path):
    lines = books.journal()
    restarted = [line | {"entry": str(int(line["entry"]) % 10)} for line in lines]
    assert_same_entries(read(tmp_path, books.flat(restarted)), lines)


def test_a_quickbooks_journal_without_its_total_is_reported(tmp_path):
    text = quickbooks_online(books.journal())
    assert gaps(read(tmp_path, text[: text.index("\r\n110,")] + "\r\n")) == ["End of file"]


def test_the_quickbooks_general_ledger_is_refused(tmp_path):
    text = "General Ledger\n,Date,Transaction type,Num,Name,Split account,Amount,Balance\nChecking,,,,,,,\n"
    with pytest.raises(InputError, match=r"line 2: .*General Ledger.*Export the Journal report"):
        read(tmp_path, text + ",02/15/2025,Deposit,,,Sales,5.00,5.00\n")


def test_real_exports_match_their_totals(shared):
    expected = json.loads((shared / "samples/expected.json").read_text("utf-8"))
    names = [
        name for name in expected if name.startswith(("quickbooks-j", "aicpa", "sap", "fec", "ibm", "berka"))
    ]
    assert names
    sources = [(shared / "samples" / name, name, FileSettings()) for name in (*names, "sap-bkpf.csv")]
    for name, reading in zip(names, read_tables(sources), strict=False):
        amounts, known = reading.records["amount"], expected[name]
        assert (reading.source.kind, reading.source.records) == (known["kind"], known["records"])
        assert amounts.clip(0).sum() == Decimal(known["debits"]) * 10_000
        assert -amounts.clip(None, 0).sum() == Decimal(known.get("credits", known["debits"])) * 10_000


def with_column(text, header, cells):
    """Add a column to a table whose header is its first line."""
    separator = max(",;|\t", key=text.partition("\n")[0].count)
    rows = zip(csv.reader(text.splitlines(), delimiter=separator), cycle([header, *cells]))
    return delimited([[*row, cell] for row, cell in rows], separator)


@pytest.mark.parametrize(
    ("writer", "header", "role"),
    [
        (acdoca, "NAME1", "party"),
        (acdoca, "Customer Name", "party"),
        (acdoca, "CHECT", "cheque"),
        (acdoca, "Posted By", "user"),
        (sage, "Customer Name", "party"),
        (fec, "Utilisateur", "user"),
        (aicpa, "Vendor Name", "party"),
        (business_central, "Cheque No", "cheque"),
    ],
)
def test_a_column_that_was_joined_to_a_vendors_fields_is_read(tmp_path, writer, header, role):
    lines = [line | {"party": f"K{books.NAMES.index(line['party'])}"} for line in books.journal()]
    lines = [line | {role: f"Added {line['party']}"} if role != "party" else line for line in lines]
    cells = [f"Added {line['party']}" for line in lines]
    reading = read(tmp_path, with_column(writer(lines), header, cells * 3))
    assert reading.source.format == WRITERS[writer][0]
    assert_same(reading, [line | {role: cell} for line, cell in zip(lines, cells, strict=True)], role)


@pytest.mark.parametrize("columns", [{}, {"party": "KUNNR", "vendor": "LIFNR"}])
def test_a_sap_customer_and_vendor_with_one_number_stay_apart(tmp_path, columns):
    text = (
        "RBUKRS,BELNR,BUDAT,RACCT,HSL,KUNNR,LIFNR\nA,1,20240131,1200,5.00,77,\nA,1,20240131,2000,-5.00,,77\n"
    )
    records = read(tmp_path, text, columns=columns).records.sort("line")
    assert records.select("party", "party_code").rows() == [("77", "77"), ("77 (vendor)", "77 (vendor)")]


def test_sage_names_nobody_by_a_nominal_code(tmp_path):
    rows = [["TRAN_NUMBER", "TYPE", "DATE", "ACCOUNT_REF", "NOMINAL_CODE", "AMOUNT"]]
    for number, (kind, reference) in enumerate([("BP", "1200"), ("BP", "ALDER"), ("SI", "1001")]):
        rows += [[number, kind, "31/01/2024", reference, *line] for line in (("7100", 5), ("1200", -5))]
    assert read(tmp_path, rows).records.sort("line")["party"].to_list()[::2] == [None, "ALDER", "1001"]


def test_datev_personal_accounts_are_classed_beside_any_chart(tmp_path):
    rows = [["Umsatz", "S/H", "Konto", "Gegenkonto", "Datum", "Name"]]
    for n in range(12):
        sale, bill = (str(first + n) for first in (10001, 70001))
        pairs = [(sale, "4000"), ("1010", sale), ("6100", bill), (bill, "1010")]
        rows += [
            [f"{n + 5},00", "S", *pair, f"{n + 13}.01.2024", f"Firma {max(pair, key=len)}"] for pair in pairs
        ]
    population = load([save(tmp_path, delimited(rows, ";"))], Engagement())
    classes = {account.account: account.account_class for account in population.accounts}
    expected = {
        "10003": "receivable",
        "70003": "payable",
        "1010": "cash",
        "4000": "revenue",
        "6100": "expense",
    }
    assert {account: classes[account] for account in expected} == expected
    customer = population.books[0].records.filter(account="10003")
    assert set(customer.select("party", "party_code").rows()) == {("Firma 10003", "10003")}


@pytest.mark.parametrize(("writer", "header"), [(acdoca, "RBUKRS"), (acdoca, "BELNR"), (sage, "TRAN_NUMBER")])
def test_a_vendors_table_is_known_without_one_of_its_keys(tmp_path, writer, header):
    lines = books.journal()
    rows = list(csv.reader(writer(lines).splitlines(), delimiter=";" if writer is acdoca else ","))
    at = rows[0].index(header)
    reading = read(tmp_path, [row[:at] + row[at + 1 :] for row in rows])
    assert reading.source.format == WRITERS[writer][0]
    assert_same(reading, lines, "account", "party")
    assert_same_entries(reading, lines)


def test_sap_lines_without_document_numbers_cannot_take_headers(tmp_path):
    sources = sap_files(tmp_path, books.journal())
    path = sources[0][0]
    path.write_text(path.read_text().replace("BELNR", "XREF1"))
    with pytest.raises(InputError, match="BELNR"):
        read_tables(sources)


def test_the_name_beside_a_partys_code_is_found_under_any_header(tmp_path):
    rows = [
        [
            "TRAN_NUMBER",
            "TYPE",
            "DATE",
            "NOMINAL_CODE",
            "NOMINAL_NAME",
            "ACCOUNT_REF",
            "ACCOUNT_NAME",
            "AMOUNT",
        ]
    ]
    for number, name in enumerate(books.NAMES):
        party = f"K{number}", name
        rows += [
            [number, "SI", "31/01/2024", *line, *party, x]
            for *line, x in ((1100, "Debtors", 5), (4000, "Sales", -5))
        ]
    assert read(tmp_path, rows).records.sort("line")["party"].to_list()[::2] == list(books.NAMES)


def test_account_types_are_found_by_their_cells(tmp_path):
    groups = {
        "Zeta": "Sundry Debtors",
        "Eta": "Sundry Debtors",
        "Cables": "Sales Accounts",
        "Main": "Bank Accounts",
    }
    rows = [["Date", "Vch No.", "Ledger Name", "Group", "Amount"]]
    for number, sides in enumerate(3 * [("Zeta", "Cables"), ("Eta", "Cables"), ("Main", "Zeta")]):
        rows += [
            ["2024-01-31", number, name, groups[name], x] for name, x in zip(sides, (5, -5), strict=True)
        ]
    stated = dict(read(tmp_path, rows).records.select("account", "account_class").iter_rows())
    assert stated == {"Zeta": "receivable", "Eta": "receivable", "Cables": "revenue", "Main": "cash"}


def test_a_mexican_statement(tmp_path):
    rows = [["Fecha", "Descripción", "Retiros", "Depósitos"], ["13/01/2025", "SPEI", "5.00", ""]]
    records = read(tmp_path, [*rows, ["14/01/2025", "SPEI", "", "7.00"]]).records
    assert records.sort("line")["amount"].sign().to_list() == [-1, 1]
