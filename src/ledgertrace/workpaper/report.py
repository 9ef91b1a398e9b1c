"""`findings.json`: the outcome of a scan for other programs, and all that re-performing it needs."""

import json
import os
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import polars as pl
from pydantic import BaseModel, Field, ValidationError

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.source import Source
from ledgertrace.errors import InputError
from ledgertrace.schemes.results import Finding, Results, Routine, Sensitivity, Test, Tier


class InputFile(Source):
    """One input: where it lies, how it was read, and what it adds up to."""

    path: str | None = Field(description="Relative to the output folder. Null for a data frame.")


class RowReference(BaseModel):
    """Where a source record stands in the client's files."""

    file: str
    sheet: str | None = Field(default=None, exclude_if=lambda sheet: sheet is None)
    line: int = Field(description="The line or sheet row that an editor shows.")


class ReportedFinding(BaseModel):
    """One case to vouch. It is a lead, and not proof."""

    id: str = Field(description="Survives a rerun and a re-sort of the inputs.")
    scheme: str
    tier: Tier = Field(description="Primary is significant at alpha for the whole scan.")
    p_value: float = Field(ge=0, le=1, description="Allows for everything that the scan searched.")
    parties: list[str] = Field(description="Spelled as in the files.")
    amount: Decimal = Field(description="At risk. Zero where the book holds no money.")
    currency: str | None
    first_date: date | None
    last_date: date | None
    summary: str
    rows: list[RowReference]


class Report(BaseModel):
    """The outcome of one ledgertrace scan. Money is a decimal string."""

    format: Literal[1] = Field(description="Changes only when a field is removed or changes its meaning.")
    version: str = Field(description="The release of ledgertrace that ran the scan.")
    inputs: list[InputFile]
    tests: list[Test]
    findings: list[ReportedFinding] = Field(description="In the order in which to work them.")
    routines: list[Routine]
    sensitivity: list[Sensitivity]
    settings: Engagement = Field(description="The settings that repeat the scan, the seed among them.")

    def text(self) -> str:
        """Write the report as it stands in the file."""
        return self.model_dump_json(indent=2) + "\n"


def build_report(results: Results, rows: Sequence[pl.DataFrame], paths: Mapping[str, str | None]) -> Report:
    """Describe a scan, given each finding's source rows and each input's relative path."""
    population = results.population
    return Report(
        format=1,
        version=version("ledgertrace"),
        inputs=[InputFile(**dict(source), path=paths.get(source.file)) for source in population.sources],
        tests=results.tests,
        findings=[_reported(*pair) for pair in zip(results.findings, rows, strict=True)],
        routines=results.routines,
        sensitivity=results.sensitivity,
        settings=population.engagement,
    )


def read_report(path: Path) -> Report:
    """Load a `findings.json`, or raise `InputError` with the first thing that is wrong with it."""
    try:
        return Report.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the top level"
        raise InputError(f"{path} is not as a scan writes it: at {place}, {fault['msg']}.") from error


def json_schema() -> str:
    """Give the JSON Schema of `findings.json`, as published in the docs."""
    schema = Report.model_json_schema(mode="serialization")
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2) + "\n"


def relative_path(path: Path, folder: Path) -> str:
    """Say how to reach an input from the output folder, so that the two can be moved together."""
    target = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(target, folder.resolve())).as_posix()
    except ValueError:  # On Windows, nothing leads from one drive to another.
        return target.as_posix()


def story(finding: Finding) -> str:
    """Tell what a finding's leads saw, in a paragraph for each that adds something."""
    return f"{finding.form}: {', '.join(finding.parties)}"


def _reported(finding: Finding, rows: pl.DataFrame) -> ReportedFinding:
    places = rows.select(pl.col("^(file|sheet|line)$")).unique().sort(pl.all())
    return ReportedFinding.model_validate(
        {name: getattr(finding, name, None) for name in ReportedFinding.model_fields}
        | {"summary": story(finding), "rows": places.to_dicts()}
    )
