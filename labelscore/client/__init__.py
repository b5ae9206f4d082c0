"""A client of a labelscore server, for programs that share no disk or Redis with it."""

import os
import time
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, Self
from urllib.parse import quote as percent_encode
from uuid import uuid4

from pydantic import ConfigDict, ValidationError

from labelscore.addresses import scheme_of
from labelscore.client.connection import Connection
from labelscore.errors import InputError, OutageError, quote
from labelscore.models.contract import Contract, explain
from labelscore.models.options import Options
from labelscore.models.results import Result
from labelscore.sources.remote.retries import Backoff

_LONGEST_PAUSE_SECONDS = 1


class Job(Contract):
    """What became of an event. `GET /api/jobs/{id}` describes its further fields."""

    model_config = ConfigDict(extra="allow")

    id: int
    project_id: str
    # It is one of waiting, queued, running, done, dead and discarded.
    state: str
    labeler: str | None = None
    run_id: int | None = None
    progress: float | None = None
    error: str | None = None
    note: str | None = None
    stalled: bool = False
    superseded: bool = False

    @property
    def why_unscored(self) -> str | None:
        """Why no run holds this job's labels, or None if one does."""
        if self.state == "waiting":
            return (
                f"Job {self.id} is waiting: project {quote(self.project_id)} is not completed yet. "
                f"{quote(self.labeler)} will be scored when it is."
            )
        if self.state != "done":
            return f"Job {self.id} is {self.state}. {self.error or ''}".strip()
        if self.superseded or self.run_id is None:
            return f"The labels of job {self.id} were not scored. {self.note or ''}".strip()
        return None


class JobError(Exception):
    """A job ended without scores for its labels. `job` is that job."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return self.job.why_unscored or ""


class Client:
    """Sends labels to a server, and waits for their scores.

    Labels may be a path, an address such as `s3://...`, a pandas, Polars or Arrow table, a list
    of records or of a model's outputs, or a native project as a dict. Files and data in memory
    are uploaded. A request is repeated while the server is unavailable, which is safe: an upload
    or an event that arrives twice counts once.

    Parameters
    ----------
    url
        The server's address, such as `https://labelscore.example.org`.
    token
        The server's token. The default is the variable `LABELSCORE_API_TOKEN`.
    retry_seconds
        How long to repeat a request before raising `OutageError`. Whatever the server refuses
        raises `InputError` at once.

    Examples
    --------
    With `url` the address of a running server:

    >>> from labelscore.client import Client
    >>> client = Client(url)
    >>> labels = [{"id": 1, "gold": "spam", "ana": "spam"}, {"id": 2, "gold": "ham", "ana": "spam"}]
    >>> client.wait(client.project_completed("mail", labels, reviewer="gold")).scores.accuracy
    0.5
    >>> job = client.agent_finished("mail", "my-model", ["spam", "ham"], version="v1")
    >>> client.wait(job, labeler="my-model").scores.accuracy
    1.0
    >>> client.get("mail", "gate", fail_under="f1=0.9", labeler="my-model")["passed"]
    True
    >>> client.close()
    """

    def __init__(self, url: str, token: str | None = None, *, retry_seconds: float = 30) -> None:
        token = os.environ.get("LABELSCORE_API_TOKEN") if token is None else token
        self._connection = Connection(url, token, retry_seconds)

    def project_completed(
        self,
        project_id: str,
        source: object,
        predictions: Mapping[str, object] | None = None,
        *,
        id: str | None = None,
        occurred_at: datetime | None = None,
        **options: Any,
    ) -> Job:
        """Say that a project's review is final, and return the job that scores it.

        Parameters
        ----------
        project_id
            The project's id. A later completion replaces its labels.
        source
            The reviewer's labels, and any labelers' beside them.
        predictions
            Further labelers' labels, by labeler.
        id
            The event's id. Events with one id make one job. The default is a new id.
        occurred_at
            When the review ended, which orders events. The default is now.
        **options
            The flags of `labelscore score` by their names, and `name`, `version` and
            `fail_under`. `truth` takes labels in any form.
        """
        event = self._event("project.completed", project_id, id, occurred_at, options)
        addresses = {name: self.upload(given) for name, given in (predictions or {}).items()}
        return self.send(event | {"source": self.upload(source), "predictions": addresses})

    def agent_finished(
        self,
        project_id: str,
        labeler: str,
        predictions: object = None,
        *,
        id: str | None = None,
        occurred_at: datetime | None = None,
        **options: Any,
    ) -> Job:
        """Say that a model has labelled a project, and return the job that scores it.

        Parameters
        ----------
        labeler
            The model's name. Its earlier predictions for the project are replaced.
        predictions
            Its labels. Leave them out if it wrote them into the project itself.
        project_id, id, occurred_at, **options
            As for `project_completed`.
        """
        event = self._event("agent.finished", project_id, id, occurred_at, options)
        address = None if predictions is None else self.upload(predictions)
        return self.send(event | {"labeler": labeler, "predictions": address})

    def wait(self, job: Job, timeout: float = 600, **query: Any) -> Result:
        """Wait for a job, and return the scores of the run that holds its labels.

        It raises `JobError` if there is no such run: the job failed, a newer event took its
        place, or its project is not completed yet. It raises `OutageError` after `timeout`
        seconds, and the job goes on. `query` takes filters, such as `labeler="m"`, and
        `intervals=True`.
        """
        job = self.follow(job, timeout)
        if job.why_unscored:
            raise JobError(job)
        return Result.model_validate(self.get(job.project_id, "metrics", run=job.run_id, **query))

    def follow(
        self, job: Job, timeout: float = 600, watch: Callable[[Job], None] | None = None
    ) -> Job:
        """Return a job once it is neither queued nor running. `watch` is shown it until then."""
        deadline = time.monotonic() + timeout
        backoff = Backoff(deadline, _LONGEST_PAUSE_SECONDS)
        while True:
            job = Job(**self._connection.json("GET", f"jobs/{job.id}", retry_until=deadline))
            if job.state not in ("queued", "running"):
                return job
            if watch:
                watch(job)
            if not backoff.wait():
                raise OutageError(
                    f"Stopped waiting after {timeout:g} s. Job {job.id} is still {job.state}."
                )

    def get(self, project_id: str, route: str, **query: Any) -> Any:
        """Return the JSON of a project's route, such as `metrics`, `gate` or `compare`."""
        path = f"projects/{percent_encode(project_id, safe='')}/{route}"
        given = {name: value for name, value in query.items() if value is not None}
        return self._connection.json("GET", path, query=given)

    def upload(self, labels: object) -> str:
        """Upload labels, and return the address for an event. An address is returned as it is."""
        if isinstance(labels, str) and scheme_of(labels):
            return labels
        # Only an upload pays for the libraries that read files.
        from labelscore.client.files import as_file

        with as_file(labels) as path:
            name = path.name.encode(errors="replace").decode()
            uploaded = self._connection.json("POST", "uploads", query={"name": name}, body=path)
        return str(uploaded["source"])

    def send(self, event: Mapping[str, Any]) -> Job:
        """Send an event as it is. One with no `id` gets one, so that repeating it is safe."""
        event = {**event, "id": event.get("id") or str(uuid4())}
        return Job(**self._connection.json("POST", "events", body=event))

    def close(self) -> None:
        """Close the connections. Leaving a `with` block does so too."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _event(
        self,
        type_: str,
        project_id: str,
        id_: str | None,
        occurred_at: datetime | None,
        options: dict[str, Any],
    ) -> dict[str, Any]:
        """The fields that all events have. Options are checked before anything is uploaded."""
        truth = options.pop("truth", None)
        try:
            given = Options(**options).model_dump(mode="json", exclude_unset=True)
        except ValidationError as error:
            raise InputError(f"{explain(error)}.") from None
        if truth is not None:
            given["truth"] = self.upload(truth)
        return {
            "type": type_,
            "id": id_,
            "project_id": project_id,
            "occurred_at": occurred_at and occurred_at.isoformat(),
            "options": given,
        }
