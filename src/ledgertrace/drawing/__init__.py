"""Small self-contained SVG pictures of plain labels and numbers. Labels are always escaped."""

from ledgertrace.drawing.canvas import side_by_side, table
from ledgertrace.drawing.charts import bar_chart, line_chart
from ledgertrace.drawing.heat import heat_map
from ledgertrace.drawing.scores import score_chart
from ledgertrace.drawing.tree import Branch, context_tree

__all__ = [
    "Branch",
    "bar_chart",
    "context_tree",
    "heat_map",
    "line_chart",
    "score_chart",
    "side_by_side",
    "table",
]
