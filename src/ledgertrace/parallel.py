"""Working ahead on other threads. Polars and NumPy release the interpreter, so such work runs at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds an item and its result in memory, and beyond this many they wait for the interpreter.
_MOST_THREADS = 4


def map_ahead(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Do as `map`, in order, while working on the next few items. `Executor.map` would take them all at once.

    >>> list(map_ahead(abs, [-3, 1, -2]))
    [3, 1, 2]
    """
    width = min(pl.thread_pool_size(), _MOST_THREADS)
    begun = deque[Future[Result]]()
    with ThreadPoolExecutor(width) as threads:
        for item in items:
            begun.append(threads.submit(function, item))
            if len(begun) > width:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
