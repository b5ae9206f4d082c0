"""Opening a release's recorded store, and holding today's answers to the recorded ones."""

import json
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
import pytest
from alembic import command
from alembic.config import Config

from schemas.settings import Settings
from tasks.store import migrate
from tasks.store.database import Database

DATABASES = ["sqlite", "postgresql"]
# Sentences for people may be reworded.
WORDING = {"message", "reason", "detail", "verdict", "summary"}


def recorded(projects, name):
    """The answers in one file of the release whose `projects` module this is."""
    return json.loads(_file(projects, f"{name}.json").read_text())


def load_store(projects, database_url, source_root):
    """Put the release's store into an empty database, and give what the release answered."""
    projects.write_sources(source_root)
    if database_url.startswith("sqlite"):
        with closing(sqlite3.connect(database_url.removeprefix("sqlite:///"))) as connection:
            connection.executescript(_file(projects, "sqlite.sql").read_text())
        return recorded(projects, "sqlite")
    with psycopg.connect(database_url.replace("+psycopg", "")) as connection:
        connection.execute(_file(projects, "postgresql.sql").read_text())
    return recorded(projects, "postgresql")


@contextmanager
def shared_store(projects, database, request):
    """Gives the settings of the release's store, for a fixture that several tests share."""
    folder = request.getfixturevalue("tmp_path_factory").mktemp("release")
    server = request.getfixturevalue("postgres_server") if database == "postgresql" else None
    url = server.create_database() if server else f"sqlite:///{folder / 'store.sqlite'}"
    load_store(projects, url, folder)
    try:
        yield Settings(home=folder, source_root=folder, database_url=url)
    finally:
        if server:
            server.drop_database(url)


def assert_keeps(today, released, where):
    """Today's answer may have more fields, warnings and notes. The released ones stay."""
    if isinstance(released, dict):
        assert released.keys() <= today.keys(), f"{where}: {today}"
        for key in released.keys() - WORDING:
            pair = today[key], released[key]
            if key == "warnings":
                codes = {warning["code"] for warning in released[key]}
                pair = (_having(codes, warnings) for warnings in pair)
            if key == "skipped":
                # Format 2 also listed the questions that it scored in sections of their own.
                sections = (released.get(name, []) for name in ("multi_answer", "ratings"))
                scored = {question["id"] for section in sections for question in section}
                pair = today[key], [one for one in released[key] if one["id"] not in scored]
            if key == "notes":
                # A gate no longer notes that a column of metadata was not tested.
                kept = [line for line in released[key] if not line.startswith("The column 'lang'")]
                pair = [line for line in today[key] if line in kept], kept
            assert_keeps(*pair, f"{where}.{key}")
    elif isinstance(released, list):
        assert len(today) == len(released), f"{where}: {today}, not {released}"
        for index, pair in enumerate(zip(today, released, strict=True)):
            assert_keeps(*pair, f"{where}[{index}]")
    elif isinstance(released, float):
        assert today == pytest.approx(released, rel=1e-12), f"{where}: {today}, not {released}"
    else:
        assert today == released, f"{where}: {today!r}, not {released!r}"


def _having(codes, warnings):
    chosen = (warning for warning in warnings if warning["code"] in codes)
    return sorted(chosen, key=lambda warning: warning["code"])


def _file(projects, name):
    return Path(projects.__file__).parent / "recorded" / name


def migrate_to(revision):
    """Bring the store up to one revision, as a commit between the releases left it."""
    config, database = Config(), Database(Settings())
    config.set_main_option("script_location", str(migrate.SCRIPTS))
    with database.transaction() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, revision)
    database.close()
