"""Why are span scores low? Pairing by overlap tells a near miss from a miss."""

from dataclasses import replace

import numpy as np

from labelscore.analysis.overlaps import overlap_options, same_edges
from labelscore.labels.arrays import Ints
from labelscore.models.findings import NamedSpanCounts, SpanBreakdown, SpanCounts, SpanError
from labelscore.models.options import Options
from labelscore.models.results import Filters
from labelscore.options import Match
from labelscore.report.wording import counted
from labelscore.scoring.pairs import NO_SPAN, Pairs, SpanPairs
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

# A kind's code is its place here.
KINDS = ("correct", "wrong_class", "wrong_boundary", "both", "missed", "spurious")
# Exact matching counts a span with other edges as missed and as spurious. Overlap forgives edges.
_ERRORS_IN_SCORES: dict[Match, dict[SpanError, int]] = {
    "exact": {"wrong_class": 1, "wrong_boundary": 2, "both": 2, "missed": 1, "spurious": 1},
    "overlap": {"wrong_class": 1, "wrong_boundary": 0, "both": 1, "missed": 1, "spurious": 1},
}


def break_down(scored_run: ScoredRun, filters: Filters) -> SpanBreakdown | None:
    """Count the selected spans by kind of error. Gives None where no label set is selected."""
    selection, options = by_overlap(scored_run, scored_run.selector.select(filters))
    if not selection.matrices:
        return None
    counts, targets = scored_run.counts, scored_run.targets
    by_label_set = np.zeros((len(targets), len(KINDS)), np.int64)
    by_labeler = np.zeros((len(counts.labelers), len(KINDS)), np.int64)
    for part in scored_run.pairs(selection, options):
        slots = (part.labeler * len(KINDS) + kinds_of(part.pairs))[part.selected]
        added = np.bincount(slots, minlength=by_labeler.size).reshape(by_labeler.shape)
        by_labeler += added
        by_label_set[part.matrix] += added.sum(axis=0)
    listed = set(counts.version_labeler[selection.versions].tolist())
    overall, weights = (
        _named(by_labeler.sum(axis=0)),
        _ERRORS_IN_SCORES[scored_run.run.options.match],
    )
    return SpanBreakdown(
        overall=overall,
        in_scores={kind: getattr(overall, kind) * weight for kind, weight in weights.items()},
        by_label_set=[
            NamedSpanCounts(
                id=targets[at].id, name=targets[at].name, counts=_named(by_label_set[at])
            )
            for at in selection.matrices
        ],
        by_labeler=[
            NamedSpanCounts(id=id_, name=name, counts=_named(by_labeler[code]))
            for code, (id_, name) in enumerate(counts.labelers.items())
            if code in listed
        ],
    )


def boundary_remark(breakdown: SpanBreakdown | None) -> str:
    """Explain how spans with another boundary enter a count of errors, if there are any."""
    if breakdown is None:
        return ""
    counts, in_scores = breakdown.overall, breakdown.in_scores
    if in_scores["wrong_boundary"] < counts.wrong_boundary:
        forgiven = counted(counts.wrong_boundary, "span")
        return f"Spans meet by overlap here, which forgives {forgiven} with only another boundary."
    moved = counts.wrong_boundary + counts.both
    if in_scores["wrong_boundary"] + in_scores["both"] > moved:
        return (
            f"That counts {counted(moved, 'span')} with another boundary twice: the reviewer's "
            "span was missed, and the labeler's is extra."
        )
    return ""


def by_overlap(scored_run: ScoredRun, selection: Selection) -> tuple[Selection, Options]:
    """Narrow a selection to its label sets, and return options that match spans by overlap."""
    label_sets = [at for at in selection.matrices if scored_run.targets[at].kind == "label_set"]
    return replace(selection, matrices=label_sets), overlap_options(scored_run)


def kinds_of(pairs: Pairs) -> Ints:
    """Classify each pair of spans, as an index into `KINDS`."""
    assert isinstance(pairs, SpanPairs)
    truth, predicted = pairs.truth_span, pairs.predicted_span
    wrong_class = pairs.truth != pairs.predicted
    moved = ~same_edges(pairs)
    conditions = {
        "missed": predicted == NO_SPAN,
        "spurious": truth == NO_SPAN,
        "both": wrong_class & moved,
        "wrong_boundary": moved,
        "wrong_class": wrong_class,
    }
    codes = [KINDS.index(kind) for kind in conditions]
    return np.select(list(conditions.values()), codes, KINDS.index("correct"))


def _named(numbers: Ints) -> SpanCounts:
    return SpanCounts(**dict(zip(KINDS, numbers.tolist(), strict=True)))
