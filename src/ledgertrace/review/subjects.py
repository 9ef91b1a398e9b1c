"""What notes are about, and how each is known again in the next scan: by the rows that it shares."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ledgertrace.review.entries import ReviewEntries

# Rows in common, as a share of the shorter list, that make two findings under different ids the same case.
_SAME_SCHEME, _OTHER_SCHEME = 0.25, 0.75


@dataclass(frozen=True)
class Subject:
    """A finding, focus item or reconciliation that can be reviewed.

    Notes pass only between subjects of one `kind`. `rows` holds a `row_mark` for each source record, and
    `figures` is whatever a disposition rests on, such as the amount and the dates.
    """

    id: str
    kind: str
    scheme: str
    about: ReviewEntries
    rows: frozenset[str]
    figures: str


def row_mark(day: object, amount: Decimal | None, *others: object) -> str:
    """Identify a record in a way that survives a new export, with its rows in another order or layout.

    A record of money is known by its date and size. Any other needs its `others`: party, step, state, value.
    """
    if amount is not None:
        return f"{day} {abs(amount).normalize():f}"
    return " ".join(f"{part:.6g}" if isinstance(part, float) else str(part) for part in (day, *others))


def successor(earlier: Subject, same_id: Subject | None, changed: Iterable[Subject]) -> Subject | None:
    """Find what an earlier subject has become: the one with its id, or else the closest of those `changed`.

    An id alone is not enough, since two clients can both have a kite between accounts 1010 and 1020.
    """
    if same_id and (not earlier.rows or not earlier.rows.isdisjoint(same_id.rows)):
        return same_id
    best, most = None, 0
    for later in changed:
        shared = len(earlier.rows & later.rows) if later.kind == earlier.kind else 0
        share = _SAME_SCHEME if later.scheme == earlier.scheme else _OTHER_SCHEME
        if shared > most and shared >= share * min(len(earlier.rows), len(later.rows)):
            best, most = later, shared
    return best


def finding_digest(finding: Mapping[str, Any]) -> str:
    """Sum up what a reviewer saw of a finding, given as it stands in `findings.json`."""
    amount = f"{Decimal(finding['amount']).normalize():f}"
    kept = [finding[key] for key in ("scheme", "tier", "currency", "first_date", "last_date")]
    return _digest([*kept, amount, sorted(finding["parties"])])


def results_digest(report: Mapping[str, Any]) -> str:
    """Identify what a sign-off covers, from `findings.json`: the inputs, the tests and what they found."""
    inputs = [
        [source[key] for key in ("sha256", "records", "debits", "credits")] for source in report["inputs"]
    ]
    return _digest(
        [
            sorted(inputs, key=str),
            sorted(test["scheme"] for test in report["tests"] if test["status"] == "run"),
            sorted(map(finding_digest, report["findings"])),
            [
                [reconciled["account"], reconciled["matched"]]
                for reconciled in report.get("reconciliations", [])
            ],
            [float(report["settings"][key]) for key in ("alpha", "materiality")],
        ]
    )


def coverage(report: Mapping[str, Any]) -> str:
    """Say in a line which results these were, for the history of sign-offs."""
    files = ", ".join(dict.fromkeys(source["file"] for source in report["inputs"]))
    records = sum(source["records"] for source in report["inputs"])
    primary = sum(finding["tier"] == "primary" for finding in report["findings"])
    return f"{files} ({records:,} records): {primary} primary, {len(report['findings']) - primary} secondary"


def _digest(parts: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
