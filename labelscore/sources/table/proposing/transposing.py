"""A table with a row for each labeler, turned so that it has a row for each item."""

from dataclasses import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision
from labelscore.models.fields import plain_name
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.grid import check_columns
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.table import Table

LABELERS_IN_ROWS = Decision(
    "labelers_in_rows",
    "Each row is a labeler, and each column an item.",
    undo={"columns_are": "labelers"},
    confirm={"columns_are": "items"},
)
_FEWEST_ITEMS = 10
# What a form's sheet of responses says about each respondent.
_OF_A_FORM = {"timestamp", "name", "username", "email", "email_address", "score"}


def with_items_in_rows(draft: Draft) -> Draft:
    """The same draft or, if its table has a row for each labeler, one of the transposed table."""
    table, options = draft.table, draft.options
    is_open = not (options.columns_are or options.score_column or draft.roles.keys() - {"labeler"})
    if options.columns_are != "items" and not (is_open and _has_labelers_in_rows(draft)):
        return draft
    check_columns(len(table))
    who = _column_of_names(draft)
    labelers = [f"row {row + 1}" for row in range(len(table))]
    if who is not None:
        labelers = table[who].as_keys().texts.to_pylist()
    items = _item_columns(draft, who)
    if len({*map(plain_name, labelers)} - {"id", ""}) < len(labelers) or not items:
        raise InputError("it needs columns of answers, and a name of its own for each row.")
    rows = zip(*(table[name].texts.to_pylist() for name in items), strict=True)
    cells = {"id": items, **dict(zip(labelers, rows, strict=True))}
    columns = {name: Column(arrow.from_texts(own)) for name, own in cells.items()}
    draft.warnings.decide(LABELERS_IN_ROWS)
    draft.settle(columns_are="items")
    turned = Table(table.name, columns, lambda row: f"the column {quote(items[row])}")
    return replace(draft, table=turned, roles={"id": "id"})


def _has_labelers_in_rows(draft: Draft) -> bool:
    """Whether a column names a labeler for each row. A table that is merely wide is asked about."""
    table, columns = draft.table, len(draft.table.columns)
    is_wide = columns > max(2 * len(table), _FEWEST_ITEMS)
    has_labelers = any(map(column_names.names_a_labeler, table.columns))
    # A column such as `user` may as well name the author of each item.
    if not is_wide and (has_labelers or 2 * columns <= max(len(table), _FEWEST_ITEMS)):
        return False
    if who := _column_of_names(draft):
        names = draft[who].counts
        has_reviewer = fold(draft.options.reviewer or "reviewer") in map(fold, names)
        is_known = has_reviewer or any(map(column_names.names_a_labeler, names))
        if column_names.names_labelers(who) or (is_wide and is_known):
            return True
    if has_labelers or not is_wide:
        return False
    raise InputError(
        f"it has {len(table):,} rows and {columns:,} columns, so it may have a row for each "
        "labeler.",
        [
            Choice("Each row is a labeler", LABELERS_IN_ROWS.confirm),
            Choice("Each column is a labeler", LABELERS_IN_ROWS.undo),
        ],
    )


def _column_of_names(draft: Draft) -> str | None:
    """The column called `coder` or the like, or else the first, if it names each row anew."""
    names = [name for name in draft.table.columns if plain_name(name) != "timestamp"]
    if not names:
        return None
    who = next(filter(column_names.names_labelers, names), names[0])
    if len(draft[who].counts) < len(draft[who]):
        return None
    answers = {cell for name in names[:_FEWEST_ITEMS] if name != who for cell in draft[name].counts}
    are_numbered = column_names.names_labelers(who) and all(map(str.isdigit, draft[who].counts))
    return who if are_numbered or answers.isdisjoint(draft[who].counts) else None


def _item_columns(draft: Draft, who: str | None) -> list[str]:
    """Leave out facts about the labelers, such as `team` among `unit1`, `unit2` and so on."""
    names = [name for name in draft.free() if name != who and plain_name(name) not in _OF_A_FORM]
    numbered = [name for name in names if any(map(str.isdigit, name))]
    return numbered if len(numbered) >= 0.75 * len(names) else names
