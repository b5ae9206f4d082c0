"""Deleting the temporary copies of users' files that killed processes leave."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from labelscore.temporary import delete_abandoned_folders

_SWEEP_SECONDS = 1


@contextmanager
def deleting_abandoned_copies() -> Iterator[None]:
    """Delete them when the context begins, when it ends, and each second in between."""
    ended = threading.Event()

    def sweep() -> None:
        while not ended.wait(_SWEEP_SECONDS):
            delete_abandoned_folders()

    delete_abandoned_folders()
    threading.Thread(target=sweep, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        delete_abandoned_folders()
