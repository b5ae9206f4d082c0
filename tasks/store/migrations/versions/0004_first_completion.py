"""Record when each project was first completed."""

from datetime import UTC

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

# The earliest run that is kept is the best evidence. A date in the future is taken for a mistake.
_DATES = sa.text(
    "SELECT id, completed_at, updated_at, "
    "(SELECT min(occurred_at) FROM runs WHERE runs.project_id = projects.id) AS first_run_at "
    "FROM projects WHERE completed_at IS NOT NULL"
).columns(first_run_at=sa.DateTime(timezone=True))
_SET = sa.text("UPDATE projects SET first_completed_at = :date WHERE id = :id")


def upgrade() -> None:
    op.add_column("projects", sa.Column("first_completed_at", sa.Double()))
    connection = op.get_bind()
    for row in connection.execute(_DATES).all():
        dates = [row.completed_at, row.updated_at]
        if first_run := row.first_run_at:
            dates.append(first_run.replace(tzinfo=first_run.tzinfo or UTC).timestamp())
        connection.execute(_SET, {"id": row.id, "date": min(dates)})
