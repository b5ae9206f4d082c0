"""Where lines have ids of their own, whether two tables join by those or by the items' ids."""

from collections.abc import Set

from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.labels.names import fold
from labelscore.models.layout import TableLayout
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.repeated_items import repeated_item

# A few ids may be missing on either side.
_NEARLY_ALL = 0.9


def is_about_items(other: Draft, source: Draft, item: str) -> bool:
    """Whether predictions or ground truth are about the source's items, and not about its lines.

    Raises:
        InputError: A question, if their ids could be either.
    """
    line = source.roles["id"]
    ids, same = other.table.find(line), other.table.find(item)
    is_as_long = len(other.table) == len(source.table)
    if not ids or source.options.join == "text":
        return bool(same) or not is_as_long
    if same and other.table.is_unique(same):
        return True
    if same:
        labelers = filter(column_names.names_labelers, other.table.columns)
        has_lines = any(repeated_item(other, who, None) == same for who in labelers)
        is_copy = _are_among(_pairs(other, ids, same), _pairs(source, line, item))
        return not is_copy or (has_lines and not is_as_long)

    theirs, items, lines = _ids(other, ids), _ids(source, item), _ids(source, line)
    are_lines, cover_lines = _are_among(theirs, lines), _are_among(lines, theirs)
    if _are_among(theirs, items) or not (are_lines or cover_lines):
        return bool(theirs & items)
    if (are_lines and cover_lines) or not _are_among(items, theirs):
        return False
    raise InputError(
        f"the ids of {quote(other.table.name)} may be those in {quote(item)} or in {quote(line)}.",
        [Choice(f"They are those in {quote(name)}", {"id_column": name}) for name in (item, line)],
    )


def is_projects_key(draft: Draft, project: TableLayout, item: str) -> bool:
    """Whether a column of predictions or of ground truth has the ids of the project's items."""
    table = draft.table
    if item == table.find(project.id_column):
        return True
    # A file with several labelers numbers its own lines, unless the project has the same lines.
    wanted = fold(draft.options.answer_column or "")
    models = filter(column_names.names_models, table.columns)
    has_labelers = any(map(column_names.names_people, table.columns)) or any(
        wanted in map(fold, draft[name].counts) for name in models
    )
    return has_labelers and item not in map(table.find, [*project.metadata, *project.unused])


def _ids(draft: Draft, name: str) -> set[str]:
    return set(map(fold, draft.table[name].coded.values))


def _pairs(draft: Draft, line: str, item: str) -> set[tuple[str, str]]:
    """Each line's id with its item's."""
    lines, items = (map(fold, draft.table[name].texts.to_pylist()) for name in (line, item))
    return set(zip(lines, items, strict=True))


def _are_among(some: Set[object], others: Set[object]) -> bool:
    return len(some & others) >= _NEARLY_ALL * len(some)
