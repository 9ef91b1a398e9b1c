"""A schedule for each related party: all its dealings with the client, usual or not."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import polars as pl

from ledgertrace.books.book import INCOME_CLASSES
from ledgertrace.books.money import to_decimal
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.cash import cash

# The accounts on which a party owes the client, or is owed.
_BALANCES = ["receivable", "payable", "loan-asset", "debt", "other-liability"]


@dataclass(frozen=True)
class RelatedParty:
    """What passed between the client and one related party. A balance is positive where the party owes.

    `schedule` has a row for each line that names the party, in date order: `id`, `date`, `account`,
    `account_name`, `account_class`, `amount`, `balance`, `reference`, `memo`, `file`, `sheet` and `line`.
    Its money is in `money.UNIT`, and `balance` is that at the end of the day. It is empty where the books
    never name the party, which the auditor should know too.
    """

    name: str
    received: Decimal
    paid: Decimal
    sales: Decimal
    costs: Decimal
    closing_balance: Decimal
    peak_balance: Decimal  # the furthest from zero
    schedule: pl.DataFrame = field(repr=False, compare=False)
    ledger: Ledger = field(repr=False, compare=False)


def related_parties(ledgers: Sequence[Ledger]) -> list[RelatedParty]:
    """Give a schedule for each related party in each ledger that names it, and one for any never named."""
    of_money = [ledger for ledger in ledgers if ledger.movements.height and ledger.related]
    named = [(ledger, name) for ledger in of_money for name in sorted(ledger.related & ledger.party_names)]
    silent = {name: ledger for ledger in reversed(of_money) for name in ledger.related}
    for _, name in named:
        silent.pop(name, None)
    made = [_schedule(ledger, name) for ledger, name in named]
    return sorted(made + [_schedule(ledger, name) for name, ledger in silent.items()], key=lambda p: p.name)


def _schedule(ledger: Ledger, name: str) -> RelatedParty:
    amount, own = pl.col("amount"), pl.col("account_class")
    is_named = pl.col("party").cast(pl.String) == name
    banked, lines = cash(ledger).filter(is_named), ledger.movements.filter(is_named)
    # A subledger or a statement repeats the journal, so it counts only where the journal is silent.
    if (lines["book"] == "journal").any():
        lines = lines.filter((pl.col("book") == "journal") | pl.col("id").is_in(banked["id"].implode()))
    owed = pl.when(own.is_in(_BALANCES)).then(amount).otherwise(0)
    lines = lines.with_columns(balance=owed.cum_sum()).with_columns(pl.last("balance").over("date"))
    # A subledger's line stands for both sides of its entry.
    is_whole = pl.col("book").is_in(["receivables", "payables"])
    other = pl.when(is_whole).then("contra_class").otherwise(own)
    moved = pl.when("opening").then(0).when(is_whole).then(-amount).otherwise(amount)
    money, balance = moved.filter(other == "cash"), pl.col("balance")
    figures = lines.select(
        received=money.clip(0).sum(),
        paid=(-money).clip(0).sum(),
        sales=-moved.filter(other == "revenue").sum(),
        costs=moved.filter(other.is_in(INCOME_CLASSES) & (other != "revenue")).sum(),
        closing_balance=balance.last(),
        peak_balance=balance.sort_by(balance.abs(), "id").last(),
    ).row(0, named=True)
    places = ledger.rows(lines["id"].to_numpy()).select("id", "memo", "file", "sheet", "line")
    account = pl.col("account").cast(pl.String)
    schedule = lines.select(
        "id",
        "date",
        account,
        account.replace(ledger.account_names).alias("account_name"),
        *("account_class", "amount", "balance", "reference"),
    ).join(places, on="id", maintain_order="left")
    totals = {heading: to_decimal(figure or 0) for heading, figure in figures.items()}
    return RelatedParty(name, **totals, schedule=schedule, ledger=ledger)
