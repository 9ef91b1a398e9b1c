"""Generated files of each structured format, whole and damaged."""

import json
import random
from datetime import date
from decimal import Decimal

import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.inspection import inspection_data
from ledgertrace.books.population import load
from ledgertrace.books.structured import fields
from ledgertrace.books.syntaxes import read_own_syntaxes
from ledgertrace.errors import InputError
from tests.books.statement_files import (
    bai2,
    camt,
    camt_2,
    movements,
    mt940,
    ofx,
    ofx_xml,
    saft,
    saft_portugal,
)

WRITERS = {
    mt940: ":61:",
    ofx: "<STMTTRN>",
    ofx_xml: "<STMTTRN>",
    camt: "<Ntry>",
    camt_2: "<Ntry>",
    bai2: "16,",
    saft: "Line>",
    saft_portugal: "Line>",
}


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "export.csv").write_bytes(text.encode(encoding))  # the extension is no guide
        return next(iter(read_own_syntaxes({"export.csv": tmp_path / "export.csv"}, Engagement())), None)

    return read_text


def gaps(source):
    return [check.name for check in source.checks if check.outcome == "gap"]


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_records_come_back_with_their_lines(read, write, encoding, newline):
    rows = movements(encoding)
    text = write(rows)
    reading = read(text.replace("\n", newline), encoding)
    records = reading.records.filter(reading.records["account"] != "3000")
    assert records.select("date", "amount", "memo" if write is bai2 else "party").rows() == [
        (day, cents * 100, party) for day, cents, party in rows
    ]
    assert set(records["currency"]) == {"EUR"}
    assert records["line"].is_unique().all()
    assert all(WRITERS[write] in text.split("\n")[line - 1] for line in records["line"])
    assert gaps(reading.source) == []


@pytest.mark.parametrize("write", [mt940, ofx, bai2])
def test_a_windows_encoding_keeps_names(read, write):
    records = read(write(movements(0)), "cp1252").records
    assert records["memo" if write is bai2 else "party"][0] == "Müller 0 GmbH"


@pytest.mark.parametrize("write", WRITERS)
def test_damage_is_refused_or_reported(read, write):
    """A cut, a lost line, a repeated line or a changed character never loses money in silence."""
    rng, text = random.Random(0), write(movements(1, count=5))
    whole, lines = read(text).records["amount"].to_list(), text.split("\n")
    noticed = 0
    for _ in range(40):
        at, row = rng.randrange(len(text)), rng.randrange(len(lines))
        for damaged in (
            text[:at],
            text[:at] + rng.choice("#<\0,\n") + text[at + 1 :],
            "\n".join(lines[:row] + lines[row + 1 :]),
            "\n".join(lines[: row + 1] + lines[row:]),
        ):
            try:
                reading = read(damaged)
            except InputError as error:
                message = str(error)
            else:
                message = "export.csv"
                if reading is None:  # no longer this format, and so left to the table reader to refuse
                    continue
                if not gaps(reading.source):
                    amounts = reading.records["amount"].to_list()
                    # OFX states no total, so a digit that becomes a decimal comma cannot be noticed.
                    assert len(amounts) == len(whole) if write in (ofx, ofx_xml) else amounts == whole
                    continue
            assert message.startswith("export.csv")
            noticed += 1
    assert noticed > 40


@pytest.mark.parametrize("write", [mt940, camt, bai2, saft])
def test_a_changed_amount_is_a_gap(read, write):
    rows = [(date(2025, 1, 2), 12345, "A"), (date(2025, 1, 3), 500, "B")]
    old = {mt940: "R123,45", bai2: "165,12345"}.get(write, ">123.45")
    assert gaps(read(write(rows).replace(old, old.replace("3", "4"), 1)).source)


def test_mt940_reversals_names_and_wrapped_details(read):
    text = (
        ":20:X\n:25:NL20INGB0001234567EUR\n:28C:1\n:60F:C250102EUR100,\n:61:250102RC30,NTRFEREF//77\n"
        ":86:/EREF/1//CNTP/NL02ABNA0123456789/ABNANL2A/Vliet Ho\nlding BV///REMI/USTD//Huur/\n"
        ":61:250102RD5.50NCHK1042\n:62F:C250102EUR75,50\n:86:not about a movement\n-"
    )
    reading = read(text)
    assert reading.records.select("account", "amount", "party", "reference").rows() == [
        ("NL20INGB0001234567", -300_000, "Vliet Holding BV", "77"),
        ("NL20INGB0001234567", 55_000, None, "1042"),
    ]
    assert gaps(reading.source) == []


def test_a_dos_code_page_loses_no_figure(read):
    rows = movements(0)
    assert read(mt940(rows), "cp850").records["amount"].to_list() == [row[1] * 100 for row in rows]


@pytest.mark.parametrize(
    "details",
    [
        "020~20Rent~32Alder Hol~33dings",
        "000^20Rent^32Alder\n Holdings",
        "035+20Rent+32Alder Holdings+33RO49AAAA1B31007593840000",
    ],
)
def test_mt940_numbered_details_of_any_country(read, details):
    text = f":20:X\n:25:/PL61\n:60F:C250102PLN0,\n:61:250102C5,NTRF\n:86:{details}\n:62F:C250102PLN5,-}}"
    assert read(text).records.select("account", "party", "memo").rows() == [
        ("PL61", "Alder Holdings", "Rent")
    ]


def test_mt940_lines_wrapped_in_awkward_places(read):
    text = ":20:X\n:25:77\n:60F:C250102EUR0,\n:61:2501020102CR\n5,NTRF\n:86:At 09\n:25:07\n:62F:C250102EUR5,"
    assert read(text).records.select("account", "amount").rows() == [("77", 50_000)]


def test_a_file_that_names_no_party_takes_them_from_its_text(read):
    assert (
        read(bai2([(date(2025, 1, 3), -500, "ACH DEBIT Alder Funding 004512")])).records["party"][0]
        == "Alder Funding"
    )


def test_bai2_records_after_text_on_one_line(read):
    text = (
        "01,B,U,250101,0800,1,,,2/ 02,U,B,1,250102,,USD,2/\n03,7,,,,,/\n16,142,100,Z,,,Due 01/02,2025/ "
        "16,451,30,Z,,,Card/\n88,fee/  49,130,5/ 98,130,1,7/ 99,130,1,9/"
    )
    reading = read(text)
    assert reading.records.select("amount", "memo").rows() == [
        (10_000, "Due 01/02,2025"),
        (-3_000, "Card fee"),
    ]
    assert gaps(reading.source) == []


@pytest.mark.parametrize(
    ("root", "tag", "name"), [("AcctRpt", "Rpt", "CAMT.052"), ("DbtCdtNtfctn", "Ntfctn", "CAMT.054")]
)
def test_camt_reports_and_notifications(read, root, tag, name):
    text = camt(movements(0)).replace("CstmrStmt", f"Cstmr{root}").replace("Stmt>", f"{tag}>")
    source = read(f'\n<?xml version="1.0"?>{text}').source
    assert (source.format, source.records, gaps(source)) == (name, 12, [])


def test_a_camt_debit_with_a_minus_sign_stays_a_debit(read):
    text = camt([(date(2025, 1, 2), -500, "A")]).replace(">5.00", ">-5.00")
    assert read(text).records["amount"].to_list() == [-50_000]


@pytest.mark.parametrize(("grouping", "is_checked"), [("RF-1167", True), ("GM", True), ("GA", False)])
def test_saft_balances_are_checked_except_on_summary_accounts(read, grouping, is_checked):
    account = (
        f"<Account><AccountID>007</AccountID><GroupingCategory>{grouping}</GroupingCategory>"
        "<OpeningDebitBalance>0</OpeningDebitBalance><ClosingDebitBalance>9</ClosingDebitBalance></Account>"
    )
    text = saft([(date(2025, 1, 2), 100, "A")]).replace("</MasterFiles>", f"{account}</MasterFiles>")
    assert bool(gaps(read(text).source)) == is_checked


def test_saft_keeps_a_suppliers_name_when_an_asset_cites_it(read):
    asset = "<Asset><Supplier><SupplierID>K0</SupplierID></Supplier></Asset></MasterFiles>"
    text = (
        saft([(date(2025, 1, 2), 100, "A")]).replace("Customer", "Supplier").replace("</MasterFiles>", asset)
    )
    assert read(text.replace("Line>", "TransactionLine>")).records["party"][0] == "A"


def test_ofx_commas_entities_and_unsigned_debits(read):
    text = ofx([(date(2025, 1, 2), 123456, "B&notary &amp; <3 Co")]).replace("1234.56", "1.234,56")
    reading = read(text.replace("OTHER", "DEBIT"))
    assert reading.records.select("amount", "party").row(0) == (-12_345_600, "B&notary & <3 Co")
    assert reading.source.checks[0].name == "Signs"


def test_camt_pending_entries_are_left_out(read):
    reading = read(camt(movements(0, 3)).replace("BOOK", "PDNG", 1))
    assert reading.source.records == 2
    assert [rows.lines for rows in reading.source.left_out] == [[5]]


def test_bai2_minor_units_availability_and_one_line_files(read):
    friday = date(2025, 1, 3)
    records = read(bai2([(friday, 500, "A/")], "JPY").replace("\n", "")).records
    assert records.select("amount", "value_date").row(0) == (5_000_000, date(2025, 1, 6))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<AuditFile><Header/><SourceDocuments/></AuditFile>", "billing file"),
        (
            '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]>\n<AuditFile>&e;</AuditFile>',
            "line 1: it has a DOCTYPE",
        ),
        ("<AuditFile>" + "<a>" * 100_000, "nest more than 64"),
        ('<?xml version="1.0" encoding="nonsense"?><AuditFile></AuditFile>', "encoding"),
        (
            saft([(date(2025, 1, 2), 100, "A")]).replace("<Amount>1.00", "<Amount>n/a"),
            "line 5: 'n/a' is not an",
        ),
        (ofx(movements(0)).replace("20241228", "20241328"), "is not a date"),
        (":20:X\n:25:77\n:28C:1\n:34F:EUR0,\n:61:250102C5,NTRF", "line 4: it is an interim report"),
    ],
    ids=["billing", "entity", "nesting", "encoding", "amount", "date", "interim"],
)
def test_refusals(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_statement_past_the_size_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(fields, "MAX_TEXT_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        read(ofx(movements(0)))


def test_a_missing_statement_between_files_is_a_gap(tmp_path):
    rows, paths = movements(2), [tmp_path / f"{n}.sta" for n in range(3)]
    for n, path in enumerate(paths):
        opening = sum(row[1] for row in rows[: 4 * n])
        path.write_text(mt940(rows[4 * n : 4 * n + 4], opening), encoding="utf-8")
    assert [gaps(source) for source in load(paths, Engagement()).sources] == [[], [], []]
    assert [gaps(source) for source in load(paths[::-2], Engagement()).sources] == [
        ["Statements follow on"],
        [],
    ]


def test_one_account_in_two_formats_is_counted_once(tmp_path):
    rows = movements(3)
    (tmp_path / "a").write_text(ofx(rows[:8]), encoding="utf-8")
    (tmp_path / "b").write_text(bai2(rows[5:]), encoding="utf-8")
    (book,) = load([tmp_path / "a", tmp_path / "b"], Engagement()).books
    assert sorted(book.records["amount"]) == sorted(row[1] * 100 for row in rows)


def test_real_samples_match_to_the_cent(shared):
    expected = json.loads((shared / "samples" / "expected.json").read_text(encoding="utf-8"))
    names = [name for name in expected if name.startswith(("saft", "mt940", "ofx", "camt", "bai2"))]
    assert names
    for name in names:
        (found,) = inspection_data(load([shared / "samples" / name], Engagement()))["inputs"]
        assert (found["kind"], found["records"]) == (expected[name]["kind"], expected[name]["records"])
        for key in expected[name].keys() & {"debits", "credits", "net"}:
            assert Decimal(found[key]) == Decimal(expected[name][key])


def test_descriptions_in_the_field_for_a_name_give_their_parties(read):
    printed = ["BGC ALDER FOODS 240113", "CHAPS BIRCH SUPPLY LTD", "CHECK 1042", "Cedar Glass"]
    rows = [(day, cents, name) for (day, cents, _), name in zip(movements(1, 4), printed, strict=True)]
    assert read(ofx(rows)).records["party"].to_list() == [
        "ALDER FOODS",
        "BIRCH SUPPLY LTD",
        None,
        "Cedar Glass",
    ]
