"""The exports of a project that each labeler did in a copy of their own, as one set of items."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from labelscore.errors import InputError
from labelscore.labels.block import Block
from labelscore.labels.document import Document
from labelscore.labels.joining.predictions import JOINED_BY_TEXT
from labelscore.labels.warnings import Warnings
from labelscore.models.documents import Version
from labelscore.models.header import DeclaredClass, Header, LabelSet, Question
from labelscore.models.options import Options
from labelscore.sources.source import Source

_Declared = TypeVar("_Declared", Question, LabelSet, DeclaredClass)
_Key = TypeVar("_Key")


class MergedExports:
    """Every document that any of the exports has, with the versions that are models'."""

    def __init__(self, options: Options) -> None:
        self._join = options.join
        self.documents: dict[str, Document] = {}
        self.header = Header()

    def add(self, labeler: str, source: Source, warnings: Warnings) -> list[Document]:
        """Take in one export. Gives its one person's work, under the ids of these items."""
        self.header = _merged_headers(self.header, source.header)
        warnings.update(source.warnings)
        documents = list(_documents_of(source, warnings))
        versions = _one_persons_versions(documents)
        ids = self._known_ids(documents)
        renamed = sum(ids.get(at, one.id) != one.id for at, one in enumerate(documents))
        warnings.decide(JOINED_BY_TEXT, renamed, examples=[labeler])
        work, earlier = [], set(self.documents)
        for at, (document, version) in enumerate(zip(documents, versions, strict=True)):
            # Each copy of a project may count its ids from the start.
            new_id = f"{labeler}/{document.id}" if document.id in earlier else document.id
            id_ = ids.get(at, new_id)
            models = {name: document.labelers[name] for name in document.models}
            item = replace(document, id=id_, reviewer=None, labelers=models)
            self.documents.setdefault(id_, item)
            if version is not None:
                work.append(replace(item, reviewer=version, labelers={}, models=[], not_given={}))
        return work

    def _known_ids(self, documents: list[Document]) -> dict[int, str]:
        """The item that each document is, by its place: one with its id, or else with its text."""
        found = {at: one.id for at, one in enumerate(documents) if self._is_known(one)}
        if self._join == "id":
            return found
        taken = set(found.values())
        items = self._by_content(one for one in self.documents.items() if one[0] not in taken)
        rest = self._by_content(one for one in enumerate(documents) if one[0] not in found)
        for content, places in rest.items():
            # A text that comes more often on one side does not show which item is which.
            if len(places) == len(items[content]):
                found |= zip(places, items[content], strict=True)
        return found

    def _is_known(self, document: Document) -> bool:
        if (item := self.documents.get(document.id)) is None:
            return False
        texts = _text_of(item), _text_of(document)
        return self._join == "id" or not all(texts) or texts[0] == texts[1]

    def _by_content(self, keyed: Iterable[tuple[_Key, Document]]) -> defaultdict[str, list[_Key]]:
        groups = defaultdict(list)
        for key, document in keyed:
            if text := _text_of(document):
                # Items may share a text and differ in another field, as pairs of sentences do.
                fields = [] if self._join == "text" else sorted(document.meta.items())
                groups[f"{text}{fields}"].append(key)
        return groups


def _documents_of(source: Source, warnings: Warnings) -> Iterator[Document]:
    for index in range(source.blocks):
        documents = source.read(index, warnings)
        assert not isinstance(documents, Block)
        yield from documents


def _one_persons_versions(documents: list[Document]) -> list[Version | None]:
    """Each document's version that is no model's, or else the one flagged as ground truth."""
    people = [[name for name in one.labelers if name not in one.models] for one in documents]
    pairs = list(zip(documents, people, strict=True))
    reviewed = sum(bool(names) and one.reviewer is not None for one, names in pairs)
    if any(len(names) > 1 for names in people) or 2 * reviewed > len(documents):
        raise InputError(
            "it holds several people's labels of one item, and among several files each is one "
            "labeler's. Give it alone, or export everybody's labels into one file."
        )
    return [one.labelers[names[0]] if names else one.reviewer for one, names in pairs]


def _text_of(document: Document) -> str:
    return document.text or "\n".join(filter(None, document.rows or ()))


def _merged_headers(first: Header, second: Header) -> Header:
    """All that either declares. An export that declares nothing shows only what its labels use."""
    questions = [
        one.model_copy(
            update={
                "options": _union(one.options, other.options),
                "multiple": one.multiple or other.multiple,
            }
        )
        for one, other in _paired(first.questions, second.questions)
    ]
    label_sets = [
        one.model_copy(update={"classes": _union(one.classes, other.classes)})
        for one, other in _paired(first.label_sets, second.label_sets)
    ]
    skipped = {one.id: one for one in first.skipped + second.skipped}
    return Header(questions=questions, label_sets=label_sets, skipped=list(skipped.values()))


def _paired(first: list[_Declared], second: list[_Declared]) -> list[tuple[_Declared, _Declared]]:
    """Each id's entry in both lists. Where only one list has the id, its entry comes twice."""
    firsts, seconds = ({one.id: one for one in own} for own in (first, second))
    return [(firsts.get(id_, one), one) for id_, one in (firsts | seconds).items()]


def _union(first: list[DeclaredClass], second: list[DeclaredClass]) -> list[DeclaredClass]:
    # With no list, the classes are those that are found, and the other's list would hide some.
    return [one for one, _ in _paired(first, second)] if first and second else []
