"""Whether rows wait for a review, and whether those reviewed are like the rest.

Every run passes through here, so the statistics are imported only for one that needs them.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from labelscore.labels.warnings import Advice, Decision, WarningKind
from labelscore.models.results import Filters
from labelscore.scoring.block_counter import UNEVEN_REVIEW, UNREVIEWED_DOCUMENT, UNREVIEWED_ROWS
from labelscore.scoring.kinds.rows import NO_GROUND_TRUTH
from labelscore.scoring.reading.blank_cells import UNREVIEWED
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

if TYPE_CHECKING:
    from labelscore.analysis.review.review import Review
    from labelscore.analysis.review.thinning import EvenPart
    from labelscore.models.estimates import Estimates

# Where weighting would move less than this share of the review, its unevenness does not matter.
LEAST_MOVED = 0.01
_OF_ROWS: tuple[WarningKind | Decision, ...] = (UNREVIEWED, UNREVIEWED_ROWS, NO_GROUND_TRUTH)


def has_unreviewed_rows(scored_run: ScoredRun) -> bool:
    """Whether the run has questions, and some of their rows have no ground truth."""
    counts = scored_run.counts
    if not any(target.unit == "row" for target in scored_run.targets):
        return False
    signs = (*_OF_ROWS, UNREVIEWED_DOCUMENT)
    return not counts.has_reviewer or any(map(counts.warnings.count, signs))


def count_unreviewed_rows(scored_run: ScoredRun) -> int:
    """About how many rows of the reviewed documents lack ground truth."""
    return sum(map(scored_run.counts.warnings.count, _OF_ROWS))


def is_partly_reviewed(scored_run: ScoredRun) -> bool:
    """Whether some of the run's rows have ground truth, and others have none."""
    has_pairs = any(len(matrix.count) for matrix in scored_run.counts.matrices)
    return has_pairs and has_unreviewed_rows(scored_run)


def check_review(scored_run: ScoredRun) -> None:
    """Add a warning to a new run if its reviewed rows are clearly not like the rest.

    Whatever is built on the run then knows from its counts whether to estimate. A run that is all
    but fully reviewed loads no label for this. Nor does a vote, whose ties are no review.
    """
    counts = scored_run.counts
    if scored_run.run.options.majority or not is_partly_reviewed(scored_run):
        return
    reviewed = int(counts.items.sum()) / len(scored_run.targets)
    is_nearly_whole = count_unreviewed_rows(scored_run) < LEAST_MOVED * reviewed
    if is_nearly_whole and not counts.warnings.count(UNREVIEWED_DOCUMENT):
        return
    from labelscore.analysis.review.large.review import review_of
    from labelscore.analysis.review.rows import questions_of

    questions = list(questions_of(scored_run))
    selection = replace(scored_run.selector.select(Filters()), matrices=questions)
    if review_of(scored_run, selection).followed(questions):
        counts.warnings.add(UNEVEN_REVIEW, advice=Advice(changes_conclusion=True))


def is_uneven(scored_run: ScoredRun) -> bool:
    """Whether the run's reviewed rows were found to be unlike the rest."""
    return bool(scored_run.counts.warnings.count(UNEVEN_REVIEW))


def uneven_review(scored_run: ScoredRun, selection: Selection) -> "Review | None":
    """The review of the questions among a selection's `matrices`, if they must be estimated.

    Once a run is uneven, that is so for every selection with unreviewed rows, since a narrow one
    may have too few reviewed rows to show it.
    """
    questions = [at for at in selection.matrices if scored_run.targets[at].unit == "row"]
    if not (questions and is_uneven(scored_run)):
        return None
    from labelscore.analysis.review.large.review import review_of

    review = review_of(scored_run, replace(selection, matrices=questions))
    return review if review.is_partial() else None


def even_part(scored_run: ScoredRun, selection: Selection) -> "EvenPart | None":
    """The part of an uneven review that is a plain random sample, or None if all of it will do."""
    if not (review := uneven_review(scored_run, selection)):
        return None
    from labelscore.analysis.review.thinning import EvenPart

    return EvenPart(review.in_full(), selection)


def leading_estimates(scored_run: ScoredRun, filters: Filters) -> "Estimates | None":
    """The estimates that lead a report of scores, or None if its own scores can be trusted."""
    if not is_uneven(scored_run):
        return None
    from labelscore.analysis.review.estimating import estimates_of
    from labelscore.analysis.review.review import leading_questions

    selection = scored_run.selector.select(filters)
    if not any(scored_run.targets[at].unit == "row" for at in selection.targets):
        return None
    review = uneven_review(scored_run, leading_questions(scored_run, selection))
    return estimates_of(review) if review else None
