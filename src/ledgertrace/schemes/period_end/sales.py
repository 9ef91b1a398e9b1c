"""Sales made just before a reporting date that later come back, or that are held and paid for late."""

import numpy as np
import polars as pl

from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import count
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.schemes.period_end.invoices import credit_notes, sales_invoices, tied_credits
from ledgertrace.schemes.period_end.lines import BALANCE, activity
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedules import Entries, journal_lead
from ledgertrace.schemes.period_end.timing import Factor, TimingVerdict, outsize, weigh, windows
from ledgertrace.schemes.scheme import Lead

_FEWEST_FOR_HABIT = 3  # paid sales that it takes to know how long a customer usually waits
_MOSTLY = 0.7
_COST_DAYS = 5  # a cost posted this soon after its sale is on time

_amount, _at = pl.col("amount"), pl.col("at")


def find_reversed_sales(ledger: Ledger) -> Lead | None:
    """Find customers whose returned or cancelled sales were those made just before reporting dates."""
    sales, notes = sales_invoices(ledger), credit_notes(ledger)
    sold = sales.select("date", "amount")[notes["at"]]
    is_soon = (pl.col("date") - sold["date"]).dt.total_days() <= PRIORS.longest_return
    # An invoice that is cancelled and issued again at once was only corrected.
    around = sales.join(notes.select("holder"), on="holder", how="semi")
    again = count(notes, around, days=(-1, PRIORS.leg_days), ratio=PRIORS.same_sum, on=["holder"])
    again -= ((notes["date"] - sold["date"]).dt.total_days() <= 1).to_numpy()
    notes = notes.filter(is_soon, again <= 0)
    back = notes.group_by("at").agg(pl.any("loose"), back=_amount.sum(), back_date=pl.max("date"))
    marked = sales.join(back, on="at", maintain_order="left")
    marked = marked.filter(pl.col("back") >= PRIORS.least_returned * _amount)
    if marked.is_empty():
        return None
    every, days = windows(ledger), integers(marked["date"])
    hits = every.holds(days) & (every.left(days) < integers(marked["back_date"]) - days)
    # A loose tie looks back one quarter, so it cannot tell a year end from any other quarter end.
    least = (every.widths[:, None] + 1) / PRIORS.longest_return * marked["loose"].to_numpy()
    if not (verdict := _weigh(ledger, marked, hits, least, [], "sales that were later credited")):
        return None
    marked = marked.filter(verdict.taken)
    return _lead(
        ledger, "sales-reversed", verdict, "reversed sale", marked, [_entries("reversal", notes, marked)]
    )


def find_held_sales(ledger: Ledger) -> Lead | None:
    """Find sales just before reporting dates that were paid for, or costed, far later than usual."""
    if (sales := sales_invoices(ledger).drop_nulls("party")).is_empty():
        return None
    payments = tied_credits(ledger, "payment").drop_nulls("at")
    costs = _costs(ledger, sales)
    sales = _with_lateness(ledger, sales, payments).join(
        costs.group_by("at").agg(costed=pl.min("date")), on="at", how="left", maintain_order="left"
    )
    lag = (pl.col("costed") - pl.col("date")).dt.total_days()
    sales = sales.with_columns(on_time=(lag <= _COST_DAYS).fill_null(False), lag=lag)
    # A late cost means nothing in a firm that does not cost its sales as it makes them.
    deferred = (pl.col("lag") > _COST_DAYS).fill_null(False) & (pl.col("on_time").mean() >= _MOSTLY)
    notes = credit_notes(ledger)
    returned = notes.filter(
        _amount >= PRIORS.least_returned * sales_invoices(ledger)["amount"].gather(notes["at"])
    )
    is_marked = (pl.col("late") | deferred) & ~_at.is_in(returned["at"].implode())
    marked, others = sales.filter(is_marked), sales.filter(~is_marked)
    if marked.is_empty():
        return None
    is_late, is_uncosted = marked["late"].to_numpy(), ~marked["on_time"].to_numpy()
    # One of the two signs marks the sale, and the rarer that the other sign is, the more it adds.
    costed = others["on_time"].to_numpy()
    near = costed[_near_a_close(ledger, integers(others["date"]))]
    both = max(
        *(((~each).sum() + 1) / (len(each) + 1) for each in (costed, near)), is_late.sum() / len(sales)
    )
    odds = 0.5 + 0.5 * (is_late & is_uncosted) / both

    def uncosted(taken: Mask) -> str:
        return (
            f"{(is_late & is_uncosted & taken).sum()} of them were both paid late and booked with no cost of "
            f"goods, where {costed.mean():.0%} of other sales are costed at once."
        )

    factors = (
        [Factor("No cost of goods at the sale", "linked-items", odds, uncosted)] if both < 1 - _MOSTLY else []
    )
    hits = windows(ledger).holds(integers(marked["date"]))
    what = "sales that were paid for or costed far later than usual"
    if not (verdict := _weigh(ledger, marked, hits, np.zeros(1), factors, what)):
        return None
    marked = marked.filter(verdict.taken)
    later = [_entries("cost of goods", costs, marked), _entries("late payment", payments, marked)]
    return _lead(ledger, "bill-and-hold", verdict, "held sale", marked, later)


def _with_lateness(ledger: Ledger, sales: pl.DataFrame, payments: pl.DataFrame) -> pl.DataFrame:
    """Mark as `late` the sales that were paid far later than the customer's habit, or are long overdue."""
    day = pl.col("date").to_physical()
    paid = payments.group_by("at").agg(paid=_amount.sum(), paid_on=day.get(_amount.arg_max()))
    sales = sales.join(paid, on="at", how="left", maintain_order="left")
    paid_on = pl.when(2 * pl.col("paid") >= _amount).then("paid_on")
    sales = sales.with_columns(wait=pl.coalesce(pl.col("settled").to_physical(), paid_on) - day)
    wait = pl.col("wait")
    habits = sales.group_by("holder").agg(
        habit=wait.median(), known=wait.count(), tied=wait.count() / pl.len()
    )
    sales = sales.join(habits, on="holder", maintain_order="left")
    habit = pl.when(pl.col("known") >= _FEWEST_FOR_HABIT).then("habit").otherwise(wait.median())
    # A sale with no payment tied to it is unpaid only if the customer's payments can mostly be tied.
    is_open = pl.col("paid").is_null() & (pl.col("tied") >= _MOSTLY)
    waited = pl.coalesce(wait, pl.when(is_open).then(active_days(ledger)[1] - day))
    limit = habit + (habit * PRIORS.late_share).clip(lower_bound=PRIORS.late_days)
    return sales.with_columns(late=(waited > limit).fill_null(False))


def _costs(ledger: Ledger, sales: pl.DataFrame) -> pl.DataFrame:
    """Tie the goods that left stock to their sales: by entry, by invoice number, or by customer and day."""
    lines = activity(ledger, _amount > 0, account_class="expense")
    in_entry = lines.join(sales.select("entry", "at").unique("entry", keep="first"), on="entry")
    lines = lines.join(in_entry, on="id", how="anti").filter(contra_class="inventory")
    numbered = sales.drop_nulls("reference").unique("reference", keep="none").select("reference", "at")
    by_number = lines.join(numbered, on="reference")
    by_day = lines.join(by_number, on="id", how="anti").join(
        sales.select("party", "date", "at").unique(["party", "date"], keep="first"), on=["party", "date"]
    )
    return pl.concat([in_entry, by_number, by_day], how="diagonal")


def _weigh(
    ledger: Ledger, marked: pl.DataFrame, hits: Mask, least: Floats, factors: list[Factor], what: str
) -> TimingVerdict | None:
    """Test marked sales against the same customers' other sales, and against the whole book's."""
    if not hits.any():
        return None
    every, sales = windows(ledger), sales_invoices(ledger)
    holders = np.unique(integers(sales["holder"]), return_inverse=True)[1]
    at, days, amounts = integers(marked["at"]), integers(sales["date"]), sales["amount"].to_numpy()
    is_other = np.ones(len(sales), np.bool_)
    is_other[at] = False
    subjects, own = np.unique(holders[at], return_inverse=True)
    theirs = is_other & np.isin(holders, subjects)
    inside, in_all = every.counts(days[theirs], np.searchsorted(subjects, holders[theirs]), len(subjects))
    # A customer who buys heavily at the close will return, or be slow with, a few of those orders too.
    marked_sums, other_sums = (
        every.counts(
            days[rows], np.searchsorted(subjects, holders[rows]), len(subjects), amounts[rows] * 1.0
        )[0]
        for rows in (~is_other, theirs)
    )
    hits = hits & (marked_sums >= PRIORS.least_of_the_close * (marked_sums + other_sums))[:, own]
    usual = every.share(days[is_other])
    chances = np.maximum(np.maximum((inside + usual) / (in_all + 1), usual)[:, own], least)
    # A sale's size is taken against its customer's usual one, and ranked among other sales near a close.
    logs, weights = np.log(amounts), is_other.astype(np.float64)
    typical = (np.bincount(holders, logs * weights) + logs.mean()) / (np.bincount(holders, weights) + 1)
    sizes = logs - typical[holders]
    near = _near_a_close(ledger, days)
    odds = np.minimum(outsize(sizes[at], sizes[is_other]), outsize(sizes[at], sizes[is_other & near]))

    def sized(taken: Mask) -> str:
        return (
            f"They were typically {np.exp(np.median(sizes[at][taken])):.1f} times the customer's usual sale."
        )

    size = Factor("Larger than the same customers' other sales", "behaviour", odds, sized)
    return weigh(ledger, holders[at], days[at], hits, chances, [size, *factors], what)


def _near_a_close(ledger: Ledger, days: Ints) -> Mask:
    """Mark the days in the last week of a period of the likeliest calendar."""
    return windows(ledger).calendars[0].days_left(days) <= PRIORS.leg_days


def _entries(role: str, lines: pl.DataFrame, sales: pl.DataFrame) -> Entries:
    own = lines.join(sales.select("at", dressed="date"), on="at")
    return Entries(role, own.with_columns(ids=pl.concat_list("id")))


def _lead(
    ledger: Ledger, form: str, verdict: TimingVerdict, role: str, sales: pl.DataFrame, later: list[Entries]
) -> Lead:
    # An invoice may be posted in several lines.
    lines = ledger.movements.lazy().filter(pl.col("entry").is_in(sales["entry"].implode()), _amount > 0)
    keys = ["entry", "account", "party", "reference"]
    lines = lines.select("id", *keys).join(sales.lazy().select("at", *keys), on=keys, nulls_equal=True)
    entries = [_entries(role, lines.collect(), sales), *later]
    balance = BALANCE.is_in(sales.select(BALANCE).to_series().implode())
    return journal_lead(
        ledger, form, verdict.calendar, verdict.terms, entries, balance, "Owed by the customers"
    )
