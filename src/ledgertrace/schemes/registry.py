"""Every scheme that a scan runs. A new scheme needs one line here."""

from importlib import import_module

from ledgertrace.schemes.scheme import Scheme

# Where two schemes explain the same rows, the one listed first reports them.
_MODULES: tuple[str, ...] = (
    "lapping",
    #
    "cash_advance",
    #
    "kiting",
    #
    "period_end",
    #
    "round_tripping",
    #
    "smoothing",
    #
    "sequence",
)

SCHEMES: tuple[Scheme, ...] = tuple(import_module(f"ledgertrace.schemes.{name}").SCHEME for name in _MODULES)
