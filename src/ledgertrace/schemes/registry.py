"""Every scheme that a scan runs. A new scheme needs one line here."""

from importlib import import_module

from ledgertrace.schemes.scheme import Scheme

_MODULES: tuple[str, ...] = (
    # One name a line.
)

SCHEMES: tuple[Scheme, ...] = tuple(import_module(f"ledgertrace.schemes.{name}").SCHEME for name in _MODULES)
