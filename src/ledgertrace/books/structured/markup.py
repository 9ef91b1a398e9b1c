"""XML as a stream of small trees that know their line. No entity is ever expanded or loaded."""

import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from xml.parsers import expat

from ledgertrace.books.structured.fields import DamageError

# SAF-T and CAMT nest about fifteen deep.
MAX_DEPTH = 64
# One entry is held whole. This is some 50,000 lines of SAF-T.
MAX_ELEMENTS = 1_000_000
MAX_TOKEN_BYTES = 16 * 2**20
# Small enough that few trees are alive at once, which keeps the garbage collector idle.
CHUNK_BYTES = 2**12


def root_signature(tag: str) -> re.Pattern[str]:
    """Match the start of an XML file that has this element, under any namespace prefix."""
    return re.compile(rf"\A\s*<(?:(?!(?i:html|workbook|table)\b)[^<]*<)*?(?:[\w.-]+:)?{tag}[\s>]")


class Element:
    """An element under its local name. Paths are names joined by `/`."""

    __slots__ = ("attributes", "children", "content", "line", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], line: int) -> None:
        self.tag, self.attributes, self.line = tag, attributes, line
        self.children: dict[str, list[Element]] = {}
        self.content = ""

    def all(self, path: str) -> "Sequence[Element]":
        """List the descendants at a path."""
        if "/" not in path:
            return self.children.get(path, ())
        first, _, rest = path.partition("/")
        found: list[Element] = []
        for child in self.children.get(first, ()):
            found += child.all(rest)
        return found

    def text(self, *paths: str) -> str | None:
        """Give the first text that stands at any of some paths."""
        for path in paths:
            for element in self.all(path):
                if element.content:
                    return element.content
        return None


class _Builder:
    """Keeps what lies inside the wanted elements, and lets the rest of the file pass."""

    def __init__(self, wanted: Container[str]) -> None:
        self.wanted = wanted
        self.open: list[Element | None] = [None]
        self.finished: list[Element] = []
        self.pieces: list[str] = []
        self.started = self.held = 0  # elements in all, and those kept since one was last handed over
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.CharacterDataHandler = self.pieces.append
        self.parser.StartDoctypeDeclHandler = self.refuse_doctype

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self.open) > MAX_DEPTH:
            raise DamageError(self.parser.CurrentLineNumber, f"elements nest more than {MAX_DEPTH} deep")
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        parent, element = self.open[-1], None
        if tag in self.wanted:
            element = Element(tag, attributes, self.parser.CurrentLineNumber)
        elif parent is not None:
            element = Element(tag, attributes, self.parser.CurrentLineNumber)
            parent.children.setdefault(tag, []).append(element)
        self.started += 1
        self.held += element is not None
        self.open.append(element)
        self.pieces.clear()

    def end(self, _: str) -> None:
        element = self.open.pop()
        if element is None:
            return
        if element.tag in self.wanted:
            self.finished.append(element)
            self.held = 0
        if not element.children:
            element.content = "".join(self.pieces).strip()

    def check_limits(self, quiet: int) -> None:
        line = self.parser.CurrentLineNumber
        if quiet > MAX_TOKEN_BYTES:
            raise DamageError(
                line, f"a tag or its text is longer than the limit of {MAX_TOKEN_BYTES // 2**20} MB"
            )
        if self.held > MAX_ELEMENTS:
            raise DamageError(line, f"one entry has more than the limit of {MAX_ELEMENTS:,} elements")

    def refuse_doctype(self, *_: object) -> None:
        cause = "it has a DOCTYPE, which this format does not use and which could load other files"
        raise DamageError(
            self.parser.CurrentLineNumber, cause, "Export it again from the system that made it."
        )


def stream(path: Path, wanted: Container[str]) -> Iterator[Element]:
    """Yield each wanted element as it closes. One inside another is not among its children."""
    builder = _Builder(wanted)
    with path.open("rb") as file:
        # Some systems leave blank lines before the declaration, where XML allows none.
        chunk = re.sub(rb"\A(\s+)(<\?xml[^>]*>)", rb"\2\1", file.read(CHUNK_BYTES))
        quiet = 0  # bytes since an element last started
        while True:
            at_end, started = not chunk, builder.started
            try:
                builder.parser.Parse(chunk, at_end)
            except expat.ExpatError as error:
                cause = f"the XML is damaged ({expat.ErrorString(error.code)})"
                raise DamageError(error.lineno, "the file is cut short" if at_end else cause) from None
            except (LookupError, ValueError):
                cause = "its XML declaration names an encoding that cannot be read"
                raise DamageError(1, cause, "Export it as UTF-8.") from None
            quiet = quiet + len(chunk) if builder.started == started else 0
            builder.check_limits(quiet)
            yield from builder.finished
            builder.finished.clear()
            if at_end:
                return
            # A long tag or comment is scanned afresh with each chunk, so those must grow with it.
            chunk = file.read(max(CHUNK_BYTES, file.tell() - builder.parser.CurrentByteIndex))
