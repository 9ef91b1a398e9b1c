"""A generated journal, written as each vendor's system exports it."""

from itertools import groupby

from tests.books.tables import books
from tests.books.tables.books import delimited, minus, money, plus


def entries(lines):
    return [list(group) for _, group in groupby(lines, key=lambda line: line["entry"])]


def sides(row):
    return [plus(row, thousands=","), minus(row, thousands=",")]


def totals(lines, symbol=""):
    return [
        symbol + money(sum(max(sign * line["amount"], 0) for line in lines), thousands=",")
        for sign in (1, -1)
    ]


def quickbooks_online(lines):
    rows = [["Journal"], ["Firm"], ["All Dates"], []]
    rows += [
        [
            "",
            "Transaction date",
            "Transaction type",
            "Num",
            "Name",
            "Memo/Description",
            "Full name",
            "Debit",
            "Credit",
        ]
    ]
    for entry in entries(lines):
        rows.append([entry[0]["entry"], *[""] * 8])
        rows += [
            [
                "",
                f"{x['date']:%m/%d/%Y}",
                "Bill",
                x["reference"],
                x["party"],
                x["memo"],
                x["account"],
                *sides(x),
            ]
            for x in entry
        ]
        rows.append([f"Total for {entry[0]['entry']}", *[""] * 6, *totals(entry, "$")])
    return delimited(
        [*rows, ["", "TOTAL", *[""] * 5, *totals(lines, "$")], [], ["Accrual Basis"]], ending="\r\n"
    )


def stepped(lines, header, first):
    rows = [["Firm"], ["Journal"], ["January 2024"], header]
    for entry in entries(lines):
        for x in entry:
            start = [first(x), "Bill", f"{x['date']:%m/%d/%Y}", x["reference"]] if x is entry[0] else [""] * 4
            rows.append([*start, x["party"], x["memo"], x["account"], *sides(x)])
        rows += [[*[""] * 7, *totals(entry)], [""] * 9]
    return [*rows, ["TOTAL", *[""] * 6, *totals(lines)]]


def quickbooks_online_old(lines):
    header = ["", "Transaction Type", "Date", "Num", "Name", "Memo/Description", "Account", "Debit", "Credit"]
    return delimited(stepped(lines, header, lambda _: ""))


def quickbooks_desktop(lines):
    header = ["Trans #", "Type", "Date", "Num", "Name", "Memo", "Account", "Debit", "Credit"]
    rows = stepped(lines, header, lambda line: line["entry"])
    return delimited([[part for cell in row for part in ("", cell)] for row in rows])  # spacer columns


def xero(lines):
    rows = [["Account Transactions"], ["Firm"], ["For the period 1 January 2024 to 31 March 2025"], []]
    rows += [["Date", "Source", "Description", "Reference", "Debit", "Credit", "Running Balance"], []]
    for account, name in books.ACCOUNTS.items():
        own = [line for line in lines if line["account"] == account]
        rows += [[f"{name} ({account})", *[""] * 6], ["Opening Balance", "", "", "", "7.00", "-", "(7.00)"]]
        rows += [
            [
                f"{x['date']:%d %b %Y}",
                "Spend Money",
                f"{x['party']} - {x['memo']}",
                x["reference"],
                *(side or "-" for side in sides(x)),
                "(1.00)",
            ]
            for x in own
        ]
        rows += [
            [f"Total {name} ({account})", "", "", "", *totals(own), ""],
            ["Closing Balance", "", "", "", "9.00", "", "9.00"],
            [],
        ]
    return delimited([*rows, ["Total", "", "", "", *totals(lines), ""]])


def netsuite(lines):
    rows = [
        [
            "Internal ID",
            "Date",
            "Type",
            "Document Number",
            "Name",
            "Account",
            "Memo",
            "Amount (Debit)",
            "Amount (Credit)",
            "Posting",
        ]
    ]
    rows += [
        [
            x["entry"],
            f"{x['date']:%m/%d/%Y}",
            "Bill",
            x["reference"],
            x["party"],
            x["account"],
            x["memo"],
            *sides(x),
            "Yes",
        ]
        for x in lines
    ]
    return delimited(
        [*rows, ["9", "01/31/2024", "Sales Order", "SO1", "- None -", "4000", "", "5.00", "", "No"]]
    )


def sage(lines):
    rows = [
        [
            "TRAN_NUMBER",
            "TYPE",
            "DATE",
            "ACCOUNT_REF",
            "NOMINAL_CODE",
            "INV_REF",
            "DELETED_FLAG",
            "AMOUNT",
            "FOREIGN_AMOUNT",
        ]
    ]
    rows += [
        [
            x["entry"],
            "SI",
            f"{x['date']:%d/%m/%Y} 00:00:00",
            x["party"],
            x["account"],
            x["reference"],
            0,
            x["amount"] / 100,
            1,
        ]
        for x in lines
    ]
    return delimited([*rows, [9, "SI", "31/01/2024 00:00:00", "A", "4000", "", 1, 5, 1]])


def business_central(lines):
    rows = [
        [
            "entryNumber",
            "postingDate",
            "documentNumber",
            "accountId",
            "accountNumber",
            "description",
            "debitAmount",
            "creditAmount",
            "lastModifiedDateTime",
        ]
    ]
    rows += [
        [
            n,
            x["date"],
            x["entry"],
            "aa-5738",
            x["account"],
            x["memo"],
            plus(x) or 0,
            minus(x) or 0,
            "2025-08-21T00:25:56.383Z",
        ]
        for n, x in enumerate(lines)
    ]
    return delimited(rows)


def aicpa(lines):
    rows = [
        [
            "Journal_ID",
            "Effective_Date",
            "GL_Account_Number",
            "Amount",
            "Amount_Credit_Debit_Indicator",
            "Document_Date",
        ]
    ]
    return delimited(
        rows
        + [
            [
                x["entry"],
                19000101,
                x["account"],
                money(abs(x["amount"])),
                "SH"[x["amount"] < 0],
                f"{x['date']:%Y%m%d}",
            ]
            for x in lines
        ]
    )


FEC = [
    "JournalCode",
    "EcritureNum",
    "EcritureDate",
    "CompteNum",
    "CompteLib",
    "CompAuxNum",
    "CompAuxLib",
    "PieceRef",
    "EcritureLib",
]


def fec_start(x, number):
    return [
        "VT",
        number,
        f"{x['date']:%Y%m%d}",
        x["account"],
        x["account_name"],
        "",
        x["party"],
        x["reference"],
        x["memo"],
    ]


def fec(lines):
    rows = [
        [*fec_start(x, x["entry"]), plus(x, mark=",") or "0,00", minus(x, mark=",") or "0,00"] for x in lines
    ]
    return delimited([[*FEC, "Debit", "Credit"], *([f"{cell:<14}" for cell in row] for row in rows)], "\t")


def fec_without_numbers(lines):
    rows = [
        [*fec_start(x, 0), money(abs(x["amount"]), ","), "+1" if x["amount"] > 0 else "-1"] for x in lines
    ]
    return delimited([[name.upper() for name in (*FEC, "Montant", "Sens")], *rows], "|")


def acdoca(lines):
    rows = [["RLDNR", "RBUKRS", "GJAHR", "BELNR", "BUDAT", "RACCT", "KUNNR", "DRCRK", "HSL", "RHCUR"]]
    for ledger in ("0L", "2L"):
        rows += [
            [
                ledger,
                "US00",
                2024,
                x["entry"],
                f"{x['date']:%d.%m.%Y}",
                x["account"],
                x["party"],
                "SH"[x["amount"] < 0],
                money(abs(x["amount"]), ",", ".") + "-" * (x["amount"] < 0),
                "EUR",
            ]
            for x in lines
        ]
    return delimited(rows, ";")


def plain_table(lines):
    return delimited(books.flat(lines))


WRITERS = {
    quickbooks_online: ("QuickBooks Online Journal", "entry party reference memo"),
    quickbooks_online_old: ("QuickBooks Online Journal", "party reference memo"),
    quickbooks_desktop: ("QuickBooks Desktop Journal", "entry party reference memo"),
    xero: ("Xero", "account_name party reference"),
    netsuite: ("NetSuite", "entry party reference memo"),
    sage: ("Sage 50", "entry party reference"),
    business_central: ("Business Central", "entry memo"),
    aicpa: ("AICPA Audit Data Standards", "entry"),
    fec: ("FEC", "entry account_name party reference memo"),
    fec_without_numbers: ("FEC", "account_name party reference memo"),
    acdoca: ("SAP ACDOCA", "entry party"),
    plain_table: ("journal table", "entry account_name party memo user"),
}
