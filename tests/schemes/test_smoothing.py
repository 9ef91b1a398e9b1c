import numpy as np
import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import load
from ledgertrace.schemes.smoothing import SCHEME
from ledgertrace.simulate import simulate
from tests.journals import examined, primary, series


@pytest.mark.parametrize("scale", [1, 100], ids=["fractions", "percentages"])
def test_flags_the_steady_fund_and_explains_its_innocent_twins(scale):
    random = np.random.default_rng(3)
    funds = {
        "Steady": random.normal(0.01, 0.006, 120),
        "Shares": random.normal(0.008, 0.04, 120),
        "Cash": random.normal(0.003, 0.0003, 120),
        "Property": np.convolve(random.normal(0.007, 0.015, 127), np.ones(8) / 8, "valid"),
    }
    found = examined(SCHEME, series({name: returns * scale for name, returns in funds.items()}, 120))
    assert [(finding.tier, finding.parties) for finding in found.findings] == [("primary", ("Steady",))]
    assert [routine.parties for routine in found.routines] == [["Cash"], ["Property"]]


def test_hidden_losses_show_in_the_sequence_when_the_reward_for_risk_is_ordinary():
    returns = np.maximum(np.random.default_rng(4).normal(0.002, 0.02, 120), 0.0005)
    (finding,) = examined(SCHEME, series({"No losses": returns}, 120)).findings
    assert finding.tier == "primary"
    assert finding.leads[0].money_p_value > 0.01


def test_a_journal_names_the_reserve_that_evens_its_earnings():
    run = simulate("journal", ["smoothing"], seed=5, lines=6_000)
    assert primary(examined(SCHEME, run.book)) == [run.truth[0].parties]


def test_the_madoff_feeder_is_flagged_and_honest_indices_are_not(shared):
    def findings(name):
        return examined(SCHEME, *load([shared / "cases" / name], Engagement()).books)

    assert primary(findings("series-fairfield-sentry.csv")) == [("Fairfield Sentry",)]
    assert not findings("series-edhec-indices.csv").findings


def test_small_losses_reported_as_small_gains_leave_a_kink():
    true = np.random.default_rng(5).normal(0.008, 0.025, 180)
    reported = np.where((true < 0) & (true > -0.02), -true / 8, true)
    (finding,) = examined(SCHEME, series({"Fund": reported}, 180)).findings
    assert finding.tier == "primary"
    assert "0 small losses" in finding.leads[0].summary
    assert not examined(SCHEME, series({"Fund": true}, 180)).findings


def test_ordinary_funds_in_the_same_book_cost_a_steady_one_little():
    random = np.random.default_rng(6)
    steady = {"Steady": random.normal(0.01, 0.006, 60)}
    others = {f"Fund {number}": random.normal(0.004, 0.04, 60) for number in range(40)}
    (alone,), (among,) = (examined(SCHEME, series(funds, 60)).findings for funds in (steady, steady | others))
    assert alone.p_value < among.p_value < 8 * alone.p_value
