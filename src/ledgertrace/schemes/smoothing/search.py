"""Sort a ledger's series into results and returns, and search each."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ledgertrace.flows.calendar import count_month_ends
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.flows.series import SeriesTable, series_owners, series_table
from ledgertrace.models.arrays import Floats
from ledgertrace.schemes.scheme import CannotTestError, Cleared, Lead
from ledgertrace.schemes.smoothing.earnings import search_results
from ledgertrace.schemes.smoothing.funds import FEWEST_PERIODS, returns_of, search_records
from ledgertrace.schemes.smoothing.names import companions, is_table_of_results, measures
from ledgertrace.schemes.smoothing.valuations import fund_returns
from ledgertrace.wording import counted

_NEEDS = f"it needs {FEWEST_PERIODS} periods of returns or results, or a journal of a year"

# For the row of each series of profit, the rows of the same company's other series, by what they hold.
_Results = dict[int, dict[str, list[int]]]


def gather_results(ledger: Ledger) -> tuple[tuple[Ledger, _Results], str]:
    """Give the series of profit that have a yardstick: cash flow, or revenue and a reserve."""
    if not (results := _results(ledger)):
        raise CannotTestError(_NEEDS)
    return (ledger, results), f"{counted(len(results), 'set')} of results"


def gather_returns(ledger: Ledger) -> tuple[tuple[Ledger, Floats], str]:
    """Give the returns of the series that should carry risk. Those of the others are NaN."""
    table, held = series_table(ledger), np.array(_measures(ledger), object)
    is_profit, is_unnamed = held == "profit", np.array([measure is None for measure in held], np.bool_)
    # Cash flow is the better yardstick for a profit that has one, unless there are losses to count.
    has_yardstick = np.isin(np.arange(len(held)), list(_results(ledger)))
    tested = is_profit & ((table.values <= 0).any(axis=1) | ~has_yardstick)
    # In a table of results, only profit is expected to be risky.
    if not is_table_of_results(_measures(ledger)):
        tested |= is_unnamed | (table.holds_returns & (held != "other"))
    returns = returns_of(table, tested, is_profit)
    if not (count := int((~np.isnan(returns)).any(axis=1).sum())):
        raise CannotTestError(_NEEDS)
    return (ledger, returns), f"{count:,} series"


def gather_profit(ledger: Ledger) -> tuple[Ledger, str]:
    """Check that the journal has enough months."""
    if (months := count_month_ends(ledger)) < FEWEST_PERIODS:
        raise CannotTestError(_NEEDS)
    return ledger, f"the profit of {months} months"


def gather_valuations(ledger: Ledger) -> tuple[SeriesTable, str]:
    """Give the returns of a fund whose journal marks its holdings to market."""
    if (table := fund_returns(ledger)) is None:
        raise CannotTestError(_NEEDS)
    return table, f"the investment returns of {table.lengths[0]} months"


def search_valuations(table: SeriesTable) -> Iterator[Lead | Cleared]:
    """Test a fund's own books as its published record would be."""
    return search_records(table, table.values)


def search_profits(records: tuple[Ledger, _Results]) -> Iterator[Lead]:
    """Compare each series of profit with its company's other figures."""
    ledger, results = records
    for row, others in results.items():
        if lead := search_results(series_table(ledger), row, others, len(results)):
            yield _named(ledger, lead)


def search_returns(records: tuple[Ledger, Floats]) -> Iterator[Lead | Cleared]:
    """Look for records that are too good."""
    ledger, returns = records
    for found in search_records(series_table(ledger), returns):
        yield _named(ledger, found) if isinstance(found, Lead) else found


@view
def _measures(ledger: Ledger) -> list[str | None]:
    return measures(series_table(ledger).names)


def _results(ledger: Ledger) -> _Results:
    return {
        row: others
        for row, others in companions(series_table(ledger).names, _measures(ledger)).items()
        if others["cash flow"] or (others["revenue"] and others["reserve"])
    }


def _named(ledger: Ledger, lead: Lead) -> Lead:
    return replace(lead, parties=tuple(series_owners(ledger).get(name, name) for name in lead.parties))
