"""The settings of one run: an engagement file, with options that override it."""

from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.engagement_file import read_engagement
from ledgertrace.errors import InputError


def resolve_settings(
    engagement: Engagement | str | PathLike[str] | None,
    *,
    alpha: float | None = None,
    seed: int | None = None,
    date_order: str | None = None,
) -> Engagement:
    """Read an engagement if it is a path, and apply the options that were given."""
    if isinstance(engagement, str | PathLike):
        engagement = read_engagement(Path(engagement))
    if not isinstance(engagement := engagement or Engagement(), Engagement):
        raise InputError("engagement must be an Engagement, or the path of an engagement file.")
    settings = engagement.model_dump(exclude_unset=True)
    settings |= {key: value for key, value in {"alpha": alpha, "seed": seed}.items() if value is not None}
    if date_order:
        settings.setdefault("files", {}).setdefault("*", {})["date_order"] = date_order
    try:
        return Engagement.model_validate(settings)
    except ValidationError as error:
        mistake = error.errors()[0]
        raise InputError(f"{mistake['loc'][-1]} cannot be {mistake['input']}. {mistake['msg']}.") from None
