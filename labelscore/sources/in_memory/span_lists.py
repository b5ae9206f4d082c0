"""Spans in memory: a list of them for each text."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, repeat
from typing import Any

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.document import Document
from labelscore.labels.warnings import Warnings
from labelscore.models.documents import Version
from labelscore.models.header import Header, LabelSet
from labelscore.sources.in_memory.sequences import as_builtin, as_list, count_items
from labelscore.sources.source import Source
from labelscore.sources.span_shapes import read_spans

_LABEL_SET = "entities"


def open_spans(
    texts: Any, truth: Any, labelers: Mapping[str, Any], meta: Mapping[str, Any]
) -> Source:
    """A project with a document for each text, numbered from 1."""
    # `nlp.pipe` gives its documents one by one.
    texts, truth = _whole(texts), _whole(truth)
    labelers = {name: _whole(spans) for name, spans in labelers.items()}
    sequences = {"the texts": texts, "the truth": truth}
    sequences = {what: values for what, values in sequences.items() if values is not None}
    sequences |= {f"the spans of {quote(name)}": spans for name, spans in labelers.items()}
    sequences |= {f"the metadata {quote(name)}": values for name, values in meta.items()}
    unknown = [None] * count_items(sequences)
    reviewed = unknown if truth is None else as_list(truth)
    marked = {name: as_list(spans) for name, spans in labelers.items()}
    fields = {name: as_list(values) for name, values in meta.items()}
    rows = zip(
        unknown if texts is None else as_list(texts), reviewed, *marked.values(), strict=True
    )
    texts = [_text_of(*row) for row in rows]

    def documents(_: int, warnings: Warnings) -> Iterator[Document]:
        def version(who: str, index: int, spans: Any) -> Version:
            try:
                return read_spans({_LABEL_SET: _spans(spans, texts[index])}, texts[index], warnings)
            except InputError as error:
                raise error.within(f"{who}, at index {index}") from None

        for index, spans in enumerate(reviewed):
            yield Document(
                id=str(index + 1),
                reviewer=None if spans is None else version("the truth", index, spans),
                labelers={
                    name: version(quote(name), index, own[index])
                    for name, own in marked.items()
                    if own[index] is not None
                },
                text=texts[index],
                meta={name: values[index] for name, values in fields.items()},
            )

    return Source(
        "the spans", Header(id="spans", label_sets=[LabelSet(id=_LABEL_SET)]), 1, documents
    )


def _whole(values: Any) -> Any:
    return list(values) if isinstance(values, Iterator) else values


def _is_doc(found: object) -> bool:
    """Whether it is spaCy's `Doc`, which is told by its attributes so that spaCy is not needed."""
    return hasattr(found, "ents") and hasattr(found, "has_annotation")


def _text_of(given: Any, *versions: Any) -> str | None:
    """One item's text: the one that was given, or else that of the first `Doc`."""
    if isinstance(given, str):
        return given
    return next((one.text for one in (given, *versions) if _is_doc(one)), None)


def _spans(found: Any, text: str | None) -> Any:
    """One text's spans, with spaCy's `Doc` and `Span` as tuples."""
    if _is_doc(found):
        if found.text != text:
            raise InputError(
                f"the Doc has the text {quote(found.text)}, and not {quote(text)}. Give the same "
                "texts in the same order."
            )
        found = _spans_of_doc(found)
    found = as_builtin(found)
    if isinstance(found, str | Mapping) or not isinstance(found, Iterable):
        return found
    # A span categorizer keeps its scores with the group of spans.
    scores = chain(getattr(found, "attrs", {}).get("scores", ()), repeat(None))
    return [
        (one.start_char, one.end_char, one.label_, score) if hasattr(one, "label_") else one
        for one, score in zip(found, scores, strict=False)
    ]


def _spans_of_doc(doc: Any) -> Any:
    """A `Doc`'s entities. One whose entities were never set gives its group of spans instead."""
    if doc.has_annotation("ENT_IOB") or not doc.spans:
        return doc.ents
    if len(doc.spans) > 1:
        raise InputError(
            f"the Doc has no entities, and the groups of spans {quote_some(doc.spans)}. Give one "
            "group in its place, as doc.spans[NAME]."
        )
    return next(iter(doc.spans.values()))
