"""How two runs differ item by item: in each side's labels, and in who had which items.

Each label becomes a pair of hashes, of where it is and of its class, so that the two runs need not
have the same blocks or the same order.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, compress

import numpy as np

from labelscore.analysis.chunks import block_rows
from labelscore.analysis.describer import by_block
from labelscore.labels.arrays import Ints, ints, starts_of
from labelscore.labels.block import EMPTY, REVIEWER, Block
from labelscore.scoring.metadata import ItemFilter
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection
from labelscore.scoring.targets import Target

# An odd number with well mixed bits, for combining hashes.
_MIXER = 0x5851F42D4C957F2D
# Stands for the reviewer among the ids of labelers, none of which is blank.
_THE_REVIEWER = ""


def count_changed_labels(
    before: ScoredRun, after: ScoredRun, selection: Selection, documents: set[str]
) -> int:
    """Count the reviewer's changed answers, and spans added, removed or reclassed.

    Only these documents are looked at, and `selection` is the later run's. A row that only one run
    has is new or gone, and not changed.
    """
    is_same_source = before.labels_id is not None and before.labels_id == after.labels_id
    corrections = before.counts.reading.corrections, after.counts.reading.corrections
    if (is_same_source and corrections[0] == corrections[1]) or not documents:
        return 0
    return len(_changed(before, after, selection, documents, {_THE_REVIEWER}))


def labelers_who_changed(
    before: ScoredRun, after: ScoredRun, selection: Selection, labelers: set[str]
) -> set[str]:
    """Find those of these labelers who have another label on an item that both runs have."""
    selected = compress(after.counts.documents, selection.documents)
    documents = set(before.counts.documents).intersection(selected)
    changed = set(_changed(before, after, selection, documents, labelers).tolist())
    return {id_ for id_ in labelers if hash(id_) in changed}


def _changed(
    before: ScoredRun, after: ScoredRun, selection: Selection, documents: set[str], who: set[str]
) -> Ints:
    """For each of their labels that differs between the runs, give the hash of whose it is."""
    known = {(target.kind, target.id) for target in before.targets}
    selected = (after.targets[at] for at in selection.targets)
    targets = [target for target in selected if (target.kind, target.id) in known]
    (old_rows, old_spans), (new_rows, new_spans) = (
        _read(run, documents, who, targets, ItemFilter(selection.where)) for run in (before, after)
    )
    _, old, new = np.intersect1d(old_rows[0], new_rows[0], return_indices=True)
    spans = np.concatenate([old_spans, new_spans], axis=1)
    labels = spans[0] * _MIXER + spans[1]
    in_one = np.setxor1d(labels[: old_spans.shape[1]], labels[old_spans.shape[1] :])
    differing = spans[:, np.isin(labels, in_one)]
    _, places = np.unique(differing[0], return_index=True)
    return np.append(new_rows[2][new][old_rows[1][old] != new_rows[1][new]], differing[2][places])


def items_given(scored_run: ScoredRun, selection: Selection) -> dict[str, int]:
    """Give each labeler a checksum of the selected items on which they are scored."""
    counts = scored_run.counts
    documents, sums = _hashes(counts.documents), np.zeros(len(counts.labelers), np.int64)
    by_row = [at for at in selection.matrices if scored_run.targets[at].unit == "row"]
    if len(by_row) < len(selection.matrices):
        # Spans are scored by the document, also where nobody marked any.
        is_scored = (selection.documents & (counts.items > 0))[counts.version_document]
        own = (counts.version_labeler != REVIEWER) & is_scored
        np.add.at(sums, counts.version_labeler[own], documents[counts.version_document[own]])
    for parts in by_block(scored_run, replace(selection, matrices=by_row)) if by_row else ():
        block = parts[0].block
        rows = _row_hashes(block, np.arange(len(block.documents)))
        for part in parts:
            np.add.at(sums, part.labeler[part.selected], rows[block_rows(part)[part.selected]])
    return dict(zip(counts.labelers, sums.tolist(), strict=True))


def _row_hashes(block: Block, documents: Ints) -> Ints:
    """Hash each row of these documents by their id, and by its own id or else its place."""
    # A place goes in a tuple. Bare, it would hash to itself, and other rows could have its sum.
    ids = (block.contents[at].row_ids or zip(range(block.rows[at])) for at in documents.tolist())
    owners = _hashes(block.documents)[documents].repeat(block.rows[documents])
    return owners * _MIXER + _hashes(chain.from_iterable(ids))


def _read(
    scored_run: ScoredRun,
    documents: set[str],
    who: set[str],
    targets: list[Target],
    where: ItemFilter,
) -> tuple[Ints, Ints]:
    """Hash their answers and their spans, each as three rows: of places, classes and owners."""
    rows, spans = [np.zeros((3, 0), np.int64)], [np.zeros((3, 0), np.int64)]
    for index in range(len(scored_run.counts.block_sizes)):
        block = scored_run.load_block(index)
        # `REVIEWER` indexes the last entry.
        ids = [*block.labelers, _THE_REVIEWER]
        wanted = np.array([id_ in documents for id_ in block.documents], np.bool_)
        is_theirs = np.array([id_ in who for id_ in ids])[block.version_labeler]
        block = block.keep_versions(is_theirs & wanted[block.version_document])
        kept, document = where.kept(block), block.version_document
        owner = _hashes(ids)[block.version_labeler]
        version = _hashes(block.documents)[document] * _MIXER + owner
        in_block = starts_of(block.rows)[document].repeat(block.version_rows) + block.answer_rows()
        row_owner = owner.repeat(block.version_rows)
        row = _row_hashes(block, np.arange(len(block.documents)))[in_block] * _MIXER + row_owner
        for target in targets:
            if target.unit == "row" and (answers := block.answers.get(target.id)):
                classes = _class_hashes(target, answers.values)[answers.codes]
                labels = np.stack([row * _MIXER + hash(target.id), classes, row_owner])
                rows.append(labels[:, kept.rows[in_block]] if kept else labels)
            elif marked := block.spans.get(target.id):
                place = (version[marked.version] * _MIXER + marked.start) * _MIXER + marked.end
                classes = _class_hashes(target, marked.values)[marked.codes]
                labels = np.stack(
                    [place * _MIXER + hash(target.id), classes, owner[marked.version]]
                )
                spans.append(
                    labels[:, kept.documents[document[marked.version]]] if kept else labels
                )
    return np.concatenate(rows, axis=1), np.concatenate(spans, axis=1)


def _class_hashes(target: Target, values: list[str]) -> Ints:
    """Hash each label code by its class, so that `4.0` equals `4` and `a, b` equals `b, a`.

    The first two codes are the empty answer and the one not given.
    """
    classes = [EMPTY, EMPTY, *map(target.read, values)]
    return _hashes(target.key(one) if isinstance(one, str) else one for one in classes)


def _hashes(values: Iterable[object]) -> Ints:
    return ints(map(hash, values))
