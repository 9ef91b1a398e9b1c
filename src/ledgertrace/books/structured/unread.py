"""Formats that are recognised only so as to be refused by their name."""

import re

from ledgertrace.books.structured.fields import DamageError

_LEDGER = "Export the journal as CSV or Excel, or as SAF-T, XAF or SIE 4."
_STATEMENT = "Download the statements as CAMT.053, MT940, OFX, CSV or PDF."
_RECORDS = "Supply the ledger or the bank statements instead."
_SCAN = "Download the bank's own PDF, or the statement as CSV, OFX, CAMT or MT940."

_ROOT = re.compile(
    r"\A\s*(?:<\?[^>]*>\s*|<!--.*?-->\s*|<!DOCTYPE[^>]*>\s*)*+<(?:[\w.-]+:)?([\w.-]+)[\s/>]", re.DOTALL
)
# Web pages and Excel 2003 workbooks hold tables.
_TABLE_ROOTS = re.compile(
    r"(?i)workbook|html|head|meta|title|style|link|script|body|table|div|span|center|font|form|br|p|b|h\d|tr"
)
_XML = {
    "JPK": ("a Polish JPK audit file", _LEDGER),
    "comptabilite": ("a French FEC in its XML form", "Ask for the FEC as a text file, with tabs or bars."),
    "Sie|SieEntry": ("a Swedish SIE 5 file", "Ask for an export of type 4 (SIE 4E)."),
    "gnc-v2": ("a GnuCash book", "Export its transactions as CSV."),
    "ENVELOPE": ("a Tally XML export", "Export the Day Book as Excel."),
    "QBXML": ("a QuickBooks qbXML message", "Export the Journal report to Excel."),
    "DataSet": ("the index of a German GDPdU or GoBD export", "Name the data files that came with it."),
    "LedgerImport": ("a DATEV XML import file", "Ask for the DATEV Buchungsstapel as CSV."),
    "Polizas|Balanza|Catalogo": ("a Mexican electronic accounting file", _LEDGER),
    "xbrl": ("an XBRL report", _LEDGER),
    "defter": ("a Turkish e-Defter ledger", _LEDGER),
    "Invoice|CreditNote|CrossIndustryInvoice|FatturaElettronica|Comprobante": (
        "an electronic invoice",
        _RECORDS,
    ),
    "OFC": ("a Microsoft Money OFC file", _STATEMENT),
}
_TEXT = {
    r"[\s\S]*<(?:\w+:)?Cstmr(?:CdtTrf|DrctDbt)Initn": ("an ISO 20022 payment order (pain)", _STATEMENT),
    r"0{5}\d{9}05[ D].{100}": ("a Belgian CODA statement", _STATEMENT),
    r"(?:00\d{4}.{60,74}\r?\n)?11\d{30}[12]\d{17}": ("a Spanish Norma 43 statement", _STATEMENT),
    r"01\d{5}.{4}\d{5}[A-Z ]{3}\d.{70}\d{13}[{}A-R]": ("a French CFONB 120 statement", _STATEMENT),
    r"101[ \d]\d{9}.{10}\d{6}.{5}094101": ("a NACHA payment file", _STATEMENT),
    r"1CClientBankExchange": ("a 1C bank exchange file", _STATEMENT),
    r"\|0000\|": ("a Brazilian SPED file", _LEDGER),
    r"UNA:\+|UNB\+UNO": ("an EDIFACT message", _RECORDS),
    r"ISA\*\d\d\*": ("an X12 message", _RECORDS),
    r"\{1:F\d\d[A-Z]{6}": ("a SWIFT message other than a statement", _STATEMENT),
    r"SQLite format 3": ("an SQLite database", _LEDGER),
    r"\{\\rtf": ("a word processor's document (RTF)", _RECORDS),
    r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:': ("JSON", "Supply the records as CSV or Excel."),
    r"(?:.*\n){0,200}?\d{4}[-/]\d\d[-/]\d\d [^,\t;|\n]*\n(?: +;.*\n)* +[A-Z][a-z]+:\S": (
        "a plain-text accounting journal (Ledger, hledger or Beancount)",
        "Export it as CSV, as with `hledger print -O csv`.",
    ),
}
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF87a", b"GIF89a")


def refuse_by_name(start: bytes, head: str) -> None:
    """Refuse a file that its first bytes, or the text in them, show to be no table."""
    if start.startswith(_PICTURES):
        raise DamageError(None, "it is a scanned image or a photograph, with no text to read", _SCAN)
    root = _ROOT.match(head)
    if root and _TABLE_ROOTS.fullmatch(root[1]):
        return
    known = [found for pattern, found in _TEXT.items() if re.match(pattern, head)]
    if root:
        known += [found for pattern, found in _XML.items() if re.fullmatch(pattern, root[1])]
        if "</" in head or "<?xml" in head:
            known.append(
                (f"XML with the root element <{root[1][:40]}>", "Supply the records as CSV or Excel.")
            )
    if known:
        raise DamageError(None, f"it is {known[0][0]}, a format that is not read", known[0][1])
