"""The settings that a folder keeps: those that the auditor chose, as against those that a scan guessed.

`engagement.toml` shows both. A guess must not bind the next scan, whose files may be laid out differently,
so the record holds the choices, with a copy of what the file said when it was written. Whatever differs
from that copy is a new choice.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ledgertrace.books.engagement import Engagement
from ledgertrace.review.record import Record

# Each setting under its path in the file, as in ("accounts", "1450").
Choices = dict[tuple[str, ...], Any]


def flattened(engagement: Engagement) -> Choices:
    """List the settings that differ from the defaults."""
    return dict(_leaves(engagement.model_dump(mode="json", exclude_defaults=True)))


def as_engagement(choices: Choices) -> Engagement:
    """Turn a list of settings back into an engagement."""
    nested: dict[str, Any] = {}
    for (*sections, key), value in choices.items():
        table = nested
        for section in sections:
            table = table.setdefault(section, {})
        table[key] = value
    return Engagement.model_validate(nested)


def standing(record: Record, on_file: Engagement | None) -> Choices:
    """Give the choices, with any edits to the folder's file. Deleting the file forgets them all."""
    if on_file is None:
        return {}
    now, written = flattened(on_file), stored(record, "settings written")
    kept = {
        path: value for path, value in stored(record, "choices").items() if path in now or path not in written
    }
    return kept | {path: value for path, value in now.items() if written.get(path) != value}


def chosen_among(record: Record, given: Engagement, before: Choices, files: Collection[str]) -> Choices:
    """Pick the auditor's choices out of a scan's settings, leaving out the last scan's own guesses."""
    guessed = {
        path: value for path, value in stored(record, "settings written").items() if path not in before
    }
    settings = flattened(given)
    # A setting under "*" is kept for these files by name, so that it does not bind files added later.
    for path in [path for path in settings if path[:2] == ("files", "*")]:
        value = settings.pop(path)
        settings = {("files", name, *path[2:]): value for name in files} | settings
    return {path: value for path, value in settings.items() if guessed.get(path) != value}


def keep(record: Record, choices: Choices, written: Engagement) -> None:
    """Store the choices, and what the folder's file now says."""
    record.set_fact("choices", list(choices.items()))
    record.set_fact("settings written", list(flattened(written).items()))


def stored(record: Record, name: str) -> Choices:
    """Give a list of settings that the record holds."""
    return {tuple(path): value for path, value in record.fact(name) or []}


def _leaves(table: Mapping[str, Any], *path: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in table.items():
        # The two ends of the baseline are one setting.
        if isinstance(value, dict) and (*path, key) != ("baseline",):
            yield from _leaves(value, *path, key)
        else:
            yield (*path, key), value
