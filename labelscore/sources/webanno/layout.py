"""Finding whose work on which document each file of an INCEpTION export is.

    annotation/DOCUMENT/USER.tsv             one annotator's work
    annotation/DOCUMENT/INITIAL_CAS.tsv      the document as it was imported, which is never read
    curation/DOCUMENT/CURATION_USER.tsv      the curator's work

People also collect single exports by hand, in a folder for each annotator or for each document.
"""

import re
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from labelscore.errors import InputError, errors_within
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.options import Options
from labelscore.sources.annotator_files import UNNAMED, group_by_annotator, group_files
from labelscore.sources.members import Member, list_members
from labelscore.sources.named_files import name_of
from labelscore.sources.other_tools import AS_WEBANNO
from labelscore.sources.recognition import is_folder_or_zip, is_webanno
from labelscore.sources.text import decode_text
from labelscore.sources.webanno.tsv import TsvFile, parse_tsv

UNFINISHED = WarningKind(
    "unfinished_documents",
    "Documents that their annotator or curator has not marked as finished are scored as they "
    "are: {count}, such as {examples}.",
)

# What the curator is called among the annotators.
CURATION = "curation"

_CURATION_USER = "CURATION_USER"
_NOT_PEOPLE = ("INITIAL_CAS", "CORRECTION_USER")
_HEADER_BYTES = 256
_FILE_ENDING = re.compile(r"\.[A-Za-z]{2,6}$")

# By document, and then by annotator.
Project = dict[str, dict[str, TsvFile]]


class _State(Struct):
    name: str = ""
    user: str = CURATION
    state: str | None = None


class _ProjectFile(Struct):
    source_documents: list[_State] = []
    annotation_documents: list[_State] = []


def read_files(path: Path, options: Options, warnings: Warnings) -> Project:
    """Parse the files and group them. A document's id is its name without the ending."""
    members = list_members(path)
    if not is_folder_or_zip(path):
        return {members[0].stem_parts[0]: {UNNAMED: _parse(members[0], options, warnings)}}
    exported = list(filter(_is_exported, members))
    files = {}
    for member in exported:
        if member.stem_parts[-1] not in _NOT_PEOPLE:
            with errors_within(member):
                files[member] = _parse(member, options, warnings)
    if not files:
        raise InputError(f"it holds no annotator's work as WebAnno TSV 3. {AS_WEBANNO}")
    if any(map(_is_in_project, exported)) or _has_folder_for_each_document(files):
        grouped = _group_by_document(list(files), path)
        _warn_of_unfinished(members, grouped, warnings)
        ids = [_FILE_ENDING.sub("", name) for name in grouped]
        if len(set(ids)) == len(ids):
            grouped = dict(zip(ids, grouped.values(), strict=True))
    else:
        grouped = group_by_annotator(list(files))
    return {id_: {who: files[one] for who, one in own.items()} for id_, own in grouped.items()}


def _is_exported(member: Member) -> bool:
    # A project also has the files that were imported into it, which may be WebAnno TSV too.
    is_imported = member.parts[-2:-1] == ("source",)
    return member.suffix == ".tsv" and not is_imported and is_webanno(member.load(_HEADER_BYTES))


def _is_in_project(member: Member) -> bool:
    """Whether INCEpTION named this file or its folder, which is then named after a document."""
    *folders, name = member.stem_parts
    is_annotation = folders[-2:-1] == ["annotation"] and bool(_FILE_ENDING.search(folders[-1]))
    return is_annotation or name in (*_NOT_PEOPLE, _CURATION_USER)


def _parse(member: Member, options: Options, warnings: Warnings) -> TsvFile:
    return parse_tsv(decode_text(member.read(), options.encoding, warnings), warnings)


def _has_folder_for_each_document(files: dict[Member, TsvFile]) -> bool:
    """Whether the files of each folder are all about one text."""
    folders = {member.parts[:-1] for member in files}
    texts = {(member.parts[:-1], "".join(file.text.split())) for member, file in files.items()}
    return len(texts) == len(folders) < len(files)


def _group_by_document(members: list[Member], path: Path) -> dict[str, dict[str, Member]]:
    paths = [(name_of(path), *member.stem_parts) for member in members]
    annotators = [CURATION if parts[-1] == _CURATION_USER else parts[-1] for parts in paths]
    return group_files([parts[-2] for parts in paths], annotators, members)


def _warn_of_unfinished(
    members: list[Member], grouped: dict[str, dict[str, Member]], warnings: Warnings
) -> None:
    for member in members:
        if member.parts[-1].startswith("exportedproject") and member.suffix == ".json":
            # The states only serve this warning, so a file of another shape is no error.
            with suppress(ValueError, RecursionError):
                states = msgspec.json.decode(member.read(), type=_ProjectFile)
                unfinished = [
                    f"{one.name}: {one.user}"
                    for one in states.source_documents + states.annotation_documents
                    if one.user in grouped.get(one.name, ())
                    and one.state not in ("FINISHED", "CURATION_FINISHED")
                ]
                warnings.add(UNFINISHED, len(unfinished), examples=unfinished)
