"""Honest reasons for money to come back. A journal shows them in its accounts; a statement, in its terms."""

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Indices
from ledgertrace.schemes.round_tripping.search import Match
from ledgertrace.schemes.round_tripping.trips import Trips

REASONS = {
    "Refunds": "A few of the party's movements were reversed to the cent, and the rest were not.",
    "Recharges": "Costs were passed on at cost, with no sign that they were taken as revenue.",
    "Funded payments": "Each payment was funded to the cent, on the day or just before.",
    "Loans and deposits": "Each sum came back whole, with interest or across the end of a quarter.",
    "Transfers between own accounts": "The payments arrived in another of the company's own accounts.",
}

_HIGHEST_INTEREST = 0.2  # a year
_FUNDING_DAYS = 4
_PROMPT_DAYS = 14  # a recharge waits for the month's end and then for payment
_PERIOD_END_DAYS = 12


def innocent_twin(ledger: Ledger, match: Match, transfers: Indices) -> str | None:
    """Name the routine that explains some trips, as a key of `REASONS`, if one does.

    `transfers` holds the keys of movements between own accounts.
    """
    trips = match.trips
    keys = np.concatenate([trips.outs.key, trips.ins.key])
    classes = ledger.rows(keys)["account_class"] if ledger.book.kind is Kind.JOURNAL else None
    if classes is None or (classes == AccountClass.UNKNOWN).sum() >= len(trips.lags):
        if np.isin(keys, transfers).mean() > 0.5:
            return "Transfers between own accounts"
        return _twin_by_terms(match)
    if _billed_as_recharges(ledger, trips):
        return "Recharges"
    # Some charts put refunds to customers among the expenses, but no customer sends a bill for one.
    unbilled = np.median(trips.lags) < 0 and not (classes == AccountClass.PAYABLE).any()
    return "Refunds" if unbilled and _are_refunds(match) else None


def _twin_by_terms(match: Match) -> str | None:
    trips = match.trips
    if _earns_interest(trips) or (_is_exact(trips) and _at_quarter_ends(trips)):
        return "Loans and deposits"
    if _are_refunds(match):
        return "Refunds"
    if match.payee == match.payer or not _is_exact(trips):
        return None
    lag = np.median(trips.lags)
    if -_FUNDING_DAYS <= lag <= 0:
        return "Funded payments"
    return "Recharges" if lag > _PROMPT_DAYS or _is_monthly(trips.outs.day) else None


def _is_exact(trips: Trips) -> bool:
    return bool(np.mean(trips.ins.amount == trips.outs.amount) >= 0.75)


def _are_refunds(match: Match) -> bool:
    """Tell whether one party had a minority of its movements reversed to the cent."""
    out_first = np.mean(match.trips.lags > 0) > 0.8
    movements = (match.view.outs if out_first else match.view.ins).count[match.payee]
    return bool(
        match.payee == match.payer and _is_exact(match.trips) and 2 * len(match.trips.lags) < movements
    )


def _billed_as_recharges(ledger: Ledger, trips: Trips) -> bool:
    """Tell whether most receipts settle invoices that were credited to a cost, and not to revenue."""
    payers = ledger.postings.filter(pl.col("key").is_in(trips.ins.key.tolist()))["party"].drop_nulls()
    recharges = ledger.postings.filter(
        pl.col("party").is_in(payers.unique().to_list()),
        pl.col("debit_class") == AccountClass.RECEIVABLE,
        pl.col("credit_class").is_in([AccountClass.EXPENSE, AccountClass.PAYROLL]),
    )
    return bool(np.isin(trips.ins.amount, recharges["debit"].to_numpy()).mean() > 0.5)


def _earns_interest(trips: Trips) -> bool:
    """Tell whether the second leg exceeds the first by a steady and plausible rate for the days between."""
    if np.mean(trips.lags == 0) > 0.5:
        return False
    timed = trips.lags != 0
    yearly = np.log(trips.returned[timed]) * 365 / trips.lags[timed]
    rate = np.median(yearly)
    return bool(0 < rate <= _HIGHEST_INTEREST and np.median(np.abs(yearly - rate)) <= 0.2 * rate)


def _at_quarter_ends(trips: Trips) -> bool:
    """Tell whether the payments lie near the ends of quarters, wherever in the year those fall."""
    dates = trips.outs.day.astype("datetime64[D]")
    month = (dates + _PERIOD_END_DAYS).astype("datetime64[M]")
    near = dates - month <= np.timedelta64(_PERIOD_END_DAYS, "D")
    return bool(np.bincount(month.astype(np.int64) % 3, near).max() >= 0.8 * len(dates))


def _is_monthly(days: Indices) -> bool:
    return bool(np.mean(np.abs(np.diff(days) - 30.4) <= 4) >= 0.8)
