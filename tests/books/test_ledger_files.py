"""XAF, SIE 4, IIF, QIF and split SAF-T files, and the formats that are refused by name."""

from datetime import date

import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.question import OpenQuestionError
from ledgertrace.books.structured import markup
from ledgertrace.books.syntaxes import read_own_syntaxes
from ledgertrace.errors import InputError
from tests.books.statement_files import movements, saft

XAF = """<auditfile><header><curCode>EUR</curCode></header><company><companyName>Lariks BV</companyName>
<customersSuppliers><customerSupplier><custSupID>7</custSupID><custSupName>Els</custSupName></customerSupplier>
</customersSuppliers><generalLedger><ledgerAccount><accID>0130</accID><accDesc>Debiteuren</accDesc></ledgerAccount>
</generalLedger><openingBalance><obLine><accID>0130</accID><amnt>9</amnt><amntTp>D</amntTp></obLine></openingBalance>
<transactions><linesCount>2</linesCount><totalDebit>12.50</totalDebit><totalCredit>12.50</totalCredit>
<journal><jrnID>VK</jrnID><transaction><nr>1</nr><trDt>2025-03-14</trDt>
<trLine><accID>0130</accID><amnt>12.50</amnt><amntTp>D</amntTp><custSupID>7</custSupID>
<currency><curCode>USD</curCode><curAmnt>14</curAmnt></currency></trLine>
<trLine><accID>8000</accID><amnt>12.50</amnt><amntTp>C</amntTp></trLine></transaction></journal>
<subledgers><subledger><totalDebit>1</totalDebit><sbLine><amnt>12.50</amnt></sbLine></subledger></subledgers>
</transactions></company></auditfile>"""
XAF_2 = """<auditfile><header><currencyCode>EUR</currencyCode></header><transactions>
<numberEntries>1</numberEntries><journal><journalID>VK</journalID><transaction><transactionDate>2025-03-14</transactionDate>
<line><accountID>0130</accountID><debitAmount>12,50</debitAmount></line>
<line><accountID>8000</accountID><creditAmount>12,50</creditAmount></line>
</transaction></journal></transactions></auditfile>"""
SIE = r"""#FLAGGA 0
#FNAMN "Lärk AB"
#KONTO 1510 "Kundfordringar för varor"
#OBJEKT 8 "K 1" "Åsa \"Al\" Ek"
#IB 0 1510 100
#UB 0 1510 112.50
#UB -1 1510 100
#RES 0 3010 -12.50
#VER A 1 20250314 "Faktura" 20250315 "Bo"
{
 #TRANS 1510 {1 "a}" 8 "K 1" 10 77} 12.50
 #BTRANS 3020 {} -12.50
 #RTRANS 3010 {} -12.50
 #TRANS 3010{} -12.50
}
"""
IIF = """!ACCNT\tNAME\tACCNTTYPE
ACCNT\tFirst Street\tBANK
!TRNS\tTRNSTYPE\tDATE\tACCNT\tNAME\tAMOUNT\tDOCNUM\tMEMO
!SPL\tACCNT\tAMOUNT
!ENDTRNS
TRNS\tESTIMATE\t3/13/25\tEstimates\tAlder\t9
SPL\tSales\t-9
ENDTRNS
TRNS\tCHECK\t3/14/25\tFirst Street\t"Birch, Inc"\t"-1,200.50"\t1042\t"6 inch pipe
SPL\tRent\t1200.50
ENDTRNS
"""
QIF = """!Option:AutoSwitch
!Account
NSavings
^
!Clear:AutoSwitch
!Account
NChecking
^
!Type:Bank
D3/ 1' 5
T500.00
POpening Balance
L[Checking]
^
D3/14' 5
T-1,200.50
N1042
PBirch
SRent
$-1,000.00
SFees
$-200.50
^
D3/15' 5
T-20
L[Savings]
^
!Type:Memorized
T-99.00
PBirch
^
"""


@pytest.fixture
def read(tmp_path):
    def read_texts(*texts, encoding="utf-8", engagement=None):
        paths = {f"file {n}": tmp_path / str(n) for n in range(len(texts))}
        for path, text in zip(paths.values(), texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return read_own_syntaxes(paths, engagement or Engagement())

    return read_texts


def outcomes(reading):
    return {check.outcome for check in reading.source.checks}


@pytest.mark.parametrize("text", [XAF, XAF_2], ids=["3", "2"])
def test_xaf(read, text):
    (reading,) = read(text)
    assert reading.records.select("date", "entry_type", "account", "amount", "currency").rows() == [
        (date(2025, 3, 14), "VK", "0130", 125_000, "EUR"),
        (date(2025, 3, 14), "VK", "8000", -125_000, "EUR"),
    ]
    assert outcomes(reading) == {"agrees"}


def test_xaf_names_and_totals(read):
    (reading,) = read(XAF.replace("<linesCount>2", "<linesCount>3"))
    assert reading.records.select("company", "account_name", "party", "party_code").row(0) == (
        "Lariks BV",
        "Debiteuren",
        "Els",
        "7",
    )
    assert outcomes(reading) == {"gap"}


@pytest.mark.parametrize("encoding", ["cp437", "utf-8", "utf-8-sig"])
def test_sie(read, encoding):
    (reading,) = read(SIE.replace("\n", "\r\n"), encoding=encoding)
    assert reading.records.select("line", "account_name", "amount", "party", "reference", "user").rows() == [
        (11, "Kundfordringar för varor", 125_000, 'Åsa "Al" Ek', "77", "Bo"),
        (14, None, -125_000, None, None, "Bo"),
    ]
    assert [rows.lines for rows in reading.source.left_out] == [[12], [13]]
    assert outcomes(reading) == {"agrees"}
    assert outcomes(read(SIE.replace("112.50", "113.50"))[0]) == {"gap"}


def test_iif(read):
    (reading,) = read(IIF)
    assert reading.records.select(
        "date", "account_class", "amount", "party", "cheque", "entry_type"
    ).rows() == [
        (date(2025, 3, 14), "cash", -12_005_000, "Birch, Inc", "1042", "CHECK"),
        (date(2025, 3, 14), None, 12_005_000, "Birch, Inc", "1042", "CHECK"),
    ]
    assert reading.source.left_out[0].lines == [6, 7]


def test_qif(read):
    (reading,) = read(QIF)
    assert reading.records.select("line", "account", "date", "amount", "party", "cheque").rows() == [
        (15, "Checking", date(2005, 3, 14), -12_005_000, "Birch", "1042"),
        (24, "Checking", date(2005, 3, 15), -200_000, "Savings", None),
    ]
    assert sorted(rows.lines for rows in reading.source.left_out) == [[10], [29]]


def test_a_qif_card_with_positive_charges_and_decimal_commas(read):
    text = "!Type:CCard\nD14.03.2025\nT1.200,50\nPBirch\n^\nD15.03.2025\nT-300\nPPayment, thank you\n^\n"
    assert read(text)[0].records["amount"].to_list() == [-12_005_000, 3_000_000]


def test_an_open_date_order_is_a_question(read):
    text = "!Type:Bank\nD03/04/2025\nT1\n^\n"
    with pytest.raises(OpenQuestionError) as asked:
        read(text)
    (reading,) = read(text, engagement=asked.value.answered(Engagement(), "day-first"))
    assert reading.records["date"].to_list() == [date(2025, 4, 3)]


def test_the_parts_of_a_saft_export_share_their_names(read):
    rows = movements(0, 3)
    head, _, rest = saft(rows).partition("<MasterFiles>")
    lists, _, entries = rest.partition("</MasterFiles>")
    _, second = read(f"{head}<MasterFiles>{lists}</MasterFiles></AuditFile>", head + entries)
    assert second.records.select("party", "party_code").drop_nulls().rows() == [
        (row[2], f"K{n}") for n, row in enumerate(rows)
    ]


REFUSED = {
    "line 14: the file is cut short": SIE[:-2],
    "line 16: the file is cut short": "#FLAGGA 0\n#KSUMMA" + SIE[9:],
    "types 1 to 3": SIE[: SIE.index("#VER")],
    "last transaction has no ENDTRNS": IIF[: IIF.rindex("SPL")],
    "lists but no posted transactions": IIF[: IIF.index("!TRNS")],
    "'1,20.50' is not an amount": IIF.replace("\t1200.50", "\t1,20.50"),
    "does not end with": QIF[:-2],
    "two transactions run together": QIF.replace("^\nD3/15", "D3/15"),
    "is not a .*-first date": QIF.replace("3/15", "15/3"),
    "trades in securities": QIF.replace("Type:Bank", "Type:Invst"),
    "line 2: it is longer than the limit": "#FLAGGA 0\n" + "x" * 100_001,
    "line 3: it is longer than the limit": "01,B,U,250101,0800,1,,,2/\n02,U,B,1,250102,,USD,2/\n03,7/\n"
    + "88,010,1,,/\n" * 20_000,
    "Polish JPK": '<?xml version="1.0"?>\n<!-- x -->\n<tns:JPK xmlns:tns="x"></tns:JPK>',
    "FEC in its XML form": "<comptabilite><exercice/></comptabilite>",
    "payment order": "<Document><CstmrCdtTrfInitn/></Document>",
    "root element <ledger>": "<ledger><row>1</row></ledger>",
    "Belgian CODA": "0000014032572505" + " " * 112,
    "plain-text accounting": "; books\n2025-03-14 * Rent, March\n".replace(",", "")
    + "  Expenses:Rent  5\n  Assets:Bank\n",
    "JSON": '[{"date": "2025-03-14"}]',
    "scanned image": b"\xff\xd8\xff\xe0\0\x10JFIF",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals(read, cause):
    with pytest.raises(InputError, match=cause):
        read(REFUSED[cause])


@pytest.mark.parametrize("limit", ["MAX_TOKEN_BYTES", "MAX_ELEMENTS"])
def test_xml_limits(read, monkeypatch, limit):
    monkeypatch.setattr(markup, limit, 1_000)
    with pytest.raises(InputError, match="the limit of"):
        read(XAF.replace("<nr>1</nr>", "<a/>" * 3_000 + f"<desc>{'x' * 20_000}</desc>"))


@pytest.mark.parametrize(
    "text",
    [
        "<html><table></table></html>",
        '<?xml version="1.0"?><Workbook></Workbook>',
        "<date>,<amount>\n",
        "#,Date\n1,2",
    ],
)
def test_tables_are_left_to_their_reader(read, text):
    assert read(text) == []
