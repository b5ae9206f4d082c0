"""Handling events as their jobs would, while writing nothing. Previews are made this way."""

import sys
import time
from collections.abc import Mapping
from dataclasses import replace

from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import AnyPredictions
from schemas.events import AgentFinished, ProjectCompleted
from schemas.settings import Settings
from tasks.jobs.committing import Proposal
from tasks.jobs.context import JobContext, Stopwatch
from tasks.jobs.events import handle_agent_finished, handle_project_completed
from tasks.store import codec
from tasks.store.changes import Change
from tasks.store.database import LARGEST_ID, Database
from tasks.store.fence import Claim
from tasks.store.labels import EventOrder, Labels, StoredSource, decode_predictions
from tasks.store.new_runs import NewRun
from tasks.store.snapshots import Assignment, ProjectSnapshot
from tasks.store.store import Store

_NEW_PROJECT = ProjectSnapshot(
    0, None, None, read_at=0, written_at=0, given_name=None, submissions=[], reopening=None
)


class DryRun(Store):
    """A store in which jobs read what is stored, and keep what they would write in memory."""

    labels: "_LabelsInMemory"

    def __init__(self, settings: Settings, project_id: str | None) -> None:
        """With no `project_id`, the events are those of a new project."""
        database = Database(settings, None)
        super().__init__(database, settings)
        self.labels = _LabelsInMemory(database)
        # Parts would be jobs in the store.
        self._settings = settings.model_copy(update={"split_bytes": sys.maxsize})
        self._job_id = LARGEST_ID
        self.project = self.snapshots.of(project_id) if project_id else _NEW_PROJECT

    def handle(self, event: ProjectCompleted | AgentFinished) -> NewRun | None:
        """Give the run that the event would make, or None if its job would wait for a completion.

        The next event finds the project as this one leaves it.

        Raises:
            InputError: The job would die of this.
        """
        # No stored job has such an id.
        self._job_id -= 1
        job_id, now, project = self._job_id, time.time(), self.project
        claim = Claim(job_id, attempt=1, project_id=event.project_id, parent_id=None)
        context = JobContext(self, self._settings, claim, Stopwatch())
        job = Assignment(event, {}, EventOrder(now, job_id), now, now, plan=None)
        if isinstance(event, ProjectCompleted):
            proposal = handle_project_completed(context, job, event, project)
        else:
            proposal = handle_agent_finished(context, job, event, project)
        assert isinstance(proposal, Proposal)
        change = proposal.wanted.change
        self.labels.keep(claim, change)
        project = replace(project, submissions=change.with_batches(project.submissions))
        self.project = replace(
            project,
            completion=change.completion or project.completion,
            source=change.run.source if change.run else project.source,
            submissions=[*project.submissions, *change.submissions],
            batches=project.batches if change.batches is None else change.batches,
        )
        return change.run


class _LabelsInMemory(Labels):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        # Both are by the job's id, and then by the block's position or the labeler.
        self._blocks: dict[tuple[int, int], bytes] = {}
        self._predictions: dict[tuple[int, str], bytes | None] = {}

    def keep(self, claim: Claim, change: Change) -> None:
        """Keep the labels that a commit would store."""
        self.write(claim, change.run.unsaved if change.run else {}, {}, progress=1)
        self._predictions |= {(claim.job_id, one.labeler): one.labels for one in change.submissions}

    def write(
        self,
        claim: Claim,
        labels: Mapping[int, bytes],
        counts: Mapping[int, bytes],
        progress: float,
    ) -> None:
        self._blocks |= {(claim.job_id, position): data for position, data in labels.items()}

    def start_afresh(self, claim: Claim) -> None:
        self._blocks = {key: data for key, data in self._blocks.items() if key[0] != claim.job_id}

    def _own_block(self, source: StoredSource, position: int) -> Block:
        data = self._blocks.get((source.job_id, position))
        return codec.decode(data, Block) if data else super()._own_block(source, position)

    def predictions(self, labeler: str, job_id: int) -> AnyPredictions:
        if data := self._predictions.get((job_id, labeler)):
            return decode_predictions(labeler, data)
        return super().predictions(labeler, job_id)

    def were_misread(self, source: StoredSource | None) -> bool:
        """Always say no: a job would fetch the source again, but a preview reads only uploads."""
        return False
