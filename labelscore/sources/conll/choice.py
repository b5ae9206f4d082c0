"""Choosing the columns of tags to read, and saying which the data chose."""

from typing import NamedTuple

from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.options import Options
from labelscore.sources.conll.columns import (
    TagColumn,
    describe_columns,
    find_tag_columns,
    holds_confidences,
    named_column,
)
from labelscore.sources.conll.grid import Grid


class Columns(NamedTuple):
    """The columns of true tags, one for each label set, and as many for each labeler."""

    tags: list[TagColumn]
    predicted: list[TagColumn]


class ColumnChooser:
    """Chooses the columns that the flags name, and otherwise those that are usually scored."""

    def __init__(self, grid: Grid, options: Options, warnings: Warnings) -> None:
        self._grid = grid
        self._options = options
        self._warnings = warnings
        self._found = find_tag_columns(grid)

    def for_project(self, *, is_alone: bool) -> Columns:
        """Choose a source's columns. `is_alone` says that no predictions come with the file."""
        options = self._options
        predicted = self._named(options.predicted_column, required=is_alone) or []
        tags = self._named(options.tag_column, required=True) or []
        if not tags and (options.needs_reviewer or not predicted):
            if (
                is_alone
                and not predicted
                and not options.truth
                and (pair := self._true_and_predicted())
            ):
                self._report_pair(*pair)
                return Columns([pair[0]], [pair[1]])
            tags = self._layers(without=predicted, predicted=False)
            if len(predicted) % len(tags):
                # A model's one column is for the tags just before it.
                tags = tags[-1:]
            self._report_layers(tags, predicted)
        if len(predicted) % max(len(tags), 1):
            raise InputError(
                f"{len(tags)} columns of tags are named, and {len(predicted)} of predictions. "
                "Give a --predicted-column for each --tag-column, in the same order."
            )
        return Columns(tags, predicted)

    def for_predictions(self) -> tuple[list[TagColumn], bool]:
        """Choose the columns of predicted tags, and say whether the flags named them.

        The flags are meant for the source too, so a narrower file is read without them.
        """
        options = self._options
        wanted = max(len(options.tag_column), 1)
        for flags in (options.predicted_column, options.tag_column):
            named = self._named(flags, required=False)
            if named and len(named) == wanted and all(one in self._found for one in named):
                pair = self._true_and_predicted() if flags is options.tag_column else None
                if pair and named == [pair[0]] and pair[1].repeats(pair[0]):
                    raise _which_is_predicted(*pair)
                return named, True
        if not options.tag_column:
            return self._layers(without=[], predicted=True), False
        if len(self._found) == wanted:
            return self._found, True
        return self._named(options.tag_column, required=True) or [], True

    def copy_of_truth(self) -> TagColumn | None:
        """Find the column of a predictions file that may only repeat the ground truth."""
        pair = self._true_and_predicted()
        return pair[0] if pair else None

    def _named(self, flags: list[str], *, required: bool) -> list[TagColumn] | None:
        """Find the columns that the flags name. If one is missing, fail or give None."""
        columns = []
        for typed in flags:
            if (column := named_column(self._grid, self._found, typed)) is None:
                if not required:
                    return None
                described = describe_columns(self._grid, self._found)
                raise InputError(f"it has no column {quote(typed)}. {described}")
            columns.append(column)
        return columns

    def _true_and_predicted(self) -> tuple[TagColumn, TagColumn] | None:
        """Find a true and a predicted column at the end of each line, as conlleval's input has."""
        grid = self._grid
        end = grid.width - holds_confidences(grid, grid.width - 1)
        last = [one for one in self._found if one.index >= end - 2 and not one.key]
        if len(last) != 2:
            return None
        truth, predicted = sorted(last, key=lambda column: column.role)
        return (
            (truth, predicted) if not predicted.is_sparse and predicted.may_predict(truth) else None
        )

    def _layers(self, without: list[TagColumn], *, predicted: bool) -> list[TagColumn]:
        """Find the columns to score, without a tagger's input, remarks or the other side's tags."""
        found = [column for column in self._found if column not in without]
        if not found:
            return [self._last_column()]
        role = (max if predicted else min)(column.role for column in found)
        found = [column for column in found if column.role == role]
        found = [column for column in found if not column.is_sparse] or found
        found = [column for column in found if not column.holds_syntax] or found[-1:]
        if len(found) > 1:
            found = [column for column in found if not column.describes_every_token] or found
        pair = self._true_and_predicted() if len(found) > 1 else None
        if pair and pair[0] in found and pair[1] in found and pair[1].repeats(pair[0]):
            found.remove(pair[0] if predicted else pair[1])
        return found

    def _last_column(self) -> TagColumn:
        """Fall back on the last column, so that the error names its first cell that is no tag."""
        if self._grid.names or self._found:
            raise InputError(
                "no column is left that holds tags such as B-PER. "
                f"{describe_columns(self._grid, self._found)} Name one with --tag-column."
            )
        return TagColumn(self._grid, self._grid.width - 1)

    def _report_pair(self, truth: TagColumn, predicted: TagColumn) -> None:
        decision = Decision(
            "tag_columns",
            f"In the CoNLL file, column {truth.index + 1} is the ground truth and column "
            f"{predicted.index + 1} a model's predictions.",
            undo={"tag_column": [truth.flag, predicted.flag]},
            confirm={"tag_column": [truth.flag], "predicted_column": [predicted.flag]},
        )
        self._warnings.decide(decision)

    def _report_layers(self, tags: list[TagColumn], predicted: list[TagColumn]) -> None:
        unread = [one for one in self._found if one not in tags + predicted and one.classes]
        if len(tags) == 1 and not unread:
            return
        message = f"In the CoNLL file, the tags in {_numbers(tags)} are scored"
        message += ", each as a label set" if len(tags) > 1 else ""
        message += f", and not those in {_numbers(unread)}." if unread else "."
        others = [one for one in self._found if one in tags + unread] if unread else tags[:1]
        confirm = {"tag_column": [one.flag for one in tags]}
        undo = {"tag_column": [one.flag for one in others]}
        self._warnings.decide(Decision("tag_columns", message, undo, confirm))


def _numbers(columns: list[TagColumn]) -> str:
    numbers = list(dict.fromkeys(str(column.index + 1) for column in columns))
    return f"column{'s' * (len(numbers) > 1)} {', '.join(numbers)}"


def _which_is_predicted(truth: TagColumn, predicted: TagColumn) -> InputError:
    return InputError(
        f"--tag-column names {truth}, which looks like a copy of the ground truth beside the "
        f"predictions in {predicted}. Which holds the predictions?",
        [
            Choice(f"They are in {one}", {"predicted_column": [one.flag]})
            for one in (predicted, truth)
        ],
    )
