"""A second Python process, for work that is too much Python to gain from threads.

It takes as long to start as the command does, so the command starts it first of all. It only saves time:
whatever it cannot do is done in the first process.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each answer follows this line, since a site's start-up script may print to the same pipe.
_ANSWER = b"an answer follows\n"

_idle: list[tuple[Any, Any]] = []  # the pipes to and from the process, while it runs and has no work


def has_spare_core() -> bool:
    """Tell whether a second process could run beside this one. On one core it would only add its start-up."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores != 1


@contextmanager
def second_process(module: str) -> Iterator[None]:
    """Run the process for the length of a block. It gets ready to run the functions of a module."""
    # -P keeps the current folder, which may be a client's, out of the search for modules.
    command = [sys.executable, "-P", "-m", __name__, module]
    settings = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "POLARS_MAX_THREADS": "1"}
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=settings)
    except OSError:
        yield
        return
    _idle.append((process.stdin, process.stdout))
    try:
        yield
    finally:
        _idle.clear()
        with suppress(OSError), process:
            process.kill()


def hand_over(function: Callable[..., Result], *arguments: object) -> Result:
    """Call a function in the second process if that is free, or else in this one.

    >>> hand_over(max, 3, 4)
    4
    """
    with suppress(IndexError, OSError, EOFError, pickle.UnpicklingError):  # it is busy, or has ended
        calls, answers = pipes = _idle.pop()
        pickle.dump((function, arguments), calls)
        calls.flush()
        for line in answers:
            if line.endswith(_ANSWER):
                break
        result: Result = pickle.load(answers)
        _idle.append(pipes)
        return result
    return function(*arguments)


def share_out(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Do as `map`, two items at a time, of which one is in the second process if that is running.

    >>> share_out(abs, [-3, 1, -2])
    [3, 1, 2]
    """
    if not _idle:  # two threads of one process would only wait for each other
        return list(map(function, items))
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(partial(hand_over, function), items))


def _serve(module: str) -> None:
    """Answer calls until the first process closes the pipe. Any error ends this one."""
    gc.disable()  # it lives for seconds
    import_module(module)
    import_module("ledgertrace.models.compiled").start_compiler()
    while True:
        function, arguments = pickle.load(sys.stdin.buffer)
        sys.stdout.buffer.write(_ANSWER + pickle.dumps(function(*arguments)))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(sys.argv[1])
