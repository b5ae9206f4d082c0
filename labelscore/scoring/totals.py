"""Adding up the counts that a selection keeps, and scoring them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from labelscore.labels.arrays import Floats, Ints, concatenate, ranges, run_starts, sum_by_key
from labelscore.scoring.axes import Axis
from labelscore.scoring.counts import Counts, MatrixCounts
from labelscore.scoring.matrices import matrix_details
from labelscore.scoring.scores import Cells, no_sums, scores_of, sums_of, tally
from labelscore.scoring.selection import Selection

# Entries added up at a time: few enough to stay in the processor's cache.
_BATCH = 1 << 16


def score_selection(
    counts: Counts, axes: list[Axis], selection: Selection, *, details: bool = True
) -> dict[str, Any]:
    """The fields of `Result` that depend on the filters. Without `details`, only the scores."""
    labelers = len(counts.labelers)
    overall, by_labeler = no_sums(1), no_sums(labelers)
    by_document = no_sums(len(counts.documents))
    matrices = []
    for index in selection.matrices:
        axis, matrix = axes[index], counts.matrices[index]
        classes = 1 + len(axis.class_ids) + len(matrix.found)
        cells = _add_up(counts, matrix, axis, selection, by_document)
        by_labeler += sums_of(tally(cells, labelers, classes), labelers, axis.kind)
        tallies = tally(cells._replace(group=np.zeros_like(cells.group)), 1, classes)
        overall += (sums := sums_of(tallies, 1, axis.kind))
        fields = {"id": axis.id, "name": axis.name, "kind": axis.kind, "scores": scores_of(sums)[0]}
        if details:
            fields |= matrix_details(axis, matrix.found, cells, tallies)
        matrices.append(fields)
    return {
        "filters": selection.filters,
        "scores": scores_of(overall)[0],
        "matrices": matrices,
        "by_labeler": _labeler_fields(counts, selection, by_labeler),
        "by_document": _document_fields(counts, selection, by_document),
    }


def _batches(counts: Counts, matrix: MatrixCounts, versions: Ints) -> Iterator[tuple[Ints, Cells]]:
    """These versions and their entries, in batches of whole documents.

    An entry's group is its version's place in the batch.
    """
    if not len(matrix.version):
        return
    versions = versions[versions <= matrix.version[-1]]
    needles = versions.astype(matrix.version.dtype)
    firsts = matrix.version.searchsorted(needles)
    lengths = matrix.version.searchsorted(needles, "right") - firsts
    documents = counts.version_document[versions]
    filled = lengths.cumsum().searchsorted(np.arange(_BATCH, lengths.sum(), _BATCH))
    cuts = {0, *documents.searchsorted(documents[filled]).tolist(), len(versions)}
    for first, last in pairwise(sorted(cuts)):
        starts, sizes = firsts[first:last], lengths[first:last]
        taken: slice | Ints = slice(starts[0], starts[-1] + sizes[-1])
        if sizes.sum() < starts[-1] + sizes[-1] - starts[0]:
            taken = ranges(starts, sizes)
        columns = (matrix.truth, matrix.predicted, matrix.count)
        group = np.arange(last - first).repeat(sizes)
        yield versions[first:last], Cells(group, *(c[taken].astype(np.int64) for c in columns))


def _add_up(
    counts: Counts, matrix: MatrixCounts, axis: Axis, selection: Selection, by_document: Floats
) -> Cells:
    """The matrix's cells by labeler. On the way, each document's share goes into `by_document`."""
    classes = 1 + len(axis.class_ids) + len(matrix.found)
    space = len(counts.labelers) * classes * classes
    keys: list[Ints] = []
    sums: list[Ints] = []
    for versions, batch in _batches(counts, matrix, selection.versions.nonzero()[0]):
        document = counts.version_document[versions]
        documents = document[run_starts(document)]
        group = documents.searchsorted(document)
        tallies = tally(batch._replace(group=group.take(batch.group)), len(documents), classes)
        by_document[:, documents] += sums_of(tallies, len(documents), axis.kind)
        key = (
            (counts.version_labeler[versions] * classes).take(batch.group) + batch.truth
        ) * classes
        distinct, count = sum_by_key(key + batch.predicted, space, batch.number)
        keys.append(distinct)
        sums.append(count)
    key, count = concatenate(keys), concatenate(sums)
    if len(keys) > 1:
        key, count = sum_by_key(key, space, count)
    labeler, cell = np.divmod(key, classes * classes)
    return Cells(labeler, *np.divmod(cell, classes), count)


def _labeler_fields(counts: Counts, selection: Selection, sums: Floats) -> list[dict[str, Any]]:
    """The selected labelers. A document filter drops those it does not concern, unless named."""
    labeler = counts.version_labeler[selection.versions]
    given = np.bincount(labeler, counts.version_items[selection.versions], len(counts.labelers))
    reviewed = int(counts.items[selection.documents].sum())
    listed = selection.labelers
    if selection.filters.document and not selection.filters.labeler:
        listed = np.bincount(labeler, minlength=len(counts.labelers)) > 0
    return [
        {
            "id": id_,
            "name": name,
            "coverage": items / reviewed if reviewed else None,
            "scores": scores,
            "versus_pool": "unclear",
        }
        for (id_, name), scores, items, keep in zip(
            counts.labelers.items(), scores_of(sums), given.tolist(), listed.tolist(), strict=True
        )
        if keep
    ]


def _document_fields(counts: Counts, selection: Selection, sums: Floats) -> list[dict[str, Any]]:
    """The selected documents that a selected labeler was given."""
    listed = np.bincount(counts.version_document[selection.versions]).nonzero()[0]
    return [
        {"id": counts.documents[index], "name": counts.names[index], "scores": scores}
        for index, scores in zip(listed.tolist(), scores_of(sums[:, listed]), strict=True)
    ]
