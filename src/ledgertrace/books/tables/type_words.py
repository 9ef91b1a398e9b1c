"""What the words in a column of types mean, in each kind of book. The first pattern that matches wins."""

import re
from collections.abc import Sequence

from ledgertrace.books.tables.words import fold

# A cell that is nothing but a side of the ledger.
_DEBIT = r"^(d|dr|db|dbt|dbit|deb|debit[oe]?|debet|s|soll|debe|dare|af|wn)$"
_CREDIT = r"^(c|cr|crd|crdt|cred|credit[oe]?|k|kredit|h|haben|haber|avere|bij|ma)$"
SIDES = (("debit", _DEBIT), ("credit", _CREDIT))

# A cell that is nothing but a direction.
DIRECTIONS = (
    ("in", r"^(money |paid )?(in|inflow|incoming|inward|deposit|\+)$"),
    ("out", r"^(money |paid )?(out|outflow|outgoing|outward|withdrawal|-)$"),
)

# Money into and out of a bank account. A bank credits its customer with a deposit.
FLOWS = (
    ("in", _CREDIT + r"|\b(in|incoming|inward|inflow|received|from)\b"),
    ("out", _DEBIT + r"|\b(out|outgoing|outward|outflow|sent|to|debit|withdrawal)\b"),
    (
        "in",
        r"\b(credit|deposit|dep|receipt|receive|income|lodgement|gutschrift|eingang|einzahlung|abono|ingreso|"
        r"accredito|entrata|entree|recette)s?\b",
    ),
    (
        "out",
        r"\b(payment|paid|spend|check|cheque|chq|fee|charge|purchase|expense|disbursement|w|wd|wdl|"
        r"atm|pos|dd|"
        r"lastschrift|belastung|ausgang|auszahlung|cargo|addebito|uscita|sortie|retrait|prelevement|"
        r"depense)s?\b",
    ),
)

_PAYMENT = (
    r"payments?|pay|paid|pmt|pymt|pyt|py|receipts?|rcpt|rct|rec|rcp|received|cash|collection|"
    r"remittance|check|"
    r"cheque|chq|deposit|settlement|wire|ach|eft|lockbox|\w*zahlung\w*|paiement|reglement|encaissement|pago|"
    r"cobro|pagamento|incasso|recebimento|\w*betaling|\w*betalning|ontvangst"
)
# The codes are those of SAP (DR, RV, DZ, DG) and Sage (SI, SR, SA, SC, SD, SP).
RECEIVABLE_TYPES = (
    (
        "refund",
        rf"\b(refunds?|nsf|bounced|chargeback|dishonou?red|remboursement|erstattung)\b|^sp$|"
        rf"(?=.*\b({_PAYMENT})\b).*\b(returned|revers\w+)\b",
    ),
    (
        "credit",
        r"\b(credit ?(note|memo)s?|cr ?(note|memo)|cm|cn|crn|write ?offs?|written off|bad debts?|discount|"
        r"returns?|allowance|rebate|gutschrift|avoir|abono|nota (de|di) credito|kredit\w+|"
        r"creditnota)\b|^(dg|sc|sd|wo)$",
    ),
    ("payment", rf"\b({_PAYMENT})\b|^(dz|sr|sa|p|r)$"),
    (
        "invoice",
        r"\b(invoices?|inv|sales?|bill|billing|charges?|fees?|interest|opening|forward|debit|\w*rechnung|facture|factura|fattura|factuur|"
        r"fatura|faktura)\b|^(i|in|si|rv|dm)$|" + _DEBIT,
    ),
    ("credit", r"\bcredit\b|" + _CREDIT),
)


def bare(word: str) -> str:
    """Drop a word's case, accents and punctuation."""
    return " ".join(re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", word)))) or word.strip()


def meaning(word: str, patterns: Sequence[tuple[str, str]]) -> str | None:
    """Give the name of the first pattern that a word matches."""
    text = bare(word[:100])
    return next((name for name, pattern in patterns if re.search(pattern, text)), None)
