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
    to_hops,
    turn_taking_p_value,
)
from ledgertrace.schemes.kiting.report import report
from ledgertrace.schemes.kiting.transfers import absent_accounts, find_transfers
from ledgertrace.schemes.kiting.twins import HAS_FLOAT, LOANS, NO_FLOAT, list_routines, mark_routines
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Screening
from ledgertrace.schemes.wording import counted

_FEWEST_HOPS = 6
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
        ring, path = _ring(flight.hops)
        if path.height < _FEWEST_HOPS:
            continue
        own = free & _belongs(path)
        if twin := _twin(ledger, ring, path, transfers.filter(own)):
            transfers = transfers.with_columns(routine=pl.when(own).then(pl.lit(twin)).otherwise("routine"))
        elif (kite := _test(flight, ring, path, every_hop)).p_value <= WORTH_A_LOOK:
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
    if len(ring) == 2 and not (floats and is_brisk(path)):
        changes = _changes_by_direction(path)
        if min(changes) < 0.002 and max(changes) > 0.08:
            return LOANS
    # Equal amounts can be paired in several ways, so their float may be hidden.
    dated = transfers["clears"].null_count() == 0 and 2 * path["amount"].n_unique() > path.height
    return NO_FLOAT if ledger.book.kind is Kind.BANK and dated and not floats else None


def _changes_by_direction(path: pl.DataFrame) -> list[float]:
    changes = path.with_columns(change=pl.col("amount").log().diff().abs())
    return changes.group_by("source").agg(pl.col("change").median())["change"].to_list()


def _test(flight: Flight, ring: frozenset[str], path: pl.DataFrame, hops: pl.DataFrame) -> _Kite:
    """Join the evidence of the amounts with that of the order, which the amounts do not use."""
    money = from_log_evidence(flight.log_money - math.log(len(_SEARCHES)))
    order = after_search(turn_taking_p_value(hops, path), len(_SEARCHES))
    # Each p-value is one over a Bayes factor, so they multiply. Either or both may hold the evidence.
    return _Kite(ring, after_search(money * order, 3), money)
