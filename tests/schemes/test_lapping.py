from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import CENT
from ledgertrace.flows.unify import unify
from ledgertrace.matching.settlement import settlement
from ledgertrace.schemes.lapping import SCHEME, splits
from ledgertrace.schemes.lapping.credit_sets import credit_sets
from ledgertrace.schemes.lapping.links import NO_LINKS, LinkGraph
from ledgertrace.schemes.lapping.payments import payments_of
from ledgertrace.schemes.lapping.priors import ring_prior
from ledgertrace.schemes.lapping.seeds import seeds
from ledgertrace.schemes.scheme import CannotTestError
from ledgertrace.simulate import simulate
from tests.schemes.lapping_books import (
    START,
    TWINS,
    Clerk,
    arrears,
    bank_fees,
    journal,
    ledger,
    listing,
    queued,
    row,
    trade,
)

VICTIMS = [f"Customer {number:03}" for number in (3, 14, 25, 36, 47)]
PRIMARY = 0.001
BARE = ("receipt", "reference", "user")


def leads(*books):
    [only] = unify(books, Engagement())
    return [lead for lead in SCHEME.search(only).leads if lead.p_value < PRIMARY]


def named(*books):
    return sorted({party for lead in leads(*books) for party in lead.parties})


@pytest.fixture(scope="module")
def honest():
    return trade(seed=1)


@pytest.mark.parametrize(
    ("style", "without"),
    [
        ({}, ()),
        ({}, BARE),
        ({"top_ups": 0.3}, ("receipt",)),
        ({"top_ups": 0.3}, BARE),
        ({"whole": True}, ("receipt",)),
        ({"in_turn": True}, ("receipt",)),
        ({"theft": 10**7}, BARE),
        ({"theft": 30_011, "skim": 0.03}, ()),
        ({"lag": 3}, ()),
        ({"lag": 3}, BARE),
    ],
    ids=str,
)
def test_a_ring_is_found_and_its_victims_are_named(honest, style, without):
    rows, victims, _ = Clerk(VICTIMS, **style).lap(honest)
    assert named(ledger(rows, without=without)) == sorted(victims)


def test_a_short_ring_is_found_though_a_victim_of_one_link_may_go_unnamed(honest):
    rows, victims, _ = Clerk(VICTIMS, days=(200, 270)).lap(honest)
    assert victims - {"Customer 014"} <= set(named(ledger(rows))) <= victims


def test_a_journal_with_an_account_for_each_customer_is_traced_by_its_matching_codes(honest):
    assert named(journal(Clerk(VICTIMS).lap(honest)[0])) == VICTIMS


def test_the_schedule_starts_at_the_theft_and_adds_up_to_it(honest):
    rows, _, stolen = Clerk(VICTIMS, theft=20_123, in_turn=True, days=(30, 400)).lap(honest)
    [lead] = leads(ledger(rows))
    first, covers = lead.schedule[0], [step for step in lead.schedule if step.role == "cover"]
    assert len(covers) > 0.85 * len(lead.schedule)
    assert (first.role, first.amount) == ("theft", stolen * CENT)
    assert {(step.role, step.amount) for step in covers} == {("cover", stolen * CENT)}
    # Each victim's money goes to the one before.
    assert {(VICTIMS.index(step.source) - VICTIMS.index(step.target)) % 5 for step in covers} == {1}
    assert SCHEME.measure(lead.schedule).amount == stolen * CENT


@pytest.mark.parametrize("without", [(), BARE])
@pytest.mark.parametrize("twin", TWINS)
def test_innocent_twins_give_no_finding(honest, twin, without):
    rows = list(honest)
    twin(rows, np.random.default_rng(0))
    assert named(ledger(rows, without=without)) == []


@pytest.mark.parametrize("without", [(), BARE])
def test_a_large_odd_sum_that_is_paid_late_on_any_day_is_a_habit(honest, without):
    rows = list(honest)
    arrears(rows, np.random.default_rng(1), held=64_937)
    assert named(ledger(rows, without=without)) == []


def test_instalments_of_invoices_from_before_the_book_repeat_no_coincidence(honest):
    rows = [*honest, row(START + 1, "invoice", "Birch", 100_000, "new")]
    rows.append(row(START + 150, "invoice", "Birch", 60_003, "later"))
    for month, cents in enumerate([33_334, 33_333, 33_333]):
        day = START + 30 * month + 26
        rows.append(row(day, "payment", "Alder", 52_131 + (month > 0), "old"))
        rows.append(row(day + 6, "payment", "Alder", cents, "older"))
        rows.append(row(day, "payment", "Birch", cents, "new"))
        rows.append(row(day + 150, "payment", "Birch", 20_001, "later"))
    assert named(ledger(rows)) == []


def test_customers_who_turn_short_together_are_a_seed_though_no_link_shows():
    rows, victims, _ = Clerk(VICTIMS[:3], days=(200, 330)).lap(trade(seed=4, invoices=6000))
    [only] = unify([ledger(rows, without=("receipt",))], Engagement())
    paid = payments_of(only, settlement(only))
    [seed] = seeds(LinkGraph(NO_LINKS, paid))
    assert {paid.names[customer] for customer in np.flatnonzero(seed)} == victims


def test_a_few_covers_of_one_odd_sum_between_two_customers_are_found():
    rows = trade(seed=3, customers=4, invoices=60)
    rows, victims, _ = Clerk(["Customer 000", "Customer 001"], days=(100, 250)).lap(rows)
    assert named(ledger(rows, without=("receipt",))) == sorted(victims)


def test_the_priors_of_all_rings_add_up_to_no_more_than_one():
    appeal = np.random.default_rng(0).dirichlet(np.ones(8))
    rings = [list(ring) for size in range(2, 9) for ring in combinations(range(8), size)]
    assert 0.4 < sum(np.exp(ring_prior(appeal[ring])) for ring in rings) <= 1


def test_a_round_sum_that_passes_among_three_is_found_in_a_crowd(monkeypatch):
    monkeypatch.setattr(splits, "_MANY_INVOICES", 0)
    rows = trade(seed=2, customers=30, invoices=900)
    rows, victims, _ = Clerk(
        [f"Customer {number:03}" for number in (3, 14, 25)], theft=50_000, in_turn=True, days=(30, 400)
    ).lap(rows)
    # Every day, a score of others hold back round sums too, and pay them a week or two later.
    rng = np.random.default_rng(0)
    for number in range(7000):
        party, day, cents = (
            f"Crowd {rng.integers(2000)}",
            START + rng.integers(400),
            rng.integers(2**17, 2**19),
        )
        held, reference = 1000 * rng.integers(10, 100), f"C{number}"
        rows.append(row(day - 20, "invoice", party, cents, reference))
        rows.append(row(day, "payment", party, cents - held, reference))
        rows.append(row(day + rng.integers(5, 15), "payment", party, held, reference))
    assert named(ledger(rows, without=("receipt",))) == sorted(victims)


def test_covers_are_traced_though_the_invoices_date_from_before_the_book(honest):
    rows, victims, _ = Clerk(VICTIMS, top_ups=0.3).lap(honest)
    rows = [each for each in rows if each["type"] == "payment" or each["party"] not in victims]
    assert named(ledger(rows, without=BARE)) == VICTIMS


def test_a_ring_whose_visible_links_form_no_chain_is_found_from_the_customers_that_they_name():
    made = simulate("receivables", ["lapping:opportunist"], 30016, layout="no-receipts")
    assert named(made.book) == list(made.truth[0].parties)


def test_a_ring_among_the_busiest_customers_is_found_though_no_pair_of_them_grows_into_it():
    schemes = ["lapping", "kiting", "round-tripping", "cash-advance", "period-end"]
    made = simulate("journal", schemes, 21076, lines=250_000, months=12)
    [ring] = (each for each in made.truth if each.scheme == "lapping")
    assert named(made.book) == list(ring.parties)


def test_two_clerks_give_two_leads(honest):
    others = [f"Customer {number:03}" for number in (8, 19, 30, 41)]
    rows = Clerk(others, theft=41_877).lap(Clerk(VICTIMS).lap(honest)[0])[0]
    assert sorted(list(lead.parties) for lead in leads(ledger(rows))) == [VICTIMS, others]


@pytest.mark.parametrize("twin", [bank_fees, arrears])
def test_customers_who_always_hold_back_a_fee_do_not_hide_a_ring_or_join_it(honest, twin):
    rows = Clerk(VICTIMS).lap(honest)[0]
    twin(rows, np.random.default_rng(4))
    assert named(ledger(rows, without=BARE)) == VICTIMS


def test_every_set_of_a_quiet_days_credits_is_listed_with_its_sum():
    amounts = [100, 230, 475, 990, 2110]
    rows = [row(START, "payment", f"C{at % 3}", cents, None) for at, cents in enumerate(amounts)]
    [books] = unify([ledger(rows)], Engagement())
    paid = payments_of(books, settlement(books))
    groups = credit_sets(paid, paid.is_customer, 100)
    every = {CENT * sum(some) for size in range(1, 6) for some in combinations(amounts, size)}
    assert set(groups.amount) == every
    group, piece = groups.members(np.arange(len(groups.amount)))
    assert np.bincount(group, paid.amount[piece]).tolist() == groups.amount.tolist()


def rents(swaps, since=4, by_name=False, at_random=0):
    """Forty tenants pay one rent by numbered cheque. In time, some are credited with the next one's."""
    rng, rows = np.random.default_rng(0), []
    numbers = rng.choice(90, 40, replace=False) * 1000 + np.arange(12)[:, None] * 5 + 1000
    numbers[:, 40 - at_random :] = rng.integers(numbers[0, 0], numbers[0, 0] + 150, (12, at_random))
    for month, tenant in np.ndindex(12, 40):
        day, name = START + 30 * month, f"Tenant {tenant}"
        rows.append(row(day, "invoice", name, 90_000, f"{month}/{tenant}"))
        owner, billed = tenant, month
        if month >= since and tenant < swaps:
            owner, billed = (tenant - 1) % swaps, month - (tenant == 0)
        if (owner, billed) != (swaps - 1, since - 1):
            paid = row(day + 1 + tenant % 20, "payment", f"Tenant {owner}", 90_000, f"{billed}/{owner}")
            rows.append(paid | ({"payer": name} if by_name else {"receipt": str(numbers[month, tenant])}))
    return ledger(rows)


def test_whole_cheques_swapped_among_equal_bills_show_by_their_numbers():
    [lead] = leads(rents(swaps=5))
    assert (lead.form, lead.parties) == ("whole-cheques", tuple(f"Tenant {n}" for n in range(5)))
    assert leads(rents(swaps=0)) == []


def test_payers_whose_numbers_keep_no_order_are_not_drawn_into_a_ring():
    [lead] = leads(rents(swaps=5, at_random=4))
    assert lead.parties == tuple(f"Tenant {n}" for n in range(5))


def test_one_slip_in_a_payers_name_does_not_mute_the_cheque_numbers():
    def weight(book):
        [lead] = leads(book)
        return sum(term.weight for term in lead.terms)

    book = rents(swaps=5)
    slip = pl.when(pl.col("party") == "Tenant 30", pl.col("reference") == "2/30").then(pl.lit("Tenant 31"))
    slipped = replace(book, records=conform(book.records.with_columns(payer=slip), book.kind))
    assert weight(slipped) > 0.5 * weight(book)


def estates(swaps):
    """Forty estates, each with a clerk, of whom the first passes rents on. Cheque numbers overlap."""
    rng, rows = np.random.default_rng(0), []
    for estate, tenant in np.ndindex(40, 30):
        numbers = rng.integers(1000, 2000) + np.cumsum(rng.integers(1, 4, 12))
        for month in range(12):
            day, owner, billed = START + 30 * month, tenant, month
            rows.append(row(day, "invoice", f"Tenant {estate}/{tenant}", 90_000, f"{month}/{tenant}"))
            if not estate and month >= 5 and tenant < swaps:
                owner, billed = (tenant - 1) % swaps, month - (tenant == 0)
            if estate or (owner, billed) != (swaps - 1, 4) or not swaps:
                paid = (
                    day + 1 + tenant % 20,
                    "payment",
                    f"Tenant {estate}/{owner}",
                    90_000,
                    f"{billed}/{owner}",
                )
                rows.append(row(*paid, str(numbers[month]), f"clerk {estate}"))
    return ledger(rows)


def test_one_clerks_scheme_among_many_divisions_is_traced_at_her_own_desk():
    found, victims = set(named(estates(swaps=18))), {f"Tenant 0/{tenant}" for tenant in range(18)}
    assert len(found & victims) >= 15
    assert len(found - victims) <= 1
    assert named(estates(swaps=0)) == []


def test_whole_cheques_swapped_from_the_start_show_by_their_payers():
    assert named(rents(swaps=5, since=1, by_name=True)) == [f"Tenant {n}" for n in range(5)]
    assert named(rents(swaps=0, by_name=True)) == []


def test_a_short_run_of_swapped_cheques_shows_as_one_chain():
    [lead] = leads(rents(swaps=3, since=9, by_name=True))
    assert lead.parties == ("Tenant 0", "Tenant 1", "Tenant 2")
    assert lead.terms[0].name == "A shortfall that passes on"


def statement(rows, delay):
    """Bank each payment by itself, some days after it was posted."""
    paid = [each for each in rows if each["type"] == "payment"]
    lines = [{"date": each["date"] + delay(each["date"] - START), "amount": -each["amount"]} for each in paid]
    frame = (
        pl.DataFrame(lines)
        .with_row_index("line", 2)
        .with_columns(file=pl.lit("bank.csv"), account=pl.lit("1"))
    )
    return Book(Kind.BANK, conform(frame, Kind.BANK))


@pytest.mark.parametrize(
    ("delay", "forms"),
    [
        (lambda day: 1 + max(day - 200, 0) // 8, ["deposits-held"]),
        (lambda day: -(max(day - 200, 0) // 8), ["cheques-for-cash"]),
        (lambda day: 7 - day % 7, []),  # banked once a week
        (lambda day: 1 if day < 200 else 7 - day % 7, []),  # and only from mid-year
        (lambda day: 30 - day % 30, []),  # once a month, all year
        (lambda day: 222 - day if 200 <= day < 222 else 1, []),  # a holiday
    ],
)
def test_only_a_lasting_spell_of_late_banking_is_a_finding(honest, delay, forms):
    bank = statement(honest, delay)
    found = leads(ledger(honest), bank)
    assert [lead.form for lead in found] == forms
    for lead in found:
        figures = SCHEME.measure(lead.schedule).figures
        story = SCHEME.forms[lead.form].story.format(first="", last="", **figures)
        assert f" {bank.records['account'][0] or 'Bank'} a week or more" in story


@pytest.mark.parametrize(
    "steals", [lambda turn: turn < 8, lambda turn: turn % 5 == 0], ids=["at the start", "as it goes"]
)
def test_in_a_listing_invoices_that_wait_in_one_queue_name_their_customers(steals):
    honest = listing(1)
    rows = queued(honest, VICTIMS, steals)
    [lead] = leads(ledger(rows))
    assert (lead.form, list(lead.parties)) == ("whole-invoices", VICTIMS)
    assert [lead] == leads(Book(Kind.RECEIVABLES, ledger(rows).records.reverse()))
    missing = sum(each["amount"] for each in rows) - sum(each["amount"] for each in honest)
    assert 0.7 < SCHEME.measure(lead.schedule).amount / missing < 2


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "delay",
    [
        lambda day, _: max(day - 180, 0) // 5,
        lambda day, _: 20 * (day > 180),
        lambda day, wait: -(day + wait) % 14 * (day > 180),
        lambda day, wait: -(day + wait) % 30 * (day > 180),
        lambda day, wait: (250 - day - wait + day % 4) * (210 < day + wait < 250),
    ],
    ids=["slump", "longer terms", "fortnightly run", "monthly run", "holiday"],
)
def test_in_a_listing_customers_who_are_honestly_late_together_give_no_finding(delay, seed):
    assert named(ledger(listing(seed, dict.fromkeys(VICTIMS, delay)))) == []


def test_in_a_listing_a_mistyped_year_does_not_hide_the_backlog():
    rows = queued(listing(1), VICTIMS, lambda turn: turn < 8)
    rows += [
        row(START + 36_500 + day, kind, VICTIMS[0], 777, "X")
        for day, kind in ((0, "invoice"), (30, "payment"))
    ]
    assert named(ledger(rows)) == VICTIMS


def test_the_order_of_rows_changes_nothing(honest):
    book = ledger(Clerk(VICTIMS, top_ups=0.3).lap(honest)[0], without=BARE)
    shuffled = Book(book.kind, book.records.sample(fraction=1, shuffle=True, seed=0))
    assert leads(book) == leads(shuffled) != []


def test_one_customer_cannot_show_lapping():
    with pytest.raises(CannotTestError, match="fewer than two customers"):
        leads(ledger([row(START, kind, "A", 100, "1") for kind in ("invoice", "payment")]))


def test_tiny_and_erratic_books_get_a_defined_result():
    rng, tested = np.random.default_rng(0), 0
    for _ in range(30):
        rows = [
            row(
                START + rng.integers(40),
                str(rng.choice(["invoice", "payment", "payment", "credit"])),
                f"C{rng.integers(3)}",
                rng.choice([0, 1, -100, 100, 200, 300, 10**12]),
                rng.choice([None, "1", "2"]),
                rng.choice([None, "R11", "R12"]),
            )
            for _ in range(rng.integers(3, 25))
        ]
        try:
            assert named(ledger(rows)) == []
            tested += 1
        except CannotTestError:
            continue
    assert tested > 15


def test_a_customers_own_account_keeps_its_lines_in_an_entry_that_names_another(honest):
    book = journal(Clerk(VICTIMS).lap(honest)[0])
    party = pl.when(pl.col("account") == VICTIMS[0]).then("account")
    assert named(Book(book.kind, book.records.with_columns(party=party))) == VICTIMS


def test_every_customer_on_a_chain_is_named_among_thousands():
    rows, names = [], [f"Tenant {n:04}" for n in range(2000)]
    for month in range(8):
        for at, name in enumerate(names):
            day = START + 30 * month + at % 30
            credited = names[(at - 1) % 30] if at < 30 and month in (3, 4) else name
            rows += [
                row(day - 5, "invoice", name, 9900, None),
                row(day, "payment", credited, 9900, None) | {"payer": name},
            ]
    assert named(ledger(rows)) == names[:30]


def test_a_shortfall_that_passes_through_many_one_off_payers_is_found():
    rng, rows, hole, victims = np.random.default_rng(0), [], None, set()
    for number, cents in enumerate(rng.integers(300_000, 900_000, 700).tolist()):
        day, name = START + number, f"Family {number:03}"
        rows.append(row(day, "invoice", name, cents, str(number)))
        if 300 <= number < 500 and number % 4 == 0:
            rows += [row(day + 20, "payment", hole[0], hole[1], hole[2])] if hole else []
            owed = hole[1] if hole and number % 12 else 150_000 + 137 * number
            rows.append(row(day + 20, "payment", name, cents - owed, str(number)))
            hole = (name, owed, str(number))
            victims.add(name)
        else:
            rows.append(row(day + 20, "payment", name, cents, str(number)))
    assert len(victims.intersection(named(ledger(rows, without=("receipt",))))) > 40


def test_swaps_are_found_though_many_of_the_diverted_cheques_cannot_be_traced():
    rng, rows = np.random.default_rng(0), []
    for month in range(40):
        owners = np.r_[rng.permutation(15) if month >= 12 else np.arange(15), 15:60]
        for tenant, owner in enumerate(owners.tolist()):
            day, number = START + 30 * month, 1000 * (tenant + 1) + 5 * month
            if owner != tenant and rng.random() < 0.7:
                number = 500_000 + 4_000 * len(rows)  # from a cheque book that is seen nowhere else
            rows.append(row(day, "invoice", f"Tenant {owner}", 90_000, f"{month}/{owner}"))
            paid = ("payment", f"Tenant {owner}", 90_000, f"{month}/{owner}", str(number))
            rows.append(row(day + 1 + tenant % 20, *paid))
    assert named(ledger(rows)) == sorted(f"Tenant {n}" for n in range(15))


def test_a_sum_that_a_price_list_has_given_once_is_likelier_than_a_free_one():
    rng = np.random.default_rng(0)
    items = rng.integers(1_000, 90_000, 25) * CENT
    listed, later = (rng.choice(items, (2_000, 3)).sum(axis=1) for _ in range(2))
    values, counts = np.unique(listed, return_counts=True)
    rare = values[counts == 1]
    seen = np.isin(later, rare).mean() / len(rare)
    assert splits._as_billed(rare, np.sort(listed)) == pytest.approx(seen, rel=0.3)
    free = np.sort(rng.integers(1_000, 9_000_000, 2_000)) * CENT
    assert np.median(splits._as_billed(free, free)) < seen / 100
