"""A run's scores together with the analyses that every report of them includes."""

from collections.abc import Sequence

from labelscore.models.results import Filters, Result
from labelscore.report.parts import Part
from labelscore.report.scores import Overview
from labelscore.scoring.scored_run import ScoredRun


def overview(
    scored_run: ScoredRun, filters: Filters, *, by: Sequence[str] = (), intervals: bool = False
) -> Overview:
    """The scores, with intervals and a tested ranking if they are asked for."""
    result = scored_result(scored_run, filters, by=by, intervals=intervals)
    ranking = None
    if intervals:
        from labelscore.analysis.ranking import rank

        ranking = rank(scored_run, filters)
    return Overview(result, ranking, remarks=remarks(scored_run, filters))


def remarks(scored_run: ScoredRun, filters: Filters) -> list[Part]:
    """What is worth saying beside the scores without being asked."""
    return []


def scored_result(
    scored_run: ScoredRun, filters: Filters, *, by: Sequence[str] = (), intervals: bool = False
) -> Result:
    """The result alone, for formats that have no place for the rest."""
    result = scored_run.result(filters, by=by)
    if not intervals:
        return result
    from labelscore.analysis.intervals import with_intervals

    return with_intervals(scored_run, filters).model_copy(update={"by_slice": result.by_slice})
