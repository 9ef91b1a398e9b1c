"""What the planter of one scheme declares."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ledgertrace.books.book import Kind
from ledgertrace.simulate.plants.host import Host, Planted

CASH_BOOKS = (Kind.JOURNAL, Kind.BANK)


class Ladder(NamedTuple):
    """How the statement of limits plants one form: in which variant, at which sizes, and in what words."""

    variant: str
    repeats: tuple[int, int]  # a short scheme, and a long one for where that is missed
    unit: str  # what repeats, as in "laps"
    money: str = "in all"  # what `Planted.amount` is, as in "stolen"


class Planter(NamedTuple):
    """How to plant a scheme, its variants in each kind of book, and a ladder for each of its forms."""

    plant: Callable[[Host, str, int | None, float | None], Planted]
    variants: Mapping[Kind, tuple[str, ...]]
    ladders: Mapping[str, Ladder]
    together: int = 1  # so many forms can share one copy of a book without helping or hiding each other
