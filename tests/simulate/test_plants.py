from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import to_decimal
from ledgertrace.books.population import load
from ledgertrace.simulate import PLANTERS, Host, plant, simulate
from ledgertrace.simulate.plants.host import PLANTED_FILE
from ledgertrace.simulate.simulation import layouts_for

EVERY_PLANT = [
    (kind, f"{name}:{variant}")
    for name, planter in PLANTERS.items()
    for kind, variants in planter.variants.items()
    for variant in variants
    if variant not in ("held", "substituted", "equal-bills")  # these need statements or equal bills
    and (kind, variant) != ("journal", "whole-invoices")
]


def honest(kind, layout=None, seed=4):
    return simulate(kind, seed=seed, layout=layout, lines=400 if kind == "series" else 4000).book


def planted_in(book, scheme, seed=0, **size):
    host = Host(book, seed, name_cheques=True)
    truth = plant(host, scheme, **size)
    return truth, host.book().records


def content(records):
    shown = records.drop("line", "entry_id", strict=False)
    return shown.with_columns(pl.col(pl.Categorical).cast(pl.String)).sort(pl.all())


def totals(records, by):
    return dict(records.group_by(by).agg(pl.col("amount").sum()).rows())


@pytest.mark.parametrize(("kind", "scheme"), EVERY_PLANT)
def test_planting_changes_the_book_in_the_same_way_whatever_the_row_order(kind, scheme):
    book = honest(kind, layouts_for(kind, [scheme.partition(":")[0], scheme])[0])
    shuffled = Book(kind, book.records.sample(fraction=1, shuffle=True, seed=1))
    (truth, records), (truth_again, records_again) = planted_in(book, scheme), planted_in(shuffled, scheme)
    assert truth == truth_again
    assert_frame_equal(content(records), content(records_again))
    assert not content(records).equals(content(book.records))


@pytest.mark.parametrize("layout", ["receipts", "no-receipts"])
def test_lapping_takes_the_stolen_sum_from_the_victims_alone(layout):
    book = honest("receivables", layout)
    truth, records = planted_in(book, "lapping:opportunist", repeats=30)
    before, after = totals(book.records, "party"), totals(records, "party")
    owing = {party: after[party] - before[party] for party in before if after[party] != before[party]}
    assert set(owing) <= set(truth.parties)
    assert to_decimal(sum(owing.values())) == truth.amount > 0
    assert records.filter(file=PLANTED_FILE)["party"].n_unique() == len(truth.parties)


def test_lapping_in_a_listing_only_delays_settlements():
    book = honest("receivables", "listing")
    truth, records = planted_in(book, "lapping")
    both = book.records.filter(type="payment").join(records.filter(type="payment"), on="reference")
    late = both.filter(pl.col("date_right") != pl.col("date"))
    assert (both["amount"] == both["amount_right"]).all()
    assert (late["date_right"] > late["date"]).all()
    assert set(late["party"]) == set(truth.parties)


def assert_cash_was_stolen(book, seed):
    truth, records = planted_in(book, "lapping:opportunist", seed)
    before, after = totals(book.records, "account_class"), totals(records, "account_class")
    assert to_decimal(before["cash"] - after["cash"]) == truth.amount > 0
    assert not any(totals(records, "entry_id").values())


@pytest.mark.parametrize("seed", range(4))
def test_lapping_in_a_journal_leaves_cash_short_and_entries_balanced(seed):
    assert_cash_was_stolen(honest("journal"), seed)


def test_lapping_plants_in_a_real_journal(shared):
    (book,) = load([shared / "samples" / "fec-no-entry-numbers.txt"], Engagement()).books
    assert_cash_was_stolen(book, 0)


def test_a_kite_moves_no_money_in_the_end_but_inflates_cash_meanwhile():
    truth, records = planted_in(honest("bank", "named"), "kiting:ring", repeats=12)
    kite = records.filter(file=PLANTED_FILE)
    in_float = kite.group_by("date").agg(pl.col("amount").sum()).sort("date")["amount"].cum_sum()
    assert set(kite["account"]) == set(kite["party"]) == set(truth.parties)
    assert in_float[-1] == 0
    assert (in_float >= 0).all()
    assert to_decimal(in_float.max()) >= truth.amount


def test_round_trips_come_back_less_a_small_cut():
    truth, records = planted_in(honest("bank"), "round-tripping:relayed", repeats=10)
    trips = records.filter(file=PLANTED_FILE)
    sent, back = sorted(totals(trips, "party").values())
    assert len(trips) == 20
    assert 0.92 < back / -sent < 1
    assert to_decimal(back) == truth.amount


def test_an_advance_is_booked_as_revenue_and_repaid_as_a_larger_cost():
    truth, records = planted_in(honest("journal"), "cash-advance:daily", repeats=80)
    booked = totals(records.filter(file=PLANTED_FILE), "account_class")
    assert to_decimal(-booked["revenue"]) == truth.amount
    assert Decimal("1.27") < to_decimal(booked["expense"]) / truth.amount < Decimal("1.48")


def test_a_rotated_debt_is_absent_on_each_reporting_date():
    book = honest("journal")
    _, records = planted_in(book, "period-end:rotation", repeats=3)
    loans = records.filter(file=PLANTED_FILE, account_class="loan-asset")
    owed = loans.filter(pl.col("party") == pl.col("party").sort_by("date").first())
    for end in Host(book).span.quarter_ends[-3:]:
        assert owed.filter(pl.col("date").to_physical() <= end)["amount"].sum() == 0
        assert loans.filter(pl.col("date").to_physical() <= end)["amount"].sum() > 0


@pytest.mark.parametrize("variant", ["invented", "reserve"])
def test_smoothed_returns_are_steadier_than_the_true_ones(variant):
    book = honest("series", "returns")
    truth, records = planted_in(book, f"smoothing:{variant}")
    true, shown = (
        each.filter(party=truth.parties[0])["value"].to_numpy() for each in (book.records, records)
    )
    assert np.mean(shown < 0) < 0.12 < np.mean(true < 0)


def test_planted_entities_follow_one_cycle():
    truth, records = planted_in(honest(Kind.EVENTS), "sequence")
    steps = records.filter(pl.col("party").is_in(truth.parties)).sort("party", "step")
    pairs = steps.select("state", then=pl.col("state").shift(-1).over("party")).group_by(pl.all()).len()
    assert pairs["len"].top_k(5).sum() > 0.7 * len(steps)


@pytest.mark.parametrize(("variant", "moved"), [("held", 1), ("substituted", 0)])
def test_late_banking_delays_one_side_and_leaves_the_other(variant, moved):
    book = honest("receivables", "receipts")
    paid = book.records.filter(type="payment").select(
        "date", -pl.col("amount"), "file", "line", account=pl.lit("1")
    )
    bank = Book(Kind.BANK, conform(paid, Kind.BANK))
    host = Host(book, statements=(bank, {"Receivables": "1"}))
    assert plant(host, f"lapping:{variant}", repeats=16).amount > 0
    same = [
        content(new.records).equals(content(old.records))
        for new, old in zip(host.books(), (book, bank), strict=True)
    ]
    assert same == [side != moved for side in (0, 1)]


def test_equal_bills_are_swapped_whole():
    book = honest("receivables", "receipts")
    book = Book(book.kind, book.records.with_columns(amount=pl.col("amount").sign() * 500_000))
    truth, records = planted_in(book, "lapping:equal-bills", repeats=20)
    assert truth.amount == Decimal(50)
    assert records.filter(file=PLANTED_FILE)["amount"].unique().to_list() == [-500_000]
