"""The corrections of each project, with what has become of them. None is ever deleted alone."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, update

from labelscore.errors import quote
from labelscore.models.corrections import Outcome
from schemas.corrections import CorrectionState, StoredCorrection
from tasks.store.clock import as_datetime
from tasks.store.database import Database, paged
from tasks.store.errors import NotFoundError
from tasks.store.projects import Projects
from tasks.store.tables import corrections


class KeptCorrection(NamedTuple):
    """A row of the table, which has all that is needed to find its item in a later source."""

    # It is 0 until the correction is stored.
    number: int
    job_id: int
    created_at: float
    state: CorrectionState
    question: str
    document: str
    item_id: str
    batch: str | None
    span_start: int | None
    span_end: int | None
    fingerprint: str | None
    label: str
    # The source's own label when it was last seen. None if a vote stood in its place.
    source_label: str | None
    old_name: str | None
    new_name: str | None
    outcome: Outcome


_OF_PROJECT = corrections.c.project_id == bindparam("project")
_ALL = select(*corrections.c[KeptCorrection._fields]).where(_OF_PROJECT)
# An item's first label comes back if the correction that replaced it is withdrawn.
_IS_IN_RESERVE = (corrections.c.state == "replaced") & (corrections.c.outcome == "added")
_STANDING = _ALL.where(corrections.c.state.in_(["applied", "item_gone"]) | _IS_IN_RESERVE)
_LAST_NUMBER = select(func.coalesce(func.max(corrections.c.number), 0)).where(_OF_PROJECT)
_UPDATE = update(corrections).where(_OF_PROJECT, corrections.c.number == bindparam("which"))
_CHANGING = ("state", "source_label", "fingerprint", "created_at")


def standing_corrections(database: Database, project_id: str) -> list[KeptCorrection]:
    """Load the corrections that the project's next run has to consider, oldest first."""
    rows = database.rows(_STANDING.order_by(corrections.c.number), project=project_id)
    return list(map(KeptCorrection._make, rows))


def save_corrections(
    connection: Connection, project_id: str, changed: Sequence[KeptCorrection]
) -> None:
    """Add the new corrections, and update the others. The project must be locked."""
    project = {"project": project_id}
    updates = [
        project | {"which": one.number} | {name: getattr(one, name) for name in _CHANGING}
        for one in changed
        if one.number
    ]
    if updates:
        connection.execute(_UPDATE, updates)
    if new := [one for one in changed if not one.number]:
        numbered = enumerate(new, connection.execute(_LAST_NUMBER, project).scalar_one() + 1)
        rows = [one._asdict() | {"project_id": project_id, "number": at} for at, one in numbered]
        connection.execute(insert(corrections), rows)


class Corrections:
    """Lists a project's corrections. Only a job changes them, along with the run that it makes."""

    def __init__(self, database: Database, projects: Projects) -> None:
        self._database = database
        self._projects = projects

    def page(
        self, project_id: str, limit: int | None = None, offset: int = 0
    ) -> list[StoredCorrection]:
        """The project's corrections in every state, newest first."""
        query = paged(_ALL.order_by(corrections.c.number.desc()), limit, offset)
        rows = self._database.rows(query, project=project_id)
        if not rows:
            # An unknown project is an error, and not an empty list.
            self._projects.get(project_id)
        return [_listed(KeptCorrection._make(row)) for row in rows]

    def count(self, project_id: str) -> int:
        """How many corrections the project has had, which is also the number of the last."""
        return int(self._database.value(_LAST_NUMBER, project=project_id))

    def require(self, project_id: str, numbers: Sequence[int]) -> None:
        """Raise a NotFoundError unless each of these is one of the project's corrections."""
        last = self.count(project_id)
        for number in (one for one in numbers if not 1 <= one <= last):
            known = f"Its numbers go from 1 to {last}." if last else "It has none."
            raise NotFoundError(f"Project {quote(project_id)} has no correction {number}. {known}")


def _listed(kept: KeptCorrection) -> StoredCorrection:
    return StoredCorrection(
        number=kept.number,
        id=kept.item_id,
        document=kept.document,
        question=kept.question,
        start=kept.span_start,
        end=kept.span_end,
        old=kept.old_name,
        new=kept.new_name,
        outcome=kept.outcome,
        state=kept.state,
        created_at=as_datetime(kept.created_at),
        job_id=kept.job_id,
    )
