"""From a seed to a book with known answers, in memory or on disk."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.errors import InputError
from ledgertrace.simulate.export import Style
from ledgertrace.simulate.honest import business
from ledgertrace.simulate.honest.events import events
from ledgertrace.simulate.honest.firm import Firm
from ledgertrace.simulate.honest.series import series
from ledgertrace.simulate.plants import plant
from ledgertrace.simulate.plants.host import CannotPlantError, Host, Planted

LAYOUTS = {
    Kind.JOURNAL: ("journal",),
    Kind.RECEIVABLES: ("receipts", "no-receipts", "listing"),
    Kind.BANK: ("named", "unnamed", "named-files", "unnamed-files"),
    Kind.SERIES: ("returns", "earnings", "balances"),
    Kind.EVENTS: ("entities",),
}
# Layouts that cannot show a scheme. They are drawn for it only when asked for by name.
_UNFIT = {
    "period-end": {"returns", "earnings"},
    "smoothing": {"balances"},
    "sequence": {"listing"},
    "lapping:whole-invoices": {"receipts", "no-receipts"},
    **{
        f"lapping:{form}": {"listing"}
        for form in ("equal-bills", "small-cash", "batched", "write-off", "pause")
    },
}
_DIVISION_LINES = 1_000_000  # a larger journal is made in divisions of about this size, to bound memory
_FEWEST_CUSTOMERS, _MOST_CUSTOMERS = 12, 40_000
_MOST_SERIES = 2_000
# A journal is made in divisions, and so may have a hundred times as many lines.
_LIMITS = {"seed": (0, 2**63), "lines": (1, 10**7), "months": (3, 600), "repeats": (2, 1000)}


@dataclass(frozen=True)
class Simulation:
    """A simulated book. `truth` lists what was planted, and is empty for an honest book."""

    kind: Kind
    layout: str
    truth: list[Planted]
    fiscal_year_end: str  # month and day, as in "12-31"
    _style: Style = field(repr=False)
    _parts: Callable[[], Iterator[pl.DataFrame]] = field(repr=False)

    @cached_property
    def book(self) -> Book:
        """The records in the standard schema, with the files and lines that `write` gives them."""
        return Book(self.kind, pl.concat(self._parts(), rechunk=True))

    def write(self, folder: str | Path) -> list[Path]:
        """Save the book as CSV with `truth.json` beside it, and give the paths of the CSV files."""
        paths = self.write_book(Path(folder))
        write_truth(Path(folder), paths, self.truth)
        return paths

    def write_book(self, folder: Path) -> list[Path]:
        """Save the book alone, one division at a time."""
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            files = {}
            for part in self._parts():
                for (name,), records in part.partition_by("file", as_dict=True).items():
                    is_new = name not in files
                    if is_new:
                        files[name] = stack.enter_context((folder / name).open("wb"))
                    table = self._style.table(records, self.kind, self.layout)
                    table.write_csv(files[name], include_header=is_new, date_format=self._style.date_format)
        return [folder / name for name in sorted(files)]


def write_truth(folder: Path, paths: Iterable[Path], truth: Iterable[Planted]) -> None:
    """Save the answers for some files."""
    answers = {"files": [path.name for path in paths], "planted": [asdict(scheme) for scheme in truth]}
    (folder / "truth.json").write_text(json.dumps(answers, indent=2, default=str) + "\n", encoding="utf-8")


def simulate(
    kind: Kind | str,
    schemes: Sequence[str] = (),
    seed: int = 0,
    *,
    layout: str | None = None,
    lines: int | None = None,
    months: int | None = None,
    repeats: int | None = None,
) -> Simulation:
    """Simulate an honest book of some kind, and plant schemes in it. The seed decides whatever is not given.

    A scheme is named as `kiting`, or with its variant as `kiting:ring`. `lines` is the rough size of the
    book, `months` its length, and `repeats` how often each scheme acts.
    """
    schemes = [schemes] if isinstance(schemes, str) else list(schemes)
    _check_arguments(kind, layout, seed=seed, lines=lines, months=months, repeats=repeats)
    kind = Kind(kind)
    drawn = _draw_shape(kind, schemes, seed, months)
    layout, months, lines = layout or drawn.layout, drawn.months, lines or drawn.lines
    divisions = math.ceil(lines / _DIVISION_LINES) if kind is Kind.JOURNAL else 1
    division_lines = lines // divisions
    in_all = min(round(lines / drawn.lines_per_customer * (3 if kind is Kind.BANK else 1)), _MOST_CUSTOMERS)
    customers = max(in_all // divisions, _FEWEST_CUSTOMERS)

    firm = Firm(kind, seed, months)
    honest = number_rows(_honest_records(firm, layout, division_lines, customers), kind, layout)
    named = layout.startswith("named")
    host = Host(Book(kind, honest), seed, span=firm.span, spare_accounts=firm.chart, name_cheques=named)
    truth = _plant_all(host, schemes, repeats)
    first = number_rows(host.book().records, kind, layout) if truth else honest

    def parts() -> Iterator[pl.DataFrame]:
        yield first
        rows, entries = len(first), int(first["entry_id"].to_numpy().max()) + 1 if divisions > 1 else 0
        for division in range(1, divisions):
            branch = firm.division(division, customers)
            business.trade(branch, division_lines, customers, routines=False)
            part = number_rows(business.journal(branch), kind, layout, rows, entries)
            rows, entries = rows + len(part), int(part["entry_id"].to_numpy().max()) + 1
            yield part

    return Simulation(kind, layout, truth, firm.fiscal_year_end, Style.draw(seed), parts)


class _Shape(NamedTuple):
    layout: str
    months: int
    lines: int
    lines_per_customer: float


def _draw_shape(kind: Kind, schemes: Sequence[str], seed: int, months: int | None) -> _Shape:
    """Make every draw even where an argument is given, so that giving one does not change the others."""
    rng, names = np.random.default_rng([seed, 3]), [scheme.partition(":")[0] for scheme in schemes]
    layouts = layouts_for(kind, [*names, *schemes])
    lengths = (48, 60, 96, 144) if kind is Kind.SERIES or "smoothing" in names else (12, 12, 12, 15, 18, 24)
    layout = layouts[int(rng.random() * len(layouts))]
    size = 1.8 ** rng.uniform(-1, 1)
    length = lengths[int(rng.random() * len(lengths))]
    months = months or length
    usual_lines = {Kind.SERIES: 9 * months, Kind.BANK: 6_000}.get(kind, 13_000)
    return _Shape(layout, months, round(usual_lines * size), rng.uniform(50, 130))


def layouts_for(kind: Kind, schemes: Sequence[str]) -> tuple[str, ...]:
    """List the layouts that can show all of some schemes, or every layout if none can."""
    unfit = {layout for scheme in schemes for layout in _UNFIT.get(scheme, ())}
    return tuple(layout for layout in LAYOUTS[kind] if layout not in unfit) or LAYOUTS[kind]


def _check_arguments(kind: str, layout: str | None, **numbers: int | None) -> None:
    if kind not in LAYOUTS:
        raise InputError(f"There is no kind of book called {kind!r}. Choose from {', '.join(LAYOUTS)}.")
    if layout is not None and layout not in LAYOUTS[Kind(kind)]:
        raise InputError(
            f"A {kind} book has no layout {layout!r}. Choose from {', '.join(LAYOUTS[Kind(kind)])}."
        )
    limits = _LIMITS | ({"lines": (1, 10**9)} if kind == Kind.JOURNAL else {})
    for name, value in numbers.items():
        least, most = limits[name]
        if value is not None and not least <= value <= most:
            raise InputError(
                f"Cannot simulate with {name} set to {value}. Choose from {least:,} to {most:,}."
            )


def _honest_records(firm: Firm, layout: str, lines: int, customers: int) -> pl.DataFrame:
    if firm.kind is Kind.SERIES:
        return series(firm, int(np.clip(lines // len(firm.span.month_ends), 1, _MOST_SERIES)), layout)
    if firm.kind is Kind.EVENTS:
        return events(firm, lines)
    if firm.kind is Kind.RECEIVABLES:
        return business.receivables(firm, lines, customers, layout)
    business.trade(firm, lines, customers)
    if firm.kind is Kind.JOURNAL:
        return business.journal(firm)
    return firm.daybook.statements(firm.span, firm.banks, name_cheques=layout.startswith("named"))


def _plant_all(host: Host, schemes: Sequence[str], repeats: int | None) -> list[Planted]:
    """Plant schemes in turn. Smoothing goes last, as it must allow for what the others do to profit."""
    truth = []
    for scheme in sorted(schemes, key=lambda name: name.startswith("smoothing")):
        try:
            truth.append(plant(host, scheme, repeats=repeats))
        except CannotPlantError as error:
            raise InputError(f"Cannot plant {scheme!r} in this {host.kind} book: {error}.") from error
    return truth


def number_rows(
    records: pl.DataFrame, kind: Kind, layout: str, rows_before: int = 0, entries_before: int = 0
) -> pl.DataFrame:
    """Put records in the order of an export and number them, so that nothing marks the planted ones."""
    # The large numbers only scramble the order within a day.
    order = {
        Kind.JOURNAL: ("date", pl.col("entry_id").cast(pl.UInt64) * 2654435761 % 2**32, pl.col("amount") < 0),
        Kind.RECEIVABLES: ("date", "type", pl.col("party").cast(pl.String), "reference"),
        Kind.BANK: (pl.col("account").cast(pl.String), "date", pl.col("amount").abs() % 9973),
        Kind.SERIES: ("date",),
        Kind.EVENTS: (pl.col("party").cast(pl.String), "step"),
    }[kind]
    records = records.sort(order, maintain_order=True)
    file, position = pl.lit(f"{kind}.csv"), pl.int_range(pl.len()) + rows_before
    if kind is Kind.JOURNAL:
        entry = pl.col("entry_id").rle_id() + entries_before
        records = records.with_columns(entry_id=entry, entry="JE" + (entry + 100_001).cast(pl.String))
    elif kind is Kind.SERIES:
        position = pl.col("date").rle_id()
    elif layout == "listing":
        is_invoice = pl.col("type") == "invoice"
        records = records.with_columns(position=pl.when(is_invoice).then(is_invoice.cum_sum() - 1))
        position = pl.col("position").max().over("reference")
    elif layout.endswith("files"):
        file, position = "bank-" + pl.col("account").cast(pl.String) + ".csv", position.over("account")
    return conform(records.with_columns(file=file, line=position + 2), kind)
