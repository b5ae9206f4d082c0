"""One class of a run: finding it by name, and each labeler's scores on it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from labelscore.errors import InputError, quote, suggest
from labelscore.labels.arrays import Mask, run_starts
from labelscore.labels.names import Names
from labelscore.models.results import Class
from labelscore.report.wording import EMPTY_CLASS
from labelscore.scoring.kinds.multi_answer import MultiAnswerAxis
from labelscore.scoring.matrices import other_column
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.scores import Cells
from labelscore.scoring.selection import Selection


class FoundClass(NamedTuple):
    """A class of one matrix."""

    class_: Class
    # Which of the matrix's codes stand for it. With several answers, that is every set it is in.
    codes: Mask


def find_class(scored_run: ScoredRun, matrices: Sequence[int], value: str) -> dict[int, FoundClass]:
    """The class with this id or name, in each matrix that has it. At least one must.

    The empty class goes by "" and by the name that reports give it, and the answers that are no
    class by the name of their column.
    """
    found, known = {}, []
    for matrix in matrices:
        axis, undeclared = scored_run.axes[matrix], scored_run.counts.matrices[matrix].found
        members = axis.members(undeclared) if isinstance(axis, MultiAnswerAxis) else None
        ids, names = (members.ids, members.names) if members else axis.classes(undeclared)
        known += names[1:]
        # A hierarchical option also goes by its own name, without its path.
        leaves = (name.rpartition(" > ")[2] for name in names)
        if (code := Names("class", ids, names, leaves).find(value)) is None:
            if value == other_column(ids):
                found[matrix] = FoundClass(
                    Class(id=value, name=value), axis.unrecognized(undeclared)
                )
            continue
        every = np.arange(axis.size(undeclared))
        codes = (
            members.hold(every, np.full_like(every, code)) if members and code else every == code
        )
        found[matrix] = FoundClass(Class(id=ids[code] or None, name=names[code] or None), codes)
    if not found and value == EMPTY_CLASS:
        return find_class(scored_run, matrices, "")
    if not found and value:
        raise InputError(f"Unknown class {quote(value)}. {suggest(value, known)}")
    return found


def cells_by_labeler(selection: Selection, matrix: int) -> Iterator[tuple[int, Cells]]:
    """Yield each selected labeler's code and cells, as one group, if they have any."""
    counts, counted = selection.counts, selection.counts.matrices[matrix]
    at = selection.versions[counted.version].nonzero()[0]
    labeler = counts.version_labeler[counted.version[at]]
    order = labeler.argsort(kind="stable")
    firsts = run_starts(labeler[order])
    for code, own in zip(
        labeler[order[firsts]].tolist(), np.split(at[order], firsts[1:]), strict=False
    ):
        columns = (
            side[own].astype(np.int64) for side in (counted.truth, counted.predicted, counted.count)
        )
        yield code, Cells(np.zeros_like(own), *columns)


def per_class(scored_run: ScoredRun, matrix: int, cells: Cells) -> list[dict[str, Any]]:
    """The fields of `ClassScores` for each class in one group's cells. A rating has no classes."""
    details = scored_run.axes[matrix].details(scored_run.counts.matrices[matrix].found, cells)
    classes: list[dict[str, Any]] = details.get("per_class", [])
    return classes
