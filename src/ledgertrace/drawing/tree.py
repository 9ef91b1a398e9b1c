"""A context tree as an indented outline, with a bar for what follows each context."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from ledgertrace.drawing.canvas import MARGIN, TITLE_HEIGHT, label, picture, text_width

ROW, INDENT, BAR = 20, 20, 100
ROOT = "any past"
HEADINGS = ("Each indent is one step earlier", "Most often next")


class Branch(NamedTuple):
    """After `context` (most recent state first), `follows` came in a `share` of `total` cases."""

    context: Sequence[str]
    follows: str
    share: float
    total: int


def context_tree(branches: Iterable[Branch], title: str = "Contexts") -> Markup:
    """Draw contexts under their parents. A parent that is not given is drawn without figures."""
    given = {tuple(branch.context): branch for branch in branches}
    children: dict[tuple[str, ...], list[tuple[str, ...]]] = {(): []}
    for path in (context[:length] for context in given for length in range(1, len(context) + 1)):
        if path not in children:
            children[path] = []
            children[path[:-1]].append(path)

    rows: list[dict[str, Any]] = []
    pending: list[tuple[tuple[str, ...], int | None]] = [((), None)]
    while pending:
        path, parent_y = pending.pop()
        x, y = MARGIN + 4 + INDENT * len(path), TITLE_HEIGHT + ROW * (len(rows) + 1) + ROW // 2
        name = label(path[-1] if path else ROOT)
        rows.append({"x": x, "y": y, "parent_y": parent_y, "name": name, "facts": _facts(given.get(path))})
        pending += [(child, y) for child in reversed(children[path])]

    bars = 14 + max(
        MARGIN + text_width(HEADINGS[0]), *(r["x"] + 8 + text_width(r["name"].short) for r in rows)
    )
    notes = (row["facts"]["text"] + row["facts"]["follows"].short for row in rows if row["facts"])
    width, height = bars + BAR + 16 + text_width(*notes) + MARGIN, rows[-1]["y"] + ROW
    layout = {"bars": bars, "bar": BAR, "indent": INDENT, "top": TITLE_HEIGHT + ROW // 2}
    return picture("context_tree.svg", title, width, height, rows=rows, headings=HEADINGS, **layout)


def _facts(branch: Branch | None) -> dict[str, Any] | None:
    if branch is None:
        return None
    text = f"{branch.share:.0%} of {branch.total:,}"
    return {"follows": label(branch.follows), "length": round(BAR * branch.share, 1), "text": text}
