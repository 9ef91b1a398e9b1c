"""Are the planted parties of a large book found as often as those of a small one?"""

import argparse
import tempfile

import ledgertrace
from benchmarks.detection import Score, named_in, planted_in
from benchmarks.measure import markdown_table
from benchmarks.scan import SCHEMES, USUAL_LINES
from ledgertrace.simulate import simulate

SEED, BOOKS = 15_001, 40


def score_size(lines: int, seeds: range) -> list[object]:
    """Scan one journal for each seed, and total what its primary findings name."""
    score, lost = Score(), []
    for seed in seeds:
        book = simulate("journal", SCHEMES, seed, lines=lines, months=12)
        with tempfile.TemporaryDirectory() as folder:
            findings = ledgertrace.scan(*book.write(folder), sensitivity=False).findings
        planted, named = planted_in(book), named_in(findings)
        score.add(planted, named)
        seen = {scheme for scheme, _ in planted & named}
        lost += [f"`{scheme}` (seed {seed})" for scheme in SCHEMES if scheme not in seen]
    found, wrong = f"{score.found} of {score.planted}", score.named - score.found
    return [f"{lines:,}", len(seeds), found, wrong, ", ".join(lost) or "none"]


def run(quick: bool, seed: int = SEED, books: int = BOOKS) -> None:
    """Print the parties found in small and in large journals, with five schemes planted in each."""
    seeds = range(seed, seed + (2 if quick else books))
    rows = [score_size(lines, seeds) for lines in (USUAL_LINES, 200_000 if quick else 2_000_000)]
    print(markdown_table(("Lines", "Books", "Parties found", "Wrongly named", "Schemes lost"), rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use two books, and a tenth of the lines")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--books", type=int, default=BOOKS)
    options = parser.parse_args()
    run(options.quick, options.seed, options.books)
