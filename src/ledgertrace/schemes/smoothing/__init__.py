"""Smoothing: returns or earnings too regular for their kind."""

from ledgertrace.books.book import Kind
from ledgertrace.schemes.scheme import Scheme
from ledgertrace.schemes.smoothing.screen import screen

SCHEME = Scheme(
    name="smoothing",
    title="Smoothed returns or earnings",
    kinds=frozenset({Kind.SERIES, Kind.JOURNAL}),
    screen=screen,
    criterion=(
        "A series that gains more for its risk, or loses more seldom, than the best honest one could. The "
        "comparison allows for a riskless yield and for stale prices, so cash-like and illiquid funds pass. "
        "In a journal, monthly earnings are tested, and flagged if one reserve makes them so steady."
    ),
    innocent_cause=(
        "The holdings may pay a fixed high yield and be carried at cost, or the series may be a balance that "
        "grows by contract."
    ),
    next_steps=(
        "Confirm the holdings and trades directly with the custodian.",
        "Reprice the holdings from an independent source at several dates.",
        "For earnings, test the estimates and reserves that were changed late in each period.",
    ),
    subjects=("confirmation", "journal-entries"),
)
