"""The parties of a journal that keeps an account for each customer and supplier, as Tally does."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.book import NAME, AccountClass, Kind
from ledgertrace.books.classes import Account
from ledgertrace.books.classes.names import match_names
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.memo_parties import LEAST_NAMES, with_found_parties
from ledgertrace.books.source import Source

_PERSONAL = (AccountClass.RECEIVABLE, AccountClass.PAYABLE)


def with_account_parties(
    journal: pl.DataFrame, accounts: Sequence[Account], sources: Sequence[Source], engagement: Engagement
) -> pl.DataFrame:
    """Name the lines of each party's own account after that account, and note that on their source."""
    titles = _own_accounts(accounts)
    if len(titles) < LEAST_NAMES:
        return journal
    for source in sources:
        if source.kind is not Kind.JOURNAL or engagement.settings(source.file).columns.get("party") == "":
            continue
        is_own, is_blank = pl.col("file") == source.file, pl.col("party").is_null()
        lines = journal.select("file", "account", "party").filter(is_own, pl.col("account").is_in(titles))
        named = pl.col("party").drop_nulls().cast(pl.String)
        unnamed = lines.group_by("account").agg(
            share=is_blank.mean(), sole=named.min(), many=named.n_unique() > 1
        )
        unnamed = unnamed.filter(pl.col("share") > 0.5)
        if unnamed.height < LEAST_NAMES:
            continue
        # An account whose other lines have one name is that party's, whatever its title.
        names = {
            account: titles[account] if many or not sole else sole
            for account, _, sole, many in unnamed.rows()
        }
        name = pl.col("account").replace_strict(names, default=None, return_dtype=NAME)
        found = journal.select(pl.when(is_own & is_blank).then(name)).to_series()
        journal = with_found_parties(journal, source, found, "account")
    return journal


def _own_accounts(accounts: Sequence[Account]) -> dict[str, str]:
    """Give the titles of the receivables and payables that are not named as control accounts."""
    titles = {each.account: each.name or each.account for each in accounts if each.account_class in _PERSONAL}
    if len(titles) < LEAST_NAMES:
        return {}
    names = [title.rpartition(":")[2].strip() for title in titles.values()]  # as in `Debtors:Alder Ltd`
    rules = match_names(pl.Series(names))
    return {
        account: name
        for account, name, rule in zip(titles, names, rules, strict=True)
        if name and not (rule and rule.account_class in _PERSONAL)
    }
