"""Entries that were voided or reversed, and so never happened.

A mirror image is not enough. A loan and its repayment mirror each other, and so do a receipt and its
bounce, or a sale and its reversal after the reporting date. Those are events, and they stay.
"""

import numpy as np
import polars as pl

from ledgertrace.flows.movements import SET_ASIDE, Postings, posting_hashes
from ledgertrace.flows.statements import place_statements
from ledgertrace.matching.matcher import count, match, unmatched
from ledgertrace.models.arrays import Ints, ranges, runs

VOIDED = "voided or reversed"
REPOSTED = "reversed and posted again"

_LONGEST = 186  # days; a cheque is stale after six months
_AT_THE_BANK = (-5, 30)  # days from a cash entry to its line on the statement
_SAME_WEEK = (-7, 7)
_SAME_DAY = pl.col("date") == pl.col("date_later")

_MISTAKE = r"(?i)\bvoid|cancel|error|erreur|duplicate|wrong|mispost|storn|annul|anul"
_REVERSAL = r"(?i)revers|correct|extourn|contre-?pass|korrekt"
BOUNCE = r"(?i)\bnsf\b|\breturn|bounce|dishono|insufficient|unpaid|charge ?back|impay|rejet|rücklast"


def reversals(postings: Postings, year_end_month: int) -> pl.DataFrame:
    """List the lines that cancel out, and so are to be `SET_ASIDE`."""
    entries = _entries(postings.lines)
    net_nil = entries.filter(pl.col("signature") == 0, pl.col("lines") > 2)
    cancelled = [_self_cancelling(postings, net_nil)] if net_nil.height else []
    signature = pl.col("signature")
    # Few signatures recur in either sign, and sorting finds those sooner than a table of them all.
    sizes = np.sort(entries["signature"].abs().to_numpy())
    recurring = pl.Series(sizes[1:][(sizes[1:] == sizes[:-1]) & (sizes[1:] != 0)])
    mirrored = entries.filter(signature.abs().is_in(recurring.implode()))
    mirrored = mirrored.filter(signature.is_in((-signature).implode()))
    if mirrored.height:
        pairs = _pairs(_with_facts(postings, mirrored))
        pairs = _judged(pairs, postings, entries, year_end_month)
        cancelled += [pairs.select("reason", group="entry", entry=side) for side in ("entry", "entry_later")]
    schema = {"reason": pl.String, "group": pl.UInt32, "entry": pl.UInt32}
    found = pl.concat([pl.DataFrame(schema=schema), *cancelled])
    lines = _lines_of(postings.lines, found.join(entries, "entry"))
    return lines.join(found, "entry").select(*SET_ASIDE)


def _entries(lines: pl.DataFrame) -> pl.DataFrame:
    """Give each entry a signature, linear in its amounts, so that its mirror image has the negative."""
    starts, lengths = runs(lines["entry"].to_numpy())
    amounts = lines["amount"].to_numpy()
    # A subledger's line has no partner, so its other side is part of what it is.
    is_sole = (lines["book"] != "journal").to_numpy()
    sides = lines["contra_class"].to_physical().fill_null(0).to_numpy() * is_sole
    marks = (posting_hashes(lines) + np.uint64(2) * sides) * amounts.view(np.uint64)
    return (
        lines.select("entry", "book", "date", "opening")[starts]
        .with_columns(
            start=starts,
            lines=lengths,
            signature=np.add.reduceat(marks, starts).view(np.int64),
            amount=np.maximum.reduceat(np.abs(amounts), starts),
        )
        .filter(pl.col("book") != "bank", ~pl.col("opening"))
    )


def _lines_of(lines: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    return lines[pl.Series(ranges(entries["start"].to_numpy(), entries["lines"].to_numpy()))]


def _self_cancelling(postings: Postings, entries: pl.DataFrame) -> pl.DataFrame:
    """Find entries that hold their own reversal. One that moves a credit between invoices does not."""
    lines = postings.described(_lines_of(postings.lines, entries), "reference")
    nets = lines.group_by("entry", "account", "party", "reference").agg(pl.sum("amount"))
    is_void = (pl.col("amount") == 0).all() & (pl.n_unique("account") > 1)
    found = nets.group_by("entry").agg(is_void=is_void).filter("is_void")
    return found.select(reason=pl.lit(VOIDED), group="entry", entry="entry")


def _with_facts(postings: Postings, chosen: pl.DataFrame) -> pl.DataFrame:
    """Describe some entries: their numbers, their party, their cash, and what their words say."""
    lines = postings.described(_lines_of(postings.lines, chosen), "reference", "cheque", "memo", "entry_type")
    words = pl.concat_str("memo", "entry_type", "reference", separator=" ", ignore_nulls=True)
    is_cash, is_payment = pl.col("account_class") == "cash", pl.col("contra_class") == "cash"
    is_payment &= pl.col("book") != "journal"
    facts = (
        lines.with_columns(
            cash=pl.when(is_cash).then("amount").when(is_payment).then(-pl.col("amount")),
            is_cash=is_cash,
            mistake=words.str.contains(_MISTAKE),
            reversal=words.str.contains(_REVERSAL),
            bounce=words.str.contains(BOUNCE),
        )
        .group_by("entry")
        .agg(
            pl.col("reference", "cheque", "party", "cash").first(ignore_nulls=True),
            pl.any("mistake", "reversal", "bounce"),
            transfer=pl.all("is_cash"),
        )
    )
    return chosen.join(facts, "entry", maintain_order="left")


def _pairs(entries: pl.DataFrame) -> pl.DataFrame:
    """Pair entries with their mirror images, in one row: the earlier, and the one marked `_later`."""
    entries = entries.with_columns(
        mirror=pl.col("signature").abs().cast(pl.UInt64).rank("dense"),
        admits=pl.col("mistake") | pl.col("reversal"),  # its words say that it undoes another
        alike=pl.len().over(pl.col("signature").abs()),  # the entries that are this one or its mirror image
    )
    left, right = entries.filter(pl.col("signature") > 0), entries.filter(pl.col("signature") < 0)
    firsts, seconds = [], []
    for days, on in (
        (0, ["reference"]),
        (0, ["cheque"]),
        (_LONGEST, ["reference"]),
        (_LONGEST, ["cheque"]),
        (_LONGEST, []),
    ):
        if left.is_empty() or right.is_empty():
            break
        if on and not (left[on[0]].count() and right[on[0]].count()):
            continue
        found = match(left, right, days=(-days, days), on=["mirror", *on])
        firsts.append(left[found["left"]])
        seconds.append(right[found["right"]])
        left, right = unmatched(left, found["left"]), unmatched(right, found["right"])
    first, second = pl.concat(firsts), pl.concat(seconds)
    in_order = (first["date"] < second["date"]) | ((first["date"] == second["date"]) & second["admits"])
    earlier = pl.concat([first.filter(in_order), second.filter(~in_order)])
    later = pl.concat([second.filter(in_order), first.filter(~in_order)])
    return earlier.hstack(later.rename(lambda name: f"{name}_later"))


def _judged(
    pairs: pl.DataFrame, postings: Postings, entries: pl.DataFrame, year_end_month: int
) -> pl.DataFrame:
    """Keep the pairs that cancel: those that were undone in time, and whose cash, if any, never moved."""

    def either(fact: str) -> pl.Expr:
        return pl.col(fact) | pl.col(f"{fact}_later")

    def crosses(months: int) -> pl.Expr:
        """Tell whether a fiscal period of so many months ends between the two entries."""
        dates = pl.col("date"), pl.col("date_later")
        first, last = ((d.dt.year() * 12 + d.dt.month() - year_end_month - 1) // months for d in dates)
        return first != last

    pairs = pairs.filter(~either("bounce") | either("mistake"))
    pairs = pairs.with_columns(
        reposted=_is_reposted(pairs, postings, entries), **_at_the_bank(pairs, postings)
    )
    reposted, has_cash = pl.col("reposted"), pl.col("cash").is_not_null()
    same_cheque = (pl.col("cheque") == pl.col("cheque_later")).fill_null(False)
    own_cheque = same_cheque & ((pl.col("cash") < 0) | _SAME_DAY)
    # With no statement to go by, money that came back is told from a slip by its timing, number or words.
    # Equal transfers also cross in a kite. A slip is entered, reversed, entered again and seen no more.
    no_cheque = pl.col("cheque").is_null() & pl.col("cheque_later").is_null()
    is_transfer_slip = _SAME_DAY & (pl.col("alike") == 3) & no_cheque
    is_slip = pl.when("transfer").then(is_transfer_slip).otherwise(_SAME_DAY | reposted)
    never_moved = pl.col("admits_later") | own_cheque | is_slip
    never_moved = (never_moved | pl.col("absent")) & ~pl.col("returned")
    is_mistake = pl.col("mistake_later")
    # The further a reversal reaches past a reporting date, the more it takes to show that nothing happened.
    in_time = (
        ~crosses(1)
        | (~crosses(3) & (is_mistake | reposted | (has_cash & pl.col("admits_later"))))
        | (has_cash & (reposted | (is_mistake & (pl.col("cash") < 0))))
    )
    return pairs.filter(in_time, ~has_cash | never_moved).with_columns(
        reason=pl.when(reposted).then(pl.lit(REPOSTED)).otherwise(pl.lit(VOIDED))
    )


def _is_reposted(pairs: pl.DataFrame, postings: Postings, entries: pl.DataFrame) -> pl.Series:
    """Tell whether the sum was entered afresh on the day of its reversal, with the same cash, if any."""
    wanted = pairs.select("entry", "cash", "party", "cheque", "admits_later", "amount", date="date_later")
    fresh = entries.filter(pl.col("amount").is_in(wanted["amount"].implode()))
    fresh = fresh.with_columns(uses=pl.len().over("amount")).join(wanted, ["date", "amount"], "semi")
    fresh = fresh.filter(~pl.col("entry").is_in(pl.concat([pairs["entry"], pairs["entry_later"]]).implode()))
    if fresh.is_empty():
        return pl.repeat(False, len(pairs), eager=True)
    fresh = _with_facts(postings, fresh).with_columns(pl.col("cash").fill_null(0))
    wanted = wanted.with_columns(pl.col("cash").fill_null(0))

    def found(among: pl.DataFrame, *on: str) -> pl.Series:
        return pl.Series(count(wanted, among, days=(0, 0), on=["cash", *on]) > 0)

    # On a price list some other customer pays the same sum that day, so there it takes more to tell.
    is_rare = found(fresh.filter(pl.col("uses") <= 3))
    return is_rare | found(fresh, "party") | found(fresh, "cheque") | (found(fresh) & wanted["admits_later"])


def _at_the_bank(pairs: pl.DataFrame, postings: Postings) -> dict[str, pl.Series]:
    """Tell whether the statements show the money `returned`, or cover the account and show it `absent`."""
    lines, paying = postings.lines, pairs.with_row_index("pair").drop_nulls("cash")
    if paying.is_empty() or not (lines["book"] == "bank").any():
        return dict.fromkeys(("returned", "absent"), pl.repeat(False, len(pairs), eager=True))
    cash = lines[["book", "entry", "date", "amount", "account", "account_class"]].filter(account_class="cash")
    accounts = place_statements(cash, {}, ())
    legs = _with_sightings(_legs(paying, cash, accounts), cash, accounts)

    made_shown, undone_shown = pl.col("made_at_bank") > 0, pl.col("undone_at_bank") > 0
    # The bank's line may be that of another entry for the same sum, such as the loan that funded a purchase.
    undone_shown &= ~(_SAME_DAY & (pl.col("undone_in_ledger") > pl.col("undone_at_bank")))
    # A receipt may be hidden in a deposit, but a payment shows by itself.
    is_receipt = (pl.col("cash") > 0) & ~_SAME_DAY & ~pl.col("transfer")
    shows_nothing = ~undone_shown & ~is_receipt & ~(made_shown & (pl.col("cash") < 0))
    is_unseen = pl.when("transfer").then("is_surplus").otherwise(shows_nothing)
    is_covered = (pl.col("date") >= pl.col("first")) & (pl.col("date_later") <= pl.col("last"))
    verdicts = (
        legs.with_columns(
            returned=undone_shown & (made_shown | is_receipt),
            absent=(is_covered & is_unseen).fill_null(False),
        )
        .filter(pl.col("has_statement") | ~pl.col("has_statement").any().over("pair"))
        .group_by("pair")
        .agg(pl.all("returned", "absent"))
        .with_columns(returned=pl.col("returned") & ~pl.col("absent"))
    )
    return {
        fact: pl.repeat(False, len(pairs), eager=True).scatter(verdicts["pair"], verdicts[fact])
        for fact in ("returned", "absent")
    }


def _legs(pairs: pl.DataFrame, cash: pl.DataFrame, accounts: dict[str, str]) -> pl.DataFrame:
    """Give a row for each cash line of a pair's first entry, with its statements' `first` and `last` dates.

    `accounts` has the ledger account of each statement. A subledger's leg has no account.
    """
    periods = cash.filter(book="bank").group_by("account").agg(first=pl.min("date"), last=pl.max("date"))
    periods = periods.group_by(pl.col("account").replace(accounts)).agg(pl.min("first"), pl.max("last"))
    own = cash[["entry", "account", "amount"]].filter(pl.col("entry").is_in(pairs["entry"].implode()))
    legs = pairs[["pair", "entry", "date", "date_later", "cash", "transfer"]].join(own, "entry", "left")
    has_statement = pl.col("account").is_in(list(accounts.values())).fill_null(False)
    legs = legs.with_columns(cash=pl.coalesce("amount", "cash"), has_statement=has_statement)
    return legs.join(periods, "account", "left")


def _with_sightings(legs: pl.DataFrame, cash: pl.DataFrame, accounts: dict[str, str]) -> pl.DataFrame:
    """Count the lines at the bank and in the ledger that could be each leg, as it was made and undone."""
    on_statement = pl.col("book") == "bank"
    cash = cash.filter(pl.col("amount").abs().is_in(legs["cash"].abs().implode())).with_columns(
        pl.col("amount").abs(),
        inward=pl.col("amount") > 0,
        account=pl.when(on_statement).then(pl.col("account").replace(accounts)).otherwise("account"),
    )
    bank, booked = cash.filter(on_statement), cash.filter(book="journal")
    own = ["account", "inward"]
    surplus = unmatched(booked, match(booked, bank, days=_AT_THE_BANK, on=own)["left"])
    made, undone = (
        legs.select("account", date=date, amount=pl.col("cash").abs(), inward=pl.col("cash") * sign > 0)
        for date, sign in (("date", 1), ("date_later", -1))
    )
    # Money that is booked elsewhere, as in undeposited funds, may have reached any of the statements.
    could_be_anywhere = (~legs["has_statement"] & ~legs["transfer"]).to_numpy()

    def sightings(items: pl.DataFrame, among: pl.DataFrame) -> Ints:
        here, anywhere = (count(items, among, days=_AT_THE_BANK, on=on) for on in (own, ["inward"]))
        return np.where(could_be_anywhere, anywhere, here)

    made_extra, undone_extra = (count(each, surplus, days=_SAME_WEEK, on=own) > 0 for each in (made, undone))
    return legs.with_columns(
        made_at_bank=sightings(made, bank),
        undone_at_bank=sightings(undone, bank),
        undone_in_ledger=sightings(undone, booked),
        is_surplus=made_extra & undone_extra,  # the ledger has each direction once more than the bank has
    )
