import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from ledgertrace.errors import InputError
from ledgertrace.models import Sequences

FRAME = {"entity": ["B", "A", "A", "B", "A"], "step": [2, 10, 9, 1, 11], "state": list("xyzzx")}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ([4000, 1000, 4000], [[4000, 1000, 4000]]),
        (np.array([3, 1, 3], dtype=np.uint8), [[3, 1, 3]]),
        (np.array([-5, 2**40]), [[-5, 2**40]]),
        (np.array([[0, 1], [2, 0]]), [[0, 1], [2, 0]]),
        (np.array(["up", "down"]), [["up", "down"]]),
        (np.array([True, False]), [[True, False]]),
        ([np.array([1]), np.array([], dtype=int), np.array([2, 1])], [[1], [], [2, 1]]),
        ([[1, "a"], ("a",)], [[1, "a"], ["a"]]),
        ([[("a", 1), ("b", 2)]], [[("a", 1), ("b", 2)]]),
        ({"A": "xy", "B": ["y"]}, [["x", "y"], ["y"]]),
        (iter("ab"), [["a", "b"]]),
        (pl.Series(["b", "a"], dtype=pl.Categorical), [["b", "a"]]),
        (pl.Series([[1, 2], [2]]), [[1, 2], [2]]),
        (pd.Series(["b", "a"], dtype="category"), [["b", "a"]]),
        ([pd.Series([1, 2]), pl.Series([2])], [[1, 2], [2]]),
        (pl.DataFrame({"anything": [2, 1]}), [[2, 1]]),
        (pl.DataFrame(FRAME), [list("zyx"), list("zx")]),
        (pd.DataFrame(FRAME), [list("zyx"), list("zx")]),
        (pl.DataFrame({"date": ["2025-02-01", "2025-01-31"], "state": [1, 2]}), [[2, 1]]),
        (
            pd.DataFrame({"date": [datetime.date(2025, 2, 1), datetime.date(2025, 1, 1)], "state": [1, 2]}),
            [[2, 1]],
        ),
    ],
)
def test_every_kind_of_input_keeps_its_labels(data, expected):
    assert list(Sequences(data)) == expected


def test_a_state_that_first_shows_up_late_is_found():
    codes = np.append(np.zeros(10_000, dtype=int), [4, 2])
    assert Sequences(codes).states == (0, 2, 4)


def test_declared_states_fix_the_order_and_may_go_unused():
    data = Sequences("aca", states="cba")
    assert (data.states, data.codes.tolist()) == (("c", "b", "a"), [2, 0, 2])


def test_later_changes_to_the_input_do_not_reach_the_sequences():
    codes = np.array([0, 1], dtype=np.int32)
    made = Sequences(codes), Sequences.from_codes(codes)
    codes[0] = 1
    assert [data[0] for data in made] == [[0, 1], [0, 1]]


def test_take_keeps_names_and_states():
    part = Sequences({"A": "xy", "B": "z", "C": "yy"}).take([2, 0])
    assert (part.names, list(part), part.states) == (("C", "A"), [["y", "y"], ["x", "y"]], ("x", "y", "z"))
    assert len(part.take([])) == 0


def test_find_stays_inside_each_sequence():
    assert Sequences([["a"], [], ["b", "a", "b"]]).find(["a"]).tolist() == [[2, 2]]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Sequences(["a", None]), "missing"),
        (lambda: Sequences(np.array([1.0, np.nan])), "missing"),
        (lambda: Sequences(pd.Series(["a", pd.NA], dtype="string")), "missing"),
        (lambda: Sequences(pl.DataFrame({"step": [1, None], "state": [1, 2]})), "missing"),
        (lambda: Sequences(pl.DataFrame({"date": ["1/12/2025", "2/1/2025"], "state": [1, 2]})), "Convert"),
        (lambda: Sequences(pl.DataFrame({"a": [1], "b": [2]})), "no column 'state'"),
        (lambda: Sequences([[1], 2]), "mix"),
        (lambda: Sequences([1, [2]]), "hashable"),
        (lambda: Sequences(7), "Expected a sequence"),
        (lambda: Sequences(np.zeros((2, 2, 2))), "dimensions"),
        (lambda: Sequences("abc", states="ab"), "'c' is not among"),
        (lambda: Sequences("a", states="aa"), "twice"),
        (lambda: Sequences.from_codes([0, -1]), "from 0"),
        (lambda: Sequences.from_codes([0, 2], states="ab"), "only 2 states"),
        (lambda: Sequences.from_codes([0, 1], [3]), "add up"),
        (lambda: Sequences.from_codes([0, 1], names="AB"), "2 names"),
    ],
)
def test_bad_input_is_explained(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize("library", [pl, pd])
@pytest.mark.parametrize(
    "times",
    [
        ["2025-10-26T02:10:00+01:00", "2025-10-26T02:50:00+02:00", "2025-10-26T01:30:00Z"],
        ["2025-01-02 10:00:00.250", "2025-01-02 10:00:00.125", "2025-01-02 10:00:01.000"],
        ["2025-01-02 10:00:00", "2025-01-02", "2025-01-02T10:00:00.5"],
        ["2025-01-02T10:00:00Z", "2025-01-02T10:30+01:00", "2025-01-02T10:00:00.5Z"],
        [
            datetime.datetime(2025, 10, 26, 1, 10, tzinfo=datetime.UTC),
            datetime.datetime(2025, 10, 26, 0, 50, tzinfo=datetime.UTC),
            datetime.datetime(2025, 10, 27, tzinfo=datetime.UTC),
        ],
    ],
)
def test_zoned_and_iso_times_sort_by_the_moment(library, times):
    data = Sequences.from_frame(library.DataFrame({"date": times, "state": ["b", "a", "c"]}))
    assert data[0] == ["a", "b", "c"]
    assert data.take([0]).times.tolist() == sorted(data.times.tolist())
    with pytest.raises(InputError, match="missing"):
        Sequences.from_frame(library.DataFrame({"date": [*times, None], "state": list("bacd")}))
