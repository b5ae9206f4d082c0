"""Tables: CSV, TSV and xlsx, with a column for each labeler (wide) or a line for each (long)."""

from pathlib import Path

from labelscore.errors import InputError, quote_some
from labelscore.labels.document import Document
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header, Question
from labelscore.models.options import Options
from labelscore.sources.source import Source, divide
from labelscore.sources.table import long, wide
from labelscore.sources.table.table import read_table

_ANSWER_BYTES = 8


def open_project(path: Path, options: Options) -> Source:
    warnings = Warnings()
    table = read_table(path, options, warnings, predictions=False)
    project = long.read_project(table) if table.is_long else wide.read_project(table)
    documents = project.documents
    blocks = divide([_ANSWER_BYTES * _answers(document) for document in documents])
    questions = [Question(id=id_, type="single_choice") for id_ in project.questions]
    return Source(
        path.name,
        Header(questions=questions, skipped=project.skipped),
        len(blocks),
        lambda index, _: (documents[place] for place in blocks[index]),
        warnings,
    )


def read_predictions(path: Path, options: Options, warnings: Warnings) -> list[Document]:
    table = read_table(path, options, warnings, predictions=True)
    if table.is_long:
        return long.read_predictions(table, table.columns[table.roles["answer"]])
    columns = wide.answer_columns(table, options.answer_column)
    if "question" not in table.roles or not columns:
        return wide.read_predictions(table, columns)
    if len(columns) > 1:
        raise InputError(
            f"its answers may be in {quote_some(columns)}. Choose one with --answer-column."
        )
    return long.read_predictions(table, *columns.values())


def _answers(document: Document) -> int:
    versions = filter(None, [document.reviewer, *document.labelers.values()])
    return sum(len(answers) for version in versions for answers in version.answers.values())
