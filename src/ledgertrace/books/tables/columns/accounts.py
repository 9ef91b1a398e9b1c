"""Tell columns of accounts by how their cells go together, where headers do not tell."""

from collections.abc import Mapping

import polars as pl

from ledgertrace.books.book import AccountClass
from ledgertrace.books.classes.names import match_names
from ledgertrace.books.classes.types import section_of
from ledgertrace.books.tables.columns.money import amounts
from ledgertrace.books.tables.table import LEAST_SHARE, Table
from ledgertrace.books.tables.type_words import SIDES, meaning

ACCOUNTS = {"account", "account_name", "debit_account"}
# The share of days or entries in which a journal's amounts must cancel. A bank's do in almost none.
LEAST_BALANCED_SHARE = 0.6
# Totals and damage aside, "all" rows are this share of them.
NEARLY_ALL = 0.9
# Two columns with fewer values than this, or fewer rows to each value, may go together by chance.
LEAST_VALUES, LEAST_ROWS_EACH = 3, 3
# A statement's only column of accounts is its own, unless it has at least this many.
LEAST_COUNTER_ACCOUNTS = 10
MOST_BANK_ACCOUNTS = 50
# A ledger has fewer sources of entries than this.
LEAST_PARTIES = 20

_SENDING, _RECEIVING = {"from", "source", "payer"}, {"to", "target", "payee"}
# An IBAN, or a masked number.
BANK_NUMBER = r"^[A-Z]{2}\d\d ?[A-Z\d ]{10,}$|[xX*]{2}\d{4}$"

Roles = Mapping[str, str]


def amounts_cancel(table: Table, journal: Roles, *headers: str) -> bool:
    """Tell whether the amounts cancel in most groups of rows that share a date and some other cells."""
    if {"date", "debit", "credit"} <= journal.keys():
        signed = amounts(table, journal["debit"]).abs() - amounts(table, journal["credit"]).abs()
    elif {"date", "amount"} <= journal.keys():
        signed = amounts(table, journal["amount"])
        if "side" in journal:
            sides = table.cells(journal["side"])
            credits = [word for word in sides.unique().drop_nulls() if meaning(word, SIDES) == "credit"]
            signed = signed.abs() * (1 - 2 * sides.is_in(credits).fill_null(False).cast(pl.Int64))
    else:
        return False
    keys = [table.cells(header).forward_fill() for header in {journal["date"], *headers}]
    sums = signed.to_frame("net").group_by(keys).agg(pl.sum("net"), size=pl.col("net").abs().max())
    nets = sums.filter(pl.col("size") > 0)["net"]
    return len(nets) > 0 and (nets == 0).sum() >= LEAST_BALANCED_SHARE * len(nets)


def ledger_accounts(table: Table, journal: Roles) -> dict[str, str]:
    """Give the roles of a journal's account columns, where their cells overrule their headers."""
    if party := _misleadingly_headed_party(table, journal):
        return {"party": party}
    if "account" in journal and "account_name" in journal:
        code, name = journal["account"], journal["account_name"]
        is_party = table.concepts(name) == {"account"} and table.variety(code, name) > 2 * table.variety(code)
        return {"party_code": name, "account_name": ""} if is_party and "party_code" not in journal else {}
    taken = {journal.get(role) for role in ("date", "entry", "amount", "debit", "credit", "side")}
    others = [name for name in table.columns if name not in taken and _has_few_values(table, name, journal)]
    others.sort(key=lambda name: -table.columns[name].numbers)
    found = {}
    entry = journal.get("entry") or journal.get("reference")
    if (
        entry
        and not journal.keys() & ACCOUNTS
        and not table.has_headings
        and amounts_cancel(table, journal, entry)
    ):
        # The account is what sets the lines of an entry apart.
        apart = [name for name in others if not amounts_cancel(table, journal, entry, name)]
        found = {"account": apart[0]} if apart else {}
    account = found.get("account") or journal.get("account")
    if account in others and table.columns[account].numbers >= LEAST_SHARE:
        texts = (name for name in others if table.columns[name].numbers < LEAST_SHARE)
        if names := [name for name in texts if _go_together(table, account, name, NEARLY_ALL)]:
            found["account_name"] = names[0]
    return found


def account_types(table: Table, journal: Roles) -> dict[str, str]:
    """Find the accounts' types by their cells, under a header such as `Group` or `Category`."""
    account = journal.get("account") or journal.get("account_name")
    if not account or "account_type" in journal:
        return {}
    for name in (name for name in table.texts if name not in journal.values()):
        is_of_accounts = LEAST_VALUES <= table.variety(name) <= NEARLY_ALL * table.variety(account)
        is_of_accounts &= NEARLY_ALL * table.variety(account, name) <= table.variety(account)
        if is_of_accounts and table.columns[name].share(section_of) >= LEAST_SHARE:
            return {"account_type": name}
    return {}


def _misleadingly_headed_party(table: Table, journal: Roles) -> str | None:
    """Find parties under `Account Name` or `Source Name`: there are many, and one account has several."""
    account = journal.get("account") or journal.get("account_name")
    if not account or journal.keys() & {"party", "vendor"}:
        return None
    for name in table.texts:
        if name != account and table.concepts(name) in ({"account", "name"}, {"source", "name"}):
            named = table.cells(account).filter(table.cells(name).is_not_null()).n_unique()
            if table.variety(name) >= LEAST_PARTIES and table.variety(account, name) > 2 * named:
                return name
    return None


def name_of_code(table: Table, columns: Roles) -> dict[str, str]:
    """Find the column that spells out the parties' codes, under whatever kind of name it is headed."""
    spare = (name for name in table.texts if name not in columns.values() and "name" in table.concepts(name))
    fitting = (name for name in spare if _go_together(table, columns["party_code"], name, NEARLY_ALL))
    return {"party": name} if (name := next(fitting, None)) else {}


def other_sides_account(table: Table, bank: Roles) -> dict[str, str]:
    """Find a statement's column for the other side's account: it is often blank, or follows the party."""
    if "date" not in bank:
        return {}
    if other := bank.get("counter_account"):
        # An ordering party's account that never changes is the statement's own.
        is_own = (
            "payer" in table.concepts(other) and table.variety(other) == 1 and _is_filled(table, other, bank)
        )
        return {"account": other, "counter_account": ""} if is_own and "account" not in bank else {}
    party = next((bank[role] for role in ("party", "payee", "payer") if role in bank), None)
    headers = [
        name
        for name, column in table.columns.items()
        if column.sample and column.concepts - {"number", "bank", "compound"} == {"account"}
    ]
    for name in headers:
        follows = (
            party is not None
            and _go_together(table, party, name, LEAST_SHARE)
            and not table.cells(party).is_in(table.cells(name).implode()).any()  # as in transfers
        )
        # Beside both the payer and the payee, an account that changes is that of whichever is not ours.
        if (
            {"payer", "payee"} <= bank.keys()
            and "balance" not in bank
            and len(headers) == 1 < table.variety(name)
        ):
            pairs = table.variety(bank["payer"], bank["payee"])
            if table.variety(bank["payer"], bank["payee"], name) == pairs <= 2 * table.variety(name):
                return {"counter_account": name}
        is_plausible = len(headers) > 1 or table.variety(name) >= LEAST_COUNTER_ACCOUNTS
        if is_plausible and (follows or not _is_filled(table, name, bank)):
            return {"counter_account": name}
    return {}


def transfer_accounts(table: Table, bank: Roles) -> dict[str, str]:
    """Find the two accounts of a list of transfers, whose amounts have no sign."""
    found = (
        next(
            (
                name
                for name, c in table.columns.items()
                if c.concepts & words and not c.concepts & others and c.dates < LEAST_SHARE
            ),
            None,
        )
        for words, others in ((_SENDING, _RECEIVING), (_RECEIVING, _SENDING))
    )
    ends = {role: name for role, name in zip(("from_account", "to_account"), found, strict=True) if name}
    if len(ends) < 2 or "amount" not in bank or bank.keys() & {"side", "balance"}:
        return {}
    are_accounts = all(
        _is_filled(table, name, bank)
        and (table.concepts(name) & {"account", "bank"} or _holds_bank_accounts(table, name))
        for name in ends.values()
    )
    if not are_accounts or (amounts(table, bank["amount"]) < 0).any():
        return {}
    return ends | {"account": "", "counter_account": "", "type": ""}


def has_bank_words(table: Table, bank: Roles) -> bool:
    """Tell whether the headers are those that only a bank uses."""
    money_in, money_out = (table.concepts(bank.get(role)) for role in ("credit", "debit"))
    is_cash_flow = money_in & {"in", "receipt", "received"} and money_out & {"out", "payment"}
    return table.concepts(bank.get("account")) & {"bank", "ledger"} == {"bank"} or bool(is_cash_flow)


def are_bank_accounts(table: Table, journal: Roles) -> bool:
    """Tell whether every account of a would-be journal is at a bank."""
    return any(
        _holds_bank_accounts(table, journal[role]) for role in ("account", "account_name") if role in journal
    )


def _holds_bank_accounts(table: Table, header: str) -> bool:
    names = table.cells(header).drop_nulls().unique()
    if not 0 < len(names) <= MOST_BANK_ACCOUNTS or table.columns[header].numbers:
        return False
    is_cash = [bool(rule and rule.account_class is AccountClass.CASH) for rule in match_names(names)]
    return bool((pl.Series(is_cash) | names.str.contains(BANK_NUMBER)).all())


def listed_accounts(table: Table, columns: Roles) -> dict[str, str]:
    """In a list of accounts whose headers do not tell, find their names or numbers by their cells."""
    if not columns.keys() & ACCOUNTS:
        return fullest_text_column(table, columns, "account_name")
    first = next(iter(table.columns.values()))
    is_code = first.name not in columns.values() and first.numbers >= LEAST_SHARE and not first.is_money
    return {"account": first.name} if "account" not in columns and is_code and not first.concepts else {}


def fullest_text_column(table: Table, columns: Roles, role: str) -> dict[str, str]:
    """Give a role to the fullest column of text that has none."""
    spare = [name for name in table.texts if name not in columns.values()]
    return {role: max(spare, key=lambda name: table.cells(name).count())} if spare else {}


def indent_columns(table: Table, columns: Roles, role: str) -> dict[str, str]:
    """Find the other columns that hold a role's names, where a report indents some under no header."""
    unheaded = [name for name in table.texts if name.startswith("column ")]
    spare = [name for name in unheaded if name not in columns.values() and columns.get(role) in unheaded]
    return {f"indent {index}": name for index, name in enumerate(spare, 1)}


def _is_filled(table: Table, header: str, roles: Roles) -> bool:
    return "date" in roles and table.cells(header).count() >= NEARLY_ALL * table.cells(roles["date"]).count()


def _has_few_values(table: Table, header: str, journal: Roles) -> bool:
    """Tell whether a column could hold accounts: nearly every row has one of a few values."""
    return (
        _is_filled(table, header, journal)
        and LEAST_VALUES <= table.variety(header) <= table.sample.height / LEAST_ROWS_EACH
        and not table.columns[header].is_money
    )


def _go_together(table: Table, first: str, second: str, share: float) -> bool:
    """Tell whether two columns' values pair off, one with one."""
    pairs = table.variety(first, second)
    return pairs >= LEAST_VALUES and min(table.variety(first), table.variety(second)) >= share * pairs
