"""The main score, ranking and gate that are stored and announced with every run."""

from collections.abc import Mapping
from typing import Any

from labelscore.analysis.verdicts.gate import gate_of_options
from labelscore.errors import InputError, quote
from labelscore.models.estimates import Estimates
from labelscore.models.findings import SCORE_MODELS, Gate, Shortfall
from labelscore.models.metrics import Section
from labelscore.models.options import Options
from labelscore.models.results import (
    AnyLabeler,
    Filters,
    LabelerScores,
    MultiAnswerLabeler,
    RatingLabeler,
)
from labelscore.report.labelers import shares_little
from labelscore.report.wording import ranked, shown_metric
from labelscore.scoring.scored_run import ScoredRun
from schemas.events import MainScore, Placing
from tasks.store.new_runs import Highlights
from tasks.store.tables import QUESTION_SECTIONS

_PLACINGS = 10
_LABELER_MODELS: dict[Section, type[AnyLabeler]] = {
    "matrices": LabelerScores,
    "multi_answer": MultiAnswerLabeler,
    "ratings": RatingLabeler,
}


def highlights_of(summary: Mapping[str, Any], estimates: Estimates | None = None) -> Highlights:
    """Pick the main score and the ten best labelers. One with nothing counted is unranked."""
    section, part = _main_part(summary)
    ranked_by = part["main_metric"]
    metric = shown_metric(ranked_by, [SCORE_MODELS[section](**part["scores"])])
    main_score = MainScore(
        metric=metric,
        value=part["scores"][metric],
        total=part["scores"]["total"],
        question=part.get("name"),
    )
    if estimates:
        return _estimated(main_score, estimates)
    model = _LABELER_MODELS[section]
    labelers: list[AnyLabeler] = [model.model_validate(one) for one in part["by_labeler"]]
    order = ranked(labelers, ranked_by)
    ranking = [
        Placing(
            id=one.id,
            name=one.name,
            rank=rank,
            score=getattr(one.scores, ranked_by),
            comparable=len(labelers) == 1 or not shares_little(one),
        )
        for rank, one in order[:_PLACINGS]
        if rank is not None
    ]
    return Highlights(main_score, ranked_by, ranking)


def _estimated(of_reviewed: MainScore, estimates: Estimates) -> Highlights:
    """The highlights of a run whose reviewed rows are not like the rest."""
    main, is_same = estimates.main, estimates.main_metric.endswith(of_reviewed.metric)
    metric = of_reviewed.metric if is_same else estimates.main_metric
    estimated = {"metric": metric, "value": main.value, "interval": (main.low, main.high)}
    ranking = [
        Placing(id=one.id, name=one.name, rank=one.rank, score=one.main.value)
        for one in estimates.labelers[:_PLACINGS]
        if one.rank
    ]
    return Highlights(of_reviewed.model_copy(update=estimated), estimates.main_metric, ranking)


def _main_part(summary: Mapping[str, Any]) -> tuple[Section, Mapping[str, Any]]:
    """The pooled matrices if they counted anything, and else the first question that did."""
    parts: list[tuple[Section, Mapping[str, Any]]] = [("matrices", summary)]
    parts += [(section, question) for section in QUESTION_SECTIONS for question in summary[section]]
    return next(((section, part) for section, part in parts if part["scores"]["total"]), parts[0])


def gate_of(scored_run: ScoredRun, agents: Mapping[str, Options]) -> Gate | None:
    """Apply the project's gate to every labeler, and an agent's own to that agent."""
    project = scored_run.run.options
    gates = [_gate(scored_run, Filters(), project)] if _has_gate(project) else []
    for name, options in agents.items():
        if _has_gate(options):
            own = _gate(scored_run, Filters(labeler=[name]), options)
            if scored_run.selector.labelers.find(name) is None:
                advice = f"To drop this gate, report the agent {quote(name)} again without one."
                own = own.model_copy(update={"notes": [advice]})
            elif _has_gate(project):
                # Otherwise the summary could seem to say both of one labeler.
                summary = f"{own.summary.removesuffix('.')}, by its own thresholds."
                own = own.model_copy(update={"summary": summary})
            gates.append(own)
    if len(gates) < 2:
        return gates[0] if gates else None
    # A gate that failed leads, so that the summary does not open with one that passed.
    gates.sort(key=lambda gate: gate.passed)
    return Gate(
        passed=gates[0].passed,
        thresholds={name: value for gate in gates[::-1] for name, value in gate.thresholds.items()},
        shortfalls=[shortfall for gate in gates for shortfall in gate.shortfalls],
        tested=list(dict.fromkeys(labeler for gate in gates for labeler in gate.tested)),
        summary=" ".join(gate.summary for gate in gates if gate.passed == gates[0].passed),
        baselines=[test for gate in gates for test in gate.baselines],
        regressions=list(dict.fromkeys(line for gate in gates for line in gate.regressions)),
        notes=list(dict.fromkeys(note for gate in gates for note in gate.notes)),
    )


def _has_gate(options: Options) -> bool:
    return bool(options.fail_under or options.no_worse_than)


def _gate(scored_run: ScoredRun, filters: Filters, options: Options) -> Gate:
    """Apply a gate. If that cannot be done, as for an unknown class or labeler, it fails."""
    try:
        return gate_of_options(scored_run, filters, options)
    except InputError as error:
        why = Shortfall(labeler=None, metric=None, found=None, required=None, message=str(error))
        summary = "Gate failed, since it could not be applied."
        return Gate(passed=False, thresholds={}, shortfalls=[why], summary=summary)
