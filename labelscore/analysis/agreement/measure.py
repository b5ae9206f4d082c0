"""How well do the labelers agree with each other? It takes no reviewer."""

from collections import defaultdict
from functools import cache
from itertools import compress, repeat
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from labelscore.analysis.agreement import coefficients
from labelscore.analysis.agreement.disputes import Dispute, MostDisputed
from labelscore.analysis.agreement.judgments import Judgments, Versions, gather_judgments
from labelscore.analysis.covered import cover, reading_warnings
from labelscore.analysis.describer import Describer
from labelscore.analysis.places import Position, describe_places
from labelscore.analysis.portions import Portion, portions
from labelscore.labels.arrays import Floats, Ints, Mask, run_starts
from labelscore.labels.block import EMPTY
from labelscore.models.agreement import (
    ClassAgreement,
    DisputedItem,
    LabelerAgreement,
    LabelSetAgreement,
    LabelSetPair,
    QuestionAgreement,
    QuestionPair,
    Vote,
)
from labelscore.models.results import Filters, Named
from labelscore.scoring.kinds.ratings import RatingTarget
from labelscore.scoring.reading.models import models_of
from labelscore.scoring.scored_run import ScoredRun


def measure_agreement(
    scored_run: ScoredRun,
    filters: Filters,
    *,
    with_reviewer: bool = False,
    offset: int = 0,
    limit: int = 5,
) -> LabelerAgreement:
    """Measure agreement on each selected question and label set, with a page of disputed items.

    It is among the selected people wherever there are two, and the models then stand beside it.
    """
    selection = scored_run.selector.select(filters)
    # Under --majority the reviewer is the labelers' own vote, so it never counts as a labeler.
    with_reviewer &= scored_run.has_reviewer and not scored_run.run.options.majority
    # People's files are compared by giving one as predictions, so that alone makes no model.
    models = models_of(scored_run.counts, scored_run.run.options, by_file=False)
    is_model = np.array([id_ in models for id_ in scored_run.counts.labelers], np.bool_)
    is_among = np.append(selection.labelers & ~is_model, with_reviewer)
    if np.count_nonzero(is_among) < 2:
        is_among = np.append(selection.labelers, with_reviewer)
    is_beside = np.append(selection.labelers, False) & ~is_among
    page = slice(offset, offset + limit)
    measure = _Measure(scored_run, page, is_among)
    questions = {
        matrix: _QuestionSums(scored_run, matrix, page, is_among)
        for matrix in selection.targets
        if scored_run.targets[matrix].unit == "row"
    }
    label_sets = []
    for portion in portions(scored_run, selection):
        judged = gather_judgments(portion.run, portion.selection, with_reviewer=with_reviewer)
        for matrix, everyone in judged.items():
            if matrix in questions:
                questions[matrix].add(portion, everyone)
            else:
                # A table in pieces has no spans, so this portion is the whole run.
                label_sets.append(measure.label_set(matrix, portion, everyone))
    return LabelerAgreement(
        labelers=list(compress(measure.labelers, is_among)),
        models=list(compress(measure.labelers, is_beside)),
        questions=[measure.question(matrix, sums) for matrix, sums in questions.items()],
        label_sets=label_sets,
        warnings=reading_warnings(scored_run),
        covered=cover(scored_run, selection, matrices=selection.targets, reviewed_items=False),
    )


class _QuestionSums:
    """What is kept of a question's labels, which come a portion of the run at a time."""

    def __init__(self, scored_run: ScoredRun, matrix: int, page: slice, is_among: Mask) -> None:
        target, found = scored_run.targets[matrix], scored_run.counts.matrices[matrix].found
        scale = target.numbers(found) if isinstance(target, RatingTarget) else None
        self._is_among, self.has_classes = is_among, scale is None
        self.by_pair = coefficients.PairAgreement(len(is_among), target.size(found), scale)
        self.by_item = coefficients.ItemAgreement(target.size(found), scale)
        self.disputed = MostDisputed(page)

    def add(self, portion: Portion, everyone: Judgments) -> None:
        """Add a portion's labels. The models' count only in the pairs."""
        item, items = everyone.rows()
        self.by_pair.add(item, everyone.labeler, everyone.classes, items)
        if (judged := everyone.of(self._is_among)) is not everyone:
            item, items = judged.rows()
        self.disputed.add(portion, judged, item, self.by_item.add(item, judged.classes, items))


class _Measure:
    """Turns one run's judgments into findings, with names in place of codes."""

    def __init__(self, scored_run: ScoredRun, page: slice, is_among: Mask) -> None:
        """`is_among` marks whose agreement is measured. The others are models, reported apart."""
        self._run, self._page, self._is_among = scored_run, page, is_among
        self._describer = Describer(scored_run)
        reviewer = "reviewer"
        while reviewer in scored_run.counts.labelers:
            reviewer = f"({reviewer})"
        self.labelers = [*self._describer.labelers, Named(id=reviewer, name=reviewer)]

    def question(self, matrix: int, sums: _QuestionSums) -> QuestionAgreement:
        """Give the agreement on a question, once all its labels have been added up."""
        target, pairs, agreed = self._run.targets[matrix], sums.by_pair.pairs(), sums.by_item
        listed = self._list_pairs(
            QuestionPair,
            pairs.a,
            pairs.b,
            items=pairs.items,
            agreement=pairs.agreement,
            kappa=pairs.kappa,
            mae=pairs.mae,
            quadratic_kappa=pairs.quadratic_kappa,
        )
        classes = self._classes(matrix, agreed.labels, agreed.matched) if sums.has_classes else []
        return QuestionAgreement(
            id=target.id,
            name=target.name,
            alpha=agreed.alpha(),
            items=agreed.items,
            disputed=sums.disputed.total,
            **listed,
            classes=classes,
            offset=self._page.start,
            most_disputed=self._most_disputed(matrix, sums.disputed),
        )

    def label_set(self, matrix: int, portion: Portion, everyone: Judgments) -> LabelSetAgreement:
        """Measure the agreement on a label set."""
        judged, place, span = _number_spans(everyone)
        pairs = coefficients.span_pairs(
            span, judged.labeler, judged.document, judged.versions, len(self.labelers)
        )
        f1 = 2 * pairs.matched / np.where(pairs.spans > 0, pairs.spans, np.nan)
        listed = self._list_pairs(LabelSetPair, pairs.a, pairs.b, documents=pairs.documents, f1=f1)
        if (among := everyone.of(self._is_among)) is not everyone:
            judged, place, span = _number_spans(among)
        are_among = self._is_among[pairs.a] & self._is_among[pairs.b]
        spans = pairs.spans[are_among].sum()
        # Each span is matched by some share of the other labelers who had its document.
        others = np.bincount(judged.versions.document)[judged.document] - 1
        is_shared = others > 0
        matched = (np.bincount(span)[span] - 1) / np.maximum(others, 1)
        disagreement = np.bincount(place, is_shared - matched)
        by_class = (np.bincount(judged.classes, weights) for weights in (is_shared, matched))
        target, disputed = self._run.targets[matrix], MostDisputed(self._page)
        disputed.add(portion, judged, place, disagreement)
        return LabelSetAgreement(
            id=target.id,
            name=target.name,
            f1=2 * pairs.matched[are_among].sum() / spans if spans else None,
            items=len(np.unique(place[is_shared])),
            disputed=disputed.total,
            **listed,
            classes=self._classes(matrix, *by_class),
            offset=self._page.start,
            most_disputed=self._most_disputed(matrix, disputed, judged.versions),
        )

    def _list_pairs(
        self, kind: type[QuestionPair | LabelSetPair], a: Ints, b: Ints, **figures: Ints | Floats
    ) -> dict[str, list[Any]]:
        """List the pairs of two people, and those that include a model, in order of their ids."""
        ids, places = np.unique(
            np.array([labeler.id for labeler in self.labelers], object), return_inverse=True
        )
        first, second = np.minimum(places[a], places[b]), np.maximum(places[a], places[b])
        order = np.lexsort((second, first))
        fields = {"a": ids[first[order]].tolist(), "b": ids[second[order]].tolist()}
        fields |= {name: _or_none(column[order]) for name, column in figures.items()}
        rows = zip(*fields.values(), strict=True)
        pairs = _list_of(kind).validate_python(map(dict, map(zip, repeat(fields), rows)))
        are_among = (self._is_among[a] & self._is_among[b])[order]
        return {
            "pairs": list(compress(pairs, are_among)),
            "model_pairs": list(compress(pairs, ~are_among)),
        }

    def _classes(
        self, matrix: int, labels: Ints | Floats, matched: Ints | Floats
    ) -> list[ClassAgreement]:
        classes = [
            ClassAgreement(
                **dict(self._describer.class_(matrix, code)),
                labels=int(labels[code]),
                agreement=matched[code] / labels[code],
            )
            for code in labels.nonzero()[0].tolist()
        ]
        return sorted(classes, key=lambda one: (one.agreement, -one.labels))

    def _most_disputed(
        self, matrix: int, disputed: MostDisputed, versions: Versions | None = None
    ) -> list[DisputedItem]:
        """Describe a page of items. For spans, `versions` says who else had their documents."""
        page = disputed.page()
        positions = [Position(one.document, matrix, one.start, one.end) for one in page]
        places = describe_places(self._run, self._describer, positions)
        return [
            DisputedItem(**places[position], votes=self._votes(matrix, dispute, versions))
            for position, dispute in zip(positions, page, strict=True)
        ]

    def _votes(self, matrix: int, dispute: Dispute, versions: Versions | None) -> list[Vote]:
        votes: dict[int, list[int]] = defaultdict(list)
        for labeler, code in zip(dispute.labelers, dispute.classes, strict=True):
            votes[code].append(labeler)
        if versions:
            votes = dict(sorted(votes.items()))
            given = versions.labeler[versions.document == dispute.document]
            if silent := np.setdiff1d(given, dispute.labelers).tolist():
                votes[EMPTY] = silent
        return [
            Vote(
                **dict(self._describer.class_(matrix, code)),
                labelers=[self.labelers[labeler].name for labeler in labelers],
            )
            for code, labelers in sorted(votes.items(), key=lambda vote: -len(vote[1]))
        ]


@cache
def _list_of(kind: Any) -> TypeAdapter[list[Any]]:
    """Make what builds a whole list of records in one call, which a crowd's pairs need."""
    return TypeAdapter(list[kind])


def _or_none(figures: Ints | Floats) -> list[Any]:
    """Convert figures to Python numbers, with None for NaN."""
    numbers = figures.astype(object)
    numbers[np.isnan(figures)] = None
    return list(numbers)


def _number_spans(judged: Judgments) -> tuple[Judgments, Ints, Ints]:
    """Drop repeated spans, and give a number to each position and to each distinct span."""
    columns = [judged.document, judged.start, judged.end, judged.classes, judged.labeler]
    order = np.lexsort(columns[::-1])
    changes = np.array([np.diff(column[order], prepend=-1) != 0 for column in columns])
    place, span, label = (changes[:depth].any(axis=0).cumsum() - 1 for depth in (3, 4, 5))
    kept = run_starts(label)
    document, start, end, classes, labeler = (column[order[kept]] for column in columns)
    distinct = Judgments(labeler, classes, document, start, end, judged.versions)
    return distinct, place[kept], span[kept]
