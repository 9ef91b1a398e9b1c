"""Bank tables: a statement line in each row."""

import re

import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.source import Check
from ledgertrace.books.tables.kinds.descriptions import cheque_number, counterparties
from ledgertrace.books.tables.kinds.signs import first_words, refuse_unsigned, size, with_signs, word_meanings
from ledgertrace.books.tables.refusals import quote, setting
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.table import Table
from ledgertrace.books.tables.type_words import FLOWS, meaning

# The balances prove a word's direction on this many lines, if almost none shows the other. An account's first
# line has no balance before it, and may match another by chance.
LEAST_PROOFS, MOST_DISSENT = 3, 0.02
# A statement of this many lines with no money out has probably lost its signs.
LEAST_ONE_WAY = 10

_SIGNS = {"in": 1, "credit": 1, "out": -1, "debit": -1}
_AMOUNT = pl.col("amount")
_TITLE_ACCOUNT = re.compile(
    r"^(?:bank )?(?:account|acct|iban|konto|kontonummer|compte|cuenta|conto|rekening)\b"
    r"(?: (?:number|name|no|nr|id))?\W+((?=.*\d{3})\w.{0,40})$",
    re.IGNORECASE,
)


def build(rows: Rows) -> None:
    """Set each line's account, signed amount and counterparty."""
    _name_accounts(rows)
    if rows.has("debit"):
        rows.set(amount=size("credit") - size("debit"))
    if not rows.has("debit") and _needs_signs(rows):
        _sign_amounts(rows)
    elif rows.has("balance") and _is_reversed(rows):
        rows.set(amount=-_AMOUNT)
        detail = (
            "The balances show that the signs or sides are reversed, as in a cash book. They are read so."
        )
        rows.checks.append(Check(name="Signs", outcome="note", detail=detail))
    _name_parties(rows)
    if rows.has("memo"):
        rows.set(cheque=pl.coalesce(rows.first("cheque"), cheque_number(pl.col("memo"))))


def _name_accounts(rows: Rows) -> None:
    """Take the account from its column, the settings, a title or the sheet, in that order.

    Failing those it stays null, so that two downloads of one account can be told from two accounts.
    """
    if rows.has("account") and rows.frame["account"].count():
        return
    # Sheets that cover the same days are different accounts; those that follow each other are one.
    spans = rows.frame.group_by("sheet").agg(first=pl.min("date"), last=pl.max("date")).sort("first", "last")
    overlap = (spans["first"] < spans["last"].shift(1)).any()
    names = {
        table.grid.sheet: rows.settings.account
        or _titled_account(table)
        or (table.grid.sheet if overlap else None)
        for table in rows.tables
    }
    accounts = {sheet: name for sheet, name in names.items() if sheet is not None}
    rows.set(account=rows.mapped("sheet", accounts, NAME) if accounts else pl.lit(names[None], NAME))


def _titled_account(table: Table) -> str | None:
    return next((found[1] for title in table.titles if (found := _TITLE_ACCOUNT.match(title))), None)


def _proofs(rows: Rows) -> pl.Series:
    """Give 1 where a balance less its amount is another balance of the account, -1 for the reverse, else 0.

    This needs no order among the rows.
    """
    balance = pl.col("balance")
    known = pl.struct("account", balance).hash().implode()
    before = [
        pl.struct("account", balance - sign * _AMOUNT).hash().is_in(known).cast(pl.Int8) for sign in (1, -1)
    ]
    return rows.frame.select((before[0] - before[1]) * balance.is_not_null()).to_series()


def _is_reversed(rows: Rows) -> bool:
    proofs = _proofs(rows)
    return _proved(int((proofs > 0).sum()), int((proofs < 0).sum())) == -1


def _proved(ins: int, outs: int) -> int | None:
    if max(ins, outs) < LEAST_PROOFS or min(ins, outs) > max(1, MOST_DISSENT * (ins + outs)):
        return None
    return 1 if ins > outs else -1


def _needs_signs(rows: Rows) -> bool:
    """Tell whether money out lacks its minus sign. A column of sides may only repeat what the signs say."""
    if not rows.has("side"):
        return not (rows.frame["amount"] < 0).any()
    outs = [word for word in rows.values("side") if word == "-" or meaning(word, FLOWS) == "out"]
    return bool(rows.frame.select(_AMOUNT.filter(pl.col("side").is_in(outs)).sign().sum() >= 0).item())


def _sign_amounts(rows: Rows) -> None:
    """Sign amounts as the auditor says, then as the balances prove, then as their words suggest."""
    role = "side" if rows.has("side") else "type"
    proofs = _proofs(rows) if rows.has("balance") else pl.zeros(rows.frame.height, pl.Int8, eager=True)
    by_line = pl.when(pl.lit(proofs) != 0).then(_AMOUNT * proofs)
    if not rows.has(role) and not _types_from_memos(rows):
        _sign_without_words(rows, proofs)
        return
    flows = proofs * rows.frame["amount"].sign()
    counts = (
        pl.DataFrame({"word": rows.frame[role], "ins": flows > 0, "outs": flows < 0}).group_by("word").sum()
    )
    proved = {word: _proved(ins, outs) for word, ins, outs in counts.iter_rows()}
    directions = {1: "in", -1: "out", None: None}
    meanings = word_meanings(
        rows,
        role,
        lambda word: directions[proved[word]] or {"+": "in", "-": "out"}.get(word) or meaning(word, FLOWS),
    )
    amounts = with_signs(rows, role, {word: _SIGNS.get(name or "") for word, name in meanings.items()})
    refuse_unsigned(rows, amounts.fill_null(by_line), role, '"in" or "out"')
    rows.set(amount=amounts.fill_null(by_line).fill_null(0))
    read_as = ", ".join(f"{quote(word)} {name}" for word, name in list(meanings.items())[:20] if name)
    rows.checks.append(
        Check(name="Signs", outcome="note", detail=f"Amounts are signed by their type: {read_as}.")
    )


def _types_from_memos(rows: Rows) -> bool:
    """Take each description's first words for its type, if all of them give a direction and both occur."""
    if rows.has("balance") or not rows.has("memo") or rows.frame["memo"].has_nulls():
        return False
    words = first_words(rows.frame["memo"], 2)
    if words.has_nulls() or {meaning(word, FLOWS) for word in words.unique()} != {"in", "out"}:
        return False
    rows.set(type=words)
    return True


def _sign_without_words(rows: Rows, proofs: pl.Series) -> None:
    if (proofs < 0).sum() >= LEAST_PROOFS:
        # Each line's change from the one before it settles those that match both ways.
        changes = [pl.col("balance").diff(step).over("account") for step in (1, -1)]
        fits = rows.frame.select(
            (change.abs() == _AMOUNT).sum().alias(str(i)) for i, change in enumerate(changes)
        ).row(0)
        change = changes[fits[1] > fits[0]]
        signs = pl.when(change.abs() == _AMOUNT).then(change.sign()).otherwise(proofs)
        detail = "Lines whose direction the balances do not show, and which are read as money in: {count}."
        rows.report((signs == 0) & (_AMOUNT != 0), "Signs", "gap", detail)
        rows.set(amount=pl.when(signs < 0).then(-_AMOUNT).otherwise(_AMOUNT))
    elif rows.frame.height >= LEAST_ONE_WAY:
        detail = (
            "Every amount is positive, and is read as money in. If a column says which are money "
            "out, name it "
            f"with {setting(rows.file, 'columns', 'type')}."
        )
        rows.checks.append(Check(name="Signs", outcome="gap", detail=detail))


def _name_parties(rows: Rows) -> None:
    own = rows.values("account")
    named = [
        role
        for role in ("party", "payee", "payer", "counter_account", "party_code")
        if rows.has(role) and rows.frame[role].count()
    ]
    if not named:
        if rows.has("memo"):
            rows.set(party=counterparties(rows.frame["memo"], own).cast(NAME))
        return
    party = rows.first(*named)
    if {"payee", "payer"} <= set(named):  # one of the two is the account's holder
        party = pl.coalesce(
            pl.when(_AMOUNT > 0).then("payer").otherwise("payee"), rows.first("party", "counter_account")
        )
    if "counter_account" in named:
        party = pl.when(pl.col("counter_account").is_in(own)).then("counter_account").otherwise(party)
    rows.set(party=party)
