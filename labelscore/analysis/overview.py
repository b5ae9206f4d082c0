"""A run's scores together with the analyses that every report of them includes."""

from collections.abc import Sequence

from labelscore.errors import InputError, quote_some
from labelscore.models.agreement import QuestionAgreement
from labelscore.models.metrics import RANKED_BY
from labelscore.models.results import Filters, Result
from labelscore.report.parts import Bullets, Part
from labelscore.report.scores import Overview
from labelscore.report.wording import coefficient, percent
from labelscore.scoring.scored_run import ScoredRun

_CEILING = "That is about the ceiling for a model that is scored against the labels of one person."


def overview(
    scored_run: ScoredRun, filters: Filters, *, by: Sequence[str] = (), intervals: bool = False
) -> Overview:
    """The scores, with intervals and a tested ranking if they are asked for."""
    result = scored_result(scored_run, filters, by=by, intervals=intervals)
    ranking = None
    if intervals and result.matrices:
        from labelscore.analysis.ranking import rank

        ranking = rank(scored_run, filters, metric=RANKED_BY["matrices"])
    return Overview(result, ranking, remarks=remarks(scored_run, filters))


def remarks(scored_run: ScoredRun, filters: Filters) -> list[Part]:
    """What is worth saying beside the scores without being asked."""
    parts: list[Part] = []
    if scored_run.metadata_fields:
        from labelscore.analysis.slices import weak_slices, weak_slices_part

        if weak := weak_slices(scored_run, filters).weak:
            parts.append(weak_slices_part(weak))
    if ceilings := _ceilings(scored_run, filters):
        parts.append(Bullets("How well the people agree", ceilings))
    return parts


def _ceilings(scored_run: ScoredRun, filters: Filters) -> list[str]:
    """The people's agreement, if a selected labeler is known to be a model."""
    counts = scored_run.counts
    models = counts.models | counts.confident
    people = [id_ for id_ in counts.labelers if id_ not in models]
    selected = scored_run.selector.select(filters).filters.labeler or counts.labelers
    if len(people) < 2 or models.isdisjoint(selected):
        return []
    from labelscore.analysis.agreement import measure_agreement

    try:
        found = measure_agreement(
            scored_run, filters.model_copy(update={"labeler": people}), limit=0
        )
    except InputError as error:
        return [f"It was not measured. {error}"]
    who = quote_some(labeler.name for labeler in found.labelers)
    sentences = [
        f"{one.name}: {who} give each other's answer on {percent(_equal_answers(one))} of the rows "
        f"that they share (alpha {coefficient(one.alpha)})."
        for one in found.questions
        if one.pairs
    ]
    sentences += [
        f"{one.name}: {who} reach a micro F1 of {percent(one.f1)} against each other."
        for one in found.label_sets
        if one.f1 is not None
    ]
    return sentences and [*sentences, _CEILING]


def _equal_answers(question: QuestionAgreement) -> float:
    equal = sum(pair.agreement * pair.items for pair in question.pairs)
    return equal / sum(pair.items for pair in question.pairs)


def scored_result(
    scored_run: ScoredRun, filters: Filters, *, by: Sequence[str] = (), intervals: bool = False
) -> Result:
    """The result alone, for formats that have no place for the rest."""
    result = scored_run.result(filters, by=by)
    if not intervals:
        return result
    from labelscore.analysis.intervals import with_intervals

    return with_intervals(scored_run, filters).model_copy(update={"by_slice": result.by_slice})
