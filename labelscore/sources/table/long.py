"""A long table: a line for each label. A line that is missing was not assigned."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from labelscore import limits
from labelscore.errors import InputError, quote, quote_some, suggest
from labelscore.labels.document import ONLY, Absent, Document
from labelscore.labels.names import fold
from labelscore.labels.predictions import ANY_DOCUMENT
from labelscore.models.documents import Version
from labelscore.models.header import Skipped
from labelscore.sources.table.table import DOCUMENT, QUESTION, Table, TableProject

# A document keeps a place for each labeler on each row. With more places than this, and few of
# them filled, as when a crowd shares the items, each item is made a document.
_PLACES_IN_ONE_DOCUMENT = 5_000_000
_LEAST_FILLED = 0.1


@dataclass
class _Lines:
    """One document's lines, as indexes into the table."""

    rows: dict[str, int] = field(default_factory=dict)
    texts: dict[int, str] = field(default_factory=dict)
    # By labeler, question and row.
    labels: defaultdict[str, defaultdict[str, dict[int, int]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(dict))
    )


def read_project(table: Table) -> TableProject:
    labelers, questions = (
        _one_spelling(table, "labeler", ""),
        _one_spelling(table, "question", QUESTION),
    )
    known = dict.fromkeys(labelers)
    reviewer = next((name for name in known if fold(name) == fold(table.reviewer)), None)
    if reviewer is None and "reviewer" in table.roles:
        raise InputError(
            f"it has a line for each label, so the ground truth needs lines of its own, with the "
            f"labeler {quote(table.reviewer)}, and not a column. Or give each labeler a column."
        )
    if reviewer is None:
        raise InputError(
            f"no line has the labeler {quote(table.reviewer)}. Name the one that is the ground "
            f"truth with --reviewer. {suggest(table.reviewer, known)}"
        )
    ids = _ids(table)
    places = len(set(ids)) * len(known) * len(set(questions))
    sparse = places > _PLACES_IN_ONE_DOCUMENT and len(ids) < places * _LEAST_FILLED
    documents = table.keys("document") or (ids if sparse else [DOCUMENT] * len(ids))
    used = [table.roles.get(role) for role in table.roles if role != "reviewer"]
    skipped = [
        Skipped(id=name, name=name, reason="A long table has no use for this column.")
        for index, name in enumerate(table.names)
        if name and index not in used
    ]
    answers = table.columns[table.roles["answer"]]
    read = _documents(table, documents, ids, labelers, questions, answers, reviewer)
    return TableProject(list(dict.fromkeys(questions)), read, skipped)


def read_predictions(table: Table, answers: Sequence[str]) -> list[Document]:
    labelers, questions = (
        _one_spelling(table, "labeler", ""),
        _one_spelling(table, "question", ONLY),
    )
    documents = table.keys("document")
    if documents and "id" not in table.roles:
        return _in_order(documents, labelers, questions, answers)
    documents = documents or [ANY_DOCUMENT] * len(labelers)
    return _documents(table, documents, _ids(table), labelers, questions, answers, reviewer="")


def _in_order(
    documents: list[str], labelers: list[str], questions: list[str], answers: Sequence[str]
) -> list[Document]:
    """With no ids, a question's lines are the document's rows."""
    versions: defaultdict[str, defaultdict[str, Version]] = defaultdict(
        lambda: defaultdict(Version)
    )
    for id_, labeler, question, answer in zip(documents, labelers, questions, answers, strict=True):
        versions[id_][labeler].answers.setdefault(question, []).append(answer)
    return [Document(id_, own.pop("", None), dict(own)) for id_, own in versions.items()]


def _ids(table: Table) -> list[str]:
    if (ids := table.keys("id")) is None:
        raise InputError(
            f"it has no id column among {quote_some(table.names)}, so its lines cannot be "
            "matched. Name it with --id-column."
        )
    return ids


def _one_spelling(table: Table, role: str, default: str) -> list[str]:
    """`Ann` and `ann` are one labeler."""
    names = table.keys(role) or [default] * len(table.lines)
    least = {fold(name): name for name in sorted(set(names), reverse=True)}
    spellings = {name: least[fold(name)] for name in set(names)}
    return [spellings[name] for name in names]


def _documents(
    table: Table,
    documents: list[str],
    ids: list[str],
    labelers: list[str],
    questions: list[str],
    answers: Sequence[str],
    reviewer: str,
) -> list[Document]:
    texts = table.cells("text")
    grouped: defaultdict[str, _Lines] = defaultdict(_Lines)
    keys = zip(documents, ids, labelers, questions, strict=True)
    for index, (document, id_, labeler, question) in enumerate(keys):
        lines = grouped[document]
        row = lines.rows.setdefault(id_, len(lines.rows))
        first = lines.labels[labeler][question].setdefault(row, index)
        if first != index and fold(answers[first]) != fold(answers[index]):
            raise InputError(
                f"line {table.lines[first]:,} and line {table.lines[index]:,} give id "
                f"{quote(id_)} two answers from one labeler, {quote(answers[first])} and "
                f"{quote(answers[index])}. Keep one, or add a question or document column."
            )
        if texts and texts[index]:
            lines.texts.setdefault(row, texts[index])
    asked = list(dict.fromkeys(questions))
    places = sum(len(lines.rows) * len(lines.labels) for lines in grouped.values()) * len(asked)
    if places > limits.TABLE_CELLS:
        raise InputError(
            f"its documents' rows, labelers and questions make {places:,} places, past the limit "
            f"of {limits.TABLE_CELLS:,}. Divide it into smaller documents."
        )
    return [_document(id_, lines, answers, asked, reviewer) for id_, lines in grouped.items()]


def _document(
    id_: str, lines: _Lines, answers: Sequence[str], questions: list[str], reviewer: str
) -> Document:
    def by_row(indexes: dict[int, int]) -> list[str | Absent]:
        given: list[str | Absent] = [Absent.NOT_GIVEN] * len(lines.rows)
        for row, index in indexes.items():
            given[row] = answers[index]
        return given

    versions = {
        labeler: Version({question: by_row(labels[question]) for question in questions})
        for labeler, labels in lines.labels.items()
    }
    return Document(
        id_,
        reviewer=versions.pop(reviewer, None),
        labelers=versions,
        rows=[lines.texts.get(row) for row in range(len(lines.rows))] if lines.texts else None,
        row_ids=list(lines.rows),
    )
