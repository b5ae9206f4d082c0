import os
import re
import shutil
import subprocess
from pathlib import Path

from schemas.events import ProjectCompleted
from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.jobs import drain
from tests.support.servers import missing
from worker import samples
from worker.demo import files

PAGE = Path(__file__).parents[2] / "docs/deployment.md"


def run_as_printed(program, folder, **variables):
    [command] = re.findall(rf"{program} [^`\n]+", PAGE.read_text())
    subprocess.run(command, shell=True, check=True, cwd=folder, env=os.environ | variables)


def fill(store, source_root):
    """One project is scored, and another is due."""
    files.save(source_root)
    store.inbox.accept(ProjectCompleted(project_id="done", source=samples.NEWS).to_bytes())
    drain(store, Settings())
    store.inbox.accept(ProjectCompleted(project_id="due", source=samples.NEWS).to_bytes())
    return store.runs.load("done").result()


def assert_restored(settings, before):
    with Store.open(settings) as store:
        drain(store, settings)
        assert store.runs.load("done").result() == before
        assert store.runs.load("due").result().scores == before.scores


def test_the_pages_commands_back_up_and_restore_postgresql(
    postgres_server, postgres_url, source_root
):
    with Store.open(Settings()) as store:
        before = fill(store, source_root)
    empty = postgres_server.create_database()

    for program, url in (("pg_dump", postgres_url), ("pg_restore", empty)):
        run_as_printed(
            program,
            source_root,
            PATH=str(postgres_server.programs),
            LABELSCORE_DATABASE_URL=url.replace("+psycopg", ""),
        )

    assert_restored(Settings(database_url=empty), before)


def test_the_pages_command_backs_up_a_sqlite_file_that_is_in_use(source_root):
    if not shutil.which("sqlite3"):
        missing("sqlite3")
    with Store.open(Settings()) as store:
        before = fill(store, source_root)
        run_as_printed("sqlite3", source_root)

    assert_restored(Settings(database_url=f"sqlite:///{source_root}/labelscore-backup.db"), before)
