"""Tables (delimited text, workbooks, HTML and data frames) to typed records.

`read_tables` is the entry point: give it every table of a scan at once, because SAP's header and line files
are read together. It returns one `Reading` for each file and kind, in the order given; that of an SAP header
file counts its documents and holds no records. `read_table` reads a single table. Both raise `InputError`.

In a `Reading`, `entry_id` is unique within the file, and `account_class` is null unless the file states it.
`Source.records` counts rows, so an invoice listing or a wide series has more records than that.

`ROLES` lists the roles that columns can play in each kind of book.

`reading` runs these steps in order:

1. `grids` gives sheets of text cells, and `table` finds the header.
2. `formats` chooses the kind of book and, with `columns`, the role of each column.
3. `loading` converts the cells into `Rows`.
4. The `stages` that the kind lists in `kinds` set aside what is not a record, and build the records. Each
   stage takes `Rows` and gives new ones.
"""

from ledgertrace.books.tables.kinds import READERS
from ledgertrace.books.tables.reading import read_table, read_tables

ROLES = {kind: tuple(reader.specification.roles) for kind, reader in READERS.items()}

__all__ = ["ROLES", "read_table", "read_tables"]
