"""Applying credits to invoices: by the number that they give, and otherwise by amount."""

import numpy as np
import polars as pl

from ledgertrace.books.descriptions import cheque_number
from ledgertrace.books.money import CENT
from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import match, match_sums
from ledgertrace.matching.settlement.invoices import COLLECTION_DAYS, NONE
from ledgertrace.models.arrays import Ints, Mask, runs
from ledgertrace.models.groups import Columns, rows, sort_order

# So many of the credits' memos show whether a bookkeeper writes invoice numbers in them.
_MEMOS_TRIED = 500


def by_number(ledger: Ledger, invoices: pl.DataFrame, credits: pl.DataFrame, cited: Ints) -> pl.DataFrame:
    """Follow invoice numbers, as references or in memos, and matching codes that stand for one invoice."""
    amount, billed = credits["amount"].to_numpy(), invoices["amount"].to_numpy()
    numbered = credits["reference"].is_not_null().to_numpy()
    # A credit that cites another name's invoice moves to that name, as a branch's or a misspelt one's does.
    # Where most numbers lead to another customer, though, they are cheque numbers and not invoice numbers.
    stray, other = _sole_invoice(invoices, credits, numbered & (cited == NONE), "reference")
    if 0 < len(stray) < (cited != NONE).sum():
        age = integers(credits["date"])[stray] - integers(invoices["date"])[other]
        fits = (amount[stray] <= billed[other]) & (age >= 0) & (age <= 2 * COLLECTION_DAYS)
        cited[stray[fits]] = other[fits]
        owners = invoices["customer"].gather(other[fits])
        credits = credits.with_columns(credits["customer"].scatter(stray[fits], owners))
    coded = credits["matching"].is_not_null().to_numpy() & (cited == NONE)
    coded, named = _sole_invoice(invoices, credits, coded, "customer", "matching")
    cited[coded] = named

    # Where one column numbers every document, a payment's number is its cheque's.
    if 2 * (cited != NONE).sum() < numbered.sum():
        own_number = pl.when(pl.Series(cited == NONE)).then("reference")
        credits = credits.with_columns(cheque=pl.coalesce("cheque", own_number))
    loose = np.flatnonzero(cited == NONE)
    sample = loose[:: len(loose) // _MEMOS_TRIED + 1]
    if len(sample) and len(_named_in_memos(ledger, invoices, credits, sample)[0]):
        written, named = _named_in_memos(ledger, invoices, credits, loose)
        cited[written] = named
    credits = _with_cheques_from_memos(ledger, invoices, credits)
    left, is_whole = _left_open(credits, cited, billed)
    return credits.hstack(pl.DataFrame({"invoice": cited, "open": left, "whole": is_whole}))


def by_amount(invoices: pl.DataFrame, credits: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Pair the credits that name no invoice with one untouched invoice, several, or a part of one."""
    invoice, left, day = (integers(credits[name]) for name in ("invoice", "open", "date"))
    is_whole, settled = credits["whole"].to_numpy().copy(), np.full(len(invoices), NONE)
    # Credits are in date order, and of two that paid an invoice the first is written last.
    settled[invoice[is_whole][::-1]] = day[is_whole][::-1]
    is_free = np.bincount(invoice[invoice != NONE], minlength=len(invoices)) == 0
    paid, billed = (
        {name: integers(frame[name]) for name in ("customer", "date", "amount")}
        for frame in (credits, invoices)
    )
    for pair in (match, match_sums):
        loose, free = np.flatnonzero(invoice == NONE), np.flatnonzero(is_free)
        found = pair(rows(paid, loose), rows(billed, free), days=(-COLLECTION_DAYS, 0), on=["customer"])
        credit, equal = loose[found["left"].to_numpy()], free[found["right"].to_numpy()]
        invoice[credit], left[credit], is_whole[credit] = len(invoices), 0, True
        np.minimum.at(invoice, credit, equal)  # a credit that pays several points to the oldest
        settled[equal], is_free[equal] = day[credit], False
    loose, free = np.flatnonzero(invoice == NONE), np.flatnonzero(is_free)
    is_payment = (credits["kind"] == "payment").to_numpy()
    credit, parted = _in_parts(rows(billed, free), rows(paid, loose), is_payment[loose])
    if len(credit):
        credit = loose[credit]
        invoice[credit] = free[parted]
        left[credit] = _left_open(credits[credit], invoice[credit], billed["amount"])[0]
    return invoices.hstack([_nullable(settled, pl.Date).alias("settled")]), credits.with_columns(
        invoice=_nullable(invoice, pl.UInt32),
        open=pl.Series(left).scatter(np.flatnonzero(invoice == NONE), None),
        whole=is_whole,
    )


def _with_cheques_from_memos(ledger: Ledger, invoices: pl.DataFrame, credits: pl.DataFrame) -> pl.DataFrame:
    """Take the cheque numbers from the memos, if many give one.

    They fill the gaps in a column that agrees with them. Any other column numbers batches or receipts.
    """
    some = credits[:: len(credits) // _MEMOS_TRIED + 1]
    if 4 * (written := _cheques_in_memos(ledger, invoices, some)).count() <= len(some):
        return credits
    agrees = (written == some["cheque"]).drop_nulls()
    written = _cheques_in_memos(ledger, invoices, credits)
    is_cheque_column = 2 * agrees.sum() > len(agrees)
    return credits.with_columns(cheque=pl.coalesce("cheque", written) if is_cheque_column else written)


def _cheques_in_memos(ledger: Ledger, invoices: pl.DataFrame, credits: pl.DataFrame) -> pl.Series:
    """Give the cheque number in each credit's memo, as in `chk 31548`, or a `#31548` that is no invoice's."""
    memo, billed = pl.col("memo"), pl.col("billed")
    found = credits.select("customer", memo=ledger.memos(credits["id"])).with_columns(
        number=pl.coalesce(cheque_number(memo), memo.str.extract(r"#\s?(\d{3,9})\b"))
    )
    if not found["number"].count():
        return found["number"]
    bills = invoices.select(
        "customer", number=pl.col("reference").str.extract(r"(\d+)$"), billed=True
    ).unique()
    found = found.join(bills, ["customer", "number"], "left", maintain_order="left")
    return found.select(pl.when(billed.is_null()).then("number")).to_series()


def _named_in_memos(
    ledger: Ledger, invoices: pl.DataFrame, credits: pl.DataFrame, at: Ints
) -> tuple[Ints, Ints]:
    """Pair some credits with the one earlier invoice of their customer that their memo names.

    A credit that exceeds the invoice pays others too, and is left for its amount to place.
    """
    numbers = ledger.memos(credits["id"].gather(at)).str.extract_all(r"(\w+[-/])*\w*\d{3,}([-/]?\w)*")
    asked = credits["customer", "account", "date", "amount"][at].with_columns(credit=at, reference=numbers)
    asked = asked.filter(numbers.list.len() > 0).explode("reference")
    if asked.is_empty():
        return at[:0], at[:0]
    found = invoices.join(asked, on=["customer", "account", "reference"], suffix="_paid")
    found = found.unique(["credit", "invoice"]).filter(
        pl.col("credit").is_unique(),
        pl.col("date_paid") >= pl.col("date"),
        pl.col("amount_paid") <= pl.col("amount"),
    )
    return integers(found["credit"]), integers(found["invoice"])


def _left_open(credits: pl.DataFrame, cited: Ints, billed: Ints) -> tuple[Ints, Mask]:
    """Give what stays open on each credit's invoice after it, and whether it equals the whole invoice."""
    amount, applied = credits["amount"].to_numpy(), np.flatnonzero(cited != NONE)
    left = np.full(len(credits), NONE)
    left[applied] = billed[cited[applied]] - amount[applied]
    is_whole = left == 0
    parts = applied[np.bincount(cited[applied])[cited[applied]] > 1]
    # Credits of one day have no order, so the largest is taken as the first.
    parts = parts[sort_order(cited[parts], integers(credits["date"])[parts], -amount[parts])]
    paid_before, (starts, lengths) = np.cumsum(amount[parts]) - amount[parts], runs(cited[parts])
    left[parts] -= paid_before - np.repeat(paid_before[starts], lengths)
    return left, is_whole


def _sole_invoice(invoices: pl.DataFrame, credits: pl.DataFrame, wanted: Mask, *on: str) -> tuple[Ints, Ints]:
    """Pair some credits with the one invoice that agrees in some columns, where there is only one."""
    at = np.flatnonzero(wanted)
    if not len(at):
        return at, at
    asked = credits[on][at].hstack([pl.Series("credit", at)])
    found = invoices["invoice", *on].join(asked, on=on)
    credit, invoice = found["credit"].to_numpy(), found["invoice"].to_numpy()
    is_sole = np.bincount(credit)[credit] == 1
    return credit[is_sole], invoice[is_sole].astype(np.int64)


def _in_parts(invoices: Columns, credits: Columns, is_payment: Mask) -> tuple[Ints, Ints]:
    """Pair credits with an invoice that they paid as agreed: less its credit notes, or by equal instalments.

    Unequal parts, and a payment whose rest is written off later, are left loose. A cover looks like that.
    """
    found = match_sums(invoices, credits, days=(0, COLLECTION_DAYS), on=["customer"])
    parts = found.hstack(pl.DataFrame(credits | {"paid": is_payment})[found["right"]])
    paid, amount, day = pl.col("paid"), pl.col("amount"), pl.col("date")
    are_equal = amount.filter(paid).max() - amount.filter(paid).min() <= pl.len() * CENT
    are_agreed = (paid | (day <= day.filter(paid).min())).all()
    parts = parts.filter((are_equal & are_agreed).over("left"))
    return integers(parts["right"]), integers(parts["left"])


def _nullable(values: Ints, dtype: type[pl.DataType]) -> pl.Series:
    return pl.Series(values).scatter(np.flatnonzero(values == NONE), None).cast(dtype)
