"""Each statement's ledger account: as the auditor chose it, or as the lines and the names show it."""

import polars as pl

from ledgertrace.errors import InputError
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.spelling import parse
from ledgertrace.flows.statements import place_statements


def statement_accounts(ledger: Ledger) -> dict[str, str]:
    """Give the ledger account of each statement account that has one."""
    lines = ledger.movements[["book", "account", "account_class"]].filter(account_class="cash")
    statements, cash = (
        lines.filter(book=book)["account"].unique().drop_nulls().to_list() for book in ("bank", "journal")
    )
    names = {account: {parse(account).key, parse(ledger.account_names[account]).key} for account in cash}
    keys = {statement: parse(statement).key for statement in statements}
    namesakes = {
        (statement, account) for statement in keys for account in cash if keys[statement] in names[account]
    }
    return place_statements(ledger.movements, _chosen(ledger, statements), namesakes)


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
