"""Whether any row waits for a review. The counts tell, so no label is loaded."""

from labelscore.scoring.block_counter import UNREVIEWED_DOCUMENT, UNREVIEWED_ROWS
from labelscore.scoring.kinds.rows import NO_GROUND_TRUTH
from labelscore.scoring.reading.blank_cells import UNREVIEWED
from labelscore.scoring.scored_run import ScoredRun

_SIGNS = (UNREVIEWED, UNREVIEWED_ROWS, UNREVIEWED_DOCUMENT, NO_GROUND_TRUTH)


def has_unreviewed_rows(scored_run: ScoredRun) -> bool:
    """Whether the run has questions, and some of their rows have no ground truth."""
    counts = scored_run.counts
    if not any(target.unit == "row" for target in scored_run.targets):
        return False
    return not counts.has_reviewer or any(counts.warnings.count(sign) for sign in _SIGNS)


def is_partly_reviewed(scored_run: ScoredRun) -> bool:
    """Whether some of the run's rows have ground truth, and others have none."""
    has_pairs = any(len(matrix.count) for matrix in scored_run.counts.matrices)
    return has_pairs and has_unreviewed_rows(scored_run)
