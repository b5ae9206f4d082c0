"""Labels by unit. Units are what is independent: rows for questions, documents for label sets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

import numpy as np

from labelscore.analysis.describer import classes_of
from labelscore.labels.arrays import Ints, concatenate, narrow, run_starts, starts_of
from labelscore.models.results import MatrixKind
from labelscore.scoring.pairs import RowPairs
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

Hashes = np.ndarray[Any, np.dtype[np.uint64]]


@dataclass(frozen=True)
class Sample:
    """One matrix's counts by unit, in order of labeler. Widen the arrays before arithmetic."""

    matrix: int
    kind: MatrixKind
    # By class code. They come from ids, so they do not depend on the order of anything.
    class_hashes: Hashes
    labeler: Ints
    unit: Ints
    truth: Ints
    predicted: Ints
    number: Ints

    def take(self, at: Any) -> "Sample":
        columns = ("labeler", "unit", "truth", "predicted", "number")
        return replace(self, **{name: getattr(self, name)[at] for name in columns})

    def of(self, labeler: int) -> "Sample":
        code = self.labeler.dtype.type(labeler)
        sides = self.labeler.searchsorted(code), self.labeler.searchsorted(code, "right")
        return self.take(slice(*sides))


def samples_of(scored_run: ScoredRun, selection: Selection) -> list[Sample]:
    """Label sets come from the counts. Only questions need the labels."""
    questions = [at for at in selection.matrices if scored_run.axes[at].kind == "question"]
    found: dict[int, list[list[Ints]]] = {matrix: [] for matrix in selection.matrices}
    if questions:
        for matrix, columns in _row_columns(scored_run, replace(selection, matrices=questions)):
            found[matrix].append(columns)
    for matrix in set(selection.matrices) - set(questions):
        found[matrix].append(_span_columns(scored_run, selection, matrix))
    return [
        _sample(scored_run, matrix, found.pop(matrix))
        for matrix in selection.matrices
        if found[matrix]
    ]


def count_units(samples: list[Sample]) -> dict[MatrixKind, int]:
    """How many units of each kind have something counted."""
    kinds = sorted({sample.kind for sample in samples if len(sample.unit)})
    return {
        kind: len(
            run_starts(np.sort(concatenate([one.unit for one in samples if one.kind == kind])))
        )
        for kind in kinds
    }


def _row_columns(scored_run: ScoredRun, selection: Selection) -> Iterator[tuple[int, list[Ints]]]:
    rows = 0
    for part in scored_run.pairs(selection):
        pairs, block = part.pairs, part.block
        assert isinstance(pairs, RowPairs)
        if part.matrix == selection.matrices[0]:
            first_rows = rows + starts_of(block.rows)
            rows += int(block.rows.sum())
        unit = first_rows[part.document - part.first_document] + pairs.row
        columns = (part.labeler, unit, pairs.truth, pairs.predicted, np.ones(len(unit), np.int8))
        yield part.matrix, [narrow(column[part.selected]) for column in columns]


def _span_columns(scored_run: ScoredRun, selection: Selection, matrix: int) -> list[Ints]:
    counts, cells = scored_run.counts, scored_run.counts.matrices[matrix]
    keep = selection.versions[cells.version]
    labeler, unit = narrow(counts.version_labeler), narrow(counts.version_document)
    version = cells.version[keep]
    rest = (cells.truth, cells.predicted, cells.count)
    return [labeler[version], unit[version], *(column[keep] for column in rest)]


def _sample(scored_run: ScoredRun, matrix: int, blocks: list[list[Ints]]) -> Sample:
    labeler, *rest = (concatenate(column) for column in zip(*blocks, strict=True))
    # Wide enough for the code of any labeler, also one that has no label here.
    labeler = labeler.astype(np.min_scalar_type(-len(scored_run.counts.labelers) - 1))
    axis = scored_run.axes[matrix]
    ids, _ = classes_of(scored_run, matrix)
    hashes = [crc32(ascii((axis.id, id_)).encode()) for id_ in ids]
    sample = Sample(matrix, axis.kind, np.array(hashes, np.uint64), labeler, *rest)
    return sample.take(labeler.argsort(kind="stable"))
