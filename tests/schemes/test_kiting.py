from collections import Counter
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.book import Book, Kind
from ledgertrace.books.money import CENT
from ledgertrace.evidence.coupling import WorkingDays
from ledgertrace.evidence.terms import search_term
from ledgertrace.flows.calendar import active_days
from ledgertrace.matching.ordinary import claims
from ledgertrace.matching.transfers import bank_lines
from ledgertrace.schemes.kiting import SCHEME
from ledgertrace.schemes.kiting.funds import is_refinanced
from ledgertrace.schemes.kiting.tracing import _outside, find_legs
from ledgertrace.schemes.merging import merge_into_findings
from ledgertrace.simulate import PLANTERS, simulate
from tests.schemes.shop import (
    BANKS,
    DAYS,
    FIRST,
    SECOND,
    THIRD,
    Shop,
    assert_steps_tie_to_rows,
    findings,
    ledger_of,
    shuffled,
)


def kited(ring, cheques=1, party=None, seed=0):
    """The owner draws what is not there, and each morning's shortfall is met from the next account."""
    shop = Shop(seed)
    for day in range(110, 250, 5):
        shop.post(day, "Capital", FIRST, 40_000 if day == 110 else 4_000, "Owner")
    nets, held = {account: shop.net(account) for account in ring}, Counter(shop.opening)
    for day in range(len(DAYS)):
        for account, source in zip(ring, [*ring[1:], ring[0]], strict=True):
            held[account] += nets[account][day]
            if day >= 110 and held[account] < 0:
                short = shop.sum(300) - held[account] / 100
                parts = (short * shop.rng.dirichlet([9] * cheques)).round(2)
                name = party if not {account, source} <= set(shop.opening) - {THIRD} else None
                shop.book(day, [(account, parts.sum()), *((source, -part) for part in parts)], name, clears=2)
                held[account] += round(100 * parts.sum())
                nets[source][day + 2] -= round(100 * parts.sum())
    return shop


def steady_kite(shop, laps=14):
    """Give the cheques as (day, cents), each of which floats for two working days."""
    cheques = [(40 + 2 * hop, round(shop.sum(20_000 * 1.04**hop, 0.02) * 100)) for hop in range(2 * laps)]
    cheques[12] = (cheques[10][0], cheques[12][1])  # Two laps fall on one day.
    for hop, (day, cents) in enumerate(cheques):
        shop.post(day, BANKS[hop % 2], BANKS[1 - hop % 2], cents / 100, clears=2)
    return sorted(cheques)


PAIR, AFFILIATE = (FIRST, SECOND), "Alder Holdings"


@pytest.mark.parametrize(
    ("form", "books", "parties"),
    [
        ("circle", lambda: [kited(BANKS).statements()], BANKS),
        ("circle", lambda: [kited(PAIR).journal()], PAIR),
        ("odd-cheques", lambda: [kited(PAIR, cheques=3).statements()], PAIR),
        ("mixed-deposits", lambda: [kited(PAIR, cheques=2).statements(daily_deposits=True)], PAIR),
        ("missing-statement", lambda: [kited(BANKS).statements(PAIR)], PAIR),
        ("one-statement", lambda: [kited((FIRST, THIRD), party="The Shop").statements([FIRST])], (FIRST,)),
        (
            "affiliate",
            lambda: [
                (shop := kited((*PAIR, "Affiliates"), party=AFFILIATE)).journal(),
                shop.statements(PAIR),
            ],
            (AFFILIATE, *PAIR),
        ),
        (
            "affiliate",
            lambda: [kited((FIRST, "Loans"), party="Card Issuer").journal()],
            ("Card Issuer", FIRST),
        ),
    ],
)
def test_each_form_is_found(form, books, parties):
    [finding] = findings(SCHEME, *books())
    assert (finding.form, finding.parties) == (form, parties)
    assert_steps_tie_to_rows(finding)
    assert SCHEME.forms[form].story.format(
        parties="", first="", last="", amount="", **finding.measures.figures
    )


def test_the_schedule_has_each_transfer_once_with_both_dates_and_its_float():
    shop = Shop(opening=400_000)
    cheques = steady_kite(shop)
    # A customer overpays into one account, and is refunded from the other.
    shop.post(60, FIRST, "Debtors", 31_234.56, "Customer 03")
    shop.post(62, "Debtors", SECOND, 31_234.56, "Customer 03")
    [finding] = findings(SCHEME, shop.journal(), shop.statements())
    assert sorted((step.date, step.amount) for step in finding.schedule) == [
        (DAYS[d], c * CENT) for d, c in cheques
    ]
    first = finding.schedule[0].details
    assert (first["Paid, per books"], first["Paid, per bank"]) == (DAYS[40], DAYS[42])
    assert (first["Received, per books"], first["Received, per bank"]) == (DAYS[40], DAYS[40])

    def in_transit(day):
        return sum(cents * CENT for at, cents in cheques if DAYS[at] <= day < DAYS[at + 2])

    figures = finding.measures.figures
    assert finding.measures.amount == figures["Peak float"] == max(map(in_transit, DAYS))
    assert figures["In transit at 31 Mar 2025"] == in_transit(DAYS[0] + timedelta(89)) > 0
    assert all(amount == in_transit(day) for day, amount in finding.measures.curves[0].points)


def test_the_float_through_an_outsider_is_what_is_owed_to_it():
    shop = kited((FIRST, "Affiliates"), party=AFFILIATE)
    [finding] = findings(SCHEME, shop.journal())
    booked = Counter()
    for _, cents, entry in shop.at_bank("Affiliates"):
        booked[entry.day] -= cents
    assert finding.measures.amount == np.cumsum([booked[day] for day in range(len(DAYS))]).max() * CENT


def through_the_owner(lent_to, drawn_to):
    """The owner's cheque is met from the firm two days later, and the owner draws the float."""
    shop, level = Shop(), 30_000
    shop.post(61, drawn_to, FIRST, 27_000, "Owner")
    for day in range(60, 250, 4):
        shop.post(day, FIRST, lent_to, level, "Owner")
        shop.post(day + 2, lent_to, FIRST, level := level * shop.sum(101, 0.004) / 100, "Owner", clears=2)
        level *= 1.012
        if day % 24 == 0:
            shop.post(day + 1, drawn_to, FIRST, shop.sum(5000, 0.2), "Owner")
    return shop


@pytest.mark.parametrize("accounts", [("Loans", "Capital"), ("Capital", "Capital"), ("Suspense", "Loans")])
def test_the_owners_drawings_do_not_hide_a_kite(accounts):
    shop = through_the_owner(*accounts)
    [finding] = findings(SCHEME, shop.journal(), shop.statements([FIRST]))
    assert finding.parties == (FIRST, "Owner")
    if len(set(accounts)) == 2:
        assert sum(step.amount < 29_000 * 100 * CENT for step in finding.schedule) == 0


@pytest.mark.parametrize("lap", [3, 4, 6])
def test_a_steady_kite_on_one_statement_that_names_nobody(lap):
    shop, level = Shop(), 30_000
    for day in range(60, 250, lap):
        for part in shop.rng.dirichlet([9] * 3):
            shop.post(day, FIRST, THIRD, level * part)
        for part in shop.rng.dirichlet([9] * 3):
            shop.post(day, THIRD, FIRST, level * 1.007 * part, clears=lap)
        level *= 1.015
    [finding] = findings(SCHEME, shop.statements([FIRST]))
    assert finding.form == "one-statement"


def test_a_faintly_inferred_ring_is_not_lost_among_unrelated_accounts():
    simulation = simulate("bank", ["kiting:mixed-deposits"], 20002, layout="unnamed")
    [finding] = findings(SCHEME, simulation.book)
    assert set(finding.parties) == set(simulation.truth[0].parties)


@pytest.mark.parametrize(("later", "reposted"), [(0, False), (0, True), (2, True)])
def test_reversed_sweeps_are_no_kite(later, reposted):
    shop = Shop(opening=900_000)
    zero_balance(shop)
    statements = shop.statements()
    for entry in [entry for entry in shop.entries if {name for name, _ in entry.lines} == set(PAIR)][5::30]:
        undone = entry._replace(day=entry.day + later, lines=[(name, -x) for name, x in entry.lines])
        if not reposted:
            undone = undone._replace(lines=[(name, x * 3) for name, x in undone.lines])
        shop.entries += [undone, undone._replace(lines=[(name, -x) for name, x in undone.lines])]
    for books in ([shop.journal()], [shop.journal(), statements]):
        assert not SCHEME.search(ledger_of(*books)).leads


def test_cheques_between_two_swept_accounts_are_no_kite():
    # Each cheque is funded from the hub and swept back to it, which closes a circle of three.
    book = simulate("journal", ["smoothing:reserve"], 32138, layout="journal").book
    assert not findings(SCHEME, book)


def test_equal_cheques_that_cross_are_no_reversals():
    shop = Shop()
    for lap in range(20):
        for accounts in (PAIR, PAIR[::-1]):
            shop.post(60 + 3 * lap, *accounts, 20_000 + 700 * lap, clears=3)
    assert findings(SCHEME, shop.journal())
    assert findings(SCHEME, shop.journal(), shop.statements())


def at_month_ends(shop, undone):
    for day in [at for at in range(len(DAYS) - 1) if DAYS[at].month != DAYS[at + 1].month]:
        amount = shop.sum(40_000, 0.2)
        shop.post(day, SECOND, FIRST, amount, clears=2)
        if undone:
            shop.post(day + 2, FIRST, SECOND, amount)


def test_a_kite_over_period_ends_alone():
    shop = Shop(opening=900_000)
    at_month_ends(shop, undone=True)
    [finding] = findings(SCHEME, shop.statements())
    assert (finding.form, finding.parties, len(finding.schedule)) == ("period-ends", PAIR, 22)


def zero_balance(shop):
    for day in range(len(DAYS)):
        shop.post(day, SECOND, "Sales", shop.sum(3000))
        shop.post(day, "Costs", SECOND, shop.sum(3000), "Supplier 01", clears=int(shop.rng.integers(1, 5)))
    for day, cents in shop.net(SECOND).items():
        shop.post(day, *(PAIR if cents > 0 else PAIR[::-1]), abs(cents) / 100)


def overnight(shop):
    for day, amount in enumerate(
        np.round(200_000 * np.exp(np.cumsum(shop.rng.normal(0.003, 0.02, 260))), -2)
    ):
        shop.post(day, SECOND, FIRST, amount)
        shop.post(day + 1, SECOND, "Sales", amount / 10_000)
        shop.post(day + 1, FIRST, SECOND, amount * 1.0001)


def overnight_elsewhere(shop):
    """Swept each night to an account that is no bank account here, and back each morning."""
    for day in range(260):
        amount = shop.sum(60_000 * 0.995**day, 0.2)
        if day:
            shop.post(day, "Suspense", FIRST, amount)
        shop.post(day + 1, FIRST, "Suspense", amount)


def payroll(shop, usual=9000):
    for day in range(3, 260, 10):
        shop.post(day, SECOND, FIRST, wages := shop.sum(usual, 0.03))
        shop.post(day + 1, "Costs", SECOND, wages, "Staff")


def payroll_and_top_ups(shop):
    """Small sums go both ways beside the funding, for unrelated reasons."""
    payroll(shop, 400_000)
    for day in shop.rng.integers(0, 260, 40):
        shop.post(day, *shop.rng.permutation(PAIR), shop.sum(20_000))


def set_aside(shop):
    for day in range(len(DAYS)):
        shop.post(day, SECOND, FIRST, shop.sum(150))


def loans_by_cheque(shop):
    for day in shop.rng.choice(250, 20, replace=False):
        shop.post(day, SECOND, FIRST, amount := shop.sum(20_000), clears=2)
        shop.post(day + shop.rng.integers(6, 10), FIRST, SECOND, amount, clears=2)


def busy_cheques(shop):
    for day in shop.rng.integers(0, 260, 120):
        shop.post(day, *shop.rng.permutation(BANKS)[:2], round(shop.sum(5000), -2) + 100, clears=2)


def wires_that_circle(shop):
    for hop in range(30):
        shop.post(40 + 2 * hop, BANKS[hop % 2], BANKS[1 - hop % 2], shop.sum(20_000 * 1.04**hop, 0.02))


def revolver(shop):
    for day in range(18, 250, 21):
        shop.post(day, FIRST, "Loans", amount := round(shop.sum(80_000, 0.2), -3), "Lender")
        shop.post(day + shop.rng.integers(4, 9), "Loans", FIRST, amount, "Lender")


def passed_through(shop):
    for day in shop.rng.choice(250, 40, replace=False):
        shop.post(day, FIRST, "Suspense", amount := shop.sum(60_000), "Client")
        shop.post(day + shop.rng.integers(0, 4), "Suspense", FIRST, amount, "Client")


@pytest.mark.parametrize(
    ("twin", "routine"),
    [
        (zero_balance, "Sweeps"),
        (overnight, "Overnight"),
        (overnight_elsewhere, None),
        (payroll, "Payroll"),
        (payroll_and_top_ups, "Payroll"),
        (set_aside, "Payroll"),
        (loans_by_cheque, None),
        (busy_cheques, None),
        (revolver, None),
        (passed_through, None),
        (lambda shop: at_month_ends(shop, undone=False), None),
    ],
)
def test_a_twin_is_quiet(twin, routine):
    shop = Shop(opening=900_000 if twin is not passed_through else 30_000)
    twin(shop)
    for book in (shop.journal(), shop.statements()):
        assert not findings(SCHEME, book)
        assert not routine or any(claim.name.startswith(routine) for claim in claims(ledger_of(book)))


def test_heavy_funding_does_not_hide_a_kite_on_its_route():
    shop = Shop(opening=12_000_000)
    payroll(shop, 400_000)
    cheques = steady_kite(shop)
    [finding] = findings(SCHEME, shop.journal())
    assert sorted(step.amount for step in finding.schedule) == sorted(cents * CENT for _, cents in cheques)


def test_a_kite_through_a_payroll_account_is_no_sweep():
    shop = Shop(opening=900_000)
    payroll(shop, 40_000)
    for hop in range(28):
        ring = (SECOND, THIRD) if hop % 2 else (THIRD, SECOND)
        shop.post(40 + 3 * hop, *ring, shop.sum(20_000 * 1.04**hop, 0.02))
    [finding] = findings(SCHEME, shop.journal())
    assert (finding.parties, len(finding.schedule)) == ((SECOND, THIRD), 28)


def test_large_wires_both_ways_do_not_clear_a_kite_on_their_routes():
    shop = Shop(opening=9_000_000)
    steady_kite(shop)
    for at, day in enumerate(range(5, 260, 32)):
        shop.post(day, BANKS[at % 2], BANKS[1 - at % 2], shop.sum(900_000))
    [finding] = findings(SCHEME, shop.statements())
    assert finding.parties == PAIR


@pytest.mark.parametrize(("apart", "is_kite"), [(8, True), (40, False)])
def test_laps_that_are_months_apart_are_no_kite(apart, is_kite):
    shop = Shop()
    for burst in range(7):
        amount = shop.sum(20_000 * 1.25**burst, 0.02)
        for hop in range(4):
            shop.post(
                5 + apart * burst + hop, BANKS[hop % 2], BANKS[1 - hop % 2], amount + 90 * hop, clears=1
            )
    assert bool(findings(SCHEME, shop.statements())) == is_kite


def open_ring(seed, closed, takings, laps):
    """Two routes are traced. The third's cheques are banked with takings, or else go to suppliers."""
    shop = Shop(seed)
    for day in range(len(DAYS)):
        shop.post(day, FIRST, "Sales", shop.sum(takings, 0.9))
    for day in np.sort(shop.rng.choice(np.arange(120, 240), laps, replace=False)).tolist():
        amount = shop.sum(30_000, 0.6)
        shop.post(day, FIRST if closed else "Costs", THIRD, amount, clears=2)
        shop.post(day + 2, THIRD, SECOND, amount * 1.01, clears=2)
        shop.post(day + 4, SECOND, FIRST, amount * 1.02, clears=2)
    return shop.statements(daily_deposits=True)


@pytest.mark.parametrize("seed", [0, 10])
def test_the_route_that_closes_a_traced_path_is_tested_directly(seed):
    [finding] = findings(SCHEME, open_ring(seed, closed=True, takings=10_000, laps=24))
    assert (finding.form, finding.parties) == ("mixed-deposits", BANKS)


@pytest.mark.parametrize("seed", [13, 16])
def test_funding_that_is_passed_down_a_chain_by_cheque_is_no_ring(seed):
    assert not findings(SCHEME, open_ring(seed, closed=False, takings=8000, laps=60))


def test_wires_that_gain_no_float_are_set_aside():
    shop = Shop()
    wires_that_circle(shop)
    search = SCHEME.search(ledger_of(shop.statements()))
    assert not search.leads
    assert "no later than" in search.cleared[SECOND]


def test_row_order_changes_nothing():
    book = kited(PAIR, cheques=2).statements(daily_deposits=True)
    [one], [other] = findings(SCHEME, book), findings(SCHEME, shuffled(book))
    assert (one.p_value, one.schedule) == (other.p_value, other.schedule)


@pytest.mark.parametrize("days", [1, 2, 9])
def test_a_tiny_book_is_quiet(days):
    shop = Shop()
    shop.entries = [entry for entry in shop.entries if entry.day < days]
    shop.post(0, SECOND, FIRST, 500)
    assert not findings(SCHEME, shop.statements())


def test_every_form_has_a_ladder():
    assert PLANTERS["kiting"].ladders.keys() == SCHEME.forms.keys()


def test_cheques_that_come_back_to_the_cent_stand_out_among_larger_ones_booked_late():
    shop = Shop(opening=9_000_000)

    def booked_late(day, amount):
        shop.post(day, SECOND, "Suspense", amount)
        shop.post(day + 2, "Suspense", FIRST, amount)

    for day in range(7, 250, 21):
        booked_late(day, shop.sum(400_000, 0.2))
    month_ends = [day for day in range(200) if DAYS[day].month != DAYS[day + 1].month]
    for day in month_ends:
        booked_late(day, amount := shop.sum(20_000, 0.3))
        shop.post(day + 2, FIRST, SECOND, amount)
    # Once, a third account's honest cheque is in transit and comes back too.
    shop.post(month_ends[3], SECOND, "Suspense", 25_001)
    shop.post(month_ends[3] + 2, "Suspense", THIRD, 25_001)
    shop.post(month_ends[3] + 3, THIRD, SECOND, 25_001)
    [finding] = [each for each in findings(SCHEME, shop.journal()) if each.form == "period-ends"]
    assert set(finding.parties) == set(PAIR)
    assert len(finding.schedule) == 2 * len(month_ends)


@pytest.mark.parametrize("is_repaid_whole", [False, True])
def test_cheques_met_by_new_ones_are_told_from_a_rolled_loan(is_repaid_whole):
    shop, day, owed = Shop(opening=900_000), 40, None
    for lap in range(40):
        drawn = shop.sum(20_000 * 1.05**lap, 0.03)
        if owed:
            shop.post(day, "Suspense", FIRST, owed * (1.0003 if is_repaid_whole else 1.03), AFFILIATE)
        shop.post(day, FIRST, "Suspense", drawn, AFFILIATE)
        day, owed = day + int(shop.rng.integers(3, 6)), drawn
    legs = find_legs(ledger := ledger_of(shop.journal()), WorkingDays(*active_days(ledger)))[0]
    assert len(legs) == 79 or is_repaid_whole
    assert (len(legs) > 0 and is_refinanced(legs)) != is_repaid_whole


@pytest.mark.parametrize(
    ("clears", "payee", "is_kite"), [(3, AFFILIATE, True), (0, AFFILIATE, False), (3, "Insurer", False)]
)
def test_money_that_goes_straight_back_is_a_kite_only_by_slow_cheques_to_its_sender(clears, payee, is_kite):
    shop, day = Shop(opening=900_000), 30
    while (day := day + shop.rng.integers(1, 4)) < 250:
        shop.post(day, FIRST, "Affiliates", amount := round(shop.sum(20_000, 0.1)), AFFILIATE)
        for part in (first := round(amount * shop.rng.uniform(0.3, 0.7), 2), amount - first):
            shop.post(day + shop.rng.integers(2), "Affiliates", FIRST, part, payee, clears=clears)
    found = findings(SCHEME, shop.journal(), shop.statements([FIRST]))
    assert [finding.parties for finding in found] == [tuple(sorted((FIRST, AFFILIATE)))] * is_kite


def test_a_kites_clearing_account_is_not_reported_again_as_a_period_end_scheme():
    shop = Shop(opening=900_000)
    for day in [at for at in range(len(DAYS) - 3) if DAYS[at].month != DAYS[at + 1].month]:
        for target, source in ((SECOND, FIRST), (FIRST, SECOND)):
            shop.post(day, target, "Suspense", amount := shop.sum(40_000, 0.2))
            shop.post(day + 2, "Suspense", source, amount)
    ledger = ledger_of(shop.journal(), shop.statements())
    kite = min(SCHEME.search(ledger).leads, key=lambda lead: lead.p_value)

    def schemes(account):
        rows = ledger.movements.filter(account=account)["id"]
        steps = tuple(replace(kite.schedule[0], rows=(row,), support=()) for row in rows)
        other = replace(SCHEME, name="period-end"), replace(kite, parties=(account,), schedule=steps)
        return [
            each.scheme
            for each in merge_into_findings([(SCHEME, kite), other], ledger, search_term(1, "tests"))
        ]

    assert (schemes("Suspense"), schemes("Sales")) == (["kiting"], ["kiting", "period-end"])


def test_a_kite_is_traced_through_accounts_for_outstanding_receipts_and_payments():
    shop, direct = kited(PAIR), []
    for entry in shop.entries:
        if {name for name, _ in entry.lines} != set(PAIR):
            direct.append(entry)
            continue
        (target, cents), (source, _) = entry.lines
        steps = [(target, "Outstanding Receipts"), ("Outstanding Receipts", "Outstanding Payments")]
        direct += [entry._replace(lines=[(to, cents), (by, -cents)], clears=0) for to, by in steps]
        paid = [("Outstanding Payments", cents), (source, -cents)]
        direct += [entry._replace(day=entry.day + 2, lines=paid, clears=0)] * (entry.day + 2 < len(DAYS))
    shop.entries = direct
    [finding] = findings(SCHEME, shop.journal(), shop.statements())
    assert finding.parties == PAIR


def test_cheques_to_the_owner_are_no_drawings_though_wires_out_equal_all_that_came_in():
    shop, level = Shop(), 30_000
    for day in range(150, 250, 4):
        shop.post(day, SECOND, "Loans", level, "Owner")
        shop.post(day + 2, "Loans", FIRST, round(level * 1.004, 2), "Owner", clears=2)
        level = round(level * 1.01, 2)
    for way, total in (((SECOND, "Loans"), 500_000), (("Loans", SECOND), 1_350_000)):
        for day, share in zip(shop.rng.choice(240, 30), shop.rng.dirichlet([3] * 30), strict=True):
            shop.post(day, *way, round(total * share, 2), "Owner")
    lines = shop.statements().records
    is_cheque = (pl.col("party") == "Owner") & (pl.col("amount") < 0) & (pl.col("account") == FIRST)
    ledger = ledger_of(Book(Kind.BANK, lines.with_columns(cheque=pl.when(is_cheque).then(pl.lit("101")))))
    lines = bank_lines(ledger)
    _, is_circling = _outside(lines)
    assert lines.filter(is_circling)["cheque"].count() == lines["cheque"].count() > 20
