"""From a reader's documents to a block."""

from collections import defaultdict
from collections.abc import Iterable

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.labels.arrays import ints
from labelscore.labels.block import FIRST_VALUE, REVIEWER, Block, Content, Spans
from labelscore.labels.columns import AnswerColumn, ConfidenceBuilder, SpanBuilder
from labelscore.labels.document import Document
from labelscore.labels.joining.placement import Misplaced, QuotingVersion
from labelscore.labels.keys import Keys
from labelscore.labels.metadata import MetadataBuilder
from labelscore.labels.warnings import Warnings
from labelscore.models.documents import Version
from labelscore.models.header import Header

# A user's own metadata may have other names in every document, and each takes a column.
_MOST_FIELDS = 100


def build_block(
    documents: Iterable[Document], warnings: Warnings, header: Header | None = None
) -> Block:
    """Code some documents' labels. They are filed under the header's ids, or else as written."""
    builder = _Builder(Keys(header) if header else None)
    for document in documents:
        try:
            builder.add(document)
        except InputError as error:
            raise error.within(f"Document {quote(document.id)}") from None
    return builder.finish(warnings)


class _Builder:
    """Gathers documents into the columns of a block."""

    def __init__(self, keys: Keys | None) -> None:
        self._keys = keys
        self._ids: list[str] = []
        self._names: list[str] = []
        self._rows: list[int] = []
        self._contents: list[Content] = []
        self._labelers: dict[str, int] = {}
        self._labeler_names: dict[str, str] = {}
        self._version_document: list[int] = []
        self._version_labeler: list[int] = []
        self._next_row = 0
        self._written_answers = 0
        self._answers: defaultdict[str, AnswerColumn] = defaultdict(AnswerColumn)
        self._spans: defaultdict[str, SpanBuilder] = defaultdict(SpanBuilder)
        self._answer_confidence: defaultdict[str, ConfidenceBuilder] = defaultdict(
            ConfidenceBuilder
        )
        self._span_confidence: defaultdict[str, ConfidenceBuilder] = defaultdict(ConfidenceBuilder)
        self._meta: defaultdict[str, MetadataBuilder] = defaultdict(MetadataBuilder)
        self._row_meta: defaultdict[str, MetadataBuilder] = defaultdict(MetadataBuilder)
        self._document_rows = 0
        self._models: set[str] = set()
        self._not_given: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, document: Document) -> None:
        versions = [document.reviewer or Version(), *document.labelers.values()]
        rows = _count_rows(document, versions)
        self._check_implied_blanks(versions, rows)
        if document.reviewer is not None:
            self._add_version(document.id, REVIEWER, document.reviewer, rows)
        for labeler, version in document.labelers.items():
            code = self._labelers.setdefault(labeler, len(self._labelers))
            self._add_version(document.id, code, version, rows)
        if document.meta or document.row_meta:
            self._add_metadata(document, rows)
        self._document_rows += rows
        self._labeler_names.update(document.labeler_names)
        self._models.update(document.models)
        for label_set, labelers in document.not_given.items():
            self._not_given[label_set].update(labelers)
        self._ids.append(document.id)
        self._names.append(document.name or document.id)
        self._rows.append(rows)
        content = Content(
            document.text, document.tokens, document.rows, document.row_ids, document.unresolved
        )
        if document.text and QuotingVersion in map(type, versions):
            content.misplaced = self._misplaced(document, versions)
        self._contents.append(content)

    def _misplaced(self, document: Document, versions: list[Version]) -> list[Misplaced] | None:
        misplaced = []
        for labeler, version in zip([None, *document.labelers], versions, strict=True):
            moves = version.moves if isinstance(version, QuotingVersion) else {}
            for key, own in (self._keys.by_label_set(moves) if self._keys else moves).items():
                misplaced += [Misplaced(labeler, key, *move) for move in own]
        return misplaced or None

    def _add_metadata(self, document: Document, rows: int) -> None:
        for name, value in document.meta.items():
            if name in self._meta or len(self._meta) < _MOST_FIELDS:
                self._meta[name].add(len(self._ids), [value])
        for name, values in document.row_meta.items():
            has_room = name in self._row_meta or len(self._row_meta) < _MOST_FIELDS
            if has_room and len(values) == rows:
                self._row_meta[name].add(self._document_rows, values)

    def _add_confidences(self, version: Version, rows: int) -> None:
        """The reader has checked that each list is as long as the labels that it belongs to."""
        by_row, by_span = version.confidence, version.span_confidence
        if self._keys:
            by_row, by_span = self._keys.by_question(by_row), self._keys.by_label_set(by_span)
        for key, confidences in by_row.items():
            self._answer_confidence[key].add(self._next_row, confidences[:rows])
        for key, confidences in by_span.items():
            self._span_confidence[key].add(self._spans[key].length, confidences)

    def _add_version(self, document: str, labeler: int, version: Version, rows: int) -> None:
        if version.confidence or version.span_confidence:
            self._add_confidences(version, rows)
        answers, spans = version.answers, version.spans
        if self._keys:
            answers = answers and self._keys.by_question(answers)
            spans = spans and self._keys.by_label_set(spans)
        self._written_answers += rows * len(answers)
        for key, given in answers.items():
            self._answers[key].add(self._next_row, given, document)
        for key, applied in spans.items():
            self._spans[key].add(len(self._version_document), applied)
        self._version_document.append(len(self._ids))
        self._version_labeler.append(labeler)
        self._next_row += rows

    def _check_implied_blanks(self, versions: list[Version], rows: int) -> None:
        """A version that lists no answers is empty on every row, so a small file can be vast."""
        answers = (self._next_row + rows * len(versions)) * (len(self._answers) or 1)
        if answers <= limits.IMPLIED_BLANKS:
            return
        written = self._written_answers + rows * sum(len(one.answers) for one in versions)
        if answers - written > limits.IMPLIED_BLANKS:
            raise InputError(
                "labelers' versions leave out more than the limit of "
                f"{limits.IMPLIED_BLANKS:,} answers, which would count as empty. Leave out the "
                "labelers who were not given a document, or split it."
            )

    def finish(self, warnings: Warnings) -> Block:
        self._check_implied_blanks([], 0)
        block = Block(
            documents=self._ids,
            names=self._names,
            rows=ints(self._rows),
            contents=self._contents,
            labelers={id_: self._labeler_names.get(id_) or id_ for id_ in self._labelers},
            version_document=ints(self._version_document),
            version_labeler=ints(self._version_labeler),
            answers={key: column.finish(self._next_row) for key, column in self._answers.items()},
            spans={key: column.finish() for key, column in self._spans.items()},
            warnings=warnings,
            models=sorted(self._models),
            not_given={key: sorted(labelers) for key, labelers in self._not_given.items()},
            meta={name: field.finish(len(self._ids)) for name, field in self._meta.items()},
            row_meta={
                name: field.finish(self._document_rows) for name, field in self._row_meta.items()
            },
        )
        for key in self._answer_confidence.keys() & block.answers.keys():
            block.answers[key].confidence = self._answer_confidence[key].finish(self._next_row)
        for key, spans in block.spans.items():
            if key in self._span_confidence:
                spans.confidence = self._span_confidence[key].finish(len(spans.codes))
            _check_spans(block, spans)
        return block


def _count_rows(document: Document, versions: list[Version]) -> int:
    """How many rows a document has. Its versions, the reviewer's first, must agree on that."""
    lists = [given for given in (document.rows, document.row_ids) if given is not None]
    lengths = set(map(len, lists))
    for version in versions:
        lengths.update(map(len, version.answers.values()))
    if len(lengths) <= 1:
        return lengths.pop() if lengths else 0
    examples = {len(given): f"it has {len(given):,} rows" for given in lists}
    for labeler, version in zip([None, *document.labelers], versions, strict=True):
        for key, given in version.answers.items():
            text = f"{_who(labeler)} has {len(given):,} answers to {quote(key)}"
            examples.setdefault(len(given), text)
    first, second, *_ = examples.values()
    raise InputError(
        f"{first}, but {second}. Give one answer for each row, with null for an empty one."
    )


def _check_spans(block: Block, spans: Spans) -> None:
    backwards = spans.end <= spans.start
    for index in (backwards | (spans.codes < FIRST_VALUE)).nonzero()[0][:1]:
        version = spans.version[index]
        document = block.documents[block.version_document[version]]
        labeler = [*block.labelers, None][block.version_labeler[version]]
        problem = "Its end must come after its start." if backwards[index] else "Give it a class."
        raise InputError(
            f"Document {quote(document)}: {_who(labeler)} has a span from {spans.start[index]} "
            f"to {spans.end[index]}. {problem}"
        )


def _who(labeler: str | None) -> str:
    return "the reviewer" if labeler is None else quote(labeler)
