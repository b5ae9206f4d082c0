"""Spans in memory: a list of them for each text."""

from collections.abc import Iterator, Mapping
from typing import Any

from labelscore.errors import InputError, quote
from labelscore.labels.document import Document
from labelscore.labels.warnings import Warnings
from labelscore.models.documents import Version
from labelscore.models.header import Header, LabelSet
from labelscore.sources.in_memory.sequences import count_items, is_missing, text_list
from labelscore.sources.source import Source
from labelscore.sources.span_shapes import read_spans

_LABEL_SET = "entities"


def open_spans(
    texts: Any, truth: Any, labelers: Mapping[str, Any], meta: Mapping[str, Any]
) -> Source:
    """A project with a document for each text, numbered from 1."""
    sequences = {"the texts": texts, "the truth": truth}
    sequences = {what: values for what, values in sequences.items() if values is not None}
    sequences |= {f"the spans of {quote(name)}": spans for name, spans in labelers.items()}
    sequences |= {f"the metadata {quote(name)}": values for name, values in meta.items()}
    count = count_items(sequences)
    texts = [None] * count if texts is None else text_list(texts)
    reviewed = [None] * count if truth is None else _as_list(truth)
    marked = {name: _as_list(spans) for name, spans in labelers.items()}
    fields = {name: _as_list(values) for name, values in meta.items()}

    def documents(_: int, warnings: Warnings) -> Iterator[Document]:
        def version(who: str, index: int, spans: Any) -> Version:
            try:
                return read_spans({_LABEL_SET: _as_builtin(spans)}, texts[index], warnings)
            except InputError as error:
                raise InputError(f"{who}, at index {index}: {error}") from None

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


def _as_list(values: Any) -> list[Any]:
    """A value for each text, with None where it is missing."""
    return [None if is_missing(value) else value for value in _as_builtin(values)]


def _as_builtin(values: Any) -> Any:
    """An array's or a Series' values as plain Python ones."""
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(values, method):
            return getattr(values, method)()
    return values
