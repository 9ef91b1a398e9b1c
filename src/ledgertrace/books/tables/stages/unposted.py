"""Rows that moved no money: pending, failed, draft or void."""

import polars as pl

from ledgertrace.books.tables.refusals import setting
from ledgertrace.books.tables.rows import IS_ODD, IS_RECORD, Rows

UNPOSTED = "moved no money"

VOID = r"void(ed)?|cancell?ed|cancel|annul[ée]e?|anulad[oa]|annullat[oa]|geannuleerd|storniert"
# In any book, these statuses mean that nothing was posted.
NEVER_POSTED = (
    rf"{VOID}|draft|deleted|failed|declined|denied|rejected|parked|template|un-?posted|not.posted|"
    r"non.?posting|proforma|entwurf|brouillon|borrador|bozza|abgelehnt|fehlgeschlagen|refus[ée]e?|vorerfasst"
)
# An invoice that is pending is merely unpaid, but a bank line or an entry has not happened.
NOT_YET_POSTED = (
    r"pending|processing|scheduled|expired|reverted|authori[sz]ation|on.hold|vorgemerkt|ausstehend|"
    r"en.attente|pendiente|in.behandeling"
)
_YES, _NO = r"^(y|yes|true|t|x|-?1|ja|oui)$", r"^(n|no|false|f|0|nein|non)$"
_REVERSAL = r"\b(void|revers|cancel|storn|annul|return)"
_SECTION = r"(?i)^(pending|posted|cleared|completed)(?: transactions| items)?:?$"


def leave_out_unposted(rows: Rows) -> Rows:
    """Leave out the rows that say that they were not posted, unless the file shows that they were."""
    is_unposted = _says_unposted(rows)
    if not rows.count(is_unposted & IS_RECORD):
        return rows
    is_unposted = pl.lit(rows.frame.select(is_unposted).to_series())
    if rows.has("entry") or rows.has("debit_account"):  # a report gives the status on an entry's first line
        is_line = IS_ODD & rows.any_filled("account") & ~rows.any_filled("status")
        is_unposted |= is_line & pl.when(~IS_ODD).then(is_unposted).forward_fill().fill_null(False)
    is_unposted &= ~_moves_balance(rows, is_unposted) & ~_is_reversed_later(rows, is_unposted) & IS_RECORD
    if rows.has("status") and not rows.count(IS_RECORD & ~IS_ODD & ~is_unposted):
        key = setting(rows.file, "columns", "status")
        remedy = f'Export the posted records, or set {key} to "" to read these.'
        cause = "says that no money moved, as every row does"
        rows.refuse(is_unposted, "status", cause, remedy, ("columns", "status"), [""])
    detail = "Rows that are pending, failed, draft or void, and are neither counted nor tested: {count}."
    return rows.with_row_check(is_unposted, "Rows that moved no money", "note", detail).leaving_out(
        is_unposted, UNPOSTED
    )


def _says_unposted(rows: Rows) -> pl.Expr:
    words = rows.layout.specification.unposted
    found = (
        rows.any_matches(["status"], rf"^\W*(umsatz )?({words})\b")
        | rows.any_matches(["voided"], f"{_YES}|^({VOID}|deleted)$")
        | rows.any_matches(["posted"], _NO)
        | rows.any_matches(["posted", "side"], "^memo$")
        | rows.any_matches(
            ["type", "entry_type"], r"^(estimate|quote|quotation|(sales|purchase) order|pending|.*template)$"
        )
    )
    if "pending" not in words or not rows.frame["label"].count():
        return found
    found |= rows.matches("label", r"^pending\b") & rows.any_filled(
        *rows.roles("money")
    )  # in place of a date
    sections = pl.col("label").cast(pl.String).str.extract(_SECTION).str.to_lowercase()
    if rows.frame.select(sections.drop_nulls().n_unique()).item() > 1:
        found |= (sections.forward_fill() == "pending").fill_null(False) & sections.is_null()
    return found


def _moves_balance(rows: Rows, is_unposted: pl.Expr) -> pl.Expr:
    """Tell a row whose balance the next posted row starts from."""
    if not rows.has("balance", "amount"):
        return pl.lit(False)
    balance = pl.col("balance")
    is_new = ~balance.is_in(balance.filter(~is_unposted).implode())
    return (
        is_new
        & balance.is_in((balance - pl.col("amount")).filter(~is_unposted).implode())
        & (balance - pl.col("amount")).is_in(balance.implode())
    ).fill_null(False)


def _is_reversed_later(rows: Rows, is_unposted: pl.Expr) -> pl.Expr:
    """Tell a row that was posted and then voided by another. To drop it alone would leave its reversal."""
    is_reversal = ~is_unposted & rows.any_matches(["status", "type", "entry_type", "memo"], _REVERSAL)
    money = [pl.col(role).abs() for role in rows.present("amount", "debit", "credit")]
    if not money:
        return pl.lit(False)
    key = pl.struct(pl.sum_horizontal(money), *rows.present("account", "party")).hash()
    return key.is_in(key.filter(is_reversal).implode())
