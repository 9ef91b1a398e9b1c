"""What receivables and payables share: ledgers of invoices, payments and credits, and invoice listings."""

import re

import polars as pl

from ledgertrace.books.book import NAME, RECEIVABLE_TYPE
from ledgertrace.books.tables.columns.money import LEAST_POSITIVE_SHARE
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.stages import dating, sifting, signs
from ledgertrace.books.tables.stages.party_names import name_by_code
from ledgertrace.books.tables.stages.signs import AMOUNT, Meanings, side_amount
from ledgertrace.books.tables.stages.unposted import leave_out_unposted
from ledgertrace.books.tables.type_words import RECEIVABLE_TYPES, SIDES, meaning

_SIGNS = {"invoice": 1, "refund": 1, "debit": 1, "payment": -1, "credit": -1}
_ADJUSTMENT = re.compile(r"adj", re.IGNORECASE)
_TYPE = pl.col("type")
_INVOICE, _PAYMENT, _CREDIT = (pl.lit(name, RECEIVABLE_TYPE) for name in ("invoice", "payment", "credit"))
# Without a type column, a memo or a document number must name the type of this share of the rows.
LEAST_TYPED_SHARE = 0.9
# Fewer invoices than this could all have been paid in advance.
LEAST_INVOICES = 10

SIFT = (
    sifting.fill_down,
    leave_out_unposted,
    sifting.sift_undated_rows,
    sifting.sift_dated_summaries,
    dating.settle_dates,
    dating.question_stray_dates,
    sifting.settle_amounts,
)


def read_items(rows: Rows) -> Rows:
    """Set each row's type, sign, party, invoice and receipt. Invoices are positive."""
    rows = name_by_code(rows, "party", "party_code")
    rows = rows.with_columns(party=rows.first_filled("party", "party_code"))
    if rows.has("settled"):
        return _read_listing(rows)
    if not rows.has("amount"):
        rows = _join_sides(rows)
    elif rows.has("side"):
        rows = signs.sign_by_side(rows, lambda word: meaning(word, SIDES))
    return _add_discounts(_read_documents(_read_types(rows)))


def _read_listing(rows: Rows) -> Rows:
    """Make an invoice of each row and, if it is settled, a payment."""
    billed, paid_role = rows.layout.specification.sides
    listing = rows.frame.with_columns(
        amount=rows.first_filled("amount", billed), reference=rows.first_filled("invoice", "reference")
    )
    listing = listing.with_columns(type=pl.when(AMOUNT < 0).then(_CREDIT).otherwise(_INVOICE))
    paid = pl.coalesce(pl.col(paid_role).abs(), AMOUNT) if rows.has(paid_role) else AMOUNT
    parts = [listing.with_columns(date="settled", amount=-paid, type=_PAYMENT)]
    if rows.has(paid_role):
        if rows.has("discount"):
            is_taken = paid + side_amount("discount") == AMOUNT
            parts.append(
                listing.filter(is_taken).with_columns(date="settled", amount=paid - AMOUNT, type=_CREDIT)
            )
        # An invoice that was paid in parts is listed once for each.
        is_repeat = ~pl.struct("party", "reference", "date", "amount").is_first_distinct()
        listing = listing.filter(~(is_repeat & pl.col("reference").is_not_null() & (paid < AMOUNT)))
    invoices = listing.filter(AMOUNT.is_not_null()).drop("receipt", "payer", strict=False)
    settlements = pl.concat(parts).filter(pl.col("date").is_not_null(), AMOUNT < 0).drop("due", strict=False)
    return rows.with_frame(pl.concat([invoices, settlements], how="diagonal"))


def _join_sides(rows: Rows) -> Rows:
    """Make a movement of each filled side, since one row may show an invoice and its payment."""
    billed, paid = rows.layout.specification.sides
    roles = rows.present(billed, paid, "credit_note")
    frame = rows.frame.with_columns(side_amount(role) for role in roles)
    is_empty = pl.all_horizontal(pl.col(role) == 0 for role in roles)
    movements = pl.concat(
        frame.filter((pl.col(role) != 0) | (is_empty & (role == billed))).with_columns(
            amount=pl.col(role) * (1 if role == billed else -1),
            excess=pl.col(role).clip(upper_bound=0),
            is_credit_note=role == "credit_note",
        )
        for role in roles
    )
    return rows.with_frame(movements.sort("line", maintain_order=True))


def _read_types(rows: Rows) -> Rows:
    is_signed = rows.has("side") or "amount" not in rows.layout.columns
    rows, role = (rows, "type") if rows.has("type") else _types_from_text(rows)
    guesses = {word: meaning(word, RECEIVABLE_TYPES) for word in rows.values("type")}
    if role == "type" and "payment" not in (*guesses.values(), *rows.settings.types.values()):
        billed, paid = rows.layout.specification.sides  # a bare "Debit" or "Credit" is a side of the ledger
        sides: Meanings = {billed: "invoice", paid: "payment"}
        guesses |= {word: sides[side] for word in guesses if (side := meaning(word, SIDES))}
    meanings = signs.word_meanings(rows, "type", guesses.get)
    rows = signs.record_meanings(rows, "type", meanings)
    if not is_signed and role is not None:
        rows = _sign_by_type(rows, role, meanings)
    else:
        if not is_signed and not rows.settings.signs and _are_negative_bills(rows, meanings):
            cause = "nearly every amount is negative, though each has a due date as an invoice does"
            raise signs.sign_question(rows, cause, "they are payments or credit notes")
        is_reversed = not is_signed and _pays_before_billing(rows)
        rows = signs.reverse_signs_if(
            rows, "the first amount of most invoices is negative" if is_reversed else None
        )
    types = {
        word: {"refund": "payment", "debit": "invoice"}.get(name, name)
        for word, name in meanings.items()
        if name in _SIGNS
    }
    is_credit = rows.first_filled("is_credit_note").fill_null(False)
    if "type" in rows.layout.columns and "payment" in types.values():
        is_credit |= _TYPE.is_not_null()  # an adjustment or a journal entry brings no money
    by_sign = pl.when(AMOUNT >= 0).then(_INVOICE).when(is_credit).then(_CREDIT).otherwise(_PAYMENT)
    stated = pl.lit(rows.look_up("type", types, RECEIVABLE_TYPE))
    if role != "type":  # free text only tells a credit note from a payment
        stated = pl.when((stated == "credit") & (AMOUNT < 0)).then(stated)
    return rows.with_columns(type=pl.coalesce(stated, by_sign))


def _sign_by_type(rows: Rows, role: str, meanings: Meanings) -> Rows:
    factors = {word: _SIGNS.get(name or "") for word, name in meanings.items()}
    amounts = signs.amounts_signed_by_word(rows, "type", factors)
    if rows.count(AMOUNT < 0):
        # Other words keep the file's own sign, which is reversed if its invoices are negative.
        invoices = [word for word, name in meanings.items() if name == "invoice"]
        is_reversed = rows.frame.select(AMOUNT.filter(_TYPE.is_in(invoices)).sign().sum() < 0).item()
        amounts = amounts.fill_null(-AMOUNT if is_reversed else AMOUNT)
    elif adjustments := [word for word, sign in factors.items() if not sign and _ADJUSTMENT.match(word)]:
        detail = "Adjustments that have no sign, and are read as reducing what is owed: {count}."
        rows = rows.with_row_check(_TYPE.is_in(adjustments), "Signs", "gap", detail)
        amounts = pl.when(_TYPE.is_in(adjustments)).then(-AMOUNT).otherwise(amounts)
    return signs.with_signed_amounts(rows, amounts, role, ("invoice", "payment", "credit", "refund"))


def _are_negative_bills(rows: Rows, meanings: Meanings) -> bool:
    if not rows.has("due"):
        return False
    credits = [word for word, name in meanings.items() if name in ("credit", "payment")]
    is_bill = (AMOUNT < 0) & pl.col("due").is_not_null() & ~_TYPE.is_in(credits).fill_null(False)
    return rows.count(is_bill) > LEAST_POSITIVE_SHARE * rows.frame.height


def _pays_before_billing(rows: Rows) -> bool:
    """Tell whether the signs are reversed, from the order of the amounts that share an invoice's number."""
    if not (roles := rows.present("invoice", "applied_to", "reference")):
        return False
    first = [pl.col("date").filter(sign * AMOUNT > 0).min() for sign in (1, -1)]
    invoices = (
        rows.frame.drop_nulls(roles[0]).group_by("party", roles[0]).agg(is_reversed=first[1] < first[0])
    )
    count = invoices["is_reversed"].count()
    return count >= LEAST_INVOICES and invoices["is_reversed"].sum() > LEAST_TYPED_SHARE * count


def _types_from_text(rows: Rows) -> tuple[Rows, str | None]:
    """Take types from memos or document numbers. Give the role, if its words must sign the amounts."""
    options = {}
    for role in rows.present("memo", "reference", "invoice"):
        words = signs.first_words(rows.frame[role], 3)
        found = {word: meaning(word, RECEIVABLE_TYPES) for word in words.unique().drop_nulls()}
        if {"invoice", "payment"} <= set(found.values()) or "credit" in found.values():
            typed = words.is_in([word for word in found if found[word]]).sum()
            options[role] = (typed, "payment" in found.values(), words)
    if not options:
        return rows.with_columns(type=pl.lit(None, NAME)), None
    role = max(options, key=lambda role: options[role][0])
    typed, has_payments, words = options[role]
    must_sign = not rows.count(AMOUNT < 0) and has_payments and typed >= LEAST_TYPED_SHARE * len(words)
    return rows.with_columns(type=words), role if must_sign else None


def _read_documents(rows: Rows) -> Rows:
    """Make `reference` the invoice that a row belongs to, and `receipt` the number of a payment."""
    if not (targets := rows.present("applied_to", "invoice", "reference")):
        return rows
    target, *own = targets
    is_payment = _TYPE == "payment"
    if own and not rows.has("receipt"):
        number = pl.coalesce(own)
        is_receipt = is_payment & number.ne_missing(pl.col(target)) & number.str.contains(r"\d")
        rows = rows.with_columns(receipt=pl.when(is_receipt).then(number))
    its_own = rows.first_filled("invoice", "applied_to", "reference")
    return rows.with_columns(
        reference=pl.when(is_payment)
        .then(target)
        .when(_TYPE == "invoice")
        .then(its_own)
        .otherwise(pl.coalesce(targets))
    )


def _add_discounts(rows: Rows) -> Rows:
    """Make a credit of the discount beside a payment, unless the payments clear their invoices without it."""
    if not rows.has("discount"):
        return rows
    discount = pl.when(_TYPE == "payment").then(side_amount("discount")).otherwise(0)
    is_cleared = AMOUNT.sum().over("party", "reference") == 0 if rows.has("reference") else pl.lit(False)
    is_taken = (discount != 0) & ~is_cleared
    credits = rows.frame.with_columns(amount=-discount, type=_CREDIT).filter(
        rows.frame.select(is_taken).to_series()
    )
    rows = rows.with_row_check(
        is_taken, "Discounts", "note", "Payments whose discount is read as a credit: {count}."
    )
    return rows.with_frame(pl.concat([rows.frame, credits]))
