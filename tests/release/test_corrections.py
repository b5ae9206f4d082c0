"""A project that an earlier release stored can be corrected, and its earlier run stays."""

import json

import pytest

from labelscore.analysis.mistakes.items import list_items
from labelscore.models.results import Filters
from schemas.settings import Settings
from tasks.store.store import Store
from tests.release.format_1 import projects as format_1
from tests.release.format_2 import projects as format_2
from tests.release.recordings import load_store, migrate_to
from tests.support.jobs import drain


@pytest.mark.parametrize(
    ("release", "revision"), [(format_1, None), (format_2, None), (format_2, "0004")]
)
def test_a_stored_project_is_corrected(database_url, source_root, release, revision):
    load_store(release, database_url, source_root)
    if revision:
        migrate_to(revision)
    with Store.open(Settings()) as store:
        drain(store, Settings())
        runs = (store.runs.load(one.id) for one in store.projects.page() if one.status.has_scores)
        before, error = next(
            (run, error)
            for run in sorted(runs, key=lambda run: run.project.id)
            for error in list_items(run, Filters(), limit=20).items
            if error.row and error.truth.id and error.predicted.id
        )
        name, scores = before.project.id, before.result().scores
        item = {"id": error.id, "document": error.document.id, "question": error.matrix.id}
        (source_root / "c.json").write_text(json.dumps([item | {"answer": error.predicted.id}]))
        event = {"type": "project.corrected", "project_id": name, "corrections": "c.json"}
        store.inbox.accept(json.dumps(event).encode())
        drain(store, Settings())

        [stored] = store.corrections.page(name)
        assert (stored.old, stored.new) == (error.truth.name, error.predicted.name)
        assert store.runs.load(name).result().scores != scores
    with Store.open(Settings()) as store:
        assert store.runs.load(name, before.run.id).result().scores == scores
