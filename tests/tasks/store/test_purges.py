"""What is deleted leaves the database's files, and holds up nobody while it does."""

import json
import sqlite3
from contextlib import closing

import pytest

from labelscore import limits
from tasks.store import purges
from tests.support.desk import Desk, project
from tests.support.traces import files_with

SECRET = "Zanzibar"


@pytest.fixture
def on_sqlite(source_root):
    made = Desk(source_root)
    yield made
    made.store.close()


def upload(desk, padding=0):
    source = project(ann=3)
    source["documents"][0]["text"] = SECRET
    data = json.dumps(source).encode().ljust(padding)
    return desk.store.uploads.add("p.json", [data]).source


def test_without_text_a_finished_upload_is_in_no_file(on_sqlite, home):
    on_sqlite.configure(store_text=False)
    on_sqlite.complete(upload(on_sqlite))
    assert files_with(SECRET, home)

    on_sqlite.drain()

    assert (on_sqlite.right(), files_with(SECRET, home)) == ({"ann": 3}, [])


def test_a_deleted_projects_text_name_and_ids_are_in_no_file(on_sqlite, home):
    on_sqlite.complete(project(ann=1), project_id="other")
    on_sqlite.complete(upload(on_sqlite), project_id=f"{SECRET}-p", id=f"{SECRET}-e")
    on_sqlite.drain()

    on_sqlite.store.upkeep.delete_project(f"{SECRET}-p")

    assert files_with(SECRET, home) == []
    assert on_sqlite.store.runs.summary("other").scores.correct == 1


def test_a_reader_puts_off_the_end_of_a_purge_and_does_not_cancel_it(on_sqlite, home):
    on_sqlite.configure(store_text=False)
    on_sqlite.complete(upload(on_sqlite))
    with closing(sqlite3.connect(home / "labelscore.db")) as reader:
        reader.executescript("BEGIN; SELECT * FROM jobs")
        on_sqlite.drain()
        assert (on_sqlite.right(), on_sqlite.store.purger.is_done()) == ({"ann": 3}, False)

    on_sqlite.store.purger.run()

    assert (files_with(SECRET, home), on_sqlite.store.purger.is_done()) == ([], True)


def test_a_large_upload_goes_in_short_steps_and_an_interrupted_purge_is_finished(desk, monkeypatch):
    chunks = 3 * purges._ROWS_AT_ONCE
    desk.complete(upload(desk, chunks * limits.MIB))
    monkeypatch.setattr(purges, "_BRIEF_STEPS", 1)
    with monkeypatch.context() as killed:
        killed.setattr(purges.Purger, "run", lambda _: pytest.exit("killed"))
        with pytest.raises(pytest.exit.Exception):
            desk.store.upkeep.delete_project("p")
    assert (desk.store.projects.count(), desk.rows_in("upload_chunks")) == (0, chunks)

    desk.store.purger.run_briefly()
    assert desk.rows_in("upload_chunks") == chunks - purges._ROWS_AT_ONCE
    desk.complete(upload(desk, chunks * limits.MIB))
    desk.store.purger.run()
    desk.drain()

    assert (desk.right(), desk.rows_in("upload_chunks")) == ({"ann": 3}, chunks)
    assert (desk.rows_in("uploads"), desk.rows_in("purges")) == (1, 0)


@pytest.mark.parametrize("ending", ["retried", "discarded"])
def test_without_text_an_error_that_quotes_the_input_ends_with_its_job(desk, ending):
    desk.configure(store_text=False)
    job_id = desk.complete(desk.file(project(ann=3), "p.json"))
    desk.store.ledger.fail(desk.claim(), "bad_input", f"Row 2 has {SECRET!r}.")
    assert SECRET in desk.job(job_id).error

    if ending == "retried":
        desk.store.admin.retry(job_id)
        desk.drain()
    else:
        desk.store.admin.discard(job_id)

    assert SECRET not in desk.job(job_id).model_dump_json()
