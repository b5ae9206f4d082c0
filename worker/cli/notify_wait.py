"""`notify --wait`: what it says while it waits, and how it ends."""

import sys
import time

import typer
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from labelscore.client import Job
from labelscore.errors import printable, quote
from labelscore.models.results import Filters
from labelscore.report.text.console import safe_console
from schemas.events import Event, JobChoice, ProjectReopened
from worker.cli.notify_channels import Channel
from worker.cli.report_flags import ReportFlags
from worker.terminal.output import write_output
from worker.terminal.questions import choice_lines

# A worker that is just starting has not been heard of yet.
_PATIENCE_SECONDS = 2


def send_and_wait(
    channel: Channel,
    event: Event,
    timeout: float,
    filters: Filters,
    report: ReportFlags,
    *,
    is_remote: bool,
) -> None:
    """Send an event, wait for its job, and print its scores or why there are none."""
    with _Watch() as watch:
        job = channel.send_and_follow(event, timeout, watch.show)
    if isinstance(event, ProjectReopened) and job.state == "done":
        _say(f"Job {job.id}: {job.note or f'Project {quote(job.project_id)} is reopened.'}")
        _print_job(job, report)
    elif choices := [JobChoice(**each) for each in job.model_dump().get("choices", [])]:
        _say(f"Error: Job {job.id} has a question. {job.error}")
        print(*choice_lines(job.id, choices, is_remote=is_remote), sep="\n", file=sys.stderr)
        _print_job(job, report)
        raise typer.Exit(1)
    elif job.why_unscored is None:
        if job.note:
            _say(f"Job {job.id}: {job.note}")
        channel.write_run(job, filters, report)
    elif job.state == "waiting":
        _say(job.why_unscored)
        _print_job(job, report)
        # With no scores yet, no gate is passed.
        raise typer.Exit(1 if report.gate_options else 0)
    else:
        _say(f"Error: {job.why_unscored}")
        raise typer.Exit(1)


class _Watch(Progress):
    """A job's progress bar. What holds the job up is printed even where no bar is drawn."""

    def __init__(self) -> None:
        console = safe_console(sys.stderr)
        columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
        super().__init__(*columns, console=console, transient=True, disable=not sys.stderr.isatty())
        self._bar = self.add_task("sent", total=None)
        self._patient_until = time.monotonic() + _PATIENCE_SECONDS
        self._said: set[str] = set()

    def show(self, job: Job | None, has_no_worker: bool) -> None:
        if job:
            total = None if job.progress is None else 1
            self.update(self._bar, description=job.state, completed=job.progress, total=total)
            if job.error:
                self._say_once(f"Job {job.id} will be tried again. {job.error}")
        if has_no_worker and time.monotonic() > self._patient_until:
            self._say_once(
                "No worker is alive on this database. The event is kept; "
                "start `labelscore worker` to have it scored."
            )

    def _say_once(self, words: str) -> None:
        if words not in self._said:
            self._said.add(words)
            _say(words)


def _print_job(job: Job, report: ReportFlags) -> None:
    """With no scores to print, a program that asked for JSON gets the job."""
    if report.format == "json":
        write_output(f"{job.model_dump_json()}\n".encode())


def _say(words: str) -> None:
    print(printable(words.strip()), file=sys.stderr)
