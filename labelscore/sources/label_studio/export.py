"""An exported file, whose tasks are decoded when they are asked for."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.sources.json_text import decode, read_json
from labelscore.sources.label_studio.records import Export, Task

T = TypeVar("T")

EXPORT_AS_JSON = "In Label Studio, choose Export and then JSON."

_FILE = msgspec.json.Decoder(list[msgspec.Raw] | Export)
# Not strict, since a file that went through a data frame has 7.0 for 7.
_TASK = msgspec.json.Decoder(Task, strict=False)


def read_export(given: Path | bytes) -> Export:
    """Read a list of tasks, or what the API gave for a project."""
    data = read_json(given)
    if data.lstrip()[:1] not in (b"[", b"{"):
        raise InputError(f"it is not a JSON export of tasks. {EXPORT_AS_JSON}")
    try:
        found: list[msgspec.Raw] | Export = decode(_FILE, data)
    except msgspec.ValidationError as error:
        raise InputError(f"it is not a list of tasks: {error}. {EXPORT_AS_JSON}") from None
    return found if isinstance(found, Export) else Export(tasks=found)


def each_task(
    export: Export, indexes: Iterable[int], read: Callable[[int, Task], T]
) -> Iterator[T]:
    """Apply `read` to each of these tasks. An error says which task it is about."""
    for index in indexes:
        where = f"the task at position {index + 1:,}"
        try:
            task = _task(export.tasks[index])
            if task.id is not None:
                where = f"task {quote(task.id)}"
            yield read(index, task)
        except InputError as error:
            raise error.within(where) from None


def _task(raw: msgspec.Raw) -> Task:
    if len(raw) > limits.DOCUMENT_BYTES:
        raise InputError(f"it is past the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB.")
    try:
        task = decode(_TASK, raw)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{error}. Expected a task as Label Studio's JSON export has it."
        ) from None
    if task.annotation_id is not None:
        raise InputError(
            "this is a JSON-MIN export, which has no ground truth or predictions. "
            f"{EXPORT_AS_JSON} Or read it as a table, with --source-format table."
        )
    return task
