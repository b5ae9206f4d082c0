"""How well the people agree with each other, in a sentence to set beside a model's score."""

from labelscore.analysis.agreement.measure import measure_agreement
from labelscore.errors import InputError, quote_some
from labelscore.models.agreement import QuestionAgreement
from labelscore.models.results import Filters
from labelscore.report.wording import coefficient, percent
from labelscore.scoring.scored_run import ScoredRun


def agreement_sentences(scored_run: ScoredRun, filters: Filters, people: list[str]) -> list[str]:
    """Write a sentence for each selected question and label set that these people share."""
    try:
        found = measure_agreement(
            scored_run, filters.model_copy(update={"labeler": people}), limit=0
        )
    except InputError as error:
        return [f"It was not measured. {error}"]
    who = quote_some(labeler.name for labeler in found.labelers)
    sentences = [f"{one.name}: {who} {_how_well(one)}." for one in found.questions if one.pairs]
    sentences += [
        f"{one.name}: {who} reach a micro F1 of {percent(one.f1)} against each other."
        for one in found.label_sets
        if one.f1 is not None
    ]
    return sentences


def _how_well(question: QuestionAgreement) -> str:
    """Put the people's agreement in the same measure as a model's score."""
    pairs, alpha = question.pairs, f"(alpha {coefficient(question.alpha)})"
    rows = sum(pair.items for pair in pairs)
    if pairs[0].mae is not None:
        apart = sum((pair.mae or 0) * pair.items for pair in pairs) / rows
        return f"are on average {coefficient(apart)} apart on the rows that they share {alpha}"
    equal = sum(pair.agreement * pair.items for pair in pairs) / rows
    return f"give each other's answer on {percent(equal)} of the rows that they share {alpha}"
