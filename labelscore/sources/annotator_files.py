"""Projects that keep one file for each annotator and document, as brat and INCEpTION do."""

from collections.abc import Collection, Mapping
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from labelscore.errors import InputError, quote
from labelscore.labels.document import Document
from labelscore.labels.joining.matching import TEXT_DIFFERS
from labelscore.labels.names import Names
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.documents import Span, Version
from labelscore.models.fields import plain_name
from labelscore.models.options import Options
from labelscore.sources.members import Member
from labelscore.sources.named_files import name_of
from labelscore.sources.reviewer_question import NAMED_TRUTH, ask_for_reviewer

EMPTY_SPAN = Decision("zero_length_span", "Spans that cover no character are left out: {count}.")

# The annotator of files that are all one person's, and do not say whose.
UNNAMED = ""

_REVIEWER_NAMES = {"reviewer", "review", "gold", "truth", "ground_truth", "curation", "adjudicated"}


class Annotations(NamedTuple):
    """One annotator's work on one document."""

    # The text that the spans' positions refer to, if it came with them.
    text: str | None
    version: Version


def group_by_annotator(members: list[Member]) -> dict[str, dict[str, Member]]:
    """Group files by document and then by annotator.

    The topmost folders that tell the files apart are annotators if they have documents in common.
    Otherwise they are parts of one annotator's work, as `train` and `test` are.
    """
    paths = [member.stem_parts for member in members]
    levels = zip(*(parts[:-1] for parts in paths), strict=False)
    depth = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    documents = ["/".join(parts[depth + 1 :] or parts[-1:]) for parts in paths]
    are_annotators = len(set(documents)) < len(documents)
    annotators = [
        parts[depth] if are_annotators and len(parts) > depth + 1 else UNNAMED for parts in paths
    ]
    return group_files(documents, annotators, members)


def group_files(
    documents: list[str], annotators: list[str], members: list[Member]
) -> dict[str, dict[str, Member]]:
    """Group files, given each one's document and annotator. The documents are sorted."""
    grouped: dict[str, dict[str, Member]] = {document: {} for document in sorted(documents)}
    for document, annotator, member in zip(documents, annotators, members, strict=True):
        if grouped[document].setdefault(annotator, member) is not member:
            raise InputError(f"it holds {member} twice. Keep one.")
    return grouped


def annotators_of(grouped: Mapping[str, Collection[str]]) -> set[str]:
    """Give everybody who has a file for any document."""
    return {annotator for annotators in grouped.values() for annotator in annotators}


def source_roles(
    annotators: Collection[str], path: Path, options: Options, warnings: Warnings
) -> dict[str, str | None]:
    """Give each annotator of a source their labeler id, or None if they are the reviewer.

    Raises:
        InputError: A question, if a reviewer is needed and nothing says who that is.
    """
    names = {one: one or name_of(path) for one in sorted(annotators)}
    if options.reviewer:
        people = Names("reviewer", list(names.values()))
        reviewer: str | None = list(names)[people.require(options.reviewer)]
    elif len(names) == 1:
        reviewer = next(iter(names)) if options.needs_reviewer else None
    else:
        reviewer = _reviewer_by_name(names)
        if reviewer is not None:
            # These two names leave no doubt, so not even --strict asks about them.
            is_certain = plain_name(reviewer) in ("reviewer", "curation")
            confirm = {} if is_certain else {"reviewer": reviewer}
            warnings.decide(replace(NAMED_TRUTH, confirm=confirm), examples=[reviewer])
        elif options.needs_reviewer:
            problem = "it does not say whose work is the ground truth."
            raise ask_for_reviewer(problem, list(names.values()))
    return {one: None if one == reviewer else name for one, name in names.items()}


def reviewer_of(roles: Mapping[str, str | None]) -> str | None:
    """Give the reviewer's name among these roles, if the files name them."""
    return next((annotator for annotator, role in roles.items() if role is None), None) or None


def prediction_roles(annotators: Collection[str]) -> dict[str, str | None]:
    """Like `source_roles`, for files that are given as predictions or as the ground truth."""
    reviewer = _reviewer_by_name(annotators)
    return {one: None if one in (UNNAMED, reviewer) else one for one in annotators}


def merge_annotations(
    id_: str, work: Mapping[str | None, Annotations], warnings: Warnings
) -> Document:
    """Make one document of everybody's work on it. The reviewer's is under None."""
    owners = sorted(work, key=lambda owner: owner or "")
    document = Document(id_, text=next(filter(None, (work[one].text for one in owners)), None))
    for owner in owners:
        text, version = work[owner]
        if text and document.text and text != document.text:
            version = _onto_text(version, text, document, warnings)
        if owner is None:
            document.reviewer = version
        else:
            document.labelers[owner] = version
    return document


def _reviewer_by_name(annotators: Collection[str]) -> str | None:
    named = [one for one in annotators if plain_name(one) in _REVIEWER_NAMES]
    return named[0] if len(named) == 1 else None


def _onto_text(version: Version, own_text: str, document: Document, warnings: Warnings) -> Version:
    """Carry spans from an annotator's copy of the text, which may have other line endings."""
    text = document.text or ""
    own_words, words = own_text.split(), text.split()
    if "".join(own_words) == "".join(words):
        spans = {key: _respaced(own, own_text, text) for key, own in version.spans.items()}
        return Version(spans=spans)
    if 2 * len(set(own_words) & set(words)) < len(set(own_words) | set(words)):
        raise InputError(
            f"its annotators have different texts for the document {quote(document.id)}: "
            f"{quote(text)} and {quote(own_text)}. Give each text a name of its own."
        )
    warnings.add(TEXT_DIFFERS, examples=[document.id])
    return version


def _respaced(spans: list[Span], own_text: str, text: str) -> list[Span]:
    moved = dict(zip(_visible_positions(own_text), _visible_positions(text), strict=True))
    carried: list[Span] = []
    for start, end, label in spans:
        inside = [moved[at] for at in range(start, min(end, len(own_text))) if at in moved]
        carried.append((inside[0], inside[-1] + 1, label) if inside else (start, end, label))
    return carried


def _visible_positions(text: str) -> list[int]:
    return [at for at, character in enumerate(text) if not character.isspace()]
