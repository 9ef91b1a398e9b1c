"""The pipeline: read the files, examine the books, measure what would have been missed, write it up."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import polars as pl

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.frames import PandasFrame, as_input
from ledgertrace.books.population import loading
from ledgertrace.evidence.baseline import baseline_changes
from ledgertrace.evidence.focus.sample import FocusSample, SamplingMethod, draw_sample
from ledgertrace.evidence.related import related_parties
from ledgertrace.flows.unify import unify
from ledgertrace.lookup import Profile, profile, search
from ledgertrace.matching.intercompany import intercompany_totals
from ledgertrace.matching.reconciliation import reconciliations, roll_forward
from ledgertrace.models.compiled import start_compiler
from ledgertrace.schemes.cases import examine, side_by_side, with_left_out
from ledgertrace.schemes.focus import focus_list
from ledgertrace.schemes.registry import SCHEMES, choose
from ledgertrace.schemes.results import Finding, Results
from ledgertrace.schemes.sequence.tables import method_tables
from ledgertrace.sensitivity import is_apart, measure_apart, measure_sensitivity
from ledgertrace.workpaper.folder.ownership import PAGE, refuse_outputs
from ledgertrace.workpaper.folder.settings import Instructions, instructions
from ledgertrace.workpaper.folder.writing import write_workpaper
from ledgertrace.workpaper.frames import findings_frame, rows_frame
from ledgertrace.workpaper.headline import headline, headline_html

Location = str | PathLike[str]


def scan(
    *inputs: Location | pl.DataFrame | pl.LazyFrame | PandasFrame,
    engagement: Engagement | Location | None = None,
    alpha: float | None = None,
    seed: int | None = None,
    date_order: str | None = None,
    folder: Location | None = None,
    schemes: Iterable[str] | None = None,
    sensitivity: bool = True,
    progress: Callable[[str], object] = lambda _: None,
) -> "Scan":
    """Test one client's files, or Polars or pandas frames, for every scheme that they can show.

    Input that cannot be read raises `InputError`.

    Parameters
    ----------
    inputs
        The paths of a client's exports, or frames.
    engagement
        An `Engagement`, or the path of an engagement file.
    alpha, seed, date_order
        These override the engagement's.
    folder
        Where the scan is to be written. Without an `engagement`, it follows the settings kept there.
    schemes
        The only schemes to test. The workpaper lists the rest as not run.
    sensitivity
        Whether to measure the size of scheme that would have been missed.
    progress
        Called with a few words as each stage begins.

    Returns
    -------
    A `Scan`, with its `findings`. Nothing is written until its `write` is called.

    >>> from ledgertrace.simulate import simulate
    >>> files = simulate("bank", ["kiting"], seed=1).write(Path("books"))
    >>> [finding.scheme for finding in scan(*files).findings if finding.tier == "primary"]
    ['kiting']
    """
    requested = instructions(engagement, folder, alpha=alpha, seed=seed, date_order=date_order)
    chosen = choose(schemes)

    progress("Reading the files")
    sources = [as_input(source) for source in inputs]
    refuse_outputs(sources)
    with ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(start_compiler)
        with loading(sources, requested.settings, strict=requested.is_whole) as population:
            progress("Tracing the money and modelling its sequences")
            ledgers = unify(population.books, population.engagement)

        can_start = sensitivity and is_apart(ledgers, chosen)
        missed = meanwhile.submit(measure_apart, ledgers, chosen) if can_start else None
        found = examine(ledgers, chosen)

        progress("Measuring what would have been missed")
        with side_by_side(ledgers) as threads:
            if sensitivity and not missed:
                missed = threads.submit(measure_sensitivity, ledgers, found)
            focus = threads.submit(focus_list, ledgers, found.findings, found.near_misses)
            methods = threads.submit(method_tables, ledgers, found.findings)
            reconciled = threads.map(reconciliations, ledgers)
    tested = {test.scheme for test in found.tests if test.status == "run"}

    return Scan(
        Results(
            population=population,
            ledgers=ledgers,
            schemes=SCHEMES,
            findings=found.findings,
            near_misses=found.near_misses,
            tests=with_left_out(found.tests),
            routines=found.routines,
            methods=methods.result(),
            sensitivity=[each for each in missed.result() if each.scheme in tested] if missed else [],
            focus=focus.result(),
            related=related_parties(ledgers),
            baselines=baseline_changes(ledgers),
            reconciliations=[account for accounts in reconciled for account in accounts],
            balances=roll_forward(ledgers),
            intercompany=intercompany_totals(ledgers),
        ),
        requested,
    )


@dataclass(frozen=True, repr=False)
class Scan:
    """The outcome of `scan`. `results` also holds the population, the tests, the routines and the models.

    >>> from ledgertrace.simulate import simulate
    >>> done = scan(*simulate("bank", ["kiting"], seed=1).write(Path("books")), sensitivity=False)
    >>> done.to_frame().select("scheme", "tier").row(0)
    ('kiting', 'primary')
    >>> done.rows().columns[:3]
    ['finding', 'file', 'line']
    >>> done.write("review").name
    'workpaper.html'
    """

    results: Results
    _requested: Instructions = field(default_factory=Instructions)

    @property
    def findings(self) -> list[Finding]:
        """The cases to vouch, primary ones first. Each has its `scheme`, `parties`, `amount` and dates."""
        return self.results.findings

    def to_frame(self) -> pl.DataFrame:
        """Give the findings as a Polars frame, with a row for each."""
        return findings_frame(self.results)

    def rows(self) -> pl.DataFrame:
        """Give every finding's source records as a Polars frame, with its id in the column `finding`."""
        return rows_frame(self.findings)

    def sample(self, size: int = 25, seed: int = 0, method: SamplingMethod = "monetary-unit") -> FocusSample:
        """Draw `size` rows to vouch from the focus list. The `method` is `monetary-unit` or `random`.

        The result has the `rows`, and a `statement` of how they were drawn. One `seed` gives one sample.

        >>> from ledgertrace.simulate import simulate
        >>> done = scan(*simulate("journal", lines=3000).write(Path("books")), sensitivity=False)
        >>> done.sample(5, seed=7).rows.height
        5
        """
        return draw_sample(self.results.focus, size, seed, method)

    def party(self, name: str) -> Profile:
        """Give all that the scan knows of a party as frames: `ledger`, `sequence`, `peers`, `links`, `tests`.

        Any spelling that was merged will do for `name`. One that the books lack raises `InputError`.

        >>> from ledgertrace.simulate import simulate
        >>> done = scan(*simulate("receivables", lines=500).write(Path("books")), sensitivity=False)
        >>> name = done.results.ledgers[0].movements["party"][0]
        >>> ledger = done.party(name).ledger
        >>> ledger["balance"][-1] == ledger["amount"].sum(), done.search(name).height >= ledger.height
        (True, True)
        """
        return profile(self.results, "party", name)

    def account(self, code: str) -> Profile:
        """Do as `party` for an account, given by its `code` or name. It has no `links`."""
        return profile(self.results, "account", code)

    def search(self, text: str) -> pl.DataFrame:
        """Give the records with `text` as their amount or entry number, or in a name, reference or memo."""
        return search(self.results, text)

    def write(self, folder: Location) -> Path:
        """Write the workpaper into `folder`, keeping any review notes there, and give the page's path."""
        write_workpaper(self.results, Path(folder), self._requested)
        return Path(folder, PAGE)

    def __repr__(self) -> str:
        return headline(self.results)

    def _repr_html_(self) -> str:
        return headline_html(self.results)
