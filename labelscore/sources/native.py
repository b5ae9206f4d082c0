"""The native format: one JSON object, or JSON Lines with a document on each line."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import pydantic
from msgspec import Raw

from labelscore import limits
from labelscore.errors import InputError
from labelscore.labels.document import Document
from labelscore.labels.warnings import Warnings
from labelscore.models.contract import explain
from labelscore.models.fields import known_fields, plain_name
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.sources import source
from labelscore.sources.json_lines import JsonLines
from labelscore.sources.json_text import ANY_JSON, decode, read_json
from labelscore.sources.native_documents import Decoder
from labelscore.sources.other_tools import KNOWN_FORMATS
from labelscore.sources.outputs import read_outputs_by_id
from labelscore.sources.source import Source, divide

_OBJECT = msgspec.json.Decoder(dict[str, Raw])
_ARRAY = msgspec.json.Decoder(list[Raw])
_FIELDS = ("documents", *Header.model_fields)
_DOCUMENT_FIELDS = {"reviewer", "labelers", "answers", "spans"}
_NOTHING_DECLARED = (
    'the project has no "questions" and no "label_sets". Declare what is labelled. If these are '
    "predictions, give them with --predictions. If this is a table, save it as a list of records "
    f'(orient="records" in pandas). {KNOWN_FORMATS}'
)

_Decode = Callable[[bytes | Raw], Document]


def open_project(data: Path | bytes, options: Options) -> Source:
    """Open a project. As JSON Lines it is read a block at a time, and else whole."""
    opened = _open(data)
    # This comes second, since a file that is not a project at all has a better message.
    if options.reviewer:
        raise InputError('a native project names its own "reviewer". Drop the reviewer option.')
    return opened


def _open(data: Path | bytes) -> Source:
    if found := _as_lines(data):
        lines, first = found
        header = _header(_fields(first))
        return Source(
            "",
            header,
            lines.blocks,
            lambda index, warnings: lines.decode(index, Decoder(warnings, header).project_document),
            divisible=True,
        )
    fields = _fields(_object(read_json(data)))
    header, documents = _header(fields), _documents(fields)
    blocks = divide([len(document) for document in documents])

    def read(index: int, warnings: Warnings) -> Iterator[Document]:
        return _decode_each(documents, Decoder(warnings, header).project_document, blocks[index])

    return Source("", header, len(blocks), read)


def read_predictions(
    data: Path | bytes, options: Options, warnings: Warnings
) -> Iterable[Document]:
    """Read a list of documents, one document, a whole project, or an output for each id."""
    read = Decoder(warnings).predicted_document
    if found := _as_lines(data):
        lines, first = found
        rest = (lines.decode(index, read) for index in range(lines.blocks))
        is_header = any(plain_name(name) in ("questions", "label_sets") for name in first)
        return chain([] if is_header else [read(lines.first)], *rest)
    content = read_json(data)
    if content.lstrip()[:1] == b"[":
        documents = decode(_ARRAY, content)
    elif _is_document(fields := _object(content)):
        documents = [Raw(content)]
    elif "documents" not in fields and bytes(fields.get("predictions", b""))[:1] == b"[":
        raise InputError('its outputs are inside "predictions". Save that list alone.')
    elif len(fields) > 1 and set(_FIELDS).isdisjoint(map(plain_name, fields)):
        return read_outputs_by_id(content, warnings)
    else:
        documents = _documents(_fields(fields))
    return _decode_each(documents, read, range(len(documents)))


def _as_lines(data: Path | bytes) -> tuple[JsonLines, dict[str, Raw]] | None:
    """Open a file as JSON Lines and decode its first line. Give None for any other JSON."""
    if isinstance(data, bytes):
        return None
    lines = JsonLines(data, source.BLOCK_BYTES)
    if (first := _first_of_many(lines)) is None:
        return None
    _refuse_documents(first)
    return lines, first


def _first_of_many(lines: JsonLines) -> dict[str, Raw] | None:
    if not lines.has_more:
        return None
    try:
        return _object(lines.first)
    except InputError as error:
        if lines.path.suffix.lower() in (".jsonl", ".ndjson") and lines.first.strip() != b"{":
            raise error.within("first line") from None
        return None


def _refuse_documents(first: dict[str, Raw]) -> None:
    """Refuse a first line that holds documents, since only later lines are read for them."""
    for name, raw in first.items():
        if plain_name(name) == "documents" and bytes(raw)[:1] == b"[" and decode(_ARRAY, raw):
            raise InputError(
                'its first line has "documents", and more lines follow. Give the documents in '
                "one list, or one on each further line."
            )


def _object(data: bytes) -> dict[str, Raw]:
    if not data or data.isspace():
        raise InputError("the file is empty.")
    try:
        return decode(_OBJECT, data)
    except msgspec.ValidationError as error:
        raise InputError(f"{error}. A project is a JSON object; see docs/formats.md.") from None


def _is_document(found: dict[str, Raw]) -> bool:
    return not _DOCUMENT_FIELDS.isdisjoint(map(plain_name, found))


def _fields(found: dict[str, Raw]) -> dict[str, Raw]:
    if _is_document(found) and "documents" not in found:
        raise InputError(
            'it starts with a document. Start with the project: its "questions" or "label_sets". '
            "If these are predictions, give them with --predictions."
        )
    try:
        return known_fields(found, _FIELDS)
    except ValueError as error:
        raise InputError(str(error)) from None


def _header(fields: dict[str, Raw]) -> Header:
    if fields.keys().isdisjoint(("questions", "label_sets")):
        raise InputError(_NOTHING_DECLARED)
    try:
        values: dict[str, Any] = {
            name: decode(ANY_JSON, raw) for name, raw in fields.items() if name != "documents"
        }
        header = Header.model_validate({k: v for k, v in values.items() if v is not None})
    except msgspec.ValidationError as error:
        raise InputError(f"{error}.") from None
    except pydantic.ValidationError as error:
        raise InputError(f"{explain(error)}.") from None
    if not header.questions and not header.label_sets:
        raise InputError(_NOTHING_DECLARED)
    return header


def _documents(fields: dict[str, Raw]) -> list[Raw]:
    if "documents" not in fields:
        raise InputError('it has no "documents". Add them as a list, or one on each further line.')
    try:
        documents = decode(_ARRAY, fields["documents"])
    except msgspec.ValidationError as error:
        raise InputError(f'"documents": {error}. Give a list of documents.') from None
    if max(map(len, documents), default=0) > limits.DOCUMENT_BYTES:
        raise InputError(
            f"a document is larger than the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB. "
            "Divide it into several."
        )
    return documents


def _decode_each(documents: list[Raw], read: _Decode, indexes: range) -> Iterator[Document]:
    for index in indexes:
        try:
            yield read(documents[index])
        except InputError as error:
            raise error.within(f"documents[{index}]") from None
