"""The wording that all refusals of a table share: where, why, and what to do."""

from collections.abc import Iterable, Sequence

from ledgertrace.books.engagement_file import key_name
from ledgertrace.books.plain import plain
from ledgertrace.books.question import OpenQuestionError
from ledgertrace.errors import InputError

# Enough of a cell for its owner to find it.
SHOWN_CHARACTERS = 60


class LayoutError(InputError):
    """A sheet that holds no book. A workbook is refused for this only if none of its sheets holds one."""


class LayoutQuestionError(OpenQuestionError, LayoutError):
    """A sheet that holds no book, unless a setting says how to read it."""


def refusal(message: str, file: str, key: Sequence[str], choices: Iterable[str]) -> InputError:
    """Make a question of a refusal that the setting at some `key` would settle."""
    return OpenQuestionError(message, file, key, list(choices)) if key else InputError(message)


def place(file: str, sheet: str | None = None, line: int | None = None) -> str:
    """Name a spot, as in `gl.xlsx, sheet "March", line 12`."""
    return plain(file) + (f", sheet {quote(sheet)}" if sheet else "") + (f", line {line}" if line else "")


def quote(text: str | None) -> str:
    """Show a cell or a header in a message."""
    text = text or ""
    return f'"{plain(text[:SHOWN_CHARACTERS])}{"..." if len(text) > SHOWN_CHARACTERS else ""}"'


def setting(file: str, *keys: str) -> str:
    """Name the key of the engagement file that decides something about a file."""
    return key_name("files", file, *keys)
