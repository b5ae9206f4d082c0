import numpy as np
import pytest

from labelscore.labels.arrays import ints
from labelscore.labels.block import Block, Content
from labelscore.labels.corrected import Corrected
from labelscore.labels.item_ids import RowAt, find_rows, row_ids
from labelscore.labels.texts import Texts
from labelscore.labels.warnings import Warnings


def block_of(documents, **more):
    """A block with no labels, from each document's row ids or its number of rows."""
    rows = ints(one if isinstance(one, int) else len(one) for one in documents.values())
    contents = [
        Content(row_ids=None if isinstance(one, int) else one) for one in documents.values()
    ]
    ids = list(documents)
    return Block(ids, ids, rows, contents, {}, ints(), ints(), {}, {}, Warnings(), **more)


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (block_of({"table": Texts.of(["007", "w1-0"])}), ["007", "w1-0"]),
        (block_of({"a": ["x", "y"], "b": ["x"]}), ["x", "y", "x"]),
        (block_of({"a": 2, "none": 0, "b": 1}), ["row 1", "row 2", "b"]),
        (block_of({"table": 2}, file_rows=ints([2, 5])), ["row 2", "row 5"]),
    ],
)
def test_each_row_is_found_again_by_its_id(block, expected):
    assert list(row_ids(block)) == expected
    assert row_ids(block, np.arange(len(expected))[::-1]) == expected[::-1]
    places = [RowAt(at, row) for at, rows in enumerate(block.rows) for row in range(rows)]
    found = find_rows(block, [*expected, "row 9", "unknown"])
    assert found == {
        id_: [place for place, own in zip(places, expected, strict=True) if own == id_]
        for id_ in expected
    }


def test_a_corrected_place_is_told_exactly_or_by_overlap():
    corrected = Corrected(ints([0, 1]), ints([5, 0]), ints([9, 3]))
    places = ints([0, 0, 0, 1, 1]), ints([5, 8, 0, 5, 0]), ints([9, 12, 5, 9, 3])

    assert corrected.holds(*places).tolist() == [True, False, False, False, True]
    assert corrected.overlaps(*places).tolist() == [True, True, False, False, True]
