"""The general screen: each form is found, ordinary repetition is not, and the method tables agree with it."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import ledgertrace as lt
from ledgertrace.books.money import to_decimal
from ledgertrace.evidence.episodes.rotation import adherence
from ledgertrace.flows.unify import unify
from ledgertrace.schemes.cases import examine
from ledgertrace.schemes.sequence import SCHEME
from ledgertrace.schemes.sequence.tables import method_tables
from ledgertrace.simulate import PLANTERS, simulate
from ledgertrace.textbook.examples import POPULATIONS, rotation
from tests.postings import (
    BILL,
    CREDIT_NOTE,
    PAYMENT,
    RECEIPT,
    SALE,
    SPEND,
    START,
    as_ageing_report,
    as_journal,
    books,
    monthly,
    series,
    trading,
)

HONEST = trading()
FRONTS = ("Ash", "Birch", "Cedar")
PARKING = [("Notes", "Debtors"), ("Affiliates", "Notes"), ("Debtors", "Affiliates")]


def screened(ledgers):
    return examine(ledgers, [SCHEME], searches=7)


def laps(steps, count, shares=None, seed=0):
    """Repeat steps of (party, debit, credit) at uneven gaps: any amounts, or `shares` of one sum a lap."""
    random, day, entries = np.random.default_rng(seed), START, []
    for _ in range(count):
        whole = random.lognormal(8.5, 0.6)
        for at, step in enumerate(steps):
            day += timedelta(int(random.integers(1, 9)))
            entries.append(
                (day, *step, round(whole * shares[at] if shares else random.lognormal(8.5, 0.6), 2))
            )
    return entries


def own(party, steps):
    return [(party, *step) for step in steps]


PLANTS = {
    "turns": (laps([(name, *SPEND) for name in FRONTS], 24), FRONTS, 24),
    "cycle": (laps(own("Ash", [SALE, CREDIT_NOTE, SALE, RECEIPT]), 16), ("Ash",), 16),
    "loop": (laps(own("Customer 3", PARKING), 6, [1, 1, 1]), ("Customer 3",), 6),
    "group": (
        [e for n in range(3) for e in laps(own(FRONTS[n], [SALE, BILL, SPEND]), 18, seed=n)],
        FRONTS,
        54,
    ),
}


@pytest.mark.parametrize("form", PLANTS)
def test_each_form_in_a_journal_with_its_schedule(form):
    planted, parties, count = PLANTS[form]
    (finding,) = screened(books(HONEST + planted).ledgers).findings
    assert (finding.form, finding.tier, finding.parties) == (form, "primary", parties)
    assert (finding.measures.figures["Laps"], len(finding.schedule)) == (count, len(planted))
    amounts = dict(finding.rows.select("id", pl.col("amount").abs()).rows())
    assert all(step.amount == sum(amounts[row] for row in step.rows) for step in finding.schedule)
    sums = np.array([entry[-1] for entry in planted]).reshape(count, -1)
    assert float(finding.amount) == pytest.approx(sums.sum() if form == "turns" else sums.max(axis=1).sum())
    (again,) = screened(books((HONEST + planted)[::-1]).ledgers).findings
    assert (again.id, again.p_value, to_decimal(again.measures.amount)) == (
        finding.id,
        finding.p_value,
        finding.amount,
    )


ORDINARY = {
    "fees on different days": monthly(
        [(5 + 9 * n, name, *SPEND, 500.0 + n) for n, name in enumerate(FRONTS)]
    ),
    "late fees": monthly([(5 + 9 * n, name, *SPEND, 99.0 + n) for n, name in enumerate(FRONTS)], jitter=2),
    "weekly runs": [
        (START + timedelta(7 * week + 2 * n), name, *SPEND, 300 + 7.31 * week * (n + 1) % 90)
        for week in range(50)
        for n, name in enumerate(FRONTS)
    ],
    "a monthly routine": [
        (*entry[:-1], round(amount, 2))
        for entry, amount in zip(
            monthly([(3, "Ash", *SALE, 0), (12, "Ash", *BILL, 0), (21, "Ash", *SPEND, 0)]),
            np.random.default_rng(0).lognormal(8, 1, 36),
            strict=True,
        )
    ],
    "instalments": laps(own("Ash", [SALE, RECEIPT, RECEIPT]), 20),
    "claims, adjusted and paid": [
        entry
        for n in range(6)
        for entry in laps(own(f"Insurer {n}", [SALE, CREDIT_NOTE, RECEIPT]), 20, [1, 0.3, 0.7], n)
    ],
    "work bought in and sold on": laps(own("Ash", [BILL, SALE, RECEIPT, PAYMENT]), 16, [1, 1.3, 1.3, 1]),
    "a way of posting": [
        entry for n in range(9) for entry in laps(own(f"Customer {n}", PARKING), 5, [1, 1, 1], n)
    ],
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_repetition_is_silent(name):
    assert screened(books(HONEST + ORDINARY[name]).ledgers).findings == []


def test_independent_rhythms_seldom_pass_for_turns():
    random, weights = np.random.default_rng(0), []
    for seed in range(200):
        days = (np.cumsum(random.gamma(20, 1, (3, 20)), axis=1) + np.c_[[0, 7, 14]]).astype(int).ravel()
        order = np.lexsort((random.random(60), days))
        weights.append(adherence(order // 20, days[order], (0, 1, 2), seed).weight)
    assert np.mean(np.array(weights) > np.log(100)) <= 0.03


@pytest.mark.parametrize("population", [POPULATIONS[0], POPULATIONS[2]], ids=lambda each: each.name)
def test_the_published_populations_as_books(population):
    data = population.draw()
    read = books(as_journal(data)) if population.name == "revenue" else lt.read(as_ageing_report(data))
    findings = screened(read.ledgers).findings
    named = {int(party[1:]) for finding in findings if finding.tier == "primary" for party in finding.parties}
    dirty = {number for number in named if number >= population.clean_count}
    assert len(dirty) >= 0.85 * population.dirty_count
    assert len(named - dirty) <= 2
    (method,) = method_tables(read.ledgers, findings)
    assert sum(row.verdict.startswith("Suspect") for row in method.components) == 1
    assert {int(row.party[1:]) for row in method.triage if row.queued} == named


def events(rows):
    entities = np.repeat([f"E{number:02}" for number in range(len(rows))], len(rows[0]))
    steps = np.tile(np.arange(len(rows[0])), len(rows))
    return lt.read(pl.DataFrame({"entity": entities, "step": steps, "state": np.ravel(rows)})).ledgers


def test_entities_that_cycle_for_a_while():
    rows = np.random.default_rng(0).choice(list("abcdef"), (60, 120))
    rows[30, 10:40] = rows[55, 60:90] = list("cfa") * 10
    (finding,) = screened(events(rows)).findings
    assert (finding.parties, finding.measures.figures["Cycle"]) == (("E30", "E55"), "a, then c, then f")
    assert len(finding.rows) == pytest.approx(60, abs=6)


@pytest.mark.parametrize("lapping", [False, True])
def test_the_published_rotation(lapping):
    findings = screened(events([rotation(lapping=lapping)[0]])).findings
    assert [len(finding.rows) for finding in findings if finding.tier == "primary"] == pytest.approx(
        [1500] * lapping, abs=5
    )


def test_too_few_events_cannot_be_tested():
    (test,) = screened(events([list("ababa")])).tests
    assert (test.status, "at least 20 events" in test.reason) == ("not-run", True)


def test_a_quarterly_rhythm_in_monthly_balances_is_no_cycle():
    book = simulate("series", [], 31007, layout="balances").book
    assert screened(unify([book], lt.Engagement())).findings == []


def test_daily_interest_that_triples_after_weekends_and_holidays_copies_nothing():
    random, columns = np.random.default_rng(0), {}
    days = np.busday_offset("2023-01-02", np.flatnonzero(random.random(560) > 0.03))
    for fund in range(8):
        rate = 0.03 + np.cumsum(random.choice([0, 0.0025, -0.0025], len(days), p=[0.985, 0.01, 0.005]))
        waited = np.diff(days, prepend=days[0] - 1).astype(int)
        columns[f"Fund {fund} return"] = rate / 365 * waited + random.normal(0, 2e-6, len(days))
    done = lt.scan(pl.DataFrame({"date": days, **columns}), schemes=["sequence"], sensitivity=False)
    assert done.findings == []
    assert set(done.results.routines[0].parties) == set(columns)


def test_series_that_repeat_and_series_that_are_seasonal():
    random, months = np.random.default_rng(2), 96
    columns = {name: random.normal(0.005, 0.03, months) for name in ("honest", "copied")}
    columns["copied"][70:82] = columns["copied"][21:33]
    columns["seasonal"] = 1000 + np.tile(random.normal(0, 100, 12), 8) + random.normal(0, 20, months)
    columns["budget"] = np.tile(random.integers(10, 90, 12), 8) * 100.0
    columns["rent"] = np.repeat([900.0, 950.0, 990.0], 32)
    done = screened(unify([series(columns, months)], lt.Engagement()))
    assert [(f.parties, f.measures.figures) for f in done.findings] == [
        (("copied",), {"Figures repeated": 12})
    ]
    assert {"budget", "seasonal"} <= set(done.routines[0].parties)


@pytest.mark.parametrize(
    ("kind", "variant"),
    [("bank", "turns"), ("bank", "cycle"), ("journal", "loop"), ("receivables", "group"), ("series", "copy")],
)
def test_the_planted_forms_are_found(kind, variant):
    made = simulate(kind, [f"sequence:{variant}"], seed=4, lines=None if kind == "series" else 2500)
    (finding,) = screened(unify([made.book], lt.Engagement())).findings
    assert (finding.form, finding.tier, finding.parties) == (variant, "primary", made.truth[0].parties)
    assert PLANTERS["sequence"].ladders.keys() == SCHEME.forms.keys()


def dated(states, **chosen):
    days = [date(2020, 1, 1) + timedelta(day) for day in range(len(states))]
    baseline = {"start": days[0], "end": days[len(days) // 2 - 1]}
    table = pl.DataFrame({"date": days, "state": list(states)})
    return lt.read(table, engagement=lt.Engagement(**{"baseline": baseline} | chosen)).ledgers


def test_the_bic_table_holds_the_audited_period_alone():
    random = np.random.default_rng(0)
    before, after = random.choice(list("abc"), 600), np.array(list("aabbcc" * 100))
    (method,), expected = (
        method_tables(dated([*before, *after])),
        lt.compare_with_baseline(after, before, range(5)),
    )
    assert [row.bic for row in method.orders] == pytest.approx([row.bic for row in expected.current.table])
    assert f"falls by {expected.bic_drop:,.1f}, so it widens the scope" in method.scope


def test_two_different_first_order_periods_do_not_widen_the_scope():
    moves = np.random.default_rng(0).random(1600) < 0.9
    (method,) = method_tables(dated(np.array(list("abc"))[np.cumsum(moves * np.repeat([1, 2], 800)) % 3]))
    assert (method.order, method.baseline_order, "does not widen" in method.scope) == (1, 1, True)


def test_a_sample_keeps_the_baseline_and_an_empty_one_is_explained(monkeypatch):
    monkeypatch.setattr("ledgertrace.schemes.sequence.tables._TABLE_STEPS", 100)
    states = np.random.default_rng(0).choice(list("abc"), 800)
    (method,) = method_tables(dated(states))
    assert (method.steps, method.baseline.startswith("1 January 2020 to")) == (100, True)
    (method,) = method_tables(dated(states, baseline={"start": "2001-01-01", "end": "2001-12-31"}))
    assert (method.baseline, "1 January 2001" in method.scope) == (None, True)


def test_weekly_payments_that_begin_in_different_years_take_no_turns():
    days = np.concatenate([np.arange(first, 900, 7) for first in (0, 281, 282)])
    states = np.repeat(np.arange(3), [129, 89, 89])
    order = np.argsort(days)
    assert adherence(states[order], days[order], (0, 1, 2), seed=0).weight < 0


@pytest.mark.parametrize("is_a_share", [True, False])
def test_a_fee_on_jobs_that_overlap_is_one_piece_of_business(is_a_share):
    steps = laps(own("Ash", [SALE, CREDIT_NOTE, RECEIPT]), 30)
    # The credit belongs to this lap's sale, the last one's or the one before, by turns of five laps.
    for lap in range(2, 30 * is_a_share):
        steps[3 * lap + 1] = (*steps[3 * lap + 1][:-1], round(steps[3 * (lap - lap // 5 % 3)][-1] * 0.04, 2))
    assert len(screened(books(HONEST + steps).ledgers).findings) == (not is_a_share)
