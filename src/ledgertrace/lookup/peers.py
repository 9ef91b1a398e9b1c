"""A sequence of transactions beside its peers', in the states that the focus list uses."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from ledgertrace.encoding.behaviour import behaviour
from ledgertrace.evidence.focus.items import SubjectKind
from ledgertrace.evidence.focus.peers import transition_shares
from ledgertrace.flows.ledger import Ledger
from ledgertrace.lookup.listings import is_named, presentable

_PEERS_SHOWN = 5
_SEQUENCE = pl.Schema({"date": pl.Date(), "amount": pl.Int64(), "state": pl.String(), "peers": pl.String()})
_SHARES = pl.Schema(
    {
        "before": pl.String(),
        "after": pl.String(),
        "count": pl.UInt32(),
        "share": pl.Float64(),
        "usual_share": pl.Float64(),
    }
)


def sequence(ledgers: Sequence[Ledger], kind: SubjectKind, name: str) -> pl.DataFrame:
    """Give the transactions in order, each with its `state` and the name of its group of `peers`."""
    parts = {}
    for ledger in _with_money(ledgers):
        steps = behaviour(ledger).select(*_SEQUENCE, kind)
        own = steps.filter(is_named(steps, kind, name)).sort("date", maintain_order=True)
        parts[ledger] = own if kind == "party" else own.with_columns(peers=pl.lit(f"Other {kind}s"))
    return _with_ledger_labels(parts, _SEQUENCE)


def sequences_of_peers(
    ledgers: Sequence[Ledger], kind: SubjectKind, name: str, since: date, most: int
) -> pl.DataFrame:
    """Do as `sequence` for the peers that come nearest in their number of transactions.

    Each gives its first `most` transactions from the day `since`.
    """
    parts = {}
    for ledger in _with_money(ledgers):
        steps = behaviour(ledger).select(*_SEQUENCE, name=kind)
        own = steps.filter(is_named(steps, "name", name))
        group = steps.filter(peers=own["peers"][0]) if kind == "party" and own.height else steps
        sizes = (
            group["name"].drop_nulls().value_counts().cast({"name": pl.String}).filter(pl.col("name") != name)
        )
        nearest = sizes.sort((pl.col("count").cast(pl.Int64) - own.height).abs(), "name")["name"].head(
            _PEERS_SHOWN
        )
        later = group.filter(pl.col("date") >= since)
        firsts = (later.filter(name=peer).sort("date", maintain_order=True).head(most) for peer in nearest)
        parts[ledger] = pl.concat([group.clear(), *firsts])
    return _with_ledger_labels(parts, pl.Schema({"name": pl.String(), **_SEQUENCE}))


def shares_beside_peers(ledgers: Sequence[Ledger], kind: SubjectKind, name: str) -> pl.DataFrame:
    """Give each step from one state to the next, with its `share`, and its `usual_share` among the peers."""
    return _with_ledger_labels(
        {one: transition_shares(one, kind, name) for one in _with_money(ledgers)}, _SHARES
    )


def _with_money(ledgers: Sequence[Ledger]) -> list[Ledger]:
    return [ledger for ledger in ledgers if ledger.movements.height]


def _with_ledger_labels(parts: dict[Ledger, pl.DataFrame], schema: pl.Schema) -> pl.DataFrame:
    labelled = [(part.select(*schema).cast(schema), ledger.label) for ledger, part in parts.items()]
    frames = labelled or [(pl.DataFrame(schema=schema), "")]
    return presentable(pl.concat(frame.with_columns(ledger=pl.lit(label)) for frame, label in frames))
