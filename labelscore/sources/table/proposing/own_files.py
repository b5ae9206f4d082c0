"""The tables that `export` and `sample` write, which are known by their headers."""

from collections.abc import Iterable
from dataclasses import replace

import pyarrow.compute as pc

from labelscore.formulas import CELL_START, SIGN
from labelscore.models.fields import plain_name
from labelscore.sources.table.column import Column
from labelscore.sources.table.proposing.draft import Draft

_EXPORT = {"id", "document", "question", "text", "answer", "origin", "confidence"}
_SAMPLE = {"id", "document", "question", "text", "reviewer"}
_GUARD = f"{CELL_START}'({SIGN})"


def is_own_export(columns: Iterable[str]) -> bool:
    """Whether these are the columns that `export` writes."""
    return set(map(plain_name, columns)) >= _EXPORT


def with_own_layout(draft: Draft, *, is_source: bool) -> Draft:
    """Take off the apostrophes that guard formulas. An export's answers are ground truth."""
    names = {plain_name(name): name for name in draft.table.columns}
    is_export = is_own_export(names)
    if not (is_export or (not is_source and "reviewer" in names and names.keys() <= _SAMPLE)):
        return draft
    columns = {name: _unguarded(column) for name, column in draft.table.columns.items()}
    draft = replace(draft, table=replace(draft.table, columns=columns))
    if is_export:
        # An item with no final label has neither, and must not pass for one with no spans.
        has_none = columns[names["answer"]].blanks() & columns[names["origin"]].blanks()
        if has_none.any():
            draft.table.absent[names["answer"]] = has_none
        draft.settle(unused=[*draft.layout.unused, names["confidence"]])
        is_open = not (draft.options.reviewer or draft.options.truth or "reviewer" in draft.roles)
        if is_source and is_open and draft.roles.get("answer") == names["answer"]:
            draft.roles["reviewer"] = draft.roles.pop("answer")
    return draft


def _unguarded(column: Column) -> Column:
    if (
        not column.contains("'")
        or not pc.any(pc.match_substring_regex(column.texts, _GUARD)).as_py()
    ):
        return column
    return Column(pc.replace_substring_regex(column.texts, _GUARD, r"\1\2"))
