"""A client of a labelscore server, for programs that share no disk or Redis with it."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import quote as percent_encode
from uuid import uuid4

from labelscore.addresses import scheme_of
from labelscore.api.arguments import (
    are_paths,
    as_options,
    check_joins,
    check_order,
    named_predictions,
)
from labelscore.choices import Choice
from labelscore.client.connection import Connection
from labelscore.client.jobs import Job, JobError, JobQuestionError
from labelscore.errors import InputError, OutageError, encodable, naming_keywords, quote, quote_some
from labelscore.models.corrections import as_records
from labelscore.models.findings import Gate
from labelscore.models.options import Options
from labelscore.models.results import Result
from labelscore.options import GATE_OPTIONS
from labelscore.sources.in_memory.sequences import index_of
from labelscore.sources.remote.retries import Backoff

__all__ = ["Client", "Job", "JobError", "JobQuestionError"]

_LONGEST_PAUSE_SECONDS = 1
# A client that runs for months keeps the indexes of only its latest sources.
_INDEXES_KEPT = 100


class Client:
    """Sends labels to a server, and waits for their scores.

    Labels may be whatever `labelscore.score` takes: a path, an address such as `s3://...`, a
    pandas, Polars or Arrow table, a list of records or of a model's outputs, or a native project
    as a dict. Files and data in memory are uploaded. A request is repeated while the server is
    unavailable, which is safe: an upload or an event that arrives twice counts once.

    Args:
        url: The server's address, such as `https://labelscore.example.org`.
        token: The server's token. By default it is the variable `LABELSCORE_API_TOKEN`.
        retry_seconds: How long to repeat a request before raising `OutageError`. Whatever the
            server refuses raises `InputError` at once.

    Example:
        With `url` the address of a running server:

        >>> from labelscore.client import Client
        >>> client = Client(url)
        >>> rows = [{"id": 1, "gold": "spam", "al": "spam"}, {"id": 2, "gold": "ham", "al": "spam"}]
        >>> client.wait(client.project_completed("mail", rows, reviewer="gold")).scores.accuracy
        0.5
        >>> job = client.agent_finished("mail", "my-model", ["spam", "ham"], version="v1")
        >>> client.wait(job, labeler="my-model").scores.accuracy
        1.0
        >>> client.gate(job, fail_under="f1=0.9").passed
        True
        >>> client.close()
    """

    def __init__(self, url: str, token: str | None = None, *, retry_seconds: float = 30) -> None:
        token = os.environ.get("LABELSCORE_API_TOKEN") if token is None else token
        self._connection = Connection(url, token, retry_seconds)
        # By project, the pandas index of the source that this client sent, oldest first.
        self._indexes: dict[str, Any] = {}

    @naming_keywords()
    def project_completed(
        self,
        project_id: str,
        source: Any,
        predictions: object = None,
        *,
        id: str | None = None,
        occurred_at: datetime | None = None,
        **options: Any,
    ) -> Job:
        """Say that a project's review is final, and return the job that scores it.

        Args:
            project_id: The project's id. A later completion replaces its labels, unless each has
                the option `batch`. Then they add up.
            source: The reviewer's labels, and any labelers' beside them. A folder or a list of
                tables' files is sent as one zip.
            predictions: Further labelers' labels by name, or the labels of one, called "model".
            id: The event's id. Events with one id make one job. By default it is a new id.
            occurred_at: When the review ended, which orders events. By default it is now.
            **options: Any of the options. `truth` and `corrections` may be in any form.
        """
        truth = options.pop("truth", None)
        if (corrections := options.get("corrections")) is not None:
            options["corrections"] = self._upload_corrections(corrections)
        given, labelers = as_options(options), named_predictions(predictions)
        check_joins(source, labelers, truth, given)
        event = self._event("project.completed", project_id, id, occurred_at, given, truth)
        event["predictions"] = {name: self.upload(labels) for name, labels in labelers.items()}
        if are_paths(source):
            event["source"] = self.upload(*source)
        else:
            event["source"] = self._upload(source, is_table=given.source_format == "table")
        job = self.send(event)
        self._remember(project_id, index_of(source))
        return job

    @naming_keywords()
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

        Args:
            project_id: The project's id. It need not be completed yet.
            labeler: The model's name. Its earlier predictions for the project are replaced.
            predictions: Its labels. Leave them out if it wrote them into the project itself. A
                pandas object with no ids is joined by position. It is refused if its index is a
                reordering of that of the source which this client sent, or else of the row numbers.
            id: The event's id. Events with one id make one job. By default it is a new id.
            occurred_at: When the model finished, which orders events. By default it is now.
            **options: Any of the options, such as `version`.
        """
        truth = options.pop("truth", None)
        given = as_options(options)
        joined = {f"the predictions of {quote(labeler)}": predictions, "the truth": truth}
        check_order(self._indexes.get(project_id), joined, given)
        event = self._event("agent.finished", project_id, id, occurred_at, given, truth)
        address = None if predictions is None else self.upload(predictions)
        return self.send(event | {"labeler": labeler, "predictions": address})

    def project_reopened(
        self, project_id: str, *, id: str | None = None, occurred_at: datetime | None = None
    ) -> Job:
        """Say that work on a project goes on, so that its scores are of an earlier completion.

        The parameters are as for `project_completed`. The job scores nothing, so give it to
        `follow`, and not to `wait`.
        """
        return self.send(self._event("project.reopened", project_id, id, occurred_at, Options()))

    def remove_batch(self, project_id: str, batch: str) -> None:
        """Take a batch out of a project, and score the rest again. `get` lists its `batches`."""
        self._connection.json("POST", _route(project_id, "remove-batch"), query={"batch": batch})

    @naming_keywords()
    def correct(self, project_id: str, corrections: Any, *, id: str | None = None) -> Job:
        """Correct a completed project's ground truth, and return the job that makes its new run.

        Args:
            project_id: The project's id.
            corrections: A file, a table with `id` and `answer`, or a dict from ids to answers.
            id: The event's id. Events with one id make one job. By default it is a new id.
        """
        event = self._event("project.corrected", project_id, id, None, Options())
        return self.send(event | {"corrections": self._upload_corrections(corrections)})

    def withdraw_corrections(
        self, project_id: str, numbers: Iterable[int] | Literal["all"], *, id: str | None = None
    ) -> Job:
        """Withdraw corrections by their numbers, which `get(project_id, "corrections")` lists."""
        event = self._event("project.corrected", project_id, id, None, Options())
        return self.send(event | {"withdraw": numbers if numbers == "all" else list(numbers)})

    def wait(self, job: Job, timeout: float = 600, **query: Any) -> Result:
        """Wait for a job, and return the scores of the run that holds its labels.

        It raises `JobError` if there is no such run: the job failed, a newer event took its
        place, its project is not completed yet, or the project lacks its agent. If the job asks a
        question, the error is also an `InputError`, whose `choices` are for `answer`. It raises
        `OutageError` after `timeout` seconds, and the job goes on. `query` takes filters, such as
        `labeler="m"`, and `intervals=True`.
        """
        job = self._scored(job, timeout)
        return Result.model_validate(self.get(job.project_id, "metrics", run=job.run_id, **query))

    def gate(self, job: Job, timeout: float = 600, **query: Any) -> Gate:
        """Wait for a job as `wait` does, and return the outcome of a gate on its run.

        `query` takes `fail_under`, `no_worse_than`, `margin` and filters. Without either of the
        first two, the gate is the one that the job's event carried, or else the project's. An
        agent's job tests that agent alone, unless `labeler` says whom to test. Check `passed`.
        """
        job = self._scored(job, timeout)
        if not (query.get("fail_under") or query.get("no_worse_than")):
            sent = Options.model_validate(job.model_dump()["event"].get("options") or {})
            query = sent.model_dump(include=set(GATE_OPTIONS), exclude_defaults=True) | query
        query.setdefault("labeler", job.labeler)
        return Gate.model_validate(self.get(job.project_id, "gate", run=job.run_id, **query))

    def answer(self, job: Job, choice: Choice | int) -> Job:
        """Answer the question that a job died with, and return the job, which runs again.

        Nothing is uploaded again. `job` is the error's `job`, and `choice` is one of its
        `choices`, or the number of one, counting from 1.
        """
        if not job.choices:
            raise InputError(
                f"Job {job.id} asks no question here. Give the `job` of the error that `wait` "
                "raised."
            )
        if not isinstance(choice, int):
            if choice not in job.choices:
                labels = quote_some(one.label for one in job.choices)
                raise InputError(f"{quote(choice)} is none of job {job.id}'s choices: {labels}.")
            choice = job.choices.index(choice) + 1
        # With `attempts`, a repeated request cannot answer the job's next question.
        query = {"choice": choice, "attempts": job.attempts}
        return Job(**self._connection.json("POST", f"jobs/{job.id}/retry", query=query))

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
        return self._connection.json("GET", _route(project_id, route), query=_given(query))

    def download(
        self, project_id: str, analysis: str, path: str | os.PathLike[str], **query: Any
    ) -> None:
        """Save an analysis, such as `errors`, as a file whose ending chooses the format.

        `query` takes the analysis's parameters and filters.
        """
        if not (ending := Path(path).suffix.lower()[1:]).isalnum():
            raise InputError(f"End {quote(str(path))} in its format, such as .csv or .xlsx.")
        content = self._connection.file(_route(project_id, f"{analysis}.{ending}"), _given(query))
        Path(path).write_bytes(content)

    def upload(self, labels: Any, *more_files: Any) -> str:
        """Upload labels, and return the address that an event can name.

        An address is returned as it is. Several files are sent as one zip.
        """
        if not more_files:
            return self._upload(labels, is_table=False)
        from labelscore.client.files import as_archive

        with as_archive([labels, *more_files]) as archive:
            return self._upload(archive, is_table=False)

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

    def _scored(self, job: Job, timeout: float) -> Job:
        job = self.follow(job, timeout)
        if job.why_unscored:
            raise JobQuestionError(job) if job.choices else JobError(job)
        return job

    def _upload(self, labels: object, *, is_table: bool) -> str:
        if isinstance(labels, str) and scheme_of(labels):
            return labels
        # Only an upload pays for the libraries that read files.
        from labelscore.client.files import as_file

        with as_file(labels, is_table=is_table) as path:
            name = encodable(path.name)
            uploaded = self._connection.json("POST", "uploads", query={"name": name}, body=path)
        return str(uploaded["source"])

    def _upload_corrections(self, corrections: object) -> str:
        from labelscore.sources.corrections import listed_corrections

        if (lines := listed_corrections(corrections)) is not None:
            if not lines:
                raise InputError("There is no correction to send.")
            corrections = as_records(line.correction for line in lines)
        return self._upload(corrections, is_table=True)

    def _remember(self, project_id: str, index: Any) -> None:
        """Keep a source's index, against which later predictions are checked."""
        self._indexes.pop(project_id, None)
        self._indexes[project_id] = index
        for oldest in list(self._indexes)[:-_INDEXES_KEPT]:
            self._indexes.pop(oldest, None)

    def _event(
        self,
        type_: str,
        project_id: str,
        id_: str | None,
        occurred_at: datetime | None,
        options: Options,
        truth: object = None,
    ) -> dict[str, Any]:
        """The fields that all events have."""
        given = options.model_dump(mode="json", exclude_unset=True)
        if truth is not None:
            given["truth"] = self.upload(truth)
        return {
            "type": type_,
            "id": id_,
            "project_id": project_id,
            "occurred_at": occurred_at and occurred_at.isoformat(),
            "options": given,
        }


def _route(project_id: str, route: str) -> str:
    return f"projects/{percent_encode(project_id, safe='')}/{route}"


def _given(query: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in query.items() if value is not None}
