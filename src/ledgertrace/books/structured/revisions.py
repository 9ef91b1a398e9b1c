"""What statements say of one another, in one file or several: other accounts, repeats and corrections."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping
from datetime import date
from typing import NamedTuple

from ledgertrace.books.completeness.report import flag
from ledgertrace.books.structured.statements import BankFile, Statement


class _SentStatement(NamedTuple):
    """A statement and the file that it came in."""

    statement: Statement
    file: BankFile

    def drop(self, identities: Container[int], reason: str) -> None:
        kept = []
        for movement in self.statement.movements:
            if id(movement) in identities:
                self.file.leave_out(reason, [movement.line], movement.sheet)
            else:
                kept.append(movement)
        self.statement.movements = kept

    def withdraw(self, reason: str) -> None:
        self.drop(set(map(id, self.statement.movements)), reason)
        self.statement.opening = self.statement.closing = None
        self.statement.is_withdrawn = True


def apply_revisions(files: Mapping[str, BankFile]) -> None:
    """Leave each movement once, as the bank last reported it, under an account of its own."""
    sent = [
        _SentStatement(statement, files[name])
        for name in sorted(files)
        for statement in files[name].statements
    ]
    _tell_accounts_apart([one.statement for one in sent])
    accounts = defaultdict(list)
    for one in sorted(sent, key=lambda one: one.statement.issued):
        accounts[one.statement.account or id(one.file), one.statement.currency].append(one)
    for account in accounts.values():
        _replace_days(account)
        _drop_repeated_statements(account)
        _drop_repeated_movements(account)
        _correct_movements(account)
    for file in files.values():
        file.statements = [statement for statement in file.statements if not statement.is_withdrawn]


def _tell_accounts_apart(statements: list[Statement]) -> None:
    """Add the bank or the type of account to a number, only where two accounts share the number."""
    seen = defaultdict(set)
    for statement in statements:
        for key, value in statement.held_at.items():
            seen[statement.account, key].add(value)
    for statement in statements:
        if marks := [
            value for key, value in statement.held_at.items() if len(seen[statement.account, key]) > 1
        ]:
            statement.account = f"{statement.account or 'account'} ({', '.join(marks)})"


def _replace_days(account: list[_SentStatement]) -> None:
    days: dict[date, list[_SentStatement]] = defaultdict(list)
    for one in account:
        if one.statement.day:
            if one.statement.replaces_day:
                for earlier in days.pop(one.statement.day, []):
                    earlier.withdraw("deleted or corrected by a later report")
            days[one.statement.day].append(one)


def _drop_repeated_statements(account: list[_SentStatement]) -> None:
    """Keep one of the statements that start from one balance on one day, where they cannot both be true.

    Copies in two files stay, as the check for overlap counts them once and ties each file to its export.
    """
    latest: dict[object, _SentStatement] = {}
    for one in account:
        statement = one.statement
        ends = statement.opening, statement.closing
        figures = [(movement.date, movement.amount, movement.memo) for movement in statement.movements]
        if not (ends[0] and ends[1]):
            key: object = (statement.number, statement.page, *figures) if statement.number else id(one)
        elif ends[0].amount == ends[1].amount:  # another such statement may truly follow it
            key = (statement.number, statement.page, *ends, *figures)
        else:
            key = (
                statement.number,
                statement.page,
                ends[0],
                ends[1].date,
                statement.number or ends[1].amount,
            )
        earlier = latest.get(key)
        latest[key] = one
        if earlier is None:
            continue
        if figures == [(m.date, m.amount, m.memo) for m in earlier.statement.movements]:
            if earlier.file is one.file:
                one.withdraw("in a statement that was sent twice")
                latest[key] = earlier
        elif statement.number and earlier.statement.issued and earlier.statement.issued < statement.issued:
            earlier.withdraw("in a statement that was issued again, with changes")
        elif earlier.file is one.file:
            detail = "Two statements open alike, but differ. Both were read: ask the bank which stands."
            one.file.checks.append(
                flag("Repeated statements", "gap", detail, [earlier.statement.line, statement.line])
            )


def _drop_repeated_movements(account: list[_SentStatement]) -> None:
    """Drop what an interim report shares with the final one, or a download with another in its file."""
    final = Counter(
        (m.date, m.amount) for one in account if not one.statement.is_interim for m in one.statement.movements
    )
    seen: set[object] = set()
    for one in account:
        statement, repeated = one.statement, set()
        keys = [(id(one.file), m.identifier, m.date, m.amount, m.memo) for m in statement.movements]
        for movement, key in zip(statement.movements, keys, strict=True):
            if statement.is_interim and final[key[2:4]] > 0:
                final[key[2:4]] -= 1
                repeated.add(id(movement))
            elif movement.identifier and not statement.opening and not movement.corrects and key in seen:
                repeated.add(id(movement))
        if not statement.is_interim:
            seen.update(keys)
        if repeated:
            one.drop(repeated, "reported twice, and counted once")
            statement.opening = None


def _correct_movements(account: list[_SentStatement]) -> None:
    corrections = [(one, m) for one in account for m in one.statement.movements if m.corrects]
    if not corrections:
        return
    named = defaultdict(list)
    for movement in (m for one in account for m in one.statement.movements if m.identifier != m.corrects):
        named[movement.identifier].append(movement)
    withdrawn: set[int] = set()
    for one, correction in corrections:
        # Banks reuse identifiers, so the date or the amount may have to say which movement is meant.
        found = named[correction.corrects]
        by_date = [movement for movement in found if movement.date == correction.date]
        by_amount = [movement for movement in found if movement.amount == correction.amount]
        for narrowed in (found, by_date, by_amount):
            if len({(movement.date, movement.amount) for movement in narrowed}) == 1:
                withdrawn |= set(map(id, narrowed))
                break
        else:
            if found:
                detail = "A correction names several movements, so none was withdrawn. Ask the bank."
                one.file.checks.append(flag("Corrections", "gap", detail, [correction.line]))
    for one in account:
        one.drop(withdrawn, "deleted or corrected by a later report")
        one.drop({id(m) for m in one.statement.movements if m.is_deletion}, "a deletion, not a movement")
