"""Each labeler's losses on each slice of the metadata, as sums that add up over a run's blocks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from labelscore.analysis.chunks import block_rows, in_chunks
from labelscore.analysis.portions import pairs_in_portions
from labelscore.analysis.scopes import Scope
from labelscore.labels.arrays import Floats, Ints, concatenate, number_keys
from labelscore.models.metrics import METRICS
from labelscore.scoring.layout import BlockLayout
from labelscore.scoring.pairs import RowPairs
from labelscore.scoring.run_labels import BlockPairs, RunLabels
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.scores import Cells


class Sums(NamedTuple):
    """Sums over clusters, which are one labeler's labels on one row or one document."""

    labels: Floats
    loss: Floats
    # These add up the powers of each label's loss.
    square: Floats
    cube: Floats
    # These add up the products of each cluster's labels and loss.
    labels_labels: Floats
    labels_loss: Floats
    loss_loss: Floats


class SliceSums(NamedTuple):
    """One field's sums, with a row for each of the `Sums` and a column for each key."""

    # A value's code times the number of labelers, plus a labeler's code.
    keys: Ints
    sums: Floats


# A field, its sums over some of the labels, and the largest loss of any of those.
_Partial = tuple[str, SliceSums, float]


def sum_slices(
    scored_run: ScoredRun, scope: Scope, fields: list[str]
) -> tuple[dict[str, SliceSums], float]:
    """Add up a scope's losses for each of these fields. Also find the largest loss of any label."""
    # Choosing a way can load the first block, which is then needed again.
    scored_run = replace(scored_run, load_block=lru_cache(1)(scored_run.load_block))
    add_up = _from_cells if _has_lone_labels(scored_run, scope) else _from_clusters
    by_field: dict[str, SliceSums] = {}
    largest = 0.0
    for field, part, own_largest in add_up(scored_run, scope, fields):
        largest = max(largest, own_largest)
        if before := by_field.get(field):
            part = _add_up(
                concatenate([before.keys, part.keys]), np.hstack([before.sums, part.sums])
            )
        by_field[field] = part
    return by_field, largest


def _has_lone_labels(scored_run: ScoredRun, scope: Scope) -> bool:
    """Tell whether each label is surely a cluster of its own: one question, with fields by row."""
    if [scored_run.targets[matrix].unit for matrix in scope.selection.matrices] != ["row"]:
        return False
    if scored_run.load_pieces:
        return True
    return len(scored_run.counts.block_sizes) == 1 and not scored_run.load_block(0).meta


def _from_cells(scored_run: ScoredRun, scope: Scope, fields: list[str]) -> Iterator[_Partial]:
    """Take the sums from each slice's confusion matrix, which is several times quicker."""
    [matrix], counts = scope.selection.matrices, scored_run.counts
    labels = RunLabels(scored_run.targets, counts, scored_run.load_block, scored_run.load_pieces)
    for block, labelers, kept in labels.selected_items(scope.selection):
        for field in fields:
            slices = scored_run.selector.fields.slices(block, field)
            cells = scored_run.targets[matrix].count(BlockLayout(block, kept, slices))
            own_labeler, value = np.divmod(cells.version.astype(np.int64), slices.size)
            labeler = labelers[own_labeler]
            at = scope.selection.labelers[labeler]
            codes = labels.found[matrix].table_from(cells.found)
            truth, predicted = codes[cells.truth[at]], codes[cells.predicted[at]]
            loss, one = _losses(scored_run, scope, matrix, truth, predicted), np.ones(len(truth))
            sums = np.stack(Sums(one, loss, loss**2, loss**3, one, loss, loss**2)) * cells.count[at]
            keys = value[at] * len(counts.labelers) + labeler[at]
            yield field, _add_up(keys, sums), float(loss.max(initial=0))


def _from_clusters(scored_run: ScoredRun, scope: Scope, fields: list[str]) -> Iterator[_Partial]:
    """Take the sums from the labels themselves, a few rows or documents at a time."""
    labelers = len(scored_run.counts.labelers)
    blocks = (parts for _, parts in pairs_in_portions(scored_run, scope.selection))
    for block in chain.from_iterable(map(in_chunks, blocks)):
        loss = np.concatenate([_selected_losses(scored_run, scope, part) for part in block])
        labeler = concatenate([part.labeler[part.selected] for part in block])
        clusters: dict[bool, tuple[Ints, Floats]] = {}
        for field in fields:
            by_document = field not in block[0].block.row_meta
            if by_document not in clusters:
                clusters[by_document] = _cluster(
                    _units(block, by_document) * labelers + labeler, loss
                )
            member, sums = clusters[by_document]
            value = concatenate([scored_run.metadata(part, field)[part.selected] for part in block])
            keys = value[member].astype(np.int64) * labelers + labeler[member]
            yield field, _add_up(keys, sums), float(loss.max(initial=0))


def _selected_losses(scored_run: ScoredRun, scope: Scope, part: BlockPairs) -> Floats:
    truth, predicted = part.pairs.truth[part.selected], part.pairs.predicted[part.selected]
    return _losses(scored_run, scope, part.matrix, truth, predicted)


def _losses(
    scored_run: ScoredRun, scope: Scope, matrix: int, truth: Ints, predicted: Ints
) -> Floats:
    """Compute each pair's loss, by the scope's score that is a mean over the items."""
    metric = scope.metrics[0]
    if METRICS[metric].higher_is_better:
        return np.where(truth == predicted, 0.0, 1.0)
    target, found = scored_run.targets[matrix], scored_run.counts.matrices[matrix].found
    size = target.size(found)
    cells, cell = number_keys(truth.astype(np.int64) * size + predicted, size * size)
    each = Cells(np.arange(len(cells)), *np.divmod(cells, size), np.ones_like(cells))
    losses: Floats = target.score(found, each, len(cells))[metric][cell]
    return losses


def _units(block: list[BlockPairs], by_document: bool) -> Ints:
    """Number each selected label's document, or else its row. Spans have no row."""
    rows, units = block[0].block.rows, []
    for part in block:
        unit = part.document[part.selected].astype(np.int64) - part.first_document
        if not by_document and isinstance(part.pairs, RowPairs):
            unit = len(rows) + block_rows(part)[part.selected]
        units.append(unit)
    return concatenate(units)


def _cluster(keys: Ints, loss: Floats) -> tuple[Ints, Floats]:
    """Group labels into clusters. Return one label's index and the `Sums` for each cluster."""
    distinct, cluster = number_keys(keys, int(keys.max(initial=0)) + 1)
    member = np.empty(len(distinct), np.int64)
    member[cluster] = np.arange(len(keys))
    powers = (None, loss, loss * loss, loss * loss * loss)
    labels, lost, square, cube = (np.bincount(cluster, one, len(member)) for one in powers)
    products = [labels**2, labels * lost, lost**2]
    return member, np.stack([labels, lost, square, cube, *products], dtype=float)


def _add_up(keys: Ints, sums: Floats) -> SliceSums:
    distinct, place = number_keys(keys, int(keys.max(initial=0)) + 1)
    return SliceSums(distinct, np.stack([np.bincount(place, row, len(distinct)) for row in sums]))
