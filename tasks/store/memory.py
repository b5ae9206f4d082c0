"""Refusing to put a large table together where that would exhaust the machine's memory."""

from contextlib import suppress
from pathlib import Path

import psutil

from labelscore.errors import InputError
from labelscore.labels.pieces import Pieces

# About what an analysis of a whole table takes for each of its labels.
_BYTES_PER_LABEL = 60
# A container's limit, which the machine's own figures do not show.
_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require_room_for(pieces: Pieces) -> None:
    """Refuse a table that this process cannot hold. Its scores needed no such memory."""
    first = next(iter(pieces))
    labels = int(first.version_rows.sum()) * len(first.answers) * pieces.count
    if (needed := labels * _BYTES_PER_LABEL) > (memory := _memory()):
        raise InputError(
            f"This needs all the table's labels at once, which take about {needed / 1e9:,.1f} GB, "
            f"and there are {memory / 1e9:,.1f} GB. Give labelscore more memory, or send a sample "
            "of the table as a project of its own."
        )


def _memory() -> int:
    memory: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        memory = min(memory, int(_LIMIT.read_text()))
    return memory
