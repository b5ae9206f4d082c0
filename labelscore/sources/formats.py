"""Recognising a file's format, and reading it with that format's reader."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import cast

import numpy as np
from msgspec import structs

from labelscore.errors import InputError, PredictionsError, quote, quote_some
from labelscore.labels.block import REVIEWER, Block
from labelscore.labels.predictions import Predictions
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Format, Options
from labelscore.sources import memory
from labelscore.sources.source import Reader, Source, as_block

_HEAD_BYTES = 1 << 16
_SUFFIXES: dict[str, Format] = {
    ".zip": "datasaur",
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "native"),
    **dict.fromkeys([".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods"], "table"),
    **dict.fromkeys([".conll", ".iob", ".iob2", ".bio", ".bioes"], "conll"),
}
_ENDS_WITH_TAG = re.compile(rb"(^|[ \t])(O|[BIESLU]-\S+)\s*$|\t[BIESLU]-[^\t]+$", re.IGNORECASE)
_JSON_MARKS: list[tuple[Format, re.Pattern[bytes]]] = [
    ("datasaur", re.compile(rb'\{\s*"(version"\s*:\s*"?\d+"?\s*,\s*")?data"\s*:\s*\{')),
    ("label-studio", re.compile(rb'\{\s*"(label_config|total_annotations)"\s*:')),
    # A list is of its tasks or of native predictions, whichever's field comes first.
    (
        "label-studio",
        re.compile(
            rb'\[((?!"(answers|spans)"\s*:).)*?'
            rb'"(data|annotations|completions|predictions|annotation_id)"\s*:',
            re.DOTALL,
        ),
    ),
]


def recognise(path: Path, otherwise: Format = "table") -> Format:
    """From the first bytes where they tell, else from the name."""
    if path.is_dir():
        return "datasaur"
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    named = _SUFFIXES.get(path.suffix.lower())
    if head.startswith(b"PK\x03\x04"):
        is_workbook = b"[Content_Types].xml" in head or b"xl/work" in head
        return "table" if named == "table" or is_workbook else "datasaur"
    # Only ASCII marks are sought, and they look the same in any encoding once these are gone.
    head = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    lines = [line for line in head.splitlines()[:50] if line.strip() and line[:1] != b"#"]
    tagged = [bool(_ENDS_WITH_TAG.search(line[-200:])) for line in lines]
    # A table's answers may be tags, but its header is not.
    if sum(tagged) * 2 > len(tagged) and (tagged[0] or named != "table"):
        return "conll"
    if named and named != "native":
        return named
    if head.startswith((b"[", b"{")):
        return next((format_ for format_, mark in _JSON_MARKS if mark.match(head)), "native")
    return named or otherwise


def open_project(data: object, options: Options, name: str | None = None) -> Source:
    """Open a file, given as a `Path`, or data in memory. `name` is what messages call it."""
    name = name or (data.name if isinstance(data, Path) else "the data")
    with _naming(name):
        if isinstance(data, Path):
            source = _reader(options.source_format or recognise(data)).open_project(data, options)
        else:
            source = memory.open_project(data, options)
    return replace(source, name=name)


def read_predictions(
    labeler: str, data: object, options: Options, name: str | None = None
) -> Predictions:
    """Read the labeler's own version if the data has one, else the only version that it has."""
    # A table's column of the labeler's name holds the answers, whatever else it looks like.
    options = options.model_copy(update={"answer_column": options.answer_column or labeler})
    try:
        with _naming(name or (data.name if isinstance(data, Path) else "the data")):
            block, format_ = _read_versions(data, options)
            return Predictions(labeler, _one_version(block, labeler, format_))
    except InputError as error:
        raise PredictionsError(labeler, str(error)) from None


def read_truth(data: object, options: Options, name: str) -> Predictions:
    """Read ground truth that is kept apart from the labelers' answers."""
    reviewer = options.reviewer or "truth"
    options = options.model_copy(update={"answer_column": reviewer, "reviewer": None})
    with _naming(name):
        block, format_ = _read_versions(data, options)
        if reviewer not in block.labelers and (block.version_labeler == REVIEWER).any():
            block = block.keep_versions(block.version_labeler == REVIEWER)
        return Predictions(reviewer, _one_version(block, reviewer, format_))


def _read_versions(data: object, options: Options) -> tuple[Block, Format]:
    warnings = Warnings()
    if not isinstance(data, Path):
        return as_block(memory.read_predictions(data, options, warnings), warnings), "table"
    format_ = recognise(data, options.source_format or "table")
    return as_block(_reader(format_).read_predictions(data, options, warnings), warnings), format_


def _reader(format_: Format) -> Reader:
    # On demand, so that one format does not pay for the libraries of the others.
    return cast(Reader, import_module(f"labelscore.sources.{format_.replace('-', '_')}"))


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{name}: there is no such file. Check the path.") from None
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"{name}: it cannot be read: {error.strerror}.") from None


def _one_version(block: Block, labeler: str, format_: Format) -> Block:
    ids = list(block.labelers)
    present = set(block.version_labeler.tolist())
    if not present:
        raise InputError("it holds no documents.")
    if labeler not in ids and len(present) > 1:
        versions = [ids[code] if code != REVIEWER else "reviewer" for code in sorted(present)]
        column = "name its column with --answer-column, " if format_ == "table" else ""
        raise InputError(
            f"it holds the labels of {quote_some(versions)}. Name the predictions after the "
            f"labeler to take, {column}or leave only one in the file."
        )
    code = ids.index(labeler) if labeler in ids else present.pop()
    block = block.keep_versions(block.version_labeler == code)
    kept = block.version_document.tolist()
    documents = [block.documents[index] for index in kept]
    for id_, times in Counter(documents).most_common(1):
        if times > 1:
            raise InputError(f"{times} documents have the id {quote(id_)}. Keep one.")
    return structs.replace(
        block,
        documents=documents,
        names=[block.names[index] for index in kept],
        rows=block.rows[kept],
        contents=[structs.replace(block.contents[index], rows=None) for index in kept],
        labelers={labeler: labeler},
        version_document=np.arange(len(kept)),
        version_labeler=np.zeros(len(kept), np.int64),
    )
