"""Is A better than B?"""

import numpy as np

from labelscore.analysis.describer import Describer
from labelscore.analysis.disagreements import only_right
from labelscore.analysis.intervals import warn_of_rare_classes
from labelscore.analysis.paired import Paired
from labelscore.analysis.resampling import FEWEST_UNITS, tallies_of
from labelscore.analysis.samples import Sample, count_units, samples_of
from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Floats
from labelscore.labels.warnings import Warnings
from labelscore.models.findings import ComparedLabeler, Difference, MovedClass, PairedComparison
from labelscore.models.metrics import Metric
from labelscore.models.results import Filters, Scores
from labelscore.report import wording
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.scores import scored_classes, scores_of


def compare(
    scored_run: ScoredRun,
    filters: Filters,
    a: str,
    b: str,
    *,
    metric: Metric = "f1",
    offset: int = 0,
    limit: int = 20,
) -> PairedComparison:
    """On the items that both had. A and B take the place of a labeler filter."""
    codes = [scored_run.selector.labelers.require(labeler) for labeler in (a, b)]
    if codes[0] == codes[1]:
        raise InputError(f"{quote(a)} and {quote(b)} are the same labeler. Name two.")
    selection = scored_run.selector.select(filters.model_copy(update={"labeler": [a, b]}))
    paired = Paired(scored_run.counts, samples_of(scored_run, selection), *codes)
    describer = Describer(scored_run)
    first, second = (
        ComparedLabeler(
            **dict(describer.labelers[code]), scores=Scores(**scores_of(sums)[0]), only_right=items
        )
        for code, sums, items in zip(
            codes, paired.sums, only_right(scored_run, selection, codes, offset, limit), strict=True
        )
    )
    both_scored = first.scores.total and second.scores.total
    intervals = paired.intervals() if paired.is_enough else {}
    differences = {
        name: Difference(
            difference=difference if both_scored else None,
            interval=intervals.get(name),
            p_value=paired.p_values[name] if paired.is_enough else None,
        )
        for name, difference in paired.differences.items()
    }
    warnings = Warnings()
    if paired.is_enough:
        warn_of_rare_classes(paired.a, warnings)
    units = count_units(paired.a + paired.b)
    return PairedComparison(
        project=scored_run.project,
        run=scored_run.run,
        filters=selection.filters,
        a=first,
        b=second,
        rows=units.get("question", 0),
        documents=units.get("label_set", 0),
        metric=metric,
        outcome=paired.outcome(metric),
        verdict=_verdict(paired, metric, differences[metric], first.name, second.name),
        differences=differences,
        classes=_moved_classes(describer, paired),
        warnings=scored_run.counts.warnings.for_result() + warnings.for_result(),
    )


def _verdict(paired: Paired, metric: Metric, found: Difference, a: str, b: str) -> str:
    if found.difference is None or found.interval is None:
        units = count_units(paired.a + paired.b)
        if not units:
            return f"{a} and {b} have no scored item in common, so they cannot be compared."
        return (
            f"Too little data to tell {a} from {b}: they share "
            f"{wording.shared(units.get('question', 0), units.get('label_set', 0))}. It takes "
            f"{FEWEST_UNITS} rows for questions, and {FEWEST_UNITS} documents for label sets."
        )
    low, high = found.interval
    if found.difference < 0:
        a, b, low, high = b, a, -high, -low
    name = wording.in_sentence(metric)
    figures = (
        f"{100 * abs(found.difference):.1f} points of {name} (95% interval "
        f"{wording.points_interval((low, high))}, p = {wording.p_value(found.p_value)})"
    )
    if paired.outcome(metric) != "not_distinguishable":
        doubt = " The size of the lead is unsure, since its interval reaches zero." * (low <= 0)
        return (
            f"{a} is better than {b}: it leads by {figures}, which is unlikely to be chance.{doubt}"
        )
    if not found.difference:
        return f"{a} and {b} cannot be told apart: their {name} is the same."
    return f"{a} and {b} cannot be told apart: {a} leads by {figures}, which may well be chance."


def _moved_classes(describer: Describer, paired: Paired) -> list[MovedClass]:
    moved = []
    for a, b in zip(paired.a, paired.b, strict=True):
        (a_f1, support), (b_f1, _) = _by_class(a), _by_class(b)
        matrix = describer.matrices[a.matrix]
        moved += [
            MovedClass(
                **dict(describer.class_(a.matrix, code)),
                matrix=matrix,
                support=int(support[code]),
                a_f1=a_f1[code],
                b_f1=b_f1[code],
                difference=a_f1[code] - b_f1[code],
            )
            for code in (a_f1 != b_f1).nonzero()[0].tolist()
        ]
    return sorted(moved, key=lambda one: (-abs(one.difference), one.matrix.id, one.id or ""))


def _by_class(sample: Sample) -> Floats:
    """F1 and support, by class code."""
    tallies = scored_classes(tallies_of(sample), sample.kind)
    columns = np.zeros((2, len(sample.class_hashes)))
    columns[:, tallies.classes] = tallies.f1(), tallies.support
    return columns
