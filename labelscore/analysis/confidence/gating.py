"""A gate's checks of ROC AUC and average precision, which need a model's probabilities."""

from collections.abc import Iterator, Sequence

from labelscore.analysis.confidence import positive_class
from labelscore.analysis.review.unreviewed import even_part
from labelscore.analysis.verdicts.thresholds import against_threshold, meets
from labelscore.errors import quote
from labelscore.models.findings import Check
from labelscore.models.results import Filters, Named
from labelscore.report.wording import counted, in_sentence
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sentences import Sentence

_FIGURES = {
    "roc_auc": positive_class.roc_auc,
    "average_precision": positive_class.average_precision,
}
# The even part of a large review can be a handful of rows, which would pass by luck. With so many
# of each class, ROC AUC has a standard error of about 0.05 at most.
_FEWEST_OF_A_CLASS = 50


def ranking_checks(
    scored_run: ScoredRun, filters: Filters, labelers: Sequence[Named], metric: str, required: float
) -> Iterator[Check]:
    """Hold each labeler's figure against a threshold. One who has no probabilities fails.

    A row with no probability is ranked where it does most harm, or leaving the hard rows blank
    would raise the figure. Of an uneven review, which can raise it too, only the even part counts.
    """
    even = even_part(scored_run, scored_run.selector.select(filters))
    for labeler in labelers:
        selection = scored_run.selector.select(filters.model_copy(update={"labeler": [labeler.id]}))
        ranked = positive_class.rankings(scored_run, selection, labeler.id, even).values()
        found = positive_class.mean_of([_FIGURES[metric](one.at_worst()) for one in ranked])
        message = f"{quote(labeler.name)} has "
        rarer = min((one.rarer_class for one in ranked), default=0)
        if even and ranked and rarer < _FEWEST_OF_A_CLASS:
            found = None
            message += (
                f"no {in_sentence(metric)} that is sure enough. The reviewed rows are not like the "
                f"rest, and their even part has {counted(rarer, 'row')} of the rarer class, where "
                f"it takes {_FEWEST_OF_A_CLASS}. Review more with `labelscore sample`, or gate on "
                "positive_f1, which is estimated from them all."
            )
        elif found is not None:
            message += f"{in_sentence(metric)} {against_threshold(metric, found, required)}."
            if even:
                rows = counted(sum(len(one.at_worst().probability) for one in ranked), "row")
                message += f" That is on the even part of the review: {rows}."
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
