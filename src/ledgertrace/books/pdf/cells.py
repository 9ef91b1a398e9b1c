"""The dates, amounts and text of a line."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ledgertrace.books.money import UNIT
from ledgertrace.books.pdf.lines import TextLine, Word, join
from ledgertrace.books.pdf.vocabulary import CURRENCIES, SYMBOLS
from ledgertrace.books.tables.dates import month_number

# A space wider than this share of the type's height parts two cells.
CELL_GAP = 0.8

_SIGN = r"[A-Z]{0,2}\$|[€£¥₹₦₱₩]|Rs\.?|RM?|kr\.?|zł|Kč|" + "|".join(sorted(CURRENCIES))
_MARKS = {
    **dict.fromkeys(("cr", "c", "h", "bij", "credit"), "CR"),
    **dict.fromkeys(("dr", "db", "d", "s", "od", "af", "debit"), "DR"),
}
_LEADING_MARKS = ("CR", "DR", "DEBIT", "CREDIT")
_FIGURE = re.compile(r"\d|^N(?:il|IL)$")
_NUMERIC_DATE = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)|(\d\d?)([-/.])(\d\d?)(?:\6(\d{4}|\d\d)?)?")
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?", r"(?P<month>[^\W\d]{3,10})\.?"
_NAMED_DATES = (
    re.compile(rf"{_DAY}[-/ ]?(?:de )?{_MONTH}(?:,?[-/ ]?(?:de |')?(?P<year>(?:19|20)\d\d|\d\d))?"),
    re.compile(rf"(?:on|to|for)?{_MONTH}[-/ ]?{_DAY}(?:(?:, ?|[-/ ])(?P<year>(?:19|20)\d\d))?"),
)


class PrintedDate(NamedTuple):
    """A date that may lack its year. If `is_ambiguous`, the day and the month may be the other way round."""

    day: int
    month: int
    year: int | None
    is_ambiguous: bool = False


@dataclass(frozen=True, slots=True)
class PdfCell:
    """A date, an amount or a run of words. An amount's `value` has no sign: that is its `mark`."""

    text: str
    left: float
    right: float
    date: PrintedDate | None = None
    value: int | None = None
    mark: str = ""  # "-", "+", "CR", "DR" or nothing
    currency: str | None = None

    @property
    def is_text(self) -> bool:
        """Whether this is neither a date nor an amount."""
        return self.date is None and self.value is None


class AmountStyle(NamedTuple):
    """How a document writes its amounts."""

    point: Literal[".", ","]
    pattern: re.Pattern[str]


def amount_style(lines: list[TextLine]) -> AmountStyle:
    """Find the decimal mark and the number of decimals that most amounts have."""
    text = "\n".join(line.text for line in lines)
    votes = Counter(re.findall(r"(?<![\d.,/])(?:0|[1-9][\d.,']{0,20})([.,])\d\d(?![\d.,/%])", text))
    point: Literal[".", ","] = "," if votes[","] > votes["."] else "."
    decimals = rf"\{point}\d\d"
    if len(re.findall(r"\d[.,]\d{3}(?![\d.,%])", text)) > 2 * votes.total():
        # Dinars have three decimals, and yen and won have none.
        if re.search(r"\b(?:KWD|BHD|OMR|JOD|TND)\b", text):
            point, decimals = ".", r"\.\d{3}"
        else:
            point, decimals = (
                "," if len(re.findall(r"\d\.\d{3}", text)) > len(re.findall(r"\d,\d{3}", text)) else ".",
                "",
            )
    group = "[,' ]" if point == "." else "[.' ]"
    whole = rf"[1-9]\d{{0,2}}(?:(?:,\d\d){{0,4}}{group}\d{{3}}){{1,3}}|[1-9]\d{{0,12}}|0"
    if decimals:
        whole += "|"  # as in .50
    pattern = (
        rf"(?P<before>[-+(=]? ?(?:(?P<sign>{_SIGN}) ?)?[-+(]? ?)\*{{0,12}}(?P<number>(?:{whole}){decimals})"
        rf"(?P<after>\)?(?: ?(?P<unit>{_SIGN}))?(?: ?[-+)])?)"
        r"(?: ?\(?(?P<mark>(?i:cr|dr|db|od)|[CDSH])\.?\)?)?[*^†]?"
    )
    return AmountStyle(point, re.compile(pattern))


def cells_of(line: TextLine, style: AmountStyle) -> list[PdfCell]:
    """Part a line into its cells."""
    cells: list[PdfCell] = []
    for run in _runs(line.words):
        is_first = True
        for cell in _cells(run, style):
            last = cells[-1] if cells else None
            if last and cell.is_text and last.is_text and not is_first:
                cells[-1] = PdfCell(f"{last.text} {cell.text}", last.left, cell.right)
            elif (
                last
                and last.value is not None
                and not last.mark
                and len(run) == 1
                and (mark := _mark(cell.text))
            ):
                cells[-1] = replace(last, mark=mark)
            elif len(cells) > 2 and cell.value and not cell.mark and cells[-1].text.upper() in _LEADING_MARKS:
                cells[-1] = replace(cell, mark=_mark(cells[-1].text))
            else:
                cells.append(cell)
            is_first = False
    return cells


def as_amount(cell: PdfCell, style: AmountStyle) -> PdfCell:
    """Read a cell that lacks its last zeros, as in `90,350` or `12.5`. Only its column shows it is money."""
    found = (
        re.fullmatch(rf"(\D{{0,5}}[\d,.' ]*?\d)(?:\{style.point}(\d))?(\D{{0,5}})", cell.text)
        if cell.is_text
        else None
    )
    if not found:
        return cell
    padded = Word(f"{found[1]}{style.point}{found[2] or 0}0{found[3]}", cell.left, cell.right, 0)
    return replace(read, text=cell.text) if (read := _amount(padded, style, "")) else cell


def _mark(text: str) -> str:
    return _MARKS.get(text.lower().strip("."), "")


def _runs(words: list[Word]) -> Iterator[list[Word]]:
    run: list[Word] = []
    for word in words:
        if run and word.left - run[-1].right > CELL_GAP * word.height:
            yield run
            run = []
        if text := re.sub(r"\.{2,}|_{2,}|^\.$|^\.(?=[\d,]+\.)", "", word.text):  # leaders
            run.append(word._replace(text=text))
    if run:
        yield run


def _cells(run: list[Word], style: AmountStyle) -> Iterator[PdfCell]:
    """Take the longest date or amount that starts at each word."""
    start = 0
    while start < len(run):
        cell, size = PdfCell(*run[start][:3]), 1
        word = run[start]
        has_figure = any(_FIGURE.search(near.text) for near in run[start : start + 3])
        for count in range(1, min(6, len(run) - start) * has_figure + 1):
            word = join(word, run[start + count - 1]) if count > 1 else word
            if len(word.text) > 40:
                break
            following = run[start + count].text if start + count < len(run) else ""
            if found := _amount(word, style, following) or _date(word, style, following):
                cell, size = found, count
        yield cell
        start += size


def _amount(word: Word, style: AmountStyle, following: str) -> PdfCell | None:
    if word.text in ("Nil", "NIL"):
        return PdfCell(word.text, word.left, word.right, value=0)
    found = style.pattern.fullmatch(word.text)
    if not found or following == "%" or (word.text[-2:] in (" -", " +", " $") and following[:1].isdigit()):
        return None
    whole, _, decimals = found["number"].partition(style.point)
    value = int(re.sub(r"\D", "", whole) or 0) * UNIT + int(decimals.ljust(4, "0"))
    around = found["before"] + found["after"]
    mark = _mark(found["mark"] or "") or (
        "-" if "-" in around or ("(" in around and ")" in around) else "+" * ("+" in around)
    )
    sign = found["sign"] or found["unit"] or ""
    currency = sign if sign in CURRENCIES else SYMBOLS.get(sign)
    return (
        PdfCell(word.text, word.left, word.right, None, value, mark, currency)
        if value < 10**14 * UNIT
        else None
    )


def _date(word: Word, style: AmountStyle, following: str) -> PdfCell | None:
    text, date = word.text.strip("(),:*"), None
    if found := _NUMERIC_DATE.fullmatch(text):
        if found[1]:
            date = PrintedDate(int(found[4]), int(found[3]), int(found[1]))
        elif found[6] != "." or style.point == "," or text.count(".") == 2:
            date = PrintedDate(int(found[5]), int(found[7]), _year(found[8]), is_ambiguous=found[6] != ".")
    for pattern in _NAMED_DATES:
        if (found := pattern.fullmatch(text)) and (month := month_number(found["month"])):
            # In "2 Jul 12 Jul", 12 is no year.
            is_next_day = len(found["year"] or "") == 2 and month_number(following)
            date = None if is_next_day else PrintedDate(int(found["day"]), month, _year(found["year"]))
    if (
        date is None
        or not (0 < min(date[:2]) <= 12 and max(date[:2]) <= 31)
        or not 1950 < (date.year or 2000) < 2100
    ):
        return None
    return PdfCell(word.text, word.left, word.right, date)


def _year(text: str | None) -> int | None:
    return None if not text else int(text) + 2000 * (len(text) == 2)
