"""From the files that an auditor names to the books that a scan tests."""

from dataclasses import dataclass

from pydantic import BaseModel

from ledgertrace.books.book import AccountClass, Book
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.source import Source


class Account(BaseModel):
    """A ledger account, its class, and what the class rests on."""

    account: str
    name: str | None
    account_class: AccountClass
    basis: str


@dataclass(frozen=True)
class Population:
    """Everything that was read. `engagement` holds the auditor's settings with the guesses filled in."""

    sources: list[Source]
    books: list[Book]
    accounts: list[Account]
    engagement: Engagement
