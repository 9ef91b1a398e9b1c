"""Small generated books, and ways to save and compare them."""

import csv
import io
import random
from datetime import date, timedelta

from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.money import CENT
from ledgertrace.books.tables import read_table

NAMES = ["Alder Foods LLC", "Birch, Cole & Co", "Total Energies", "Müller GmbH", "O'Neil Marine", "Studio 54"]
ACCOUNTS = {"0110": "Checking", "1200": "Accounts Receivable", "4000": "Sales", "6100": "Rent Expense"}


def days(rng, count):
    return sorted(date(2024, 1, 13) + timedelta(rng.randrange(400)) for _ in range(count))


def journal(seed=0, entries=30):
    """Lines with amounts in cents. No two entries share a day, so they need no numbers."""
    rng, lines = random.Random(seed), []
    for number, day in enumerate(sorted(set(days(rng, entries))), 101):
        debits = [rng.randrange(100, 900_000) for _ in range(rng.choice([1, 1, 2]))]
        shared = {
            "entry": str(number),
            "date": day,
            "party": rng.choice(NAMES),
            "reference": f"R{number * 7}",
        }
        shared |= {
            "memo": rng.choice(["Goods", "Total due", "Rent for May"]),
            "user": rng.choice(["ann", "bo"]),
        }
        for account, cents in zip(rng.sample(list(ACCOUNTS), 3), [*debits, -sum(debits)], strict=False):
            lines.append(shared | {"account": account, "account_name": ACCOUNTS[account], "amount": cents})
    return lines


def receivables(seed=0, invoices=30):
    rng, rows = random.Random(seed), []
    for number, day in enumerate(days(rng, invoices), 5001):
        cents = rng.randrange(1000, 900_000)
        shared = {"party": rng.choice(NAMES), "reference": f"INV-{number}", "user": "ann"}
        shared |= {"receipt": None, "due": None}
        rows.append(shared | {"date": day, "type": "invoice", "amount": cents, "due": day + timedelta(30)})
        paid = shared | {"date": day + timedelta(rng.randrange(1, 50))}
        if number % 7 == 0:
            rows.append(paid | {"type": "credit", "amount": -(cents // 9)})
        elif number % 5:
            rows.append(paid | {"type": "payment", "amount": -cents, "receipt": f"RC{number * 3}"})
    return sorted(rows, key=lambda row: row["date"])


def bank(seed=0, count=60, accounts=("FNB-1001", "CSB-2002")):
    rng, rows, balances = random.Random(seed), [], dict.fromkeys(accounts, 5_000_000)
    for day in days(rng, count):
        account, cents = rng.choice(accounts), rng.choice([1, -1]) * rng.randrange(100, 900_000)
        balances[account] += cents
        rows.append(
            {"account": account, "date": day, "party": rng.choice(NAMES), "amount": cents}
            | {"balance": balances[account], "memo": "DEPOSIT" if cents > 0 else "ACH DEBIT"}
        )
    return rows


def money(cents, mark=".", thousands=""):
    return (
        f"{'-' * (cents < 0)}{abs(cents) // 100:,}".replace(",", thousands) + f"{mark}{abs(cents) % 100:02}"
    )


def plus(row, **style):
    return money(row["amount"], **style) if row["amount"] > 0 else ""


def minus(row, **style):
    return money(-row["amount"], **style) if row["amount"] < 0 else ""


def delimited(rows, separator=",", ending="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending, **options).writerows(rows)
    return text.getvalue()


def flat(lines):
    """A journal as the rows of a plain table."""
    header = ["Entry No", "Date", "Account", "Account Name", "Name", "Memo", "Debit", "Credit", "User"]
    fields = ["entry", "date", "account", "account_name", "party", "memo"]
    return [header, *([*(str(row[f]) for f in fields), plus(row), minus(row), row["user"]] for row in lines)]


def save(folder, content, name="book.csv"):
    path = folder / name
    text = delimited(content) if isinstance(content, list) else content
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def read(folder, content, name="book.csv", **settings):
    (reading,) = read_table(save(folder, content, name), name, FileSettings(**settings))
    return reading


def assert_same(reading, rows, *fields):
    """Compare in any order, on the date, the amount and some other fields."""
    fields = ("date", "amount", *fields)
    expected = [tuple(row[f] * CENT if f == "amount" else row[f] for f in fields) for row in rows]
    assert sorted(reading.records.select(fields).rows(), key=repr) == sorted(expected, key=repr)


def assert_same_entries(reading, lines):
    found = reading.records.group_by("entry_id").agg("amount")["amount"].to_list()
    expected = {}
    for line in lines:
        expected.setdefault(line["entry"], []).append(line["amount"] * CENT)
    assert sorted(map(sorted, found)) == sorted(map(sorted, expected.values()))


def gaps(reading):
    return [check.name for check in reading.source.checks if check.outcome == "gap"]


def left_out(reading):
    return {part.reason: part.lines for part in reading.source.left_out}
