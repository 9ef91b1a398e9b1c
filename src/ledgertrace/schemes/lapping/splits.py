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
from ledgertrace.matching.matcher import Days, candidates, count
from ledgertrace.matching.settlement import COLLECTION_DAYS, NONE, Settlement
from ledgertrace.models.arrays import Floats, Ints, Mask, runs
from ledgertrace.models.groups import Columns, first_rows, group_numbers, rows, sort_order, sums_by
from ledgertrace.schemes.lapping.credit_sets import CreditSets, credit_sets
from ledgertrace.schemes.lapping.debts import debts_of
from ledgertrace.schemes.lapping.links import AMOUNTS, Links, joined
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.lapping.priors import PRIORS

# With more invoices than this, those that were paid whole match by chance too often to be worth listing.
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
        self.paid, self.debts = paid, debts_of(accounts, paid)
        self._is_listed = ~self.debts.owed["is_whole"] | (len(accounts.invoices) <= _MANY_INVOICES)
        self._chances = np.maximum(
            _trial_chances(paid), _as_billed(paid.amount * paid.short, self.debts.prices)
        )
        # A payment that fits no invoice may be the sum that an earlier one held back.
        held = np.where(paid.invoice == NONE, paid.amount, paid.open)[paid.short]
        self._held_by_each = {"amount": held[first_rows(group_numbers(paid.customer[paid.short], held))]}

    def in_the_book(self) -> SplitSearch:
        """Find the links among all customers."""
        return self._search(self.paid.is_customer, self._is_listed, _SUBSETS)

    def into(self, ring: Mask) -> SplitSearch:
        """Find the links that credit a ring's customers, at their odds if the payer is in the ring too."""
        found = self._search(ring, self._is_listed | ring[self.debts.owed["customer"]], _RING_SUBSETS)
        own = rows(found.lacking, ring[self.paid.customer[found.lacking["trial"]]])
        return SplitSearch(replace(found.links, rivals=np.ones(len(found.links))), found.sets, own)

    def _search(self, customers: Mask, is_listed: Mask, subsets: int) -> SplitSearch:
        paid, (owed, lacking, prices) = self.paid, self.debts
        sets = credit_sets(paid, customers, subsets)
        links = joined(
            _own_shortfalls(paid, sets, lacking),
            _whole_receipts(paid, sets, rows(owed, is_listed), customers),
        )
        # A match is as likely as its payment's amount or the sum held back, whichever is the commoner.
        # A sum that a few customers hold may be the shortfall itself, but a price counts as often as billed.
        held = amount_chance(
            {"amount": np.maximum(links.held, 1)}, self._held_by_each, own=PRIORS.most_victims
        )
        held = np.maximum(held, _as_billed(links.held, prices)) * (links.held > 0)
        # The two kinds of match share each trial's prior.
        odds = links.odds / 2 / np.maximum(self._chances[links.trial], held)
        return SplitSearch(replace(links, odds=odds).where(odds > _HOPELESS), sets, lacking)


def _own_shortfalls(paid: Payments, sets: CreditSets, lacking: Columns) -> Links:
    """Find other customers' credits that make up what a short payment lacks."""
    at, matched = _equal_sums(lacking, {"date": sets.day, "amount": sets.amount}, (0, 0))
    found = rows(lacking, at)
    trial, first = found["trial"], paid.day[0]
    link, piece = sets.members(matched)
    # Partners who share a bill pay equal parts of it, and a payment cannot be its own cover.
    is_fair = np.bincount(link, paid.amount[piece] == paid.amount[trial[link]], len(trial)) == 0
    # The rivals are the day's sets, less those that are all the payer's own.
    of_day = np.bincount(sets.day - first, sets.weight)[found["date"] - first]
    own = np.bincount(
        paid.pay_day[sets.pieces[sets.starts]], sets.weight * (sets.owner != NONE), len(paid.pay_days)
    )
    rivals = np.maximum(of_day - own[paid.pay_day[trial]], sets.weight[matched])
    found |= {"payer": paid.customer[trial], "held": found["amount"], "rivals": rivals}
    return _to_others(paid, found, sets.weight[matched], link[is_fair[link]], piece[is_fair[link]])


def _whole_receipts(paid: Payments, sets: CreditSets, owed: Columns, customers: Mask) -> Links:
    """Find sets of credits, one of them short, that add up to what some customer owed."""
    # A set is evidence once, so it belongs to the trial of its last short payment.
    last_short = np.maximum.reduceat(np.where(paid.short[sets.pieces], sets.pieces, -1), sets.starts)
    tested = np.flatnonzero(last_short >= 0)
    sums = {"date": sets.day[tested], "amount": sets.amount[tested]}
    at, meant = _equal_sums(sums, owed, (-COLLECTION_DAYS, 0))
    is_open = sums["date"][at] <= owed["until"][meant]
    matched, found = tested[at[is_open]], rows(owed, meant[is_open])
    trial, day, payer = last_short[matched], sets.day[matched], found["customer"]

    link, piece = sets.members(matched)
    # A sum that the short payer owed itself needs no other payer, and is for `_own_shortfalls` to weigh.
    is_own = paid.short[piece] & (paid.customer[piece] == payer[link])
    is_fair = ~np.isin(matched, matched[link[is_own]]) & (day < found["until"])
    rivals = np.maximum(_open_on(day, rows(owed, customers[owed["customer"]])), found["weight"])
    share = sets.weight[matched] / np.bincount(last_short[tested], sets.weight[tested])[trial]
    found |= {"trial": trial, "payer": payer, "held": np.zeros_like(trial), "rivals": rivals}
    return _to_others(paid, found, share, link[is_fair[link]], piece[is_fair[link]])


def _to_others(paid: Payments, found: Columns, share: Floats, link: Ints, piece: Ints) -> Links:
    """Make links of the matches that credit anyone but the payer. So far, their odds are only a prior."""
    is_cover = paid.customer[piece] != found["payer"][link]
    sizes = np.bincount(link[is_cover], minlength=len(share))
    columns = {name: found[name] for name in ("trial", "payer", "invoice", "held", "rivals")}
    prior, basis = share * found["weight"] / found["rivals"], np.full(len(sizes), AMOUNTS)
    return Links(**columns, odds=prior, basis=basis, sizes=sizes, pieces=piece[is_cover]).where(sizes > 0)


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


def _trial_chances(paid: Payments) -> Floats:
    """Give the chance of each short payment's amount, by whichever honest account makes it likeliest.

    A customer may choose the amount itself or the total of its remittance, as others do or in its own way.
    """
    chances, total = np.zeros(len(paid.day)), sums_by(paid.amount, paid.pay_day)
    short, has_habits = np.flatnonzero(paid.short), paid.short_count >= PRIORS.fewest_for_habit

    def chance(amount: Ints, tested: Ints, among: Ints) -> Floats:
        items, others = ({"amount": amount[at], "customer": paid.customer[at]} for at in (tested, among))
        found, habitual = amount_chance(items, others), has_habits[items["customer"]]
        own = amount_chance(rows(items, habitual), others, on=["customer"], own=2)
        found[habitual] = np.maximum(found[habitual], own)
        return found

    chances[short] = chance(paid.amount, short, short)
    parts = short[(total != paid.amount)[short]]
    remittances = short[first_rows(group_numbers(paid.pay_day[short]))]
    chances[parts] = np.maximum(chances[parts], chance(total, parts, remittances))
    # No invoice shows that these are instalments, and one coincidence would come again with each of them.
    older = np.flatnonzero(paid.may_be_older)
    early = {"customer": paid.customer[older], "date": paid.day[older], "amount": paid.amount[older]}
    for rounding in (-CENT, 0, CENT):
        moved = early | {"amount": early["amount"] + rounding}
        chances[older[count(moved, early, days=(-PRIORS.days_to_pay, -1), on=["customer"]) > 0]] = 1
    return chances


def _as_billed(amounts: Ints, prices: Ints) -> Floats:
    """Give the chance that some other bill would be for each amount, if one of the sorted `prices` is.

    A price list also repeats the sums that it has given only once so far. Those that it has given twice show
    how often (Good and Turing's estimate).
    """
    once, twice = np.bincount(runs(prices)[1], minlength=3)[1:3]
    chances, at = np.zeros(len(amounts)), np.flatnonzero(amounts)
    billed = np.searchsorted(prices, amounts[at], "right") - np.searchsorted(prices, amounts[at])
    chances[at] = np.where(billed == 1, min(2 * twice / max(once, 1), 1), np.maximum(billed - 1, 0))
    return chances / (len(prices) + 1)


def _open_on(days: Ints, owed: Columns) -> Floats:
    """Add up the weights of the debts that were open on each of some days."""
    totals = []
    for edge in (owed["date"], np.maximum(owed["until"], owed["date"])):
        order = sort_order(edge)
        totals.append(np.r_[0, np.cumsum(owed["weight"][order])][np.searchsorted(edge[order], days, "right")])
    return np.asarray(totals[0] - totals[1])
