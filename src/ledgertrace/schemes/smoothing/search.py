"""Search a ledger's series, and its journal, for every form of smoothing."""

from dataclasses import replace

import numpy as np

from ledgertrace.books.book import Kind
from ledgertrace.evidence.terms import search_term
from ledgertrace.flows.calendar import calendars
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.series import series_owners, series_table
from ledgertrace.schemes.scheme import CannotTestError, Lead, Search
from ledgertrace.schemes.smoothing.earnings import search_journal, search_results
from ledgertrace.schemes.smoothing.funds import FEWEST_PERIODS, returns_of, search_records
from ledgertrace.schemes.smoothing.names import companions, is_table_of_results, measures
from ledgertrace.wording import counted


def search(ledger: Ledger) -> Search:
    """Run each test that the books allow. The tests share the error rate."""
    searches = _series(ledger) if Kind.SERIES in ledger.books else []
    if Kind.JOURNAL in ledger.books and ledger.movements.height:
        months = max((len(calendar.days) for calendar in calendars(ledger)), default=0)
        if months >= FEWEST_PERIODS:
            searches.append(Search(f"the profit of {months} months", search_journal(ledger)))
    if not searches:
        raise CannotTestError(
            f"it needs {FEWEST_PERIODS} periods of returns or results, or a journal of a year"
        )
    allowance = search_term(len(searches), "kinds of record", name="Allowance for the forms")
    return Search(
        " and ".join(each.searched for each in searches),
        [lead.allowing(allowance) for each in searches for lead in each.leads],
        {name: reason for each in searches for name, reason in each.cleared.items()},
    )


def _series(ledger: Ledger) -> list[Search]:
    table = series_table(ledger)
    held = measures(table.names)
    results = {
        row: others
        for row, others in companions(table.names, held).items()
        if others["cash flow"] or (others["revenue"] and others["reserve"])
    }
    searches = []
    if results:
        leads = (search_results(table, row, others, len(results)) for row, others in results.items())
        searches.append(
            Search(counted(len(results), "set") + " of results", [lead for lead in leads if lead])
        )
    # In a table of results, only profit is expected to be risky, and its cash flow is the better yardstick.
    is_results = is_table_of_results(held)
    is_unnamed = np.array([measure is None for measure in held], np.bool_)
    is_profit = np.array([measure == "profit" for measure in held], np.bool_)
    is_alone = is_profit & ((table.values <= 0).any(axis=1) | ~np.isin(np.arange(len(held)), list(results)))
    is_fund = np.array([measure != "other" for measure in held], np.bool_) & table.holds_returns
    returns = returns_of(table, is_alone | ((is_unnamed | is_fund) & (not is_results)), is_profit)
    if tested := int((~np.isnan(returns)).any(axis=1).sum()):
        searches.append(Search(f"{tested:,} series", *search_records(table, returns)))
    return [replace(each, leads=[_named(ledger, lead) for lead in each.leads]) for each in searches]


def _named(ledger: Ledger, lead: Lead) -> Lead:
    return replace(lead, parties=tuple(series_owners(ledger).get(name, name) for name in lead.parties))
