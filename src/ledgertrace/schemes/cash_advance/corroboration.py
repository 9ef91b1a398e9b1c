"""What else ties a lump to the payee of a stream: its other advances, or a sister company's books."""

import numpy as np

from ledgertrace.evidence.nulls import amount_chance
from ledgertrace.evidence.pooling import hedged
from ledgertrace.evidence.terms import Term
from ledgertrace.flows.calendar import active_days
from ledgertrace.matching.cash import named_cash
from ledgertrace.matching.matcher import count
from ledgertrace.schemes.cash_advance.dealings import Dealings
from ledgertrace.schemes.cash_advance.lumps import Lump
from ledgertrace.schemes.cash_advance.priors import PRIORS
from ledgertrace.schemes.cash_advance.streams import Stream
from ledgertrace.wording import counted


def lent_again(dealings: Dealings, streams: list[Stream], lumps: list[Lump], lump: Lump) -> list[Term]:
    """Weigh the payee's streams at other times, if it sent the lump. A firm goes back to its funder."""
    own = streams[lump.stream]

    def is_from_payee(each: Lump) -> bool:
        return bool(own.party >= 0 and dealings.party[each.lines[0]] == own.party)

    if not is_from_payee(lump):
        return []
    others = [
        number
        for number, other in enumerate(streams)
        if other.party == own.party and (other.first > own.last or other.last < own.first)
    ]
    if not others:
        return []
    # The payee is now known to send such sums, so its name says no more than that of any one sender.
    weights = [
        each.timing + min(each.name, np.log(PRIORS.from_funder * (each.like_size + 1)))
        for each in lumps
        if each.stream in others and is_from_payee(each) and set(each.lines).isdisjoint(lump.lines)
    ]
    weight = float(hedged(np.logaddexp.reduce(weights) - np.log(len(others)), doubt=0.5))
    spells = counted(len(others), "other spell")
    detail = f"The payee had {spells} of debits, and sent a lump before {len(weights)} of them."
    return [Term(name="Another advance from the payee", kind="linked-items", weight=weight, detail=detail)]


def funded_sister(dealings: Dealings, stream: Stream, lump: Lump) -> list[Term]:
    """Look for the payee's money in the books of the sister company that sent the lump."""
    payer, payee = dealings.name(dealings.party[lump.lines[0]]), dealings.name(stream.party)
    sister = next((each for each in dealings.ledger.sisters if payer in each.aliases), None)
    if not sister or not payee or payee == payer:
        return []
    money, sent = named_cash(sister), dealings.items(np.array(lump.lines[:1]))
    receipts = money[money.amount > 0]
    funds = receipts[(receipts.column("party") == payee).to_numpy()]
    (early, late), most = PRIORS.passed_on_within, 1 + PRIORS.kept_by_affiliate
    is_seen = bool(len(funds) and count(sent, funds.items(), days=(early, late), ratio=(1, most))[0])
    weight = -np.inf
    if is_seen:
        in_time = len(funds) * (late - early + 1) / (np.ptp(active_days(sister)) + 1)
        alike = amount_chance(sent, receipts.items(), tolerance=PRIORS.kept_by_affiliate)[0]
        weight = -np.log(min(in_time * alike, 1))
    detail = (
        f"The books of {payer} {'show' if is_seen else 'do not show'} that it had the sum from the payee."
    )
    weight = float(hedged(weight, doubt=0.5))
    return [Term(name="Where the affiliate got it", kind="linked-items", weight=weight, detail=detail)]
