"""Threads reserved for one purpose, which a crowd of other requests cannot use up."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class Threads:
    """As a decorator, it makes a blocking route or dependency run on these threads."""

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


health_threads = Threads("health", 8)
intake_threads = Threads("intake", 8)
upload_threads = Threads("upload", 2)
# A webhook may have to ask its sender, who can be slow.
webhook_threads = Threads("webhook", 16)
# These are few, or a burst of requests for one run would each decode a copy of it.
loading_threads = Threads("loading", 3)
