"""Hand each client to a worker, and keep the index current as they finish."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from os import PathLike
from pathlib import Path
from tempfile import NamedTemporaryFile

from ledgertrace.errors import InputError
from ledgertrace.portfolio.clients import Client, Outcome, name_clients, not_shared, scan_client
from ledgertrace.portfolio.index import read_index, write_index
from ledgertrace.portfolio.workers import cluster_workers, local_workers
from ledgertrace.workpaper.folder.ownership import PAGE
from ledgertrace.workpaper.folder.writing import check_folder

# Each scan uses threads too and holds its books in memory, so more than this at once seldom pays.
_MOST_DEFAULT_WORKERS = 4
# Once Polars is loaded, Ctrl-C no longer breaks a wait that has no time limit.
_WAIT_SECONDS = 0.2


def scan_portfolio(
    clients: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Callable[[str], object] = lambda _: None,
) -> list[Outcome]:
    """Scan each client, a folder or a file, into its own folder under `out`, and give their ranking.

    A client that fails costs no other its result, and a second run scans only what failed, changed or
    has new review notes. In a script, call it under `if __name__ == "__main__":`, since it starts processes.

    Parameters
    ----------
    clients
        A folder or a file for each client. A folder's files are scanned together, with its `engagement.toml`.
    out
        The folder for the index and the workpapers.
    workers
        How many local processes share the work. The default is one for each core, up to 4.
    cluster
        The address of a Dask scheduler, whose workers then take the place of the local processes.
    progress
        Called with a line of text as clients finish.

    Returns
    -------
    An `Outcome` for each client, with the most primary findings first, and any that has an `error` last.

    >>> from ledgertrace.simulate import simulate
    >>> files = simulate("series", ["smoothing"], layout="returns").write(Path("fund"))
    >>> [(outcome.client, outcome.schemes) for outcome in scan_portfolio(["fund"], "reviews", workers=1)]
    [('fund', ['smoothing'])]
    """
    folder = Path(out)
    check_folder(folder)
    named = name_clients([Path(client) for client in clients], folder)
    earlier = read_index(folder)
    outcomes = {
        client.name: earlier.get(client.name)
        or Outcome(client=client.name, error="The run has not reached it. Run it again if it was stopped.")
        for client in named
    }
    ranking = write_index(folder, outcomes.values())
    if workers is None:
        workers = min(os.cpu_count() or 1, _MOST_DEFAULT_WORKERS)
    pool = cluster_workers(cluster, progress) if cluster else local_workers(workers)
    with pool as (executor, check), NamedTemporaryFile(prefix=".portfolio-", dir=folder) as marker:
        running = {
            executor.submit(
                scan_client, client, earlier.get(client.name), Path(marker.name).resolve()
            ): client
            for client in named
        }
        progress(f"Scanning {len(named)} clients")
        for done, future in enumerate(_as_completed(running, check), start=1):
            outcomes[running[future].name] = _outcome(running[future], future)
            ranking = write_index(folder, outcomes.values())
            progress(f"Scanned {done} of {len(named)} clients")
    return ranking


def _as_completed(futures: Iterable[Future[Outcome]], check: Callable[[], None]) -> Iterator[Future[Outcome]]:
    waiting = set(futures)
    while waiting:
        check()
        done, waiting = wait(waiting, _WAIT_SECONDS, FIRST_COMPLETED)
        yield from done


def _outcome(client: Client, future: Future[Outcome]) -> Outcome:
    name = client.name
    try:
        outcome = future.result()
        return (
            outcome if (client.out / PAGE).is_file() else Outcome(client=name, error=not_shared(client.out))
        )
    except InputError as error:
        return Outcome(client=name, error=str(error))
    except OSError as error:
        return Outcome(client=name, error=f"{error.filename} cannot be read by the worker: {error.strerror}.")
    except BrokenExecutor:
        advice = "Run the portfolio again, with fewer --workers if memory ran out."
        return Outcome(client=name, error=f"Its worker process was stopped. {advice}")
    except Exception as error:  # One client's failure must not stop the others.
        return Outcome(client=name, error=f"The scan did not finish ({type(error).__name__}: {error}).")
