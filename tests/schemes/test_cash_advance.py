from datetime import date

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import UNIT
from ledgertrace.flows.unify import unify
from ledgertrace.matching.ordinary import claims
from ledgertrace.schemes.cash_advance import SCHEME
from ledgertrace.simulate import PLANTERS
from tests.schemes.shop import (
    DAYS,
    FIRST,
    SECOND,
    Shop,
    assert_steps_tie_to_rows,
    findings,
    ledger_of,
    shuffled,
)

FUNDER, OTHER, SISTER = "Northgate Capital", "Brightwater Funding", "Alder Holdings"


def advance(shop, day=40, lump=50_000, debits=100, step=1, funder=FUNDER, sender=None, paid=None, to=None):
    shop.post(day, FIRST, to or "Sales", lump, sender or funder)
    for number in range(1, (paid or debits) + 1):
        shop.post(day + number * step, to or "Costs", FIRST, round(lump * 1.35 / debits, 2), funder)


def bounced(shop):
    advance(shop)
    for day in (60, 90):
        shop.post(day + 1, FIRST, "Costs", 675, FUNDER)
        shop.post(day + 3, "Costs", FIRST, 675, FUNDER)


def card_sales(shop, kept=0.0, debited=0.0, start=40, owed=67_500):
    """Sell by card all year. From `start`, a share is kept from payouts or debited until `owed` is paid."""
    for day in range(len(DAYS)):
        sales = shop.sum(4000, 0.3)
        share = round(min(sales * (kept + debited), owed), 2) * (day >= start)
        owed -= share
        fee = round(sales * 0.026, 2) + share * bool(kept)
        shop.post(day, "Cards", "Sales", sales, "Processor")
        shop.book(day + 1, [(FIRST, sales - fee), ("Costs", fee), ("Cards", -sales)], "Processor")
        if share and debited:
            shop.post(day + 1, "Costs", FIRST, share, FUNDER)


def share_of_sales(shop, booked_to="Sales", **share):
    shop.post(40, FIRST, booked_to, 50_000, FUNDER)
    card_sales(shop, **share)


def renewed(shop):
    advance(shop, paid=70)
    # The second advance of 80,000 first pays off the 20,250 that is left.
    shop.post(110, FIRST, "Sales", 59_750, FUNDER)
    for day in range(111, 211):
        shop.post(day, "Costs", FIRST, 1080, FUNDER)


def test_a_lump_counts_for_more_if_it_reached_the_quiet_account_that_is_debited():
    def p_value(paid_into):
        shop = Shop()
        shop.post(40, paid_into, "Sales", 50_000, SISTER)
        for day in range(41, 141):
            shop.post(day, "Costs", SECOND, 675, FUNDER)
        for day in range(0, len(DAYS), 10):
            shop.post(day, SECOND, "Sales", shop.sum(3000))
        return min(lead.p_value for lead in SCHEME.search(ledger_of(shop.journal())).leads)

    assert p_value(SECOND) < p_value(FIRST) / 20


@pytest.mark.parametrize(
    ("form", "plant", "parties", "amount"),
    [
        ("fixed", bounced, (FUNDER,), 50_000),
        ("fixed", lambda shop: advance(shop, day=200), (FUNDER,), 50_000),
        ("weekly", lambda shop: advance(shop, debits=26, step=5), (FUNDER,), 50_000),
        ("percentage", lambda shop: share_of_sales(shop, debited=0.14), (FUNDER,), 50_000),
        ("withheld", lambda shop: share_of_sales(shop, kept=0.14), (FUNDER,), 50_000),
        ("renewed", renewed, (FUNDER,), 109_750),
        ("affiliate", lambda shop: advance(shop, sender=SISTER), (SISTER, FUNDER), 50_000),
    ],
)
def test_each_form_is_found(form, plant, parties, amount):
    shop = Shop()
    plant(shop)
    [finding] = findings(SCHEME, shop.journal(), shop.statements([FIRST]))
    assert (finding.form, finding.parties, finding.amount) == (form, parties, amount)
    assert_steps_tie_to_rows(finding)
    assert SCHEME.forms[form].story.format(
        parties="", first="", last="", amount="", **finding.measures.figures
    )
    if form in ("percentage", "withheld") or plant is bounced:
        assert finding.measures.figures["Factor"] == pytest.approx(1.35, abs=0.002)


@pytest.mark.parametrize(
    ("through", "kept_in", "lump_to", "sender"),
    [
        ("Cards", "Costs", "Sales", FUNDER),
        ("Cards", "Sales", "Sales", FUNDER),
        ("Cards", "Cards", "Sales", FUNDER),
        ("Cards", "Costs", "Cards", FUNDER),
        ("Cards", "Costs", "Sales", "Processor"),
        ("Debtors", "Costs", "Sales", FUNDER),
        ("Sales", "Costs", "Sales", FUNDER),
        ("Card Clearing", "Costs", "Sales", FUNDER),
    ],
)
def test_a_withheld_share_however_it_is_booked(through, kept_in, lump_to, sender):
    shop, owed = Shop(), 135_000
    shop.entries = [entry for entry in shop.entries if "Sales" not in dict(entry.lines)]
    shop.post(60, FIRST, lump_to, 100_000, sender)
    for day in range(len(DAYS)):
        sales = shop.sum(8000, 0.3)
        kept, fee = (
            round(min(sales * 0.15, owed), 2) * (day > 60),
            round(sales * shop.sum(2.8, 0.05) / 100, 2),
        )
        owed -= kept
        if through != "Sales":
            shop.post(day, through, "Sales", sales)
        lines = [(FIRST, sales - fee - kept), ("Costs", fee), (kept_in, kept), (through, -sales)]
        shop.book(day + 2, [line for line in lines if line[1]], "Processor")
    [finding] = findings(SCHEME, shop.journal())
    assert (finding.form, finding.parties) == ("withheld", (sender,))
    assert finding.measures.figures["Factor"] == pytest.approx(1.35, abs=0.04)


def test_renewals_may_run_on_for_longer_than_one_advance_could(monkeypatch):
    monkeypatch.setattr(
        "tests.schemes.shop.DAYS", np.busday_offset("2025-01-01", np.arange(640)).astype(date)
    )
    shop = Shop()
    for start, cash in zip(range(40, 640, 150), (50_000, 44_310.25, 51_877.10, 60_402.80), strict=True):
        shop.post(start, FIRST, "Sales", cash, FUNDER)
        for day in range(start + 5, start + 151, 5):
            shop.post(day, "Costs", FIRST, round(cash * 1.65 / 30, 2), FUNDER)
    [finding] = findings(SCHEME, shop.journal())
    assert (finding.form, finding.tier, float(finding.amount)) == ("renewed", "primary", 206_590.15)


def test_stacked_funders_are_each_named_from_a_statement():
    shop = Shop()
    advance(shop)
    advance(shop, day=80, lump=38_000, funder=OTHER)
    assert sorted(finding.parties for finding in findings(SCHEME, shop.statements())) == [(OTHER,), (FUNDER,)]


@pytest.mark.parametrize("pieces", [1, 3])
def test_loans_that_are_repaid_do_not_hide_an_affiliates_lump_on_a_statement(pieces):
    def weight(lenders):
        shop = Shop()
        advance(shop, sender=SISTER)
        for number in range(lenders):
            shop.post(150 + 9 * number, FIRST, "Loans", 45_000, f"Lender {number}")
            for piece in range(pieces):
                shop.post(170 + 9 * number + piece, "Loans", FIRST, 45_000 / pieces, f"Lender {number}")
        [finding] = findings(SCHEME, shop.statements([FIRST]))
        assert finding.parties == (SISTER, FUNDER)
        return next(term.weight for term in finding.evidence if term.name == "The kind of receipt")

    assert weight(4) >= weight(0)


def test_the_rate_and_the_unrecorded_debt():
    shop = Shop()
    advance(shop)
    [finding] = findings(SCHEME, shop.journal())
    figures, daily = finding.measures.figures, finding.measures.figures["Implied annual rate"] / 365

    def worth(day):
        return sum(675 / (1 + daily) ** (due - day).days for due in DAYS[41:141] if due > day)

    assert [step.role for step in finding.schedule] == ["advance"] + ["debit"] * 100
    assert (figures["Repaid"], figures["Factor"]) == (67_500 * UNIT, 1.35)
    assert worth(DAYS[40]) == pytest.approx(50_000)
    assert figures["Debt unrecorded at 31 Mar 2025"] / UNIT == pytest.approx(
        worth(date(2025, 3, 31)), abs=0.01
    )
    assert figures["Debt unrecorded at 30 Sep 2025"] == 0


def test_an_unfinished_advance_has_no_rate_and_owes_at_least_the_rest_of_its_lump():
    shop = Shop()
    advance(shop, day=220)
    [finding] = findings(SCHEME, shop.journal())
    assert "Implied annual rate" not in finding.measures.figures
    assert finding.measures.figures["Debt unrecorded at 31 Dec 2025"] == (50_000 - 40 * 675) * UNIT


def lease(shop):
    for day in range(60, 200, 5):
        shop.post(day, "Costs", FIRST, 420, "Lessor")


def factoring(shop):
    for day in range(0, 250, 2):
        invoice = shop.sum(9000)
        lines = [(FIRST, round(invoice * 0.85, 2)), ("Suspense", invoice - round(invoice * 0.85, 2))]
        shop.book(day, [*lines, ("Debtors", -invoice)], "Factor")
        shop.post(day + 1, "Costs", FIRST, invoice * 0.02, "Factor")


@pytest.mark.parametrize(
    ("twin", "routine"),
    [
        (lambda shop: advance(shop, to="Loans"), "Borrowing"),
        (lambda shop: advance(shop, to="2900"), "Borrowing"),
        (lambda shop: share_of_sales(shop, "Loans", kept=0.14), "Borrowing"),
        (lambda shop: card_sales(shop, debited=0.05, start=0, owed=np.inf), "Fees, royalties"),
        (lambda shop: card_sales(shop, kept=0.1), None),
        (factoring, "Factoring"),
        (lease, None),
    ],
)
def test_a_twin_is_quiet_with_its_statement_too(twin, routine):
    shop = Shop()
    twin(shop)
    books = shop.journal(), shop.statements([FIRST])
    assert not findings(SCHEME, *books)
    assert not routine or any(claim.name.startswith(routine) for claim in claims(ledger_of(*books)))


def test_row_order_changes_nothing():
    shop = Shop()
    bounced(shop)
    [one], [other] = findings(SCHEME, shop.statements()), findings(SCHEME, shuffled(shop.statements()))
    assert (one.p_value, one.schedule) == (other.p_value, other.schedule)


@pytest.mark.parametrize("days", [1, 9])
def test_a_tiny_book_is_quiet(days):
    shop = Shop()
    lease(shop)
    shop.entries = [entry for entry in shop.entries if entry.day < days]
    assert not findings(SCHEME, shop.journal())


def test_every_form_has_a_ladder():
    assert PLANTERS["cash-advance"].ladders.keys() == SCHEME.forms.keys()


def test_a_renewal_counts_for_more_if_the_debit_changes_with_it():
    def p_value(changes_on):
        shop = Shop()
        for day, lump in ((40, 50_000), (130, 44_310.25)):
            shop.post(day, FIRST, "Sales", lump, SISTER)
        for day in range(41, 231):
            shop.post(day, "Costs", FIRST, 680 if day < changes_on else 690, FUNDER)
        return min(
            lead.p_value for lead in SCHEME.search(ledger_of(shop.journal())).leads if lead.form == "renewed"
        )

    assert p_value(131) < p_value(90) / 10


@pytest.mark.parametrize(("debit", "is_advance"), [(675, True), (480, False)])
def test_a_lump_that_is_spent_with_another_name_and_not_exceeded_is_a_grant(debit, is_advance):
    shop = Shop()
    shop.post(40, FIRST, "Sales", 50_000, SISTER)
    for day in range(41, 141):
        shop.post(day, "Costs", FIRST, debit, FUNDER)
    assert (
        any(SISTER in lead.parties for lead in SCHEME.search(ledger_of(shop.journal())).leads) == is_advance
    )


def test_an_earlier_advance_from_the_same_funder_adds_to_the_evidence():
    def weights(*lumps):
        shop = Shop()
        for day, lump in lumps:
            advance(shop, day=day, lump=lump, debits=60)
        leads = SCHEME.search(ledger_of(shop.journal())).leads
        return [
            term.weight for lead in leads for term in lead.terms if term.name.startswith("Another advance")
        ]

    assert weights((20, 30_000)) == []
    assert min(weights((20, 30_000), (170, 44_000))) > 2


@pytest.mark.parametrize(("funded_by", "is_borne_out"), [(FUNDER, True), (OTHER, False)])
def test_a_sisters_books_show_where_its_lump_came_from(funded_by, is_borne_out):
    shop, sister = Shop(), Shop(seed=1)
    advance(shop, sender=SISTER)
    sister.post(38, FIRST, "Suspense", 50_000, funded_by)
    sister.post(40, "Suspense", FIRST, 50_000, "Birch Trading")
    books = [
        each.journal().records.with_columns(company=pl.lit(name), entry_id=pl.col("entry_id") + first)
        for each, name, first in ((shop, "Birch Trading", 0), (sister, SISTER, 10**5))
    ]
    ledgers = unify([Book(Kind.JOURNAL, conform(pl.concat(books), Kind.JOURNAL))], Engagement())
    [lead] = SCHEME.search(next(each for each in ledgers if each.company != SISTER)).leads
    [term] = [term for term in lead.terms if term.name == "Where the affiliate got it"]
    assert term.weight > 3 if is_borne_out else term.weight < 0
