"""Each page of the app, against the scan of the same journal. Times are processor seconds."""

import argparse
import asyncio
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlencode

import httpx

from benchmarks.measure import markdown_table, measure_command
from ledgertrace.app.server import create_app
from ledgertrace.lookup import prepare
from ledgertrace.lookup.search import directory
from ledgertrace.review.record import reading
from ledgertrace.schemes.results import Results
from ledgertrace.simulate import simulate
from ledgertrace.workpaper.parts.keys import focus_id

SEED = 10_000
SCHEMES = ("lapping", "kiting", "round-tripping", "cash-advance", "period-end")
PLAIN_PAGES = "files accounts names settings findings reconciliation focus sample conclude history"


def pages(results: Results) -> Iterator[tuple[str, str]]:
    """Name every kind of page, each with its largest subject."""
    yield "Overview", ""
    yield from ((page.capitalize(), page) for page in PLAIN_PAGES.split())
    yield from ((part.capitalize(), f"workpaper/{part}") for part in ("population", "limits", "method"))
    yield "Longest finding", f"findings/{max(results.findings, key=lambda found: len(found.schedule)).id}"
    item = max(results.focus, key=lambda item: len(item.ids))
    yield "Longest focus item", f"focus/{focus_id(item.kind, item.subject)}"
    yield "Search for text", "search?q=in"
    yield "Search for an amount", "search?q=1,250.00"
    names = directory(results.ledgers[0]).sort("records")
    for kind in ("party", "account", "user"):
        for view in ("ledger", "sequence", "links")[: 3 if kind == "party" else 2]:
            for name in names.filter(kind=kind)["name"].tail(1):
                yield f"Busiest {kind}: {view}", f"{kind}?{urlencode({'name': name, 'view': view})}"


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure_pages(folder: Path, scan_seconds: float) -> list[tuple[str, str, str]]:
    """Time the first request for each page, after the work that the app does once when it starts."""
    app = create_app(folder, "key", 80)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), cookies={"ledgertrace-80": "key"})
    workspace = app.state.home.workspace(folder.name)
    with reading(folder) as record:
        times = {"Once at the start: load the results": seconds(lambda: workspace.results(record))}
        results = workspace.results(record)
    times["Once, in the background: tables for parties"] = seconds(lambda: prepare(results))
    for name, page in pages(results):
        request = client.get(f"http://127.0.0.1/e/{folder.name}/{page}")
        times[name] = seconds(lambda request=request: asyncio.run(request).raise_for_status())
    return [(name, f"{taken:.3f}", f"1/{scan_seconds / taken:.0f}") for name, taken in times.items()]


def run(quick: bool) -> None:
    """Print the time of the scan, and of each page beside it."""
    with tempfile.TemporaryDirectory() as name:
        book = simulate("journal", SCHEMES, SEED, lines=200_000 if quick else 2_000_000, months=12)
        (path,), folder = book.write(name), Path(name, "review").resolve()
        del book
        scan = measure_command(
            [sys.executable, "-m", "ledgertrace", "scan", path, "--out", folder]
        ).cpu_seconds
        rows = [("The scan", f"{scan:.1f}", ""), *measure_pages(folder, scan)]
    print(markdown_table(("Work", "Seconds", "Share of the scan"), rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use a tenth of the lines")
    run(parser.parse_args().quick)
