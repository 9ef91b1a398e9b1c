"""The date order of a file that does not show it, such as a quiet month's, taken from the files like it."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from datetime import date
from typing import NamedTuple, TypeVar

from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.question import OpenQuestionError
from ledgertrace.errors import InputError

T = TypeVar("T")


class Dating(NamedTuple):
    """A file's headers or format, the order in which its dates were read, and those dates."""

    layout: Hashable
    order: str | None
    days: list[date]

    @property
    def span(self) -> int:
        """The days from the first date to the last."""
        return (max(self.days) - min(self.days)).days if self.days else 0


def read_alike(
    files: Mapping[str, FileSettings], read: Callable[[str, FileSettings], T], dating: Callable[[T], Dating]
) -> dict[str, T]:
    """Read each file. One whose dates fit two orders takes that of all the others of its layout.

    Those may be another bank's, so the question stands if their order would scatter the file's dates more.
    """
    found, questions = {}, []
    for name, settings in files.items():
        try:
            found[name] = read(name, settings)
        except OpenQuestionError as refusal:
            if refusal.key != ("date_order",):
                raise
            questions.append((name, refusal))
    others = [dating(each) for each in found.values()] if questions else []
    for name, question in questions:
        ways = {}
        for order in question.choices if others else ():
            with suppress(InputError):
                ways[order] = read(name, files[name].model_copy(update={"date_order": order}))
        datings = {order: dating(each) for order, each in ways.items()}
        layouts = {each.layout for each in datings.values()}
        shown = {each.order for each in others if each.order and each.layout in layouts}
        usual = shown.pop() if len(shown) == 1 else ""
        if usual not in ways or datings[usual].span > min(each.span for each in datings.values()):
            raise question
        found[name] = ways[usual]
    return {name: found[name] for name in files}
