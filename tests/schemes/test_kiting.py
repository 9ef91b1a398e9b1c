from decimal import Decimal

import numpy as np
import pytest

from ledgertrace.schemes.kiting import SCHEME, twins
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


def kite(ring="ABC", hops=30, pace=2, delay=2, growth=0.03, noise=0.01, unit=0.01, turn=1, abreast=1, seed=0):
    """Transfers as (day of deposit, day of withdrawal, source, target, amount)."""
    rng = np.random.default_rng(seed)
    transfers = []
    for hop in range(hops):
        day, source = 40 + pace * (hop // abreast), turn * hop
        amount = round(20_000 * np.exp(growth * hop + rng.normal(0, noise)) / unit) * unit
        transfers.append((day, day + delay, ring[source % len(ring)], ring[(source + 1) % len(ring)], amount))
    return transfers


def cheques(count=25, seed=0, accounts="ABCD"):
    rng = np.random.default_rng(seed)
    return [
        (
            day,
            day + 2,
            *rng.choice([*accounts], 2, replace=False).tolist(),
            round(rng.lognormal(9.7, 0.5), -2),
        )
        for day in rng.integers(255, size=count)
    ]


def legs(transfers, names=False):
    return [
        line
        for day, clears, source, target, amount in transfers
        for line in (
            (workday(day), target, source if names else None, amount),
            (workday(clears), source, target if names else None, -amount),
        )
    ]


def entries(transfers, through=None):
    if through is None:
        return [(workday(day), None, {target: x, source: -x}) for day, _, source, target, x in transfers]
    return [(day, None, {account: x, through: -x}) for day, account, _, x in legs(transfers)]


def overnight(interest=1e-4, drift=0.03):
    placed = (300_000 * np.exp(np.cumsum(np.random.default_rng(0).normal(0, drift, 200)))).round(-3)
    out = [(day, day, "A", "Deposit", x) for day, x in enumerate(placed)]
    return out + [(day + 1, day + 1, "Deposit", "A", x * (1 + interest)) for day, x in enumerate(placed)]


def swept(lines, account, hub):
    net = {}
    for day, own, _, amount in lines:
        net[day] = net.get(day, 0) + round(amount * 100) * (own == account)
    return [
        (day, own, None, sign * cents / 100)
        for day, cents in net.items()
        for own, sign in ((account, -1), (hub, 1))
    ]


KITES = {
    "plain": {},
    "each covers the last": {"turn": -1},
    "pair": {"ring": "AB"},
    "four accounts": {"ring": "ABCD"},
    "daily": {"pace": 1, "delay": 1, "hops": 120, "growth": 0.01},
    "slow": {"pace": 12, "hops": 15, "delay": 5},
    "short": {"hops": 12},
    "steep": {"growth": 0.15, "hops": 20},
    "sloppy": {"noise": 0.15, "growth": 0.01, "hops": 45},
    "round": {"unit": 1000},
    "level": {"growth": 0, "noise": 0},
    "level pair": {"growth": 0, "noise": 0, "ring": "AB", "pace": 3, "hops": 40},
    "level and daily": {"growth": 0, "noise": 0, "pace": 1, "delay": 1, "turn": -1, "hops": 60},
    "barely growing pair": {"growth": 0.0005, "noise": 0, "ring": "AB"},
    "all at once": {"abreast": 3, "hops": 60, "growth": 0.01},
}


@pytest.mark.parametrize("settings", KITES.values(), ids=KITES)
@pytest.mark.parametrize("names", [True, False])
def test_finds_a_kite_in_statements(settings, names):
    book = statements(trade(named=names) + legs(kite(**settings) + cheques() + overnight(), names))
    assert named(examined(SCHEME, book)) == [("primary", *settings.get("ring", "ABC"))]


@pytest.mark.parametrize("shape", ["plain", "pair", "level", "barely growing pair", "all at once"])
@pytest.mark.parametrize("through", [None, "Suspense", "Transit"])
def test_finds_a_kite_in_a_journal(shape, through):
    ring = KITES[shape].get("ring", "ABC")
    transfers = entries(kite(**KITES[shape]) + cheques(), through) + entries(overnight())
    found = examined(SCHEME, journal(as_entries(trade()) + transfers))
    assert named(found) == [("primary", *(f"{account} account" for account in ring))]


def test_reports_the_route_the_rows_and_the_peak_float():
    transfers = kite(hops=24, pace=1, delay=2, noise=0)
    (finding,) = examined(SCHEME, statements(trade() + legs(transfers))).findings
    (lead,) = finding.leads
    assert lead.cycle == ("A", "B", "C")
    assert (lead.rows.height, len(lead.trace)) == (48, 24)
    assert finding.amount == round(Decimal(transfers[-1][-1] + transfers[-2][-1]), 2)
    assert lead.p_value < lead.money_p_value / 100


@pytest.mark.parametrize("one_deposit", [False, True])
def test_joins_a_sum_that_is_split_among_cheques(one_deposit):
    rng, lines = np.random.default_rng(0), []
    for day, clears, source, target, amount in kite():
        part = round(amount * rng.uniform(0.2, 0.8), 2)
        split = legs([(day, clears, source, target, part), (day, clears + 1, source, target, amount - part)])
        lines += [(workday(day), target, None, amount), *split[1::2]] if one_deposit else split
    (finding,) = examined(SCHEME, statements(trade(named=False) + lines)).findings
    assert (finding.tier, finding.parties) == ("primary", ("A", "B", "C"))
    assert finding.leads[0].rows.height == len(lines)


def test_a_ring_account_may_also_be_swept():
    lines = trade() + swept(trade(), "B", "A") + swept(trade(), "D", "A")
    assert named(examined(SCHEME, statements(lines + legs(kite())))) == [("primary", "A", "B", "C")]
    book = journal(as_entries(lines) + entries(kite()))
    assert named(examined(SCHEME, book)) == [("primary", "A account", "B account", "C account")]


def test_two_rings_are_two_findings_and_two_spells_are_one():
    again = [(day + 120, clears + 120, *rest) for day, clears, *rest in kite("AB", seed=2)]
    found = examined(SCHEME, statements(trade() + legs(kite("AB") + again + kite("CD", seed=1))))
    assert named(found) == [("primary", "A", "B"), ("primary", "C", "D")]
    assert sorted(finding.leads[0].rows.height for finding in found.findings) == [60, 120]


def test_an_own_account_without_a_statement_can_be_in_the_ring():
    book = statements([line for line in trade() + legs(kite("AB"), names=True) if line[1] == "A"])
    assert examined(SCHEME, book).tests[0].reason == "only one bank account"
    assert named(examined(SCHEME, book, own_accounts=["B"])) == [("primary", "A", "B")]


def lent_and_repaid():
    sums = np.random.default_rng(0).lognormal(10, 0.3, 20).round(2)
    out = [(12 * n, 12 * n, "A", "B", x) for n, x in enumerate(sums)]
    return out + [(12 * n + 6, 12 * n + 6, "B", "A", x) for n, x in enumerate(sums)]


TWINS = {
    "overnight": (overnight(), twins.DEPOSITS),
    "overnight, interest paid apart": (overnight(interest=0), twins.DEPOSITS),
    "overnight, level": (overnight(interest=0, drift=0), twins.DEPOSITS),
    "overnight, in a working account": (
        [(*hop[:2], *(end.replace("Deposit", "B") for end in hop[2:4]), hop[4] / 10) for hop in overnight(0)],
        twins.LOANS,
    ),
    "payroll": ([(d, d, "A", "E", 80_000 + 3 * d) for d in range(0, 260, 10)], twins.FUNDING),
    "loans": (lent_and_repaid(), twins.LOANS),
    "cheques": (cheques(80), twins.CHEQUES),
    "monthly both ways": (
        [(d, d + 2, *ends, 5000) for n in range(36) for d, ends in ((21 * n, "AB"), (21 * n + 9, "BA"))],
        twins.CHEQUES,
    ),
}


@pytest.mark.parametrize(("transfers", "routine"), TWINS.values(), ids=TWINS)
def test_a_twin_is_a_routine(transfers, routine):
    for book in statements(trade() + legs(transfers)), journal(as_entries(trade()) + entries(transfers)):
        found = examined(SCHEME, book)
        assert found.findings == []
        assert routine in [listed.name for listed in found.routines]


def test_a_zero_balance_account_is_a_routine():
    found = examined(SCHEME, statements(trade() + swept(trade(), "B", "A")))
    assert found.findings == []
    assert [(routine.name, routine.parties) for routine in found.routines] == [(twins.SWEEPS, ["A", "B"])]


def test_wires_that_gain_no_float_are_no_kite():
    found = examined(SCHEME, statements(trade() + legs(kite(delay=0))))
    assert (found.findings, [routine.name for routine in found.routines]) == ([], [twins.NO_FLOAT])


def test_busy_honest_cheques_are_seldom_a_lead():
    books = (statements(legs(cheques(150, seed, "ABC"[: 2 + seed % 2]))) for seed in range(40))
    assert sum(bool(examined(SCHEME, book).findings) for book in books) <= 4


def test_a_spell_of_cheques_written_together_is_found_by_its_timing():
    transfers = kite(hops=30, abreast=3, pace=4, growth=0.01, noise=0.05)
    (finding,) = examined(SCHEME, statements(trade() + legs(transfers + cheques()))).findings
    assert finding.tier == "primary"
    assert finding.leads[0].p_value < finding.leads[0].money_p_value / 100


def test_many_accounts_with_the_same_round_amounts_are_quiet():
    rng = np.random.default_rng(0)
    draws = zip(rng.integers(260, size=20_000), rng.integers(300, size=20_000), strict=True)
    lines = [
        (workday(day), f"No. {account}", None, (-1) ** n * 500 * (n // 2 % 9 + 1))
        for n, (day, account) in enumerate(draws)
    ]
    assert named(examined(SCHEME, statements(lines + legs(kite())))) == [("primary", "A", "B", "C")]


@pytest.mark.parametrize("shape", ["level and daily", "all at once"])
def test_row_order_changes_nothing(shape):
    book = statements(trade(named=False) + legs(kite(**KITES[shape]) + cheques()))
    (one,), (other,) = (examined(SCHEME, copy).findings for copy in (book, shuffled(book)))
    assert one.leads[0].p_value == other.leads[0].p_value
    assert one.leads[0].trace == other.leads[0].trace


@pytest.mark.parametrize(
    "lines", [legs(kite(hops=1)), [(workday(0), "A", None, 5), (workday(0), "B", None, 6)]]
)
def test_a_tiny_book_is_tested_and_quiet(lines):
    found = examined(SCHEME, statements(lines))
    assert (found.tests[0].status, found.findings) == ("run", [])


def test_the_pattern_reads_as_single_hops_when_several_share_a_day():
    (finding,) = examined(SCHEME, statements(trade() + legs(kite(abreast=2), names=True))).findings
    pattern = finding.leads[0].pattern
    assert set(pattern.states) == {"A to B", "B to C", "C to A"}
    assert all(row.count >= row.total - 1 for row in pattern.contexts)


def test_refunds_to_customers_are_not_transfers():
    refunds = [
        (workday(day + wait), f"Customer {day}", {bank: sign * (9_000 + day), "Sales": -sign * (9_000 + day)})
        for day in range(0, 240, 2)
        for bank, wait, sign in (("B", 0, 1), ("A", 3, -1))
    ]
    (test,) = examined(SCHEME, journal(as_entries(trade()) + refunds)).tests
    assert test.searched == examined(SCHEME, journal(as_entries(trade()))).tests[0].searched
