"""A party's ledger, links and tests, and the search, on books small enough to work by hand."""

from datetime import date
from decimal import Decimal
from itertools import pairwise

import polars as pl
import pytest

import ledgertrace as lt
from ledgertrace.lookup import profile
from ledgertrace.simulate import simulate
from ledgertrace.workpaper.folder.store import read_results, write_results

ENTRIES = [
    ("J1", "2025-01-05", "1200", "4000", "Alder Ltd", "Alder Ltd", "1250.00", "Invoice 7"),
    ("J2", "2025-01-20", "1000", "1200", "Alder Ltd", "Alder Ltd", "1000.50", "Receipt"),
    ("J3", "2025-01-24", "2000", "1000", "Birch Co", "Birch Co", "1000.50", "Payment (urgent)"),
    ("J4", "2025-02-03", "1200", "1200", "Cedar Inc", "Alder Ltd", "49.50", "Moved"),
    ("J5", "2025-02-10", "1200", "4000", "ALDER LTD.", "ALDER LTD.", "300.00", "Invoice 8"),
    ("J6", "2025-06-24", "2000", "1000", "Dogwood SA", "Dogwood SA", "1000.50", "Payment"),
]
NAMES = {"1000": "Bank", "1200": "Accounts receivable", "2000": "Accounts payable", "4000": "Sales"}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    lines = ["Entry,Date,Account,Account name,Name,Debit,Credit,Memo"]
    for entry, day, debit, credit, debited, credited, amount, memo in ENTRIES:
        lines.append(f"{entry},{day},{debit},{NAMES[debit]},{debited},{amount},,{memo}")
        lines.append(f"{entry},{day},{credit},{NAMES[credit]},{credited},,{amount},{memo}")
    (path := tmp_path_factory.mktemp("small") / "gl.csv").write_text("\n".join(lines))
    return lt.scan(path, sensitivity=False)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    book = simulate("journal", ["round-tripping:relayed"], seed=1, lines=1_500, repeats=12)
    return lt.scan(*book.write(tmp_path_factory.mktemp("planted")), sensitivity=False)


def test_a_partys_ledger_is_whole_and_its_balance_is_what_it_owes(small):
    ledger = small.party("ALDER LTD.").ledger
    assert sorted(ledger["line"]) == [2, 3, 4, 5, 9, 10, 11]
    owed = ledger.drop_nulls("balance").select("entry", "balance").rows()
    assert owed == [("J1", 1250), ("J2", Decimal("249.50")), ("J4", 200), ("J5", 500)]


def test_an_account_is_found_by_its_code_or_name(small):
    for given in ("1000", "bank"):
        assert small.account(given).ledger["balance"].to_list() == [
            Decimal("1000.50"),
            0,
            Decimal("-1000.50"),
        ]
    with pytest.raises(lt.InputError, match=r'no party "Birch C0"\. Did you mean "Birch Co"'):
        small.party("Birch C0")


def test_links_are_shared_entries_and_equal_sums_close_in_time(small):
    links = small.party("Alder Ltd").links
    assert links.select("other", "amount", "first_date").rows() == [
        ("Cedar Inc", Decimal("49.50"), date(2025, 2, 3)),
        ("Birch Co", Decimal("1000.50"), date(2025, 1, 24)),
    ]
    assert small.party("Dogwood SA").links.is_empty()


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("1,000.50", "J2 J3 J6"),
        ("(1.000,50)", "J2 J3 J6"),
        ("1250", "J1"),
        ("j4", "J4"),
        ("birch", "J3"),
        ("(URGENT", "J3"),
        (".*", ""),
        ("9" * 24, ""),
        (" ", ""),
    ],
)
def test_search_finds_amounts_entries_names_and_memos(small, text, entries):
    found = small.search(text)
    assert sorted(set(found["entry"]) if found.height else []) == entries.split()


def test_each_test_says_what_it_concluded(planted):
    found = next(found for found in planted.findings if found.scheme == "round-tripping")
    tests = planted.party(found.parties[0]).tests
    assert tests.filter(finding=found.id)["outcome"].to_list() == ["Primary finding"]
    assert {scheme.title for scheme in planted.results.schemes} <= set(tests["test"])
    assert tests["reason"].str.len_chars().min() > 10


def test_shares_of_steps_agree_with_the_sequence(planted):
    party = planted.party(planted.findings[0].parties[0])
    states = party.sequence["state"].to_list()
    steps = list(pairwise(states))
    assert party.peers["count"].sum() == len(steps) > 5
    others = party.peer_sequences(most=3)
    assert (others["name"].n_unique(), party.name in others["name"], others.height) == (5, False, 15)
    for state, following, count, share in party.peers.select("before", "after", "count", "share").iter_rows():
        assert count == steps.count((state, following))
        assert share == pytest.approx(count / states[:-1].count(state))


def test_stored_results_give_the_same_and_a_damaged_or_other_file_gives_none(planted, tmp_path):
    with (path := tmp_path / "results").open("wb") as file:
        write_results(planted.results, "digest", file)
    stored, name = read_results(path, "digest"), planted.findings[0].parties[0]
    assert stored.findings == planted.findings
    assert stored.findings[0].ledger is stored.ledgers[0]
    for table in ("ledger", "sequence", "links", "tests"):
        assert getattr(profile(stored, "party", name), table).equals(getattr(planted.party(name), table))
    assert isinstance(stored.balances, pl.DataFrame)
    assert read_results(path, "another scan") is None
    content = path.read_bytes()
    path.write_bytes(content[:900] + bytes(50) + content[950:])
    assert read_results(path, "digest") is None
