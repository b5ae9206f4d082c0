"""Tags in memory, as seqeval takes them: a list of tags for each sentence."""

from collections.abc import Iterable, Mapping
from typing import NoReturn

from labelscore.errors import InputError, quote
from labelscore.labels.document import Document
from labelscore.models.documents import Version
from labelscore.models.header import Header, LabelSet
from labelscore.sources.source import Source
from labelscore.sources.tags import parse_tag, tagged_spans

TagLists = Iterable[Iterable[str]]


def open_tags(
    truth: TagLists, labelers: Mapping[str, TagLists], tokens: TagLists | None = None
) -> Source:
    """A project with a document for each sentence."""

    def version(tags: Iterable[str]) -> Version:
        parsed = [tag for text in tags if (tag := parse_tag(text) or _refuse(text))]
        spans = tagged_spans(parsed)
        return Version(spans={"entities": [(2 * s.first, 2 * s.last + 1, s.name) for s in spans]})

    sides = zip(truth, *labelers.values(), strict=True)
    documents = [
        Document(str(number), version(first), dict(zip(labelers, map(version, rest), strict=True)))
        for number, (first, *rest) in enumerate(sides, 1)
    ]
    return Source("the tags", Header(label_sets=[LabelSet(id="entities")]), 1, lambda *_: documents)


def _refuse(text: str) -> NoReturn:
    raise InputError(f"{quote(text)} is not a tag.")
