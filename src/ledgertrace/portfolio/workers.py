"""Where the scans of a portfolio run: in local processes, or on the firm's Dask cluster."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from ledgertrace.errors import InputError

Result = TypeVar("Result")

# Somewhere to run tasks, and a check that raises `InputError` once they can no longer be expected to finish.
Workers = tuple[Executor, Callable[[], None]]

_CONNECT_SECONDS = 15
# Long enough for a worker to start, or to be restarted.
_WORKERLESS_SECONDS = 20


class _SeparateProcesses(ThreadPoolExecutor):
    """A pool for each process, because one shared pool fails every task when any of its processes dies."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._busy: set[int] = set()
        self._is_closed = False
        self._idle: SimpleQueue[ProcessPoolExecutor] = SimpleQueue()
        for _ in range(workers):
            self._idle.put(_process())

    def submit(self, task: Callable[..., Result], /, *arguments: Any, **options: Any) -> Future[Result]:
        return super().submit(self._run, task, *arguments, **options)

    def _run(self, task: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
        process, pid = self._idle.get(), 0
        try:
            self._busy.add(pid := process.submit(os.getpid).result())
            if self._is_closed:
                raise CancelledError
            return process.submit(task, *arguments, **options).result()
        except BrokenExecutor:
            process = _process()
            raise
        finally:
            self._busy.discard(pid)
            self._idle.put(process)

    def close(self) -> None:
        """End the processes without waiting for their tasks, so that Ctrl-C takes effect at once."""
        self._is_closed = True
        for pid in self._busy.copy():
            with suppress(OSError):
                os.kill(pid, signal.SIGTERM)
        self.shutdown(cancel_futures=True)
        while not self._idle.empty():
            self._idle.get().shutdown()


def _process() -> ProcessPoolExecutor:
    # Polars' threads do not survive a fork. Ctrl-C is left to the parent, since Polars would swallow it.
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(
        1, context, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    )


@contextmanager
def local_workers(workers: int) -> Iterator[Workers]:
    """Run tasks in processes of this machine, where the loss of one costs only its own task."""
    if workers < 1:
        raise InputError(f"workers cannot be {workers}. Choose 1 or more.")
    pool = _SeparateProcesses(workers)
    try:
        yield pool, lambda: None
    finally:
        pool.close()


@contextmanager
def cluster_workers(address: str, progress: Callable[[str], object]) -> Iterator[Workers]:
    """Run tasks on a Dask scheduler's workers, which retries a task whose worker is lost."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A cluster needs Dask. Install ledgertrace again with its `cluster` extra."
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answered at {address}: {error}. Check that it is running."
        ) from None
    last_seen = time.monotonic()

    def check() -> None:
        nonlocal last_seen
        try:
            has_workers = bool(client.nthreads())
        except OSError:
            has_workers = False
        if has_workers:
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen < _WORKERLESS_SECONDS:
            progress(f"Waiting for a worker to join the cluster at {address}")
        else:
            raise InputError(
                f"The cluster at {address} has had no workers for {_WORKERLESS_SECONDS} seconds. "
                f"Start one with `dask worker {address}`, and run the portfolio again."
            )

    with client:
        yield client.get_executor(pure=False), check
