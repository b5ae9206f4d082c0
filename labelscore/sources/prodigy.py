"""Prodigy's JSON Lines: a line for each annotator's work on an item, with choices or spans."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pydantic

from labelscore.errors import InputError, quote
from labelscore.labels.document import ONLY, Absent, Document
from labelscore.labels.names import Names, fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.contract import explain
from labelscore.models.documents import Version
from labelscore.models.header import Header, as_text
from labelscore.models.options import Options
from labelscore.sources.prodigy_lines import Line, read_lines
from labelscore.sources.reviewer_question import ask_for_reviewer
from labelscore.sources.short_fields import short_fields
from labelscore.sources.source import Source, divide
from labelscore.sources.span_shapes import read_spans

QUESTION = "answer"
LABEL_SET = "spans"

NOT_ACCEPTED = Decision(
    "not_accepted",
    "Lines that were ignored, or rejected with no yes or no to give, count as not given: {count}.",
)
EARLIER_VERSION = Decision(
    "earlier_version",
    "Lines left out because the same annotator has a later one for that item: {count}, in "
    "{examples}.",
)
REVIEW_LINES = Decision(
    "review_lines",
    "Lines of a review are the ground truth, and the annotators in their versions are the "
    "labelers. Lines: {count}.",
)
SEPARATE_SUGGESTIONS = Decision(
    "separate_suggestions",
    "Where annotators judged different suggested spans of a text, each span is an item. Texts: "
    "{count}.",
)
UNJUDGED_SPAN = Decision(
    "unjudged_span",
    "The reviewer only judged suggested spans, so labelers' spans elsewhere are not counted: "
    "{count}, in {examples}.",
)

_LINE_BYTES = 200
_Span = dict[str, Any]


def open_project(data: Path | bytes, options: Options) -> Source:
    """Open an export. Its ground truth is one annotator's lines, or else those of a review."""
    warnings = Warnings()
    export = _Export(data, options.reviewer, warnings)
    if options.needs_reviewer and not export.reviewer and not export.reviews:
        raise ask_for_reviewer("it does not say whose work is the ground truth.", export.annotators)
    export.separate_suggestions(warnings)
    ids = list(export.items)
    blocks = divide([_LINE_BYTES * len(lines) for lines in export.items.values()])

    def read(index: int, warnings: Warnings) -> Iterator[Document]:
        return (export.document(ids[at], QUESTION, LABEL_SET, warnings) for at in blocks[index])

    return Source("", export.header(), len(blocks), read, warnings, reviewer=export.reviewer)


def read_predictions(
    data: Path | bytes, options: Options, warnings: Warnings
) -> Iterator[Document]:
    """Read each annotator's work. Its items have their input hash for an id."""
    export = _Export(data, None, warnings)
    return (export.document(id_, ONLY, ONLY, warnings) for id_ in export.items)


class _Export:
    """The lines that count, by item and from the earliest to the latest."""

    def __init__(self, data: Path | bytes, reviewer: str | None, warnings: Warnings) -> None:
        every = list(read_lines(data))
        self._lines = [line for line in every if line.is_given]
        if not self._lines:
            raise InputError('no line has "answer": "accept", so it holds no labels.')
        warnings.decide(NOT_ACCEPTED, len(every) - len(self._lines))
        self.annotators = sorted({line.annotator for line in self._lines})
        people = Names("reviewer", self.annotators)
        self.reviewer = people.ids[people.require(reviewer)] if reviewer else None
        self.reviews = sum(map(self._is_true_review, self._lines))
        warnings.decide(REVIEW_LINES, self.reviews)
        self.items: defaultdict[str, list[Line]] = defaultdict(list)
        for line in self._lines:
            self.items[str(line.input_hash)].append(line)
        for lines in self.items.values():
            lines.sort(key=lambda line: line.timestamp or 0)
        self._labels = {line.label for line in self._lines if line.judges_label}
        self._takes_several = any(
            len(line.accept or ()) > 1 or (line.config or {}).get("choice_style") == "multiple"
            for line in self._lines
        )

    def separate_suggestions(self, warnings: Warnings) -> None:
        """Divide a text whose annotators saw different suggestions: an unseen one is no miss."""
        for id_, lines in list(self.items.items()):
            if not all(line.judges_spans for line in lines):
                continue
            seen = {frozenset(map(_suggestion, own)) for own in self._by_author(lines).values()}
            if len(seen) > 1:
                warnings.decide(SEPARATE_SUGGESTIONS)
                for line in self.items.pop(id_):
                    self.items[f"{id_} {_suggestion(line)}"].append(line)

    def header(self) -> Header:
        """Declare a question for the choices, one for each yes-or-no label, and a label set."""
        labels = sorted(self._labels)
        questions: list[object] = [{"id": label, "type": "true_false"} for label in labels]
        if choices := [line for line in self._lines if line.has_choice]:
            question = {"id": QUESTION, "type": "single_choice", "multiple": self._takes_several}
            questions.insert(0, question | {"options": _shared_options(choices)})
        label_sets = [{"id": LABEL_SET}] if any(line.has_spans for line in self._lines) else []
        if not questions and not label_sets:
            raise InputError('no line has "accept", "spans" or a "label". Only these are scored.')
        try:
            return Header.model_validate({"questions": questions, "label_sets": label_sets})
        except pydantic.ValidationError as error:
            raise InputError(f"{explain(error)}.") from None

    def document(self, id_: str, question: str, label_set: str, warnings: Warnings) -> Document:
        """Build one item's document, with the reviewer's version and every other annotator's."""
        first, by_author = self.items[id_][0], self._by_author(self.items[id_])
        answers, spans = {}, {}
        for author, lines in by_author.items():
            answers[author], spans[author], replaced = self._latest(lines, question)
            warnings.decide(EARLIER_VERSION, replaced, examples=[id_])
        if (judged := _only_judged(by_author.get(None, []))) is not None:
            for author, marked in spans.items():
                spans[author] = kept = [span for span in marked if _overlaps(span, judged)]
                warnings.decide(UNJUDGED_SPAN, len(marked) - len(kept), examples=[id_])
        asked = {key for own in answers.values() for key in own}
        has_spans = any(line.has_spans for line in self.items[id_])
        document = Document(
            id_,
            text=first.text if has_spans else None,
            rows=[first.text] if asked else None,
            meta=short_fields(first.meta, first.text) if isinstance(first.meta, dict) else {},
        )
        for author, own in answers.items():
            try:
                version: Version = read_spans(
                    {label_set: spans[author]} if has_spans else {}, first.text, warnings
                )
            except InputError as error:
                raise error.within(
                    f"item {id_} of {quote(by_author[author][0].annotator)}"
                ) from None
            keys = asked | self._labels if asked else asked
            version.answers = {key: [own.get(key, Absent.NOT_GIVEN)] for key in keys}
            if author is None:
                document.reviewer = version
            else:
                document.labelers[author] = version
        return document

    def _by_author(self, lines: list[Line]) -> dict[str | None, list[Line]]:
        """Group the lines by annotator, with the ground truth under None.

        Someone who labelled and then reviewed is a labeler with the one and the reviewer with the
        other.
        """
        reviews = any(map(self._is_true_review, lines))
        by_author: defaultdict[str | None, list[Line]] = defaultdict(list)
        for line in lines:
            is_truth = self._is_true_review(line) if reviews else line.annotator == self.reviewer
            by_author[None if is_truth else line.annotator].append(line)
        return by_author

    def _is_true_review(self, line: Line) -> bool:
        """Whether it is a review's line, and nobody else was named as the reviewer."""
        return line.is_review and self.reviewer in (None, line.annotator)

    def _latest(self, lines: list[Line], question: str) -> tuple[dict[str, Any], list[_Span], int]:
        """Merge one annotator's lines into answers and spans, and count the replaced lines."""
        answers: dict[str, Any] = {}
        # Each verdict on a suggestion stands by itself. Marking by hand covers the whole text.
        spans: dict[str | None, list[_Span]] = {}
        replaced = 0
        for line in lines:
            answered = self._answers(line, question)
            is_changed = any(answers.get(key, new) != new for key, new in answered.items())
            answers.update(answered)
            if line.has_spans:
                key = _suggestion(line) if line.judges_spans else None
                new = line.accepted_spans()
                is_changed |= spans.get(key, new) != new
                if not line.judges_spans:
                    spans.clear()
                spans[key] = new
            replaced += is_changed
        return answers, [span for some in spans.values() for span in some], replaced

    def _answers(self, line: Line, question: str) -> dict[str, Any]:
        if line.judges_label:
            return {line.label: line.answer != "reject"}
        if not line.has_choice:
            return {}
        chosen = line.accept or []
        return {question: chosen if self._takes_several else next(iter(chosen), None)}


def _suggestion(line: Line) -> str:
    """Describe the spans that a line accepts or rejects, as in `4-9 per`."""
    spans = line.spans or ()
    parts = (f"{one.get('start')}-{one.get('end')} {fold(str(one.get('label')))}" for one in spans)
    return ", ".join(sorted(parts))


def _only_judged(lines: list[Line]) -> list[_Span] | None:
    """List the suggested spans that these lines judge. Give None if any was marked by hand."""
    with_spans = [line for line in lines if line.has_spans]
    if not with_spans or not all(line.judges_spans for line in with_spans):
        return None
    return [span for line in with_spans for span in line.spans or ()]


def _overlaps(span: _Span, others: list[_Span]) -> bool:
    try:
        return any(span["start"] < one["end"] and one["start"] < span["end"] for one in others)
    except (KeyError, TypeError):
        # Reading the span says what is wrong with it.
        return True


def _shared_options(lines: list[Line]) -> list[dict[str, object]]:
    """List the options if every item offers the same ones, and else give none."""
    offered = [{as_text(one.id): one.text for one in line.options or ()} for line in lines]
    if any(options != offered[0] for options in offered):
        return []
    names = {id_: text if isinstance(text, str) else None for id_, text in offered[0].items()}
    return [{"id": id_, "name": name} for id_, name in sorted(names.items(), key=str)]
