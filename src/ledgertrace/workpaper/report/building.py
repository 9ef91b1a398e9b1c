"""Fill `findings.json` with the outcome of a scan, and all that re-performing it needs."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
from pydantic import BaseModel

from ledgertrace.books.money import to_decimal
from ledgertrace.evidence.baseline import FlowChange
from ledgertrace.schemes.results import Results
from ledgertrace.schemes.schedule import Figure, Money
from ledgertrace.workpaper.parts.case import Case, RowLocation, in_file_order
from ledgertrace.workpaper.parts.cash import CashAccount
from ledgertrace.workpaper.parts.lists import first_rows
from ledgertrace.workpaper.report import schema
from ledgertrace.workpaper.report.schema import InputFile, Report, ReportedFigure

ReportPart = TypeVar("ReportPart", bound=BaseModel)

_BALANCE_FIGURES = ("opening", "debits", "credits", "closing", "trial_balance", "difference")


def build_report(results: Results, cases: Sequence[Case], paths: Mapping[str, str | None]) -> Report:
    """Describe a scan, given its findings as cases and each input's relative path."""
    population = results.population
    return Report(
        format=1,
        version=version("ledgertrace"),
        inputs=[InputFile(**dict(source), path=paths.get(source.file)) for source in population.sources],
        tests=results.tests,
        findings=list(map(_finding, cases)),
        routines=results.routines,
        sensitivity=results.sensitivity,
        reconciliations=[
            _reconciliation(CashAccount(reconciliation)) for reconciliation in results.reconciliations
        ],
        balances=_json_rows(results.balances, _BALANCE_FIGURES),
        intercompany=_json_rows(results.intercompany, ("paid", "received")),
        merges=[_from_attributes(schema.ReportedMerge, merge) for merge in results.merges],
        cancelled=_json_rows(results.cancelled, ("amount",)),
        focus=[
            _from_attributes(
                schema.ReportedFocus,
                item,
                subject=item.name,
                transitions=[vars(step) for step in item.transitions],
                rows=_references(item.rows),
            )
            for item in results.focus
        ],
        related_parties=[
            _from_attributes(
                schema.ReportedParty,
                party,
                schedule=_json_rows(party.schedule.drop("id"), ("amount", "balance")),
            )
            for party in results.related
        ],
        baselines=[
            _from_attributes(schema.ReportedBaseline, compared, changes=list(map(_change, compared.changes)))
            for compared in results.baselines
        ],
        settings=population.engagement,
    )


def relative_path(path: Path, folder: Path) -> str:
    """Say how to reach an input from the output folder, so that the two can be moved together."""
    target = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(target, folder.resolve())).as_posix()
    except ValueError:  # On Windows, nothing leads from one drive to another.
        return target.as_posix()


def _from_attributes(model: type[ReportPart], original: object, **given: object) -> ReportPart:
    """Fill a part of the report from an object's attributes of the same names, apart from those given."""
    return model.model_validate(
        {n: given[n] if n in given else getattr(original, n) for n in model.model_fields}
    )


def _finding(case: Case) -> schema.ReportedFinding:
    found, measures = case.finding, case.finding.measures

    groups: dict[int, Counter[str]] = defaultdict(Counter)
    steps = []
    for at, step in enumerate(found.schedule):
        if step.group is not None:
            groups[step.group][step.role] += step.amount
        steps.append(
            _from_attributes(
                schema.ReportedStep,
                step,
                amount=to_decimal(step.amount),
                rows=_located(case.locate(step.rows)),
                support=_located(case.locate(step.support)),
                details=_json_figures(step.details),
                running=_json_figures({heading: column[at] for heading, column in measures.running.items()}),
            )
        )
    return _from_attributes(
        schema.ReportedFinding,
        found,
        summary=case.story,
        figures=_json_figures(measures.figures),
        requests=measures.requests,
        confirm=case.confirmation or None,
        schedule=steps,
        groups=[
            {"group": number, "totals": {role: to_decimal(total) for role, total in totals.items()}}
            for number, totals in sorted(groups.items())
        ],
        rows=_references(found.rows),
    )


def _reconciliation(account: CashAccount) -> schema.ReportedReconciliation:
    reconciliation = account.reconciliation
    return _from_attributes(
        schema.ReportedReconciliation,
        reconciliation,
        agrees=account.agrees,
        unmatched=_json_rows(reconciliation.unmatched, ("amount",)),
        months=_json_rows(reconciliation.months, reconciliation.months.drop("month").columns),
        lags=_json_rows(reconciliation.lags),
        payers=_json_rows(reconciliation.payers, ("amount",)),
    )


def _change(flow: FlowChange) -> schema.ReportedChange:
    return _from_attributes(
        schema.ReportedChange, flow, rows=_references(first_rows(flow)), row_count=len(flow.ids)
    )


def _json_figures(figures: Mapping[str, Figure]) -> dict[str, ReportedFigure]:
    return {heading: _json_figure(value) for heading, value in figures.items()}


def _json_figure(value: Figure) -> ReportedFigure:
    if isinstance(value, Money):
        return str(to_decimal(value))
    if isinstance(value, float):
        return float(f"{value:.12g}")  # The last digits of a fitted rate can differ between machines.
    return value.isoformat() if isinstance(value, date) else value


def _references(rows: pl.DataFrame) -> list[dict[str, Any]]:
    return _located(in_file_order(rows["file", "sheet", "line"].rows()))


def _located(places: Iterable[RowLocation]) -> list[dict[str, Any]]:
    return [{"file": file, "sheet": sheet, "line": line} for file, sheet, line in places]


def _json_rows(frame: pl.DataFrame, money: Collection[str] = ()) -> list[dict[str, Any]]:
    """Give a frame's rows, with dates in ISO form and the columns of `money` as decimal strings."""
    rows = frame.with_columns(pl.col(pl.Date).cast(pl.String)).to_dicts()
    return [
        row | {name: str(to_decimal(row[name])) for name in money if row[name] is not None} for row in rows
    ]
