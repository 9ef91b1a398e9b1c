"""Which ledger account each statement belongs to."""

import polars as pl

from ledgertrace.errors import InputError
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.spelling import parse
from ledgertrace.matching.matcher import candidates

# A bank account may have been classed wrongly, and a card or an overdraft is kept as a debt.
_COULD_BE_A_BANK = ["cash", "unknown", "other-asset", "debt", "other-liability"]
_DAYS = (-14, 5)  # from the bank's date to the ledger's
_ENOUGH = 0.3  # of a statement's lines; fees and round sums alone agree with any account
_SAMPLE = 5_000


def statement_accounts(ledger: Ledger) -> dict[str, str]:
    """Give the ledger account of each statement account that has one."""
    columns = ledger.movements.select("id", "book", "date", "amount", "account", "account_class", "party")
    bank = columns.filter(book="bank")
    journal = columns.filter(pl.col("account_class").is_in(_COULD_BE_A_BANK), book="journal")
    statements = bank["account"].unique().sort().to_list()
    found = _chosen(ledger, statements)
    cash = journal.filter(account_class="cash")["account"].drop_nulls().unique().sort().to_list()
    scores = _agreement(bank, journal.drop_nulls("account"))
    names = {account: {parse(account).key, parse(ledger.account_names[account]).key} for account in cash}
    taken = set(found.values())
    # An account is given a second statement only when the statement has no account of its own to go to.
    for is_shared in (False, True):
        for statement, account, share in scores.iter_rows():
            is_named = parse(statement).key in names.get(account, ())
            is_only = len(statements) == 1 and cash == [account]
            least = _ENOUGH if account in cash and not is_shared else 2 * _ENOUGH
            is_free = statement not in found and (is_shared or account not in taken)
            if is_free and (share >= least or is_named or is_only):
                found[statement] = account
                taken.add(account)
    for account, known_as in names.items():
        found |= {s: account for s in statements if s not in found and parse(s).key in known_as}
    return found


def _chosen(ledger: Ledger, statements: list[str]) -> dict[str, str]:
    """Read the auditor's choices, which may name a statement by its file and an account by its name."""
    if not ledger.engagement.statements:
        return {}
    books = {str(kind): book.records for kind, book in ledger.books.items()}
    codes = set(books["journal"]["account"].unique().drop_nulls())
    codes_of = {ledger.account_names[code]: code for code in codes} | {code: code for code in codes}
    chosen = {}
    for file, statement in books["bank"].select("file", pl.col("account").fill_null("Bank")).unique().rows():
        wanted = ledger.engagement.statements.get(statement) or ledger.engagement.statements.get(file)
        if wanted and statement in statements:
            if wanted not in codes_of:
                raise InputError(
                    f"In the engagement file, statements puts {statement!r} in {wanted!r}, "
                    "which is not an account in the journal. Correct it or delete it."
                )
            chosen[statement] = codes_of[wanted]
    return chosen


def _agreement(bank: pl.DataFrame, journal: pl.DataFrame) -> pl.DataFrame:
    """Give the share of each statement that each account holds, singly or in days' totals. Best first."""

    def items(lines: pl.DataFrame) -> pl.DataFrame:
        single = lines.select(
            "account", "date", "amount", inward=pl.col("amount") > 0, lines=pl.lit(1, pl.UInt32)
        )
        days = single.group_by("account", "date", "inward", maintain_order=True).agg(
            pl.sum("amount", "lines")
        )
        both = pl.concat([single, days.filter(pl.col("lines") > 1)], how="diagonal")
        return both.with_columns(pl.col("amount").abs())

    if journal.is_empty():
        return pl.DataFrame()
    first, last = journal.select(first=pl.min("date"), last=pl.max("date")).row(0)
    bank = bank.filter(pl.col("date").is_between(first, last))
    days = pl.col("date").to_physical() % (pl.len() // _SAMPLE + 1) == 0
    bank = bank.filter((days | (pl.col("date") == pl.min("date"))).over("account"))
    left, right = items(bank), items(journal)
    pairs = candidates(left, right, days=_DAYS, on=["inward"], nearest=6)
    hits = left.select("date", "inward", "lines", statement="account")[pairs["left"]].with_columns(
        pairs["left"], account=right["account"].gather(pairs["right"]), lag=pairs["lag"].abs()
    )
    # Money that passes through a clearing account shows in two; the bank's own account holds little else.
    return (
        hits.group_by("statement", "account", "left")
        .agg(pl.first("date", "inward", "lines"), pl.min("lag"))
        .group_by("statement", "account", "date", "inward")
        .agg(found=pl.max_horizontal((pl.col("lines") == 1).sum(), pl.max("lines")), lag=pl.mean("lag"))
        .group_by("statement", "account")
        .agg(pl.sum("found"), pl.mean("lag").round(3))
        .join(bank.group_by(statement="account").len(), "statement")
        .join(
            journal.group_by("account").agg(size=pl.len(), is_cash=pl.first("account_class") == "cash"),
            "account",
        )
        .with_columns(
            share=pl.col("found") / pl.col("len"), surplus=(pl.col("size") / pl.col("len")).log().abs()
        )
        .sort(-pl.col("share").round(1), ~pl.col("is_cash"), "surplus", "lag", "statement", "account")
        .select("statement", "account", "share")
    )
