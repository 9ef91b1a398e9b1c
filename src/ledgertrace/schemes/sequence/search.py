"""Run the searches that suit a ledger's books. They share the test's error rate."""

from ledgertrace.books.book import Kind
from ledgertrace.encoding.money import party_flows
from ledgertrace.flows.ledger import Ledger
from ledgertrace.schemes.scheme import CannotTestError, Search
from ledgertrace.schemes.sequence.cycles import cycle_leads, group_leads
from ledgertrace.schemes.sequence.events import search_ageing, search_events
from ledgertrace.schemes.sequence.loops import loop_leads
from ledgertrace.schemes.sequence.priors import PRIORS
from ledgertrace.schemes.sequence.series import search_series
from ledgertrace.schemes.sequence.turns import turn_leads
from ledgertrace.wording import counted

_SEARCHES = {Kind.EVENTS: search_events, Kind.SERIES: search_series, Kind.AGEING: search_ageing}
_PATTERNS_OF_MONEY = (loop_leads, group_leads, cycle_leads, turn_leads)


def search(ledger: Ledger) -> Search:
    """Look for repetition in every book of a ledger. Each book gives a search for each of its patterns."""
    chosen = [run for kind, run in _SEARCHES.items() if kind in ledger.books]
    chosen += [_search_money] if ledger.movements.height else []
    done, obstacles = [], []
    for run in chosen:
        try:
            done += run(ledger)
        except CannotTestError as obstacle:
            obstacles.append(str(obstacle))
    if not done:
        raise CannotTestError("; ".join(obstacles) or "no record has both a date and a figure")
    return Search.combined(done, "kinds of pattern")


def _search_money(ledger: Ledger) -> list[Search]:
    data, fewest = party_flows(ledger), PRIORS.fewest_turns
    if data.lengths.max(initial=0) < fewest:
        raise CannotTestError(f"no named party has the {fewest} transactions that it takes to see repetition")
    searched = f"{counted(len(data.codes), 'transaction')} of {counted(len(data), 'name')}"
    return [Search(searched, list(leads(ledger))) for leads in _PATTERNS_OF_MONEY]
