"""How sure is it? A seeded bootstrap interval for each score."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from labelscore.analysis.bootstrap.buckets import Buckets
from labelscore.analysis.bootstrap.counters import ClassCounters, Counters, counters_for, tabulate
from labelscore.analysis.bootstrap.resampling import (
    BucketTable,
    Resamples,
    add_table,
    merged,
    percentile_intervals,
)
from labelscore.analysis.bootstrap.samples import FEWEST_UNITS, Sample, Sampler, Units
from labelscore.analysis.covered import selection_warnings
from labelscore.analysis.scopes import Scope, scopes_of
from labelscore.labels.arrays import Ints, sum_by_key
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.findings import AnyScores
from labelscore.models.results import Filters, Intervals, Result
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.scores import ratio

_FEW = 5
# The labels are read twice. Up to this many are kept in between, in about ten bytes each.
_MOST_LABELS_KEPT = 1_000_000

TOO_LITTLE_DATA = WarningKind(
    "too_little_data",
    f"Too little data for intervals, which need {FEWEST_UNITS} rows for questions and "
    f"{FEWEST_UNITS} documents for label sets. If only one of the two is short, filter it out. "
    "Without an interval: {examples}.",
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


def with_intervals(
    scored_run: ScoredRun, filters: Filters | None = None, by: Sequence[str] = ()
) -> Result:
    """Score the selection, and add 95% intervals for the whole and for each labeler."""
    result = scored_run.result(filters, by=by)
    warnings = Warnings()
    for scope in scopes_of(scored_run, scored_run.selector.select(result.filters)):
        added = _intervals_of(scored_run, scope, result, warnings)
        if scope.id is not None:
            questions = [
                one.model_copy(update=added) if one.id == scope.id else one
                for one in getattr(result, scope.section)
            ]
            added = {scope.section: questions}
        result = result.model_copy(update=added)
    return result.model_copy(update={"warnings": result.warnings + selection_warnings(warnings)})


def _intervals_of(
    scored_run: ScoredRun, scope: Scope, result: Result, warnings: Warnings
) -> dict[str, Any]:
    """Compute the fields `intervals` and `by_labeler` of a scope's part of the result."""
    sampler, whole = Sampler(scored_run, scope.selection), scope.find_in(result)
    counters = counters_for(sampler)
    kept = list(sampler.blocks()) if whole.scores.total <= _MOST_LABELS_KEPT else None
    buckets = Buckets(sampler, kept or sampler.blocks())
    table, units = _tabulate(sampler, counters, buckets, kept or sampler.blocks())

    def intervals(name: str, scores: AnyScores, own: BucketTable, own_units: Units) -> Intervals:
        if not own_units.is_enough:
            warnings.add(TOO_LITTLE_DATA, examples=[name])
            return dict.fromkeys(scope.metrics)
        # Ratings on a fine scale are hardly ever just right, and need not be.
        right = scores.correct if scope.section == "matrices" else _FEW
        if min(right, scores.total - scores.correct) < _FEW:
            warnings.add(FEW_ERRORS, examples=[name])
        draws = buckets.draws()[:, : counters.resamples_for(own)]
        resampled = counters.score(Resamples(weighted=own, weights=draws), scope.metrics)
        return percentile_intervals(dict(scores), resampled)

    by_labeler = []
    for labeler in scope.labelers_in(result):
        code = scored_run.selector.labelers.require(labeler.id)
        own = table.between(code * counters.bound, (code + 1) * counters.bound - 1)
        own = own._replace(counter=own.counter % counters.bound)
        found = intervals(labeler.name, labeler.scores, own, Units(*units[code].tolist()))
        by_labeler.append(labeler.model_copy(update={"intervals": found}))
    pooled = BucketTable.add_up(table.counter % counters.bound, table.bucket, table.value)
    if buckets.units.is_enough:
        warn_of_rare_classes(
            sampler, pooled, ratio(units.sum(axis=0), np.array(buckets.units)), warnings
        )
    if len(by_labeler) == 1:
        return {"intervals": by_labeler[0].intervals, "by_labeler": by_labeler}
    return {
        "intervals": intervals(_WHOLE, whole.scores, pooled, buckets.units),
        "by_labeler": by_labeler,
    }


def _tabulate(
    sampler: Sampler, counters: Counters, buckets: Buckets, blocks: Iterable[Sample]
) -> tuple[BucketTable, Ints]:
    """Add up the blocks by labeler, and count each labeler's documents and rows."""
    tables: list[BucketTable] = []
    units = np.zeros((len(sampler.counts.labelers), 2), np.int64)
    for block, bucket in buckets.assign(blocks):
        keys = block.unit.astype(np.int64) * len(units) + block.labeler
        unit, labeler = np.divmod(sum_by_key(keys, int(keys.max(initial=0)) + 1)[0], len(units))
        np.add.at(units, (labeler, (unit >= sampler.first_row).astype(np.int64)), 1)
        add_table(tables, tabulate(counters, block._replace(unit=bucket), by_labeler=True))
    return merged(tables), units


def warn_of_rare_classes(
    sampler: Sampler, table: BucketTable, labelers: Iterable[float], warnings: Warnings
) -> None:
    """Warn of classes with few examples. `labelers` had each document, and each row, on average."""
    counters = counters_for(sampler)
    if not isinstance(counters, ClassCounters):
        return
    _, support, predicted = table.totals(np.arange(counters.bound)).reshape(-1, 3).T
    by_unit = dict(zip(("document", "row"), labelers, strict=True))
    # Support counts a reviewer's label once for each labeler who had its unit.
    repeats = np.array([by_unit[target.unit] for target in sampler.targets])[sampler.matrix_of]
    examples = np.where(support > 0, ratio(support, repeats), predicted)
    used = counters.is_class & (examples > 0)
    warnings.add(RARE_CLASSES, int((examples[used] < _FEW).sum()), out_of=int(used.sum()))
