"""Reworded and translated headers give the same records. Each case is `Header=content`, column by column."""

import random

import polars as pl
import pytest

from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.tables import read_table
from tests.books.tables import books
from tests.books.tables.books import assert_same, assert_same_entries, minus, money, plus, read

CONTENTS = {
    "amount": lambda row: money(row["amount"]),
    "reversed": lambda row: money(-row["amount"]),
    "size": lambda row: money(abs(row["amount"])),
    "plus": plus,
    "minus": minus,
    "plus0": lambda row: plus(row) or "0.00",
    "minus0": lambda row: minus(row) or "0.00",
    "negative": lambda row: money(row["amount"]) if row["amount"] < 0 else "",
    "payments": lambda row: minus(row) * (row["type"] == "payment"),
    "credits": lambda row: minus(row) * (row["type"] == "credit"),
    "balance": lambda row: money(row["balance"]),
    "customer": lambda row: row["party"] * (row["party"] < "M"),
    "vendor": lambda row: row["party"] * (row["party"] >= "M"),
    "payer": lambda row: row["party"] if row["amount"] > 0 else "Ourselves",
    "payee": lambda row: row["party"] if row["amount"] < 0 else "Ourselves",
    "described": lambda row: f"{row['memo']} {row['party']} REF {abs(row['amount'])} {row['date']:%d/%m}",
    "code": lambda row: f"C{len(row['party'])}",
    "own": lambda row: row["reference"] if row["type"] == "invoice" else row["receipt"] or "CM-77",
    "applied": lambda row: row["reference"] * (row["type"] != "invoice"),
    "other": lambda _: "North",
    "later": lambda row: row["date"].replace(day=28),
    "figure": lambda _: "12.50",
}


def cell(row, content, number):
    if "/" in content:  # the words for each type, or for each sign
        words = content.split("/")
        return words[["invoice", "payment", "credit"].index(row["type"]) if words[2:] else row["amount"] < 0]
    return number if content == "line" else CONTENTS[content](row) if content in CONTENTS else row[content]


def written(rows, case):
    headers, contents = zip(*(column.rsplit("=", 1) for column in case.split("; ")), strict=True)
    table = [headers, *([cell(row, content, n) for content in contents] for n, row in enumerate(rows, 1))]
    return table, set(contents)


def check(folder, kind, rows, case):
    table, contents = written(rows, case)
    reading = read(folder, table)
    assert reading.source.kind == kind
    contents |= {"party"} if contents & {"customer", "payee", "described"} else set()
    contents |= {"reference", "receipt"} if "applied" in contents else set()
    contents |= {"type"} if "credits" in contents or any(c.count("/") == 2 for c in contents) else set()
    assert_same(reading, rows, *sorted(contents & rows[0].keys() - {"date", "amount", "balance"} - {"memo"}))
    settings = {"kind": kind, "columns": reading.source.columns, "date_order": reading.source.date_order}
    assert read(folder, table, **settings).records.equals(reading.records)
    return reading


JOURNALS = [
    "JE #=entry; Posting Date=date; GL Code=account; GL Description=account_name; Payee=party; "
    "Narrative=memo; Dr=plus; Cr=minus; Posted By=user",
    "Voucher=entry; Txn Date=date; Acct=account; Acct Title=account_name; Customer=customer; "
    "Vendor=vendor; Amount=size; Dr/Cr=Dr/Cr",
    "Doc No=entry; Entered On=later; Effective Date=date; Account No.=account; Account=account_name; "
    "Vendor/Customer=party; Amount (USD)=amount; Ref=reference",
    "Line=line; Journal=entry; Date=date; Nominal=account; Nominal Name=account_name; Contact=party; "
    "Debit (£)=plus0; Credit (£)=minus0; VAT=figure",
    "journal_id=entry; gl_date=date; gl_account=account; gl_account_name=account_name; "
    "counterparty=party; signed_amount=amount; created_by=user",
    "TXNID=entry; TXNDATE=date; ACCTNO=account; ACCTNAME=account_name; PARTYNAME=party; AMT=size; "
    "DC=D/C; USERID=user",
    "Transaction ID=entry; Date=date; Account=account; Name=party; Type=Debit/Credit; Value=size; "
    "Department Name=other",
    "Entry No=line; Document=reference; Date=date; Account=account; Debit=plus; Credit=negative; "
    "Running Balance=figure",
    "Date=date; Account=account; Description=memo; Trading Partner=party; Amount=amount",
    "Number of the journal entry=entry; Date on which the entry was posted=date; General ledger "
    "account number=account; Name of the account=account_name; Name of the customer or "
    "supplier=party; Description of the transaction=memo; Amount debited (in USD)=plus; Amount "
    "credited (in USD)=minus; User who entered the journal=user",
    "Batch=other; Jnl No=entry; Period=other; Post Date=date; Ledger Account=account; Offset "
    "Account=code; Entity Name=party; Debits=plus; Credits=minus; Prepared By=user; Approved By=other",
    "Trans No=entry; Date=date; A/C=account; A/C Name=account_name; Entity=party; Foreign "
    "Amount=figure; Base Amount=amount; Operator=user",
    "Ref No=reference; Date=date; G/L Acct=account; Customer ID=code; Customer Name=party; "
    "Debit/Credit=amount",
    "Belegnummer=entry; Buchungsdatum=date; Sachkonto=account; Kontobezeichnung=account_name; "
    "Geschäftspartner=party; Buchungstext=memo; Soll=plus; Haben=minus; Benutzer=user",
    "Beleg=entry; Datum=date; Konto=account; Gegenkonto=code; Betrag=size; S/H=S/H",
    "N° écriture=entry; Date comptable=date; Compte=account; Libellé du compte=account_name; "
    "Tiers=party; Libellé=memo; Débit=plus; Crédit=minus",
    "Asiento=entry; Fecha=date; Cuenta=account; Nombre de cuenta=account_name; Tercero=party; "
    "Concepto=memo; Debe=plus; Haber=minus; Usuario=user",
    "Numero registrazione=entry; Data=date; Conto=account; Descrizione conto=account_name; "
    "Controparte=party; Dare=plus; Avere=minus",
    "Boekstuknummer=entry; Boekdatum=date; Grootboekrekening=account; Relatie=party; "
    "Omschrijving=memo; Debet=plus; Credit=minus",
    "Verifikation=entry; Bokföringsdatum=date; Konto=account; Kontonamn=account_name; Debet=plus; "
    "Kredit=minus",
]
RECEIVABLES = [
    "Txn Date=date; Txn Type=INV/PMT/CM; Client=party; Doc No=own; Applied To=applied; Amount=size; "
    "Posted By=user",
    "Posting Date=date; Document Type=Sales Invoice/Cash Receipt/Credit Note; Debtor=party; Invoice "
    "#=reference; Due=due; Value=amount; Deposit Ref=receipt; Clerk=user",
    "Date=date; Kind=Charge/Receipt/Adjustment; Account=party; Invoice Ref=reference; Amount=amount; "
    "Check No=receipt",
    "Date=date; Customer=party; Invoice=reference; Debit=plus; Credit=minus; Balance=figure",
    "Date=date; Customer=party; Invoice=reference; Amount=amount; Payment ID=receipt",
    "Date=date; Customer No=code; Customer Name=party; Type=Invoice/Payment/Credit; "
    "Reference=reference; Amount=reversed",
    "Date=date; Name=party; Activity=Invoice/Payment received/Write-off; Number=reference; "
    "Amount=size; Cleared On=later",
    "Date=date; Client=party; Invoice No=reference; Invoiced=plus; Payments=payments; Credits=credits",
    "Date=date; Debtor=party; Inv No=reference; Amount=size; Dr/Cr=DR/CR",
    "Date=date; Customer=party; Description=Invoice 12/Payment - thank you/Credit note; Amount=size",
    "trans_date=date; trans_type=I/P/C; cust_name=party; inv_num=reference; due_dt=due; "
    "trans_amt=size; remittance_no=receipt; user_id=user",
    "Date of the transaction=date; Type of transaction=Invoice/Payment/Credit Memo; Name of the "
    "customer=party; Invoice number the row relates to=reference; Date the invoice falls due=due; "
    "Amount of the invoice or payment=amount; Number of the receipt=receipt; Entered into the system by=user",
    "Doc Date=date; Doc Type=RV/DZ/DG; Bill To=party; Apply To Invoice=reference; Gross "
    "Amount=amount; Open Amount=figure; Tax Amount=figure",
    "Date=date; Entry Type=Bill/Cash/Allowance; Account Name=party; Bill No=reference; Amount=size; "
    "Receipt=receipt",
    "Belegdatum=date; Belegart=Rechnung/Zahlung/Gutschrift; Kunde=party; Rechnungsnummer=reference; "
    "Fälligkeit=due; Betrag=size",
    "Date=date; Nature=Facture/Règlement/Avoir; Client=party; N° facture=reference; Échéance=due; "
    "Montant=amount",
    "Invoice Date=later; Date=date; Type=Sale/Receipt/ADJ; Customer=party; Amount=size",
    "Fecha=date; Tipo=Factura/Cobro/Abono; Cliente=party; Factura=reference; Importe=size",
]
BANKS = [
    "Bank Account=account; Posted=date; Details=memo; Payee=party; Paid In=plus; Paid Out=minus; "
    "Balance=balance",
    "Acct No=account; Value Date=date; Narrative=memo; Other Party=party; Withdrawals=minus; Deposits=plus",
    "IBAN=account; Booking Date=date; Value Date=later; Beneficiary=party; Amount=size; Dr/Cr=CR/DR",
    "Account=account; Cleared On=date; Name=party; Debit=minus0; Credit=plus0",
    "Account=account; Date=date; Name=party; Debit=plus; Credit=minus; Balance=balance",
    "Transaction ID=line; Account Number=account; Transaction Date=date; Transaction "
    "Type=Deposit/Withdrawal; Payer/Payee=party; Amount=size",
    "account_id=account; date=date; type=PRIJEM/VYDAJ; amount=size; balance=balance",
    "Account=account; Date=date; Payer=payer; Payee=payee; Amount In=plus; Amount Out=minus",
    "Account=account; Date=date; Description=described; Money in (GBP)=plus; Money out (GBP)=negative",
    "Account=account; Date=date; To/From=party; Direction=IN/OUT; Amount=size",
    "Account=account; Date=date; Customer/Vendor=party; Memo=memo; Receipts=plus; Payments=minus; "
    "Running Balance=balance",
    "Own account number=account; Date the bank posted the item=date; Description shown on the "
    "statement=memo; Name of the other party=party; Amount in account currency=amount",
    "Auftragskonto=account; Buchungstag=date; Valuta=later; Begünstigter/Zahlungspflichtiger=party; "
    "Verwendungszweck=memo; Umsatz=amount",
    "Datum=date; Naam / Omschrijving=party; Rekening=account; Af Bij=Bij/Af; Bedrag (EUR)=size; "
    "Mededelingen=memo",
    "Compte=account; Date opération=date; Date de valeur=later; Libellé=described; Débit=minus; Crédit=plus",
    "Account=account; Date=date; Type=other; Flow=Money in/Money out; Payee=party; Amount=size",
    "Conto=account; Data contabile=date; Data valuta=later; Descrizione=memo; Entrate=plus; Uscite=minus",
]


@pytest.mark.parametrize("case", JOURNALS)
def test_journal_headers(tmp_path, case):
    lines = books.journal()
    assert_same_entries(check(tmp_path, "journal", lines, case), lines)


@pytest.mark.parametrize("case", RECEIVABLES)
def test_receivables_headers(tmp_path, case):
    check(tmp_path, "receivables", books.receivables(), case)


@pytest.mark.parametrize("case", BANKS)
def test_bank_headers(tmp_path, case):
    check(tmp_path, "bank", books.bank(), case)


@pytest.mark.parametrize(
    ("kind", "case"), [("journal", JOURNALS[8]), ("receivables", RECEIVABLES[0]), ("bank", BANKS[6])]
)
def test_order_of_rows_and_columns_changes_nothing(tmp_path, kind, case):
    rows = getattr(books, kind)(seed=3)
    random.Random(0).shuffle(rows)
    reading = check(tmp_path, kind, rows, "; ".join(reversed(case.split("; "))))
    if kind == "journal":
        assert_same_entries(reading, rows)


@pytest.mark.parametrize(
    "headers",
    [
        ("Client", "Doc No", "Issued", "Due", "Total", "Cleared On"),
        ("customerID", "invoiceNumber", "InvoiceDate", "DueDate", "InvoiceAmount", "SettledDate"),
        ("Debtor", "Invoice", "Date", "Payment Due", "Amount", "Paid"),
        ("Name", "Bill No", "Billed On", "Due Date", "Amount Billed", "Payment Date"),
        ("Customer", "Invoice #", "Invoice Date", "Due Date", "Amount Due", "Date Received"),
        ("Kunde", "Rechnung", "Rechnungsdatum", "Fällig am", "Rechnungsbetrag", "Bezahlt am"),
    ],
)
def test_a_listing_gives_an_invoice_and_its_payment_on_one_line(tmp_path, headers):
    rows = [row for row in books.receivables() if row["type"] != "credit"]
    paid = {row["reference"]: row["date"] for row in rows if row["type"] == "payment"}
    unpaid = ["9999-12-31", "", "Open"]
    table = [
        [
            row["party"],
            row["reference"],
            row["date"],
            row["due"],
            plus(row),
            paid.get(row["reference"], unpaid[n % 3]),
        ]
        for n, row in enumerate(row for row in rows if row["type"] == "invoice")
    ]
    reading = read(tmp_path, [headers, *table])
    assert_same(reading, rows, "party", "reference", "type", "due")
    assert reading.source.records == reading.records["line"].n_unique() == len(table)


def test_an_invoice_listed_once_for_each_part_payment_counts_once(tmp_path):
    text = "Customer,Invoice,Invoice Date,Invoice Amount,Date Paid,Amount Paid\n"
    text += "A,17,2024-01-05,90.50,2024-02-01,40.00\nA,17,2024-01-05,90.50,2024-03-01,50.50\n"
    assert read(tmp_path, text).records["amount"].to_list() == [905_000, -400_000, -505_000]


def test_a_row_with_both_accounts_gives_two_lines(tmp_path):
    reading = read(tmp_path, "Date,Debit Account,Credit Account,Amount\n2024-01-05,0110,4000,9.50\n")
    assert reading.records.select("account", "amount", "entry_id").rows() == [
        ("0110", 95_000, 0),
        ("4000", -95_000, 0),
    ]


def test_an_account_that_is_swept_to_zero_each_day_is_not_a_journal(tmp_path):
    rows = [row | {"amount": row["amount"] * sign} for row in books.bank(count=20) for sign in (1, -1)]
    check(tmp_path, "bank", rows, "Account=account; Date=date; Name=party; Amount=amount")


def test_settings_replace_guesses(tmp_path):
    table, _ = written(books.journal(), "A=date; B=account; C=plus; D=minus; Name=other; Wer=party")
    columns = {"date": "A", "account": "B", "debit": "C", "credit": "D", "party": "Wer"}
    assert_same(read(tmp_path, table, columns=columns), books.journal(), "account", "party")
    assert read(tmp_path, table, columns=columns | {"party": ""}).records["party"].count() == 0


def test_a_typed_frame_reads_like_its_file():
    lines = books.journal()
    frame = pl.DataFrame(lines).with_columns(
        pl.col("amount") / 100,
        pl.col("date").cast(pl.Datetime),
        pl.col("entry").cast(pl.Float64),
        tags=[1, 2],
    )
    (reading,) = read_table(frame, "frame", FileSettings())
    assert_same(reading, lines, "entry", "account", "account_name", "party", "memo", "user", "reference")
    assert reading.records["line"][0] == 2
