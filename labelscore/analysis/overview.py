"""A run's scores together with the analyses that every report of them includes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from labelscore.errors import InputError
from labelscore.models.results import Filters, Result
from labelscore.report.labelers import CROWD
from labelscore.report.parts import Bullets, Paragraph, Part, Section
from labelscore.report.scores import Overview
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sentences import Sentence


def overview(
    scored_run: ScoredRun,
    filters: Filters,
    *,
    by: Sequence[str] = (),
    intervals: bool = False,
    all_labelers: bool = False,
    only_result: bool = False,
) -> Overview:
    """Score a run, with intervals and a tested ranking if they are asked for.

    Ranking a crowd is slow, so it is done only if `all_labelers` are to be shown. JSON has no
    place for a ranking or for remarks, which `only_result` leaves out.
    """
    result = scored_result(scored_run, filters, by=by, intervals=intervals)
    if only_result:
        return Overview(result)
    ranking = None
    if intervals and result.matrices and (all_labelers or len(result.by_labeler) <= CROWD):
        from labelscore.analysis.verdicts.ranking import rank

        ranking = rank(scored_run, filters)
    return replace(
        with_run(result, scored_run), ranking=ranking, remarks=remarks(scored_run, filters)
    )


def with_run(result: Result, scored_run: ScoredRun) -> Overview:
    """Add to a result what its run knows without loading any label."""
    return Overview(
        result,
        metadata=[field.name for field in scored_run.metadata_fields],
        class_scores=partial(scored_run.class_scores, result.filters),
    )


def remarks(scored_run: ScoredRun, filters: Filters) -> list[Part]:
    """Find the weak slices and the people's agreement. With no reviewer there is only agreement."""
    if not scored_run.has_reviewer:
        return [Section("agreement", "Agreement", _agreement(scored_run, filters))]
    parts = _weak_slices(scored_run, filters) if scored_run.metadata_fields else []
    if sentences := _peoples_agreement(scored_run, filters):
        parts.append(Bullets("How well the people agree", sentences))
    return [Section("remarks", "", parts)] if parts else []


def _weak_slices(scored_run: ScoredRun, filters: Filters) -> list[Part]:
    from labelscore.analysis.slices import weak_slices, weak_slices_part

    try:
        weak = weak_slices(scored_run, filters).weak
    except InputError as error:
        # An analysis that nobody asked for must not stand in the way of the scores.
        return [Paragraph(Sentence("No slice was tested. ", str(error)), "note")]
    return [weak_slices_part(weak)] if weak else []


def _peoples_agreement(scored_run: ScoredRun, filters: Filters) -> list[str]:
    """Say how well the people agree with each other, if a selected labeler is a model."""
    counts, models = scored_run.counts, scored_run.models
    people = [id_ for id_ in counts.labelers if id_ not in models]
    selected = scored_run.selector.select(filters).filters.labeler or counts.labelers
    if len(people) < 2 or models.isdisjoint(selected):
        return []
    from labelscore.analysis.agreement.sentences import agreement_sentences

    return agreement_sentences(scored_run, filters, people)


def _agreement(scored_run: ScoredRun, filters: Filters) -> list[Part]:
    """Report the labelers' agreement, which stands where the scores would."""
    from labelscore.analysis.catalog.agreement import ANALYSIS

    try:
        found = ANALYSIS.run(scored_run, filters, ANALYSIS.parse({}))
    except InputError as error:
        return [Paragraph(Sentence("Agreement was not measured. ", str(error)), "note")]
    # The report of the scores has the run's own warnings already.
    told = scored_run.counts.warnings.for_result()
    new = [warning for warning in found.warnings if warning not in told]
    return list(ANALYSIS.report(found.model_copy(update={"warnings": new})).parts)


def scored_result(
    scored_run: ScoredRun, filters: Filters, *, by: Sequence[str] = (), intervals: bool = False
) -> Result:
    """Score a run under some filters, with slices and intervals if they are asked for."""
    if not intervals:
        return scored_run.result(filters, by=by)
    from labelscore.analysis.bootstrap.intervals import with_intervals

    return with_intervals(scored_run, filters, by)
