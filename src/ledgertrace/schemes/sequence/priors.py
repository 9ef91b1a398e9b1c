"""What unexplained repetition is taken to look like."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RepetitionPriors:
    """Each value has its reason beside it."""

    # Invoice and payment alternate in every honest account, and nobody keeps up a long ritual by hand.
    shortest_cycle: int = 3
    longest_cycle: int = 6
    # Something done three times may be one mistake and its corrections.
    fewest_laps: int = 4
    # With no amounts to go on, fewer turns could not stand out among all the ways of choosing parties.
    fewest_turns: int = 8
    most_parties_in_turn: int = 12
    # This few parties are a minority however small the book, and too few to fit a chain of their own.
    a_few: int = 3
    # What more parties than this do is the client's way of working, unless triage finds it suspect.
    a_workflow: int = 8
    # Steps are one piece of business, such as a claim, its adjustment and its payment, if their amounts
    # move together this closely.
    same_business: float = 0.6
    # A parked balance is moved on within this many days, and for this much more or less.
    parked_days: int = 60
    parked_tolerance: float = 0.01
    # A fabricated stretch of figures keeps this share of those that it copies.
    copied_share: float = 0.9


PRIORS = RepetitionPriors()
