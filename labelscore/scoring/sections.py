"""From totals to the fields of a result, as plain dictionaries."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from math import isnan
from typing import Any, get_args

import numpy as np

from labelscore.labels.arrays import Floats
from labelscore.models.metrics import METRICS, Section, main_metric
from labelscore.scoring.block_counter import UNEVEN_REVIEW
from labelscore.scoring.counts import Counts
from labelscore.scoring.headline import Headline
from labelscore.scoring.matrices import as_shown, class_entries
from labelscore.scoring.pool import Pool
from labelscore.scoring.scores import Cells, score_fields, scores_of
from labelscore.scoring.targets import Target
from labelscore.scoring.totals import Coverage, DocumentSums, Totals

Fields = dict[str, Any]

_SECTIONS = get_args(Section)


class TalliedTotals:
    """Totals with the tallies of their confusion matrices, from which all their scores follow.

    The first groups of the tallies are the slices, and the entries come after those.
    """

    def __init__(self, targets: list[Target], counts: Counts, totals: Totals) -> None:
        self.targets, self.counts, self.totals = targets, counts, totals
        self.headline = headline = Headline(targets, counts, totals.cells)
        cells = headline.join([totals.cells[index] for index in headline.indexes])
        by_entry = headline.tally(cells, len(totals.labeler))
        self.tallies = by_entry.after_pools(totals.slice, totals.slices, max(headline.size, 1))

    def scores(self) -> tuple[list[Fields], list[Fields], list[Fields]]:
        """Compute the `scores` of each slice, of each entry, and of each matrix in each slice."""
        slices, entries = self.totals.slices, len(self.totals.labeler)
        sums = self.headline.sums_by_matrix(self.tallies, slices + entries)
        of_slices, of_entries = sums[:, :, :slices], sums[:, :, slices:]
        columns = of_slices.sum(axis=1), of_entries.sum(axis=1), of_slices.reshape(len(sums), -1)
        scores = scores_of(np.concatenate(columns, axis=1))
        return scores[:slices], scores[slices : slices + entries], scores[slices + entries :]


def score_totals(
    tallied: TalliedTotals, models: set[str], *, details: bool, gaps: bool = False
) -> list[Fields]:
    """Build each slice's `scores`, `by_labeler` and sections.

    With `details`, the entries also have their cells and classes. There must then be one slice.
    With `gaps`, each labeler has a `gap`: their main score less the others', on shared items.
    """
    targets, counts, totals = tallied.targets, tallied.counts, tallied.totals
    against_pool = _against_pool(tallied, gaps=gaps)
    scores, own_scores, by_matrix = tallied.scores()
    matrix_scores = iter(by_matrix)
    is_model = np.array([id_ in models for id_ in counts.labelers], np.bool_)[totals.labeler]
    columns = (against_pool, is_model.tolist(), _unrecognized(targets, counts, totals))
    own = (
        {"scores": one, **pool, "is_model": model, "unrecognized": unrecognized}
        for one, pool, model, unrecognized in zip(own_scores, *columns, strict=True)
    )
    slices: list[Fields] = [
        {"scores": one, "by_labeler": labelers} | {section: [] for section in _SECTIONS}
        for one, labelers in zip(
            scores, _labelers(counts, totals, totals.coverage, own), strict=True
        )
    ]

    for index, cells in totals.cells.items():
        target, found = targets[index], counts.matrices[index].found
        by_slice = cells.regrouped(totals.slice[cells.group])
        if details or not target.in_headline:
            by_slice = by_slice.added_up(totals.slices, target.size(found))
        if target.in_headline:
            parts = [
                {"kind": target.kind, "scores": one} for one in islice(matrix_scores, len(slices))
            ]
        else:
            parts = _section_entries(target, index, counts, totals, by_slice, details=details)
        named = {"id": target.id, "name": target.name} | _what_is_quoted(targets, counts, index)
        for fields, part in zip(slices, parts, strict=True):
            more = target.details(found, by_slice) if details else {}
            fields[target.section].append(named | part | more)
    return slices


def main_metric_of(targets: list[Target], counts: Counts, indexes: Sequence[int]) -> str:
    """Name the main score of the targets with these indexes, which are all of one section."""
    section = targets[indexes[0]].section if indexes else "matrices"
    is_named = any(targets[at].has_named_positive(counts.matrices[at].found) for at in indexes)
    return main_metric(section, (targets[at].kind for at in indexes), positive=is_named)


def _what_is_quoted(targets: list[Target], counts: Counts, index: int) -> Fields:
    """Name one target's main score, and its positive class if its kind can have one."""
    target, found = targets[index], counts.matrices[index].found
    fields: Fields = {"main_metric": main_metric_of(targets, counts, [index])}
    if target.section in METRICS["positive_f1"].sections:
        fields["positive"] = None
    if (code := target.positive(found)) is not None:
        ids, names = target.single_classes(found)
        fields["positive"] = {"id": ids[code], "name": names[code]}
    return fields


def document_fields(counts: Counts, by_document: DocumentSums) -> list[Fields]:
    """The id, name and scores of each of these documents."""
    documents, scores = by_document.documents.tolist(), _shared_scores(by_document.sums)
    return [
        {"id": counts.documents[index], "name": counts.names[index], "scores": own}
        for index, own in zip(documents, scores, strict=True)
    ]


def _shared_scores(sums: Floats) -> Iterable[Fields]:
    """Each group's scores. Short documents mostly have equal sums, and then share one object."""
    rows = np.ascontiguousarray(sums.T)
    keys = rows.view(f"V{rows.itemsize * len(sums)}").ravel().tolist()
    examples = dict(zip(keys, count()))
    scores = dict(zip(examples, scores_of(sums[:, list(examples.values())]), strict=True))
    return map(scores.__getitem__, keys)


def class_fields(tallied: TalliedTotals) -> Iterator[Fields]:
    """Each used class's scores on each target. The labeler is None for all of them together.

    There must be one slice.
    """
    targets, counts, headline = tallied.targets, tallied.counts, tallied.headline
    labelers: list[str | None] = [None, *counts.labelers]
    ids: list[str | None] = []
    names: list[str | None] = []
    for index in headline.indexes:
        own_ids, own_names = targets[index].classes(counts.matrices[index].found)
        ids += as_shown(own_ids)
        names += as_shown(own_names)
    shown = headline.is_class[tallied.tallies.classes].nonzero()[0]
    in_matrix_order = headline.place[tallied.tallies.classes[shown]].argsort(kind="stable")
    tallies = tallied.tallies.take(shown[in_matrix_order])
    matrices = [targets[index] for index in headline.indexes]
    for place, group, entry in zip(
        headline.place[tallies.classes].tolist(),
        tallies.group.tolist(),
        class_entries(ids, names, tallies),
        strict=True,
    ):
        target = matrices[place]
        yield {"kind": target.kind, "matrix": target.id, "labeler": labelers[group], **entry}

    for index, cells in tallied.totals.cells.items():
        target, found = targets[index], counts.matrices[index].found
        if not target.in_headline:
            named = {"kind": target.section, "matrix": target.id}
            for group, entry in target.section_classes(found, cells.after_pool(), len(labelers)):
                yield {**named, "labeler": labelers[group], **entry}


def _section_entries(
    target: Target, index: int, counts: Counts, totals: Totals, by_slice: Cells, *, details: bool
) -> list[Fields]:
    """Build each slice's `scores` and `by_labeler` for a rating or multi-answer question."""
    found, cells, entries = counts.matrices[index].found, totals.cells[index], len(totals.labeler)
    own_scores = score_fields(target.score(found, cells, entries))
    more = target.labeler_details(found, cells, entries) if details else [{}] * entries
    own = ({"scores": one} | other for one, other in zip(own_scores, more, strict=True))
    by_labeler = _labelers(counts, totals, totals.target_coverage[index], own)
    scores = score_fields(target.score(found, by_slice, totals.slices))
    return [
        {"scores": one, "by_labeler": labelers}
        for one, labelers in zip(scores, by_labeler, strict=True)
    ]


def _labelers(
    counts: Counts, totals: Totals, coverage: Coverage, own: Iterable[Fields]
) -> list[list[Fields]]:
    """Add each listed labeler's name and coverage to their `own` fields, and group by slice."""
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


def _unrecognized(targets: list[Target], counts: Counts, totals: Totals) -> list[int]:
    """How many of each entry's answers are no class."""
    times = np.zeros(len(totals.labeler))
    for index, cells in totals.cells.items():
        if not all(spelling.is_class for spelling in counts.matrices[index].found):
            is_unrecognized = targets[index].unrecognized(counts.matrices[index].found)
            times += cells.sum_by_group(is_unrecognized[cells.predicted], len(times))
    return list(map(int, times))


def _against_pool(tallied: TalliedTotals, *, gaps: bool) -> list[Fields]:
    """Compare each entry with the others of its slice, on the items that they share."""
    counts, totals, headline = tallied.counts, tallied.totals, tallied.headline
    is_alone = len(counts.labelers) < 2 or not totals.by_team
    # A review of one model's doubtful rows would make it look worse than the rest.
    is_uneven = counts.warnings.count(UNEVEN_REVIEW)
    if is_alone or is_uneven or not all(part.is_complete for part in totals.by_team.values()):
        untested: Fields = {"versus_pool": "unclear", "shared": 0 if is_alone else None}
        return [untested | {"gap": None} if gaps else untested] * len(totals.labeler)
    metric = main_metric_of(tallied.targets, counts, headline.indexes)
    pool = Pool(headline, [totals.by_team[at] for at in headline.indexes], totals.slice, metric)
    fields: list[Fields] = [
        {"versus_pool": verdict, "shared": int(labels)}
        for verdict, labels in zip(pool.verdicts(), pool.shared().tolist(), strict=True)
    ]
    if gaps:
        for own, gap in zip(fields, pool.gaps(totals.listed).tolist(), strict=True):
            own["gap"] = None if isnan(gap) else gap
    return fields
