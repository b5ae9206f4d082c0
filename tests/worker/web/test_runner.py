import asyncio
import threading

import pytest

from labelscore.errors import InputError
from tests.support.waiting import wait_until
from worker.web import runner as runner_module
from worker.web.runner import THREADS, AbandonedError, Computation, Runner, StillRunningError

PATIENT = 60


class Held:
    """A heavy computation that passes checkpoints until the test lets it end."""

    def __init__(self, key, result="found"):
        self.starts, self.stops, self.may_end = 0, 0, threading.Event()
        self.computation = Computation(key, self._compute, "heavy")
        self._result = result

    def _compute(self, checkpoint):
        self.starts += 1
        try:
            while not self.may_end.wait(0.01):
                checkpoint(0.25)
        finally:
            self.stops += 1
        if isinstance(self._result, Exception):
            raise self._result
        return self._result


@pytest.fixture
def runner():
    runner = Runner(cache_bytes=50_000)
    yield runner
    runner.close()


def ask(runner, held):
    with pytest.raises(StillRunningError) as raised:
        runner.result_soon(held.computation, timeout=0)
    return raised.value


def test_identical_requests_share_one_computation_and_its_kept_result(runner):
    held = Held("a")
    wait_until(lambda: ask(runner, held).progress == 0.25)
    held.may_end.set()

    assert [runner.result_soon(held.computation, PATIENT) for _ in range(3)] == ["found"] * 3
    assert held.starts == 1


def test_heavy_computations_take_turns_and_light_ones_pass_them(runner):
    *running, queued = (Held(key) for key in range(THREADS["heavy"] + 1))
    for held in [*running, queued]:
        ask(runner, held)
    wait_until(lambda: all(held.starts for held in running))

    assert runner.result_soon(Computation("light", lambda _: 1, "light"), PATIENT) == 1
    assert not ask(runner, queued).has_started

    running[0].may_end.set()
    wait_until(lambda: ask(runner, queued).has_started)


def test_what_a_page_does_not_come_back_for_is_stopped_or_never_started(runner, monkeypatch):
    running, queued = [Held(key) for key in range(THREADS["heavy"])], Held("queued")
    for held in running:
        ask(runner, held)
    wait_until(lambda: all(held.starts for held in running))

    monkeypatch.setattr(runner_module, "POLL_WITHIN_SECONDS", 0)
    for held in [queued, *running]:
        ask(runner, held)

    assert runner.result_soon(Computation("next", lambda _: 1, "heavy"), PATIENT) == 1
    wait_until(lambda: all(held.stops for held in running))
    assert queued.starts == 0


def test_a_computation_goes_on_until_its_last_client_leaves(runner):
    held = Held("a")

    async def leave_in_turn():
        left = [False, False]

        async def wait(client):
            async def has_left():
                return left[client]

            with pytest.raises(AbandonedError):
                await runner.result(held.computation, has_left)

        clients = [asyncio.create_task(wait(client)) for client in (0, 1)]
        for client in (0, 1):
            await asyncio.to_thread(wait_until, lambda: held.starts)
            assert held.stops == 0
            left[client] = True
            await clients[client]

    asyncio.run(leave_in_turn())

    wait_until(lambda: held.stops)
    assert held.starts == 1


def test_a_failure_waits_for_the_page_that_comes_back_and_is_not_kept(runner):
    held = Held("a", InputError("No such labeler."))
    ask(runner, held)
    held.may_end.set()
    wait_until(lambda: held.stops)

    for starts in (1, 2):
        with pytest.raises(InputError, match="No such labeler"):
            runner.result_soon(held.computation, PATIENT)
        assert held.starts == starts


def test_the_least_recently_used_results_make_room(runner):
    computed = []

    def get(key):
        def compute(_):
            computed.append(key)
            return bytes(10_000)

        runner.result_soon(Computation(key, compute, "light"), PATIENT)

    for key in "abcdaeab":
        get(key)

    assert "".join(computed) == "abcdeb"
