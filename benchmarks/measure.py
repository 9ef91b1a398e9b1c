"""Time and peak memory of a command or a function, each in a fresh process. Needs Linux or macOS."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

# A child's peak memory starts from its parent's, so a small process of its own launches each command.
# On Linux, the peak of any process that the command starts is added, though the two share their libraries.
LAUNCHER = r"""
import glob, json, re, resource, subprocess, sys, threading, time
start = time.perf_counter()
command, helpers = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL), {}
def watch():
    while True:
        time.sleep(0.1)
        try:
            for children in glob.glob(f"/proc/{command.pid}/task/{command.pid}/children"):
                for pid in open(children).read().split():
                    status = open(f"/proc/{pid}/status").read()
                    helpers[pid] = 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
        except (OSError, IndexError):
            pass
threading.Thread(target=watch, daemon=True).start()
code = command.wait()
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) + sum(helpers.values())
print(json.dumps([seconds, usage.ru_utime + usage.ru_stime, peak]))
sys.exit(code)
"""
# Work this short is repeated, and the fastest run counts, because one run is mostly noise.
REPEAT_FOR_SECONDS = 2.0
MOST_REPEATS = 5


@dataclass(frozen=True)
class Measurement:
    """Elapsed seconds, processor seconds over all threads, and peak resident memory."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int
    result: Any = None

    @property
    def megabytes(self) -> float:
        return self.peak_bytes / 1e6


def measure_command(arguments: Sequence[object]) -> Measurement:
    """Run a command from start to exit, discarding what it prints. Raises if it fails."""
    command = [sys.executable, "-S", "-c", LAUNCHER, *map(str, arguments)]
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # an installed package is compiled only once
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True, env=settings)
    return Measurement(*json.loads(done.stdout))


def measure_call(prepare: Callable[..., Callable[[], Any]], *arguments: object) -> Measurement:
    """Time the function that `prepare(*arguments)` returns, and hand back its result.

    Only that function is timed, but peak memory covers the whole process. `prepare` must be defined at the
    top of a module that can be imported, or that was run with `python -m`.
    """
    module = sys.modules[prepare.__module__].__spec__.name
    with tempfile.TemporaryDirectory() as folder:
        letter = Path(folder, "call.pickle")
        letter.write_bytes(pickle.dumps((module, prepare.__name__, arguments)))
        whole = measure_command([sys.executable, "-m", __spec__.name, letter])
        seconds, cpu_seconds, result = pickle.loads(letter.read_bytes())
    return replace(whole, seconds=seconds, cpu_seconds=cpu_seconds, result=result)


def markdown_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Set rows as a Markdown table."""
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def _answer(letter: Path) -> None:
    module, name, arguments = pickle.loads(letter.read_bytes())
    work = getattr(import_module(module), name)(*arguments)
    runs = []
    while len(runs) < MOST_REPEATS and sum(seconds for seconds, _ in runs) < REPEAT_FOR_SECONDS:
        start, cpu_start = time.perf_counter(), time.process_time()
        result = work()
        runs.append((time.perf_counter() - start, time.process_time() - cpu_start))
    letter.write_bytes(pickle.dumps((*min(runs), result)))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]))
