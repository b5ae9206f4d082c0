"""What each column of a previewed table is used for, and the options that change that.

A use goes by the name of the option that gives it to a column, such as `id_column`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from labelscore.models.layout import TableLayout
from labelscore.options import OPTIONS
from schemas.api import Preview
from worker.web.pages.files import NO_REVIEWER, File

# A layout has a field of the same name for each of these.
_IN_LAYOUT = ("id_column", "text_column", "document_column", "labeler_column", "question_column")
_LISTS = ("score_column", "ignore_column")
# The options that only the columns' menus set. `reviewer` has a menu of its own too.
COLUMN_OPTIONS = (*_IN_LAYOUT, "answer_column", *_LISTS)


class ColumnMenu(NamedTuple):
    """The menu above one column."""

    name: str
    # Its present use, which is empty if no option gives that use or it is not known.
    use: str
    # The title of each use that it can have. There are none if its use cannot be changed here.
    choices: dict[str, str]
    # What the use leaves unsaid, such as whose answers these are.
    detail: str = ""


@dataclass(frozen=True)
class ColumnUses:
    """The columns of a file, as it was read under these options."""

    file: File
    read: Preview
    options: Mapping[str, Any]

    def menus(self) -> list[ColumnMenu]:
        """Make each column's menu: from the layout, or from the options if there is none."""
        has_truth = self.file.role == "source" and self.options.keys().isdisjoint(
            ["truth", *NO_REVIEWER]
        )
        uses = [*_IN_LAYOUT, self._for_answers, *["reviewer"] * has_truth, "ignore_column"]
        choices = {use: OPTIONS[use].title for use in uses}
        if layout := self.read.layout:
            if layout.files_are == "labelers":
                del choices["labeler_column"]
            return [self._from_layout(name, layout, choices) for name in self.read.columns]
        return [self._from_options(name, choices) for name in self.read.columns]

    def changes(self, column: str, use: str) -> dict[str, Any]:
        """Return the changes of options that give a column a new use in place of its old one."""
        changes: dict[str, Any] = {
            name: [other for other in self.options[name] if other != column]
            if name in _LISTS
            else None
            for name in self._naming(column)
        }
        if use in _LISTS:
            named = changes.get(use, self.options.get(use, []))
            if use == "score_column" and self.read.layout:
                # That option stands for all the columns to score, so the present ones are named.
                named = [one.name for one in self.read.layout.answers if not one.is_truth]
            changes[use] = list(dict.fromkeys([*named, column]))
        elif use in (*COLUMN_OPTIONS, "reviewer"):
            changes[use] = column
        return changes

    @property
    def _for_answers(self) -> str:
        """The option that names answers: `answer_column` where a table has only one such column."""
        layout = self.read.layout or TableLayout()
        is_long = layout.labeler_column and layout.files_are != "labelers"
        has_one = self.file.role == "predictions" or is_long or "labeler_column" in self.options
        return "answer_column" if has_one else "score_column"

    def _naming(self, column: str) -> list[str]:
        """The options that name a column."""
        return [
            name
            for name in (*COLUMN_OPTIONS, "reviewer")
            if column
            in (self.options.get(name, ()) if name in _LISTS else [self.options.get(name)])
        ]

    def _from_options(self, name: str, choices: dict[str, str]) -> ColumnMenu:
        if use := next((use for use in self._naming(name) if use in choices), ""):
            return ColumnMenu(name, use, choices)
        return ColumnMenu(name, "", {"": "Automatic"} | choices)

    def _from_layout(self, name: str, layout: TableLayout, choices: dict[str, str]) -> ColumnMenu:
        for use in _IN_LAYOUT:
            if getattr(layout, use) == name:
                # The column of the files' names follows what the files are said to be.
                return ColumnMenu(name, use, choices if use in choices else {})
        for column in layout.answers:
            if name in column.probabilities:
                of = f"of {column.probabilities[name] or 'each class'}"
                return ColumnMenu(name, "", {"": "Probability"} | choices, of)
            if column.name == name:
                is_truth = column.is_truth and "reviewer" in choices
                is_in_parts = layout.columns_are in ("labeler-question", "question-labeler")
                parts = [column.labeler, column.question] if is_in_parts else []
                use = "reviewer" if is_truth else self._for_answers
                return ColumnMenu(name, use, choices, " · ".join(filter(None, parts)))
            if column.confidence == name:
                return ColumnMenu(name, "", {"": "Confidence"} | choices, f"of {column.name}")
        return ColumnMenu(name, "ignore_column", choices, "metadata" * (name in layout.metadata))
