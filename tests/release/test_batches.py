"""A project that an earlier release stored becomes the first batch of a later one."""

import json

import pytest

from schemas.settings import Settings
from tasks.store.store import Store
from tests.release.format_1 import projects as format_1
from tests.release.format_2 import projects as format_2
from tests.release.recordings import load_store, migrate_to
from tests.support.jobs import drain


@pytest.mark.parametrize(
    ("release", "revision"), [(format_1, None), (format_2, None), (format_2, "0004")]
)
def test_a_stored_project_adds_up_with_a_batch(database_url, source_root, release, revision):
    load_store(release, database_url, source_root)
    if revision:
        migrate_to(revision)
    with Store.open(Settings()) as store:
        drain(store, Settings())
        snapshots = {one.id: store.snapshots.of(one.id) for one in store.projects.page()}
        name, completion = next(
            (name, one.completion)
            for name, one in sorted(snapshots.items())
            if one.completion and "://" not in one.completion.source and not one.submissions
            if store.runs.summary(name).scores.total
        )

        def total_after(**event):
            store.inbox.accept(json.dumps({"project_id": name, **event}).encode())
            drain(store, Settings())
            return store.runs.summary(name).scores.total

        alone = total_after(type="rescore.requested")
        options = completion.options.model_dump(exclude_defaults=True)
        options |= {"batch": "again", "repeated_items": "other"}
        both = total_after(type="project.completed", source=completion.source, options=options)

        assert both == 2 * alone
        assert len(store.snapshots.batches(name)) == 2
