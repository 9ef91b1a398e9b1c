"""The links between a ledger's lines and its statements' lines."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ledgertrace.books.book import Kind
from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.reconciliation.accounts import statement_accounts
from ledgertrace.matching.reconciliation.bankings import parts_of_bankings, pool_lines, split_bankings
from ledgertrace.matching.reconciliation.passes import tie
from ledgertrace.models.groups import sort_order


@dataclass(frozen=True)
class TiedAccount:
    """One ledger account's lines and those of its statements, as `Pool.tied` gives them.

    `account` is None for a statement that fits no account. `is_partial` marks a receivables ledger, which
    holds only some of the deposits and none of the payments.
    """

    account: str | None
    statements: tuple[str, ...]
    lines: pl.DataFrame
    parts: pl.DataFrame = field(default_factory=pl.DataFrame)  # see `parts_of_bankings`
    is_partial: bool = False


@view
def tied_accounts(ledger: Ledger) -> list[TiedAccount]:
    """Tie each statement to its account in the journal or, with no journal, to the customers' receipts."""
    if Kind.BANK not in ledger.books or not {Kind.JOURNAL, Kind.RECEIVABLES} & ledger.books.keys():
        return []
    bank = pool_lines(ledger, ledger.movements.filter(book="bank"))
    if bank.is_empty():
        return []
    if Kind.JOURNAL not in ledger.books:
        return _customers_receipts(ledger, bank)
    accounts = statement_accounts(ledger)
    reconciled = list(accounts.values())
    kept = pool_lines(ledger, ledger.movements.filter(pl.col("account").is_in(reconciled), book="journal"))
    parts = parts_of_bankings(ledger, kept, reconciled)
    # The statements of one account are tied together, and one that has no account stands alone.
    groups: dict[tuple[str | None, str], list[str]] = {}
    for statement in bank["account"].unique().sort():
        groups.setdefault((accounts.get(statement), accounts.get(statement, statement)), []).append(statement)
    found = []
    for (account, _), statements in groups.items():
        book = kept.filter(account=account) if account else kept.clear()
        shown = bank.filter(pl.col("account").is_in(statements))
        lines = tie(split_bankings(book, parts, shown), shown)
        found.append(TiedAccount(account, tuple(statements), lines, parts))
    return found


def _customers_receipts(ledger: Ledger, bank: pl.DataFrame) -> list[TiedAccount]:
    receipts = pool_lines(
        ledger, ledger.movements.filter(pl.col("amount") < 0, book="receivables", contra_class="cash")
    )
    deposits = bank.filter(pl.col("amount") > 0)
    tied = tie(receipts.with_columns(-pl.col("amount")), deposits)
    # An account that takes none of the receipts, such as the payroll's, has nothing to agree with.
    shares = deposits.join(tied.filter("at_bank", ~pl.col("is_fee")), "id").group_by("account")
    used = shares.agg(pl.col("link").is_not_null().mean()).filter(pl.col("link") >= 0.1)["account"].sort()
    if used.is_empty():
        return []
    unused = deposits.filter(~pl.col("account").is_in(used.implode()))["id"]
    tied = tied.filter(pl.col("link").is_not_null() | ~pl.col("id").is_in(unused.implode()))
    return [TiedAccount("Receivables", tuple(used), tied, is_partial=True)]


@view
def links(ledger: Ledger) -> pl.DataFrame:
    """Give a row for each group of ledger lines and the statement lines that they were tied to.

    | Column | Holds |
    |---|---|
    | `account`, `way` | The ledger account, and what the two sides were tied by |
    | `ids`, `bank_ids` | The movements on each side |
    | `date`, `cleared` | The last date in the ledger, and the last at the bank |
    | `amount` | The ledger's side, with receipts positive |
    | `bank_party` | The other party, where the statement's lines name just one |
    """
    parts = [_grouped(_whole_bankings(tied.lines), tied.account) for tied in tied_accounts(ledger)]
    return pl.concat([_no_links(ledger), *parts])


def _whole_bankings(lines: pl.DataFrame) -> pl.DataFrame:
    """Make one link of those that share a banking."""
    pieces = lines[["id", "part", "link"]].drop_nulls()
    if pieces["id"].is_unique().all():
        return lines
    size = int(lines["link"].drop_nulls().to_numpy().max()) + 1
    ends = pieces.select("link", first=pl.min("link").over("id")).to_numpy().T
    _, merged = connected_components(coo_array((np.ones(len(pieces)), ends), (size, size)), directed=False)
    return lines.with_columns(link=pl.Series(merged, dtype=pl.UInt32).gather(lines["link"]))


@view
def receipt_links(ledger: Ledger) -> pl.DataFrame:
    """Link the customers' receipts inside the ledger's bankings to the bank's deposits.

    The columns are those of `links`, where the same statement lines are tied to the bankings. `ids` are the
    receipts in a clearing account, such as undeposited funds, or the credits of an entry that banks a batch.
    """
    parts = [
        _grouped(_as_receipts(tied), tied.account) for tied in tied_accounts(ledger) if tied.parts.height
    ]
    return pl.concat([_no_links(ledger), *parts])


def _as_receipts(tied: TiedAccount) -> pl.DataFrame:
    """Give an account's tied lines, with the receipts in the place of the ledger's bankings."""
    book, parts = tied.lines.filter(~pl.col("at_bank")).drop("amount"), tied.parts.drop("party", "cheque")
    tied_apart = book.join(parts.drop("id"), "part")
    tied_whole = book.filter(pl.col("part").is_null()).join(parts.drop("part"), "id")
    # Of the receipts that record one part, the first carries its amount.
    firsts = pl.concat([tied_apart, tied_whole]).with_columns(id=pl.col("receipts").list.first())
    rest = firsts.with_columns(id=pl.col("receipts").list.slice(1), amount=pl.lit(0, pl.Int64))
    receipts = pl.concat([firsts, rest.explode("id")]).drop_nulls("id").sort("id")
    return pl.concat([receipts, tied.lines.filter("at_bank")], how="diagonal")


def _no_links(ledger: Ledger) -> pl.DataFrame:
    text, ids = pl.lit(None, pl.String), pl.lit(None, pl.List(pl.UInt32))
    return ledger.movements.head(0).select(
        account=text,
        way=text,
        ids=ids,
        bank_ids=ids,
        date="date",
        cleared="date",
        amount="amount",
        bank_party="party",
    )


def _grouped(lines: pl.DataFrame, account: str | None) -> pl.DataFrame:
    """Gather the lines of each link that has both sides into a row of `links`."""
    lines = lines[["link", "at_bank", "id", "date", "amount", "party", "way", "is_fee"]].drop_nulls("link")
    lines = lines[sort_order(*(integers(lines[name]) for name in ("at_bank", "link", "id")))]
    cut = len(lines) - int(lines["at_bank"].sum())
    book, bank = (side.set_sorted("link") for side in (lines[:cut], lines[cut:]))

    def by_link(side: pl.DataFrame, **columns: pl.Expr) -> pl.DataFrame:
        return side.group_by("link", maintain_order=True).agg(**columns)

    # The parts of one banking share its id.
    is_new = (pl.col("id") != pl.col("id").shift()) | (pl.col("link") != pl.col("link").shift())
    ids = by_link(book[["link", "id"]].filter(is_new.fill_null(True)), ids=pl.col("id"))
    booked = by_link(book, way=pl.first("way"), date=pl.max("date"), amount=pl.sum("amount"))
    shown = by_link(
        bank.with_columns(code=pl.col("party").to_physical().cast(pl.Int64).fill_null(-1)),
        bank_ids=pl.col("id").filter(~pl.col("is_fee")) if bank["is_fee"].any() else pl.col("id"),
        cleared=pl.max("date"),
        party=pl.first("party"),
        lowest=pl.min("code"),
        highest=pl.max("code"),
    )
    booked = booked.with_columns(ids["ids"])
    is_aligned = booked["link"].equals(shown["link"])
    both = (
        booked.hstack(shown.drop("link")) if is_aligned else booked.join(shown, "link", maintain_order="left")
    )
    return both.select(
        pl.lit(account, pl.String).alias("account"),
        pl.col("way").cast(pl.String),
        *("ids", "bank_ids", "date", "cleared", "amount"),
        bank_party=pl.when(pl.col("lowest") == pl.col("highest")).then("party"),
    )
