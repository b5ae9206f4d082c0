"""One class of a run: finding it by name, and each labeler's scores on it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from labelscore.errors import InputError, quote, suggest
from labelscore.labels.arrays import Mask, run_starts
from labelscore.labels.names import Names
from labelscore.models.results import Class
from labelscore.report.wording import EMPTY_CLASS
from labelscore.scoring.kinds.multi_answer import MultiAnswerTarget
from labelscore.scoring.matrices import other_column
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.scores import Cells
from labelscore.scoring.selection import Selection
from labelscore.scoring.totals import cells_by_labeler


class FoundClass(NamedTuple):
    """A class of one matrix."""

    class_: Class
    # Which of the matrix's codes stand for it. With several answers, that is every set it is in.
    codes: Mask


def find_class(scored_run: ScoredRun, matrices: Sequence[int], value: str) -> dict[int, FoundClass]:
    """Find the class with this id or name in each matrix. Raise an InputError if none has it.

    The empty class goes by "" and by the name that reports give it, and the answers that are no
    class by the name of their column.
    """
    found, known = {}, []
    for matrix in matrices:
        target, undeclared = scored_run.targets[matrix], scored_run.counts.matrices[matrix].found
        members = target.members(undeclared) if isinstance(target, MultiAnswerTarget) else None
        ids, names = (members.ids, members.names) if members else target.classes(undeclared)
        known += names[1:]
        # A hierarchical option also goes by its own name, without its path.
        leaves = (name.rpartition(" > ")[2] for name in names)
        if (code := Names("class", ids, names, leaves).find(value)) is None:
            if value == other_column(ids):
                found[matrix] = FoundClass(
                    Class(id=value, name=value), target.unrecognized(undeclared)
                )
            continue
        every = np.arange(target.size(undeclared))
        codes = (
            members.hold(every, np.full_like(every, code)) if members and code else every == code
        )
        found[matrix] = FoundClass(Class(id=ids[code] or None, name=names[code] or None), codes)
    if not found and value == EMPTY_CLASS:
        return find_class(scored_run, matrices, "")
    if not found and value:
        hint = suggest(value, known) if known else "No selected question has classes."
        raise InputError(f"Unknown class {quote(value)}. {hint}")
    return found


def cells_of_labelers(scored_run: ScoredRun, selection: Selection, matrix: int) -> dict[int, Cells]:
    """Add up a matrix's cells by labeler's code, for the selected labelers who have any."""
    counts, target = selection.counts, scored_run.targets[matrix]
    cells = cells_by_labeler(target, counts, counts.matrices[matrix], selection.versions)
    runs = np.split(np.arange(len(cells.group)), run_starts(cells.group)[1:])
    return {int(cells.group[at[0]]): cells.take(at).pooled() for at in runs if len(at)}


def per_class(scored_run: ScoredRun, matrix: int, cells: Cells) -> list[dict[str, Any]]:
    """Compute the fields of `ClassScores` for each class in some cells. A rating has no classes."""
    details = scored_run.targets[matrix].details(scored_run.counts.matrices[matrix].found, cells)
    classes: list[dict[str, Any]] = details.get("per_class", [])
    return classes
