"""A run's scores together with the analyses that every report of them includes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from labelscore.analysis.remarks import LocalRun, find_remarks
from labelscore.models.findings import Ranking
from labelscore.models.results import Filters, Result
from labelscore.report.labelers import CROWD
from labelscore.report.parts import Part
from labelscore.report.scores import Overview
from labelscore.scoring.scored_run import ScoredRun


def overview(
    scored_run: ScoredRun,
    filters: Filters,
    *,
    by: Sequence[str] = (),
    intervals: bool = False,
    all_labelers: bool = False,
) -> Overview:
    """Score a run, with intervals and a tested ranking if they are asked for."""
    result = scored_result(scored_run, filters, by=by, intervals=intervals)
    ranking = ranking_for(result, scored_run, all_labelers=all_labelers)
    return replace(with_remarks(result, scored_run), ranking=ranking)


def ranking_for(
    result: Result, scored_run: ScoredRun, *, all_labelers: bool = False
) -> Ranking | None:
    """Test the order of the labelers, if the result has intervals.

    Ranking a crowd is slow, so it is done only if `all_labelers` are to be shown.
    """
    is_short = all_labelers or len(result.by_labeler) <= CROWD
    if not (result.intervals and result.matrices and is_short):
        return None
    from labelscore.analysis.verdicts.ranking import rank

    return rank(scored_run, result.filters)


def with_remarks(result: Result, scored_run: ScoredRun) -> Overview:
    """Add to a result what `with_run` does, and the remarks, which may load the labels."""
    parts, findings = find_remarks(LocalRun(scored_run, result.filters))
    return replace(with_run(result, scored_run), remarks=parts, findings=findings)


def with_run(result: Result, scored_run: ScoredRun) -> Overview:
    """Add to a result what its run knows without loading any label."""
    return Overview(
        result,
        metadata=[field.name for field in scored_run.metadata_fields],
        class_scores=partial(scored_run.class_scores, result.filters),
    )


def remarks(scored_run: ScoredRun, filters: Filters) -> list[Part]:
    """Give the remarks alone, for the page, which shows the scores without waiting for them."""
    return find_remarks(LocalRun(scored_run, filters)).parts


def scored_result(
    scored_run: ScoredRun, filters: Filters, *, by: Sequence[str] = (), intervals: bool = False
) -> Result:
    """Score a run under some filters, with slices and intervals if they are asked for."""
    if not intervals:
        return scored_run.result(filters, by=by)
    from labelscore.analysis.bootstrap.intervals import with_intervals

    return with_intervals(scored_run, filters, by)
