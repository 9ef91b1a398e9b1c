from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.round_tripping import SCHEME, shortlist
from tests.journals import examined
from tests.schemes.ring_books import (
    as_entries,
    journal,
    named,
    shuffled,
    statements,
    trade,
    workday,
)


def trips(
    payee="Shell", payer="Party 1", count=10, lag=(3, 8), fee=(0.005, 0.03), spread=0.5, places=2, seed=0
):
    """Statement lines: all the payments, and then all the returns."""
    rng = np.random.default_rng(seed)
    days = 20 + np.sort(rng.choice(210, count, replace=False))
    sent = rng.lognormal(9.5, spread, count).round(places)
    back = (sent * (1 - rng.uniform(*fee, count))).round(2)
    lags = rng.integers(lag[0], lag[1] + 1, count)
    outs = [(workday(day), "A", payee, -amount) for day, amount in zip(days, sent, strict=True)]
    return outs + [(workday(day), "A", payer, amount) for day, amount in zip(days + lags, back, strict=True)]


def with_paperwork(lines, tax=0.0, credit="Sales"):
    entries = []
    for day, bank, party, amount in lines:
        raised = np.busday_offset(day, -3).item()
        if amount < 0:
            entries.append((raised, party, {"Fees": -amount, "Creditors": amount}))
            entries.append((day, party, {"Creditors": -amount, bank: amount}))
        else:
            gross = round(amount * (1 + tax), 2)
            entries.append((raised, party, {"Debtors": gross, credit: -amount, "Tax": amount - gross}))
            entries.append((day, party, {bank: gross, "Debtors": -gross}))
    return entries


SHAPES = {
    "plain": {},
    "in first": {"lag": (-8, -3)},
    "same day": {"lag": (0, 0)},
    "weeks apart": {"lag": (15, 25), "count": 12},
    "mark-up": {"fee": (-0.05, -0.02)},
    "steep constant fee": {"fee": (0.08, 0.08)},
    "no fee": {"fee": (0, 0)},
    "round": {"places": -3},
    "five": {"count": 5, "lag": (3, 5), "fee": (0.02, 0.02)},
    "weekly and overlapping": {"count": 50, "lag": (3, 15)},
    "one fixed amount": {"payer": "Outlet", "spread": 0, "fee": (0.02, 0.02), "lag": (3, 5), "count": 14},
    "late and loose": {"payer": "Outlet", "lag": (25, 36), "fee": (0, 0.1), "count": 14},
    "both trade honestly": {"payee": "Party 2", "count": 14},
}


@pytest.mark.parametrize("settings", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("direct", [True, False])
def test_finds_round_trips_in_statements(settings, direct):
    names = {"payee": "Shell", "payer": "Party 1"} | settings
    names |= {"payee": names["payer"]} if direct else {}
    found = examined(SCHEME, statements(trade() + trips(**names)))
    assert named(found) == [("primary", *sorted({names["payee"], names["payer"]}))]


@pytest.mark.parametrize("tax", [0, 0.2])
def test_reports_each_trip_with_its_paperwork(tax):
    lines = trips(payer="Outlet")
    (finding,) = examined(SCHEME, journal(with_paperwork(trade()) + with_paperwork(lines, tax))).findings
    (lead,) = finding.leads
    assert (finding.tier, lead.cycle) == ("primary", ("The company", "Shell", "Outlet"))
    assert finding.amount == round(Decimal(sum(line[-1] for line in lines[10:])), 2)
    assert (len(lead.trace), lead.rows["entry_id"].n_unique()) == (20, 40)
    assert lead.p_value < lead.money_p_value / 30


def test_a_statement_shows_direct_trips_with_tax_on_one_leg():
    found = examined(SCHEME, statements(trade() + trips("Party 1", fee=(-0.19, -0.17))))
    assert named(found) == [("primary", "Party 1")]


def test_a_level_amount_is_found_by_its_dates():
    lines = trips("Outlet", "Outlet", count=15, lag=(2, 3), fee=(0.02, 0.02), spread=0)
    assert named(examined(SCHEME, statements(trade() + lines))) == [("primary", "Outlet")]


def test_refunds_among_the_expenses_of_a_journal_are_a_routine():
    found = examined(SCHEME, journal(as_entries(trade() + twin_lines()["customer refunds"][1])))
    assert (found.findings, [routine.name for routine in found.routines]) == ([], ["Refunds"])


def test_finds_many_relays_at_once():
    lines = [line for n in range(40) for line in trips(f"Shell {n}", f"Outlet {n}", seed=n)]
    expected = sorted(("primary", f"Outlet {n}", f"Shell {n}") for n in range(40))
    assert named(examined(SCHEME, statements(trade() + lines))) == expected


def test_a_search_on_a_budget_keeps_the_rare_amounts(monkeypatch):
    monkeypatch.setattr(shortlist, "_FEWEST_VISITS", 0)
    monkeypatch.setattr(shortlist, "_VISITS_PER_MOVEMENT", 0.05)
    lines = [(*line[:3], line[3] * 10) for line in trips(payer="Outlet")]
    assert named(examined(SCHEME, statements(trade() + lines))) == [("primary", "Outlet", "Shell")]


def test_a_related_party_pays_less_for_the_search_and_an_own_account_is_left_out():
    book = statements(trade() + trips())
    (plain,), (related,) = (
        examined(SCHEME, book, related_parties=names).findings for names in ([], ["Shell"])
    )
    assert related.p_value < plain.p_value / 3
    assert related.leads[0].facts["Related parties"] == "Shell"
    assert examined(SCHEME, book, own_accounts=["Shell"]).findings == []


def monthly(party, day, amount, noise=0.0):
    wobble = np.random.default_rng(day).normal(1, noise, 36)
    return [(date(2023 + n // 12, n % 12 + 1, day), "A", party, amount * wobble[n]) for n in range(36)]


def weekly(party, day, amount, growth):
    wobble = np.random.default_rng(day).normal(1, 0.01, 100)
    return [(workday(day + 5 * n), "A", party, amount * growth**n * wobble[n]) for n in range(100)]


COINCIDENCES = {
    "fixed monthly": monthly("Landlord", 1, -5000) + monthly("Tenant", 6, 4950),
    "nearly fixed monthly": monthly("Landlord", 1, -5000, 0.02) + monthly("Tenant", 6, 4950, 0.02),
    "fixed among other trade": monthly("Party 2", 1, -5000) + monthly("Party 1", 6, 4950),
    "fixed both ways": monthly("Party 1", 1, -5000) + monthly("Party 1", 6, 5000),
    "growing together": weekly("Wages", 0, -9000, 1.01) + weekly("Till", 2, 9100, 1.01),
    "two-way trade": trips("Party 1", count=40)[:40],
    "rebates": trips("Party 2", "Party 2", fee=(0.97, 0.97)),
}


@pytest.mark.parametrize("lines", COINCIDENCES.values(), ids=COINCIDENCES)
def test_like_amounts_and_shared_calendars_are_no_evidence(lines):
    assert examined(SCHEME, statements(trade() + lines)).findings == []


def twin_lines():
    receipts = [line for line in trade(accounts="A") if line[2] == "Party 1"]
    paid = [line for line in trade(accounts="A") if line[2] == "Party 2"]
    costs = monthly("Utility", 18, -4000, 0.2)
    lent = trips("Borrower", "Borrower")[:10]
    ends = [(np.datetime64("2023-04") + 3 * n, 90_000 + 7001.5 * n * (-1) ** n) for n in range(8)]

    def later(lines, days, party=None, account="A", factor=1.0):
        return [
            (np.busday_offset(d, days, "forward").item(), account, party or p, -x * factor)
            for d, _, p, x in lines
        ]

    cleaned = [((month - np.timedelta64(3, "D")).item(), "A", "Affiliate", x) for month, x in ends]
    return {
        "customer refunds": ("Refunds", later(receipts[:7], 5)),
        "supplier refunds": ("Refunds", later(paid[:7], 5)),
        "recharges": ("Recharges", costs + later(costs, 8, "Affiliate")),
        "funding": ("Funded payments", later(paid, -1, "Head office")),
        "interest": ("Loans and deposits", lent + later(lent, 10, factor=1.002)),
        "quarter ends": ("Loans and deposits", cleaned + later(cleaned, 6)),
        "own accounts": ("Transfers between own accounts", lent + later(lent, -2, account="B")),
    }


@pytest.mark.parametrize(("routine", "lines"), twin_lines().values(), ids=twin_lines())
def test_a_twin_on_a_statement_is_a_routine(routine, lines):
    found = examined(SCHEME, statements(trade(accounts="A") + lines))
    assert (found.findings, [listed.name for listed in found.routines]) == ([], [routine])


def test_a_journal_clears_loans_and_recharges_by_their_accounts():
    loans = [(day, party, {"A": x, "Loans": -x}) for day, _, party, x in trips("Borrower", "Borrower")]
    found = examined(SCHEME, journal(as_entries(trade()) + loans + with_paperwork(trips(), credit="Fees")))
    assert (found.findings, [routine.name for routine in found.routines]) == ([], ["Recharges"])


def test_honest_books_give_a_lead_no_more_often_than_its_p_value_says():
    ledgers = (Ledger(statements(trade(seed, lines=600)), Engagement()) for seed in range(40))
    assert sum(bool(SCHEME.screen(ledger).leads) for ledger in ledgers) <= 4


def test_thousands_of_equal_amounts_are_quiet():
    draws = np.random.default_rng(0).integers((260, 8), size=(20_000, 2))
    lines = [(workday(day), "A", f"Name {party}", 99 * (-1) ** n) for n, (day, party) in enumerate(draws)]
    assert named(examined(SCHEME, statements(lines + trips(payer="Outlet")))) == [
        ("primary", "Outlet", "Shell")
    ]


def test_row_order_changes_nothing():
    book = journal(with_paperwork(trade() + trips(count=30)))
    (one,), (other,) = (examined(SCHEME, copy).findings for copy in (book, shuffled(book)))
    assert one.leads[0].p_value == other.leads[0].p_value
    assert one.leads[0].trace == other.leads[0].trace


@pytest.mark.parametrize("lines", [trade(named=False), trips(count=3), trips()[:10]])
def test_says_when_it_cannot_test(lines):
    (test,) = examined(SCHEME, statements(lines)).tests
    assert test.status == "not-run"
    assert "named payee and a named payer" in test.reason


def test_two_fixed_monthly_amounts_are_not_paired_however_long_they_run():
    rng = np.random.default_rng(1)
    months = np.arange(144) * 30.4375
    paid = [(date(2013, 1, 1) + timedelta(int(day)), "A", "Landlord", -1540.0) for day in months + 5]
    received = [
        (date(2013, 1, 1) + timedelta(int(day)), "A", "Tenant", 1490.0)
        for day in months + rng.normal(15, 2.8, 144)
    ]
    assert not examined(SCHEME, statements(paid + received)).findings
