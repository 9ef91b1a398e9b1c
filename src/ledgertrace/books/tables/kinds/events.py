"""Events: a ready-coded state in each row."""

import polars as pl

from ledgertrace.books.tables.rows import Rows

SECONDS_A_DAY = 86_400


def build(rows: Rows) -> None:
    """Give each event a step, unless its date alone orders it."""
    if rows.has("step"):
        step = pl.col("step")
        rows.refuse(step.is_null(), "step", "is not a step", "Number every event, or give each a date.")
        rows.set(step=step if rows.frame.select((step == step.floor()).all()).item() else step.rank("dense"))
    elif not rows.has("date"):  # then the file is the sequence
        rows.set(step=pl.int_range(1, pl.len() + 1))
    elif rows.frame["time"].count():
        time = pl.col("time").str.extract_groups(r"(?i)(\d+):(\d+)(?::(\d+(?:\.\d+)?))?\s*([ap]m)?").struct
        hours, minutes, seconds = (time[i].cast(pl.Float64).fill_null(0) for i in range(3))
        half = time[3].str.to_lowercase()
        hours = pl.when(half.is_null()).then(hours).otherwise(hours % 12 + 12 * (half == "pm"))
        moment = pl.col("date").cast(pl.Int64) * SECONDS_A_DAY + hours * 3600 + minutes * 60 + seconds
        rows.set(step=moment.rank("dense"))
