"""Each statement's ledger account: as the auditor chose it, or as the lines and the names show it."""

import re
from collections import Counter

import polars as pl

from ledgertrace.books.book import Kind, distinct
from ledgertrace.errors import InputError
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.spelling import parse
from ledgertrace.flows.statements import place_statements

_YEAR = re.compile(r"20[0-4]\d")  # a statement that names no account goes by its file, as in bank-2025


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
    namesakes |= _by_number(statements, {account: ledger.account_names[account] for account in cash})
    return place_statements(ledger.movements, _chosen(ledger, statements), namesakes)


def _by_number(statements: list[str], names: dict[str, str]) -> set[tuple[str, str]]:
    """Pair an account such as `Checking x9209` with the one statement whose number ends so."""
    numbers = {statement: re.sub(r"\D", "", statement) for statement in statements}
    pairs = {
        (statement, account)
        for account, name in names.items()
        for ending in re.findall(r"(?<=\D)\d{4,}", name)
        for statement, number in numbers.items()
        if number.endswith(ending) and not _YEAR.fullmatch(ending)
    }
    uses = Counter(side for pair in pairs for side in enumerate(pair))
    return {pair for pair in pairs if all(uses[side] == 1 for side in enumerate(pair))}


def _chosen(ledger: Ledger, statements: list[str]) -> dict[str, str]:
    """Read the auditor's choices, which may name a statement by its file and an account by its name."""
    if not ledger.engagement.statements:
        return {}
    codes = distinct(ledger.books[Kind.JOURNAL].records["account"]).sort()
    code_of = {ledger.account_names.get(code, code): code for code in codes} | {code: code for code in codes}
    files = ledger.books[Kind.BANK].records.select("file", pl.col("account").fill_null("Bank")).unique()
    chosen = {}
    for file, statement in files.sort(pl.all()).rows():
        wanted = ledger.engagement.statements.get(statement) or ledger.engagement.statements.get(file)
        if wanted and statement in statements:
            if wanted not in code_of:
                raise InputError(
                    f"In the engagement file, statements puts {statement!r} in {wanted!r}, "
                    "which is not an account in the journal. Correct it or delete it."
                )
            chosen[statement] = code_of[wanted]
    return chosen
