"""Linked sums that are honest trade. Each reason is a fact about the linked legs that a round trip lacks.

The catalogue of ordinary business has already claimed what single entries show. These facts only appear once
the legs are linked.
"""

import numpy as np

from ledgertrace.matching.matcher import count
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.schemes.round_tripping.legs import Trip, TripLegs, flat
from ledgertrace.schemes.round_tripping.paperwork import Paperwork
from ledgertrace.schemes.round_tripping.priors import PRIORS

SAME_ACCOUNT = "The money went out and came back through one account, so revenue did not rise."
REFUND = "The money came in first and was refunded to the same name, for a minority of its business."
REBATE = "The payments follow the sales and were taken off revenue, so revenue did not rise."
LOAN = (
    "The same name returned the sums whole or with interest, as with a loan or deposit. "
    "A statement does not show how they were booked, and the journal would."
)
RECHARGE = "Costs were recharged, at cost or at a margin, to a customer that has other business."
ESTABLISHED = (
    "The sales cover the cost in full, and the supplier is an established one or has other business."
)
TRADE = "The purchases were booked as stock or with the main cost of sales, and were sold on at a margin."
PASSED_ON = (
    "The money passed through whole between two other names. The journal would show how it was booked."
)
SHARE_KEPT = (
    "The money came in first and only part of it was passed on, as with a grant or an agent's collections. "
    "The payer funded the payment, and was left out of pocket."
)
STANDING = "The sums keep one interval and any payment fits any receipt, as with two standing charges."
LINE_OF_BUSINESS = "Several names' sums are passed on at a margin, which is this firm's way of trading."
CUSTOM = "Many unrelated names' charges are set against equal purchases, which is this firm's way of posting."

_FEWEST_STANDING = 8  # trips, in which an interval can show
_AS_WELL = 1.25  # times the scatter of the shares returned


class LookAlikes:
    """Gives the honest reason for some trips, if they have one."""

    def __init__(self, legs: TripLegs, paperwork: Paperwork) -> None:
        self._legs, self._paperwork = legs, paperwork

    def reason(self, trips: list[Trip], *, whole: bool) -> str | None:
        """Judge some trips. Until they are `whole`, a name's other legs may yet prove to be trips."""
        legs = self._legs
        outs, backs = flat(trips)
        bought, sold = (self._booked(side) for side in (outs, backs))
        lags, shares = legs.lags(trips), self._shares(trips)
        in_journal = _mostly(legs.account(bought) >= 0)
        booked_to = legs.account(sold)  # a line that only a statement shows has none
        if in_journal and _mostly(np.isin(booked_to, legs.account(bought)) & (booked_to >= 0)):
            return SAME_ACCOUNT
        if self._are_standing_charges(trips):
            return STANDING
        if _mostly(lags <= 0) and _mostly(legs.booked_as(bought, "revenue", "receivable")):
            return REBATE
        if _mostly(np.array([payee == payer for payee, payer in map(legs.ends, trips)])):
            return self._same_name(trips, shares, lags, in_journal)
        if np.median(shares) < 1 - PRIORS.pennies or np.isin(legs.party[outs], legs.related).any():
            return None
        return self._at_no_loss(trips, shares, in_journal, whole)

    def _are_standing_charges(self, trips: list[Trip]) -> bool:
        """Tell whether trips keep one interval, and each payment fits the next trip's return as well."""
        legs = self._legs
        days, paid, back = np.array(
            sorted(
                (legs.day[out[0]], *(legs.amount[list(side)].sum() for side in (out, back)))
                for out, back in trips
            )
        ).T
        gaps = np.diff(days)
        if (
            len(trips) < _FEWEST_STANDING
            or (np.abs(gaps - np.median(gaps)) <= np.median(gaps) / 8).mean() < 3 / 4
        ):
            return False
        own, swapped = (np.std(np.log(later / paid[:-1])) for later in (back[:-1], back[1:]))
        return bool(swapped <= _AS_WELL * own)

    def _at_no_loss(self, trips: list[Trip], shares: Floats, in_journal: bool, whole: bool) -> str | None:
        """Judge trips between two names to whom the firm lost nothing, so that neither was paid to help."""
        legs, (outs, backs) = self._legs, flat(trips)
        at_cost = np.median(shares) <= 1 + PRIORS.pennies
        if at_cost and not in_journal:
            return PASSED_ON
        if not at_cost and in_journal and self._is_cost_of_sales(self._booked(outs)):
            return TRADE
        if self.earns_a_margin(trips) and len(np.unique(legs.party[backs])) >= PRIORS.trading_pairs:
            return LINE_OF_BUSINESS
        if (
            not at_cost
            and _mostly(legs.lags(trips) < 0)
            and not np.isin(legs.party[backs], legs.related).any()
        ):
            return SHARE_KEPT
        # Bills and invoices that cash never settled, in books that show cash, are a swap.
        if at_cost and legs.is_cash.any() and legs.never_in_cash(outs) and legs.never_in_cash(backs):
            return None
        established = self._is_established(outs, at_its_own_pace=not at_cost)
        if (whole or established) and self._has_other_business(backs):
            return RECHARGE
        return ESTABLISHED if established or (whole and self._has_other_business(outs)) else None

    def earns_a_margin(self, trips: list[Trip]) -> bool:
        """Tell whether one outsider's sums were passed on to another for more."""
        payees, payers = (self._legs.party[side] for side in flat(trips))
        outsiders = not np.isin(payees, [*payers, *self._legs.related]).any()
        return bool(outsiders and np.median(self._shares(trips)) > 1 + PRIORS.pennies)

    def _shares(self, trips: list[Trip]) -> Floats:
        """Give each trip's share returned, net of tax where its bill and invoice are both there."""
        amount, shares = self._legs.amount, []
        for out, back in trips:
            share = amount[list(back)].sum() / amount[list(out)].sum()
            bills, invoices = self._paperwork.tied_to(out), self._paperwork.tied_to(back)
            if self._legs.is_cash[out[0]] and bills and invoices:
                net = amount[list(invoices)].sum() / amount[list(bills)].sum()
                share = net if PRIORS.ratio[0] <= net else share
            shares.append(share)
        return np.array(shares)

    def _booked(self, side: Ints) -> Ints:
        """Follow cash to its document, which shows the account that it ended in."""
        if not self._legs.is_cash[side[0]]:
            return side
        return np.array([(*self._paperwork.tied_to([leg]), leg)[0] for leg in side.tolist()])

    def _same_name(self, trips: list[Trip], shares: Floats, lags: Ints, in_journal: bool) -> str | None:
        legs = self._legs
        outs, backs = flat(trips)
        came_first = _mostly(lags < 0)
        first = backs if came_first else outs
        minority = 2 * len(first) < len(legs.of_same_names(first))
        whole = _mostly(np.abs(shares - 1) <= PRIORS.pennies)
        if came_first and minority and legs.is_cash[outs[0]] and np.median(shares) >= 1 - PRIORS.pennies:
            return REFUND
        if in_journal or not legs.is_cash[outs[0]]:
            return CUSTOM if whole and minority and self._is_custom(outs, lags) else None
        interest = (1 / shares if came_first else shares) - 1
        if not _mostly(
            (interest >= -PRIORS.pennies) & (interest <= PRIORS.highest_interest * (np.abs(lags) + 1) / 365)
        ):
            return None
        # A small cut on money that came in first looks like interest paid, so that needs round sums too.
        return (
            LOAN if whole or not came_first or _mostly(legs.amount[first] % PRIORS.loan_step == 0) else None
        )

    def _is_custom(self, outs: Ints, lags: Ints) -> bool:
        """Tell whether many other names have a sum that came back whole and as soon, on the same accounts."""
        legs = self._legs
        if np.isin(legs.party[outs], legs.related).any():
            return False
        paid, back = (legs.of_names(side) for side in legs.sides(bool(legs.is_cash[outs[0]])))
        paid = paid[
            np.isin(legs.account(paid), legs.account(outs)) & ~np.isin(legs.party[paid], legs.party[outs])
        ]
        theirs = (legs.items(side) | {"party": legs.party[side]} for side in (paid, back))
        is_whole = count(*theirs, days=(int(lags.min()), int(lags.max())), on=["party"]) > 0
        return len(np.unique(legs.party[paid[is_whole]])) >= PRIORS.customary_names

    def _is_established(self, side: Ints, *, at_its_own_pace: bool) -> bool:
        """Tell whether some names were there from one end of the book to the other."""
        (first, last), seen = self._legs.period, np.sort(self._legs.day[self._legs.of_same_names(side)])
        # One that is paid by the quarter may be absent for as long at either end.
        longest_gap = min(np.diff(seen).max(initial=0), 2 * PRIORS.standing_days) if at_its_own_pace else 0
        return bool(max(seen[0] - first, last - seen[-1]) < max(PRIORS.standing_days, longest_gap))

    def _has_other_business(self, side: Ints) -> bool:
        others = len(self._legs.of_same_names(side)) - len(side)
        return others >= max(PRIORS.fewest_trips, len(side) / 3)

    def _is_cost_of_sales(self, bought: Ints) -> bool:
        """Tell whether purchases went to stock, or to the account that takes most of the others."""
        legs = self._legs
        if _mostly(legs.booked_as(bought, "inventory")):
            return True
        papers = bought[legs.is_cash[bought] == 0]
        if 2 * len(papers) < len(bought):
            return False
        purchases = legs.of_names(legs.names_of_kind(is_cash=False, is_out=True))
        spent = np.bincount(legs.account(purchases) + 1, legs.amount[purchases])[1:]
        np.subtract.at(spent, legs.account(papers), legs.amount[papers])
        return _mostly(legs.account(papers) == spent.argmax())


def _mostly(marks: Mask) -> bool:
    return bool(2 * np.count_nonzero(marks) > len(marks))
