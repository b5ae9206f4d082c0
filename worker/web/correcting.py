"""Making, withdrawing and downloading corrections, for the API and the page.

These functions block. Each change is one job, which makes one new run.
"""

from collections.abc import Sequence

from fastapi import Request
from pydantic_core import to_json

from labelscore.errors import InputError
from labelscore.models.corrections import Correction, Lines, as_records, numbered
from labelscore.scoring.corrections.resolving import Resolver
from schemas.jobs import Job
from tasks.store.store import Store
from tasks.store.text_ids import kept_id
from worker.web import actions
from worker.web.correction_table import corrections_report
from worker.web.downloads import Download, DownloadFormat, project_stem, report_file


def save_decisions(request: Request, project_id: str, corrections: Sequence[Correction]) -> Job:
    """Check corrections against the project's current run, and queue the job that saves them.

    Raises:
        InputError: One does not fit the project, or another. Nothing is saved.
    """
    store: Store = request.app.state.store
    run = store.runs.load(project_id)
    if not corrections:
        raise InputError("There is no decision to save.")
    options, earlier = run.run.options, {one.key for one in run.counts.reading.corrections}
    resolver = Resolver(run.counts, run.targets, options, run.load_block, kept_id)
    resolver.resolve(Lines("The decisions", numbered(corrections)), earlier)
    # An event is kept as long as its job, and an id may be text that must not be stored.
    upload = store.uploads.add("decisions.json", [to_json(as_records(corrections))])
    return save_file(request, project_id, upload.source)


def save_file(request: Request, project_id: str, address: str) -> Job:
    """Queue the job that saves a file's corrections. A bad file ends it dead, with the line."""
    return _submit(request, project_id, corrections=address)


def withdraw(request: Request, project_id: str, numbers: Sequence[int] | None) -> Job:
    """Queue the job that withdraws the corrections with these numbers, or else all of them."""
    store: Store = request.app.state.store
    store.projects.get(project_id)
    store.corrections.require(project_id, numbers or ())
    return _submit(request, project_id, withdraw="all" if numbers is None else numbers)


def download(store: Store, project_id: str, format: DownloadFormat) -> Download:
    """Write the corrections that are applied as a table, to be carried back to a labeling tool."""
    applied = [one for one in store.corrections.page(project_id)[::-1] if one.state == "applied"]
    stem = f"{project_stem(project_id)}-corrections"
    return report_file(format, stem, corrections_report(project_id, applied), applied)


def _submit(request: Request, project_id: str, **fields: object) -> Job:
    # This raises for a project that is unknown or has no result, which an event would create.
    request.app.state.store.projects.current_run(project_id)
    event = {"type": "project.corrected", "project_id": project_id, **fields}
    return actions.submit(request, to_json(event))
