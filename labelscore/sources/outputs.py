"""A model's outputs as a plain list: one for each item of the project, in the project's order."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import msgspec
import numpy as np

from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Floats
from labelscore.labels.build import build_block
from labelscore.labels.document import ONLY, Document
from labelscore.labels.joining.matching import ANY_DOCUMENT
from labelscore.labels.names import whole_number
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.documents import Version
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.sources.in_memory.probabilities import likeliest_answers, score_matrix
from labelscore.sources.in_memory.tag_lists import are_tag_lists, read_tag_lists
from labelscore.sources.json_text import ANY_JSON, decode, decode_records, read_json
from labelscore.sources.recognition import has_lone_answers
from labelscore.sources.source import Labels
from labelscore.sources.span_shapes import as_confidence, is_span, read_spans
from labelscore.sources.text import read_text

# Where a question takes several answers, a class is chosen from this score on.
_LIKELY = 0.5
LIKELY_CLASSES = Decision(
    "likely_classes", f"Of a model's scored classes, those at {_LIKELY} or above are its answers."
)


def open_project(data: Path | bytes, options: Options) -> NoReturn:
    """Refuse, since outputs hold no ground truth."""
    raise InputError(
        "it is a plain list of a model's outputs. Give it with --predictions, and the ground "
        "truth as the source."
    )


def read_predictions(
    data: Path | bytes, options: Options, warnings: Warnings, header: Header | None = None
) -> Labels:
    """Lists of spans become a document each. Answers become the rows of one document."""
    if isinstance(data, Path) and has_lone_answers(data):
        outputs: list[Any] = read_text(data, options.encoding, warnings).rstrip().splitlines()
    else:
        outputs = _decode(read_json(data))
    if header and _takes_several(header):
        outputs = [_likely_classes(output, warnings) for output in outputs]
    if not outputs:
        return []
    if (scores := _scores(outputs, header)) is not None:
        blank = Document(ANY_DOCUMENT, Version({ONLY: [None] * len(outputs)}))
        block = build_block([blank], warnings)
        block.answers[ONLY] = likeliest_answers(scores, None, options.answer_column or "", warnings)
        return block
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


def answers_of(outputs: Sequence[Any], warnings: Warnings, *, takes_several: bool) -> Version:
    """The answers in a pipeline's outputs, with their scores as confidences, under `ONLY`."""
    return _answers(
        [_likely_classes(one, warnings) for one in outputs] if takes_several else outputs
    )


def _scores(outputs: list[Any], header: Header | None) -> Floats | None:
    """The outputs as a matrix, if each is a list with a score for each class."""
    if not isinstance(outputs[0], list) or (header and _takes_several(header)):
        return None
    try:
        # JSON's decimals were decoded as texts.
        return score_matrix(np.array(outputs, np.float64)) if "." in str(outputs[0]) else None
    except (TypeError, ValueError):
        return None


def _documents(outputs: list[Any], ids: list[str] | None, warnings: Warnings) -> list[Document]:
    nested = [output for output in outputs if isinstance(output, list)]
    filled = next(filter(None, nested), None)
    if not nested or (filled and not is_span(filled[0])):
        return [Document(ANY_DOCUMENT, _answers(outputs), rows=texts_of(outputs), row_ids=ids)]
    documents = []
    for index, spans in enumerate(outputs):
        try:
            version = read_spans({ONLY: spans}, None, warnings, predicted=True)
        except InputError as error:
            where = quote(ids[index]) if ids else f"{index + 1:,}"
            raise error.within(f"output {where}") from None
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


def texts_of(outputs: Sequence[Any]) -> list[str | None] | None:
    """The texts that a zero-shot pipeline repeats in its outputs."""
    if not outputs or not isinstance(outputs[0], dict) or "sequence" not in outputs[0]:
        return None
    texts = (output.get("sequence") if isinstance(output, dict) else None for output in outputs)
    return [text if isinstance(text, str) else None for text in texts]


def _answer(output: Any) -> tuple[Any, float | None]:
    """An answer with its confidence. Of several scored classes, the likeliest is the answer."""
    if scored := _scored_classes(output):
        return max(scored, key=lambda answer: answer[1] or 0)
    if not isinstance(output, dict):
        return output, None
    key = next((key for key in ("label", "labels", "generated_text") if key in output), None)
    if key is None:
        raise InputError(
            f'{quote(output)} is not an answer. Give the answer itself, or its "label" and '
            'its "score".'
        )
    return output[key], as_confidence(output.get("score", output.get("confidence")))


def _scored_classes(output: Any) -> list[tuple[Any, float | None]]:
    """Each class with its score, if the output lists several, as `top_k` and zero-shot do."""
    if isinstance(output, list) and output and isinstance(output[0], dict):
        return list(map(_answer, output))
    if isinstance(output, dict):
        labels, scores = output.get("labels"), output.get("scores")
        if isinstance(labels, list) and isinstance(scores, list):
            return list(zip(labels, map(as_confidence, scores), strict=False))
    return []


def _takes_several(header: Header) -> bool:
    """Whether outputs that name no question are for one with several answers."""
    scored = [question for question in header.questions if question.section]
    return bool(scored) and all(question.multiple for question in scored)


def _likely_classes(output: Any, warnings: Warnings) -> Any:
    """An output that scores each class, as the set of the likely ones. Others stay as they are."""
    is_spans = isinstance(output, list) and output and is_span(output[0])
    if is_spans or not (scored := _scored_classes(output)):
        return output
    warnings.decide(LIKELY_CLASSES)
    likely = [label for label, score in scored if score is None or score >= _LIKELY]
    return {
        "label": likely,
        "sequence": output.get("sequence") if isinstance(output, dict) else None,
    }
