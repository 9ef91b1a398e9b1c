"""Profit that is far steadier than cash flow, in a table of results or through a reserve in a journal."""

from collections.abc import Mapping

import numpy as np

from ledgertrace.books.money import UNIT
from ledgertrace.evidence.normal import dependence, detrended
from ledgertrace.evidence.pooling import hedged
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.codes import to_date
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.series import SeriesTable, persistence
from ledgertrace.models import regimes
from ledgertrace.models.arrays import Floats, Mask
from ledgertrace.schemes.open_lines import line_steps
from ledgertrace.schemes.reserves import find_reserves
from ledgertrace.schemes.schedule import Curve, Step, cents, in_date_order
from ledgertrace.schemes.scheme import Lead
from ledgertrace.schemes.smoothing.priors import PRIORS
from ledgertrace.schemes.smoothing.schedule import CASH_FLOW, PROFIT, RESERVE

_HONEST_RATIOS = np.geomspace(1, 30, 16)  # as multiples of the steadiest


def search_results(
    table: SeriesTable, row: int, others: Mapping[str, list[int]], searched: int
) -> Lead | None:
    """Compare one series of profit with the same company's cash flow, revenue and reserves."""
    days = table.days[row, : table.lengths[row]]

    def aligned(other: int) -> Floats:
        own = table.days[other, : table.lengths[other]]
        at = np.searchsorted(own, days).clip(max=len(own) - 1)
        return np.where(own[at] == days, table.values[other, at], np.nan)

    year = max(round(table.periods_a_year[row]), 1)
    drivers = others.get("cash flow") or others["revenue"]
    profit, driver = aligned(row), aligned(drivers[0])
    at = np.flatnonzero(~np.isnan(driver))
    if len(at) < PRIORS.fewest_results or not driver[at].any() or not profit[at].any():
        return None
    profit, driver = profit[at], driver[at]
    size = _trend(np.abs(profit) / np.abs(profit).mean() + np.abs(driver) / np.abs(driver).mean())
    terms, managed = [], np.ones(len(at), np.bool_)
    if others.get("cash flow"):
        sales = [aligned(other)[at] for other in others.get("revenue", [])[:1]]
        term, managed = _steadiness(profit / size, driver / size, [each / size for each in sales], year)
        terms.append(term)
    columns = {PROFIT: (row, profit)} | ({CASH_FLOW: (drivers[0], driver)} if others.get("cash flow") else {})
    if reserves := {other: aligned(other)[at] for other in others.get("reserve", [])}:
        offsets = {other: _offset(profit, driver, held, size) for other, held in reserves.items()}
        reserve = max(offsets, key=offsets.__getitem__)
        terms.append(_reserve_term(table.names[reserve], offsets[reserve] - np.log(len(offsets))))
        if terms[-1].weight > 0:
            columns[RESERVE] = reserve, reserves[reserve]
            managed[:] = True
    if sum(term.weight for term in terms) <= 0:
        return None
    periods = np.flatnonzero(managed).tolist() if managed.any() else range(len(at))
    steps = tuple(_result(table, days[at[period]], period, columns) for period in periods)
    return Lead(
        "steady-profit", (table.names[row],), steps, (*terms, search_term(searched, "series of profit"))
    )


def _reserve_term(name: str, offset: float) -> Term:
    weight = float(hedged(offset, doubt=0.5))
    moves = (
        "rose when the business did well and fell when it did badly" if weight > 0 else "explains none of it"
    )
    return Term(
        name="A reserve takes up the difference",
        kind="coupled-streams",
        weight=weight,
        detail=f"{name} {moves}.",
    )


def _result(table: SeriesTable, day: int, period: int, columns: Mapping[str, tuple[int, Floats]]) -> Step:
    """Make one period's step. `columns` has each heading's row in the table, and its figures by period."""
    cited, details = [], {}
    for heading, (row, values) in columns.items():
        if not np.isnan(values[period]):
            cited.append(int(table.ids[row][table.days[row] == day][0]))
            details[heading] = cents(values[period] * UNIT)
    name = table.names[columns[PROFIT][0]]
    return Step("result", to_date(day), 0, None, name, (cited[0],), tuple(cited[1:]), details=details)


def _trend(sizes: Floats) -> Floats:
    """Fit steady growth, so that a firm's early and late swings can be compared."""
    time = np.arange(len(sizes))
    return np.asarray(np.exp(np.polyval(np.polyfit(time, np.log(sizes + sizes.mean() / 10), 1), time)))


def _surprises(values: Floats, year: int) -> Floats:
    """Give the changes from the period before, or from the year before if the seasons make that calmer."""
    lags = (1, year) if len(values) >= 3 * year else (1,)
    changes = [values[lag:] - values[:-lag] for lag in lags]
    return min((each - np.median(each) for each in changes), key=lambda each: float(np.abs(each).mean()))


def _steadiness(profit: Floats, cash: Floats, sales: list[Floats], year: int) -> tuple[Term, Mask]:
    """Weigh hidden regimes, in some of which profit is managed, against the best honest fit."""
    # A thin margin, or profit stated per share, must not make profit look steady.
    profit = profit * max(np.abs(cash).mean() / np.abs(profit).mean(), 1)
    changes, usual = _surprises(profit, year), np.abs(_surprises(cash, year)).mean()
    if usual == 0:
        usual = np.abs(changes).mean() or 1.0
    steadiest = PRIORS.steadiest_profit
    # Cash that is only early or late comes back in the next period, and honest profit shows none of that.
    steadiest *= float(np.sqrt(np.clip(1 + 2 * persistence(cash), 0.25, 1)))
    relative = np.abs(changes).mean() / np.abs(profit).mean()
    if any(np.abs(_surprises(each, year)).mean() <= relative * np.abs(each).mean() for each in sales):
        steadiest /= 2  # sales that are steadier still go some way to explain it

    def likelihoods(ratios: Floats) -> Floats:
        scales = usual * ratios
        return np.asarray(
            -(PRIORS.tails + 1) / 2 * np.log1p((changes[:, None] / scales) ** 2 / PRIORS.tails)
            - np.log(scales)
        )

    honest = likelihoods(steadiest * _HONEST_RATIOS)
    # Where it is not managed, profit varies as much as cash flow does, or as little as it honestly may.
    seen = likelihoods(np.array([1, PRIORS.steadiest_profit, *PRIORS.managed_profit]))
    start, transitions = _lasting_regimes(seen)
    # An honest firm has calm and rough years too, so the null may switch among its own regimes.
    switching = regimes.forward(honest[:, ::3], *_lasting_regimes(honest[:, ::3]))[0]
    null = max(honest.sum(axis=0).max(), switching)
    weight = float(hedged(regimes.forward(seen, start, transitions)[0] - null, doubt=0.1))
    is_managed = regimes.viterbi(seen, start, transitions) > 1
    ratio = np.abs(changes[is_managed] if is_managed.any() else changes).mean() / usual
    detail = (
        f"In {is_managed.sum() or len(changes)} periods, profit moved {ratio:.0%} as much as cash flow; "
        f"the test assumes that honest profit moves at least {steadiest:.0%} as much."
    )
    term = Term(name="Profit steadier than cash flow", kind="coupled-streams", weight=weight, detail=detail)
    return term, np.r_[np.full(len(profit) - len(changes), is_managed[0]), is_managed]


def _lasting_regimes(seen: Floats) -> tuple[Floats, Floats]:
    """Give the start and the transitions of equally likely regimes that switch about once in all."""
    periods, count = seen.shape
    start = np.full(count, 1 / count)
    return start, (1 - 1 / periods) * np.eye(count) + start / periods


def _offset(profit: Floats, driver: Floats, reserve: Floats, size: Floats) -> float:
    """Weigh how closely a reserve follows the business, if its changes are what keeps profit steady."""
    figures = np.c_[np.diff(reserve), profit[1:], driver[1:]] / size[1:, None]
    figures = figures[~np.isnan(figures[:, 0])]
    if len(figures) < PRIORS.fewest_results - 1:
        return -np.inf
    added, reported, business = detrended(figures).T
    norm = np.linalg.norm
    if norm(reported + added) <= PRIORS.least_damping * norm(reported) or not norm(added) * norm(business):
        return -np.inf
    return float(dependence(added @ business / (norm(added) * norm(business)), len(figures) - 2))


def search_journal(ledger: Ledger) -> list[Lead]:
    """Give the reserves that steady profit month after month. The others belong to `period-end`."""
    leads = []
    for reserve in find_reserves(ledger):
        if reserve.calendar.months == 1:
            lines, dates = reserve.lines, reserve.calendar.dates
            moved = (
                line_steps(lines[lines.amount < 0], "fill"),
                line_steps(lines[lines.amount > 0], "release"),
            )
            curves = tuple(
                Curve(name, tuple(zip(dates, map(cents, profit), strict=True)))
                for name, profit in (
                    ("Reported profit", reserve.reported),
                    ("Profit without the reserve", reserve.reported - reserve.gains),
                )
            )
            steps = in_date_order(step for part in moved for _, step in part)
            name = ledger.account_names[lines.column("account")[0]]
            leads.append(Lead("steady-profit", (name,), steps, reserve.terms, curves))
    return leads
