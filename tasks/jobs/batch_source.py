"""The source that a run of batches is counted from: each batch with the predictions for it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from msgspec import structs

from labelscore.errors import PredictionsError
from labelscore.labels.batches.repeats import Repeats
from labelscore.labels.joining.predictions import Predictions
from labelscore.models.options import Options
from labelscore.options import GATE_OPTIONS
from labelscore.sources.batches import compare
from tasks.jobs.options import ADDED_UP, COUNTING, KEPT_WITH_PREDICTIONS, laid_over, overlaid
from tasks.store import codec
from tasks.store.batch_labels import (
    BatchPredictions,
    Loaders,
    StoredBatch,
    StoredBatches,
    check_predictions,
    open_batches,
    opened,
)
from tasks.store.batches import SentBatch
from tasks.store.labels import JOINING, Labels, StoredSource, Submission

# These act on all the labels of a model, whichever of its files they came in.
_READ_AS_ONE = (KEPT_WITH_PREDICTIONS | {"model"}) - {*JOINING, *GATE_OPTIONS, "version"}


class BatchedSource(NamedTuple):
    """A source of batches, and the submissions that are left to be joined to it as a whole."""

    source: StoredSource
    submissions: list[Submission]
    # Why some predictions for a batch are not used.
    misfits: dict[Submission, PredictionsError]


def as_batch(name: str, source: StoredSource, first: int = 0) -> StoredBatch:
    """A source that was read alone as a batch. `first` is the position of its first block."""
    header = source.header.model_dump_json(exclude_defaults=True)
    return StoredBatch(name, source.job_id, first, source.blocks, source.has_text, header)


def compare_batches(
    labels: Labels, sent: Sequence[SentBatch], stored: Mapping[str, StoredBatch]
) -> StoredBatches:
    """Put these batches together, in order. It raises an InputError if they do not fit."""
    batches, compared = [], []
    for name, completion, _ in sent:
        options = completion.options
        batches.append(structs.replace(stored[name], predictions={}, is_named=bool(options.batch)))
        own = opened(batches[-1], labels.loaders())
        compared.append(own._replace(repeated_items=options.repeated_items))
    return StoredBatches(batches, compare(compared))


def source_of(batches: StoredBatches, load: Loaders) -> StoredSource:
    """The stored source that is these batches together."""
    combined = open_batches(batches, load)
    has_text = all(batch.has_text for batch in batches.batches)
    last_job_id = batches.batches[-1].job_id
    encoded = codec.encode(batches)
    return StoredSource(last_job_id, combined.header, combined.blocks, has_text, encoded, combined)


def with_predictions(
    source: StoredSource,
    sent: Sequence[SentBatch],
    options: Options,
    submissions: Sequence[Submission],
    load: Loaders,
    job_id: int | None,
) -> BatchedSource:
    """Give each batch the newest predictions that each model sent for it, and that fit it.

    Raises:
        PredictionsError: Some do not fit, and are those of the job with this id.
    """
    whole = [one for one in submissions if one.batch is None]
    if source.batches is None:
        return BatchedSource(source, whole, {})
    stored = codec.decode(source.batches, StoredBatches)
    newest_whole = {one.labeler: one for one in sorted(whole, key=lambda one: one.order)}
    with_labels = {labeler: one.order for labeler, one in newest_whole.items() if one.has_labels}
    misfits: dict[Submission, PredictionsError] = {}
    used: list[Submission] = []
    sent_with = {one.name: one.completion.options for one in sent}
    for batch in stored.batches:
        batch.predictions, settled = {}, set()
        # A snapshot that lacks the batch is outdated, and its run will not be committed.
        joining = overlaid(options, sent_with.get(batch.name, options), {"join", "id_offset"})
        for one in sorted(submissions, key=lambda one: one.order, reverse=True):
            if not one.is_for(batch.name) or one.labeler in settled:
                continue
            if one.has_labels:
                is_newest = one.order > with_labels.get(one.labeler, (0, 0))
                own = _joining(overlaid(joining, one.options, JOINING | {"threshold"}))
                given = {one.labeler: BatchPredictions(one.order.job_id, own, is_newest)}
                try:
                    check_predictions(structs.replace(batch, predictions=given), load)
                except PredictionsError as error:
                    if one.order.job_id == job_id:
                        raise
                    misfits[one] = error
                    continue
                batch.predictions |= given
            settled.add(one.labeler)
            used.append(one)
    # The batches now hold these labels. The submissions still say how a model's labels are read.
    held = [replace(one, has_labels=False) for one in used if one.labeler not in with_labels]
    joined = [_with_options_of(one, used) for one in [*whole, *held]]
    return BatchedSource(source_of(stored, load), joined, misfits)


def _with_options_of(submission: Submission, for_batches: Sequence[Submission]) -> Submission:
    """Add the options of a model's predictions for each batch, since its labels are read as one.

    Later ones change only the options that they give, and the gate is that of the newest.
    """
    own = [one for one in for_batches if one.labeler == submission.labeler]
    merged: dict[str, Any] = {}
    for one in sorted([submission, *own], key=lambda one: one.order):
        # A new version starts afresh, but a batch's classes may be left on the items that it lacks.
        is_outdated = submission.batch is None and one.order < submission.order
        names = ADDED_UP if is_outdated else _READ_AS_ONE
        merged = laid_over(merged, one.options.model_dump(include=names, exclude_defaults=True))
        merged |= one.options.model_dump(include=set(GATE_OPTIONS))
    return replace(submission, options=submission.options.model_copy(update=merged))


def need_their_batch(predictions: Predictions, repeats: Repeats) -> bool:
    """Whether predictions that were sent for one batch could not be joined to several."""
    placement = predictions.block.placement
    return repeats.ids_restart or bool(placement and placement.by == "order")


def _joining(options: Options) -> str:
    """The options that bear on a join, as JSON. Others may hold a link's credentials."""
    return options.model_dump_json(include=COUNTING | {"as_classes"}, exclude_defaults=True)
