"""How well do the labelers agree with each other? It takes no reviewer."""

from bisect import bisect_right
from collections import defaultdict
from functools import cache, lru_cache
from itertools import accumulate, compress, repeat
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from labelscore.analysis.agreement import coefficients
from labelscore.analysis.agreement.judgments import Judgments, gather_judgments
from labelscore.analysis.covered import cover, reading_warnings
from labelscore.analysis.describer import Describer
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
    measure = _Measure(scored_run, slice(offset, offset + limit), is_among)
    judged = gather_judgments(scored_run, selection, with_reviewer=with_reviewer)
    is_question = {matrix: scored_run.targets[matrix].unit == "row" for matrix in judged}
    return LabelerAgreement(
        labelers=list(compress(measure.labelers, is_among)),
        models=list(compress(measure.labelers, is_beside)),
        questions=[measure.question(at, one) for at, one in judged.items() if is_question[at]],
        label_sets=[
            measure.label_set(at, one) for at, one in judged.items() if not is_question[at]
        ],
        warnings=reading_warnings(scored_run),
        covered=cover(scored_run, selection, matrices=selection.targets, reviewed_items=False),
    )


class _Measure:
    """Turns one run's judgments into findings, with names in place of codes."""

    def __init__(self, scored_run: ScoredRun, page: slice, is_among: Mask) -> None:
        """`is_among` marks whose agreement is measured. The others are models, reported apart."""
        self._run, self._page, self._is_among = scored_run, page, is_among
        self._describer = Describer(scored_run)
        self._load_block = lru_cache(1)(scored_run.load_block)
        reviewer = "reviewer"
        while reviewer in scored_run.counts.labelers:
            reviewer = f"({reviewer})"
        self.labelers = [*self._describer.labelers, Named(id=reviewer, name=reviewer)]

    def question(self, matrix: int, everyone: Judgments) -> QuestionAgreement:
        """Measure the agreement on a question."""
        target, found = self._run.targets[matrix], self._run.counts.matrices[matrix].found
        scale = target.numbers(found) if isinstance(target, RatingTarget) else None
        (item, items), size = everyone.rows(), target.size(found)
        pairs = coefficients.answer_pairs(
            item, everyone.labeler, everyone.classes, (items, len(self.labelers), size), scale
        )
        if (judged := everyone.of(self._is_among)) is not everyone:
            item, items = judged.rows()
        if scale is not None:
            agreed = coefficients.interval_agreement(item, scale[judged.classes], items)
        else:
            agreed = coefficients.nominal_agreement(item, judged.classes, items, size)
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
        return QuestionAgreement(
            id=target.id,
            name=target.name,
            alpha=agreed.alpha,
            items=agreed.items,
            disputed=np.count_nonzero(agreed.disagreement),
            **listed,
            classes=self._classes(matrix, agreed.labels, agreed.matched),
            offset=self._page.start,
            most_disputed=self._most_disputed(matrix, judged, item, agreed.disagreement),
        )

    def label_set(self, matrix: int, everyone: Judgments) -> LabelSetAgreement:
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
        target = self._run.targets[matrix]
        return LabelSetAgreement(
            id=target.id,
            name=target.name,
            f1=2 * pairs.matched[are_among].sum() / spans if spans else None,
            items=len(np.unique(place[is_shared])),
            disputed=np.count_nonzero(disagreement),
            **listed,
            classes=self._classes(matrix, *by_class),
            offset=self._page.start,
            most_disputed=self._most_disputed(matrix, judged, place, disagreement),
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
        self, matrix: int, judged: Judgments, item: Ints, disagreement: Ints | Floats
    ) -> list[DisputedItem]:
        if self._page.start == self._page.stop:
            return []
        disputed = disagreement.nonzero()[0]
        worst = disputed[(-disagreement[disputed]).argsort(kind="stable")[self._page]]
        labels: defaultdict[int, list[int]] = defaultdict(list)
        for label in np.flatnonzero(np.isin(item, worst)).tolist():
            labels[int(item[label])].append(label)
        # Items are described in their own order, so that each block is loaded once.
        described = {one: self._item(matrix, judged, labels[one]) for one in sorted(labels)}
        return [described[one] for one in worst.tolist()]

    def _item(self, matrix: int, judged: Judgments, labels: list[int]) -> DisputedItem:
        document, start, end = (
            int(column[labels[0]]) for column in (judged.document, judged.start, judged.end)
        )
        votes: defaultdict[int, list[int]] = defaultdict(list)
        for label in labels:
            votes[int(judged.classes[label])].append(int(judged.labeler[label]))
        if self._run.targets[matrix].unit == "document":
            given = judged.versions.labeler[judged.versions.document == document]
            if silent := np.setdiff1d(given, judged.labeler[labels]).tolist():
                votes[EMPTY] = silent
        firsts = [0, *accumulate(self._run.counts.block_sizes)]
        index = bisect_right(firsts, document) - 1
        return DisputedItem(
            **self._describer.place(
                self._load_block(index), firsts[index], document, matrix, start, end
            ),
            votes=[
                Vote(
                    **dict(self._describer.class_(matrix, code)),
                    labelers=[self.labelers[labeler].name for labeler in sorted(labelers)],
                )
                for code, labelers in sorted(votes.items(), key=lambda vote: -len(vote[1]))
            ],
        )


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
