"""A matrix as a result shows it."""

from typing import Any

import numpy as np
from msgspec import Struct

from labelscore.labels.arrays import sum_by_key
from labelscore.labels.block import EMPTY
from labelscore.scoring.axes import Axis, Spelling
from labelscore.scoring.chance import agreement
from labelscore.scoring.scores import Cells, Tallies, scored_classes


class _Cell(Struct, gc=False):
    """`Cell`, at a fraction of the size of a dict: there can be millions."""

    truth: str | None
    predicted: str | None
    count: int


def matrix_details(
    axis: Axis, found: list[Spelling], cells: Cells, tallies: Tallies
) -> dict[str, Any]:
    """The fields of `Matrix` beyond its name and scores. The tallies are of all the cells."""
    texts = [spelling.text for spelling in found]
    ids, names = [None, *axis.class_ids, *texts], [None, *axis.class_names, *texts]
    shown = set(tallies.classes.tolist()) - {EMPTY}
    if axis.kind == "question":
        shown.update(range(1, 1 + len(axis.class_ids)))
    return {
        "classes": [{"id": ids[code], "name": names[code]} for code in [*sorted(shown), EMPTY]],
        "cells": _cells(cells, ids),
        "per_class": _per_class(scored_classes(tallies, axis.kind), ids, names),
        "agreement": agreement(tallies) if axis.kind == "question" and len(cells.truth) else None,
    }


def _cells(cells: Cells, ids: list[str | None]) -> list[_Cell]:
    size = len(ids)
    # Less one, modulo the size, so that the empty class sorts last.
    key = (cells.truth - 1) % size * size + (cells.predicted - 1) % size
    key, count = sum_by_key(key, size * size, cells.number)
    in_order = np.array([*ids[1:], None], object)
    truth, predicted = (in_order[side].tolist() for side in np.divmod(key, size))
    return list(map(_Cell, truth, predicted, count.tolist()))


def _per_class(
    tallies: Tallies, ids: list[str | None], names: list[str | None]
) -> list[dict[str, Any]]:
    columns = {
        "precision": tallies.precision(),
        "recall": tallies.recall(),
        "f1": tallies.f1(),
        "support": tallies.support.astype(np.int64),
        "predicted": tallies.predicted.astype(np.int64),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    entries = [
        {"id": ids[code], "name": names[code], **dict(zip(columns, row, strict=True))}
        for code, row in zip(tallies.classes.tolist(), rows, strict=True)
    ]
    return sorted(entries, key=lambda entry: entry["id"] is None)
