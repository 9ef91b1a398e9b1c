"""Spellings that have lost or gained something, each with the names that it could stand for."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ledgertrace.flows.spelling import Spelling, joined, parse

Fits = Iterator[tuple[str, list[str]]]
Names = dict[str, Spelling]

_SHORTEST_CUT = 8  # characters; a shorter name is likelier to be whole than cut
_CUTS_TO_SHOW_A_WIDTH = 3  # names cut in mid-word at one length, which then is a field's width
_MOST_FITS = 50
_SHORTEST_WORD = 5  # one letter turns Hall into Ball, and Chen into Chan
_LONG_ID, _RECURS = 6, 3
_LONGEST_WORDING = 3  # words
_BANK_ID = re.compile(r"(?:.*\d){3}|(?:id|ref|ppd|ccd|web|x+)$")


def without_bank_ids(names: Names, loose: Collection[str], lines: Counter[str]) -> Names:
    """Give the bank's spellings that end in reference numbers, each as the name before them."""
    known, bases = _by_key(names) if loose else {}, defaultdict(list)
    for name in loose:
        words = names[name].words
        while len(words) > 1 and _BANK_ID.match(words[-1]):
            words = words[:-1]
            if joined(words) in known:
                break
        # With no name to go by, only a long number after several words is taken for a reference.
        is_long = len(words) > 1 and len("".join(names[name].words[len(words) :])) >= _LONG_ID
        if words != names[name].words and (is_long or joined(words) in known):
            bases[words].append(name)
    found = {}
    for words, spellings in bases.items():
        # A reference changes with each payment. Several numbers that each recur are branches or tenants.
        steady = {name for name in spellings if lines[name] >= _RECURS}
        for name in spellings:
            if len(steady) < 2 or name not in steady:
                found[name] = parse(" ".join(words))
    return found


def without_bank_wording(names: Names, loose: Collection[str]) -> Names:
    """Give the bank's spellings that start with its own wording, such as `DEB`, each as the name after it.

    Words are the bank's if, in most spellings that start with them, the rest is a name in the ledger.
    """
    in_ledger = (
        sorted(spelling.whole for name, spelling in names.items() if name not in loose) if loose else []
    )

    def starts_a_name(rest: Spelling) -> bool:
        place = bisect_left(in_ledger, rest.key)
        return len(rest.key) >= _SHORTEST_WORD and "".join(in_ledger[place : place + 1]).startswith(rest.key)

    by_start = defaultdict(list)
    for name in loose if in_ledger else ():
        words = name.split()
        for length in range(1, min(len(words), _LONGEST_WORDING + 1)):
            by_start[" ".join(words[:length]).casefold()].append((name, " ".join(words[length:])))
    found: Names = {}
    for spellings in (each for each in by_start.values() if len(each) >= _RECURS):
        rests = {name: parse(rest) for name, rest in spellings}
        known = {rest.key for rest in rests.values() if starts_a_name(rest)}
        if len(known) >= _RECURS and 2 * len(known) > len({rest.key for rest in rests.values()}):
            found = rests | found
    return found


def same_words(names: Names, chosen: Collection[str]) -> Fits:
    """Find, for each chosen spelling, the names with its words, or else the other chosen ones."""
    known = (
        _by_key({name: spelling for name, spelling in names.items() if name not in chosen}) if chosen else {}
    )
    firsts: dict[str, str] = {}
    for name in chosen:
        whole, key = names[name].whole, names[name].key
        yield name, known.get(whole) or known.get(key) or [firsts.setdefault(key, name)]


def rearranged(names: Names, loose: Collection[str]) -> Fits:
    """Find the bank's `SMITH JOHN` and `SMITH J`."""
    full = defaultdict(list)
    for name, (given, family) in _people(names) if loose else ():
        for words in {(family, given), (family, given[0])} if name not in loose else ():
            full[words].append(name)
    yield from ((name, full[words]) for name, words in _people(names) if name in loose and words in full)


def with_initials(names: Names) -> Fits:
    """Find `J. Smith`."""
    full = defaultdict(list)
    for name, (given, family) in _people(names):
        if len(given) > 1:
            full[given[0], family].append(name)
    yield from ((name, full[words]) for name, words in _people(names) if words in full)


def _people(names: Names) -> Iterator[tuple[str, tuple[str, str]]]:
    for name, (words, form, key, _) in names.items():
        if len(words) == 2 and not form and key.isalpha():
            yield name, (words[0], words[1])


def truncated(names: Names, loose: Collection[str]) -> Fits:
    """Find the spellings that are the start of a longer one, the longest first."""
    ordered = sorted((spelling.whole, name) for name, spelling in names.items())
    cuts = {}
    for name, spelling in names.items():
        if len(name) < _SHORTEST_CUT or (
            spelling.form and (name not in loose or spelling.form not in ("co", "corp", "inc"))
        ):
            continue
        start = spelling.whole
        first = bisect_left(ordered, (start + "\0", ""))
        last = min(bisect_left(ordered, (start + "\U0010ffff", "")), first + _MOST_FITS)
        if longer := [other for _, other in ordered[first:last] if names[other].key != spelling.key]:
            cuts[name] = longer
    in_mid_word = {
        name
        for name, longer in cuts.items()
        if any(names[name].words[-1] not in names[other].words for other in longer) and not name[-1].isdigit()
    }
    widths = Counter(len(name) for name in in_mid_word)
    for name in sorted(cuts, key=lambda name: (-len(names[name].whole), name)):
        lost = "".join(names[other].whole[len(names[name].whole) :] for other in cuts[name])
        at_width = max(widths[len(name)], widths[len(name) + 1]) >= _CUTS_TO_SHOW_A_WIDTH
        from_ledger = name in loose and any(other not in loose for other in cuts[name])
        by_bank = name in loose and (at_width or (name in in_mid_word and len(name) >= 15))
        in_ledger = at_width and name in in_mid_word and len(name) >= 12
        if (from_ledger or by_bank or in_ledger) and not any(map(str.isdigit, lost)):
            yield name, cuts[name]


def misspelled(names: Names) -> Fits:
    """Find the names that are one slip of the keyboard from another, in a word that fewer names use."""
    by_words: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, spelling in names.items():
        by_words[spelling.words].append(name)
    uses = Counter(word for words in by_words for word in words)
    near = _near_words(uses)
    fits = defaultdict(set)
    for words, spellings in by_words.items() if near else ():
        for at, word in enumerate(words):
            for other in near.get(word, ()):
                if found := by_words.get((*words[:at], other, *words[at + 1 :])):
                    for name in spellings:
                        fits[name].update(found)
    for name in sorted(fits):
        if len(names[name].key) >= _SHORTEST_CUT:
            yield name, sorted(fits[name])


def _near_words(uses: Counter[str]) -> dict[str, set[str]]:
    """Give each word the commoner words that are one slip from it."""
    blocks = defaultdict(list)  # one slip leaves either the start or the end of a word alone
    for word in uses:
        if len(word) >= _SHORTEST_WORD - 1 and word.isalpha():
            blocks[word[:2]].append(word)
            blocks[word[0] + word[-2:]].append(word)
    near = defaultdict(set)
    for block in blocks.values():
        for word in block if len(block) > 1 else ():
            for other, _, _ in process.extract(word, block, scorer=OSA.distance, score_cutoff=1, limit=None):
                if _is_slip(word, other) and (uses[word] == 1 or uses[word] < uses[other]):
                    near[word].add(other)
    return near


def _is_slip(word: str, other: str) -> bool:
    return word != other and (max(len(word), len(other)) >= _SHORTEST_WORD or sorted(word) == sorted(other))


def _by_key(names: Names) -> dict[str, list[str]]:
    """Index the names by their words, with and without the legal form."""
    found = defaultdict(list)
    for name, spelling in names.items():
        for key in {spelling.key, spelling.whole}:
            found[key].append(name)
    return found
