from datetime import date, timedelta
from decimal import Decimal
from itertools import combinations, permutations

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.book import ACCOUNT_CLASS, Book, Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.flows.unify import unify
from ledgertrace.matching.ordinary import claims
from ledgertrace.schemes.round_tripping import SCHEME, chains, look_alikes, one_amount, partners, shortlist
from ledgertrace.schemes.round_tripping.legs import TripLegs
from ledgertrace.schemes.round_tripping.names import Names
from ledgertrace.schemes.round_tripping.streams import Streams, every_grouping
from ledgertrace.simulate.plants import PLANTERS, Host, plant
from tests.schemes.trip_books import (
    examined,
    in_cash,
    journal,
    later,
    named,
    on_credit,
    statement,
    subledger,
    trade,
    trips,
    workday,
)

RELAY = [("primary", "Outlet", "Shell")]

SHAPES = {
    "one name": ("direct", {"payer": "Shell"}),
    "two names": ("relayed", {}),
    "in first": ("relayed", {"lag": (-8, -3)}),
    "same day": ("relayed", {"lag": (0, 0)}),
    "late and loose": ("relayed", {"lag": (25, 36), "cut": (0, 0.1), "count": 16, "seed": 1}),
    "a quarter kept": ("relayed", {"cut": (0.25, 0.25)}),
    "mark-up": ("relayed", {"cut": (-0.05, -0.03)}),
    "tax on one leg": ("direct", {"payer": "Shell", "cut": (-0.19, -0.17)}),
    "round sums": ("relayed", {"places": -3}),
    "three": ("few-trips", {"count": 3, "lag": (3, 5), "cut": (0.02, 0.02)}),
    "overlapping": ("relayed", {"count": 50, "lag": (3, 15)}),
    "one amount": ("fixed-amount", {"spread": 0, "cut": (0.02, 0.02), "lag": (2, 2), "count": 16}),
    "both have other business": ("relayed", {"payee": "Party 2", "payer": "Party 1", "count": 14}),
}


@pytest.mark.parametrize(("form", "settings"), SHAPES.values(), ids=SHAPES)
def test_finds_every_trip_on_a_statement(form, settings):
    deals = trips(**settings)
    (finding,) = examined(statement(trade() + deals)).findings
    assert (finding.tier, finding.form) == ("primary", form)
    assert finding.parties == tuple(sorted({party for _, party, _ in deals}))
    assert finding.measures.figures["Trips"] == len(deals) / 2


@pytest.mark.parametrize("split_the_return", [True, False])
def test_adds_up_instalments(split_the_return):
    deals = []
    for day, party, amount in trips(count=8, cut=(0.02, 0.021)):
        shares = (0.5, 0.2, 0.3) if (amount > 0) == split_the_return else (1,)
        deals += [(day + timedelta(n), party, amount * share) for n, share in enumerate(shares)]
    (finding,) = examined(statement(trade() + deals)).findings
    assert (finding.form, len(finding.schedule), finding.measures.figures["Trips"]) == ("instalments", 32, 8)


def test_follows_names_that_take_turns():
    deals = trips(count=15, cut=(0.04, 0.045), lag=(6, 14))
    deals = [
        (day, f"{party} {'ABCD'[n % 15 % (3 + (x > 0))]}", 3 * x) for n, (day, party, x) in enumerate(deals)
    ]
    (finding,) = examined(statement(trade() + deals)).findings
    assert (finding.form, set(finding.parties)) == ("intermediaries", {party for _, party, _ in deals})


def test_a_chain_is_tested_as_one_where_no_pair_or_pool_of_its_names_stands_out():
    deals = trips(count=20, cut=(0.01, 0.035), lag=(4, 10))
    deals = [
        (day, f"{party} {'AB'[n // (1 + (x > 0)) % 2]}", x / 2) for n, (day, party, x) in enumerate(deals)
    ]
    (finding,) = examined(statement(trade(lines=8000, names=1600) + deals)).findings
    assert (finding.tier, set(finding.parties)) == ("primary", {party for _, party, _ in deals})
    assert "behaviour" not in {term.kind for term in finding.evidence}


def test_the_beliefs_in_all_sets_of_names_add_up_to_less_than_one():
    names = Names(TripLegs(unify([statement(trade(names=12))], Engagement())[0]))
    payees, _ = names.legs.sides(is_cash=True)
    sets = [chosen for size in range(1, 7) for chosen in combinations(payees, size)]
    assert 0.5 < sum(chains._belief_in(names, np.array(chosen)) for chosen in sets) < 1


def test_the_schedule_gives_each_leg_with_its_bill_or_invoice():
    deals = [(date(2025, month, 10), "Shell", -x) for month, x in ((3, 41_230), (6, 78_110), (9, 23_570))]
    entries = on_credit(deals + later(deals, 2, "Outlet", 0.98))
    (finding,) = examined(
        journal(entries), statement(trade(lines=400) + deals + later(deals, 2, "Outlet", 0.98))
    ).findings
    assert [(step.group, step.role, step.amount / 10_000) for step in finding.schedule] == [
        *((1, "payment", 41_230), (1, "return", 40_405.4), (2, "payment", 78_110)),
        *((2, "return", 76_547.8), (3, "payment", 23_570), (3, "return", 23_098.6)),
    ]
    assert [step.details["Bill or invoice"] for step in finding.schedule[:2]] == ["D800", "D806"]
    assert finding.amount == Decimal("140051.80")
    assert finding.measures.running["Share returned"] == (None, 0.98) * 3
    for step in finding.schedule:
        assert finding.ledger.rows(step.rows)["amount"].abs().sum() == step.amount
        assert {"Fees", "Sales"} & set(finding.ledger.rows(step.support)["account"])


def swap(deals):
    offsets = [(day, party, {"Creditors": x, "Debtors": -x}) for day, party, x in deals if x > 0]
    return on_credit(deals, settled=False) + [(day + timedelta(20), *rest) for day, *rest in offsets]


SAME, EVEN = trips(payer="Shell"), trips(payer="Shell", cut=(0, 0))
BOOKED = {
    "tax on the sale": ("relayed", on_credit(trips(), sales_tax=0.2)),
    "no cut between new names": ("relayed", on_credit(trips(cut=(0, 0)))),
    "unclassed accounts": ("relayed", in_cash(trips(), "Unclassed")),
    "swap": ("swap", swap(EVEN)),
    "investment": ("investment", in_cash(SAME, "Shares")),
    "loan": ("investment", in_cash(EVEN, "Loans")),
    "rebate": ("investment", in_cash(SAME[:10], "Rebates") + on_credit(SAME[10:])),
}


@pytest.mark.parametrize(("form", "entries"), BOOKED.values(), ids=BOOKED)
def test_finds_trips_however_they_are_booked(form, entries):
    (finding,) = examined(journal(entries)).findings
    assert (finding.tier, finding.form, finding.measures.figures["Trips"]) == ("primary", form, 10)


def test_a_swap_cites_the_entry_that_set_it_off():
    (finding,) = examined(journal(swap(EVEN))).findings
    assert ({step.role for step in finding.schedule}, len(finding.rows)) == ({"purchase", "sale"}, 60)


def test_finds_trips_between_a_payables_and_a_receivables_ledger():
    deals = trade() + trips()
    books = [
        subledger(kind, [(day, party, x * sign, "invoice") for day, party, x in deals if x * sign > 0])
        for kind, sign in ((Kind.PAYABLES, -1), (Kind.RECEIVABLES, 1))
    ]
    assert named(examined(*books)) == RELAY


def test_finds_trips_of_which_half_are_only_on_a_statement():
    deals = sorted(trips(count=11, lag=(2, 4)))
    booked, beyond = deals[:11], deals[11:]
    assert named(examined(journal(in_cash(booked)), statement(beyond))) == RELAY


def test_a_margin_is_no_excuse_between_related_parties():
    book = journal(on_credit(trips(payer="Party 1", cut=(-0.02, -0.02))))
    assert examined(book).findings == []
    assert [f.form for f in examined(book, related_parties=["Shell", "Party 1"]).findings] == ["group"]


def test_an_own_account_is_left_out():
    assert examined(statement(trade() + trips()), own_accounts=["Shell"]).findings == []


def monthly(party, day, amount, noise=0.0, months=36):
    wobble = np.random.default_rng(day).normal(1, noise, months)
    return [(date(2023 + n // 12, n % 12 + 1, day), party, amount * wobble[n]) for n in range(months)]


def weekly(party, day, amount):
    wobble = np.random.default_rng(day).normal(1, 0.01, 100)
    return [(workday(day + 5 * n), party, amount * 1.01**n * wobble[n]) for n in range(100)]


COINCIDENCES = {
    "fixed monthly": monthly("Landlord", 1, -5000) + monthly("Tenant", 6, 4950),
    "fixed for twelve years": monthly("Landlord", 1, -5000, 0, 144) + monthly("Tenant", 6, 4950, 0, 144),
    "fixed with the same months off": [
        deal
        for deal in monthly("Coaches", 1, -5000) + monthly("School", 6, 4950)
        if deal[0].month not in (4, 7, 8, 12)
    ],
    "nearly fixed monthly": monthly("Landlord", 1, -5000, 0.02) + monthly("Tenant", 6, 4950, 0.02),
    "fixed among other trade": monthly("Party 2", 1, -5000) + monthly("Party 1", 6, 4950),
    "fixed both ways": monthly("Party 1", 1, -5000) + monthly("Party 1", 6, 5000),
    "growing together": weekly("Wages", 0, -9000) + weekly("Till", 2, 8800),
    "members who buy and sell": [(day, party, -x) for day, party, x in trade(1)],
    "rebates": trips("Party 2", "Party 2", cut=(0.97, 0.97)),
}


@pytest.mark.parametrize("deals", COINCIDENCES.values(), ids=COINCIDENCES)
def test_like_amounts_and_shared_calendars_are_no_evidence(deals):
    assert examined(statement(trade() + deals)).findings == []


COSTS, LENT = trips()[:10], trips("Borrower", places=-3)[:10]
RECEIPTS = [deal for deal in trade() if deal[1] == "Party 1"][:6]
ORDERS = [deal for n in range(4) for deal in trips(f"Mill {n}", f"Buyer {n}", cut=(-0.1, -0.1), seed=n)]
TRUST = [(day, "Party 1", {"Held": -x, "Trust": x}) for day, _, x in COSTS] + in_cash(
    later(COSTS, 0, "Party 1")
)
STANDING = [deal for deal in monthly("Utility", 18, -4000, 0.3) if deal[0].year == 2025]
QUARTERLY = [(workday(52 + 62 * (n // 2) + n % 2), "Partner", -9137.43 * 1.3**n) for n in range(8)]
HONEST = {
    "recharged": (look_alikes.RECHARGE, journal, on_credit(COSTS + later(COSTS, 5, "Party 1", 1.05))),
    "taxed on the bill alone": (
        look_alikes.RECHARGE,
        journal,
        on_credit(COSTS + later(COSTS, 5, "Party 1", 1.05), input_tax=0.2),
    ),
    "a standing cost": (look_alikes.ESTABLISHED, journal, in_cash(STANDING + later(STANDING, 4, "Tenant"))),
    "cost plus, by the quarter": (
        look_alikes.ESTABLISHED,
        statement,
        trade() + QUARTERLY + later(QUARTERLY, 10, "Funder", 1.1),
    ),
    "from stock": (look_alikes.TRADE, journal, on_credit(ORDERS[:20], "Stock")),
    "cost of sales": (look_alikes.TRADE, journal, on_credit(ORDERS[:20], "Purchases")),
    "one account": (look_alikes.SAME_ACCOUNT, journal, in_cash(SAME, "Unclassed", "Unclassed")),
    "a broker": (look_alikes.LINE_OF_BUSINESS, statement, trade() + ORDERS),
    "passed through": (look_alikes.PASSED_ON, statement, trade() + COSTS + later(COSTS, -4, "Insurer")),
    "a grant passed on": (look_alikes.SHARE_KEPT, journal, in_cash(COSTS + later(COSTS, -4, "Funder", 1.08))),
    "collected for another": (
        look_alikes.SHARE_KEPT,
        statement,
        trade() + COSTS + later(COSTS, -4, "Tenant", 1.1),
    ),
    "lent": (
        look_alikes.LOAN,
        statement,
        trade() + LENT + later(LENT, 2, share=0.4) + later(LENT, 4, share=0.6),
    ),
    "refunded less a fee": (look_alikes.REFUND, statement, trade() + later(RECEIPTS, 5, share=0.9)),
}


@pytest.mark.parametrize(("reason", "book", "records"), HONEST.values(), ids=HONEST)
def test_linked_trade_is_set_aside_with_its_reason(reason, book, records):
    found = examined(book(records))
    assert (found.findings, reason in [routine.reason for routine in found.routines]) == ([], True)


def test_fees_drawn_from_trust_and_debts_written_off_are_no_trips():
    sold = later(COSTS, 0, "Debtor")
    lost = [(day + timedelta(30), party, {"Bad debts": x, "Debtors": -x}) for day, party, x in sold]
    assert examined(journal(TRUST + on_credit(sold, settled=False) + lost)).findings == []


@pytest.mark.parametrize(("names", "findings"), [(1, 1), (8, 0)])
def test_a_cost_and_a_sale_in_one_entry_are_a_swap_unless_many_names_have_them(names, findings):
    deals = [deal for n in range(names) for deal in trips(f"Name {n}", seed=n)[:10]]
    entries = [(day, party, {"Purchases": -x, "Sales": x}) for day, party, x in deals]
    assert [finding.form for finding in examined(journal(entries)).findings] == ["swap"] * findings


MEMOS = [(day + timedelta(40), party, {"Creditors": -x, "Fees": x}) for day, party, x in COSTS]
BILLED = on_credit(later(COSTS, 5, "Tenant"), credit="Fees", settled=False)
ON_ACCOUNT = [(workday(250 + n), "Tenant", {"Bank": 9000, "Debtors": -9000}) for n in range(4)]
CLAIMED = {
    "Fees drawn from trust": (40, journal(TRUST)),
    "Refunds": (
        12,
        statement(trade() + later(RECEIPTS[:3], 5) + later([d for d in trade() if d[1] == "Party 2"][:3], 5)),
    ),
    "Cancelled bills and credit memos": (40, journal(on_credit(COSTS, settled=False) + MEMOS)),
    "Suppliers' rebates": (10, journal(in_cash(COSTS + later(COSTS, 9, share=0.03), credit="Fees"))),
    "Recharges": (40, journal(on_credit(COSTS + later(COSTS, 5, "Tenant"), credit="Fees"))),
    "Loans made": (40, journal(in_cash(LENT + later(LENT, 30), "Loans", "Loans"))),
}


@pytest.mark.parametrize("name", CLAIMED)
def test_the_catalogue_claims_what_the_booking_shows(name):
    lines, book = CLAIMED[name]
    (ledger,) = unify([book], Engagement())
    assert [len(claim.ids) for claim in claims(ledger) if claim.name == name] == [lines]
    assert examined(book).findings == []


@pytest.mark.parametrize(("sales", "lines"), [([], [8]), (on_credit(later(COSTS, 9, "Tenant", 0.7)), [])])
def test_receipts_on_account_settle_recharges_unless_the_name_is_a_customer(sales, lines):
    (ledger,) = unify([journal(BILLED + ON_ACCOUNT + sales)], Engagement())
    assert [len(claim.ids) for claim in claims(ledger) if claim.name == "Recharges"] == lines


@pytest.mark.parametrize("deals", [[(day, None, x) for day, _, x in trade()], COSTS])
def test_says_when_it_cannot_test(deals):
    (test,) = examined(statement(deals)).tests
    assert (test.status, "name both" in test.reason) == ("not-run", True)


def test_honest_books_give_a_lead_no_more_often_than_its_p_value_says():
    ledgers = (unify([statement(trade(seed, 300, 16))], Engagement())[0] for seed in range(20))
    assert sum(any(lead.p_value <= 0.1 for lead in SCHEME.search(each).leads) for each in ledgers) <= 2


def test_a_relay_is_nominated_by_its_rises_and_falls_alone(monkeypatch):
    monkeypatch.setattr(shortlist, "_BUDGETS", ())
    deals = [(day, party, x / 4) for day, party, x in trips(count=20, cut=(0.2, 0.2))]
    assert named(examined(statement(trade(lines=8000, names=800) + deals))) == RELAY


def test_a_relay_among_other_business_is_nominated_by_its_rarest_sums(monkeypatch):
    as_in_a_large_book = [(terms, per_sum, 0) for terms, per_sum, _ in shortlist._BUDGETS]
    monkeypatch.setattr(shortlist, "_BUDGETS", as_in_a_large_book)
    deals = trips("Party 2", "Party 1", count=14, cut=(0.02, 0.022))
    assert named(examined(statement(trade(lines=8000, names=200) + deals))) == [
        ("primary", "Party 1", "Party 2")
    ]


def test_instalments_of_one_count_are_added_up_though_the_trips_run_together():
    deals = trips(count=14, cut=(0.02, 0.03), lag=(2, 2))
    deals = [(workday(50 + 6 * (n % 14) + n // 14), *deal[1:]) for n, deal in enumerate(deals)]
    shares = np.random.default_rng(0).uniform(0.3, 0.7, 14)
    pieces = [
        (day + timedelta(wait), party, x * part)
        for (day, party, x), share in zip(deals[14:], shares, strict=True)
        for wait, part in ((0, share), (4, 1 - share))
    ]
    (finding,) = examined(statement(trade() + deals[:14] + pieces)).findings
    assert (finding.tier, finding.form, len(finding.schedule)) == ("primary", "instalments", 42)


def test_a_chain_of_links_has_the_odds_of_its_definition():
    deals = trips(count=6, cut=(0.01, 0.05))
    names = Names(TripLegs(unify([statement(deals)], Engagement())[0]))
    streams = Streams(names, every_grouping(names))
    payee, payer = np.flatnonzero(streams.is_whole)
    (found,) = partners.PartnerSearch(streams).between(payee[None], payer[None], (0.9, 1), (0, 14))

    lift = names.legs.span * np.sqrt(2 * np.pi) * np.log([x for _, _, x in deals[6:]]).std() / 6
    least, most, links = np.log(0.9) - 0.025, 0.025, []
    for paid, _, sent in deals[:6]:
        earlier = list(links)
        for came, _, back in deals[6:]:
            share, lag = np.log(-back / sent), (came - paid).days
            if least <= share <= most and 0 <= lag <= 14:
                foretold = sum(
                    odds * partners._GAP_DENSITY / (abs(share - its_share) + 0.002) / (abs(lag - its_lag) + 3)
                    for its_share, its_lag, its_sum, odds in earlier
                    if its_sum != back
                )
                links.append((share, lag, back, lift * (1 / ((most - least) * 15) + foretold)))
    assert found == pytest.approx(np.log(max(link[3] for link in links) / 2**6), abs=0.01)


def test_keeping_step_averages_one_over_every_order_of_the_gaps():
    paid = np.array([0, 9, 40, 46, 70, 101])
    odds = [
        np.exp(one_amount.keeping_step(paid, 3 + np.cumsum([0, *gaps]))[0])
        for gaps in permutations(np.diff(paid))
    ]
    assert np.mean(odds) == pytest.approx(1)
    assert odds[0] == max(odds) > 10


def test_a_price_list_does_not_hide_a_relay():
    draws = np.random.default_rng(0).integers((260, 8), size=(4000, 2))
    deals = [(workday(day), f"Name {party}", 99 * (-1) ** n) for n, (day, party) in enumerate(draws)]
    assert named(examined(statement(deals + trips()))) == RELAY


def test_separate_relays_are_separate_findings():
    deals = [deal for n in range(4) for deal in trips(f"Shell {n}", f"Outlet {n}", seed=n)]
    assert named(examined(statement(trade() + deals))) == [
        ("primary", f"Outlet {n}", f"Shell {n}") for n in range(4)
    ]


def test_row_order_changes_nothing():
    book = journal(on_credit(trips(count=30)))
    shuffled = Book(book.kind, book.records.sample(fraction=1, shuffle=True, seed=1))
    (one,), (other,) = (examined(copy).findings for copy in (book, shuffled))
    assert (one.evidence, one.schedule) == (other.evidence, other.schedule)


@pytest.mark.parametrize("form", [form for form in SCHEME.forms if form != "fixed-amount"])
def test_finds_each_planted_form(form):
    ladder, host = PLANTERS[SCHEME.name].ladders[form], Host(journal([]), seed=2)
    host.company = "Client"  # or the planted rows would be another company's file, with nothing to hide among
    truth = plant(host, f"{SCHEME.name}:{ladder.variant}", repeats=ladder.repeats[1], scale=2)
    assert named(examined(host.book())) == [("primary", *truth.parties)]


def test_cheques_that_bounce_and_are_paid_again_are_no_trips():
    entries = []
    for number, amount in enumerate((679.88, 1288.87, 911.16, 2450.31, 1733.02)):
        day = 20 + 45 * number + number**2
        entries.append((workday(day - 15), "Kestrel", {"Debtors": amount, "Sales": -amount}))
        for lag, sign in ((0, 1), (3, -1), (8, 1)):
            entries.append(
                (workday(day + lag), "Kestrel", {"Bank": sign * amount, "Debtors": -sign * amount})
            )
    found = examined(journal(entries))
    assert not found.findings
    assert ("Bounced receipts", ["Kestrel"]) in [(each.name, each.parties) for each in found.routines]


def test_a_rent_does_not_come_back_as_one_of_a_busy_customers_monthly_fees():
    rng = np.random.default_rng(0)
    busy = [
        (date(2023, 1, 1) + timedelta(day), "Lender", round(rng.lognormal(8, 1), 2))
        for day in range(0, 1095, 4)
    ]
    deals = busy + monthly("Lender", 6, 4700, 0.01) + monthly("Landlord", 1, -5000)
    found = examined(statement(trade() + deals))
    assert (found.findings, [routine.reason for routine in found.routines]) == ([], [look_alikes.STANDING])


def test_outlays_that_are_billed_on_and_paid_less_a_discount_are_no_trips():
    entries = []
    for day, party, x in COSTS:
        entries.append((day, party, {"Shares": -x, "Bank": x}))
        entries.append((day + timedelta(2), "Buyer", {"Debtors": -x, "Shares": x}))
        entries.append(
            (day + timedelta(9), "Buyer", {"Bank": round(-x * 0.98, 2), "Debtors": round(x * 0.98, 2)})
        )
    assert examined(journal(entries)).findings == []


def test_one_suppliers_goods_that_several_customers_buy_at_a_margin_are_trade():
    deals = trips(count=12, cut=(-0.11, -0.1))
    deals[12:] = [(day, f"Buyer {n % 4}", x) for n, (day, _, x) in enumerate(deals[12:])]
    found = examined(journal(on_credit(deals)))
    assert found.findings == []
    assert look_alikes.LINE_OF_BUSINESS in [routine.reason for routine in found.routines]


@pytest.mark.parametrize(("members", "is_custom"), [(1, False), (14, True)])
def test_equal_sums_both_ways_are_a_custom_only_if_many_names_have_them(members, is_custom):
    deals = [
        deal
        for n in range(members)
        for deal in trips(f"Member {n}", f"Member {n}", 3 if n else 10, (0, 0), (0, 0), seed=n)
    ]
    others = [(day, f"Member {n % members}", x) for n, (day, _, x) in enumerate(trade(1, 60 * members))]
    found = examined(journal(on_credit(deals, settled=False) + on_credit(others)))
    assert (look_alikes.CUSTOM in [routine.reason for routine in found.routines]) == is_custom
    assert named(found) == ([] if is_custom else [("primary", "Member 0")])


def test_premiums_that_a_broker_bills_and_passes_on_are_no_trips():
    entries, deals = [], trips("Insurer", "Insured", lag=(-9, -4), cut=(0.03, 0.03))
    for (paid, insurer, premium), (came, client, billed) in zip(deals[:10], deals[10:], strict=True):
        entries.append((came - timedelta(20), client, {"Debtors": billed, "Premiums": -billed}))
        entries.append((came, client, {"Bank": billed, "Debtors": -billed}))
        entries.append((paid, insurer, {"Bank": premium, "Premiums": -premium}))
    assert named(examined(journal(entries))) == []


def test_cheques_that_bounce_after_waiting_to_be_applied_are_no_trips():
    entries = []
    for number, x in enumerate((679.88, 1288.87, 911.16, 2450.31, 1733.02)):
        steps = [(-15, "Debtors", "Sales"), (0, "Bank", "Held"), (2, "Held", "Debtors")]
        for lag, debit, credit in [*steps, (5, "Debtors", "Bank"), (11, "Bank", "Debtors")]:
            entries.append((workday(20 + 45 * number + number**2 + lag), "Kestrel", {debit: x, credit: -x}))
    assert "Bounced receipts" in [each.name for each in examined(journal(entries)).routines]


@pytest.mark.parametrize(("cut", "other_business"), [(0.0273, 0), (0.03, 3)])
def test_instalments_of_trips_that_overlap_are_added_up_to_the_cent(cut, other_business):
    rng, deals = np.random.default_rng(3), []
    for day, party, amount in trips(count=14, cut=(cut, cut)):
        parts = (amount * rng.dirichlet([5] * rng.integers(2, 5))).round(2) if amount > 0 else [amount]
        parts[-1] += round(amount - sum(parts), 2)
        deals += [(day + timedelta(14 * n), party, part) for n, part in enumerate(parts)]
    deals += [(workday(70 + 40 * n), "Shell", -4_321.09 * (n + 1)) for n in range(other_business)]
    (finding,) = examined(statement(trade() + deals)).findings
    assert (finding.tier, finding.form, finding.parties) == ("primary", "instalments", ("Outlet", "Shell"))
    assert "to the cent" in finding.evidence[0].detail
    assert finding.measures.figures["Trips"] >= 12


def test_round_sums_that_add_up_by_chance_are_no_instalments():
    rng = np.random.default_rng(0)
    deals = [(workday(day), "Shell", -1000 * rng.integers(8, 20)) for day in rng.choice(200, 20) + 30]
    deals += [(workday(day), "Outlet", 1000 * rng.integers(2, 8)) for day in rng.choice(200, 60) + 30]
    assert not [each for each in examined(statement(trade() + deals)).findings if each.tier == "primary"]


def test_a_bill_between_two_accounts_of_unknown_class_is_no_round_trip():
    bills = [(day, party, {"Fees": -x, "Creditors": x}) for day, party, x in trips() if x < 0]
    records = journal(bills).records
    unknown = pl.when(party="Shell").then(pl.lit("unknown", ACCOUNT_CLASS)).otherwise("account_class")
    assert not examined(Book(Kind.JOURNAL, records.with_columns(account_class=unknown))).findings


def test_credits_of_interest_do_not_turn_a_revolvers_draws_into_instalments():
    rng, deals = np.random.default_rng(5), []
    for day in range(20, 230, 5):
        drawn = 1000 * int(rng.integers(20, 90))
        deals += [
            (workday(day), "Lender", drawn),
            (workday(day + int(rng.integers(8, 20))), "Lender", -drawn),
        ]
        deals += [
            (workday(day + n), "Lender", round(rng.uniform(2, 9), 2)) for n in (1, 3, 5)[: rng.integers(1, 4)]
        ]
    assert not examined(statement(trade() + deals)).findings
