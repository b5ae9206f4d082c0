"""The state of a job or a project as pages show it, which takes outages into account.

The store does not know that Redis is down, so it may call a job queued that cannot start.
"""

from schemas.jobs import Job, ProjectStatus
from worker.monitoring.status import ServiceStatus


def job_state(job: Job, service: ServiceStatus) -> str:
    """Return the job's state, or `stalled` if it is queued or running and yet cannot move."""
    return "stalled" if job.stalled or _is_held_up(job.state, service) else job.state


def project_status(status: ProjectStatus, service: ServiceStatus) -> ProjectStatus:
    """Return the project's status, changed to `stalled` if an outage holds up its job."""
    if not _is_held_up(status.state, service):
        return status
    labels = "Newer labels" if status.has_scores else "Its labels"
    message = f"{labels} are kept, and will be scored once the service can work again."
    if status.reopened:
        message += " The project was reopened, so its scores are of an earlier completion."
    return status.model_copy(update={"state": "stalled", "title": "On hold", "message": message})


def _is_held_up(state: str, service: ServiceStatus) -> bool:
    return not {"queued": service.starts_jobs, "running": service.runs_jobs}.get(state, True)
