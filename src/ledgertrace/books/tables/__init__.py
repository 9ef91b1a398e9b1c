"""Tables (delimited text, workbooks, HTML and data frames) to typed records.

`read_tables` is the entry point: give it every table of a scan at once, because SAP's header and line files
are read together. It returns one `Reading` for each file and kind, in the order given; that of an SAP header
file counts its documents and holds no records. `read_table` reads a single table. Both raise `InputError`.

In a `Reading`, `entry_id` is unique within the file, and `account_class` is null unless the file states it.
`Source.records` counts rows, so an invoice listing or a wide series has more records than that.

The stages, which `reading` runs: `grids` gives sheets of text cells; `table` finds the header; `formats`
chooses the kind and the columns, helped by `words`, `rules` and `roles`; `loading` and `styles` convert the
cells; `sifting` sets aside what is not a record; and `kinds` builds the records.
"""

from ledgertrace.books.tables.reading import read_table, read_tables

__all__ = ["read_table", "read_tables"]
