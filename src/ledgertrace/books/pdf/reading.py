"""From a PDF to proved statements, or to a refusal that names the page."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import date
from pathlib import Path

from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.pdf import vocabulary as words
from ledgertrace.books.pdf.cells import amount_style
from ledgertrace.books.pdf.evidence import Evidence, UnprovedError
from ledgertrace.books.pdf.items import PrintedItem, PrintedRow, Remark
from ledgertrace.books.pdf.labels import Stated
from ledgertrace.books.pdf.lines import read_lines
from ledgertrace.books.pdf.listing import list_items
from ledgertrace.books.pdf.omissions import OTHER_FORMAT, missing_pages, name_pages, unread_statements
from ledgertrace.books.pdf.parts import StatementPart, split_into_statements
from ledgertrace.books.pdf.periods import date_order, nearest, row_dates
from ledgertrace.books.pdf.proof import Proof, prove
from ledgertrace.books.pdf.signs import set_aside
from ledgertrace.books.source import Check
from ledgertrace.books.structured.fields import DamageError
from ledgertrace.books.structured.statements import Balance, BankFile, Movement, Statement

FORMAT = "PDF statement"

# A statement may have been parted wrongly, as at each holder of a company's card. Up to this many
# parts are joined again.
MAX_REJOINED = 40


def read(path: Path, settings: FileSettings) -> BankFile:
    """Read every statement in a PDF. Each must reproduce its own balances or totals."""
    lines, pictures = read_lines(path)
    items = list_items(lines, amount_style(lines))
    parts = split_into_statements(items)
    if not any(isinstance(item, PrintedRow) and item.date for item in items):
        if pictures or not lines:
            cause = (
                f"this PDF is a scanned image{name_pages(pictures, ' on ') or ' or is blank'}, with no text"
            )
            raise DamageError(
                None, cause, "Download the bank's own PDF, or the statement as CSV, OFX, CAMT or MT940."
            )
        if not _is_dormant(items):
            pages = name_pages(sorted({line.page for line in lines}))
            cause = f"no dated rows of a bank or card statement were found on {pages} of this PDF"
            raise DamageError(None, cause, "Supply other records as CSV or Excel.")
        return BankFile(FORMAT, [Statement(1, parts[0].account, parts[0].currency)])
    order = date_order(items, settings.date_order)
    try:
        proved = _prove_all(parts, order)
    except UnprovedError as error:
        scanned = name_pages(pictures, ", and there is only a scanned image on ")
        raise DamageError(
            None, f"this PDF cannot be read with certainty: {error}{scanned}", OTHER_FORMAT
        ) from None
    statements = [_statement(part, evidence, proof, order) for part, evidence, proof in proved]
    _tell_accounts_apart(statements)
    proofs = [proof for *_, proof in proved]
    checked = sum(proof.checked for proof in proofs)
    detail = f"The rows reproduce the balances or totals that are printed ({checked:,} checked)."
    checks = [
        Check(name="Printed figures", outcome="agrees", detail=detail),
        *missing_pages(lines, pictures, all(proof.is_whole for proof in proofs)),
        *unread_statements(items, proofs),
    ]
    is_ambiguous = any(
        isinstance(item, PrintedRow) and item.date and item.date.is_ambiguous for item in items
    )
    file = BankFile(FORMAT, statements, checks, date_order=order if is_ambiguous else None)
    for _, evidence, proof in proved:
        for place, reason in proof.left_out.items():
            if not (row := evidence.rows[place]).loose:
                file.leave_out(reason, [row.line.number], f"page {row.line.page}")
    return file


def _is_dormant(items: list[PrintedItem]) -> bool:
    ends = [item for item in items if isinstance(item, Stated) and item.role in ("opening", "closing")]
    others = [
        i
        for i in items
        if isinstance(i, Stated)
        and i not in ends
        and words.direction(i.label)
        and not words.NOT_THIS_PERIOD.search(i.label)
    ]
    is_level = len({end.role for end in ends}) == 2 and len({end.amount.value for end in ends}) == 1
    return is_level and not any(figure.amount.value for figure in others)


def _prove_all(parts: list[StatementPart], order: str) -> list[tuple[StatementPart, Evidence, Proof]]:
    proved: list[tuple[StatementPart, Evidence, Proof]] = []
    start = 0
    while start < len(parts):
        if not any(
            isinstance(item, PrintedRow) and item.date and not set_aside(item) for item in parts[start].items
        ):
            start += 1
            continue
        errors = []
        for end in _possible_ends(parts, start):
            part = StatementPart([item for part in parts[start:end] for item in part.items])
            try:
                evidence = _evidence(part, order, parts[start - 1].remarks if start else [])
                proved.append((part, evidence, prove(evidence)))
                start = end
                break
            except UnprovedError as error:
                errors.append(error)
        else:
            raise errors[0]
    return proved


def _possible_ends(parts: list[StatementPart], start: int) -> list[int]:
    """List where a statement may end: with its first part, or with all those before another one opens."""
    end = start + 1
    while end < min(len(parts), start + MAX_REJOINED) and not (
        any(isinstance(item, Stated) and item.role == "opening" for item in parts[end].items)
        and any(isinstance(item, PrintedRow) and item.date for item in parts[end].items)
    ):
        end += 1
    return sorted({start + 1, min(start + 2, len(parts)), end})


def _evidence(part: StatementPart, order: str, earlier: list[Remark]) -> Evidence:
    rows = [item for item in part.items if isinstance(item, PrintedRow)]
    same_page = [remark for remark in earlier if remark.line.page == part.items[0].line.page]
    try:
        dates = row_dates(rows, same_page + part.remarks, order)
    except DamageError:  # a further account may leave the period to the one before
        dates = row_dates(rows, earlier + part.remarks, order)
    items = [item for item in part.items if not isinstance(item, Remark)]
    dated = {
        item: day
        for item in items
        if isinstance(item, Stated)
        and item.role == "dated"
        and item.date
        and (day := nearest(item.date, order, dates[0]))
    }
    # A balance at a date opens the statement or closes it, or else stands among the rows.
    first, last = min(dates), max(dates)
    for place, item in enumerate(items):
        if isinstance(item, Stated) and item in dated:
            opens = dated[item] <= first and (
                dated[item] < last or (item is next(iter(dated)) and len(dated) > 1)
            )
            items[place] = replace(
                item, role="opening" if opens else "closing" if dated[item] >= last else "other"
            )
    return Evidence(items, dates, part.is_card)


def _statement(part: StatementPart, evidence: Evidence, proof: Proof, order: str) -> Statement:
    kept = [place for place, amount in enumerate(proof.amounts) if amount]
    for line in (evidence.rows[place].line for place in kept if evidence.rows[place].has_bad_date):
        raise DamageError(
            None, f"the date on page {line.page}, line {line.number} cannot be read", OTHER_FORMAT
        )
    days = [evidence.dates[place] for place in kept]
    in_order = days in (sorted(days), sorted(days, reverse=True))  # or else a day has no one last balance
    statement = Statement(evidence.rows[kept[0]].line.number, part.account, part.currency)
    if proof.opening is not None and proof.closing is not None:
        statement.opening, statement.closing = (
            Balance(min(days), proof.opening),
            Balance(max(days), proof.closing),
        )
    statement.movements = [
        _movement(evidence.rows[place], day, proof.amounts[place], order)._replace(
            balance=proof.balances[place] if in_order else None
        )
        for place, day in zip(kept, days, strict=True)
    ]
    return statement


def _movement(row: PrintedRow, day: date, amount: int, order: str) -> Movement:
    memo = " ".join(row.text)
    # A list of cheques gives only their numbers. Elsewhere the number may stand in a column before the word.
    found = re.fullmatch(
        r"(\d{1,10})\W*" if words.CHEQUES.search(row.section.title) else r"(?i)(\d{2,10}) che(?:ck|que)", memo
    )
    cheque = found[1] if found else None
    named = (re.match(r"(?i)(?:to|from|payee|beneficiary) ?: ?(.+)", text) for text in row.text)
    return Movement(
        line=row.line.number,
        sheet=f"page {row.line.page}",
        date=day,
        amount=amount,
        value_date=row.value_date and nearest(row.value_date, order, day),
        party=row.party or next((found[1] for found in named if found), None),
        reference=cheque,
        cheque=cheque,
        memo=memo or None,
    )


def _continues(statement: Statement, number: str | None, last: Statement) -> bool:
    """Whether a statement is a further one, or a copy, of the account whose latest is `last`."""
    if statement.account not in (number, None) or statement.currency != last.currency:
        return False
    if last.closing and statement.opening and last.closing.amount == statement.opening.amount:
        return True
    days, earlier = ([movement.date for movement in one.movements] for one in (statement, last))
    is_apart = min(days) >= max(earlier) or max(days) <= min(earlier)
    return is_apart or (
        bool(last.closing) and (last.opening, last.closing) == (statement.opening, statement.closing)
    )


def _tell_accounts_apart(statements: list[Statement]) -> None:
    """Keep apart accounts whose numbers are masked alike or not printed, and join one's further periods."""
    accounts: list[list[Statement]] = []
    for statement in statements:
        for account in accounts:
            if _continues(statement, account[0].account, account[-1]):
                account.append(statement)
                break
        else:
            accounts.append([statement])
    seen: dict[tuple[str | None, str | None], int] = defaultdict(int)
    for account in accounts:
        number = account[0].account
        seen[number, account[0].currency] += 1
        count = seen[number, account[0].currency]
        for statement in account:
            statement.account = number if count == 1 else f"{number or 'account'} ({count})"
