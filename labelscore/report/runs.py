"""A project's runs, and what changed in each, as a report."""

from labelscore.errors import quote, quote_some
from labelscore.models.findings import (
    Changes,
    LabelerChange,
    OverallChange,
    QuestionChange,
    RunChanges,
)
from labelscore.models.metrics import METRICS
from labelscore.report.columns import metric_column
from labelscore.report.context import run_name
from labelscore.report.parts import Bullets, Paragraph, Part, Report, Table, TableColumn, Value
from labelscore.report.wording import (
    HEADLINE,
    counted,
    in_sentence,
    metric_title,
    on_pooled,
    percent,
    points,
)

_CHANGES_SHOWN = 10
# Each kind of label has some of these.
_METRICS_SHOWN = ("exact_match", *HEADLINE, "mae", "rmse", "spearman")
_NOT_COMPARABLE = (
    "No difference is given, since the two runs differ in their labelers or in the "
    "items that each had. Versions of a model can be compared on the items that both had."
)


def runs_report(project: str, runs: list[RunChanges]) -> Report:
    """Build a list of changes for each run, in the order given."""
    return Report(f"Runs of {project}", list(map(_run, runs)))


def change_parts(changes: Changes) -> list[Part]:
    """List what changed between two runs, and set their scores side by side."""
    return [
        Bullets("", what_happened(changes) or ["No labeler's main score changed."]),
        *(_scores_table(one, is_alone=len(changes.overall) == 1) for one in changes.overall),
        *(Paragraph(one, "note") for one in (changes.covered.sentences if changes.covered else [])),
    ]


def what_happened(changes: Changes) -> list[str]:
    """List a short phrase for each thing that changed. The list is empty if nothing did."""
    counts = [
        (changes.corrections_added, "correction", "made"),
        (changes.corrections_removed, "correction", "no longer applied"),
        (changes.documents_added, "document", "added"),
        (changes.documents_removed, "document", "removed"),
        (changes.reviewer_labels_changed, "reviewer label", "changed"),
    ]
    phrases = _side_that_changed(changes)
    phrases += [f"{counted(number, noun)} {verb}" for number, noun, verb in counts if number]
    phrases += [f"option {name.replace('_', ' ')} changed" for name in changes.options]
    selected = changes.covered.matrices if changes.covered else []
    on = on_pooled(selected, (one.question for one in changes.overall), " on ")
    for labeler in changes.labelers:
        scores = (getattr(one, labeler.metric, None) for one in (labeler.before, labeler.after))
        phrases.append(_labeler_phrase(changes, labeler.name + on, labeler, *scores))
    return phrases + [
        _labeler_phrase(changes, f"{one.name} on {quote(one.question)}", one, one.before, one.after)
        for one in changes.questions
    ]


def _side_that_changed(changes: Changes) -> list[str]:
    """Say so if the ground truth changed. A score that follows it is no news of a labeler."""
    if not changes.truth_changed:
        return []
    if not changes.labelers_changed:
        return ["the ground truth changed, and not the labelers"]
    every: list[LabelerChange | QuestionChange] = [*changes.labelers, *changes.questions]
    names = dict.fromkeys(one.name for one in every if one.id in changes.labelers_changed)
    return [f"the ground truth changed, and so did the labels of {quote_some(names)}"]


def difference(metric: str, before: float | None, after: float | None) -> str | None:
    """Format how far a score moved, in points for a share. Return None if a score is missing."""
    if before is None or after is None:
        return None
    return (
        points(after - before) if METRICS[metric].unit == "percent" else f"{after - before:+z.3f}"
    )


def _labeler_phrase(
    changes: Changes,
    who: str,
    change: LabelerChange | QuestionChange,
    before: float | None,
    after: float | None,
) -> str:
    score, show = in_sentence(change.metric), metric_column(change.metric).show
    has_other_labels = change.id in changes.labelers_changed
    if change.coverage_after is None:
        return f"{who} {'removed' if has_other_labels else 'is no longer scored'}"
    if change.coverage_before is None:
        return f"{who} {'added' if has_other_labels else 'is now scored'}, {score} {show(after)}"
    if not change.coverage_after:
        return (
            f"{who} now has none of these items (coverage {percent(change.coverage_before)} to 0%)"
        )
    phrase = f"{who}: {score} {show(before)} to {show(after)}"
    if change.coverage_before != change.coverage_after:
        coverage = f"{percent(change.coverage_before)} to {percent(change.coverage_after)}"
        phrase += f", but not on the same items (coverage {coverage})"
    elif change.other_items:
        phrase += ", but not on the same items"
    return phrase


def _scores_table(change: OverallChange, *, is_alone: bool) -> Table:
    """Set two runs' scores side by side, the main one first. Units differ, so cells are text."""
    titles = ["Score", "Before", "After"]
    if change.comparable:
        titles.append("Difference")
    rows: list[list[Value]] = []
    others = (one for one in _METRICS_SHOWN if hasattr(change.after, one))
    for metric in dict.fromkeys([change.main_metric, *others]):
        scores = [getattr(side, metric, None) for side in (change.before, change.after)]
        shown = map(metric_column(metric).show, scores)
        rows.append(
            [metric_title(metric, [change.main_metric]), *shown, difference(metric, *scores)]
        )
    rows.append(["Labels", change.before.total if change.before else 0, change.after.total, ""])
    key, title = "changes", "" if is_alone else "Single answers and spans"
    if change.question:
        key, title = f"changes_{change.question.id}", change.question.name
    return Table(
        key,
        title,
        [TableColumn(one.lower(), one, "text" if one == "Score" else "count") for one in titles],
        [row[: len(titles)] for row in rows],
        "" if change.comparable else _NOT_COMPARABLE,
    )


def _run(run: RunChanges) -> Bullets:
    phrases = what_happened(run.changes) if run.changes else ["the earliest kept"]
    if len(phrases) > _CHANGES_SHOWN:
        phrases[_CHANGES_SHOWN:] = [f"and {len(phrases) - _CHANGES_SHOWN:,} more"]
    metric, value, moved = run.main_score.metric, run.main_score.value, None
    # The main score is that of the first question, or pool of questions, that counted anything.
    overall = run.changes.overall if run.changes else []
    if run.main_score.interval:
        phrases.append("its score is an estimate, and the others count only the reviewed rows")
    elif main := next((one for one in overall if one.after.total), None):
        metric, value = main.main_metric, getattr(main.after, main.main_metric)
        moved = main.comparable and difference(metric, getattr(main.before, metric, None), value)
    title = run_name(run)
    if value is not None:
        title += f": {in_sentence(metric)} {metric_column(metric).show(value)}"
        title += f" ({moved})" if moved else ""
    return Bullets(title, phrases or ["no main score changed"])
