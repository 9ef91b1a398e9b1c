"""Formats with a structure of their own. Each is one module with a `SIGNATURE` and a `read` function."""

from collections.abc import Callable
from pathlib import Path

from ledgertrace.books.source import Reading
from ledgertrace.books.structured import bai2, camt, mt940, ofx, saft
from ledgertrace.books.structured.fields import DamageError
from ledgertrace.errors import InputError

FORMATS = (saft, camt, ofx, mt940, bai2)

# Enough to get past a bank's envelope or an XML file's opening comments.
HEAD_BYTES = 8192


def read_structured(path: Path, name: str) -> Reading | None:
    """Read a file whose content is one of the formats. Anything else gives None."""
    with path.open("rb") as file:
        # Signatures are ASCII, so dropping all else finds them in UTF-16 and after a byte-order mark.
        head = file.read(HEAD_BYTES).replace(b"\0", b"").decode("ascii", errors="ignore")
    for module in FORMATS:
        if module.SIGNATURE.search(head):
            read: Callable[[Path, str], Reading] = module.read
            try:
                return read(path, name)
            except DamageError as error:
                where = f"{name}, line {error.line}" if error.line else name
                raise InputError(f"{where}: {error.cause}. {error.remedy}") from None
    return None
