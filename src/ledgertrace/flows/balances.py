"""Entries that carry balances and record no activity: opening, closing and reopening entries."""

from datetime import timedelta

import polars as pl

from ledgertrace.books.book import INCOME_CLASSES, distinct
from ledgertrace.flows.movements import SET_ASIDE, Postings

CLOSING = "closes the accounts at a period's end"
REOPENING = "brings forward balances that the books already hold"

_FIRST_DAYS = timedelta(7)  # the books may start on a holiday, before the opening entry
_MOST = 0.8  # of an entry's accounts; a late adjustment leaves the odd one out of line
_SEVERAL, _MANY = 3, 8  # accounts in an entry; so many show its purpose without words or equity

_OPENS = (
    r"(?i)\b(?:re-?)?opening (?:bal|entr|journal|trial)|^(?:re-?)?opening$|\breopen|"
    r"\bbeginning bal|\bb/fw?d?\b|"
    r"(?:brought|balance|bal) (?:forward|fwd)|\b[aà][ -]nouveau|vortrag|eröffnung|apertura|saldo inicial|"
    r"beginbalans|inngående bal"
)
_CLOSES = r"(?i)\bclos(?:e|ing)\b|carried forward|\bc/fw?d?\b|cl[oô]ture|abschluss|cierre|chiusura"


def balance_entries(postings: Postings) -> tuple[pl.DataFrame, pl.Series]:
    """List the lines to `SET_ASIDE`, and the `source` of each line of a true opening."""
    lines = postings.lines
    openings = [_opening_records(postings)]
    dropped = [pl.DataFrame(schema=SET_ASIDE)]
    suspects = _suspects(postings)
    if suspects.height:
        is_first = pl.col("is_early") & _looks_like_opening()
        first = suspects.filter(is_first)["entry"]
        later = _restatements(lines, suspects.filter(~is_first))
        chosen = lines.filter(pl.col("entry").is_in(suspects["entry"].implode())).select("source", "entry")
        first = pl.concat([first, later.filter(pl.col("reason").is_null())["entry"]])
        openings.append(chosen.filter(pl.col("entry").is_in(first.implode()))["source"])
        dropped.append(
            chosen.join(later.drop_nulls(), "entry").select("source", group="entry", reason="reason")
        )
    return pl.concat(dropped), pl.concat(openings)


def _opening_records(postings: Postings) -> pl.Series:
    """Find the lines that start a statement or a subledger with its balance. Only their words show them."""
    lines = postings.lines.select("source", "book", "account", "date").filter(pl.col("book") != "journal")
    if lines.height:
        lines = postings.described(lines.filter(_is_early().over("book", "account")), "memo", "reference")
        lines = lines.filter(pl.col("memo").str.contains(_OPENS) | pl.col("reference").str.contains(_OPENS))
    return lines["source"]


def _is_early() -> pl.Expr:
    return pl.col("date") <= pl.min("date") + _FIRST_DAYS


def _suspects(postings: Postings) -> pl.DataFrame:
    """Describe the entries at the edge of a month that touch equity, or that speak of opening or closing.

    | Column | Holds |
    |---|---|
    | `opens`, `closes` | Its wording says so |
    | `is_equity`, `income`, `capital` | It touches equity, touches income, or on balance credits equity |
    | `accounts`, `classes` | How many of each it touches |
    | `is_early`, `is_first` | It is dated in the journal's first week, or on its first day |
    | `is_one_of_many` | It is one of a day's entries that each set another account against equity |
    """
    lines, date, kind = postings.lines, pl.col("date"), pl.col("account_class")
    days = lines.select("book", "date").filter(book="journal").select(date.unique())
    days = days.with_columns(is_early=_is_early(), is_first=date == date.min())
    days = days.filter(pl.col("is_early") | (date.dt.day() <= 4) | (date.dt.day() >= 26))
    near = lines.select("source", "entry", "date", "account", "account_class", "amount", "book")
    near = near.filter(date.is_in(days["date"].implode()), book="journal")
    if near.is_empty():
        return near
    near = postings.described(near, "memo", "entry_type")

    def says(pattern: str) -> pl.Expr:
        hits = []
        for name in ("memo", "entry_type"):
            texts = distinct(near[name])
            hits.append(
                pl.col(name).is_in(texts.filter(texts.cast(pl.String).str.contains(pattern)).implode())
            )
        return pl.any_horizontal(hits).fill_null(False)

    near = near.with_columns(opens=says(_OPENS), closes=says(_CLOSES), is_equity=kind == "equity")
    is_suspect = pl.col("opens") | pl.col("closes") | pl.col("is_equity") | (kind == "unknown")
    near = near.filter(pl.col("entry").is_in(pl.col("entry").filter(is_suspect).implode()))
    return (
        near.group_by("entry", maintain_order=True)
        .agg(
            date.first(),
            pl.any("opens", "closes", "is_equity"),
            income=kind.is_in(INCOME_CLASSES).any(),
            classes=kind.n_unique(),
            main_account=pl.col("account").to_physical().filter(~pl.col("is_equity")).min(),
            accounts=pl.n_unique("account"),
            capital=(pl.col("amount") * pl.col("is_equity")).sum() < 0,
        )
        .filter(pl.any_horizontal("opens", "closes", "is_equity", pl.col("accounts") >= 4))
        # Some systems make an entry for each account, all on the one day.
        .with_columns(
            is_one_of_many=pl.col("is_equity")
            & (pl.col("main_account").filter("is_equity").n_unique().over("date") >= _SEVERAL)
        )
        .join(days, "date", maintain_order="left")
    )


def _looks_like_opening() -> pl.Expr:
    """Balance-sheet accounts set up against capital, or many of them at once, or else so described."""
    is_spread = pl.col("classes") >= pl.when("is_equity").then(3).otherwise(4)
    by_form = ~pl.col("income") & (
        is_spread | pl.col("is_one_of_many") | (pl.col("is_first") & pl.col("capital"))
    )
    return by_form | pl.col("opens") | (pl.col("is_equity") & (pl.col("classes") >= 5))


def _restatements(lines: pl.DataFrame, suspects: pl.DataFrame) -> pl.DataFrame:
    """Give each entry that closes or reopens accounts its `reason`, which is null if it opens new ones."""
    found = pl.DataFrame(schema={"entry": pl.UInt32, "reason": pl.String})
    # A plain drawing or contribution is neither, and most books then need no balances worked out.
    suspects = suspects.filter(
        pl.any_horizontal("opens", "closes", "income", "is_one_of_many", pl.col("accounts") > 2)
    )
    if suspects.is_empty():
        return found
    journal = lines.select("book", "entry", "date", "account", "account_class", "amount").filter(
        book="journal"
    )
    posted = (
        journal.filter(
            pl.col("entry").is_in(suspects["entry"].implode()), pl.col("account_class") != "equity"
        )
        .group_by("entry", "account")
        .agg(pl.first("date"), pl.sum("amount"), is_income=pl.first("account_class").is_in(INCOME_CLASSES))
    )
    daily = journal.filter(pl.col("account").is_in(posted["account"].implode()))
    nets = daily.group_by("account", "date").agg(net=pl.sum("amount")).sort("date")
    as_booked = kept = _running_balances(nets)
    # Each year's entries show once those of the year before are out of the balances.
    while (fresh := _judged(posted.join(found, "entry", "anti"), as_booked, kept, suspects)).height:
        found = pl.concat([found, fresh])
        kept = _running_balances(_without(nets, posted.join(found.drop_nulls(), "entry")))
    return found


def _without(nets: pl.DataFrame, posted: pl.DataFrame) -> pl.DataFrame:
    taken = posted.select("account", "date", net=-pl.col("amount"))
    return pl.concat([nets, taken]).group_by("account", "date").agg(pl.sum("net")).sort("date")


def _running_balances(nets: pl.DataFrame) -> pl.DataFrame:
    after = pl.col("net").cum_sum().over("account")
    return nets.select("account", "date", after=after, before=after - pl.col("net"))


def _judged(
    posted: pl.DataFrame, as_booked: pl.DataFrame, kept: pl.DataFrame, suspects: pl.DataFrame
) -> pl.DataFrame:
    """Judge entries by what they do to each account's balance `before` and `after` their day.

    The balances are taken `as_booked`, and as `kept` once the entries already found are left out.
    """
    amount, before, after = pl.col("amount"), pl.col("before"), pl.col("after")
    posted = posted.join(as_booked, ["account", "date"]).join(kept, ["account", "date"], suffix="_kept")
    # The shares of an entry's accounts, equity aside, that it brings to nil, reduces, doubles or first uses.
    shares = posted.group_by("entry").agg(
        emptied=((after == 0) | (amount == -before) | (amount == -after)).mean(),
        opposed=(amount.sign() == -(after - amount).sign()).mean(),
        restated=((amount == pl.col("before_kept")) | (2 * amount == pl.col("after_kept"))).mean(),
        new=((before == 0) & (pl.col("before_kept") == 0)).mean(),
        only_income=pl.all("is_income"),
        others=pl.len(),
    )
    has_equity, several = pl.col("is_equity"), (pl.col("others") >= _SEVERAL) | pl.col("is_one_of_many")
    closes_income = (
        pl.col("only_income") & has_equity & (pl.col("opposed") >= _MOST) & (several | pl.col("closes"))
    )
    # Without equity, one of the accounts is the clearing account that takes the balances.
    enough = pl.when(has_equity).then(_MOST).otherwise(_MOST * (1 - 1 / pl.col("others")))
    is_formal = (has_equity & (several | pl.col("only_income") | pl.col("closes"))) | (
        pl.col("others") >= _MANY
    )
    closes = closes_income | (is_formal & (pl.col("emptied") >= enough))
    is_carried = pl.col("opens") & (has_equity | several) & ~pl.col("income")
    restates = (pl.col("restated") >= enough) & (
        pl.col("opens") | (several & has_equity) | (pl.col("others") >= _MANY)
    )
    reason = (
        pl.when(restates | (is_carried & (pl.col("new") < _MOST)))
        .then(pl.lit(REOPENING))
        .when(closes)
        .then(pl.lit(CLOSING))
    )
    judged = shares.join(suspects, "entry").filter(closes | restates | is_carried)
    return judged.select("entry", reason=reason)
