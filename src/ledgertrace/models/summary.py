"""Results that print as a short table in a terminal and draw themselves in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

# A summary is for reading. The model's attributes hold the rest.
MOST_ROWS = 30


@dataclass(frozen=True)
class Summary:
    """A headline and a table whose cells are already text. `rows` may be the first of `total` rows."""

    headline: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    total: int = 0

    @property
    def note(self) -> str:
        """Say how many rows are left out, if any."""
        return f"... and {self.total - len(self.rows):,} more" if self.total > len(self.rows) else ""

    def __str__(self) -> str:
        table = [self.columns, *([_printable(cell) for cell in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        return "\n".join([self.headline, *lines, self.note]).rstrip()


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)


class Shown(ABC):
    """Gives a result its printed and notebook forms."""

    @abstractmethod
    def summary(self) -> Summary:
        """Describe the result in a headline and a table. `print` shows the same."""

    @abstractmethod
    def draw(self) -> str:
        """Return a picture as SVG markup."""

    def __str__(self) -> str:
        return str(self.summary())

    def __repr__(self) -> str:
        return f"<{self.summary().headline}>"

    def _repr_html_(self) -> str:
        from ledgertrace import drawing

        summary = self.summary()
        return drawing.table(summary.columns, summary.rows, summary.headline, summary.note) + self.draw()
