"""How many of the reviewer's labels differ between two runs.

Each label becomes a pair of hashes, of where it is and of its class, so that the two runs need not
have the same blocks or the same order.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from labelscore.labels.arrays import Ints, ints
from labelscore.labels.block import REVIEWER, Block
from labelscore.labels.names import fold
from labelscore.scoring.axes import Axis
from labelscore.scoring.scored_run import ScoredRun

# An odd number with well mixed bits, for combining hashes.
_MIXER = 0x5851F42D4C957F2D


def count_changed_labels(
    before: ScoredRun, after: ScoredRun, documents: set[str], axes: list[Axis]
) -> int:
    """Count the changed answers, and the spans added, removed or reclassed, in these documents.

    A row that only one run has is new or gone, and not changed.
    """
    is_same_source = before.labels_id is not None and before.labels_id == after.labels_id
    if is_same_source or not documents:
        return 0
    known = {(axis.kind, axis.id) for axis in before.axes}
    ids = {axis.id for axis in axes if (axis.kind, axis.id) in known}
    (old_rows, old_spans), (new_rows, new_spans) = (
        _read(run, documents, ids) for run in (before, after)
    )
    _, old, new = np.intersect1d(old_rows[0], new_rows[0], return_indices=True)
    spans = np.concatenate([old_spans, new_spans], axis=1)
    labels = spans[0] * _MIXER + spans[1]
    in_one = np.setxor1d(labels[: old_spans.shape[1]], labels[old_spans.shape[1] :])
    changed_places = np.unique(spans[0][np.isin(labels, in_one)])
    return int((old_rows[1][old] != new_rows[1][new]).sum()) + len(changed_places)


def _read(scored_run: ScoredRun, documents: set[str], ids: set[str]) -> tuple[Ints, Ints]:
    """The reviewer's answers and spans, each as a row of places over a row of classes."""
    rows, spans = [np.zeros((2, 0), np.int64)], [np.zeros((2, 0), np.int64)]
    for index in range(len(scored_run.counts.block_sizes)):
        block = scored_run.load_block(index)
        wanted = ints(id_ in documents for id_ in block.documents).astype(np.bool_)
        own = block.keep_versions(
            (block.version_labeler == REVIEWER) & wanted[block.version_document]
        )
        rows += _answers(own, ids)
        spans += _spans(own, ids)
    return np.concatenate(rows, axis=1), np.concatenate(spans, axis=1)


def _answers(block: Block, ids: set[str]) -> Iterator[Ints]:
    keys = (
        block.contents[document].row_ids or range(block.rows[document])
        for document in block.version_document.tolist()
    )
    document = _hashes(block.documents)[block.version_document].repeat(block.version_rows)
    row = document * _MIXER + _hashes(chain.from_iterable(keys))
    for id_ in ids & block.answers.keys():
        answers = block.answers[id_]
        yield np.stack([row * _MIXER + hash(id_), _class_hashes(answers.values)[answers.codes]])


def _spans(block: Block, ids: set[str]) -> Iterator[Ints]:
    document = _hashes(block.documents)[block.version_document]
    for id_ in ids & block.spans.keys():
        spans = block.spans[id_]
        place = (document[spans.version] * _MIXER + spans.start) * _MIXER + spans.end
        yield np.stack([place * _MIXER + hash(id_), _class_hashes(spans.values)[spans.codes]])


def _class_hashes(values: list[str]) -> Ints:
    """A hash for each label code. The first two are the empty answer and the one not given."""
    return _hashes([None, None, *map(fold, values)])


def _hashes(values: Iterable[object]) -> Ints:
    return ints(map(hash, values))
