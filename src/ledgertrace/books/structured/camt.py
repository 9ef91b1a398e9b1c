"""ISO 20022 statements (camt.053), reports (camt.052) and notifications (camt.054), in any version."""

from collections import defaultdict
from pathlib import Path

from ledgertrace.books.completeness.report import Comparison, compare
from ledgertrace.books.source import Reading
from ledgertrace.books.structured.fields import DamageError, amount, day, words
from ledgertrace.books.structured.markup import Element, root_signature, stream
from ledgertrace.books.structured.statements import Balance, Movement, Statement, bank_reading

SIGNATURE = root_signature("BkToCstmr(?:Stmt|AcctRpt|DbtCdtNtfctn)")

_FORMATS = {"Stmt": "CAMT.053", "Rpt": "CAMT.052", "Ntfctn": "CAMT.054"}
_REMARKS = ("RmtInf/Ustrd", "RmtInf/Strd/CdtrRefInf/Ref", "AddtlTxInf")


def read(path: Path, name: str) -> Reading:
    """Read each booked entry as one record. Details may repeat or split the amount, so give only text."""
    statements, totals, unbooked = [], [], []
    booked: list[Movement] = []
    amounts: list[int] = []
    format_name = "CAMT"
    for element in stream(path, {"Ntry", *_FORMATS}):
        if element.tag in _FORMATS:
            format_name = _FORMATS[element.tag]
            statements.append(_statement(element, booked))
            totals += _summary(element, amounts)
            booked, amounts = [], []
            continue
        amounts.append(_signed(element))
        if element.text("Sts", "Sts/Cd") in ("PDNG", "INFO", "FUTR"):
            unbooked.append(element.line)
        else:
            booked.append(_movement(element, amounts[-1]))
    if amounts:
        raise DamageError(element.line, "an entry stands outside any statement")
    left_out = {"pending or for information, not booked": unbooked}
    return bank_reading(name, format_name, statements, compare("Control totals", totals), left_out)


def _signed(element: Element) -> int:
    """Give an entry's or a balance's amount. The indicator is the way the money moved, even in a reversal."""
    side = element.text("CdtDbtInd")
    if side not in ("CRDT", "DBIT") or len(element.all("Amt")) > 1:
        raise DamageError(element.line, "an entry or balance needs one amount, marked CRDT or DBIT")
    figure = amount(element.text("Amt"), element.line)
    return figure if side == "CRDT" else -abs(figure)  # a few banks also put a minus sign on a debit


def _currency(element: Element) -> str | None:
    return next((figure.attributes.get("Ccy") for figure in element.all("Amt")), None)


def _movement(entry: Element, signed: int) -> Movement:
    value_date = entry.text("ValDt/Dt", "ValDt/DtTm")
    details = entry.all("NtryDtls/TxDtls") or entry.all("TxDtls")
    # In a reversal, most banks keep the debtor and creditor of the payment that it undoes.
    other, own = ("Dbtr", "Cdtr") if signed > 0 else ("Cdtr", "Dbtr")
    if entry.text("RvslInd") in ("true", "1") and any(part.all(f"RltdPties/{own}") for part in details):
        other = own
    names = {part.text(f"RltdPties/{other}/Nm", f"RltdPties/{other}/Pty/Nm") for part in details}
    accounts = {_account(account) for part in details for account in part.all(f"RltdPties/{other}Acct")}
    reference = entry.text("NtryDtls/TxDtls/Refs/ChqNb", "NtryDtls/TxDtls/Refs/EndToEndId")
    remarks = [text.content for part in details[:1] for path in _REMARKS for text in part.all(path)]
    return Movement(
        line=entry.line,
        date=day(entry.text("BookgDt/Dt", "BookgDt/DtTm") or value_date, entry.line),
        amount=signed,
        value_date=day(value_date, entry.line) if value_date else None,
        party=_only(names) or _only(accounts),
        reference=entry.text("NtryRef", "AcctSvcrRef") if reference in (None, "NOTPROVIDED") else reference,
        memo=words(entry.text("AddtlNtryInf"), *remarks, _only(accounts)),
        currency=_currency(entry),
    )


def _only(values: set[str | None]) -> str | None:
    """A batch that names several parties has no one counterparty."""
    return next(iter(values)) if len(values) == 1 else None


def _account(account: Element) -> str | None:
    return account.text("Id/IBAN", "Id/Othr/Id", "Id/BBAN", "Id/PrtryAcct/Id")


def _statement(element: Element, movements: list[Movement]) -> Statement:
    currency = element.text("Acct/Ccy") or next((movement.currency for movement in movements), None)
    balances = defaultdict(list)
    for balance in element.all("Bal"):
        currency = currency or _currency(balance)
        if _currency(balance) in (currency, None):
            when = day(balance.text("Dt/Dt", "Dt/DtTm"), balance.line)
            balances[balance.text("Tp/CdOrPrtry/Cd", "Tp/Cd")].append(Balance(when, _signed(balance)))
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
    )


def _summary(statement: Element, amounts: list[int]) -> list[Comparison]:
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
