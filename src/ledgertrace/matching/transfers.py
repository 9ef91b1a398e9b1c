"""Transfers between the client's own accounts: each withdrawal with the deposit that it became."""

import re

import numpy as np
import polars as pl

from ledgertrace.books.book import ACCOUNT_CLASS
from ledgertrace.books.money import CENT
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import enum_codes, enum_names, integers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.cash import cash
from ledgertrace.matching.matcher import (
    EXACT,
    LIKE_SIZE,
    assign,
    candidates,
    column,
    count_amounts,
    match_sums,
    shared_keys,
)
from ledgertrace.models.arrays import Floats, Ints, Mask

# A withdrawal is dated from 4 days before its deposit (a slow credit) to 10 days after (a slow cheque).
_DAYS = (-4, 10)
# The other side of a leg that is booked on its own, to wait for the other leg.
_CLEARING_CLASSES = ["cash", "other-asset", "other-liability", "unknown"]
# Ledger accounts that count as cash, but only hold it on its way to a bank.
_HOLDING = re.compile(
    r"(?i)undeposited|transit|clearing|to (be )?deposit|outstanding|liquidity transfer|unbanked|"
    r"not (yet )?(banked|deposited)|virements? internes?|kruisposten"
)
# Sums are sought among each day's largest items in the busiest accounts, which bounds the work.
_LARGEST_A_DAY, _BUSIEST = 5, 12
_FEWEST_FOR_A_NAME = 3  # paired lines, before a name is taken for the firm's own
_ROUND_UNITS = [CENT * 10**power for power in range(8)]
_PRIOR_PAIRS = 0.1  # credited to every route, so that a lone transfer of an odd amount stands

_LEG = ["id", "entry", "date", "amount", "account", "party", "contra_account", "contra_class"]
_APART = pl.col("account") != pl.col("account_out")
PAIR = {"paid": pl.UInt32, "received": pl.UInt32}


@view
def bank_lines(ledger: Ledger) -> pl.DataFrame:
    """Give the rows of `cash` that are on bank accounts, and not on one such as Undeposited Funds.

    A card or a credit line whose statement was supplied is one of them, also as the other side of a line.
    """
    lines = cash(ledger)
    is_own = pl.col("contra_account").is_in(lines["account"].unique().drop_nulls().implode())
    contra = pl.when(is_own).then(pl.lit("cash", ACCOUNT_CLASS)).otherwise("contra_class")
    holding = _holding_accounts(ledger)
    if holding:
        lines = lines.filter(~pl.col("account").is_in(holding))
    return lines.with_columns(contra_class=contra)


@view
def transfers(ledger: Ledger) -> pl.DataFrame:
    """Give a row for each cheque or wire that went from one own account to another, in date order.

    | Column | Holds |
    |---|---|
    | `source`, `target`, `amount` | The two accounts, and the positive sum |
    | `paid`, `received` | The ids of the two legs in `cash`. One deposit may hold several cheques |
    | `date` | The day of the deposit: at the bank if that is known, or else in the books |
    | `debited` | The day of the withdrawal, likewise |
    | `float` | Days from deposit to withdrawal, or null where the records cannot show any |

    Lines that the journal books as trade are never taken for transfers here.
    """
    lines, contra = bank_lines(ledger)[_LEG], pl.col("contra_class")
    between_banks = pl.col("entry").filter(contra == "cash").implode()
    booked = _in_one_entry(lines.filter(pl.col("entry").is_in(between_banks)))
    loose = without(lines.filter(contra.is_null() | contra.is_in(_CLEARING_CLASSES)), booked)
    paired = pair_legs(ledger, loose)
    found = pl.concat([booked, paired, _through_holding(ledger, without(loose, paired))])
    return describe(ledger, pl.concat([found, _within_deposits(ledger, lines, found)]))


def without(lines: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Leave out the lines that are a leg of some transfers."""
    if pairs.is_empty():
        return lines
    legs = np.concatenate([integers(pairs[leg]) for leg in PAIR])
    return lines[np.flatnonzero(np.isin(integers(lines["id"]), legs, invert=True, kind="table"))]


def describe(ledger: Ledger, pairs: pl.DataFrame) -> pl.DataFrame:
    """Give pairs of ids, `paid` and `received`, the columns of `transfers`."""
    lines = bank_lines(ledger)[["id", "account", "amount", "date", "cleared"]]
    out, into = (lines[np.searchsorted(lines["id"].to_numpy(), pairs[leg].to_numpy())] for leg in PAIR)
    date, debited = pl.coalesce("cleared", "date"), pl.coalesce("cleared_out", "date_out")
    days = (debited - date).dt.total_days()
    return (
        into.hstack([column.alias(f"{column.name}_out") for column in out])
        .select(
            source="account_out",
            target="account",
            amount=pl.min_horizontal("amount", -pl.col("amount_out")),
            paid="id_out",
            received="id",
            date=date,
            debited=debited,
            float=pl.when(pl.col("cleared_out").is_not_null() | (days > 0)).then(days),
        )
        .sort("date", "received", "paid")
    )


def pair_legs(ledger: Ledger, lines: pl.DataFrame, *, sums: bool = True) -> pl.DataFrame:
    """Pair deposits with withdrawals from other accounts by amount and date, as `paid` and `received`.

    Legs that name each other's account, or share a clearing account, come first. Any other pair stands
    only if chance would give it less often than its route shows such pairs.
    """
    if lines["account"].n_unique() < 2:
        return pl.DataFrame(schema=PAIR)
    deposits, withdrawals = _sides(_naming_accounts(ledger, lines[_LEG]))
    found = _beyond_chance(ledger, _equal_legs(deposits, withdrawals), deposits, withdrawals)
    if not sums:
        return found
    rest = [without(legs, found) for legs in (deposits, withdrawals)]
    if rest[0].is_empty() or rest[1].height < 2:
        return found
    several = _several_cheques(*rest)
    return pl.concat([found, _beyond_chance(ledger, several, deposits, withdrawals)])


def _equal_legs(deposits: pl.DataFrame, withdrawals: pl.DataFrame) -> pl.DataFrame:
    """Pair legs of one amount. A pair is `sure` if a leg names the other's account, or both name a third."""
    pairs = candidates(deposits, withdrawals, days=_DAYS)
    left, right, lag = (column(pairs, name) for name in ("left", "right", "lag"))
    into, out = (
        {name: enum_codes(legs[name])[at] for name in ("account", "names", "contra_account")}
        for legs, at in ((deposits, left), (withdrawals, right))
    )
    names_source, names_target = into["names"] == out["account"], out["names"] == into["account"]
    same_clearing = (into["contra_account"] == out["contra_account"]) & (out["contra_account"] >= 0)
    sure = names_source | names_target | same_clearing
    names_no_other = (names_source | (into["names"] < 0)) & (names_target | (out["names"] < 0))
    fits = (into["account"] != out["account"]) & names_no_other
    for legs, at in ((deposits, left), (withdrawals, right)):
        if (fits & ~sure).any():
            fits &= sure | _is_no_trader(enum_codes(legs["party"]), at[fits])[at]
    order = np.lexsort((right, left, np.abs(lag), lag < 0, ~sure))
    pairs = pairs.hstack([pl.Series("sure", sure), pl.Series("tried", np.ones(len(sure)))])
    return _beside(deposits, withdrawals, assign(pairs[order[fits[order]]]))


@view
def _holding_accounts(ledger: Ledger) -> list[str]:
    lines = cash(ledger)[["book", "account"]].filter(book="journal")
    accounts = lines["account"].unique().drop_nulls().to_list()
    return [account for account in accounts if _HOLDING.search(ledger.account_names[account])]


def _sides(lines: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give the deposits and the withdrawals, both with positive amounts."""
    amounts = lines["amount"].to_numpy()
    lines = lines.with_columns(pl.Series("amount", np.abs(amounts)))
    return lines[np.flatnonzero(amounts > 0)], lines[np.flatnonzero(amounts < 0)]


def _beside(deposits: pl.DataFrame, withdrawals: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Put the columns of each pair's legs beside it. The withdrawal's end in `_out`."""
    out = [column.alias(f"{column.name}_out") for column in withdrawals[pairs["right"]]]
    return pairs.hstack(deposits[pairs["left"]]).hstack(out)


def _ids(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.select(paid="id_out", received="id")


def _in_one_entry(lines: pl.DataFrame) -> pl.DataFrame:
    """Pair the bank lines of an entry: equal ones first, and then each with the line that includes it."""
    if lines.is_empty():
        return pl.DataFrame(schema=PAIR)
    deposits, withdrawals = _sides(lines)
    equal = _beside(deposits, withdrawals, candidates(deposits, withdrawals, days=_DAYS, on=["entry"]))
    found = _ids(assign(equal.filter(_APART)))
    deposits, withdrawals = without(deposits, found), without(withdrawals, found)
    if deposits.is_empty() or withdrawals.is_empty():
        return found
    top_in, top_out = (
        legs.sort("amount", "id").unique("entry", keep="last") for legs in (deposits, withdrawals)
    )
    cheques = top_in.join(withdrawals, on="entry", suffix="_out")
    shares = deposits.join(top_out, on="entry", suffix="_out")
    is_cheque = (pl.col("amount") > pl.col("amount_out")) & (pl.col("contra_class_out") == "cash")
    is_share = (pl.col("amount") < pl.col("amount_out")) & (pl.col("contra_class") == "cash")
    return pl.concat([found, _ids(cheques.filter(_APART, is_cheque)), _ids(shares.filter(_APART, is_share))])


def _through_holding(ledger: Ledger, lines: pl.DataFrame) -> pl.DataFrame:
    """Follow a cheque that was put with the takings into the next deposit that is large enough to hold it."""
    if not (holding := _holding_accounts(ledger)):
        return pl.DataFrame(schema=PAIR)
    deposits, withdrawals = _sides(lines.filter(pl.col("contra_account").is_in(holding)))
    if withdrawals.is_empty():
        return pl.DataFrame(schema=PAIR)
    pairs = candidates(withdrawals, deposits, days=(0, 5), ratio=(1.0, 1e4), on=["contra_account"])
    pairs = _beside(deposits, withdrawals, pairs.rename({"left": "right", "right": "left"}))
    pairs = pairs.filter(_APART).sort("lag", "ratio", "left")
    return _ids(pairs.unique("right", keep="first"))


def _within_deposits(ledger: Ledger, lines: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """Follow a cheque through a clearing account into an entry that banks it together with other money."""
    waiting = lines.filter(pl.col("amount") < 0, pl.col("contra_class").is_in(_CLEARING_CLASSES))
    _, withdrawals = _sides(without(waiting, found))
    if withdrawals.is_empty():
        return pl.DataFrame(schema=PAIR)
    cleared = ledger.movements[["entry", "amount", "account"]].filter(
        pl.col("account").is_in(withdrawals["contra_account"].unique().implode()), pl.col("amount") < 0
    )
    credits = cleared.select("entry", part=-pl.col("amount"), contra_account="account")
    deposits = lines.drop("contra_account").join(credits, on="entry")
    parts = (
        deposits.filter(pl.col("amount") > pl.col("part")).with_columns(amount="part").sort("id", "amount")
    )
    pairs = _beside(parts, withdrawals, candidates(parts, withdrawals, days=_DAYS, on=["contra_account"]))
    return _ids(assign(pairs.filter(_APART).sort(pl.col("lag").abs(), "left", "right")))


def _naming_accounts(ledger: Ledger, lines: pl.DataFrame) -> pl.DataFrame:
    """Add `names`: the own account that a line gives as its other party."""
    return lines.with_columns(names=_accounts_by_party(ledger).gather(lines["party"].to_physical()))


@view
def _accounts_by_party(ledger: Ledger) -> pl.Series:
    """Give the own account, if any, that each party's name stands for."""
    accounts = bank_lines(ledger)["account"].unique().drop_nulls().sort()
    known = {
        name.lower(): at for at, code in enumerate(accounts) for name in (code, ledger.account_names[code])
    }
    parties = enum_names(ledger.movements["party"]).str.to_lowercase()
    return accounts.gather(parties.replace_strict(known, default=None, return_dtype=pl.UInt32))


def _is_no_trader(parties: Ints, paired: Ints) -> Mask:
    """A name on a leg is the firm's own, or the bank's word for a transfer, if most of its lines pair."""
    lines = np.bincount(parties + 1)
    pairing = np.bincount(parties[np.unique(paired)] + 1, minlength=len(lines))
    return np.asarray((parties < 0) | ((pairing >= _FEWEST_FOR_A_NAME) & (2 * pairing > lines))[parties + 1])


def _several_cheques(deposits: pl.DataFrame, withdrawals: pl.DataFrame) -> pl.DataFrame:
    """Find deposits that are the sum of a few withdrawals from one other account."""

    def shortlist(legs: pl.DataFrame) -> pl.DataFrame:
        # A name that is on a good part of an account's lines is not one customer's or supplier's.
        usual = 5 * pl.len().over("account", "party") > pl.len().over("account")
        legs = legs.filter(pl.col("party").is_null() | pl.col("names").is_not_null() | usual)
        busiest = legs.group_by("account").agg(pl.sum("amount")).top_k(_BUSIEST, by=["amount", "account"])
        rank = pl.col("amount").rank("ordinal", descending=True).over("account", "date")
        return legs.filter(pl.col("account").is_in(busiest["account"].implode()), rank <= _LARGEST_A_DAY)

    pieces = shortlist(withdrawals).with_columns(source="account")
    wholes = shortlist(deposits).join(pieces.select(pl.col("source").unique().sort()), how="cross")
    wholes = wholes.filter(
        pl.col("account") != pl.col("source"), pl.col("names").fill_null(pl.col("source")) == pl.col("source")
    )
    sums = match_sums(wholes, pieces, days=(0, _DAYS[1]), on=["source"], reuse=True)
    sums = _beside(wholes, pieces, sums).with_columns(sure=False)
    # Where two sums want one line, the one that took fewer tries keeps it.
    best = [pl.col("left") == pl.col("left").first().over(leg) for leg in ("id", "id_out")]
    return sums.sort("tried", "left", "right").filter(pl.all_horizontal(best).all().over("left"))


def _beyond_chance(
    ledger: Ledger, pairs: pl.DataFrame, deposits: pl.DataFrame, withdrawals: pl.DataFrame
) -> pl.DataFrame:
    """Keep the pairs that are sure, or that chance would give less often than their route is used."""
    if pairs["sure"].all():
        return _ids(pairs)
    chance = _chance(ledger, pairs, withdrawals)
    # The route's other pairs, less those that chance explains, give the share of like deposits that use it.
    route = ["account", "account_out"]
    [on_route] = count_amounts(pairs, pairs.unique(["id", *route]), [LIKE_SIZE], on=route)
    [in_all] = count_amounts(pairs, deposits, [LIKE_SIZE], on=["account"])
    routes = np.unique(shared_keys(pairs, pairs, route)[0], return_inverse=True)[1]
    real = (on_route - 1) * (1 - np.bincount(routes, chance) / np.bincount(routes))[routes]
    return _ids(pairs.filter(pairs["sure"] | pl.Series(chance <= (real + _PRIOR_PAIRS) / in_all)))


def _chance(ledger: Ledger, pairs: pl.DataFrame, withdrawals: pl.DataFrame) -> Floats:
    """Give the chance that the paying account would show each deposit's amount in its window anyway."""
    first, last = active_days(ledger)
    window = min((_DAYS[1] - _DAYS[0] + 1) / (last - first + 1), 1)
    amounts, tried, drawn = column(pairs, "amount"), pairs["tried"].to_numpy(), column(withdrawals, "amount")
    wanted = {"amount": amounts, "account": column(pairs, "account_out")}
    among = {"amount": drawn, "account": column(withdrawals, "account")}
    same, near = count_amounts(wanted, among, [EXACT, LIKE_SIZE], on=["account"])
    # An amount that recurs may match by chance. So may any, among those of its size that are as round.
    steps = np.max([np.where(amounts % step == 0, step, CENT) for step in _ROUND_UNITS], axis=0)
    as_round = np.ones(len(pairs))
    for step in np.unique(steps[steps > CENT]):
        as_round[steps == step] = np.mean(drawn % step == 0)
    density = steps / amounts
    expected = np.where(tried > 1, tried * density, window * (same - 1 + near * as_round * density))
    return np.asarray(-np.expm1(-expected))
