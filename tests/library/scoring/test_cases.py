"""Tiny projects, one rule each, against scores from a separate implementation."""

import json

import pytest

from tests.support.scoring import CASES, score

EXPECTED = json.loads((CASES / "expected.json").read_text())


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_the_scores_are_the_known_ones(case):
    result = score(CASES / case["file"], filters=case["filters"])

    found = {None: result.scores} | {entry.id: entry.scores for entry in result.by_labeler}
    for labeler, expected in ({None: case["scores"]} | case["by_labeler"]).items():
        assert found[labeler].model_dump(include=set(expected)) == pytest.approx(expected)
