"""Working on several columns at once. Arrow and NumPy let other threads run while they compute."""

from collections.abc import Callable, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Cells = TypeVar("Cells", bound=Sized)
Result = TypeVar("Result")

# With fewer cells than this in all, starting threads takes longer than they save.
_FEWEST_CELLS = 500_000


def map_on_threads(work: Callable[[Cells], Result], columns: Sequence[Cells]) -> list[Result]:
    """Apply `work` to each column, on as many threads as Arrow is allowed to use.

    The threads have ended when this returns, so the process can still be forked safely.
    """
    threads = min(pa.cpu_count(), len(columns))
    if threads < 2 or sum(map(len, columns)) < _FEWEST_CELLS:
        return list(map(work, columns))
    with ThreadPoolExecutor(threads) as pool:
        try:
            results = pool.map(work, columns)
        except RuntimeError as error:
            # A thread cannot start when a limit on memory leaves no room for its stack.
            raise MemoryError from error
        return list(results)
