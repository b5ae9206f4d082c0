"""From a task to a document with one row."""

from collections import defaultdict
from typing import Any

from labelscore import limits
from labelscore.errors import InputError
from labelscore.labels.answer_sets import join_answers
from labelscore.labels.document import Absent, Document
from labelscore.labels.warnings import Decision, WarningKind, Warnings
from labelscore.models.documents import Span, Version
from labelscore.models.options import Options
from labelscore.sources.label_studio.controls import RATING_TYPES, Control, answers_in
from labelscore.sources.label_studio.positions import SpanLocator, whole_number
from labelscore.sources.label_studio.records import Prediction, ResultItem, Submission, Task, Value
from labelscore.sources.label_studio.versions import VersionChooser
from labelscore.sources.short_fields import short_fields
from labelscore.sources.span_shapes import as_confidence

EMPTY_SPAN = Decision(
    "empty_span", "Spans with no label or no length are left out: {count}, in {examples}."
)
UNPREDICTED_CONTROL = Decision(
    "unpredicted_control",
    "A model that never uses a control was not given it, and is not scored on it: {examples}.",
)
TRIMMED_BY_QUOTE = Decision(
    "trimmed_by_quote",
    "Spans whose quoted text has white space at an edge are trimmed: {count}, in {examples}.",
    confirm={"trim": True},
)
RECOUNTED_SPAN = WarningKind(
    "recounted_span",
    "Spans whose positions counted an emoji as two characters or CRLF as one, and were moved "
    "onto the text that they quote: {count}, in {examples}.",
)
MISQUOTED_SPAN = WarningKind(
    "misquoted_span",
    "Spans that quote other text than the task has at their position, and are compared by "
    "position: {count}, in {examples}.",
)


class TaskConverter:
    """Makes a document of each task."""

    def __init__(
        self,
        controls: list[Control],
        chooser: VersionChooser,
        options: Options,
        unpredicted: dict[str, set[str]],
    ) -> None:
        self._chooser = chooser
        self._options = options
        self._unpredicted = unpredicted
        self._fields = {one.field for one in controls}
        scored = [one for one in controls if not one.why_skipped]
        self._questions = {one.name: one for one in scored if one.type != "labels"}
        self._label_sets = {one.name: one for one in scored if one.type == "labels"}
        # A row shows the text of the first question, and of one with a matrix if there is one.
        self._first_question = min(
            self._questions.values(),
            key=lambda one: one.multiple or one.type in RATING_TYPES,
            default=None,
        )

    def document(self, id_: str, task: Task, warnings: Warnings) -> Document:
        """The task as a document with one row, and its short data fields as metadata."""
        fields = task.fields()
        texts = {name: _text(control, fields) for name, control in self._label_sets.items()}
        # A document has one text, which the positions of all its spans must refer to.
        different = set(texts.values())
        text = different.pop() if len(different) == 1 else None
        # Scoring trims spans by the document's text. Without one, that has to be done here.
        trims = text is None and self._options.trims
        readers = {name: _SpanReader(id_, own, trims, warnings) for name, own in texts.items()}
        rows = [_text(self._first_question, fields)] if self._first_question else None
        truth, labelers = self._chooser.choose(id_, task, warnings)
        others = {key: value for key, value in fields.items() if key not in self._fields}
        document = Document(
            id_,
            reviewer=self._version(truth, readers) if truth else None,
            labelers={one: self._version(given, readers) for one, given in labelers.items()},
            labeler_names={one: self._chooser.names.get(one, one) for one in labelers},
            text=text,
            rows=rows,
            meta=short_fields(others, *texts.values(), *rows or ()),
            models=[one for one, given in labelers.items() if isinstance(given, Prediction)],
        )
        self._leave_out_unpredicted(document, warnings)
        return document

    def _leave_out_unpredicted(self, document: Document, warnings: Warnings) -> None:
        for model in document.models:
            for name in self._unpredicted.get(model, ()):
                warnings.decide(UNPREDICTED_CONTROL, examples=[f"{model}: {name}"])
                if name in self._questions:
                    document.labelers[model].answers[name] = [Absent.NOT_GIVEN]
                else:
                    document.not_given.setdefault(name, []).append(model)

    def _version(self, submission: Submission, readers: dict[str, "_SpanReader"]) -> Version:
        version = Version()
        answered: defaultdict[str, list[ResultItem]] = defaultdict(list)
        # A person's result keeps the score of the prediction that it started from.
        model = submission if isinstance(submission, Prediction) else None
        for item in submission.result or ():
            name = item.from_name or item.type.lower()
            if name in self._questions:
                answered[name].append(item)
            elif name in self._label_sets:
                spans = readers[name].spans(item.value or Value())
                version.spans.setdefault(name, []).extend(spans)
                if model:
                    confidences = [_confidence(item, model)] * len(spans)
                    version.span_confidence.setdefault(name, []).extend(confidences)
        for name, items in answered.items():
            version.answers[name] = [_answer(self._questions[name], items)]
            if model:
                version.confidence[name] = [_confidence(items[0], model)]
        if model:
            version.confidence = _known(version.confidence)
            version.span_confidence = _known(version.span_confidence)
        return version


def _answer(question: Control, items: list[ResultItem]) -> object:
    if question.type in RATING_TYPES:
        rating = getattr(items[-1].value, question.type, None)
        return rating if isinstance(rating, int | float | str) else None
    chosen = [answer for item in items for answer in answers_in(item)]
    if question.multiple:
        return join_answers(chosen)
    # Only a model can have several answers here. Together they are one wrong answer.
    return chosen[0] if len(chosen) == 1 else " + ".join(sorted(set(chosen)))


def _confidence(item: ResultItem, prediction: Prediction) -> float | None:
    """A result's own score, and else that of its whole prediction."""
    scores = map(as_confidence, (item.score, item.value and item.value.score, prediction.score))
    return next((score for score in scores if score is not None), None)


def _known(confidences: dict[str, list[float | None]]) -> dict[str, list[float | None]]:
    return {name: values for name, values in confidences.items() if set(values) - {None}}


def _text(control: Control, data: dict[str, Any]) -> str | None:
    """The text that a control labels, as its spans' quotations or else the names tell."""
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    if (evidence := control.evidence) is not None:
        # None fits where the data is only a link to the text.
        fitting = sorted(key for key in evidence if evidence[key] > 0)
        best = max(fitting, key=lambda key: (evidence[key], key == control.field), default=None)
        return None if best is None else texts.get(best)
    for key in (control.field, "text"):
        if key in texts:
            return texts[key]
    return max(texts.values(), key=len, default=None)


class _SpanReader:
    """Reads the regions that one label set has in one task."""

    def __init__(self, id_: str, text: str | None, trims: bool, warnings: Warnings) -> None:
        self._task = [id_]
        self._text = text
        self._locator = SpanLocator(text) if text else None
        self._trims = trims
        self._warnings = warnings

    def spans(self, value: Value) -> list[Span]:
        """A span for each of a region's labels."""
        start, end = whole_number(value.start) or 0, whole_number(value.end) or 0
        if value.labels and not 0 <= start <= end <= limits.POSITION:
            raise InputError(
                f"a span goes from {value.start} to {value.end}. Correct or remove it."
            )
        if not value.labels or start == end:
            self._warnings.decide(EMPTY_SPAN, examples=self._task)
            return []
        quoted = value.text if isinstance(value.text, str) else ""
        if self._locator and quoted:
            located = self._locator.locate(start, end, quoted)
            if located is None:
                self._warnings.add(MISQUOTED_SPAN, examples=self._task)
            elif located != (start, end):
                self._warnings.add(RECOUNTED_SPAN, examples=self._task)
                start, end = located
        if self._trims:
            start, end = self._trimmed(start, end, self._text[start:end] if self._text else quoted)
        return [(start, end, label) for label in value.labels]

    def _trimmed(self, start: int, end: int, covered: str) -> tuple[int, int]:
        """The span less the white space at the edges of the words that it covers."""
        kept = covered.strip()
        if not kept or kept == covered or len(covered) > end - start:
            return start, end
        self._warnings.decide(TRIMMED_BY_QUOTE, examples=self._task)
        before, after = (len(covered) - len(rest) for rest in (covered.lstrip(), covered.rstrip()))
        return start + before, end - after
