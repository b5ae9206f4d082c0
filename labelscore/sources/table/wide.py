"""A wide table: a row for each item and a column for each labeler."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.document import ONLY, Document
from labelscore.labels.names import fold
from labelscore.labels.predictions import ANY_DOCUMENT
from labelscore.models.documents import Version
from labelscore.models.fields import plain_name
from labelscore.models.header import Skipped
from labelscore.sources.table.table import DOCUMENT, QUESTION, Table, TableProject

# Last words of a column's name. Its values may look like answers: a confidence of 1, a fold of 0.
_ABOUT_LABELS = re.compile(
    r"(^|[\W_])(conf|confidence|probability|proba?|correct|notes?|comments?|timestamp|date|time"
    r"|seconds|duration|index|fold|split)$|^unnamed: \d+$",
    re.IGNORECASE,
)
_PREDICTION = re.compile(r"(^|[\W_])pred(s|icted|ictions?)?($|[\W_])", re.IGNORECASE)
# Free text has more than this many different values for each cell that happens to be an answer.
_TEXTS_PER_ANSWER = 20
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/%+\-etz]*\d[\d\s.,:/%+\-etz]*")


def read_project(table: Table) -> TableProject:
    truth = table.columns[table.roles["reviewer"]]
    classes = _classes(truth)
    others = list(_other_columns(table))
    reasons = {index: _why_no_labeler(name, cells, classes) for index, name, cells in others}
    labelers = {name: cells for index, name, cells in others if not reasons[index]}
    # A model that is always wrong gives none of the reviewer's answers, but those of others.
    given = classes.union([""], *map(_classes, labelers.values())) if any(reasons.values()) else ()
    skipped = []
    for index, name, cells in others:
        if not (reason := reasons[index]):
            continue
        if _may_answer(name) and all(fold(cell) in given for cell in cells):
            labelers[name] = cells
        else:
            id_ = name or f"column {index + 1}"
            skipped.append(Skipped(id=id_, name=name or None, reason=reason))
    documents = _documents(table, QUESTION, truth, labelers, DOCUMENT)
    return TableProject([QUESTION], documents, skipped)


def answer_columns(table: Table, named: str | None) -> dict[str, Sequence[str]]:
    """The columns of a predictions table that may be its answers. `named` is the user's choice."""
    columns = {
        name: cells
        for _, name, cells in _other_columns(table)
        if _may_answer(name) and plain_name(name) != "question"
    }
    role = "answer" if "answer" in table.roles else "reviewer"
    if (answers := table.cells(role)) is None:
        return columns
    own = table.names[table.roles[role]]
    if role == "answer" and named and plain_name(named) == plain_name(own):
        return {own: answers}
    # Such a column may hold the predictions, or a copy of the ground truth.
    classes = _classes(answers)
    rivals = {
        name: cells
        for name, cells in columns.items()
        if any(cells) and (_PREDICTION.search(name) or not _why_no_labeler(name, cells, classes))
    }
    if role == "answer":
        return {own: answers} | rivals
    return columns if rivals else {own: answers} | columns


def read_predictions(table: Table, labelers: dict[str, Sequence[str]]) -> list[Document]:
    if not labelers:
        raise InputError(
            f"none of its columns ({quote_some(table.names)}) holds answers. Name the one that "
            "does with --answer-column."
        )
    return _documents(table, ONLY, None, labelers, ANY_DOCUMENT)


def _other_columns(table: Table) -> Iterator[tuple[int, str, Sequence[str]]]:
    taken = {table.roles.get(role) for role in ("id", "document", "text", "reviewer")}
    for index, (name, cells) in enumerate(zip(table.names, table.columns, strict=True)):
        if index not in taken and (name or "".join(cells).strip()):
            yield index, name, cells


def _classes(cells: Sequence[str]) -> set[str]:
    return {fold(cell) for cell in set(cells)} - {""}


def _may_answer(name: str) -> bool:
    return bool(name) and not _ABOUT_LABELS.search(name)


def _why_no_labeler(name: str, cells: Sequence[str], classes: set[str]) -> str | None:
    if not name:
        return "The column has no name."
    if _ABOUT_LABELS.search(name):
        return "The column's name says that it holds no answers. Rename it if it does."
    values: Counter[str] = Counter()
    for cell, times in Counter(cells).items():
        values[fold(cell)] += times
    del values[""]
    strange = {value: times for value, times in values.items() if value not in classes}
    if not classes or sum(strange.values()) * 2 <= values.total():
        return None
    example = quote(next(cell for cell in cells if fold(cell) in strange))
    if len(strange) == len(values):
        return f"None of the column's values, such as {example}, is an answer of the reviewer's."
    if len(strange) > len(classes) and all(map(_NUMBER_OR_DATE.fullmatch, strange)):
        return f"The column holds numbers or dates, such as {example}, and not answers."
    if len(strange) > _TEXTS_PER_ANSWER * (values.total() - sum(strange.values())):
        return f"The column holds free text, such as {example}, and hardly any answers."
    return None


def _documents(
    table: Table,
    question: str,
    truth: Sequence[str] | None,
    labelers: dict[str, Sequence[str]],
    unnamed_document: str,
) -> list[Document]:
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for index, id_ in enumerate(table.keys("document") or [unnamed_document] * len(table.lines)):
        rows[id_].append(index)
    ids, texts = table.keys("id"), table.cells("text")

    def document(id_: str, indexes: list[int]) -> Document:
        def version(cells: Sequence[str]) -> Version:
            return Version({question: [cells[index] for index in indexes]})

        return Document(
            id_,
            reviewer=None if truth is None else version(truth),
            labelers={name: version(cells) for name, cells in labelers.items()},
            rows=None if texts is None else [texts[index] for index in indexes],
            row_ids=None if ids is None else _unique_ids(ids, indexes, table.lines),
        )

    return [document(id_, indexes) for id_, indexes in rows.items()]


def _unique_ids(ids: list[str], indexes: list[int], lines: Sequence[int]) -> list[str]:
    firsts: dict[str, int] = {}
    for index in indexes:
        if (first := firsts.setdefault(ids[index], index)) != index:
            raise InputError(
                f"line {lines[first]:,} and line {lines[index]:,} have the same id, "
                f"{quote(ids[index])}. Keep one, or tell them apart with a document column. "
                "Several questions need a long table, with labeler, question and answer columns."
            )
    return list(firsts)
