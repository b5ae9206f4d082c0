"""Store the positive class's scores, each row's main score, and comparisons on shared items."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_POSITIVE = ("positive_precision", "positive_recall", "positive_f1")
# No earlier run has a named positive class, so the kinds of its matrices decide its main score.
_OF_MATRICES = """
    UPDATE scores
    SET main_metric = CASE scope WHEN 'question' THEN 'supported_f1' ELSE 'micro_f1' END
    WHERE scope IN ('question', 'label_set')
"""
_OF_RUNS_AND_LABELERS = """
    UPDATE scores SET main_metric = CASE
        WHEN run_id NOT IN (SELECT run_id FROM scores WHERE scope = 'label_set') THEN 'supported_f1'
        WHEN run_id IN (SELECT run_id FROM scores WHERE scope = 'question') THEN 'f1'
        ELSE 'micro_f1'
    END
    WHERE scope IN ('overall', 'labeler')
"""


def upgrade() -> None:
    for table in ("scores", "question_scores"):
        for metric in _POSITIVE:
            op.add_column(table, sa.Column(metric, sa.Double()))
    op.add_column("scores", sa.Column("main_metric", sa.Text()))
    op.add_column("scores", sa.Column("shared", sa.BigInteger()))
    op.add_column("scores", sa.Column("gap", sa.Double()))
    op.add_column("scores", sa.Column("versus_pool", sa.Text()))
    op.execute(_OF_MATRICES)
    op.execute(_OF_RUNS_AND_LABELERS)
