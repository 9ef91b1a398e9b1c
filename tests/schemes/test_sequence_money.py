"""The general screen on journals, receivables and bank books."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement, Period
from ledgertrace.books.money import UNIT
from ledgertrace.books.population import load
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.scheme import CannotTestError
from ledgertrace.schemes.sequence import SCHEME
from ledgertrace.simulate.simulation import simulate
from tests.journals import START, examined, journal, primary, trading

HONEST = trading()
SALE, CREDIT_NOTE, RECEIPT = ("Debtors", "Sales"), ("Sales", "Debtors"), ("Bank", "Debtors")
SPEND = ("Fees", "Bank")
PARKING = [("Notes", "Debtors"), ("Affiliates", "Notes"), ("Debtors", "Affiliates")]
FRONTS = ("Ash", "Birch", "Cedar")


def laps(steps, count, amounts, gaps=(2, 12), seed=0):
    """Repeat steps of (party, debit, credit). Amounts are `steady`, `fresh` each lap, or `unrelated`."""
    random, day, entries = np.random.default_rng(seed), START, []
    for _ in range(count):
        amount = 8731.17 if amounts == "steady" else random.lognormal(8.5, 0.6)
        for step in steps:
            day += timedelta(days=int(random.integers(*gaps)))
            size = random.lognormal(8.5, 0.6) if amounts == "unrelated" else amount * random.normal(1, 0.001)
            entries.append((day, *step, round(size, 2)))
    return entries


def monthly(steps, jitter=0, seed=0):
    """Repeat steps of (day of the month, party, debit, credit, amount) for a year."""
    random = np.random.default_rng(seed)
    return [
        (START.replace(month=month, day=day) + timedelta(days=round(random.normal(0, jitter))), *step)
        for month in range(1, 13)
        for day, *step in steps
    ]


def own(party, steps):
    return [(party, *step) for step in steps]


def screen(entries, engagement=None):
    return SCHEME.screen(Ledger(journal(entries), engagement or Engagement()))


HAND_OVER = [(name, *step) for name in FRONTS for step in (SALE, CREDIT_NOTE)]
PLANTS = {
    "one sum parked and brought back": (own("Customer 3", PARKING), 6, "steady", ("Customer 3",)),
    "new sums parked and brought back": (own("Customer 3", PARKING), 6, "fresh", ("Customer 3",)),
    "a loop of unrelated sums": (own("Customer 3", PARKING), 9, "unrelated", ("Customer 3",)),
    "credited and invoiced again": (own("Customer 3", [SALE, CREDIT_NOTE]), 8, "fresh", ("Customer 3",)),
    "one debt refreshed": (own("Ash", [SALE, CREDIT_NOTE]), 10, "steady", ("Ash",)),
    "one sum handed round": (HAND_OVER, 7, "steady", FRONTS),
    "one sum paid in turn": ([(name, *SPEND) for name in FRONTS], 9, "steady", FRONTS),
    "any sums paid in turn": ([(name, *SPEND) for name in FRONTS], 14, "unrelated", FRONTS),
    "in and straight out": ([("Ash", *RECEIPT), ("Birch", *SPEND)], 10, "fresh", ("Ash", "Birch")),
    "a drill": (own("Ash", [SALE, CREDIT_NOTE, SALE, RECEIPT]), 12, "unrelated", ("Ash",)),
}


@pytest.mark.parametrize("name", PLANTS)
def test_finds_cycles_that_no_scheme_names(name):
    steps, count, amounts, parties = PLANTS[name]
    planted = laps(steps, count, amounts, gaps=(2, 7))
    examination = examined(SCHEME, journal(HONEST + planted))
    assert primary(examination) == [parties]
    (lead,) = examination.findings[0].leads
    assert set(lead.rows["entry_id"]) >= set(range(len(HONEST) + 1, len(HONEST) + len(planted) - 1))
    assert (lead.money_p_value == 1) >= (amounts == "unrelated")
    assert all(party in lead.summary for party in parties)
    assert lead.pattern.contexts
    assert len(lead.trace) == lead.rows["entry_id"].n_unique()


def test_counts_a_sum_that_goes_round_once():
    (lead,) = screen(HONEST + laps(own("Ash", PARKING), 8, "steady")).leads
    assert lead.amount == pytest.approx(8731.17 * UNIT, rel=0.01)
    assert sorted(lead.cycle) == ["Affiliates", "Debtors", "Notes"]


def test_adds_up_sums_that_go_round_once_each():
    planted = laps(own("Ash", PARKING), 8, "fresh")
    (lead,) = screen(HONEST + planted).leads
    assert lead.amount == pytest.approx(sum(entry[-1] for entry in planted[::3]) * UNIT, rel=0.01)


def test_names_the_accounts_where_there_is_no_party():
    (lead,) = screen(HONEST + laps(own(None, PARKING), 8, "fresh")).leads
    assert lead.parties == ("Affiliates", "Debtors", "Notes")


TWINS = {
    "equal fees on different days": monthly([(5 + 9 * i, n, *SPEND, 500) for i, n in enumerate(FRONTS)]),
    "late subscribers": monthly([(5 + 9 * i, n, *RECEIPT, 99 + 50 * i) for i, n in enumerate(FRONTS)], 4),
    "rent in and a loan payment out": monthly([(3, "Ash", *RECEIPT, 2500), (5, "Birch", *SPEND, 2500)]),
    "instalments": laps(own("Ash", [SALE, RECEIPT, RECEIPT]), 15, "unrelated"),
    "accruals that reverse": laps(own("Ash", [("Fees", "Unbilled"), ("Unbilled", "Fees")]), 12, "fresh"),
    "a credit line": laps(own("Ash", [("Bank", "Loans"), ("Loans", "Bank")]), 12, "fresh"),
    "a clearing account": laps(own("Ash", [SALE, ("Notes", "Debtors"), ("Bank", "Notes")]), 5, "fresh"),
    "recharges": laps(
        [("Ash", "Fees", "Creditors"), ("Birch", *SALE), ("Birch", *RECEIPT), ("Ash", "Creditors", "Bank")],
        10,
        "fresh",
    ),
    "everyone's invoices are often credited": [
        entry
        for number in range(40)
        for entry in laps(
            own(f"Customer {number}", [SALE, CREDIT_NOTE]), 3 + number % 5, "fresh", seed=number
        )
    ],
    "a system posts and reverses in bulk": [
        entry for seed in range(8) for entry in laps(own("Ash", PARKING), 10, "fresh", (1, 2), seed)
    ],
}


@pytest.mark.parametrize("name", TWINS)
def test_routine_gives_no_lead(name):
    screening = screen(HONEST + TWINS[name])
    assert [lead.summary for lead in screening.leads] == []


def test_standing_payments_are_listed():
    routines = {
        routine.name: routine for routine in screen(HONEST + TWINS["equal fees on different days"]).routines
    }
    standing = routines["Standing payments and schedules"]
    assert (standing.parties, standing.occurrences) == (list(FRONTS), 36)


def test_reinvoicing_on_the_day_of_the_credit_note():
    days = [START + timedelta(days=day) for day in (10, 38, 81, 104, 150, 171, 222, 260)]
    rows = [
        (day, "Ash", kind, sign * 7312.4) for day in days for kind, sign in (("credit", -1), ("invoice", 1))
    ]
    kinds = {SALE: ("invoice", 1), RECEIPT: ("payment", -1)}
    for day, party, *step, amount in HONEST:
        if kind := kinds.get(tuple(step)):
            rows.append((day, party, kind[0], kind[1] * amount))
    frame = pl.DataFrame(rows, schema=["date", "party", "type", "amount"], orient="row")
    book = Book(Kind.RECEIVABLES, conform(frame.with_columns(pl.col("amount") * UNIT), Kind.RECEIVABLES))
    assert primary(examined(SCHEME, book)) == [("Ash",)]


@pytest.mark.parametrize("variant", ["cycle", "turns"])
@pytest.mark.parametrize("kind", ["journal", "receivables", "bank"])
def test_finds_the_simulators_patterns_whatever_the_row_order(kind, variant):
    simulation = simulate(kind, [f"sequence:{variant}"], seed=5, lines=3000)
    shuffled = Book(simulation.kind, simulation.book.records.sample(fraction=1, shuffle=True, seed=1))
    first, second = examined(SCHEME, simulation.book), examined(SCHEME, shuffled)
    assert primary(first) == [simulation.truth[0].parties]
    assert [(f.id, f.p_value, f.amount) for f in first.findings] == [
        (f.id, f.p_value, f.amount) for f in second.findings
    ]
    assert (first.methods, first.routines) == (second.methods, second.routines)


def test_method_tables_use_the_engagements_baseline():
    baseline = Period(start=START, end=START.replace(month=6, day=30))
    method = screen(HONEST, Engagement(baseline=baseline)).method
    assert method.baseline.startswith("1 January 2025 to 30 June 2025")
    assert method.steps == len(HONEST)
    assert all(row.baseline_bic for row in method.orders)
    assert method.order == min(method.orders, key=lambda row: row.bic).order
    assert len(method.components) == min(method.component_bics, key=method.component_bics.get)
    assert 1 in method.component_bics
    assert method.study.replicates == 100
    assert not any(row.queued for row in method.triage)


def test_too_few_postings_cannot_be_tested():
    with pytest.raises(CannotTestError, match="postings"):
        screen(HONEST[:3])


@pytest.mark.parametrize(
    "name",
    ["aicpa-gl-detail.csv", "fec-21-columns.txt", "fec-no-entry-numbers.txt", "berka-transactions.asc"],
)
def test_quiet_on_real_books(shared, name):
    assert primary(examined(SCHEME, *load([shared / "samples" / name], Engagement()).books)) == []


def test_finds_one_debt_credited_and_invoiced_again_on_the_same_day():
    days = [day for day, *_ in laps([("Ash", *SALE)], 10, "steady", gaps=(5, 25))]
    refreshed = [(day, "Ash", *step, 8731.17) for day in days for step in (SALE, CREDIT_NOTE)]
    assert primary(examined(SCHEME, journal(HONEST + refreshed))) == [("Ash",)]
