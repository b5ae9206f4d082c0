"""A column such as `label` beside a model's numbers, which may be a copy of the ground truth.

Taken for the model's answers, a copy would score 100%.
"""

from collections.abc import Collection

from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.labels.probabilities import has_fractions
from labelscore.models.fields import plain_name
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.probabilities import (
    correlation,
    has_two_classes,
    may_come_with,
)
from labelscore.sources.table.proposing.sample import FEWEST_ROWS


def ask_if_labeler_is_a_copy(draft: Draft, name: str) -> None:
    """Stop where a source's only labeler is named like a target, and is or may be the truth."""
    if not column_names.names_a_target(name) or len(draft.table) < FEWEST_ROWS:
        return
    if (truth := draft.roles.get("reviewer")) is None:
        if draft.options.truth:
            ask_if_unrelated(draft, name, (), "score_column")
    elif draft.vocabulary(truth).agreement(draft[name], draft[truth]).value == 1:
        ask_if_unrelated(draft, name, (), "score_column", equals_truth=True)


def ask_if_unrelated(
    draft: Draft,
    answers: str,
    features: Collection[str],
    option: str = "answer_column",
    *,
    equals_truth: bool = False,
) -> None:
    """Stop where a model's numbers lie beside a column that cannot have been decided by them.

    Each choice names a column in this `option`.
    """
    is_named = column_names.names_a_model(answers) and not column_names.names_models(answers)
    if is_named or draft.holds_probabilities(answers):
        return
    names = [n for n in draft.free() if n != answers and n not in features]
    names = [n for n in names if _may_be_scores(draft, n, answers, equals_truth=equals_truth)]
    # pandas leaves the first column unnamed, for its index.
    unnamed = [place + 1 for place in draft.table.unnamed if place]
    if names and not any(may_come_with(draft, name, answers) for name in names):
        problem = f"does not follow from the numbers in {quote(names[0])}"
        advice = "Say which column holds the predictions."
    elif unnamed and not names and column_names.names_a_target(answers):
        problem = f"stands beside column {unnamed[0]}, which has no name"
        advice = "If that column holds the predictions, give it a name."
    else:
        return
    raise InputError(
        f"{quote(answers)} {problem}, so it may be a feature or a copy of the ground truth. "
        f"{advice}",
        [
            Choice(f"It is {quote(name)}", {option: [name] if option == "score_column" else name})
            for name in (*names, answers)
        ],
    )


def _may_be_scores(draft: Draft, name: str, answers: str, *, equals_truth: bool) -> bool:
    """Whether a column may be a model's numbers: by its name, or by going with two classes."""
    if column_names.names_a_probability(name) or plain_name(name) == "score":
        return draft.holds_probabilities(name)
    is_nameless = column_names.names_nothing(name)
    if not (is_nameless or column_names.may_hold_answers(name)):
        return False
    if not (draft[name].is_varied and has_fractions(draft[name].numbers())):
        return False
    if is_nameless or equals_truth:
        return True
    return has_two_classes(draft, draft[answers]) and bool(correlation(draft[name], draft[answers]))
