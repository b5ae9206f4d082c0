"""Add questions, pauses, reopening and purges, and keep the options of old runs."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_DAY_SECONDS = 24 * 60 * 60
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
    op.create_table(
        "purges",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("upload_id", _ID),
        sa.Column("blocks_job_id", _ID),
        sqlite_autoincrement=True,
    )
    # The log may hold text that the earlier release deleted.
    op.execute("INSERT INTO purges (upload_id) VALUES (NULL)")
    # A job that is half done counts again, since old and new counts must not be merged.
    op.execute("DELETE FROM block_counts")
    _expect_events_for_uploads()
    _name_projects_of_receipts()
    _restore_chosen_options()
    _spell_out_options_of_runs()
    _name_projects_of_announcements()


def _add_columns() -> None:
    added: list[tuple[str, sa.Column[Any]]] = [
        ("jobs", sa.Column("choices", sa.JSON())),
        ("jobs", sa.Column("answers", sa.JSON())),
        ("jobs", sa.Column("reread", sa.Boolean())),
        ("outbox", sa.Column("project_id", sa.Text())),
        ("deliveries", sa.Column("project_id", sa.Text())),
        ("projects", sa.Column("reopened_at", sa.Double())),
        ("projects", sa.Column("reopening_job_id", _ID)),
        ("receipts", sa.Column("project_id", sa.Text())),
        ("uploads", sa.Column("expected_events", sa.Integer(), nullable=False, server_default="0")),
        ("uploads", sa.Column("expected_until", sa.Double(), nullable=False, server_default="0")),
    ]
    for table, column in added:
        op.add_column(table, column)


def _expect_events_for_uploads() -> None:
    """An upload that no event has named since it was last sent still waits for one."""
    op.execute(
        f"UPDATE uploads SET expected_events = 1, expected_until = touched_at + {_DAY_SECONDS} "
        "WHERE NOT EXISTS (SELECT 1 FROM upload_uses JOIN jobs ON jobs.id = upload_uses.job_id "
        "WHERE upload_uses.key = uploads.key AND jobs.created_at >= uploads.touched_at)"
    )


def _name_projects_of_receipts() -> None:
    """Deleting a project frees the ids of its undated events, which occurred as they arrived."""
    op.execute(
        "UPDATE receipts SET project_id = (SELECT project_id FROM jobs "
        "WHERE jobs.id = receipts.job_id AND jobs.occurred_at = jobs.created_at) "
        "WHERE key NOT LIKE 'delivery:%'"
    )
    op.create_index("ix_receipts_project_id", "receipts", ["project_id"])


def _restore_chosen_options() -> None:
    """A project's options left out a choice that equalled the default. Its events still have it."""
    connection = op.get_bind()
    events = sa.text(
        "SELECT body FROM jobs WHERE project_id = :id AND state = 'done' AND (id = :completion "
        "OR (id > :completion AND type = 'rescore.requested')) ORDER BY id"
    )
    completed = "SELECT id, completion_job_id, options FROM projects WHERE options IS NOT NULL"
    for id_, completion, options in connection.execute(sa.text(completed)).all():
        given: dict[str, Any] = {}
        for body in connection.scalars(events, {"id": id_, "completion": completion}):
            given |= _options_of(body)
        if chosen := {name: value for name, value in _EARLIER_DEFAULTS.items() if name in given}:
            restored = {"id": id_, "options": json.dumps(chosen | json.loads(options))}
            update = "UPDATE projects SET options = :options WHERE id = :id"
            connection.execute(sa.text(update), restored)


def _options_of(body: bytes) -> dict[str, Any]:
    """An event's options. Its fields may be in any letter case."""
    fields = {name.strip().lower(): value for name, value in json.loads(body).items()}
    return fields.get("options") or {}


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
