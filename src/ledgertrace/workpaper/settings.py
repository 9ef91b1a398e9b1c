"""A folder keeps its settings: the next scan into it follows them without being told."""

from pathlib import Path

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.engagement_file import engagement_text, key_name, read_engagement
from ledgertrace.errors import InputError
from ledgertrace.review import choices
from ledgertrace.review.record import Record, reading
from ledgertrace.workpaper.ownership import ENGAGEMENT, digest, earlier_name
from ledgertrace.workpaper.replace import existing, replace_files


def folder_settings(folder: Path) -> Engagement:
    """Give what the auditor has chosen for a folder, with any edits to its `engagement.toml`."""
    with reading(folder) as record:
        return chosen_settings(record, folder)


def with_folder_settings(folder: Path, options: Engagement) -> Engagement:
    """Lay the options of one scan over what the auditor has chosen for its folder."""
    given = choices.flattened(options)
    for_every_file = {path[2:] for path in given if path[:2] == ("files", "*")}
    kept = {
        path: value
        for path, value in choices.flattened(folder_settings(folder)).items()
        if not (path[2:] in for_every_file if path[0] == "files" else path[0] in options.model_fields_set)
    }
    return choices.as_engagement(kept | given)


def chosen_settings(record: Record, folder: Path) -> Engagement:
    """Do as `folder_settings`, within a transaction."""
    path = folder / ENGAGEMENT
    return choices.as_engagement(choices.standing(record, read_engagement(path) if path.is_file() else None))


def save_settings(record: Record, folder: Path, settings: Engagement) -> None:
    """Make these the folder's settings, for the next scan. A file edited by hand is kept under `earlier/`."""
    old, new, written = (
        existing(folder / ENGAGEMENT),
        engagement_text(settings).encode(),
        record.fact("files", {}),
    )
    is_edited = old is not None and written.get(ENGAGEMENT) != digest(old)
    copy = {earlier_name(folder, ENGAGEMENT, old): old} if old and is_edited else {}
    choices.keep(record, choices.flattened(settings), settings)
    record.set_fact("files", written | {ENGAGEMENT: digest(new)})
    replace_files(folder, {**copy, ENGAGEMENT: new})


def keep_settings(
    record: Record, folder: Path, given: Engagement, used: Engagement, *, is_whole: bool
) -> list[str]:
    """Store the choices behind a scan, and name any of the folder's own that it did not follow.

    Where `given` `is_whole`, as an engagement file is, it takes the place of the folder's choices.
    Otherwise it adds to them.
    """
    try:
        before = choices.flattened(chosen_settings(record, folder))
    except InputError:
        before = {}
    chosen = choices.chosen_for(record, given, before, used.files)
    if not is_whole:
        # A scan that was told to use a default, such as seed 0, has undone the choice of anything else.
        told = {name for name in given.model_fields_set if not isinstance(getattr(given, name), dict)}
        chosen = {path: value for path, value in before.items() if path[0] not in told} | chosen
    choices.keep(record, chosen, used)
    followed, told_now = choices.flattened(used), choices.flattened(given)
    unused = [path for path, value in (before | chosen).items() if _is_unused(path, value, followed)]
    # An option or an engagement file that says otherwise has been heard, and needs no warning.
    missed = [path for path in unused if not (path in followed and path in told_now)]
    missed = [path for path in missed if len(path) > 1 or path[0] not in given.model_fields_set]
    is_current = not any(path in chosen and (path in followed or path[0] != "accounts") for path in missed)
    record.set_fact("scanned with", sorted(chosen.items()) if is_current else None)
    return [key_name(*path) for path in missed]


def settings_changed(record: Record, folder: Path) -> bool:
    """Tell whether the folder's settings are no longer those of its last scan."""
    scanned_with = record.fact("scanned with")
    now = choices.flattened(chosen_settings(record, folder))
    return scanned_with is None or {tuple(path): value for path, value in scanned_with} != now


def _is_unused(path: tuple[str, ...], value: object, followed: choices.Choices) -> bool:
    if path[0] == "files" and not any(other[:2] == path[:2] for other in followed):
        return False  # It waits for a file that this scan did not read.
    if isinstance(value, list):  # The scan adds the books' own spellings to a list of names.
        return not all(name in followed.get(path, []) for name in value)
    return followed.get(path, "") != value
