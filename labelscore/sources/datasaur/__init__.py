"""Datasaur's "Export all files" in Datasaur Schema, as a zip or a folder."""

from collections.abc import Iterable
from pathlib import Path

from labelscore.errors import InputError, errors_within
from labelscore.labels.document import Document
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.options import Options
from labelscore.sources.datasaur.definitions import definitions_of
from labelscore.sources.datasaur.documents import read_document
from labelscore.sources.datasaur.layout import find_documents
from labelscore.sources.datasaur.schema import decode_file
from labelscore.sources.members import Member, file_member, list_members
from labelscore.sources.recognition import is_folder_or_zip
from labelscore.sources.source import Source, divide

NOT_COMPLETE = WarningKind(
    "not_complete", "The export does not say that the project is complete; it is scored as it is."
)


def open_project(path: Path, options: Options) -> Source:
    """Open an export. Its first reviewed document declares the questions and label sets."""
    warnings = Warnings()
    documents = find_documents(_members(path), warnings, reviewed=options.needs_reviewer)
    # This comes second, since a folder that is no export at all has a better message.
    if options.reviewer:
        raise InputError("its ground truth is the REVIEW folder. Drop the reviewer option.")
    first = next((files for files in documents if files.reviewer), documents[0]).first
    with errors_within(first):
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
    documents = find_documents(_members(path), warnings, reviewed=False)
    return (read_document(files, options, warnings) for files in documents)


def _members(path: Path) -> list[Member]:
    """List an export's files. A lone file is read as JSON, whatever its name ends with."""
    if is_folder_or_zip(path):
        return list_members(path)
    return [file_member(path)._replace(parts=(f"{path.stem}.json",))]
