"""Entries at reporting dates that change profit and never turn into cash: one, or scores of small ones."""

import re
from typing import NamedTuple

import numpy as np

from ledgertrace.books.book import INCOME_CLASSES
from ledgertrace.evidence.terms import search_term
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import enum_names, integers, month_numbers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.lines import Lines, Posting, all_but
from ledgertrace.matching.ordinary import claims
from ledgertrace.matching.ordinary.period_close import REVERSING
from ledgertrace.models.arrays import Floats, Ints, Mask, compact, look_up, runs
from ledgertrace.models.groups import first_rows, group_numbers, group_sums, sort_order, sums_by
from ledgertrace.schemes.open_lines import open_lines
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedule import Entries, balance_of, journal_lead
from ledgertrace.schemes.period_end.timing import size_factor, weigh, windows
from ledgertrace.schemes.scheme import Lead

_TESTED, _NOT_EQUITY = all_but(*INCOME_CLASSES, "cash", "equity", "tax", None), all_but("equity", None)
_SOLD = Posting(contras=["revenue"])
# The class of accruals also holds allowances and provisions, and some accruals fall due only in later years.
_FALLS_DUE = re.compile(r"accru|payable|payer", re.IGNORECASE)
_BUILDS_UP = re.compile(
    r"interest|tax|bonus|leave|vacation|holiday|pension|warrant|rent|lease", re.IGNORECASE
)


class _Raised(NamedTuple):
    """The lines that raised some balances: those never settled, and the rest."""

    kept: Lines
    by_party: Mask  # which of those are on an account that is followed party by party
    settled: Lines


def find_accrued_income(ledger: Ledger) -> list[Lead]:
    """Find assets that only grow, against income, on reporting dates."""
    kept, by_party, settled = _assets(ledger)
    rolled = _rolled_forward(ledger, kept, settled)
    raised = Lines(ledger, np.append(kept.ids, rolled.ids[rolled.amount > 0]))
    by_party = np.append(by_party, np.zeros(len(raised) - len(kept), np.bool_))
    return _test("top-side", _Raised(raised, by_party, settled), rolled[rolled.amount < 0])


def find_accrued_costs(ledger: Ledger) -> list[Lead]:
    """Find costs that are accrued on reporting dates, and never paid."""
    names = (ledger.account_names[code] for code in enum_names(ledger.movements["account"]))
    is_due = np.array(
        [bool(_FALLS_DUE.search(name)) and not _BUILDS_UP.search(name) for name in names], np.bool_
    )
    costs = open_lines(ledger, Posting(["accrual", "other-liability"], _NOT_EQUITY))
    costs = costs[is_due[costs.account]]
    if not (costs.amount < 0).any():
        return []
    raised = _raised(costs, -1, ["expense"])._replace(settled=_assets(ledger).settled)
    return _test("accrued cost", raised, Lines(ledger, costs.ids[:0]))


@view
def _assets(ledger: Ledger) -> _Raised:
    return _raised(open_lines(ledger, Posting(_TESTED, _NOT_EQUITY)), 1, INCOME_CLASSES)


def _raised(lines: Lines, sign: int, contras: list[str]) -> _Raised:
    """Sort out the lines that raise a balance against some classes. `sign` is 1 for an asset's balance."""
    ledger, accrued = lines.ledger, np.flatnonzero(lines.are(Posting(contras=contras)))
    is_split, moved = _is_followed_by_party(lines, sign), sign * lines.amount
    keys = _balance_numbers(lines, is_split)
    if (is_pooled := is_split & _is_relieved_by_others(lines.account, keys, moved)).any():
        is_split &= ~is_pooled
        keys = _balance_numbers(lines, is_split)
    net, fed = np.bincount(keys, moved), np.bincount(keys, moved.clip(0) * is_split[lines.account])
    keys, money = keys[accrued], moved[accrued]
    total, back = (np.bincount(keys, (way * money).clip(0), len(net)) for way in (1, -1))
    # A party who pays its bills may still owe as much for something else, such as costs recharged.
    is_kept = (back <= PRIORS.written_back * total) & (net >= PRIORS.unsettled * np.maximum(total, fed))
    raised, keys = Lines(ledger, lines.ids[accrued[money > 0]]), keys[money > 0]
    chosen = np.flatnonzero(is_kept[keys])
    if len(chosen):
        own, candidates = keys[chosen], raised[chosen]
        stays = _stays(candidates, own, net[own], total[own], is_split[candidates.account], sign)
        chosen = chosen[stays & ~_is_paid_in_turn(candidates, own, (fed - net)[own])]
        chosen = chosen[~_is_settled_at_once(raised[chosen])]
    kept = raised[chosen]
    return _Raised(kept, is_split[kept.account], Lines(ledger, np.delete(raised.ids, chosen)))


def _is_settled_at_once(lines: Lines) -> Mask:
    """Mark the debts that a cash sale paid off in its own entry, such as a loan or deposit on a house."""
    if (is_debt := lines.are(Posting(["debt", "payable", "other-liability"], sign=1))).any():
        banked = open_lines(lines.ledger, Posting(["cash"], sign=1))
        is_debt &= lines.share_an_entry_with(banked)
    return is_debt


def _balance_numbers(lines: Lines, is_split: Mask) -> Ints:
    """Number each line's balance: its account's, or its party's where the account `is_split` by party."""
    # The first numbers are whole accounts. Each split account then has a block, with a place for each party.
    blocks = np.cumsum(is_split) * (max(int(lines.party.max(initial=0)), len(is_split)) + 2) + 1
    keys = np.where(is_split, blocks, np.arange(len(is_split)))[lines.account]
    keys += lines.party * is_split[lines.account]
    return compact(keys, len(keys))


def _is_followed_by_party(lines: Lines, sign: int) -> Mask:
    """Mark, by code, the accounts on which both what feeds and what relieves them name the party."""
    # Each account has four totals: of what relieves it and what feeds it, with no party and with one.
    cells = 4 * lines.account
    cells += np.uint8(2) * (lines.amount > 0 if sign > 0 else lines.amount < 0) + (lines.party >= 0)
    sums = np.abs(np.bincount(cells, lines.amount, 4 * (lines.account.max(initial=0) + 1))).reshape(-1, 4)
    unnamed_relief, relief, _, feed = sums.T
    return np.asarray((relief > PRIORS.mostly * (relief + unnamed_relief)) & (feed > relief / 2))


def _is_relieved_by_others(accounts: Ints, keys: Ints, moved: Ints) -> Mask:
    """Mark, by code, the accounts whose relief mostly names parties who never fed them.

    An agent's account for its principals is like that: tenants fill it, and fees are charged to landlords.
    """
    fed, relief = (np.bincount(keys, (way * moved).clip(0)) for way in (1, -1))
    account_of = np.zeros(len(fed), np.int64)
    account_of[keys] = accounts
    return np.asarray(np.bincount(account_of, np.where(fed > 0, -relief, relief)) > 0)


def _stays(
    lines: Lines, keys: Ints, net: Floats | Ints, total: Floats | Ints, by_party: Mask, sign: int
) -> Mask:
    """Mark those of some lines whose balances, which were hardly relieved, have no innocent cause for it."""
    keys, ledger = group_numbers(keys), lines.ledger
    months = np.bincount(keys[first_rows(group_numbers(keys, month_numbers(lines.date)))])[keys]
    # Entries that only use up an opening balance, as with deferred income, leave nothing to settle.
    is_opening = ledger.movements["opening"] | (ledger.movements["contra_class"] == "equity")
    brought = Lines(ledger, integers(is_opening.arg_true()))
    by_account = np.bincount(brought.account + 1, sign * brought.amount, lines.account.max() + 2)
    opening = by_account[lines.account + 1]
    stays = net + np.where(by_party, 0, opening.clip(max=0)) >= PRIORS.unsettled * total
    stays &= months >= PRIORS.fewest_dates  # what was accrued once may not be due yet
    first = lines.date[first_rows(keys)][keys]
    stays &= ~by_party | (
        first < active_days(ledger)[1] - PRIORS.longest_terms
    )  # and nor may a party's bills
    # An estimate that is trued up in a few small entries flatters nothing.
    is_estimate = (np.bincount(keys, ~lines.are(Posting(["accrual"], all_but("revenue")))) == 0)[keys]
    is_estimate &= stays & (sign > 0) & (np.bincount(keys)[keys] < PRIORS.many_entries * months)
    if is_estimate.any():
        revenue = -open_lines(ledger, Posting(["revenue"])).amount.sum(dtype=np.float64)
        stays &= ~is_estimate | (total > PRIORS.trivial * revenue)
    return np.asarray(stays)


def _is_paid_in_turn(lines: Lines, keys: Ints, relief: Floats | Ints) -> Mask:
    """Mark the balances whose `relief` has paid many of their oldest lines, however large the latest are."""
    order = sort_order(keys)
    (starts, lengths), sizes = runs(keys[order]), np.abs(lines.amount[order])
    so_far = np.cumsum(sizes, dtype=np.float64)
    is_paid = np.empty(len(keys), np.bool_)
    is_paid[order] = so_far - np.repeat((so_far - sizes)[starts], lengths) <= relief[order]
    return np.asarray(sums_by(is_paid, keys) > (1 - PRIORS.unsettled) * sums_by(np.ones_like(is_paid), keys))


def _rolled_forward(ledger: Ledger, *raised: Lines) -> Lines:
    """Give the accruals that are reversed only to be raised larger, every time, far ahead of sales."""
    reversed_ids = [integers(claim.ids) for claim in claims(ledger) if claim.name == REVERSING]
    lines = Lines(ledger, np.concatenate([np.zeros(0, np.int64), *reversed_ids]))
    lines, accounts = lines[lines.are(Posting(_TESTED, ["revenue"]))], []
    for account in np.unique(lines.account):
        own = lines[(lines.account == account) & (lines.amount > 0)]
        levels = group_sums(group_numbers(month_numbers(own.date)), own.amount)
        if len(levels) >= PRIORS.fewest_rises and (np.diff(levels) > 0).all():
            every = Lines(ledger, np.concatenate([part.ids for part in raised]))
            sales = every[every.are(_SOLD)]
            early, late = np.bincount(2 * sales.date > sum(active_days(ledger)), sales.amount, 2)
            growth_of_sales = max(late / max(early, 1), 1)
            if levels[-1] > PRIORS.outgrows * growth_of_sales * levels[0]:
                accounts.append(account)
    return lines[np.isin(lines.account, accounts)]


def _test(role: str, raised: _Raised, written_back: Lines) -> list[Lead]:
    """Test whole accounts apart from parties' balances, which in a large book are many times as many."""
    kinds = [raised.by_party == kind for kind in np.unique(raised.by_party)]
    allowance = search_term(max(len(kinds), 1), "kinds of balance", name="Allowance for the balances")
    parts = (raised._replace(kept=raised.kept[own], by_party=raised.by_party[own]) for own in kinds)
    return [lead.allowing(allowance) for part in parts for lead in _test_days(role, part, written_back)]


def _test_days(role: str, raised: _Raised, written_back: Lines) -> list[Lead]:
    """Test the days on which unsettled balances grew, against those on which settled ones did."""
    lines, by_party = raised.kept, raised.by_party
    settled = Lines(lines.ledger, raised.settled.ids)  # a copy, so that the view does not keep its columns
    ledger, keys = lines.ledger, group_numbers(lines.account, np.where(by_party, lines.party, -1))
    own_day = group_numbers(keys, lines.date)
    first = first_rows(own_day)
    days, keys, amounts = lines[first], keys[first], np.bincount(own_day, np.abs(lines.amount))
    is_sold = np.bincount(own_day, ~lines.are(_SOLD)) == 0
    if not (hits := _hits(days, keys, amounts, np.bincount(own_day), is_sold, by_party[first])).any():
        return []
    size = size_factor(amounts, keys, np.sort(settled.amount), "the entries that were settled")
    what = "days on which a balance that was never settled grew against income"
    if not (verdict := weigh(ledger, keys, days.date, hits, _chances(days, settled), [size], what)):
        return []
    days, taken = days[verdict.taken], lines[verdict.taken[own_day]]
    undone = written_back[np.isin(written_back.account, days.account) & (written_back.date < days.date.max())]
    dates = len(np.unique(verdict.calendar.period_of(days.date)))
    form = "top-side" if len(taken) >= PRIORS.many_entries * dates else "unsettled-accruals"
    entries = [Entries(role, taken.ids, taken.date), Entries("written back", undone.ids, undone.date)]
    balance = balance_of(days, whole=~by_party[first][verdict.taken])
    return [journal_lead(form, verdict, entries, balance, "Balance built up")]


def _hits(
    days: Lines, keys: Ints, amounts: Floats | Ints, entries: Ints, is_sold: Mask, by_party: Mask
) -> Mask:
    """Mark the days in a window, for the balances that grow mostly there and for no routine cause."""
    every, sizes = windows(days.ledger), np.bincount(keys)

    def mean(values: Floats | Ints) -> Floats:
        return np.asarray((np.bincount(keys, values) / sizes)[keys])

    # The entries of one day may be spread over several accounts.
    that_day = np.bincount(days.date - every.first, entries)[days.date - every.first]
    many = (mean(that_day) >= PRIORS.many_entries) & (mean(entries) >= PRIORS.many_entries / 2)
    spread = np.sqrt(mean((amounts - mean(amounts)) ** 2) * (sizes / np.maximum(sizes - 1, 1))[keys])
    # Stock that is counted once a period, and not kept line by line, rightly moves only at the close.
    is_stock = days.are(Posting(["inventory"]))
    is_counted = is_stock & ~many & ~by_party
    # Interest, recharges and capitalised wages build up every month, in one entry or in level amounts.
    is_earned = is_sold & (spread > PRIORS.level * mean(amounts)) & ~days.are(Posting(["loan-asset"]))
    allowed = ~is_counted & (((is_earned | many) & ~is_stock) | (every.months > 1))
    in_windows = every.counts(days.date, keys, len(sizes), amounts)
    is_timed = in_windows >= PRIORS.mostly * np.bincount(keys, amounts)
    return np.asarray(every.holds(days.date) & is_timed[:, keys] & allowed)


def _chances(days: Lines, settled: Lines) -> Floats:
    """Compare with the days on which settled balances grew: on any account, and on the same one."""
    every = windows(days.ledger)
    anywhere = every.share(settled.account_days())
    accounts, own = np.unique(days.account, return_inverse=True)
    at, is_alike = look_up(accounts, settled.account)
    inside = every.counts(settled.date[is_alike], at[is_alike], len(accounts))
    in_all = np.bincount(at[is_alike], minlength=len(accounts))
    return np.asarray(np.maximum((inside + anywhere) / (in_all + 1), anywhere)[:, own])
