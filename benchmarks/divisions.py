"""Does a scheme still show, and do honest books stay quiet, when a company has many divisions?

    python -m benchmarks.divisions [--divisions N] [--seed N] [PART ...]

Each division is a business from `benchmarks.holdout`, with its own parties, staff and bank accounts. They
share one journal and one chart. Each fraud is scanned in its division's journal, and then in the company's.
"""

import argparse
from datetime import date
from itertools import count, cycle, islice
from random import Random

import polars as pl

import ledgertrace
from benchmarks.detection import Labels, named_in
from benchmarks.holdout import BUSINESSES, FAMILIES
from benchmarks.holdout.books import Books
from benchmarks.measure import markdown_table
from ledgertrace.schemes.cases import examine
from ledgertrace.schemes.registry import SCHEMES, choose

SEED, DIVISIONS = 100, 60
JOURNAL = "general_journal.csv"
PERIOD = date(2022, 1, 1).toordinal(), date(2023, 12, 31).toordinal()
WITH_A_JOURNAL = [
    name for name, (_, _, *sent) in BUSINESSES.items() if not {"statements", "operating"} & set(sent)
]


def division(family: str, seed: int, number: int) -> tuple[pl.DataFrame, Labels]:
    """Give the journal of a family's first business that covers `PERIOD`, and what was planted in it."""
    keys = count((seed * 1000 + number) * 100)
    key = next(key for key in keys if ((books := Books(f"{family}/{key}")).start, books.end) == PERIOD)
    case, rng = FAMILIES[family](key), Random(number)
    place = "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(4)).title()
    header, *rows = case.files[JOURNAL]
    lines = pl.DataFrame([list(map(str, row)) for row in rows], header, orient="row")
    lines = lines.select(pl.all().replace("", None))
    name, title, code, day = (pl.col(each) for each in ("Name", "Account Name", "Account No", "Date"))
    is_bank = code.str.starts_with("10")
    own = lines.with_columns(
        pl.col("Entry No", "Doc No", "User") + f"/{number}",
        pl.coalesce(day.str.to_date(style, strict=False) for style in ("%m/%d/%Y", "%Y-%m-%d")),
        # The place goes before a given name, so that `Baker, Ana` is still a spelling of `Ana Baker`.
        name.str.replace(r"^(?:(\w+, )(\w+)$)?", f"${{1}}{place} ${{2}}"),
        pl.when(is_bank).then(code + f"-{number}").otherwise(code),
        pl.when(is_bank).then(title + f" {place}").otherwise(title),
    )
    renamed = {
        old: new
        for column in ("Name", "Account Name")
        for old, new in zip(lines[column], own[column], strict=True)
    }
    return own, {
        (each["scheme"], renamed.get(party, party)) for each in case.truth for party in each["parties"]
    }


def scan(journal: pl.DataFrame, planted: Labels) -> tuple[Labels, Labels]:
    """Give the parties planted and those named. A planted scheme is run alone, and as strictly as ever."""
    (ledger,) = ledgertrace.read(journal).ledgers
    found = examine([ledger], choose({scheme for scheme, _ in planted} or None), searches=len(SCHEMES))
    named = named_in(found.findings)
    return {(scheme, ledger.parties.names.get(party, party)) for scheme, party in planted}, named


def run(quick: bool, seed: int = SEED, divisions: int = DIVISIONS, parts: tuple[str, ...] = ()) -> None:
    """Print what is found in each fraud's own division and in the whole company."""
    honest = [name for name in WITH_A_JOURNAL if name.startswith("honest")]
    frauds = [name for name in WITH_A_JOURNAL if name not in honest and any(p in name for p in parts or [""])]
    chosen = islice(cycle(honest), divisions // 10 if quick else divisions)
    company = pl.concat(division(name, seed, number)[0] for number, name in enumerate(chosen, 1))
    accused = scan(company, set())[1]
    print(
        f"The honest company has {len(company):,} lines. Accused: {sorted(accused) or 'nobody'}.\n",
        flush=True,
    )
    rows = []
    for name in frauds[:: 8 if quick else 1]:
        own, truth = division(name, seed, 0)
        (planted, alone), (merged, together) = (
            scan(each, truth) for each in (own, pl.concat([company, own]))
        )
        wrong = len(alone - planted), len(together - merged - accused)
        rows.append([name, len(planted), len(planted & alone), len(merged & together), *wrong])
    found = [sum(row[column] > 0 for row in rows) for column in (2, 3)]
    rows.append(["Frauds found", len(rows), *found, *(sum(row[column] for row in rows) for column in (4, 5))])
    columns = ("Found alone", "Found in the company", "Wrongly named alone", "Wrongly named in the company")
    print(markdown_table(("Family", "Parties", *columns), rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="keep the frauds whose names hold any of these")
    parser.add_argument("--quick", action="store_true", help="a tenth of the divisions, and few frauds")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--divisions", type=int, default=DIVISIONS)
    options = parser.parse_args()
    run(options.quick, options.seed, options.divisions, tuple(options.parts))
