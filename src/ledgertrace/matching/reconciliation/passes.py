"""The order of tying: by the surest facts first, so that looser ones cannot take a line's partner."""

import numpy as np
import polars as pl

from ledgertrace.books.money import CENT
from ledgertrace.flows.reversals import BOUNCE
from ledgertrace.matching.matcher import ANY_AMOUNT, Days, assign, candidates, match_sums
from ledgertrace.matching.reconciliation.fees import tie_net_of_fees
from ledgertrace.matching.reconciliation.pool import Pool, last_number, summed, with_items
from ledgertrace.models.arrays import Ints
from ledgertrace.models.groups import sort_order

BY_CHEQUE, BY_NAME, BY_DATE = "cheque number", "name and amount", "amount and date"
BATCH, MONTHLY, BOUNCED = "batch", "month's total", "bounced and presented again"

# Days from the ledger's date to the bank's.
NEAR = (-4, 7)  # a long weekend either way, and the time to clear
_LATE = (-45, 62)  # booked from next month's statement, or slow to be banked
_STALE = (-45, 366)
_BATCHED = 1.15  # lines on one side for each on the other
_NEIGHBOURS = 11  # the days of receipts, around one, that show how it would have been banked


def tie(book: pl.DataFrame, bank: pl.DataFrame) -> pl.DataFrame:
    """Tie what can be tied, and give the lines of both sides as `Pool.tied` does."""
    pool, links_before = Pool(book, bank), dict[object, int]()
    for step in (
        _by_cheque,
        _by_rare_amount,
        _by_name,
        _whole_days_if_batched,
        _on_the_usual_day,
        _batches,
        _near,
        _batches,
        _late_days,
        _late,
        _batches,
        _months,
        _sums,
        _net_of_fees,
    ):
        # A step is worth repeating only if something has been tied since it last began.
        if not pool.is_spent and links_before.get(step) != len(pool.ways):
            links_before[step] = len(pool.ways)
            step(pool)
    _bounced(pool)
    return pool.tied()


def _by_cheque(pool: Pool) -> None:
    """Tie by cheque number, which a bank may give only at the end of its description."""
    if not pool.book["cheque"].count():
        return
    booked, shown = (side.drop_nulls("cheque")["inward"] for side in (pool.book, pool.bank))
    first_id, in_memo = len(pool.book), pool.bank.select(last_number("memo")).to_series()
    # Customers' cheque numbers collide, so the name goes first.
    for days, on in ((_LATE, ("cheque", "party")), (NEAR, ("cheque",)), (_STALE, ("cheque",))):
        if pool.book["cheque"].count():
            numbers = pl.col("cheque").fill_null(in_memo.gather(pool.bank["id"] - first_id))
            pairs = pool.equal(pool.book, pool.bank.with_columns(numbers), days, *on)
            if pairs.height:
                pool.tie(pairs.filter(~pl.col("inward") | (pl.col("lag") <= _LATE[1])), BY_CHEQUE)
    # Where few numbers agree, the two sides number different things, and a difference then means nothing.
    for inward in (True, False):
        in_ledger, at_bank = (int((side == inward).sum()) for side in (booked, shown))
        tied = at_bank - pool.bank.filter(inward=inward)["cheque"].count()
        if 2 * tied < min(in_ledger, at_bank):
            pool.bank = pool.bank.with_columns(cheque=pl.when(pl.col("inward") != inward).then("cheque"))


def _by_rare_amount(pool: Pool) -> None:
    """Tie the amounts that each side has once, and learn from them how long the bank usually takes."""
    book, bank = (side.filter(_occurs_once(side["signed"].to_numpy())) for side in (pool.book, pool.bank))
    pairs = pool.equal(book, bank, NEAR)
    if pairs.height:
        pool.tie(_without_conflict(pairs), BY_DATE)
        for inward, lag, count in pairs.group_by("inward").agg(pl.col("lag").mode().min(), pl.len()).rows():
            pool.usual_lag[inward] = lag if count >= 5 else 0


def _occurs_once(values: Ints) -> pl.Series:
    order = sort_order(values)
    differs = np.diff(values[order]) != 0
    marks = np.empty(len(values), np.bool_)
    marks[order] = np.r_[True, differs] & np.r_[differs, True]
    return pl.Series(marks)


def _by_name(pool: Pool) -> None:
    """Tie by name within the usual spread of lags.

    A lapped cheque is credited to its payer in the end, with someone else's money. That late credit must not
    take the payer's deposit, which belongs with the credit that was posted on the day.
    """
    pairs = pool.equal(pool.book, pool.bank, _LATE, "party")
    if pairs.height:
        lag = pl.col("lag")
        low, high = (lag.quantile(share).over("inward") for share in (0.35, 0.65))
        # What the bank had on a Friday may be posted on the Monday.
        is_usual = lag.is_between(low - 4 * (high - low) - 3, high + 4 * (high - low) + 4)
        pool.tie(_without_conflict(pairs.filter(is_usual | ~pl.col("inward"))), BY_NAME)


def _whole_days_if_batched(pool: Pool) -> None:
    """On a price list one receipt often equals some other day's deposit, so try the days' totals first."""
    for inward in (True, False):
        book, bank = (side.filter(inward=inward, opening=False) for side in (pool.book, pool.bank))
        if by_day := len(book) > _BATCHED * len(bank):
            pairs = pool.equal(days := summed(book, "date", least=1), bank, NEAR)
        elif len(bank) > _BATCHED * len(book):
            pairs = pool.equal(book, summed(bank, "date", least=1), NEAR)
        else:
            continue
        # Totals that agree here and there among many that do not are chance.
        if pairs.height and 2 * len(pairs) >= min(book["date"].n_unique(), bank["date"].n_unique()):
            pool.tie(pairs, BATCH)
            if by_day and inward:
                _set_aside_short_days(pool, days, pairs)


def _set_aside_short_days(pool: Pool, days: pl.DataFrame, pairs: pl.DataFrame) -> None:
    """Keep a day's receipts with a deposit that holds more than they add up to, and leave both unmatched.

    The ledger lacks one of that day's receipts. On a price list, looser passes would make up the difference
    from other days, and so hide it. `days` are the days' totals, and `pairs` those that were tied.
    """
    lag = int(np.sort(pairs["lag"].to_numpy())[len(pairs) // 2])
    is_tied, is_prompt = np.zeros((2, len(days)), np.bool_)
    is_tied[pairs["left"]], is_prompt[pairs["left"]] = True, pairs["lag"] == lag
    deposits = pool.bank.filter("inward", pl.col("party").is_null())
    larger = candidates(pool.expected(days), deposits, days=(lag, lag), ratio=(1.0, ANY_AMOUNT[1]))
    larger = larger.filter(~is_tied[larger["left"]])
    is_banked = is_tied.copy()
    is_banked[larger["left"]] = True
    # Receipts that are held back, or banked with the next day's, leave a day beside this one with no deposit.
    is_short = np.r_[True, is_banked[:-1]] & np.r_[is_banked[1:], True]
    around = pl.Series(is_prompt, dtype=pl.Float64).rolling_mean(_NEIGHBOURS, min_samples=1, center=True)
    is_short &= around.to_numpy() >= 1 / 2
    pool.set_aside(with_items(days, deposits, larger.filter(is_short[larger["left"]])))


def _on_the_usual_day(pool: Pool) -> None:
    _equal_amounts(pool, (0, 0))


def _near(pool: Pool) -> None:
    if pool.bank["party"].count():
        pool.tie(_without_conflict(pool.equal(pool.book, pool.bank, NEAR, "party")), BY_NAME)
    _equal_amounts(pool, NEAR)


def _late(pool: Pool) -> None:
    """Tie what is far apart, unless names or numbers say that the two are different items."""
    pool.tie(_without_conflict(pool.equal(pool.book, pool.bank, _LATE, "party")), BY_NAME)
    if pool.is_spent:
        return
    # An amount that is on neither side twice needs nothing else, and forgives a slip in a cheque's number.
    is_rare = (pl.len().over("amount") == 2) & (pl.col("amount") % (100 * CENT) != 0)
    once = pool.lines.select(is_rare).to_series()
    book = pool.book.with_columns(once=once.gather(pool.book["id"]))
    pairs = candidates(pool.expected(book), pool.bank, days=_STALE, on=["inward"])
    pairs = with_items(book, pool.bank, pairs).with_columns(once=book["once"].gather(pairs["left"]))
    fits = (pl.col("lag") <= _LATE[1]) & _agree("cheque") & _agree("party")
    pool.tie(assign(pairs.filter(fits | pl.col("once")).sort(pl.col("lag").abs(), "left", "right")), BY_DATE)


def _equal_amounts(pool: Pool, days: Days) -> None:
    """Tie by amount and date. A line that names someone else is the last choice of a line with a name."""
    if 0 < pool.bank["party"].count() < len(pool.bank):
        named, unnamed = pool.book.drop_nulls("party"), pool.bank.filter(pl.col("party").is_null())
        pool.tie(_without_conflict(pool.equal(named, unnamed, days)), BY_DATE)
    pool.tie(_without_conflict(pool.equal(pool.book, pool.bank, days)), BY_DATE)


def _agree(column: str) -> pl.Expr:
    return (pl.col(column) == pl.col(f"{column}_right")).fill_null(True)


def _without_conflict(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.filter(_agree("cheque")) if pairs.height else pairs


def _batches(pool: Pool) -> None:
    """Tie a group of one day's lines with one line on the other side, and then whole days with each other."""
    has_cheque = pl.col("cheque").is_not_null().alias("has_cheque")
    day = ("date", "inward")
    for by in (("entry",), day, ("date", "party"), (*day, "entry_type"), (*day, has_cheque), ("date",)):
        if not pool.is_spent and _shares_a_day(pool.book):
            pool.tie(pool.equal(summed(pool.book, *by), pool.bank, NEAR), BATCH)
    for by in (day, ("date", "printed"), (*day, has_cheque), ("date",)):
        if not pool.is_spent and _shares_a_day(pool.bank):
            pool.tie(pool.equal(pool.book, summed(pool.bank, *by), NEAR), BATCH)
    if not pool.is_spent:
        pool.tie(pool.equal(summed(pool.book, *day), summed(pool.bank, *day), NEAR), BATCH)


def _shares_a_day(items: pl.DataFrame) -> bool:
    return items["date"].n_unique() < len(items)


def _late_days(pool: Pool) -> None:
    """Tie a day's takings that were banked late."""
    pool.tie(pool.equal(summed(pool.book.filter("inward"), "date"), pool.bank, (0, _LATE[1])), BATCH)


def _months(pool: Pool) -> None:
    """Tie charges that one side lists singly and the other as a month's total."""
    month = pl.col("date").dt.truncate("1mo").alias("month")
    wording = pl.col("memo").str.replace_all(r"\d", "").alias("wording")
    for by in (("inward", wording), ("inward", "printed"), ("inward",), ()):
        if not pool.is_spent:
            pool.tie(pool.equal(pool.book, summed(pool.bank, month, *by), (_LATE[0], NEAR[1])), MONTHLY)
        if not pool.is_spent:
            pool.tie(pool.equal(summed(pool.book, month, *by), pool.bank, (-NEAR[1], -_LATE[0])), MONTHLY)


def _sums(pool: Pool) -> None:
    """Tie a line with several days' totals on the other side, or with a few of its lines."""
    for by_day, whole_at_bank, days in (
        (True, True, (-14, 2)),
        (True, False, (-35, 7)),
        (False, True, (-14, 2)),
        (False, False, (-7, 7)),
    ):
        wholes, pieces = (pool.bank, pool.book) if whole_at_bank else (pool.book, pool.bank)
        if wholes.is_empty() or len(pieces) < 2:
            continue
        if by_day:
            pieces = summed(pieces, "date", "inward", least=1)
        pairs = match_sums(wholes, pieces, days=days, on=["inward"], most=3 if by_day else 6)
        # Among enough sums one will fit by chance, and the sooner the smaller the amount.
        is_sure = pl.col("tried") <= (pl.col("signed").abs() / (20 * CENT)).clip(lower_bound=50)
        pool.tie(with_items(wholes, pieces, pairs).filter(is_sure), BATCH)


def _net_of_fees(pool: Pool) -> None:
    if tie_net_of_fees(pool):
        for step in (_near, _batches, _months):
            if not pool.is_spent:
                step(pool)


def _bounced(pool: Pool) -> None:
    """Tie an item that the bank returned with its second presentation, where the ledger shows neither."""
    is_returned = pl.col("memo").str.contains(BOUNCE).fill_null(False)
    if len(pool.bank) > 1 and (returned := pool.bank.filter(is_returned)).height:
        others = pool.bank.filter(~is_returned).with_columns(~pl.col("inward"))
        pairs = with_items(returned, others, candidates(returned, others, days=(-14, 45), on=["inward"]))
        nearest = pairs.filter(_agree("party")).sort(pl.col("lag").abs(), -pl.col("lag"), "left", "right")
        pool.tie(assign(nearest), BOUNCED)
