"""The store: the job ledger and the results, in one SQL database."""

import os
from typing import Self

from schemas.settings import Settings
from tasks.store.admin import Admin
from tasks.store.changes import Changes
from tasks.store.coalescing import Coalescer
from tasks.store.corrections import Corrections
from tasks.store.database import Database
from tasks.store.deliveries import Deliveries
from tasks.store.inbox import Inbox
from tasks.store.jobs import Jobs
from tasks.store.labelers import Labelers
from tasks.store.labels import Labels
from tasks.store.ledger import Ledger
from tasks.store.migrate import bring_up_to_date
from tasks.store.outbox import Outbox
from tasks.store.parts import Parts
from tasks.store.projects import Projects
from tasks.store.purges import Purger
from tasks.store.runs import Runs
from tasks.store.sessions import Sessions
from tasks.store.snapshots import Snapshots
from tasks.store.tables import write_probe
from tasks.store.upkeep import Upkeep
from tasks.store.uploads import Uploads
from tasks.store.versions import Versions
from tasks.store.workers import Workers

# This is more than a page of either database, so writing it needs room as an event does.
_PROBE_BYTES = 32 * 1024


class Store:
    """Every part of the store, over one database.

    Threads may share it. So may a forked process, if no thread was using it at the fork.
    """

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        # For readers and operators.
        self.projects = Projects(database)
        self.labels = Labels(database)
        self.versions = Versions(database, self.projects)
        self.runs = Runs(database, self.projects, self.labels, self.versions)
        self.labelers = Labelers(database, self.runs)
        self.corrections = Corrections(database, self.projects)
        self.purger = Purger(database)
        self.uploads = Uploads(database, self.purger, settings)
        self.sessions = Sessions(database)
        self.workers = Workers(database)
        self.jobs = Jobs(database, self.workers)
        self.admin = Admin(database, self.jobs, self.projects, self.purger, settings)
        self.upkeep = Upkeep(database, self.projects, self.runs, self.purger, settings)
        # For intake, the sweeper and tasks.
        self.inbox = Inbox(database, self.projects)
        self.coalescer = Coalescer(database, self.projects)
        self.ledger = Ledger(database, settings)
        self.outbox = Outbox(database, settings.lease_seconds)
        self.deliveries = Deliveries(database, settings)
        # For running jobs.
        self.snapshots = Snapshots(database, self.projects)
        self.parts = Parts(database)
        self.changes = Changes(database, self.purger, settings)

    @classmethod
    def open(
        cls, settings: Settings, *, migrate: bool = True, answer_seconds: float | None = None
    ) -> Self:
        """Connect and migrate. Without `migrate`, the database is not touched until it is used.

        With `answer_seconds`, no answer from PostgreSQL for that long is an outage.
        """
        database = Database(settings, answer_seconds)
        if migrate:
            bring_up_to_date(database)
        return cls(database, settings)

    def check_writable(self) -> None:
        """Commit one small write. A full disk or a read-only database is an OutageError."""
        row = {"id": 1, "padding": os.urandom(_PROBE_BYTES)}
        add = self._database.upsert(write_probe).values(row)
        self._database.write(add.on_conflict_do_update(index_elements=["id"], set_=row))

    def close(self) -> None:
        """Close the connections to the database."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
