"""A model's outputs as a plain list: one for each item of the project, in the project's order."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from labelscore.errors import InputError, quote
from labelscore.labels.document import ONLY, Document
from labelscore.labels.matching import ANY_DOCUMENT
from labelscore.labels.names import whole_number
from labelscore.labels.warnings import Warnings
from labelscore.models.documents import Version
from labelscore.models.options import Options
from labelscore.sources.json_text import ANY_JSON, decode, decode_records, read_json
from labelscore.sources.source import Labels
from labelscore.sources.span_shapes import as_confidence, is_span, read_spans
from labelscore.sources.tag_lists import are_tag_lists, read_tag_lists


def open_project(data: Path | bytes, options: Options) -> NoReturn:
    """Refuse, since outputs hold no ground truth."""
    raise InputError(
        "it is a plain list of a model's outputs. Give it with --predictions, and the ground "
        "truth as the source."
    )


def read_predictions(data: Path | bytes, options: Options, warnings: Warnings) -> Labels:
    """Lists of spans become a document each. Answers become the rows of one document."""
    outputs = _decode(read_json(data))
    if not outputs:
        return []
    if is_span(outputs[0]) and isinstance(outputs[0], Mapping):
        # A pipeline that was given one text gives that text's spans alone.
        outputs = [outputs]
    if are_tag_lists(outputs):
        return read_tag_lists(outputs, warnings)
    return _documents(outputs, None, warnings)


def read_outputs_by_id(content: bytes, warnings: Warnings) -> list[Document]:
    """Read an object with an output for each id, such as `{"17": "yes", "18": "no"}`."""
    [by_id] = _decode(b"[%b]" % content)
    ids = [whole_number(id_.strip()) for id_ in by_id]
    return _documents(list(by_id.values()), ids, warnings)


def _documents(outputs: list[Any], ids: list[str] | None, warnings: Warnings) -> list[Document]:
    nested = [output for output in outputs if isinstance(output, list)]
    filled = next(filter(None, nested), None)
    if not nested or (filled and not is_span(filled[0])):
        return [Document(ANY_DOCUMENT, _answers(outputs), row_ids=ids)]
    documents = []
    for index, spans in enumerate(outputs):
        try:
            version = read_spans({ONLY: spans}, None, warnings, predicted=True)
        except InputError as error:
            where = quote(ids[index]) if ids else f"{index + 1:,}"
            raise InputError(f"output {where}: {error}") from None
        documents.append(Document(ids[index] if ids else ANY_DOCUMENT, version))
    return documents


def _decode(content: bytes) -> list[Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(whole := ANY_JSON.decode(content), list):
            return whole
    try:
        return [decode(ANY_JSON, raw) for raw in decode_records(content)]
    except msgspec.ValidationError as error:
        raise InputError(f"{error}.") from None


def _answers(outputs: Sequence[Any]) -> Version:
    if set(map(type, outputs)).isdisjoint((list, dict)):
        return Version({ONLY: list(outputs)})
    answers, confidences = map(list, zip(*map(_answer, outputs), strict=True))
    known = any(confidence is not None for confidence in confidences)
    return Version({ONLY: answers}, confidence={ONLY: confidences} if known else {})


def _answer(output: Any) -> tuple[Any, float | None]:
    """An answer with its confidence. Of several scored classes, the likeliest is the answer."""
    if isinstance(output, list) and output and isinstance(output[0], dict):
        return max(map(_answer, output), key=lambda answer: answer[1] or 0)
    if not isinstance(output, dict):
        return output, None
    labels, scores = output.get("labels"), output.get("scores")
    if isinstance(labels, list) and isinstance(scores, list):
        scored = zip(labels, scores, strict=False)
        return _answer([{"label": label, "score": score} for label, score in scored])
    if "label" not in output and labels is None:
        raise InputError(
            f'{quote(output)} is not an answer. Give the answer itself, or its "label" and '
            'its "score".'
        )
    confidence = as_confidence(output.get("score", output.get("confidence")))
    return output.get("label", labels), confidence
