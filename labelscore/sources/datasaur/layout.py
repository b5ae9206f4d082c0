"""Which file of an export is whose version of which document.

TITLE-ID/REVIEW/a.json             the reviewer's
TITLE-ID/DOCUMENT-SLUG/a.json      one labeler's
TITLE-ID/ROOT-SLUG/a.json          unlabeled, and never read
"""

import unicodedata
from collections import defaultdict

from msgspec import Struct

from labelscore.errors import InputError, quote_some
from labelscore.labels.warnings import Decision, Warnings
from labelscore.sources.datasaur.schema import HOW_TO_EXPORT
from labelscore.sources.members import Member
from labelscore.sources.reviewer_question import BY_MAJORITY
from labelscore.sources.source import no_reviewer

UNREAD_FILE = Decision(
    "unread_file",
    "Files that are not JSON files in a REVIEW or DOCUMENT folder are left unread: "
    "{count} ({examples}).",
)

_REVIEW = "REVIEW"
_LABELER = "DOCUMENT-"
_UNLABELED = "ROOT"
_PROJECT_FILE = "project-data.json"

_Folder = tuple[str, ...]


class DocumentFiles(Struct, gc=False):
    """The files of one document. They share a name, whereas `document.id` differs in each."""

    reviewer: Member | None = None
    # By the slug in the folder's name.
    labelers: dict[str, Member] = {}

    @property
    def first(self) -> Member:
        """The file whose rows and text stand for the document's."""
        return self.reviewer or self.labelers[min(self.labelers)]

    @property
    def size(self) -> int:
        return sum(member.size for member in (self.reviewer, *self.labelers.values()) if member)


def find_documents(
    members: list[Member], warnings: Warnings, *, reviewed: bool
) -> list[DocumentFiles]:
    """Group an export's files by document. If it must be `reviewed`, it needs a reviewer's.

    The files of a lone folder are one version of each document, and count as the reviewer's.
    """
    members = [member for member in members if member.parts[-1] != _PROJECT_FILE]
    readable = [member for member in members if _is_json(member)]
    if not readable:
        found = quote_some(sorted({member.parts[-1] for member in members})) or "nothing"
        raise InputError(f"it holds no JSON documents; found {found}. {HOW_TO_EXPORT}")
    folders = {member.parts[:-1] for member in readable}
    tops = {folder[:-1] for folder in folders if folder and folder[-1].upper() == _REVIEW}
    labeled = {folder[:-1] for folder in folders if folder and folder[-1].startswith(_LABELER)}
    tops = tops or (set() if reviewed else labeled)
    if len(tops) > 1:
        raise InputError(f"it holds several projects: {_listed(tops)}. Give one at a time.")
    if tops:
        return _by_document(members, tops.pop(), warnings)
    name = "".join(min(folders)[-1:])
    if len(folders) > 1 or (reviewed and name.startswith((_LABELER, _UNLABELED))):
        problem = f"it has no REVIEW folder; found {_listed(folders)}."
        if labeled:
            raise no_reviewer(problem, HOW_TO_EXPORT, [BY_MAJORITY])
        raise InputError(f"{problem} {HOW_TO_EXPORT}")
    return [DocumentFiles(member) for member in sorted(readable, key=lambda member: member.parts)]


def _by_document(members: list[Member], top: _Folder, warnings: Warnings) -> list[DocumentFiles]:
    documents: defaultdict[str, DocumentFiles] = defaultdict(DocumentFiles)
    depth, unread = len(top), []
    for member in members:
        parts = member.parts
        folder = parts[depth] if parts[:depth] == top and len(parts) > depth + 1 else ""
        kind = folder.upper()
        if (kind == _REVIEW or kind.startswith(_LABELER)) and _is_json(member):
            # macOS decomposes the accents in file names.
            files = documents[unicodedata.normalize("NFC", "/".join(parts[depth + 1 :]))]
            _add(files, None if kind == _REVIEW else folder[len(_LABELER) :], member)
        elif kind.partition("-")[0] != _UNLABELED:
            unread.append("/".join(parts[-2:]))
    warnings.decide(UNREAD_FILE, len(unread), examples=unread)
    return [documents[name] for name in sorted(documents)]


def _add(files: DocumentFiles, slug: str | None, member: Member) -> None:
    if files.reviewer if slug is None else slug in files.labelers:
        raise InputError(f"it holds {member} twice. Keep one.")
    if slug is None:
        files.reviewer = member
    else:
        files.labelers[slug] = member


def _is_json(member: Member) -> bool:
    return member.parts[-1].lower().endswith(".json")


def _listed(folders: set[_Folder]) -> str:
    return quote_some(sorted("/".join(folder[-2:]) or "." for folder in folders))
