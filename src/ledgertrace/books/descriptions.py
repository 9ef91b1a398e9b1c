"""The counterparty and the cheque number in a bank statement's description."""

import re

import polars as pl

# Words for how money moved, which stand before or after the name.
_MEANS = (
    "ach|eft|bacs|chaps|fps|fpi|fpo|bgc|sepa|swift|fedwire|wire|wt|zelle|neft|rtgs|imps|upi|pos|atm|ppd|ccd|"
    "ctx|dd|ddr|d d|sto|s o|standing order|tfr|trf|trnsfr|xfer|chq|chk|ck|debits?|credits?|cr|dr|deposits?|"
    "deposited|dep|lodgement|withdrawal|transfer|payments?|pmts?|pymt|pmnt|billpay|autopay|"
    "purchase|checkcard|receipt|"
    "remittance|lockbox|received|sent|check|cheque|refund|reversal|returned|nsf|chargeback|paid|incoming|"
    "outgoing|ref|reference|inv|invoice|überweisung|ueberweisung|\\w*lastschrift|gutschrift|dauerauftrag|"
    "kartenzahlung|zahlung|zahlungseingang|rechnung|virement|vir|prlv|prélèvement|prelevement|paiement|"
    "carte|cb|chèque|remise|facture|reçu|recu|émis|emis|transferencia|recibo|pago|ingreso|bonifico|"
    "pagamento|addebito|accredito|overboeking|incasso"
)
# Words that are about banking only when one of those follows, as in "Direct Debit". Each may start a name.
_QUALIFIERS = (
    "direct|faster|bank|banking|bill|giro|mobile|remote|branch|counter|teller|electronic|funds|internal|"
    "internet|online|web|domestic|international|intl|foreign|recurring|automated|automatic|auto|external|"
    "pre-?authori[sz]ed|monthly|service|customer|vendor|supplier|cash|inward|outward|card|visa|contactless|"
    "interest|return|book|sweep|same day|business to business|corporate|misc|e|stop"
)
# Words that may follow one, as in "Returned Item".
_COMPLEMENTS = "item|in|out|no|nr|id|fees?|authori[sz]ed|made|capture|number"
_LINKS = "to|from|on|at|by|via|for|an|von|van|naar|a favore di|a favor de"
# A description of nothing but these and the words above names nobody.
_OTHERS = (
    "charges?|earned|maintenance|account|acct|overdraft|analysis|thank|you|and|of|line|daily|summary|memo|"
    "total|batch|slip|transaction|adjustment|correction"
)
_BANKING = f"{_MEANS}|{_QUALIFIERS}|{_COMPLEMENTS}|{_LINKS}|{_OTHERS}"

_DESCRIBED_SHARE = 0.2  # a few firms start with such a word too

# References, dates and padding are replaced by this mark. A name does not run across one.
_BREAK = "¦"
_GAP = f"(?:[ {_BREAK}]+|$)"
_LEADING = (
    rf"(?i)^[ {_BREAK}]*(?:(?:(?:{_QUALIFIERS}){_GAP})*(?:{_MEANS}){_GAP}(?:(?:{_COMPLEMENTS}){_GAP})*"
    rf"(?:(?:{_LINKS}){_GAP})?)*(?:(?:to|from|account|acct|fees?|sq|tst){_GAP}|paypal ?{_BREAK})?"
)
_TRAILING = (
    rf"(?i)(?:(?: (?:direct|faster|bill|online))? (?:{_MEANS}|{_LINKS}|no|nr|id|card|web|trn|trace|conf))+$"
)
_AFTER_LEGAL_FORM = r"(?i)^(.+ (?:llc|llp|ltd|limited|inc|corp|corporation|plc|gmbh|kg|sarl|pty)\b\.?) .*"
ENDS_IN_LEGAL_FORM = (
    r"(?i)\S (llc|llp|ltd|limited|inc|corp|co|plc|gmbh|ag|kg|e\.k|sarl|sas|s\.?a|b\.?v|srl|ab)\.?$"
)
# Names that start with a word for how money moved. A hard space keeps them whole.
_BANKS = r"(?i)\b(cr[eé]dit) (union|suisse|agricole|mutuel|lyonnais|one|karma)\b"

# Where the bank labels its fields, one of these holds the name. The next label ends it.
_LABEL = (
    "orig id|desc date|co entry descr|co id|entry descr|sec|trace|eed|ind id|ind name|des|id|indn|ref|eref|"
    "mref|cred|svwz|conf|confirmation|trn|imad|omad|obi|rfb|srf|bnf bk|snd bk|pmt det|iban|bic|omschrijving"
)
_NEXT_LABEL = rf"(?i)\s(?:{_LABEL})\s?[:#=+].*"
_SENDER = r"(?i)\b(?:orig co name|b/o|orig|org|ordp|remitter|payer|sender) ?[:=]\s*(.+)"
_RECEIVER = r"(?i)\b(?:bnf|ben|benm|beneficiary|payee|a/c|naam) ?[:=]\s*(.+)"
_SLASHED = r"(?i)/(?:name|ordp|benm)/+(?:name/)?([^/]+)"

_DATE = (
    r"\b\d{1,4}[./-]\d\d?(?:[./-]\d{1,4})?\b|\b\d\d?:\d\d(?::\d\d)?\b|"
    r"\b\d\d? ?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?: ?\d{2,4})?\b"
)
# A name may hold a short number, as in "3M" or "Studio 54".
_REFERENCE = r"\b\p{L}/\d{5,}|[^\s/*]*\d{3}[^\s/*]*|#\s?\d+|\b(?:check|cheque|chq|chk|inv|invoice|ref) \d+\b"
_PUNCTUATION = r"\s{3,}|[:;*|#]|\B-\B|\(\s*\)|//"
# A party that is known by its number, as in "Tenant 1042".
_NUMBERED = r"(?i)\b((?:customer|client|vendor|supplier|tenant|member|patient|unit) ?#?\d+)\b"
_ACCOUNT = (
    r"(?i)\b(?:transfer|tfr|trf|xfer|sweep)\b.*\b(?:to|from|in|out)"
    r"(?: (?:account|acct|a/c|checking|chk|savings|sav|dda|mma|ending|in|no))* #?(\S*\d{3}\S*)"
)
_CHEQUE = (
    r"(?i)\b(?:check|cheque|chèque|chq|chk|ck|scheck)(?: paid| deposit)?(?: ?(?:no|nr|num|number|n°))?"
    r"[ .:#]*(\d{2,10})(?:$|[^\d/.-])"
)


def cheque_number(memo: pl.Expr) -> pl.Expr:
    """Give the number in a description such as `CHECK 1234`. `TRANSFER TO CHK 1234` names an account."""
    return (
        pl.when(~memo.str.contains_any(["to chk", "from chk"], ascii_case_insensitive=True))
        .then(memo)
        .str.extract(_CHEQUE)
    )


def are_descriptions(names: pl.Series) -> bool:
    """Tell whether a field for names holds descriptions, as OFX allows: many start with how money moved."""
    starts = names.cast(pl.String).str.contains(rf"(?i)^(?:(?:{_QUALIFIERS}) )*(?:{_MEANS})\b")
    return bool(starts.sum() > _DESCRIBED_SHARE * starts.count())


def counterparties(memos: pl.Series, own_accounts: list[str]) -> pl.Series:
    """Give the own account that each description names, or else the name that it leaves.

    >>> counterparties(pl.Series(["ACH DEBIT ALDER FOODS 240113", "CHECK 1042"]), []).to_list()
    ['ALDER FOODS', None]
    """
    memo = pl.col("memo")
    account = memo.str.extract(_ACCOUNT)
    found = [
        *_own_account(memo, account, own_accounts),
        memo.str.extract(_NUMBERED),
        account,
        pl.when(~pl.col("name").str.contains(rf"(?i)^(?:\W*\b(?:{_BANKING})\b)*[\W\d]*$")).then("name"),
    ]
    distinct = memos.alias("memo").unique().to_frame().with_columns(name=_name(memo))
    parties = distinct.select("memo", party=pl.coalesce(found))
    return memos.to_frame("memo").join(parties, on="memo", how="left", maintain_order="left")["party"]


def _name(memo: pl.Expr) -> pl.Expr:
    labelled = pl.coalesce(*(memo.str.extract(field) for field in (_SLASHED, _SENDER, _RECEIVER)), memo)
    return (
        labelled.str.replace(_NEXT_LABEL, "")
        .str.replace_all(f"(?i){_DATE}|{_REFERENCE}|{_PUNCTUATION}", _BREAK)
        .str.replace_all(r"[\s/_]+", " ")
        .str.replace_all(_BANKS, "$1\u00a0$2")
        .str.replace(_LEADING, "")
        .str.extract(rf"([^{_BREAK}]*\p{{L}}[^{_BREAK}]*)")
        .str.strip_chars(" ,-'(")
        .str.replace(_AFTER_LEGAL_FORM, "$1")
        .str.replace(_TRAILING, "")
        .str.replace_all("\u00a0", " ")
        .str.strip_chars(" ,-")
    )


def _own_account(memo: pl.Expr, account: pl.Expr, own_accounts: list[str]) -> list[pl.Expr]:
    """Find an own account by its whole name, or by the last digits that a transfer shows of it."""
    # A short account number could be any cheque's.
    names = {name.lower(): name for name in sorted(own_accounts, key=len, reverse=True) if len(name) > 4}
    if not names:
        return []
    whole = memo.str.to_lowercase().str.extract_many(list(names), leftmost=True).list.first()
    endings: dict[str, str | None] = {}
    for name in names.values():
        if digits := re.search(r"\d{4}$", name):
            endings[digits[0]] = None if digits[0] in endings else name
    masked = account.str.extract(r"(?i)^[x*.]*(\d{4})$")
    return [
        whole.replace_strict(names, default=None, return_dtype=pl.String),
        *([masked.replace_strict(endings, default=None, return_dtype=pl.String)] if endings else []),
    ]
