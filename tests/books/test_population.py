"""From named files to books, their inspection, and the engagement file."""

import hashlib
import io
import json
from decimal import Decimal

import polars as pl
import pytest
from rich.console import Console

from ledgertrace.books import read
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.engagement_file import engagement_text, read_engagement
from ledgertrace.books.inspection import inspection_data, render_inspection
from ledgertrace.books.population import load
from ledgertrace.errors import InputError

JOURNAL = """Entry No,Date,Account,Account Name,Name,Debit,Credit,Currency
1,2025-01-15,1200,Trade Debtors,Alder Ltd,100.00,,{0}
1,2025-01-15,4000,Turnover,Alder Ltd,,100.00,{0}
2,2025-02-20,1010,Current Account,Alder Ltd,40.50,,{1}
2,2025-02-20,1200,Trade Debtors,Alder Ltd,,40.50,{1}
"""
GBP = JOURNAL.format("GBP", "GBP")
BANK = "Account,Date,Description,Amount\nA-1,2025-01-15,Deposit,10.00\nA-1,2025-01-16,Fee,-12.50\n"


@pytest.fixture
def save(tmp_path):
    def save_text(name, text, encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    return save_text


def test_unusable_paths_are_refused(tmp_path, save, monkeypatch):
    monkeypatch.setattr(read, "MAX_FILE_BYTES", 10)
    causes = {
        tmp_path / "nowhere.csv": "does not exist",
        tmp_path: "is a folder",
        save("empty.csv", ""): "is empty",
        save("large.csv", GBP): "is larger than",
    }
    for path, cause in causes.items():
        with pytest.raises(InputError, match=f"{path.name} {cause}"):
            load([path], Engagement())


def test_files_get_distinct_names_hashes_and_entries(save):
    paths = [
        save("2025/gl.csv", GBP),
        save("2026/gl.csv", GBP.replace("2025", "2026")),
        save("bank.csv", BANK),
    ]
    population = load([*paths, paths[0]], Engagement())
    assert population.paths == dict(zip(("2025/gl.csv", "2026/gl.csv", "bank.csv"), paths, strict=True))
    assert [s.sha256 for s in population.sources] == [
        hashlib.sha256(p.read_bytes()).hexdigest() for p in paths
    ]
    assert population.books[0].records["entry_id"].value_counts()["count"].to_list() == [2] * 4


def test_a_copy_of_a_file_adds_nothing(save):
    population = load([save("a.csv", GBP), save("b.csv", GBP)], Engagement())
    assert population.books[0].records.height == 4
    assert population.sources[1].left_out[-1].lines == [2, 3, 4, 5]


def test_an_entry_cut_between_two_files_is_one_entry(save):
    header, *lines = GBP.splitlines(keepends=True)
    later = "".join(line.replace("1,2025-01", "3,2025-03") for line in lines[:2])
    paths = [save("a.csv", header + "".join(lines[:3])), save("b.csv", header + lines[3] + later)]
    (book,) = load(paths, Engagement()).books
    assert book.records.group_by("entry_id").agg(pl.sum("amount"))["amount"].to_list() == [0, 0, 0]


@pytest.mark.parametrize(
    ("header", "row"),
    [("Date,Description,Amount", "2025-01-{0},Payment,-{0}.25"), ("Entity,Step,State", "E{0},1,S{1}")],
    ids=["bank with no account", "events with no dates"],
)
def test_overlapping_tables_are_counted_once(save, header, row):
    rows = [row.format(n, n % 3) for n in range(10, 30)]
    paths = [
        save(name, "\n".join([header, *part])) for name, part in (("a.csv", rows[:12]), ("b.csv", rows[8:]))
    ]
    assert load(paths, Engagement()).books[0].records.height == 20


def test_a_frame_is_read_like_its_file(save):
    population = load([pl.read_csv(save("gl.csv", GBP))], Engagement())
    assert (population.sources[0].debits, population.paths) == (Decimal("140.50"), {})


def test_currencies_stay_apart(save):
    population = load([save("gl.csv", JOURNAL.format("GBP", "EUR"))], Engagement())
    assert [(book.currency, book.records.height) for book in population.books] == [("EUR", 2), ("GBP", 2)]
    assert [str(part.debits) for part in population.sources[0].totals] == ["40.50", "100.00"]
    assert any("hash totals" in check.detail for check in population.sources[0].checks)


def test_records_with_no_currency_join_the_only_one(save):
    (book,) = load([save("gl.csv", JOURNAL.format("GBP", ""))], Engagement()).books
    assert (book.currency, book.records.height) == ("GBP", 4)


def test_inspection_data_is_json_with_money_as_text(save):
    population = load([save("gl.csv", GBP), save("bank.csv", BANK)], Engagement())
    journal, bank = json.loads(json.dumps(inspection_data(population)))["inputs"]
    assert (journal["debits"], journal["currency"], bank["net"]) == ("140.50", "GBP", "-2.50")
    assert [account["account_class"] for account in journal["accounts"]] == ["cash", "receivable", "revenue"]


def test_client_text_stays_text_in_the_terminal_and_the_engagement_file(save):
    population = load([save("[b]gl.csv", GBP.replace("Turnover", "[red]Sales\x1b[2J :smile:"))], Engagement())
    Console(file=(screen := io.StringIO()), width=200).print(render_inspection(population))
    assert r"[red]Sales\x1b[2J :smile:" in screen.getvalue()
    assert "[b]gl.csv" in screen.getvalue()
    assert (
        read_engagement(save("e.toml", engagement_text(population.engagement))).accounts["4000"] == "revenue"
    )


EDITED = """alpha = 1e-5
materiality = 2500.50
fiscal_year_end = "6-30"
baseline = { start = 2025-01-01, end = 2025-03-31 }
own_accounts = ["A-1", 4000]
related_parties = ["ALDER LTD.", "Élan SA"]
[files."*"]
currency = "USD"
[files."gl.csv"]
currency = "CHF"
[accounts]
1200 = "loan-asset"
"""


@pytest.mark.parametrize("settings", ["", EDITED], ids=["guessed", "edited"])
def test_the_engagement_file_round_trips(save, settings):
    paths = [save("gl.csv", GBP), save("bank é.csv", BANK)]
    first = load(paths, read_engagement(save("given.toml", settings)))
    text = engagement_text(first.engagement)
    second = load(paths, read_engagement(save("again.toml", text.replace("\n", "\r\n"), "utf-8-sig")))
    assert "# Trade Debtors" in text
    assert engagement_text(second.engagement) == text
    assert (second.sources, second.accounts) == (first.sources, first.accounts)
    assert all(a.records.equals(b.records) for a, b in zip(first.books, second.books, strict=True))


def test_settings_replace_guesses(save):
    population = load([save("gl.csv", GBP), save("bank.csv", BANK)], read_engagement(save("e.toml", EDITED)))
    assert [book.label for book in population.books] == ["journal (CHF)", "bank (USD)"]
    assert population.books[0].records["account_class"].to_list() == [
        "loan-asset",
        "cash",
        "cash",
        "loan-asset",
    ]
    assert population.engagement.fiscal_year_end == "06-30"
    assert "Alder Ltd" in population.engagement.related_parties


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("materialty = 5", 'materialty is not a setting. Did you mean "materiality"'),
        ("materiality = 5,000", "materiality = 5,000"),
        ("alpha = 2", "alpha cannot be"),
        ("format = 2", "format is 2"),
        ('fiscal_year_end = "31-12"', "fiscal_year_end cannot be"),
        ('baseline = { start = "soon", end = 2025-01-01 }', "baseline.start cannot be"),
        ("baseline = { start = 2025-02-01, end = 2025-01-01 }", "baseline is wrong. It ends before"),
        (
            '[accounts]\n1200 = "recievable"',
            'accounts.1200 cannot be "recievable". Did you mean "receivable"',
        ),
        ('[accounts]\n12000 = "cash"', 'accounts.12000 is not an account in the books. Did you mean "1200"'),
        ("[accounts]\nmateriality = 5", "Move materiality above"),
        ('own_accounts = ["1011"]', 'own_accounts lists "1011"'),
        ('[files."GL.csv"]', 'files."GL.csv" is not among the files given. Did you mean "gl.csv"'),
        (
            '[files."gl.csv"]\ndate_ordr = 1',
            'files."gl.csv".date_ordr is not a setting. Did you mean "date_order"',
        ),
        ('[files."gl.csv".columns]\ndate = "Dat"', "columns.date"),
        ('[files."gl.csv".columns]\ndat = "Date"', "columns.dat"),
    ],
)
def test_a_mistake_names_its_key(save, text, message):
    with pytest.raises(InputError) as raised:
        load([save("gl.csv", GBP)], read_engagement(save("e.toml", text)))
    assert message in str(raised.value)


def test_the_real_unbalanced_journals_are_reported(shared):
    (source,) = load([shared / "samples" / "aicpa-gl-detail.csv"], Engagement()).sources
    assert (source.debits, source.credits) == (Decimal("463852232.48"), Decimal("464481704.37"))
    assert [(part.currency, part.records) for part in source.totals] == [("EUR", 8), ("USD", 28152)]
    assert [len(check.lines) for check in source.checks if check.name == "Entries balance"] == [4]


def test_a_month_with_one_deposit_is_read_among_the_other_statements(tmp_path):
    lines = {
        "2025-01": "2025-01-06,Fee,-10.00,990.00\n2025-01-20,Fee,-10.00,980.00\n",
        "2025-02": "2025-02-10,TFR,1000.00,1980.00\n",
    }
    for month, text in lines.items():
        (tmp_path / f"savings-{month}.csv").write_text("Date,Description,Amount,Balance\n" + text)
    (book,) = load(sorted(tmp_path.iterdir()), Engagement()).books
    assert book.records["amount"].sum() == 980 * 10_000
