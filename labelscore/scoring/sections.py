"""From totals to the fields of a result, as plain dictionaries."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args

import numpy as np

from labelscore.labels.arrays import Floats, run_starts
from labelscore.models.metrics import Section
from labelscore.scoring.axes import Axis
from labelscore.scoring.counts import Counts
from labelscore.scoring.matrices import class_entries
from labelscore.scoring.pool import versus_pool
from labelscore.scoring.scores import (
    Cells,
    no_sums,
    score_fields,
    scored_classes,
    scores_of,
    sums_of,
    tally,
)
from labelscore.scoring.selection import Selection
from labelscore.scoring.totals import Coverage, Totals, cells_by_labeler

Fields = dict[str, Any]


def headline_sums(
    axes: list[Axis], counts: Counts, cells: Mapping[int, Cells], groups: int
) -> Floats:
    """What the headline scores of each group are made from. The cells go by index of axis."""
    sums = no_sums(groups)
    for index, own in cells.items():
        if (axis := axes[index]).in_headline:
            classes = axis.size(counts.matrices[index].found)
            sums += sums_of(tally(own, groups, classes), groups, axis.kind)
    return sums


def score_totals(
    axes: list[Axis], counts: Counts, totals: Totals, *, details: bool
) -> list[Fields]:
    """For each slice: its `scores`, its `by_labeler`, and the entries of every section.

    With `details`, which needs there to be one slice, entries also have their cells and classes.
    """
    entries = len(totals.labeler)
    by_slice = {
        index: cells._replace(group=totals.slice[cells.group]).added_up(
            totals.slices, axes[index].size(counts.matrices[index].found)
        )
        for index, cells in totals.cells.items()
    }
    scores = scores_of(headline_sums(axes, counts, by_slice, totals.slices))
    own_scores = scores_of(headline_sums(axes, counts, totals.cells, entries))
    own = (
        {"scores": one, "versus_pool": verdict}
        for one, verdict in zip(own_scores, _versus_pool(totals), strict=True)
    )
    slices: list[Fields] = [
        {"scores": one, "by_labeler": labelers} | {section: [] for section in get_args(Section)}
        for one, labelers in zip(
            scores, _labelers(counts, totals, totals.coverage, own), strict=True
        )
    ]

    for index, cells in by_slice.items():
        axis, found = axes[index], counts.matrices[index].found
        named = {"id": axis.id, "name": axis.name}
        figures = axis.score(found, cells, totals.slices)
        parts: list[Fields] = [{"scores": one} for one in score_fields(figures)]
        if axis.in_headline:
            named["kind"] = axis.kind
        else:
            by_labeler = _section_labelers(axis, index, counts, totals, details=details)
            parts = [one | {"by_labeler": b} for one, b in zip(parts, by_labeler, strict=True)]
        for fields, part in zip(slices, parts, strict=True):
            more = axis.details(found, cells) if details else {}
            fields[axis.section].append(named | part | more)
    return slices


def document_fields(selection: Selection, sums: Floats) -> list[Fields]:
    """The scores of the selected documents that a selected labeler was given."""
    counts = selection.counts
    listed = np.bincount(counts.version_document[selection.versions]).nonzero()[0]
    return [
        {"id": counts.documents[index], "name": counts.names[index], "scores": scores}
        for index, scores in zip(listed.tolist(), scores_of(sums[:, listed]), strict=True)
    ]


def class_fields(axes: list[Axis], counts: Counts) -> Iterator[Fields]:
    """Each used class's scores in each matrix. The labeler is None for all of them together."""
    everything = np.ones(len(counts.version_labeler), np.bool_)
    for axis, matrix in zip(axes, counts.matrices, strict=True):
        if not axis.in_headline:
            continue
        ids, names = axis.classes(matrix.found)
        cells = cells_by_labeler(axis, counts, matrix, everything)
        whole = cells._replace(group=np.zeros_like(cells.group))
        for labelers, own in (([None], whole), (list(counts.labelers), cells)):
            tallies = scored_classes(tally(own, len(labelers), len(ids)), axis.kind)
            entries = class_entries(ids, names, tallies)
            for group, entry in zip(tallies.group.tolist(), entries, strict=True):
                yield {"kind": axis.kind, "matrix": axis.id, "labeler": labelers[group]} | entry


def _section_labelers(
    axis: Axis, index: int, counts: Counts, totals: Totals, *, details: bool
) -> list[list[Fields]]:
    found, cells, entries = counts.matrices[index].found, totals.cells[index], len(totals.labeler)
    scores = score_fields(axis.score(found, cells, entries))
    more = axis.labeler_details(found, cells, entries) if details else [{}] * entries
    own = ({"scores": one} | other for one, other in zip(scores, more, strict=True))
    return _labelers(counts, totals, totals.axis_coverage[index], own)


def _labelers(
    counts: Counts, totals: Totals, coverage: Coverage, own: Iterable[Fields]
) -> list[list[Fields]]:
    """For each slice, its listed entries: each with its name, its coverage and its own fields."""
    names = list(counts.labelers.items())
    reviewed = coverage.reviewed.tolist()
    columns = (totals.slice, totals.labeler, totals.listed, coverage.given)
    by_slice: list[list[Fields]] = [[] for _ in range(totals.slices)]
    for fields, slice_, labeler, is_listed, given in zip(
        own, *(column.tolist() for column in columns), strict=True
    ):
        if is_listed:
            id_, name = names[labeler]
            share = given / reviewed[slice_] if reviewed[slice_] else None
            by_slice[slice_].append({"id": id_, "name": name, "coverage": share} | fields)
    return by_slice


def _versus_pool(totals: Totals) -> Iterator[str]:
    """Each entry's verdict against the others of its slice."""
    cuts = run_starts(totals.slice)[1:]
    for correct, total in zip(
        np.split(totals.correct, cuts), np.split(totals.total, cuts), strict=True
    ):
        yield from versus_pool(correct, total)
