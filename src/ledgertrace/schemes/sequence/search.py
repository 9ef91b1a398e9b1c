"""Run the searches that suit a ledger's books. They share the test's error rate."""

from dataclasses import replace

from ledgertrace.books.book import Kind
from ledgertrace.encoding.money import party_flows
from ledgertrace.evidence.terms import search_term
from ledgertrace.flows.ledger import Ledger
from ledgertrace.schemes.scheme import CannotTestError, Search
from ledgertrace.schemes.sequence.cycles import cycle_leads
from ledgertrace.schemes.sequence.events import search_ageing, search_events
from ledgertrace.schemes.sequence.loops import loop_leads
from ledgertrace.schemes.sequence.priors import PRIORS
from ledgertrace.schemes.sequence.series import search_series
from ledgertrace.schemes.sequence.turns import turn_leads
from ledgertrace.wording import counted

# Each kind of book, with its search and the number of patterns that this looks for.
_SEARCHES = {
    Kind.EVENTS: (search_events, 2),
    Kind.SERIES: (search_series, 2),
    Kind.AGEING: (search_ageing, 1),
}


def search(ledger: Ledger) -> Search:
    """Look for repetition in every book of a ledger."""
    chosen = [pair for kind, pair in _SEARCHES.items() if kind in ledger.books]
    # Books of money have four patterns: loops, cycles, groups and turns.
    chosen += [(_search_money, 4)] if ledger.movements.height else []
    done, obstacles, patterns = [], [], 0
    for run, count in chosen:
        try:
            done.append(run(ledger))
            patterns += count
        except CannotTestError as obstacle:
            obstacles.append(str(obstacle))
    if not done:
        raise CannotTestError("; ".join(obstacles) or "no record has both a date and a figure")
    allowance = search_term(patterns, "kinds of pattern", name="Allowance for other patterns")
    return Search(
        ", and ".join(part.searched for part in done),
        [replace(lead, terms=(*lead.terms, allowance)) for part in done for lead in part.leads],
        {party: reason for part in done for party, reason in part.cleared.items()},
    )


def _search_money(ledger: Ledger) -> Search:
    data, fewest = party_flows(ledger), PRIORS.fewest_turns
    if data.lengths.max(initial=0) < fewest:
        raise CannotTestError(f"no named party has the {fewest} transactions that it takes to see repetition")
    searched = f"{counted(len(data.codes), 'transaction')} of {counted(len(data), 'name')}"
    return Search(searched, [*loop_leads(ledger), *cycle_leads(ledger), *turn_leads(ledger)])
