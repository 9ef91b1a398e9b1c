"""How much a ring's evidence counts, once the honest reasons for money to come back are allowed for."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ledgertrace.evidence.terms import Term
from ledgertrace.matching.matcher import count
from ledgertrace.matching.transfers import bank_lines
from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.schemes.kiting import funds
from ledgertrace.schemes.kiting.inferred import HINT, InferredRoute
from ledgertrace.schemes.kiting.legs import OUTSIDE, TRACED, Legs
from ledgertrace.schemes.kiting.priors import PRIORS
from ledgertrace.schemes.kiting.rings import Null, Ring, RingEvidence, hops_of, keeps_going, weigh
from ledgertrace.schemes.kiting.tracing import TracedLedger
from ledgertrace.wording import counted


class Kite(NamedTuple):
    """The legs that belong to a kite, and the evidence for it."""

    legs: Legs
    term: Term
    rolls_over: bool  # most of its cheques could be paid only from its next deposit


@dataclass(frozen=True)
class RingTest:
    """One ring with all the legs on its routes. Its float and its balances choose how it is tested."""

    traced: TracedLedger
    ring: Ring
    legs: Legs

    def kite(self) -> Kite | None:
        """Give the kite, unless the money does not keep going round, or behaves as a loan does."""
        evidence, kited = self._evidence()
        if not keeps_going(self.ring, kited):
            return None
        has_float = self._floating_routes > 0 or not self._is_closed  # what an outsider is owed is float too
        rolls_over = has_float and funds.rolls_over(self.traced.ledger, kited)
        is_no_loan = self._may_be_a_loan and funds.lends_only_float(self.traced.ledger, kited)
        is_owed = not self._may_be_a_loan or is_no_loan or funds.stays_outstanding(kited)
        # Drawings that look like the ring's own payments hide what is owed. Then every turn must show.
        if not is_owed and (not rolls_over or funds.comes_back_whole(kited)):
            return None
        # One turn is honest enough, as a loan comes back and funding is passed on. So the strongest is left
        # out, and an inferred route must stand by itself.
        weaker_turns = evidence.turns[: max(len(self.ring) - 1, 1)].sum()
        weight = min([weaker_turns, *(route.weight for route in self._inferred)])
        if is_no_loan or (is_owed and self._every_turn_counts(evidence, kited, rolls_over)):
            weight = max(weight, evidence.turns.sum()) - math.log(2)
        return Kite(kited, self._term(evidence, weight), rolls_over)

    @cached_property
    def _floating_routes(self) -> int:
        return funds.floating_routes(self.legs[self.legs.way == TRACED])

    @property
    def _is_closed(self) -> bool:
        """Whether every stop is an own account."""
        return OUTSIDE not in self.legs.way

    @property
    def _may_be_a_loan(self) -> bool:
        """Whether the money passes through an outsider, and no traced route shows float."""
        return not self._is_closed and not self._floating_routes

    @cached_property
    def _inferred(self) -> list[InferredRoute]:
        """Those of its routes that were inferred."""
        inferred, stops = self.traced.inference.routes, self.legs.stops
        routes = ((stops[route // len(stops)], stops[route % len(stops)]) for route in self.ring)
        return [inferred[route] for route in routes if route in inferred]

    def _null(self, is_overdrawn: Mask) -> Null:
        if self._may_be_a_loan:
            # Borrowing also comes first and props up the balance, so it meets the hardest null.
            return "calendar"
        # Busy honest transfers are the rival explanation only while the funds are there.
        return "payments" if len(self.ring) > 1 and funds.mostly(self.legs, is_overdrawn) else "route"

    def _soonest(self) -> int:
        """Give the fewest days from one hop to the next.

        In a pair, one sum and its return must not count for both turns, unless they cross in transit.
        """
        if len(self.ring) == 2 and self._floating_routes == 2:
            return -PRIORS.crossing_days
        return 1 if len(self.ring) == 1 or (len(self.ring) == 2 and not self._is_closed) else 0

    def _evidence(self) -> tuple[RingEvidence, Legs]:
        """Weigh the turns, and pick out the legs of the kite."""
        (ledger, calendar, _, inference), legs = self.traced, self.legs
        (hops, own_hop), is_overdrawn = hops_of(legs), funds.overdrawn(ledger, legs)
        null, amounts = self._null(is_overdrawn), bank_lines(ledger)["amount"].to_numpy()
        payments = {"amount": -amounts[amounts < 0] if null == "payments" else amounts[:0]}
        evidence = weigh(self.ring, hops, payments, calendar, null, self._soonest())
        if len(self.ring) == 1:
            # These cheques were picked for following a deposit. It remains to test that another met them.
            cheques = {"date": legs.debited, "amount": legs.amount}
            met = inference.meeting(legs.stops[legs.source[0]], cheques, calendar)
            is_met = np.bincount(own_hop, np.isin(calendar.position(legs.debited), met.days)) > 0
            evidence = replace(evidence, turns=np.array([met.weight]), active=evidence.active | is_met)
        is_kited = _is_kited(legs, hops["date"], own_hop, evidence)
        return evidence, legs[is_kited | is_overdrawn if null == "payments" else is_kited]

    def _every_turn_counts(self, evidence: RingEvidence, kited: Legs, rolls_over: bool) -> bool:
        """Tell whether each cheque is seen to be paid from the next, which no single honest turn explains."""
        if rolls_over and self._may_be_a_loan:
            return True
        # Funding that is passed down a chain by cheque is paid from the next deposit too, but never comes
        # round. So a link that is inferred, or that passes through an outsider, must show a hint of its own.
        # The turns have singled the ring out by then, so the hint need not pay for the other accounts.
        unseen = [route.alone for route in self._inferred]
        if self._may_be_a_loan:
            unseen.append(evidence.turns[0])
        if any(weight < HINT for weight in unseen):
            return False
        # Where every leg is traced and none shows float, the dates are the books' and prove nothing.
        has_bank_dates = bool(self._floating_routes or unseen)
        return rolls_over or (has_bank_dates and funds.is_refinanced(kited))

    def _term(self, evidence: RingEvidence, weight: float) -> Term:
        followed = int((evidence.active & evidence.chained).sum())
        detail = (
            f"{followed:,} of the {counted(len(evidence.active), 'daily sum')} on these routes came within "
            "two weeks of one of like size on the next route round"
        )
        if self._inferred:
            detail += ", and deposits foretold the cheques that were paid some days later"
        return Term(
            name="The same money went round",
            kind="coupled-streams" if self._inferred or evidence.coupled else "linked-items",
            weight=weight,
            detail=f"{detail}, more often than unrelated sums would.",
        )


def _is_kited(legs: Legs, days: Ints, own_hop: Ints, evidence: RingEvidence) -> Mask:
    """Mark the legs of the kite's runs. Where nearly all hops are of a size, a stray one is left out."""
    active, chained = evidence.active, evidence.chained
    if not active.any():
        return np.zeros(len(legs), np.bool_)
    # A run takes in the hops that lie within a clearing period of it.
    core = active & chained if (active & chained).any() else active
    run_days, reach, margin = np.sort(days[core]), PRIORS.days_to_next[-1], PRIORS.tolerances[1]
    is_near = np.searchsorted(run_days, days + reach, side="right") > np.searchsorted(run_days, days - reach)
    is_inside = is_near & (days >= run_days[0]) & (days <= run_days[-1])
    kept = is_near & chained
    # An outsider's legs are all kept, as the float is what they add up to.
    if chained[is_inside].mean() <= 1 - margin or OUTSIDE in legs.way:
        kept |= is_inside
    marks = kept[own_hop]
    # Two laps may fall on one day, and then only their single cheques are of a size with the rest.
    every, marked = ({"date": each.date, "amount": each.amount} for each in (legs, legs[marks]))
    alike = count(every, marked, days=(-reach, reach), ratio=(1 - margin, 1 + margin))
    return np.asarray(marks | (alike > 0))
