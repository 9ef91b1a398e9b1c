"""XML as a stream of small trees that know their line. No entity is ever expanded or loaded."""

import re
from collections.abc import Container, Iterator
from pathlib import Path
from xml.parsers import expat

from ledgertrace.books.structured.fields import DamageError

# SAF-T and CAMT nest about fifteen deep.
MAX_DEPTH = 64
CHUNK_BYTES = 2**20


def root_signature(tag: str) -> re.Pattern[str]:
    """Match the start of an XML file that has this element, under any namespace prefix."""
    return re.compile(rf"\A\s*<(?:(?!(?i:html|workbook|table)\b)[^<]*<)*?(?:[\w.-]+:)?{tag}[\s>]")


class Element:
    """An element under its local name. Paths are names joined by `/`."""

    __slots__ = ("attributes", "children", "content", "line", "parent", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], line: int, parent: "Element | None") -> None:
        self.tag, self.attributes, self.line, self.parent = tag, attributes, line, parent
        self.children: dict[str, list[Element]] = {}
        self.content = ""

    def all(self, *paths: str) -> "list[Element]":
        """List the descendants at any of some paths."""
        found = []
        for path in paths:
            first, _, rest = path.partition("/")
            for child in self.children.get(first, ()):
                found += child.all(rest) if rest else [child]
        return found

    def text(self, *paths: str) -> str | None:
        """Give the first text that stands at any of some paths."""
        for element in self.all(*paths):
            if content := element.content.strip():
                return content
        return None


class _Builder:
    """Keeps what lies inside the wanted elements, and lets the rest of the file pass."""

    def __init__(self, wanted: Container[str]) -> None:
        self.wanted = wanted
        self.open: list[Element | None] = [None]
        self.finished: list[Element] = []
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.CharacterDataHandler = self.characters
        self.parser.StartDoctypeDeclHandler = self.refuse_doctype

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self.open) > MAX_DEPTH:
            raise DamageError(self.parser.CurrentLineNumber, f"elements nest more than {MAX_DEPTH} deep")
        tag, parent, element = name.rpartition(":")[2], self.open[-1], None
        if tag in self.wanted:
            element = Element(tag, attributes, self.parser.CurrentLineNumber, parent)
        elif parent is not None:
            element = Element(tag, attributes, self.parser.CurrentLineNumber, None)
            parent.children.setdefault(tag, []).append(element)
        self.open.append(element)

    def end(self, _: str) -> None:
        element = self.open.pop()
        if element is not None and element.tag in self.wanted:
            self.finished.append(element)

    def characters(self, text: str) -> None:
        element = self.open[-1]
        if element is not None and (element.content or not text.isspace()):
            element.content += text

    def refuse_doctype(self, *_: object) -> None:
        cause = "it has a DOCTYPE, which this format does not use and which could load other files"
        raise DamageError(
            self.parser.CurrentLineNumber, cause, "Export it again from the system that made it."
        )


def stream(path: Path, wanted: Container[str]) -> Iterator[Element]:
    """Yield each wanted element as it closes. One inside another knows its `parent`, but is not its child."""
    builder = _Builder(wanted)
    with path.open("rb") as file:
        at_end = False
        while not at_end:
            chunk = file.read(CHUNK_BYTES)
            at_end = not chunk
            try:
                builder.parser.Parse(chunk, at_end)
            except expat.ExpatError as error:
                cause = f"the XML is damaged ({expat.ErrorString(error.code)})"
                raise DamageError(error.lineno, "the file is cut short" if at_end else cause) from None
            except (LookupError, ValueError):
                cause = "its XML declaration names an encoding that cannot be read"
                raise DamageError(1, cause, "Export it as UTF-8.") from None
            yield from builder.finished
            builder.finished.clear()
