"""Files that are not tables: tell each one's format by its content, and read those that belong together."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ledgertrace.books import pdf
from ledgertrace.books.book import Kind
from ledgertrace.books.date_orders import Dating, read_alike
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.engagement_file import key_name
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.question import OpenQuestionError
from ledgertrace.books.source import Reading
from ledgertrace.books.structured import FORMATS
from ledgertrace.books.structured.fields import DamageError, DateOrderError
from ledgertrace.books.structured.ledgers import LedgerFile, ledger_reading
from ledgertrace.books.structured.revisions import apply_revisions
from ledgertrace.books.structured.statements import BankFile, bank_reading
from ledgertrace.books.structured.unread import refuse_by_name
from ledgertrace.errors import InputError

# Enough to get past a bank's envelope or an XML file's opening comments.
HEAD_BYTES = 8192


def read_own_syntaxes(paths: Mapping[str, Path], engagement: Engagement) -> list[Reading]:
    """Read those of some named files that have a syntax of their own. The others are left as tables."""
    banks: dict[str, BankFile] = {}
    ledgers: dict[str, LedgerFile] = {}

    def read(name: str, settings: FileSettings) -> BankFile | LedgerFile | None:
        with _naming_the_file(name):
            return _read(paths[name], settings)

    for name, file in read_alike({name: engagement.settings(name) for name in paths}, read, _dating).items():
        settings = engagement.settings(name)
        if isinstance(file, BankFile):
            _check_kind(name, file.format, Kind.BANK, settings)
            banks[name] = file
            for statement in file.statements:
                statement.account = statement.account or settings.account or None
        elif file:
            _check_kind(name, file.format, Kind.JOURNAL, settings)
            ledgers[name] = file
    apply_revisions(banks)
    readings: list[Reading] = [bank_reading(name, file) for name, file in banks.items()]
    for name, ledger in ledgers.items():
        with _naming_the_file(name):
            readings.append(ledger_reading(name, ledger, ledgers))
    return readings


def _read(path: Path, settings: FileSettings) -> BankFile | LedgerFile | None:
    with path.open("rb") as file:
        start = file.read(HEAD_BYTES)
    # Signatures are ASCII, so dropping all else finds them in UTF-16 and after a byte-order mark.
    head = start.replace(b"\0", b"").decode("ascii", errors="ignore")
    for module in (pdf, *FORMATS):
        if module.SIGNATURE.search(head):
            found: BankFile | LedgerFile = module.read(path, settings)
            return found
    refuse_by_name(start, head)
    return None


def _dating(file: BankFile | LedgerFile | None) -> Dating:
    if not isinstance(file, BankFile):  # a ledger has dates enough to show their order
        return Dating(None, None, [])
    days = [movement.date for statement in file.statements for movement in statement.movements]
    return Dating(file.format, file.date_order, days)


@contextmanager
def _naming_the_file(name: str) -> Iterator[None]:
    """Put the file's name to a reader's refusal."""
    try:
        yield
    except DateOrderError as error:
        message = f"{name}: {error.cause}. Give --date-order, or set {key_name('files', name, 'date_order')}."
        raise OpenQuestionError(message, name, ("date_order",), error.orders) from None
    except DamageError as error:
        where = f"{name}, line {error.line}" if error.line else name
        raise InputError(f"{where}: {error.cause}. {error.remedy}") from None


def _check_kind(name: str, format_name: str, kind: Kind, settings: FileSettings) -> None:
    if settings.kind not in (None, kind):
        raise InputError(
            f'{key_name("files", name, "kind")} is "{settings.kind}", but every '
            f'{format_name} file has the kind "{kind}". Delete the setting.'
        )
