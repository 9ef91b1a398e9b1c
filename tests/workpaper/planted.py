"""Books with one scheme planted in them, and what a scan makes of each."""

from functools import cache

import numpy as np
import polars as pl

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import Population
from ledgertrace.flows.unify import unify
from ledgertrace.review.entries import Review
from ledgertrace.schemes.cases import examine
from ledgertrace.schemes.registry import SCHEMES
from ledgertrace.schemes.results import Results
from ledgertrace.simulate import PLANTERS, CannotPlantError, Host, plant, simulate
from ledgertrace.workpaper.content import Content
from tests.schemes.lapping_books import START, row

SEEDS = range(1, 9)
BOTH = "journal-and-statements"


@cache
def honest(kind, seed):
    return simulate(kind, seed=seed, lines=2500, months=24 if kind is Kind.JOURNAL else 12).book


@cache
def statements(seed):
    """The bank's side of the honest journal, and the statement account of each ledger account."""
    cash = honest(Kind.JOURNAL, seed).records.filter(account_class="cash")
    cash = cash.filter(pl.col("memo") != "Opening balance")
    lines = cash.select("file", "line", "date", "party", "amount", "memo", account="account_name")
    return Book(Kind.BANK, conform(lines, Kind.BANK)), dict(cash.select("account", "account_name").rows())


def rents(seed):
    """A landlord's year, in which every tenant pays one of two rents, by numbered cheque."""
    rng, rows = np.random.default_rng(seed), []
    for tenant in range(40):
        for month in range(12):
            party, cents, bill = f"Tenant {tenant:02}", (90_000, 120_000)[tenant % 2], f"R{tenant}-{month}"
            paid = row(START + 30 * month + rng.integers(1, 25), "payment", party, cents, bill)
            rows += [row(START + 30 * month, "invoice", party, cents, bill)]
            rows += [paid | {"receipt": str(1000 * (tenant + 1) + month)}]
    records = pl.DataFrame(rows).with_columns(pl.col("date").cast(pl.Date), file=pl.lit("rents.csv"))
    return Book(Kind.RECEIVABLES, conform(records.with_row_index("line"), Kind.RECEIVABLES))


def _attempts(planting, kind):
    scheme = planting.partition(":")[0]
    for seed in SEEDS:
        if kind in (Kind.SERIES, Kind.EVENTS) or scheme == "smoothing":
            yield [simulate(kind, [planting], seed, lines=None if kind is Kind.SERIES else 2500).book]
            continue
        hosts = [
            lambda seed=seed: Host(honest(Kind.JOURNAL, seed), seed, statements=statements(seed)),
            lambda seed=seed: Host(rents(seed), seed),
        ]
        if kind != BOTH:
            hosts.insert(0, lambda seed=seed: Host(honest(kind, seed), seed))
        for make in hosts if scheme == "lapping" else hosts[:1]:
            try:
                plant(host := make(), planting)
            except CannotPlantError:
                continue
            yield list(map(_as_filed, host.books()))
            break


def _as_filed(book):
    place = {"file": pl.lit(f"{book.kind}.csv"), "line": pl.int_range(pl.len()) + 2}
    return Book(book.kind, conform(book.records.with_columns(**place), book.kind))


def scanned(scheme, variant, kind):
    """Plant with one seed after another until the scheme is reported. Give the workpaper and the books."""
    schemes = tuple(each for each in SCHEMES if each.name == scheme)
    for books in _attempts(f"{scheme}:{variant}", kind):
        ledgers = unify(books, Engagement())
        if (found := examine(ledgers, schemes)).findings:
            population = Population([], books, [], Engagement())
            results = Results(population, ledgers, schemes, found.findings, [], found.tests, [], [], [])
            return Content(results, {}, Review()), books
    raise AssertionError("no seed gave a finding to vouch")


def plantings():
    """Each variant in the smallest kind of book that can hold it, and each scheme once in every other."""
    for scheme, planter in PLANTERS.items():
        done = set()
        for kind in (Kind.SERIES, Kind.EVENTS, Kind.RECEIVABLES, Kind.BANK, Kind.JOURNAL):
            variants = planter.variants.get(kind, ())
            for variant in [name for name in variants if name not in done] or variants[:1]:
                yield scheme, variant, kind
            done.update(variants)
        if scheme in ("lapping", "kiting", "round-tripping", "cash-advance"):
            yield scheme, planter.variants[Kind.JOURNAL][0], BOTH
