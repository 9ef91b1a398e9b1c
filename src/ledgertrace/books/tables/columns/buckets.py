"""The buckets of an ageing report, such as "31 - 60" or "91 and over"."""

import re
from collections.abc import Iterable

from ledgertrace.books.tables.words import fold

DAYS_A_MONTH = 30

_CURRENT = re.compile(r"(current|not (yet )?(over)?due|future|no vencido|non echue?s?|nicht fallig|courant)")
_OLDER = re.compile(r"older|and over|plus ancien|alter")
_FILLER = re.compile(
    r"\b(days?|d|past|due|overdue|old|aged?|balance|amount|bucket|tage|jours|dias|giorni|"
    r"dagen|late|total for)\b|[()_$]"
)
_UNIT = r"(?P<months> ?(?:months?|mths?))?"
_SPANS = (
    rf"(?P<low>\d{{1,3}}) ?(?:-|\u2013|to|bis|a| ) ?(?P<high>\d{{1,3}}){_UNIT}",
    rf"(?:>=?|over|more than|above|uber|plus de|mas de|\+) ?(?P<above>\d{{1,3}}){_UNIT}",
    rf"(?P<above>\d{{1,3}}) ?(?:\+|plus|(?:and|&|or) (?:over|above|more|older)){_UNIT}\+?",
    rf"(?:<=?|under|less than|up to) ?(?P<high>\d{{1,3}}){_UNIT}",
    rf"(?P<only>\d{{1,3}}){_UNIT}",
    r"(?P<months>period) ?(?P<only>\d)",
)
# What a spreadsheet makes of the header "1-30".
_MANGLED = re.compile(r"jan-30|30-jan|1930-01-01.*|20\d\d-01-30.*")


def least_days(label: str) -> int | None:
    """Give the fewest days overdue that a bucket holds, -1 for one that is just "Older", or else None."""
    text = fold(re.sub(r"(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])", " ", label[:60].replace("_", " "))).strip()
    if _CURRENT.fullmatch(re.sub(r"\b(balance|amount)\b|[_\W]+", " ", text).strip()):
        return 0
    if _MANGLED.fullmatch(text):
        return 1
    has_unit = bool(re.search(r"day|month|mth|period|tage|jours|dias", text))
    text = " ".join(_FILLER.sub(" ", text).split())
    if _OLDER.fullmatch(text):
        return -1
    found = next(filter(None, (re.fullmatch(span, text) for span in _SPANS)), None)
    if found is None:
        return None
    parts = found.groupdict()
    low = int(parts.get("low") or parts.get("above") or parts.get("only") or 0)
    if parts.get("only") and not has_unit and (not low or low % DAYS_A_MONTH):
        return None
    if parts["months"]:
        return low * DAYS_A_MONTH + 1
    # "Over 90" and "90+" follow "61-90".
    return (
        low + 1
        if parts.get("above") and low % DAYS_A_MONTH == 0
        else low or int(text.startswith(("<", "u", "l")))
    )


def bucket_days(labels: Iterable[str]) -> dict[str, int]:
    """Give the fewest days overdue in each bucket. Labels that name none are left out."""
    days = {label: found for label in labels if (found := least_days(label)) is not None}
    oldest = max(days.values(), default=0) + DAYS_A_MONTH
    has_current = any(found == 0 and not re.search(r"\d", label) for label, found in days.items())
    return {
        label: oldest if found < 0 else found or int(has_current and bool(re.search(r"\d", label)))
        for label, found in days.items()
    }
