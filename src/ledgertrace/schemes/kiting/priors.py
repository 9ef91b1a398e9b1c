"""What a kite is expected to look like."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KitingPriors:
    """Each value follows from how cheques clear, and none from any one business."""

    # The next cheque must be in before the last one is paid, which takes a day, a few, or two weeks.
    days_to_next: tuple[int, ...] = (1, 5, 14)
    # Two cheques that are banked within this many days of each other are in transit at once.
    crossing_days: int = 2
    # It covers the last one: all but exactly, with a margin, or give or take the account's other business.
    tolerances: tuple[float, ...] = (0.03, 0.12, 0.35)
    # Working days from a deposit to the cheque behind it, which may have passed through one unseen account.
    # A card is charged first, and its processor pays out a day or two later.
    clearing: range = range(-2, 9)
    # Every further bank is another chance of being caught, so rings are small.
    largest_ring: int = 6
    # Two transfers on a route are a loan and a second loan. A third begins to be a circuit.
    fewest_laps: int = 3
    # A kite falls when its cheques stop. Even one that is flown only at month ends is back within five weeks.
    longest_pause: int = 35
    # A kite that is flown for the balance sheet seldom misses the date.
    timed_to_the_date: float = 0.9
    # Its cheques are among the largest that lack substance: two years of month ends, with two routes at each.
    most_at_period_ends: int = 48
    # Among unnamed items, a kite's are the large ones. This many hold a year of weekly laps and some strays.
    largest_items: int = 64
    # An outsider in a kite is owed at least this share of a cheque, even just after it is paid.
    still_owed: float = 0.25


PRIORS = KitingPriors()
