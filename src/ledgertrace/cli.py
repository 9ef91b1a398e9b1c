"""The command line: arguments and messages. Each command imports what it needs, so that help is instant."""

import json
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter

from ledgertrace.books.plain import plain
from ledgertrace.errors import InputError
from ledgertrace.second_process import has_spare_core, second_process
from ledgertrace.terminal import expand_wildcards, progress_display, tolerate_any_console, warnings_last

DIFFERS, BAD_INPUT, INTERRUPTED = 1, 2, 130  # exit codes
_SMALL_BOOKS = 50 * 2**20  # bytes

DateOrder = Literal["day-first", "month-first", "year-first"]

app = App(
    name="ledgertrace",
    help=(
        "Find long-running fraud in accounting records: lapping, kiting, round-tripping, disguised cash "
        "advances, period-end rotation and smoothed returns. Nothing leaves this machine.\n\n"
        "New here? Run `ledgertrace open`, and try the demo in your browser."
    ),
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)


@app.command(name="open", sort_key=0, usage="Usage: ledgertrace open [FOLDER] [OPTIONS]")
def open_app(
    folder: Path | None = None,
    /,
    *,
    port: Annotated[int, Parameter(show_default=False)] = 0,
    no_browser: Annotated[bool, Parameter(show_default=False)] = False,
) -> None:
    """Start the app in your browser: add files, scan, work the findings, sign off and export.

    It serves this machine only, and runs until you press Ctrl-C.

    Parameters
    ----------
    folder
        One engagement, such as a folder that scan wrote, or a folder to keep engagements in. The default is
        the folder ledgertrace in your home folder.
    port
        The port to listen on. The default is any that is free.
    no_browser
        Only print the address.
    """
    from ledgertrace.app.launch import home_folder, listen, open_browser, serve

    listener, home = listen(port), home_folder(folder)
    print(f"ledgertrace is open at {listener.address}")
    print(f"Its work is kept in {plain(str(home))}. Leave this window open; Ctrl-C ends the app.", flush=True)
    if not no_browser:
        open_browser(listener)
    with suppress(KeyboardInterrupt):
        serve(listener, home)


@app.command(sort_key=1, usage="Usage: ledgertrace scan FILE... --out FOLDER [OPTIONS]")
def scan(
    *files: Path,
    out: Path,
    engagement: Path | None = None,
    alpha: float | None = None,
    seed: int | None = None,
    date_order: DateOrder | None = None,
) -> None:
    """Test one client's exports for every scheme, and write a workpaper.

    The folder gets workpaper.html to read, workpaper.xlsx for your dispositions and notes, findings.json,
    and engagement.toml with every decision of the run. Scan into the same folder again and your notes are
    kept. Exits 0 with or without findings, and 2 if a file cannot be used.

    For example: `ledgertrace scan journal.csv "bank 2025.ofx" --out review`

    To correct a guess, such as an account's class, edit review/engagement.toml and scan again. The
    folder keeps its settings.

    Parameters
    ----------
    files
        Journals, customer and supplier ledgers, bank statements, ageings, trial balances, series or coded
        events, just as they were exported.
    out
        The folder for the workpaper.
    engagement
        An engagement.toml to follow, in place of the settings that the folder has kept.
    alpha
        The chance of any primary finding in an honest book. The default is 0.01.
    seed
        The seed of the random checks. The default is 0.
    date_order
        How to read dates such as 03/04/2026 in a file that does not show it.
    """
    paths = expand_wildcards(files)
    with _with_second_process(paths), progress_display() as stage:
        from ledgertrace.pipeline import scan
        from ledgertrace.workpaper.folder.writing import check_folder

        check_folder(out)
        done = scan(
            *paths,
            engagement=engagement,
            alpha=alpha,
            seed=seed,
            date_order=date_order,
            folder=out,
            progress=stage,
        )
        stage("Writing the workpaper")
        page = done.write(out)
    print(f"{done}\n\nOpen {plain(str(page))} in a browser.")
    print(f'To review it, run `ledgertrace open "{plain(str(out))}"`, or fill in workpaper.xlsx beside it.')


@app.command(sort_key=2, usage="Usage: ledgertrace inspect FILE... [OPTIONS]")
def inspect(
    *files: Path,
    as_json: Annotated[bool, Parameter(name="--json", show_default=False)] = False,
    engagement: Path | None = None,
    date_order: DateOrder | None = None,
) -> None:
    """Show how each file is read: format, columns, dates, account classes, totals and checks.

    Parameters
    ----------
    files
        The exports to read. Nothing is tested or written.
    as_json
        Print JSON.
    engagement
        An edited engagement.toml, to see the effect of its settings.
    date_order
        How to read dates such as 03/04/2026 in a file that does not show it.
    """
    with progress_display() as stage:
        from ledgertrace.books.inspection import inspection_data, render_inspection
        from ledgertrace.books.population import load
        from ledgertrace.books.settings import resolve_settings

        stage("Reading the files")
        population = load(expand_wildcards(files), resolve_settings(engagement, date_order=date_order))
    if as_json:
        print(json.dumps(inspection_data(population), indent=2))
    else:
        app.console.print(render_inspection(population))


@app.command(sort_key=3)
def verify(folder: Path, /) -> int:
    """Re-perform a scan from its record. Exits 0 if everything agrees, and 1 if not.

    Parameters
    ----------
    folder
        The folder that a scan wrote. Its inputs must be where they were, or have moved with it.
    """
    with progress_display() as stage:
        from ledgertrace.reperformance import verify

        stage("Repeating the scan")
        differences = verify(folder)
    if not differences:
        print("Verified: the inputs are unchanged, and a fresh scan gives the same workpaper.")
        return 0
    print("Not verified:", *(f"- {plain(difference)}" for difference in differences), sep="\n")
    print("Restore the original files, or scan again to bring the workpaper up to date.")
    return DIFFERS


@app.command(sort_key=4, usage="Usage: ledgertrace portfolio CLIENT... --out FOLDER [OPTIONS]")
def portfolio(*clients: Path, out: Path, workers: int | None = None, cluster: str | None = None) -> int:
    """Scan many clients: a workpaper for each, and an index that ranks them.

    Run it again to resume: only clients that failed, changed or have new review notes are scanned. Exits 2
    if any client failed.

    For example: `ledgertrace portfolio clients/* --out reviews`

    Parameters
    ----------
    clients
        One folder or file for each client. A folder's files are scanned together, with its engagement.toml.
    out
        The folder for the index and the workpapers.
    workers
        How many clients to scan at once on this machine. The default is one for each core, up to 4.
    cluster
        The address of your Dask scheduler, to scan on its workers. They must see the same paths.
    """
    with progress_display() as stage:
        from ledgertrace.portfolio import scan_portfolio
        from ledgertrace.portfolio.clients import INDEX_PAGE

        ranking = scan_portfolio(
            expand_wildcards(clients), out, workers=workers, cluster=cluster, progress=stage
        )
    for client in ranking:
        print(plain(f"{client.client}: {client.verdict}"), file=sys.stderr if client.error else sys.stdout)
    print(f"\nOpen {plain(str(out / INDEX_PAGE))} in a browser.")
    return BAD_INPUT if any(client.error for client in ranking) else 0


@app.command(sort_key=5)
def demo(*, out: Path = Path("demo")) -> None:
    """Simulate a company with several schemes, and scan it like any other.

    Parameters
    ----------
    out
        The folder for the company's books and the workpaper.
    """
    from ledgertrace.simulate import demo_company

    files, planted = demo_company(out / "books")
    print(f"Simulated a company with {', '.join(scheme.scheme for scheme in planted)}.")
    print(f"The scan is not told the answers, which are in {plain(str(out / 'books' / 'truth.json'))}.\n")
    scan(*files, out=out)


@app.command(sort_key=6)
def simulate(
    kind: Literal["journal", "receivables", "bank", "series", "events"] = "journal",
    /,
    *,
    out: Path,
    scheme: tuple[str, ...] = (),
    seed: int = 0,
    layout: str | None = None,
    lines: int | None = None,
    months: int | None = None,
    repeats: int | None = None,
) -> None:
    """Write a book with known answers. The seed decides whatever is not given.

    Parameters
    ----------
    kind
        The kind of book.
    out
        The folder for the book and truth.json.
    scheme
        A scheme to plant: lapping, kiting, round-tripping, cash-advance, period-end, smoothing or sequence.
        Repeat the option for several. Without it the book is honest.
    seed
        Another seed gives another company.
    layout
        The form of the export, such as listing for receivables or unnamed for a bank.
    lines
        Roughly how many lines to write.
    months
        The length of the period.
    repeats
        How often each scheme acts.
    """
    with progress_display() as stage:
        from ledgertrace.simulate import simulate

        stage("Simulating")
        book = simulate(kind, scheme, seed, layout=layout, lines=lines, months=months, repeats=repeats)
        files = book.write(out)
    print(plain(f"Wrote {', '.join(map(str, files))}. What was planted is in {out / 'truth.json'}."))


@app.command(sort_key=7)
def textbook(*, out: Path = Path("textbook")) -> None:
    """Reproduce the four examples of the published Markov method, with their tables and pictures.

    Parameters
    ----------
    out
        The folder for the page.
    """
    from ledgertrace.textbook import write_examples

    print(f"Open {plain(str(write_examples(out)))} in a browser.")


def main(arguments: list[str] | None = None) -> int:
    """Run a command and give its exit code. Whatever a user can cause ends in a message, not a traceback."""
    tolerate_any_console()
    try:
        with warnings_last():
            return app(arguments, exit_on_error=False, print_error=False) or 0
    except CycloptsError as error:
        return _fail(f"Error: {_usage_error(error)} Add --help to see how the command is used.", BAD_INPUT)
    except InputError as error:
        return _fail(f"Error: {error}", BAD_INPUT)
    except BrokenPipeError:
        return 0
    except OSError as error:
        return _fail(f"Error: {error.filename} cannot be used: {error.strerror}. Choose another.", BAD_INPUT)
    except KeyboardInterrupt:
        return _fail("Stopped. Earlier results are whole.", INTERRUPTED)


def _with_second_process(paths: list[Path]) -> AbstractContextManager[None]:
    """Start a second process for the limits and the workbook, if a core and the memory can be spared."""
    is_small = sum(path.stat().st_size for path in paths if path.is_file()) < _SMALL_BOOKS
    return second_process("ledgertrace.pipeline") if is_small and has_spare_core() else nullcontext()


def _usage_error(error: CycloptsError) -> str:
    if isinstance(error, MissingArgumentError) and error.argument and error.argument.name == "--out":
        return "Name a folder for the results, as in --out review."
    return str(error)


def _fail(message: str, code: int) -> int:
    print(plain(message), file=sys.stderr)
    return code
