import os
import sys
from functools import partial
from operator import call, truediv

import pytest

from ledgertrace import cli
from ledgertrace.books.engagement import Engagement
from ledgertrace.flows.unify import unify
from ledgertrace.schemes.cases import examine
from ledgertrace.second_process import second_process, share_out
from ledgertrace.sensitivity import measure_sensitivity
from ledgertrace.simulate import simulate


def test_the_limits_are_the_same_with_a_second_process_which_then_ends():
    ledgers = unify([simulate("journal", ["kiting"], seed=3, lines=1500).book], Engagement())
    found = examine(ledgers)
    with second_process("ledgertrace.sensitivity"):
        shared = measure_sensitivity(ledgers, found)
        [other] = share_out(call, [os.getpid])  # so no trial has made it fail
    assert other != os.getpid()
    if os.name == "posix":  # on Windows, signal 0 is Ctrl-C
        with pytest.raises(ProcessLookupError):
            os.kill(other, 0)
    assert shared == measure_sensitivity(ledgers, found)


def test_work_is_done_here_if_the_process_fails_or_cannot_start(monkeypatch):
    with second_process("no_such_module"):
        assert share_out(call, [os.getpid] * 3) == [os.getpid()] * 3
    monkeypatch.setattr(sys, "executable", "no-such-python")
    with second_process("operator"):
        assert share_out(call, [os.getpid]) == [os.getpid()]


def test_an_error_is_raised_in_the_first_process():
    with second_process("operator"), pytest.raises(ZeroDivisionError):
        share_out(partial(truediv, 1), [0])


def test_what_a_start_up_script_prints_is_not_taken_for_an_answer(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('Monitoring is on', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    with second_process("operator"):
        assert share_out(call, [os.getpid]) != [os.getpid()]


def test_the_command_starts_no_second_process_on_one_core(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0}, raising=False)
    with cli._with_second_process([]):
        assert share_out(call, [os.getpid]) == [os.getpid()]
