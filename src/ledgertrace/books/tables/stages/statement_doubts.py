"""A table is a bank's only for want of any other kind, so its rows may yet show that it is none."""

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.columns.accounts import BANK_NUMBER, has_bank_words
from ledgertrace.books.tables.refusals import quote, setting
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.stages.directions import SAMPLE_LINES, balance_proofs, sample_wording
from ledgertrace.books.tables.stages.signs import AMOUNT, side_amount
from ledgertrace.books.tables.table import LEAST_SHARE

# A firm has fewer bank accounts than this.
MANY_ACCOUNTS = 200
# At least this share of a statement's lines are plainly worded as deposits, cheques and the like.
LEAST_WORDED_SHARE = 0.2
# Fewer lines than this show no pattern.
LEAST_LINES = 20
# On an average day, an account has one running balance. Two accounts may have been pasted together.
MOST_BALANCES = 2
# Credit notes aside, a list of invoices goes one way.
LEAST_ONE_WAY_SHARE = 0.9

_BALANCE, _DATE = pl.col("balance"), pl.col("date")
_KINDS = (Kind.JOURNAL, Kind.RECEIVABLES, Kind.PAYABLES, Kind.BANK)


def question_statement(rows: Rows) -> Rows:
    """Ask for the kind of a table whose accounts or balances cannot be a statement's."""
    is_known = (
        rows.settings.kind or rows.has("from_account") or has_bank_words(rows.tables[0], rows.layout.columns)
    )
    if is_known or rows.frame.height < LEAST_LINES:
        return rows
    net = (
        rows.with_columns(amount=side_amount("credit") - side_amount("debit")) if rows.has("debit") else rows
    )
    if cause := _doubt_of_accounts(net) or _doubt_of_balances(net):
        raise rows.error(
            f"this is unlike a bank statement, since {cause}, and nothing shows what else it is",
            f'Set {setting(rows.file, "kind")} to "journal", "receivables", "payables" or "bank".',
            ("kind",),
            map(str, _KINDS),
        )
    return rows


def _doubt_of_accounts(rows: Rows) -> str | None:
    """Doubt hundreds of accounts, unless they look like those of a bank's customers."""
    accounts = pl.Series(rows.values("account"), dtype=pl.String)
    if len(accounts) < MANY_ACCOUNTS or rows.has("counter_account"):
        return None
    proofs = balance_proofs(rows)
    is_proved = proofs > 0 if rows.has("debit") else proofs != 0  # in a ledger, a debit raises the balance
    said = sample_wording(rows)["said"]
    is_banks = (
        is_proved.sum() > LEAST_SHARE * len(proofs)
        or accounts.str.contains(BANK_NUMBER).sum() > LEAST_SHARE * len(accounts)
        or (said != 0).sum() > LEAST_WORDED_SHARE * len(said)
    )
    return None if is_banks else f"it has {len(accounts):,} accounts"


def _doubt_of_balances(rows: Rows) -> str | None:
    """Doubt a balance that runs for something else. One that merely fails may have been filtered."""
    if not rows.has("balance"):
        return None
    header, keys = quote(rows.layout.columns["balance"]), rows.present("company", "account", "currency")
    lines = rows.frame.select("date", "amount", "balance", *keys, *rows.present("party"))
    if (at_once := _balances_at_once(lines, keys)) is not None:
        return f"{header} starts again for one account after another" if at_once > MOST_BALANCES else None
    if "party" in rows.layout.columns:
        by_party = lines.head(SAMPLE_LINES).sort(pl.col("party").to_physical(), maintain_order=True)
        if (_balances_at_once(by_party, keys) or 0) > MOST_BALANCES:
            return f"{header} runs for each name in {quote(rows.layout.columns['party'])}"
    # An account that is swept to zero has both of these balances too, but its days add up to nothing.
    whole, none = rows.count(_BALANCE.abs() == AMOUNT.abs()), rows.count(_BALANCE == 0)
    is_one_way = max(rows.count(AMOUNT > 0), rows.count(AMOUNT < 0)) > LEAST_ONE_WAY_SHARE * lines.height
    if whole and none and whole + none > LEAST_SHARE * lines.height and is_one_way and lines["amount"].sum():
        return f"{header} is what is left of each amount"
    return None


def _balances_at_once(lines: pl.DataFrame, keys: list[str]) -> float | None:
    """Count the balances that run side by side in an account, if most rows follow from their neighbours.

    However one account's rows are sorted or filtered, those that follow cover each day once at most.
    """
    step = _BALANCE.diff().abs()
    follows = (
        lines.select((step == AMOUNT.abs()) | (step == AMOUNT.shift().abs())).to_series().fill_null(False)
    )
    if follows.sum() < LEAST_SHARE * lines.height:
        return None
    gaps = lines["date"].diff().dt.total_days().filter(follows)
    spans = lines.group_by(keys).agg(days=(_DATE.max() - _DATE.min()).dt.total_days())["days"]
    return max(int(gaps.clip(0).sum()), int((-gaps).clip(0).sum())) / max(int(spans.sum()), 1)
