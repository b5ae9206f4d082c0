"""Answers in memory, as scikit-learn takes them: a list, array or Series for each side."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np
import pyarrow as pa

from labelscore.errors import InputError, quote
from labelscore.labels.answer_sets import EMPTY_LIST, join_answers
from labelscore.labels.arrays import Ints, concatenate, ints, narrow
from labelscore.labels.block import EMPTY, FIRST_VALUE, REVIEWER, Answers, Block, Content
from labelscore.labels.columns import AnswerColumn
from labelscore.labels.document import MADE_UP_DOCUMENT, ONLY
from labelscore.labels.metadata import NO_VALUE, MetadataColumn
from labelscore.labels.probabilities import has_fractions
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header, Question
from labelscore.models.options import Options
from labelscore.sources.in_memory.probabilities import (
    column_names,
    likeliest_answers,
    likely_classes,
    score_matrix,
)
from labelscore.sources.in_memory.sequences import (
    as_builtin,
    as_list,
    count_items,
    is_missing,
    text_list,
    with_bins_as_text,
)
from labelscore.sources.ordered_lists import refuse_ordered_lists
from labelscore.sources.outputs import answers_of, texts_of
from labelscore.sources.source import Source
from labelscore.sources.table.cells import are_written_lists, split_cell

_QUESTION = "answer"


def open_answers(
    truth: Any,
    labelers: Mapping[str, Any],
    options: Options,
    *,
    confidence: Mapping[str, Any],
    texts: Any,
    meta: Mapping[str, Any],
) -> Source:
    """A project of one question. All the sequences are matched by position."""
    sides = {f"the answers of {quote(name)}": answers for name, answers in labelers.items()}
    if truth is not None:
        sides = {"the truth": truth} | sides
    others = {f"the confidence of {quote(name)}": values for name, values in confidence.items()}
    others |= {f"the metadata {quote(name)}": values for name, values in meta.items()}
    rows = count_items(sides | others | ({} if texts is None else {"the texts": texts}))

    coded = [] if truth is None else [_encode(truth, "the truth", options.multi_answer)]
    warnings = Warnings()
    takes_several = bool(options.multi_answer) or any(
        side.fault or are_written_lists(dict.fromkeys(side.values, 1)) for side in coded
    )
    for name, given in labelers.items():
        answers = given
        scores = score_matrix(given)
        if scores is not None and not takes_several:
            coded.append(likeliest_answers(scores, column_names(given), name, warnings))
            continue
        if scores is not None and has_fractions(scores) and _is_matrix(truth):
            answers = likely_classes(scores, column_names(given), truth, name, options, warnings)
        elif _is_from_pipeline(given):
            outputs = as_list(given)
            found = answers_of(outputs, warnings, takes_several=takes_several)
            answers, texts = found.answers[ONLY], texts_of(outputs) if texts is None else texts
            if ONLY in found.confidence:
                confidence = {name: found.confidence[ONLY], **confidence}
        coded.append(_encode(answers, f"the answers of {quote(name)}", options.multi_answer))
    if not options.as_classes and are_written_lists(dict.fromkeys(coded[0].values, 1)):
        coded = list(map(_as_lists, coded))
    answers = _end_to_end(coded)
    if len(labelers) == 1 and isinstance(column := getattr(given, "name", None), str):
        answers.column = column
    versions = [None] * (truth is not None) + list(labelers)
    if confidence:
        _add_confidences(answers, confidence, versions, rows)
    block = Block(
        documents=[MADE_UP_DOCUMENT],
        names=[MADE_UP_DOCUMENT],
        rows=ints([rows]),
        contents=[Content(rows=None if texts is None else text_list(texts))],
        labelers={name: name for name in labelers},
        version_document=np.zeros(len(versions), np.int64),
        version_labeler=ints([REVIEWER] * (truth is not None) + list(range(len(labelers)))),
        answers={_QUESTION: answers},
        spans={},
        warnings=warnings,
        table="wide",
        row_meta={name: _metadata(values, name) for name, values in meta.items()},
    )
    question = Question(
        id=_QUESTION,
        type="rating" if options.ratings else "single_choice",
        multiple=bool(options.multi_answer) or any(side.fault for side in coded),
    )
    return Source("the answers", Header(id="answers", questions=[question]), 1, lambda *_: block)


def _is_matrix(answers: Any) -> bool:
    return getattr(answers, "ndim", 1) > 1 or hasattr(answers, "columns")


def _is_from_pipeline(answers: Any) -> bool:
    """Whether each answer is a dict with a label and its score, or a list of such dicts."""
    if _is_matrix(answers):
        return False
    first = next((one for one in answers if not is_missing(one)), None)
    return isinstance(first[0] if isinstance(first, list) and first else first, dict)


def _encode(answers: Any, what: str, separator: str | None = None) -> Answers:
    """One side's answers as codes. A fault means that some row holds several answers."""
    if _is_matrix(answers):
        answers = _from_matrix(answers, what)
    answers, column = with_bins_as_text(answers), AnswerColumn()
    try:
        # Arrow numbers a million answers in milliseconds, if they are all of one plain type.
        encoded = pa.array(answers, from_pandas=True).dictionary_encode()
    except (pa.ArrowException, OverflowError, AttributeError):
        plain = [_split(_plain(answer), separator) for answer in answers]
        refuse_ordered_lists((one for one in plain if isinstance(one, list)), what)
        column.add(0, [[EMPTY_LIST] if one == [] else one for one in plain], MADE_UP_DOCUMENT)
        return column.finish(len(plain))
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    dictionary = encoded.dictionary
    if pa.types.is_float32(dictionary.type):
        # Its 0.1 would otherwise become 0.10000000149.
        dictionary = dictionary.cast(pa.string())
    distinct = [_split(_plain(answer), separator) for answer in dictionary.to_pylist()]
    column.add(0, distinct, MADE_UP_DOCUMENT)
    coded = column.finish(len(distinct))
    indexes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return Answers(coded.values, narrow(np.append(coded.codes, EMPTY)).take(indexes.to_numpy()))


def _as_lists(side: Answers) -> Answers:
    """The same answers, whose texts are lists as a CSV file holds them."""
    values = [join_answers(split_cell(value, None)) or EMPTY_LIST for value in side.values]
    return Answers(values, side.codes, fault="they are lists.")


def _plain(answer: Any) -> Any:
    """An answer as the text, number, boolean, list or None that a reader would give."""
    answer = as_builtin(answer)
    if isinstance(answer, list | tuple | set | frozenset):
        return list(map(_plain, answer))
    if isinstance(answer, Mapping):
        raise InputError(
            f"Found {quote(answer)} in place of an answer. Give its class. A model's answers "
            "may instead all be a pipeline's dicts."
        )
    if isinstance(answer, Enum):
        return _plain(answer.value)
    if isinstance(answer, bytes):
        return answer.decode(errors="replace")
    if is_missing(answer):
        return None
    return answer if isinstance(answer, str | int | float) else str(answer)


def _split(answer: Any, separator: str | None) -> Any:
    """A text as the answers that the separator parts in it, if there is a separator."""
    return answer.split(separator) if separator and isinstance(answer, str) else answer


def _from_matrix(given: Any, what: str) -> Any:
    """A single column, or scikit-learn's matrix of 0 and 1 with a column for each class."""
    matrix = np.asarray(given.toarray() if hasattr(given, "toarray") else given)
    if matrix.shape[1:] == (1,):
        return matrix[:, 0]
    if matrix.ndim > 2 or not np.isin(matrix, (0, 1)).all():
        raise InputError(
            f"Found a table of shape {matrix.shape} as {what}. Give one answer for each item, or "
            "a model's probabilities with a column for each class."
        )
    classes = np.array(column_names(given) or range(matrix.shape[1]), object)
    return [classes[row.nonzero()[0]].tolist() for row in matrix]


def _end_to_end(sides: list[Answers]) -> Answers:
    values: dict[str, int] = {}
    codes: list[Ints] = []
    for side in sides:
        shared = [values.setdefault(value, FIRST_VALUE + len(values)) for value in side.values]
        codes.append(narrow(ints([*range(FIRST_VALUE), *shared])).take(side.codes))
    answers = Answers(list(values), concatenate(codes))
    for name in ("confidence", "complement"):
        columns = [getattr(side, name) for side in sides]
        if any(column is not None for column in columns):
            blank = np.full(len(sides[0].codes), np.nan)
            setattr(answers, name, np.concatenate([blank if c is None else c for c in columns]))
    return answers


def _add_confidences(
    answers: Answers, given: Mapping[str, Any], versions: list[Any], rows: int
) -> None:
    if answers.confidence is None:
        answers.confidence = np.full(len(answers.codes), np.nan)
    for name, values in given.items():
        if name not in versions:
            raise InputError(f"There are confidences for {quote(name)}, and no answers.")
        own = np.s_[versions.index(name) * rows : (versions.index(name) + 1) * rows]
        if answers.complement is not None:
            answers.complement[own] = np.nan
        try:
            answers.confidence[own] = np.asarray(values, np.float64)
        except (TypeError, ValueError):
            raise InputError(
                f"The confidence of {quote(name)} is not one number for each item. Give "
                "probabilities by class as the predictions themselves."
            ) from None


def _metadata(values: Any, name: str) -> MetadataColumn:
    coded = _encode(values, f"the metadata {quote(name)}")
    codes = np.where(coded.codes < FIRST_VALUE, NO_VALUE, coded.codes - FIRST_VALUE + 1)
    return MetadataColumn(coded.values, codes)
