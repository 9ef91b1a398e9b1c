"""Lapping among whole invoices, where no amount gives it away and only the dates of settlement show it."""

import math
from datetime import timedelta

import numpy as np
import polars as pl

from ledgertrace.evidence.terms import Term
from ledgertrace.matching.settlement import Settlement
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.schemes.lapping.backlog import weigh_backlog
from ledgertrace.schemes.lapping.habits import PayingHabits, likeliest_span, paying_habits
from ledgertrace.schemes.lapping.priors import PRIORS
from ledgertrace.schemes.schedule import Schedule, Step, in_date_order
from ledgertrace.schemes.scheme import Lead

# So many customers are examined, and join or leave the backlog for at most so many rounds.
_CANDIDATES, _ROUNDS = 60, 6
# A backlog is followed for at most this many days, which bounds the memory that it takes.
_LONGEST_SPAN = 1100
# A habit needs this many receipts, and a change in it as many again.
_FEWEST_RECEIPTS = 3


def dated_receipts(accounts: Settlement) -> pl.DataFrame | None:
    """Give a row for each regular customer and pay day, if nearly all payments are of whole invoices."""
    is_whole = accounts.credits["whole"].filter(accounts.credits["kind"] == "payment")
    if is_whole.sum() < PRIORS.share_whole * len(is_whole):
        return None
    paid = accounts.payments
    billed = accounts.invoices.select(issued="date", number="reference")[paid["invoice"].fill_null(0)]
    # Among equal bills, only its number says which one a payment settled.
    is_certain = (pl.col("reference") == pl.col("number")) | (pl.len().over("customer", "amount") == 1)
    receipts = (
        paid.with_columns(*billed)
        .filter("whole", is_certain)
        .group_by("customer", "date")
        .agg(wait=(pl.col("date") - pl.col("issued")).dt.total_days().mean())
        .filter(pl.len().over("customer") >= 2 * _FEWEST_RECEIPTS)
        .sort("customer", "date")
        .with_columns(
            member=pl.col("customer").rle_id().cast(pl.Int64),
            day=(pl.col("date") - pl.min("date")).dt.total_days(),
            late=pl.col("wait") - pl.mean("wait").over("customer"),
        )
        .with_columns(expected=pl.col("day") - pl.col("late"))
    )
    if receipts["member"].n_unique() < 3 * PRIORS.fewest_victims:
        return None
    # What slows everyone, such as a holiday, is taken out. Each customer has one vote on that.
    receipts = receipts.with_columns(fortnight=pl.col("expected") // 14)
    votes = receipts.group_by("fortnight", "member").agg(pl.mean("late"))
    usual = votes.group_by("fortnight").agg(usual=pl.median("late"))
    late = pl.col("late") - pl.col("usual")
    receipts = receipts.join(usual, on="fortnight").sort("expected", "member", "day")
    return receipts.with_columns(late=late - late.mean().over("member"))


def queued_invoices(accounts: Settlement, receipts: pl.DataFrame) -> list[Lead]:
    """Find the span in which some customers slowed down, and test whether they waited in one backlog."""
    counts = np.bincount(receipts["member"])
    appeal = counts**PRIORS.appeal_of_frequency
    share = np.minimum(PRIORS.usual_victims * appeal / appeal.sum(), 0.25)
    prior, nobody = np.log(share / (1 - share)), math.fsum(np.log1p(-share))
    promise, inside, odds = likeliest_span(receipts, prior)
    is_near = (pl.col("day") - pl.col("day").filter("inside").median()).abs() <= _LONGEST_SPAN / 2
    receipts = receipts.with_columns(inside=inside).filter(~pl.col("inside") | is_near)
    within, outside = (
        np.bincount(receipts["member"], receipts["inside"] == side, len(counts)) for side in (True, False)
    )
    able = np.flatnonzero((within > 0) & (outside >= _FEWEST_RECEIPTS))
    # A victim who also drifts does badly on the screen, so frequent payers are examined anyway.
    chosen = able[np.argsort(-np.maximum(odds, prior)[able], kind="stable")[:_CANDIDATES]]
    if promise < 0 or len(chosen) < PRIORS.fewest_victims:
        return []
    members = np.arange(max((odds[chosen] > 0).sum(), PRIORS.fewest_victims))
    volume = _volume(receipts, chosen[members])
    renumbered = pl.col("member").replace_strict(chosen, np.arange(len(chosen)))
    few = receipts.filter(pl.col("member").is_in(chosen)).with_columns(renumbered)
    habits, prior = paying_habits(few, members, volume, len(counts)), prior[chosen]
    members = _members(habits, members, volume, prior)
    witnesses = _paying_apart(few, members)
    if len(witnesses) < PRIORS.fewest_victims:
        return []

    backlog = weigh_backlog(habits, witnesses, volume)
    theirs = np.isin(habits.member, members)
    is_queued = theirs & (backlog.ages > PRIORS.banking_days / 2)
    days = habits.day[is_queued]
    if _is_catching_up(days, habits.day[theirs]):
        return []
    together, search = habits.together(witnesses), math.fsum(prior[witnesses]) + nobody
    slowed = together - math.fsum(habits.apart[witnesses])
    terms = (
        Term(
            name="Customers who slowed together",
            kind="coupled-streams",
            # Honest customers may share a slump, so slowing can pay for the search and no more.
            weight=min(slowed, -search),
            detail=f"{len(members)} customers took about {np.median(habits.late[is_queued]):.0f} days longer "
            "than usual to settle, over the same weeks.",
        ),
        Term(
            name="Settled in lumps, oldest first",
            kind="behaviour",
            weight=backlog.weight - together,
            detail=f"{len(days)} of their settlements fell on {len(np.unique(days))} days. The dates were "
            "weighed as one queue, against customers who are all slower but pay on days of their own.",
        ),
        Term(
            name="Allowance for the search",
            kind="search",
            weight=search,
            detail=f"These could have been any of the {len(counts):,} regular customers.",
        ),
    )
    victims = few.filter(pl.col("member").is_in(members))
    parties = tuple(sorted(accounts.names[customer] for customer in victims["customer"].unique()))
    schedule = _schedule(accounts, victims, victims.filter(pl.col("day").is_in(days))["date"])
    return [Lead("whole-invoices", parties, schedule, terms)] if schedule else []


def _members(habits: PayingHabits, members: Ints, volume: Floats, prior: Floats) -> Ints:
    """Let customers join and leave the backlog until it is steady. Give its members, the surest first."""
    for _ in range(_ROUNDS):
        belonging = weigh_backlog(habits, members, volume).gains - habits.apart + prior
        # One stranger can make true members look bad, so only the worse half of the doubtful leave at a time.
        doubtful = members[belonging[members] <= 0]
        spared = doubtful[np.argsort(belonging[doubtful], kind="stable")][(len(doubtful) + 1) // 2 :]
        members, before = np.union1d(np.flatnonzero(belonging > 0), spared), members
        if len(members) < PRIORS.fewest_victims or np.array_equal(members, before):
            break
    return members[np.argsort(-belonging[members], kind="stable")]


def _volume(receipts: pl.DataFrame, suspects: Ints) -> Floats:
    """Say how busy each day was for the other customers, as a multiple of the four weeks around it."""
    counts = np.bincount(receipts["day"], ~np.isin(receipts["member"], suspects), 28)
    weekday = np.arange(len(counts)) % 7
    by_weekday = 7 * (np.bincount(weekday, counts) + 1) / (counts.sum() + 7)
    # The day of the week counts as ten receipts, which steadies a quiet book.
    volume: Floats = (counts + 10 * by_weekday[weekday]) / (
        np.convolve(counts, np.ones(28) / 28, "same") + 10
    )
    return volume


def _is_catching_up(queued: Ints, days: Ints) -> bool:
    """Tell whether late settlements came at once, as after a holiday, or by timetable, as in payment runs.

    A clerk's lumps come whenever a victim happens to pay.
    """
    if len(np.unique(queued // 7)) < PRIORS.fewest_backlog_weeks:
        return True
    lumps, sizes = np.unique(days[(days >= queued.min()) & (days <= queued.max())], return_counts=True)
    gaps = np.repeat(np.diff(lumps), sizes[1:])
    usual = np.median(gaps)
    # Weekends and short months move a run by up to a sixth of its cycle.
    return bool(usual >= PRIORS.banking_days and (np.abs(gaps - usual) <= usual / 6).mean() > 2 / 3)


def _paying_apart(receipts: pl.DataFrame, members: Ints) -> Ints:
    """Keep one of any customers who always paid on the same days, as those of one parent do."""
    kept: dict[int, set[int]] = {}
    before = receipts.filter(~pl.col("inside"))
    open_days = before["day"].n_unique()
    for member in members:
        days = set(before.filter(member=member)["day"])
        # A customer who pays on most days shares them with anyone, so chance sets how many are not shared.
        unshared = (1 - PRIORS.share_same_days) * len(days)
        if all(len(days - other) > unshared * (1 - len(other) / open_days) for other in kept.values()):
            kept[member] = days
    return np.array(list(kept))


def _schedule(accounts: Settlement, victims: pl.DataFrame, lumps: pl.Series) -> Schedule:
    """List the invoices that waited, each from the day on which its customer would usually have paid."""
    waits = victims.filter(~pl.col("inside")).group_by("customer").agg(pl.median("wait").round())
    paid = accounts.payments.filter("whole").select("invoice", payment="id", paid="amount").unique("invoice")
    invoices = (
        accounts.invoices.join(waits, on="customer")
        .join(paid, on="invoice", how="left")
        .with_columns(usual=pl.col("date") + pl.duration(days="wait"))
        .sort("usual", "invoice")
    )
    first, last = lumps.sort()[[0, -1]]
    is_late = pl.col("settled").is_between(first, last) & (pl.col("settled") > pl.col("usual"))
    is_left = pl.col("usual").is_between(first, last) & (pl.col("settled") > last).fill_null(True)
    steps = []
    for row in invoices.filter(is_late | is_left).iter_rows(named=True):
        name, amount = accounts.names[row["customer"]], row["amount"]
        late = (row["settled"] - row["usual"]) // timedelta(1) if row["settled"] else None
        details = {"Invoice": row["reference"], "Days later than usual": late}
        steps.append(Step("overdue", row["usual"], amount, name, None, (), (row["id"],), details=details))
        if row["settled"]:
            rows = (row["payment"],) if row["paid"] == amount else ()
            steps.append(
                Step("settled", row["settled"], amount, None, name, rows, (row["id"],), details=details)
            )
    return in_date_order(steps)
