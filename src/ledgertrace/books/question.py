"""A refusal that one setting would settle, in a form that a program can put to its user."""

from collections.abc import Sequence

from ledgertrace.books.engagement import Engagement
from ledgertrace.errors import InputError


class OpenQuestionError(InputError):
    """A file that can be read in more than one way, and does not show which is right.

    `file` is its name in the engagement. `key` leads from that file's settings to the one that decides, as in
    `("date_order",)`, `("columns", "amount")` or `("types", "XFER")`. `choices` lists the values that it may
    take, and is empty where any text will do.

    >>> question = OpenQuestionError("Which order?", "gl.csv", ("date_order",), ("day-first", "month-first"))
    >>> question.answered(Engagement(), "day-first").settings("gl.csv").date_order
    'day-first'
    """

    def __init__(self, message: str, file: str, key: Sequence[str], choices: Sequence[str] = ()) -> None:
        super().__init__(message, file, key, choices)
        self.file, self.key, self.choices = file, tuple(key), tuple(choices)

    def __str__(self) -> str:
        return str(self.args[0])

    def answered(self, engagement: Engagement, answer: str) -> Engagement:
        """Give a copy of some settings with the answer in its place."""
        settings = engagement.model_dump(exclude_unset=True)
        section = settings
        for part in ("files", self.file, *self.key[:-1]):
            section = section.setdefault(part, {})
        section[self.key[-1]] = answer
        return Engagement.model_validate(settings)
