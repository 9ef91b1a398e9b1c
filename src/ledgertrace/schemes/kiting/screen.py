"""Search the transfers among own accounts for sums that go round and round."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.evidence.significance import after_search, from_log_evidence
from ledgertrace.schemes.kiting.hops import (
    HOP,
    Flight,
    follow,
    is_brisk,
    is_like,
    log_sameness,
    to_hops,
    without_stragglers,
)
from ledgertrace.schemes.kiting.report import report
from ledgertrace.schemes.kiting.transfers import absent_accounts, find_transfers
from ledgertrace.schemes.kiting.turns import log_sequence_evidence
from ledgertrace.schemes.kiting.twins import HAS_FLOAT, LOANS, NO_FLOAT, list_routines, mark_routines
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Screening
from ledgertrace.schemes.wording import counted

_FEWEST_HOPS = 6
_SAME_SUM = 0.002  # leaves room for a few days' interest
_MOST_FLIGHTS = 40  # followed in each search, to bound the work

# Transfers with float are searched first and alone, so that honest wires do not hide them.
_SEARCHES = (HAS_FLOAT, pl.lit(True))


@dataclass(frozen=True)
class _Kite:
    ring: frozenset[str]
    p_value: float
    money_p_value: float


def screen(ledger: Ledger) -> Screening:
    """Pair the legs of transfers, set the routines aside, and follow the money through the rest."""
    accounts = ledger.cash["account"].drop_nulls().n_unique() + len(absent_accounts(ledger))
    if accounts < 2:
        raise CannotTestError("only one bank account" if accounts else "no bank account was recognised")
    transfers = find_transfers(ledger)
    searched = (
        f"{counted(accounts, 'bank account')} and {counted(transfers.height, 'possible transfer')} among them"
    )
    if transfers.is_empty():
        return Screening(searched, [])
    transfers = mark_routines(ledger, transfers).with_columns(kite=pl.lit(None, pl.Int32))
    kites: list[_Kite] = []
    for search in _SEARCHES:
        transfers = _search(ledger, transfers, search, kites)
    leads = [
        report(ledger, transfers.filter(pl.col("kite") == number), kite.p_value, kite.money_p_value)
        for number, kite in enumerate(kites)
    ]
    return Screening(
        searched, leads, list_routines(transfers.filter(pl.col("kite").is_null()), ledger.account_names)
    )


def _search(ledger: Ledger, transfers: pl.DataFrame, wanted: pl.Expr, kites: list[_Kite]) -> pl.DataFrame:
    """Follow the strongest path again and again, adding to `kites` and marking the transfers explained."""
    free = wanted & pl.col("routine").is_null() & pl.col("kite").is_null()
    every_hop = hops = to_hops(transfers.filter(free))
    for _ in range(_MOST_FLIGHTS):
        if hops.height < _FEWEST_HOPS:
            break
        flight = follow(hops)
        if from_log_evidence(flight.log_shape) > WORTH_A_LOOK / len(_SEARCHES):
            break
        hops = hops.join(flight.hops, on=HOP, how="anti", maintain_order="left")
        ring, path = _ring(without_stragglers(flight.hops))
        if path.height < max(_FEWEST_HOPS, flight.hops.height / 2):
            continue
        own = free & _belongs(path)
        if twin := _twin(ledger, ring, path, transfers.filter(own)):
            transfers = transfers.with_columns(routine=pl.when(own).then(pl.lit(twin)).otherwise("routine"))
        elif (kite := _test(ledger, flight, ring, path, every_hop)).p_value <= WORTH_A_LOOK:
            # A ring may fly more than once, or with some of its accounts.
            number = next((n for n, known in enumerate(kites) if ring <= known.ring), len(kites))
            if number == len(kites):
                kites.append(kite)
            transfers = transfers.with_columns(kite=pl.when(own).then(number).otherwise("kite"))
        hops = hops.join(transfers.filter(free), on=HOP, how="semi", maintain_order="left")
    return transfers


def _ring(path: pl.DataFrame) -> tuple[frozenset[str], pl.DataFrame]:
    """Keep the accounts that a path enters and leaves time after time, and its hops among them."""
    while True:
        visits = Counter(path["source"]) & Counter(path["target"])
        enough = max(2, max(visits.values(), default=0) / 4)
        ring = frozenset(account for account, count in visits.items() if count >= enough)
        inside = path.filter(pl.col(end).is_in(list(ring)) for end in ("source", "target"))
        if inside.height == path.height:
            return ring, path
        path = inside


def _belongs(path: pl.DataFrame) -> pl.Expr:
    """Select a path's transfers, and those like them that flew at the same time."""
    slack = timedelta(days=3)
    beside = is_like(path) & pl.col("date").is_between(path["date"][0] - slack, path["date"][-1] + slack)
    return beside | pl.struct(HOP).is_in(path.select(pl.struct(HOP)).to_series().implode())


def _twin(ledger: Ledger, ring: frozenset[str], path: pl.DataFrame, transfers: pl.DataFrame) -> str | None:
    """Name the routine that explains a sum going round, if one does."""
    floats = 2 * path["floats"].sum() >= path.height
    change = pl.col("amount").log().diff()
    steps = path.with_columns(same=change.abs() < _SAME_SUM, rises=change > 0).slice(1)
    if len(ring) == 2 and not (floats and is_brisk(path)):
        # One direction returns each sum whole. In a kite, the other would return it too, or keep raising it.
        ways = steps.group_by("source").agg(pl.col("same", "rises").mean()).sort("same", "source")
        if ways["same"][-1] > 0.5 > ways["same"][0] and ways["rises"][0] < 0.75:
            return LOANS
    # Legs of one unchanging amount can be paired in several ways, so their float may be hidden.
    shown = transfers["clears"].null_count() == 0 and steps["same"].sum() < 0.6 * steps.height
    return NO_FLOAT if ledger.book.kind is Kind.BANK and shown and not floats else None


def _test(
    ledger: Ledger, flight: Flight, ring: frozenset[str], path: pl.DataFrame, hops: pl.DataFrame
) -> _Kite:
    """Join the evidence of the amounts with that of the order, which the amounts do not use."""
    among = hops.filter(pl.col(end).is_in(list(ring)) for end in ("source", "target"))
    log_money = flight.log_money - (path.height - 1) * log_sameness(among)
    money = from_log_evidence(log_money - math.log(len(_SEARCHES)))
    dates = ledger.cash.filter(pl.col("account").is_in(list(ring)))["date"]
    share = int(dates.is_between(path["date"][0], path["date"][-1]).sum()) / len(dates)
    order = from_log_evidence(log_sequence_evidence(hops, path, share) - math.log(len(_SEARCHES)))
    # Each p-value is one over a Bayes factor, so they multiply. Either or both may hold the evidence.
    return _Kite(ring, after_search(money * order, 3), money)
