"""brat's standoff format: beside each text, an `.ann` file with an annotation on each line.

    project/ada/report.txt
    project/ada/report.ann      T1<tab>Person 0 3<tab>Ada
    project/ben/report.txt
    project/ben/report.ann

The text-bound annotations are scored as spans. See https://brat.nlplab.org/standoff.html.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from labelscore.errors import InputError, errors_within, quote
from labelscore.labels.document import ONLY, Document
from labelscore.labels.joining.placement import Quote, QuotingVersion
from labelscore.labels.joining.quotes import find_misplaced
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.documents import Span
from labelscore.models.header import Header, LabelSet
from labelscore.models.options import Options
from labelscore.sources.annotator_files import (
    EMPTY_SPAN,
    Annotations,
    annotators_of,
    group_by_annotator,
    merge_annotations,
    prediction_roles,
    reviewer_of,
    source_roles,
)
from labelscore.sources.members import Member, file_member, list_members
from labelscore.sources.source import Source, divide
from labelscore.sources.tagged_text import LABEL_SET
from labelscore.sources.text import decode_text

DISCONTINUOUS = Decision(
    "discontinuous_spans",
    "A discontinuous span counts once, from its first start to its last end, and in a class of "
    "its own, so that it matches no continuous span: {count}, in {examples}. --map merges classes.",
)
UNSCORED_LINES = Decision(
    "unscored_annotations", "Only spans and their types are scored, and not brat's {examples}."
)
MOVED_SPANS = Decision(
    "moved_brat_spans",
    "Spans whose offsets miss the words that the .ann file quotes, as they may after a change of "
    "line endings, were moved onto those words: {count}.",
)

_TEXT_BOUND = re.compile(r"T\S*\t([^\t]+?) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*) ?(?:\t(.*))?")
_OTHER_LINE = re.compile(r"([REAMN])\d\S*\t|[#*]")
_KINDS = {
    "R": "relations",
    "E": "events",
    "A": "attributes",
    "M": "attributes",
    "N": "normalizations",
}


class _Files(NamedTuple):
    """One annotator's files for one document."""

    annotations: Member
    text: Member | None


class _Fragment(NamedTuple):
    """One continuous piece of a text-bound annotation. Most annotations have only one."""

    start: int
    end: int
    label: str
    words: str


# By document, and then by annotator.
_Collection = dict[str, dict[str, _Files]]


def open_project(path: Path, options: Options) -> Source:
    """Open a folder or zip with a folder for each annotator, or with one annotator's files."""
    collection, warnings = _find_files(path), Warnings()
    roles = source_roles(annotators_of(collection), path, options, warnings)
    ids = list(collection)
    blocks = divide([sum(map(_size, collection[id_].values())) for id_ in ids])

    def read(index: int, warnings: Warnings) -> Iterator[Document]:
        reader = _Reader(roles, LABEL_SET, options, warnings)
        return (reader.document(ids[at], collection[ids[at]]) for at in blocks[index])

    header = Header(label_sets=[LabelSet(id=LABEL_SET)])
    return Source(
        "", header, len(blocks), read, warnings, divisible=True, reviewer=reviewer_of(roles)
    )


def read_predictions(path: Path, options: Options, warnings: Warnings) -> Iterator[Document]:
    """Read each annotator's spans. A document's id is its file's name without the ending."""
    collection = _find_files(path)
    reader = _Reader(prediction_roles(annotators_of(collection)), ONLY, options, warnings)
    return (reader.document(id_, files) for id_, files in collection.items())


def _size(files: _Files) -> int:
    return sum(member.size for member in files if member)


def _find_files(path: Path) -> _Collection:
    """Pair each `.ann` file with its text, and group them."""
    members = list_members(path)
    if path.suffix.lower() == ".ann" and path.is_file():
        # A link could lead out of the folder that sources are confined to.
        text = path.with_suffix(".txt")
        members += [file_member(text)] if text.is_file() and not text.is_symlink() else []
    texts = {member.stem_parts: member for member in members if member.suffix == ".txt"}
    annotations = [member for member in members if member.suffix == ".ann"]
    if not annotations:
        raise InputError("it holds no .ann file. Give the folder with brat's .txt and .ann files.")
    return {
        id_: {annotator: _Files(one, texts.get(one.stem_parts)) for annotator, one in own.items()}
        for id_, own in group_by_annotator(annotations).items()
    }


class _Reader:
    """Reads documents, and files their spans under one label set."""

    def __init__(
        self, roles: dict[str, str | None], label_set: str, options: Options, warnings: Warnings
    ) -> None:
        self._roles = roles
        self._label_set = label_set
        self._options = options
        self._warnings = warnings

    def document(self, id_: str, files: dict[str, _Files]) -> Document:
        """Read everybody's files for one document. Whoever lacks the text takes another's."""
        any_text = next(filter(None, (own.text for own in files.values())), None)
        work = {}
        for annotator, own in files.items():
            text = self._decode(member) if (member := own.text or any_text) else None
            lines = self._decode(own.annotations)
            with errors_within(own.annotations):
                entities = _parse(lines, self._warnings)
            work[self._roles[annotator]] = Annotations(text, self._version(id_, entities, text))
        return merge_annotations(id_, work, self._warnings)

    def _decode(self, member: Member) -> str:
        with errors_within(member):
            return decode_text(member.read(), self._options.encoding, self._warnings)

    def _version(
        self, id_: str, entities: list[list[_Fragment]], text: str | None
    ) -> QuotingVersion:
        if text is not None and self._options.positions != "characters":
            entities = _onto_their_words(entities, text, self._warnings)
        spans: list[Span] = []
        for fragments in entities:
            first, last = min(fragments), max(fragments)
            has_gap = any(_is_gap(text, *pair) for pair in pairwise(sorted(fragments)))
            self._warnings.decide(DISCONTINUOUS, has_gap, examples=[id_])
            label = f"{first.label} (discontinuous)" if has_gap else first.label
            spans.append((first.start, last.end, label))
        version = QuotingVersion(spans={self._label_set: spans})
        # Predictions that come without their text are checked against the project's.
        if text is None and (quotes := [_quote(*one) for one in entities if len(one) == 1]):
            version.quotes[self._label_set] = quotes
        return version


def _parse(content: str, warnings: Warnings) -> list[list[_Fragment]]:
    """Parse an `.ann` file into the fragments of each of its text-bound annotations."""
    entities: list[list[_Fragment]] = []
    # How many characters the last annotation's words lack, if a line break has cut them short.
    missing = 0
    for number, line in enumerate(re.split(r"\r\n?|\n", content), 1):
        if found := _TEXT_BOUND.fullmatch(line):
            label, words = found[1], found[3] or ""
            offsets = [tuple(map(int, pair.split())) for pair in found[2].split(";")]
            if any(end < start for start, end in offsets):
                raise InputError(f"line {number:,} has a span that ends before it starts.")
            fragments = list(_fragments(label, offsets, words))
            entities += [fragments] if fragments else []
            warnings.decide(EMPTY_SPAN, not fragments)
            missing = sum(end - start for start, end in offsets) - len(words) if words else 0
        elif found := _OTHER_LINE.match(line):
            warnings.decide(UNSCORED_LINES, bool(found[1]), examples=[_KINDS.get(found[1], "")])
        elif len(line) < missing:
            missing -= len(line) + 1
            entities[-1] = [fragment._replace(words="") for fragment in entities[-1]]
        elif line.strip():
            raise InputError(
                f"line {number:,} is no annotation: {quote(line)}. A span is written as "
                "T1, a tab, its type, start and end with spaces between, a tab, and its words."
            )
    return entities


def _fragments(label: str, offsets: list[tuple[int, ...]], words: str) -> Iterator[_Fragment]:
    """Give each fragment its words, which the line writes with one space between fragments."""
    at = 0
    for start, end in offsets:
        own = words if len(offsets) == 1 else words[at : at + end - start]
        at += end - start + 1
        if start < end:
            yield _Fragment(start, end, label, own)


def _quote(fragment: _Fragment) -> Quote:
    return Quote(fragment.words, fragment.label, position=(fragment.start, fragment.end))


def _onto_their_words(
    entities: list[list[_Fragment]], text: str, warnings: Warnings
) -> list[list[_Fragment]]:
    """Move each fragment onto the words that it quotes, if its offsets miss them.

    Programs differ in whether they count CRLF, an emoji or a byte order mark as brat does.
    """
    # Two annotations may share a fragment, which then moves to the same place for both.
    fragments = list(dict.fromkeys(fragment for entity in entities for fragment in entity))
    if "\r\n" in text and not _fit(fragments, text) and _fit(fragments, text.replace("\r", "")):
        kept = [at for at, character in enumerate(text) if character != "\r"]
        moves = [(at, kept[one.start], kept[one.end - 1] + 1) for at, one in enumerate(fragments)]
    else:
        spans: list[Span] = [fragment[:3] for fragment in fragments]
        moves = find_misplaced(map(_quote, fragments), text, spans, warnings)
    moved = {
        fragments[at]: fragments[at]._replace(start=start, end=end) for at, start, end in moves
    }
    warnings.decide(MOVED_SPANS, sum(old != new for old, new in moved.items()))
    return [[moved.get(fragment, fragment) for fragment in entity] for entity in entities]


def _fit(fragments: list[_Fragment], text: str) -> bool:
    """Whether every fragment lies in the text, on its words if it quotes any."""
    return all(
        end <= len(text) and words in ("", text[start:end]) for start, end, _, words in fragments
    )


def _is_gap(text: str | None, before: _Fragment, after: _Fragment) -> bool:
    """Whether words lie between two fragments. brat also divides a span at each line break."""
    if text is None:
        return after.start - before.end > len("\r\n")
    return bool(text[before.end : after.start].strip())
