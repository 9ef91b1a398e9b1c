"""The tables that are no findings: whom to look at first, what changed, and how the records were tidied."""

import polars as pl

from ledgertrace.evidence.baseline import BaselineChanges, FlowChange
from ledgertrace.evidence.focus.items import FocusItem
from ledgertrace.evidence.related import RelatedParty
from ledgertrace.schemes.results import Results
from ledgertrace.wording import counted
from ledgertrace.workpaper import words
from ledgertrace.workpaper.tables.exhibit import Exhibit, Field, source_fields
from ledgertrace.workpaper.tables.records import records_exhibit
from ledgertrace.workpaper.tables.rows import readable

ROWS_OF_A_FLOW = 50
_CITED = 8


def focus(results: Results) -> Exhibit:
    """Give the focus list, in its order."""
    items = results.focus
    return Exhibit(
        "Focus list",
        [
            Field("Rank", range(1, len(items) + 1), "code"),
            Field("Who", [item.name for item in items]),
            Field("Kind", [item.kind for item in items], "code"),
            Field("Company", [item.ledger.company for item in items]),
            Field("Why", [item.reason for item in items]),
            Field("Unusual steps", ["; ".join(map(str, item.transitions)) or None for item in items]),
            Field("Currency", [item.ledger.currency for item in items], "code"),
            Field("Amount", [item.amount or None for item in items], "money"),
            Field("Rows", [len(item.ids) for item in items], "number"),
        ],
    )


def focus_rows(item: FocusItem) -> Exhibit:
    """Give the unusual rows of one item of the focus list."""
    return records_exhibit(readable(item.rows), "Focus rows")


def cited(item: FocusItem) -> str:
    """Give the places of an item's first few rows."""
    places = item.ledger.rows(item.ids.sort().head(_CITED)).select("file", "sheet", "line").iter_rows()
    more = len(item.ids) - _CITED
    return words.places(places) + (f" and {counted(more, 'more row')}" if more > 0 else "")


def related_totals(results: Results) -> Exhibit:
    """Give what passed between the client and each related party."""
    parties = results.related
    figures = ("received", "paid", "sales", "costs", "peak_balance", "closing_balance")
    return Exhibit(
        "Related parties",
        [
            Field("Party", [party.name for party in parties]),
            Field("Company", [party.ledger.company for party in parties], is_note=True),
            Field("Currency", [party.ledger.currency for party in parties], is_note=True),
            Field(
                "Note",
                [None if p.schedule.height else "Never named in the books" for p in parties],
                is_note=True,
            ),
            *(
                Field(n.replace("_", " ").capitalize(), [getattr(p, n) for p in parties], "money")
                for n in figures
            ),
        ],
    )


def related(party: RelatedParty) -> Exhibit:
    """Give every line that names a related party, with its balance."""
    lines, amount = party.schedule, pl.col("amount")
    sides = lines.select(debit=pl.when(amount >= 0).then(amount), credit=pl.when(amount < 0).then(-amount))
    return Exhibit(
        "Related dealings",
        [
            Field("Date", lines["date"], "date"),
            Field(
                "Account",
                lines.select(pl.coalesce(pl.col("account_name", "account").cast(pl.String))).to_series(),
            ),
            Field("Reference", lines["reference"], is_note=True),
            Field("Memo", lines["memo"], is_note=True),
            Field("Debit", sides["debit"], "money", adds_up=True),
            Field("Credit", sides["credit"], "money", adds_up=True),
            Field("Owed that day", lines["balance"], "money"),
            *source_fields(lines),
        ],
    )


def changes(compared: BaselineChanges) -> Exhibit:
    """Give the flows that differ from the baseline's, largest first."""
    flows = compared.changes
    return Exhibit(
        "Baseline",
        [
            Field("Change", [flow.status.capitalize() for flow in flows], "code"),
            Field("From", [flow.source for flow in flows], title="Flow"),
            Field("To", [flow.target for flow in flows], joined_by=" to "),
            *(
                Field(kind.capitalize(), [f.subject if f.kind == kind else None for f in flows], is_note=True)
                for kind in ("party", "user")
            ),
            Field("Baseline", [flow.baseline_amount for flow in flows], "money"),
            Field("Expected", [flow.expected for flow in flows], "money"),
            Field("Actual", [flow.amount for flow in flows], "money"),
            Field("Difference", [flow.difference for flow in flows], "money"),
            Field("Rows", [len(flow.ids) for flow in flows], "number"),
        ],
    )


def first_rows(flow: FlowChange) -> pl.DataFrame:
    """Give the earliest rows of a changed flow. One between two busy accounts may be much of the book."""
    return flow.ledger.rows(flow.ids.sort().head(ROWS_OF_A_FLOW))


def flow_rows(flow: FlowChange) -> Exhibit:
    """Give those rows as a table."""
    return records_exhibit(readable(first_rows(flow)), "Baseline rows")


def merges(results: Results) -> Exhibit:
    """Give the spellings that were taken for one party. Those that differ only in case come last."""
    merged = sorted(results.merges, key=lambda merge: len({name.casefold() for name in merge.spellings}) == 1)
    return Exhibit(
        "Merged names",
        [
            Field("Party", [merge.name for merge in merged]),
            Field("Also spelled", ["; ".join(s for s in m.spellings if s != m.name) for m in merged]),
            Field("Why", [words.label("; ".join(merge.reasons)) for merge in merged]),
            Field("Files", [", ".join(merge.files) for merge in merged], "place"),
        ],
    )


def cancelled(results: Results) -> Exhibit:
    """Give the records that cancel out, and so were not tested."""
    lines = results.cancelled
    return Exhibit(
        "Cancelled",
        [
            Field("Set", lines["group"], "code"),
            Field("Why", lines["reason"]),
            Field("Date", lines["date"], "date"),
            Field("Account", lines["account"]),
            Field("Company", lines["company"], is_note=True),
            Field("Party", lines["party"]),
            Field("Currency", lines["currency"], "code"),
            Field("Amount", lines["amount"], "money", adds_up=True),
            *source_fields(lines),
        ],
        total_by=lines["currency"].fill_null(""),
    )
