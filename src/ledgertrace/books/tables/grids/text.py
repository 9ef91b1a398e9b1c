"""Text files, read in blocks so that a large one is never held whole."""

from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from ledgertrace.books.tables.refusals import place
from ledgertrace.errors import InputError

# Best first, since almost any bytes are valid in Windows-1252.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
BLOCK_BYTES = 4 * 2**20
# A quoted cell may run over this many lines. Past that, its quote is taken to be a stray one.
MAX_CELL_LINES = 1_000
MAX_LINE_CHARACTERS = 1_000_000


def encoding_of(path: Path) -> str:
    """Name a file's encoding, from its first block that is not plain ASCII."""
    with path.open("rb") as file:
        first = block = file.read(BLOCK_BYTES)
        while block and block.isascii():
            block = file.read(BLOCK_BYTES)
        while block[-1:] >= b"\x80" and len(block) < BLOCK_BYTES + 1024 and (more := file.read(2)):
            block += more  # end on a whole character
    matches = from_bytes(block or first[:4096], cp_isolation=ENCODINGS, threshold=1)
    return min((match.encoding for match in matches), key=ENCODINGS.index, default="utf_8")


def _check_lines(block: str, name: str) -> None:
    start = 0
    while len(block) - start > MAX_LINE_CHARACTERS:
        start = block.rfind("\n", start, start + MAX_LINE_CHARACTERS + 1) + 1
        if not start:
            raise InputError(
                f"{place(name)}: it has a line longer than the limit of "
                f"{MAX_LINE_CHARACTERS:,} characters, so it "
                "is no table with a row on each line. Export it again as CSV or Excel."
            )


def pieces(path: Path, name: str, encoding: str, size: int = BLOCK_BYTES) -> Iterator[str]:
    """Give a file's text in pieces that end with a row where they can, with line feeds for line endings."""
    try:
        with path.open(encoding=encoding) as file:
            while block := file.read(size) + file.readline(MAX_LINE_CHARACTERS + 1):
                lines, is_open = [block], '"' in block and block.count('"') % 2 == 1
                while is_open and len(lines) <= MAX_CELL_LINES and lines[-1].endswith("\n"):
                    lines.append(file.readline(MAX_LINE_CHARACTERS + 1))
                    is_open = lines[-1].count('"') % 2 == 0
                # Fixed-width exports pad with NUL, and DOS programs end a file with Ctrl-Z.
                text = "".join(lines).removeprefix("\ufeff").removesuffix("\x1a")
                yield text.replace("\0", "") if "\0" in text else text
    except UnicodeError:
        raise InputError(
            f"{place(name)}: it is not a table in UTF-8, UTF-16 or Windows-1252 text, or a workbook. "
            "Export it again as Excel or as CSV in UTF-8."
        ) from None


def blocks(path: Path, name: str, encoding: str, size: int = BLOCK_BYTES) -> Iterator[str]:
    """Give the pieces of a file that has a row on each line."""
    for block in pieces(path, name, encoding, size):
        _check_lines(block, name)
        yield block
