"""The search for advances: a stream of repayments, and a lump just before it that the books do not owe."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ledgertrace.books.money import spell
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.lines import Posting
from ledgertrace.schemes.cash_advance.corroboration import funded_sister, lent_again
from ledgertrace.schemes.cash_advance.dealings import Dealings
from ledgertrace.schemes.cash_advance.lumps import Lump, best_lumps
from ledgertrace.schemes.cash_advance.priors import PRIORS
from ledgertrace.schemes.cash_advance.schedule import BOOKED_TO, schedule_of
from ledgertrace.schemes.cash_advance.streams import WITHHELD, Stream, debit_streams
from ledgertrace.schemes.cash_advance.takings import Takings
from ledgertrace.schemes.scheme import NEAR_MISSES, WORTH_A_LOOK, CannotTestError, Cleared, Lead
from ledgertrace.wording import counted, listed


class Repayments(NamedTuple):
    """The streams that could repay an advance, with the cash and the takings in which they were found."""

    dealings: Dealings
    takings: Takings
    streams: list[Stream]


def gather_streams(ledger: Ledger) -> tuple[Repayments, str]:
    """Find the daily or weekly debits that no routine explains, and the spells of low card payouts."""
    dealings = Dealings(ledger)
    if not (lines := len(dealings.receipts) + len(dealings.payments)):
        raise CannotTestError("no account is classed as a bank account")
    takings = Takings(dealings)
    streams = [*debit_streams(dealings), *takings.holdbacks()]
    searched = f"{lines:,} receipts and payments, with {counted(len(streams), 'stream')} of daily "
    searched += "or weekly repayments that no routine explains"
    return Repayments(dealings, takings, streams), searched


def search_lumps(repayments: Repayments) -> Iterator[Lead | Cleared]:
    """Find each stream's likeliest lump, and report those that are not booked as borrowing."""
    dealings, takings, streams = repayments
    ledger = dealings.ledger
    places = _places(streams, active_days(ledger)[0])

    def priority(lump: Lump) -> tuple[bool, float, int]:
        # A payee's whole stream holds its parts, so it goes first if it will do.
        net = lump.weight - np.log(places[lump.stream])
        return (
            streams[lump.stream].whole and net > -np.log(ledger.engagement.alpha * WORTH_A_LOOK),
            net,
            lump.stream,
        )

    used, misses, lumps = set[int](), 0, best_lumps(dealings, streams, places)
    for lump in sorted(lumps, key=priority, reverse=True):
        stream = streams[lump.stream]
        if misses == NEAR_MISSES:
            break
        if not used.isdisjoint(own := [*stream.lines.tolist(), *lump.lines]):
            continue
        if not (lead := _lead(dealings, takings, stream, lump, places[lump.stream])):
            continue
        further = (*lent_again(dealings, streams, lumps, lump), *funded_sister(dealings, stream, lump))
        lead = replace(lead, terms=(*lead.terms, *further))
        if is_strong := lead.p_value <= WORTH_A_LOOK:
            used.update(own)
        if not dealings.is_claimed[lump.lines[0]]:
            yield lead
            misses += not is_strong
        elif is_strong and (payee := dealings.name(stream.party)):
            yield Cleared(payee, "The lump that these debits repay is booked as borrowing.")


def _places(streams: list[Stream], first_day: int) -> list[float]:
    """Give 1 over each stream's share of the search.

    Each kind of stream has a share of its own, so that many suppliers do not hide one funder.
    """
    weights = [
        (PRIORS.billed if stream.billed else 1)
        * (PRIORS.from_the_start if stream.began_before(first_day) else 1)
        for stream in streams
    ]
    totals = defaultdict[str, float](float)
    for stream, weight in zip(streams, weights, strict=True):
        totals[stream.kind] += weight
    # A kind with only unlikely streams leaves most of its share to the others.
    beliefs = {kind: belief * min(totals[kind], 1) for kind, belief in PRIORS.kinds}
    return [
        sum(beliefs.values()) / beliefs[stream.kind] * totals[stream.kind] / weight
        for stream, weight in zip(streams, weights, strict=True)
    ]


def _lead(dealings: Dealings, takings: Takings, stream: Stream, lump: Lump, places: float) -> Lead | None:
    payee, payer = dealings.name(stream.party), dealings.name(dealings.party[lump.lines[0]])
    is_withheld = stream.kind == WITHHELD
    form = WITHHELD if is_withheld else "fixed" if stream.kind == "fixed daily" else "weekly"
    if payer != payee and not is_withheld and _is_grant(dealings, stream, lump):
        return None
    if stream.billed and dealings.are(Posting(contras=["payable"]), at=np.array(lump.lines)).all():
        return None  # a supplier's refund, and then its bills
    facts = []
    if stream.kind.startswith("varying"):
        if lump.weight > np.log(places) and takings.are_followed_by(stream.lines):
            detail = "The debits rose and fell with the sales just before them, as a royalty would too."
            facts.append(Term(name="A share of sales", kind="coupled-streams", weight=0, detail=detail))
        elif payer != payee:
            return None  # A supplier is paid what it bills, which is neither fixed nor a share of sales.
        form = "percentage"
    if len(lump.lines) > 1:
        form = "renewed"
    elif payer and payee and payer != payee and not is_withheld:
        form = "affiliate"
    schedule = schedule_of(dealings, stream, lump)
    parties = {step.source for step in schedule if step.role in ("advance", "renewal")}
    if not (is_withheld and payer):  # A processor only passes the share on to the funder.
        parties.add(payee)
    names = sorted(filter(None, parties)) or [str(schedule[-1].details[BOOKED_TO] or "Unnamed debits")]
    terms = (*_terms(dealings, stream, lump), *facts, search_term(places, "streams of repayments"))
    return Lead(form, tuple(names), schedule, terms)


def _is_grant(dealings: Dealings, stream: Stream, lump: Lump) -> bool:
    """Tell money that is spent and not repaid: it is not exceeded, and is deferred or done with."""
    is_deferred = dealings.are(Posting(contras=["accrual"]), at=np.array(lump.lines)).all()
    return bool(stream.amount <= dealings.amount[lump.lines].sum() and (is_deferred or not stream.running))


def _terms(dealings: Dealings, stream: Stream, lump: Lump) -> list[Term]:
    line, (sender, invoice, rounding) = lump.lines[0], lump.traits
    lag = stream.first - int(dealings.date[line])
    when = f"{counted(abs(lag), 'day')} {'after' if lag < 0 else 'before'}" if lag else "on the day of"
    traits = [
        ("", "far above its payer's usual", "from a payer seldom seen")[sender],
        "not set against an invoice" if dealings.contra_account[line] >= 0 and not invoice else "",
        "a round sum" if rounding else "",
    ]
    peers = "The books hold no other receipt of about its size."
    if lump.like_size:
        peers = f"Of the {counted(lump.like_size, 'other receipt')} of about its size, "
        peers += f"{lump.alike or 'none'} had the same traits."
    factor = stream.amount / dealings.amount[lump.lines].sum()
    is_payee = stream.party >= 0 and stream.party == dealings.party[line]
    return [
        Term(
            name="A lump just before the repayments",
            kind="linked-items",
            weight=lump.timing,
            detail=f"{spell(int(dealings.amount[line]))} came {when} the first of {stream.count:,} "
            f"repayments, which add up to {factor:.2f} times what came in.",
        ),
        Term(
            name="The kind of receipt",
            kind="behaviour",
            weight=lump.nature,
            detail=f"It was {listed([words for words in traits if words]) or 'an ordinary receipt'}. {peers}",
        ),
        Term(
            name="Who sent the lump",
            kind="linked-items",
            weight=lump.name,
            detail=f"The records {'show' if is_payee else 'do not show'} that the payee sent it.",
        ),
    ]
