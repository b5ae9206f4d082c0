"""Which of a model's labels can be accepted unseen?"""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from labelscore.analysis.confidence import acceptance, calibration, positive_class
from labelscore.analysis.confidence.losses import Losses, are_bearable
from labelscore.analysis.confidence.verdict import HOW_TO_GIVE_THEM, verdict, without_confidences
from labelscore.analysis.covered import cover, decisive_warnings
from labelscore.analysis.describer import Describer, by_block, extent
from labelscore.analysis.review.unreviewed import even_part
from labelscore.analysis.rounding import round_up
from labelscore.errors import InputError, quote_some
from labelscore.labels.arrays import Floats, Ints, Mask, concatenate, narrow, starts_of
from labelscore.labels.block import EMPTY
from labelscore.models.confidence import (
    ClassThreshold,
    Confidence,
    ConfidentError,
    ConfidentErrors,
    Loss,
    Threshold,
)
from labelscore.models.results import Filters
from labelscore.report.wording import counted
from labelscore.scoring.block_counter import UNEVEN_REVIEW
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

if TYPE_CHECKING:
    from labelscore.analysis.review.thinning import EvenPart

# Only the classes that the model gave most often get a threshold of their own.
_MOST_CLASSES = 200


class _Labels(NamedTuple):
    """A model's reviewed labels that have a confidence, most confident first."""

    confidence: Floats
    is_right: Mask
    # The row or, for spans, the document. Labels of one unit are not independent.
    unit: Ints
    is_span: Mask
    matrix: Ints
    truth: Ints
    predicted: Ints
    # The document, and the label's place among its block's pairs of that matrix.
    document: Ints
    pair: Ints

    def take(self, at: Any) -> "_Labels":
        return _Labels._make(column[at] for column in self)


@dataclass
class _Totals:
    """The denominators of `share` and `recall`: the model's labels, and the reviewer's spans."""

    labels: int = 0
    reviewers_spans: int = 0
    # For each question with a matrix, how many of the counted rows have each class code as truth.
    support: dict[int, Ints] = field(default_factory=dict)


def assess_confidence(
    scored_run: ScoredRun,
    filters: Filters,
    target: float,
    *,
    recall: float = 0.95,
    offset: int = 0,
    limit: int = 10,
) -> Confidence:
    """Find the threshold at which the selected model is right at least `target` of the time."""
    selection = _select_model(scored_run, filters)
    even = even_part(scored_run, selection)
    describer = Describer(scored_run)
    labeler = describer.labelers[int(selection.labelers.argmax())]
    labels, totals = _gather(scored_run, selection, even)
    # An error is worth listing whether or not it is in the even part.
    reviewed = _gather(scored_run, selection, None)[0] if even else labels
    total = len(labels.confidence)
    found = Confidence(
        labeler=labeler,
        target=target,
        recall_target=recall,
        verdict=without_confidences(labeler.name, totals.labels),
        total=total,
        without_confidence=totals.labels - total,
        warnings=[one for one in decisive_warnings(scored_run) if one.code != UNEVEN_REVIEW.code],
        covered=cover(
            scored_run,
            scored_run.selector.select(filters),
            labelers=[labeler.id],
            why_labelers="Only a labeler with confidences can have a threshold.",
        ),
    )
    if not total:
        return found

    candidates = acceptance.candidates(labels.confidence, ~labels.is_right, labels.unit)
    options = [scored_run.run.options, scored_run.counts.reading.own_options().get(labeler.id)]
    floors = [one.min_confidence for one in options if one and one.min_confidence is not None]
    least = max(floors, default=None)
    curve = _curve(_not_below(least, candidates), labels, totals)
    lowest = acceptance.lowest_safe(candidates, target)
    losses = Losses(
        describer, totals.support, positive_class.positive_codes(scored_run, selection, labeler.id)
    )
    ranked = positive_class.rankings(scored_run, selection, labeler.id, even)
    positives = [
        positive_class.describe(describer, matrix, ranking, target, recall)
        for matrix, ranking in ranked.items()
        if ranking.is_positive.any()
    ]
    fields: dict[str, Any] = {
        "roc_auc": positive_class.mean_of([one.roc_auc for one in positives]),
        "average_precision": positive_class.mean_of([one.average_precision for one in positives]),
        "positive_classes": positives,
        "auroc": calibration.auroc(labels.confidence, labels.is_right),
        "accept": None if lowest is None else curve[lowest],
        "curve": curve,
        "by_class": _by_class(describer, labels, target, least, losses),
        "confident_errors": _confident_errors(scored_run, selection, reviewed, offset, limit),
    }
    if lowest is not None:
        lost = _lost(labels, curve[lowest], losses)
        fields |= {"losses": lost, "recommended": are_bearable(lost)}
    elif needed := acceptance.labels_needed(candidates, target):
        fields["more_labels"] = round_up(needed)
    if labels.confidence[-1] >= 0 and labels.confidence[0] <= 1:
        bins = calibration.calibration_bins(labels.confidence, labels.is_right)
        fields |= {"calibration": bins, "ece": calibration.calibration_error(bins)}
        fields["brier"] = calibration.brier(labels.confidence, labels.is_right)
    found = found.model_copy(update=fields)
    said = verdict(found)
    if total < len(reviewed.confidence):
        said += (
            f" The reviewed rows are not like the rest, so every figure rests on {total:,} of the "
            f"{counted(len(reviewed.confidence), 'reviewed label')}, which are a random sample."
        )
    if least is not None:
        said += f" Labels below {least} were left out of this run, and of every share here."
    return found.model_copy(update={"verdict": said})


def _select_model(scored_run: ScoredRun, filters: Filters) -> Selection:
    """Select one labeler: the one that is named, else the only one with confidences."""
    selection = scored_run.selector.select(filters)
    if any(scored_run.targets[matrix].section == "ratings" for matrix in selection.matrices):
        raise InputError("A rating is not simply right or wrong, so it has no safe threshold.")
    named = selection.filters.labeler or list(scored_run.counts.labelers)
    models = [id_ for id_ in named if id_ in scored_run.counts.confident] or named
    if len(models) != 1:
        if scored_run.counts.confident.isdisjoint(models):
            raise InputError(f"No selected labeler has confidences. {HOW_TO_GIVE_THEM}")
        raise InputError(f"{quote_some(models)} have confidences. Choose one with --labeler.")
    return scored_run.selector.select(filters.model_copy(update={"labeler": models}))


def _gather(
    scored_run: ScoredRun, selection: Selection, even: "EvenPart | None"
) -> tuple[_Labels, _Totals]:
    totals, rows = _Totals(), 0
    columns: list[tuple[Any, ...]] = []
    for parts in by_block(scored_run, selection):
        block = parts[0].block
        first_rows = len(scored_run.counts.documents) + rows + starts_of(block.rows)
        rows += int(block.rows.sum())
        for part in parts:
            pairs, is_span = part.pairs, scored_run.targets[part.matrix].unit == "document"
            selected = even.selected(part) if even else part.selected
            # A span that the model missed is no label of the model's.
            own = selected & (pairs.predicted != EMPTY) if is_span else selected
            totals.labels += int(own.sum())
            totals.reviewers_spans += is_span * int((pairs.truth[selected] != EMPTY).sum())
            if not is_span and (target := scored_run.targets[part.matrix]).in_headline:
                support = np.bincount(pairs.truth[own], minlength=target.size(pairs.found))
                totals.support[part.matrix] = totals.support.get(part.matrix, 0) + support
            if pairs.confidence is None:
                continue
            at = np.flatnonzero(own & np.isfinite(pairs.confidence))
            unit = document = part.document[at]
            if not is_span:
                unit = first_rows[document - part.first_document] + extent(part, at)[0]
            is_right = pairs.truth[at] == pairs.predicted[at]
            kinds = np.full(len(at), is_span), narrow(np.full(len(at), part.matrix))
            places = map(narrow, (pairs.truth[at], pairs.predicted[at], document, at))
            columns.append((pairs.confidence[at], is_right, unit, *kinds, *places))
    labels = _Labels._make(map(concatenate, zip(*columns, strict=True) if columns else [()] * 9))
    return labels.take((-labels.confidence).argsort(kind="stable")), totals


def _not_below(least: float | None, found: acceptance.Candidates) -> acceptance.Candidates:
    """Raise thresholds to `--min-confidence`, since labels under it were never seen."""
    return found if least is None else found._replace(threshold=found.threshold.clip(least))


def _curve(found: acceptance.Candidates, labels: _Labels, totals: _Totals) -> list[Threshold]:
    spans_found = (labels.is_right & labels.is_span).cumsum()[found.accepted - 1]
    columns = (found.threshold, found.accepted, found.errors, spans_found)
    return [
        Threshold(
            threshold=threshold,
            labels=accepted,
            share=accepted / totals.labels,
            precision=1 - errors / accepted,
            recall=spans / totals.reviewers_spans if totals.reviewers_spans else None,
        )
        for threshold, accepted, errors, spans in zip(*(c.tolist() for c in columns), strict=True)
    ]


def _lost(labels: _Labels, accept: Threshold, losses: Losses) -> list[Loss]:
    wrong = np.flatnonzero(~labels.is_right[: accept.labels])
    return losses.of(labels.matrix[wrong], labels.truth[wrong])


def _by_class(
    describer: Describer, labels: _Labels, target: float, least: float | None, losses: Losses
) -> list[ClassThreshold]:
    classes = int(labels.predicted.max()) + 1
    key = labels.matrix.astype(np.int64) * classes + labels.predicted
    sizes = np.bincount(key)
    order, firsts = narrow(key).argsort(kind="stable"), starts_of(sizes)
    thresholds = []
    commonest = (-sizes).argsort(kind="stable")[:_MOST_CLASSES]
    for one in commonest[sizes[commonest] > 0].tolist():
        own = labels.take(order[firsts[one] :][: sizes[one]])
        found = _not_below(least, acceptance.candidates(own.confidence, ~own.is_right, own.unit))
        lowest = acceptance.lowest_safe(found, target)
        accept = None if lowest is None else _curve(found, own, _Totals(sizes[one]))[lowest]
        matrix, class_ = divmod(one, classes)
        thresholds.append(
            ClassThreshold(
                **dict(describer.class_(matrix, class_)),
                matrix=describer.matrices[matrix],
                total=sizes[one],
                precision=own.is_right.mean(),
                accept=accept,
                recommended=accept is not None and are_bearable(_lost(own, accept, losses)),
            )
        )
    return thresholds


def _confident_errors(
    scored_run: ScoredRun, selection: Selection, labels: _Labels, offset: int, limit: int
) -> ConfidentErrors:
    wrong = np.flatnonzero(~labels.is_right)
    page = labels.take(wrong[offset:][:limit])
    documents = np.zeros_like(selection.documents)
    documents[page.document] = True
    describer = Describer(scored_run)
    items: dict[int, ConfidentError] = {}
    for part in scored_run.pairs(replace(selection, documents=documents)):
        in_block = page.document - np.int64(part.first_document)
        here = (
            (page.matrix == part.matrix) & (in_block >= 0) & (in_block < len(part.block.documents))
        )
        at = page.pair[here].astype(np.int64)
        columns = (here.nonzero()[0], at, *extent(part, at))
        for rank, pair, start, end in zip(*(one.tolist() for one in columns), strict=True):
            items[rank] = ConfidentError(
                **describer.pair(part, pair, start, end),
                labeler=describer.labelers[part.labeler[pair]],
                confidence=page.confidence[rank],
            )
    return ConfidentErrors(total=len(wrong), offset=offset, items=[items[n] for n in sorted(items)])
