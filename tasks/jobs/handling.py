"""Handling one event: read what it names, then change the project as it stands at the commit.

Counting takes too long to hold a lock. So a job works out its change from the project's
standing, and the store takes that only if no other job has changed the project meanwhile.
Otherwise the job works it out again, from the labels that it has stored.
"""

from contextlib import suppress
from dataclasses import replace

from labelscore.errors import InputError, PredictionsError, quote
from labelscore.models.options import Options
from labelscore.sources.fetch import fetch
from labelscore.sources.formats import read_predictions
from schemas.events import AgentFinished, ProjectCompleted
from tasks.jobs.context import AttemptResult, JobContext
from tasks.jobs.counting import Counter, Reading, newest, used_of
from tasks.jobs.reading import read_by_parts, read_source
from tasks.store import codec
from tasks.store.changes import Change, NewRun, superseded
from tasks.store.labels import Submission
from tasks.store.parts import Plan
from tasks.store.snapshots import Completion, ProjectSnapshot

# The options that say how to score. The others say how to read a file.
_SCORING_OPTIONS = {"match", "trim"}


class Handler:
    def __init__(self, work: JobContext) -> None:
        self._work = work
        self._store = work.store
        self._job = work.store.snapshots.assignment(work.claim)
        self._counter = Counter(work.store.labels, work.timing)
        # What this job has read.
        self._submissions: list[Submission] = []
        self._reading: Reading | None = None
        self._read_from: tuple[str, Options] | None = None
        self._read_at = self._job.started_at

    def handle(self) -> AttemptResult:
        claim, seconds = self._work.claim, self._work.timing.seconds
        snapshot = self._store.snapshots.of(claim.project_id, claim)
        if self._job.plan:
            self._resume(self._job.plan)
        elif plan := self._read(snapshot):
            self._store.parts.split(claim, plan, self._submissions, seconds)
            return AttemptResult("running", plan.parts, seconds)
        while change := self._change(snapshot):
            change = replace(change, event_id=self._job.event.id, was_split=bool(self._job.plan))
            if self._store.changes.commit(claim, change, seconds):
                return AttemptResult(change.state, 0, seconds)
            snapshot = self._store.snapshots.of(claim.project_id, claim)
        self._store.labels.start_afresh(claim)
        self._store.ledger.hand_back(claim)
        return AttemptResult("queued", 1, seconds)

    def _read(self, snapshot: ProjectSnapshot) -> Plan | None:
        if self._work.claim.attempt > 1:
            self._store.labels.start_afresh(self._work.claim)
        overtaken = self._overtaken_by(snapshot) is not None
        for labeler, address in self._addresses().items():
            # An overtaken job ends `done`, whatever has become of its files.
            with suppress(*([InputError] if overtaken else [])):
                self._submissions.append(self._read_offer(labeler, address))
        self._read_from = None if overtaken else self._source(snapshot)
        if self._read_from is None:
            return None
        used = used_of(newest([*snapshot.submissions, *self._submissions]))
        read = read_source(self._work, self._counter, *self._read_from, used, self._read_at)
        if isinstance(read, Plan):
            return read
        self._reading = read
        return None

    def _resume(self, plan: Plan) -> None:
        self._submissions = [
            Submission(labeler, self._job.position, has_labels=address is not None)
            for labeler, address in self._addresses().items()
        ]
        self._reading = read_by_parts(self._work, plan)
        self._read_from = plan.address, Options.model_validate_json(plan.options)
        self._read_at = plan.read_at

    def _addresses(self) -> dict[str, str | None]:
        event = self._job.event
        if isinstance(event, AgentFinished):
            return {event.labeler: event.predictions}
        return dict(event.predictions)

    def _read_offer(self, labeler: str, address: str | None) -> Submission:
        if address is None:
            return Submission(labeler, self._job.position, has_labels=False)
        settings = self._work.settings
        with self._work.timing("fetch"), fetch(address, settings.source_root) as file:
            predictions = read_predictions(labeler, file.path, self._job.event.options, file.name)
        self._counter.add(self._job.position.job_id, predictions)
        with self._work.timing("store"):
            block = predictions.block if settings.store_text else predictions.block.without_text()
            return Submission(labeler, self._job.position, True, codec.encode(block))

    def _source(self, snapshot: ProjectSnapshot) -> tuple[str, Options] | None:
        """The source that this job must read, if any."""
        event = self._job.event
        if isinstance(event, ProjectCompleted):
            return event.source, event.options
        if event.predictions is None and snapshot.completion:
            return snapshot.completion.source, self._options(snapshot.completion)
        return None

    def _options(self, completion: Completion) -> Options:
        """An agent's event can change how spans match, for the run that it makes."""
        given = self._job.event.options.model_dump(include=_SCORING_OPTIONS, exclude_defaults=True)
        return completion.options.model_copy(update=given)

    def _overtaken_by(self, snapshot: ProjectSnapshot) -> int | None:
        """The job of a newer completion, or of newer predictions by this job's agent."""
        event = self._job.event
        rival: Submission | Completion | None = snapshot.completion
        if isinstance(event, AgentFinished):
            rival = newest(snapshot.submissions).get(event.labeler)
        return rival.position.job_id if rival and rival.position > self._job.position else None

    def _change(self, snapshot: ProjectSnapshot) -> Change | None:
        """None if the job must start over, since what it has read could lack a labeler."""
        event = self._job.event
        if (rival := self._overtaken_by(snapshot)) is not None:
            return self._overtaken(snapshot, rival)
        source = self._source(snapshot)
        if source and (source != self._read_from or snapshot.written_at > self._read_at):
            return None
        # It skipped a file when it seemed overtaken, by a job that has been discarded since.
        if len(self._submissions) < len(self._addresses()):
            return None
        change = Change(snapshot, submissions=self._submissions)
        if isinstance(event, ProjectCompleted):
            completion = Completion(self._job.position, event.source, event.options)
            return replace(change, completion=completion, run=self._run(snapshot, event.options))
        if event.predictions is None:
            change = replace(change, written_at=self._job.arrived_at)
        if snapshot.completion is None:
            return replace(change, state="waiting")
        run = self._run(snapshot, self._options(snapshot.completion))
        note = None
        if all(entry["id"] != event.labeler for entry in run.scores["by_labeler"]):
            note = f"The source has no labeler with the id {quote(event.labeler)}."
        return replace(change, run=run, note=note)

    def _overtaken(self, snapshot: ProjectSnapshot, rival: int) -> Change:
        """Its predictions still count, where they are their labeler's newest and they fit."""
        self._reading = None
        while True:
            change = Change(snapshot, submissions=self._submissions, note=superseded(rival))
            latest = newest([*snapshot.submissions, *self._submissions]).values()
            if snapshot.completion is None or set(latest).isdisjoint(self._submissions):
                return change
            try:
                return replace(change, run=self._run(snapshot, snapshot.completion.options))
            except PredictionsError as error:
                self._submissions = [
                    submission
                    for submission in self._submissions
                    if submission.labeler != error.labeler
                ]

    def _run(self, snapshot: ProjectSnapshot, options: Options) -> NewRun:
        if (reading := self._reading) is None:
            assert snapshot.copy is not None
            reading = Reading(snapshot.copy)
        submissions = [*snapshot.submissions, *self._submissions]
        return self._counter.new_run(reading, options, submissions, self._work.claim.job_id)
