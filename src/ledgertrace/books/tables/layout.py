"""What is decided about a table before its rows are read."""

from dataclasses import dataclass

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.specification import Holds, Specification


@dataclass(frozen=True)
class Layout:
    """A table's format, its kind, and the header of the column that plays each role.

    Where any number of columns play one role, as series or periods do, they are `value 1` or `amount 1` and
    so on. A format may add roles of its own, which are read as names unless it lists them as `money`.
    """

    format: str
    specification: Specification
    columns: dict[str, str]
    heading: str | None = None  # the role that a heading row gives to the rows below it
    money: tuple[str, ...] = ()

    @property
    def kind(self) -> Kind:
        """The kind of book."""
        return self.specification.kind

    def holds(self, role: str) -> Holds:
        """Say how a role's column is read."""
        if rule := self.specification.roles.get(role):
            return rule.holds
        if role in self.money or role.startswith("amount "):
            return "money"
        return "number" if role.startswith("value ") else "name"
