"""The links between a ledger's lines and its statements' lines."""

from dataclasses import dataclass

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.reconciliation.accounts import statement_accounts
from ledgertrace.matching.reconciliation.passes import tie_all
from ledgertrace.matching.reconciliation.pool import COLUMNS, Pool


@dataclass(frozen=True)
class TiedAccount:
    """One ledger account's lines and those of its statements, as `Pool.tied` gives them.

    `account` is None for a statement that fits no account. `is_partial` marks a receivables ledger, which
    holds only some of the deposits and none of the payments.
    """

    account: str | None
    statements: tuple[str, ...]
    lines: pl.DataFrame
    is_partial: bool = False


@view
def tied_accounts(ledger: Ledger) -> list[TiedAccount]:
    """Tie each statement to its account in the journal or, with no journal, to the customers' receipts."""
    if Kind.BANK not in ledger.books or not {Kind.JOURNAL, Kind.RECEIVABLES} & ledger.books.keys():
        return []
    lines = ledger.movements.select(*COLUMNS, "book", "account", "contra_class")
    bank = lines.filter(book="bank")
    statements = bank["account"].unique().sort().to_list()
    if not statements:
        return []
    if Kind.JOURNAL not in ledger.books:
        return _customers_receipts(lines, bank)
    accounts = statement_accounts(ledger)
    kept = lines.filter(pl.col("account").is_in(list(accounts.values())), book="journal")
    groups: dict[tuple[str | None, str], list[str]] = {}
    for statement in statements:
        groups.setdefault((accounts.get(statement), accounts.get(statement, statement)), []).append(statement)
    return [
        TiedAccount(
            account,
            tuple(own),
            _tie(
                kept.filter(account=account) if account else kept.clear(),
                bank.filter(pl.col("account").is_in(own)),
            ),
        )
        for (account, _), own in groups.items()
    ]


def _customers_receipts(lines: pl.DataFrame, bank: pl.DataFrame) -> list[TiedAccount]:
    receipts = lines.filter(pl.col("amount") < 0, book="receivables", contra_class="cash")
    deposits = bank.filter(pl.col("amount") > 0)
    tied = _tie(receipts.with_columns(-pl.col("amount")), deposits)
    # An account that takes none of the receipts, such as the payroll's, has nothing to agree with.
    shares = deposits.join(tied.filter("at_bank", ~pl.col("is_fee")), "id").group_by("account")
    used = shares.agg(pl.col("link").is_not_null().mean()).filter(pl.col("link") >= 0.1)["account"].sort()
    if used.is_empty():
        return []
    unused = deposits.filter(~pl.col("account").is_in(used.implode()))["id"]
    tied = tied.filter(pl.col("link").is_not_null() | ~pl.col("id").is_in(unused.implode()))
    return [TiedAccount("Receivables", tuple(used), tied, is_partial=True)]


def _tie(book: pl.DataFrame, bank: pl.DataFrame) -> pl.DataFrame:
    pool = Pool(book, bank)
    tie_all(pool)
    return pool.tied()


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
    parts = [_grouped(tied.lines, tied.account) for tied in tied_accounts(ledger)]
    return pl.concat(parts) if parts else _no_links(ledger)


@view
def receipt_links(ledger: Ledger) -> pl.DataFrame:
    """Link the receipts that wait in a clearing account, such as undeposited funds, to the bank's deposits.

    The columns are those of `links`. The same statement lines are in `links` too, tied to the banking.
    """
    reconciled = [tied.account for tied in tied_accounts(ledger) if tied.account and not tied.is_partial]
    if not reconciled:
        return _no_links(ledger)
    lines = ledger.movements.select(*COLUMNS, "book", "account", "contra_account", "contra_class")
    bankings = lines.filter(
        pl.col("account").is_in(reconciled) & ~pl.col("contra_account").is_in(reconciled),
        pl.col("contra_class").is_in(["cash", "other-asset", "unknown"]) & (pl.col("amount") > 0),
        book="journal",
    )
    parts = [_no_links(ledger)]
    for account in bankings["contra_account"].unique().sort():
        receipts = lines.filter(
            pl.col("amount") > 0, book="journal", account=account, contra_class="receivable"
        )
        if receipts.height:
            banked = bankings.filter(contra_account=account).select(ids="id")
            deposits = links(ledger).select("ids", "bank_ids").explode("ids").join(banked, "ids")
            bank = lines[deposits["bank_ids"].explode().drop_nulls().unique().sort()]
            parts.append(_grouped(_tie(receipts, bank), account))
    return pl.concat(parts)


def _no_links(ledger: Ledger) -> pl.DataFrame:
    nothing = ledger.movements.clear()
    return _grouped(Pool(nothing, nothing).tied(), None)


def _grouped(lines: pl.DataFrame, account: str | None) -> pl.DataFrame:
    lines = lines.drop_nulls("link")
    book = lines.filter(~pl.col("at_bank")).group_by("link", maintain_order=True)
    party = pl.col("party").to_physical()
    bank = (
        lines.filter("at_bank")
        .group_by("link")
        .agg(
            bank_ids=pl.col("id").filter(~pl.col("is_fee")),
            cleared=pl.max("date"),
            bank_party=pl.when((party.min() == party.max()) & (party.null_count() == 0)).then(
                pl.first("party")
            ),
        )
    )
    return (
        book.agg(pl.first("way"), pl.max("date"), pl.sum("amount"), ids="id")
        .join(bank, "link", maintain_order="left")
        .select(
            pl.lit(account, pl.String).alias("account"),
            "way",
            "ids",
            "bank_ids",
            "date",
            "cleared",
            "amount",
            "bank_party",
        )
    )
