"""Each kind of ordinary mess, applied to books with planted schemes, changes no finding."""

from datetime import timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import UNIT
from ledgertrace.books.population import load
from ledgertrace.flows.unify import unify
from ledgertrace.schemes.cases import examine
from ledgertrace.simulate import simulate

SEED = 1
BOOKS = {"journal": ("round-tripping", "cash-advance", "lapping"), "bank": ("kiting",)}
HEADERS = {
    "journal": {
        "entry": "Entry No",
        "account": "Account No",
        "account_name": "Account Name",
        "party": "Name",
    },
    "bank": {"account": "Account", "party": "Payee"},
}
DATE, AMOUNT = pl.col("date"), pl.col("amount")


@cache
def clean(kind):
    size = (
        {"layout": "named", "lines": 1500, "months": 6} if kind == "bank" else {"lines": 4000, "months": 15}
    )
    records = simulate(kind, BOOKS[kind], SEED, **size).book.records
    return records.with_columns(pl.col(pl.Categorical).cast(pl.String))


def findings(kind, files, folder):
    headers = HEADERS[kind] | {"date": "Date", "reference": "Reference", "memo": "Memo", "amount": "Amount"}
    headers |= {"balance": "Balance", "company": "Company"}
    paths = []
    for name, records in files.items():
        records = records.with_columns(pl.col("^(amount|balance)$").cast(pl.Decimal(20, 4)) / UNIT)
        kept = {old: new for old, new in headers.items() if old in records.columns and records[old].count()}
        paths.append(folder / f"{name}.csv")
        records.select(*kept).rename(kept).write_csv(paths[-1])
    population = load(paths, Engagement())
    found = examine(unify(population.books, population.engagement), searches=7).findings
    return [(f.scheme, f.parties, f.amount, f.first_date) for f in found if f.tier == "primary"]


def some_entries(records, rng, count=40):
    """Entries early enough in their month to be put right within it."""
    entries = records.filter(DATE.dt.day().is_between(9, 22))["entry"].unique().sort()
    return records.filter(pl.col("entry").is_in(rng.choice(entries, count, replace=False).tolist()))


def again(records, mark, days, sign=1, **changes):
    return records.with_columns(pl.col("entry") + mark, DATE + timedelta(days), AMOUNT * sign, **changes)


def respelled(records, rng):
    name = pl.col("party")
    bare = name.str.replace(r" (Inc|LLC|Ltd|Co|Corp|plc|GmbH)$", "")
    records, spelling = records.with_columns(spelling=rng.integers(9, size=len(records))), pl.col("spelling")
    spelled = pl.when(spelling == 0).then(name.str.to_uppercase()).when(spelling == 1).then(name + ".")
    spelled = spelled.when(spelling == 2).then(bare.str.to_uppercase()).otherwise(name)
    is_minority = 3 * (spelling < 3).sum().over("party") < 2 * (spelling >= 3).sum().over("party")
    return {"book": records.with_columns(party=pl.when(is_minority).then(spelled).otherwise(name))}


def voided(records, rng):
    wrong = again(some_entries(records, rng), "W", 1).with_columns(AMOUNT * 3)
    return {"book": pl.concat([records, wrong, again(wrong, "V", 3, -1, memo=pl.lit("Void"))])}


def reposted(records, rng):
    chosen = some_entries(records, rng)
    return {
        "book": pl.concat(
            [records, again(chosen, "R", 4, -1, memo=pl.lit("Reversal")), again(chosen, "P", 4)]
        )
    }


def closed_and_reopened(records, _):
    end = records.select(pl.min("date").dt.offset_by("11mo").dt.month_end()).item()
    balances = (
        records.filter(end >= DATE).group_by("account", "account_name", "account_class").agg(AMOUNT.sum())
    )
    is_income = pl.col("account_class").is_in(["revenue", "expense", "payroll"])
    income, sheet = balances.filter(is_income), balances.filter(~is_income)

    def posted(number, part, sign, days):
        retained = pl.DataFrame(
            {"account": "3999", "account_name": "Retained Earnings", "amount": -part["amount"].sum()}
        )
        lines = pl.concat([part, retained], how="diagonal").filter(AMOUNT != 0)
        return lines.with_columns(AMOUNT * sign, entry=pl.lit(number), date=end + timedelta(days))

    added = [posted("Y1", income, -1, 0), posted("Y2", sheet, -1, 0), posted("Y3", sheet, 1, 1)]
    return {"book": pl.concat([records, *added], how="diagonal")}


def pasted(records, rng):
    cut = records["date"].sort()[int(len(records) * rng.uniform(0.4, 0.7))]
    return {"book": pl.concat([records.filter(cut + timedelta(45) >= DATE), records.filter(cut <= DATE)])}


def given_twice(records, _):
    return {"book": records, "copy": records.sample(fraction=1, shuffle=True, seed=0)}


def with_a_sister(records, _):
    sister = simulate("journal", seed=77, lines=1500, months=15).book.records
    sister = sister.with_columns(pl.col(pl.Categorical).cast(pl.String)).with_columns(
        "Nord " + pl.col("party")
    )
    sister = sister.with_columns(DATE + (records["date"].min() - sister["date"].min()))
    return {"book": records, "sister": sister.with_columns("9" + pl.col("account"))}


def monthly(records, _):
    records = records.sort("date").with_columns(
        balance=AMOUNT.cum_sum().over("account"), month=DATE.dt.strftime("%Y-%m")
    )
    parts = records.partition_by("account", "month", as_dict=True)
    return {f"{account} {month}": part.drop("account") for (account, month), part in parts.items()}


MESSES = [
    *(
        ("journal", mess)
        for mess in (respelled, voided, reposted, closed_and_reopened, pasted, with_a_sister)
    ),
    *(("bank", mess) for mess in (respelled, pasted, given_twice, monthly)),
]
EXPECTED = {}


@pytest.mark.parametrize(("kind", "mess"), MESSES, ids=lambda value: getattr(value, "__name__", value))
def test_mess_changes_no_finding(kind, mess, tmp_path):
    records = clean(kind)
    if kind not in EXPECTED:
        EXPECTED[kind] = findings(kind, {"clean": records}, tmp_path)
    assert {scheme for scheme, *_ in EXPECTED[kind]} & set(BOOKS[kind])
    assert findings(kind, mess(records, np.random.default_rng(SEED)), tmp_path) == EXPECTED[kind]
