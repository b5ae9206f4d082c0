"""Running the demo: the real queue, worker and store, in a folder that is removed afterwards."""

import os

from rich.rule import Rule

from labelscore.analysis.overview import overview
from labelscore.environment import PREFIX
from labelscore.errors import OutageError
from labelscore.models.results import Filters
from labelscore.report.scores import score_report
from labelscore.report.text import draw
from labelscore.temporary import TemporaryFolder
from schemas.jobs import JobState
from schemas.settings import Settings
from tasks.store.store import Store
from worker import samples
from worker.demo import files, next_steps
from worker.queue.broker import connect
from worker.queue.producer import send
from worker.queue.waiting import wait_for_job
from worker.supervisor.supervisor import running
from worker.terminal.console import show

_PATIENCE_SECONDS = 120
# For each type of event in the demo, the state that its job should reach and what that shows.
_OUTCOMES: dict[str, tuple[JobState, str]] = {
    "agent.finished": ("waiting", "the project is not completed yet"),
    "project.completed": ("done", "scored"),
}


def run_demo(port: int | None) -> None:
    """Score the sample projects and print their reports. With a port, serve them until Ctrl-C."""
    _forget_settings()
    with TemporaryFolder() as folder:
        # A migration locks the home folder, so it cannot be the temporary one, which is locked.
        home = folder / "home"
        home.mkdir()
        files.save(home)
        settings = Settings(home=home, source_root=home, log_format="text", log_level="warning")
        show("Starting a broker, a Celery worker and a SQLite store in a temporary folder.")
        with running(settings, concurrency=1, port=port) as supervisor:
            with Store.open(settings) as store:
                _send_events(settings, store)
                for project in ("tickets", "news", "reviews"):
                    report = score_report(overview(store.runs.load(project), Filters()))
                    show("", Rule(style="dim"), *draw(report))
            show("", Rule(style="dim"), "These texts, labels and labelers are all generated.", "")
            if port:
                show(f"The page is at http://127.0.0.1:{port}. Ctrl-C stops it and drops its data.")
                supervisor.wait()
                return
    next_steps.after_the_demo()


def _forget_settings() -> None:
    """The demo must not touch the user's database, queue, platform or Sentry."""
    for name in list(os.environ):
        if name.upper().startswith((PREFIX, "SENTRY_")):
            del os.environ[name]


def _send_events(settings: Settings, store: Store) -> None:
    show("", "Sending events through the queue:")
    with connect(settings) as redis:
        for event in samples.EVENTS:
            send(redis, event)
            job = wait_for_job(store, event, _PATIENCE_SECONDS)
            expected, meaning = _OUTCOMES[event.type]
            if job.state != expected:
                raise OutageError(f"The demo's job {job.id} is {job.state}. {job.error or ''}")
            show(f"  {event.type:<18} {event.project_id:<8} job {job.id} {job.state}: {meaning}")
