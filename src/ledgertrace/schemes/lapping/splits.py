"""Links by amount: a short payment and other credits of its day add up to what one customer owed.

A diverted receipt runs out part of the way through some invoice, so each leaves one short payment. On honest
books that payment's amount owes nothing to the other customers' credits.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ledgertrace.books.money import CENT, UNIT
from ledgertrace.evidence.nulls import amount_chance
from ledgertrace.flows.codes import integers
from ledgertrace.matching.groups import Columns, first_rows, group_numbers, rows, stacked, sums_by
from ledgertrace.matching.matcher import Days, candidates, count, sort_order
from ledgertrace.matching.settlement import COLLECTION_DAYS, NONE, Settlement
from ledgertrace.models.arrays import Floats, Ints, Mask, run_starts
from ledgertrace.schemes.lapping.debts import Debts
from ledgertrace.schemes.lapping.groups import CreditSets, groups_of
from ledgertrace.schemes.lapping.links import AMOUNTS, Links, joined
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.lapping.priors import PRIORS

# With more invoices than this, the rarer kinds of debt match by chance too often to be worth listing.
# They are then listed only for the customers of a suspected ring.
_MANY_INVOICES = 30_000
# So many subsets of a day's credits are tried in the whole book, and so many among a ring's.
_SUBSETS, _RING_SUBSETS = 30, 250
# Among more sums than this, the pairs of equal ones are rationed.
_MANY_SUMS = 200_000


class CloseSearch(NamedTuple):
    """The links that credit a ring, the ring's sets of credits, and what its short payments lack."""

    links: Links
    groups: CreditSets
    lacking: Columns


class Splits:
    """The search of one book, which can be repeated more closely among a few customers."""

    def __init__(self, accounts: Settlement, paid: Payments) -> None:
        self.paid, self.debts = paid, Debts(accounts, paid)
        self.in_full = len(accounts.invoices) <= _MANY_INVOICES
        self.owed = self.debts.owed(paid.is_customer, in_full=self.in_full)
        self.lacking = self.debts.lacking(paid.is_customer, in_full=self.in_full)
        self.short = np.flatnonzero(paid.short)
        # What a payment that fits no invoice may be is the sum that an earlier one held back.
        self.held = np.where(paid.invoice == NONE, paid.amount, paid.open)[self.short]
        self._largest_fee = PRIORS.largest_fee * np.median(paid.amount)
        self._chances = _trial_chances(paid, self.short)
        parts = self.debts.instalment[self.debts.instalment > 0]
        self._prices = np.sort(np.r_[self.debts.amount, parts, parts + CENT, 2 * parts, 2 * parts + CENT])
        self._held_by_each = {"amount": distinct_keys(np.array([paid.customer[self.short], self.held]))[1]}

    def habit(self, customer: Ints, held: Ints) -> Ints:
        """Number the habits of holding back a sum. Customers may share one only if it is round, or a fee."""
        is_shared = (held % (5 * UNIT) == 0) | (held < self._largest_fee)
        return np.asarray(held * self.paid.size + np.where(is_shared, 0, customer))

    def in_the_book(self) -> Links:
        """Find the links among all customers."""
        everyone = self.paid.is_customer
        return self._links(groups_of(self.paid, everyone, _SUBSETS), everyone, self.owed, self.lacking)

    def into(self, ring: Mask) -> CloseSearch:
        """Find the links that credit a ring's customers, at their odds if the payer is in the ring too."""
        paid, owed, lacking = self.paid, self.owed, self.lacking
        if not self.in_full:
            owed = stacked(rows(owed, ~ring[owed["customer"]]), self.debts.owed(ring, in_full=True))
            others = rows(lacking, ~ring[paid.customer[lacking["trial"]]])
            lacking = stacked(others, self.debts.lacking(ring, in_full=True))
        groups = groups_of(paid, ring, _RING_SUBSETS)
        links = self._links(groups, ring, owed, lacking)
        own = rows(lacking, ring[paid.customer[lacking["trial"]]])
        return CloseSearch(replace(links, rivals=np.ones(len(links))), groups, own)

    def _links(self, groups: CreditSets, customers: Mask, owed: Columns, lacking: Columns) -> Links:
        links = joined(self._own_shortfalls(groups, lacking), self._whole_receipts(groups, customers, owed))
        prior = links.prior / 2  # for each of the two ways
        # One sum that a few customers hold back may be the shortfall itself, so each customer counts once.
        held = amount_chance(
            {"amount": np.maximum(links.held, 1)}, self._held_by_each, own=PRIORS.most_victims
        )
        # A price, or an instalment of one, is as common as the invoices make it.
        held = np.maximum(held, (occurrences(links.held, self._prices) - 1) / (len(self._prices) + 1))
        return replace(
            links, prior=prior, odds=prior / np.maximum(self._chances[links.trial], held * (links.held > 0))
        )

    def _own_shortfalls(self, groups: CreditSets, lacking: Columns) -> Links:
        """Find other customers' credits that make up what a short payment lacks."""
        paid = self.paid
        lacks, group = _equal_sums(lacking, {"date": groups.day, "amount": groups.amount}, (0, 0))
        found = rows(lacking, lacks)
        trial, first = found["trial"], paid.day[0]
        link, piece = groups.members(group)
        # Partners who share a bill pay equal parts of it, and a payment cannot be its own cover.
        is_fair = np.bincount(link, paid.amount[piece] == paid.amount[trial[link]], len(trial)) == 0
        rivals = np.bincount(groups.day - first, groups.weight)[found["date"] - first]
        prior = found["prior"] * groups.weight[group] / rivals
        found |= {"payer": paid.customer[trial], "held": found["amount"], "prior": prior, "rivals": rivals}
        return self._to_others(found, link, piece, is_fair)

    def _whole_receipts(self, groups: CreditSets, customers: Mask, owed: Columns) -> Links:
        """Find sets of credits, one of them short, that add up to what some customer owed."""
        paid = self.paid
        # A set is evidence once, so it belongs to the trial of its last short payment.
        last_short = np.maximum.reduceat(
            np.where(paid.short[groups.pieces], groups.pieces, -1), groups.starts
        )
        tested = np.flatnonzero(last_short >= 0)
        sums = {"date": groups.day[tested], "amount": groups.amount[tested]}
        at, meant = _equal_sums(sums, owed, (-COLLECTION_DAYS, 0))
        group = tested[at]
        is_open = groups.day[group] <= owed["until"][meant]
        group, found = group[is_open], rows(owed, meant[is_open])
        trial, day, payer = last_short[group], groups.day[group], found["customer"]

        link, piece = groups.members(group)
        # A sum that the short payer owed itself needs no other payer, and is `_own_shortfalls` to weigh.
        has_own = np.bincount(link, paid.short[piece] & (paid.customer[piece] == payer[link]), len(group)) > 0
        is_fair = ~np.isin(group, group[has_own & (found["invoice"] != NONE)]) & (day < found["until"])
        theirs = rows(owed, customers[owed["customer"]])
        rivals = np.maximum(_open_on(day, theirs), found["weight"])
        share = groups.weight[group] / np.bincount(last_short[tested], groups.weight[tested])[trial]
        prior, held = share * found["weight"] / rivals, np.zeros(len(group), np.int64)
        found |= {"trial": trial, "payer": payer, "held": held, "prior": prior, "rivals": rivals}
        return self._to_others(found, link, piece, is_fair)

    def _to_others(self, found: Columns, link: Ints, piece: Ints, is_fair: Mask) -> Links:
        """Make links of the matches that credit anyone but the payer."""
        is_cover = is_fair[link] & (self.paid.customer[piece] != found["payer"][link])
        sizes = np.bincount(link[is_cover], minlength=len(is_fair))
        columns = {name: found[name] for name in ("trial", "payer", "invoice", "held", "rivals", "prior")}
        links = Links(
            **columns,
            odds=found["prior"],
            basis=np.full(len(sizes), AMOUNTS),
            sizes=sizes,
            pieces=piece[is_cover],
        )
        return links.where(sizes > 0)


def _equal_sums(items: Columns, others: Columns, days: Days) -> tuple[Ints, Ints]:
    """Pair items with others of their amount.

    Chance pairs grow as the square of a book. So a large one gives up its commonest sums, which say least,
    until the pairs are no more than the items.
    """
    kept = np.arange(len(items["amount"]))
    if len(kept) > _MANY_SUMS:
        matches = count(items, others, days=days)
        most = np.searchsorted(np.cumsum(np.bincount(matches, matches)), len(kept), "right") - 1
        kept = kept[(matches > 0) & (matches <= max(int(most), 2))]
    pairs = candidates(rows(items, kept), others, days=days)
    return kept[pairs["left"].to_numpy()], integers(pairs["right"])


def _trial_chances(paid: Payments, short: Ints) -> Floats:
    """Give the chance of each short payment's amount, by whichever honest account makes it likeliest.

    A customer may choose the amount itself or the total of its remittance, as others do or in its own way.
    """
    chances, total = np.zeros(len(paid.day)), sums_by(paid.amount, paid.pay_day)
    has_habits = np.bincount(paid.customer[short], minlength=paid.size) >= PRIORS.fewest_for_habit

    def chance(amount: Ints, tested: Ints, among: Ints) -> Floats:
        items, others = ({"amount": amount[at], "customer": paid.customer[at]} for at in (tested, among))
        found, habitual = amount_chance(items, others), has_habits[items["customer"]]
        own = amount_chance(rows(items, habitual), others, on=["customer"], own=2)
        found[habitual] = np.maximum(found[habitual], own)
        return found

    chances[short] = chance(paid.amount, short, short)
    parts, remittances = (
        short[(total != paid.amount)[short]],
        short[first_rows(group_numbers(paid.pay_day[short]))],
    )
    chances[parts] = np.maximum(chances[parts], chance(total, parts, remittances))
    return chances


def distinct_keys(keys: Ints) -> Ints:
    """Give the distinct columns of an array, in order."""
    keys = keys[:, sort_order(*keys)]
    return keys[:, run_starts(keys)]


def occurrences(sums: Ints, ordered: Ints) -> Ints:
    """Count how often each of some sums stands in a sorted array."""
    return np.searchsorted(ordered, sums, "right") - np.searchsorted(ordered, sums)


def _open_on(days: Ints, owed: Columns) -> Floats:
    """Add up the weights of the debts that were open on each of some days."""
    totals = []
    for edge in (owed["date"], np.maximum(owed["until"], owed["date"])):
        order = sort_order(edge)
        totals.append(np.r_[0, np.cumsum(owed["weight"][order])][np.searchsorted(edge[order], days, "right")])
    return np.asarray(totals[0] - totals[1])
