"""A kite as a lead that an auditor can follow."""

from collections import Counter

import numpy as np
import polars as pl

from ledgertrace.books.money import spell
from ledgertrace.schemes.codes import to_date
from ledgertrace.schemes.kiting.hops import to_hops
from ledgertrace.schemes.kiting.twins import HAS_FLOAT
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.scheme import Lead, Step
from ledgertrace.schemes.wording import counted, listed, long_date


def report(ledger: Ledger, transfers: pl.DataFrame, p_value: float, money_p_value: float) -> Lead:
    """Write up the transfers of one ring."""
    transfers = transfers.with_columns(pl.col("source", "target").replace(ledger.account_names))
    hops = to_hops(transfers)
    cycle = _cycle(hops)
    first, last = (spell(hops["amount"][end]) for end in (0, -1))
    amount, float_text, float_facts = _float(transfers, hops)
    summary = (
        f"Between {long_date(hops['date'][0])} and {long_date(hops['date'][-1])}, money went round "
        f"{listed(cycle, most=8)} in {hops.height:,} transfers, each for about the amount of the one before. "
        f"The first was for {first} and the last for {last}. {float_text}"
    )
    facts = {
        "Route": " to ".join([*cycle, cycle[0]]),
        "Transfers": f"{hops.height:,}",
        "Total moved": spell(sum(hops["amount"])),
        "Largest transfer": spell(max(hops["amount"])),
        **float_facts,
    }
    return Lead(
        parties=tuple(sorted(cycle)),
        p_value=p_value,
        money_p_value=money_p_value,
        amount=amount,
        summary=summary,
        rows=ledger.rows([*transfers["in_key"], *transfers["out_key"]]),
        pattern=describe(
            _states(hops),
            "Each state is a transfer between two of these accounts, by date of deposit. Those of one day "
            "have no order, and are listed as the ring goes on from the transfer before.",
        ),
        trace=tuple(Step(*hop) for hop in hops.select("date", "source", "target", "amount").iter_rows()),
        cycle=cycle,
        facts=facts,
    )


def _states(hops: pl.DataFrame) -> list[str]:
    """Spell the hops for a reader. The order within a day is chosen, so the test does not use these."""
    days = [day.select("source", "target").rows() for day in hops.partition_by("date")]

    def chained(end: int) -> tuple[int, list[tuple[str, str]]]:
        """Join each hop to one end of the last where possible, and count the joins."""
        joins = 0
        routes: list[tuple[str, str]] = []
        for waiting in map(list, days):
            while waiting:
                onward = [route for route in waiting if routes and route[1 - end] == routes[-1][end]]
                joins += bool(onward)
                routes.append((onward or waiting)[0])
                waiting.remove(routes[-1])
        return joins, routes

    # A cheque either passes the last one on or covers it.
    _, routes = max(chained(1), chained(0), key=lambda order: order[0])
    return [f"{source} to {target}" for source, target in routes]


def _cycle(hops: pl.DataFrame) -> tuple[str, ...]:
    """Put the accounts in the order in which the money most often visits them."""
    routes = Counter(hops.select("source", "target").iter_rows())
    cycle = [hops["source"][0]]
    waiting = sorted({*hops["source"], *hops["target"]} - set(cycle))
    while waiting:
        cycle.append(max(waiting, key=lambda account: routes[cycle[-1], account]))
        waiting.remove(cycle[-1])
    return tuple(cycle)


def _float(transfers: pl.DataFrame, hops: pl.DataFrame) -> tuple[int, str, dict[str, str]]:
    """Give the most that was counted in two accounts at once, with a sentence and facts about it."""
    afloat = transfers.filter(HAS_FLOAT)
    if 2 * afloat.height < transfers.height:
        most = max(hops.group_by("date").agg(pl.col("amount").sum())["amount"])
        text = (
            "The records do not show when most of them cleared. If each was credited before it was paid, "
            f"the bank balances were overstated by at least {spell(most)} at the peak."
        )
        return most, text, {"Peak float": f"not shown; at least {spell(most)} if each took a day to clear"}
    start, end, amount = (afloat[name].to_physical().to_numpy() for name in ("date", "clears", "amount"))
    change = np.zeros(end.max() - start.min() + 1, dtype=np.int64)
    np.add.at(change, start - start.min(), amount)
    np.subtract.at(change, end - start.min(), amount)
    outstanding = np.cumsum(change)
    peak, peak_day = int(outstanding.max()), long_date(to_date(start.min() + outstanding.argmax()))
    usual = counted(int(np.median(end - start)), "day")
    text = (
        f"A deposit was typically credited {usual} before the paying account was charged, so the same "
        f"money was counted twice. That overstatement peaked at {spell(peak)} on {peak_day}."
    )
    return peak, text, {"Typical float": usual, "Peak float": f"{spell(peak)} on {peak_day}"}
