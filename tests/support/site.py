"""A real web server whose jobs run in the test's own process, when the test says so."""

import json

import pytest

from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.jobs import drain
from tests.support.web import serving

READ_TOKEN = "only-for-reading"


class Site:
    def __init__(self, settings, store, client):
        self.settings, self.store, self.client = settings, store, client
        self.url = str(client.base_url).rstrip("/")

    def send(self, **event):
        """Make a job of any event, valid or not, as the intake from Redis does."""
        return self.store.inbox.accept(json.dumps(event).encode()).job_id

    def upload(self, name, content):
        """The address of an upload with these bytes or lines."""
        data = content if isinstance(content, bytes) else "\n".join(content).encode()
        return self.store.uploads.add(name, [data]).source

    def work(self):
        drain(self.store, self.settings)

    def complete(self, project, **options):
        (self.settings.source_root / "project.json").write_text(json.dumps(project))
        self.send(
            type="project.completed",
            project_id=project["id"],
            source="project.json",
            options=options,
        )
        self.work()

    def complete_table(self, project_id, rows, **options):
        """Score a CSV file with these lines."""
        (self.settings.source_root / "table.csv").write_text("\n".join(rows) + "\n")
        self.send(
            type="project.completed", project_id=project_id, source="table.csv", options=options
        )
        self.work()

    def predict(self, project_id, labeler, predictions, **options):
        (self.settings.source_root / "predictions.json").write_text(json.dumps(predictions))
        self.send(
            type="agent.finished",
            project_id=project_id,
            labeler=labeler,
            predictions="predictions.json",
            options=options,
        )
        self.work()

    def get(self, path, **parameters):
        return self.client.get(f"/api{path}", params=parameters).raise_for_status().json()

    def post(self, path, **parameters):
        return self.client.post(f"/api{path}", params=parameters).raise_for_status().json()


@pytest.fixture
def site(request, source_root):
    """A test with a parameter called `token` gets a server that asks for it or READ_TOKEN."""
    token = request.getfixturevalue("token") if "token" in request.fixturenames else None
    settings = Settings(api_token=token, read_token=token and READ_TOKEN)
    with Store.open(settings) as store, serving(settings) as client:
        yield Site(settings, store, client)
