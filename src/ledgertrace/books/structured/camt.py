"""ISO 20022 statements (camt.053), reports (camt.052) and notifications (camt.054), in any version."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ledgertrace.books.completeness.report import Comparison, compare
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.structured.fields import DamageError, amount, day, join_text, serial_number
from ledgertrace.books.structured.markup import Element, root_signature, stream
from ledgertrace.books.structured.statements import Balance, BankFile, Movement, Statement

SIGNATURE = root_signature("BkToCstmr(?:Stmt|AcctRpt|DbtCdtNtfctn)(?:V01)?")

_FORMATS = {"Stmt": "CAMT.053", "Rpt": "CAMT.052", "Ntfctn": "CAMT.054"}
_REMARKS = ("RmtInf/Ustrd", "RmtInf/Strd/CdtrRefInf/Ref", "AddtlTxInf")
_NOT_BOOKED = ("PDNG", "INFO", "FUTR", "PENDING")
_PAGES = ("StmtPgntn", "RptPgntn", "NtfctnPgntn", "MsgPgntn")
# Where a detail or an entry may give its amount, with the booked one first.
_AMOUNTS = ("Amt", "AmtDtls/TxAmt/Amt", "AmtDtls/CntrValAmt/Amt", "AmtDtls/InstdAmt/Amt")


def read(path: Path, _: FileSettings) -> BankFile:
    """Read each booked entry. A batch whose details add up to it gives one movement for each of them."""
    statements, totals, unbooked = [], [], []
    booked: dict[str | None, list[Movement]] = defaultdict(list)
    amounts: list[tuple[int, bool]] = []
    format_name, header, pages = "CAMT", None, []
    for element in stream(path, {"GrpHdr", "Ntry", *_FORMATS}):
        if element.tag == "GrpHdr":
            header = element
        elif element.tag in _FORMATS:
            format_name = _FORMATS[element.tag]
            statements += (found := _statements(element, booked))
            pages.append((element, found))
            totals += _compare_summary(element, amounts)
            booked, amounts = defaultdict(list), []
        else:
            is_booked = (element.text("Sts", "Sts/Cd", "Sts/Prtry") or "").upper() not in _NOT_BOOKED
            amounts.append((_signed_amount(element), is_booked))
            if is_booked:
                booked[_currency(element)] += _movements(element, amounts[-1][0])
            else:
                unbooked.append(element.line)
    if amounts:
        raise DamageError(element.line, "an entry stands outside any statement")
    for element, found in pages:
        # The pages of a message are those of its statement only if it has just one.
        _set_numbers_and_pages(found, element, header, is_alone=len(pages) == 1)
    file = BankFile(format_name, statements, compare("Control totals", totals))
    return file.leave_out("pending or for information, not booked", unbooked)


def _set_numbers_and_pages(
    statements: list[Statement], element: Element, header: Element | None, is_alone: bool
) -> None:
    holders = (element, header) if header and is_alone else (element,)
    paging = next((found for holder in holders for tag in _PAGES for found in holder.all(tag)), None)
    for statement in statements:
        statement.issued = element.text("CreDtTm") or (header and header.text("CreDtTm")) or ""
        statement.issued = "".join(filter(str.isdigit, statement.issued[:19]))
        if element.tag == "Stmt":  # reports and notifications are numbered apart, and sent only as needed
            statement.number = serial_number(element.text("ElctrncSeqNb", "LglSeqNb"))
        if paging:
            statement.page = serial_number(paging.text("PgNb"))
            statement.has_earlier_page = (statement.page or 1) > 1
            statement.has_later_page = paging.text("LastPgInd") in ("false", "0")


def _signed_amount(element: Element) -> int:
    """Give an entry's or a balance's amount. The indicator is the way the money moved, even in a reversal."""
    side = element.text("CdtDbtInd")
    if side not in ("CRDT", "DBIT") or len(element.all("Amt")) > 1:
        raise DamageError(element.line, "an entry or balance needs one amount, marked CRDT or DBIT")
    figure = amount(element.text("Amt"), element.line)
    return figure if side == "CRDT" else -abs(figure)  # a few banks also put a minus sign on a debit


def _currency(element: Element) -> str | None:
    return next((figure.attributes.get("Ccy") for figure in element.all("Amt")), None)


def _movements(entry: Element, signed: int) -> list[Movement]:
    details = entry.all("NtryDtls/TxDtls") or entry.all("TxDtls")
    if len(details) > 1:
        parts = [_detail_amount(detail, entry) for detail in details]
        rest = signed - sum(parts)
        charges = sum(
            amount(figure.content, figure.line)
            for path in ("Chrgs/Rcrd/Amt", "Chrgs/Amt")
            for figure in entry.all(path)
        )
        if all(parts) and rest in (0, -charges):
            found = [
                _movement(entry, [detail], part)._replace(line=detail.line, is_further_part=place > 0)
                for place, (detail, part) in enumerate(zip(details, parts, strict=True))
            ]
            fee = _movement(entry, [], rest)._replace(memo="Charges on a batch", is_further_part=True)
            return [*found, fee] if rest else found
    return [_movement(entry, details, signed)]


def _detail_amount(detail: Element, entry: Element) -> int:
    """Give a detail's amount in the entry's currency, or 0 if it states none."""
    figures = (figure for path in _AMOUNTS for figure in detail.all(path))
    found = next((figure for figure in figures if figure.attributes.get("Ccy") == _currency(entry)), None)
    units = abs(amount(found.content, found.line)) if found and found.content else 0
    return units if (detail.text("CdtDbtInd") or entry.text("CdtDbtInd")) == "CRDT" else -units


def _movement(entry: Element, details: Sequence[Element], signed: int) -> Movement:
    value_date = entry.text("ValDt/Dt", "ValDt/DtTm")
    # In a reversal, most banks keep the debtor and creditor of the payment that it undoes.
    other, own = ("Dbtr", "Cdtr") if signed > 0 else ("Cdtr", "Dbtr")
    if entry.text("RvslInd") in ("true", "1") and any(part.all(f"RltdPties/{own}") for part in details):
        other = own
    names = {part.text(f"RltdPties/{other}/Nm", f"RltdPties/{other}/Pty/Nm") for part in details}
    accounts = {_account(account) for part in details for account in part.all(f"RltdPties/{other}Acct")}
    reference = details[0].text("Refs/ChqNb", "Refs/EndToEndId") if details else None
    remarks = [text.content for part in details[:1] for path in _REMARKS for text in part.all(path)]
    return Movement(
        line=entry.line,
        date=day(entry.text("BookgDt/Dt", "BookgDt/DtTm") or value_date, entry.line),
        amount=signed,
        value_date=day(value_date, entry.line) if value_date else None,
        party=_only(names) or _only(accounts),
        reference=entry.text("NtryRef", "AcctSvcrRef") if reference in (None, "NOTPROVIDED") else reference,
        memo=join_text(entry.text("AddtlNtryInf"), *remarks, _only(accounts)),
        cheque=details[0].text("Refs/ChqNb") if len(details) == 1 else None,
        identifier=entry.text("AcctSvcrRef"),
    )


def _only(values: set[str | None]) -> str | None:
    """A batch that names several parties has no one counterparty."""
    return next(iter(values)) if len(values) == 1 else None


def _account(account: Element) -> str | None:
    return account.text("Id/IBAN", "Id/Othr/Id", "Id/BBAN", "Id/PrtryAcct/Id")


def _statements(element: Element, booked: dict[str | None, list[Movement]]) -> list[Statement]:
    """Give a statement for each currency, as one account may hold several."""
    own = element.text("Acct/Ccy")
    stated = [own] if own else [_currency(balance) for balance in element.all("Bal")]
    currencies = list(dict.fromkeys(filter(None, [*stated, *booked]))) or [None]
    found = [
        _statement(element, currency, booked[currency] + (booked[None] if currency and not place else []))
        for place, currency in enumerate(currencies)
    ]
    return [one for one in found if one.movements or one.opening or one.closing] or found[:1]


def _statement(element: Element, currency: str | None, movements: list[Movement]) -> Statement:
    balances = defaultdict(list)
    for balance in element.all("Bal"):
        if _currency(balance) in (currency, None):
            when = day(balance.text("Dt/Dt", "Dt/DtTm"), balance.line)
            balances[balance.text("Tp/CdOrPrtry/Cd", "Tp/Cd")].append(Balance(when, _signed_amount(balance)))
    bank = element.text("Acct/Svcr/FinInstnId/BIC", "Acct/Svcr/FinInstnId/BICFI")
    # The pages of a long statement open or close on an interim balance.
    interim = balances["ITBD"]
    opening = balances["OPBD"] or balances["PRCD"] or (interim if balances["CLBD"] else interim[:-1])
    closing = balances["CLBD"] or interim
    return Statement(
        line=element.line,
        account=next(map(_account, element.all("Acct")), None),
        currency=currency,
        opening=opening[0] if opening else None,
        closing=closing[-1] if closing else None,
        movements=movements,
        held_at={"BIC": bank[:8]} if bank and not element.text("Acct/Id/IBAN") else {},
    )


def _compare_summary(statement: Element, amounts: list[tuple[int, bool]]) -> list[Comparison]:
    """Compare the stated totals. Banks differ on whether they include entries that are not booked."""
    options = ([value for value, is_booked in amounts if is_booked or every] for every in (True, False))
    return min(
        (_totals(statement, some) for some in options),
        key=lambda found: sum(f.stated != f.found for f in found),
    )


def _totals(statement: Element, amounts: list[int]) -> list[Comparison]:
    figures = []
    for tag, what, part in (
        ("TtlNtries", "entries", amounts),
        ("TtlCdtNtries", "deposits", [value for value in amounts if value > 0]),
        ("TtlDbtNtries", "payments", [value for value in amounts if value < 0]),
    ):
        for total in statement.all(f"TxsSummry/{tag}"):
            if (count := total.text("NbOfNtries")) and tag == "TtlNtries":
                figures.append(Comparison.of_count(f"number of {what}", count, len(part), total.line))
            if stated := total.text("Sum"):
                found = sum(map(abs, part))
                figures.append(Comparison(f"sum of {what}", amount(stated, total.line), found, total.line))
    return figures
