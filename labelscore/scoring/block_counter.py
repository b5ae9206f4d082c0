"""Counting one block."""

import numpy as np

from labelscore.labels.arrays import Ints, narrow, starts_of, sum_by_key
from labelscore.labels.block import FIRST_VALUE, REVIEWER, Block
from labelscore.labels.warnings import WarningKind
from labelscore.models.options import Options
from labelscore.scoring.axes import Axis, row_weight
from labelscore.scoring.counts import Counts, MatrixCounts
from labelscore.scoring.pairing import BlockPairing
from labelscore.scoring.pairs import Pairs

UNREVIEWED_DOCUMENT = WarningKind(
    "unreviewed_document",
    "Documents with no reviewer's version, which are not counted: {count} ({examples}).",
)


def count_block(block: Block, axes: list[Axis], options: Options) -> Counts:
    pairing = BlockPairing(block, options)
    order = block.version_document[pairing.compared].argsort(kind="stable")
    versions = pairing.compared[order]
    renumbered = np.zeros(len(block.version_document), np.int64)
    renumbered[versions] = np.arange(len(versions))
    matrices = [_count_pairs(pairing.pairs(axis), axis, renumbered, len(versions)) for axis in axes]

    reviewed = pairing.reviewer_versions >= 0
    unreviewed = [block.documents[index] for index in (~reviewed).nonzero()[0].tolist()]
    warnings = pairing.warnings
    warnings.add(UNREVIEWED_DOCUMENT, len(unreviewed), examples=unreviewed)
    warnings.update(block.warnings)

    weight = row_weight(axes)
    answers, given = pairing.rows.answers_given(weight)
    rowless = (block.rows == 0) * weight
    return Counts(
        documents=block.documents,
        names=block.names,
        items=answers + rowless * reviewed,
        block_sizes=[len(block.documents)],
        labelers=block.labelers,
        active=_active_labelers(block),
        version_document=block.version_document[versions],
        version_labeler=block.version_labeler[versions],
        version_items=given[order] + rowless[block.version_document[versions]],
        matrices=matrices,
        warnings=warnings,
        joined=block.joined,
    )


def _count_pairs(pairs: Pairs, axis: Axis, renumbered: Ints, versions: int) -> MatrixCounts:
    # Shifts and masks, since they are several times quicker than division.
    bits = (len(axis.class_ids) + len(pairs.found)).bit_length()
    keys = (((renumbered << bits)[pairs.version] | pairs.truth) << bits) | pairs.predicted
    keys, count = sum_by_key(keys, versions << 2 * bits)
    mask = (1 << bits) - 1
    columns = (keys >> 2 * bits, (keys >> bits) & mask, keys & mask, count)
    return MatrixCounts(pairs.found, *map(narrow, columns))


def _active_labelers(block: Block) -> set[str]:
    rows = block.version_rows
    with_rows = rows.nonzero()[0]
    active = np.zeros(len(rows), np.bool_)
    for answers in block.answers.values():
        highest = np.maximum.reduceat(answers.codes, starts_of(rows)[with_rows])
        active[with_rows[highest >= FIRST_VALUE]] = True
    for spans in block.spans.values():
        active[spans.version] = True
    ids = list(block.labelers)
    return {ids[code] for code in set(block.version_labeler[active].tolist()) - {REVIEWER}}
