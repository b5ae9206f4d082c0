"""Whatever becomes of a call in the sandbox, the caller is told the truth and can go on."""

import os
import tempfile
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from labelscore.errors import InputError
from labelscore.limits import MIB
from labelscore.models.contract import validated
from labelscore.models.options import Options
from worker.web.runner import AbandonedError
from worker.web.sandbox import Sandbox, StoppedError


@pytest.fixture
def sandbox():
    with closing(Sandbox([], memory_bytes=200 * MIB, seconds=60)) as made:
        yield made


def call(sandbox, function):
    return sandbox.call(function, lambda: None)


def running(code):
    return partial(exec, code, {})


def test_calls_share_one_other_process_which_ends_with_the_sandbox(sandbox):
    pid = call(sandbox, os.getpid)

    with pytest.raises(InputError, match="match"):
        call(sandbox, partial(validated, Options, {"match": "roughly"}))

    assert call(sandbox, os.getpid) == pid != os.getpid()
    sandbox.close()
    assert not psutil.pid_exists(pid)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (running("import time; held = b'x' * 400_000_000; time.sleep(60)"), "more than 200 MiB"),
        (running("raise MemoryError"), "more memory than the server has"),
        (os.abort, "ended abruptly"),
        (partial(bytes, 9 * MIB), "too large to show"),
    ],
    ids=["past the limit", "no memory left", "abort", "a large answer"],
)
def test_a_call_that_cannot_finish_says_why_and_the_next_one_works(sandbox, function, reason):
    with pytest.raises(StoppedError, match=reason):
        call(sandbox, function)

    assert call(sandbox, partial(int, "7")) == 7


def test_a_call_that_runs_too_long_is_stopped():
    sandbox = Sandbox([], memory_bytes=200 * MIB, seconds=0.1)

    with closing(sandbox), pytest.raises(StoppedError, match=r"longer than 0\.1 seconds"):
        call(sandbox, partial(time.sleep, 600))


def test_a_call_that_nobody_waits_for_is_ended_and_leaves_no_file(sandbox, tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    pid = call(sandbox, os.getpid)

    def leave_once_it_has_written():
        if any(folder.rglob("*.copy")):
            raise AbandonedError

    with pytest.raises(AbandonedError):
        sandbox.call(
            running("import tempfile, time; tempfile.mkstemp('.copy'); time.sleep(600)"),
            leave_once_it_has_written,
        )

    assert not psutil.pid_exists(pid)
    assert not any(folder.iterdir())
