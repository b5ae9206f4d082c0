"""A project's runs, and what changed in each, as a report."""

from collections.abc import Iterator

from labelscore.models.findings import RunChanges
from labelscore.report import wording
from labelscore.report.context import run_name
from labelscore.report.parts import Bullets, Report

_CHANGES_SHOWN = 10


def runs_report(project: str, runs: list[RunChanges]) -> Report:
    """A list of changes for each run, in the order given."""
    return Report(f"Runs of {project}", list(map(_run, runs)))


def _run(run: RunChanges) -> Bullets:
    phrases = wording.what_happened(run.changes) if run.changes else ["the earliest kept"]
    if len(phrases) > _CHANGES_SHOWN:
        phrases[_CHANGES_SHOWN:] = [f"and {len(phrases) - _CHANGES_SHOWN:,} more"]
    figures = f": {', '.join(_figures(run))}" if run.scores.total else ""
    return Bullets(run_name(run) + figures, phrases or ["no score changed"])


def _figures(run: RunChanges) -> Iterator[str]:
    before = run.changes.before if run.changes else None
    for metric in ("f1", "accuracy"):
        change = wording.change_in(metric, before, run.scores)
        figure = f"{wording.in_sentence(metric)} {wording.percent(getattr(run.scores, metric))}"
        yield figure if change is None else f"{figure} ({wording.points(change)})"
