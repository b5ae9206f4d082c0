"""A project's runs as a file, with what changed in one of them."""

from collections.abc import Sequence

from labelscore.analysis.changes import changes_between
from labelscore.analysis.definition import conditions_of
from labelscore.models.results import Filters
from labelscore.report import context
from labelscore.report.columns import LABELS, metric_column
from labelscore.report.parts import Bullets, Part, Report, Table, TableColumn, Value
from labelscore.report.runs import change_parts
from labelscore.report.wording import HEADLINE
from labelscore.scoring.scored_run import ScoredRun
from schemas.jobs import RunSummary
from worker.web.downloads import Download, DownloadFormat, file_stem, report_file


def download_runs(
    scored_run: ScoredRun,
    before: ScoredRun | None,
    filters: Filters,
    runs: Sequence[RunSummary],
    format: DownloadFormat,
) -> Download:
    """List `runs`, and say what changed from `before` to `scored_run` under the filters."""
    parts: list[Part] = [_runs_table(runs)]
    changes = changes_between(before, scored_run, filters) if before else None
    if changes:
        about = conditions_of(scored_run, filters)
        parts += [Bullets("What changed since the run before", about), *change_parts(changes)]
    report = Report(f"Runs: {context.title(scored_run.project)}", parts, main="runs")
    stem = file_stem(scored_run, filters)
    return report_file(format, f"{stem}-runs", report, {"runs": runs, "changes": changes})


def _runs_table(runs: Sequence[RunSummary]) -> Table:
    # A project of ratings has none of the four scores of a confusion matrix.
    metrics = HEADLINE if any(run.scores.total for run in runs) else ()
    main_metrics = {run.main_score.metric for run in runs}
    columns = [
        TableColumn("number", "Run", "count"),
        TableColumn("occurred_at", "Date"),
        *(metric_column(metric, main_metrics) for metric in metrics),
        LABELS,
        TableColumn("main_score", "Main score"),
        TableColumn("gate", "Gate"),
        TableColumn("versions", "Versions"),
        TableColumn("run_id", "Id", "count"),
    ]
    rows: list[list[Value]] = [
        [
            run.number,
            (run.occurred_at or run.created_at).isoformat(timespec="seconds"),
            # Beside an estimate, the scores of the reviewed rows alone would mislead.
            *(None if run.main_score.interval else getattr(run.scores, one) for one in metrics),
            run.main_score.total,
            run.main_score.text,
            None if run.gate is None else "passed" if run.gate.passed else "failed",
            ", ".join(f"{model}@{version}" for model, version in run.versions.items()),
            run.id,
        ]
        for run in runs
    ]
    return Table("runs", "Runs", columns, rows, "These scores are of whole runs, without filters.")
