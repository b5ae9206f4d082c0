"""A gate's checks of ROC AUC and average precision, which need a model's probabilities."""

from collections.abc import Iterator, Sequence

from labelscore.analysis.confidence import positive_class
from labelscore.analysis.review.unreviewed import uneven_review
from labelscore.analysis.verdicts.thresholds import against_threshold, meets
from labelscore.errors import InputError, quote
from labelscore.models.findings import Check
from labelscore.models.results import Filters, Named
from labelscore.report.wording import counted, in_sentence
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sentences import Sentence

_FIGURES = {
    "roc_auc": positive_class.roc_auc,
    "average_precision": positive_class.average_precision,
}


def ranking_checks(
    scored_run: ScoredRun, filters: Filters, labelers: Sequence[Named], metric: str, required: float
) -> Iterator[Check]:
    """Hold each labeler's figure against a threshold. One who has no probabilities fails.

    A row with no probability is ranked where it does most harm, or leaving the hard rows blank
    would raise the figure.

    Raises:
        InputError: The reviewed rows are not like the rest, which can raise it too.
    """
    if uneven_review(scored_run, scored_run.selector.select(filters)):
        raise InputError(
            f"The reviewed rows are not like the rest, and {quote(metric)} cannot be estimated "
            "from them. Gate on a score such as positive_f1, or review rows that are chosen "
            "plainly at random."
        )
    for labeler in labelers:
        selection = scored_run.selector.select(filters.model_copy(update={"labeler": [labeler.id]}))
        ranked = positive_class.rankings(scored_run, selection, labeler.id).values()
        found = positive_class.mean_of([_FIGURES[metric](one.at_worst()) for one in ranked])
        message = f"{quote(labeler.name)} has "
        if found is not None:
            message += f"{in_sentence(metric)} {against_threshold(metric, found, required)}."
            if unranked := sum(len(one.unranked) for one in ranked):
                message += f" With no probability, and so ranked worst: {counted(unranked, 'row')}."
        elif ranked:
            message += f"no {in_sentence(metric)}, since the reviewed rows lack one of the classes."
        else:
            message += (
                f"no {in_sentence(metric)}, since it gives no probability of a positive class."
            )
            if labeler.id in scored_run.counts.confident:
                message = Sentence(message, " That takes two classes, and --positive to name one.")
        yield Check(
            labeler=labeler,
            metric=metric,
            found=found,
            required=required,
            message=message,
            passed=meets(metric, found, required),
        )
