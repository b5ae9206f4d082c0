import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
from tasks.store import database, fence, migrate, tables
from tasks.store.database import Database
from tasks.store.store import Store
from tests.support.desk import Desk, predicted, project
from tests.support.servers import free_port

FORK = multiprocessing.get_context("fork")


def in_processes(count, action):
    processes = [FORK.Process(target=action) for _ in range(count)]
    for process in processes:
        process.start()
    for process in processes:
        process.join(120)
    assert [process.exitcode for process in processes] == [0] * count


def test_the_migrations_make_the_tables_that_the_code_expects(desk):
    with Database(desk.settings).transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
    assert ScriptDirectory(str(migrate.SCRIPTS)).get_heads() == [migrate.HEAD]
    assert desk.rows_in("stage_totals") == tables.STAGE_SHARDS


def test_several_processes_can_open_a_new_store_at_once(database_url):
    together = FORK.Barrier(4)

    def start():
        together.wait()
        Store.open(Settings()).inbox.accept(b"")

    in_processes(4, start)

    with Store.open(Settings()) as store:
        assert store.jobs.count() == 4


def test_forked_processes_can_use_an_open_store(desk):
    for _ in range(6):
        desk.complete(project(ann=3))

    in_processes(2, desk.drain)

    assert desk.store.jobs.count("done") == 6


def test_a_store_that_is_up_to_date_opens_without_alembic():
    Store.open(Settings()).close()
    code = (
        "import sys; from schemas.settings import Settings; from tasks.store.store import Store; "
        "Store.open(Settings()); assert 'alembic' not in sys.modules"
    )
    subprocess.run([sys.executable, "-P", "-c", code], check=True)


def test_a_store_of_a_newer_release_is_refused(desk):
    desk.sql("UPDATE alembic_version SET version_num = '9999'")

    with pytest.raises(InputError, match=r"'9999'.*upgrade labelscore"):
        Store.open(desk.settings)


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2"])
def test_an_unreachable_database_is_an_outage_that_keeps_its_password(scheme):
    url = f"{scheme}://user:SECRET@127.0.0.1:{free_port()}/labels"

    with pytest.raises(OutageError, match=r"labels at 127\.0\.0\.1 is unavailable") as caught:
        Store.open(Settings(database_url=url))

    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    "url",
    ["SECRET", "mysql://u:SECRET@127.0.0.1/d", "postgres://u:a@SECRET@127.0.0.1/d", "sqlite://"],
)
def test_a_wrong_url_is_named_and_not_shown(url):
    with pytest.raises(InputError, match="LABELSCORE_DATABASE_URL") as caught:
        Store.open(Settings(database_url=url), migrate=False)

    assert "SECRET" not in str(caught.value)


def test_a_home_that_cannot_hold_a_database_is_a_clear_error(home):
    (home / "labelscore.db").write_text("not a database, " * 100)

    with pytest.raises(OutageError, match="file is not a database"):
        Store.open(Settings())
    with pytest.raises(OutageError, match="Set LABELSCORE_HOME"):
        Store.open(Settings(home=home / "labelscore.db" / "below"))


def test_a_store_recovers_when_postgresql_is_back(postgres_url, postgres_server):
    with Store.open(Settings()) as store:
        postgres_server.stop()
        with pytest.raises(OutageError):
            store.jobs.count()
        postgres_server.start()

        assert store.inbox.accept(b"").new


def test_a_worker_frozen_in_a_transaction_loses_its_locks(postgres_url, monkeypatch):
    monkeypatch.setattr(database, "_SHORTEST_IDLE_SECONDS", 1)
    with Store.open(Settings()) as store:
        job_id = store.inbox.accept(b'{"project_id": "p"}').job_id

        def discard_while_frozen():
            with Database(Settings(lease_seconds=1)).transaction() as connection:
                fence.lock_project(connection, "p")
                store.admin.discard(job_id)

        with pytest.raises(OutageError):
            discard_while_frozen()
        assert store.jobs.summary(job_id).state == "discarded"


def test_jobs_run_behind_pgbouncer_and_leave_nothing_in_its_sessions(pgbouncer_url, source_root):
    desk = Desk(source_root)
    for number in range(30):
        desk.complete(project(ann=3), {"model": predicted(2)}, project_id=f"p{number}")

    with ThreadPoolExecutor(3) as pool:
        results = [each for some in pool.map(lambda _: desk.drain(), range(3)) for each in some]

    assert [result.state for result in results] == ["done"] * 30
    with closing(Database(desk.settings)) as outside:
        for _ in range(10):
            assert outside.value(text("SELECT count(*) FROM pg_prepared_statements")) == 0
            assert outside.value(text("SHOW idle_in_transaction_session_timeout")) == "0"
    desk.store.close()


def test_a_direct_connection_still_prepares_its_statements(postgres_url):
    with closing(Database(Settings())) as direct:
        count = text("SELECT count(*) FROM pg_prepared_statements")
        assert max(direct.value(count) for _ in range(10)) > 0


def test_the_write_probe_fails_on_a_database_that_can_only_be_read(postgres_url):
    with Store.open(Settings()) as store:
        store.check_writable()
        store.check_writable()
    read_only = f"{postgres_url}?options=-cdefault_transaction_read_only%3Don"

    with Store.open(Settings(database_url=read_only)) as store:
        assert store.jobs.count() == 0
        with pytest.raises(OutageError, match="read-only"):
            store.check_writable()
