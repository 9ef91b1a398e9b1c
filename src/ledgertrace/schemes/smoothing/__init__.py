"""Smoothing: returns or earnings that are too regular for their kind."""

from ledgertrace.books.book import Kind
from ledgertrace.schemes.scheme import Procedure, Scheme, Scope
from ledgertrace.schemes.smoothing.earnings import search_journal
from ledgertrace.schemes.smoothing.schedule import measure
from ledgertrace.schemes.smoothing.search import (
    gather_profit,
    gather_results,
    gather_returns,
    gather_valuations,
    search_profits,
    search_returns,
    search_valuations,
)
from ledgertrace.schemes.smoothing.wording import FORMS, WORDING

_RESULTS = Scope({Kind.SERIES}, gather_results)
_RETURNS = Scope({Kind.SERIES}, gather_returns)
_VALUATIONS = Scope({Kind.JOURNAL}, gather_valuations)
_MONTHLY_PROFIT = Scope({Kind.JOURNAL}, gather_profit)

SCHEME = Scheme(
    name="smoothing",
    title="Smoothed returns or earnings",
    procedures=(
        Procedure(
            _RESULTS,
            search_profits,
            forms=["steady-profit"],
            evidence=("coupled-streams",),
            looks_for="Hidden regimes in which profit moves far less than cash flow, or a reserve offsets it",
            against="The best fit of an honest firm, which has calm and rough years too",
        ),
        Procedure(
            _RETURNS,
            search_returns,
            forms=FORMS,
            evidence=("behaviour",),
            looks_for="Returns that are too high for their risk, or that lack small losses",
            against="The best record that an honest fund is assumed to keep up, smooth through zero",
        ),
        Procedure(
            _VALUATIONS,
            search_valuations,
            forms=["few-losses", "no-small-losses"],
            evidence=("behaviour",),
            looks_for="Gains on investments that are too high for their risk, or that lack small losses",
            against="The best record that an honest fund is assumed to keep up, smooth through zero",
        ),
        Procedure(
            _MONTHLY_PROFIT,
            search_journal,
            forms=["steady-profit"],
            evidence=("coupled-streams",),
            looks_for="A reserve that is filled in good months and released in bad ones",
            against="A reserve that is unrelated to profit",
        ),
    ),
    measure=measure,
    forms=FORMS,
    wording=WORDING,
)
