"""The one way to compile an inner loop."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class _Kernel:
    """Stands in for a Numba function until its first call, because importing Numba is slow."""

    def __init__(self, function: Callable[..., Any], *, is_inner: bool) -> None:
        self._function, self._is_inner = function, is_inner
        update_wrapper(self, function)

    @cached_property
    def _compiled(self) -> Any:
        import numba

        options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        if self._is_inner:  # its code is cached with that of its callers
            return numba.njit(no_cpython_wrapper=True, **options)(self._function)
        try:
            return numba.njit(cache=True, **options)(self._function)
        except RuntimeError:  # Numba found no folder that it can write to
            return numba.njit(**options)(self._function)

    @property
    def _numba_type_(self) -> Any:
        # Numba asks for this when one kernel calls another.
        return self._compiled._numba_type_

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self._is_inner:
            return self._function(*arguments, **keywords)
        return self._compiled(*arguments, **keywords)


def kernel(function: Function) -> Function:
    """Compile a function of numbers and arrays with Numba, on its first call.

    The machine code is cached on disk if any folder can be written, and is otherwise compiled in each run.
    A kernel releases the GIL, divides by zero as NumPy does, and checks no index. It may call other kernels,
    but the cache notices a change only in the kernel's own file.

    A user's first scan waits for the compiler, which builds every NumPy function, slice assignment and list
    that a kernel uses, at up to a second each. So a kernel of the scan is plain loops over arrays that its
    caller provides.

    >>> @kernel
    ... def double(value):
    ...     return 2 * value
    >>> double(21)
    42
    """
    return cast(Function, _Kernel(function, is_inner=False))


def inner_kernel(function: Function) -> Function:
    """Do as `kernel` for a function that only kernels call, which compiles sooner."""
    return cast(Function, _Kernel(function, is_inner=True))


@kernel
def start_compiler() -> None:
    """Do nothing but start Numba, which takes a third of a second before the first kernel can run."""
