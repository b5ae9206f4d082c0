"""A model's predictions for the whole project, laid over those that came for single batches."""

import numpy as np
from msgspec.structs import replace

from labelscore.labels.arrays import Ints, Mask
from labelscore.labels.batches.items import answer_places, count_items
from labelscore.labels.block import NOT_GIVEN, Answers, Block


def overlaid(block: Block, code: int, first_new: int, final: Ints) -> Block:
    """Leave a labeler, who has old and new versions, with one version of each document.

    The new ones are those from `first_new` on. They count on the items that they have, apart from
    the `final` ones. The old ones count on the rest.
    """
    is_own = block.version_labeler == code
    is_new = np.arange(len(is_own)) >= first_new
    is_final = np.zeros(count_items(block), np.bool_)
    is_final[final] = True
    if block.table:
        answers = _filled_from_old(block, is_own & ~is_new, is_new, is_final)
        block, counts = replace(block, answers=answers), is_new
    else:
        counts = is_new & ~is_final[block.version_document]
    has_new = np.zeros(len(block.documents), np.bool_)
    has_new[block.version_document[counts]] = True
    return block.keep_versions(~is_own | counts | ~(is_new | has_new[block.version_document]))


def _filled_from_old(
    block: Block, is_old: Mask, is_new: Mask, is_final: Mask
) -> dict[str, Answers]:
    """A table's document spans batches, so the choice is made row by row."""
    version, row = answer_places(block)
    old, new = is_old[version].nonzero()[0], is_new[version].nonzero()[0]
    old_of_row = np.full(len(is_final), -1)
    old_of_row[row[old]] = old
    new = new[old_of_row[row[new]] >= 0]
    filled = {}
    for question, answers in block.answers.items():
        cells = np.arange(len(row))
        yielding = new[is_final[row[new]] | (answers.codes[new] == NOT_GIVEN)]
        yielding = yielding[answers.codes[old_of_row[row[yielding]]] != NOT_GIVEN]
        cells[yielding] = old_of_row[row[yielding]]
        filled[question] = answers.take(cells)
    return filled
