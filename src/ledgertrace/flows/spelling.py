"""A name reduced to what identifies it: no case, accents, punctuation or legal form."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# Each way of writing a legal form, under the form that it stands for.
_SYNONYMS = ("inc incorporated", "corp corporation", "ltd limited ltda", "co company cie")
_OTHER_FORMS = (
    "llc llp lp pllc pc plc pty pte gmbh ag kg ug ohg sa sas sasu sarl eurl sl srl spa bv nv ab as aps oy"
)
_FORMS = {word: words.split()[0] for words in (*_SYNONYMS, *_OTHER_FORMS.split()) for word in words.split()}
_SHORT_FOR = {
    "assn": "association",
    "assoc": "associates",
    "bros": "brothers",
    "ctr": "center",
    "centre": "center",
    "dept": "department",
    "grp": "group",
    "hldgs": "holdings",
    "intl": "international",
    "mfg": "manufacturing",
    "mgmt": "management",
    "natl": "national",
    "svc": "service",
    "svcs": "services",
    "univ": "university",
}
_TITLES = {"the", "mr", "mrs", "ms", "miss", "dr"}
# Only the marks of alphabets go. Those of other scripts, such as Japanese or Hindi, change the word.
_SILENT = re.compile("[\u0300-\u036f'\u2019`]")
_LETTERS = str.maketrans({"ø": "o", "æ": "ae", "ł": "l", "đ": "d", "&": " and ", "+": " and "})
_BREAK = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2027]+")
_INITIALS = re.compile(r"(?<=\b[a-z])[./](?=[a-z]\b)")
_SPACE_BETWEEN_LETTERS = re.compile(r"(?<!\d) | (?!\d)")


class Spelling(NamedTuple):
    """The `words` of a name without its legal `form`. `key` joins them, and `whole` keeps every word."""

    words: tuple[str, ...]
    form: str
    key: str
    whole: str


@lru_cache(maxsize=2**16)
def parse(name: str) -> Spelling:
    """Reduce a name to its words.

    >>> parse("The Héron Labs, L.L.C.")[:3]
    (('heron', 'labs'), 'llc', 'heronlabs')
    >>> parse("SMITH, JOHN").key == parse("John Smith").key
    True
    """
    is_plain = name.isascii() and name.replace(" ", "").isalnum()
    written = name.lower().split() if is_plain else _words(name)
    if len(written) > 1 and written[0] in _TITLES:
        written = written[1:]
    written = [word for word in written if word != "and"] or [name]  # some names are all punctuation
    words, form = [_SHORT_FOR.get(word, word) for word in written], ""
    while len(words) > 1 and words[-1] in _FORMS:
        last = _FORMS[words.pop()]
        form = form or last
    return Spelling(tuple(words), form, joined(words), joined(written))


def _words(name: str) -> list[str]:
    """Split a name that has accents or punctuation, and put a given name before a surname."""
    text = _SILENT.sub("", unicodedata.normalize("NFKD", name.casefold())).translate(_LETTERS)
    parts = [_BREAK.sub(" ", part).split() for part in _INITIALS.sub("", text).split(",")]
    if len(parts) == 2 and _is_given_name(parts[1]) and len(parts[0]) <= 2:
        parts.reverse()
    return [word for part in parts for word in part]


def is_code(name: str) -> bool:
    """Tell a customer's or supplier's code, such as `10042` or `ALD001`, from a name."""
    return " " not in name and any(map(str.isdigit, name))


def joined(words: list[str] | tuple[str, ...]) -> str:
    """Run words together, since banks drop spaces, but keep numbers apart."""
    whole = "".join(words)
    return whole if whole.isalpha() else _SPACE_BETWEEN_LETTERS.sub("", " ".join(words))


def _is_given_name(words: list[str]) -> bool:
    return 0 < len(words) <= 2 and all(w.isalpha() and w not in _FORMS and w != "and" for w in words)
