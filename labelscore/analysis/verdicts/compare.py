"""Is A better than B?"""

from statistics import NormalDist
from typing import Any

import numpy as np

from labelscore.analysis.bootstrap.counters import ClassCounters
from labelscore.analysis.bootstrap.intervals import warn_of_rare_classes
from labelscore.analysis.bootstrap.paired import Paired, Pairing
from labelscore.analysis.bootstrap.resampling import LEVEL, Resamples
from labelscore.analysis.bootstrap.samples import FEWEST_UNITS, Sampler
from labelscore.analysis.covered import cover, selection_warnings
from labelscore.analysis.describer import Describer
from labelscore.analysis.review.unreviewed import uneven_review
from labelscore.analysis.rounding import round_up
from labelscore.analysis.scopes import one_scope
from labelscore.analysis.verdicts.compare_wording import POWER, verdict
from labelscore.analysis.verdicts.disagreements import only_right
from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Floats
from labelscore.labels.warnings import Warnings
from labelscore.models.findings import (
    SCORE_MODELS,
    ComparedLabeler,
    Covered,
    Difference,
    MoreToReview,
    MovedClass,
    PairedComparison,
)
from labelscore.models.results import Filters
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

# A lead that would take more than this many times the items is too faint to estimate from.
_MOST_GROWTH = 100


def compare(
    scored_run: ScoredRun,
    filters: Filters,
    a: str,
    b: str,
    *,
    metric: str | None = None,
    offset: int = 0,
    limit: int = 20,
) -> PairedComparison:
    """Compare two labelers on the items that both had. They take the place of a labeler filter.

    The verdict is about `metric`, or else about the score that labelers are ranked by. `offset` and
    `limit` page the items that only one of the two got right.
    """
    codes = [scored_run.selector.labelers.require(labeler) for labeler in (a, b)]
    if codes[0] == codes[1]:
        raise InputError(f"{quote(a)} and {quote(b)} are the same labeler. Name two.")
    scope = one_scope(scored_run, filters.model_copy(update={"labeler": [a, b]}), metric)
    sampler, describer = Sampler(scored_run, scope.selection), Describer(scored_run)
    model = SCORE_MODELS[scope.section]
    paired = Pairing(sampler, scope.metrics).pair(*codes)
    both_scores = paired.scores(list(model.model_fields))
    pages = only_right(scored_run, scope.selection, codes, offset, limit)
    first, second = (
        ComparedLabeler(
            **dict(describer.labelers[code]), scores=model.model_validate(scores), only_right=page
        )
        for code, scores, page in zip(codes, both_scores, pages, strict=True)
    )
    metric = metric or scope.deciding_metric([first.scores, second.scores])
    intervals = paired.intervals()
    differences = {
        name: Difference(
            difference=paired.differences[name],
            interval=intervals[name],
            p_value=paired.p_value(name),
        )
        for name in scope.metrics
    }
    warnings = Warnings()
    if paired.tested.is_enough:
        warn_of_rare_classes(sampler, paired.tables[0], (1, 1), warnings)
    only: Any = "rows" if paired.tested.rows else "documents"
    found = PairedComparison(
        project=scored_run.project,
        run=scored_run.run,
        filters=scope.selection.filters,
        a=first,
        b=second,
        rows=paired.shared.rows,
        documents=paired.shared.documents,
        only=None if paired.tested == paired.shared else only,
        metric=metric,
        main_metric=scope.main_metric,
        outcome=paired.outcome(metric),
        verdict="",
        more_to_review=_more_to_review(paired, metric),
        differences=differences,
        classes=_moved_classes(describer, sampler, paired),
        warnings=scored_run.counts.warnings.for_result() + selection_warnings(warnings),
        covered=_covered(scored_run, scope.selection, paired),
    )
    if found.rows and (review := uneven_review(scored_run, scope.selection)):
        from labelscore.analysis.review.verdicts import estimated_comparison

        return estimated_comparison(review, scope, found)
    return found.model_copy(update={"verdict": verdict(found)})


def _covered(scored_run: ScoredRun, selection: Selection, paired: Paired) -> Covered:
    if paired.tested == paired.shared:
        return cover(scored_run, selection)
    unit = "row" if paired.tested.rows else "document"
    tested = [at for at in selection.matrices if scored_run.targets[at].unit == unit]
    why = f"The test is on the {unit}s alone."
    return cover(scored_run, selection, matrices=tested, why_matrices=why)


def _more_to_review(paired: Paired, metric: str) -> MoreToReview | None:
    """Estimate how many more items would decide, if the lead seen so far is the true one.

    Chance differences shrink with the root of the items. The test decides in a share `POWER` of
    projects once the lead is a fixed multiple of their spread.
    """
    outcome, lead = paired.outcome(metric), abs(paired.differences[metric] or 0)
    if not paired.tested.is_enough and any(paired.shared):
        documents, rows = (FEWEST_UNITS - units if units else 0 for units in paired.shared)
        return MoreToReview(rows=rows, documents=documents)
    if outcome != "not_distinguishable" or not lead:
        return None
    multiple = NormalDist().inv_cdf((1 + LEVEL) / 2) + NormalDist().inv_cdf(POWER)
    growth = (multiple * float(np.nanstd(paired.by_chance[metric])) / lead) ** 2
    if not growth <= _MOST_GROWTH:
        return None
    # A lead on very few items can be large against the spread and still not be enough.
    documents, rows = (round_up(units * max(growth - 1, 1)) for units in paired.tested)
    return MoreToReview(rows=rows, documents=documents)


def _moved_classes(describer: Describer, sampler: Sampler, paired: Paired) -> list[MovedClass]:
    counters = paired.counters
    if not isinstance(counters, ClassCounters) or not len(counters.is_class):
        return []
    classes = np.arange(len(counters.is_class))
    a, b = (counters.tallies(Resamples(table), classes) for table in paired.tables)
    a_f1, b_f1, support = a.f1().ravel(), b.f1().ravel(), a.support.ravel()
    gains = _clear_gains(paired, len(classes), tried=int((counters.is_class & (support > 0)).sum()))
    moved = []
    for code in np.flatnonzero(counters.is_class & (a_f1 != b_f1)).tolist():
        place = sampler.matrix_of[code]
        matrix = sampler.matrices[place]
        moved.append(
            MovedClass(
                **dict(describer.class_(matrix, code - int(sampler.first_classes[place]))),
                matrix=describer.matrices[matrix],
                support=int(support[code]),
                a_f1=a_f1[code],
                b_f1=b_f1[code],
                difference=a_f1[code] - b_f1[code],
                clearly_better="b" if gains[code] > 0 else "a" if gains[code] < 0 else None,
            )
        )
    return sorted(moved, key=lambda one: (-abs(one.difference), one.matrix.id, one.id or ""))


def _clear_gains(paired: Paired, classes: int, tried: int) -> Floats:
    """Count how many more of each class B found than A, or 0 where chance could explain it.

    This is McNemar's test by bucket, with Bonferroni's correction for the classes tried.
    """
    table = paired.b_minus_a
    class_, counter = np.divmod(table.counter, 3)
    gain = table.value * (counter == 0)
    gains, variances = (np.bincount(class_, values, classes) for values in (gain, gain**2))
    bar = NormalDist().inv_cdf(1 - (1 - LEVEL) / (2 * max(tried, 1)))
    return np.where(abs(gains) - 1 > bar * np.sqrt(variances), gains * paired.tested.is_enough, 0.0)
