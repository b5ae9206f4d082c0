"""The store: the job ledger and the results, in one SQL database."""

from typing import Self

from schemas.settings import Settings
from tasks.store.admin import Admin
from tasks.store.changes import Changes
from tasks.store.database import Database
from tasks.store.inbox import Inbox
from tasks.store.jobs import Jobs
from tasks.store.labels import Labels
from tasks.store.ledger import Ledger
from tasks.store.migrate import bring_up_to_date
from tasks.store.outbox import Outbox
from tasks.store.parts import Parts
from tasks.store.projects import Projects
from tasks.store.runs import Runs
from tasks.store.snapshots import Snapshots
from tasks.store.upkeep import Upkeep
from tasks.store.workers import Workers


class Store:
    """Threads may share one. So may a forked process, if no thread was using it at the fork."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        # For readers and operators.
        self.projects = Projects(database)
        self.labels = Labels(database)
        self.runs = Runs(database, self.projects, self.labels)
        self.workers = Workers(database, settings.lease_seconds)
        self.jobs = Jobs(database, self.workers)
        self.admin = Admin(database, self.jobs, self.projects)
        self.upkeep = Upkeep(database, self.projects)
        # For intake, the sweeper and tasks.
        self.inbox = Inbox(database, self.projects)
        self.ledger = Ledger(database, settings)
        self.outbox = Outbox(database, settings.lease_seconds)
        # For running jobs.
        self.snapshots = Snapshots(database, self.projects)
        self.parts = Parts(database)
        self.changes = Changes(database)

    @classmethod
    def open(cls, settings: Settings, *, migrate: bool = True) -> Self:
        """Without `migrate`, the database is not touched until it is first used."""
        database = Database(settings)
        if migrate:
            bring_up_to_date(database)
        return cls(database, settings)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
