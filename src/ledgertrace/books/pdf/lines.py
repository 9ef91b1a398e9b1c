"""A PDF's text layer as lines of words, in the order in which a person reads them."""

import ctypes
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from ledgertrace.books.structured.fields import DamageError

MAX_PDF_BYTES = 256 * 2**20
MAX_PAGES = 2_000
# A page of the smallest print holds about a third of this.
MAX_PAGE_CHARACTERS = 60_000
# Text at more degrees than this to the rest of its page is a watermark, a stamp or a printer's mark.
MAX_SLANT = 5
# Distances, as shares of the height of the type.
SAME_LINE, WORD_GAP = 0.4, 0.17

_PDFIUM = Lock()  # the library is not safe to use from two threads
_PLAIN = str.maketrans("\u2212\u2013\u2010\u2011\x02\ufffe\xad\u2019", "-------'")


class Word(NamedTuple):
    """Some text and its extent across the page. `height` is that of its type."""

    text: str
    left: float
    right: float
    height: float


class TextLine(NamedTuple):
    """The words on one baseline. Pages and lines count from 1, and `depth` grows down the page."""

    page: int
    number: int
    depth: float
    words: list[Word]

    @property
    def text(self) -> str:
        """Give the words with single spaces."""
        return " ".join(word.text for word in self.words)


def read_lines(path: Path) -> tuple[list[TextLine], list[int]]:
    """Give every line of a PDF, and the pages that hold a picture with no text."""
    shorter = "Download the statements in shorter periods."
    if path.stat().st_size > MAX_PDF_BYTES:
        raise DamageError(
            None, f"it is larger than the limit of {MAX_PDF_BYTES // 2**20} MB for a PDF", shorter
        )
    lines: list[TextLine] = []
    pictures = []
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(path)) as document:
            if len(document) > MAX_PAGES:
                raise DamageError(None, f"it has more than the limit of {MAX_PAGES:,} pages", shorter)
            for number in range(1, len(document) + 1):
                with closing(document[number - 1]) as page:
                    found = list(_lines(number, _letters(page, number)))
                    if len(found) < 3 and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                        pictures.append(number)
                lines += found
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            remedy = "Open it with the password, and save a copy that has none."
            raise DamageError(None, "this PDF is locked with a password", remedy) from None
        raise DamageError(None, "this PDF is damaged or cut short") from None
    return lines, pictures


def _letters(page: pypdfium2.PdfPage, number: int) -> list[tuple[float, Word]]:
    """Give each letter that runs the page's main way, with its depth, as if the page were upright."""
    text = page.get_textpage()
    handle, count = text.raw, text.count_chars()
    if count > MAX_PAGE_CHARACTERS:
        cause = f"page {number} has more than the limit of {MAX_PAGE_CHARACTERS:,} characters"
        raise DamageError(None, cause, "Supply the bank's own statement.")
    box, matrix, x, y = raw.FS_RECTF(), raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    found: list[tuple[str, float, complex, complex, complex]] = []
    for index in range(count):
        code = raw.FPDFText_GetUnicode(handle, index)
        letter = chr(code).translate(_PLAIN) if code < 0x110000 else ""
        if letter in (" ", "\xa0", "\u202f"):
            if found and not raw.FPDFText_IsGenerated(handle, index):
                found[-1] = (f"{found[-1][0][0]} ", *found[-1][1:])  # a space always ends a word
        elif letter and letter.isprintable():
            raw.FPDFText_GetMatrix(handle, index, matrix)
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            raw.FPDFText_GetCharOrigin(handle, index, x, y)
            angle = math.degrees(math.atan2(matrix.b, matrix.a))
            corners = complex(box.left, box.bottom), complex(box.right, box.top)
            found.append((letter, angle, complex(x.value, y.value), *corners))
    upright = [round(angle / 90) % 4 for _, angle, *_ in found if abs((angle + 45) % 90 - 45) < MAX_SLANT]
    quarters = Counter(upright).most_common(1)[0][0] if upright else 0
    turn = (-1j) ** quarters
    letters = []
    for letter, angle, origin, low, high in found:
        if abs((angle - 90 * quarters + 180) % 360 - 180) < MAX_SLANT:
            left, right = sorted(((low * turn).real, (high * turn).real))
            height = max(abs(((high - low) * turn).imag), 1)
            letters.append((-(origin * turn).imag, Word(letter, left, right, height)))
    return letters


def _words(letters: list[tuple[float, Word]]) -> list[tuple[float, Word]]:
    """Join letters in the order in which they were drawn, so that text printed over text stays apart."""
    words: list[tuple[float, Word]] = []
    for depth, letter in letters:
        if words and abs(depth - words[-1][0]) < SAME_LINE * letter.height and _touch(words[-1][1], letter):
            words[-1] = words[-1][0], join(words[-1][1], letter, "")
        else:
            words.append((depth, letter))
    return words


def _touch(first: Word, second: Word) -> bool:
    height = min(first.height, second.height)
    is_near = -0.7 * height < second.left - first.right < WORD_GAP * height
    return is_near and second.left >= first.left - 0.1 * height and not first.text.endswith(" ")


def join(first: Word, second: Word, space: str = " ") -> Word:
    """Make one word of two neighbours."""
    return Word(first.text + space + second.text, first.left, max(first.right, second.right), first.height)


def _lines(page: int, letters: list[tuple[float, Word]]) -> Iterator[TextLine]:
    words = sorted(_words(letters))
    usual = sorted(word.height for _, word in words)[len(words) // 2] if words else 0
    bands: list[list[tuple[float, Word]]] = []
    for depth, word in words:
        if word.height > 4 * usual:  # an upright watermark
            continue
        if not bands or depth - bands[-1][0][0] > SAME_LINE * min(word.height, usual):
            bands.append([])
        bands[-1].append((depth, word))
    layers = (layer for band in bands for layer in _layers(band))
    for number, layer in enumerate(layers, start=1):
        kept: list[Word] = []
        for word in sorted((word for _, word in layer), key=lambda word: word.left):
            if kept and _is_reprint(kept[-1], word):
                continue
            if kept and _touch(kept[-1], word):
                kept[-1] = join(kept[-1], word, "")
            else:
                kept.append(word)
        yield TextLine(page, number, layer[0][0], [word._replace(text=word.text.strip()) for word in kept])


def _is_reprint(first: Word, second: Word) -> bool:
    """Some programs make bold type by printing it twice."""
    return first.text.strip() == second.text.strip() and second.left - first.left < 0.2 * first.height


def _layers(band: list[tuple[float, Word]]) -> list[list[tuple[float, Word]]]:
    """Part a footer or a stamp from the row that it is printed over, by its baseline and size of type."""
    words = sorted((word for _, word in band), key=lambda word: word.left)
    if not any(
        min(a.right, b.right) - b.left > a.height and not _is_reprint(a, b) for a, b in pairwise(words)
    ):
        return [band]
    layers = defaultdict(list)
    for depth, word in band:
        layers[round(depth), round(word.height)].append((depth, word))
    return list(layers.values())
