"""Bank tables: a statement line in each row, or a transfer between two accounts."""

import re
from dataclasses import replace

import polars as pl

from ledgertrace.books.book import NAME, Kind
from ledgertrace.books.descriptions import cheque_number, counterparties
from ledgertrace.books.source import DEPOSIT_ITEMS
from ledgertrace.books.tables.columns.accounts import other_sides_account, transfer_accounts
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.columns.money import is_mostly_positive
from ledgertrace.books.tables.kinds.kind import KindReader
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.specification import (
    MONEY,
    MONEY_FREE,
    MOVEMENT_ROLES,
    NOT_ACCOUNT,
    NOT_MOVED,
    NOT_NAMED,
    NOT_NUMBER,
    NOT_PARTY,
    HeaderRule,
    Specification,
)
from ledgertrace.books.tables.stages import dating, sifting
from ledgertrace.books.tables.stages.balances import charge_fees, check_stated_balances, keep_stated_balances
from ledgertrace.books.tables.stages.directions import sign_movements
from ledgertrace.books.tables.stages.signs import AMOUNT, reverse_signs_if
from ledgertrace.books.tables.stages.statement_doubts import question_statement
from ledgertrace.books.tables.stages.unposted import NEVER_POSTED, NOT_YET_POSTED, leave_out_unposted
from ledgertrace.books.tables.table import LEAST_SHARE, Table

_TITLE_ACCOUNT = re.compile(
    r"^(?:bank |credit )?(?:account|acct|card|iban|konto|kontonummer|compte|cuenta|conto|rekening)\b"
    r"(?: (?:number|name|no|nr|id|details for))?\W+((?=.*\d{3})\w.{0,40})$",
    re.IGNORECASE,
)
_WORDS = re.compile(r"[^\W\d]{2} [^\W\d]{2}|^\D{3,}$")
_OF_A_DEPOSIT = re.compile(
    r"(?i)\b(dep(osit)?|lodge?ment|lockbox|paying.in)\W*(slip\W*)?(date|no|num|id|ref|#|slip)"
)

SPECIFICATION = Specification(
    Kind.BANK,
    roles={
        **MOVEMENT_ROLES,
        "date": HeaderRule(
            "date",
            "posting date|transaction date|=date|entry date|settled date|date|value date|"
            "bank date|payment date",
            "changed",
            "time entered",
        ),
        # What a bank calls local is the currency of the place where a card was used.
        "amount": replace(
            MOVEMENT_ROLES["amount"],
            patterns="amount|value|net|total",
            free="account currency iso transaction line entry posting",
        ),
        "currency": HeaderRule(
            "name", "currency", "foreign rate original", "number transaction account amount posting"
        ),
        "company": replace(MOVEMENT_ROLES["company"], patterns="local number|company"),
        "value_date": HeaderRule("date", "value date|valuta date|settled date"),
        "other_date": HeaderRule("date", "date", "due", is_spare=True),
        "debit": HeaderRule(
            "money",
            "out|debit|payment",
            f"{NOT_MOVED} credit in account reference",
            MONEY_FREE + " payment cheque debit",
        ),
        "credit": HeaderRule(
            "money",
            "in|credit|receipt|received",
            f"{NOT_MOVED} debit out account reference",
            MONEY_FREE + " payment credit",
        ),
        "fee": HeaderRule(
            "money", "fee", "foreign year period balance number", "rate amount total transaction iso"
        ),
        "balance": HeaderRule(
            "money",
            "balance",
            "foreign opening",
            "account ledger amount transaction currency iso settled closing",
        ),
        "type": HeaderRule(
            "name",
            "transaction type|type|side|in out|transaction|event",
            "account amount card",
            "transaction",
        ),
        "account": HeaderRule(
            "name",
            "account number|bank account|account|account name|bank",
            NOT_ACCOUNT + " to from reference",
            "bank number",
        ),
        "bank": HeaderRule(
            "name", "=bank|bank name|branch", f"{NOT_ACCOUNT} account text", "number", is_spare=True
        ),
        "from_account": HeaderRule("name", ""),
        "to_account": HeaderRule("name", ""),
        "party": HeaderRule(
            "name",
            "party name|party|counter name|=name|customer|vendor|payee payer|to from",
            f"{NOT_PARTY} account number bank user",
            "name vendor",
        ),
        "party_code": HeaderRule(
            "name", "party number|customer number|vendor number", f"{NOT_PARTY} account"
        ),
        "payee": HeaderRule("name", "payee|vendor", f"{NOT_PARTY} account number", "name merchant"),
        "payer": HeaderRule("name", "payer", f"{NOT_PARTY} account number", "name"),
        "counter_account": HeaderRule(
            "name",
            "counter account|party account|payee account|payer account|account to from|=counter",
            NOT_NAMED,
            "number bank",
        ),
        "cheque": HeaderRule("text", "cheque|receipt number", f"{NOT_NUMBER} account", "number reference"),
        "reference": HeaderRule(
            "text", "reference|document|transaction number|=number", f"{NOT_NUMBER} account", "number"
        ),
    },
    needs={"date": {"date"}, "amount": MONEY},
    holders=("account",),
    unposted=f"{NEVER_POSTED}|{NOT_YET_POSTED}",
    credit_sign=1,
)


def _layout(table: Table) -> Layout:
    columns = map_columns(table, SPECIFICATION)
    known = transfer_accounts(table, columns) or other_sides_account(table, columns)
    product = table.find("Product")  # a wallet's word for its current and savings accounts
    if product and "account" not in columns and "balance" in columns and table.variety(product) > 1:
        known |= {"account": product}
    reference = columns.get("reference")
    is_unnamed = columns.keys().isdisjoint({"memo", "party", "payee", "payer"})
    if reference and is_unnamed and table.columns[reference].share(_WORDS.search) >= LEAST_SHARE:
        known |= {"memo": reference}
    if "fee" in columns and "fee" not in table.settings.columns:
        # A net or a total amount has the fee in it.
        net = next(
            (name for name, column in table.columns.items() if "net" in column.concepts and column.numbers),
            None,
        )
        if net:
            known |= {"amount": net, "fee": ""}
        elif "total" in columns.get("amount", "").lower():
            known |= {"fee": ""}
    if _lists_deposit_items(table, columns):
        slips = (name for name in table.columns if _OF_A_DEPOSIT.search(name) and name != columns["date"])
        known |= {"reference": slip} if (slip := next(slips, None)) else {}
        return Layout(DEPOSIT_ITEMS, SPECIFICATION, map_columns(table, SPECIFICATION, known))
    return Layout("bank table", SPECIFICATION, map_columns(table, SPECIFICATION, known))


def _lists_deposit_items(table: Table, columns: dict[str, str]) -> bool:
    """Tell a list in which every row has its deposit's date or number, and a place for its payer."""
    of_deposits = (name for name in table.columns if _OF_A_DEPOSIT.search(name))
    return (
        columns.keys() >= {"date", "amount"}
        and not columns.keys().isdisjoint({"payer", "party"})
        and columns.keys().isdisjoint({"balance", "side", "payee"})
        and any(table.cells(name).count() > LEAST_SHARE * table.sample.height for name in of_deposits)
        and is_mostly_positive(table, columns["amount"])
    )


def _name_accounts(rows: Rows) -> Rows:
    """Take the account from its column, the settings, a title or the sheet, in that order.

    Failing those it stays null, so that two downloads of one account can be told from two accounts.
    """
    if rows.has("from_account", "to_account"):
        legs = (("from_account", "to_account", -1), ("to_account", "from_account", 1))
        return rows.with_frame(
            pl.concat(
                rows.frame.with_columns(account=own, counter_account=other, amount=AMOUNT * sign)
                for own, other, sign in legs
            )
        )
    if rows.has("account") and rows.frame["account"].count():
        return _keep_banks_apart(rows)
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
    return rows.with_columns(
        account=rows.look_up("sheet", accounts, NAME) if accounts else pl.lit(names[None], NAME)
    )


def _titled_account(table: Table) -> str | None:
    return next((found[1] for title in table.titles if (found := _TITLE_ACCOUNT.match(title))), None)


def _keep_banks_apart(rows: Rows) -> Rows:
    """Put its bank before an account that has a namesake at another."""
    if not rows.has("bank") or rows.has("counter_account") or rows.frame["bank"].has_nulls():
        return rows
    parties = rows.present("party", "payee", "payer")
    if parties and rows.frame.select(parties).n_unique() == rows.frame.select("bank", *parties).n_unique():
        return rows  # a bank that follows the party is the other side's
    whole = pl.concat_str("bank", "account", separator=" ").cast(NAME)
    return rows.with_columns(
        account=pl.when(pl.col("bank").n_unique().over("account") > 1).then(whole).otherwise("account")
    )


def _sign(rows: Rows) -> Rows:
    if rows.layout.format == DEPOSIT_ITEMS:  # a type such as "Cheque" says how the money came in
        return reverse_signs_if(rows, None)
    return rows if rows.has("from_account", "to_account") else sign_movements(rows)


def _name_parties(rows: Rows) -> Rows:
    own = rows.values("account")
    if rows.has("memo"):
        unnumbered = pl.when(rows.first_filled("cheque").is_null()).then("memo")
        rows = rows.with_columns(cheque=pl.coalesce(rows.first_filled("cheque"), cheque_number(unnumbered)))
    roles = rows.present("party", "payee", "payer", "counter_account", "party_code")
    if not (named := [role for role in roles if rows.frame[role].count()]):
        return (
            rows.with_columns(party=counterparties(rows.frame["memo"], own).cast(NAME))
            if rows.has("memo")
            else rows
        )
    party = rows.first_filled(*named)
    if {"payee", "payer"} <= set(named):  # one of the two is the account's holder
        party = pl.coalesce(
            pl.when(AMOUNT > 0).then("payer").otherwise("payee"),
            rows.first_filled("party", "counter_account"),
        )
    if "counter_account" in named:
        party = pl.when(pl.col("counter_account").is_in(own)).then("counter_account").otherwise(party)
    return rows.with_columns(party=party)


READER = KindReader(
    SPECIFICATION,
    _layout,
    sift=(
        sifting.fill_down,
        leave_out_unposted,
        sifting.sift_undated_rows,
        dating.continue_dates,
        sifting.sift_dated_summaries,
        dating.settle_dates,
        dating.question_stray_dates,
        sifting.settle_amounts,
        keep_stated_balances,
    ),
    build=(_name_accounts, question_statement, _sign, charge_fees, check_stated_balances, _name_parties),
)
