"""Links by amount: a short payment and other credits of its day add up to what one customer owed.

A diverted receipt runs out part of the way through some invoice, so each leaves one short payment. On honest
books that payment's amount owes nothing to the other customers' credits.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ledgertrace.books.money import CENT
from ledgertrace.evidence.nulls import amount_chance
from ledgertrace.flows.codes import integers
from ledgertrace.matching.groups import Columns, first_rows, group_numbers, rows, stacked, sums_by
from ledgertrace.matching.matcher import Days, candidates, count, sort_order
from ledgertrace.matching.settlement import COLLECTION_DAYS, NONE, Settlement
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.schemes.lapping.credit_sets import CreditSets, credit_sets
from ledgertrace.schemes.lapping.debts import Debts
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


# A link at lower odds is not worth following.
_HOPELESS = 0.1


class SplitSearch(NamedTuple):
    """The links that credit some customers, their sets of credits, and what their short payments lack."""

    links: Links
    sets: CreditSets
    lacking: Columns


class Splits:
    """The search of one book, which can be repeated more closely among a few customers."""

    def __init__(self, accounts: Settlement, paid: Payments) -> None:
        self.paid, self.debts = paid, Debts(accounts, paid)
        self.in_full = len(accounts.invoices) <= _MANY_INVOICES
        self.owed = self.debts.owed(paid.is_customer, in_full=self.in_full)
        self.lacking = self.debts.lacking()
        short = np.flatnonzero(paid.short)
        self._chances = _trial_chances(paid, short)
        parts = self.debts.instalment[self.debts.instalment > 0]
        self._prices = np.sort(np.r_[self.debts.amount, parts, parts + CENT, 2 * parts, 2 * parts + CENT])
        # What a payment that fits no invoice may be is the sum that an earlier one held back.
        held = np.where(paid.invoice == NONE, paid.amount, paid.open)[short]
        self._held_by_each = {"amount": held[first_rows(group_numbers(paid.customer[short], held))]}

    def in_the_book(self) -> SplitSearch:
        """Find the links among all customers."""
        everyone = self.paid.is_customer
        sets = credit_sets(self.paid, everyone, _SUBSETS)
        return SplitSearch(self._links(sets, everyone, self.owed, self.lacking), sets, self.lacking)

    def into(self, ring: Mask) -> SplitSearch:
        """Find the links that credit a ring's customers, at their odds if the payer is in the ring too."""
        paid, owed, lacking = self.paid, self.owed, self.lacking
        if not self.in_full:
            owed = stacked(rows(owed, ~ring[owed["customer"]]), self.debts.owed(ring, in_full=True))
        sets = credit_sets(paid, ring, _RING_SUBSETS)
        links = self._links(sets, ring, owed, lacking)
        own = rows(lacking, ring[paid.customer[lacking["trial"]]])
        return SplitSearch(replace(links, rivals=np.ones(len(links))), sets, own)

    def _links(self, sets: CreditSets, customers: Mask, owed: Columns, lacking: Columns) -> Links:
        links = joined(self._own_shortfalls(sets, lacking), self._whole_receipts(sets, customers, owed))
        # One sum that a few customers hold back may be the shortfall itself, so each customer counts once.
        held = amount_chance(
            {"amount": np.maximum(links.held, 1)}, self._held_by_each, own=PRIORS.most_victims
        )
        # A price, or an instalment of one, is as common as the invoices make it.
        held = np.maximum(held, (occurrences(links.held, self._prices) - 1) / (len(self._prices) + 1))
        odds = links.odds / 2 / np.maximum(self._chances[links.trial], held * (links.held > 0))
        return replace(links, odds=odds).where(odds > _HOPELESS)

    def _own_shortfalls(self, sets: CreditSets, lacking: Columns) -> Links:
        """Find other customers' credits that make up what a short payment lacks."""
        paid = self.paid
        lacks, matched = _equal_sums(lacking, {"date": sets.day, "amount": sets.amount}, (0, 0))
        found = rows(lacking, lacks)
        trial, first = found["trial"], paid.day[0]
        link, piece = sets.members(matched)
        # Partners who share a bill pay equal parts of it, and a payment cannot be its own cover.
        is_fair = np.bincount(link, paid.amount[piece] == paid.amount[trial[link]], len(trial)) == 0
        rivals = np.bincount(sets.day - first, sets.weight)[found["date"] - first]
        own = np.flatnonzero(sets.owner != NONE)
        rivals -= np.bincount(
            paid.pay_day[sets.pieces[sets.starts[own]]], sets.weight[own], len(paid.pay_days)
        )[paid.pay_day[trial]]
        rivals = np.maximum(rivals, sets.weight[matched])
        prior = found["prior"] * sets.weight[matched] / rivals
        found |= {"payer": paid.customer[trial], "held": found["amount"], "prior": prior, "rivals": rivals}
        return self._to_others(found, link, piece, is_fair)

    def _whole_receipts(self, sets: CreditSets, customers: Mask, owed: Columns) -> Links:
        """Find sets of credits, one of them short, that add up to what some customer owed."""
        paid = self.paid
        # A set is evidence once, so it belongs to the trial of its last short payment.
        last_short = np.maximum.reduceat(np.where(paid.short[sets.pieces], sets.pieces, -1), sets.starts)
        tested = np.flatnonzero(last_short >= 0)
        sums = {"date": sets.day[tested], "amount": sets.amount[tested]}
        at, meant = _equal_sums(sums, owed, (-COLLECTION_DAYS, 0))
        matched = tested[at]
        is_open = sets.day[matched] <= owed["until"][meant]
        matched, found = matched[is_open], rows(owed, meant[is_open])
        trial, day, payer = last_short[matched], sets.day[matched], found["customer"]

        link, piece = sets.members(matched)
        # A sum that the short payer owed itself needs no other payer, and is `_own_shortfalls` to weigh.
        has_own = (
            np.bincount(link, paid.short[piece] & (paid.customer[piece] == payer[link]), len(matched)) > 0
        )
        is_fair = ~np.isin(matched, matched[has_own & (found["invoice"] != NONE)]) & (day < found["until"])
        theirs = rows(owed, customers[owed["customer"]])
        rivals = np.maximum(_open_on(day, theirs), found["weight"])
        share = sets.weight[matched] / np.bincount(last_short[tested], sets.weight[tested])[trial]
        prior, held = share * found["weight"] / rivals, np.zeros(len(matched), np.int64)
        found |= {"trial": trial, "payer": payer, "held": held, "prior": prior, "rivals": rivals}
        return self._to_others(found, link, piece, is_fair)

    def _to_others(self, found: Columns, link: Ints, piece: Ints, is_fair: Mask) -> Links:
        """Make links of the matches that credit anyone but the payer."""
        is_cover = is_fair[link] & (self.paid.customer[piece] != found["payer"][link])
        sizes = np.bincount(link[is_cover], minlength=len(is_fair))
        columns = {name: found[name] for name in ("trial", "payer", "invoice", "held", "rivals")}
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
