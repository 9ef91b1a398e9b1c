"""The balances that are printed among the rows."""

from collections.abc import Iterable
from itertools import product

from ledgertrace.books.money import spell
from ledgertrace.books.pdf import vocabulary as words
from ledgertrace.books.pdf.evidence import Evidence, UnprovedError, balance
from ledgertrace.books.pdf.items import PrintedRow
from ledgertrace.books.pdf.labels import Stated

# The directions of this many rows between two balances may be found by trying them all.
MAX_UNSIGNED_RUN = 8


class RunningBalance:
    """Follows the running balance through the rows, oldest first."""

    def __init__(self, evidence: Evidence, amounts: list[int], openings: list[int], by_balance: bool) -> None:
        self.evidence, self.amounts, self.openings, self.by_balance = evidence, amounts, openings, by_balance
        self.balances: list[int | None] = [None] * len(amounts)
        self.run: list[int] = []  # the rows since the last balance
        self.opening: int | None = None
        self.latest = self.checked = 0
        self.has_start = self.has_end = self.is_first_unproved = False

    def follow(self, items: Iterable[PrintedRow | Stated], balance_sign: int) -> None:
        """Check each balance. With `by_balance`, unmarked amounts are turned where that makes one agree."""
        for item in items:
            if isinstance(item, Stated):
                if item.role == "carried":
                    self._check_balance(balance(item, balance_sign), item)
                    self.has_end = True
            elif self.amounts[place := self.evidence.place[item]]:
                self.run.append(place)
                self.has_end = False
                if item.balance:
                    self.balances[place] = stated = balance(item.balance, balance_sign)
                    self._check_balance(stated, item)

    def _check_balance(self, stated: int, item: PrintedRow | Stated) -> None:
        starts = [self.latest] if self.opening is not None else self.openings
        if not starts or (self.opening is None and not self.run):
            self.has_start = not self.run
            # With no balance before them, only marks or headings can give the first rows their direction.
            self.is_first_unproved = any(
                self._has_no_direction(p) and (self.by_balance or not self._context_gives_direction(p))
                for p in self.run
            )
        elif any(self._explains(stated - start) for start in starts):
            self.checked += bool(self.run)
        else:
            found = starts[-1] + sum(self.amounts[place] for place in self.run)
            raise UnprovedError(
                f"on page {item.line.page}, line {item.line.number}, the balance is "
                f"{spell(abs(stated - found))} away from what the rows before it give",
                self.checked,
            )
        if self.opening is None:
            self.opening = stated - sum(self.amounts[place] for place in self.run)
        self.latest, self.run = stated, []

    def _has_no_direction(self, place: int) -> bool:
        row = self.evidence.rows[place]
        return row.column not in ("in", "out") and not row.amount.mark

    def _context_gives_direction(self, place: int) -> bool:
        """Whether a row with no mark still shows its direction, by its title or by the marks on others."""
        rows = self.evidence.rows
        return bool(words.direction(rows[place].section.title)) or any(row.amount.mark for row in rows)

    def _explains(self, change: int) -> bool:
        """Whether the run of rows gives a change in the balance, if need be by just one choice of signs."""
        unsigned = [place for place in self.run if self.by_balance and self._has_no_direction(place)]
        if not unsigned or len(unsigned) > MAX_UNSIGNED_RUN:
            return not unsigned and sum(self.amounts[place] for place in self.run) == change
        rest = change - sum(self.amounts[place] for place in self.run if place not in unsigned)
        options = product(*((self.amounts[place], -self.amounts[place]) for place in unsigned))
        fitting = [option for option in options if sum(option) == rest]
        if len(fitting) == 1:
            for place, amount in zip(unsigned, fitting[0], strict=True):
                self.amounts[place] = amount
        return len(fitting) == 1
