from datetime import date, timedelta
from decimal import Decimal

import numpy as np

from ledgertrace.schemes.period_end import SCHEME
from tests.journals import examined, journal, primary, series, trading

QUARTERS = [date(2025, 3, 31), date(2025, 6, 30), date(2025, 9, 30), date(2025, 12, 31)]


def swings(days, parties, account, sign):
    """Move a balance by 90,000 three days before each date, and back four days after it."""
    sides = (account, "Bank")[::sign]
    moves = [
        (day + timedelta(days=shift), party, *legs, 90_000)
        for day, party in zip(days, parties, strict=True)
        for shift, legs in ((-3, sides), (4, sides[::-1]))
    ]
    return [move for move in moves if move[0].year == 2025]


def rotation(days):
    return swings(days, ["Parent"] * 4, "Affiliates", -1) + swings(days, ["North", "South"] * 2, "Notes", 1)


def test_rotation_names_the_related_party_and_those_who_stood_in():
    (finding,) = examined(SCHEME, journal(trading() + rotation(QUARTERS))).findings
    assert (finding.tier, finding.parties) == ("primary", ("North", "Parent", "South"))
    assert finding.amount == Decimal(90_000)


def test_the_same_moves_away_from_reporting_dates_are_not_a_finding():
    mid_month = [day - timedelta(days=45) for day in QUARTERS]
    assert not examined(SCHEME, journal(trading() + rotation(mid_month))).findings


def test_a_clean_down_of_the_clients_own_credit_line_is_a_routine():
    found = examined(SCHEME, journal(trading() + swings(QUARTERS, ["Lender"] * 4, "Loans", 1)))
    assert not found.findings
    assert [routine.parties for routine in found.routines] == [["Lender"]]


def test_accruals_are_flagged_only_if_they_are_never_settled():
    raised = [(day, None, "Unbilled", "Sales", 50_000 + day.month) for day in QUARTERS]
    reversed_ = [
        (day + timedelta(days=1), None, "Sales", "Unbilled", amount) for day, *_, amount in raised[:3]
    ]
    collected = [(day + timedelta(days=20), "Client", "Bank", "Unbilled", 48_000) for day in QUARTERS[:3]]
    assert primary(examined(SCHEME, journal(trading() + raised))) == [("Unbilled",)]
    assert not examined(SCHEME, journal(trading() + raised + reversed_)).findings
    assert not examined(SCHEME, journal(trading() + raised + collected)).findings


def test_interest_accrued_every_month_is_not_a_finding():
    ends = [date(2025 + month // 12, month % 12 + 1, 1) - timedelta(days=1) for month in range(1, 13)]
    found = examined(SCHEME, journal(trading() + [(day, None, "Unbilled", "Sales", 9_000) for day in ends]))
    assert not found.findings
    assert [routine.parties for routine in found.routines] == [["Unbilled"]]


def test_a_series_of_balances_shows_who_took_up_the_dips():
    noise = np.random.default_rng(0).uniform(900, 1100, (3, 36))
    parked = 5_000 * (np.arange(36) % 3 == 2)
    book = series({"Parent": noise[0] + 5_000 - parked, "North": noise[1] + parked, "Other": noise[2]}, 36)
    assert primary(examined(SCHEME, book)) == [("North", "Parent")]


def test_a_cost_accrued_each_quarter_is_flagged_only_if_it_is_never_paid():
    raised = [(day, None, "Fees", "Accrued", 50_000 + day.month) for day in QUARTERS]
    paid = [(day + timedelta(days=20), None, "Accrued", "Bank", 48_000) for day in QUARTERS[:3]]
    (finding,) = examined(SCHEME, journal(trading() + raised)).findings
    assert (finding.tier, finding.parties) == ("primary", ("Accrued",))
    assert {(step.source, step.target) for step in finding.leads[0].trace} == {("Accrued", "Fees")}
    assert not examined(SCHEME, journal(trading() + raised + paid)).findings


def test_wages_accrued_and_paid_in_the_same_account_hide_nothing():
    raised = [(day, None, "Fees", "Accrued", 50_000 + day.month) for day in QUARTERS]
    wages = [(day, None, "Wages", "Accrued", 70_000) for day in QUARTERS[:3]]
    wages += [(day + timedelta(days=9), None, "Accrued", "Bank", 69_000) for day in QUARTERS[:3]]
    assert primary(examined(SCHEME, journal(trading() + raised + wages))) == [("Accrued",)]


def test_balances_that_never_dip_cost_the_one_that_does_nothing():
    noise = np.random.default_rng(0).uniform(900, 1100, (30, 24))
    dressed = {"Parent": noise[0] + 5_000 * (np.arange(24) % 3 != 2)}
    others = {f"Other {number}": values for number, values in enumerate(noise[1:])}
    assert primary(examined(SCHEME, series(dressed | others, 24))) == [("Parent",)]
