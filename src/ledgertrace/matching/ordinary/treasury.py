"""Sweeps, funding, set-asides and deposits: own money that is moved about, and gains no float."""

import numpy as np
import polars as pl

from ledgertrace.flows.codes import day_numbers, enum_codes, enum_names, integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.balances import balances
from ledgertrace.matching.matcher import LIKE_SIZE, assign, candidates, column, count_amounts
from ledgertrace.matching.ordinary.cash_lines import with_other_sides
from ledgertrace.matching.ordinary.claim import Claim
from ledgertrace.matching.transfers import bank_lines, transfers
from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.models.groups import Columns, first_rows, group_numbers, group_sums, rows, stacked, sums_by

# The other side of a cash line that may be a movement of funds, and is no sale or purchase.
OUTSIDE_TRADE = ["cash", "debt", "loan-asset", "equity", "other-asset", "other-liability", "unknown"]

HIGHEST_RATE = 0.2  # a year, on a deposit or an overnight loan
_LONGEST_TERM = 100  # days
_NEARLY_ALL = 0.8
_FEWEST = 3
_UNEVEN = 0.05  # of a swept account's turnover, by which the sweeps may miss its net business
_NO_HUB = -2  # the other account of a line that is no transfer
_UNSEEN = -1  # the id of a leg at another party


def claims(ledger: Ledger) -> list[Claim]:
    """Claim transfers that show no float, by what they are for."""
    traced = transfers(ledger)
    moved: Columns = {name: integers(traced[name]) for name in traced.columns if name != "float"}
    # Where no statement shows when it was paid, a cheque may have floated.
    no_cheque = ledger.movements["cheque"].gather(traced["paid"]).is_null()
    prompt = rows(moved, (traced["float"] <= 0).fill_null(no_cheque).to_numpy())
    lines = _lines(ledger)
    outside = rows(lines, np.flatnonzero(np.isin(lines["id"], _legs(moved), invert=True, kind="table")))
    found, is_taken = [], np.zeros(len(ledger.movements), np.bool_)
    for name, reason, ids in (
        (
            "Sweeps and zero-balance accounts",
            "The transfers only offset the account's own receipts and payments, and gain no float.",
            _swept(prompt, moved, outside),
        ),
        (
            "Overnight loans and deposits",
            "Each sum comes back whole or with interest, and is never in two accounts at once.",
            _returned(ledger, prompt, outside),
        ),
        (
            "Payroll funding, set-asides and trust transfers",
            "The money goes one way, is paid out or kept there, and gains no float.",
            _one_way(prompt, moved, outside),
        ),
    ):
        fresh = ids[~is_taken[ids]]
        is_taken[fresh] = True
        found.append(Claim(name, reason, with_other_sides(ledger, pl.Series(fresh, dtype=pl.UInt32))))
    return found


def _lines(ledger: Ledger) -> Columns:
    """Give the bank lines, each dated at the bank if that is known."""
    lines, contra = bank_lines(ledger), pl.col("contra_class")
    facts = lines.select(
        date=pl.coalesce("cleared", "date"),
        is_unbooked=contra.is_null(),
        is_funding=contra.is_in(OUTSIDE_TRADE).fill_null(False),
        by_cheque=pl.col("cheque").is_not_null(),
    )
    table: Columns = {name: enum_codes(lines[name]) for name in ("account", "party", "contra_account")}
    table |= {each.name: each.to_numpy() for each in (lines["id"], lines["amount"], *facts.drop("date"))}
    table["date"] = day_numbers(facts["date"])
    return table


def _legs(moved: Columns) -> Ints:
    ids = np.append(moved["paid"], moved["received"])
    return np.asarray(ids[ids != _UNSEEN])


def _swept(prompt: Columns, moved: Columns, outside: Columns) -> Ints:
    """Find the transfers that offset an account's own business: day by day, or at least in total."""
    if len(prompt["paid"]) < _FEWEST:
        return prompt["paid"][:0]
    sides = _sides(prompt)
    # An account's own business, as one hub sees it, includes its transfers with every other account.
    trade = {name: outside[name] for name in ("account", "date", "amount")}
    business = stacked(trade | {"hub": np.full(len(outside["id"]), _NO_HUB)}, _sides(moved))
    return _legs(rows(sides, _offset_daily(sides, business) | _offset_in_total(sides, business)))


def _sides(moved: Columns) -> Columns:
    """See each transfer from both of its accounts. The other is the hub, and money in is positive."""
    into = {"account": moved["target"], "hub": moved["source"]}
    out = {"account": moved["source"], "hub": moved["target"], "amount": -moved["amount"]}
    return stacked(moved | into, moved | out | {"date": moved["debited"]})


def _own_business(sides: Columns, business: Columns, *by: str) -> tuple[Ints, Ints]:
    """Give each side the receipts and payments that agree with it `by` some columns, but for its hub's."""
    size = len(business["amount"])
    cells = group_numbers(*(np.append(business[name], sides[name]) for name in by))
    with_hub = group_numbers(cells, np.append(business["hub"], sides["hub"]))

    def total(amounts: Ints, groups: Ints) -> Ints:
        return group_sums(groups[:size], amounts, groups.max() + 1)[groups[size:]]

    came, went = business["amount"].clip(0), (-business["amount"]).clip(0)
    return total(came, cells) - total(came, with_hub), total(went, cells) - total(went, with_hub)


def _offset_daily(sides: Columns, business: Columns) -> Mask:
    """Mark the sides that, alone or with the day's others, leave the account as it began the day."""
    amounts, routes = sides["amount"], group_numbers(sides["account"], sides["hub"])
    came, went = _own_business(sides, business, "account", "date")
    together = (
        (sums_by(amounts, routes, sides["date"]) == went - came) & (amounts >= -came) & (amounts <= went)
    )
    is_exact = (amounts == went - came) | together
    return np.asarray(is_exact & (sums_by(is_exact, routes) >= _FEWEST))


def _offset_in_total(sides: Columns, business: Columns) -> Mask:
    """Mark the sides of routes that offset the account's business over the whole period.

    A journal dates cheques when they are written, and a bank may sweep in round sums or a day late. Then the
    days do not agree, but the totals do, and money never goes both ways on one day.
    """
    amounts, routes = sides["amount"], group_numbers(sides["account"], sides["hub"])
    days = group_numbers(routes, sides["date"])
    alike = group_numbers(days, np.abs(amounts))  # an entry and its reversal are no money at all
    stands, day_of = group_sums(alike, amounts), days[first_rows(alike)]
    money_in, money_out = (group_sums(day_of, (way * stands).clip(0)) for way in (1, -1))
    funded, drawn, swept_days, both_ways = (
        group_sums(routes[first_rows(days)], each)[routes]
        for each in (money_in, money_out, money_in + money_out > 0, np.minimum(money_in, money_out) > 0)
    )
    trade = rows(business, business["hub"] == _NO_HUB)
    owners = trade["account"][first_rows(group_numbers(trade["account"], trade["date"]))]
    days_traded = np.bincount(owners + 1, minlength=sides["account"].max() + 2)
    trading_days = days_traded[sides["account"] + 1]
    # An account that gathers others' sweeps moves on most days. Any other must be swept of its own trade.
    gathers = 2 * swept_days > days_traded.max()
    receipts, payments = np.where(gathers, *(_own_business(sides, of, "account") for of in (business, trade)))
    is_swept = (both_ways == 0) & (np.minimum(funded, drawn) > 0)
    is_swept &= swept_days >= np.maximum(_NEARLY_ALL * trading_days, _FEWEST)
    is_swept &= (funded * _NEARLY_ALL <= payments) & (drawn * _NEARLY_ALL <= receipts)
    is_swept &= funded + drawn >= (1 - _NEARLY_ALL) * (receipts + payments)
    is_swept &= np.abs(funded - drawn - payments + receipts) <= _UNEVEN * (receipts + payments)
    return np.asarray(is_swept)


def _returned(ledger: Ledger, prompt: Columns, outside: Columns) -> Ints:
    """Find sums that come back from another own account, or from a bank whose statement is not supplied."""
    accounts = enum_names(ledger.movements["account"])
    sent = stacked(_with_others(ledger, outside, accounts), prompt)
    if len(sent["paid"]) < _FEWEST:
        return sent["paid"][:0]
    back = sent | {"source": sent["target"], "target": sent["source"]}
    ratio, on = (1.0, 1 + HIGHEST_RATE * _LONGEST_TERM / 365), ["source", "target"]
    pairs = candidates(sent, back, days=(1, _LONGEST_TERM), ratio=ratio, on=on, nearest=4)
    lags, ratios = column(pairs, "lag"), pairs["ratio"].to_numpy()
    order = np.lexsort((ratios, lags))
    pairs = assign(pairs[order[(ratios <= 1 + HIGHEST_RATE * lags / 365)[order]]])
    left, right, earns = column(pairs, "left"), column(pairs, "right"), pairs["ratio"].to_numpy() > 1
    # Money that came in first may have floated, unless it bore interest or was gone by the next morning.
    dates = sent["date"].astype("M8[D]")
    overnight = np.busday_count(dates[left], dates[right]) <= 1
    is_placed, routes = (
        (sent["paid"][left] != _UNSEEN) | earns | overnight,
        group_numbers(sent["source"], sent["target"]),
    )
    in_all = np.bincount(routes)
    placed, ids = np.bincount(routes[left], is_placed, len(in_all)), [left[:0]]
    for route in np.flatnonzero(placed >= np.maximum(_NEARLY_ALL * in_all, _FEWEST)):
        own = is_placed & (routes[left] == route)
        source = int(sent["source"][left[own][0]])
        held = (
            balances(ledger, [accounts[source]], sent["date"][left[own]]) if source < len(accounts) else None
        )
        # Only money that is there can be placed.
        if earns[own].mean() > _NEARLY_ALL or held is None or (held >= 0).mean() > 1 - _NEARLY_ALL:
            ids.append(_legs(rows(sent, np.append(left[own], right[own]))))
    return np.concatenate(ids)


def _with_others(ledger: Ledger, outside: Columns, accounts: pl.Series) -> Columns:
    """Give, as transfers, the wires outside trade with each party or ledger account that go both ways.

    A party is numbered after the `accounts`, unless it has the name of one.
    """
    others = np.where(outside["party"] >= 0, len(accounts) + outside["party"], outside["contra_account"])
    chosen = np.flatnonzero(
        (outside["is_unbooked"] | outside["is_funding"]) & ~outside["by_cheque"] & (others >= 0)
    )
    is_out = outside["amount"][chosen] < 0
    chosen = chosen[np.minimum(sums_by(is_out, others[chosen]), sums_by(~is_out, others[chosen])) >= _FEWEST]
    lines, others = rows(outside, chosen), others[chosen]
    if len(named := np.flatnonzero(lines["party"] >= 0)):
        names = ledger.movements["party"].gather(lines["id"][named]).cast(pl.String)
        is_account = names.is_in(accounts.implode())
        others[named[is_account.to_numpy()]] = accounts.search_sorted(names.filter(is_account)).to_numpy()
    is_out, ids = lines["amount"] < 0, lines["id"].astype(np.int64)
    return {
        "source": np.where(is_out, lines["account"], others),
        "target": np.where(is_out, others, lines["account"]),
        "date": lines["date"],
        "amount": np.abs(lines["amount"]),
        "paid": np.where(is_out, ids, _UNSEEN),
        "received": np.where(is_out, _UNSEEN, ids),
    }


def _one_way(prompt: Columns, moved: Columns, outside: Columns) -> Ints:
    """Find transfers to an account that passes little on, or from one that was sent little."""
    # A cheque or a payment outside trade may be a leg of a ring whose other accounts are not seen.
    unsure = outside["is_funding"] | (
        outside["is_unbooked"] & ((outside["party"] < 0) | outside["by_cheque"])
    )
    accounts = np.concatenate([moved["target"], moved["source"], outside["account"][unsure]]) + 1
    amounts = np.concatenate([moved["amount"], -moved["amount"], outside["amount"][unsure]])
    came, went = (group_sums(accounts, (way * amounts).clip(0)) for way in (1, -1))
    routes = group_numbers(prompt["source"], prompt["target"])
    passed_on = np.minimum(came[prompt["source"] + 1], went[prompt["target"] + 1])
    ends = passed_on < (1 - _NEARLY_ALL) * sums_by(prompt["amount"], routes)
    is_funding = ends & (np.bincount(routes)[routes] >= _FEWEST)
    return _legs(rows(prompt, is_funding & ~_may_come_round(prompt, moved)))


def _may_come_round(prompt: Columns, moved: Columns) -> Mask:
    """Mark transfers of a size that the target often sends on, and the source is often sent.

    Heavy funding would otherwise hide a kite that shares its route. Dates play no part here, as the test of
    a ring must find for itself whether one sum follows another.
    """
    turned = prompt | {"source": prompt["target"], "target": prompt["source"]}
    [on_route] = count_amounts(prompt, prompt, [LIKE_SIZE], on=["source", "target"])
    [sent_on], [sent_back] = (count_amounts(turned, moved, [LIKE_SIZE], on=[e]) for e in ("source", "target"))
    return np.asarray(np.minimum(sent_on, sent_back) >= np.maximum((1 - _NEARLY_ALL) * on_route, _FEWEST))
