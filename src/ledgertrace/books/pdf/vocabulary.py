"""The words by which statements label their columns, sections and balances.

Labels are matched without case, accents, spaces or punctuation, since text layers break words at random.
"""

import re
from functools import lru_cache

from ledgertrace.books.tables.words import fold

IN, OUT = 1, -1


@lru_cache(maxsize=2**14)
def squash(text: str) -> str:
    """Keep only a text's letters, in lower case and without accents."""
    return re.sub(r"[\W\d_]+", "", fold(text))


# One word of a column's heading, by the part that the column plays.
COLUMNS = {
    "in": re.compile(
        r"in|(?:money|paid|payments?|amount)in|(?:deposit|credit|addition|receipt|lodge?ment|"
        r"depot)s?\w{0,12}|cr|"
        r"incoming|inflows?|received|haben|gutschrift(?:en)?|eingang|bij|abonos?|ingresos?|"
        r"haber|entrate|avere|"
        r"accrediti|entradas?|insattning(?:ar)?"
    ),
    "out": re.compile(
        r"out|(?:money|paid|payments?|amount)out|(?:withdrawal|debit|subtraction|"
        r"retrait)s?\w{0,12}|dr|withdrawn|"
        r"(?:checks|cheques|payments)(?:debits)?|charges|fees?|outgoing|outflows?|spent|soll|"
        r"belastung(?:en)?|"
        r"lastschrift(?:en)?|ausgang|af|cargos?|retiros?|debe|uscite|dare|addebiti|saidas?|uttag"
    ),
    "balance": re.compile(r"(?:running|closing)?balance\w{0,3}|bal|solde|saldo|kontostand"),
    "amount": re.compile(
        r"(?:amount|montant|betrag|bedrag|importe|importo|belopp)\w{0,4}|amt|umsatz|valor|monto"
    ),
    "foreign": re.compile(r"foreign|original|rate|fx|points|devise|fremdwahrung"),
    "date": re.compile(r"\w{0,11}(?:date|datum)|data|fecha|buchung(?:stag)?|post(?:ed|ing)?|tag|dato"),
    "text": re.compile(
        r"descri\w+|details?|particulars|narrati\w+|transactions?|libelles?|operations?|omschrijving|"
        r"verwendungszweck|buchungstext|vorgang|erlauterung|concepto|merchant|remarks"
    ),
    "party": re.compile(r"counterparty|payee|beneficiary|tegenpartij"),
}
EITHER_WAY = re.compile(
    r"(?:debits?|dr|withdrawals?)(?:credits?|cr|deposits?)|credits?debits?|crdr|afbij|bijaf"
)
VALUE_DATE = re.compile(r"val|wert|interest|rente")
POSTING_DATE = re.compile(r"post|book|buchung|boek|compta")

OPENING = re.compile(
    r"(?:opening|beginning|starting|start|previous|prior|initial|last|months?)(?:statements?|"
    r"ledger|account|book)?bal|"
    r"balance(?:(?:from|on|of|asof)?(?:your|the)?(?:last|previous)|at(?:the)?(?:start|beginning))|"
    r"ancien(?:ne)?solde|solde(?:crediteur|debiteur)?(?:precedent|initial|douverture|anterieur)|"
    r"alter(?:saldo|kontostand)|anfangs(?:saldo|bestand)|(?:begin|vorig|oud|ingaende)e?saldo|"
    r"saldo(?:anterior|inicial|iniziale|precedente)"
)
CLOSING = re.compile(
    r"(?:closing|ending|end|new|final)(?:statement|ledger|account|book)?bal|statementbalance|"
    r"balance(?:this(?:statement|period)|at(?:the)?(?:end|close))|total(?:amount|"
    r"payment)?due|totaloutstanding|"
    r"nouveausolde|solde(?:crediteur|debiteur)?(?:final|defermeture|decloture)|neuer(?:saldo|kontostand)|"
    r"(?:end|schluss|eind|nieuwe?|utgaende)saldo|endbestand|saldo(?:finale?|actual|atual)|nuevosaldo"
)
# A balance taken from one page to the next. The first may open the statement, and the last close it.
CARRIED = re.compile(
    r"(?:brought|carried)(?:forward|fwd|over|down)|balance(?:forward|fwd)|"
    r"bal(?:ance)?[bc][fd]$|^[bc]f(?:balance)?$|"
    r"^ubertrag|^a?report(?:er)?$|sumaysigue"
)
# A balance that only its date shows to be the opening or the closing one.
DATED_BALANCE = re.compile(
    r"^(?:your|account)?(?:balance|solde(?:crediteur|debiteur)?|saldo|"
    r"kontostand)(?:as)?(?:of|at|on|au|am|al|per|op|vom)?$"
)
OVERDRAWN = re.compile(r"debiteur|overdrawn|indebit")
TOTAL = re.compile(
    r"^(?:sub|page|grand|daily)?tota(?:l|ux|al)|totals?$|totall?ing|^(?:zwischen)?summe|^gesamt|^turnover"
)
# What follows "Total" in a true total, and not in the name of a company.
PLAIN_TOTAL = re.compile(
    r"tota(?:l|ux|al)s?(?:$|for|of|this|des|no|number|amount|deposit|withdraw|debit|credit|"
    r"money|paid|pay|fee|"
    r"charge|interest|che[cq]|transaction|movement)|summe|turnover"
)
NOT_THIS_PERIOD = re.compile(r"yeartodate|ytd|thisyear|points|reward|cashback|miles|average|limit|available")

_MONEY_IN = re.compile(
    r"deposit|credit(?!card|limit|line|union)|addition|receipt|(?:money|paid|"
    r"payments)in(?![a-z]{3})|incoming|refund|"
    r"interest(?:paid|earned)|depot|gutschrift|eingang|bijschrijving|abono|ingreso|entrate"
)
_MONEY_OUT = re.compile(
    r"withdraw|debit|subtraction|(?:money|paid|payments)out|outgoing|purchase|charge|fees|"
    r"check(?!ing)|cheque|"
    r"cashadvance|retrait|achat|belastung|ausgang|afschrijving|cargo|retiro|uscite"
)
CHEQUES = re.compile(r"che(?:ck|que)(?!ing|card)")
DAILY_BALANCES = re.compile(r"daily(?:ending|ledger|closing|account)?balance|balance(?:bydate|activity)")
PENDING = re.compile(
    r"^pending|^upcoming|^scheduled|notyet(?:posted|booked)|^uncleared|^vorgemerkt|^revertedtrans"
)

# Labels that only the statement of a card has, whose balance is what is owed.
CARD = re.compile(
    r"minimum(?:payment|(?:amount)?due)|paymentdue|creditlimit|"
    r"creditcard(?:account)?statement|availablecredit|"
    r"paiementminimum|limitedecredit|kreditkartenabrechnung|mindestbetrag|pagominimo|limitedecredito"
)
_ROW_IN = re.compile(r"thankyou|salary|deposit|refund|received|interest(?:paid|earned)")
_ROW_OUT = re.compile(r"purchase|withdrawal|fee$|directdebit|interestcharge")

ACCOUNT = re.compile(
    r"(?i:(?:account|\bacct|\ba/c|\biban|\bcard|konto(?:nummer)?|compte|rekening(?:nummer)?|cuenta|conto)"
    r"(?: ?(?:number|no|nr|n°|ending(?: in| with)?))?)[^\w*•]{0,4}"
    r"((?:[A-Z]{2} ?\d\d(?: ?[A-Z]{4})?|[\dXx*•])(?:[\dXx*•]|[ ./-](?=[\dXx*•]{2})){3,40})(?![\w,]|\.\d)"
)
_CODES = """
    AED ARS AUD BDT BGN BHD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP GHS HKD HUF IDR ILS INR ISK JOD JPY
    KES KRW KWD LKR MXN MYR NGN NOK NZD OMR PHP PKR PLN QAR RON RUB SAR SEK SGD THB TND TRY TWD UAH USD VND
    ZAR
"""
CURRENCIES = frozenset(_CODES.split())
SYMBOLS = {
    "€": "EUR",
    "£": "GBP",
    "₹": "INR",
    "S$": "SGD",
    "HK$": "HKD",
    "US$": "USD",
    "R$": "BRL",
    "RM": "MYR",
}


def direction(label: str, is_card: bool = False) -> int:
    """Give the way that a squashed heading says money moved, or 0 if it names both ways or neither."""
    found = bool(_MONEY_IN.search(label)) - bool(_MONEY_OUT.search(label))
    if "payment" in label and not (_MONEY_IN.search(label) or _MONEY_OUT.search(label)):
        return IN if is_card else OUT
    return found


def row_direction(description: str) -> int:
    """Give the way that a row's own words suggest, which is only ever counted as a vote."""
    text = squash(description)
    return bool(_ROW_IN.search(text)) - bool(_ROW_OUT.search(text))
