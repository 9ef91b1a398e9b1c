"""Bank and card statements as PDFs with a text layer, read with no template for any bank.

`lines` gives the words, `cells` finds dates and amounts, `listing` finds rows and stated figures, `parts`
tells statements apart, and `proof` accepts only a reading that reproduces the stated figures.
"""

import re
from pathlib import Path

from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.structured.statements import BankFile

SIGNATURE = re.compile(r"\A\s{0,1024}%PDF-")


def read(path: Path, settings: FileSettings) -> BankFile:
    """Read a PDF. The reader is imported only now, as most scans have none."""
    from ledgertrace.books.pdf import reading

    return reading.read(path, settings)
