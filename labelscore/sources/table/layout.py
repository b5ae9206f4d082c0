"""Telling which layout a project's table has, also by the tables that come with it."""

from contextlib import suppress
from pathlib import Path

from labelscore.errors import InputError
from labelscore.labels.warnings import Warnings
from labelscore.models.fields import plain_name
from labelscore.models.options import Options
from labelscore.sources.table import project
from labelscore.sources.table.files import choose_sheet, read_grids
from labelscore.sources.table.heading import find_project_heading, no_reviewer_error
from labelscore.sources.table.labelers import require_column
from labelscore.sources.table.predictions import find_heading, read_answers
from labelscore.sources.table.table import ABOUT_ITEMS, read_table


def read_project(
    data: object, truth: object, predictions: list[object], options: Options, warnings: Warnings
) -> project.Project:
    """Read a table as long, as wide, or as a column for each question."""
    grids = choose_sheet(read_grids(data, options, warnings), options.sheet, required=True)
    # The same file may be given again, to score a column that would be skipped.
    beside = [one for one in predictions if not _is_same(one, data)]
    in_predictions = {name for one in beside for name in _other_columns(one, options)}
    in_truth = _other_columns(truth, options)
    needs_reviewer = options.needs_reviewer and not in_predictions
    heading = find_project_heading(grids, options, needs_reviewer=needs_reviewer)
    table = read_table(heading, options, warnings)
    for name in options.ignore_column:
        if plain_name(name) not in in_predictions | in_truth:
            require_column(table, name, "--ignore-column")

    if table.is_long:
        found = project.read_long(table, options)
    elif options.needs_reviewer and "reviewer" not in table.roles:
        if not (questions := project.shared_questions(table, in_predictions, options)):
            raise no_reviewer_error(grids, options)
        found = project.read_questions(table, questions, None, options, warnings)
    elif in_truth and len(questions := project.shared_questions(table, in_truth, options)) > 1:
        labeler = data.stem if isinstance(data, Path) else "model"
        found = project.read_questions(table, questions, labeler, options, warnings)
    else:
        answers = _answers_in(truth, options)
        found = project.read_wide(table, answers, in_predictions, options, warnings)
    project.note_columns(table, found, warnings)
    return found


def _is_same(one: object, other: object) -> bool:
    return one == other if isinstance(one, Path) and isinstance(other, Path) else one is other


def _other_columns(data: object, options: Options) -> set[str]:
    """The plain names of another table's columns, but for its items' ids and text."""
    # Whatever is wrong with that table is said when it is read for its answers.
    with suppress(InputError, OSError):
        if data is not None:
            _, _, names, roles = find_heading(data, options, Warnings())
            keys = {names[roles[role]] for role in ABOUT_ITEMS if role in roles}
            return {plain_name(name) for name in names if name and name not in keys}
    return set()


def _answers_in(truth: object, options: Options) -> list[str] | None:
    """The answers that a table of ground truth holds."""
    with suppress(InputError, OSError):
        if truth is not None:
            block, _ = read_answers(truth, None, options, Warnings(), is_truth=True)
            return [value for answers in block.answers.values() for value in answers.values]
    return None
