"""Receivables: ledgers of invoices, payments and credits, and listings of invoices with settlement dates."""

import re

import polars as pl

from ledgertrace.books.book import NAME, RECEIVABLE_TYPE
from ledgertrace.books.source import Check
from ledgertrace.books.tables.kinds.signs import first_words, refuse_unsigned, size, with_signs, word_meanings
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.type_words import RECEIVABLE_TYPES, SIDES, meaning

_SIGNS = {"invoice": 1, "refund": 1, "debit": 1, "payment": -1, "credit": -1}
_ADJUSTMENT = re.compile(r"adj", re.IGNORECASE)
_AMOUNT, _TYPE = pl.col("amount"), pl.col("type")
_INVOICE, _PAYMENT, _CREDIT = (pl.lit(name, RECEIVABLE_TYPE) for name in ("invoice", "payment", "credit"))
# Without a type column, a memo or a document number must name the type of this share of the rows.
LEAST_TYPED_SHARE = 0.9
# Fewer invoices than this could all have been paid in advance.
LEAST_INVOICES = 10


def build(rows: Rows) -> None:
    """Set each row's type, sign, customer, invoice and receipt."""
    rows.set(party=rows.first("party", "party_code"))
    if rows.has("settled"):
        _read_listing(rows)
        return
    if not rows.has("amount"):
        _join_sides(rows)
    elif rows.has("side"):
        sides = word_meanings(rows, "side", lambda word: meaning(word, SIDES))
        amounts = with_signs(rows, "side", {word: _SIGNS.get(side or "") for word, side in sides.items()})
        refuse_unsigned(rows, amounts, "side", '"debit" or "credit"')
        rows.set(amount=amounts.fill_null(0))
    _read_types(rows)
    _read_documents(rows)


def _read_listing(rows: Rows) -> None:
    """Make an invoice of each row and, if it is settled, a payment."""
    rows.set(amount=rows.first("amount", "debit"), reference=rows.first("invoice", "reference"))
    listing = rows.frame.with_columns(type=pl.when(_AMOUNT < 0).then(_CREDIT).otherwise(_INVOICE))
    paid = pl.coalesce(pl.col("credit").abs(), _AMOUNT) if rows.has("credit") else _AMOUNT
    payments = listing.with_columns(date="settled", amount=-paid, type=_PAYMENT).filter(
        pl.col("date").is_not_null(), _AMOUNT < 0
    )
    if rows.has("credit"):  # an invoice that was paid in parts is listed once for each
        is_repeat = ~pl.struct("party", "reference", "date", "amount").is_first_distinct()
        listing = listing.filter(~(is_repeat & pl.col("reference").is_not_null() & (paid < _AMOUNT)))
    invoices = listing.filter(_AMOUNT.is_not_null()).drop("receipt", "payer", strict=False)
    rows.frame = pl.concat([invoices, payments.drop("due", strict=False)], how="diagonal")


def _join_sides(rows: Rows) -> None:
    """Make a movement of each filled side, since one row may show an invoice and its payment."""
    sides = [
        (role, 1 if role == "debit" else -1) for role in ("debit", "credit", "credit_note") if rows.has(role)
    ]
    frame = rows.frame.with_columns(size(role) * sign for role, sign in sides)
    is_empty = pl.all_horizontal(pl.col(role) == 0 for role, _ in sides)
    rows.frame = pl.concat(
        frame.filter((pl.col(role) != 0) | (is_empty & (role == "debit"))).with_columns(
            amount=role, is_credit_note=role == "credit_note"
        )
        for role, _ in sides
    ).sort("line", maintain_order=True)


def _read_types(rows: Rows) -> None:
    is_signed = rows.has("side") or "amount" not in rows.layout.columns
    role = "type" if rows.has("type") else _types_from_text(rows)
    guesses = {word: meaning(word, RECEIVABLE_TYPES) for word in rows.values("type")}
    if role == "type" and "payment" not in (*guesses.values(), *rows.settings.types.values()):
        guesses |= {
            word: "payment" for word in guesses if meaning(word, SIDES) == "credit"
        }  # a bare "Credit"
    meanings = word_meanings(rows, "type", guesses.get)
    signs = {word: _SIGNS.get(name or "") for word, name in meanings.items()}
    if not is_signed and role is not None:
        signed = with_signs(rows, "type", signs)
        if (rows.frame["amount"] < 0).any():
            # Other words keep the file's own sign, which is reversed if its invoices are negative.
            invoices = [word for word, name in meanings.items() if name == "invoice"]
            is_reversed = rows.frame.select(_AMOUNT.filter(_TYPE.is_in(invoices)).sign().sum() < 0).item()
            signed = signed.fill_null(-_AMOUNT if is_reversed else _AMOUNT)
        elif adjustments := [word for word, sign in signs.items() if not sign and _ADJUSTMENT.match(word)]:
            detail = "Adjustments that have no sign, and are read as credits to the customer: {count}."
            rows.report(_TYPE.is_in(adjustments), "Signs", "gap", detail)
            signed = pl.when(_TYPE.is_in(adjustments)).then(-_AMOUNT).otherwise(signed)
        refuse_unsigned(rows, signed, role, '"invoice", "payment", "credit" or "refund"')
        rows.set(amount=signed.fill_null(0))
    elif not is_signed and _pays_before_billing(rows):
        rows.set(amount=-_AMOUNT)
        detail = (
            "The first amount of most invoices is negative, so invoices are read as the negative amounts."
        )
        rows.checks.append(Check(name="Signs", outcome="note", detail=detail))
    types = {
        word: {"refund": "payment", "debit": "invoice"}.get(name or "", name)
        for word, name in meanings.items()
        if signs[word]
    }
    is_credit = pl.col("is_credit_note") if rows.has("is_credit_note") else pl.lit(False)
    if "type" in rows.layout.columns and "payment" in types.values():
        is_credit |= _TYPE.is_not_null()  # an adjustment or a journal entry brings no money
    by_sign = pl.when(_AMOUNT >= 0).then(_INVOICE).when(is_credit).then(_CREDIT).otherwise(_PAYMENT)
    stated = pl.lit(rows.mapped("type", types, RECEIVABLE_TYPE))
    if role != "type":  # free text only tells a credit note from a payment
        stated = pl.when((stated == "credit") & (_AMOUNT < 0)).then(stated)
    rows.set(type=pl.coalesce(stated, by_sign))


def _pays_before_billing(rows: Rows) -> bool:
    """Tell whether the signs are reversed, from the order of the amounts that share an invoice's number."""
    role = next(filter(rows.has, ("invoice", "applied_to", "reference")), None)
    if role is None:
        return False
    first = [pl.col("date").filter(sign * _AMOUNT > 0).min() for sign in (1, -1)]
    invoices = rows.frame.drop_nulls(role).group_by("party", role).agg(is_reversed=first[1] < first[0])
    count = invoices["is_reversed"].count()
    return count >= LEAST_INVOICES and invoices["is_reversed"].sum() > LEAST_TYPED_SHARE * count


def _types_from_text(rows: Rows) -> str | None:
    """Take types from memos or document numbers. Give the role, if its words must sign the amounts."""
    options = {}
    for role in filter(rows.has, ("memo", "reference", "invoice")):
        words = first_words(rows.frame[role], 3)
        found = {word: meaning(word, RECEIVABLE_TYPES) for word in words.unique().drop_nulls()}
        if {"invoice", "payment"} <= set(found.values()) or "credit" in found.values():
            options[role] = (
                words.is_in([word for word in found if found[word]]).sum(),
                "payment" in found.values(),
                words,
            )
    if not options:
        rows.set(type=pl.lit(None, NAME))
        return None
    role = max(options, key=lambda role: options[role][0])
    typed, has_payments, words = options[role]
    rows.set(type=words)
    is_unsigned = not (rows.frame["amount"] < 0).any()
    return role if is_unsigned and has_payments and typed >= LEAST_TYPED_SHARE * len(words) else None


def _read_documents(rows: Rows) -> None:
    """Make `reference` the invoice that a row belongs to, and `receipt` the number of a payment."""
    targets = [role for role in ("applied_to", "invoice", "reference") if rows.has(role)]
    if not targets:
        return
    target, *own = targets
    is_payment = _TYPE == "payment"
    if own and not rows.has("receipt"):
        number = pl.coalesce(own)
        rows.set(
            receipt=pl.when(is_payment & number.ne_missing(pl.col(target)) & number.str.contains(r"\d")).then(
                number
            )
        )
    its_own = pl.coalesce([role for role in ("invoice", "applied_to", "reference") if role in targets])
    rows.set(
        reference=pl.when(is_payment)
        .then(target)
        .when(_TYPE == "invoice")
        .then(its_own)
        .otherwise(pl.coalesce(targets))
    )
