import json

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.book import Book
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import CENT
from ledgertrace.books.population import load
from ledgertrace.schemes.lapping import SCHEME
from ledgertrace.schemes.lapping.arrays import Index, bundles, runs, stable_order
from ledgertrace.schemes.lapping.backlog import LONGEST_BACKLOG, weigh_backlog
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.scheme import CannotTestError
from ledgertrace.simulate import simulate
from tests.schemes.lapping_books import START, TWINS, Clerk, journal, ledger, listing, queued, row, trade

VICTIMS = [f"Customer {number:03}" for number in (3, 14, 25, 36, 47)]
PRIMARY = 0.001
LAYOUTS = [(), ("receipt",), ("receipt", "reference", "user")]


def screen(book):
    return SCHEME.screen(Ledger(book, Engagement()))


def named(book):
    return sorted(sorted(lead.parties) for lead in screen(book).leads if lead.p_value < PRIMARY)


@pytest.fixture(scope="module")
def honest():
    return trade(seed=1)


@pytest.mark.parametrize("without", LAYOUTS)
@pytest.mark.parametrize(
    "style",
    [
        {},
        {"top_ups": 0.3},
        {"lag": 3},
        {"whole": True},
        {"in_turn": True},
        {"theft": 10**7},
        {"days": (200, 270)},
    ],
    ids=str,
)
def test_one_ring_is_one_lead_that_names_its_victims(honest, style, without):
    rows, victims, _ = Clerk(VICTIMS, **style).lap(honest)
    assert named(ledger(rows, without=without)) == [sorted(victims)]


def test_a_clerk_who_takes_a_little_more_each_time_is_found(honest):
    rows, victims, _ = Clerk(VICTIMS, theft=30_011, skim=0.03).lap(honest)
    assert named(ledger(rows, without=["receipt"])) == [sorted(victims)]


def test_a_constant_hole_is_found_when_its_covers_are_posted_in_pieces(honest):
    rows = Clerk(VICTIMS, theft=42_000).lap(honest)[0]
    rng = np.random.default_rng(0)
    pieces = []
    for each in rows:
        if each["user"] == "thief" and each["amount"] == -42_000 * CENT:
            part = -int(rng.integers(5_000, 20_000)) * CENT
            pieces += [each | {"amount": part}, each | {"amount": each["amount"] - part}]
        else:
            pieces.append(each)
    assert named(ledger(pieces, without=["receipt", "user"])) == [VICTIMS]


def test_two_rings_are_two_leads(honest):
    others = [f"Customer {number:03}" for number in (8, 19, 52)]
    rows = Clerk(others, theft=41_977).lap(Clerk(VICTIMS).lap(honest)[0])[0]
    assert named(ledger(rows)) == [VICTIMS, others]


def test_a_journal_with_an_account_for_each_customer_is_traced_by_its_matching_codes(honest):
    assert named(journal(Clerk(VICTIMS).lap(honest)[0])) == [VICTIMS]


def test_the_lead_shows_the_hole_the_rotation_and_the_clerk(honest):
    rows, _, stolen = Clerk(VICTIMS, theft=20_123, in_turn=True, days=(30, 400)).lap(honest)
    [lead] = screen(ledger(rows)).leads
    assert lead.amount == stolen * CENT
    assert "201.23" in lead.summary
    assert {step.amount for step in lead.trace} == {stolen * CENT}
    # Each victim's money goes to the one before.
    start = lead.cycle.index(VICTIMS[-1])
    assert list(lead.cycle[start:] + lead.cycle[:start]) == VICTIMS[::-1]
    assert lead.facts["Posted mostly by"].startswith("thief")
    assert set(lead.rows["party"]) == set(VICTIMS)
    assert lead.p_value < lead.money_p_value * 1e-6


@pytest.mark.parametrize("without", LAYOUTS)
@pytest.mark.parametrize("twin", TWINS)
def test_innocent_twins_give_no_lead(honest, twin, without):
    rows = list(honest)
    twin(rows, np.random.default_rng(0))
    assert screen(ledger(rows, without=without)).leads == []


def test_habits_are_listed_as_routines(honest):
    rows = list(honest)
    for month in range(12):
        for party, cents in (("Parent", 50_011 + 701 * month), ("Subsidiary", 9_900)):
            rows.append(row(START + 30 * month, "invoice", party, cents, f"S{month}"))
            rows.append(row(START + 30 * month + 9, "payment", party, cents, f"S{month}", f"group/{month}"))
        rows.append(row(START + 30 * month, "invoice", "Halves", 8_000 + 2 * month, f"H{month}"))
        rows += [
            row(START + 30 * month + wait, "payment", "Halves", 4_000 + month, f"H{month}") for wait in (5, 9)
        ]
    routines = {routine.name: routine.parties for routine in screen(ledger(rows)).routines}
    assert routines["Receipts shared by several customers"] == ["Parent", "Subsidiary"]
    assert routines["Fixed prices"] == ["Subsidiary"]
    assert "Halves" in routines["Part-payments"]


@pytest.mark.parametrize(
    ("kind", "layout"),
    [
        ("journal", "journal"),
        ("receivables", "receipts"),
        ("receivables", "no-receipts"),
        ("receivables", "listing"),
    ],
)
def test_simulated_books(kind, layout):
    found = planted = wrong = 0
    for seed in range(4):
        assert named(simulate(kind, [], seed, layout=layout).book) == []
        run = simulate(kind, ["lapping"], seed, layout=layout)
        parties, victims = {party for ring in named(run.book) for party in ring}, set(run.truth[0].parties)
        found, planted, wrong = (
            found + len(parties & victims),
            planted + len(victims),
            wrong + len(parties - victims),
        )
    assert found >= 0.7 * planted
    assert wrong <= 0.2 * found


@pytest.mark.parametrize(("kind", "layout"), [("journal", "journal"), ("receivables", "listing")])
def test_the_order_of_rows_changes_nothing(kind, layout):
    book = simulate(kind, ["lapping"], 1, layout=layout).book
    shuffled = book.records.sample(fraction=1, shuffle=True, seed=0)
    if kind == "journal":
        shuffled = shuffled.with_columns(entry_id=pl.col("entry_id").max() - pl.col("entry_id"))
    [first], [second] = screen(book).leads, screen(Book(book.kind, shuffled)).leads
    for field in ("parties", "p_value", "money_p_value", "amount", "summary", "trace", "cycle", "facts"):
        assert getattr(first, field) == getattr(second, field)


@pytest.mark.parametrize(
    ("postings", "reason"),
    [
        ([("invoice", None)], "no dated postings"),
        ([("invoice", "A")], "no payments"),
        ([("invoice", "A"), ("payment", "A")], "one account"),
        ([("payment", "A"), ("payment", "B")], "no invoices"),
        ([("invoice", "A"), ("payment", "A"), ("invoice", "B"), ("payment", "B")], "too few customers"),
    ],
)
def test_a_book_that_cannot_show_lapping_says_why(postings, reason):
    with pytest.raises(CannotTestError, match=reason):
        screen(ledger([row(START, kind, party, 100, "1") for kind, party in postings]))


def test_tiny_and_erratic_books_get_a_defined_result():
    rng, tested = np.random.default_rng(0), 0
    for _ in range(150):
        rows = [
            row(
                START + rng.integers(40),
                str(rng.choice(["invoice", "payment", "payment", "credit"])),
                f"C{rng.integers(3)}",
                rng.choice([0, 1, -100, 100, 200, 300, 10**12]),
                rng.choice([None, "1", "2"]),
                rng.choice([None, "R1", "R2"]),
            )
            for _ in range(rng.integers(3, 25))
        ]
        try:
            assert named(ledger(rows)) == []
            tested += 1
        except CannotTestError:
            continue
    assert tested > 100


def test_labelled_books_and_real_samples(shared):
    truth = json.loads((shared / "cases" / "truth.json").read_text(encoding="utf-8"))
    books = {
        shared / "cases" / name: planted for name, planted in truth.items() if name.startswith("receivables")
    }
    books |= {shared / "samples" / name: [] for name in ("ibm-late-payments.csv", "fec-no-entry-numbers.txt")}
    for path, planted in books.items():
        assert named(load([path], Engagement()).books[0]) == [sorted(ring["parties"]) for ring in planted]


def test_array_searches_agree_with_their_definitions():
    rng = np.random.default_rng(0)
    keys, low = rng.integers(30, size=200), rng.integers(30, size=20)
    assert stable_order(keys).tolist() == sorted(range(200), key=lambda place: keys[place])
    found = set(zip(*Index(keys).within(low, low + 2, limit=200), strict=True))
    assert found == {(n, place) for n in range(20) for place in range(200) if 0 <= keys[place] - low[n] <= 2}

    items, group = np.arange(10, 17), np.array([0, 0, 0, 0, 1, 2, 2])
    assert sorted(bundles(items, group, size=3, reach=2).tolist()) == [[10, 11, 12], [11, 12, 13]]
    assert runs(items, group, longest=3).tolist() == [[15, 16, -1]]


@pytest.mark.parametrize(
    "thefts", [lambda turn: turn < 8, lambda turn: turn % 9 == 0], ids=["once", "growing"]
)
def test_in_a_listing_a_backlog_is_a_lead_that_the_sequence_strengthens(thefts):
    [lead] = screen(ledger(queued(listing(0), VICTIMS, thefts))).leads
    assert sorted(lead.parties) == VICTIMS
    assert lead.p_value < lead.money_p_value / 100


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "delay",
    [
        lambda day, _: max(day - 180, 0) // 5,
        lambda day, wait: -(day + wait) % 14,
        lambda day, wait: (250 - day - wait + day % 4) * (210 < day + wait < 250),
    ],
    ids=["slump", "fortnightly run", "holiday"],
)
def test_in_a_listing_customers_who_are_honestly_late_together_give_no_lead(delay, seed):
    assert named(ledger(listing(seed, dict.fromkeys(VICTIMS, delay)))) == []


def test_the_backlog_scores_each_customer_as_if_it_had_joined_or_left():
    rng = np.random.default_rng(0)
    customer, day = np.nonzero(rng.random((5, 60)) < 0.3)
    chance = rng.random((len(day), LONGEST_BACKLOG + 2))
    paid_by = chance[:, ::-1].cumsum(axis=1)[:, ::-1] / chance[:, :1]
    members = np.array([True, True, False, True, False])

    def weigh(members):
        return weigh_backlog(customer, day, paid_by, members, np.ones(60), pace=1.0)

    together, adds = weigh(members)
    for each, toggle in enumerate(np.eye(5, dtype=bool)):
        assert adds[each] == pytest.approx(
            (weigh(members ^ toggle)[0] - together) * (-1 if members[each] else 1)
        )
    assert weigh(np.zeros(5, dtype=bool))[0] == pytest.approx(0, abs=0.01)


def test_the_backlog_gives_odds_that_average_at_most_one_on_honest_dates():
    days = np.arange(1, 9)
    chance = np.zeros(LONGEST_BACKLOG + 10)
    chance[days] = days / days.sum()

    def odds(settled):
        rows = np.array([chance[day - np.arange(LONGEST_BACKLOG + 2)] for day in settled])
        paid_by = rows[:, ::-1].cumsum(axis=1)[:, ::-1] / rows[:, :1]
        # Two bystanders hold the days in view fixed.
        paid_by, day = np.vstack([paid_by, paid_by]), np.array([*settled, 1, 8])
        return np.exp(weigh_backlog(np.arange(4), day, paid_by, np.arange(4) < 2, np.ones(9), pace=1.0)[0])

    assert 0.3 < sum(chance[one] * chance[other] * odds((one, other)) for one in days for other in days) <= 1


def test_accounts_go_by_their_titles_unless_two_share_one(honest):
    book = journal(Clerk(VICTIMS).lap(honest)[0])
    titles = {VICTIMS[0]: "Alder", VICTIMS[1]: "Debtors", VICTIMS[2]: "Debtors"}
    title = pl.col("account").cast(pl.String).replace(titles).cast(pl.Categorical)
    assert named(Book(book.kind, book.records.with_columns(account_name=title))) == [["Alder", *VICTIMS[1:]]]
