"""Write the files in `recorded/` with the code of the release, commit d43e3e2.

They are made once and never edited. To make them again, check that commit out and run, from it:

    PYTHONPATH=. python PATH/TO/tests/release/record.py
"""

import ast
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import projects

from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.jobs import drain, run_job
from tests.support.servers import PostgresServer
from tests.support.web import serving

RECORDED = Path(__file__).parent / "recorded"


def send(store, type_, project_id, **fields):
    store.inbox.accept(json.dumps({"type": type_, "project_id": project_id, **fields}).encode())


def fill(store, settings):
    """Leave finished runs, a waiting agent, dead jobs, a split job half done and a queued one."""
    completed, finished = "project.completed", "agent.finished"
    send(store, completed, "rows", source="first-rows.json", occurred_at="2026-01-05T09:00:00Z")
    send(store, completed, "rows", source="rows.json", id="again")
    send(store, finished, "rows", labeler="model", predictions="model-1.json")
    send(store, finished, "rows", labeler="model", predictions="model-2.json")
    send(store, completed, "spans", source="spans.json", options={"trim": True})
    send(store, finished, "waiting", labeler="model", predictions="model-1.json")
    late = settings.source_root / "late.json"
    hidden = late.rename(late.with_suffix(".hidden"))
    send(store, completed, "dead", source=late.name)
    store.inbox.accept(b"not an event")
    drain(store, settings)
    hidden.rename(late)

    send(store, completed, "private", source="spans.json")
    drain(store, settings.model_copy(update={"store_text": False}))

    send(store, completed, "large", source="large.jsonl", predictions={"model": "model-2.json"})
    for _ in ("the split", "the first part"):
        run_job(store, settings, store.ledger.claim_next("test"))
    send(store, completed, "queued", source="spans.json")


def ask(settings):
    answers = {}
    for command in projects.COMMANDS:
        arguments = [sys.executable, "-m", "worker", *command.split(), "--format", "json"]
        answers[command] = json.loads(subprocess.check_output(arguments))
    with serving(settings) as client:
        answers |= {route: client.get(route).json() for route in projects.ROUTES}
    return answers


def finish(store, settings):
    """The results that the release itself gives for the pending jobs."""
    store.admin.retry_dead()
    store.inbox.accept(json.dumps(projects.LAST_EVENT).encode())
    drain(store, settings)
    results = {name: store.runs.load(name).result() for name in projects.PENDING}
    return {name: each.model_dump(mode="json", exclude={"run"}) for name, each in results.items()}


def record(name, url, dump):
    os.environ["LABELSCORE_DATABASE_URL"] = url
    settings = Settings()
    with Store.open(settings) as store:
        fill(store, settings)
        (RECORDED / f"{name}.sql").write_text(dump())
        write(f"{name}.json", ask(settings) | finish(store, settings))


def write(name, answers):
    """Write JSON with a line for each key."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in answers.items())
    (RECORDED / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def dump_sqlite(file):
    with closing(sqlite3.connect(file)) as connection:
        return "".join(f"{line}\n" for line in connection.iterdump())


def dump_postgresql(server, url):
    command = [server.programs / "pg_dump", "--inserts", "--no-owner", url.replace("+psycopg", "")]
    lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
    # Without its comments and settings, the dump loads into any version of PostgreSQL.
    return "".join(line for line in lines if not line.startswith(("--", "\\", "SET ", "\n")))


def public_names():
    """The classes, functions and constants that each module of `schemas` defines."""
    names = {}
    for file in sorted(Path("schemas").glob("[a-z]*.py")):
        found = []
        for node in ast.parse(file.read_text()).body:
            if isinstance(node, ast.ClassDef | ast.FunctionDef):
                found.append(node.name)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                found.append((node.targets[0] if isinstance(node, ast.Assign) else node.target).id)
        names[f"schemas.{file.stem}"] = [name for name in found if not name.startswith("_")]
    return names


def main():
    write("names.json", public_names())
    server = PostgresServer()
    server.start()
    try:
        with TemporaryDirectory() as folder:
            projects.write_sources(Path(folder))
            os.environ["LABELSCORE_HOME"] = os.environ["LABELSCORE_SOURCE_ROOT"] = folder
            os.environ["LABELSCORE_SPLIT_BYTES"] = "1"
            file, url = Path(folder, "store.db"), server.create_database()
            record("sqlite", f"sqlite:///{file}", lambda: dump_sqlite(file))
            record("postgresql", url, lambda: dump_postgresql(server, url))
    finally:
        server.remove()


if __name__ == "__main__":
    main()
