"""Links by identity: a payer's name, a cheque's number or a shared receipt shows whose money it was.

Honest books have such credits too, from parents, insurers and slips. So one counts only by how much
rarer it is among the credits of customers who were not waiting for a cover.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from ledgertrace.flows.codes import day_numbers, integers
from ledgertrace.matching.matcher import SAME_AMOUNT, candidates
from ledgertrace.matching.settlement import COLLECTION_DAYS, NONE, Settlement
from ledgertrace.models.arrays import Ints, Mask, look_up, run_starts
from ledgertrace.models.groups import sort_order
from ledgertrace.schemes.lapping.links import CHEQUE, NO_LINKS, PAYER, RECEIPT, Links, joined
from ledgertrace.schemes.lapping.payments import Payments, day_key
from ledgertrace.schemes.lapping.priors import PRIORS

# A series of cheques has at least this many, and a number is compared with this many of the nearest.
_FEWEST_CHEQUES, _NEAREST = 3, 8
_MOSTLY = 2 / 3

# The credits that bear a kind of identity, those of them that hold another's money, and whose it is if known.
Marks = tuple[Mask, Mask, Ints]


def payer_links(accounts: Settlement, paid: Payments) -> tuple[Links, list[int]]:
    """Give the links of each kind of identity on record, and the customers whom others pay for."""
    named = np.where(paid.is_customer[np.maximum(paid.paid_by, 0)], paid.paid_by, NONE)
    is_foreign = (named != NONE) & (named != paid.customer)
    kinds = {PAYER: (np.ones(len(named), np.bool_), is_foreign, np.where(is_foreign, named, NONE))}
    kinds |= {CHEQUE: series} if (series := _by_series(accounts, paid.desks)) else {}
    kinds[RECEIPT] = _by_receipt(paid, named)
    found = {basis: _weigh(paid, marks, basis) for basis, marks in kinds.items() if (marks[2] != NONE).any()}
    parts = _sharing_the_prior({basis: links for basis, (links, _) in found.items()}, paid)
    return joined(NO_LINKS, *parts), found[PAYER][1] if PAYER in found else []


def _sharing_the_prior(kinds: dict[int, Links], paid: Payments) -> Iterator[Links]:
    """Share a receipt's prior among the kinds that could each show it, of which a name is the best.

    Half goes by the links of earlier days, so that a few slips in names do not mute a clerk's cheque numbers.
    """
    beliefs = {basis: PRIORS.weight_of_name if basis == PAYER else 1.0 for basis in kinds}
    days = {basis: np.sort(paid.day[links.trial]) for basis, links in kinds.items()}
    for basis, links in kinds.items():
        seen = {each: beliefs[each] + np.searchsorted(days[each], paid.day[links.trial]) for each in kinds}
        share = sum(weights[basis] / sum(weights.values()) for weights in (beliefs, seen)) / 2
        yield replace(links, odds=links.odds * share)


def _weigh(paid: Payments, marks: Marks, basis: int) -> tuple[Links, list[int]]:
    """Turn marked credits into links, and list the customers who have been paid for from the start."""
    (is_marked, is_foreign, payer), keys = marks, paid.pay_days
    marked = np.flatnonzero(np.bincount(paid.pay_day[is_marked]))
    pay_days, foreign = keys[marked], np.bincount(paid.pay_day[is_foreign], minlength=len(keys))[marked] > 0
    customer, starts = pay_days >> 32, run_starts(pay_days >> 32)
    credits = np.flatnonzero(payer != NONE)
    robbed = np.unique(day_key(payer[credits], paid.day[credits]))

    # Customers who pay for one another do so from the start.
    is_early = (
        np.arange(len(customer)) - np.repeat(starts, np.diff(starts, append=len(customer)))
        < PRIORS.first_days
    )
    early = np.bincount(customer[is_early], np.where(foreign[is_early], 1, -1), paid.size)
    is_habit = (early >= 0) & (np.bincount(customer, minlength=paid.size) >= PRIORS.first_days)
    is_habit &= ~_in_turn(pay_days[foreign], robbed[~look_up(pay_days[~foreign], robbed)[1]], paid.size)
    # Once its money has gone elsewhere, a customer waits for a while, and at least until it gets another's.
    waited, since = (
        pay_days - np.r_[-(2**32), earlier][np.searchsorted(earlier, pay_days)]
        for earlier in (robbed, pay_days[foreign])
    )
    is_calm = (waited > since.clip(PRIORS.days_to_cover, COLLECTION_DAYS)) & ~is_habit[customer]
    is_calm &= ~_since_upset(pay_days, robbed, paid.customer[credits], payer[credits], paid.size)
    # The rate is the book's or, if that is higher, the customer's own. Each counts one more than was seen.
    overall = (foreign[is_calm].sum() + 1) / (is_calm.sum() + 1)
    own = (np.bincount(customer, foreign & is_calm, paid.size) + overall) / (
        np.bincount(customer, is_calm, paid.size) + 1
    )

    credits = credits[~is_habit[paid.customer[credits]]]
    receipts = np.array([paid.day[credits], payer[credits], paid.receipt[credits]])
    order = sort_order(*receipts)
    credits, starts = credits[order], run_starts(receipts[:, order])
    trial, ones = credits[starts], np.ones(len(starts))
    odds = np.maximum.reduceat(1 / np.maximum(own[paid.customer[credits]], overall), starts)
    links = Links(
        trial=trial,
        payer=payer[trial],
        basis=np.full(len(trial), basis),
        invoice=np.full(len(trial), NONE),
        held=paid.amount[trial] * (basis == RECEIPT),
        odds=odds,
        rivals=ones,
        sizes=np.diff(starts, append=len(credits)),
        pieces=credits,
    )
    return links, np.flatnonzero(is_habit).tolist()


def _since_upset(pay_days: Ints, robbed: Ints, credited: Ints, payers: Ints, size: int) -> Mask:
    """Mark a customer's days after its money first went astray, if it had long been left alone until then.

    Not every diverted receipt shows, so one whom several others then pay for is never surely at rest again.
    """
    customer = pay_days >> 32
    is_after = np.searchsorted(robbed, pay_days) > np.searchsorted(robbed, customer << 32)
    had_history = np.bincount(customer[~is_after], minlength=size) >= PRIORS.quiet_days
    senders = np.bincount(np.unique(credited * size + payers) // size, minlength=size)
    return np.asarray(is_after & (had_history & (senders >= PRIORS.fewest_victims))[customer])


def _in_turn(covered: Ints, robbed: Ints, size: int) -> Mask:
    """Mark the customers who by turns lose a whole receipt and get another's, as no group's members do.

    Both arguments are sorted keys of a customer and a day.
    """
    robbed_so_far = np.searchsorted(robbed, covered) - np.searchsorted(robbed, covered >> 32 << 32)
    is_next = np.diff(covered >> 32) == 0
    customer = (covered >> 32)[1:][is_next]
    turns = np.bincount(customer, minlength=size)
    missed = np.bincount(customer, np.diff(robbed_so_far)[is_next] != 1, size)
    is_lapped: Mask = (turns >= PRIORS.fewest_turns) & (missed <= turns * PRIORS.share_out_of_turn)
    return is_lapped if is_lapped.sum() >= PRIORS.fewest_victims else np.zeros(size, np.bool_)


def _by_receipt(paid: Payments, named: Ints) -> Marks:
    """Mark the credits that share a receipt with another customer, who is the payer if it alone is short."""
    is_marked = paid.receipt != NONE
    receipt = np.where(is_marked, paid.receipt, np.arange(len(is_marked)))
    is_shared = (np.bincount(receipt, paid.customer != paid.customer[receipt], len(receipt)) > 0)[receipt]
    short, guess = np.flatnonzero(is_shared & (paid.open > 0)), np.full(len(receipt), NONE)
    guess[receipt[short]] = paid.customer[short]
    guess[receipt[short[guess[receipt[short]] != paid.customer[short]]]] = NONE
    # A payer who is named overrules the guess.
    payer = np.where((guess[receipt] != NONE) & (named != NONE), named, guess[receipt])
    is_foreign = is_shared & (payer != paid.customer)
    return is_marked, is_foreign, np.where(is_foreign, payer, NONE)


def _by_series(accounts: Settlement, desks: Ints) -> Marks | None:
    """Mark the cheques whose number is out of their own customer's series, and next in another's."""
    if not accounts.credits["cheque"].count():
        return None
    payments = accounts.payments
    number = pl.col("cheque").str.extract(r"(\d{2,9})\D*$").cast(pl.Int32)
    credits = payments.select("customer", "date", number=number)
    cheques = credits.drop_nulls().unique().sort("number", "date", "customer")
    # A firm's own receipt numbers run on from one customer to the next, and show nothing.
    if _runs_with_time(cheques):
        return None

    cheques = _with_series(cheques)
    cheques = cheques.with_columns(desk=pl.Series(desks).replace(NONE, None).gather(cheques["customer"]))
    own, strays = cheques.filter("in_series"), cheques.filter(~pl.col("in_series"))
    by_number = [
        frame.select(SAME_AMOUNT, "desk", date=pl.col("number").cast(pl.Date)) for frame in (strays, own)
    ]
    reach = int(own["reach"].to_numpy().max(initial=0))
    # In a large book many series pass through each number, and one of the same desk is the likeliest.
    near = pl.concat(
        candidates(*by_number, days=(-reach, reach), on=on, nearest=_NEAREST).with_columns(elsewhere=not on)
        for on in (["desk"], [])
    )
    other = own.select("reach", "pace", payer="customer", then="date")[near["right"]]
    apart = (pl.col("then") - pl.col("date")).dt.total_days()
    misfit = (pl.col("lag") - apart * pl.col("pace")).abs() / (apart.abs() * pl.col("pace") + 1).sqrt()
    owners = (
        strays.select("customer", "date", "number")[near["left"]]
        .with_columns(*other, near["lag"], near["elsewhere"])
        .filter(pl.col("lag").abs() <= pl.col("reach"), pl.col("lag").sign() == apart.sign())
        .sort("elsewhere", misfit, "payer")
        .unique(["customer", "date", "number"], keep="first")
        .filter(pl.col("payer") != pl.col("customer"))
        .select("customer", "date", "number", "payer")
    )
    # Random numbers, as a bank's bill payments have, seldom fall in others' series. A victim's mostly do.
    tried = cheques.group_by("customer").agg(has_series=pl.any("in_series"), tried=pl.len())
    is_telling = pl.col("has_series") | (pl.len().over("customer") >= _MOSTLY * pl.col("tried"))
    owners = owners.join(tried, "customer").filter(is_telling)
    owned = credits.join(owners, on=credits.columns, how="left", maintain_order="left")
    payer = integers(owned["payer"], NONE)
    return credits["number"].is_not_null().to_numpy(), payer != NONE, payer


def _runs_with_time(cheques: pl.DataFrame) -> bool:
    """Tell whether most numbers follow one that came in within a week, as a receipt book's do."""
    days = day_numbers(cheques.unique("number", maintain_order=True)["date"])
    # Among thousands of customers, every number has been somebody's cheque within the first weeks.
    is_crowded = (
        4 * len(days) < cheques.n_unique(["number", "date"])
        and np.median(days) < days.min() + PRIORS.days_to_cover
    )
    return not is_crowded and bool((np.abs(np.diff(days)) <= 7).sum() * 2 >= len(days))


def _with_series(cheques: pl.DataFrame) -> pl.DataFrame:
    """Mark each customer's first run of close and rising numbers as its own, with its `pace` a day."""
    step = pl.col("number").diff().abs().over("customer", order_by=("date", "number"))
    cheques = cheques.with_columns(step=pl.when(step > 0).then(step))
    usual = pl.max_horizontal(
        pl.col("step").quantile(0.25), pl.col("step").quantile(0.25).over("customer"), 1
    )
    cheques = cheques.with_columns(reach=(usual * PRIORS.skipped_steps).clip(0, 10_000)).sort(
        "customer", "number"
    )
    starts = (pl.col("number").diff() > pl.col("reach")) | (pl.col("customer").diff() != 0)
    cheques = cheques.with_columns(run=starts.fill_null(True).cum_sum())
    rises = (pl.col("date").diff().dt.total_days() >= 0).mean() >= _MOSTLY
    begun = pl.when(((pl.len() >= _FEWEST_CHEQUES) & rises).over("run")).then(pl.min("date").over("run"))
    days = (pl.max("date") - pl.min("date")).dt.total_days().over("run")
    return cheques.with_columns(begun=begun).with_columns(
        in_series=(pl.col("begun") == pl.min("begun").over("customer")).fill_null(False),
        pace=(pl.max("number") - pl.min("number")).over("run") / (days + 1),
    )
