"""How sure is it? A seeded bootstrap interval for each score."""

import numpy as np

from labelscore.analysis.resampling import (
    FEWEST_UNITS,
    bounds,
    deal,
    draws,
    is_enough,
    resampled,
    tallies_of,
)
from labelscore.analysis.samples import Sample, count_units, samples_of
from labelscore.labels.arrays import run_starts
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.results import Filters, Intervals, Result, Scores
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.scores import metrics_of, no_sums, ratio, scored_classes

_FEW = 5

TOO_LITTLE_DATA = WarningKind(
    "too_little_data",
    f"Too little data for intervals, which need {FEWEST_UNITS} rows for questions and "
    f"{FEWEST_UNITS} documents for label sets. Without one: {{examples}}.",
)
FEW_ERRORS = WarningKind(
    "few_errors",
    f"With fewer than {_FEW} labels wrong, or right, an interval is too narrow to trust: "
    "{examples}.",
)
RARE_CLASSES = WarningKind(
    "rare_classes",
    f"Classes with fewer than {_FEW} examples: {{count}} ({{share}}). The more there are, the less "
    "to trust the intervals of precision, recall and F1. Accuracy and the micro scores hold.",
)
_WHOLE = "all labelers together"


def with_intervals(scored_run: ScoredRun, filters: Filters | None = None) -> Result:
    result = scored_run.result(filters)
    samples = samples_of(scored_run, scored_run.selector.select(result.filters))
    lots = deal(samples)
    warnings = Warnings()

    def intervals(name: str, scores: Scores, own: list[Sample], dealt: list[Sample]) -> Intervals:
        if not is_enough(own):
            warnings.add(TOO_LITTLE_DATA, examples=[name])
            return dict.fromkeys(metrics_of(no_sums(0)))
        if min(scores.correct, scores.total - scores.correct) < _FEW:
            warnings.add(FEW_ERRORS, examples=[name])
        return {
            metric: bounds(getattr(scores, metric), values, least=0)
            for metric, values in metrics_of(resampled(dealt, draws(lots.sizes))).items()
        }

    by_labeler = []
    for labeler in result.by_labeler:
        code = scored_run.selector.labelers.require(labeler.id)
        own, dealt = ([one.of(code) for one in some] for some in (samples, lots.samples))
        found = intervals(labeler.name, labeler.scores, own, dealt)
        by_labeler.append(labeler.model_copy(update={"intervals": found}))
    if len(by_labeler) == 1:
        whole = by_labeler[0].intervals
    else:
        whole = intervals(_WHOLE, result.scores, samples, lots.samples)
    if is_enough(samples):
        warn_of_rare_classes(samples, warnings)
    added = {"intervals": whole, "by_labeler": by_labeler}
    return result.model_copy(update=added | {"warnings": result.warnings + warnings.for_result()})


def warn_of_rare_classes(samples: list[Sample], warnings: Warnings) -> None:
    for sample in samples:
        tallies = scored_classes(tallies_of(sample), sample.kind)
        # Support counts a reviewer's label once for each labeler who had its unit.
        versions = len(run_starts(sample.unit.astype(np.int64) << 32 | sample.labeler))
        by_reviewer = ratio(
            tallies.support * sum(count_units([sample]).values()), np.array(versions)
        )
        examples = np.where(tallies.support > 0, by_reviewer, tallies.predicted)
        warnings.add(RARE_CLASSES, int((examples < _FEW).sum()), out_of=len(examples))
