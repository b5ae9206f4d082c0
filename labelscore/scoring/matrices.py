"""A confusion matrix as a result shows it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec import Struct

from labelscore.labels.arrays import Mask, sum_by_key
from labelscore.labels.block import EMPTY
from labelscore.scoring.scores import Cells, Tallies, tally

_EXAMPLES, _EXAMPLE_LENGTH = 5, 80


class _Cell(Struct, gc=False):
    """A result's `Cell` at a fraction of the size of a dict, since there can be millions."""

    truth: str | None
    predicted: str | None
    count: int


def matrix_details(
    ids: list[str],
    names: list[str],
    cells: Cells,
    averaged: Mask,
    unrecognized: Mask,
    also_shown: Iterable[int] = (),
) -> dict[str, Any]:
    """The classes, cells and scores by class of one group. The other arguments go by class code.

    The answers that are no class become one column.
    """
    tallies = tally(cells, 1, len(ids))
    fields = {"per_class": class_details(ids, names, tallies.take(averaged[tallies.classes]))}
    shown = {*tallies.classes[~unrecognized[tallies.classes]].tolist(), *also_shown} - {EMPTY}
    others = tallies.take(unrecognized[tallies.classes])
    column = None
    if len(others.classes):
        commonest = others.classes[(-others.predicted).argsort(kind="stable")[:_EXAMPLES]]
        column = {
            "id": (other := other_column(ids)),
            "count": int(others.predicted.sum()),
            "examples": [names[code][:_EXAMPLE_LENGTH] for code in commonest.tolist()],
        }
        cells = cells.recoded(np.where(unrecognized, len(ids), np.arange(len(ids))))
        shown.add(len(ids))
        ids, names = [*ids, other], [*names, other]
    return {
        "classes": [_class(ids, names, code) for code in [*sorted(shown), EMPTY]],
        "cells": _cells(cells, ids),
        **fields,
        "agreement": None,
        "unrecognized": column,
    }


def other_column(ids: list[str]) -> str:
    """The id and name of the column of answers that are no class, which none of `ids` has."""
    name = "(other)"
    while name in ids:
        name = f"({name})"
    return name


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
