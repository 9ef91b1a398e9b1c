"""Reading books and encoding them, against sequences worked out by hand."""

from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import ledgertrace as lt
from ledgertrace.textbook.examples import POPULATIONS
from tests.postings import (
    BILL,
    CREDIT_NOTE,
    PAYMENT,
    RECEIPT,
    SALE,
    START,
    as_ageing_report,
    books,
    frame,
    settings,
    trading,
)

ENTRIES = [
    (date(2025, 1, 6), "Ash", *SALE, 100.0, "ann"),
    (date(2025, 1, 11), "Birch", *BILL, 70.0, "bob"),
    (date(2025, 2, 10), "Ash", *RECEIPT, 60.0, "ann"),
    (date(2025, 2, 28), "Birch", *PAYMENT, 70.0, "ann"),
    (date(2025, 3, 31), "Ash", *CREDIT_NOTE, 40.0, "bob"),
]


def spelled(data):
    return dict(zip(data.names, data, strict=True))


def test_movements_are_plain_and_lead_to_their_lines():
    first = books(ENTRIES).movements.filter(account="Debtors").row(0, named=True)
    assert (first["amount"], first["party"], first["line"]) == (Decimal(100), "Ash", 2)


@pytest.mark.parametrize(
    ("states", "by", "name", "expected"),
    [
        ("account-class", "party", "Ash", ["receivable", "cash", "revenue"]),
        ("flow", "party", "Birch", ["bill", "payment"]),
        ("flow", "user", "bob", ["bill", "credit note"]),
        ("account-class", "account", "Bank", ["receivable", "payable"]),
        ("timing", "party", "Birch", ["weekend", "month end"]),
        ("timing", "party", "Ash", ["ordinary day", "ordinary day", "period end"]),
        ("user", "party", "Ash", ["ann", "ann", "bob"]),
        ("User", "party", "Birch", ["bob", "ann"]),
    ],
)
def test_known_sequences(states, by, name, expected):
    assert spelled(lt.encode(books(ENTRIES), states, by))[name] == expected


def test_every_step_keeps_its_row_through_a_choice_of_sequences():
    data = lt.encode(books(ENTRIES), "flow")
    assert data.rows("Ash", 1).select("step", "state", "line").rows() == [
        (1, "receipt", 6),
        (2, "credit note", 10),
    ]
    assert data.take([1]).rows(0)["date"].to_list() == [date(2025, 1, 11), date(2025, 2, 28)]
    assert lt.MarkovChain.fit(data).counts.sum() == 3


def test_each_party_of_a_batch_has_its_own_step():
    table = frame(ENTRIES[:1])
    batch = [(9, date(2025, 2, 3), "Bank", None, "ann", 130.0)] + [
        (9, date(2025, 2, 3), "Debtors", name, "ann", -amount)
        for name, amount in (("Ash", 100.0), ("Elm", 30.0))
    ]
    table = pl.concat([table, pl.DataFrame(batch, schema=table.schema, orient="row")])
    data = lt.encode(lt.read(table, engagement=settings(table)), "flow")
    assert spelled(data) == {"Ash": ["invoice", "receipt"], "Elm": ["receipt"]}


def test_rows_of_one_day_have_no_order():
    steps = (SALE, RECEIPT, BILL)
    entries = [
        (START + timedelta(day), "Ash", *step, 10.0 + at)
        for day in range(200)
        for at, step in enumerate(steps)
    ]
    data = lt.encode(books(entries), "flow")
    assert list(data) == list(lt.encode(books(entries[::-1]), "flow"))
    assert lt.MarkovChain.fit(data).transitions.max() < 0.6


def test_derived_ageing_follows_the_oldest_open_invoice():
    entries = [
        (date(2025, 1, 2), "Ash", *SALE, 100.0),
        (date(2025, 3, 10), "Ash", *SALE, 50.0),
        (date(2025, 3, 20), "Ash", *RECEIPT, 30.0),
        (date(2025, 4, 15), "Ash", *RECEIPT, 85.0),
        (date(2025, 6, 30), "Ash", *RECEIPT, 35.0),
    ]
    assert lt.encode(books(entries), "ageing")[0] == ["current", "1-30", "31-60", "1-30", "31-60", "cleared"]


def test_an_ageing_report_gives_back_the_published_sequences():
    published = POPULATIONS[2].draw().take(range(40))
    names = {"Current": "current", "31-60": "aged_30", "61-90": "aged_60", "cleared": "cleared"}
    for own, original in zip(lt.encode(lt.read(as_ageing_report(published))), published, strict=True):
        assert [names[state] for state in own] == original[-len(own) :]
        assert set(original[: -len(own)]) <= {"cleared"}


def test_currencies_stay_apart():
    table = frame(trading()[:40])
    table = table.with_columns(Currency=pl.Series(np.where(table["Entry"] < 20, "EUR", "USD")))
    data = lt.encode(lt.read(table, engagement=settings(table)))
    assert len(data.codes) == 40
    assert all(data.rows(name)["currency"].unique().to_list() == [name[-5:-2]] for name in data.names)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": "colour"}, "no encoding or column"),
        ({"by": "branch"}, "by must be"),
        ({"states": "ageing", "by": "user"}, "belong to parties"),
        ({"states": "band"}, "no records"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(lt.InputError, match=message):
        lt.encode(books(ENTRIES), **options)
