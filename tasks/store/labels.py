"""The labels as fetched: sources, in blocks, and labelers' predictions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, Executable, bindparam, delete, insert, select, update

from labelscore.labels.block import Block
from labelscore.labels.joining.placement import Placement
from labelscore.labels.joining.predictions import Predictions
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.scoring.counts import Counts
from tasks.store import codec, fence, transitions
from tasks.store.database import Database
from tasks.store.errors import LabelsGoneError
from tasks.store.fence import Claim
from tasks.store.tables import block_counts, blocks, jobs, predictions


class EventOrder(NamedTuple):
    """An event's place in the order of events."""

    occurred_at: float
    job_id: int


@dataclass(frozen=True)
class StoredSource:
    """A source, as one job read it."""

    job_id: int
    header: Header
    blocks: int
    has_text: bool


@dataclass(frozen=True)
class Submission:
    """What one event said of one labeler's predictions."""

    labeler: str
    order: EventOrder
    # It is false if the labeler's labels are in the source, or an operator removed these.
    has_labels: bool
    # The options of the event that stay with these predictions, such as their version.
    options: Options = field(compare=False, repr=False)
    # The encoded predictions are held here until they are stored.
    labels: bytes | None = field(default=None, compare=False, repr=False)


_ADD_BLOCKS = insert(blocks)
_ADD_COUNTS = insert(block_counts)
_ADD_PREDICTIONS = insert(predictions)
_BLOCK = select(blocks.c.labels).where(
    blocks.c.job_id == bindparam("job"), blocks.c.position == bindparam("at")
)
_COUNTS = select(block_counts.c.counts).where(
    block_counts.c.job_id == bindparam("job"), block_counts.c.position == bindparam("at")
)
_PREDICTIONS = select(predictions.c.labels).where(
    predictions.c.job_id == bindparam("job"), predictions.c.labeler == bindparam("name")
)
_KEPT_OPTIONS = _PREDICTIONS.with_only_columns(predictions.c.options)


def with_class_options(options: Options, of_predictions: Iterable[Options]) -> Options:
    """A run's options, with the renames, blanks and cleaning that its predictions came with."""
    for theirs in of_predictions:
        if theirs.map or theirs.missing or theirs.clean_answers:
            added = {
                "map": theirs.map | options.map,
                "missing": list(dict.fromkeys([*options.missing, *theirs.missing])),
                "clean_answers": options.clean_answers or theirs.clean_answers,
            }
            options = options.model_copy(update=added)
    return options


def ready_to_join(
    predictions: Predictions, options: Options, source: Iterable[Block]
) -> Predictions:
    """Predictions that can be joined to any block of the source, which is read only if need be.

    They join as their own event said, or by their text if they have one and the project says so.
    """
    block = predictions.block
    if options.join == "text" and any(each.text or each.rows for each in block.contents):
        placement = replace(block.placement or Placement(), by="text")
        predictions = Predictions(predictions.labeler, replace(block, placement=placement))
    return predictions.for_project(source)


def add_blocks(connection: Connection, job_id: int, encoded: Mapping[int, bytes]) -> None:
    """Store a source's encoded blocks, by position, under the job that read them."""
    if rows := [{"job_id": job_id, "position": at, "labels": b} for at, b in encoded.items()]:
        connection.execute(_ADD_BLOCKS, rows)


def add_submissions(
    connection: Connection, project_id: str, submissions: Sequence[Submission], state: str
) -> None:
    """Store submissions as `pending` or `remembered`."""
    for submission in submissions:
        row = {
            "project_id": project_id,
            "labeler": submission.labeler,
            "labels": submission.labels,
            "options": submission.options.model_dump_json(exclude_defaults=True),
            "state": state,
        }
        connection.execute(_ADD_PREDICTIONS, row | submission.order._asdict())


class Labels:
    """Writes a large source's blocks while it is read, and loads stored labels."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def write(
        self,
        claim: Claim,
        labels: Mapping[int, bytes],
        counts: Mapping[int, bytes],
        progress: float,
    ) -> None:
        """Add encoded blocks, by position, to the source that the job or its parent is reading."""
        owner = claim.parent_id or claim.job_id
        with self._database.transaction() as connection:
            fence.hold(connection, claim)
            # An earlier attempt at a part may have got this far.
            for table in (blocks, block_counts):
                written = (table.c.job_id == owner) & table.c.position.in_(list(labels))
                connection.execute(delete(table).where(written))
            add_blocks(connection, owner, labels)
            if rows := [{"job_id": owner, "position": at, "counts": c} for at, c in counts.items()]:
                connection.execute(_ADD_COUNTS, rows)
            connection.execute(
                update(jobs).where(jobs.c.id == claim.job_id), {"progress": progress}
            )

    def start_afresh(self, claim: Claim) -> None:
        """Forget all that the job has read so far."""
        with self._database.transaction() as connection:
            fence.lock_project(connection, claim.project_id)
            fence.hold(connection, claim)
            transitions.drop_work(connection, claim.job_id)
            connection.execute(delete(jobs).where(jobs.c.parent_id == claim.job_id))
            connection.execute(
                update(jobs).where(jobs.c.id == claim.job_id).values(plan=None, progress=None)
            )

    def block(self, job_id: int, position: int) -> Block:
        return codec.decode(self._required(_BLOCK, job=job_id, at=position), Block)

    def blocks(self, source: StoredSource) -> Iterator[Block]:
        """Every block of a stored source in order, loaded one at a time."""
        return (self.block(source.job_id, position) for position in range(source.blocks))

    def block_counts(self, job_id: int, position: int) -> Counts | None:
        """What a part counted in one block, or None if it left the counting to its job."""
        data = self._database.value(_COUNTS, job=job_id, at=position)
        return None if data is None else codec.decode(data, Counts)

    def predictions(self, labeler: str, job_id: int) -> Predictions:
        data = self._required(_PREDICTIONS, job=job_id, name=labeler)
        return Predictions(labeler, codec.decode(data, Block))

    def options_of(self, labeler: str, job_id: int) -> Options:
        """The options that were kept with a labeler's predictions."""
        kept = self._database.value(_KEPT_OPTIONS, job=job_id, name=labeler)
        return Options.model_validate_json(kept or "{}")

    def _required(self, query: Executable, **values: object) -> bytes:
        data: bytes | None = self._database.value(query, **values)
        if data is None:
            raise LabelsGoneError("The stored labels were deleted while in use. Try again.")
        return data
