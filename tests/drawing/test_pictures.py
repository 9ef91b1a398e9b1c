from xml.etree import ElementTree

import numpy as np
import pytest

from ledgertrace import drawing

HOSTILE = '"><b>&\x00'


def texts(picture):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(picture).findall(".//{*}text")]


@pytest.mark.parametrize(
    "picture",
    [
        drawing.heat_map([HOSTILE, "b"], np.eye(2), title=HOSTILE),
        drawing.context_tree([drawing.Branch([HOSTILE], HOSTILE, 0.5, 4)], title=HOSTILE),
        drawing.score_chart({HOSTILE: 1.0}, title=HOSTILE),
    ],
    ids=["heat map", "tree", "scores"],
)
def test_labels_stay_text_in_valid_svg(picture):
    assert texts(picture).count('"><b>& ') >= 2
    assert not ElementTree.fromstring(picture).findall(".//{*}b")


def test_heat_map_shows_each_chance_row_by_row():
    assert texts(drawing.heat_map("ab", [[0.25, 0.75], [1, 0]]))[-4:] == ["0.25", "0.75", "1.00", "0.00"]


def test_heat_map_of_many_states_keeps_the_busiest_and_says_so():
    shown = texts(drawing.heat_map(range(300), np.tile(np.arange(300) / 44850, (300, 1)), title="T"))
    assert shown[0] == "T (40 of 300 states)"
    assert set(shown[3:]) == {str(state) for state in range(260, 300)}


def test_tree_puts_children_under_parents_even_those_not_given():
    branches = [drawing.Branch(list(context), "z", 0.5, 10) for context in ("ab", "c", "ad")]
    assert [text for text in texts(drawing.context_tree(branches)) if len(text) == 1] == list("abdc")


def test_a_long_label_is_cut_but_kept_whole_for_the_pointer():
    name = "Accounts receivable, trade, northern and eastern regions, 1042"
    picture = ElementTree.fromstring(drawing.heat_map([name], [[1]]))
    assert picture.find(".//{*}title").text == name


def test_scores_are_shown_against_the_lowest():
    shown = texts(drawing.score_chart({"one": 1500.0, "two": 250.0}))
    assert shown[1:5] == ["one", "+1,250.0", "two", "250.0 (lowest)"]
