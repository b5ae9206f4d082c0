"""Decoding one document of the native format."""

from typing import Any, TypeVar

import msgspec
from msgspec import Raw, ValidationError

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.document import Document
from labelscore.models.documents import PredictedDocument, ProjectDocument, Version
from labelscore.models.fields import known_fields, plain_name
from labelscore.sources.json_text import ANY_JSON, decode

T = TypeVar("T", ProjectDocument, PredictedDocument)

_PROJECT = msgspec.json.Decoder(ProjectDocument, float_hook=str)
_PREDICTED = msgspec.json.Decoder(PredictedDocument, float_hook=str)
_LABELS = ("answers", "spans")
_VERSIONS = ("reviewer", "labelers")
_SHAPE = 'Answers are {"question": [one for each row]}, spans {"label set": [[start, end, class]]}.'


def project_document(data: bytes | Raw) -> Document:
    try:
        return _from_project(decode(_PROJECT, data))
    except ValidationError:
        return _from_project(_as_typed(_loose(data), ProjectDocument))


def predicted_document(data: bytes | Raw) -> Document:
    """A document of a predictions file, which may also be a whole project."""
    try:
        found = decode(_PREDICTED, data)
    except ValidationError:
        fields = _loose(data)
        if any(plain_name(name) in _VERSIONS for name in fields):
            return project_document(data)
        found = _as_typed(fields, PredictedDocument)
    version = Version(found.answers, found.spans)
    return Document(str(found.id), version, name=found.name, text=found.text, rows=found.rows)


def _from_project(found: ProjectDocument) -> Document:
    labelers = {name: version for name, version in found.labelers.items() if version is not None}
    return Document(
        str(found.id), found.reviewer, labelers, found.name, {}, found.text, None, found.rows
    )


def _loose(data: bytes | Raw) -> dict[str, Any]:
    try:
        found = decode(ANY_JSON, data)
    except ValidationError as error:
        raise InputError(f"{error}.") from None
    if not isinstance(found, dict):
        raise InputError(f"expected a document, as a JSON object, and found {quote(found)}.")
    return found


def _as_typed(found: dict[str, Any], kind: type[T]) -> T:
    """A document that strays from the schema: fields of its own, other letter case, nulls."""
    where = f"document {quote(found['id'])}" if "id" in found else "a document"
    try:
        fields = _given(known_fields(found, kind.__struct_fields__))
        if kind is PredictedDocument:
            _require_labels(found, kind.__struct_fields__)
        elif misplaced := [name for name in found if plain_name(name) in _LABELS]:
            raise ValueError(f'{quote(misplaced[0])} belongs inside "reviewer" or a labeler')
        if "reviewer" in fields:
            fields["reviewer"] = _version(fields["reviewer"])
        if isinstance(labelers := fields.get("labelers"), dict):
            fields["labelers"] = {name: _version(version) for name, version in labelers.items()}
        return msgspec.convert(_without_null_lists(fields), kind, strict=False)
    except ValidationError as error:
        raise InputError(f"{where}: {error}. {_SHAPE}") from None
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def _version(found: object) -> object:
    if not isinstance(found, dict):
        return found
    fields = _given(known_fields(found, _LABELS))
    _require_labels(found, _LABELS)
    return _without_null_lists(fields)


def _require_labels(found: dict[str, Any], known: tuple[str, ...]) -> None:
    """Labels under a name of the user's own would otherwise pass for a blank version."""
    unknown = [name for name in found if plain_name(name) not in known]
    if unknown and not any(plain_name(name) in _LABELS for name in found):
        raise ValueError(f'found {quote_some(unknown)} and no "answers" or "spans". {_SHAPE}')


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _without_null_lists(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _given(value) if name in _LABELS and isinstance(value, dict) else value
        for name, value in fields.items()
    }
