"""A project's batches: the completions that it has now, and the labels that a run holds of them."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from labelscore.models.options import Options
from tasks.store.database import Database
from tasks.store.labels import EventOrder
from tasks.store.tables import batches, predictions

_BATCHES = (
    select(batches)
    .where(batches.c.project_id == bindparam("project"))
    .order_by(batches.c.first_occurred_at, batches.c.first_job_id)
)


class Completion(NamedTuple):
    """The newest event that completed a project or a batch, with the options that it has now."""

    order: EventOrder
    source: str
    options: Options
    # The addresses of the predictions that came with it.
    predictions: list[str]


class SentBatch(NamedTuple):
    """One of a project's batches, as it was last sent."""

    name: str
    completion: Completion
    # The event that first sent it, which gives it its place among the others.
    first: EventOrder


def sent_batches(database: Database, project_id: str) -> list[SentBatch]:
    """A project's batches, in order."""
    return [
        SentBatch(
            row.name,
            Completion(
                EventOrder(row.occurred_at, row.job_id),
                row.source,
                Options.model_validate_json(row.options),
                row.prediction_addresses,
            ),
            EventOrder(row.first_occurred_at, row.first_job_id),
        )
        for row in database.rows(_BATCHES, project=project_id)
    ]


def save_batches(
    connection: Connection, project_id: str, new: Sequence[SentBatch], old: Sequence[SentBatch]
) -> None:
    """Store the project's batches. The predictions for one that is gone are removed with it."""
    changed = [batch.name for batch in old if batch not in new]
    its_own = batches.c.project_id == project_id
    connection.execute(delete(batches).where(its_own, batches.c.name.in_(changed)))
    for name, completion, first in (batch for batch in new if batch not in old):
        row = {
            "project_id": project_id,
            "name": name,
            "first_occurred_at": first.occurred_at,
            "first_job_id": first.job_id,
            "source": completion.source,
            "prediction_addresses": completion.predictions,
            "options": completion.options.model_dump_json(exclude_defaults=True),
        }
        connection.execute(insert(batches), row | completion.order._asdict())
    if gone := {batch.name for batch in old} - {batch.name for batch in new}:
        theirs = (predictions.c.project_id == project_id) & predictions.c.batch.in_(gone)
        remembered = update(predictions).where(theirs, predictions.c.state == "remembered")
        connection.execute(remembered.values(state="removed"))


def assign_predictions(
    connection: Connection, project_id: str, assigned: Mapping[str, Collection[int]]
) -> None:
    """Record that the predictions of these jobs, by the name of a batch, are for it alone."""
    for name, job_ids in assigned.items():
        theirs = (predictions.c.project_id == project_id) & predictions.c.job_id.in_(job_ids)
        connection.execute(update(predictions).where(theirs).values(batch=name))
