"""Many clients in one run: a workpaper for each, and an index that ranks them."""

from ledgertrace.portfolio.clients import Outcome
from ledgertrace.portfolio.run import scan_portfolio

__all__ = ["Outcome", "scan_portfolio"]
