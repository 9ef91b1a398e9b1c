"""Check the auditor's settings against the books, and record what was decided where they are silent."""

from collections.abc import Collection, Iterable
from typing import Any

from ledgertrace.books.book import Book, Kind, distinct
from ledgertrace.books.classes import Account
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.engagement_file import key_name, suggestion
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.plain import plain
from ledgertrace.books.source import Source
from ledgertrace.errors import InputError


def check_file_names(engagement: Engagement, names: Collection[str]) -> None:
    """Refuse settings for a file that is not being read, since they would be ignored in silence."""
    for name in engagement.files:
        if name != "*" and name not in names:
            raise _not_found(f"{key_name('files', name)} is not among the files given", name, names)


def record_decisions(
    engagement: Engagement,
    sources: list[Source],
    books: list[Book],
    accounts: list[Account],
    *,
    strict: bool = True,
) -> Engagement:
    """Fill the guesses into the settings, so that passing them back gives the same books.

    A setting that names an account which the books lack is refused or, unless `strict`, dropped.
    """
    classes = {account.account: account.account_class for account in accounts}
    banks = [book for book in books if book.kind is Kind.BANK]
    # An own account whose statement was not supplied shows only as the other side of transfers.
    own = classes.keys() | _names(banks, "account", "party") if engagement.own_accounts else set()
    if strict:
        _check_accounts(engagement, classes.keys(), own)
    files = {source.file: [s for s in sources if s.file == source.file] for source in sources}
    filled = engagement.model_copy(
        update={
            "accounts": classes,
            "own_accounts": [name for name in engagement.own_accounts if name in own],
            "statements": {
                name: account for name, account in engagement.statements.items() if account in classes
            },
            "files": {
                name: _file_settings(parts, engagement.settings(name)) for name, parts in files.items()
            },
            "related_parties": _with_book_spellings(engagement.related_parties, books),
        }
    )
    return filled.naming({account.account: account.name for account in accounts if account.name})


def _check_accounts(engagement: Engagement, ledger: Collection[str], own: Collection[str]) -> None:
    for account in engagement.accounts:
        if account not in ledger:
            raise _not_found(
                f"{key_name('accounts', account)} is not an account in the books", account, ledger
            )
    for account in engagement.own_accounts:
        if account not in own:
            raise _not_found(
                f'own_accounts lists "{plain(account)}", which is not in the books', account, own
            )
    for statement, account in engagement.statements.items():
        if account not in ledger:
            mistake = f'{key_name("statements", statement)} is "{plain(account)}", which is not in the ledger'
            raise _not_found(mistake, account, ledger)


def _not_found(mistake: str, given: str, choices: Iterable[str]) -> InputError:
    return InputError(
        f"In the engagement file, {mistake}. {suggestion(given, choices) or 'Correct it or delete it.'}"
    )


def _names(books: Iterable[Book], *columns: str) -> set[str]:
    return {
        name
        for book in books
        for column in columns
        if column in book.records.columns
        for name in distinct(book.records[column])
    }


def _with_book_spellings(parties: list[str], books: list[Book]) -> list[str]:
    """Add the books' own spellings of some names, where these differ only in case or punctuation."""
    if not parties:
        return []
    wanted = {_letters(party) for party in parties}
    spellings = {name for name in _names(books, "party") if _letters(name) in wanted}
    return [*parties, *sorted(spellings - set(parties))]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name


def _roles_without_column(given: FileSettings) -> dict[str, str]:
    """Give the roles that the auditor has left without a column, which would otherwise be guessed again."""
    return {role: "" for role, header in given.columns.items() if not header}


def _file_settings(parts: list[Source], given: FileSettings) -> FileSettings:
    """Record what holds for a whole file. Where a workbook's sheets differ, the point is left open."""
    found: dict[str, list[Any]] = {
        "kind": [part.kind for part in parts],
        "columns": [part.columns | _roles_without_column(given) for part in parts],
        "date_order": [part.date_order for part in parts],
        "number_style": [part.number_style for part in parts],
        "signs": [part.signs for part in parts],
        "types": [part.types | given.types for part in parts],
        "currency": [totals.currency for part in parts for totals in part.totals],
    }
    agreed = {
        key: values[0] for key, values in found.items() if values and values.count(values[0]) == len(values)
    }
    return FileSettings(**(given.model_dump() | {key: value for key, value in agreed.items() if value}))
