"""Graphs put each figure where their axes say, and pictures show no order that the dates do not."""

import re
from dataclasses import replace
from datetime import date, timedelta

import pytest

from ledgertrace.books.money import UNIT
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.schedule import Curve, Measures, Money, Share
from ledgertrace.workpaper.parts import curves, pictures
from tests.review.made import results

DAYS = [date(2025, month, 28) for month in (1, 2, 3, 4)]


@pytest.fixture(scope="module")
def found():
    return results(a=range(4)).findings[0]


def drawn(found, *shown):
    return curves.graphs(replace(found, measures=Measures(0, {}, curves=shown)))


def read_off(graph, y):
    """Read a height as a reader would, between the labels of the axis."""
    (low_y, low), (high_y, high) = ((at, float(re.sub("[,%]", "", text))) for at, text in graph.levels[:2])
    return low + (y - low_y) / (high_y - low_y) * (high - low)


def heights(graph, path):
    return [read_off(graph, float(y)) for y in re.findall(r"V([\d.]+)h", path)]


def test_returns_have_a_percent_axis_a_zero_line_and_marked_losses(found):
    points = tuple(zip(DAYS, map(Share, (0.03, -0.01, 0.02, 0.005)), strict=True))
    [graph] = drawn(found, Curve("Return", points, (DAYS[1],)))
    assert [label for _, label in graph.levels] == ["-1%", "0%", "1%", "2%", "3%"]
    assert read_off(graph, graph.zero) == pytest.approx(0, abs=0.01)
    assert heights(graph, graph.traces[0].path) == pytest.approx([3, 2, 0.5], abs=0.02)
    assert heights(graph, graph.traces[0].losses) == pytest.approx([-1], abs=0.02)
    assert graph.marks == []


def test_a_balance_is_a_line_with_its_reporting_dates_and_its_peak(found):
    points = tuple(zip(DAYS, (Money(n * UNIT) for n in (100, 900, 0, 400)), strict=True))
    [graph] = drawn(found, Curve("Float", points, (date(2025, 3, 31),)))
    x, y, label = graph.peak
    assert (read_off(graph, y), label) == (pytest.approx(900, abs=3), "900.00 on 28 Feb 2025")
    ticks = {label: at for at, label in graph.ticks}
    [(mark, day)] = graph.marks
    assert day == "31 Mar 2025"
    assert ticks["Feb 2025"] < x < ticks["Mar"] < mark < ticks["Apr"]


def test_a_long_curve_stays_small_and_keeps_its_spike(found):
    points = tuple(
        (date(1950, 1, 1) + timedelta(n), Money(UNIT * (500 if n == 7777 else n % 3))) for n in range(20_000)
    )
    [graph] = drawn(found, Curve("Balance", points))
    assert len(graph.traces[0].path) < 30_000
    assert f"V{graph.peak[1]}" in graph.traces[0].path


@pytest.mark.parametrize("value", [Money(0), Money(-5), Share(0), 1e-9])
def test_one_point_can_be_drawn(found, value):
    [graph] = drawn(found, Curve("One", ((DAYS[0], value),)))
    assert curves.TOP <= graph.peak[1] <= curves.BOTTOM


def test_an_order_is_drawn_only_where_the_dates_show_one(found):
    found = replace(found, pattern=describe(["out", "in", "out", "in"], "A state is a direction."))
    assert pictures.runs(found) == [("out", 1), ("in", 1)] * 2
    two_days = tuple(replace(step, date=DAYS[at // 2]) for at, step in enumerate(found.schedule))
    assert pictures.runs(replace(found, schedule=two_days)) == []
