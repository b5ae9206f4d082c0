"""What is said of a run unasked: who leads, and whether it passes its gate."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from labelscore.analysis.gate import apply_gate, parse_thresholds
from labelscore.errors import InputError
from labelscore.models.findings import Gate, Shortfall
from labelscore.models.results import Filters, LabelerScores
from labelscore.report.wording import ranked
from labelscore.scoring.scored_run import ScoredRun
from schemas.events import Placing
from tasks.store.labels import Submission

_PLACINGS = 10


def ranking_of(by_labeler: Iterable[Mapping[str, Any]]) -> list[Placing]:
    """The best labelers of a run, best first. One with nothing counted has no place."""
    order = ranked(map(LabelerScores.model_validate, by_labeler), "supported_f1")
    return [
        Placing(id=labeler.id, name=labeler.name, rank=rank, score=labeler.scores.supported_f1)
        for rank, labeler in order[:_PLACINGS]
        if rank is not None
    ]


def gate_of(scored_run: ScoredRun, chosen: Mapping[str, Submission]) -> Gate | None:
    """The project's thresholds test every labeler, and an agent's own test only that agent."""
    tests = [(Filters(), scored_run.run.options.fail_under)]
    tests += [(Filters(labeler=[name]), each.options.fail_under) for name, each in chosen.items()]
    gates = [_gate(scored_run, filters, thresholds) for filters, thresholds in tests if thresholds]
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
        notes=list(dict.fromkeys(note for gate in gates for note in gate.notes)),
    )


def _gate(scored_run: ScoredRun, filters: Filters, texts: Sequence[str]) -> Gate:
    """A gate that cannot be applied, such as one on a class that is not there, has failed."""
    try:
        return apply_gate(scored_run, filters, parse_thresholds(texts))
    except InputError as error:
        why = Shortfall(labeler=None, metric=None, found=None, required=None, message=str(error))
        summary = "Gate failed, since it could not be applied."
        return Gate(passed=False, thresholds={}, shortfalls=[why], summary=summary)
