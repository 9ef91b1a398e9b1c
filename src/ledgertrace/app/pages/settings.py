"""Change the engagement file. A form sends only what was changed, with what it showed before."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError
from starlette.responses import Response

from ledgertrace.app.visit import Visit
from ledgertrace.app.workspace import Workspace
from ledgertrace.books.engagement import Engagement
from ledgertrace.errors import InputError
from ledgertrace.review.choices import Choices, as_engagement, flattened
from ledgertrace.review.record import writing
from ledgertrace.wording import MONTHS
from ledgertrace.workpaper.folder.settings import chosen_settings, save_settings

_LISTS = ("own_accounts", "related_parties")
_IN_THOUSANDS = re.compile(r"\d{1,3}([, ]\d{3})+(\.\d*)?")
_LABELS = {"alpha": "The false-alarm rate", "fiscal_year_end": "The year end"}


class Setting(BaseModel):
    """One setting, by its path in the engagement file. A `value` of None leaves it to the scan."""

    path: tuple[str, ...] = Field(min_length=1, max_length=4)
    value: str | dict[str, str] | None
    seen: Any = None


class SettingsForm(BaseModel):
    """The settings that were changed in one form."""

    changes: list[Setting]


class NameDecision(BaseModel):
    """That some spellings are one party, or are not, or that this is left to the scan again."""

    decision: Literal["same_party", "different_parties", "undo"]
    names: list[str]


def show(visit: Visit) -> Response:
    """Show materiality, the year end, the baseline, related parties and the rest."""
    preview = None
    with suppress(InputError):
        preview = visit.workspace.preview(visit.record)
    return visit.render("settings", chosen=flattened(visit.settings), preview=preview, months=MONTHS)


def change(workspace: Workspace, form: SettingsForm, _: str) -> dict[str, Any]:
    """Apply the changes, unless someone else has changed one of the same settings meanwhile."""

    def apply(chosen: Choices) -> None:
        for setting in form.changes:
            if chosen.get(setting.path) != setting.seen:
                raise InputError(
                    f"{_label(setting.path)} was changed elsewhere since this page was shown. Nothing was "
                    "saved. Reload the page to see it."
                )
            chosen.pop(setting.path, None)
            if (value := _as_stored(setting)) is not None:
                chosen[setting.path] = value

    now = flattened(_edit(workspace, apply))
    return {"stored": [now.get(setting.path) for setting in form.changes]}


def decide_names(workspace: Workspace, form: NameDecision, _: str) -> dict[str, Any]:
    """Join or part some spellings. The decision replaces any that it contradicts."""
    names = list(dict.fromkeys(name.strip() for name in form.names if name.strip()))
    if len(names) < 2:
        raise InputError("Give two different names.")

    def apply(chosen: Choices) -> None:
        for key in ("same_party", "different_parties"):
            groups = [group for group in chosen.get((key,), []) if set(group) != set(names)]
            if form.decision not in (key, "undo"):
                groups = [group for group in groups if len(set(group) & set(names)) < 2]
            chosen[key,] = [*groups, names] if key == form.decision else groups

    _edit(workspace, apply)
    return {}


def _edit(workspace: Workspace, apply: Callable[[Choices], None]) -> Engagement:
    with writing(workspace.folder) as record:
        apply(chosen := flattened(chosen_settings(record, workspace.folder)))
        try:
            settings = as_engagement(chosen)
        except ValidationError as error:
            mistake = error.errors()[0]
            reason = mistake["msg"].removeprefix("Value error, ").replace("Input should", "It should")
            raise InputError(f"{_label(mistake['loc'])} cannot be saved. {reason}.") from None
        except TypeError:
            raise InputError("That is not a setting. Reload the page.") from None
        save_settings(record, workspace.folder, settings)
    return settings


def _as_stored(setting: Setting) -> object:
    value, key = setting.value, setting.path[0]
    if isinstance(value, dict):
        if any(value.values()) and not all(value.values()):
            raise InputError(f"{_label(setting.path)} needs both of its parts.")
        if not any(value.values()):
            return None
        return f"{value.get('month')}-{value.get('day')}" if key == "fiscal_year_end" else value
    if value is None or "columns" in setting.path[2:3]:  # A blank column says that the file has none.
        return value
    if key in _LISTS:
        return list(dict.fromkeys(filter(None, map(str.strip, value.splitlines()))))
    value = value.strip()
    return (
        re.sub("[, ]", "", value)
        if key == "materiality" and _IN_THOUSANDS.fullmatch(value)
        else value or None
    )


def _label(path: tuple[object, ...]) -> str:
    key = str(path[0] if len(path) < 3 else path[2]) if path else "The setting"
    return _LABELS.get(key, key.replace("_", " ").capitalize())
