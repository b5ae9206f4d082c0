"""Finding the column in which a table's items come again, as they do with a line for each label."""

from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.questions import agreement_of_labelers
from labelscore.sources.table.proposing.sample import FEWEST_ROWS

# A few texts may repeat by chance. Items come again if they have this many lines on average.
_LINES_PER_ITEM = 1.5


def has_line_ids(draft: Draft) -> bool:
    """Whether no id comes again, as where a database gives each label an id of its own."""
    return "id" in draft.roles and draft.table.is_unique(draft.roles["id"])


def repeated_item(draft: Draft, who: str, truth: str | None) -> str | None:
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
    alike = {roles.get("text"): 0.9, truth: 1} if are_line_ids else {}
    facts = {name: share for name, share in alike.items() if name}
    for item in items:
        keys = [item, roles.get("document"), roles.get("question")]
        # A few lines may have been saved twice.
        if (
            draft.count_distinct(*keys) <= most
            and 1.1 * draft.count_distinct(*keys, who) >= rows
            and all(draft.share_equal(name, draft.repeats(*keys)) >= facts[name] for name in facts)
        ):
            return item
    return None


def shared_item(draft: Draft, who: str) -> str | None:
    """A column of items that come again, with the same ground truth and another labeler."""
    if (truth := draft.roles.get("reviewer")) is None:
        return None
    for item in filter(column_names.names_items, draft.free()):
        pairs = draft.repeats(item)
        # A column with a value for each class, such as `label_id`, holds no items.
        fewest, most = 2 * len(draft[truth].counts), len(draft.table) / _LINES_PER_ITEM
        is_item = fewest < draft.count_distinct(item) <= most
        if is_item and draft.share_equal(truth, pairs) == 1 and draft.share_equal(who, pairs) < 1:
            return item
    return None


def agree_on_items(draft: Draft, item: str, names: list[str]) -> bool:
    """Whether, in one of these columns, an item's lines agree beyond chance."""
    pairs = draft.repeats(item, draft.roles.get("document"))
    return any(agreement_of_labelers(draft, name, pairs).follows for name in names)
