"""A confusion matrix as a result shows it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec import Struct

from labelscore.labels.arrays import sum_by_key
from labelscore.labels.block import EMPTY
from labelscore.scoring.scores import Cells, Tallies


class _Cell(Struct, gc=False):
    """A result's `Cell` at a fraction of the size of a dict, since there can be millions."""

    truth: str | None
    predicted: str | None
    count: int


def matrix_details(
    ids: list[str], names: list[str], cells: Cells, tallies: Tallies, also_shown: Iterable[int] = ()
) -> dict[str, Any]:
    """The classes, cells and scores by class of one group. Ids and names go by class code."""
    shown = {*tallies.classes.tolist(), *also_shown} - {EMPTY}
    return {
        "classes": [_class(ids, names, code) for code in [*sorted(shown), EMPTY]],
        "cells": _cells(cells, ids),
        "per_class": class_details(ids, names, tallies),
    }


def class_details(ids: list[str], names: list[str], tallies: Tallies) -> list[dict[str, Any]]:
    """The fields of `ClassScores` for each tally, with the empty class last."""
    return sorted(class_entries(ids, names, tallies), key=lambda entry: entry["id"] is None)


def class_entries(ids: list[str], names: list[str], tallies: Tallies) -> list[dict[str, Any]]:
    """The fields of `ClassScores` for each tally, in their order."""
    columns = {
        "precision": tallies.precision(),
        "recall": tallies.recall(),
        "f1": tallies.f1(),
        "support": tallies.support.astype(np.int64),
        "predicted": tallies.predicted.astype(np.int64),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [
        _class(ids, names, code) | dict(zip(columns, row, strict=True))
        for code, row in zip(tallies.classes.tolist(), rows, strict=True)
    ]


def _class(ids: list[str], names: list[str], code: int) -> dict[str, Any]:
    return {"id": None, "name": None} if code == EMPTY else {"id": ids[code], "name": names[code]}


def _cells(cells: Cells, ids: list[str]) -> list[_Cell]:
    size = len(ids)
    # Codes are lowered by one, modulo the size, so that the empty class sorts last.
    key = (cells.truth - 1) % size * size + (cells.predicted - 1) % size
    key, count = sum_by_key(key, size * size, cells.number)
    in_order = np.array([*ids[1:], None], object)
    truth, predicted = (in_order[side].tolist() for side in np.divmod(key, size))
    return list(map(_Cell, truth, predicted, count.tolist()))
