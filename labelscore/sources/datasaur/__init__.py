"""Datasaur's "Export all files" in Datasaur Schema, as a zip or a folder."""

from collections.abc import Iterable
from pathlib import Path

from labelscore.errors import InputError
from labelscore.labels.document import Document
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.options import Options
from labelscore.sources.datasaur.definitions import definitions_of
from labelscore.sources.datasaur.documents import naming, read_document
from labelscore.sources.datasaur.layout import find_documents
from labelscore.sources.datasaur.members import list_members
from labelscore.sources.datasaur.schema import decode_file
from labelscore.sources.source import Source, divide

NOT_COMPLETE = WarningKind(
    "not_complete", "The export does not say that the project is complete; it is scored as it is."
)


def open_project(path: Path, options: Options) -> Source:
    """Open an export. Its first reviewed document declares the questions and label sets."""
    warnings = Warnings()
    documents = find_documents(list_members(path), warnings, reviewed=options.needs_reviewer)
    # This comes second, since a folder that is no export at all has a better message.
    if options.reviewer:
        raise InputError("its ground truth is the REVIEW folder. Drop the reviewer option.")
    first = next((files for files in documents if files.reviewer), documents[0]).first
    with naming(first):
        data = decode_file(first.read())
        header = definitions_of(data).header(data)
    if not (data.project and data.project.completed_at):
        warnings.add(NOT_COMPLETE)
    blocks = divide([files.size for files in documents])

    def read(index: int, warnings: Warnings) -> Iterable[Document]:
        return (read_document(documents[at], options, warnings) for at in blocks[index])

    return Source(path.name, header, len(blocks), read, warnings, divisible=True)


def read_predictions(path: Path, options: Options, warnings: Warnings) -> Iterable[Document]:
    """Read an export, a folder of Schema files or one such file."""
    documents = find_documents(list_members(path), warnings, reviewed=False)
    return (read_document(files, options, warnings) for files in documents)
