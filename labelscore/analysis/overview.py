"""A run's scores together with the analyses that every report of them includes."""

from collections.abc import Sequence

from labelscore.errors import InputError
from labelscore.models.metrics import RANKED_BY
from labelscore.models.results import Filters, Result
from labelscore.report.labelers import CROWD
from labelscore.report.parts import Bullets, Paragraph, Part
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
    """The scores, with intervals and a tested ranking if they are asked for.

    Ranking a crowd is slow, so it is done only if `all_labelers` are to be shown.
    """
    result = scored_result(scored_run, filters, by=by, intervals=intervals)
    ranking = None
    if intervals and result.matrices and (all_labelers or len(result.by_labeler) <= CROWD):
        from labelscore.analysis.verdicts.ranking import rank

        ranking = rank(scored_run, filters, metric=RANKED_BY["matrices"])
    added = remarks if scored_run.has_reviewer else _agreement
    return Overview(result, ranking, remarks=added(scored_run, filters))


def remarks(scored_run: ScoredRun, filters: Filters) -> list[Part]:
    """What is worth saying beside the scores without being asked."""
    parts: list[Part] = []
    if scored_run.metadata_fields:
        from labelscore.analysis.slices import weak_slices, weak_slices_part

        if weak := weak_slices(scored_run, filters).weak:
            parts.append(weak_slices_part(weak))
    if sentences := _peoples_agreement(scored_run, filters):
        parts.append(Bullets("How well the people agree", sentences))
    return parts


def _peoples_agreement(scored_run: ScoredRun, filters: Filters) -> list[str]:
    """How well the people agree, if a selected labeler is a model."""
    counts, models = scored_run.counts, scored_run.models
    people = [id_ for id_ in counts.labelers if id_ not in models]
    selected = scored_run.selector.select(filters).filters.labeler or counts.labelers
    if len(people) < 2 or models.isdisjoint(selected):
        return []
    from labelscore.analysis.agreement.sentences import agreement_sentences

    return agreement_sentences(scored_run, filters, people)


def _agreement(scored_run: ScoredRun, filters: Filters) -> list[Part]:
    """With no reviewer, agreement stands where the scores would."""
    from labelscore.analysis.catalog.agreement import ANALYSIS

    try:
        found = ANALYSIS.run(scored_run, filters, ANALYSIS.parse({}))
    except InputError as error:
        return [Paragraph(f"Agreement was not measured. {error}", "note")]
    # The report of the scores has the run's own warnings already.
    told = scored_run.counts.warnings.for_result()
    new = [warning for warning in found.warnings if warning not in told]
    return list(ANALYSIS.report(found.model_copy(update={"warnings": new})).parts)


def scored_result(
    scored_run: ScoredRun, filters: Filters, *, by: Sequence[str] = (), intervals: bool = False
) -> Result:
    """The result alone, for formats that have no place for the rest."""
    result = scored_run.result(filters, by=by)
    if not intervals:
        return result
    from labelscore.analysis.bootstrap.intervals import with_intervals

    return with_intervals(scored_run, filters).model_copy(update={"by_slice": result.by_slice})
