"""Search a table of returns, prices or earnings for records that are too good, and word the evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ledgertrace.books.money import UNIT
from ledgertrace.evidence.pooling import log_mean
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.codes import to_date
from ledgertrace.flows.series import SeriesTable
from ledgertrace.models.arrays import Floats, Mask
from ledgertrace.schemes.schedule import Curve, Figure, Share, Step, cents
from ledgertrace.schemes.scheme import NEAR_MISSES, WORTH_A_LOOK, Cleared, Lead
from ledgertrace.schemes.smoothing.priors import PRIORS
from ledgertrace.schemes.smoothing.returns import Records, ceiling, market_of
from ledgertrace.schemes.smoothing.schedule import PROFIT, RETURN

FEWEST_PERIODS = 12
# The whole record is tested, and its last half and quarter, since a false record cannot be given up once
# begun. Each has this share of the error rate.
_STRETCHES = {1: 0.8, 2: 0.1, 4: 0.1}
_ROUNDING = 0.001  # of a return that is printed as a percentage with one decimal
_NOT_TESTED = -1e3  # a weight that no other can make up for
_CLEARED = (
    "It is steady, but earns what a deposit could, or follows a rate of interest.",
    "Its steady gains are paid for by rare large losses, as an option seller's are.",
    "Stale prices, as of property and other illiquid assets, explain its steadiness.",
)


@dataclass(frozen=True)
class _RecentPart:
    """The last part of every record, with the evidence of each test."""

    records: Records
    share: float
    riskless: float
    best: Floats
    reward: Floats
    losses: Floats
    kink: Floats

    @property
    def weights(self) -> Floats:
        return np.array([self.reward + self.losses, log_mean(self.kink, axis=0)]) + float(np.log(self.share))


class _PeerGroup(NamedTuple):
    """The whole records of a table, and what they show of the market and of the best honest ratio."""

    table: SeriesTable
    whole: Records
    market: Floats
    is_risky: Mask
    sells_options: Mask
    riskless: float
    best_sharpe: float


def returns_of(table: SeriesTable, tested: Mask, is_profit: Mask) -> Floats:
    """Give the returns of some series, or their growth if they hold positive levels. The rest are NaN.

    A profit that is sometimes a loss has no growth, so it stays in money, and only its small losses count.
    """
    grows = ~table.holds_returns & ~(table.values <= 0).any(axis=1)
    returns = np.where((is_profit & _in_money(table))[:, None], table.values, table.returns)
    returns[grows, 1:] = table.values[grows, 1:] / table.values[grows, :-1] - 1
    returns[~tested | (table.lengths < FEWEST_PERIODS)] = np.nan
    return returns


def _in_money(table: SeriesTable) -> Mask:
    return np.asarray(~table.holds_returns & (table.values <= 0).any(axis=1))


def search_records(table: SeriesTable, returns: Floats) -> Iterator[Lead | Cleared]:
    """Give the leads and nearest misses among some returns, and the series that are cleared."""
    whole = Records(returns, table.periods_a_year)
    is_risky = (whole.periods > 0) & ~whole.is_cash_like
    is_peer = is_risky & table.holds_returns
    market = market_of(whole, table.days, is_peer)
    sells_options = whole.has_large_losses(market) & (whole.median > PRIORS.far_from_zero * whole.swing)
    riskless, best = ceiling(whole, is_peer & ~sells_options & ~whole.is_appraised)
    peers = _PeerGroup(table, whole, market, is_risky, sells_options, riskless, best)
    stretches = [_recent_part(peers, part) for part in _STRETCHES]
    weights = np.concatenate([stretch.weights for stretch in stretches])
    strongest, searched = weights.max(axis=0), int(is_risky.sum())
    # Each series has two tests: of its reward for risk, and of the kink that missing small losses leave.
    is_lead = strongest > np.log(2 * max(searched, 1) / WORTH_A_LOOK)
    ranked = np.argsort(-strongest, kind="stable")[: is_lead.sum() + NEAR_MISSES]
    reported = list[int]()
    for row in ranked[strongest[ranked] > 0].tolist():
        if not any(_are_one_fund(table, returns, row, other) for other in reported):
            reported.append(row)
            at, is_kink = divmod(int(weights[:, row].argmax()), 2)
            yield _lead(table, row, stretches[at], bool(is_kink), searched, market[row])
    reasons = np.array([whole.is_cash_like, sells_options & ~whole.is_revalued, whole.is_appraised])
    cleared = np.flatnonzero(reasons.any(axis=0) & ~is_lead & table.holds_returns)
    yield from (Cleared(table.names[row], _CLEARED[reasons[:, row].argmax()]) for row in cleared)


def _are_one_fund(table: SeriesTable, returns: Floats, one: int, other: int) -> bool:
    """Tell a fund's price from its returns, where a table gives both."""
    if table.holds_returns[one] == table.holds_returns[other]:
        return False
    _, ours, theirs = np.intersect1d(table.days[one], table.days[other], return_indices=True)
    gaps = np.abs(returns[one, ours] - returns[other, theirs])
    return bool((gaps <= _ROUNDING).sum() >= max(np.isfinite(gaps).sum(), FEWEST_PERIODS - 1))


def _recent_part(peers: _PeerGroup, part: int) -> _RecentPart:
    """Test the last 1 / `part` of each record."""
    whole, lengths = peers.whole, peers.table.lengths
    if part == 1:
        records, best = whole, np.full(len(lengths), peers.best_sharpe)
        is_steady = ~whole.has_large_losses(peers.market)
    else:
        place, start = np.arange(whole.returns.shape[1]), (lengths - lengths // part)[:, None]
        records = Records(np.where(place < start, np.nan, whole.returns), whole.per_year)
        # Luck evens out with the root of the time.
        spells = np.maximum(records.periods / whole.per_year / PRIORS.calm_years, 1)
        best = np.maximum(peers.best_sharpe, PRIORS.best_sharpe_of_a_spell / np.sqrt(spells))
        # An option seller was always this calm between crashes. A record that turned false was not, though
        # it may have turned well before this part begins.
        earlier = np.maximum(
            *(
                Records(np.where(place < stop, whole.returns, np.nan), whole.per_year).swing
                for stop in (start, np.maximum(start // 2, np.minimum(start, FEWEST_PERIODS)))
            )
        )
        is_steady = (earlier > PRIORS.calmed * records.swing) & ~records.has_large_losses(peers.market)
    shortness = np.maximum(PRIORS.cycle * whole.per_year / np.maximum(records.periods, 1), 1)
    ceilings = np.maximum(PRIORS.best_sharpe * shortness, best)
    is_open = peers.is_risky & ~records.is_cash_like & (records.periods >= FEWEST_PERIODS - 1)
    is_steady &= is_open & ~records.is_appraised & ~_in_money(peers.table)
    is_smooth_at_zero = is_open & ~peers.sells_options & ~whole.is_revalued
    return _RecentPart(
        records=records,
        share=_STRETCHES[part],
        riskless=peers.riskless,
        best=ceilings,
        reward=np.where(is_steady, records.reward_evidence(peers.riskless, ceilings), _NOT_TESTED),
        losses=records.loss_evidence(),
        kink=np.where(is_smooth_at_zero, records.kink_evidence(), _NOT_TESTED),
    )


def _lead(
    table: SeriesTable, row: int, stretch: _RecentPart, is_kink: bool, searched: int, market: Floats
) -> Lead:
    name, returns = table.names[row], stretch.records.returns[row]
    at = np.flatnonzero(~np.isnan(returns))
    dates = [to_date(day) for day in table.days[row, at]]
    in_money = _in_money(table)[row]
    figures: list[dict[str, Figure]] = [
        {PROFIT: cents(value * UNIT)} if in_money else {RETURN: Share(value)} for value in returns[at]
    ]
    steps = tuple(
        Step("loss" if value < 0 else "gain", day, 0, None, name, (cited,), details=details)
        for day, value, cited, details in zip(
            dates, returns[at], table.ids[row, at].tolist(), figures, strict=True
        )
    )
    others = tuple(
        (day, Share(value)) for day, value in zip(dates, market[at], strict=True) if not np.isnan(value)
    )
    curves = (Curve("Mean return of the other series", others),) if others else ()
    terms = _kink_terms(stretch, row) if is_kink else _reward_terms(stretch, row)
    allowance = search_term(2 * searched / stretch.share, "choices of series, years and tests")
    return Lead("no-small-losses" if is_kink else "few-losses", (name,), steps, (*terms, allowance), curves)


def _reward_terms(stretch: _RecentPart, row: int) -> list[Term]:
    records = stretch.records
    reward = (
        f"It gained {records.yearly[row]:.1%} a year and varied by {records.volatility[row]:.1%}, a Sharpe "
        f"ratio of {records.sharpe(stretch.riskless)[row]:.1f}; the test assumes that an honest record this "
        f"long keeps up {stretch.best[row]:.1f} at best, above {stretch.riskless:.1%} a year without risk."
    )
    losses = (
        f"It lost in {records.losses[row]} of {records.periods[row]} periods, where its own ordinary swings "
        f"would give {records.losses_due[row] * records.periods[row]:.0f}, and it shows no rare large loss."
    )
    return [
        Term(name="Too much gain for the risk", kind="behaviour", weight=stretch.reward[row], detail=reward),
        Term(name="Too few losses", kind="behaviour", weight=stretch.losses[row], detail=losses),
    ]


def _kink_terms(stretch: _RecentPart, row: int) -> list[Term]:
    losses, gains, due = (each[stretch.kink[:, row].argmax(), row] for each in stretch.records.near_zero)
    detail = (
        f"Of the {losses + gains} results nearest to zero, {losses} were losses; the test assumes that "
        f"honest results fall smoothly on both sides of zero, which would give {due * (losses + gains):.0f}."
    )
    weight = float(log_mean(stretch.kink[:, row]))
    return [Term(name="Small losses are missing", kind="behaviour", weight=weight, detail=detail)]
