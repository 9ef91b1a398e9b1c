"""The search for advances: a stream of repayments, and a lump just before it that the books do not owe."""

from typing import Any

import numpy as np
import polars as pl

from ledgertrace.books.money import spell
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.calendar import active_days, calendars
from ledgertrace.flows.codes import to_date
from ledgertrace.flows.ledger import Ledger
from ledgertrace.schemes.cash_advance.lumps import best_lumps
from ledgertrace.schemes.cash_advance.schedule import BOOKED_TO, OPEN_AT, PERIOD_END
from ledgertrace.schemes.cash_advance.streams import WITHHELD, dealings, debit_streams
from ledgertrace.schemes.cash_advance.takings import Holdback, follows_sales, holdbacks
from ledgertrace.schemes.schedule import Figure, Money, Schedule, Step, in_date_order
from ledgertrace.schemes.scheme import WORTH_A_LOOK, CannotTestError, Lead, Search
from ledgertrace.wording import COMPANY, counted, listed

Row = dict[str, Any]

_MOST_MISSES = 5


def search(ledger: Ledger) -> Search:
    """Find each stream's likeliest lump, and report those that are not booked as borrowing."""
    lines = dealings(ledger)
    if lines.is_empty():
        raise CannotTestError("no account is classed as a bank account")
    debited, withheld = debit_streams(ledger), list(holdbacks(ledger))
    streams = pl.concat([debited, *(_as_stream(spell) for spell in withheld)], how="diagonal_relaxed")
    streams = streams.cast({"party": lines["party"].dtype}).with_row_index("stream")
    searched = f"{lines.height:,} receipts and payments, with {counted(streams.height, 'stream')} of daily "
    searched += "or weekly repayments that no routine explains"
    if streams.is_empty() or (lumps := best_lumps(ledger, streams)).is_empty():
        return Search(searched, [])
    # Each kind of stream gets an equal share of the search, so that many suppliers do not hide one funder.
    places = streams.select(
        "stream", "ids", "returned", places=pl.len().over("kind") * pl.col("kind").n_unique()
    )
    lumps = lumps.join(places, on="stream").with_columns(net=pl.col("weight") - pl.col("places").log())
    # A payee's whole stream holds its parts, so it goes first if it will do.
    first = pl.col("whole") & (pl.col("net") > -np.log(ledger.engagement.alpha * WORTH_A_LOOK))
    used = set[int]()
    leads, cleared, misses = list[Lead](), dict[str, str](), 0
    for row in lumps.sort(first, "net", "stream", descending=True).iter_rows(named=True):
        if misses == _MOST_MISSES or row["weight"] < 0:
            break
        if not used.isdisjoint([*row["ids"], *row["lumps"]]):
            continue
        holdback = withheld[row["stream"] - debited.height] if row["kind"] == WITHHELD else None
        lead = _lead(ledger, row, holdback)
        if lead and lead.p_value <= WORTH_A_LOOK:
            used.update(row["ids"], row["lumps"])
        if lead and not row["claimed_in"]:
            leads.append(lead)
            misses += lead.p_value > WORTH_A_LOOK
        elif lead and row["party"] and lead.p_value <= WORTH_A_LOOK:
            cleared[row["party"]] = "The lump that these debits repay is booked as borrowing."
    return Search(searched, leads, cleared)


def _as_stream(holdback: Holdback) -> pl.DataFrame:
    return holdback.days.select(
        pl.min("date"),
        pl.sum("amount"),
        party=pl.lit(holdback.processor, pl.String),
        last=pl.max("date"),
        count=pl.len(),
        ids=pl.col("ids").explode().implode(),
        returned=pl.lit([], pl.List(pl.UInt32)),
        kind=pl.lit(WITHHELD),
        running=holdback.running,
        whole=True,
        billed=False,
    )


def _lead(ledger: Ledger, row: Row, holdback: Holdback | None) -> Lead | None:
    payee, payer = row["party"], row["party_in"]
    form = WITHHELD if holdback else "fixed" if row["kind"] == "fixed daily" else "weekly"
    facts = []
    if row["kind"].startswith("varying"):
        debits = dealings(ledger).filter(pl.col("id").is_in(row["ids"])).with_columns(-pl.col("amount"))
        if row["net"] > 0 and follows_sales(ledger, debits):
            detail = "The debits rose and fell with the sales just before them, as a royalty would too."
            facts.append(Term(name="A share of sales", kind="coupled-streams", weight=0, detail=detail))
        elif payer != payee:
            return None  # A supplier is paid what it bills, which is neither fixed nor a share of sales.
        form = "percentage"
    if len(row["lumps"]) > 1:
        form = "renewed"
    elif payer and payee and payer != payee and not holdback:
        form = "affiliate"
    schedule = _schedule(ledger, row, holdback)
    parties = {step.source for step in schedule if step.role in ("advance", "renewal")}
    if not (holdback and payer):  # A processor only passes the share on to the funder.
        parties.add(payee)
    names = sorted(name for name in parties if name) or [
        str(schedule[-1].details[BOOKED_TO] or "Unnamed debits")
    ]
    terms = (*_terms(row), *facts, search_term(row["places"], "streams of repayments"))
    return Lead(form, tuple(names), schedule, terms)


def _terms(row: Row) -> list[Term]:
    lag = (row["date"] - row["date_in"]).days
    when = f"{counted(abs(lag), 'day')} {'after' if lag < 0 else 'before'}" if lag else "on the day of"
    traits = [
        ("", "far above its payer's usual", "from a payer seldom seen")[row["sender_in"]],
        "not set against an invoice" if row["contra_class_in"] and not row["invoice_in"] else "",
        "a round sum" if row["rounding_in"] else "",
    ]
    peers = "The books hold no other receipt of about its size."
    if row["like_size"]:
        peers = f"Of the {counted(row['like_size'], 'other receipt')} of about its size, "
        peers += f"{row['alike'] or 'none'} had the same traits."
    is_payee = row["party"] and row["party"] == row["party_in"]
    return [
        Term(
            name="A lump just before the repayments",
            kind="linked-items",
            weight=row["timing"],
            detail=f"{spell(row['amount_in'])} came {when} the first of {row['count']:,} repayments, "
            f"which add up to {row['factor']:.2f} times what came in.",
        ),
        Term(
            name="The kind of receipt",
            kind="behaviour",
            weight=row["nature"],
            detail=f"It was {listed([words for words in traits if words]) or 'an ordinary receipt'}. {peers}",
        ),
        Term(
            name="Who sent the lump",
            kind="linked-items",
            weight=row["name"],
            detail=f"The records {'show' if is_payee else 'do not show'} that the payee sent it.",
        ),
    ]


def _schedule(ledger: Ledger, row: Row, holdback: Holdback | None) -> Schedule:
    roles = (
        {}
        if holdback
        else dict.fromkeys(row["ids"], "debit") | dict.fromkeys(row["returned"], "returned debit")
    )
    roles |= dict.fromkeys(row["lumps"], "renewal") | {row["id_in"]: "advance"}
    ends = [day for calendar in calendars(ledger)[:1] for day in calendar.dates]
    open_at = to_date(active_days(ledger)[1]) if row["running"] else None

    def details(day: Any, account: str | None) -> dict[str, Figure]:
        booked = ledger.account_names.get(account) if account else None
        return {BOOKED_TO: booked, PERIOD_END: next((end for end in ends if end >= day), None)}

    steps = []
    for line in dealings(ledger).filter(pl.col("id").is_in(list(roles))).iter_rows(named=True):
        role = roles[line["id"]]
        source, target = (line["party"], COMPANY) if line["amount"] > 0 else (COMPANY, line["party"])
        extra = {OPEN_AT: open_at} if role == "advance" and open_at else {}
        steps.append(
            Step(
                role,
                line["date"],
                abs(line["amount"]),
                source,
                target,
                rows=(line["id"],),
                support=tuple(line["bank_ids"] or ()),
                group=1,
                details=details(line["date"], line["contra_account"]) | extra,
            )
        )
    for day, ids, sales, amount in (
        holdback.days.select("date", "ids", "sales", "amount").rows() if holdback else ()
    ):
        payouts = tuple(line for line in ids if line not in roles)
        columns = details(day, None) | {"Sales settled": Money(sales)}
        steps.append(Step(WITHHELD, day, amount, COMPANY, row["party"], (), payouts, 1, columns))
    return in_date_order(sorted(steps, key=lambda step: step.role != "advance"))
