import numpy as np
import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import load
from ledgertrace.schemes.schedule import Share
from ledgertrace.schemes.smoothing import SCHEME
from ledgertrace.simulate import PLANTERS, Host, plant
from tests.schemes.closing_books import FIRST, MONTHS, examined, journal, on, primary, profit, series


def funds(seed=0, months=120):
    """A market, and honest funds that look too steady beside it."""
    rng = np.random.default_rng(seed)
    market = 0.007 + 0.03 * rng.standard_t(4, months)
    appraised = np.convolve(0.1 * market + rng.normal(0.006, 0.008, months), 0.25 * 0.75 ** np.arange(24))
    return {
        "Market": market,
        "Options": rng.normal(0.011, 0.003, months)
        + 1.5 * np.minimum(market - np.sort(market)[2] - 0.015, 0),
        "Money": 0.002 + np.abs(np.cumsum(rng.normal(0, 0.0001, months))),
        "Property": appraised[:months],
        "Valued quarterly": 0.006
        + rng.normal(0.004, 0.008, months) * (np.arange(months) % 3 == 2)
        + market / 500,
    }


def invented(months=120):
    return np.abs(np.random.default_rng(1).normal(0.009, 0.006, months)) - 0.0005


@pytest.mark.parametrize("written", ["fractions", "percentages", "prices"])
def test_the_invented_fund_is_flagged_however_it_is_written(written):
    write = {
        "fractions": lambda r: r,
        "percentages": lambda r: 100 * r,
        "prices": lambda r: 100 * np.cumprod(1 + r),
    }
    columns = {name: write[written](values) for name, values in (funds() | {"Feeder": invented()}).items()}
    assert primary(examined(series(columns))) == [("few-losses", "Feeder")]


def test_a_fund_is_reported_once_where_its_price_stands_beside_its_returns():
    other = invented()[::-1]
    columns = {"Feeder": invented().round(4), "Feeder price": 100 * np.cumprod(1 + invented())}
    found = primary(examined(series(columns | {"Other price": 100 * np.cumprod(1 + other)})))
    assert sorted(name.split()[0] for _, name in found) == ["Feeder", "Other"]


def test_honest_funds_are_cleared_each_for_its_reason():
    reasons = {name: each.reason for each in examined(series(funds())).routines for name in each.parties}
    assert "deposit" in reasons["Money"]
    assert "rare large losses" in reasons["Options"]
    assert "Stale prices" in reasons["Property"] == reasons["Valued quarterly"]


@pytest.mark.parametrize("with_market", [True, False])
def test_look_alikes_stay_quiet_on_many_seeds(with_market):
    for seed in range(10):
        columns = {
            name: values for name, values in funds(seed, 96).items() if with_market or name != "Market"
        }
        assert not primary(examined(series(columns)))


def test_one_crash_clears_a_steady_fund_but_token_losses_do_not():
    steady = np.random.default_rng(2).normal(0.01, 0.002, 120)
    crashed, with_tokens = steady.copy(), steady.copy()
    crashed[70], with_tokens[[20, 70]] = -0.02, -0.003
    assert not examined(series({"Fund": crashed})).findings
    assert primary(examined(series({"Fund": with_tokens}))) == [("few-losses", "Fund")]


def test_peers_that_are_as_steady_raise_the_ceiling():
    rng = np.random.default_rng(3)
    peers = {f"Fund {number}": rng.normal(0.01, 0.008, 144) for number in range(9)}
    assert primary(examined(series({"Fund 0": peers["Fund 0"]})))
    assert not primary(examined(series(peers)))


def test_a_record_that_turns_false_is_dated_from_then():
    returns = np.r_[funds()["Market"][:60], np.random.default_rng(4).normal(0.01, 0.002, 60)]
    (finding,) = examined(series({"Fund": returns})).findings
    assert (finding.tier, finding.first_date.year) == ("primary", 2010)


@pytest.mark.parametrize(("name", "unit"), [("Fund", 1), ("Net profit", 1e8)])
def test_small_losses_reported_as_gains_are_missed_near_zero(name, unit):
    true = np.random.default_rng(5).normal(0.006, 0.02, 160)
    shown = np.where((true < 0) & (true > -0.018), np.abs(true) / 2, true)
    assert primary(examined(series({name: shown * unit}))) == [("no-small-losses", name)]
    assert not examined(series({name: true * unit})).findings


def test_the_schedule_gives_each_return_and_marks_the_losses():
    returns = invented()
    (finding,) = examined(series({"Feeder": returns})).findings
    (curve,) = finding.measures.curves
    assert [value for _, value in curve.points] == finding.rows["value"].to_list() == returns.tolist()
    assert all(isinstance(value, Share) for _, value in curve.points)
    assert len(curve.marks) == finding.measures.figures["Losing periods"] == (returns < 0).sum() > 0


def results(managed, company="", seed=6, quarters=32):
    rng = np.random.default_rng(seed)
    trend = 1e6 * 1.02 ** np.arange(quarters)
    true = trend * rng.normal(1, 0.2, quarters)
    shown = trend * rng.normal(1, 0.01, quarters) if managed else true
    columns = {
        "Revenue": 8 * trend + 2 * (true - trend),
        "Net income": shown,
        "Operating cash flow": true * rng.normal(1.1, 0.15, quarters),
        "Warranty reserve": 3e6 + np.cumsum(true - shown + rng.normal(0, 1e4, quarters)),
        "Total assets": 20 * trend * rng.normal(1, 0.002, quarters),
    }
    return {f"{company} {name}".strip(): values for name, values in columns.items()}


@pytest.mark.parametrize("without", [None, "Warranty reserve", "Operating cash flow"])
def test_profit_steadier_than_the_business_is_flagged(without):
    managed, honest = (
        {name: values for name, values in results(each).items() if name != without} for each in (True, False)
    )
    assert primary(examined(series(managed, "1q"))) == [("steady-profit", "Net income")]
    assert not examined(series(honest, "1q")).findings


def test_each_company_is_compared_with_its_own_cash_flow():
    columns = results(True, "Alder") | results(False, "Birch", seed=7)
    steady = results(True, "Cedar", seed=8)
    columns |= steady | {"Cedar Operating cash flow": steady["Cedar Net income"] * 1.2}
    del columns["Cedar Warranty reserve"]
    assert primary(examined(series(columns, "1q"))) == [("steady-profit", "Alder Net income")]


def test_a_company_with_its_own_rows_is_named_without_the_measure(tmp_path):
    rows = ["Date,Entity,Net income,Operating cash flow"]
    for company, managed in (("Alder Division", True), ("Birch Division", False)):
        figures = zip(MONTHS, *(results(managed)[name] for name in rows[0].split(",")[2:]), strict=False)
        rows += [f"{day},{company},{earned:.2f},{cash:.2f}" for day, earned, cash in figures]
    (tmp_path / "results.csv").write_text("\n".join(rows))
    books = load([tmp_path / "results.csv"], Engagement()).books
    assert primary(examined(*books)) == [("steady-profit", "Alder Division")]


def test_a_reserve_worked_every_month_is_reported_once_as_smoothing():
    surplus = (0.9 * (profit(MONTHS) - profit(MONTHS).mean())).round(2)
    entries = [
        (end, None, "Warranty costs", "Reserve", amount) for end, amount in zip(MONTHS, surplus, strict=True)
    ]
    (finding,) = examined(journal(entries)).findings
    assert (finding.scheme, finding.tier, finding.parties) == ("smoothing", "primary", ("Reserve",))
    assert float(finding.amount) == pytest.approx(-surplus[surplus < 0].sum())


def test_an_accrual_that_evens_out_its_own_expense_is_honest():
    entries = [(end, None, "Fees", "Accrued fees", 100_000) for end in MONTHS]
    for end in MONTHS[3::4]:
        entries += [
            (end.replace(day=9), "Adviser", "Fees", "Bank", 399_000),
            (end, None, "Accrued fees", "Fees", 399_000),
        ]
    assert not examined(journal(entries)).findings


def test_every_form_can_be_planted_and_found():
    ladders = PLANTERS["smoothing"].ladders
    assert set(ladders) == set(SCHEME.forms)
    for form, ladder in ladders.items():
        is_profit = form == "steady-profit"
        host = Host(
            series(results(False), "1q") if is_profit else series({"Fund": funds(months=240)["Market"]})
        )
        truth = plant(host, f"smoothing:{ladder.variant}")
        assert primary(examined(host.book())) == [(form, *truth.parties)]


def test_the_madoff_feeder_is_flagged_and_honest_indices_are_not(shared):
    feeder, indices = (
        examined(*load([shared / "cases" / f"series-{name}.csv"], Engagement()).books)
        for name in ("fairfield-sentry", "edhec-indices")
    )
    assert primary(feeder) == [("few-losses", "Fairfield Sentry")]
    assert not indices.findings


def marked_to_market(returns, income="Unrealised gains"):
    """A fund that takes in as much again in the middle of its first year."""
    entries, held = [(FIRST, None, "Investments", "Capital", 1e6)], 1e6
    for end, share in zip(MONTHS, returns, strict=True):
        if end == MONTHS[6]:
            entries, held = [*entries, (on(end, -9), None, "Investments", "Bank", 1e6)], held + 1e6
        entries.append((end, None, "Investments", income, round(held * share, 2)))
        held += entries[-1][-1]
    return journal(entries)


def test_a_funds_journal_is_tested_on_its_returns():
    rng = np.random.default_rng(0)
    steady = rng.normal(0.011, 0.002, len(MONTHS))
    (finding,) = examined(marked_to_market(steady)).findings
    assert (finding.tier, finding.form, finding.parties) == ("primary", "few-losses", ("Unrealised gains",))
    assert [step.details["Return"] for step in finding.schedule] == pytest.approx(steady, abs=1e-6)
    assert examined(marked_to_market(rng.normal(0.011, 0.03, len(MONTHS)))).findings == []
    assert SCHEME.name not in [f.scheme for f in examined(marked_to_market(steady, "Interest")).findings]


def test_honest_gains_at_each_month_end_are_no_unsettled_accruals():
    assert (
        examined(marked_to_market(np.random.default_rng(0).normal(0.004, 0.002, len(MONTHS)))).findings == []
    )


def test_profit_levelled_through_unbilled_revenue_is_found():
    rng = np.random.default_rng(0)
    rents, fees = rng.normal(90_000, 25_000, (2, len(MONTHS))).round(2)
    earned = profit(MONTHS) + rents - fees
    plugs = (earned.mean() - earned + rng.normal(0, 2_000, len(MONTHS))).round(2)
    entries = []
    for end, rent, fee, plug in zip(MONTHS, rents, fees, plugs, strict=True):
        entries += [(on(end, -9), None, "Bank", "Interest", rent), (on(end, -9), None, "Fees", "Bank", fee)]
        entries.append((end, None, "Unbilled", "Sales", plug))
    [finding] = examined(journal(entries)).findings
    assert (finding.scheme, finding.tier, finding.parties) == ("smoothing", "primary", ("Unbilled",))


def test_unbilled_revenue_that_evens_out_its_own_billing_is_honest():
    entries = [(end, None, "Unbilled", "Sales", 200_000) for end in MONTHS]
    for end in MONTHS[2::3]:
        entries += [
            (on(end, -9), "Client", "Bank", "Sales", 600_000),
            (end, None, "Sales", "Unbilled", 600_000),
        ]
    assert not examined(journal(entries)).findings


def test_a_record_that_turned_false_long_ago_is_not_taken_for_an_option_sellers():
    rng = np.random.default_rng(1)
    turned = np.r_[rng.normal(0.007, 0.035, 30), np.abs(rng.normal(0.009, 0.004, 100))]
    assert primary(examined(series({"Fund": turned}))) == [("few-losses", "Fund")]
