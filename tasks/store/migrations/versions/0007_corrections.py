"""Keep corrections of the ground truth."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "corrections",
        sa.Column("project_id", sa.Text(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("job_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("state", "question", "document", "item_id", "label", "outcome")
        ),
        *(sa.Column(name, sa.Integer()) for name in ("span_start", "span_end")),
        *(
            sa.Column(name, sa.Text())
            for name in ("batch", "fingerprint", "source_label", "old_name", "new_name")
        ),
    )
