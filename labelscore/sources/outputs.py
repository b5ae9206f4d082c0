"""A model's outputs as a plain list: one for each item of the project, in the project's order."""

from collections.abc import Mapping, Sequence
from typing import Any

from labelscore.errors import InputError, quote
from labelscore.labels.document import ONLY, Document
from labelscore.labels.warnings import Warnings
from labelscore.models.documents import Version
from labelscore.sources.span_shapes import as_confidence, is_span, read_spans


def read_outputs(outputs: Sequence[Any], warnings: Warnings) -> list[Document]:
    """Lists of spans become a document each. Answers become the rows of one document."""
    nested = [output for output in outputs if isinstance(output, list | tuple)]
    filled = next((output for output in nested if output), None)
    if nested and (filled is None or is_span(filled[0])):
        return [_span_document(number, one, warnings) for number, one in enumerate(outputs, 1)]
    if set(map(type, outputs)) <= {str, int, bool, type(None)}:
        return [Document("1", Version({ONLY: list(outputs)}))]
    answers, confidences = map(list, zip(*map(_answer, outputs), strict=True))
    known = any(confidence is not None for confidence in confidences)
    return [
        Document("1", Version({ONLY: answers}, confidence={ONLY: confidences} if known else {}))
    ]


def _span_document(number: int, spans: object, warnings: Warnings) -> Document:
    try:
        return Document(str(number), read_spans({ONLY: spans}, None, warnings, predicted=True))
    except InputError as error:
        raise InputError(f"output {number:,}: {error}") from None


def _answer(output: Any) -> tuple[Any, float | None]:
    """An answer with its confidence. Of several scored classes, the likeliest is the answer."""
    if isinstance(output, Mapping):
        if "labels" in output and "scores" in output:
            scored = zip(output["labels"], output["scores"], strict=False)
            return _answer([{"label": label, "score": score} for label, score in scored])
        if "label" not in output:
            raise InputError(
                f'{quote(output)} is not an answer. Give the answer itself, or its "label" and '
                'its "score".'
            )
        return output["label"], as_confidence(output.get("score", output.get("confidence")))
    if isinstance(output, list | tuple):
        if output and isinstance(output[0], Mapping):
            return max(map(_answer, output), key=lambda answer: answer[1] or 0)
        return list(output), None
    # NaN is how pandas and NumPy hold a missing answer.
    return None if output != output else output, None
