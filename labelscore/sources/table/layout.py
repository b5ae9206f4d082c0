"""Telling which layout a project's table has, also by the tables that come with it."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from labelscore.errors import InputError
from labelscore.labels.warnings import Warnings
from labelscore.models.fields import plain_name
from labelscore.models.options import Options
from labelscore.sources.table import project
from labelscore.sources.table.cells import kind_of
from labelscore.sources.table.column_names import may_hold_answers
from labelscore.sources.table.files import choose_sheet, read_grids
from labelscore.sources.table.heading import find_project_heading, no_reviewer_error
from labelscore.sources.table.labelers import likely_answers, require_column, without_ignored
from labelscore.sources.table.predictions import find_heading, read_answers
from labelscore.sources.table.table import ABOUT_ITEMS, Table, read_table
from labelscore.sources.table.vocabulary import Vocabulary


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
        if not (questions := _shared_questions(table, in_predictions, options)):
            raise no_reviewer_error(grids, options)
        found = project.read_questions(table, questions, None, options, warnings)
    elif in_truth and len(questions := _shared_questions(table, in_truth, options)) > 1:
        labeler = data.stem if isinstance(data, Path) else "model"
        found = project.read_questions(table, questions, labeler, options, warnings)
    else:
        answers = _answers_in(truth, options)
        found = project.read_wide(table, answers, in_predictions, options, warnings)
    project.note_columns(table, found, warnings)
    return found


def _shared_questions(table: Table, other: Collection[str], options: Options) -> list[str]:
    """The columns that are questions, since another file has the same ones.

    `other` has the plain names of that file's columns. A file with the ground truth beside a
    model's answers has a column of its own, and must not be compared with its copy.
    """
    own = likely_answers(table, options)
    names = set(map(plain_name, own))
    if options.score_column:
        return own if names <= set(other) else []
    theirs = {name for name in without_ignored(list(other), options) if may_hold_answers(name)}
    shared = [name for name in own if plain_name(name) in theirs]
    if not theirs <= names or (theirs < names and not _are_apart(table, shared, own, options)):
        return []
    may_vary = options.ratings or options.multi_answer
    return [name for name in shared if may_vary or not table.columns[name].is_varied] or shared


def _are_apart(table: Table, shared: list[str], names: list[str], options: Options) -> bool:
    """Whether several shared columns are all that hold answers, so that the rest are metadata."""
    columns = [table.columns[name] for name in shared]
    cells = (cell for column in columns for cell in column.counts)
    vocabulary = Vocabulary(cells, kind_of(columns, options), options)
    rest = (table.columns[name] for name in names if name not in shared)
    return len(shared) > 1 and all(vocabulary.judge(own).why_not for own in rest if own.counts)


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
