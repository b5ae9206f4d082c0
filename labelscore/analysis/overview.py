"""A run's scores together with the analyses that every report of them includes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from labelscore.analysis.remarks import LocalRun, Remarks, find_remarks
from labelscore.analysis.review.unreviewed import is_uneven, leading_estimates
from labelscore.models.findings import Ranking
from labelscore.models.remarks import Findings
from labelscore.models.results import Filters, Result
from labelscore.report.formats import scores_json
from labelscore.report.labelers import CROWD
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
    # The estimates of an uneven review have a ranking of their own.
    if not (result.intervals and result.matrices and is_short) or is_uneven(scored_run):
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


def remarks(scored_run: ScoredRun, filters: Filters) -> Remarks:
    """Give the remarks alone, for the page, which mostly shows the scores without waiting."""
    return find_remarks(LocalRun(scored_run, filters))


def scores_in_json(
    scored_run: ScoredRun, filters: Filters, *, by: Sequence[str] = (), intervals: bool = False
) -> bytes:
    """Write a result as JSON, with the estimates that lead it and with no other remark."""
    if intervals:
        result = (
            scored_result(scored_run, filters, by=by, intervals=True).model_dump_json().encode()
        )
    else:
        result = scored_run.result_json(filters, by=by)
    findings = Findings(estimates=leading_estimates(scored_run, filters))
    return scores_json(result, findings, None, None)


def scored_result(
    scored_run: ScoredRun, filters: Filters, *, by: Sequence[str] = (), intervals: bool = False
) -> Result:
    """Score a run under some filters, with slices and intervals if they are asked for."""
    if not intervals:
        return scored_run.result(filters, by=by)
    from labelscore.analysis.bootstrap.intervals import with_intervals

    return with_intervals(scored_run, filters, by)
