"""Who a statement line names, and its cheque."""

import polars as pl

from ledgertrace.books.descriptions import cheque_number, counterparties

PARTIES = {
    "ACH DEBIT ALDER FOODS LLC 240113 PPD ID: 99812": "ALDER FOODS LLC",
    "Direct Debit to First Credit Union REF 8812-A": "First Credit Union",
    "ACH DEBIT Credit Suisse": "Credit Suisse",
    "ACH CREDIT Online Systems": "Online Systems",
    "WIRE CREDIT Interest Media": "Interest Media",
    "WIRE IN ORIG: ALDER GROUP TRN 397609263": "ALDER GROUP",
    "CHAPS ALDER ENTERPRISES F/824034251": "ALDER ENTERPRISES",
    "DEPOSIT Ana Diaz": "Ana Diaz",
    "CHECK 12 Card Factory": "Card Factory",
    "CHECK 4410 Birch, Cole & Co": "Birch, Cole & Co",
    "BILL PAYMENT DEBIT Elm Power": "Elm Power",
    "RETURNED ITEM DEBIT Elm Power": "Elm Power",
    "RETURNED DEPOSITED ITEM Elm Power": "Elm Power",
    "CARD PAYMENT TO 3M STORE ON 12 JAN 2024": "3M STORE",
    "VIR SEPA RECU Dupont-Martin 12/01": "Dupont-Martin",
    "Customer Works Inc - INV-20031": "Customer Works Inc",
    "ORIG CO NAME:ALDER FOODS      ORIG ID:123456 DESC DATE:240113 CO ENTRY DESCR:PAY SEC:CCD": "ALDER FOODS",
    "ALDER FOODS DES:PAYMENTS ID:8812 INDN:OUR FIRM CO ID:12345 CCD": "ALDER FOODS",
    "WIRE TYPE:WIRE IN DATE: 240113 TIME:0912 ET TRN:2024011 ORIG:ELM POWER ID:00912": "ELM POWER",
    "WIRE TYPE:WIRE OUT DATE:240113 TRN:2024011 BNF:ELM POWER ID:00912 BNF BK:HARBOR": "ELM POWER",
    "FEDWIRE CREDIT VIA: HARBOR BANK/0210 B/O: ELM POWER REF: X": "ELM POWER",
    "/TRTP/SEPA OVERBOEKING/IBAN/NL00TEST0001/NAME/Elm Power/REMI/1234": "Elm Power",
    "PURCHASE AUTHORIZED ON 01/12 CEDAR TOOLS 555-0100 TX S3840 CARD 1234": "CEDAR TOOLS",
    "Zelle payment from Ana Diaz 1928374": "Ana Diaz",
    "SQ *DUNMORE CAFE": "DUNMORE CAFE",
    "PAYPAL *CEDARTOOLS": "CEDARTOOLS",
    "BIRCH RENTALS          YORK      GBR": "BIRCH RENTALS",
    "ELECTRONIC DEPOSIT - 3392 ALDER INC DDEPOSIT 123456": "ALDER INC",
    "ACH CREDIT Tenant 1042": "Tenant 1042",
    "ONLINE TRANSFER TO FNB-1001 REF 5521": "FNB-1001",
    "TRANSFER FROM HARBOR CHECKING": "Harbor Checking",
    "Online Transfer to CHK ...1001 transaction#: 99": "FNB-1001",
    "TRANSFER FROM CSB-2002": "CSB-2002",
    **dict.fromkeys(["CHECK 6950", "MOBILE DEPOSIT", "MONTHLY SERVICE FEE", "INTEREST EARNED", "DEPOSIT"]),
    **dict.fromkeys(["LINE OF CREDIT", "PAYMENT - THANK YOU", "Check Paid #558", "WIRE FEE", "TRANSFER IN"]),
}


def test_the_counterparty_is_what_a_description_leaves():
    found = counterparties(pl.Series(list(PARTIES)), ["FNB-1001", "Harbor Checking"])
    assert dict(zip(PARTIES, found, strict=True)) == PARTIES


def test_cheque_numbers():
    cases = {"CHECK 1234": "1234", "Check Paid #558": "558", "CHQ NO. 000871 Alder": "000871"}
    cases |= dict.fromkeys(["CHECKCARD 0112 ALDER", "CHECK 01/12", "TRANSFER TO CHK 4410"])
    found = pl.select(cheque_number(pl.lit(pl.Series(list(cases))))).to_series()
    assert found.to_list() == list(cases.values())
