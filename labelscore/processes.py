"""Spreading the blocks of a source over forked processes."""

import gc
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

# With fewer tasks than this for each, processes cost more than they save. No more than this wait
# to be taken, so that their results do not fill the memory.
_TASKS_PER_PROCESS = 2
# The results of one task are held together, so a longer group is divided.
_LONGEST_TASK = 8

# Only a forked process sets this, so threads that score at once share nothing.
_work: Callable[[int], Any]


def map_in_processes(
    work: Callable[[int], T], groups: Sequence[range], processes: int
) -> Iterator[T]:
    """Do the work for each index, and yield the results in order. A group stays in one process."""
    tasks = [
        group[first : first + _LONGEST_TASK]
        for group in groups
        for first in range(0, len(group), _LONGEST_TASK)
    ]
    if (processes := min(processes, len(tasks) // _TASKS_PER_PROCESS)) < 2:
        yield from (work(index) for task in tasks for index in task)
        return
    # A source of few blocks, such as a small table, need not wait for these to load.
    import multiprocessing
    from concurrent.futures import Future, ProcessPoolExecutor

    # A fork inherits the open source, so it is neither pickled nor opened again.
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _inherit, (work,))
    waiting: deque[Future[list[T]]] = deque()
    try:
        for task in tasks:
            waiting.append(pool.submit(_run, task))
            if len(waiting) > _TASKS_PER_PROCESS * processes:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def one_core() -> Iterator[None]:
    """Keep Arrow to one thread within the context, since other processes use the other cores."""
    if (arrow := sys.modules.get("pyarrow")) is None:
        yield
        return
    threads = arrow.cpu_count()
    arrow.set_cpu_count(1)
    try:
        yield
    finally:
        arrow.set_cpu_count(threads)


def _inherit(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    # Frozen, what the process inherits is never copied by its garbage collector.
    gc.freeze()


def _run(task: range) -> list[Any]:
    with one_core():
        return list(map(_work, task))
