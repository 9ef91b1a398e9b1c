"""What lapping is expected to look like. Each value is a judgement about the trade, and has its reason."""

import math
from dataclasses import dataclass

import numpy as np

from ledgertrace.models.arrays import Floats


@dataclass(frozen=True)
class LappingPriors:
    """Most set the test's power. Those about habits, fees and holidays describe honest books."""

    # A clerk covers a hole before the customer is chased, so the next credit to it is usually a cover.
    # The n-th one is the cover with this chance divided by n squared, which adds up to nearly 1.
    next_is_cover: float = 0.6
    # Statements go out monthly, so a hole is covered within this many days if it can be.
    days_to_cover: int = 30
    # Each further line that a cheque is spread over is this much rarer.
    weight_of_another: float = 1 / 3
    # A cover mostly ends within an invoice, so one that is paid at one go is this much less often involved.
    weight_of_whole: float = 1 / 3
    # Where no invoice shows a hole, it is filled within this many of its customer's pay days.
    pay_days_to_cover: int = 3
    # Honest customers who pay by instalments choose one of these numbers of them.
    instalments: tuple[int, ...] = (2, 3, 4, 6, 12)
    # Nearly every invoice has had its last instalment after this many days.
    days_to_pay: int = 120
    # One unchanging shortfall goes round this many customers at most. A sum that more hold back is a custom.
    most_victims: int = 12
    # A clerk's own accounts are searched apart, if they have no more than this share of the payments.
    largest_desk: float = 0.2
    # So many of the days on which a customer was first credited show whether others pay for it.
    first_days: int = 4
    # Unless it is robbed and covered by turns: this many times, and all but this share of them.
    fewest_turns: int = 3
    share_out_of_turn: float = 0.2
    # So many such days, before its money first goes elsewhere, show how often others pay for it at all.
    quiet_days: int = 6
    # A scheme that touches many customers is traced from those whom this many links name.
    often_named: int = 4
    # A sum may be a habit once it is credited this many times. For an odd sum, covers do not count.
    fewest_repeats: int = 3
    # A payer's name shows a cover this many times as often as a number or an amount does, where both could.
    weight_of_name: float = 9.0
    # A fee is less than this share of the usual payment. Customers may share a fee or a round sum as a habit.
    largest_fee: float = 0.1
    # So many short payments show a customer's own way of choosing amounts.
    fewest_for_habit: int = 15
    # A customer is named at these odds. Any one link may be a slip, so it counts for no more than the second.
    odds_to_name: float = 9.0
    most_from_one: float = 1000.0
    # One sum that goes to a wrong account and back is a misposting. Lapping passes it on.
    fewest_links: int = 3
    # A customer's cheque numbers may skip this many of their usual steps, as when it misses months.
    skipped_steps: int = 20
    # The slowest honest habit is to bank, or to post, once a week.
    banking_days: int = 7
    # A holiday or an illness holds up the banking for fewer weeks than this.
    fewest_weeks: int = 6

    # The rest describe a backlog of whole invoices. It is looked for if this share of payments is whole.
    share_whole: float = 0.98
    # A clerk keeps to a handful of accounts. Two that slow down together are a common coincidence.
    usual_victims: int = 6
    fewest_victims: int = 3
    # A victim must pay often to be of use, so a customer's appeal grows as this power of its receipts.
    appeal_of_frequency: float = 1.5
    # Debts that are this many days later than usual are chased, which would expose the clerk.
    longest_backlog: int = 75
    # This share of the victims' receipts pays several invoices that leave the backlog on different days.
    share_in_pieces: float = 0.4
    # This share of them is posted honestly all the same.
    share_left_alone: float = 0.02
    # A lump joins a victim's receipts, so money came in this many times for each day on which it was settled.
    receipts_a_settlement: float = 1.4
    # Catching up after a holiday takes fewer weeks than this.
    fewest_backlog_weeks: int = 3
    # About this share of honest customers gets slower in any year.
    share_slowing: float = 0.15
    # Customers who share this much of their pay days may have one payer.
    share_same_days: float = 0.8


PRIORS = LappingPriors()
SURE = math.log(PRIORS.odds_to_name)


def ring_prior(appeal: Floats) -> float:
    """Give the log prior of a ring, from each member's chance of being a given victim.

    A ring has k victims with the chance 1 / (k * (k - 1)), and they could have been drawn in any order.
    """
    size = len(appeal)
    return math.lgamma(size + 1) + math.fsum(np.log(appeal)) - math.log(size * max(size - 1, 1))
