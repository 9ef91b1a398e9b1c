from dataclasses import replace
from datetime import date
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import UNIT
from ledgertrace.flows.calendar import calendars
from ledgertrace.flows.unify import unify
from ledgertrace.matching.lines import Lines
from ledgertrace.schemes.period_end import SCHEME, parking
from ledgertrace.schemes.period_end.timing import size_factor
from ledgertrace.simulate import PLANTERS, Host, plant
from tests.schemes.closing_books import (
    FIRST,
    MONTHS,
    QUARTERS,
    examined,
    journal,
    on,
    primary,
    profit,
    sale,
    series,
    trading,
)
from tests.schemes.trip_books import subledger


def parked(ends=QUARTERS, stand_ins=("North", "South")):
    entries = [(on(FIRST, 3), "Parent", "Affiliates", "Bank", 500_000)]
    for turn, end in enumerate(ends):
        debt = 400_000 + 1_111 * turn
        entries += [
            (on(end, -3), "Parent", "Bank", "Affiliates", debt),
            (on(end, 4), "Parent", "Affiliates", "Bank", debt),
        ]
        for name in stand_ins[turn % 2 :][:1]:
            entries += [(on(end, -4), name, "Notes", "Bank", debt), (on(end, 5), name, "Bank", "Notes", debt)]
    return entries


def repos(sold="Stock", bought="Stock"):
    return [
        leg
        for end in QUARTERS
        for leg in (
            (on(end, -2), "Dealer", "Bank", sold, 90_000 + 1_000 * end.month),
            (on(end, 6), "Dealer", bought, "Bank", 90_400 + 1_000 * end.month),
        )
    ]


def stuffed(share=0.8, ends=QUARTERS[:-1]):
    return [
        leg
        for end in ends
        for name, amount in (("Customer 11", 40_000 + end.month), ("Customer 12", 30_000 + end.month))
        for leg in (
            (on(end, -2), name, "Debtors", "Sales", amount),
            (on(end, 20), name, "Returns", "Debtors", amount * share),
        )
    ]


def held():
    return [
        leg for end in QUARTERS[:-1] for leg in sale(on(end, -1), "Customer 13", 25_000 + end.month, 110, 70)
    ]


def accrued(ends=QUARTERS):
    return [(end, None, "Unbilled", "Sales", 30_000 + 2_500 * turn) for turn, end in enumerate(ends)]


def rolled():
    levels = [(end, 20_000 * (turn + 1)) for turn, end in enumerate(QUARTERS)]
    return [
        leg
        for end, level in levels
        for leg in ((end, None, "Unbilled", "Sales", level), (on(end, 1), None, "Sales", "Unbilled", level))
    ]


def top_sides():
    return [
        (end, None, ("Plant", "Fittings")[n % 2], "Fees", 3_000 + 37 * n)
        for end in QUARTERS
        for n in range(20)
    ]


def raided():
    surplus = 0.9 * (profit(QUARTERS) - profit(QUARTERS).mean())
    return [
        (end, None, "Warranty costs", "Reserve", amount)
        for end, amount in zip(QUARTERS, surplus, strict=True)
    ]


FORMS = {
    "parked": (parked, ("parked-debt", "North", "Parent", "South")),
    "parked with no stand-in": (lambda: parked(stand_ins=()), ("parked-debt", "Parent")),
    "parked at four dates": (lambda: parked(QUARTERS[:4]), ("parked-debt", "North", "Parent", "South")),
    "parked at month ends": (lambda: parked(MONTHS[12:]), ("parked-debt", "North", "Parent", "South")),
    "repo of stock": (repos, ("repo", "Dealer")),
    "repo through revenue": (lambda: repos("Sales", "Purchases"), ("repo", "Dealer")),
    "stuffing": (stuffed, ("sales-reversed", "Customer 11", "Customer 12")),
    "bill and hold": (held, ("bill-and-hold", "Customer 13")),
    "accruals": (accrued, ("unsettled-accruals", "Unbilled")),
    "accruals at four dates": (lambda: accrued(QUARTERS[4:]), ("unsettled-accruals", "Unbilled")),
    "accruals rolled forward": (rolled, ("unsettled-accruals", "Unbilled")),
    "costs never paid": (
        lambda: [(end, None, "Fees", "Accrued fees", 50_000 + end.month) for end in QUARTERS],
        ("unsettled-accruals", "Accrued fees"),
    ),
    "top-side": (top_sides, ("top-side", "Fittings", "Plant")),
    "reserve": (raided, ("reserves", "Reserve")),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_is_found_and_its_schedule_ties_to_its_rows(name):
    entries, expected = FORMS[name]
    found = examined(journal(entries()))
    assert primary(found) == [expected]
    (finding,) = found.findings
    amounts = dict(finding.rows.select("id", "amount").iter_rows())
    for step in finding.schedule:
        assert step.role in SCHEME.wording.roles
        assert abs(sum(amounts[row] for row in step.rows)) == step.amount > 0
    figures = {**finding.measures.figures, "parties": "", "first": "", "last": "", "amount": ""}
    assert "{" not in SCHEME.forms[finding.form].story.format_map(figures)


def test_every_form_is_covered_here_and_can_be_planted():
    assert (
        {expected[0] for _, expected in FORMS.values()}
        == set(SCHEME.forms)
        == set(PLANTERS["period-end"].ladders)
    )


@pytest.mark.parametrize("form", SCHEME.forms)
def test_each_planted_form_is_found(form):
    host = Host(journal([]), seed=1)
    truth = plant(host, f"period-end:{PLANTERS['period-end'].ladders[form].variant}")
    assert primary(examined(host.book())) == [(form, *truth.parties)]


def test_the_schedule_sets_the_reported_balance_beside_the_average_one():
    (finding,) = examined(journal(parked())).findings
    step = next(step for step in finding.schedule if step.role == "pay-down" and step.group == 2)
    # In the second quarter, 100,000 was owed for 3 days, 500,000 for 84 and 98,889 for 4.
    assert step.details["Reporting date"] == date(2024, 6, 30)
    assert step.details["Reported balance"] == 98_889 * UNIT
    assert step.details["Average balance"] / UNIT == pytest.approx(
        (300_000 + 42e6 + 4 * 98_889) / 91, abs=0.01
    )
    assert finding.measures.running["Effect on the period"][finding.schedule.index(step)] == 401_111 * UNIT
    assert finding.amount == 407_777
    assert finding.measures.curves[-1].marks == tuple(QUARTERS)


@pytest.mark.parametrize(
    ("entries", "amount"), [(accrued(), 310_000), (rolled(), 160_000), (stuffed(), Decimal("392076.80"))]
)
def test_the_amount_is_what_was_put_through_profit(entries, amount):
    assert examined(journal(entries)).findings[0].amount == amount


def reversing(ends, debit, credit, party=None):
    legs = (
        (
            (end, party, debit, credit, 9_000 + end.month),
            (on(end, 1), party, credit, debit, 9_000 + end.month),
        )
        for end in ends
    )
    return [leg for pair in legs for leg in pair]


def over_the_date(debit, credit):
    legs = (
        ((on(end, -3), "Lender", debit, credit, 200_000), (on(end, 5), "Lender", credit, debit, 200_000))
        for end in QUARTERS
    )
    return [leg for pair in legs for leg in pair]


def test_an_honest_close_is_cleared_and_listed():
    entries = [
        *reversing(QUARTERS, "Unbilled", "Sales"),
        *reversing(MONTHS, "Fees", "Accrued fees"),
        *reversing(QUARTERS, "Term loan", "Revolver"),
        *[(end, None, "Fees", "Depreciation", 4_000) for end in QUARTERS],
        *[(end, None, "Bad debts", "Allowance", 2_000 + end.month) for end in QUARTERS],
        *[(end, "Owner", "Retainage", "Sales", 8_000 + end.month) for end in QUARTERS],
        *[leg for end in QUARTERS for leg in sale(end, "Owner", 72_000 + end.month, 40)],
        (on(FIRST, 2), "Borrower", "Notes", "Bank", 300_000),
        *[(end, "Borrower", "Unbilled", "Interest", 4_500) for end in QUARTERS],
    ]
    found = examined(journal(entries))
    assert not found.findings
    assert {routine.name for routine in found.routines} >= {
        "Reversing accruals",
        "Depreciation and allowances",
        "Progress bills and retainage",
        "Interest accrued on loans",
    }


def test_a_trifling_balance_is_no_stand_in_though_it_fits_within_the_rounding():
    entries = parked(stand_ins=())
    for turn, end in enumerate(QUARTERS):
        for name, lent, day in (
            ("North", 250_000, -5),
            ("Clerk", 90, -4),
            ("South", 150_000 + 1_111 * turn, -3),
        ):
            entries += [
                (on(end, day), name, "Notes", "Bank", lent),
                (on(end, 5), name, "Bank", "Notes", lent),
            ]
    assert [finding.parties for finding in examined(journal(entries)).findings] == [
        ("North", "Parent", "South")
    ]


def test_a_large_loan_does_not_pass_accrued_sales_off_as_interest():
    found = examined(journal([(on(FIRST, 2), "Borrower", "Notes", "Bank", 3_000_000), *accrued()]))
    assert [finding.parties for finding in found.findings] == [("Unbilled",)]
    assert "Interest accrued on loans" not in {routine.name for routine in found.routines}


def test_an_account_pays_no_more_for_the_search_as_unpaid_customers_multiply():
    def p_value(customers):
        unpaid = [
            (on(FIRST, 9 + number % 50 + 200 * turn), f"Debtor {number}", "Debtors", "Sales", 90_000 + number)
            for number in range(customers)
            for turn in range(2)
        ]
        return examined(journal([*accrued(QUARTERS[4:]), *unpaid])).findings[0].p_value

    assert p_value(150) < 2 * p_value(2)


def billed_monthly(amounts, paid):
    """A customer who is billed at the last month ends, and has `paid` so many of those bills."""
    bills = [
        sale(end, "Owner", amount, 40) for end, amount in zip(MONTHS[-len(amounts) :], amounts, strict=True)
    ]
    return [leg for turn, legs in enumerate(bills) for leg in legs[: 3 if turn < paid else 2]]


LOOK_ALIKES = {
    "slips reversed within days, whenever they are made": [
        (on(FIRST, 2 * turn + later), f"Buyer {turn}", *sides, 24_000 + 71 * turn, f"S{turn}")
        for turn in range(350)
        for later, sides in ((0, ("Debtors", "Sales")), (4, ("Sales", "Debtors")))
    ],
    "new jobs whose first bills are not yet due": [
        (end, f"Owner {job}", "Debtors", "Sales", 40_000 + 1_300 * job + 9_000 * turn, f"J{job}/{turn}")
        for job in range(6)
        for turn, end in enumerate(MONTHS[-2:])
    ],
    "a job that grows": billed_monthly(
        [9_100, 9_900, 7_300, 9_700, 8_400, 7_700, 150_000, 130_000, 90_000], 6
    ),
    "costs recharged and not yet due": [
        *billed_monthly([7_000 + 911 * turn for turn in range(12)], 10),
        (on(MONTHS[-1], -12), "Owner", "Debtors", "Creditors", 160_000),
    ],
    "an agent's fees, taken from the rents that it holds for landlords": [
        leg
        for end in MONTHS
        for n in range(8)
        for leg in (
            (on(end, -25), f"Tenant {n}", "Bank", "Deposits held", 20_000 + 900 * n + 310 * end.month),
            (end, f"Landlord {n}", "Deposits held", "Sales", 1_000 + 45 * n + 1_500 * (end.month % 4)),
            (on(end, 9), f"Landlord {n}", "Deposits held", "Bank", 16_000 + 800 * n),
        )
    ],
    "borrowers who pay each instalment just after it falls due": [
        leg
        for n in range(90)
        for end in MONTHS
        for leg in (
            (on(end, -1 - n % 28), f"Borrower {n}", "Affiliates", "Notes", 900 + 7 * n),
            (on(end, 2 - n % 28), f"Borrower {n}", "Bank", "Affiliates", 900 + 7 * n),
        )
    ],
    "late fees that are charged at month ends, and waived": [
        (on(end, later), "Customer 11", *sides, 15 + end.month, f"FC{end}")
        for end in MONTHS
        for later, sides in ((0, ("Debtors", "Sales")), (20, ("Returns", "Debtors")))
    ],
    "a revolver drawn": over_the_date("Bank", "Revolver"),
    "a revolver cleaned down": over_the_date("Revolver", "Bank"),
    "parking away from the dates": parked([on(end, -45) for end in QUARTERS]),
    "returns away from the dates": stuffed(ends=[on(end, -45) for end in QUARTERS]),
    "a single date": stuffed(ends=QUARTERS[3:4]),
    "peaks at quarter ends": [
        leg
        for end in QUARTERS
        for n in range(10, 20)
        for leg in sale(on(end, -n % 4 - 4), f"Customer {n}", 20_000 + n, 35)
    ],
    "accruals that are billed": [
        *accrued(),
        *[(on(day, 20), "Customer 14", "Debtors", "Unbilled", amount) for day, *_, amount in accrued()],
    ],
    "fees accrued, and paid once a year": [
        *[(end, None, "Fees", "Accrued fees", 10_000 + end.month) for end in QUARTERS],
        (on(QUARTERS[3], 60), "Auditor", "Accrued fees", "Bank", 40_030),
    ],
    "monthly recharges left on account": [
        (end, "Sister", "Affiliates", "Fees", 900 * end.month) for end in MONTHS
    ],
    "deferred income that is earned": [
        (FIRST, None, "Capital", "Deferred income", 320_000),
        *[(end, None, "Deferred income", "Sales", 39_000 + end.month) for end in QUARTERS],
    ],
    "revaluations both ways": [(end, None, "Plant", "Fees", (-1) ** end.month * 700) for end in QUARTERS],
    "an allowance trued up": [
        (end, None, "Bad debts", "Allowance", (-1) ** end.month * 900 + 50) for end in QUARTERS
    ],
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_look_alikes_are_quiet(name):
    assert not examined(journal(LOOK_ALIKES[name])).findings


@pytest.mark.parametrize("rest_is_paid", [True, False])
def test_a_return_in_several_unnumbered_credits_is_one_return(rest_is_paid):
    entries = []
    for end in QUARTERS[:-1]:
        entries += [(on(end, -2), "Customer 11", "Debtors", "Sales", 40_000 + end.month)]
        entries += [
            (on(end, 9 * part), "Customer 11", "Returns", "Debtors", 11_000 + part) for part in (1, 2, 3)
        ]
        entries += [(on(end, 55), "Customer 11", "Bank", "Debtors", 6_994 + end.month)] * rest_is_paid
    (finding,) = examined(journal(entries)).findings
    assert (finding.tier, finding.parties, finding.amount) == ("primary", ("Customer 11",), 7 * 33_006)


def test_accounts_stand_for_parties_where_there_are_none():
    assert primary(examined(journal(parked(), named=False))) == [("parked-debt", "Affiliates", "Notes")]


def test_an_account_of_unknown_class_is_judged_by_its_balance():
    entries = parked(stand_ins=()) + over_the_date("Bank", "Revolver")
    assert primary(examined(journal(entries, unknown=["Affiliates", "Revolver"]))) == [
        ("parked-debt", "Parent")
    ]


def test_a_stated_year_end_decides_the_reporting_dates():
    (finding,) = examined(journal(accrued(MONTHS[1::3])), fiscal_year_end="02-28").findings
    assert finding.measures.curves[-1].marks == tuple(MONTHS[1::3])


def test_a_sales_ledger_alone_shows_returned_sales():
    lines = journal(stuffed()).records.filter(account="Debtors")
    kinds = pl.when(pl.col("amount") > 0).then(pl.lit("invoice")).when(pl.col("reference").is_null())
    lines = lines.with_columns(type=kinds.then(pl.lit("credit")).otherwise(pl.lit("payment")))
    book = Book(Kind.RECEIVABLES, conform(lines, Kind.RECEIVABLES))
    assert primary(examined(book)) == [("sales-reversed", "Customer 11", "Customer 12")]


def test_the_order_of_rows_changes_nothing():
    book = journal(parked() + stuffed() + top_sides())
    shuffled = Book(book.kind, book.records.sample(fraction=1, shuffle=True, seed=1))
    first, second = (
        [(each.id, each.p_value, each.schedule) for each in examined(one).findings]
        for one in (book, shuffled)
    )
    assert len(first) == 3
    assert first == second


def test_balances_show_who_took_up_the_dips_and_what_never_came_down():
    noise, month = np.random.default_rng(0).uniform(900, 1100, (6, 48)), np.arange(48)
    at_quarter = month % 3 == 2
    columns = {
        "Parent": noise[0] + 5_000 * ~at_quarter,
        "North": noise[1] + 5_000 * at_quarter,
        "Unbilled work": noise[2] + 3_000 * np.cumsum(at_quarter),
        "Line of credit": 40 * noise[3] * ~at_quarter,
        "Seasonal": 90 * noise[4] * (month % 12 != 11),
        "Other": noise[5],
    }
    found = examined(series(columns))
    assert primary(found) == [("parked-debt", "North", "Parent"), ("unsettled-accruals", "Unbilled work")]
    assert "None" not in str([finding.measures.requests for finding in found.findings])
    assert [routine.parties for routine in found.routines] == [["Line of credit", "Seasonal"]]


def test_daily_balances_show_a_dip_of_some_days():
    days = np.datetime64("2005-01-01") + np.arange(740)
    near = np.abs(days[:, None] - np.arange("2005-04", "2007-02", 3, "M8[M]").astype("M8[D]")).min(axis=1)
    owed = np.random.default_rng(0).uniform(900, 1100, 740) + 8_000 * (near.astype(int) > 4)
    assert primary(examined(series({"Due from parent": owed}, "1d"))) == [("parked-debt", "Due from parent")]


def test_odds_for_size_average_one_over_many_subjects_and_favour_the_largest():
    among = np.sort(np.random.default_rng(0).lognormal(15, 1, 20_000).astype(np.int64))
    odds = size_factor(among, np.arange(len(among)), among, "sums").odds
    assert odds.mean() == pytest.approx(1, abs=0.01)
    assert odds[-1] > len(among) / 15


def supplies(party, typical):
    rng = np.random.default_rng(3)
    return [
        (on(FIRST, day), party, "Stock", "Bank", round(typical * rng.lognormal(0, 0.3), 2))
        for day in range(0, 730, 3)
    ]


def test_a_bonus_from_a_busy_supplier_is_not_bought_back_by_its_next_like_bill():
    bonuses = [(end, "Maker", "Debtors", "Sales", 80_000 + 1_000 * end.month) for end in QUARTERS]
    paid = [(on(end, 25), "Maker", "Bank", "Debtors", amount) for end, *_, amount in bonuses]
    assert primary(examined(journal(supplies("Maker", 90_000) + bonuses + paid))) == []


def test_repos_stand_out_from_a_dealers_smaller_supplies():
    assert primary(examined(journal(supplies("Dealer", 9_000) + repos()))) == [("repo", "Dealer")]


def test_an_agents_monthly_bills_park_no_debt():
    entries = []
    for end in MONTHS:
        for party, billed, paid in (("Early", 4, -6), ("Late", -3, 5)):
            entries += [
                (on(end, billed), party, "Debtors", "Creditors", 2110.70),
                (on(end, paid), party, "Bank", "Debtors", 2110.70),
            ]
    assert not examined(journal(entries)).findings


@pytest.mark.parametrize("seed", range(6))
def test_a_processors_monthly_fee_buys_back_none_of_its_payouts(seed):
    rng = np.random.default_rng(seed)
    sums = iter(rng.lognormal(8, 0.3, 800).round(2))
    entries = [(on(MONTHS[0], day), "Processor", "Bank", "Sales", next(sums)) for day in range(-30, 700)]
    entries += [(on(end, 2), "Processor", "Fees", "Bank", next(sums)) for end in MONTHS]
    assert not examined(journal(entries)).findings


def test_a_loan_that_each_months_house_sale_pays_off_is_no_false_accrual():
    entries = [
        (on(FIRST, 9), "Lender", "Bank", "Term loan", 6_000_000),
        (on(FIRST, 400), "Lender", "Term loan", "Bank", 6_000_000),
    ]
    for month, end in enumerate(MONTHS):
        entries.append((on(end, -20), "Lender", "Bank", "Term loan", loan := 100_000 + 37_919 * (month % 7)))
        entries += [(end, "Title Co", "Term loan", "Sales", loan), (end, "Title Co", "Bank", "Sales", 90_000)]
    apart = journal(entries)
    assert examined(apart).findings
    assert not examined(as_one_entry(apart, "Title Co")).findings


def test_one_batch_that_bounces_over_a_year_end_is_no_scheme_though_its_payers_pay_before_the_next():
    entries = []
    for number in range(15):
        patient, amount = f"Patient {number}", 1000 + 173.21 * number
        entries += [(on(end, -4), patient, "Bank", "Debtors", amount) for end in MONTHS[11::12]]
        entries.append((on(MONTHS[11], 3), patient, "Debtors", "Bank", amount))
    assert not primary(examined(journal(entries)))


def test_an_allowance_that_rises_and_then_falls_whatever_the_profit_is_an_estimate():
    changes = 40_000 + (profit(QUARTERS) - profit(QUARTERS).mean()) * np.repeat([-0.3, 0.3], 4)
    sides = 4 * [("Bad debts", "Allowance")] + 4 * [("Allowance", "Bad debts")]
    entries = [(end, None, *side, round(x, 2)) for end, side, x in zip(QUARTERS, sides, changes, strict=True)]
    assert not primary(examined(journal(entries)))


def as_one_entry(book, party):
    """Join a party's entries of each day."""
    first = pl.min("entry_id").over("date", "party")
    entry = pl.when(pl.col("party") == party).then(first).otherwise("entry_id")
    return replace(book, records=book.records.with_columns(entry_id=entry))


def test_a_repo_is_found_though_its_invoice_also_takes_the_goods_out_of_stock():
    entries = repos(sold="Sales")
    entries += [(day, name, "Purchases", "Stock", round(0.97 * x, 2)) for day, name, *_, x in entries[::2]]
    [finding] = examined(as_one_entry(journal(entries), "Dealer")).findings
    assert (finding.tier, finding.form, finding.amount) == ("primary", "repo", 102_000)


def test_sales_that_are_paid_in_time_less_a_deduction_are_not_held():
    entries = []
    for end in QUARTERS[:-1]:
        for n in range(11, 15):
            day, amount = on(end, 10 - n), 40_000 + 613 * n + end.month
            entries += sale(day, f"Customer {n}", amount, 30)[:2]
            entries.append((on(day, 30), f"Customer {n}", "Bank", "Debtors", round(amount * 0.8, 2)))
    assert not examined(journal(entries)).findings


def test_a_calendar_of_whole_weeks_is_read_off_the_depreciation():
    closes = [on(date(2023, 12, 30), days) for days in np.cumsum([28, 28, 35] * 8)]
    quarters = [on(day, 7) for day in closes[2:-1:3]]
    depreciation = [(on(day, 7), None, "Fees", "Depreciation", 900) for day in closes]
    assert primary(examined(journal(stuffed(ends=quarters) + depreciation))) == [
        ("sales-reversed", "Customer 11", "Customer 12")
    ]
    [ledger] = unify([journal(depreciation)], Engagement())
    assert set(quarters) <= set(calendars(ledger)[0].dates)


def test_bills_of_exchange_sent_in_for_collection_park_no_debt():
    entries = [
        leg
        for end in QUARTERS
        for leg in (
            (on(end, -1), "Drawee", "Retainage", "Debtors", 90_000 + 1_111 * end.month),
            (on(end, 5), "Drawee", "Bank", "Retainage", 90_000 + 1_111 * end.month),
            (on(end, 6), "Drawee", "Debtors", "Retainage", 91_000 + 1_111 * end.month),
        )
    ]
    assert not examined(journal(entries)).findings


def test_an_instalment_that_falls_due_restores_no_parked_debt():
    entries = []
    for end in QUARTERS:
        entries.append((on(end, -3), "Borrower", "Bank", "Debtors", 91_000 + end.month))
        entries.append((on(end, 2), "Borrower", "Debtors", "Notes", 90_000 + end.month))
        entries.append((on(end, 2), "Borrower", "Debtors", "Interest", 1_000))
    assert examined(journal(entries)).findings
    assert not examined(as_one_entry(journal(entries), "Borrower")).findings


def test_a_sales_ledger_alone_shows_a_debt_moved_to_others_over_the_dates():
    rows = [(day, party, x, "invoice") for day, party, debit, _, x, *_ in trading() if debit == "Debtors"]
    for turn, end in enumerate(QUARTERS[:-1]):
        for days, sign in ((-4, 1), (5, -1)):
            for party, way in ((f"Customer {11 + turn % 2}", sign), ("Parent", -sign)):
                kind = "invoice" if way > 0 else "credit"
                rows.append((on(end, days), party, way * (90_000 + 700 * turn), kind))
    found = primary(examined(subledger(Kind.RECEIVABLES, rows)))
    assert found == [("parked-debt", "Customer 11", "Customer 12", "Parent")]


def test_the_last_pushed_sales_are_no_sign_of_an_honest_habit_before_they_can_be_returned():
    entries = []
    for end in QUARTERS[3:]:
        for part in (1, 2, 3) if end == QUARTERS[-1] else (1, 2):
            amount, number = 3_000 * part + end.month, f"{end}/{part}"
            entries += [(on(end, -part), "Friend", "Debtors", "Sales", amount, number)]
            entries += [(on(end, 6 * part), "Friend", "Returns", "Debtors", amount, number)]
    assert primary(examined(journal(entries))) == [("sales-reversed", "Friend")]


def test_a_large_books_sample_does_not_make_the_parked_sum_look_common(monkeypatch):
    [ledger] = unify([journal([(FIRST, "Parent", "Affiliates", "Bank", 400_123.45)])], Engagement())
    ids = np.argsort(-ledger.movements["amount"].to_numpy(), kind="stable")[:1].tolist()
    lines = Lines(ledger, np.array(ids + [at for at in range(len(ledger.movements)) if at not in ids]))
    sums = {"date": lines.date[-1:] - 300, "amount": lines.amount[:1], "debit": np.array([True])}

    def chance():
        return parking._chance_of_stand_in(sums, lines, np.ones(1), np.array([True]))[0]

    whole = chance()
    monkeypatch.setattr(parking, "_SAMPLE", 300)
    assert chance() == pytest.approx(whole, rel=0.5)


@pytest.mark.parametrize(("days", "forms"), [(55, []), (90, ["bill-and-hold"])])
def test_a_prompt_payer_may_take_ordinary_terms_on_its_quarter_end_bills(days, forms):
    entries = [line for n in range(40) for line in sale(on(FIRST, 18 * n + 5), "Prompt Ltd", 2_000 + n, 10)]
    entries += [line for end in QUARTERS[:-1] for line in sale(on(end, -1), "Prompt Ltd", 30_000, days)]
    assert [form for form, *_ in primary(examined(journal(entries)))] == forms
