"""Blocks of unusual shapes: long versions, a crowd's few rows, and answers that are left out."""

import numpy as np
import pytest
from msgspec.structs import replace

from labelscore import limits
from labelscore.errors import InputError
from labelscore.labels.block import NOT_GIVEN, Answers, AssignedRows, Block, Content
from labelscore.labels.metadata import MetadataColumn
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.models.results import Filters, Named, Run
from labelscore.scoring.block_counter import UNREVIEWED_ROWS
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.scorer import Scorer
from tests.support.scoring import cells, team_project

HEADER = Header(questions=[{"id": "q", "type": "dropdown"}])


def run_of(block, **options):
    run = Run(id=None, created_at="2026-01-01T00:00:00Z", options=Options(**options))
    scorer = Scorer(HEADER, run.options)
    counts = scorer.merge([scorer.count(block)])
    return ScoredRun(Named(id="p", name="p"), run, HEADER, counts, lambda _: scorer.join(block))


def crowd(rows, classes):
    """The reviewer's row of codes and then three labelers', who were given some rows each."""
    rng = np.random.default_rng(0)
    codes = 2 + rng.integers(classes, size=(4, rows), dtype=np.int16)
    codes[1:][rng.random((3, rows)) < 0.5] = NOT_GIVEN
    block = Block(
        documents=["d"],
        names=["d"],
        rows=np.array([rows]),
        contents=[Content()],
        labelers={name: name for name in "xyz"},
        version_document=np.zeros(4, np.int64),
        version_labeler=np.arange(-1, 3),
        answers={"q": Answers([f"c{code}" for code in range(classes)], codes.ravel())},
        spans={},
        warnings=Warnings(),
        row_meta={"lang": MetadataColumn(["de", "en"], rng.integers(3, size=rows))},
    )
    return block, codes


@pytest.mark.parametrize(
    ("rows", "classes"),
    [(50, 3), (30_000, 3), (3000, 200), (300_001, 8), (40_000, 9), (40_000, 200)],
)
def test_short_and_long_versions_count_every_pair(rows, classes):
    block, codes = crowd(rows, classes)
    pairs = np.stack([np.tile(codes[0], 3), codes[1:].ravel()])
    distinct, counts = np.unique(pairs[:, pairs[1] != NOT_GIVEN] - 2, axis=1, return_counts=True)

    assert cells(run_of(block).result()) == {
        (f"c{truth}", f"c{predicted}"): count
        for truth, predicted, count in zip(*distinct, counts, strict=True)
    }


def test_a_long_version_reports_late_classes_and_unreviewed_rows():
    block, codes = crowd(200_000, 3)
    block.answers["q"].values += ["late", "invented", "unused"]
    # The block's answers are a view of these codes.
    codes[:, -3:] = [[5, 2, NOT_GIVEN], [5, 6, 2], [2, 2, 2], [2, 2, 2]]

    counts = run_of(block).counts

    only_labelers = {one.text: one.only_labelers for one in counts.matrices[0].found}
    assert only_labelers == {"c0": False, "c1": False, "c2": False, "late": False, "invented": True}
    assert counts.warnings.count(UNREVIEWED_ROWS) == 1


@pytest.mark.parametrize("options", [{}, {"majority": True}])
def test_a_block_of_only_the_assigned_rows_scores_as_the_full_one(options):
    full, codes = crowd(60, 3)
    given = codes != NOT_GIVEN
    sparse = replace(
        full,
        answers={"q": replace(full.answers["q"], codes=codes[given])},
        assigned=AssignedRows(given.sum(axis=1), given.nonzero()[1]),
    )
    runs = [run_of(block, **options) for block in (full, sparse)]

    for filters in (Filters(), Filters(where=["lang=de"])):
        assert runs[0].result(filters, by=["lang"]) == runs[1].result(filters, by=["lang"])
        rows = [next(run.pairs(run.selector.select(filters))).pairs.row.tolist() for run in runs]
        assert rows[0] == rows[1]


def test_a_small_file_that_implies_too_many_blanks_is_refused(scored):
    project = team_project(["a"] * 50_000, {})
    project["documents"][0]["labelers"] = {f"blank {number}": {} for number in range(2000)}

    with pytest.raises(InputError, match=f"limit of {limits.IMPLIED_BLANKS:,} answers"):
        scored(project)
