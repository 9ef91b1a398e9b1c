"""Every decision of a run. `engagement_file` writes it in a form that an auditor can edit and pass back."""

from datetime import date, datetime
from decimal import Decimal
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, field_validator, model_validator

from ledgertrace.books.book import AccountClass
from ledgertrace.books.file_settings import FileSettings


class Period(BaseModel):
    """A stretch of days, with both ends included."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    start: date
    end: date

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError("It ends before it starts")
        return self


class Engagement(BaseModel):
    """The settings of a scan. Anything left unset is worked out from the books.

    >>> Engagement(client="Alder Foods", fiscal_year_end="6-30").fiscal_year_end
    '06-30'
    """

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    client: str = ""
    alpha: float = Field(default=0.01, gt=0, lt=1)
    seed: int = Field(default=0, ge=0)
    materiality: Decimal = Field(default=Decimal(0), ge=0)
    fiscal_year_end: str | None = None  # month and day, as in "12-31"
    baseline: Period | None = None
    own_accounts: list[str] = []
    related_parties: list[str] = []
    accounts: dict[str, AccountClass] = {}
    files: dict[str, FileSettings] = {}
    _account_names: dict[str, str] = PrivateAttr(default_factory=dict)

    @field_validator("fiscal_year_end")
    @classmethod
    def _month_and_day(cls, text: str | None) -> str | None:
        try:
            return text and datetime.strptime(f"2000-{text}", "%Y-%m-%d").strftime("%m-%d")
        except ValueError:
            raise ValueError('Write the month and then the day, like "12-31"') from None

    @property
    def account_names(self) -> dict[str, str]:
        """The names that the books give the accounts. They are comments in the file, and no setting."""
        return self._account_names

    def naming(self, account_names: dict[str, str]) -> Self:
        """Copy the settings, with these names for the accounts."""
        named = self.model_copy()
        named._account_names = account_names
        return named

    def settings(self, file: str) -> FileSettings:
        """Give the settings of one file: its own, over those under `"*"`, which stands for every file."""
        shared, own = (self.files.get(name, FileSettings()) for name in ("*", file))
        return FileSettings(
            **(shared.model_dump(exclude_defaults=True) | own.model_dump(exclude_defaults=True))
        )
