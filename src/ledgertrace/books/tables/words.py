"""The words of headers and labels, in English and the main European languages, reduced to concepts."""

import re
import unicodedata
from functools import lru_cache

from ledgertrace.books.tables.numbers import CURRENCY_CODES

# Each concept, or several joined by "+", with the words that mean it. Plurals in -s are found by rule.
_WORDS = {
    "date": "date dt dated day datum fecha data dato dia tag jour paivamaara pvm timestamp datetime "
    "when asof datuma",
    "period": "period week month quarter qtr mois periode periodo monat quartal mes mese maand trimestre",
    "year": "year yr fy fiscal jahr annee ano anno jaar exercice ejercicio esercizio",
    "time": "time heure zeit hora ora tijd",
    "posting": "posting post posted booking booked book effective accounting comptable comptabilisation "
    "buchung buchungs buch contable contabile registrazione boeking boek bokforing bokford bogforing "
    "bokforings ksiegowania pstng accounted zauctovani zauctovana",
    "transaction": "transaction txn trans tran trx tx trn operation movement umsatz operacion operazione "
    "transactie mutatie movimiento movimento mouvement transaktion transaksjon transakcji "
    "operacji activity transakce tranzakcio "
    "op",
    "entry": "entry je jv voucher vch vchr ecriture asiento lancamento verifikation verifikat ver bilag "
    "boekstuk poliza tosite move",
    "journal": "journal jnl jrnl jrn diario dagboek giornale daybook",
    "document": "document doc beleg piece documento dokument dokumentu",
    "source": "source src origin quelle herkunft origen origine",
    "batch": "batch lot stapel",
    "line": "line row item ligne zeile position pos linea riga regel split",
    "number": "no number num nbr nr id identifier code cd key numero nummer codigo codice kod kode n numer",
    "name": "name title nom nombre nome naam navn namn nazwa intitule bezeichnung denominazione nm "
    "nazev neve beschriftung kontenbeschriftung",
    "account": "account acct acc acnt compte cpte konto kto cuenta conto conta rekening tili konta "
    "rachunek ucet uctu",
    "account+ledger": "gl nominal sachkonto grootboek grootboekrekening subcuenta coa",
    "account+bank": "iban bban",
    "ledger": "ledger general hauptbuch natural main",
    "bank": "bank banque banco banca bancaire statement stmt own our checking",
    "counter": "counter contra offset offsetting opposite other corresponding gegen tegen contrepartie "
    "contrapartida contropartita mot protiuctu protiucet",
    "amount": "amount amt amnt sum betrag montant importe importo bedrag belopp belob belop kwota "
    "summa somme "
    "monto montante castka suma osszeg osszege tutar",
    "value": "value val valeur valor valore wert waarde",
    "value+date": "wertstellung rentedatum",
    "valuta": "valuta",
    "total": "total gross totale totaal brutto gesamt ttc",
    "total+original": "original ursprungs",
    "net": "net netto signed",
    "debit": "debit dr debited soll debe dare debet debito addebiti addebito belastung "
    "lastschrift cargo winien wn",
    "credit": "credit cr credited haben haber avere kredit credito accrediti accredito gutschrift abono",
    "debit+credit": "dc drcr crdr sens",
    "in": "in deposit deposited inflow incoming lodgement eingang einnahmen einzahlung entree "
    "entrate ingreso deposito versamenti "
    "entrada bij inn insattning addition increase recette",
    "out": "out withdrawal withdrawn outflow outgoing spent disbursement ausgang ausgaben auszahlung sortie "
    "uscite salida saida af ut uttag subtraction decrease depense retiro retrait egreso saque prelievi",
    "balance": "balance bal saldo solde kontostand running zustatek egyenleg",
    "open": "open outstanding remaining unpaid offen restant pendiente overdue",
    "currency": "currency ccy curr cur devise wahrung waehrung moneda divisa moeda munt waluta mena "
    "devizanem",
    "local": "local base home functional lcy lc lcurr company haus",
    "foreign": "foreign fx fcy fc fremd orig",
    "company": "co coy cocd entity bukrs buchungskreis firm subsidiary organisation organization societe "
    "mandant",
    "tax": "tax untaxed vat gst tva mwst ust iva btw steuer",
    "rate": "rate kurs taux quantity qty price terms limit days age budget variance",
    "rate+percent": "percent pct",
    "rate+fee": "fee gebuhr gebuehr gebuhren frais comision poplatek",
    "rate+discount": "discount escompte",
    "type": "type typ kind class tipo art soort nature classification subtype tipusa",
    "type+category": "category kategorie categorie categoria",
    "expense": "expense expenditure spend",
    "card": "card karte carte tarjeta",
    "card+name": "cardholder cardmember",
    "place": "city town country zip postcode address",
    "branch": "branch institution sortcode bsb",
    "void": "void voided deleted cancelled canceled",
    "target": "target destination",
    "side": "indicator ind flag sign side direction kennzeichen",
    "text": "description descriptor desc descr memo narrative narration detail particulars text comment "
    "note remark explanation purpose libelle lib beschreibung verwendungszweck concepto descripcion "
    "descrizione causale omschrijving mededelingen descricao historico tekst beskrivning beskrivelse opis "
    "tytul message information info communication label paaiskinimai",
    "reference": "reference ref referenz referencia riferimento referentie kenmerk",
    "cheque": "check cheque chq chk scheck slip",
    "party": "party counterparty partner contact tiers tercero relatie controparte contraparte kontrahent "
    "motpart aux auxiliaire subledger trading gegenpartei tegenpartij cpty zahlungsbeteiligter",
    "customer": "customer cust client debtor buyer kunde kunden debitor cliente klant debiteur kund tenant "
    "patient member billed sold",
    "vendor": "vendor vend supplier creditor lieferant lieferanten kreditor fournisseur proveedor fornitore "
    "fornecedor leverancier crediteur leverantor",
    "employee": "employee staff",
    "payee": "payee beneficiary recipient empfanger empfaenger begunstigter beguenstigter "
    "beneficiaire beneficiario begunstigde mottagare gavejas",
    "payee+merchant": "merchant retailer handelaar handler commercant",
    "payer": "payer payor remitter sender originator depositor auftraggeber zahler zahlungspflichtiger "
    "zahlungspflichtige payeur ordenante ordinante",
    "user": "user usr username userid operator clerk preparer poster author creator benutzer "
    "erfasser bearbeiter "
    "utilisateur usuario utente gebruiker cashier bookkeeper who login sachbearbeiter",
    "by": "by par von por door",
    "to": "to against",
    "from": "from",
    "entered": "entered created recorded prepared input keyed captured saisie saisi erfasst erfassung "
    "creation processed handled",
    "changed": "modified updated approved approver changed edited reviewed valid validation last reversal",
    "planned": "planned expected estimated promised predicted scheduled baseline",
    "opening": "opening beginning begin anfang previous prior initial eroffnung",
    "closing": "closing ending end final ytd schluss cumulative",
    "adjustment": "adjustment adj writeoff",
    "invoice": "invoice inv invoiced bill billing facture rechnung factura fattura factuur fatura faktura "
    "faktury charge sale",
    "issue": "issue issued raised emission emision emissione",
    "due": "due maturity echeance fallig faellig falligkeit faelligkeit vencimiento scadenza verval "
    "vencimento forfall forfallo forfalls",
    "payment": "payment pmt pymt pay paid paiement reglement zahlung zahl bezahlt pago pagamento betaling "
    "betaald betaal paye cobro incasso collected collection",
    "receipt": "receipt rcpt rct remit remittance recu quittung recibo ricevuta",
    "received": "received",
    "settled": "settled settlement cleared clearing closed ausgleich settle clear resolved completed",
    "applied": "applied apply applies allocated allocation application",
    "matching": "matching match matched lettrage let reconciliation reconcile",
    "state": "state symbol zustand etat estado stato toestand",
    "status": "status statut stage bucket",
    "event": "event action ereignis evenement evento",
    "step": "step seq sequence order index t schritt etape paso passo stap tick",
    "case": "case subject unit session trace actor fund series portfolio strategy ticker fonds fondo manager",
    "return": "return ret performance rendement rendite rendimento rentabilidad earnings eps profit nav ror",
}
_FILLERS = re.compile("the|of|an?|and|or|for|on|at|de[rs]?|du|la|di|full|actual|display")
_CONCEPTS: dict[str, tuple[str, ...]] = {
    word: tuple(names.split("+")) for names, words in _WORDS.items() for word in words.split()
}
# Spellings that are more than their words.
_PHRASES = {
    r"\bg\W?l\b": "gl",
    r"\ba/c\b": "account",
    r"\bj/e\b": "je",
    r"^[ds] ?[/ -] ?[ch]\b|^c ?[/ -] ?d\b|^sh$": "dc",
    r"^(cash|deposit) date$": "received date",
    r"^n/c$": "nominal",
    r"\byear\W?to\W?date\b": "ytd",
    r"\bskonto\b": "discount",  # as a word of its own, it would end "Auftragskonto"
    r"\bcard (member|holder)\b": "cardholder",
    r"^balance impact$": "posted flag",
    r"\bsort code\b": "sortcode",
    r"^is (?=\w+$)": "",
    r"\bcompany code currency\b": "local currency",
    r"\btransaction currency\b": "document currency",
    r"^(activity|concept\W*name)( name)?$": "event",
    r"\b(seq|sequence|order) id$|^case\W.*name$": "case id",
    r"^naam\W+omschrijving$": "party",
    r"\bas (of|at)\b": "date",
    r"\b(bill|sold) to\b": "customer",
    r"\b(other|counter) (party|side)\b": "counterparty",
    r"\b(against|related|split) account\b": "counter account",
    r"\baccount group\b": "account type",
    r"\binvoice partner\b": "partner",
    r"\b(paid|pay) to\b": "payee",
    r"\b(paid by|received from)\b": "payer",
    r"\bcredit (note|memo)s?\b": "credit document",
    r"\b(posted|entered|created|settled|cleared|paid|booked|issued|invoiced|closed|due) (on|at)$": r"\1 date",
    r"^(posted date|date posted)$": "posted entered date",  # often the day of keying, beside the true date
    r"(?<!paid )(?<!money )\bin (the )?(\w+ currency|[a-z]{3}\b(?<!the))": r"\2",
    r"\bin (the|which|a)\b": "",
    r"#|\bn[°º]": " no ",
}
# What run-together words such as "Buchungsdatum" or "ACCTNO" may be made of, besides longer words.
_SHORT_PARTS = {"no", "nr", "id", "dt", "gl", "by", "je", "cd"}

# Some codes are words as well, so only the commonest count in lower case.
_CURRENCY = re.compile(rf"\b(?:{CURRENCY_CODES.upper().replace(' ', '|')}|(?i:usd|eur|gbp|chf))\b")
TRIAL_BALANCE = (
    r"(?i)trial balance|summen.? und salden|saldenliste|balance (g[ée]n[ée]rale|des comptes|de comprobaci)"
)

_TOTAL = (
    "(?:sub|grand|page|report|running|sous|zwischen|gesamt|end)?[ -]?"
    "(?:totals?|totaux|totale|totaal|summe|sum|suma|summa|omslutning|gesamt|razem)"
)
# A label, in lower case, that marks a total or a balance and not a movement.
TOTAL = rf"(?:(?:^'?|[\s*]){_TOTAL}\b|^\*+ )"  # SAP marks its totals with stars
ONLY_TOTAL = rf"^\W*{_TOTAL}(?: (?:for|of|du|de) .*)?\W*$"
BALANCE = (
    r"\b(?:(?:opening|closing|beginning|ending|starting|previous|initial|final|start|end|history) balance|"
    r"likutis (?:pradžiai|pabaigai)|(?:in|ut)gående (?:saldo|balans)|balance "
    r"(?:[bc]/?[fd]|"
    r"forward|(?:brought|carried) (?:forward|down)|as (?:of|at))|"
    r"(?:brought|carried) forward|(?:net|period) (?:movement|change)|(?:anfangs|end|"
    r"schluss|begin|eind)saldo|"
    r"(?:alter|neuer) (?:saldo|kontostand)|saldovortrag|(?:ancien|nouveau) solde|solde (?:initial|final|au)|"
    r"saldo (?:inicial|anterior|final|iniziale|finale))\b"
)


def fold(text: str) -> str:
    """Drop case, accents and full-width forms."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ø", "o").replace("ł", "l"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def squash(header: str) -> str:
    """Reduce a header to its letters and digits, so that a vendor's name for it matches in any spelling."""
    return re.sub(r"[\W_]+", "", fold(header.replace("#", "no")))


@lru_cache(maxsize=4096)
def parse(header: str) -> tuple[frozenset[str], int]:
    """Give the concepts in a header, and the number of its words that mean none."""
    text = fold(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_", " ", header[:200])).strip()
    for phrase, words in _PHRASES.items():
        text = re.sub(phrase, words, text)
    if code := currency_code(header):
        text = re.sub(rf"\b{code.lower()}\b", "", text)
    found: list[tuple[str, ...]] = [("iso",)] * bool(code)
    found += [_meaning(word) for word in re.findall(r"[^\W\d]+", text) if not _FILLERS.fullmatch(word)]
    return frozenset(concept for meaning in found for concept in meaning), found.count(())


def currency_code(header: str) -> str | None:
    """Give the currency that a header names beside other words, as in `Amount (EUR)`."""
    found = _CURRENCY.search(header.replace("_", " "))
    return found[0].upper() if found and len(header) > len("(EUR)") else None


def concepts(header: str) -> frozenset[str]:
    """Give the concepts in a header."""
    return parse(header)[0]


@lru_cache(maxsize=4096)
def _meaning(word: str) -> tuple[str, ...]:
    if known := _CONCEPTS.get(word) or (len(word) > 3 and _CONCEPTS.get(word.removesuffix("s"))):
        return known
    for cut in range(min(len(word) - 2, 20), 1, -1):
        start, rest = word[:cut], word[cut:]
        if all(len(part) > 2 or part in _SHORT_PARTS for part in (start, rest)):
            first = _CONCEPTS.get(start) or _CONCEPTS.get(start.removesuffix("s"))
            if first and (others := _meaning(rest)):
                return first + others
    # The last part of a compound says what it is, as in "Auftragskonto".
    endings = (word[cut:] for cut in range(3, len(word) - 4))
    return next(((*_CONCEPTS[ending], "compound") for ending in endings if ending in _CONCEPTS), ())
