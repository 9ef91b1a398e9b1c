from dataclasses import replace

import numpy as np
import polars as pl

from ledgertrace.simulate import simulate
from tests.flows.made import content, entry, journal, ledger, lines


def test_the_table_is_the_same_in_any_order_and_numbering():
    book = simulate("journal", seed=3, lines=3000).book
    numbers = pl.Series(np.random.default_rng(0).permutation(len(book.records)), dtype=pl.UInt32)
    shuffled = book.records.sample(fraction=1, shuffle=True, seed=1)
    shuffled = shuffled.with_columns(entry_id=numbers.gather(shuffled["entry_id"]), entry=None)
    first, second = ledger(book).movements, ledger(replace(book, records=shuffled)).movements
    assert first.drop("row").equals(second.drop("row"))
    assert first["date"].is_sorted()
    assert first["entry"].equals(first.select(pl.min("id").over("entry").alias("entry")).to_series())


def test_the_lines_of_a_long_entry_take_the_same_order_however_they_are_listed():
    batch = [line for amount in range(1, 501) for line in entry(9, "Bank", "Sales", amount)]
    assert content(ledger(journal([batch])).movements) == content(ledger(journal([batch[::-1]])).movements)


def test_entries_that_differ_only_in_their_user_take_the_same_order_however_they_are_listed():
    book = journal([entry(9, "Bank", "Sales", 100)] * 6)

    def users_when_listed(users):
        records = book.records.with_columns(user=pl.Series(np.repeat(users, 2), dtype=pl.Categorical))
        return ledger(replace(book, records=records)).movements["user"].to_list()

    assert users_when_listed(list("uvwxyz")) == users_when_listed(list("zyxwvu"))


def test_a_lines_other_side_is_its_partys_own_or_else_the_largest():
    batch = lines(9, {"Bank": 198}) + lines(9, {"Debtors": -100, "Fees": 2}, "Ash")
    batch += lines(9, {"Debtors": -100, "Sales": -30, "Creditors": 30}, "Elm")
    sale = [entry(8, "Debtors", "Sales", 5, "Oak")[0], entry(8, "Debtors", "Sales", 5)[1]]
    moved = ledger(journal([batch, sale])).movements
    other = {
        (party, account): contra
        for party, account, contra in moved["party", "account", "contra_account"].rows()
    }
    assert other["Ash", "Debtors"] == other["Elm", "Debtors"] == "Bank"
    assert (other["Elm", "Sales"], other[None, "Bank"], other["Oak", "Sales"]) == (
        "Creditors",
        "Debtors",
        "Debtors",
    )
