"""A Datasaur Schema file: one person's version of one document. Only what is scored is decoded."""

from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from labelscore import limits
from labelscore.errors import InputError, quote, quote_some
from labelscore.sources.json_text import decode, read_json

T = TypeVar("T")

HOW_TO_EXPORT = 'In Datasaur, choose "Export all files" and the format Datasaur Schema.'
# Values of `labeledBy`: the labelers disagreed and nobody decided; enough of them agreed.
CONFLICT = "CONFLICT"
CONSENSUS = "AUTO"

NULL = Raw(b"null")
Id = str | int
_Index = Annotated[int, Meta(ge=0, le=limits.POSITION)]


class SchemaObject(Struct, rename="camel", gc=False):
    """An object whose keys are in camel case."""


class CharacterPosition(SchemaObject):
    """One character. `char_index` counts inside the token."""

    row: _Index
    token_index: _Index
    char_index: _Index
    column: _Index = 0


class TextPosition(SchemaObject):
    """A span's first and last character."""

    start: CharacterPosition
    end: CharacterPosition


class LabelItem(SchemaObject):
    id: Id | None = None
    label_name: Id | None = None
    parent_id: Id | None = None


class SpanLabel(SchemaObject):
    text_position: TextPosition
    # In an export this is the item's id, not its name.
    label_name: Id | None = None
    label_item: LabelItem | None = None
    label_set_index: int | None = None
    layer: int | None = None
    labeled_by: str | None = None


class Named(SchemaObject):
    id: Id | None = None
    name: str | None = None
    completed_at: str | None = None


class Person(SchemaObject):
    email: str | None = None
    display_name: str | None = None


class SchemaData(SchemaObject):
    """What a file holds under `data`."""

    project: Named | None = None
    document: Named | None = None
    labeler_info: Person | None = None
    kinds: list[str] | None = None
    # These repeat from file to file, so they are decoded only where their bytes differ.
    rows: Raw = NULL
    label_sets: Raw = NULL
    row_questions: Raw = NULL
    document_questions: Raw = NULL
    span_labels: list[SpanLabel] | None = None
    row_answers: list[Any] | None = None
    document_answers: list[Any] | None = None
    document_answer_set: dict[str, Any] | None = None
    arrow_labels: list[Raw] | None = None
    time_labels: list[Raw] | None = None
    bounding_box_labels: list[Raw] | None = None
    bbox_labels: list[Raw] | None = None


class _File(SchemaObject):
    data: SchemaData
    version: Id = "1"


class _Keys(SchemaObject):
    data: dict[str, Raw]


_FILE = msgspec.json.Decoder(_File, strict=False, float_hook=str)
_KEYS = msgspec.json.Decoder(_Keys)
_OBJECT = msgspec.json.Decoder(dict[str, Raw])


def decode_file(content: bytes) -> SchemaData:
    """Decode one file, or say what it is instead."""
    content = read_json(content)
    try:
        file = decode(_FILE, content)
    except msgspec.ValidationError as error:
        raise InputError(f"{_describe_other_format(content) or error}. {HOW_TO_EXPORT}") from None
    if str(file.version) != "1":
        raise InputError(f"its version is {quote(file.version)}, and only version 1 is known.")
    if _lacks_labels(file.data):
        _require_blank(decode(_KEYS, content).data)
    return file.data


def decode_part(decoder: msgspec.json.Decoder[T], raw: Raw | bytes, key: str) -> T:
    """Decode the value of one key that was left raw."""
    try:
        return decode(decoder, raw)
    except msgspec.ValidationError as error:
        raise InputError(f'"{key}" is not as in Datasaur Schema: {error}.') from None


def _describe_other_format(content: bytes) -> str | None:
    try:
        keys = decode(_OBJECT, content)
    except msgspec.ValidationError:
        return None
    if "data" in keys:
        return None
    if "sentences" in keys:
        return "it is in the format JSON Advanced"
    return f'it has no "data"; found {quote_some(keys) or "nothing"}'


def _lacks_labels(data: SchemaData) -> bool:
    by_document = data.document_answers or data.document_answer_set
    return (
        (data.row_questions != NULL and not data.row_answers)
        or (data.document_questions != NULL and not by_document)
        or (data.span_labels is None and not data.row_answers and not by_document)
    )


def _require_blank(found: dict[str, Raw]) -> None:
    """Refuse a file whose labels are under an unknown key, since it would seem blank."""
    known = {"spanLabels", "rowAnswers", "documentAnswers", "documentAnswerSet"}
    strange = [
        key
        for key, raw in found.items()
        if key not in known
        and ("answer" in key.lower() or "span" in key.lower())
        and bytes(raw) not in (b"null", b"[]", b"{}")
    ]
    if strange or found.keys().isdisjoint({*known, "documentQuestions", "bboxLabels"}):
        raise InputError(
            'its labels are not in "spanLabels", "rowAnswers" or "documentAnswerSet"; found '
            f"{quote_some(strange or found) or 'nothing'}. See docs/sources/datasaur.md."
        )
