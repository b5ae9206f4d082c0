"""The fields of a result as plain dictionaries, and those as JSON."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec
from pydantic import BaseModel, TypeAdapter

from labelscore.labels.metadata import BATCH
from labelscore.models.results import Result, Scores
from labelscore.scoring.metadata import MetadataFields, value_order
from labelscore.scoring.run_labels import RunLabels
from labelscore.scoring.sections import (
    Fields,
    TalliedTotals,
    class_fields,
    document_fields,
    score_totals,
)
from labelscore.scoring.selection import Selection
from labelscore.scoring.slices import SliceCounter
from labelscore.scoring.totals import add_up

# These fields of a result can be large, so they are made complete and never pass through a model.
_BULK_FIELDS = {"matrices", "by_labeler", "by_document", "absent_labelers"}


def score_fields(
    labels: RunLabels, selection: Selection, models: set[str], *, details: bool
) -> Fields:
    """The scores of a selection. Gaps and class scores take the place of any `details`."""
    labels.count_missing_teams()
    totals, by_document = add_up(labels.targets, selection)
    tallied = TalliedTotals(labels.targets, labels.counts, totals)
    [fields] = score_totals(tallied, models, details=details, gaps=not details)
    if not details:
        fields["class_scores"] = list(class_fields(tallied))
    is_absent = (selection.labelers & ~totals.listed).tolist()
    labelers = zip(labels.counts.labelers.items(), is_absent, strict=True)
    return fields | {
        "by_document": document_fields(selection.counts, by_document),
        "absent_labelers": [{"id": id_, "name": name} for (id_, name), out in labelers if out],
    }


def slice_fields(
    labels: RunLabels,
    selection: Selection,
    models: set[str],
    *,
    fields: MetadataFields,
    by: Sequence[str],
    batches: list[str],
) -> list[Fields]:
    """The fields of `SliceScores` for each value that a selected item has."""
    values = {fields.find(name).name: [None, *fields.values_of(name)] for name in by}
    counters = {
        name: SliceCounter(labels.targets, labels.found, selection, len(own))
        for name, own in values.items()
    }
    for block, labelers, kept in labels.selected_items(selection):
        for name, counter in counters.items():
            counter.add(block, labelers, kept, fields.slices(block, name))
    entries = []
    for name, counter in counters.items():
        tallied = TalliedTotals(labels.targets, labels.counts, counter.finish())
        scored = score_totals(tallied, models, details=False)
        own = [
            {"id": f"{name}={value or ''}", "field": name, "value": value} | scores
            for value, scores in zip(values[name], scored, strict=True)
            if scores["by_labeler"]
        ]
        listed = batches if name == BATCH else []
        entries += sorted(own, key=lambda entry: value_order(entry["value"], listed))
    return entries


def as_result(fields: Fields) -> Result:
    """Build a result. Short documents share a few objects of scores, each checked only once."""
    documents = fields["by_document"]
    distinct = {id(one["scores"]): one["scores"] for one in documents}
    checked = {key: Scores.model_validate(scores) for key, scores in distinct.items()}
    for one in documents:
        one["scores"] = checked[id(one["scores"])]
    return Result(**fields)


def as_json(fields: Fields) -> bytes:
    """Encode a result's fields, without a model object for each document and cell on the way."""
    for name in fields.keys() - _BULK_FIELDS:
        if isinstance(entries := fields[name], list) and entries:
            fields[name] = _adapter(name).validate_python(entries)
    return msgspec.json.encode(fields, enc_hook=BaseModel.model_dump)


@cache
def _adapter(field: str) -> TypeAdapter[Any]:
    return TypeAdapter(Result.model_fields[field].rebuild_annotation())
