"""Settlement: which of a customer's invoices each credit to its account paid."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.books.book import INCOME_CLASSES, Kind
from ledgertrace.books.money import CENT
from ledgertrace.flows.codes import enum_names, integers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.lines import Lines, Posting, journal_lines, lines_of
from ledgertrace.matching.matcher import match, match_sums, unmatched
from ledgertrace.models.arrays import Ints, Mask, runs
from ledgertrace.models.groups import Columns, group_numbers, rows, sort_order, sums_by

# Trade debts are collected or chased within this many days.
COLLECTION_DAYS = 180
# A bounced cheque or a misposting is put right within this many days.
_CORRECTION_DAYS = 60
# A debit so many days after an invoice is no line of it.
_DAYS_BETWEEN_BILLS = 20
# An agent credits its bills to its principal, and not to revenue.
_BILLED_FOR_OTHERS = ["payable", "other-liability"]
# Receipts may wait in such an account until they are applied. It then has this share of them on each side.
_HOLDING, _HOLDS_RECEIPTS = ["other-liability", "other-asset", "unknown"], 0.75
_KINDS = ["payment", "write-off", "transfer"]
_PAYMENT, _WRITE_OFF, _TRANSFER = range(len(_KINDS))
# The position or the day of something that is not there.
NONE = -(2**30)
# An odd number that spreads an account's code over a hash.
_SPREAD = 0x4F1BBCDCBFA53E0B
# So many of the credits' memos show whether a bookkeeper writes invoice numbers in them.
_MEMOS_TRIED = 500


@dataclass(frozen=True)
class Settlement:
    """The customers' accounts. `customer` indexes `names`, and `invoice` is a position in `invoices`.

    `invoices` has `customer`, `date`, `amount`, `id`, `reference`, and `settled`, the day on which one credit
    paid it whole, if one did. `credits` has these columns beside those of its movement:

    | Column | Holds |
    |---|---|
    | `amount`, `cash` | The positive credit, and the part of it that was money and not a discount |
    | `kind` | `payment`, `write-off` (any credit note) or `transfer` from another account |
    | `invoice`, `open` | The invoice that it names or equals, and what then stayed open on it |
    | `whole` | It pays one or more invoices in full, at one go |
    """

    names: list[str]
    invoices: pl.DataFrame
    credits: pl.DataFrame

    @property
    def payments(self) -> pl.DataFrame:
        """The credits that brought money."""
        return self.credits.filter(kind="payment")


@view
def settlement(ledger: Ledger) -> Settlement:
    """Apply credits to invoices: by the invoice's number where they give it, and otherwise by amount."""
    lines, names = _customer_lines(ledger)
    signed, posted = lines["amount"].to_numpy(), Lines(ledger, integers(lines["id"]))
    banked = np.zeros(len(ledger.movements), np.bool_)
    banked[debits_of(ledger, "cash", columns=("entry",))["entry"].to_numpy()] = True
    banked[applications(ledger).column("entry").to_numpy()] = True
    is_money = banked[lines["entry"].to_numpy()] | posted.are(Posting(contras=["cash"]))
    is_sale = posted.are(Posting(contras=[*INCOME_CLASSES, "tax"]))
    is_write_off = is_sale | posted.are(Posting(contras=["accrual"]))
    kind = np.select([is_money, is_write_off], [_PAYMENT, _WRITE_OFF], _TRANSFER)
    lines = lines.with_columns(pl.Series("kind", _KINDS, pl.Enum(_KINDS)).gather(kind), amount=np.abs(signed))

    is_bill = is_write_off | posted.are(Posting(contras=_BILLED_FOR_OTHERS))
    is_bill &= ~_moved_to_another(lines, signed, is_money)
    stands = ~_taken_back(lines, (signed > 0) & ~is_bill, (signed < 0) & is_money)
    is_debit, is_credit = stands & (signed > 0), stands & (signed < 0)
    invoices, cited = _invoices(lines, is_debit)
    credits = _less_discounts(ledger, lines.filter(is_credit), banked)
    credits = _by_number(ledger, invoices, credits, cited[is_credit])
    return Settlement(names, *_by_amount(invoices.drop("account", "matching"), credits))


@view
def applications(ledger: Ledger) -> Lines:
    """Give the debits that pass receipts on to the customers' accounts, from one such as Unapplied Cash."""
    lines = journal_lines(ledger, Posting(_HOLDING))
    sides = (Posting(contras=["cash"], sign=-1), Posting(contras=["receivable"], sign=1))
    came, applied = (lines.are(side) for side in sides)
    received, passed, turnover = (
        np.bincount(lines.account, np.abs(lines.amount) * marks) for marks in (came, applied, True)
    )
    return lines[applied & (np.minimum(received, passed) > _HOLDS_RECEIPTS * turnover / 2)[lines.account]]


def debits_of(ledger: Ledger, *classes: str, columns: tuple[str, ...]) -> pl.DataFrame:
    """Give some columns of the debits to accounts of some classes."""
    return ledger.movements[columns][lines_of(ledger, Posting(classes, sign=1)).ids]


def _nullable(values: Ints, dtype: type[pl.DataType]) -> pl.Series:
    return pl.Series(values).scatter(np.flatnonzero(values == NONE), None).cast(dtype)


def _customer_lines(ledger: Ledger) -> tuple[pl.DataFrame, list[str]]:
    """Take each customer from the receivables ledger if it is there, and from the journal if not.

    Where a line names nobody, its account is the customer.
    """
    columns = ("id", "book", "entry", "date", "amount", "party", "payer", "account", "contra_class")
    details = ("reference", "matching", "cheque", "user")
    lines = ledger.movements[*columns, *details].filter(ledger.movements["account_class"] == "receivable")
    if Kind.RECEIVABLES in ledger.books and Kind.JOURNAL in ledger.books:
        listed = lines.filter(book="receivables")["party"].drop_nulls().unique().implode()
        lines = lines.filter((pl.col("book") == "receivables") | ~pl.col("party").is_in(listed))
    names, customer = enum_names(lines["party"]).to_list(), integers(lines["party"], NONE)
    if (is_nameless := customer == NONE).any():
        account = integers(lines["account"], NONE)
        if Kind.JOURNAL in ledger.books:
            # A line takes the name of its entry, but on a customer's own account that is another's name.
            place = np.maximum(account + 1, 0)
            is_mostly_nameless = 2 * np.bincount(place, is_nameless) > np.bincount(place)
            is_nameless |= is_mostly_nameless[place] & _is_blank_in_the_journal(ledger, lines)
        accounts = enum_names(lines["account"])
        titles = pl.Series([ledger.account_names.get(each, each) for each in accounts], dtype=pl.String)
        customer = np.where(is_nameless, account + len(names), customer)
        names += titles.zip_with(titles.is_unique(), accounts).to_list()
        lines = lines.with_columns(lines["party"].scatter(np.flatnonzero(is_nameless), None))
    lines = lines.hstack([pl.Series("customer", customer.astype(np.uint32))])
    return unmatched(lines, np.flatnonzero(customer < 0)), names


def _is_blank_in_the_journal(ledger: Ledger, lines: pl.DataFrame) -> Mask:
    """Mark the journal's lines whose own record names no party."""
    parties = ledger.books[Kind.JOURNAL].records["party"]
    row = ledger.movements["row"].gather(lines["id"]).clip(0, len(parties) - 1)
    return (parties.gather(row).is_null() & (lines["book"] == "journal")).to_numpy()


def _moved_to_another(lines: pl.DataFrame, signed: Ints, is_money: Mask) -> Mask:
    """Mark a receivables ledger's debits that move a payment: the day's one equal credit is another's."""
    at = np.flatnonzero((lines["book"] == "receivables").to_numpy() & ~is_money)
    sums = group_numbers(integers(lines["date"])[at], np.abs(signed[at]))
    is_pair = (sums_by(np.ones(len(at), np.int64), sums) == 2) & (sums_by(signed[at], sums) == 0)
    is_moved = np.zeros(len(lines), np.bool_)
    is_moved[at] = is_pair & (sums_by(integers(lines["customer"])[at] * np.sign(signed[at]), sums) != 0)
    return is_moved


def _taken_back(lines: pl.DataFrame, is_reversal: Mask, is_payment: Mask) -> Mask:
    """Mark the debits that are no bill and equal a recent payment, and the payments that they take back."""
    amount, gone = lines["amount"].to_numpy(), np.zeros(len(lines), np.bool_)
    reversals = np.flatnonzero(is_reversal)
    paid = np.flatnonzero(is_payment & np.isin(amount, amount[reversals]))
    if len(paid):
        items = lines["customer", "date", "amount"]
        undone = match(items[reversals], items[paid], days=(-_CORRECTION_DAYS, 0), on=["customer"])
        gone[reversals[undone["left"].to_numpy()]] = gone[paid[undone["right"].to_numpy()]] = True
    return gone


def _less_discounts(ledger: Ledger, credits: pl.DataFrame, banked: Mask) -> pl.DataFrame:
    """Give each credit its `cash`, less the discounts that were posted with it. `banked` marks entries."""
    allowed = debits_of(ledger, *INCOME_CLASSES, columns=("entry", "party", "amount"))
    allowed = allowed.filter(banked[allowed["entry"].to_numpy()])
    if allowed.is_empty():
        return credits.hstack([credits["amount"].alias("cash")])
    allowed = allowed.group_by("entry", "party").agg(allowed=pl.sum("amount"))
    share = 1 - pl.col("allowed") / pl.sum("amount").over("entry", "party")
    cash = ((pl.col("amount") * share / CENT).round() * CENT).cast(pl.Int64)
    return (
        credits.join(allowed, on=["entry", "party"], how="left", maintain_order="left")
        .with_columns(cash=pl.when(cash > 0).then(cash).otherwise("amount"))
        .drop("allowed")
    )


def _invoices(lines: pl.DataFrame, is_debit: Mask) -> tuple[pl.DataFrame, Ints]:
    """Add up a customer's debits under each number, or in each entry. Say which invoice each line cites.

    A part that is put to another account, such as retainage, falls due apart, and is an invoice of its own.
    """
    customer, has_number = integers(lines["customer"]), lines["reference"].is_not_null().to_numpy()
    # Hashes of 64 bits stand in for the numbers, as text is slow to group.
    number = np.where(
        has_number, lines["reference"].hash().to_numpy().view(np.int64), integers(lines["entry"])
    )
    number += (customer << 32) + integers(lines["account"]) * _SPREAD
    documents, document = np.unique(number, return_inverse=True)
    debits = np.flatnonzero(is_debit)
    first, amount = np.full(len(documents), len(lines)), np.zeros(len(documents), np.int64)
    np.minimum.at(first, document[debits], debits)
    np.add.at(amount, document[debits], lines["amount"].to_numpy()[debits])
    if (is_standing := _is_billed_again(lines, debits, first[document[debits]], document) & has_number).any():
        unnumbered = lines["reference"].scatter(np.flatnonzero(is_standing), None)
        return _invoices(lines.with_columns(unnumbered), is_debit)

    heads = _in_order_of_issue(lines, customer, debits[first[document[debits]] == debits])
    position = np.full(len(documents), NONE)
    position[document[heads]] = np.arange(len(heads))
    invoices = lines["customer", "account", "reference", "date", "id", "matching"][heads]
    invoices = invoices.with_row_index("invoice")
    cited = np.where(has_number, position[document], NONE)
    return invoices.hstack([pl.Series("amount", amount[document[heads]])]), cited


def _is_billed_again(lines: pl.DataFrame, debits: Ints, firsts: Ints, document: Ints) -> Mask:
    """Mark the lines whose number is a loan's, a lease's or a job's, as like sums are billed under it."""
    days, amount = integers(lines["date"]), lines["amount"].to_numpy()
    again = debits[
        (days[debits] > days[firsts] + _DAYS_BETWEEN_BILLS) & (2 * amount[debits] > amount[firsts])
    ]
    return np.asarray((np.bincount(document[again], minlength=len(document)) >= 2)[document])


def _in_order_of_issue(lines: pl.DataFrame, customer: Ints, heads: Ints) -> Ints:
    """Sort the invoices' first lines by customer and date, and those of one day by their numbers."""
    days = integers(lines["date"])
    heads = heads[sort_order(customer[heads], days[heads])]
    customer_day = (customer[heads] << 32) + days[heads]
    is_as_before = np.diff(customer_day, prepend=-1, append=-1) == 0
    tied = np.flatnonzero(is_as_before[1:] | is_as_before[:-1])
    ranks = lines["reference"].gather(heads[tied]).rank("dense").fill_null(0).to_numpy()
    heads[tied] = heads[tied][np.lexsort((ranks, customer_day[tied]))]
    return heads


def _by_number(ledger: Ledger, invoices: pl.DataFrame, credits: pl.DataFrame, cited: Ints) -> pl.DataFrame:
    """Follow invoice numbers, as references or in memos, and matching codes that stand for one invoice."""
    amount, billed = credits["amount"].to_numpy(), invoices["amount"].to_numpy()
    numbered = credits["reference"].is_not_null().to_numpy()
    # A credit that cites another name's invoice moves to that name, as a branch's or a misspelt one's does.
    # Where most numbers lead to another customer, though, they are cheque numbers and not invoice numbers.
    stray, other = _sole_invoice(invoices, credits, numbered & (cited == NONE), "reference")
    if 0 < len(stray) < (cited != NONE).sum():
        fits = amount[stray] <= billed[other]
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
    left, is_whole = _left_open(credits, cited, billed)
    return credits.hstack(pl.DataFrame({"invoice": cited, "open": left, "whole": is_whole}))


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


def _by_amount(invoices: pl.DataFrame, credits: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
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
