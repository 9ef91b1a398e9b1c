"""What changed since the baseline: flows that are new, gone or of another size."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import polars as pl

from ledgertrace.books.engagement import Period
from ledgertrace.books.money import CENT, spell, to_decimal
from ledgertrace.encoding.flows import SIDES
from ledgertrace.encoding.transactions import is_activity
from ledgertrace.evidence.periods import periods
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import day_numbers, enum_names, to_date
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.wording import counted, listed, long_date

# A flow has changed size if it moved by this factor, and by this many standard errors of its monthly totals.
_FACTOR, _STANDARD_ERRORS = 1.5, 3.0
_LISTED = 25  # of each kind
_MONTH = 365.25 / 12
_STATUSES = ("new", "gone", "larger", "smaller")


@dataclass(frozen=True)
class FlowChange:
    """One flow that differs from the baseline's.

    Attributes:
        kind: Whether the flow is all that moved between two accounts, or one party's or user's part of it.
        subject: The party or user. It is None for a flow between accounts.
        source: The name of the account credited. `target` is that of the account debited.
        expected: The baseline's amount, scaled to the length of the period under audit.
        standard_errors: How far the difference is from zero, by the spread of the monthly totals.
        statement: The change, in one sentence.
        ids: The rows of the period under audit, or the baseline's if the flow is gone.
    """

    kind: Literal["accounts", "party", "user"]
    subject: str | None
    source: str
    target: str
    status: Literal["new", "gone", "larger", "smaller"]
    baseline_count: int
    baseline_amount: Decimal
    expected: Decimal
    count: int
    amount: Decimal
    standard_errors: float
    statement: str
    ids: pl.Series = field(repr=False, compare=False)
    ledger: Ledger = field(repr=False, compare=False)

    @property
    def difference(self) -> Decimal:
        """How much more moved than the baseline would lead one to expect."""
        return self.amount - self.expected

    @property
    def rows(self) -> pl.DataFrame:
        """The source records, in file order."""
        return self.ledger.rows(self.ids.to_numpy()).sort("file", "sheet", "line", "id")


@dataclass(frozen=True)
class BaselineChanges:
    """One ledger against its baseline. `changes` holds the largest, by money, of the `found` in all."""

    book: str
    baseline: Period
    statement: str  # which periods were compared and what changed, or why they could not be compared
    found: int
    changes: list[FlowChange]


def baseline_changes(ledgers: Sequence[Ledger]) -> list[BaselineChanges]:
    """Compare each ledger of money with the baseline that its engagement sets, if it sets one."""
    return [compared for ledger in ledgers if (compared := compare_periods(ledger))]


@view
def compare_periods(ledger: Ledger) -> BaselineChanges | None:
    """Compare one ledger's period under audit with its baseline."""
    if not (baseline := ledger.engagement.baseline) or ledger.movements.is_empty():
        return None
    lines, (first, last) = _flows(ledger), active_days(ledger)
    # Stray dates far outside the books would otherwise pass for a period of their own.
    lines = lines.filter(pl.col("date").is_between(to_date(first), to_date(last)))
    calendar = np.arange(first, last + 1)
    split, days = periods(ledger, day_numbers(lines["date"])), periods(ledger, calendar)
    if split is None or days is None:
        reason = (
            f"Nothing was compared. The baseline is {_span(baseline.start, baseline.end)}, and the books, "
            f"which run from {_span(to_date(first), to_date(last))}, need records both inside and outside it."
        )
        return BaselineChanges(ledger.label, baseline, reason, 0, [])
    spans = [calendar[days.baseline], calendar[days.audited]]
    lines = lines.with_columns(now=split.audited).filter(split.audited | split.baseline)
    months = len(spans[0]) / _MONTH, len(spans[1]) / _MONTH
    tables = {kind: _changed(lines, kind, *months) for kind in ("party", "accounts", "user")}
    changes: dict[object, FlowChange] = {}
    for kind, table in tables.items():
        for row in _with_ids(table.head(_LISTED), lines, kind).iter_rows(named=True):
            # A flow that is all one party's is told once, under that party.
            changes.setdefault(tuple(row["ids"]), _change(ledger, kind, row))
    before, now = (_span(to_date(span[0]), to_date(span[-1])) for span in spans)
    statuses = pl.concat(table["status"] for table in tables.values()).to_list()
    tally = [f"{statuses.count(status):,} {status}" for status in _STATUSES if status in statuses]
    result = f"flows between accounts, parties and users are {listed(tally)}" if tally else "no flow changed"
    statement = f"Comparing {now} with the baseline, {before}, {result}."
    ranked = sorted(changes.values(), key=lambda change: -abs(change.difference))
    return BaselineChanges(ledger.label, baseline, statement, len(statuses), ranked)


def _span(first: date, last: date) -> str:
    return f"{long_date(first)} to {long_date(last)}"


def _flows(ledger: Ledger) -> pl.DataFrame:
    """Give each flow of money once: by the lines on the side of its entry that has more of them."""
    moved = ledger.movements
    entry, sign = moved["entry"].to_numpy(), np.sign(moved["amount"].to_numpy())
    is_debit, kept = pl.col("amount") > 0, (np.bincount(entry, sign)[entry] + 0.5) * sign > 0
    # A subledger has no account for its other side, so that goes by its class.
    other = pl.col("contra_account").to_physical().cast(pl.Int32)
    other = other.fill_null(-2 - pl.col("contra_class").to_physical().cast(pl.Int32)).fill_null(-1)
    own = pl.col("account").to_physical().cast(pl.Int32).fill_null(-1)
    return moved.select(
        *("id", "date", "party", "user", pl.col("amount").abs()),
        credit=pl.when(is_debit).then(other).otherwise(own),
        debit=pl.when(is_debit).then(own).otherwise(other),
    ).filter(kept & is_activity(ledger))


def _keys(kind: str) -> list[str]:
    return ["credit", "debit", *([] if kind == "accounts" else [kind])]


def _changed(lines: pl.DataFrame, kind: str, months_before: float, months_now: float) -> pl.DataFrame:
    """List the flows of one kind that changed, largest first."""
    keys, now, total = _keys(kind), pl.col("now"), pl.col("total")
    monthly = lines.drop_nulls(keys).group_by(*keys, "now", pl.col("date").dt.truncate("1mo"))
    table = (
        monthly.agg(pl.len(), total=pl.sum("amount"))
        .group_by(keys)
        .agg(
            count=(pl.col("len") * now).sum(),
            amount=(total * now).sum(),
            squares=((total * now).cast(pl.Float64) ** 2).sum(),
            count_before=(pl.col("len") * ~now).sum(),
            amount_before=(total * ~now).sum(),
            squares_before=((total * ~now).cast(pl.Float64) ** 2).sum(),
        )
    )

    def variance_of_mean(suffix: str, months: float) -> pl.Expr:
        spread = pl.col(f"squares{suffix}") / months - (pl.col(f"amount{suffix}") / months) ** 2
        return spread.clip(0) / max(months - 1, 1)

    error = (
        months_now * (variance_of_mean("", months_now) + variance_of_mean("_before", months_before)).sqrt()
    )
    amount, expected = pl.col("amount"), pl.col("amount_before") * (months_now / months_before)
    errors = (amount - expected).abs() / error.clip(CENT)
    status = (
        pl.when(pl.col("count_before") == 0)
        .then(pl.lit("new"))
        .when(pl.col("count") == 0)
        .then(pl.lit("gone"))
        .when(errors >= _STANDARD_ERRORS, amount >= _FACTOR * expected)
        .then(pl.lit("larger"))
        .when(errors >= _STANDARD_ERRORS, amount * _FACTOR <= expected)
        .then(pl.lit("smaller"))
    )
    table = table.with_columns(status=status, expected=expected, errors=errors).drop_nulls("status")
    return table.sort(-(amount - pl.col("expected")).abs(), *keys)


def _with_ids(changes: pl.DataFrame, lines: pl.DataFrame, kind: str) -> pl.DataFrame:
    wanted = changes.select(*_keys(kind), now=pl.col("status") != "gone")
    ids = lines.join(wanted, on=wanted.columns, how="semi").group_by(_keys(kind)).agg(ids=pl.col("id").sort())
    return changes.join(ids, on=_keys(kind), maintain_order="left")


def _change(ledger: Ledger, kind: Any, row: dict[str, Any]) -> FlowChange:
    def name(code: int) -> str:
        if code >= 0:
            return ledger.account_names[enum_names(ledger.movements["account"])[code]]
        return "outside" if code == -1 else SIDES[-2 - code]

    source, target, subject = name(row["credit"]), name(row["debit"]), row.get(kind)
    expected = round(row["expected"] / CENT) * CENT
    now, before = (
        f"{spell(row[f'amount{suffix}'])} in {counted(row[f'count{suffix}'], 'line')}"
        for suffix in ("", "_before")
    )
    whose = {"accounts": "", "party": f" with {subject}", "user": f" posted by {subject}"}[kind]
    outcome = {
        "new": f"is new: {now}, and none in the baseline",
        "gone": f"is gone: none, after {before} in the baseline",
    }.get(row["status"], f"is {row['status']}: {now}, where the baseline's rate would give {spell(expected)}")
    return FlowChange(
        kind=kind,
        subject=subject,
        source=source,
        target=target,
        status=row["status"],
        baseline_count=row["count_before"],
        baseline_amount=to_decimal(row["amount_before"]),
        expected=to_decimal(expected),
        count=row["count"],
        amount=to_decimal(row["amount"]),
        standard_errors=round(row["errors"], 1),
        statement=f"The flow from {source} to {target}{whose} {outcome}.",
        ids=pl.Series("id", row["ids"], pl.UInt32),
        ledger=ledger,
    )
