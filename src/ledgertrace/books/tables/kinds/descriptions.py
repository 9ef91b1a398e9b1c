"""The counterparty in a bank statement's description."""

import polars as pl

# Words for how money moved, which stand before or after the name.
_MEANS = (
    "ach|eft|bacs|chaps|fps|fpi|fpo|bgc|sepa|swift|wire|zelle|pos|atm|ppd|ccd|web|dd|ddr|sto|tfr|trf|"
    "xfer|chq|chk|"
    "visa|card|debit|credit|cr|dr|deposit|dep|withdrawal|transfer|payment|pmt|pymt|purchase|receipt|"
    "received|sent|"
    "check|cheque|fee|fees|charge|interest|refund|paid|incoming|outgoing|in|out|to|from|for|on|at|by|via|ref|"
    "reference|inv|invoice|no|nr|id|online|überweisung|ueberweisung|lastschrift|gutschrift|dauerauftrag|"
    "kartenzahlung|zahlung|rechnung|virement|vir|prlv|prélèvement|prelevement|paiement|carte|cb|"
    "chèque|remise|facture|"
    "reçu|recu|émis|emis|transferencia|recibo|pago|ingreso|bonifico|pagamento|addebito|accredito|"
    "overboeking|incasso"
)
# Words that are about banking only when one of those follows or precedes them, as in "Direct Debit".
_QUALIFIERS = (
    "direct|faster|bank|bill|giro|mobile|remote|branch|counter|electronic|funds|internal|internet|domestic|"
    "international|recurring|automated|preauthorized|monthly|service|customer|vendor|supplier|cash|"
    "inward|outward"
)
_LEADING = (
    rf"(?i)^(?:(?:(?:{_QUALIFIERS}) )*(?:{_MEANS}|standing order)(?: |$))+"
    r"(?:(?:an|von|van|naar|a favore di|a favor de|account|acct)(?: |$))?"
)
_TRAILING = rf"(?i)(?:(?: (?:direct|faster|bill))? (?:{_MEANS}))+$"
_TAIL = r"(?i)\s(?:des|id|indn|co id|ref|eref|mref|trace|conf|confirmation)\s?[:#].*"
_DATE = (
    r"\b\d{1,4}[./-]\d\d?(?:[./-]\d{1,4})?\b|\b\d\d?:\d\d(?::\d\d)?\b|"
    r"\b\d\d? ?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?: ?\d{2,4})?\b"
)
# A name may hold a short number, as in "3M" or "Studio 54".
_REFERENCE = r"[^\s/*]*\d{3}[^\s/*]*|#\s?\d+"
_ACCOUNT = r"(?i)\b(?:transfer|tfr|trf|xfer)\b.*\b(?:to|from|in|out)(?: account| acct| a/c)? (\S*\d{3}\S*)"
_CHEQUE = (
    r"(?i)\b(?:check|cheque|chèque|chq|chk|ck|scheck)(?: paid| deposit)?(?: ?(?:no|nr|num|number|n°))?"
    r"[ .:#]*(\d{2,10})(?:$|[^\d/.-])"
)


def cheque_number(memo: pl.Expr) -> pl.Expr:
    """Give the number in a description such as `CHECK 1234`."""
    return memo.str.extract(_CHEQUE)


def counterparties(memos: pl.Series, own_accounts: list[str]) -> pl.Series:
    """Give the own account that each description names, or else the name that it leaves."""
    memo = pl.col("memo")
    name = (
        memo.str.replace(_TAIL, "")
        .str.replace_all(f"(?i){_DATE}|{_REFERENCE}", " ")
        .str.replace_all(r"(?:[\s:;*/|#_]|\B-\B|\(\s*\))+", " ")
        .str.strip_chars(" ,-'")
        .str.replace(_LEADING, "")
        .str.replace(_TRAILING, "")
        .str.strip_chars(" ,-")
    )
    found = [pl.when(name.str.contains(r"\p{L}")).then(name), memo.str.extract(_ACCOUNT)]
    # A short account number could be any cheque's.
    if distinct := sorted((account for account in own_accounts if len(account) > 4), key=len, reverse=True):
        found.insert(0, memo.str.extract_many(distinct, leftmost=True).list.first())
    distinct_memos = memos.alias("memo").unique().to_frame().with_columns(party=pl.coalesce(found))
    return memos.to_frame("memo").join(distinct_memos, on="memo", how="left", maintain_order="left")["party"]
