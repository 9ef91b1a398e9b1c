"""What the names of series say that they hold, and which belong to one company."""

import re
from collections import defaultdict
from collections.abc import Sequence

# The first that matches decides.
_MEASURES = {
    "other": r"margin|\bratio\b|gross (profit|income)|retained|tax(es)?$(?<!before tax)(?<!after tax)"
    r"(?<!before taxes)(?<!after taxes)|financing|investing|cost of",
    "cash flow": r"cash ?flows?|cash (from|generated|provided)|operating cash|\b(cfo|ocf|fcf)\b|tresorerie",
    "reserve": r"reserves?$|reserves? (balance|for)|provision|allowance|ruckstellung",
    "profit": r"(net|operating|pre ?tax|reported) (income|result)|^income\b(?! fund)|profit|earnings"
    r"|\b(ebit|ebitda|eps|pbt|pat|ni)\b|surplus|ergebnis|gewinn|resultat",
    "revenue": r"revenue|sales|turnover|umsatz",
    "balance": r"balance$|total|(?<!net )assets$|liabilit|receivable|payable|inventory|due (from|to)"
    r"|expenses?|headcount|employees|shares outstanding"
    r"|^(cash|debt|equity|loans?|deposits|rent|payroll|depreciation)$",
}
_PATTERNS = {measure: re.compile(words) for measure, words in _MEASURES.items()}
# The words of those names, which leave the company's name when they are taken out.
_VOCABULARY = """net operating operations activities pre before after tax taxes reported income result profit
earnings ebit ebitda eps pbt pat ni per share diluted basic adjusted surplus cash flow flows cashflow from
generated provided by cfo ocf fcf free reserve reserves balance revenue revenues sales turnover total"""
_MEASURE_WORDS = frozenset(_VOCABULARY.split())


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*?\)", " ", name).casefold())


def measures(names: Sequence[str]) -> list[str | None]:
    """Say what each series holds, where its name tells.

    >>> measures(["Net Income", "Cash from operations", "Alder Equity Income Fund"])
    ['profit', 'cash flow', None]
    """
    texts = (" ".join(_words(name)) for name in names)
    return [
        next((measure for measure, words in _PATTERNS.items() if words.search(text)), None)
        if not text.endswith("fund")
        else None
        for text in texts
    ]


def is_table_of_results(held: Sequence[str | None]) -> bool:
    """Tell whether some series set profit beside a firm's other figures."""
    return "profit" in held and any(measure not in ("profit", None) for measure in held)


def companions(names: Sequence[str], held: Sequence[str | None]) -> dict[int, dict[str, list[int]]]:
    """Give, for each series of profit, the same company's other series by what they hold."""
    companies = [frozenset(_words(name)) - _MEASURE_WORDS for name in names]
    by_word = defaultdict[str, list[int]](list)
    for row, measure in enumerate(held):
        for word in ("", *companies[row]) if measure in ("cash flow", "reserve", "revenue") else ():
            by_word[word].append(row)
    profits = [row for row, measure in enumerate(held) if measure == "profit"]
    found = {}
    for row in profits:
        own = companies[row] if len(profits) > 1 else frozenset()
        found[row] = defaultdict[str, list[int]](list)
        for other in min((by_word[word] for word in ("", *sorted(own))), key=len):
            if own <= companies[other]:
                found[row][str(held[other])].append(other)
    return dict(found)
