"""Kinds of transaction. A flow is a pair of account classes: the one credited, and the one debited."""

import numpy as np

from ledgertrace.books.book import AccountClass

# A statement does not show the other side of a line.
OUTSIDE = "outside"
SIDES = (*(member.value for member in AccountClass), OUTSIDE)

_ACCOUNTS = {
    "receivable": "receivables",
    "payable": "payables",
    "expense": "expenses",
    "loan-asset": "loans made",
    "accrual": "accruals",
    "other-asset": "other assets",
    "other-liability": "other liabilities",
    "unknown": "unclassed accounts",
}
_NAMES = {
    ("revenue", "receivable"): "invoice",
    ("receivable", "cash"): "receipt",
    ("receivable", "revenue"): "credit note",
    ("receivable", "expense"): "write-off",
    ("cash", "receivable"): "payment to a customer",
    ("revenue", "cash"): "cash sale",
    ("cash", "revenue"): "sales refund",
    ("payable", "expense"): "bill",
    ("payable", "inventory"): "bill for stock",
    ("expense", "payable"): "credit memo",
    ("cash", "payable"): "payment",
    ("cash", "expense"): "direct payment",
    ("cash", "payroll"): "payroll payment",
    ("cash", "tax"): "tax payment",
    ("cash", "cash"): "transfer",
    (OUTSIDE, "cash"): "deposit",
    ("cash", OUTSIDE): "withdrawal",
}


def _name(credit: str, debit: str) -> str:
    if (credit, debit) in _NAMES:
        return _NAMES[credit, debit]
    source, target = (_ACCOUNTS.get(side, side) for side in (credit, debit))
    if credit == debit:
        return f"entry within {source}"
    if "cash" in (credit, debit):
        return f"receipt credited to {source}" if debit == "cash" else f"payment charged to {target}"
    return f"entry from {source} to {target}"


# A flow's code is its position here. CREDITED and DEBITED give its sides, as positions in SIDES.
FLOWS = tuple(_name(credit, debit) for credit in SIDES for debit in SIDES)
CREDITED, DEBITED = np.divmod(np.arange(len(FLOWS)), len(SIDES))
OPPOSITE = DEBITED * len(SIDES) + CREDITED


def touching(*sides: str) -> np.typing.NDArray[np.bool_]:
    """Mark the flows that debit or credit any of some classes."""
    chosen = np.isin(SIDES, sides)
    return np.asarray(chosen[CREDITED] | chosen[DEBITED])


def one(flow: str) -> str:
    """Give a flow's name with its article."""
    return f"{'an' if flow[0] in 'aeiou' else 'a'} {flow}"


def plural(flow: str) -> str:
    """Give a flow's name for several of them.

    >>> plural("credit note"), plural("entry from revenue to tax"), plural("bill for stock")
    ('credit notes', 'entries from revenue to tax', 'bills for stock')
    """
    first, _, rest = flow.partition(" ")
    if first == "entry":
        return f"entries {rest}"
    return f"{first}s {rest}" if " " in rest else f"{flow}s"
