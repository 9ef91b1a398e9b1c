"""The facts that set a kite apart from honest transfers: there is float, and the balance rests on it."""

from dataclasses import replace

import numpy as np

from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.balances import balances, least_balances
from ledgertrace.matching.matcher import candidates, count
from ledgertrace.matching.ordinary.treasury import HIGHEST_RATE
from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.models.groups import group_numbers, group_sums, sums_by
from ledgertrace.schemes.kiting.legs import OUTSIDE, UNSEEN, Legs
from ledgertrace.schemes.kiting.priors import PRIORS

_OVER_A_WEEKEND = 3  # days, at most, to the next working day


def mostly(legs: Legs, marks: Mask) -> bool:
    """Tell whether the marked legs hold most of the money."""
    return bool(2 * legs.amount[marks].sum() > legs.amount.sum())


def floating_routes(legs: Legs) -> int:
    """Count the routes on which most of the money is credited before it is debited."""
    return int(
        (group_sums(group_numbers(legs.route), np.where(legs.floats, legs.amount, -legs.amount)) > 0).sum()
    )


def lacks_float(legs: Legs) -> bool:
    """Tell whether the dates show that a ring of own accounts gains no float.

    The legs are counted too, since a few large wires on the same routes can outweigh a whole kite.
    """
    if legs.is_dated.mean() <= 1 / 2 or OUTSIDE in legs.way:
        return False
    return not floating_routes(legs) and not floating_routes(replace(legs, amount=np.ones_like(legs.amount)))


def stays_outstanding(legs: Legs) -> bool:
    """Tell whether something is still owed to the outsiders after most payments to them, as in a kite.

    A deposit leaves first, and a loan or a client's money is paid back before more comes.
    """
    paid = legs.to_outside
    return mostly(paid, _owed_outside(legs, paid.debited) > PRIORS.still_owed * paid.amount)


def lends_only_float(ledger: Ledger, legs: Legs) -> bool:
    """Tell whether one name's money is sent straight back, by cheques that clear after its next deposit.

    The books then show no loan, and only the bank is lending. Money that is passed on goes to another name.
    """
    deposits, cheques = legs.from_outside, legs.to_outside
    came, went = (ledger.movements["date", "party"][ids] for ids in (deposits.received, cheques.paid))
    if not (len(deposits) and len(cheques)) or len({*came["party"], *went["party"]} - {None}) != 1:
        return False
    booked, written = integers(came["date"]), replace(cheques, debited=integers(went["date"]))
    returned = written.debited_by(booked + _OVER_A_WEEKEND) - written.debited_by(booked - 1)
    is_met = deposits.banked_by(cheques.debited) > deposits.banked_by(written.debited)
    is_returned = returned >= deposits.amount * (1 - PRIORS.tolerances[0])
    return mostly(deposits, is_returned) and mostly(cheques, is_met & (cheques.debited > written.debited + 1))


def comes_back_whole(legs: Legs) -> bool:
    """Tell whether most payments to outsiders return to the cent or with interest, as a deposit does."""
    return _is_mostly_repaid(legs.to_outside, legs.from_outside)


def overdrawn(ledger: Ledger, legs: Legs) -> Mask:
    """Mark the legs of the days on which the ring's accounts together held nothing but float."""
    shown = balances(ledger, legs.own_accounts, legs.date)
    if shown is None:
        return np.zeros(len(legs), dtype=np.bool_)
    early = legs[legs.floats]
    in_transit = early.banked_by(legs.date) - early.debited_by(legs.date)
    # An overdraft that the bank sees and allows is borrowing.
    hidden = (shown >= 0) | (not floating_routes(legs))
    return np.asarray(hidden & (shown < in_transit + np.maximum(_owed_outside(legs, legs.date), 0)))


def rolls_over(ledger: Ledger, legs: Legs) -> bool:
    """Tell whether most of the ring's cheques could be paid only from the ring's next deposit.

    That deposit came on the day, or came just before and was still there. A loan is repaid from takings.
    """
    cheques, has_float = legs[legs.paid != UNSEEN], floating_routes(legs) > 0
    needed = np.zeros(len(cheques), np.bool_)
    for stop in np.unique(cheques.source):
        deposits, own = legs[(legs.target == stop) & (legs.received != UNSEEN)], cheques.source == stop
        days = cheques.debited[own]
        backs = np.array([[0], [1], [2 + PRIORS.crossing_days], [PRIORS.days_to_next[-1]]])
        today, yesterday, earlier, weeks_ago = deposits.banked_by(days - backs)
        left, before = least_balances(ledger, legs.stops[stop], days - backs[:2])
        fresh = today - yesterday + np.clip(before, 0, yesterday - earlier)
        needed[own] = np.maximum(left, 0) < fresh
        if not has_float:
            # Money that only passes through is paid from its own deposit, and repays no earlier one.
            sums = sums_by(cheques.amount[own], cheques.date[own])
            needed[own] &= today - weeks_ago - fresh > sums * (1 - PRIORS.tolerances[-1])
    return mostly(cheques, needed)


def is_refinanced(legs: Legs) -> bool:
    """Tell whether each own account's cheques are mostly met, as they are paid, by a new one of like size.

    This needs no balances. Takings repay an honest loan, and a rolled one is repaid whole or with interest.
    """
    cheques, deposits = legs[legs.paid != UNSEEN], legs[legs.received != UNSEEN]
    due, banked = (
        {"stop": stops, "date": days, "amount": sums_by(amounts, stops, days)}
        for stops, days, amounts in (
            (cheques.source, cheques.debited, cheques.amount),
            (deposits.target, deposits.date, deposits.amount),
        )
    )
    margin = PRIORS.tolerances[-1]
    is_met = count(due, banked, days=(-1, 0), ratio=(1 - margin, 1 + margin), on=["stop"]) > 0
    in_each = group_sums(group_numbers(cheques.source), np.where(is_met, cheques.amount, -cheques.amount)) > 0
    return bool(in_each.all()) and not _is_mostly_repaid(legs.from_outside, legs.to_outside)


def _is_mostly_repaid(sums: Legs, later: Legs) -> bool:
    """Tell whether most sums come back within days, to the cent or with interest."""
    days, daily = PRIORS.days_to_next[-1], HIGHEST_RATE / 365
    lent, repaid = ({"date": legs.debited, "amount": legs.amount} for legs in (sums, later))
    pairs = candidates(lent, repaid, days=(0, days), ratio=(1, 1 + daily * days))
    left, lag, ratio = (pairs[name].to_numpy() for name in ("left", "lag", "ratio"))
    return 2 * len(np.unique(left[ratio <= 1 + daily * lag])) > len(sums)


def _owed_outside(legs: Legs, days: Ints) -> Ints:
    return legs.from_outside.banked_by(days) - legs.to_outside.debited_by(days)
