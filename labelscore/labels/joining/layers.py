"""Which of a project's label sets each column of predicted tags is for."""

import numpy as np
from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote_some
from labelscore.labels.arrays import ints
from labelscore.labels.block import FIRST_VALUE, Block, Spans
from labelscore.labels.document import ONLY
from labelscore.labels.joining.sentences import has_sentences
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision

# The id of a column of tags that no header names is this and its number.
UNNAMED_COLUMN = "column "

UNSCORED_LAYER = Decision(
    "unscored_layer", "Columns of tags that the project has no label set for: {examples}."
)


def with_label_sets_of(block: Block, own: Block, labeler: str) -> Block:
    """Predicted tags under the ids of the label sets in a project's block.

    A column goes by its name, else by its classes, else by its place. One that is left over is
    not scored. Where the project has one label set, the predictions need not name it.
    """
    theirs = block.spans or {ONLY: Spans([], ints(), ints(), ints(), ints())}
    columns = dict(own.spans)
    if len(columns) > len(theirs) and own.placement and own.placement.copied:
        del columns[own.placement.copied]
    ids = _pair(columns, theirs)
    if not ids:
        flags = [id_.removeprefix(UNNAMED_COLUMN) for id_ in theirs] if has_sentences(block) else []
        raise InputError(
            f"nothing shows which of the label sets {quote_some(theirs)} their tags are for. "
            "Name their columns in a header as the project does.",
            [Choice(f"Score column {flag} alone", {"tag_column": [flag]}) for flag in flags],
        )
    if len(theirs) == 1 and not has_sentences(block):
        # A block of another format lacks the label sets that have no span in it.
        ids = {key: id_ if fold(key) == fold(id_) else ONLY for key, id_ in ids.items()}
    unscored = [
        f"{labeler}: {key}" for key, one in own.spans.items() if key not in ids and one.values
    ]
    own.warnings.decide(UNSCORED_LAYER, len(unscored), examples=unscored)
    placement = own.placement and replace(
        own.placement,
        continued={ids[key]: one for key, one in own.placement.continued.items() if key in ids},
        copied=None,
    )
    spans = {id_: own.spans[key] for key, id_ in ids.items()}
    return replace(own, spans=spans, placement=placement)


def _pair(own: dict[str, Spans], theirs: dict[str, Spans]) -> dict[str, str]:
    """The project's id for each of these keys that has one."""
    if own.keys() == theirs.keys() and not any(key.startswith(UNNAMED_COLUMN) for key in own):
        return {key: key for key in own}
    names = {fold(id_): id_ for id_ in theirs if id_ and not id_.startswith(UNNAMED_COLUMN)}
    if named := {key: names[fold(key)] for key in own if fold(key) in names}:
        return named
    is_as_many = len(own) == len(theirs)
    # Of columns with the same classes the fuller comes first, as an outer layer before a nested.
    candidates = sorted(
        (
            not (is_as_many and at == place),
            -round(share, 1),
            -len(other.codes),
            -len(one.codes),
            key,
            id_,
        )
        for at, (key, one) in enumerate(own.items())
        for place, (id_, other) in enumerate(theirs.items())
        if (share := _share_known(one, other)) >= 0.5
    )
    ids: dict[str, str] = {}
    for *_, key, id_ in candidates:
        if key not in ids and id_ not in ids.values():
            ids[key] = id_
    if is_as_many or len(theirs) == 1:
        # Tags are in the last column where nothing says otherwise.
        keys = [key for key in reversed(own) if key not in ids]
        free = [id_ for id_ in reversed(theirs) if id_ not in ids.values()]
        ids |= dict(zip(keys, free, strict=False))
    return ids


def _share_known(own: Spans, theirs: Spans) -> float:
    """The share of these spans whose class the other label set has."""
    known = set(map(fold, theirs.values))
    is_known = np.array([fold(value) in known for value in own.values], np.bool_)
    return float(is_known[own.codes - FIRST_VALUE].mean()) if len(own.codes) else 0
