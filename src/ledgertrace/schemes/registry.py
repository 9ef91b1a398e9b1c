"""Every scheme that a scan runs. A new scheme needs its name here."""

from collections.abc import Iterable
from importlib import import_module

from ledgertrace.errors import InputError
from ledgertrace.schemes.scheme import Scheme

# Where two schemes explain the same rows, the one listed first reports them.
_MODULES = ("lapping", "cash_advance", "kiting", "period_end", "round_tripping", "smoothing", "sequence")

SCHEMES: tuple[Scheme, ...] = tuple(import_module(f"ledgertrace.schemes.{name}").SCHEME for name in _MODULES)
BY_NAME = {scheme.name: scheme for scheme in SCHEMES}


def choose(names: Iterable[str] | None) -> tuple[Scheme, ...]:
    """Give the schemes with some names, or all of them."""
    wanted = set(BY_NAME if names is None else [names] if isinstance(names, str) else names)
    if unknown := sorted(wanted.difference(BY_NAME)):
        raise InputError(f"There is no scheme called {unknown[0]!r}. Choose from {', '.join(BY_NAME)}.")
    return tuple(scheme for scheme in SCHEMES if scheme.name in wanted)
