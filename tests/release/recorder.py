"""What each release's `record.py` needs to write its `recorded/` folder.

This runs with the code of that release, so it uses only what every release has. Recordings are made
once and never edited. To make them again, export the release's commit and run, from that folder:

    PYTHONPATH=.:PATH/TO/tests/release python -m format_2.record
"""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.servers import PostgresServer
from tests.support.web import serving


def send(store, type_, project_id, **fields):
    store.inbox.accept(json.dumps({"type": type_, "project_id": project_id, **fields}).encode())


def ask(settings, commands, routes):
    """What the release answers to each command and route."""
    answers = {}
    for command in commands:
        arguments = [sys.executable, "-m", "worker", *command.split(), "--format", "json"]
        answers[command] = json.loads(subprocess.check_output(arguments))
    with serving(settings) as client:
        answers |= {route: client.get(route).json() for route in routes}
    return answers


def write(file, answers):
    """Write JSON with a line for each key."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in answers.items())
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_both(write_sources, record):
    """Call `record(database, store, settings, dump)` with an empty store of each kind."""
    with _postgres_server() as server, TemporaryDirectory() as folder:
        write_sources(Path(folder))
        os.environ["LABELSCORE_HOME"] = os.environ["LABELSCORE_SOURCE_ROOT"] = folder
        os.environ["LABELSCORE_SPLIT_BYTES"] = "1"
        file, postgres_url = Path(folder, "store.db"), server.create_database()
        for database, url, dump in [
            ("sqlite", f"sqlite:///{file}", partial(_dump_sqlite, file)),
            ("postgresql", postgres_url, partial(_dump_postgresql, server, postgres_url)),
        ]:
            os.environ["LABELSCORE_DATABASE_URL"] = url
            settings = Settings()
            with Store.open(settings) as store:
                record(database, store, settings, dump)


@contextmanager
def _postgres_server():
    server = PostgresServer()
    server.start()
    try:
        yield server
    finally:
        server.remove()


def _dump_sqlite(file):
    with closing(sqlite3.connect(file)) as connection:
        return "".join(f"{line}\n" for line in connection.iterdump())


def _dump_postgresql(server, url):
    command = [server.programs / "pg_dump", "--inserts", "--no-owner", url.replace("+psycopg", "")]
    lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
    # Without its comments and settings, the dump loads into any version of PostgreSQL.
    return "".join(line for line in lines if not line.startswith(("--", "\\", "SET ", "\n")))
