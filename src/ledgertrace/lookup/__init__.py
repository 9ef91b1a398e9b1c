"""Look up any party, account, user, entry or amount in a scan's results, without reading the files again."""

from ledgertrace.lookup.profiles import Profile, prepare, profile
from ledgertrace.lookup.search import search

__all__ = ["Profile", "prepare", "profile", "search"]
