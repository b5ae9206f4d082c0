"""From one document's files to its versions."""

from collections import Counter

from labelscore.errors import InputError, errors_within, quote
from labelscore.labels.document import Absent, Document
from labelscore.labels.joining.matching import TEXT_DIFFERS
from labelscore.labels.warnings import Decision, WarningKind, Warnings
from labelscore.models.documents import Span, Version
from labelscore.models.options import Options
from labelscore.sources.datasaur.answers import count_rows, read_answers
from labelscore.sources.datasaur.definitions import definitions_of
from labelscore.sources.datasaur.layout import DocumentFiles
from labelscore.sources.datasaur.schema import CONFLICT, CONSENSUS, Person, SchemaData, decode_file
from labelscore.sources.datasaur.spans import read_spans
from labelscore.sources.datasaur.text import Rows, TokenizedText, implied_text

CONSENSUS_TRUTH = WarningKind(
    "consensus_truth",
    "Ground truth that came from consensus, where labelers are partly scored against themselves: "
    "{share} of it ({count}).",
)
UNRESOLVED_CONFLICT = WarningKind(
    "unresolved_conflict",
    "Conflicts that the reviewer left unresolved, which are not ground truth: {count}, in "
    "{examples}.",
)
UNSCORED_LABEL = Decision(
    "unscored_label", "The reviewer's arrows, boxes and time labels are not scored: {count}."
)
SPAN_AT_CONFLICT = Decision(
    "span_at_conflict",
    "Labelers' spans where the reviewer left a conflict count as wrong: {count}, in {examples}.",
    undo={"unresolved": "skip"},
)


def read_document(files: DocumentFiles, options: Options, warnings: Warnings) -> Document:
    """Read the reviewer's and the labelers' files of one document."""
    first = files.first
    with errors_within(first):
        data = decode_file(first.read())
        name = _name(data) or first.parts[-1][: -len(".json")]
        reader = _DocumentBuilder(data, name, options, warnings)
        if files.reviewer:
            reader.add_reviewer(data)
    for slug, member in sorted(files.labelers.items()):
        with errors_within(member):
            reader.add_labeler(data if member is first else decode_file(member.read()), slug)
    return reader.document


def _name(data: SchemaData) -> str | None:
    return data.document.name if data.document else None


def _conflict_positions(
    disputed: dict[str, list[Span]], without: dict[str, list[Span]]
) -> dict[str, list[tuple[int, int]]]:
    """Find the positions of the disputed spans, except those that also have a settled span."""
    return {
        key: sorted({span[:2] for span in spans} - {span[:2] for span in without.get(key, ())})
        for key, spans in disputed.items()
    }


class _DocumentBuilder:
    """Puts each version onto the rows and text of the first one."""

    def __init__(self, first: SchemaData, name: str, options: Options, warnings: Warnings) -> None:
        self._skips_unresolved = options.unresolved == "skip"
        self._warnings = warnings
        self._rows = Rows(first.rows)
        definitions = definitions_of(first)
        self._count = count_rows(first, definitions, len(self._rows.cells))
        self._unresolved: dict[str, list[tuple[int, int]]] = {}
        self.document = Document(name)

        self._text: TokenizedText | None = None
        if definitions.span_classes or first.span_labels:
            self._text = self._rows.text
            if self._text is None and first.span_labels:
                self._text = implied_text(first.span_labels)
        if self._text:
            self.document.text, self.document.tokens = self._text.content, self._text.tokens
        if self._rows.cells and definitions.by_row:
            self.document.rows = self._rows.texts()
            self.document.row_meta = self._rows.metadata()
        elif self._rows.cells and definitions.by_document and not first.row_answers:
            self.document.rows = ["\n".join(filter(None, self._rows.texts()))]

    def add_reviewer(self, data: SchemaData) -> None:
        labels = data.span_labels or []
        origins = Counter([label.labeled_by for label in labels])
        settled = [label for label in labels if label.labeled_by != CONFLICT]
        definitions = definitions_of(data)
        self.document.reviewer = Version(
            read_answers(data, definitions, self._count, origins),
            read_spans(settled, definitions, self._text, self._text) if self._text else {},
        )
        conflicts = origins.pop(CONFLICT, 0)
        if len(settled) < len(labels) and self._text:
            unsettled = [label for label in labels if label.labeled_by == CONFLICT]
            disputed = read_spans(unsettled, definitions, self._text, self._text)
            self._unresolved = _conflict_positions(disputed, without=self.document.reviewer.spans)
            self.document.unresolved = self._unresolved if self._skips_unresolved else None
        self._warnings.add(UNRESOLVED_CONFLICT, conflicts, examples=[self.document.id])
        self._warnings.add(CONSENSUS_TRUTH, origins[CONSENSUS], out_of=origins.total())
        unscored = (data.arrow_labels, data.time_labels, data.bounding_box_labels, data.bbox_labels)
        self._warnings.decide(UNSCORED_LABEL, sum(len(labels or ()) for labels in unscored))

    def add_labeler(self, data: SchemaData, slug: str) -> None:
        person, document = data.labeler_info or Person(), self.document
        labeler = person.email or slug
        if labeler in document.labelers:
            raise InputError(f"{quote(labeler)} has this document in two folders. Keep one.")
        if _name(data) not in (None, document.id):
            raise InputError(
                f"it is the document {quote(_name(data))}, and the reviewer's file of that name "
                f"is {quote(document.id)}. Name the files alike."
            )
        document.labelers[labeler] = version = self._version(data, self._own_rows(data))
        for key, places in self._unresolved.items():
            disputed, spans = set(places), version.spans.get(key, [])
            others = [one for one in spans if one[:2] not in disputed]
            if self._skips_unresolved:
                version.spans[key] = others
            else:
                count = len(spans) - len(others)
                self._warnings.decide(SPAN_AT_CONFLICT, count, examples=[document.id])
        if person.display_name:
            document.labeler_names[labeler] = person.display_name

    def _own_rows(self, data: SchemaData) -> Rows:
        if data.rows == self._rows.raw:
            return self._rows
        rows = Rows(data.rows)
        if not rows.cells or rows.has_same_text(self._rows):
            return self._rows
        self._warnings.add(TEXT_DIFFERS, examples=[self.document.id])
        return rows

    def _version(self, data: SchemaData, rows: Rows) -> Version:
        definitions, version = definitions_of(data), Version()
        if data.span_labels:
            own = rows.text or implied_text(data.span_labels)
            version.spans = read_spans(data.span_labels, definitions, own, self._text or own)
        count = (
            self._count if rows is self._rows else count_rows(data, definitions, len(rows.cells))
        )
        version.answers = read_answers(data, definitions, count, None)
        if count != self._count:
            missing = [Absent.NOT_GIVEN] * (self._count - count)
            version.answers = {
                key: given[: self._count] + missing for key, given in version.answers.items()
            }
        return version
