"""The labels as fetched: sources, in blocks, and labelers' predictions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

from msgspec import Struct
from sqlalchemy import (
    Connection,
    Executable,
    LargeBinary,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from labelscore import limits
from labelscore.errors import PredictionsError
from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import (
    AnyPredictions,
    LargePredictions,
    Predictions,
    as_whole,
)
from labelscore.labels.names import fold
from labelscore.labels.pieces import Pieces
from labelscore.models.baselines import BaselineTest
from labelscore.models.findings import Gate
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.scoring.counts import Counts
from labelscore.scoring.history import Version
from labelscore.sources.source import Source
from tasks.store import codec, fence, transitions
from tasks.store.batch_labels import (
    Loaders,
    StoredBatch,
    StoredBatches,
    open_batches,
    stored_batches,
)
from tasks.store.database import Database
from tasks.store.earlier_blocks import FIRST_WITH_READING, upgraded, was_misread
from tasks.store.errors import LabelsGoneError
from tasks.store.fence import Claim
from tasks.store.memory import require_room_for
from tasks.store.tables import block_counts, blocks, jobs, predictions, runs
from tasks.store.text_ids import spelled_as_in

T = TypeVar("T", bound=Struct)

# The options that say how predictions find their place.
JOINING = {"join", "id_offset", "positions"}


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
    # The encoded `StoredBatches`, if it is made of batches. `job_id` then read the last of them.
    batches: bytes | None = field(default=None, repr=False)
    # Those batches as one source, if they are open already.
    combined: Source | None = field(default=None, compare=False, repr=False)
    # The position of its first block. A job that reads several batches stores them end to end.
    first: int = 0

    @property
    def pieces(self) -> int:
        """How many pieces its one block is stored in, if it is a large table. Otherwise 0."""
        layout = self.header.table_layout
        return layout.pieces if layout and not self.batches else 0

    @property
    def job_ids(self) -> set[int]:
        """The jobs that read its blocks."""
        return {self.job_id, *(batch.job_id for batch in stored_batches(self.batches))}

    @property
    def models_by_batch(self) -> list[str]:
        """The models whose newest predictions are for one of its batches."""
        given = (one for batch in stored_batches(self.batches) for one in batch.predictions.items())
        return sorted({labeler for labeler, own in given if own.is_newest})


@dataclass(frozen=True)
class Submission:
    """One labeler's predictions, as one event brought or announced them."""

    labeler: str
    order: EventOrder
    # It is false if the labeler's labels are in the source, or an operator removed these.
    has_labels: bool
    # The options of the event that stay with these predictions, such as their version.
    options: Options = field(compare=False, repr=False)
    # The encoded predictions are held here until they are stored.
    labels: bytes | None = field(default=None, compare=False, repr=False)
    # The one batch that they are for. None if they are for the whole project.
    batch: str | None = field(default=None, compare=False)

    def is_for(self, batch: str | None) -> bool:
        """Whether they are for this batch, in whatever letter case, or with None for all."""
        return fold(self.batch or "") == fold(batch or "")


_ADD_BLOCKS = insert(blocks)
_ADD_COUNTS = insert(block_counts)
_ADD_PREDICTIONS = insert(predictions)
_BLOCK = select(blocks.c.labels).where(
    blocks.c.job_id == bindparam("job"), blocks.c.position == bindparam("at")
)
_BLOCK_START = _BLOCK.with_only_columns(func.substr(blocks.c.labels, 1, 1, type_=LargeBinary))
_COUNTS = select(block_counts.c.counts).where(
    block_counts.c.job_id == bindparam("job"), block_counts.c.position == bindparam("at")
)
_PREDICTIONS = select(predictions.c.labels).where(
    predictions.c.job_id == bindparam("job"), predictions.c.labeler == bindparam("name")
)
_GATE = select(runs.c.gate).where(
    runs.c.project_id == bindparam("project"), runs.c.job_id == bindparam("job")
)


def placed_in(
    blocks: Callable[[], Iterable[Block]],
    given: Iterable[AnyPredictions],
    options: Options,
    agents: Mapping[str, Options],
) -> list[Predictions]:
    """Join each labeler's predictions to a project's items, reading its blocks only if needed."""
    placed = []
    for each in given:
        spelled = spelled_as_in(blocks, as_whole(each))
        placed.append(spelled.for_project(blocks(), joining_options(each, options, agents)))
    return placed


def joining_options(
    predictions: AnyPredictions, options: Options, agents: Mapping[str, Options]
) -> Options:
    """The options under which some predictions join: an agent's own, before the project's."""
    own = agents.get(predictions.labeler)
    joining = own.model_dump(include=JOINING, exclude_defaults=True) if own else {}
    return options.model_copy(update=joining)


def encode_predictions(predictions: AnyPredictions) -> bytes:
    """Encode predictions for their row in the store. Large ones stay in pieces."""
    if isinstance(predictions, Predictions):
        return codec.encode(predictions.block)
    pieces = predictions.pieces
    encoded = codec.encode_several(map(pieces.read, range(pieces.count)))
    if len(encoded) > limits.STORED_PREDICTIONS_BYTES:
        raise PredictionsError(
            predictions.labeler,
            f"they take {len(encoded) // limits.MIB:,} MiB in the store, past the limit of "
            f"{limits.STORED_PREDICTIONS_BYTES // limits.MIB:,} MiB. Leave out their texts, or "
            "make them a column of the source.",
        )
    return encoded


def decode_predictions(labeler: str, data: bytes) -> AnyPredictions:
    """Decode what `encode_predictions` wrote. A piece is decoded when it is read."""
    if (pieces := codec.split(data)) is None:
        return Predictions(labeler, codec.decode(data, Block))
    return LargePredictions(
        labeler, Pieces(len(pieces), lambda at: codec.decode(pieces[at], Block))
    )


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
            "batch": submission.batch,
        }
        connection.execute(_ADD_PREDICTIONS, row | submission.order._asdict())


class Labels:
    """Writes a large source's blocks while it is read, and loads stored labels."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # A job asks this before each try at its commit, and a stored source never changes.
        self._misread = lru_cache(maxsize=8)(self._find_misread)
        self._opened = lru_cache(maxsize=2)(self._open_batches)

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
        """Delete the labels and parts that the job has stored so far, so that it can start over."""
        with self._database.transaction() as connection:
            fence.lock_project(connection, claim.project_id)
            fence.hold(connection, claim)
            transitions.drop_work(connection, claim.job_id)
            connection.execute(delete(jobs).where(jobs.c.parent_id == claim.job_id))
            connection.execute(
                update(jobs).where(jobs.c.id == claim.job_id).values(plan=None, progress=None)
            )

    def block(self, source: StoredSource, position: int) -> Block:
        """One block of a stored source."""
        if source.batches:
            return (source.combined or self._opened(source.batches)).read_block(position)
        if source.pieces:
            require_room_for(pieces := self.pieces(source))
            return pieces.whole()
        return self._own_block(source, source.first + position)

    def pieces(self, source: StoredSource) -> Pieces:
        """The pieces of a large table."""
        return Pieces(source.pieces, partial(self._own_block, source))

    def blocks_or_pieces(self, source: StoredSource) -> Iterator[Block]:
        """A source's blocks or, of a large table, its pieces. One is loaded at a time."""
        return iter(self.pieces(source)) if source.pieces else self.blocks(source)

    def of_batch(self, batch: StoredBatch) -> StoredSource:
        """One batch as a source of its own, without the predictions for it."""
        header = Header.model_validate_json(batch.header)
        return StoredSource(batch.job_id, header, batch.blocks, batch.has_text, first=batch.first)

    def loaders(self) -> Loaders:
        """The functions by which batches load their labels from here."""
        return Loaders(
            lambda batch, at: self.block(self.of_batch(batch), at),
            lambda labeler, job_id: as_whole(self.predictions(labeler, job_id)),
        )

    def _open_batches(self, encoded: bytes) -> Source:
        return open_batches(codec.decode(encoded, StoredBatches), self.loaders())

    def _own_block(self, source: StoredSource, position: int) -> Block:
        data = self._required(_BLOCK, job=source.job_id, at=position)
        block = codec.decode(data, Block)
        is_current = data[0] >= FIRST_WITH_READING
        return block if is_current else upgraded(block, source.header, data[0])

    def blocks(self, source: StoredSource) -> Iterator[Block]:
        """Every block of a stored source in order, loaded one at a time."""
        return (self.block(source, position) for position in range(source.blocks))

    def were_misread(self, source: StoredSource | None) -> bool:
        """Whether an earlier release stored these labels, and read the source wrongly."""
        if source is None or source.batches:
            return False
        return self._misread(source.job_id, source.blocks)

    def _find_misread(self, job_id: int, block_count: int) -> bool:
        start = self._database.value(_BLOCK_START, job=job_id, at=0)
        if not start or start[0] >= FIRST_WITH_READING:
            return False
        stored = (self._required(_BLOCK, job=job_id, at=at) for at in range(block_count))
        return any(was_misread(codec.decode(data, Block)) for data in stored)

    def block_counts(self, job_id: int, position: int) -> Counts | None:
        """Load the counts that a part stored for one block, or None if it stored none."""
        data = self._database.value(_COUNTS, job=job_id, at=position)
        return None if data is None else codec.decode(data, Counts)

    def summary(self, job_id: int, position: int, kind: type[T]) -> T:
        """Load what a part stored for one piece, in the place of a block's counts."""
        return codec.decode(self._required(_COUNTS, job=job_id, at=position), kind)

    def predictions(self, labeler: str, job_id: int) -> AnyPredictions:
        """Load the predictions that one job stored for a labeler."""
        return decode_predictions(labeler, self._required(_PREDICTIONS, job=job_id, name=labeler))

    def stored_test(self, project_id: str, version: Version) -> BaselineTest | None:
        """Find the test against a baseline that was stored when these predictions were scored."""
        stored = self._database.value(_GATE, project=project_id, job=version.job_id)
        tests = Gate.model_validate_json(stored).baselines if stored else []
        # The agent's own gate and the project's may each have tested it, on other terms.
        own = [test for test in tests if test.labeler.id == version.labeler]
        return own[0] if len({test.baseline_job_id for test in own}) == 1 else None

    def _required(self, query: Executable, **values: object) -> bytes:
        data: bytes | None = self._database.value(query, **values)
        if data is None:
            raise LabelsGoneError("The stored labels were deleted while in use. Try again.")
        return data
