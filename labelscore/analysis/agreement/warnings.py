"""What to know before trusting an analysis that takes no reviewer."""

import shlex

import numpy as np

from labelscore.analysis.agreement.coefficients import ItemAgreement, nominal_agreement
from labelscore.errors import quote
from labelscore.labels.arrays import Ints
from labelscore.labels.block import EMPTY
from labelscore.models.results import ResultWarning
from labelscore.report.wording import coefficient
from labelscore.scoring.readings.blanks import BLANK_CELLS
from labelscore.scoring.scored_run import ScoredRun

# These warnings are about the ground truth, or give figures that were scored against it.
_ABOUT_SCORES = {
    "blank_cells", "consensus_truth", "fixed_in_review", "majority_truth", "missing_predictions",
    "no_ground_truth", "no_labelers", "no_reviewer", "nothing_compared", "other_classes",
    "rare_class_weight", "replaced_reviewer", "several_ground_truths", "undeclared_class",
    "unresolved_conflict", "unreviewed_document", "unreviewed_rows",
}  # fmt: skip
# Blanks are doubtful when this share of the answers meets one in another labeler.
_STRAY_SHARE = 0.05
# They are a real answer if one labeler's makes another's more likely by this much.
_RELATED = 0.25


def reading_warnings(scored_run: ScoredRun) -> list[ResultWarning]:
    """Those of the run's warnings that are about how the labelers' own labels were read."""
    warnings = scored_run.counts.warnings.for_result()
    return [warning for warning in warnings if warning.code not in _ABOUT_SCORES]


def blank_warning(
    scored_run: ScoredRun, matrix: int, item: Ints, classes: Ints, agreed: ItemAgreement
) -> ResultWarning | None:
    """Warn where blanks, or a word such as NA, look like split work, with alpha without them."""
    axis, found = scored_run.axes[matrix], scored_run.counts.matrices[matrix].found
    codes = [code for code in axis.possible_blanks(found) if _looks_unassigned(agreed, code)]
    if not codes:
        return None
    kept = ~np.isin(classes, [EMPTY, *codes])
    without = nominal_agreement(item[kept], classes[kept], int(item.max()) + 1, axis.size(found))
    words = [axis.classes(found)[0][code] or "" for code in codes if code != EMPTY]
    flags = " ".join(["--blank skip", *(f"--missing {shlex.quote(word)}" for word in words)])
    missing = {"missing": [*scored_run.run.options.missing, *words]} if words else {}
    blanks = len(kept) - int(kept.sum())
    return ResultWarning(
        code=BLANK_CELLS.code,
        message=f"Blanks that look like split work are counted as answers to {quote(axis.name)}: "
        f"{blanks:,}. With {flags}, alpha is {coefficient(without.alpha)}, not "
        f"{coefficient(agreed.alpha)}.",
        count=blanks,
        changes_conclusion=True,
        suggested_options={"blank": "skip"} | missing,
    )


def _looks_unassigned(agreed: ItemAgreement, blank: int) -> bool:
    """Whether many answers meet this class, and one labeler's says little of another's."""
    if blank >= len(agreed.labels):
        return False
    blanks, matched = agreed.labels[blank], agreed.matched[blank]
    if blanks < 2 or not (answers := agreed.labels.sum() - blanks):
        return False
    beside_an_answer, beside_a_blank = (blanks - matched) / answers, matched / blanks
    return bool(beside_an_answer >= _STRAY_SHARE and beside_a_blank - beside_an_answer < _RELATED)
