"""What the reader knows about a kind of book, and the roles that several kinds share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ledgertrace.books.book import Kind

Holds = Literal["date", "money", "number", "name", "text"]

# A header costs its pattern's place in the rule, and these for what the pattern leaves unexplained.
OTHER_CONCEPT_COST, UNKNOWN_WORD_COST = 10, 3


@dataclass(frozen=True)
class HeaderRule:
    """Which headers can play one role, in the concepts of `words`, and what the role's cells hold.

    A `name` repeats, and so is stored once. Other `text` is stored as it is.
    """

    holds: Holds
    patterns: str  # best first, each a set of concepts, as in "posting date|date"; "=name" allows no other
    never: str = ""  # concepts that rule a header out
    free: str = ""  # concepts that a header may have at no cost
    is_spare: bool = False  # whether the role takes only a column that no other wants

    def cost(self, concepts: frozenset[str], unknown_words: int) -> int | None:
        """Give the cost of the best pattern that a header matches."""
        if not self.patterns:  # the role is given by its kind's own test, or by the auditor
            return None
        is_bare = len(concepts) == 1 and not unknown_words
        patterns = [set((text.lstrip("=") if is_bare else text).split()) for text in self.patterns.split("|")]
        never = {*self.never.split(), *(() if self.holds == "date" else ("date",))}
        if concepts & never:
            return None
        costs = (
            place
            + OTHER_CONCEPT_COST * len(concepts - pattern - set(self.free.split()))
            + UNKNOWN_WORD_COST * unknown_words
            for place, pattern in enumerate(patterns)
            if pattern <= concepts
        )
        return min(costs, default=None)


@dataclass(frozen=True, eq=False)
class Specification:
    """One kind of book: the roles of its columns, and how its cells are read."""

    kind: Kind
    roles: Mapping[str, HeaderRule]
    needs: Mapping[str, set[str]]  # each thing that a table must have, and the roles that can supply it
    holders: tuple[str, ...] = ()  # the roles that say whose a row is. A heading may give the first
    unposted: str = ""  # a pattern for the statuses of rows that moved no money
    credit_sign: int = -1  # the sign that a credit has in the records
    has_periods: bool = False  # whether a month, a quarter or a year may stand for a date
    has_movements: bool = True  # false where a row is no dated sum of money
    is_report: bool = False  # whether rows are told from headings and totals by name, having no date

    @property
    def sides(self) -> tuple[str, str]:
        """The side of the ledger that is positive in the records, and then the other."""
        return ("debit", "credit") if self.credit_sign < 0 else ("credit", "debit")


MONEY = {"amount", "debit", "credit"}

NOT_MOVED = "balance open tax rate foreign number type side due status"
MONEY_FREE = "amount value local currency iso transaction line entry posting total"
NOT_NAMED = "place type amount balance total currency status rate tax text state"
NOT_PARTY = f"{NOT_NAMED} invoice reference document receipt"
NOT_ACCOUNT = "counter type amount balance currency status rate tax customer vendor party payee payer user"
NOT_NUMBER = "type amount balance total currency status rate tax text user by name"
NOT_DATED = "due changed settled planned"
DATES = "posting date|transaction date|=date|entry date|date|document date|value date|entered date"

OWNER_ROLES = {
    "currency": HeaderRule(
        "name", "local currency|currency", "foreign rate original", "number transaction account amount"
    ),
    "company": HeaderRule(
        "name", "local number|company|=local", "amount currency customer vendor", "number name"
    ),
}
MOVEMENT_ROLES = {
    "date": HeaderRule("date", DATES, NOT_DATED, "time journal ledger account"),
    "amount": HeaderRule(
        "money",
        "local amount|amount|value|net|total",
        f"{NOT_MOVED.replace(' side', '')} applied",
        "local currency iso transaction line entry posting",
    ),
    "debit": HeaderRule("money", "local debit|debit", f"{NOT_MOVED} credit account", MONEY_FREE),
    "credit": HeaderRule("money", "local credit|credit", f"{NOT_MOVED} debit account", MONEY_FREE),
    "side": HeaderRule("name", "side debit credit|debit credit|side in out", "", "side amount type number"),
    **OWNER_ROLES,
    "memo": HeaderRule(
        "text",
        "line text|text|reference text",
        "account type currency status tax",
        "transaction entry journal posting payment",
    ),
    "user": HeaderRule(
        "name", "posting by|entered by|user|posting user|entered user|applied by", "changed", "name number"
    ),
    "status": HeaderRule(
        "name",
        "=status|status|state",
        "changed matching settled party account customer vendor payee payer tax",
        "transaction entry journal document posting payment invoice",
    ),
    "voided": HeaderRule("name", "void", "text by user amount number", "side transaction"),
    "posted": HeaderRule("name", "=posting|posting side", "debit credit"),
}
ACCOUNT_ROLES = {
    "account": HeaderRule(
        "name",
        "ledger account number|account number|ledger account|account|ledger number|ledger",
        f"{NOT_ACCOUNT} text debit credit line",
    ),
    "account_name": HeaderRule(
        "name",
        "account name|account text|ledger name|ledger text|account",
        NOT_ACCOUNT + " number debit credit line",
        "ledger",
    ),
    "account_type": HeaderRule("name", "account type", "counter balance", "ledger"),
}
