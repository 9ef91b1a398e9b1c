"""A folder keeps its settings: the next scan into it follows them without being told."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.engagement_file import engagement_text, key_name, read_engagement
from ledgertrace.books.settings import resolve_settings
from ledgertrace.errors import InputError
from ledgertrace.review import choices
from ledgertrace.review.choices import Choices, flattened
from ledgertrace.review.record import Record, reading
from ledgertrace.workpaper.folder.ownership import ENGAGEMENT, digest, earlier_name
from ledgertrace.workpaper.folder.replace import existing, replace_files


@dataclass(frozen=True)
class Instructions:
    """What a scan is told, before it fills in its guesses.

    `given` is what the caller passed, and `settings` is that laid over the folder's own. An engagement that
    was passed `is_whole`: it takes the place of the folder's settings, and every name in it must exist.
    """

    given: Engagement = field(default_factory=Engagement)
    settings: Engagement = field(default_factory=Engagement)
    is_whole: bool = False


def instructions(
    engagement: Engagement | str | PathLike[str] | None, folder: str | PathLike[str] | None, **options: Any
) -> Instructions:
    """Work out a scan's settings: its options, over an engagement or else over the folder's own settings."""
    given = resolve_settings(engagement, **options)
    if engagement is not None or folder is None:
        return Instructions(given, given, engagement is not None)
    return Instructions(
        given, choices.as_engagement(_with_overrides(flattened(folder_settings(Path(folder))), given))
    )


def folder_settings(folder: Path) -> Engagement:
    """Give what the auditor has chosen for a folder, with any edits to its `engagement.toml`."""
    with reading(folder) as record:
        return chosen_settings(record, folder)


def chosen_settings(record: Record, folder: Path) -> Engagement:
    """Do as `folder_settings`, within a transaction."""
    path = folder / ENGAGEMENT
    return choices.as_engagement(choices.standing(record, read_engagement(path) if path.is_file() else None))


def save_settings(record: Record, folder: Path, settings: Engagement) -> None:
    """Make these the folder's settings for the next scan. A file edited by hand is kept under `earlier/`."""
    chosen, used = flattened(settings), choices.stored(record, "scan used")
    scanned_with = choices.stored(record, "scanned with")
    # The file shows the last scan's guesses beside the choices. If the choices are that scan's too, it shows
    # exactly the settings that the scan used, so that `verify` still agrees.
    guesses = {path: value for path, value in used.items() if path not in scanned_with}
    shown = choices.as_engagement(used if used and chosen == scanned_with else guesses | chosen)
    old, new = existing(folder / ENGAGEMENT), engagement_text(shown).encode()
    written = record.fact("files", {})
    copy = (
        {earlier_name(folder, ENGAGEMENT, old): old} if old and written.get(ENGAGEMENT) != digest(old) else {}
    )
    choices.keep(record, chosen, shown)
    record.set_fact("files", written | {ENGAGEMENT: digest(new)})
    replace_files(folder, {**copy, ENGAGEMENT: new})


def keep_settings(record: Record, folder: Path, requested: Instructions, used: Engagement) -> list[str]:
    """Store the choices behind a scan, and name any of the folder's own that it did not follow."""
    try:
        before = flattened(chosen_settings(record, folder))
    except InputError:
        before = {}
    chosen = choices.chosen_among(record, requested.given, before, used.files)
    expected = _with_overrides(before, requested.given)
    if not requested.is_whole:
        chosen = {path: value for path, value in expected.items() if path in before} | chosen
    choices.keep(record, chosen, used)
    # The folder's settings may have been changed while the scan ran, or never have been shown to it.
    is_current = requested.is_whole or expected == flattened(requested.settings)
    record.set_fact("scanned with", list(chosen.items()) if is_current else None)
    record.set_fact("scan used", list((followed := flattened(used)).items()))
    return [
        key_name(*path) for path in before if path in expected and _is_unused(path, expected[path], followed)
    ]


def settings_changed(record: Record, folder: Path) -> bool:
    """Tell whether the folder's settings are no longer those of its last scan."""
    now = flattened(chosen_settings(record, folder))
    return record.fact("scanned with") is None or choices.stored(record, "scanned with") != now


def _with_overrides(kept: Choices, given: Engagement) -> Choices:
    """Let what was given replace what was kept, even where it is a default, such as seed 0."""
    new = flattened(given)
    for_every_file = {path[2:] for path in new if path[:2] == ("files", "*")}

    def is_replaced(path: tuple[str, ...]) -> bool:
        return (
            path[2:] in for_every_file
            if path[0] == "files"
            else path[0] in given.model_fields_set and not path[1:]
        )

    return {path: value for path, value in kept.items() if not is_replaced(path)} | new


def _is_unused(path: tuple[str, ...], value: object, followed: Choices) -> bool:
    if path[0] == "files" and not any(other[:2] == path[:2] for other in followed):
        return False  # It waits for a file that this scan did not read.
    if isinstance(value, list):  # The scan adds the books' own spellings to a list of names.
        return not all(name in followed.get(path, []) for name in value)
    return bool(followed.get(path, "") != value)
