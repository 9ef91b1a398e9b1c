"""The general screen: repetition that neither a named scheme nor ordinary business explains."""

from ledgertrace.books.book import Kind
from ledgertrace.schemes.scheme import GENERAL_SCREEN, Procedure, Scheme, Scope
from ledgertrace.schemes.sequence.cycles import cycle_leads, gather_transactions, group_leads
from ledgertrace.schemes.sequence.events import (
    ageing_group_leads,
    event_episode_leads,
    event_group_leads,
    gather_ageing,
    gather_events,
)
from ledgertrace.schemes.sequence.loops import loop_leads
from ledgertrace.schemes.sequence.schedule import measure
from ledgertrace.schemes.sequence.series import copy_leads, gather_series, rank_cycle_leads
from ledgertrace.schemes.sequence.turns import turn_leads
from ledgertrace.schemes.sequence.wording import FORMS, WORDING

_EVENTS = Scope({Kind.EVENTS}, gather_events)
_SERIES = Scope({Kind.SERIES}, gather_series)
_AGEING = Scope({Kind.AGEING}, gather_ageing)
_MONEY = Scope({Kind.JOURNAL, Kind.BANK, Kind.RECEIVABLES, Kind.PAYABLES}, gather_transactions)

SCHEME = Scheme(
    name=GENERAL_SCREEN,
    title="Repetition that fits no named scheme",
    procedures=(
        Procedure(
            _EVENTS,
            event_group_leads,
            forms=["group", "cycle"],
            evidence=("behaviour",),
            looks_for="A small component, in a mixture of chains of events, with a cycle of its own",
            against="The chain of the other entities",
        ),
        Procedure(
            _EVENTS,
            event_episode_leads,
            forms=["cycle", "group"],
            evidence=("behaviour",),
            looks_for="A stretch of one entity's events that keeps a rule",
            against="The chain of its own component, fitted to the rest of the book",
        ),
        Procedure(
            _SERIES,
            copy_leads,
            forms=["copy", "cycle"],
            evidence=("behaviour",),
            looks_for="A run of figures that repeats an earlier run, exactly or closely",
            against="How often each figure recurs in its series",
        ),
        Procedure(
            _SERIES,
            rank_cycle_leads,
            forms=["cycle", "copy"],
            evidence=("behaviour",),
            looks_for="A stretch of figures, coded by rank, that goes round a cycle",
            against="A chain fitted to the series that are not seasonal",
        ),
        Procedure(
            _AGEING,
            ageing_group_leads,
            forms=["group"],
            evidence=("behaviour",),
            looks_for="A small component, in a mixture of chains of ageing buckets, with a cycle of its own",
            against="The chain of the other customers",
        ),
        Procedure(
            _MONEY,
            loop_leads,
            forms=["loop"],
            evidence=("linked-items",),
            looks_for="A sum that is passed through three or more accounts and back, with no cash",
            against="How often the book's amounts and dates would match by chance",
        ),
        Procedure(
            _MONEY,
            group_leads,
            forms=["group", "cycle"],
            evidence=("behaviour",),
            looks_for="A small component, in a mixture of chains of postings, with a cycle of its own",
            against="The chain of the other parties, and the same steps moved by whole weeks or months",
        ),
        Procedure(
            _MONEY,
            cycle_leads,
            forms=["cycle", "group", "loop"],
            evidence=("behaviour",),
            looks_for="A stretch of one party's postings that goes round a cycle",
            against="Its postings in a random order, and moved by whole weeks or months",
        ),
        Procedure(
            _MONEY,
            turn_leads,
            forms=["turns"],
            evidence=("behaviour",),
            looks_for="Parties that take strict turns at being paid or credited",
            against="Each party's dates, moved by whole weeks, months or laps",
        ),
    ),
    measure=measure,
    forms=FORMS,
    wording=WORDING,
)
