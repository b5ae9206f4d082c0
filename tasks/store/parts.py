"""Splitting the reading of one large source into many jobs, its parts."""

from collections.abc import Sequence

from msgspec import Struct, msgpack, structs
from sqlalchemy import func, insert, select, update

from tasks.store import fence, transitions
from tasks.store.clock import NOW
from tasks.store.database import Database
from tasks.store.fence import Claim
from tasks.store.labels import Submission, add_submissions
from tasks.store.tables import jobs
from tasks.store.text import Categories
from tasks.store.transitions import Seconds


class FileIdentity(Struct):
    """The facts by which a worker checks that a file, or a folder, is the one that a job opened."""

    # As each `RangedFile` has. While these are the same, so is the content.
    versions: list[str]
    # A checksum settles it where they differ, as they do on another machine's copy.
    checksum: int | None = None


class Plan(Struct):
    """How a job split its source. Its parts and its own next attempt read this."""

    address: str
    # These two are JSON.
    options: str
    header: str
    read_at: float
    has_text: bool
    # For each labeler, the job whose predictions the parts count with.
    predictions: dict[str, int]
    # The project's revision when those were chosen.
    revision: int = 0
    # The agents' own options, as JSON.
    agents: dict[str, str] = {}
    # The labelers of the project's other batches, if the source is a batch.
    labelers: list[str] = []
    # The position of each part's first block or piece, and last how many there are.
    bounds: list[int] = []
    # What messages call the source.
    name: str = ""
    # The source's files, and those of its ground truth if it has any.
    identities: list[FileIdentity] = []
    # The metadata that is kept, if no text is.
    categories: Categories | None = None
    # The encoded `TablePlan` of a large table.
    table: bytes | None = None
    # A file that is not the same is then a fault. At the first try, the job starts over.
    is_last_try: bool = False

    @property
    def is_outdated(self) -> bool:
        """Whether its parts are to read nothing, and its job to start over.

        That is so if an earlier release made it, or if a part found another file.
        """
        return not self.identities

    @property
    def parts(self) -> int:
        """How many parts there are."""
        return len(self.bounds) - 1

    def positions_of(self, part: int) -> range:
        """The positions of a part's blocks or pieces. Parts are numbered from 1."""
        return range(0) if self.is_outdated else range(*self.bounds[part - 1 : part + 1])


class Parts:
    """Splits a job into parts, and wakes it when they are done."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def split(
        self, claim: Claim, plan: Plan, submissions: Sequence[Submission], seconds: Seconds
    ) -> None:
        """Queue the parts. The job stays `running`, with no lease, until the last one wakes it."""
        add = insert(jobs).values(
            parent_id=claim.job_id, project_id=claim.project_id, state="queued",
            attempt=0, failures=0, created_at=NOW, occurred_at=NOW, due_at=NOW,
        )  # fmt: skip
        with self._database.transaction() as connection:
            fence.lock_project(connection, claim.project_id)
            fence.hold(connection, claim)
            add_submissions(connection, claim.project_id, submissions, "pending")
            connection.execute(add, [{"part": part + 1} for part in range(plan.parts)])
            transitions.release(connection, claim.job_id, plan=msgpack.encode(plan), progress=0.0)
            transitions.end_attempt(connection, claim.job_id, "split", seconds)

    def assignment(self, claim: Claim) -> tuple[Plan, range] | None:
        """The plan and the blocks that a part is to read, or None if its job has ended."""
        parent = jobs.alias()
        query = select(parent.c.plan, jobs.c.part).join(parent, parent.c.id == jobs.c.parent_id)
        row = self._database.row(query.where(jobs.c.id == claim.job_id))
        if row is None or row.plan is None:
            return None
        plan = msgpack.decode(row.plan, type=Plan)
        return plan, plan.positions_of(row.part)

    def outdate(self, claim: Claim, plan: Plan) -> None:
        """Have a part's job start over, once its other parts have found nothing to do."""
        outdated = msgpack.encode(structs.replace(plan, identities=[]))
        with self._database.transaction() as connection:
            fence.lock_project(connection, claim.project_id)
            fence.hold(connection, claim)
            connection.execute(update(jobs).where(jobs.c.id == claim.parent_id), {"plan": outdated})

    def finish(self, claim: Claim, seconds: Seconds) -> bool:
        """End a part whose blocks are written. The last one wakes its job, and answers true."""
        assert claim.parent_id is not None
        tally = select(func.count().filter(jobs.c.state == "done"), func.count())
        with self._database.transaction() as connection:
            # Under the project's lock, exactly one part finds itself the last.
            fence.lock_project(connection, claim.project_id)
            fence.hold(connection, claim)
            transitions.finish(connection, claim.job_id, "done", kind=None, error=None)
            done, parts = connection.execute(tally.where(jobs.c.parent_id == claim.parent_id)).one()
            parent = update(jobs).where(jobs.c.id == claim.parent_id)
            connection.execute(parent.values(progress=done / parts))
            if done == parts:
                transitions.queue(connection, claim.parent_id)
            transitions.end_attempt(connection, claim.job_id, "done", seconds)
        return done == parts
