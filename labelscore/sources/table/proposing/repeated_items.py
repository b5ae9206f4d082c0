"""Finding the column in which a table's items come again, as they do with a line for each label."""

from collections.abc import Callable

from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.questions import agreement_of_labelers
from labelscore.sources.table.proposing.sample import FEWEST_ROWS
from labelscore.sources.table.proposing.vocabulary import CLOSELY

# Says whether other tables would still join, if the items were known by a column.
JoinsBy = Callable[[str], bool]

# A few texts may repeat by chance. Items come again if they have this many lines on average.
_LINES_PER_ITEM = 1.5


def has_line_ids(draft: Draft) -> bool:
    """Whether no id comes again, as where a database gives each label an id of its own."""
    return "id" in draft.roles and draft.table.is_unique(draft.roles["id"])


def repeated_item(
    draft: Draft, who: str, truth: str | None, joins_by: JoinsBy | None = None
) -> str | None:
    """The column in which items come again, each time with another labeler."""
    roles, rows = draft.roles, len(draft.table)
    are_line_ids = has_line_ids(draft)
    if are_line_ids and draft.options.id_column:
        return None
    if "id" in roles and not are_line_ids:
        items, most = [roles["id"]], rows - 1.0
    else:
        items = [name for name in draft.free() if name != who and column_names.names_items(name)]
        items += [roles[role] for role in ("question", "text") if role in roles]
        may_be_any = not are_line_ids and (draft.options.labeler_column or not items)
        if may_be_any and rows >= FEWEST_ROWS:
            items += [name for name in draft.free()[:1] if name not in (who, truth)]
        most = rows / _LINES_PER_ITEM
    # How alike an item's lines must be in its text, which somebody may have edited, and its truth.
    is_doubtful = are_line_ids or (column_names.may_name_subjects(who) and "id" not in roles)
    alike = {roles.get("text"): 0.9, truth: 1} if is_doubtful else {}
    facts = {name: share for name, share in alike.items() if name}
    for item in items:
        keys = [item, roles.get("document"), roles.get("question")]
        # A few lines may have been saved twice.
        if (
            draft.count_distinct(*keys) <= most
            and 1.1 * draft.count_distinct(*keys, who) >= rows
            and all(draft.share_equal(name, draft.repeats(*keys)) >= facts[name] for name in facts)
        ):
            return None if are_line_ids and joins_by and not joins_by(item) else item
    return None


def shared_item(draft: Draft, who: str) -> str | None:
    """A column of items for which each of several labelers has several lines."""
    truth = draft.roles.get("reviewer")
    if truth is None or "id" in draft.roles:
        return None
    facts = list(filter(None, [truth, draft.roles.get("text")]))
    most = len(draft.table) / _LINES_PER_ITEM
    for item in filter(column_names.names_items, draft.free()):
        pairs = draft.repeats(item)
        # A column with a value for each class, such as `label_id`, holds no items.
        items = draft.count_distinct(item)
        is_shared = 2 * len(draft[truth].counts) < items < draft.count_distinct(item, who) <= most
        if is_shared and all(draft.share_equal(name, pairs) == 1 for name in facts):
            return item
    return None


def agree_on_items(draft: Draft, who: str, item: str, names: list[str]) -> bool:
    """Whether, in one of these columns, an item's lines agree as labelers do."""
    pairs = draft.repeats(item, draft.roles.get("document"))
    found = (agreement_of_labelers(draft, name, pairs) for name in names)
    # A study's subjects also agree a little, since some items are harder than others.
    least = CLOSELY if column_names.may_name_subjects(who) else 0
    return any(one.follows and one.value >= least for one in found)
