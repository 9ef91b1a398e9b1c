"""What a journal shows of each account: its labels, its sides, and the accounts that it is posted against."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass

# Reversals and the closing entry put up to a sixth of an income or cost account's lines on its other side.
ONE_SIDED = 0.83
# Reclassifications and refunds leave a cost with at least this share of its debits.
_LITTLE_USED = 0.75

# "1010", "1010 Checking", "411DUPONT", "GL-1010", "01-1010-000" or "Sales (200)".
_NUMBER = re.compile(r"^(?:[A-Za-z]{1,3}[-_ ]?|\d{1,3}[-.](?=\d{4}))?(\d[\d.]*)|\((\d+)\)$")
_SECTION_AND_NUMBER = re.compile(r"^(\d)-(\d{4})\b")
_LEAST_SECTIONS = 4  # assets, liabilities, income and costs


@dataclass(frozen=True)
class Activity:
    """One account. `stated` is the class that its file gives it, if any."""

    account: str
    name: str | None
    stated: AccountClass | None
    number: str | None
    debit_lines: int
    credit_lines: int
    net: int
    debits: int
    average_balance: float = 0.0  # over the period, from its lines alone
    closing: int | None = None  # its balance in the last trial balance

    @property
    def is_owed(self) -> bool:
        """Whether its balance is a credit. A loan that was drawn and repaid was owed in between."""
        return (self.closing or self.average_balance or self.net) < 0

    def reversed(self) -> "Activity":
        """Give the account as it would be with every sign changed."""
        return replace(
            self,
            debit_lines=self.credit_lines,
            credit_lines=self.debit_lines,
            net=-self.net,
            average_balance=-self.average_balance,
        )

    @property
    def lines(self) -> int:
        """How many lines it has, counting at least one."""
        return max(self.debit_lines + self.credit_lines, 1)

    @property
    def leans_to_credit(self) -> bool:
        """Whether most of its lines are credits. Unlike the balance, this survives a closing entry."""
        return (self.credit_lines, 0) > (self.debit_lines, self.net)

    @property
    def piles_up(self) -> bool:
        """Whether it keeps most of its debits, as a cost does until the year is closed."""
        return self.net > _LITTLE_USED * self.debits

    @property
    def is_emptied(self) -> bool:
        """Whether its credits all but equal its debits."""
        return abs(self.net) < (1 - _LITTLE_USED) * self.debits

    @property
    def one_sided(self) -> bool:
        """Whether it behaves like income or a cost, which pile up on one side."""
        return max(self.debit_lines, self.credit_lines) >= ONE_SIDED * self.lines


# The number of entries whose largest debit is to one account and whose largest credit is to another.
Flows = dict[tuple[str, str], int]


def describe_accounts(journal: pl.DataFrame) -> list[Activity]:
    """List a journal's accounts in order, each with the name and stated class of most of its lines."""
    amount, day = pl.col("amount"), pl.col("date").to_physical()
    first, last = journal.select(first=day.min(), last=day.max()).fill_null(0).row(0)
    labelled = (
        journal.lazy()
        .group_by("account", "account_name", "account_class")
        .agg(
            debit_lines=(amount > 0).sum(),
            credit_lines=(amount < 0).sum(),
            net=amount.sum(),
            debits=amount.clip(lower_bound=0).sum(),
            average_balance=(amount * ((last + 1 - day) / (last + 1 - first))).sum(),
            lines=pl.len(),
        )
        .drop_nulls("account")
        .with_columns(pl.col("account", "account_name", "account_class").cast(pl.String))
        .sort("account", "lines", "account_name", "account_class", descending=[False, True, False, False])
        .group_by("account", maintain_order=True)
        .agg(
            pl.col("account_name", "account_class").drop_nulls().first(),
            pl.sum("debit_lines", "credit_lines", "net", "debits", "average_balance"),
        )
        .collect(engine="streaming")
    )
    numbers = _numbers(labelled["account"].to_list())
    return [
        Activity(account, name, AccountClass(stated) if stated else None, numbers[account], *figures)
        for account, name, stated, *figures in labelled.iter_rows()
    ]


def with_listed(accounts: list[Activity], listed: pl.DataFrame) -> list[Activity]:
    """Add the `account_name`, `account_class` and `closing` balance that each `account` is listed with.

    A journal that gives no numbers is matched by name. An account with no line is added if it has a balance.
    """
    found = {account.account: account for account in accounts}
    for code, name, stated, closing in listed.iter_rows():
        key = next((each for each in (code, name, f"{code} {name}") if each in found), code)
        if key in found or closing is not None:
            old = found.get(key) or Activity(key, None, None, _number(key), 0, 0, closing, 0)
            found[key] = replace(
                old,
                name=old.name or name,
                stated=old.stated or (stated and AccountClass(stated)),
                closing=closing,
            )
    return [found[key] for key in sorted(found)]


def _numbers(accounts: list[str]) -> dict[str, str | None]:
    """Give each account's number. In `6-2000`, as MYOB writes it, the first digit is no department."""
    parted = [found for account in accounts if (found := _SECTION_AND_NUMBER.match(account))]
    sections, rests = ({found[part] for found in parted} for part in (1, 2))
    # Departments would each repeat much of one chart.
    if len(sections) >= _LEAST_SECTIONS and 2 * len(rests) > len(parted):
        return {account: _number(_SECTION_AND_NUMBER.sub(r"\1\2", account)) for account in accounts}
    return {account: _number(account) for account in accounts}


def _number(account: str) -> str | None:
    found = _NUMBER.search(account)
    return (found[1] or found[2]).replace(".", "") if found else None


def main_flows(journal: pl.DataFrame, accounts: list[str]) -> Flows:
    """Count the entries between each pair of accounts. Of equal lines, the last account is the main one."""
    entry, amount = journal["entry_id"].to_numpy(), journal["amount"].fill_null(0).to_numpy()
    codes = pl.Series(accounts, dtype=journal["account"].dtype).to_physical().to_numpy()
    no_account = int(codes.max(initial=0)) + 1
    rank = np.full(no_account + 1, -1, dtype=np.int32)
    rank[codes] = np.arange(len(accounts))
    account = journal["account"].to_physical().fill_null(no_account).to_numpy()
    columns = {}
    for side, extreme in (("credit", np.minimum), ("debit", np.maximum)):
        largest = np.zeros(int(entry.max(initial=0)) + 1, dtype=np.int64)
        extreme.at(largest, entry, amount)
        main = np.flatnonzero((amount == largest[entry]) & (amount != 0))
        columns[side] = np.full(len(largest), -1, dtype=np.int32)
        np.maximum.at(columns[side], entry[main], rank[account[main]])
    pairs = (
        pl.LazyFrame(columns)
        .filter(pl.col("debit") >= 0, pl.col("credit") >= 0, pl.col("debit") != pl.col("credit"))
        .group_by("debit", "credit")
        .len()
        .sort("debit", "credit")
        .collect()
    )
    return {(accounts[debit], accounts[credit]): entries for debit, credit, entries in pairs.iter_rows()}
