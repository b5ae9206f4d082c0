"""A version's spans."""

from collections import defaultdict

from labelscore.errors import InputError
from labelscore.labels.tokens import carry_spans
from labelscore.models.documents import Span
from labelscore.sources.datasaur.definitions import Definitions
from labelscore.sources.datasaur.schema import SpanLabel
from labelscore.sources.datasaur.text import TokenizedText


def read_spans(
    labels: list[SpanLabel], definitions: Definitions, own: TokenizedText, target: TokenizedText
) -> dict[str, list[Span]]:
    """Read spans that were marked in `own`, by label set and as positions in `target`.

    A span's status is of no account: a labeler's REJECTED spans are their false positives.
    """
    positions = [own.locate(label.text_position) for label in labels]
    if own is not target:
        positions = carry_spans(positions, own.tokens, target.tokens)
    spans: defaultdict[str, list[Span]] = defaultdict(list)
    for label, (start, end) in zip(labels, positions, strict=True):
        index = label.layer if label.label_set_index is None else label.label_set_index
        key = str(index) if index else "0"
        spans[key].append((start, end, _class(label, definitions.span_classes.get(key, {}))))
    return spans


def _class(label: SpanLabel, declared: dict[str, str]) -> str:
    item = label.label_item
    id_ = item.id if item and item.id is not None else label.label_name
    if (known := declared.get(str(id_))) is not None:
        return known
    name = item.label_name if item else None
    # An id that the label set lacks says less than its name does.
    for class_ in (name, id_) if declared else (id_, name):
        if class_ is not None:
            return str(class_)
    raise InputError('a span has no "labelName" and no "labelItem". Give it a class.')
