"""One labeler's predictions, and joining them into a project's blocks."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError, PredictionsError
from labelscore.labels.answer_sets import SEPARATOR
from labelscore.labels.arrays import Floats, Ints, concatenate, ints, ranges, starts_of
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, REVIEWER, Answers, Block, Spans
from labelscore.labels.joining.locating import answers_at, place
from labelscore.labels.joining.matching import Match, Matcher
from labelscore.labels.joining.placement import Placement
from labelscore.labels.joining.sentences import SentenceAligner, has_sentences
from labelscore.labels.keys import Keys
from labelscore.labels.tokens import carry_spans
from labelscore.labels.warnings import Advice, WarningKind, Warnings
from labelscore.models.header import Header, Question
from labelscore.models.options import Options

REPLACED_LABELER = WarningKind(
    "replaced_labeler",
    "Predictions replace the labels that the source holds under the same name: {examples}.",
)
REPLACED_REVIEWER = WarningKind(
    "replaced_reviewer",
    "The source has ground truth of its own, which is left out in favour of --truth.",
)
UNPREDICTED = WarningKind(
    "unpredicted",
    "Predictions have nothing at all for some questions or label sets, and count as empty there: "
    "{examples}. To score only the others, name them with --question or --label-set.",
)


class Predictions:
    """A block with one version of each document. The block is all that a store needs to keep."""

    def __init__(self, labeler: str, block: Block, options: Options | None = None) -> None:
        self.labeler = labeler
        self.block = block
        self._options = options or Options()
        self._matcher = Matcher(labeler, block)

    def __len__(self) -> int:
        """How many things there are to join: rows if they have ids, else documents."""
        return int(self.block.rows.sum()) if self._matcher.by_row else len(self.block.documents)

    def needs_project(self, options: Options) -> bool:
        """Whether `for_project` would read any of the project's blocks under these options."""
        return self._placement(options) is not None

    def for_project(self, blocks: Iterable[Block], options: Options | None = None) -> "Predictions":
        """These predictions, ready to be joined to any one of a project's blocks.

        `blocks` is the whole project in order. It is read only as far as it has to be.
        """
        options = options or Options()
        if (placement := self._placement(options)) is None:
            return Predictions(self.labeler, self.block, options)
        # Only the items are needed, so the labels are let go block by block.
        project = [replace(block, answers={}, spans={}) for block in blocks]
        with self._blamed():
            placed = place(self.labeler, replace(self.block, placement=placement), project)
        return Predictions(self.labeler, placed, options)

    def _placement(self, options: Options) -> Placement | None:
        """They join as they were read, or by their text if they have one and the options say so."""
        if options.join == "text" and any(one.text or one.rows for one in self.block.contents):
            return replace(self.block.placement or Placement(), by="text")
        return self.block.placement

    def join(self, block: Block, header: Header) -> Block:
        """The block with these predictions as one more labeler."""
        labelers = block.labelers | {self.labeler: block.labelers.get(self.labeler, self.labeler)}
        code = list(labelers).index(self.labeler)
        joined, placed = self._join(replace(block, labelers=labelers), header, code)
        return replace(
            joined,
            joined=block.joined | {self.labeler: placed},
            models=sorted({*block.models, self.labeler}),
        )

    def join_as_reviewer(self, block: Block, header: Header) -> Block:
        """The block with these labels as its ground truth."""
        return self._join(block, header, REVIEWER)[0]

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise PredictionsError(self.labeler, error.message, error.choices) from None

    def _join(self, block: Block, header: Header, code: int) -> tuple[Block, int]:
        """The block with these labels under a labeler's code, and how many found their place."""
        warnings = Warnings()
        warnings.update(block.warnings)
        block = replace(block, warnings=warnings)
        if (replaced := block.version_labeler == code).any():
            kind = REPLACED_REVIEWER if code == REVIEWER else REPLACED_LABELER
            warnings.add(kind, int(replaced.sum()), examples=[self.labeler])
            block = block.keep_versions(~replaced)
        with self._blamed():
            placement = self.block.placement
            if placement and (placement.by != "id" or placement.has_unplaced_quotes):
                raise InputError("they can only be placed with the whole project in view.")
            if has_sentences(block) and has_sentences(self.block):
                own, match = self._sentences.align(block, warnings)
            else:
                block = self._matcher.with_predicted_rows(block)
                own, match = self.block, self._matcher.match(block, warnings)
            if code != REVIEWER and not match.by_row:
                self._warn_of_unpredicted(header, len(match.documents), warnings)
            return _add_versions(block, own, match, code, header), match.placed

    def _warn_of_unpredicted(self, header: Header, documents: int, warnings: Warnings) -> None:
        keys = Keys(header)
        answered = keys.by_question(self.block.answers)
        marked = keys.by_label_set(self.block.spans)
        # A blank rating is not counted, so it costs nothing.
        asked = (one for one in header.questions if one.section in ("matrices", "multi_answer"))
        absent = [one.name or one.id for one in asked if one.id not in answered]
        absent += [one.name or one.id for one in header.label_sets if one.id not in marked]
        if absent and (answered or marked):
            examples = [f"{self.labeler}: {name}" for name in absent]
            advice = Advice(changes_conclusion=True, urgency=2)
            warnings.add(UNPREDICTED, documents, examples=examples, advice=advice)

    @cached_property
    def _sentences(self) -> SentenceAligner:
        return SentenceAligner(self.block)


def _add_versions(block: Block, own: Block, match: Match, code: int, header: Header) -> Block:
    keys = Keys(header)
    answers, spans = keys.by_question(own.answers), keys.by_label_set(own.spans)
    for question in header.questions:
        if question.id in answers:
            answers = answers | {question.id: _fitted(answers[question.id], question)}
    rows_before = int(block.version_rows.sum())
    matched = {key: _matched_spans(block, own, given, match) for key, given in spans.items()}
    nothing = Answers([], ints())
    return replace(
        block,
        version_document=concatenate([block.version_document, match.documents]),
        version_labeler=concatenate([block.version_labeler, np.full(len(match.documents), code)]),
        answers={
            key: _append_answers(
                block.answers.get(key) or Answers([], np.full(rows_before, EMPTY)),
                _matched_answers(answers.get(key, nothing), match),
            )
            for key in block.answers | answers
        },
        spans=block.spans
        | {
            key: _append_spans(block.spans.get(key), _without_unresolved(block, match, key, added))
            for key, added in matched.items()
        },
    )


def _fitted(answers: Answers, question: Question) -> Answers:
    """Predictions are read before their question is known, and may not be of its kind."""
    if answers.fault and not question.why_skipped:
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


def _matched_spans(block: Block, own: Block, spans: Spans, match: Match) -> Spans:
    """The spans of the matched documents, as versions that follow the block's."""
    firsts = spans.version.searchsorted(match.own_documents)
    counts = spans.version.searchsorted(match.own_documents, "right") - firsts
    taken = spans.take(ranges(firsts, counts))
    taken.version = (len(block.version_document) + np.arange(len(counts))).repeat(counts)
    if not any(own.contents[index].tokens for index in match.own_documents.tolist()):
        return taken
    for document, index, first, count in zip(
        match.documents, match.own_documents, starts_of(counts), counts, strict=True
    ):
        tokens, own_tokens = block.contents[document].tokens, own.contents[index].tokens
        if count and tokens and own_tokens and tokens != own_tokens:
            here = slice(first, first + count)
            given = list(zip(taken.start[here].tolist(), taken.end[here].tolist(), strict=True))
            carried = carry_spans(given, own_tokens, tokens)
            taken.start[here], taken.end[here] = zip(*carried, strict=True)
    return taken


def _without_unresolved(block: Block, match: Match, label_set: str, spans: Spans) -> Spans:
    """Leave out the spans at places where the reviewer left a conflict that is to be skipped."""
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
    return Answers(values, codes, before.fault, _append_confidences(before, added))


def _append_spans(before: Spans | None, added: Spans) -> Spans:
    before = before or Spans([], ints(), ints(), ints(), ints())
    return Spans(
        *_append_codes(before, added),
        concatenate([before.version, added.version]),
        concatenate([before.start, added.start]),
        concatenate([before.end, added.end]),
        _append_confidences(before, added),
    )


def _append_codes(before: Answers | Spans, added: Answers | Spans) -> tuple[list[str], Ints]:
    """The values and codes of both. Of the added values, only those in use are kept."""
    used = np.bincount(added.codes, minlength=FIRST_VALUE)[FIRST_VALUE:].nonzero()[0]
    recode = np.arange(FIRST_VALUE + len(added.values), dtype=np.int32)
    recode[FIRST_VALUE + used] = FIRST_VALUE + len(before.values) + np.arange(len(used))
    values = before.values + [added.values[index] for index in used.tolist()]
    return values, concatenate([before.codes, recode[added.codes]])


def _append_confidences(before: Answers | Spans, added: Answers | Spans) -> Floats | None:
    if before.confidence is None and added.confidence is None:
        return None
    return np.concatenate(
        [
            np.full(len(labels.codes), np.nan) if labels.confidence is None else labels.confidence
            for labels in (before, added)
        ]
    )
