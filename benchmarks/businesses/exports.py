"""The CSV files that a client sends: a journal, a receivables ledger, bank statements."""

import csv
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from .books import Books, Item, Number
from .names import bank_spelling, misspell, words

Table = list[tuple[list[str], bool]]  # The header, then each row, with whether it belongs to the fraud.

DATES = ["%Y-%m-%d", "%d-%b-%Y", "%d %b %Y", "%Y/%m/%d", "%b %d, %Y"]
JOURNALS = [
    "id=Entry No, day=Date, kind=Type, ref=Num, code=Account No, account=Account, party=Name, memo=Memo, "
    "debit=Debit, credit=Credit, user=Entered By",
    "day=Posting Date, id=Journal ID, code=GL Code, account=GL Name, amount=Amount, party=Customer/Vendor, "
    "ref=Document No, applies=Applies To, memo=Description, kind=Source, user=User ID",
    "id=Trans #, kind=Transaction Type, day=Date, ref=Reference, party=Contact, memo=Details, "
    "both=Account, debit=Dr, credit=Cr",
    "id=Voucher, day=Effective Date, code=Account Code, account=Account Name, party=Counterparty, "
    "memo=Narrative, ref=Ref, applies=Invoice No, debit=Debit Amount, credit=Credit Amount, user=Posted By",
]
RECEIVABLES = [
    "day=Date, party=Customer, kind=Type, ref=Reference, applies=Invoice No, amount=Amount, user=Entered By",
    "party=Customer Name, day=Transaction Date, kind=Document Type, ref=Document No, applies=Applies To, "
    "debit=Debit, credit=Credit, memo=Description",
]
STATEMENTS = [
    "day=Date, text=Description, amount=Amount, balance=Balance",
    "day=Posted Date, text=Details, ref=Check Number, out=Withdrawals, in=Deposits, balance=Running Balance",
    "day=Transaction Date, text=Narrative, out=Debit, in=Credit, balance=Balance",
]
KINDS = {
    "invoice": "Invoice, AR Invoice, Sales Invoice",
    "credit": "Credit Memo, AR Credit, Credit Note",
    "receipt": "Payment, Cash Receipt, Receipt",
    "bill": "Bill, AP Invoice, Purchase Invoice",
    "payment": "Disbursement, Cash Disbursement, Bank Payment",
    "deposit": "Deposit, Bank Deposit, Bank Receipt",
    "transfer": "Transfer, Bank Transfer, Funds Transfer",
    "journal": "Journal Entry, General Journal, Manual Journal",
}
# Three banks' wording of money in, then of money out.
WORDING = {
    "ach": (
        "ACH CREDIT {p}, {p} PAYMENT CCD, ELECTRONIC DEP {p}",
        "ACH DEBIT {p}, {p} ACH PMT CCD, PREAUTH DR {p}",
    ),
    "wire": (
        "WIRE IN {p}, INCOMING WIRE ORG={p}, FEDWIRE CR {p}",
        "WIRE OUT {p}, WIRE BNF={p}, FEDWIRE DR {p}",
    ),
    "cheque": (
        "REMOTE DEP {p} CK {r}, CHECK DEPOSIT {r} {p}, DEP ITEM {p} {r}",
        "CHECK {r}, CHECK PAID {r}, CK {r} {p}",
    ),
    "cash": ("CASH DEPOSIT, BRANCH DEPOSIT CASH, CURRENCY DEP", ""),
    "batch": ("DEPOSIT, BRANCH DEPOSIT, COUNTER CREDIT", ""),
    "card": ("{p} MERCH DEP, BANKCARD SETTLE {p}, {p} NET SETLMT", "POS {p}, CARD PURCHASE {p}, DBT CRD {p}"),
    "transfer": (
        "TRANSFER FROM X{p}, ONLINE XFER CR {p}, TFR IN",
        "TRANSFER TO X{p}, ONLINE XFER DR {p}, TFR OUT",
    ),
    "sweep": ("ZBA CREDIT X{p}, SWEEP FROM {p}, AUTO TFR CR", "ZBA DEBIT X{p}, SWEEP TO {p}, AUTO TFR DR"),
    "returned": (
        "RETURN ACH {p}, RETURNED ITEM {p}, REVERSAL {p}",
        "DEP ITEM RETURNED, CHARGEBACK {r}, RTN DEP ITEM",
    ),
    "fee": ("", "SERVICE CHARGE, ACCOUNT ANALYSIS FEE, BANK FEE"),
    "nsf": ("", "NSF FEE, RETURNED ITEM FEE, UNPAID ITEM CHG"),
}


@dataclass(frozen=True)
class Case:
    """A client's files, and the truth about them.

    `truth` lists each planted scheme with its parties, and is empty for an honest business.

    >>> paths = FAMILIES["lap-split-cheques"](1).write("client")  # doctest: +SKIP
    """

    tables: dict[str, Table]
    truth: list[dict]

    @property
    def planted_lines(self) -> dict[str, list[int]]:
        """For each file, the lines that belong to the fraud. The header is line 1."""
        return {
            name: [n for n, (_, planted) in enumerate(table, 1) if planted]
            for name, table in self.tables.items()
        }

    def write(self, folder: str | Path) -> list[Path]:
        """Write the CSV files into `folder` and return their paths."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, table in self.tables.items():
            with (Path(folder) / name).open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(row for row, _ in table)
        return [Path(folder) / name for name in self.tables]


def tabulate(layout: str, records: list[dict]) -> Table:
    """Lay out records under headers given as `field=Header, ...`."""
    fields, headers = zip(*(column.split("=") for column in words(layout)), strict=True)
    return [(list(headers), False)] + [([r[f] for f in fields], r["planted"]) for r in records]


def text_of(number: Number | None) -> str:
    """A document's number, or nothing."""
    return number.text if number else ""


def ledger_records(b: Books, only: str = "") -> list[dict]:
    """Every journal line, or those of one account. A name's right spelling stays its commonest."""
    dates, money = b.rng.choice(DATES), b.rng.choice(["{:.2f}", "{:.2f}", "{:,.2f}"])
    kinds = {kind: words(names)[b.chart] for kind, names in KINDS.items()}
    lead, variants, records = Counter(), {}, []
    for serial, entry in enumerate(b.entries, b.rng.randint(1000, 50000)):
        sloppy = b.rng.random() < 0.1
        head = {"id": str(serial), "day": entry.day.strftime(dates), "kind": kinds[entry.kind]}
        head |= {"ref": text_of(entry.ref), "memo": entry.memo, "user": entry.user, "entity": entry.entity}
        for line in entry.lines:
            if only and line.account != only:
                continue
            party, size = line.party, money.format(abs(line.amount) / 100)
            if party and sloppy and lead[party] > 3:
                lead[party] -= 1
                if party not in variants:
                    variants[party] = [misspell(b.rng, party) for _ in range(2)]
                party = variants[party][serial % 2]
            else:
                lead[party] += 1
            code, name = b.accounts[line.account]
            records.append(
                head
                | {"code": str(code), "account": name, "both": f"{code} {name}", "party": party}
                | {"debit": size if line.amount >= 0 else "", "credit": size if line.amount < 0 else ""}
                | {"amount": money.format(line.amount / 100), "applies": text_of(line.applies)}
                | {"planted": line.planted}
            )
    return records


def journal(b: Books) -> dict[str, Table]:
    """The general journal. A group's has a company column."""
    layout = b.rng.choice(JOURNALS)
    if len({bank.entity for bank in b.banks.values()}) > 1:
        layout = f"entity=Company, {layout}"
    name = b.rng.choice(["journal.csv", "general_journal.csv", "gl-journal-export.csv"])
    return {name: tabulate(layout, ledger_records(b))}


def receivables(b: Books) -> dict[str, Table]:
    """The customers' ledger alone."""
    return {"receivables.csv": tabulate(b.rng.choice(RECEIVABLES), ledger_records(b, "ar"))}


def bank_rows(b: Books, key: str) -> list[Item]:
    """An account's items as the bank lists them: deposits batched, and credits first each day."""
    rows, batches = [], {}
    for item in b.items:
        if item.bank != key or item.day > b.end or not item.amount:
            continue
        if not item.batch:
            rows.append(item)
        elif deposit := batches.get((item.day, item.batch)):
            deposit.amount += item.amount
            deposit.planted |= item.planted
        else:
            rows.append(replace(item, how="cash" if b.itemised else "batch", ref=None))
            batches[item.day, item.batch] = rows[-1]
    b.rng.shuffle(rows)
    return sorted(rows, key=lambda item: (item.day, item.amount < 0))


def statements(b: Books, keys: list[str], named: bool) -> dict[str, Table]:
    """Statements of these accounts. Unless they must be `named`, some come as a bare file a month."""
    monthly, tables = not named and b.rng.random() < 0.3, {}
    for key in keys:
        bank, style, width = b.banks[key], b.rng.randrange(3), b.rng.choice([16, 18, 22])
        layout = b.rng.choice(STATEMENTS) + ("" if monthly else ", account=Account")
        dates, balance, files = b.rng.choice(DATES), 0, {}
        stem = "statement-" + bank.label.lower().replace(" ", "-")
        for item in bank_rows(b, key):
            balance += item.amount
            if item.day < b.start:
                continue
            wording = words(WORDING[item.how][item.amount < 0])[style]
            size, ref = f"{abs(item.amount) / 100:.2f}", text_of(item.ref)
            files.setdefault(f"{stem}-{item.day:%Y-%m}.csv" if monthly else f"{stem}.csv", []).append(
                {"day": item.day.strftime(dates), "account": bank.label, "planted": item.planted}
                | {"text": " ".join(wording.format(p=bank_spelling(item.party, width), r=ref).split())}
                | {"amount": f"{item.amount / 100:.2f}", "balance": f"{balance / 100:.2f}"}
                | {"in": size if item.amount > 0 else "", "out": size if item.amount < 0 else ""}
                | {"ref": ref if item.amount < 0 else ""}
            )
        tables |= {name: tabulate(layout, records) for name, records in files.items()}
    return tables
