"""Which workers are alive."""

from sqlalchemy import delete, exists, select

from schemas.jobs import LiveWorker
from tasks.store.clock import NOW, as_datetime
from tasks.store.database import Database
from tasks.store.tables import workers

# A worker beats every few seconds, and counts as alive for this long after each beat.
_LIFE_SECONDS = 12

ANY_IS_LIVE = exists().where(workers.c.live_until > NOW)


class Workers:
    """The workers' heartbeats."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def beat(self, name: str, concurrency: int) -> None:
        """Record that the worker is alive."""
        seen = {"concurrency": concurrency, "seen_at": NOW, "live_until": NOW + _LIFE_SECONDS}
        add = self._database.upsert(workers).values(name=name, started_at=NOW, **seen)
        self._database.write(add.on_conflict_do_update(index_elements=["name"], set_=seen))

    def leave(self, name: str) -> None:
        """Forget a worker that is stopping."""
        self._database.write(delete(workers).where(workers.c.name == name))

    def live(self) -> list[LiveWorker]:
        """List the workers whose last heartbeat is recent."""
        query = select(workers).where(workers.c.live_until > NOW).order_by(workers.c.name)
        return [
            LiveWorker(
                name=row.name,
                concurrency=row.concurrency,
                started_at=as_datetime(row.started_at),
                seen_at=as_datetime(row.seen_at),
            )
            for row in self._database.rows(query)
        ]
