"""Whether any bank statement, or any page of one, is missing from those that were supplied."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import pairwise

from ledgertrace.books.completeness.report import examples, flag
from ledgertrace.books.money import spell
from ledgertrace.books.source import Check, Reading
from ledgertrace.books.structured.statements import Balance, BankReading, Statement

# Downloads are often dated by their first and last movements, so a few days between them are no gap.
MAX_DAYS_BETWEEN = timedelta(7)

# A statement that was checked, and what is missing beside it, if anything.
_CheckedStatement = tuple[Statement, str | None]


def check_continuity(readings: list[Reading]) -> None:
    """Add to each bank file whether its statements follow on from earlier ones, in any file."""
    accounts, sources = defaultdict(list), {}
    for reading in sorted(readings, key=lambda reading: reading.source.file):
        for statement in reading.statements if isinstance(reading, BankReading) else ():
            accounts[statement.account, statement.currency].append(statement)
            sources[id(statement)] = reading.source
    found: dict[str, list[_CheckedStatement]] = defaultdict(list)
    for statements in accounts.values():
        statements.sort(
            key=lambda one: (
                _end(one),
                one.opening.date if one.opening else date.min,
                one.number or 0,
                one.page or 0,
            )
        )
        for check in (_check_balances, _check_numbers, _check_pages, _check_periods):
            for checked in check(statements):
                found[sources[id(checked[0])].file].append(checked)
    name = "Statements follow on"
    for all_checked in found.values():
        checks = sources[id(all_checked[0][0])].checks
        if gaps := sorted(
            (f"{one.account or 'the account'} {text}", one.line) for one, text in all_checked if text
        ):
            texts, lines = zip(*gaps, strict=True)
            checks.append(
                flag(name, "gap", f"Statements or pages may be missing: {examples(texts, '; ')}.", lines)
            )
        else:
            checks.append(
                Check(name=name, outcome="agrees", detail="Each statement follows on from another.")
            )


def _end(statement: Statement) -> date:
    if statement.period:
        return statement.period[1]
    return (
        statement.closing.date
        if statement.closing
        else max((m.date for m in statement.movements), default=date.min)
    )


def _check_balances(statements: list[Statement]) -> Iterator[_CheckedStatement]:
    """A statement opens on the balance of the last day before it, or of another statement of its own day."""
    whole = [(one, one.opening, one.closing) for one in statements if one.opening and one.closing]
    closings: dict[date, Counter[int]] = defaultdict(Counter)
    for _, _, closing in whole:
        closings[closing.date][closing.amount] += 1
    day_before = {later: earlier for earlier, later in pairwise(sorted(closings))}
    covered_to = date.max
    for statement, opening, closing in whole:
        # A statement that starts within an earlier one's period need not open on its closing balance.
        if opening.date >= covered_to:
            matches = closings[closing.date][opening.amount] - (opening.amount == closing.amount)
            matches += closings[day_before.get(closing.date, date.min)][opening.amount]
            is_copy = closings[closing.date][closing.amount] > 1 and closing.date not in day_before
            text = f"opens at {spell(opening.amount)} on {opening.date}, which is not the balance before"
            yield statement, None if matches or is_copy else text
        covered_to = closing.date


def _check_numbers(statements: list[Statement]) -> Iterator[_CheckedStatement]:
    """Numbers show a missing statement even where the balance is the same after it, as on a swept account."""
    numbered = [(one, one.number, _end(one)) for one in statements if one.number]
    for (_, earlier, start), (statement, later, end) in pairwise(numbered):
        # Some banks number statements by their date, and send none for a day without movements.
        is_date = all(_is_date(number, day) for number, day in ((earlier, start), (later, end)))
        if 1 < later - earlier <= (end - start).days + 2 and not is_date:
            yield statement, f"goes from statement {earlier} to {later} on {end}"
        elif later - earlier == 1:
            yield statement, None


def _is_date(number: int, day: date) -> bool:
    return number % 1000 == day.timetuple().tm_yday or number % 10_000 == day.month * 100 + day.day


def _check_pages(statements: list[Statement]) -> Iterator[_CheckedStatement]:
    paged = [one for one in statements if one.has_earlier_page or one.has_later_page]
    # Pages are tied by their numbers if they have them, and by their balances if they have those.
    starts = {(one.page and one.page - 1, _amount(one.opening)) for one in paged if one.has_earlier_page}
    ends = {(one.page, _amount(one.closing)) for one in paged if one.has_later_page}
    for one in paged:
        if one.has_later_page and not _has_adjoining_page(one.page, _amount(one.closing), starts):
            yield one, f"lacks the page after the one that ends on {_end(one)}"
        elif one.has_earlier_page and not _has_adjoining_page(
            one.page and one.page - 1, _amount(one.opening), ends
        ):
            yield one, f"lacks the page before the one that ends on {_end(one)}"
        else:
            yield one, None


def _amount(balance: Balance | None) -> int | None:
    return balance.amount if balance else None


def _has_adjoining_page(
    page: int | None, balance: int | None, others: set[tuple[int | None, int | None]]
) -> bool:
    return (page, balance) in others or any(
        (None in (page, other_page) or page == other_page) and (None in (balance, other) or balance == other)
        for other_page, other in others
    )


def _check_periods(statements: list[Statement]) -> Iterator[_CheckedStatement]:
    """With no opening balances, days that no download covers are a gap, unless the balance stood still."""
    dated = [(one, *one.period) for one in statements if one.period and not one.opening]
    for (earlier, _, end), (statement, start, _) in pairwise(dated):
        net = sum(movement.amount for movement in statement.movements)
        is_explained = (
            earlier.closing and statement.closing and earlier.closing.amount + net == statement.closing.amount
        )
        if start - end > MAX_DAYS_BETWEEN and not is_explained:
            yield statement, f"has no statement between {end} and {start}"
