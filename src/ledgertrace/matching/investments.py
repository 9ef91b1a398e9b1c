"""Investments that are carried at market value, and the entries that mark them to it."""

import re
from typing import NamedTuple

import numpy as np

from ledgertrace.flows.codes import enum_names
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.lines import Lines, Posting, journal_lines

# Interest that accrues, or is added to a loan, is steady by contract. So the names must speak of prices.
_GAINS = re.compile(
    r"(?i)\bgains?\b|reali[sz]ed|fair value|revaluation|appreciation|mark.to.market|plus.values?|kursgewinn"
    r"|investment returns?|returns? on (invest|the portfolio)|market value"
)
_HOLDINGS = re.compile(
    r"(?i)investment|securities|portfolio|equit(ies|y fund)|endowment|fair value|titres|wertpapier"
)


class Investments(NamedTuple):
    """The journal's lines on the accounts of `gains` and losses, and on those of the `holdings`."""

    gains: Lines
    holdings: Lines

    @property
    def valuations(self) -> Lines:
        """The gains and losses that were posted against the holdings."""
        return self.gains[np.isin(self.gains.contra_account, self.holdings.account)]


@view
def investments(ledger: Ledger) -> Investments | None:
    """Find the two kinds of account by their names and classes, if the chart has both."""
    names = [ledger.account_names[code] for code in enum_names(ledger.movements["account"])]
    is_gain, is_holding = (
        np.array([bool(words.search(name)) for name in names], np.bool_) for words in (_GAINS, _HOLDINGS)
    )
    if not is_gain.any() or not is_holding.any():
        return None
    income = journal_lines(ledger, Posting(["revenue", "expense"]))
    assets = journal_lines(ledger, Posting(["other-asset", "inventory", "unknown"]))
    return Investments(income[is_gain[income.account]], assets[is_holding[assets.account]])
