"""The decisions about one file that an auditor can make in place of the reader."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from ledgertrace.books.book import Kind


class FileSettings(BaseModel):
    """Anything left unset is worked out from the file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Kind | None = None
    columns: dict[str, str] = {}
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    number_style: Literal["decimal-point", "decimal-comma"] | None = None
    currency: str | None = None
