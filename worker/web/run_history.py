"""A project's runs as a file, with what changed in one of them."""

from collections.abc import Sequence

from labelscore.analysis.changes import changes_between
from labelscore.models.metrics import METRICS
from labelscore.models.results import Filters
from labelscore.report import context, wording
from labelscore.report.parts import Bullets, Column, Part, Report, Table, Value
from labelscore.scoring.scored_run import ScoredRun
from schemas.jobs import RunSummary
from worker.web.downloads import Download, DownloadFormat, file_stem, report_file

_COLUMNS = [
    Column("number", "Run", "count"),
    Column("occurred_at", "Date"),
    *(Column(metric, METRICS[metric].title, "percent") for metric in wording.HEADLINE),
    Column("total", "Labels", "count"),
    Column("main_score", "Main score"),
    Column("gate", "Gate"),
    Column("versions", "Versions"),
    Column("run_id", "Id", "count"),
]


def download_runs(
    scored_run: ScoredRun,
    before: ScoredRun | None,
    filters: Filters,
    runs: Sequence[RunSummary],
    format: DownloadFormat,
) -> Download:
    """List `runs`, and say what changed from `before` to `scored_run` under the filters."""
    rows = list(map(_row, runs))
    parts: list[Part] = [Table("runs", "Runs", _COLUMNS, rows, "These scores are of whole runs.")]
    changes = changes_between(before, scored_run, filters) if before else None
    if changes:
        result = scored_run.result(filters)
        about = context.conditions(result.run, result.filters, context.filter_names(result))
        phrases = wording.what_happened(changes) or ["No labeler's scores changed."]
        parts.append(Bullets("What changed since the run before", [*about, *phrases]))
    report = Report(f"Runs: {context.title(scored_run.project)}", parts)
    stem = file_stem(scored_run.project.id, scored_run.run.id, filters)
    return report_file(format, f"{stem}-runs", report, {"runs": runs, "changes": changes})


def _row(run: RunSummary) -> list[Value]:
    return [
        run.number,
        (run.occurred_at or run.created_at).isoformat(timespec="seconds"),
        *(getattr(run.scores, metric) for metric in wording.HEADLINE),
        run.main_score.total,
        run.main_score.text,
        None if run.gate is None else "passed" if run.gate.passed else "failed",
        ", ".join(f"{model}@{version}" for model, version in run.versions.items()),
        run.id,
    ]
