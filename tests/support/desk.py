"""A store, a folder of sources and hand-driven jobs: for staging any order of events."""

import json
from contextlib import contextmanager
from unittest.mock import patch

import pytest
from sqlalchemy import text

from schemas.settings import Settings
from tasks.store.database import Database
from tasks.store.store import Store
from tests.support.jobs import drain, run_jobs

TRUTH = ["yes", "yes", "no", "no"]


def answers(right):
    """Four answers, of which this many are right."""
    return [a if row < right else {"yes": "no", "no": "yes"}[a] for row, a in enumerate(TRUTH)]


def project(document="d1", **labelers):
    """One document of four rows. Each keyword is a labeler, and how many it has right."""
    versions = {name: {"answers": {"q": answers(right)}} for name, right in labelers.items()}
    return {
        "name": "Tickets",
        "questions": [{"id": "q", "type": "single_choice", "options": ["yes", "no"]}],
        "documents": [
            {"id": document, "reviewer": {"answers": {"q": TRUTH}}, "labelers": versions}
        ],
    }


def predicted(right, document="d1"):
    return {"documents": [{"id": document, "answers": {"q": answers(right)}}]}


class Desk:
    def __init__(self, root):
        self.root = root
        self.settings = Settings()
        self.store = Store.open(self.settings)
        self._files = 0

    def configure(self, **settings):
        self.store.close()
        self.settings = self.settings.model_copy(update=settings)
        self.store = Store.open(self.settings)

    def file(self, content, name=None):
        """The address of a file with this JSON. Text is an address already."""
        if isinstance(content, str):
            return content
        self._files += 1
        name = name or f"file-{self._files}.json"
        (self.root / name).write_text(json.dumps(content))
        return name

    def send(self, **event):
        return self.store.inbox.accept(json.dumps({"project_id": "p"} | event).encode()).job_id

    def complete(self, source, predictions=None, **more):
        files = {name: self.file(content) for name, content in (predictions or {}).items()}
        return self.send(
            type="project.completed", source=self.file(source), predictions=files, **more
        )

    def agent(self, labeler, predictions=None, **more):
        file = predictions and self.file(predictions)
        return self.send(type="agent.finished", labeler=labeler, predictions=file, **more)

    def rescore(self, **options):
        return self.send(type="rescore.requested", options=options)

    def status(self):
        return self.store.projects.get("p").status

    def claim(self):
        return next(iter(self.store.ledger.claim_next("test")), None)

    def run(self, claim=None):
        [result] = run_jobs(self.store, self.settings, [claim or self.claim()])
        return result

    def drain(self, most=1):
        return drain(self.store, self.settings, most)

    def job(self, job_id):
        return self.store.jobs.get(job_id)

    def right(self, run_id=None):
        """How many answers each labeler has right, in the project's stored result."""
        result = self.store.runs.load("p", run_id).result()
        return {labeler.id: labeler.scores.correct for labeler in result.by_labeler}

    def sql(self, statement):
        database = Database(self.settings)
        with database.transaction() as connection:
            result = connection.execute(text(statement))
            rows = [tuple(row) for row in result] if result.returns_rows else None
        database.close()
        return rows

    def rows_in(self, table):
        return self.sql(f"SELECT count(*) FROM {table}")[0][0]

    def lapse(self):
        """Let every lease and delay run out, and sweep."""
        self.sql("UPDATE jobs SET leased_until = leased_until - 1e6, due_at = due_at - 1e6")
        return self.store.ledger.expire()

    @contextmanager
    def just_before_commit(self, *actions):
        """Let something else happen between the first job's counting and each try to commit."""
        commit, pending, first = self.store.changes.commit, list(actions), []

        def interrupted(wanted, **options):
            first.append(wanted[0].claim.job_id)
            if pending and first[-1] == first[0]:
                pending.pop(0)()
            return commit(wanted, **options)

        with patch.object(self.store.changes, "commit", interrupted):
            yield
        assert not pending


@pytest.fixture
def desk(database_url, source_root):
    """On SQLite, then on PostgreSQL."""
    made = Desk(source_root)
    yield made
    made.store.close()
