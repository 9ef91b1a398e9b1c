"""The engagement file: every decision of a run, in a form that an auditor can edit and pass back."""

from datetime import date
from decimal import Decimal

from pydantic import BaseModel, ConfigDict, Field

from ledgertrace.books.book import AccountClass
from ledgertrace.books.file_settings import FileSettings


class Period(BaseModel):
    """A stretch of days, with both ends included."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    start: date
    end: date


class Engagement(BaseModel):
    """The settings of a scan. Anything left unset is worked out from the books."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    alpha: float = Field(default=0.01, gt=0, lt=1)
    seed: int = Field(default=0, ge=0)
    materiality: Decimal = Field(default=Decimal(0), ge=0)
    fiscal_year_end: str | None = None  # month and day, as in "12-31"
    baseline: Period | None = None
    own_accounts: list[str] = []
    related_parties: list[str] = []
    accounts: dict[str, AccountClass] = {}
    files: dict[str, FileSettings] = {}

    def settings(self, file: str) -> FileSettings:
        """Give the settings of one file: its own, over those under `"*"`, which stands for every file."""
        shared, own = (self.files.get(name, FileSettings()) for name in ("*", file))
        return FileSettings(
            **(shared.model_dump(exclude_defaults=True) | own.model_dump(exclude_defaults=True))
        )
