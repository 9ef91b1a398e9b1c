"""One client, exported in the mixes of files that clients send, gives one answer."""

from collections import defaultdict

import polars as pl
import pytest

import ledgertrace as lt
from ledgertrace.books.money import CENT
from ledgertrace.simulate import simulate
from tests.books import statement_files
from tests.books.tables import layouts
from tests.books.tables.books import delimited, flat, money, save

SCHEMES = ["lapping", "round-tripping"]


@pytest.fixture(scope="module")
def lines():
    records = simulate("journal", SCHEMES, seed=3, lines=1500, months=12).book.records
    records = records.filter(pl.col("memo") != "Opening balance").sort("date", "entry_id")
    return records.with_columns(
        pl.col("amount") // CENT, pl.col(pl.String, pl.Categorical).fill_null("")
    ).to_dicts()


def halves(lines):
    middle = lines[len(lines) // 2]["date"]
    return [x for x in lines if x["date"] < middle], [x for x in lines if x["date"] >= middle]


def journal(lines, **columns):
    header, *rows = flat(lines)
    return [[*header, *columns], *([*row, *columns.values()] for row in rows)]


def banked(lines):
    accounts = defaultdict(list)
    for x in (x for x in lines if x["account_class"] == "cash"):
        accounts[f"5320{x['account']}"].append((x["date"], x["amount"], x["party"].upper()))
    return accounts.items()


def ofx(lines):
    return [statement_files.ofx(rows).replace("<ACCTID>007", f"<ACCTID>{n}") for n, rows in banked(lines)]


def camt(lines):
    return [statement_files.camt(rows).replace("DE02", f"DE8937040044{n:0>10}") for n, rows in banked(lines)]


def masked_tables(lines):
    header = ["Account Number", "Date", "Payee", "Amount"]
    return [
        [header, *([f"****{n[-4:]}", day, name, money(cents)] for day, cents, name in rows)]
        for n, rows in banked(lines)
    ]


def a_change_of_format_at_the_bank(lines):
    return [journal(lines, Currency="Euro"), *ofx(halves(lines)[0]), *camt(halves(lines)[1])]


def statements_sent_twice_and_a_foreign_one(lines):
    foreign = [(x["date"], 1234 + n, "") for n, x in enumerate(lines[::100])]
    return [
        journal(lines),
        *masked_tables(lines),
        *camt(lines),
        statement_files.ofx(foreign).replace("EUR", "USD"),
    ]


def a_change_of_system(lines):
    earlier, later = halves(lines)
    by_name = [x | {"account": x["account_name"], "reference": ""} for x in earlier]
    return [layouts.netsuite(by_name), journal(later), *ofx(lines)]


def a_change_of_name(lines):
    earlier, later = halves(lines)
    return [journal(earlier, Company="1000"), journal(later, Company="Larch Ltd"), *ofx(lines)]


def a_subledger_by_code(lines):
    codes = {name: f"C{n:04}" for n, name in enumerate(sorted({x["party"] for x in lines}))}
    rows = [
        [x["date"], codes[x["party"]], "Invoice" if x["amount"] > 0 else "Payment", money(x["amount"])]
        for x in lines
        if x["account_class"] == "receivable" and x["party"]
    ]
    return [journal(lines), delimited([["Date", "Customer No", "Type", "Amount"], *rows]), *ofx(lines)]


def scanned(folder, files):
    paths = [save(folder, content, f"file {n}") for n, content in enumerate(files)]
    return lt.scan(*paths, schemes=SCHEMES, sensitivity=False).results


def primary(results):
    return sorted((one.scheme, sorted(one.parties)) for one in results.findings if one.tier == "primary")


@pytest.fixture(scope="module")
def expected(lines, tmp_path_factory):
    found = primary(scanned(tmp_path_factory.mktemp("alone"), [journal(lines)]))
    assert [scheme for scheme, _ in found] == SCHEMES
    return found


@pytest.mark.parametrize(
    "export",
    [
        a_change_of_format_at_the_bank,
        statements_sent_twice_and_a_foreign_one,
        a_change_of_system,
        a_change_of_name,
        a_subledger_by_code,
    ],
)
def test_the_findings_are_the_journals_and_every_statement_ties(tmp_path, lines, expected, export):
    results = scanned(tmp_path, export(lines))
    assert primary(results) == expected
    assert [one.currency for one in results.ledgers if one.label != "bank (USD)"] == ["EUR"]
    tied = {one.account: (one.bank_lines, one.matched, len(one.unmatched)) for one in results.reconciliations}
    assert tied == {number[4:]: (len(rows), len(rows), 0) for number, rows in banked(lines)}


def test_statements_that_run_on_after_the_journal_ends_hide_nothing(tmp_path, lines, expected):
    cut = lines[len(lines) * 2 // 3]["date"]
    named = [x | {"account_name": f"{x['account_name']} x{x['account']}"} for x in lines if x["date"] < cut]
    later = [x for x in lines if x["date"] >= cut]
    results = scanned(tmp_path, [journal(named), *ofx(later)])
    assert expected[1] in primary(results)
    assert {(one.statement_account, one.account) for one in results.reconciliations} == {
        (number, number[4:]) for number, _ in banked(later)
    }
    assert all(one.unmatched["timing"].all() for one in results.reconciliations)


@pytest.mark.parametrize("header", ["Company", "Co", "Entity", "Subsidiary Name"])
def test_a_group_of_many_companies_stays_apart(tmp_path, header):
    lines = [f"Entry,Date,{header},Account,Name,Amount"]
    for n in range(120):
        start = f"{n},2025-03-{n % 28 + 1:02},{'ABCDEFGH'[n % 8] * 3} Holdings Ltd"
        lines += [f"{start},Bank,Customer {n},{n + 1}.50", f"{start},Sales,,-{n + 1}.50"]
    (path := tmp_path / "journal.csv").write_text("\n".join(lines))
    ledgers = lt.read(path).ledgers
    assert len(ledgers) == 8
    assert all(name.startswith("Customer") for ledger in ledgers for name in ledger.party_names)


def test_a_busy_bank_account_called_payroll_raises_no_doubt_of_the_signs(tmp_path):
    entries = [("Staff Costs", "Harbour Payroll", 5)] + [("Net Wages Due", "Harbour Payroll", 1)] * 60
    entries += [(cost, "Checking", 2) for cost in ("Bank Charges", "Bad Debts", "Travel Expenses")]
    lines = ["Entry,Date,Account,Amount"]
    for n, (debit, credit, amount) in enumerate(entries):
        lines += [
            f"{n},2025-03-{n % 28 + 1:02},{debit},{amount + n}",
            f"{n},2025-03-{n % 28 + 1:02},{credit},-{amount + n}",
        ]
    (path := tmp_path / "journal.csv").write_text("\n".join(lines))
    assert lt.read(path).movements.filter(account="Bad Debts")["amount"].item() > 0


@pytest.mark.parametrize("header", ["Counterparty", "Description"])
def test_one_statement_file_of_two_companies_keeps_their_like_named_accounts_apart(tmp_path, header):
    lines = [f"Company,Account,Date,{header},Amount"]
    for n in range(40):
        company = ("Alder Ltd", "Birch Ltd")[n % 2]
        lines += [f"{company},Main,2025-03-{n % 28 + 1:02},Customer {n},{n - 15}.50"]
    (path := tmp_path / "bank.csv").write_text("\n".join(lines))
    assert [ledger.company for ledger in lt.read(path).ledgers] == ["Alder Ltd", "Birch Ltd"]


def test_the_balances_of_several_companies_accounts_of_one_name_raise_no_doubt(tmp_path):
    lines = ["Company,Account,Date,Counterparty,Amount,Balance"]
    for company in ("Alder Ltd", "Birch Ltd", "Cedar Ltd", "Dale Ltd"):
        for n in range(1, 29):
            lines += [f"{company},Main,2025-03-{n:02},Payer {n},{n - 5}.00,{900 + n * (n - 9) // 2}.00"]
    (path := tmp_path / "export.csv").write_text("\n".join(lines))
    assert len(lt.read(path).ledgers) == 4
