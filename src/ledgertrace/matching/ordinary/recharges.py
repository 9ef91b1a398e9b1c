"""Money that is no sale and no cost: recharges, loans, an agent's collections and fees drawn from trust."""

import numpy as np
import polars as pl

from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.lines import Lines, Posting, journal_lines
from ledgertrace.matching.matcher import match, paired
from ledgertrace.matching.ordinary.claim import Claim
from ledgertrace.models.arrays import Ints
from ledgertrace.models.groups import sums_by

_SETTLED_WITHIN = (0, 366)  # days
_BILLED_WITHIN = (0, 62)
# Where postage, duty and fares may wait until they are billed on.
_PASSING = ["receivable", "other-asset", "other-liability", "unknown"]
_OWED = ["receivable", "loan-asset"]
_COSTS = ["expense", "payroll"]
_MOSTLY = 0.75  # of what a name is charged
_OWED_TO_PRINCIPALS = ["payable", "other-liability"]
# Where money held for a client may be classed.
_HELD = ["other-liability", "accrual", "debt", "unknown"]


def claims(ledger: Ledger) -> list[Claim]:
    """Claim recharges and loans with the receipts that repaid them, remittances, and draws from trust."""
    recharged = journal_lines(ledger, Posting(_OWED, _COSTS, 1)).named()
    return [
        Claim(
            "Recharges",
            "The charge was credited to the cost that it recovers, and not to revenue, and was then paid.",
            pl.Series(np.append(_repaid(recharged), _paid_by_non_customers(recharged))),
        ),
        Claim(
            "Outlays for customers",
            "The payment was held in an account of its own and billed on from there, and not as revenue.",
            pl.Series(_outlays(ledger)),
        ),
        Claim(
            "Loans made",
            "The money was booked as a loan, and the same borrower repaid it to the same account.",
            pl.Series(_repaid(journal_lines(ledger, Posting(["loan-asset"], ["cash"], 1)).named())),
        ),
        Claim(
            "Collections passed on",
            "The payment cleared a liability that customers are billed for, and was no cost of the firm's.",
            pl.Series(_remitted(ledger)),
        ),
        Claim(
            "Fees drawn from trust",
            "The sum left the client's balance in one bank account, and paid its bill in another that day.",
            pl.Series(_drawn_from_trust(ledger)),
        ),
    ]


def _repaid(charges: Lines) -> Ints:
    if not len(charges):
        return charges.ids
    receipts = journal_lines(charges.ledger, Posting(_OWED, ["cash"], -1)).of_parties(charges).named()
    left, right = (side.items() | {"account": side.account} for side in (charges, receipts))
    pairs = match(left, right, days=_SETTLED_WITHIN, on=["party", "account"])
    return Lines(charges.ledger, np.append(*paired(pairs, charges.ids, receipts.ids))).with_own_lines().ids


def _outlays(ledger: Ledger) -> Ints:
    billed = journal_lines(ledger, Posting(["receivable"], _PASSING, 1))
    if not len(billed := billed[billed.account != billed.contra_account]):
        return billed.ids
    paid = journal_lines(ledger, Posting(["cash"], _PASSING, -1))
    left, right = (side.items() | {"through": side.contra_account} for side in (paid, billed))
    pairs = match(left, right, days=_BILLED_WITHIN, on=["through"])
    return paid[integers(pairs["left"])].ids


def _paid_by_non_customers(recharged: Lines) -> Ints:
    """Where a name is charged little but recharges, its receipts settle those, however they are batched."""
    if not len(recharged):
        return recharged.ids
    lines = journal_lines(recharged.ledger, Posting(["receivable"])).of_parties(recharged).named()
    is_recharge = lines.are(Posting(contras=_COSTS, sign=1))
    charged = sums_by(lines.amount.clip(0), lines.party)
    is_no_customer = sums_by(lines.amount * is_recharge, lines.party) > _MOSTLY * charged
    return lines[is_no_customer & lines.are(Posting(contras=["cash"], sign=-1))].with_own_lines().ids


def _remitted(ledger: Ledger) -> Ints:
    """Find what an agent pays to its principals, as a broker pays premiums to insurers."""
    owed = journal_lines(ledger, Posting(_OWED_TO_PRINCIPALS, sign=-1))
    billed = np.bincount(owed.account, -owed.amount * owed.are(Posting(contras=["receivable"])))
    accounts = np.flatnonzero(billed > _MOSTLY * np.bincount(owed.account, -owed.amount))
    if not len(accounts):
        return owed.ids[:0]
    paid = journal_lines(ledger, Posting(["cash"], _OWED_TO_PRINCIPALS, -1))
    return paid.ids[np.isin(paid.contra_account, accounts)]


def _drawn_from_trust(ledger: Ledger) -> Ints:
    if not len(drawn := journal_lines(ledger, Posting(["cash"], _HELD, -1)).named()):
        return drawn.ids
    banked = journal_lines(ledger, Posting(["cash"], ["receivable", "revenue"], 1)).of_parties(drawn)
    pairs = match(drawn.items(), banked.items(), days=(0, 0), on=["party"])
    source, target = paired(pairs, drawn.account, banked.account)
    ids = np.array(paired(pairs, drawn.ids, banked.ids))[:, source != target]
    return Lines(ledger, ids.ravel()).with_own_lines().ids
