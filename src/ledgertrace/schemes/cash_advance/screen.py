"""Pair each stream of debits with the lump that it repays, and weigh the pair."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from ledgertrace.books.money import spell
from ledgertrace.evidence.significance import after_search
from ledgertrace.schemes.cash_advance.lumps import Lump, Receipts
from ledgertrace.schemes.cash_advance.streams import Cadence, Stream, repeated_debits, streams_among
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Routine, Screening, Step
from ledgertrace.schemes.wording import counted, listed, long_date

# A stream this close to the book's last day may well go on after it.
_STILL_RUNNING = timedelta(days=10)
# A lump with weaker evidence than this is no better than chance.
_PLAUSIBLE = 5


@dataclass(frozen=True)
class _Advance:
    stream: Stream
    lump: Lump
    still_running: bool

    @property
    def parties(self) -> tuple[str, ...]:
        return tuple(sorted({name for name in (self.lump.party, self.stream.party) if name}))

    @property
    def is_disclosed(self) -> bool:
        return self.lump.is_debt


def screen(ledger: Ledger) -> Screening:
    """Find advances that were not booked as debt."""
    cash = ledger.cash
    if not (cash["amount"] > 0).any() or not (cash["amount"] < 0).any():
        raise CannotTestError("it needs money both into and out of a bank account")
    first, last = ledger.period
    runs = repeated_debits(cash)
    streams = streams_among(runs)
    advances = _pair(streams, Receipts(cash, (last - first).days + 1), last) if streams else []
    paired = {id(advance.stream) for advance in advances}
    charges = [stream for stream in streams if id(stream) not in paired]
    debits = cash["party"].filter(cash["amount"] < 0)
    payees = debits.n_unique()
    # Streams that were already running when the book opened show nothing about how often one starts.
    honest_starts = Counter(
        s.cadence for s in charges if s.days[0] - first > _STILL_RUNNING and not s.repays_debt
    )

    hidden = [advance for advance in advances if not advance.is_disclosed]
    alone = [
        _streams_expected(a.stream, honest_starts, payees, len(runs), ledger.period) / a.lump.bayes_factor
        for a in hidden
    ]
    leads = [
        _lead(ledger, advance, advances, p_value, after_search(1 / advance.lump.bayes_factor, len(runs)))
        for advance, p_value in zip(hidden, _together(alone), strict=True)
        if p_value <= WORTH_A_LOOK
    ]
    disclosed = [advance for advance in advances if advance.is_disclosed]
    return Screening(
        searched=f"{counted(len(debits), 'payment')}, with {counted(len(runs), 'run')} of equal debits",
        leads=leads,
        routines=_routines(disclosed, charges),
        cleared=frozenset(party for advance in disclosed for party in advance.parties),
    )


def _pair(streams: list[Stream], receipts: Receipts, last: date) -> list[_Advance]:
    """Give each stream at most one lump, and each lump at most one stream, the clearest pairs first."""
    candidates = []
    for stream in streams:
        still_running = last - stream.days[-1] <= _STILL_RUNNING
        for lump in receipts.repaid_by(stream, still_running):
            # Loan payments follow any receipt now and then; only the payee's own money can be their loan.
            if lump.bayes_factor >= _PLAUSIBLE and (
                not stream.repays_debt or lump.is_debt or lump.party == stream.party
            ):
                candidates.append(_Advance(stream, lump, still_running))
    advances: list[_Advance] = []
    for candidate in sorted(candidates, key=lambda advance: -advance.lump.bayes_factor):
        if not any(a.stream is candidate.stream or a.lump.key == candidate.lump.key for a in advances):
            advances.append(candidate)
    return advances


def _streams_expected(
    stream: Stream, honest_starts: Counter[Cadence], payees: int, runs: int, period: tuple[date, date]
) -> float:
    """How many streams as regular as this an honest book holds: by chance, or as true fixed charges."""
    by_chance = runs * stream.beat_p_value(*period)
    # The assumed number is the mean of an exponential prior, which the book's own count then updates.
    assumed = payees * stream.cadence.honest_share
    return min(runs, by_chance + (honest_starts[stream.cadence] + 1) * assumed / (assumed + 1))


def _together(p_values: list[float]) -> list[float]:
    """Let stacked advances support each other: k that are each as unlikely as p count as p / k (Simes)."""
    shared = [(p, p / rank) for rank, p in enumerate(sorted(p_values), start=1)]
    return [min(share for p, share in shared if p >= own) for own in p_values]


def _lead(
    ledger: Ledger, advance: _Advance, advances: list[_Advance], p_value: float, money_p: float
) -> Lead:
    stream, lump, names = advance.stream, advance.lump, ledger.account_names
    payer, payee = lump.party or "an unnamed payer", stream.party or "an unnamed payee"
    bank, paying_bank = (
        names.get(account or "", "the bank account") for account in (lump.account, stream.account)
    )
    factor = stream.total / lump.amount
    stacked = sorted(
        other.stream.party or "an unnamed payee"
        for other in advances
        if other is not advance
        and other.stream.days[0] <= stream.days[-1]
        and stream.days[0] <= other.stream.days[-1]
    )
    facts = {
        "Lump": f"{spell(lump.amount)} on {long_date(lump.date)}",
        "Repayments": f"{len(stream.days)} {stream.cadence.name} debits of {spell(stream.debit)}",
        "Implied factor": f"{factor:.2f}{' so far' if advance.still_running else ''}",
    }
    if stacked:
        facts["Stacked with"] = listed(stacked)
    booking = f", booked to {names[lump.booked_to]}" if lump.booked_to else ""
    summary = (
        f"On {long_date(lump.date)}, {spell(lump.amount)} arrived from {payer}{booking}. "
        f"From {long_date(stream.days[0])} to {long_date(stream.days[-1])}, {facts['Repayments']} went to "
        f"{payee}. They add up to {spell(stream.total)}, or {factor:.2f} times the lump"
        f"{', and were still running when the book ends' if advance.still_running else ''}. "
        "This is how a merchant cash advance is repaid, so the lump may be debt and not income."
        + ("" if lump.booked_to else " A bank statement cannot show how it was booked: check the ledger.")
        + (f" Repayments to {listed(stacked)} ran at the same time, which is stacking." if stacked else "")
    )

    first, last = ledger.period
    states = np.array(["no debit", f"debit to {payee}", f"lump from {payer}"], dtype=object)
    calendar = stream.calendar(first, last)
    calendar = np.insert(calendar, np.argmax(calendar), 2)
    step = "business day" if stream.cadence.name == "daily" else "week"
    return Lead(
        parties=advance.parties or (bank,),
        p_value=p_value,
        money_p_value=money_p,
        amount=lump.amount,
        summary=summary,
        rows=ledger.rows([lump.key, *stream.keys]),
        pattern=describe(
            list(states[calendar]), f"Each {step} is a state: it has the fixed debit, or has not."
        ),
        trace=(
            Step(lump.date, payer, bank, lump.amount),
            *(Step(day, paying_bank, payee, stream.debit) for day in stream.days),
        ),
        cycle=tuple(dict.fromkeys((payer, bank, payee))),
        facts=facts,
    )


def _routines(disclosed: list[_Advance], charges: list[Stream]) -> list[Routine]:
    groups = (
        (
            "Advances and loans booked as debt",
            [advance.stream for advance in disclosed] + [s for s in charges if s.repays_debt],
            "The fixed debits repay a balance that the books show as debt.",
        ),
        (
            "Fixed daily or weekly charges",
            [stream for stream in charges if not stream.repays_debt],
            "No lump of a fitting size arrived just before the debits began.",
        ),
    )
    return [
        Routine(
            name=name,
            parties=sorted({stream.party for stream in streams if stream.party}),
            occurrences=sum(len(stream.days) for stream in streams),
            reason=reason,
        )
        for name, streams, reason in groups
        if streams
    ]
