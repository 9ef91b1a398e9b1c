"""Which way a statement's money goes: from its words, its balances and its title, or else by asking."""

import re

import polars as pl

from ledgertrace.books.tables.refusals import quote, setting
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.stages import signs
from ledgertrace.books.tables.stages.signs import AMOUNT, reverse_signs_if, sign_question
from ledgertrace.books.tables.type_words import CARD_PAYMENT, FLOWS, PLAINLY_IN, PLAINLY_OUT, meaning

# The balances prove a direction on this many lines, if almost none shows the other. An account's first line
# has no balance before it, and may match another by chance.
LEAST_PROOFS, MOST_DISSENT = 3, 0.02
# Words settle the signs if this share of the telling lines agree. A refund or a returned item may not.
LEAST_AGREEMENT = 0.8
# The words of about this many lines are enough to judge by.
SAMPLE_LINES = 5_000
# On a card statement most lines are charges.
LEAST_CHARGES_SHARE = 0.6

_SIGNS = {"in": 1, "credit": 1, "out": -1, "debit": -1}
_CASH_BOOK = re.compile(r"(?i)\b(cash|bank) ?book\b|kassenbuch|livre de caisse|kasboek")
_BOOKKEEPING = re.compile(r"(?i)\b(voucher|vch|folio|l\.?f|contra|journal|ledger(?! balance)|nominal|g/?l)\b")
_CARD = re.compile(r"(?i)credit ?card|card ?(member|holder)|\bcard (no|number)|merchant")


def sign_movements(rows: Rows) -> Rows:
    """Make money in positive, and money out negative."""
    if rows.has("debit"):
        return _orient(signs.join_sides(rows, "credit", "debit"))
    if rows.tables[0].columns[rows.layout.columns["amount"]].marks_credits:
        return reverse_signs_if(rows, "only the amounts that are marked CR are money in")
    if rows.has("side") and len(sides := {meaning(word, FLOWS) for word in rows.values("side")}) == 1:
        # Where only one side is marked, a blank is the other.
        blank = {"in": "DR", "out": "CR"}.get(sides.pop() or "")
        rows = rows.with_columns(side=pl.col("side").fill_null(blank)) if blank else rows
    if not _lacks_signs(rows):
        return _orient(rows)
    if rows.present("side", "type"):
        worded = _sign_by_words(rows)
        return _orient(worded) if rows.has("side") else worded
    words = signs.first_words(rows.frame["memo"], 2) if rows.has("memo") and not rows.has("balance") else None
    if words is not None and {word and meaning(word, FLOWS) for word in words.unique()} == {"in", "out"}:
        return _sign_by_words(rows.with_columns(type=words))
    return _sign_without_words(rows)


def balance_proofs(rows: Rows, amount: pl.Expr = AMOUNT) -> pl.Series:
    """Give 1 where a balance less its amount is another balance of the account, -1 for the reverse, else 0.

    This needs no order among the rows.
    """
    if not rows.has("balance"):
        return pl.zeros(rows.frame.height, pl.Int8, eager=True)
    balance = pl.col("balance")
    known = pl.struct("account", balance).hash().implode()
    before = [
        pl.struct("account", balance - sign * amount).hash().is_in(known).cast(pl.Int8) for sign in (1, -1)
    ]
    return rows.frame.select(((before[0] - before[1]) * balance.is_not_null()).fill_null(0)).to_series()


def _proved_sign(ins: int, outs: int, least: int = LEAST_PROOFS) -> int:
    if max(ins, outs) < least or ins == outs or min(ins, outs) > max(1, MOST_DISSENT * (ins + outs)):
        return 0
    return 1 if ins > outs else -1


def sample_wording(rows: Rows) -> pl.DataFrame:
    """Give some lines' `sign`, the sign that their words plainly mean (`said`), and their `text`."""
    texts = [pl.col(role).cast(pl.String) for role in rows.present("type", "memo", "party", "payee")]
    text = pl.col("text")
    is_in, is_out = (text.str.contains(words).cast(pl.Int8) for words in (PLAINLY_IN, PLAINLY_OUT))
    return (
        rows.frame.filter(AMOUNT.abs().hash() % (rows.frame.height // SAMPLE_LINES + 1) == 0)
        .select(sign=AMOUNT.sign(), text=pl.concat_str(pl.lit(""), *texts, separator="\n", ignore_nulls=True))
        .with_columns(text.str.to_lowercase())
        .with_columns(said=(is_in - is_out) * ~text.str.contains("refund|revers|return"))
    )


def _orient(rows: Rows) -> Rows:
    """Settle whether the signs are a bank's, or those of a cash book or a card issuer."""
    proofs = balance_proofs(rows)
    least = min(LEAST_PROOFS, max(len(proofs) - 1, 2))
    by_balance = _proved_sign(int((proofs > 0).sum()), int((proofs < 0).sum()), least)
    is_plain = rows.tables[0].concepts(rows.layout.columns.get("credit")) & {"in", "receipt", "received"}
    rows = reverse_signs_if(rows, None if is_plain else _why_reversed(rows, by_balance))
    is_owed = by_balance * (-1 if rows.signs else 1) < 0
    return rows.with_columns(balance=-pl.col("balance")) if is_owed else rows


def _why_reversed(rows: Rows, by_balance: int) -> str | None:
    """Give the evidence that money in is negative or a debit. Ask if it may be, and nothing proves it."""
    lines, titles = sample_wording(rows), " ".join(rows.tables[0].titles)
    telling = lines.filter(pl.col("said") * pl.col("sign") != 0)
    against = telling.filter(pl.col("said") != pl.col("sign"))
    words_disagree = against.height > LEAST_AGREEMENT * telling.height
    words_agree = telling.height - against.height > LEAST_AGREEMENT * telling.height
    has_sides = "amount" not in rows.layout.columns or rows.has("side")
    # Beside a column of sides, "Transfer from savings" may be worded for the other account.
    is_vague = rows.has("side") and against["text"].str.contains("transfer").all()
    is_plain = against["said"].n_unique() == 2 or against["text"].str.contains(CARD_PAYMENT).any()
    # Words come first, since a card's balance is what is owed, and so rises with each charge.
    if words_disagree and is_plain and not is_vague:
        return "the descriptions show that money in is written as money out, as in a cash book or on a card"
    is_card = "credit card" in titles.lower()
    if by_balance < 0 and not (words_agree and telling.height >= LEAST_PROOFS) and not is_card:
        return "the balances show that the sides are those of a cash book"
    if has_sides and not words_agree and not by_balance and _CASH_BOOK.search(titles):
        return "the title says that this is a cash book, in which a debit is money in"
    if words_agree or rows.settings.signs:
        return None
    labels = " | ".join([titles, *rows.tables[0].columns])
    opens_in_debit = rows.balances is not None and rows.balances["is_debit"].any()
    if has_sides and not by_balance and (words_disagree or opens_in_debit or _BOOKKEEPING.search(labels)):
        cause = (
            "this may be a bank's statement or the client's cash book, and no balance or wording proves which"
        )
        raise sign_question(rows, cause, "a credit is money in, as on a statement")
    is_doubted = not by_balance and (
        _only_repayments_are_negative(lines) or (words_disagree and telling.height > 1)
    )
    is_mostly_positive = (lines["sign"] > 0).sum() > LEAST_CHARGES_SHARE * lines.height
    if not has_sides and (is_doubted or (_CARD.search(labels) and is_mostly_positive)):
        cause = (
            "the positive amounts may be money out, as on a card statement, and nothing proves "
            "which way they go"
        )
        raise sign_question(rows, cause, "positive amounts are money in")
    return None


def _only_repayments_are_negative(lines: pl.DataFrame) -> bool:
    is_payment, is_positive = lines["text"].str.contains("autopay|payment"), lines["sign"] > 0
    return bool(is_positive.sum() > LEAST_CHARGES_SHARE * lines.height and (is_payment != is_positive).all())


def _lacks_signs(rows: Rows) -> bool:
    """Tell whether money out lacks its minus sign. A column of sides may only repeat what the signs say."""
    if not rows.has("side"):
        return not rows.count(AMOUNT < 0)
    outs = [word for word in rows.values("side") if word == "-" or meaning(word, FLOWS) == "out"]
    return bool(rows.frame.select(AMOUNT.filter(pl.col("side").is_in(outs)).sign().sum() >= 0).item())


def _sign_by_words(rows: Rows) -> Rows:
    """Sign amounts as the auditor says, then as the balances prove, then as their words suggest."""
    role, proofs = "side" if rows.has("side") else "type", balance_proofs(rows)
    flows = proofs * rows.frame["amount"].sign()
    counts = (
        pl.DataFrame({"word": rows.frame[role], "ins": flows > 0, "outs": flows < 0}).group_by("word").sum()
    )
    proved = {
        word: {1: "in", -1: "out"}.get(_proved_sign(ins, outs)) for word, ins, outs in counts.iter_rows()
    }

    def guess(word: str) -> str | None:
        worded = {"+": "in", "-": "out"}.get(word) or meaning(word, FLOWS)
        # Debit and credit keep a bank's sense here. Whether they are a cash book's is settled for the file.
        return (worded or proved[word]) if role == "side" else (proved[word] or worded)

    meanings = signs.word_meanings(rows, role, guess)
    amounts = signs.amounts_signed_by_word(
        rows, role, {word: _SIGNS.get(name or "") for word, name in meanings.items()}
    )
    by_line = pl.when(pl.lit(proofs) != 0).then(AMOUNT * proofs)
    rows = signs.with_signed_amounts(
        signs.record_meanings(rows, role, meanings), amounts.fill_null(by_line), role, ("in", "out")
    )
    read_as = ", ".join(f"{quote(word)} {name}" for word, name in list(meanings.items())[:20] if name)
    return rows.with_file_check("Signs", f"Amounts are signed by their type: {read_as}.")


def _sign_without_words(rows: Rows) -> Rows:
    proofs = balance_proofs(rows)
    if (proofs < 0).any():
        # Each line's change from the one before it settles those that match both ways.
        changes = [pl.col("balance").diff(step).over("account") for step in (1, -1)]
        change = max(changes, key=lambda change: rows.count(change.abs() == AMOUNT))
        found = pl.when(change.abs() == AMOUNT).then(change.sign()).otherwise(proofs)
        detail = "Lines whose direction the balances do not show, and which are read as money in: {count}."
        rows = rows.with_row_check((found == 0) & (AMOUNT != 0), "Signs", "gap", detail)
        return rows.with_columns(amount=pl.when(found < 0).then(-AMOUNT).otherwise(AMOUNT))
    said = sample_wording(rows)["said"]
    is_card = _CARD.search(" | ".join([*rows.tables[0].titles, *rows.tables[0].columns]))
    # A quiet month's one line has no other balance to be proved by. The next statement's balance checks it.
    is_alone = rows.has("balance") and len(rows.frame) == 1
    balances_show_receipts = (is_alone or (proofs > 0).any()) and not is_card
    words_show_receipts = (said > 0).sum() > LEAST_AGREEMENT * len(said)
    are_all_receipts = (balances_show_receipts or words_show_receipts) and not (said < 0).any()
    if not rows.settings.signs and not are_all_receipts:
        cause = (
            "every amount is positive, and no column gives the direction of the amounts. If "
            "they go both ways, "
            f"export the column that says which, and name it with {setting(rows.file, 'columns', 'type')}"
        )
        raise sign_question(rows, cause, "all of them are money in")
    return reverse_signs_if(rows, None)
