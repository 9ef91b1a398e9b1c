"""Each account's debits, credits and balance, agreed to a trial balance where one is given."""

from collections.abc import Iterator, Sequence

import polars as pl

from ledgertrace.books.book import ACCOUNT_CLASS, Kind
from ledgertrace.flows.balances import CLOSING, REOPENING
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.spelling import parse
from ledgertrace.matching.reconciliation.ties import tied_accounts

_FIGURES = ("opening", "debits", "credits", "closing", "trial_balance", "difference")
_CLOSING = pl.col("opening") + pl.col("debits") - pl.col("credits")
_SCHEMA = {
    **dict.fromkeys(("company", "currency", "account", "account_name"), pl.String()),
    "account_class": ACCOUNT_CLASS,
    **dict.fromkeys(_FIGURES, pl.Int64()),
    "has_statement": pl.Boolean(),
}


def roll_forward(ledgers: Sequence[Ledger]) -> pl.DataFrame:
    """Give a row for each account of each journal. Debit balances are positive, and so are both totals.

    `closing` is `opening` plus `debits` less `credits`, and `difference` is that less `trial_balance`.
    `has_statement` is null unless the account is cash, or was tied to a statement.
    """
    parts = [_accounts(ledger) for ledger in ledgers if Kind.JOURNAL in ledger.books]
    return pl.concat([pl.DataFrame(schema=_SCHEMA), *parts])


def _accounts(ledger: Ledger) -> pl.DataFrame:
    records = ledger.books[Kind.JOURNAL].records.select(
        "date", "amount", "account", "account_name", "account_class"
    )
    flagged = ledger.movements.select("book", "row", "opening").filter("opening", book="journal")["row"]
    is_opening = pl.repeat(False, len(records), eager=True).scatter(flagged, True)
    # Totals are those of the export, voided entries included, so that they tie to the client's own reports.
    records = records.with_columns(is_opening=is_opening)
    trial = _trial_balance(ledger, records)
    if trial is not None and (struck := trial["date"].max()):
        records = records.filter(pl.col("date") <= struck)
    amount = pl.when(~pl.col("is_opening")).then("amount").otherwise(0)
    accounts = (
        records.lazy()
        .group_by("account")
        .agg(
            pl.col("account_name").min(),
            pl.first("account_class"),
            opening=(pl.col("amount") - amount).sum(),
            debits=amount.clip(lower_bound=0).sum(),
            credits=-amount.clip(upper_bound=0).sum(),
        )
        .with_columns(pl.col("account", "account_name").cast(pl.String))
        .collect()
    )
    if trial is None:
        accounts = accounts.with_columns(trial_balance=None)
    else:
        accounts = accounts.join(trial, "account", "full", coalesce=True, suffix="_trial").with_columns(
            pl.col("debits", "credits", "trial_balance").fill_null(0),
            *(pl.coalesce(name, f"{name}_trial") for name in ("account_name", "account_class")),
            opening=pl.coalesce(pl.when(pl.col("opening") != 0).then("opening"), "opening_trial", 0),
        )
    accounts = min(_year_end_choices(accounts, ledger, records), key=_disagreements)
    reconciled = [tied.account for tied in tied_accounts(ledger) if tied.account]
    has_statement = pl.col("account").is_in(reconciled)
    return (
        accounts.with_columns(
            company=pl.lit(ledger.company),
            currency=pl.lit(ledger.currency),
            closing=_CLOSING,
            difference=_CLOSING - pl.col("trial_balance"),
            has_statement=pl.when(has_statement | (pl.col("account_class") == "cash")).then(has_statement),
        )
        .select(pl.col(name).cast(dtype) for name, dtype in _SCHEMA.items())
        .sort("account")
    )


def _year_end_choices(
    accounts: pl.DataFrame, ledger: Ledger, records: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    """Give the totals with and without the closing entries, which a trial balance may precede."""
    last = pl.lit(records["date"].max(), pl.Date)
    carried = ledger.cancelled.filter(pl.col("reason").is_in([CLOSING, REOPENING]), pl.col("date") <= last)
    is_reopening, amount = pl.col("reason") == REOPENING, pl.col("amount")
    # Balances that are brought forward without having been closed would count twice.
    is_doubled = is_reopening & is_reopening.all().over("account")
    for left_out in (is_doubled, is_doubled | (pl.col("date") == last), pl.lit(True)):
        less = (
            carried.filter(left_out)
            .group_by("account")
            .agg(less_debits=amount.clip(lower_bound=0).sum(), less_credits=-amount.clip(upper_bound=0).sum())
        )
        yield accounts.join(less, "account", "left").with_columns(
            pl.col(side) - pl.col(f"less_{side}").fill_null(0) for side in ("debits", "credits")
        )


def _disagreements(accounts: pl.DataFrame) -> int:
    return accounts.filter(pl.col("trial_balance").cast(pl.Int64) != _CLOSING).height


def _trial_balance(ledger: Ledger, journal: pl.DataFrame) -> pl.DataFrame | None:
    """Give the last trial balance under the journal's account codes. An earlier one supplies its openings."""
    if Kind.TRIAL_BALANCE not in ledger.books:
        return None
    records = ledger.books[Kind.TRIAL_BALANCE].records.with_columns(
        pl.col("account", "account_name").cast(pl.String)
    )
    pairs = _codes_and_names(journal)
    codes = {parse(text).key: code for code, name in pairs for text in (name, f"{code} {name}") if name}
    codes |= {parse(code).key: code for code, _ in pairs}
    found = {
        code: codes.get(parse(code).key) or codes.get(parse(name or code).key, code)
        for code, name in _codes_and_names(records)
    }
    records = records.with_columns(pl.col("account").replace(found))
    first = journal["date"].min()
    earlier = records.filter(pl.col("date") <= first, pl.col("date") < pl.max("date"))
    earlier = earlier.filter(pl.col("date") == pl.max("date"))
    last = records.filter(pl.col("date").eq_missing(pl.max("date")))
    if (last["date"] < first).all() and last["date"].count():  # it opens the period, and nothing closes it
        return None
    return (
        pl.concat(
            [
                last.with_columns(trial_balance="amount"),
                earlier.with_columns(opening="amount", trial_balance=pl.lit(0, pl.Int64)),
            ]
        )
        .group_by("account")
        .agg(pl.max("date", "account_name", "account_class"), pl.sum("trial_balance", "opening"))
    )


def _codes_and_names(records: pl.DataFrame) -> list[tuple[str, str | None]]:
    return records.select("account", "account_name").unique().drop_nulls("account").sort(pl.all()).rows()
