"""What the words in a column of types mean, in each kind of book. The first pattern that matches wins."""

import re
from functools import lru_cache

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

# What a card issuer calls the holder's payment, which is money into the card's account.
CARD_PAYMENT = r"payment.*thank you|payments? (and|&) credits|payment/credit|^payment received"
# Wordings, in lower case, that leave no doubt about the direction. Each field of a line starts a line of
# text.
PLAINLY_IN = (
    rf"(?m){CARD_PAYMENT}|^(\w+ )?(deposit|lodgement)s?\b|^(receipt|received|top ?up|takings|"
    r"cash sales?)\b|^sales$|"
    r"\b(ach|wire|giro|bacs|eft|direct) credit|\b(payment|transfer|cheque|check|wire) (received|from|in)\b|"
    r"\bcustomer (payment|receipt)|\binterest (earned|received)|\bzahlungseingang"
)
PLAINLY_OUT = (
    r"(?m)^(\w+ )?(withdrawal|purchase)\b|^(atm|pos)\b|\b(ach|wire|direct) debit|^(check|cheque|chq) #?\d|"
    r"\b(payment|transfer|paid|wire|cheque|check) (to|out|sent)\b|\b(supplier|vendor|bill|card) payment|"
    r"\b(bank|service|late) (fee|charge)|lastschrift|^(wages|purchases)$"
)

_PAYMENT = (
    r"payments?|pay|paid|pmt|pymt|pyt|py|receipts?|rcpt|rct|rec|rcp|received|cash|collection|"
    r"remittance|check|"
    r"cheque|chq|deposit|settlement|wire|ach|eft|lockbox|\w*zahlung\w*|paiement|reglement|encaissement|pago|"
    r"cobro|pagamento|incasso|recebimento|\w*betaling|\w*betalning|ontvangst"
)
# The codes are those of SAP (DR, RV, DZ, DG, KR, RE, KZ, KG) and Sage (SI, SR, SA, SC, SD, SP, PI, PP, PA,
# PC).
RECEIVABLE_TYPES = (
    (
        "refund",
        rf"\b(refunds?|nsf|bounced|chargeback|dishonou?red|remboursement|erstattung)\b|^sp$|"
        rf"(?=.*\b({_PAYMENT})\b).*\b(returned|revers\w+)\b",
    ),
    (
        "credit",
        r"\b(credit ?(note|memo)s?|(vendor|supplier|bill) credit|cr ?(note|memo)|cm|cn|crn|rinv|rbill|"
        r"write ?offs?|written off|bad debts?|discount|"
        r"returns?|allowance|rebate|gutschrift|avoir|abono|nota (de|di) credito|kredit\w+|"
        r"creditnota)\b|^(dg|kg|sc|sd|pc|wo)$",
    ),
    ("payment", rf"\b({_PAYMENT})\b|^(dz|kz|sr|sa|pp|pa|p|r)$"),
    (
        "invoice",
        r"\b(invoices?|inv|sales?|bill|billing|charges?|expense|purchase|fees?|interest|"
        r"opening|forward|debit|\w*rechnung|facture|factura|fattura|factuur|"
        r"fatura|faktura)\b|^(i|in|si|pi|rv|kr|re|dm)$|" + _DEBIT,
    ),
    ("credit", r"\bcredit\b|" + _CREDIT),
)


def bare(word: str) -> str:
    """Drop a word's case, accents and punctuation."""
    return " ".join(re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", word)))) or word.strip()


@lru_cache(maxsize=4096)
def meaning(word: str, patterns: tuple[tuple[str, str], ...]) -> str | None:
    """Give the name of the first pattern that a word matches."""
    text = bare(word[:100])
    return next((name for name, pattern in patterns if re.search(pattern, text)), None)
