"""Asking Datasaur for completed projects, for teams that have no webhook.

Polling keeps no state. Each completion has one event id, which the ledger accepts once, so any
number of workers may poll, and the webhook may report the same completion.
"""

from datetime import UTC, datetime, timedelta

from pydantic import ValidationError

from labelscore.errors import InputError
from labelscore.models.contract import explain
from labelscore.sources.remote.settings import RemoteSettings
from schemas.events import ProjectCompleted
from schemas.settings import Settings
from tasks.store.store import Store
from worker.queue.producer import submit


def interval_seconds() -> float | None:
    """The time between polls, or None if polling is off."""
    remote = RemoteSettings()
    return remote.datasaur_poll_seconds if remote.datasaur_team_id else None


def poll(settings: Settings, store: Store) -> None:
    """Submit an event for each project that the team has completed lately."""
    # Imported here, so that a worker that does not poll does not import httpx.
    from labelscore.sources.remote.datasaur_api import connect

    remote = RemoteSettings()
    if not remote.datasaur_team_id:
        return
    since = datetime.now(UTC) - timedelta(days=remote.datasaur_poll_days)
    with connect(remote) as api:
        for project in api.completed_projects(remote.datasaur_team_id):
            if (completed_at := project.completed_at) >= since:
                submit(settings, store, completion(project.id, completed_at).to_bytes())


def completion(project_id: str, completed_at: datetime) -> ProjectCompleted:
    """The event for one completion of a Datasaur project."""
    try:
        return ProjectCompleted(
            id=f"datasaur:{project_id}:{completed_at.timestamp():.3f}",
            project_id=project_id,
            source=f"datasaur://{project_id}",
            occurred_at=completed_at,
        )
    except ValidationError as error:
        raise InputError(f"Datasaur's completion is not valid: {explain(error)}.") from None
