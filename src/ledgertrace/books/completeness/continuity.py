"""Whether any bank statement is missing between those that were supplied."""

from collections import defaultdict
from datetime import date

from ledgertrace.books.completeness.report import examples, flag
from ledgertrace.books.money import spell
from ledgertrace.books.source import Check, Reading
from ledgertrace.books.structured.statements import BankReading


def check_continuity(readings: list[Reading]) -> None:
    """Add to each bank file whether its statements open where earlier ones, in any file, closed."""
    by_account = defaultdict(list)
    for place, reading in enumerate(readings):
        for statement in reading.statements if isinstance(reading, BankReading) else ():
            if statement.opening and statement.closing:
                entry = (statement.opening, statement.closing, reading.source.file, statement.line, place)
                by_account[statement.account, statement.currency].append(entry)
    gaps: dict[int, list[tuple[str, int]]] = {}
    for (account, _), statements in by_account.items():
        statements.sort(key=lambda entry: (entry[1].date, entry[0].date, entry[2:]))
        closings = {closing.amount for _, closing, *_ in statements}
        covered_to = date.max
        for opening, closing, _, line, place in statements:
            # A statement that starts within an earlier one's period need not open on its closing balance.
            if opening.date >= covered_to:
                found = gaps.setdefault(place, [])
                if opening.amount not in closings:
                    found.append((f"{account} opens at {spell(opening.amount)} on {opening.date}", line))
            covered_to = closing.date
    name = "Statements follow on"
    for place, found in gaps.items():
        if found:
            texts, lines = zip(*sorted(found), strict=True)
            detail = (
                "Statements may be missing, since these opening balances match no closing balance: "
                f"{examples(texts, '; ')}."
            )
            readings[place].source.checks.append(flag(name, "gap", detail, lines))
        else:
            detail = "Each statement opens on the closing balance of another."
            readings[place].source.checks.append(Check(name=name, outcome="agrees", detail=detail))
