"""The receipts that could be a lump, each with the traits by which a lump stands out."""

import numpy as np

from ledgertrace.books.money import UNIT
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import integers
from ledgertrace.matching.lines import Posting
from ledgertrace.matching.matcher import match
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.models.groups import group_medians
from ledgertrace.schemes.cash_advance.dealings import Dealings
from ledgertrace.schemes.cash_advance.priors import PRIORS
from ledgertrace.schemes.cash_advance.streams import Stream

# A receipt's `traits` number its sender, invoice and rounding together, as `PRIORS` grades each.
GRADES = (len(PRIORS.sender), len(PRIORS.invoice), len(PRIORS.rounding))
LUMP_TRAITS: Floats = np.einsum("i,j,k", PRIORS.sender, PRIORS.invoice, PRIORS.rounding).ravel()

_POWERS = 10 ** np.arange(19)


class Receipts:
    """The receipts that are no bounced debit, and were not paid back whole. `line` has their positions."""

    def __init__(self, dealings: Dealings, streams: list[Stream]) -> None:
        is_lump = np.ones(len(dealings.ids), np.bool_)
        is_lump[[line for stream in streams for line in stream.returned]] = False
        sent, got = (
            np.bincount(dealings.party[side] + 1, np.abs(dealings.amount[side]), len(dealings.names) + 1)[1:]
            for side in (dealings.receipts, dealings.payments)
        )
        pays, is_paid = sent > 0, got > 0
        is_lump[_paid_back(dealings, np.append(pays & is_paid, False))] = False
        # The chance that a payer is one given payee: the share of payers that are also paid, spread evenly.
        self.chance_of_a_name = ((pays & is_paid).sum() + 1) / (pays.sum() + 2) / max(is_paid.sum(), 1)
        self.line = line = dealings.receipts[is_lump[dealings.receipts]]
        self.day, self.amount, self.party = dealings.date[line], dealings.amount[line], dealings.party[line]
        self.account = dealings.account[line]
        first, last = active_days(dealings.ledger)
        few = max(PRIORS.seldom, (last - first) / PRIORS.days_between_lumps)
        self.is_claimed, self.sender = dealings.is_claimed[line], _senders(self.party, self.amount, few)
        self.is_repaid = np.append(2 * got >= sent, False)[self.party]
        invoice = dealings.are(Posting(contras=["receivable"]), at=line)
        self.traits = (self.sender * GRADES[1] + invoice) * GRADES[2] + _rounding(self.amount)

    def items(self, at: Ints) -> dict[str, Ints]:
        """Give some receipts as items for the matcher."""
        return {
            "date": self.day[at],
            "amount": self.amount[at],
            "party": self.party[at],
            "account": self.account[at],
            "traits": self.traits[at],
        }


def _paid_back(dealings: Dealings, is_two_way: Mask) -> Ints:
    """Find the sums that went back to their sender in one payment: loans, which no debits repay."""
    came, went = (side[is_two_way[dealings.party[side]]] for side in (dealings.receipts, dealings.payments))
    pairs = match(dealings.items(came), dealings.items(went), days=(0, 2 * PRIORS.terms[1]), on=["party"])
    return came[integers(pairs["left"])]


def _senders(party: Ints, amount: Ints, few: float) -> Ints:
    """Grade each receipt's sender: 2 if it sends `few`, 1 if it seldom sends so much, and otherwise 0."""
    is_seldom = (party >= 0) & (np.bincount(party + 1)[party + 1] <= few)
    return np.where(is_seldom, 2, amount > PRIORS.outsized * group_medians(party + 1, amount)[party + 1])


def _rounding(amount: Ints) -> Ints:
    """Grade each amount: 2 if it has three figures at most, 1 if it is in hundreds, and otherwise 0."""
    third_figure = _POWERS[np.maximum(np.log10(amount).astype(np.int64) - 2, 0)]
    return np.where(amount % third_figure == 0, 2, amount % (100 * UNIT) == 0)
