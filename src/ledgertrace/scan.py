"""The pipeline: read the files, examine the books, measure what would have been missed, write it up."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import load
from ledgertrace.schemes.cases import examine
from ledgertrace.schemes.registry import SCHEMES
from ledgertrace.schemes.results import Finding, Results
from ledgertrace.workpaper.folder import write_workpaper

Location = str | PathLike[str]


@dataclass(frozen=True)
class Scan:
    """The outcome of a scan. `results` also holds the population, the tests and the fitted models."""

    results: Results

    @property
    def findings(self) -> list[Finding]:
        """The cases to vouch, primary ones first."""
        return self.results.findings

    def write(self, folder: Location) -> None:
        """Write the workpaper into a folder, keeping the review notes that are already there."""
        write_workpaper(self.results, Path(folder))


def scan(
    *inputs: Location | pl.DataFrame | Any,
    engagement: Engagement | Location | None = None,
    alpha: float | None = None,
    seed: int | None = None,
    sensitivity: bool = True,
    progress: Callable[[str], object] = lambda _: None,
) -> Scan:
    """Test files or frames."""
    settings = engagement if isinstance(engagement, Engagement) else Engagement()
    settings = settings.model_copy(update={k: v for k, v in {"alpha": alpha, "seed": seed}.items() if v is not None})
    progress("Reading the files")
    population = load([i if isinstance(i, pl.DataFrame) else Path(i) for i in inputs], settings)
    progress("Tracing the money")
    found = examine(population.books, population.engagement)
    return Scan(Results(population, SCHEMES, found.findings, found.tests, found.routines, found.methods, []))
