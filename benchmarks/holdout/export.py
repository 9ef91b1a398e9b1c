"""Turn books into the files that a client hands over."""

import csv
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from .closing import close

JOURNAL = "Entry No,Date,Type,Doc No,Check No,Account No,Account Name,Name,Memo,Debit,Credit,User"
STATEMENT = "Account,Date,Description,Check No,Withdrawals,Deposits,Balance"
TOKEN = re.compile(r"<([A-Z]+)\d+>")


@dataclass
class Case:
    """A client's files (header first), the schemes in them, and the lines of those schemes."""

    files: dict
    truth: list
    planted_lines: dict

    def write(self, folder):
        """Write the CSV files into `folder` and return their paths."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, rows in self.files.items():
            with (Path(folder) / name).open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
        return [Path(folder) / name for name in self.files]


def sides(amount):
    """Split signed cents into a positive and a negative column."""
    text = f"{abs(amount) / 100:.2f}"
    return [text, ""] if amount >= 0 else ["", text]


def spell(rng, name):
    """Type a name as clerks do: mostly one way."""
    if not name or rng.random() > 0.08:
        return name
    head, _, tail = name.rpartition(" ")
    if tail in ("Inc", "LLC", "Co", "Corp"):
        return rng.choice((head, f"{head}, {tail}.", name.upper()))
    return rng.choice((name.upper(), f"{tail}, {head}" if name.count(" ") == 1 else name.lower()))


def numbering(b):
    """Number invoices, and receipt slips in the order in which the money was handed in."""
    tokens = [e.doc for e in b.entries if e.doc.startswith("<INV")]
    numbers = {t: f"INV-{10001 + n}" for n, t in enumerate(dict.fromkeys(tokens))}
    return numbers | {t: f"R{30001 + n}" for n, t in enumerate(sorted(b.slip_days, key=b.slip_days.get))}


def export(b, scheme=None, parties=(), supplied="all"):
    """Close the books and return a Case.

    `supplied` is "all", "journal", "statements", "operating" (that statement alone) or
    "journal+operating".
    """
    opening = close(b)
    style = b.rng.choice(("%m/%d/%Y", "%Y-%m-%d"))
    dates = {d: date.fromordinal(d).strftime(style) for d in range(b.start, b.end + 1)}
    b.rng.shuffle(b.entries)
    b.entries.sort(key=lambda e: (e.day, e.memo != "Opening balances", e.memo == "Year-end close"))
    numbers, spellings = numbering(b), defaultdict(Counter)
    # Cheques leave the book in date order, whichever routine wrote them.
    cheques = {}
    for e in b.entries:
        if e.kind == "Check":
            cheques[e.lines[-1][0], e.cheque] = b.number("book " + e.lines[-1][0])
    tables = {}
    if supplied not in ("statements", "operating"):
        rows = tables["general_journal.csv"] = [(JOURNAL.split(","), False)]
        for n, e in enumerate((e for e in b.entries if e.day <= b.end), 1001):
            doc, memo = (TOKEN.sub(lambda m: numbers[m[0]], t) for t in (e.doc, e.memo))
            cheque = cheques[e.lines[-1][0], e.cheque] if e.kind == "Check" else e.cheque
            typed = {p: spell(b.rng, p) for _, _, p in e.lines}
            for account, amount, party in e.lines:
                spellings[party][typed[party]] += 1
                row = [n, dates[e.day], e.kind, doc, cheque, account[:4], account[5:], typed[party]]
                rows.append(([*row, memo, *sides(amount), e.user], e.planted))
    for bank, balance in opening.items():
        if supplied == "journal" or (supplied.endswith("operating") and bank[:4] != "1010"):
            continue
        name = bank[5:]
        rows = [(STATEMENT.split(","), False)]
        tables[f"statement_{name.lower().replace(' ', '_')}.csv"] = rows
        items = [i for i in b.items if i[0] == bank and i[1] <= b.end]
        for _, day, amount, text, cheque, planted in sorted(items, key=lambda i: (i[1], i[2] < 0, i[3])):
            balance += amount
            number = cheques.get((bank, cheque), cheque) if amount < 0 else cheque
            row = [name, dates[day], text.upper().strip(), number, *sides(amount)[::-1]]
            rows.append(([*row, f"{balance / 100:.2f}"], planted))
    names = [spellings[p].most_common(1)[0][0] if spellings[p] else p for p in parties]
    return Case(
        {name: [row for row, _ in rows] for name, rows in tables.items()},
        [{"scheme": scheme, "parties": sorted(set(names))}] if scheme else [],
        {name: [n for n, row in enumerate(rows, 1) if row[1]] for name, rows in tables.items()},
    )
