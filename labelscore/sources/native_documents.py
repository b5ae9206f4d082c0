"""Decoding one document of the native format.

A document that follows the schema is decoded in one step. Any other is decoded as plain JSON and
then brought into shape, which is slower.
"""

from functools import partial
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, ValidationError

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.document import ONLY, Document
from labelscore.labels.joining.placement import QuotingVersion
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.documents import PredictedDocument, ProjectDocument, Version
from labelscore.models.fields import known_fields, plain_name
from labelscore.models.header import Header
from labelscore.sources.json_text import ANY_JSON, decode
from labelscore.sources.native_answer_sets import AnswerSetDecoder
from labelscore.sources.span_shapes import as_confidence, read_spans

T = TypeVar("T")

UNREAD_LIST = Decision(
    "unread_list",
    "Lists of confidences or of row metadata that do not have one value for each row are "
    "left out: {count}, in {examples}.",
)

_PROJECT = msgspec.json.Decoder(ProjectDocument, float_hook=str)
_PREDICTED = msgspec.json.Decoder(PredictedDocument, float_hook=str)
_CONTENT = ("id", "name", "rows", "text")
_LABELS = ("answers", "spans")
_VERSIONS = ("reviewer", "labelers")
_SHAPE = 'Answers are {"question": [one for each row]}, spans {"label set": [[start, end, class]]}.'


class Decoder:
    """Decodes documents, and says what it has to leave out.

    A user's own field may be called `confidence`, `meta` or `row_meta`. So whatever these hold,
    the parts that fit are used and the rest is no error.
    """

    def __init__(self, warnings: Warnings, header: Header | None = None) -> None:
        self._warnings = warnings
        several = {one.id for one in header.questions if one.multiple} if header else set()
        self._decode = AnswerSetDecoder(several).document if several else partial(decode, _PROJECT)

    def project_document(self, data: bytes | Raw) -> Document:
        """Decode a document with its reviewer's and its labelers' versions."""
        try:
            found = self._decode(data)
        except ValidationError:
            return self._lenient_document(_decode_object(data), predicted=False)
        id_, labelers = str(found.id), {}
        for name, version in found.labelers.items():
            if version is not None:
                labelers[name] = version
                if version.confidence or version.span_confidence:
                    self._keep_fitting_confidences(id_, version)
        if (reviewer := found.reviewer) and (reviewer.confidence or reviewer.span_confidence):
            self._keep_fitting_confidences(id_, reviewer)
        document = Document(id_, reviewer, labelers, found.name, {}, found.text, None, found.rows)
        if found.meta or found.row_meta:
            self._add_metadata(document, found.meta, found.row_meta)
        return document

    def predicted_document(self, data: bytes | Raw) -> Document:
        """Decode a document of a predictions file, which may also be a whole project."""
        try:
            found = decode(_PREDICTED, data)
        except ValidationError:
            return self._lenient_document(_decode_object(data), predicted=True)
        version = Version(found.answers, found.spans, found.confidence or {})
        if found.confidence:
            self._keep_fitting_confidences(str(found.id), version)
        return Document(str(found.id), version, name=found.name, text=found.text, rows=found.rows)

    def _lenient_document(self, found: dict[str, Any], *, predicted: bool) -> Document:
        """Read a document that strays from the schema, with extra fields, other case or nulls."""
        where = f"document {quote(found['id'])}" if "id" in found else "a document"
        try:
            return self._document(found, predicted=predicted)
        except ValidationError as error:
            raise InputError(f"{where}: {error}. {_SHAPE}") from None
        except InputError as error:
            raise error.within(where) from None
        except ValueError as error:
            raise InputError(f"{where}: {error}") from None

    def _document(self, found: dict[str, Any], *, predicted: bool) -> Document:
        is_one_version = predicted and not any(plain_name(name) in _VERSIONS for name in found)
        known = (*_CONTENT, *(_LABELS if is_one_version else _VERSIONS))
        fields = _without_nulls(known_fields(found, known))
        if is_one_version:
            _require_labels(found, known)
        elif misplaced := [name for name in found if plain_name(name) in _LABELS]:
            raise ValueError(f'{quote(misplaced[0])} belongs inside "reviewer" or a labeler')
        content = _convert(
            {name: fields[name] for name in _CONTENT if name in fields}, ProjectDocument
        )
        document = Document(
            str(content.id), name=content.name, text=content.text, rows=content.rows
        )
        if is_one_version:
            labels = {name: value for name, value in found.items() if plain_name(name) in _LABELS}
            own = labels | {"confidence": _optional(found, "confidence")} if labels else {}
            document.reviewer = self._version(document, own, predicted=True)
            return document
        if "reviewer" in fields:
            document.reviewer = self._version(document, fields["reviewer"], predicted=predicted)
        for name, version in _without_nulls(
            _convert(fields.get("labelers", {}), dict[str, Any])
        ).items():
            document.labelers[name] = self._version(document, version, predicted=predicted)
        self._add_metadata(document, _optional(found, "meta"), _optional(found, "row_meta"))
        return document

    def _version(self, document: Document, given: object, *, predicted: bool) -> Version:
        found = _convert(given, dict[str, Any])
        fields = _without_nulls(known_fields(found, _LABELS))
        _require_labels(found, _LABELS)
        spans = fields.get("spans", {})
        spans = _without_nulls(
            _convert({ONLY: spans} if isinstance(spans, list) else spans, dict[str, Any])
        )
        plain = {key: one for key, one in spans.items() if _are_triples(one)}
        shaped = {key: one for key, one in spans.items() if key not in plain}
        answers = fields.get("answers", {})
        typed = {
            "answers": _without_nulls(answers) if isinstance(answers, dict) else answers,
            "spans": {key: [span[:3] for span in one] for key, one in plain.items()},
        }
        version = _convert(typed, Version)
        version.confidence = _confidences(_optional(found, "confidence"))
        version.span_confidence = _confidences(_optional(found, "span_confidence")) | {
            key: [as_confidence(span[3]) if len(span) > 3 else None for span in one]
            for key, one in plain.items()
            if max(map(len, one), default=0) > 3
        }
        self._keep_fitting_confidences(document.id, version)
        if not shaped:
            return version
        other = read_spans(shaped, document.text, self._warnings, predicted=predicted)
        return QuotingVersion(
            version.answers,
            version.spans | other.spans,
            version.confidence,
            version.span_confidence | other.span_confidence,
            other.quotes,
            other.moves,
        )

    def _keep_fitting_confidences(self, id_: str, version: Version) -> None:
        version.confidence = self._fitting(id_, version.confidence, version.answers)
        version.span_confidence = self._fitting(id_, version.span_confidence, version.spans)

    def _fitting(
        self, id_: str, confidences: dict[str, list[T]], labels: dict[str, list[Any]]
    ) -> dict[str, list[T]]:
        """Keep the lists of confidences that have a value for each label."""
        fitting = {}
        for key, values in confidences.items():
            own = key if key in labels else next((k for k in labels if fold(k) == fold(key)), None)
            if own is not None and len(values) == len(labels[own]):
                fitting[own] = values
            elif own is not None:
                self._warnings.decide(UNREAD_LIST, examples=[id_])
        return fitting

    def _add_metadata(self, document: Document, meta: object, row_meta: object) -> None:
        if isinstance(meta, dict):
            document.meta = meta
        if not isinstance(row_meta, dict):
            return
        versions = filter(None, [document.reviewer, *document.labelers.values()])
        answers = (given for version in versions for given in version.answers.values())
        rows = len(document.rows or next(answers, ()))
        lists = {name: values for name, values in row_meta.items() if isinstance(values, list)}
        document.row_meta = {name: values for name, values in lists.items() if len(values) == rows}
        if rows and len(lists) > len(document.row_meta):
            self._warnings.decide(UNREAD_LIST, examples=[document.id])


def _decode_object(data: bytes | Raw) -> dict[str, Any]:
    try:
        found = decode(ANY_JSON, data)
    except ValidationError as error:
        raise InputError(f"{error}.") from None
    if not isinstance(found, dict):
        raise InputError(f"expected a document, as a JSON object, and found {quote(found)}.")
    return found


def _convert(found: object, kind: type[T]) -> T:
    return msgspec.convert(found, kind, strict=False)


def _optional(found: dict[str, Any], name: str) -> Any:
    """Get a field in any letter case. Unlike the others, it is not checked for misspellings."""
    return next((value for key, value in found.items() if plain_name(key) == name), None)


def _confidences(found: object) -> dict[str, list[float | None]]:
    """Read lists of confidences. A bare number is that of a document's only row."""
    if not isinstance(found, dict):
        return {}
    numbers = {
        key: list(map(as_confidence, values if isinstance(values, list) else [values]))
        for key, values in found.items()
    }
    return {key: values for key, values in numbers.items() if set(values) - {None}}


def _are_triples(spans: object) -> bool:
    """Whether these are all `[start, end, class]`, with or without a confidence."""
    if not isinstance(spans, list) or not set(map(type, spans)) <= {list}:
        return False
    return set(map(len, spans)) <= {3, 4} and all(
        as_confidence(span[0]) is not None for span in spans[:1]
    )


def _require_labels(found: dict[str, Any], known: tuple[str, ...]) -> None:
    """Refuse labels under an unknown name, since the version would seem blank."""
    unknown = [name for name in found if plain_name(name) not in known]
    if unknown and not any(plain_name(name) in _LABELS for name in found):
        raise ValueError(f'found {quote_some(unknown)} and no "answers" or "spans". {_SHAPE}')


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
