"""The tables. docs/store.md describes them; a change here needs a migration."""

from typing import Any, get_args

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

from labelscore.models.metrics import Section
from schemas.jobs import Stage

STAGES: tuple[Stage, ...] = get_args(Stage)
# The metrics that are columns of `scores`.
SCORE_COLUMNS = (
    *("accuracy", "precision", "recall", "f1", "micro_precision", "micro_recall", "micro_f1"),
    *("supported_precision", "supported_recall", "supported_f1"),
    *("positive_precision", "positive_recall", "positive_f1"),
)
# The sections of a result that have rows in `question_scores`.
QUESTION_SECTIONS: tuple[Section, ...] = ("multi_answer", "ratings")
# The metrics that are columns of `question_scores`.
QUESTION_SCORE_COLUMNS = (
    *("exact_match", "jaccard", *SCORE_COLUMNS[1:]),
    *("mae", "rmse", "pearson", "spearman", "quadratic_kappa", "bias"),
)
# `stage_totals` has this many rows. With only one, every commit would wait for the one before.
STAGE_SHARDS = 16


def storable(value: str | None) -> str | None:
    """Text with NUL and lone surrogates escaped, since the databases refuse them."""
    return value and value.encode(errors="backslashreplace").decode().replace("\0", r"\x00")


class AnyText(TypeDecorator[str]):
    """A column that takes any text."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return storable(value)


# SQLite numbers rows only in a column of the type INTEGER, which has 64 bits there.
_Id = BigInteger().with_variant(Integer, "sqlite")
# Seconds since 1970, on the database's clock.
_Instant = Double


def _required(name: str, type_: Any, *more: Any, **options: Any) -> Column[Any]:
    return Column(name, type_, *more, nullable=False, **options)


def _stage_columns() -> list[Column[Any]]:
    return [_required(f"{stage}_seconds", Double) for stage in STAGES]


metadata = MetaData()

jobs = Table(
    "jobs",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("parent_id", _Id, ForeignKey("jobs.id", ondelete="CASCADE"), index=True),
    # 0 for an event's job, and from 1 for its parts. Jobs are taken in this order.
    _required("part", Integer),
    Column("event_id", AnyText),
    Column("type", AnyText),
    Column("project_id", AnyText),
    Column("labeler", AnyText),
    # Whether a rescore asks for the source to be read again.
    Column("reread", Boolean),
    _required("state", AnyText),
    # Only ever rises, so an attempt that lost its lease can never pass for the current one.
    _required("attempt", Integer),
    # Since the job was accepted or an operator retried it.
    _required("failures", Integer),
    Column("worker", AnyText),
    Column("progress", Double),
    Column("run_id", _Id),
    _required("created_at", _Instant),
    # The event's `occurred_at`, else its arrival.
    _required("occurred_at", _Instant),
    # Null while the job runs under a lease that it shares with a group.
    Column("due_at", _Instant),
    Column("started_at", _Instant),
    # Null while a running job's parts do its work.
    Column("leased_until", _Instant),
    Column("finished_at", _Instant),
    Column("kind", AnyText),
    Column("error", AnyText),
    Column("note", AnyText),
    Column("plan", LargeBinary),
    Column("body", LargeBinary),
    # The choices of the question that a dead job asks, each with its label and options.
    Column("choices", JSON(none_as_null=True)),
    # The choices that operators have made, in order, each with its number and options.
    Column("answers", JSON),
    # The batch that its event is for, if it names one.
    Column("batch", AnyText),
    Index("ix_jobs_state", "state", "part", "id"),
    Index("ix_jobs_project", "project_id", "state", "id"),
    sqlite_autoincrement=True,
)

# Which job an event or a delivery became. An event's receipt outlives its job.
receipts = Table(
    "receipts",
    metadata,
    Column("key", AnyText, primary_key=True),
    _required("digest", AnyText),
    _required("job_id", _Id),
    # The project whose deletion frees the event's id. It is null if the receipt stays for good.
    Column("project_id", AnyText, index=True),
)

# The attempts that have ended.
attempts = Table(
    "attempts",
    metadata,
    Column("job_id", _Id, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    _required("worker", AnyText),
    _required("started_at", _Instant),
    _required("finished_at", _Instant),
    _required("outcome", AnyText),
    Column("error", AnyText),
    *_stage_columns(),
)

stage_totals = Table(
    "stage_totals",
    metadata,
    Column("shard", Integer, primary_key=True, autoincrement=False),
    _required("attempts", BigInteger),
    *_stage_columns(),
)

workers = Table(
    "workers",
    metadata,
    Column("name", AnyText, primary_key=True),
    _required("concurrency", Integer),
    _required("started_at", _Instant),
    _required("seen_at", _Instant),
    _required("live_until", _Instant),
)

# Announcements that are not yet known to be published.
outbox = Table(
    "outbox",
    metadata,
    Column("id", _Id, primary_key=True),
    _required("key", AnyText),
    _required("leased_until", _Instant),
    _required("body", LargeBinary),
    Column("project_id", AnyText),
)

# Announcements on their way to one receiver each. A row is deleted once it is delivered.
deliveries = Table(
    "deliveries",
    metadata,
    Column("id", _Id, primary_key=True),
    _required("receiver", AnyText),
    _required("attempts", Integer),
    _required("created_at", _Instant),
    # It is null once the delivery is given up.
    Column("due_at", _Instant),
    Column("error", AnyText),
    _required("body", LargeBinary),
    Column("project_id", AnyText),
    Index("ix_deliveries_due", "receiver", "due_at"),
    sqlite_autoincrement=True,
)

# The receivers that have asked for a pause, or for no more announcements.
receiver_pauses = Table(
    "receiver_pauses",
    metadata,
    Column("receiver", AnyText, primary_key=True),
    # A digest of the address that asked, since another address starts afresh.
    _required("address", AnyText),
    # It is null if the receiver is gone for good.
    Column("until", _Instant),
)

projects = Table(
    "projects",
    metadata,
    Column("id", AnyText, primary_key=True),
    _required("name", AnyText),
    # Rises with every change to what the next run would be made from.
    _required("revision", BigInteger),
    _required("updated_at", _Instant, index=True),
    # When the last agent that wrote its labels into the source was heard of.
    Column("written_at", _Instant),
    # The name that an event's options gave, which outranks the source's own.
    Column("given_name", AnyText),
    # The attempt that commits next, because others have got in before it too often.
    Column("turn_job_id", _Id),
    Column("turn_attempt", Integer),
    # The rest is null until the project is completed.
    Column("run_id", _Id),
    Column("completion_job_id", _Id),
    Column("completed_at", _Instant),
    # Its place in each labeler's trend, which a corrected upload does not change.
    Column("first_completed_at", _Instant),
    Column("source", AnyText),
    Column("prediction_addresses", JSON),
    Column("options", AnyText),
    # When the reading of the current run's source began.
    Column("read_at", _Instant),
    # The newest event that reopened it. It counts only while it is newer than the completion.
    Column("reopened_at", _Instant),
    Column("reopening_job_id", _Id),
)

# The batches that each project has now, with the newest completion of each.
batches = Table(
    "batches",
    metadata,
    Column("project_id", AnyText, primary_key=True),
    Column("name", AnyText, primary_key=True),
    _required("job_id", _Id),
    _required("occurred_at", _Instant),
    # The completion that first sent it, which gives it its place.
    _required("first_job_id", _Id),
    _required("first_occurred_at", _Instant),
    _required("source", AnyText),
    _required("prediction_addresses", JSON),
    _required("options", AnyText),
)

runs = Table(
    "runs",
    metadata,
    Column("id", _Id, primary_key=True),
    _required("project_id", AnyText, index=True),
    _required("project_name", AnyText),
    Column("job_id", _Id),
    _required("created_at", DateTime(timezone=True)),
    _required("options", AnyText),
    _required("headline", JSON),
    # The job that read each labeler's predictions, and the one that read the blocks.
    _required("predictions", JSON),
    _required("blocks_job_id", _Id),
    _required("block_count", Integer),
    _required("has_text", Boolean),
    _required("header", AnyText),
    _required("counts", LargeBinary),
    _required("number", Integer, server_default="0"),
    Column("occurred_at", DateTime(timezone=True)),
    Column("gate", AnyText),
    Column("versions", JSON),
    # It is null in earlier runs whose main score was the F1 in `headline`.
    Column("main_score", AnyText),
    # Set if its labels are batches, which several jobs read: see `batch_labels`.
    Column("batches", LargeBinary),
    sqlite_autoincrement=True,
)

scores = Table(
    "scores",
    metadata,
    _required("run_id", _Id, ForeignKey("runs.id", ondelete="CASCADE"), index=True),
    # overall, document, labeler, question or label_set.
    _required("scope", AnyText),
    Column("id", AnyText),
    Column("name", AnyText),
    _required("total", BigInteger),
    _required("correct", BigInteger),
    *(Column(metric, Double) for metric in SCORE_COLUMNS),
    # The column that holds the row's main score. A document's row has none.
    Column("main_metric", AnyText),
    # Only a labeler's row has these. The last three are null in runs from before they were stored.
    Column("coverage", Double),
    Column("shared", BigInteger),
    Column("gap", Double),
    Column("versus_pool", AnyText),
    Index(
        "ix_scores_labeler",
        "id",
        postgresql_where=text("scope = 'labeler'"),
        sqlite_where=text("scope = 'labeler'"),
    ),
)

# The questions with several answers or ratings, which are not in `scores`.
question_scores = Table(
    "question_scores",
    metadata,
    _required("run_id", _Id, ForeignKey("runs.id", ondelete="CASCADE"), index=True),
    # multi_answer or ratings.
    _required("kind", AnyText),
    _required("id", AnyText),
    _required("name", AnyText),
    # Both are null for all labelers together.
    Column("labeler", AnyText),
    Column("coverage", Double),
    _required("total", BigInteger),
    _required("correct", BigInteger),
    *(Column(metric, Double) for metric in QUESTION_SCORE_COLUMNS),
)

class_scores = Table(
    "class_scores",
    metadata,
    _required("run_id", _Id, ForeignKey("runs.id", ondelete="CASCADE"), index=True),
    # The kind and the id of the question or label set.
    _required("kind", AnyText),
    _required("matrix", AnyText),
    # It is null for all labelers together.
    Column("labeler", AnyText),
    # Both are null for the empty answer.
    Column("id", AnyText),
    Column("name", AnyText),
    *(_required(metric, Double) for metric in ("precision", "recall", "f1")),
    _required("support", BigInteger),
    _required("predicted", BigInteger),
)

blocks = Table(
    "blocks",
    metadata,
    Column("job_id", _Id, primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("labels", LargeBinary),
)

# What parts have counted, until their job merges it.
block_counts = Table(
    "block_counts",
    metadata,
    Column("job_id", _Id, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("counts", LargeBinary),
)

predictions = Table(
    "predictions",
    metadata,
    Column("job_id", _Id, primary_key=True),
    Column("labeler", AnyText, primary_key=True),
    _required("project_id", AnyText, index=True),
    _required("occurred_at", _Instant),
    # pending (only its job's parts use it), remembered, or removed.
    _required("state", AnyText),
    # Null if the labeler wrote into the source.
    Column("labels", LargeBinary),
    # The options of their event that stay with them, such as the version.
    Column("options", AnyText),
    # Null if they are for the whole project.
    Column("batch", AnyText),
)

# `tasks.store.corrections.KeptCorrection` explains these columns.
corrections = Table(
    "corrections",
    metadata,
    Column("project_id", AnyText, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    _required("job_id", _Id),
    _required("created_at", _Instant),
    *(_required(name, AnyText) for name in ("state", "question", "document", "item_id")),
    *(_required(name, AnyText) for name in ("label", "outcome")),
    *(Column(name, Integer) for name in ("span_start", "span_end")),
    *(Column(name, AnyText) for name in ("batch", "fingerprint", "source_label")),
    *(Column(name, AnyText) for name in ("old_name", "new_name")),
)

uploads = Table(
    "uploads",
    metadata,
    Column("id", _Id, primary_key=True),
    # A digest of the name and the content. It is null until the last chunk is stored.
    Column("key", AnyText, index=True, unique=True),
    _required("name", AnyText),
    _required("size", BigInteger),
    # When it was last written to, or sent again.
    _required("touched_at", _Instant),
    # How many of those who sent it have yet to send their event, and how long it waits for them.
    _required("expected_events", Integer, server_default="0"),
    _required("expected_until", _Instant, server_default="0"),
    sqlite_autoincrement=True,
)

upload_chunks = Table(
    "upload_chunks",
    metadata,
    Column("upload_id", _Id, ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("data", LargeBinary),
)

# Which jobs' events name which uploads. A row outlives its job while the project needs the file.
upload_uses = Table(
    "upload_uses",
    metadata,
    Column("key", AnyText, primary_key=True),
    Column("job_id", _Id, primary_key=True),
    _required("project_id", AnyText, index=True),
)

# What has been deleted, and is not yet gone from the database's files.
purges = Table(
    "purges",
    metadata,
    Column("id", _Id, primary_key=True),
    # With neither of these, only SQLite's log is left to be emptied.
    Column("upload_id", _Id),
    Column("blocks_job_id", _Id),
    sqlite_autoincrement=True,
)

# Browsers' sessions.
sessions = Table(
    "sessions",
    metadata,
    Column("key", AnyText, primary_key=True),
    _required("expires_at", _Instant),
)

# The health check rewrites its one row, to learn whether the database can be written.
write_probe = Table(
    "write_probe",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    _required("padding", LargeBinary),
)
