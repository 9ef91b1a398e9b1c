"""Client text, made safe to show."""

import re

# Control characters, line separators, marks that reverse the direction of text, and halves of characters.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    r"""Spell out whatever a terminal would obey instead of show, as in `\x1b`.

    Rich would still read square brackets as markup: give it the result as `rich.text.Text`.
    """
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
