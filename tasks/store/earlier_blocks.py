"""Upgrading blocks that were stored in format 1 or 2, so that a new run can use them."""

from msgspec.structs import replace

from labelscore.labels.block import NOT_GIVEN, Block
from labelscore.models.header import Header

# The first format whose blocks say whether they are a table's.
FIRST_WITH_READING = 3

# With these warnings, a reader admitted that it had left labels out or given them to the wrong
# labeler. Only the source can put that right. A dropped layer of CoNLL tags is not among them,
# since the stored predictions lack it too.
_MISREAD = {
    *("fixed_in_review", "looks_long", "misquoted_span", "stray_control"),
    *("no_span_text", "not_accepted", "untouched_checkbox"),
}
# What these doubted is now decided when the labels are counted.
_DECIDED_LATER = {"looks_like_ratings", "looks_multi_answer"}


def was_misread(block: Block) -> bool:
    """Whether today's reader would make other labels of the same file."""
    lists = block.warnings.tallies.get("looks_multi_answer")
    has_written_lists = lists is not None and any(one.startswith("[") for one in lists.examples)
    return has_written_lists or not _MISREAD.isdisjoint(block.warnings.tallies)


def upgraded(block: Block, header: Header, format_: int) -> Block:
    """Mark the block as a table's if it is one, and drop its outdated warnings."""
    for code in _DECIDED_LATER:
        block.warnings.tallies.pop(code, None)
    if format_ == 1:
        # Only a table's questions had neither a name nor options.
        is_table = header.id is None and all(
            one.type == "single_choice" and not (one.name or one.options)
            for one in header.questions
        )
        is_long = any((answers.codes == NOT_GIVEN).any() for answers in block.answers.values())
    else:
        columns = [note for note in block.warnings.notes if note.startswith("Columns: ")]
        is_table, is_long = bool(columns), any(" labeler '" in note for note in columns)
    if not is_table or not block.answers:
        return block
    return replace(block, table="long" if is_long else "wide")
