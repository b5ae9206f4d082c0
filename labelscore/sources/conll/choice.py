"""Choosing the columns to read, and saying which were guessed or left out."""

from typing import NamedTuple

from labelscore.errors import InputError, quote
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.options import Options
from labelscore.sources.conll.columns import (
    TagColumn,
    describe_columns,
    find_tag_columns,
    holds_confidences,
    listed,
    named_column,
)
from labelscore.sources.conll.grid import Grid

TWO_TAG_COLUMNS = WarningKind(
    "two_tag_columns",
    "A CoNLL file has tags in a column that was not read: {examples}. Name each column to score "
    "with --tag-column, and a model's with --predicted-column.",
)

_FLAGS = "--tag-column and --predicted-column"


class Choice(NamedTuple):
    """The columns of true tags, one for each label set, and as many for each labeler."""

    tags: list[TagColumn]
    predicted: list[TagColumn]


class Chooser:
    """Follows the flags where they are given, and else the conventions of the field."""

    def __init__(self, grid: Grid, options: Options, warnings: Warnings) -> None:
        self._grid = grid
        self._options = options
        self._warnings = warnings
        self._found = find_tag_columns(grid)

    def for_project(self, *, is_alone: bool) -> Choice:
        """`is_alone` says that no predictions come with the file."""
        options = self._options
        predicted = self._named(options.predicted_column, required=is_alone) or []
        tags = self._named(options.tag_column, required=True) or []
        if not tags and (options.needs_reviewer or not predicted):
            if is_alone and not predicted and not options.truth and (pair := self._pair()):
                self._guess(f"{pair[0]} is the ground truth and {pair[1]} a model's predictions")
                tags, predicted = [pair[0]], [pair[1]]
            else:
                tags = [self._usual(without=predicted)]
        if len(predicted) % max(len(tags), 1):
            raise InputError(
                f"{len(tags)} columns of tags are named, and {len(predicted)} of predictions. "
                "Give a --predicted-column for each --tag-column, in the same order."
            )
        self._report("source", Choice(tags, predicted), warns=not options.tag_column)
        return Choice(tags, predicted)

    def for_predictions(self) -> list[TagColumn]:
        """The flags are meant for the source too, so a narrower file is read without them."""
        options = self._options
        wanted = max(len(options.tag_column), 1)
        for flags in (options.predicted_column, options.tag_column):
            named = self._named(flags, required=False)
            if named and len(named) == wanted and all(one in self._found for one in named):
                pair = self._pair()
                has_own = flags is options.tag_column and pair and named == [pair[0]]
                self._report("predictions", Choice(named, []), warns=bool(has_own))
                return named
        if options.tag_column and len(self._found) != wanted:
            return self._named(options.tag_column, required=True) or []
        columns = self._found if wanted > 1 else [self._usual(without=[], predicted=True)]
        self._report("predictions", Choice(columns, []), warns=False)
        return columns

    def _named(self, flags: list[str], *, required: bool) -> list[TagColumn] | None:
        """The columns that the flags name. None if one is not there, unless they are required."""
        columns = []
        for typed in flags:
            if (column := named_column(self._grid, self._found, typed)) is None:
                if not required:
                    return None
                described = describe_columns(self._grid, self._found)
                raise InputError(f"it has no column {quote(typed)}. {described}")
            columns.append(column)
        return columns

    def _pair(self) -> tuple[TagColumn, TagColumn] | None:
        """The ground truth and the predictions, if the file ends with them as conlleval's does."""
        grid = self._grid
        end = grid.width - holds_confidences(grid, grid.width - 1)
        last = [one for one in self._found if one.index >= end - 2 and not one.key]
        if len(last) != 2:
            return None
        truth, predicted = sorted(last, key=lambda column: column.role)
        return (
            (truth, predicted) if not predicted.is_sparse and predicted.may_predict(truth) else None
        )

    def _usual(self, without: list[TagColumn], *, predicted: bool = False) -> TagColumn:
        """The last column if it holds tags, and else the first that does, as in HIPE.

        Where a header says whose tags they are, only the fitting columns are considered.
        """
        found = [column for column in self._found if column not in without]
        if not found:
            return self._without_tags()
        role = (max if predicted else min)(column.role for column in found)
        found = [column for column in found if column.role == role]
        full = [column for column in found if not column.is_sparse] or found
        after = min((column.index for column in without), default=self._grid.width)
        last = [column for column in full if column.index + 1 == after and not column.key]
        chosen = (last or [one for one in full if not one.holds_chunks] or full)[0]
        if any(one is not chosen and one.may_be_layer for one in found):
            self._guess(f"the tags to score are in {chosen}", say=False)
        return chosen

    def _without_tags(self) -> TagColumn:
        """The last column, whose reading will name the first cell that is not a tag."""
        if self._grid.names or self._found:
            raise InputError(
                "no column is left that holds tags such as B-PER. "
                f"{describe_columns(self._grid, self._found)} Name one with --tag-column."
            )
        return TagColumn(self._grid, self._grid.width - 1)

    def _guess(self, reading: str, *, say: bool = True) -> None:
        if self._options.strict:
            raise InputError(
                f"it has tags in {listed(self._found)}, and --strict does not guess that "
                f"{reading}. Name the columns with {_FLAGS}."
            )
        if say:
            self._warnings.note(f"In the CoNLL file, {reading}. {_FLAGS} say otherwise.")

    def _report(self, role: str, choice: Choice, *, warns: bool) -> None:
        read = choice.tags + choice.predicted
        unread = [column for column in self._found if column not in read and column.classes]
        if unread:
            self._warnings.note(
                f"The tags of the {role} were read from {listed(read)}. Those in "
                f"{listed(unread)} were not; --tag-column names the columns to score."
            )
        doubtful = [column for column in unread if warns and column.may_be_layer]
        names = [column.name or f"column {column.index + 1}" for column in doubtful]
        self._warnings.add(TWO_TAG_COLUMNS, bool(names), examples=names)
