"""A confusion matrix as a result shows it."""

from collections.abc import Iterable, Iterator, Sequence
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
    entries = class_entries(as_shown(ids), as_shown(names), tallies)
    return sorted(entries, key=lambda entry: entry["id"] is None)


def as_shown(by_code: list[str]) -> list[str | None]:
    """One target's class ids or names as a result shows them, with None for the empty class."""
    return [None, *by_code[EMPTY + 1 :]]


def class_entries(
    ids: Sequence[str | None], names: Sequence[str | None], tallies: Tallies
) -> Iterator[dict[str, Any]]:
    """The fields of `ClassScores` for each tally, in their order. Ids and names are `as_shown`."""
    scores = tallies.precision(), tallies.recall(), tallies.f1()
    counts = tallies.support.astype(np.int64), tallies.predicted.astype(np.int64)
    columns = (column.tolist() for column in (tallies.classes, *scores, *counts))
    for code, precision, recall, f1, support, predicted in zip(*columns, strict=True):
        yield {
            "id": ids[code],
            "name": names[code],
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "support": support,
            "predicted": predicted,
        }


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
