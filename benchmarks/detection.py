"""How well a plain scan finds planted schemes, and how quiet it is on honest books.

    python -m benchmarks.detection [--quick] [--seed N] [--books N] [--scheme NAME] [--data FOLDER] [--misses]

Every book is written to CSV and read by the real readers. Seeds below 1,000 are for tuning.
"""

import argparse
import itertools
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from benchmarks.measure import markdown_table
from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import load
from ledgertrace.errors import InputError
from ledgertrace.evidence.terms import p_value
from ledgertrace.flows.unify import unify
from ledgertrace.schemes.cases import examine
from ledgertrace.schemes.results import Finding
from ledgertrace.simulate import LAYOUTS, PLANTERS, CannotPlantError, Host, plant, simulate
from ledgertrace.simulate.simulation import Simulation, layouts_for

REPORTING_SEED = 10_000
BOOKS = 12
ATTEMPTS = 4  # seeds tried for each book of a form, as some businesses have no place for it
NAMED_CUSTOMERS = 10
# The plain variants of each scheme. Rows and seeds stay fixed, so that releases can be compared.
_CASH_BOOKS = (Kind.JOURNAL, Kind.BANK)
PLAIN = {
    "lapping": dict.fromkeys((Kind.RECEIVABLES, Kind.JOURNAL), ("opportunist", "rotation")),
    "kiting": dict.fromkeys(_CASH_BOOKS, ("ring", "pair")),
    "round-tripping": dict.fromkeys(_CASH_BOOKS, ("direct", "relayed")),
    "cash-advance": dict.fromkeys(_CASH_BOOKS, ("daily", "weekly", "affiliate", "stacked")),
    "period-end": {Kind.JOURNAL: ("rotation", "accruals"), Kind.SERIES: ("rotation",)},
    "smoothing": {Kind.SERIES: ("invented", "reserve"), Kind.JOURNAL: ("reserve",)},
    "sequence": dict.fromkeys((*_CASH_BOOKS, Kind.RECEIVABLES), ("cycle", "turns"))
    | dict.fromkeys((Kind.EVENTS, Kind.SERIES), ("cycle",)),
}
SEVERAL = {
    Kind.JOURNAL: ["lapping", "kiting", "round-tripping", "round-tripping", "cash-advance", "period-end"],
    Kind.BANK: ["kiting", "round-tripping", "cash-advance"],
}

Labels = set[tuple[str, str]]  # (scheme, party)


@dataclass
class Score:
    """A party is found when a primary finding of the right scheme names it. Any other name is wrong."""

    found: int = 0
    planted: int = 0
    named: int = 0

    def add(self, planted: Labels, named: Labels) -> None:
        self.found += len(planted & named)
        self.planted += len(planted)
        self.named += len(named)

    def cells(self) -> list[str]:
        return [f"{self.found / whole:.2f}" if whole else "-" for whole in (self.planted, self.named)]


@dataclass
class Outcome:
    """One book's findings, and those that stand on the money alone."""

    title: str
    planted: Labels
    findings: list[Finding] = field(repr=False)
    money_findings: list[Finding] = field(repr=False)

    def count(self, tier: str) -> int:
        return sum(finding.tier == tier for finding in self.findings)


def planted_in(simulation: Simulation) -> Labels:
    return {(each.scheme, party) for each in simulation.truth for party in each.parties}


def named_in(findings: Iterable[Finding]) -> Labels:
    return {(each.scheme, party) for each in findings if each.tier == "primary" for party in each.parties}


def without_behaviour(findings: Iterable[Finding], alpha: float) -> list[Finding]:
    """Keep the findings that are still significant once their terms of behaviour are dropped."""
    return [
        finding
        for finding in findings
        if p_value(term for term in finding.evidence if term.kind != "behaviour") <= alpha
    ]


def judge(title: str, books: Sequence[Book], engagement: Engagement, planted: Labels) -> Outcome:
    findings = examine(unify(books, engagement)).findings
    return Outcome(title, planted, findings, without_behaviour(findings, engagement.alpha))


def scan_files(title: str, paths: Sequence[Path], planted: Labels) -> Outcome:
    population = load(paths, Engagement())
    return judge(title, population.books, population.engagement, planted)


def scan_simulated(kind: Kind, layout: str, schemes: list[str], seed: int) -> Outcome:
    simulation = simulate(kind, schemes, seed, layout=layout)
    planted = planted_in(simulation)
    about = "".join(f" {each.scheme}:{each.variant} x{each.repeats}" for each in simulation.truth)
    with tempfile.TemporaryDirectory() as folder:
        return scan_files(f"{kind} {layout} seed {seed}{about}", simulation.write(folder), planted)


def rows_of_table() -> Iterator[tuple[str, Kind, tuple[str, ...]]]:
    """List each scheme with each kind of book. The layouts that hide lapping differently get a row each."""
    for name, kinds in PLAIN.items():
        for kind in kinds:
            layouts = layouts_for(kind, [name])
            for group in [(layout,) for layout in layouts] if name == "lapping" else [layouts]:
                yield name, kind, group


def scores(outcomes: Sequence[Outcome]) -> list[object]:
    both, money = Score(), Score()
    for outcome in outcomes:
        both.add(outcome.planted, named_in(outcome.findings))
        money.add(outcome.planted, named_in(outcome.money_findings))
    return [len(outcomes), *both.cells(), *money.cells()]


SCORE_HEADER = ("Books", "Recall", "Precision", "Recall, money alone", "Precision, money alone")


def planted_books(first_seed: int, books: int, only: str | None) -> tuple[str, list[Outcome]]:
    rows, everything = [], []
    seeds = itertools.count(first_seed)
    for name, kind, layouts in rows_of_table():
        settings = itertools.cycle(itertools.product(layouts, PLAIN[name][kind]))
        jobs = [(*next(settings), next(seeds)) for _ in range(books)]
        if only in (None, name):
            outcomes = [scan_simulated(kind, layout, [f"{name}:{how}"], seed) for layout, how, seed in jobs]
            book = f"{kind}, {layouts[0]}" if name == "lapping" and kind is not Kind.JOURNAL else kind
            rows.append([f"`{name}`", book, *scores(outcomes)])
            everything += outcomes
    if only in (None, "several"):
        for kind, names in SEVERAL.items():
            jobs = [
                (layout, next(seeds)) for layout in itertools.islice(itertools.cycle(LAYOUTS[kind]), books)
            ]
            outcomes = [scan_simulated(kind, layout, names, seed) for layout, seed in jobs]
            rows.append([f"{len(names)} at once", kind, *scores(outcomes)])
            everything += outcomes
    rows.append(["All", "", *scores(everything)])
    return markdown_table(("Scheme", "Book", *SCORE_HEADER), rows), everything


def books_by_form(first_seed: int, books: int, only: str | None) -> tuple[str, list[Outcome]]:
    """Plant each form in every kind and layout of book in turn, passing over those that cannot hold it."""
    rows, everything = [], []
    for name, planter in PLANTERS.items():
        for form, ladder in planter.ladders.items() if only in (None, name) else ():
            kinds = [kind for kind, variants in planter.variants.items() if ladder.variant in variants]
            settings = [(kind, layout) for kind in kinds for layout in layouts_for(kind, [name])]
            if name == "lapping":  # a listing turns any lapping into this one form
                settings = [each for each in settings if (each[1] == "listing") == (form == "whole-invoices")]
            outcomes, seeds = [], range(first_seed, first_seed + ATTEMPTS * books)
            for seed, (kind, layout) in zip(seeds, itertools.cycle(settings)):
                try:
                    outcomes.append(scan_simulated(kind, layout, [f"{name}:{ladder.variant}"], seed))
                except InputError as error:
                    if not isinstance(error.__cause__, CannotPlantError):
                        raise
                if len(outcomes) == books:
                    break
            found = sum(bool(each.planted & named_in(each.findings)) for each in outcomes)
            rows.append([f"`{name}`", form, found, *scores(outcomes)])
            everything += outcomes
    return markdown_table(("Scheme", "Form", "Found", *SCORE_HEADER), rows), everything


def honest_books(first_seed: int, books: int) -> tuple[str, list[Outcome]]:
    def row(label: str, outcomes: list[Outcome]) -> list[object]:
        alarms = sum(outcome.count("primary") > 0 for outcome in outcomes)
        money_alarms = sum(bool(named_in(outcome.money_findings)) for outcome in outcomes)
        secondary = sum(outcome.count("secondary") for outcome in outcomes) / len(outcomes)
        return [
            label,
            len(outcomes),
            f"{alarms} ({alarms / len(outcomes):.1%})",
            money_alarms,
            f"{secondary:.2f}",
        ]

    rows, everything = [], []
    for kind, layouts in LAYOUTS.items():
        seeds = range(first_seed, first_seed + 2 * books)
        outcomes = [scan_simulated(kind, layouts[seed % len(layouts)], [], seed) for seed in seeds]
        rows.append(row(kind, outcomes))
        everything += outcomes
    header = (
        "Honest book",
        "Books",
        "With a primary finding",
        "The same, money alone",
        "Mean secondary findings",
    )
    return markdown_table(header, [*rows, row("All", everything)]), everything


def labelled_cases(folder: Path) -> tuple[str, list[Outcome]]:
    outcomes = [
        scan_files(
            name, [folder / name], {(each["scheme"], party) for each in truth for party in each["parties"]}
        )
        for name, truth in json.loads((folder / "truth.json").read_text(encoding="utf-8")).items()
    ]
    rows = [
        [each.title, *scores([each])[1:], each.count("primary"), each.count("secondary")] for each in outcomes
    ]
    rows.append(["All", *scores(outcomes)[1:], "", ""])
    return markdown_table(("Labelled book", *SCORE_HEADER[1:], "Primary", "Secondary"), rows), outcomes


def real_journals(folder: Path) -> tuple[str, list[Outcome]]:
    """Scan each real journal as it is. The two halves of an SAP export go together."""
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    names = [name for name, facts in expected.items() if facts.get("kind") == "journal"]
    outcomes = [
        scan_files(name, sorted({folder / name, folder / name.replace("bseg", "bkpf")}), set())
        for name in names
    ]
    rows = [[each.title, each.count("primary"), each.count("secondary")] for each in outcomes]
    return markdown_table(("Real journal", "Primary findings", "Secondary findings"), rows), outcomes


def with_customers_named(book: Book) -> Book:
    """Share out the busiest customer account among made-up customers, keeping invoices with their payments.

    The amounts, dates and entries stay real. Only the names, which the export lacks, are supplied.
    """
    is_receivable = pl.col("account_class") == "receivable"
    nameless = is_receivable & (pl.col("account") == pl.col("account").filter(is_receivable).mode().first())
    group = pl.concat_str("account", "matching").rank("dense") % NAMED_CUSTOMERS
    name = (
        pl.when(nameless).then("Customer " + group.cast(pl.String)).otherwise(pl.col("party").cast(pl.String))
    )
    return replace(book, records=conform(book.records.with_columns(party=name), book.kind))


def lapping_in_real_journals(folder: Path, first_seed: int, books: int) -> tuple[str, list[Outcome]]:
    rows, everything = [], []
    for path in sorted(folder.glob("fec-*")):
        population = load([path], Engagement())
        real = population.books[0]
        for label, book in ((path.name, real), (f"{path.name}, customers named", with_customers_named(real))):
            outcomes, covers = [], 0
            for seed in range(first_seed, first_seed + books):
                host = Host(book, seed)
                try:
                    truth = plant(host, "lapping:opportunist")
                except CannotPlantError:  # too few customers: the row's count of books shows it
                    continue
                victims = {("lapping", party) for party in truth.parties}
                title = f"{label} seed {seed} x{truth.repeats}"
                outcomes.append(judge(title, [host.book()], population.engagement, victims))
                covers += truth.repeats
            rows.append([label, *scores(outcomes), round(covers / max(len(outcomes), 1))])
            everything += outcomes
    return markdown_table(("Lapping planted in", *SCORE_HEADER, "Mean receipts diverted"), rows), everything


def misses(outcomes: Iterable[Outcome]) -> Iterator[str]:
    for outcome in outcomes:
        named = named_in(outcome.findings)
        if named != outcome.planted:
            wrong = sorted(f"{scheme}: {party}" for scheme, party in named - outcome.planted)
            found = len(named & outcome.planted)
            yield f"- {outcome.title}: found {found}/{len(outcome.planted)}; {len(wrong)} wrong {wrong[:4]}"


def run(
    quick: bool = False,
    *,
    seed: int = REPORTING_SEED,
    books: int | None = None,
    scheme: str | None = None,
    data: Path | None = None,
    list_misses: bool = False,
) -> None:
    """Print the tables as Markdown. `scheme` keeps one scheme's rows, or `several`, `honest` or `real`."""
    books = books or (1 if quick else BOOKS)
    sections = []
    if scheme not in ("honest", "real"):
        sections.append(("Simulated books with planted schemes", lambda: planted_books(seed, books, scheme)))
    if scheme in (None, *PLANTERS):
        sections.append(("Simulated books, by form", lambda: books_by_form(seed, books, scheme)))
    if scheme in (None, "honest"):
        sections.append(("Simulated honest books", lambda: honest_books(seed, books)))
    if data and scheme in (None, "real"):
        sections += [
            ("Labelled books, with Fairfield Sentry and EDHEC", lambda: labelled_cases(data / "cases")),
            ("Real journals", lambda: real_journals(data / "samples")),
            ("Lapping in real journals", lambda: lapping_in_real_journals(data / "samples", seed, books)),
        ]
    print(f"Seeds from {seed:,}. Parties named in primary findings, at alpha = {Engagement().alpha}.")
    for title, measure in sections:
        text, outcomes = measure()
        print(f"\n### {title}\n\n{text}", flush=True)
        if list_misses:
            print("", *misses(outcomes), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="one book for each row")
    parser.add_argument("--seed", type=int, default=REPORTING_SEED, help="the first seed")
    parser.add_argument(
        "--books", type=int, help=f"books for each row (default {BOOKS}; twice that if honest)"
    )
    parser.add_argument("--scheme", choices=[*PLANTERS, "several", "honest", "real"], help="only these rows")
    parser.add_argument("--data", type=Path, help="a folder of third-party data, with cases/ and samples/")
    parser.add_argument(
        "--misses", action="store_true", dest="list_misses", help="list each book with an error"
    )
    run(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
