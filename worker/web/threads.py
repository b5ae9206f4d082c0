"""A thread pool for each purpose, so that one kind of request cannot starve another."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class ThreadPool:
    """A pool that is also a decorator, which makes a blocking route or dependency run on it."""

    def __init__(self, name: str, count: int) -> None:
        self._executor = ThreadPoolExecutor(count, name)

    def __call__(self, function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
        @wraps(function)
        async def run(*arguments: P.args, **keywords: P.kwargs) -> T:
            call = partial(copy_context().run, function, *arguments, **keywords)
            return await asyncio.get_running_loop().run_in_executor(self._executor, call)

        return run

    def run(self, function: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs) -> T:
        """Call a function on these threads from a blocking route, and wait for it."""
        return self._executor.submit(function, *arguments, **keywords).result()


health_threads = ThreadPool("health", 8)
intake_threads = ThreadPool("intake", 8)
upload_threads = ThreadPool("upload", 2)
# A webhook may have to ask its sender, who can be slow.
webhook_threads = ThreadPool("webhook", 16)
# These are few, or a burst of requests for one run would each decode a copy of it.
loading_threads = ThreadPool("loading", 3)
