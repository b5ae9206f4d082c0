"""Adding predictions that were matched to a block, as one more version of its documents."""

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError
from labelscore.labels.answer_sets import SEPARATOR
from labelscore.labels.arrays import Floats, Ints, concatenate, ints, ranges, starts_of
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, REVIEWER, Answers, Block, Spans
from labelscore.labels.joining.lookup import answers_at
from labelscore.labels.joining.matching import Match
from labelscore.labels.keys import Keys
from labelscore.labels.sentence_contents import flagged_contents
from labelscore.labels.tokens import carry_spans
from labelscore.labels.warnings import Decision
from labelscore.models.header import Header, LabelSet, Question
from labelscore.models.options import Options

# Stands for the reviewer among the labelers who were not given a label set.
_REVIEWER_ID = ""


def add_versions(
    block: Block, own: Block, match: Match, code: int, header: Header, options: Options
) -> Block:
    """The block with the matched predictions as versions of the labeler that has this code."""
    keys = Keys(header)
    answers, spans = keys.by_question(own.answers), keys.by_label_set(own.spans)
    for question in header.questions:
        if question.id in answers:
            answers = answers | {question.id: _fitted(answers[question.id], question)}
    rows_before = int(block.version_rows.sum())
    matched = {key: _matched_spans(block, own, given, match) for key, given in spans.items()}
    nothing = Answers([], ints())
    questions, label_sets = _not_given(answers, spans, header, options)
    if len(match.documents):
        _record_not_given(block, code, [*questions, *label_sets], options)
    withheld = Answers([], np.full(len(match.rows), NOT_GIVEN))
    added = {
        key: _matched_answers(answers.get(key, nothing), match) for key in block.answers | answers
    }
    added |= {question.id: withheld for question in questions}
    return replace(
        block,
        not_given=_with_not_given(block, code, {one.id for one in label_sets}),
        version_document=concatenate([block.version_document, match.documents]),
        version_labeler=concatenate([block.version_labeler, np.full(len(match.documents), code)]),
        answers={
            key: _append_answers(
                block.answers.get(key) or Answers([], np.full(rows_before, EMPTY)), column
            )
            for key, column in added.items()
        },
        spans=block.spans
        | {
            key: append_spans(block.spans.get(key), _without_unresolved(block, match, key, column))
            for key, column in matched.items()
        },
    )


def _not_given(
    answers: dict[str, Answers], spans: dict[str, Spans], header: Header, options: Options
) -> tuple[list[Question], list[LabelSet]]:
    """The questions and label sets that the file never names. One that names none is blank."""
    if options.blank == "empty" or not (answers or spans):
        return [], []
    questions = [one for one in header.questions if one.section and one.id not in answers]
    return questions, [one for one in header.label_sets if one.id not in spans]


def _record_not_given(
    block: Block, code: int, absent: list[Question | LabelSet], options: Options
) -> None:
    labeler = "the ground truth" if code == REVIEWER else list(block.labelers)[code]
    decision = Decision(
        "not_given",
        "Questions and label sets that a file lacks altogether were not given, and are not "
        "counted there: {examples}.",
        undo={"blank": "empty"},
        confirm={"blank": options.blank or "auto"},
    )
    examples = [f"{labeler}: {one.name or one.id}" for one in absent]
    block.warnings.decide(decision, len(absent), examples=examples)


def _with_not_given(block: Block, code: int, absent: set[str]) -> dict[str, list[str]]:
    """A label set that has no ground truth is counted for nobody, whenever they join."""
    if code == REVIEWER:
        return block.not_given | {key: [_REVIEWER_ID, *block.labelers] for key in absent}
    labeler = list(block.labelers)[code]
    not_given = {
        key: [one for one in labelers if one != labeler]
        for key, labelers in block.not_given.items()
    }
    for key in absent | {key for key, ids in not_given.items() if _REVIEWER_ID in ids}:
        not_given[key] = [*not_given.get(key, ()), labeler]
    return not_given


def _fitted(answers: Answers, question: Question) -> Answers:
    """Adapt predicted answers to their question, whose kind was unknown when they were read."""
    if answers.fault and question.section == "matrices":
        raise InputError(answers.fault)
    if question.multiple:
        return answers
    # Where a labeling tool let a model choose several, they are together one wrong answer.
    return replace(answers, values=[value.replace(SEPARATOR, " + ") for value in answers.values])


def _matched_answers(answers: Answers, match: Match) -> Answers:
    """A row that predictions by row leave out was not given. In a whole document it is empty."""
    otherwise = NOT_GIVEN if match.by_row else EMPTY
    if not len(answers.codes):
        return Answers([], np.full(len(match.rows), otherwise))
    return answers_at(answers, match.rows, otherwise)


def spans_of_documents(spans: Spans, documents: Ints) -> tuple[Spans, Ints]:
    """The predicted spans of these documents as versions from 0, and how many each has."""
    firsts = spans.version.searchsorted(documents)
    counts = spans.version.searchsorted(documents, "right") - firsts
    taken = spans.take(ranges(firsts, counts))
    taken.version = np.arange(len(counts)).repeat(counts)
    return taken, counts


def _matched_spans(block: Block, own: Block, spans: Spans, match: Match) -> Spans:
    """The spans of the matched documents, as versions that follow the block's."""
    taken, counts = spans_of_documents(spans, match.own_documents)
    taken.version += len(block.version_document)
    if not any(own.contents[index].tokens for index in match.own_documents.tolist()):
        return taken
    for document, index, first, count in zip(
        match.documents, match.own_documents, starts_of(counts), counts, strict=True
    ):
        tokens, own_tokens = block.contents[document].tokens, own.contents[index].tokens
        if count and own_tokens and own_tokens.are_implied and not tokens:
            raise InputError(
                "its spans are placed by token, and neither it nor the project has tokens. Add "
                'its "rows".'
            )
        if count and tokens and own_tokens and tokens != own_tokens:
            here = slice(first, first + count)
            given = list(zip(taken.start[here].tolist(), taken.end[here].tolist(), strict=True))
            carried = carry_spans(given, own_tokens, tokens)
            taken.start[here], taken.end[here] = zip(*carried, strict=True)
    return taken


def _without_unresolved(block: Block, match: Match, label_set: str, spans: Spans) -> Spans:
    """Leave out the spans at places where the reviewer left a conflict that is to be skipped."""
    if not flagged_contents(block.contents):
        return spans
    skipped = {
        (version, *place)
        for version, document in enumerate(match.documents.tolist(), len(block.version_document))
        if (unresolved := block.contents[document].unresolved)
        for place in unresolved.get(label_set, ())
    }
    if not skipped:
        return spans
    places = zip(spans.version.tolist(), spans.start.tolist(), spans.end.tolist(), strict=True)
    return spans.take(np.array([place not in skipped for place in places], np.bool_))


def _append_answers(before: Answers, added: Answers) -> Answers:
    values, codes = _append_codes(before, added)
    numbers = (_append_numbers(before, added, name) for name in ("confidence", "complement"))
    return Answers(values, codes, before.fault, next(numbers), next(numbers))


def append_spans(before: Spans | None, added: Spans) -> Spans:
    """Put more spans after a label set's own, of which there may be none."""
    before = before or Spans([], ints(), ints(), ints(), ints())
    return Spans(
        *_append_codes(before, added),
        concatenate([before.version, added.version]),
        concatenate([before.start, added.start]),
        concatenate([before.end, added.end]),
        _append_numbers(before, added, "confidence"),
    )


def _append_codes(before: Answers | Spans, added: Answers | Spans) -> tuple[list[str], Ints]:
    """The values and codes of both. Of the added values, only those in use are kept."""
    used = np.bincount(added.codes, minlength=FIRST_VALUE)[FIRST_VALUE:].nonzero()[0]
    recode = np.arange(FIRST_VALUE + len(added.values), dtype=np.int32)
    recode[FIRST_VALUE + used] = FIRST_VALUE + len(before.values) + np.arange(len(used))
    values = before.values + [added.values[index] for index in used.tolist()]
    return values, concatenate([before.codes, recode[added.codes]])


def _append_numbers(before: Answers | Spans, added: Answers | Spans, name: str) -> Floats | None:
    """Join the columns of this name, such as the confidences, with NaN for a side that has none."""
    columns = [(getattr(labels, name), len(labels.codes)) for labels in (before, added)]
    if all(column is None for column, _ in columns):
        return None
    return np.concatenate([np.full(size, np.nan) if own is None else own for own, size in columns])
