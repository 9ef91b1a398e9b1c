"""Money and bills that are taken back: refunds, bounced receipts, suppliers' credit memos and rebates."""

import numpy as np
import polars as pl

from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.cash import named_cash
from ledgertrace.matching.lines import Lines, Posting, all_but, lines_of
from ledgertrace.matching.matcher import ANY_DAY, count, match, paired
from ledgertrace.matching.ordinary.claim import Claim
from ledgertrace.models.arrays import Ints

_REFUNDED_WITHIN = 90  # days
_BOUNCED_WITHIN, _APPLIED_WITHIN = 21, 3
_CANCELLED_WITHIN = 366
_SELDOM = 0.25  # of a party's movements, at most, that run against its usual direction
_COSTS = ["expense", "inventory"]


def claims(ledger: Ledger) -> list[Claim]:
    """Claim refunds, bounced receipts, cancelled bills with their credit memos, and rebates."""
    money = named_cash(ledger)
    return [
        Claim(
            "Refunds",
            "A few of a party's payments or receipts were returned to the cent, with no new bill or invoice.",
            pl.Series(_refunds(money)),
        ),
        Claim(
            "Bounced receipts",
            "A customer's payment was charged back to its account, to the cent, so the debt stood again.",
            pl.Series(_bounced(money)),
        ),
        Claim(
            "Cancelled bills and credit memos",
            "A supplier's credit memo takes back its bill, so no cash moved and revenue did not rise.",
            pl.Series(_credit_memos(ledger)),
        ),
        Claim(
            "Suppliers' rebates",
            "Money from a supplier was taken off the cost of purchases, and not booked as revenue.",
            pl.Series(_rebates(money)),
        ),
    ]


def _refunds(money: Lines) -> Ints:
    lines = money[money.are(Posting(contras=all_but("cash", "debt", "loan-asset")))]
    side = 2 * lines.party + (lines.amount > 0)
    counts = np.bincount(side, minlength=2 * lines.party.max(initial=0) + 2).reshape(-1, 2)
    is_rare = (counts <= _SELDOM * counts.sum(1, keepdims=True)).ravel()[side]
    refunds = lines[is_rare]
    refunds = refunds[
        ~refunds.are(Posting(contras=["receivable"], sign=1), Posting(contras=["payable"], sign=-1))
    ]
    if not len(refunds):
        return refunds.ids
    originals = lines[~is_rare & np.isin(lines.party, refunds.party, kind="table")]
    pairs = match(refunds.items(), originals.items(), days=(-_REFUNDED_WITHIN, 0), on=["party"])
    return np.append(*paired(pairs, refunds.ids, originals.ids))


def _bounced(money: Lines) -> Ints:
    """The receipt is sought on the customer's account, since the bank line of a batch names nobody."""
    if not len(unpaid := money[money.are(Posting(contras=["receivable"], sign=-1))]):
        return unpaid.ids
    # It may have waited to be applied, or have been a bill that the bank discounted.
    paid_from = ["cash", "other-liability", "other-asset", "unknown", "debt"]
    credits = lines_of(money.ledger, Posting(["receivable"], paid_from, -1)).of_parties(unpaid)
    pairs = match(unpaid.items(), credits.items(), days=(-_BOUNCED_WITHIN, _APPLIED_WITHIN), on=["party"])
    return paired(pairs, unpaid.ids, credits.ids)[0]


def _credit_memos(ledger: Ledger) -> Ints:
    if not len(memos := lines_of(ledger, Posting(["payable"], _COSTS, 1)).named()):
        return memos.ids
    bills = lines_of(ledger, Posting(["payable"], _COSTS, -1)).of_parties(memos).named()
    pairs = match(memos.items(), bills.items(), days=(-_CANCELLED_WITHIN, 0), on=["party"])
    return Lines(ledger, np.append(*paired(pairs, memos.ids, bills.ids))).with_own_lines().ids


def _rebates(money: Lines) -> Ints:
    """A debit that bounces is credited to its cost too, but it equals a payment, which a rebate does not."""
    if not len(credited := money[money.are(Posting(contras=_COSTS, sign=1))]):
        return credited.ids
    paid = money[money.are(Posting(sign=-1))].of_parties(credited)
    credited = credited.of_parties(paid)
    return credited[count(credited.items(), paid.items(), days=ANY_DAY, on=["party"]) == 0].ids
