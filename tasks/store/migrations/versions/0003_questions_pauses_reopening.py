"""Add dead jobs' questions, receivers' pauses and reopening, and fix the options of old runs."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

# Earlier runs left these out of their options, as the defaults that they then were.
_EARLIER_DEFAULTS = {
    "trim": False,
    "positions": "characters",
    "join": "id",
    "blank": "empty",
    "clean_answers": False,
}


def upgrade() -> None:
    _add_columns()
    op.drop_index("ix_jobs_project_id", "jobs")
    op.create_index("ix_jobs_project", "jobs", ["project_id", "state", "id"])
    op.create_table(
        "receiver_pauses",
        sa.Column("receiver", sa.Text(), primary_key=True),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("until", sa.Double()),
    )
    _spell_out_options_of_runs()
    _name_projects_of_announcements()


def _add_columns() -> None:
    id_type = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    added: list[tuple[str, sa.Column[Any]]] = [
        ("jobs", sa.Column("choices", sa.JSON())),
        ("jobs", sa.Column("answers", sa.JSON())),
        ("outbox", sa.Column("project_id", sa.Text())),
        ("deliveries", sa.Column("project_id", sa.Text())),
        ("projects", sa.Column("reopened_at", sa.Double())),
        ("projects", sa.Column("reopening_job_id", id_type)),
    ]
    for table, column in added:
        op.add_column(table, column)


def _spell_out_options_of_runs() -> None:
    """A stored run keeps the reading that it was made with, whatever the defaults become."""
    connection = op.get_bind()
    rows = connection.execute(sa.text("SELECT id, options FROM runs")).all()
    changed = [
        {"id": id_, "options": json.dumps(_EARLIER_DEFAULTS | json.loads(options))}
        for id_, options in rows
    ]
    if changed:
        connection.execute(sa.text("UPDATE runs SET options = :options WHERE id = :id"), changed)


def _name_projects_of_announcements() -> None:
    """Fill in each announcement's project, and drop those whose project was deleted before."""
    connection = op.get_bind()
    for table in ("outbox", "deliveries"):
        rows = connection.execute(sa.text(f"SELECT id, body FROM {table}"))
        named = [{"id": id_, "project": json.loads(body)["project_id"]} for id_, body in rows]
        if named:
            update = f"UPDATE {table} SET project_id = :project WHERE id = :id"
            connection.execute(sa.text(update), named)
        op.execute(
            f"DELETE FROM {table} "
            "WHERE project_id IS NOT NULL AND project_id NOT IN (SELECT id FROM projects)"
        )
