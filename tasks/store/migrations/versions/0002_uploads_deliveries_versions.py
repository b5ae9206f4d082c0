"""Add uploads, sessions, deliveries, scores by class and question, and more about each run."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _add_columns()
    _number_and_date_runs()
    _add_class_scores()
    _add_question_scores()
    _add_uploads()
    _add_service_tables()


def _add_columns() -> None:
    scores = ("supported_precision", "supported_recall", "supported_f1", "coverage")
    added: dict[str, list[sa.Column[Any]]] = {
        "projects": [
            sa.Column("given_name", sa.Text()),
            sa.Column("turn_job_id", _ID),
            sa.Column("turn_attempt", sa.Integer()),
            sa.Column("prediction_addresses", sa.JSON()),
            sa.Column("read_at", sa.Double()),
        ],
        "runs": [
            sa.Column("number", sa.Integer(), nullable=False, server_default="0"),
            sa.Column("occurred_at", sa.DateTime(timezone=True)),
            sa.Column("gate", sa.Text()),
            sa.Column("versions", sa.JSON()),
            sa.Column("main_score", sa.Text()),
        ],
        "scores": [sa.Column(name, sa.Double()) for name in scores],
        "predictions": [sa.Column("options", sa.Text())],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)
    labelers = sa.text("scope = 'labeler'")
    op.create_index(
        "ix_scores_labeler", "scores", ["id"], postgresql_where=labelers, sqlite_where=labelers
    )


def _number_and_date_runs() -> None:
    """A run whose job has been pruned is dated by when it was stored."""
    occurred_at = "to_timestamp(jobs.occurred_at)"
    if op.get_bind().dialect.name == "sqlite":
        occurred_at = "strftime('%Y-%m-%d %H:%M:%f000', jobs.occurred_at, 'unixepoch')"
    op.execute(
        f"""
        UPDATE runs SET number = numbered.number, occurred_at = coalesce(
            (SELECT {occurred_at} FROM jobs
             WHERE jobs.id = runs.job_id AND jobs.occurred_at BETWEEN 0 AND jobs.created_at),
            runs.created_at
        )
        FROM (
            SELECT id, row_number() OVER (PARTITION BY project_id ORDER BY id) AS number FROM runs
        ) AS numbered
        WHERE numbered.id = runs.id
        """
    )


def _add_class_scores() -> None:
    op.create_table(
        "class_scores",
        sa.Column("run_id", _ID, sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("matrix", sa.Text(), nullable=False),
        sa.Column("labeler", sa.Text()),
        sa.Column("id", sa.Text()),
        sa.Column("name", sa.Text()),
        sa.Column("precision", sa.Double(), nullable=False),
        sa.Column("recall", sa.Double(), nullable=False),
        sa.Column("f1", sa.Double(), nullable=False),
        sa.Column("support", sa.BigInteger(), nullable=False),
        sa.Column("predicted", sa.BigInteger(), nullable=False),
    )
    op.create_index("ix_class_scores_run_id", "class_scores", ["run_id"])


def _add_question_scores() -> None:
    metrics = (
        *("exact_match", "jaccard", "precision", "recall", "f1"),
        *("micro_precision", "micro_recall", "micro_f1"),
        *("supported_precision", "supported_recall", "supported_f1"),
        *("mae", "rmse", "pearson", "spearman", "quadratic_kappa", "bias"),
    )
    op.create_table(
        "question_scores",
        sa.Column("run_id", _ID, sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("labeler", sa.Text()),
        sa.Column("coverage", sa.Double()),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("correct", sa.BigInteger(), nullable=False),
        *(sa.Column(metric, sa.Double()) for metric in metrics),
    )
    op.create_index("ix_question_scores_run_id", "question_scores", ["run_id"])


def _add_uploads() -> None:
    op.create_table(
        "uploads",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("key", sa.Text()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("touched_at", sa.Double(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_uploads_key", "uploads", ["key"], unique=True)
    op.create_table(
        "upload_chunks",
        sa.Column(
            "upload_id", _ID, sa.ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "upload_uses",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("job_id", _ID, primary_key=True),
        sa.Column("project_id", sa.Text(), nullable=False),
    )
    op.create_index("ix_upload_uses_project_id", "upload_uses", ["project_id"])


def _add_service_tables() -> None:
    op.create_table(
        "deliveries",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("receiver", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("due_at", sa.Double()),
        sa.Column("error", sa.Text()),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_deliveries_due", "deliveries", ["receiver", "due_at"])
    op.create_table(
        "sessions",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("expires_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "write_probe",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("padding", sa.LargeBinary(), nullable=False),
    )
