"""One module for each kind of book: the roles of its columns, and the stages that make its records."""

from ledgertrace.books.tables.kinds import (
    ageing,
    bank,
    chart,
    events,
    journal,
    payables,
    receivables,
    series,
    trial_balance,
)

READERS = {
    module.SPECIFICATION.kind: module.READER
    for module in (journal, receivables, payables, bank, ageing, trial_balance, chart, series, events)
}
