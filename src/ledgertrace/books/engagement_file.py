"""The engagement file as text: written so that an auditor can edit it, and read with each mistake named."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from textwrap import wrap
from typing import Any

import tomli_w
from pydantic import ValidationError

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.books.engagement import Engagement, Period
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.plain import plain
from ledgertrace.errors import InputError

FORMAT = 1

_HELP = {
    "format": "The decisions of a ledgertrace scan. Edit this file, and scan again into its folder. "
    "Whatever you delete is worked out from the books again. A line that starts with # is ignored.",
    "client": "The name to put at the head of the workpaper.",
    "alpha": "The chance, for the whole scan, that honest books give a primary finding.",
    "seed": "The same records and seed always give the same findings.",
    "materiality": "A finding for less than this amount is secondary. Write it without commas.",
    "fiscal_year_end": "The month and day on which the client's year ends.",
    "baseline": "A period that you trust, to compare the rest with.",
    "own_accounts": "The client's own bank accounts. A ledger account listed here is cash, whatever its "
    'class below. For example: ["1010", "1020"]',
    "related_parties": 'Names of related parties. For example: ["Alder Holdings", "Birch Estates"]',
    "same_party": 'Spellings to treat as one party. For example: [["Alder Ltd", "Alder Trading"]]',
    "different_parties": 'Names that look alike, to keep apart. For example: [["Birch Co", "Birch Corp"]]',
    "statements": 'The ledger account that each bank statement belongs to. For example: "12345678" = "1010"',
    "files": f"How each file is read. A kind is one of: {', '.join(Kind)}. Settings under "
    '[files."*"] apply to every file that does not have its own.',
    "accounts": f"The class of each ledger account, one of: {', '.join(AccountClass)}.",
}


def engagement_text(engagement: Engagement) -> str:
    """Write the settings as commented TOML, which `read_engagement` turns back into the same settings."""
    year_end, period = engagement.fiscal_year_end, engagement.baseline
    parts = {
        "format": f"format = {FORMAT}\n",
        "client": tomli_w.dumps({"client": engagement.client}),
        "alpha": f"alpha = {engagement.alpha!r}\n",
        "seed": f"seed = {engagement.seed}\n",
        "materiality": f"materiality = {engagement.materiality:f}\n",
        "fiscal_year_end": f'fiscal_year_end = "{year_end}"\n'
        if year_end
        else '# fiscal_year_end = "12-31"\n',
        "baseline": f"baseline = {{ start = {period.start}, end = {period.end} }}\n"
        if period
        else "# baseline = { start = 2025-01-01, end = 2025-03-31 }\n",
        "own_accounts": tomli_w.dumps({"own_accounts": engagement.own_accounts}),
        "related_parties": tomli_w.dumps({"related_parties": engagement.related_parties}),
        "same_party": tomli_w.dumps({"same_party": engagement.same_party}),
        "different_parties": tomli_w.dumps({"different_parties": engagement.different_parties}),
        "statements": tomli_w.dumps({"statements": dict(sorted(engagement.statements.items()))}),
        "files": "\n".join(
            tomli_w.dumps({"files": {name: settings.model_dump(mode="json", exclude_defaults=True)}})
            for name, settings in sorted(engagement.files.items())
        ),
        "accounts": "[accounts]\n"
        + "".join(_account_line(engagement, a) for a in sorted(engagement.accounts)),
    }
    return "\n".join("".join(f"# {line}\n" for line in wrap(_HELP[key], 100)) + parts[key] for key in parts)


def _account_line(engagement: Engagement, account: str) -> str:
    name = engagement.account_names.get(account, account)
    remark = f"  # {plain(name)}" if name != account else ""
    return f"{tomli_w.dumps({account: engagement.accounts[account].value}).rstrip()}{remark}\n"


def read_engagement(path: Path) -> Engagement:
    """Read an engagement file. Names of files and accounts are checked later, against the books."""
    try:
        data = tomllib.loads(text := path.read_text(encoding="utf-8-sig"), parse_float=Decimal)
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Check its name and folder.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again, with UTF-8 as its encoding.") from None
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1] if found else text.rstrip().rpartition("\n")[2]
        raise InputError(
            f"{path}: `{plain(line.strip()[:100])}` cannot be read: {error}. Put text in straight double "
            "quotes, write numbers without commas and dates like 2025-12-31, and give each key once."
        ) from None
    if (version := data.pop("format", FORMAT)) != FORMAT:
        raise InputError(
            f"{path}: format is {version}, but this version of ledgertrace reads format {FORMAT}. "
            "Upgrade ledgertrace, or scan again for a new engagement file."
        )
    try:
        return Engagement.model_validate(data)
    except ValidationError as error:
        raise InputError(
            " ".join(f"{path}: {_describe_mistake(detail)}" for detail in error.errors()[:10])
        ) from None


def _describe_mistake(error: Mapping[str, Any]) -> str:
    place = [part for part in error["loc"] if isinstance(part, str)]
    key, given = key_name(*place), plain(str(error["input"])[:60])
    if error["type"] == "extra_forbidden":
        sections = {"files": FileSettings.model_fields, "baseline": Period.model_fields} if place[1:] else {}
        return f"{key} is not a setting. {_advice(place, sections.get(place[0], Engagement.model_fields))}"
    if error["type"] == "missing":
        return f"{key} is missing. Add it."
    if error["type"] in ("enum", "literal_error"):
        choices = re.findall(r"'([^']+)'", error["ctx"]["expected"])
        return f'{key} cannot be "{given}". {_advice([*place, given], choices)}'
    if error["type"].startswith("date"):
        return f'{key} cannot be "{given}". Write a date like 2025-12-31.'
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    return (
        f"{key} is wrong. {reason}."
        if isinstance(error["input"], dict)
        else f'{key} cannot be "{given}". {reason}.'
    )


def _advice(place: list[str], choices: Iterable[str]) -> str:
    # A key typed at the end of the file falls under the last [section] heading.
    if misplaced := [part for part in place[1:] if part in Engagement.model_fields]:
        return f"Move {misplaced[0]} above the first [section] heading."
    return suggestion(place[-1], choices) or f"Use one of: {', '.join(choices)}."


def suggestion(given: str, choices: Iterable[str]) -> str:
    """Ask whether the nearest choice was meant, if any is near."""
    spelled = {choice.casefold(): choice for choice in sorted(choices)}
    near = get_close_matches(given.casefold(), spelled, n=1)
    return f'Did you mean "{plain(spelled[near[0]])}"?' if near else ""


def key_name(*parts: str) -> str:
    """Write a key as it stands in the file, as in `files."gl.csv".kind`."""
    return ".".join(part if re.fullmatch(r"[\w-]+", part, re.ASCII) else f'"{plain(part)}"' for part in parts)
