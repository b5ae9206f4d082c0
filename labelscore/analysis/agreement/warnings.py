"""What to know before trusting an analysis that takes no reviewer."""

from labelscore.models.results import ResultWarning
from labelscore.scoring.scored_run import ScoredRun

# These warnings are about the ground truth, or give figures that were scored against it.
_ABOUT_SCORES = {
    "blank_cells", "consensus_truth", "fixed_in_review", "majority_truth", "missing_predictions",
    "no_ground_truth", "no_labelers", "no_reviewer", "nothing_compared", "other_classes",
    "rare_class_weight", "replaced_reviewer", "several_ground_truths", "undeclared_class",
    "unresolved_conflict", "unreviewed_document", "unreviewed_rows",
}  # fmt: skip


def reading_warnings(scored_run: ScoredRun) -> list[ResultWarning]:
    """Those of the run's warnings that are about how the labelers' own labels were read."""
    warnings = scored_run.counts.warnings.for_result()
    return [warning for warning in warnings if warning.code not in _ABOUT_SCORES]
