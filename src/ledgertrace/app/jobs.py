"""Long work runs in another process, so that pages stay quick and Stop takes effect at once."""

import logging
import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from logging.handlers import BufferingHandler
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal

from ledgertrace.errors import InputError

Progress = Callable[[str], object]
Task = Callable[[Path, Progress], Any]

# From this stage on a task is replacing files. It is left to finish, so that they stay in step.
WRITING = "Writing the workpaper"
# A process that has worked this long holds a large client's memory, and is not kept for the next job.
_REUSE_SECONDS = 5


@dataclass
class Job:
    """One task for one engagement: the stages that it has reached, and how it ended."""

    name: str
    state: Literal["running", "done", "failed", "stopped"] = "running"
    stages: list[str] = field(default_factory=list)
    result: Any = None
    error: str = ""
    warnings: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)
    finished: threading.Event = field(default_factory=threading.Event)
    worker: "_Worker | None" = None
    _changing: threading.Lock = field(default_factory=threading.Lock)

    @property
    def can_stop(self) -> bool:
        """Whether Stop would still take effect."""
        return self.state == "running" and WRITING not in self.stages

    def stop(self) -> None:
        """End the task, unless it has begun to write."""
        with self._changing:
            if not (self.can_stop and self.worker):
                return
            self.state = "stopped"
            self.worker.process.kill()
        self.finished.wait()

    def reach(self, stage: str) -> None:
        """Note that the task has come to a stage."""
        with self._changing:
            self.stages.append(stage)


class Jobs:
    """Runs tasks, keeping one idle process ready because starting one takes seconds."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._running: list[Job] = []
        self._lock = threading.Lock()

    def start(self, name: str, task: Task, folder: Path, on_success: Callable[[Job], None]) -> Job:
        """Begin a task. `on_success` is called when it is done, before anyone is told so."""
        with self._lock:
            worker = self._idle.pop() if self._idle and self._idle[-1].process.is_alive() else _Worker()
            self._running.append(job := Job(name, worker=worker))
        threading.Thread(
            target=self._run_and_record, args=(job, worker, task, folder, on_success), daemon=True
        ).start()
        return job

    def warm_up(self) -> None:
        """Start a process ahead of the job that is about to need it."""
        with self._lock:
            if not self._idle:
                self._idle.append(_Worker())

    def close(self) -> None:
        """Stop what can be stopped, and wait for what is being written."""
        for job in self._running.copy():
            job.stop()
            job.finished.wait()
        for worker in self._idle:
            worker.end()

    def _run_and_record(
        self, job: Job, worker: "_Worker", task: Task, folder: Path, on_success: Callable[[Job], None]
    ) -> None:
        is_reusable = False
        try:
            job.result, job.error, job.warnings, seconds = worker.run(task, folder, job.reach)
            is_reusable = seconds < _REUSE_SECONDS
            if not job.error:
                on_success(job)
        except InputError as error:
            job.error = str(error)
        except (EOFError, OSError):
            job.error = "The work was cut short, perhaps because memory ran out. Earlier results are whole."
        finally:
            with job._changing, self._lock:
                self._running.remove(job)
                if is_reusable and job.state == "running" and not self._idle:
                    self._idle.append(worker)
                else:
                    worker.end()
                if job.state == "running":
                    job.state = "failed" if job.error else "done"
            job.finished.set()


class _Worker:
    def __init__(self) -> None:
        # Polars' threads do not survive a fork.
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self.process = context.Process(target=_worker_loop, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()

    def run(self, task: Task, folder: Path, progress: Progress) -> tuple[Any, str, list[str], float]:
        self._pipe.send((task, folder))
        while isinstance(message := self._pipe.recv(), str):
            progress(message)
            self._pipe.send(None)
        return message  # type: ignore[no-any-return]

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self._pipe.close()


def _worker_loop(pipe: Connection) -> None:
    """Run tasks until the app goes away."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.getLogger("ledgertrace").addHandler(warnings := BufferingHandler(1000))

    def progress(stage: str) -> None:
        # Waiting for the answer means that the app never stops a stage that it has not heard of.
        pipe.send(stage)
        pipe.recv()

    import_module("ledgertrace.app.tasks")  # This is what takes the time, and it need not wait for a task.
    with suppress(EOFError, BrokenPipeError, ConnectionError):
        while True:
            task, folder = pipe.recv()
            result, error, began = None, "", time.monotonic()
            try:
                result = task(folder, progress)
            except InputError as refusal:
                error = str(refusal)
            except (EOFError, BrokenPipeError):
                raise
            except Exception as fault:  # One task's failure must not stop the worker.
                error = (
                    f"The work did not finish ({type(fault).__name__}: {fault}). Earlier results are whole."
                )
            pipe.send(
                (result, error, [line.getMessage() for line in warnings.buffer], time.monotonic() - began)
            )
            warnings.flush()
