"""Triage, and the general screen on coded events and on series."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import load
from ledgertrace.evidence.triage import triage
from ledgertrace.models import MarkovMixture
from ledgertrace.models.walks import walk
from ledgertrace.schemes.cases import examine
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.scheme import CannotTestError
from ledgertrace.schemes.sequence import SCHEME
from ledgertrace.textbook.examples import rotation
from tests.journals import examined, primary, series

STATES = 6
EVEN = np.full((STATES, STATES), 1 / STATES)
STICKY = 0.9 * np.eye(STATES) + 0.1 * EVEN


def cycling(rate, cycle=(0, 3, 1, 4)):
    matrix = EVEN.copy()
    matrix[list(cycle)] = (1 - rate) / (STATES - 1)
    matrix[cycle, np.roll(cycle, -1)] = rate
    return matrix


def population(*groups, steps=80):
    """Draw a row of steps for each member of some (matrix, members) groups."""
    random = np.random.default_rng(0)
    chains = np.repeat(np.arange(len(groups)), [members for _, members in groups])
    matrices, lengths = np.array([matrix for matrix, _ in groups]), np.full(len(chains), steps)
    return walk(matrices, random.integers(STATES, size=len(chains)), lengths, random, chains).reshape(
        -1, steps
    )


def names(numbers):
    return tuple(f"E{number:03}" for number in numbers)


def events(**columns):
    frame = pl.DataFrame(columns).with_columns(pl.col("state").cast(pl.String)).with_row_index("line", 2)
    return Book(Kind.EVENTS, conform(frame, Kind.EVENTS))


def entities(rows):
    party = np.repeat(names(range(len(rows))), rows.shape[1])
    return events(party=party, step=np.tile(np.arange(rows.shape[1]), len(rows)), state=rows.ravel())


@pytest.mark.parametrize(
    ("groups", "reason"),
    [
        ([(STICKY, 15), (EVEN, 85)], "stays put"),
        ([(cycling(0.55), 15), (EVEN, 85)], "no tighter"),
        ([(cycling(0.75, (0, 1)), 15), (EVEN, 85)], "no tighter"),
        ([(cycling(0.9), 50), (EVEN, 50)], "too much of the population"),
        ([(cycling(0.72, (0, 1, 2)), 30), (cycling(0.6, (0, 1, 2)), 170)], None),
    ],
)
def test_different_is_not_suspect(groups, reason):
    data = population(*groups)
    judged = triage(data, MarkovMixture.fit(data, components=2))
    assert judged.suspects() == []
    assert reason is None or reason in judged.verdicts[judged.posteriors[0].argmax()].reason


def test_a_cycle_split_over_two_components_is_one_suspect():
    data = population((cycling(0.8), 12), (cycling(0.99), 12), (EVEN, 100))
    judged = triage(data, MarkovMixture.fit(data, components=3))
    (verdict,) = judged.suspects()
    assert (verdict.cycle, len(verdict.components)) == ((0, 3, 1, 4), 2)
    assert np.flatnonzero(judged.membership(verdict) > 0.8).tolist() == list(range(24))


def test_queues_the_cycling_group_and_no_other():
    book = entities(population((cycling(0.85), 8), (STICKY, 20), (cycling(0.5, (2, 5, 1)), 30), (EVEN, 90)))
    examination = examined(SCHEME, book)
    assert primary(examination) == [names(range(8))]
    (method,) = examination.methods
    assert sum(row.verdict.startswith("Suspect") for row in method.components) == 1
    assert {row.party for row in method.triage if row.queued} == set(names(range(8)))


def test_finds_entities_that_cycle_for_a_while():
    rows = population((STICKY, 20), (EVEN, 80), steps=120)
    rows[30, 10:40] = rows[55, 60:90] = [2, 5, 0] * 10
    examination = examined(SCHEME, entities(rows))
    assert primary(examination) == [names([30, 55])]
    assert len(examination.findings[0].rows) == pytest.approx(60, abs=6)


@pytest.mark.parametrize("lapping", [False, True])
def test_textbook_rotation_as_one_sequence(lapping):
    book = events(step=range(2000), state=rotation(lapping=lapping)[0])
    findings = [f for f in examine([book], Engagement(), [SCHEME]).findings if f.tier == "primary"]
    assert [len(finding.rows) for finding in findings] == pytest.approx([1500] * lapping, abs=4)


def test_rows_of_one_day_have_no_order():
    """In the order of the file, or of the alphabet, the busy days would read a, b, c, a, b, c."""
    random = np.random.default_rng(1)
    days = [sorted(random.choice(list("abcde"), 1)) for _ in range(700)]
    days[300:320] = [list("abc")] * 20
    dates = [date(2024, 1, 1) + timedelta(days=number) for number, day in enumerate(days) for _ in day]
    book = events(date=dates, state=np.concatenate(days))
    backwards = Book(Kind.EVENTS, book.records.reverse())
    assert primary(examined(SCHEME, book)) == []
    assert examined(SCHEME, book).methods == examined(SCHEME, backwards).methods


@pytest.mark.parametrize(
    "columns",
    [
        {"step": range(5), "state": list("ababa")},
        {"step": range(50), "state": ["a"] * 50},
        {"step": [None, *range(49)], "state": list("ab") * 25},
        {"step": [1] * 50, "state": list("ab") * 25, "party": names(range(50))},
    ],
)
def test_events_that_cannot_be_tested(columns):
    with pytest.raises(CannotTestError):
        SCHEME.screen(Ledger(events(**columns), Engagement()))


def test_labelled_events(shared):
    book = load([shared / "cases" / "events-cycle-among-groups.csv"], Engagement()).books[0]
    assert [len(parties) for parties in primary(examined(SCHEME, book))] == [12]


def test_series_that_repeat_and_series_that_are_seasonal():
    random, months = np.random.default_rng(2), 96
    columns = {name: random.normal(0.005, 0.03, months) for name in ("honest", "copied", "cycling")}
    columns["copied"][70:82] = columns["copied"][21:33]
    columns["cycling"][40:80] = np.tile([0.05, -0.04, 0.02, -0.01, 0.08], 8) + random.normal(0, 0.001, 40)
    columns["seasonal"] = 1000 + np.tile(random.normal(0, 100, 12), 8) + random.normal(0, 20, months)
    columns["budget"] = np.tile(random.integers(10, 90, 12), 8) * 100.0
    columns["rent"] = np.repeat([900.0, 950.0, 990.0], 32)
    examination = examined(SCHEME, series(columns, months))
    assert primary(examination) == [("copied",), ("cycling",)]
    assert {"budget", "seasonal"} <= set(examination.routines[0].parties)


def test_mixtures_stop_growing_two_past_the_best_and_the_tables_say_what_was_sampled():
    rows = population((EVEN, 20), steps=400)
    book = events(
        party=np.repeat(names(range(20)), 400), step=np.tile(np.arange(400), 20), state=rows.ravel()
    )
    method = SCHEME.screen(Ledger(book, Engagement())).method
    assert list(method.component_bics) == [1, 2, 3]
    assert "20 of 20" not in method.encoding
    assert "These tables describe" in method.encoding
