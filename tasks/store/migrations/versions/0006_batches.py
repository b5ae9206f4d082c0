"""Add batches, and say which batch a job or predictions are for."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "batches",
        sa.Column("project_id", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("job_id", _ID, nullable=False),
        sa.Column("occurred_at", sa.Double(), nullable=False),
        sa.Column("first_job_id", _ID, nullable=False),
        sa.Column("first_occurred_at", sa.Double(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("prediction_addresses", sa.JSON(), nullable=False),
        sa.Column("options", sa.Text(), nullable=False),
    )
    op.add_column("runs", sa.Column("batches", sa.LargeBinary()))
    op.add_column("jobs", sa.Column("batch", sa.Text()))
    op.add_column("predictions", sa.Column("batch", sa.Text()))
