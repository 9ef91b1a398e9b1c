"""Ready-coded events and series of figures, as sequences."""

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.encoding.encoded import Encoded
from ledgertrace.errors import InputError
from ledgertrace.flows.codes import name_codes
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.flows.series import persistence, series_table
from ledgertrace.models.arrays import Floats

UNNAMED = "(no entity)"
BANDS = ("very low", "low", "middling", "high", "very high")
# A series that keeps this much of its last figure is a level, and its changes are what could repeat.
_LEVEL_PERSISTENCE = 0.7


@view
def coded_events(ledger: Ledger) -> Encoded:
    """Give each entity's events in order. Where they have both, steps say what came first within a day."""
    records = ledger.records(Kind.EVENTS).drop_nulls("state")
    clocks = [name for name in ("date", "step") if not records[name].has_nulls()]
    if not clocks:
        raise InputError("Some events have no step and some no date, so they cannot be put in order.")
    (state, states), (party, names) = name_codes(records["state"]), name_codes(records["party"])
    time = (pl.struct(clocks) if len(clocks) > 1 else pl.col(clocks[0])).rank("dense").cast(pl.Int32)
    steps = records.select("id", *clocks, time=time, owner=party + 1, state=state, amount=0)
    # Ids follow the file's order here, so events are told apart by their place in a sort by content.
    steps = steps.sort("owner", "time", "state").with_row_index("identity")
    order = "their steps" if "step" in clocks else "date, and in a random order within a day"
    description = f"A state is an event as the file codes it. Each entity's events are in order of {order}."
    return Encoded.of(ledger, steps, [UNNAMED, *names], states, description)


@view
def series_moves(ledger: Ledger) -> Floats:
    """Give what could repeat in each row of `series_table`: the figures, or the changes of a level."""
    values = series_table(ledger).values
    is_positive = ~(values <= 0).any(axis=1, keepdims=True)
    scaled = np.where(is_positive, np.log(np.where(values <= 0, 1, values)), values)
    changes = np.diff(scaled, axis=1, prepend=np.nan)
    return np.where((persistence(values) >= _LEVEL_PERSISTENCE)[:, None], changes, values)


@view
def series_bands(ledger: Ledger) -> Encoded:
    """Give each series as the fifths into which its moves fall."""
    table, moves = series_table(ledger), series_moves(ledger)
    known = ~np.isnan(moves)
    columns = {"owner": np.nonzero(known)[0], "id": table.ids[known], "date": table.days[known]}
    place = (pl.col("move").rank() - 0.5) / pl.len()
    steps = pl.DataFrame(columns | {"move": moves[known]}).with_columns(
        pl.col("date").cast(pl.Date), state=(place.over("owner") * len(BANDS)).cast(pl.Int32), amount=0
    )
    description = (
        "A state is the fifth of its own series into which a figure falls, in order of date. For a balance "
        "or a price, the change from the period before is ranked."
    )
    return Encoded.of(ledger, steps, table.names, BANDS, description)
