"""Chains of intermediaries, whose names take turns so that no pair of them makes enough trips to stand out.

A promising pair is traced to the further names that fit its terms. Then all the payees are tested as one
against all the payers, with an allowance for every set of names that might have been chosen.
"""

import math

import numpy as np

from ledgertrace.models.arrays import Ints
from ledgertrace.schemes.round_tripping.legs import TripLegs, flat
from ledgertrace.schemes.round_tripping.names import Names
from ledgertrace.schemes.round_tripping.priors import PRIORS
from ledgertrace.schemes.round_tripping.streams import Streams, Sums, pooled
from ledgertrace.schemes.round_tripping.tracing import Tracer
from ledgertrace.schemes.round_tripping.weighing import Circuit, weigh

# The pairs that are traced: a few, and more in a book of many names, where chance gives more as good.
_FEWEST_TRACED, _MOST_TRACED, _NAMES_FOR_EACH = 5, 12, 8000
_HOPELESS = -16  # log odds


def chains_from(names: Names, circuits: list[Circuit]) -> list[Circuit]:
    """Test the chains that grow from the best of some circuits between seldom-seen names."""
    legs = names.legs
    pairs = sorted((each for each in circuits if _may_grow(legs, each)), key=lambda each: -each.weight)
    tracer, parts = Tracer(names, np.repeat(legs.size <= PRIORS.seldom, legs.size)), list[Sums]()
    for pair in pairs[: min(_FEWEST_TRACED + len(names.size) // _NAMES_FOR_EACH, _MOST_TRACED)]:
        payees, payers = (np.unique(legs.name[side]) for side in flat(tracer.with_further_names(pair)))
        if len(payees) + len(payers) > 2:
            belief = PRIORS.chains * _belief_in(names, payees) * _belief_in(names, payers)
            parts += [pooled(legs, payees, belief), pooled(legs, payers, belief)]
    if not parts:
        return []
    streams = Streams(names, parts)
    return weigh(streams, *streams.pools())


def _may_grow(legs: TripLegs, circuit: Circuit) -> bool:
    """Tell a promising circuit between two seldom-seen parties, of which one has legs left over."""
    out, back = circuit.trips[0]
    most = legs.size[legs.name[[out[0], back[0]]]].max()
    is_pair = circuit.grouping == "whole" and legs.party[out[0]] != legs.party[back[0]]
    return bool(is_pair and circuit.weight > _HOPELESS and len(circuit.trips) < most <= PRIORS.seldom)


def _belief_in(names: Names, chosen: Ints) -> float:
    """Give the chance of drawing just these names by prominence, with even odds of stopping after each."""
    orders = math.factorial(len(chosen))
    return float(orders * np.prod(names.prominence[chosen] / names.peers[chosen] / 2))
