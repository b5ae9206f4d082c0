"""Settings of the interpreter that suit this work. They come before NumPy is imported."""

import atexit
import gc
import os

_KEPT_BYTES = 16 << 20


def tune_process() -> None:
    """Tune threads, pydantic, the collector and the allocator for this process and its forks."""
    # Work is spread over processes. BLAS threads would compete with them and slow NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pydantic would read the metadata of every installed package, in search of plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Labels hold no cycles, so looking for some after every 700 objects, and at exit, is wasted.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Once it has freed this much at a time, glibc keeps freed memory for the next block's arrays.
    # Otherwise it returns it, and a tenth of the time goes on page faults.
    bytes(_KEPT_BYTES)
