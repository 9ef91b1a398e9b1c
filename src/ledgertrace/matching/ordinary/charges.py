"""Fees and royalties on sales, and standing charges: frequent debits that never begin and never end."""

import numpy as np

from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import day_numbers, enum_codes
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.ordinary.cash_lines import with_other_sides
from ledgertrace.matching.ordinary.claim import Claim
from ledgertrace.matching.transfers import bank_lines, transfers, without

_BLOCK_DAYS = 28  # four whole weeks, so that each block holds as many of each weekday
_FEWEST_BLOCKS, _FEWEST_A_BLOCK = 6, 3
_STEADY = 1.6  # the highest block over the lowest, which allows for a holiday in four weekly debits
_LUMP = 2  # blocks' worth of debits in one receipt
_PAYOUT = 5  # times a regular payer's middling receipt


def claims(ledger: Ledger) -> list[Claim]:
    """Claim debits that take a steady sum or share of receipts all through the books, and repay no lump."""
    first, last = active_days(ledger)
    blocks = (last - first + 1) // _BLOCK_DAYS
    if blocks < _FEWEST_BLOCKS:
        return []
    columns = ["id", "date", "party", "amount", "contra_class"]
    moved = without(bank_lines(ledger)[columns], transfers(ledger))
    amount, party = moved["amount"].to_numpy(), enum_codes(moved["party"])
    is_cost = (moved["contra_class"] == "expense").fill_null(True).to_numpy()
    block = (day_numbers(moved["date"]) - first) // _BLOCK_DAYS
    in_block, is_receipt = (block >= 0) & (block < blocks), amount > 0
    debits = np.flatnonzero((amount < 0) & is_cost & (party >= 0))
    taken = np.bincount(block[in_block & is_receipt], amount[in_block & is_receipt], blocks)
    counted = debits[in_block[debits]]
    counted = counted[np.bincount(party[counted])[party[counted]] >= _FEWEST_A_BLOCK * blocks]
    payees, payee = np.unique(party[counted], return_inverse=True)
    count, paid = (
        np.bincount(payee * blocks + block[counted], weights, len(payees) * blocks).reshape(-1, blocks)
        for weights in (None, -amount[counted])
    )
    steady = paid.max(1) <= _STEADY * paid.min(1)
    if taken.any():
        share = paid[:, taken > 0] / taken[taken > 0]
        steady |= share.max(1) <= _STEADY * share.min(1)
    steady &= count.min(1) >= _FEWEST_A_BLOCK
    receipts, routine = np.flatnonzero(is_receipt & np.isin(party, payees[steady])), []
    for name, usual in zip(payees[steady], np.median(paid[steady], axis=1), strict=True):
        sent = amount[receipts[party[receipts] == name]]
        # A card processor's payouts are large beside its fees, but none stands out from the rest.
        if sent.max(initial=0) <= max(_LUMP * usual, _PAYOUT * np.median(sent) if len(sent) >= blocks else 0):
            routine.append(name)
    return [
        Claim(
            "Fees, royalties and standing charges",
            "The debits take a steady sum, or share of receipts, from first to last, and repay no lump.",
            with_other_sides(ledger, moved["id"].gather(debits[np.isin(party[debits], routine)])),
        )
    ]
