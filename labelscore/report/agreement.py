"""How well the people agree with each other, in a sentence to set beside a model's score."""

from labelscore.errors import quote_some
from labelscore.models.agreement import LabelerAgreement, QuestionAgreement
from labelscore.report.wording import coefficient, percent


def agreement_sentences(found: LabelerAgreement) -> list[str]:
    """Write a sentence for each question and label set that some of the labelers share."""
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
