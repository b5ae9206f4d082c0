"""A progress bar for long work: on standard error, and only if that is a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext

_QUIET_SECONDS = 0.5


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[int, int], None] | None]:
    """Gives a function to tell how many steps are done, of how many. The last clears the bar."""
    if not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()
    with ExitStack() as stack:
        update: Callable[[int], None] | None = None

        def advance(done: int, total: int) -> None:
            nonlocal update
            if done == total:
                stack.close()
            elif update:
                update(done)
            elif time.monotonic() - started > _QUIET_SECONDS:
                update = stack.enter_context(_bar(doing, done, total))

        yield advance


@contextmanager
def busy(doing: str) -> Iterator[None]:
    """Show a moving bar during work that has no steps to count."""
    with _bar(doing, 0, None) if sys.stderr.isatty() else nullcontext():
        yield


@contextmanager
def _bar(doing: str, done: int, total: int | None) -> Iterator[Callable[[int], None]]:
    from rich.progress import Progress

    from labelscore.report.text.console import safe_console

    with Progress(console=safe_console(sys.stderr), transient=True) as bar:
        task = bar.add_task(doing, total=total, completed=done)
        yield lambda done: bar.update(task, completed=done)
