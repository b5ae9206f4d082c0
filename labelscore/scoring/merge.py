"""Merging the counts of a project's blocks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np

from labelscore.errors import InputError, PredictionsError, quote, quote_some
from labelscore.labels.arrays import Ints, concatenate, ints, narrow, starts_of
from labelscore.labels.block import EMPTY
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.scoring.axes import Axis, FoundClasses, Spelling, row_weight
from labelscore.scoring.counts import Counts, MatrixCounts

UNDECLARED_CLASS = WarningKind(
    "undeclared_class",
    "Classes that the project does not declare, each counted as its own: {count} ({examples}).",
)
OTHER_CLASSES = WarningKind(
    "other_classes",
    "No class that {examples} chose is one of the reviewer's. Check that they are spelled alike.",
)
BLANK_LABELER = WarningKind(
    "blank_labeler", "Labelers with no label in the whole project: {count} ({examples})."
)
NO_LABELERS = WarningKind(
    "no_labelers", "No labeler has a version of a reviewed document, so nothing is counted."
)
MISSING_PREDICTIONS = WarningKind(
    "missing_predictions",
    "Reviewed rows or documents that the predictions of {examples} miss, which are not "
    "counted: {count}.",
)
UNKNOWN_PREDICTIONS = WarningKind(
    "unknown_predictions",
    "Documents or rows that {examples} predicted and the project does not have: {count}.",
)


def merge_counts(blocks: Sequence[Counts], axes: list[Axis], offered: Mapping[str, int]) -> Counts:
    """The whole project's counts. `offered` has the size of each labeler's predictions."""
    names = {id_: name for block in blocks for id_, name in block.labelers.items()}
    labelers = dict(sorted(names.items()))
    codes = {id_: code for code, id_ in enumerate(labelers)}
    first_documents = starts_of(ints(len(block.documents) for block in blocks))
    first_versions = starts_of(ints(len(block.version_document) for block in blocks))
    warnings = Warnings()
    joined: Counter[str] = Counter()
    for block in blocks:
        warnings.update(block.warnings)
        joined.update(block.joined)
    counts = Counts(
        documents=[id_ for block in blocks for id_ in block.documents],
        names=[name for block in blocks for name in block.names],
        items=concatenate([block.items for block in blocks]),
        block_sizes=[size for block in blocks for size in block.block_sizes],
        labelers=labelers,
        active=set().union(*(block.active for block in blocks)),
        version_document=concatenate(
            [b.version_document + first for b, first in zip(blocks, first_documents, strict=True)]
        ),
        version_labeler=concatenate(
            [ints(codes[id_] for id_ in block.labelers)[block.version_labeler] for block in blocks]
        ),
        version_items=concatenate([block.version_items for block in blocks]),
        matrices=[
            _merge_matrix(axis, [block.matrices[index] for block in blocks], first_versions)
            for index, axis in enumerate(axes)
        ],
        warnings=warnings,
        joined=dict(joined),
    )
    _check_documents(counts)
    _check_predictions(counts, offered, row_weight(axes))
    _warn_of_whole(counts, axes)
    return counts


def class_table(axis: Axis, found: list[Spelling], merged: FoundClasses) -> Ints:
    """From a block's class codes to the whole project's."""
    declared = np.arange(1 + len(axis.class_ids))
    return concatenate([declared, ints(merged.code(spelling.text) for spelling in found)])


def _merge_matrix(axis: Axis, blocks: list[MatrixCounts], first_versions: Ints) -> MatrixCounts:
    if len(blocks) == 1:
        return blocks[0]
    found = FoundClasses(axis, [spelling for block in blocks for spelling in block.found])
    version, truth, predicted = [], [], []
    for block, first in zip(blocks, first_versions, strict=True):
        version.append(narrow(block.version + first))
        table = narrow(class_table(axis, block.found, found)) if block.found else None
        truth.append(block.truth if table is None else table[block.truth])
        predicted.append(block.predicted if table is None else table[block.predicted])
    count = [block.count for block in blocks]
    return MatrixCounts(found.spellings, *map(concatenate, (version, truth, predicted, count)))


def _check_documents(counts: Counts) -> None:
    if len(set(counts.documents)) < len(counts.documents):
        [(id_, times)] = Counter(counts.documents).most_common(1)
        raise InputError(f"{times} documents have the id {quote(id_)}. Give each its own.")


def _check_predictions(counts: Counts, offered: Mapping[str, int], weight: int) -> None:
    for labeler, size in offered.items():
        joined = counts.joined.get(labeler, 0)
        if not joined:
            raise PredictionsError(
                labeler,
                "none of its ids is in the project. Spell the ids of documents, and of a table's "
                f"rows, as the project does. Its documents are "
                f"{quote_some(counts.documents) or 'none'}.",
            )
        if joined > size:
            raise PredictionsError(
                labeler, "its row ids repeat in the project's documents. Add a document column."
            )
        own = counts.version_labeler == list(counts.labelers).index(labeler)
        missed = int(counts.items.sum() - counts.version_items[own].sum())
        counts.warnings.add(MISSING_PREDICTIONS, ceil(missed / weight), examples=[labeler])
        counts.warnings.add(UNKNOWN_PREDICTIONS, size - joined, examples=[labeler])


def _warn_of_whole(counts: Counts, axes: list[Axis]) -> None:
    blank = counts.labelers.keys() - counts.active
    counts.warnings.add(BLANK_LABELER, len(blank), examples=blank)
    counts.warnings.add(NO_LABELERS, not len(counts.version_labeler))
    for axis, matrix in zip(axes, counts.matrices, strict=True):
        if axis.class_ids:
            texts = [spelling.text for spelling in matrix.found]
            counts.warnings.add(UNDECLARED_CLASS, len(texts), examples=texts)
        elif strangers := _with_other_classes(counts, matrix):
            counts.warnings.add(OTHER_CLASSES, len(strangers), examples=strangers)


def _with_other_classes(counts: Counts, matrix: MatrixCounts) -> set[str]:
    """The labelers that share no class with the reviewer, where none is declared."""
    foreign = np.array([False, *(spelling.only_labelers for spelling in matrix.found)])
    if not foreign.any() or foreign[1:].all():
        return set()
    labeler, is_foreign = counts.version_labeler[matrix.version], foreign[matrix.predicted]
    sharing = labeler[~is_foreign & (matrix.predicted != EMPTY)]
    ids = list(counts.labelers)
    return {ids[code] for code in np.setdiff1d(labeler[is_foreign], sharing).tolist()}
