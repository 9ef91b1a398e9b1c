"""The focus list and its sample, related parties' schedules, and changes since the baseline."""

from datetime import date, timedelta
from decimal import Decimal
from functools import cache

import numpy as np
import polars as pl
import pytest

import ledgertrace as lt
from ledgertrace.books.money import to_decimal
from ledgertrace.evidence.baseline import baseline_changes
from ledgertrace.evidence.focus.peers import transition_shares
from ledgertrace.evidence.focus.sample import draw_sample
from ledgertrace.evidence.related import related_parties
from ledgertrace.flows.unify import unify
from ledgertrace.schemes.focus import focus_list
from tests.postings import (
    BILL,
    PAYMENT,
    RECEIPT,
    SALE,
    SPEND,
    START,
    books,
    frame,
    monthly,
    series,
    settings,
    trading,
)

HONEST = trading()
RENT = monthly([(1, "Landlord", *SPEND, 40_000.0)])
UTILITIES = monthly([(5, f"Utility {n}", *SPEND, 90.0 + n) for n in range(6)])
RISING = [(START + timedelta(70 + 24 * n), "Yew", *SPEND, 1500.0 + 230.5 * n) for n in range(12)]
TWICE = [(day + timedelta(12), *rest) for day, *rest in HONEST if rest[:3] == ["Supplier 7", *PAYMENT]][:4]
QUARTERLY = [(date(2025, month, 29), None, "Unbilled", "Sales", 9e4 + month) for month in (3, 6, 9, 12)]
WEEKENDS = [
    (date(2025, 1, 11) + timedelta(35 * n), f"Customer {n}", *SALE, 9e3 + n, "boss") for n in range(9)
]
FIRST_HALF = {"start": START, "end": date(2025, 6, 30)}


def listed(entries, **chosen):
    return focus_list(books(entries, **chosen).ledgers)


@cache
def everything():
    return listed(HONEST + RENT + RISING + TWICE + QUARTERLY)


@pytest.mark.parametrize(
    ("subject", "kind", "planted", "words"),
    [
        ("Yew", "party", RISING, "went from 1,500.00 to 4,035.50"),
        ("Supplier 7", "party", TWICE, "repeated an earlier one"),
        ("Unbilled", "account", QUARTERLY, "last week of 4 of 4 quarters"),
    ],
)
def test_what_stands_out_is_listed_with_its_rows(subject, kind, planted, words):
    (item,) = (item for item in everything()[:10] if item.subject == subject)
    assert (item.kind, item.basis, words in item.reason) == (kind, "peers", True)
    assert len(set(item.rows["date"]) & {day for day, *_ in planted}) == len(planted)
    assert item.amount == to_decimal(item.rows["amount"].abs().sum())
    assert item.transitions[0].share > 2 * item.transitions[0].usual_share


def item_of(focus, subject):
    (item,) = (item for item in focus if item.subject == subject)
    assert item.amount == to_decimal(item.rows["amount"].abs().sum())
    return item


def test_entries_at_every_month_end_do_not_bunch_at_quarter_ends():
    accruals = monthly([(27, None, "Fees", "Accrued", 9e4)])
    assert not [item for item in listed(HONEST + accruals) if item.kind != "party" and "week" in item.reason]


def test_the_weeks_follow_the_financial_year():
    late = [(day + timedelta(33), *rest) for day, *rest in QUARTERLY[:3]]
    assert (
        "first week of 3 of 3" in item_of(listed(HONEST + late, fiscal_year_end="01-31"), "Unbilled").reason
    )


@pytest.mark.parametrize(
    ("first", "days", "words"),
    [
        (200, 160, "It changed on 20 July 2025"),
        (100, 120, "It changed from 11 April 2025 to 8 August 2025"),
        (0, 150, "It changed after 29 May 2025"),
    ],
)
def test_a_change_in_an_accounts_chain_is_dated_with_its_rows(first, days, words):
    lent = [
        (START + timedelta(first + n), None, "Affiliates", "Bank", 5e3 + 7.3 * (n % 9)) for n in range(days)
    ]
    item = item_of(listed(HONEST + lent + [(START, None, "Bank", "Affiliates", 1.0)]), "Bank")
    assert (item.basis, item.reason.startswith(words)) == ("past", True)
    assert item.rows.height == pytest.approx(days, abs=1)
    assert item.transitions[0].after == "payment charged to loans made"
    assert item.transitions[0].share > 0.1 > item.transitions[0].usual_share


def test_an_entry_that_a_user_never_otherwise_makes_is_out_of_character():
    other = [(START + timedelta(n), None, "Wages", "Bank", 50.0 + n % 7, "payroll") for n in range(300)]
    odd = (date(2025, 8, 6), None, "Wages", "Bank", 55.5)
    item = item_of(listed([*HONEST, *other, odd]), "clerk")
    assert "on 6 August 2025 is out of character" in item.reason
    assert item.rows["date"].to_list() == [odd[0]]


def paid_after(name, first_step, second_step, waits):
    days = [START + timedelta(3 + 17 * n) for n in range(len(waits))]
    amounts = np.random.default_rng(len(name)).uniform(5000, 9000, len(waits)).round(2).tolist()
    return [
        entry
        for day, wait, amount in zip(days, waits, amounts, strict=True)
        for entry in ((day, name, *first_step, amount), (day + timedelta(wait), name, *second_step, amount))
    ]


def test_waits_unlike_the_peers_or_the_past_are_listed():
    quick = paid_after("Quick", BILL, PAYMENT, [2, 4] * 8)
    slowed = paid_after("Slowed", SALE, RECEIPT, [14, 16] * 4 + [68, 72] * 4)
    focus = listed(HONEST + quick + slowed)
    assert "Its 16 bills were paid after 3 days on average" in item_of(focus, "Quick").reason
    assert item_of(focus, "Slowed").reason == (
        "Its 8 invoices since 20 May 2025 were paid after 70 days on average, against 15 before."
    )
    assert item_of(focus, "Slowed").rows["date"].min() == date(2025, 5, 20)


def test_terms_that_a_whole_trade_shares_single_out_nobody():
    trade = [entry for n in range(10) for entry in paid_after(f"Grain {'x' * n}", BILL, PAYMENT, [2, 4] * 8)]
    assert not [item for item in listed(HONEST + trade) if "Grain" in item.name and "paid" in item.reason]


@pytest.mark.parametrize("withheld", [0, 25])
@pytest.mark.parametrize("months_missing", [(), (2, 3)])
def test_a_difference_from_the_bank_is_listed_only_if_it_drifts(withheld, months_missing):
    cash = sorted(entry for entry in HONEST if "Bank" in entry[2:4])
    missing = [entry for entry in cash if entry[2] == "Bank"][::12][:withheld]
    banked = [entry for entry in cash if entry not in missing]
    statement = pl.DataFrame(
        {
            "Date": [entry[0] + timedelta(2) for entry in banked],
            "Description": [entry[1] for entry in banked],
            "Amount": [entry[4] if entry[2] == "Bank" else -entry[4] for entry in banked],
        }
    ).with_columns(Balance=pl.col("Amount").cum_sum().round(2))
    is_first_year = pl.col("Date").dt.year() == cash[0][0].year
    statement = statement.filter(~(is_first_year & pl.col("Date").dt.month().is_in(months_missing)))
    table = frame(HONEST)
    focus = focus_list(lt.read(table, statement, engagement=settings(table)).ledgers)
    drifts = [item for item in focus if "drifted up against the bank's" in item.reason]
    assert [item.subject for item in drifts] == ["Bank"] * bool(withheld)
    cited = {entry[0] for entry in missing[1:-5] if not months_missing or entry[0].month > months_missing[-1]}
    assert all(cited <= set(item.rows["date"]) for item in drifts)


def test_a_series_with_a_steady_spell_is_listed_with_its_dates():
    returns = np.random.default_rng(2).normal(0.005, 0.03, (6, 120))
    returns[4, 40:80] = 0.005 + (returns[4, 40:80] - 0.005) / 8
    book = series({f"Fund {n}": own for n, own in enumerate(returns)}, 120)
    first = focus_list(unify([book], lt.Engagement()))[0]
    assert (first.subject, "unusually steady" in first.reason) == ("Fund 4", True)
    assert (first.rows["line"].min(), first.rows["line"].max()) == pytest.approx((42, 81), abs=4)


def test_rent_is_not_listed_however_large():
    assert "Landlord" not in [item.subject for item in listed(HONEST + RENT + UTILITIES)]


@pytest.mark.parametrize("merchant", ["Shop 3", "Jeweller"])
def test_a_card_charge_fifty_times_the_next_largest_comes_first(merchant):
    random = np.random.default_rng(0)
    amounts = random.lognormal(4, 1, 600).round(2)
    charges = pl.DataFrame(
        {
            "Date": [START + timedelta(day) for day in random.integers(90, size=601).tolist()],
            "Merchant": [f"Shop {n}" for n in random.integers(150, size=600)] + [merchant],
            "Amount": -np.append(amounts, round(50 * amounts.max(), 2)),
        }
    )
    first = focus_list(lt.read(charges).ledgers)[0]
    assert (first.subject, first.rows["line"].to_list()) == (merchant, [602])


def test_a_user_is_listed_for_what_no_one_party_shows():
    weekdays = [entry for entry in HONEST if entry[0].weekday() < 5]
    first = listed(weekdays + WEEKENDS)[0]
    assert (first.kind, first.subject, "weekend" in first.reason) == ("user", "boss", True)


def test_the_list_does_not_depend_on_the_order_of_rows():
    assert listed((HONEST + RENT + RISING + TWICE + QUARTERLY)[::-1]) == everything()


def test_the_parties_of_a_finding_come_first_and_are_marked():
    random, day, turns = np.random.default_rng(1), START, []
    for name in ("Ash", "Birch", "Cedar") * 20:
        day += timedelta(int(random.integers(1, 10)))
        turns.append((day, name, *SPEND, round(random.lognormal(7, 1), 2)))
    table = frame(HONEST + turns)
    done = lt.scan(table, engagement=settings(table), sensitivity=False)
    first = done.results.focus[:3]
    assert {(item.subject, item.finding) for item in first} == {
        (name, done.findings[0].id) for name in ("Ash", "Birch", "Cedar")
    }
    assert all(set(item.rows["party"]) == {item.subject} for item in first)
    assert done.sample(4).rows.height == 4


def test_an_entity_with_a_chain_of_its_own_leads_a_list_of_events():
    states = np.random.default_rng(0).choice(list("abcde"), (30, 60))
    states[17] = list("ace") * 20
    events = {"entity": np.repeat([f"E{n}" for n in range(30)], 60), "step": np.tile(range(60), 30)}
    first = focus_list(lt.read(pl.DataFrame(events | {"state": states.ravel()})).ledgers)[0]
    assert (first.subject, first.amount, first.transitions[0].share) == ("E17", 0, 1)


def test_a_change_in_dated_events_is_found_whatever_the_order_of_rows():
    random = np.random.default_rng(0)
    states = random.choice(list("abcd"), (8, 400))
    states[3, 200:] = random.choice(list("abcde"), 200, p=[0.1, 0.1, 0.1, 0.1, 0.6])
    events = pl.DataFrame(
        {
            "entity": np.repeat([f"E{n}" for n in range(8)], 400),
            "date": [START + timedelta(n // 2) for n in range(400)] * 8,
            "state": states.ravel(),
        }
    )
    first, again = (focus_list(lt.read(rows).ledgers)[0] for rows in (events, events.reverse()))
    assert (first.subject, "It changed on 11 April 2025" in first.reason) == ("E3", True)
    assert first == again


def test_transition_shares_add_up_for_each_state():
    shares = transition_shares(everything()[0].ledger, "party", "Supplier 7")
    assert shares.group_by("before").agg(pl.sum("share"))["share"].to_numpy() == pytest.approx(1)
    assert shares["count"].sum() == sum(entry[1] == "Supplier 7" for entry in HONEST + TWICE) - 1


def test_a_sample_is_repeatable_and_takes_rows_in_proportion_to_money():
    focus = everything()[:4]
    whole, samples = draw_sample(focus, 10_000).rows, [draw_sample(focus, 12, seed) for seed in range(30)]
    assert samples[3].rows.equals(draw_sample(focus, 12, 3).rows)
    assert "seed 3" in samples[3].statement
    assert all(sample.rows["line"].n_unique() == 12 for sample in samples)
    drawn = pl.concat(sample.rows for sample in samples)
    assert drawn.filter(subject="Unbilled")["selection"].to_list() == ["At least the interval"] * 4 * 30
    rest, taken = (rows.filter(pl.col("subject") != "Unbilled")["amount"] for rows in (whole, drawn))
    assert taken.mean() > 1.1 * rest.mean()


def test_samples_of_nothing_and_bad_settings():
    assert draw_sample([]).size == 0
    assert draw_sample(everything(), 7, method="random").rows["selection"].to_list() == ["Random"] * 7
    for options in ({"size": 0}, {"seed": -1}, {"method": "haphazard"}):
        with pytest.raises(lt.InputError):
            draw_sample(everything(), **options)


def test_a_related_party_has_its_whole_schedule():
    dealings = [
        (date(2025, 2, 3), "Sister", *SALE, 900.0),
        (date(2025, 3, 3), "Sister", "Affiliates", "Bank", 5000.0),
        (date(2025, 4, 3), "Sister", *RECEIPT, 700.0),
        (date(2025, 5, 5), "Sister", *BILL, 50.0),
    ]
    absent, sister = related_parties(books(HONEST + dealings, related_parties=["Sister", "Nobody"]).ledgers)
    assert (sister.received, sister.paid, sister.sales, sister.costs) == (700, 5000, 900, 50)
    assert (sister.closing_balance, sister.peak_balance, sister.schedule.height) == (5150, 5900, 8)
    assert (absent.name, absent.schedule.height) == ("Nobody", 0)


def test_flows_that_are_new_gone_or_larger_are_ranked_by_money():
    def fees(name, before, after):
        months = monthly([(9, name, *SPEND)])
        return [(*entry, amount) for entry in months if (amount := before if entry[0].month <= 6 else after)]

    entries = fees("New", 0, 9000.0) + fees("Gone", 7000.0, 0) + fees("Grown", 1000.0, 3000.0)
    read = books(entries + fees("Same", 8000.0, 8000.0) + HONEST, baseline=FIRST_HALF)
    (compared,) = baseline_changes(read.ledgers)
    own = [change for change in compared.changes if change.source == "Bank" and change.target == "Fees"]
    assert [(c.subject, c.status, c.amount, c.rows.height) for c in own] == [
        ("New", "new", 54_000, 6),
        ("Gone", "gone", 0, 6),
        ("Grown", "larger", 18_000, 6),
    ]
    assert own[2].expected == (Decimal(6000) * 184 / 181).quantize(Decimal("0.01"))
    bases = {item.subject: item.basis for item in focus_list(read.ledgers)}
    assert (bases["New"], bases["Grown"], "Same" in bases) == ("baseline", "baseline", False)


def test_a_baseline_outside_the_books_is_reported_and_none_is_not():
    (compared,) = baseline_changes(books(RENT, baseline={"start": "2020-01-01", "end": "2020-12-31"}).ledgers)
    assert compared.statement.startswith("Nothing was compared")
    assert baseline_changes(books(RENT).ledgers) == []
