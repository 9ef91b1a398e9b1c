"""Signs that part of a table is missing: page numbers, and the last row that a spreadsheet can hold."""

import re

import polars as pl

from ledgertrace.books.completeness.report import examples
from ledgertrace.books.tables.rows import Rows

# The rows of a sheet in Excel, and in its versions up to 2003.
SHEET_ROWS = (1_048_576, 65_536)

_PAGE = re.compile(
    r"(?i)\b(?:page|seite|p[aá]gina)\W{1,3}(\d{1,4})\b(?: ?(?:of|von|de|sur|van|/) ?(\d{1,4}))?"
)


def check_pages(rows: Rows) -> Rows:
    """Report a sheet that is exactly full, and page numbers that are missing."""
    for sheet, last in rows.frame.group_by("sheet", maintain_order=True).agg(pl.max("line")).iter_rows():
        # A full sheet is whole if the table goes on in the next.
        if last in SHEET_ROWS and sheet == rows.tables[-1].grid.sheet:
            detail = (
                f"The table ends on row {last:,}, the last that a spreadsheet holds, so it has probably been "
                "cut off. Ask for it as CSV, straight from the system."
            )
            rows = rows.with_file_check("End of file", detail, "gap")
    is_mark = pl.col("reason").is_not_null() & rows.matches("label", r"page|seite|p[aá]gina")
    labels = rows.frame.select(pl.col("label").filter(is_mark).unique()).to_series().to_list()
    titles = [title for table in rows.tables for title in table.titles]
    marks = [found for text in (*titles, *labels) if (found := _PAGE.search(text))]
    pages = {int(found[1]) for found in marks}
    last = max((int(found[2] or found[1]) for found in marks), default=0)
    # A report that is saved as one long sheet keeps only its last page's footer.
    if len(labels) == len(marks) == 1 and marks[0][1] == marks[0][2] and rows.frame.height > last:
        return rows
    # Some reports do not number their first page.
    if missing := sorted(set(range(1 if any(found[2] for found in marks) else 2, last + 1)) - pages):
        return rows.with_file_check(
            "Pages", f"Pages that are missing, by the report's own numbering: {examples(missing)}.", "gap"
        )
    return rows
