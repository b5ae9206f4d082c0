"""What the reading says about probabilities, and what it asks."""

import numpy as np

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.arrays import Floats
from labelscore.labels.probabilities import NOT_PROBABILITIES
from labelscore.labels.warnings import Decision, literal
from labelscore.models.options import Options

_UNDO, _CONFIRM = {"probabilities": False}, {"probabilities": True}
_AS_WRITTEN = Choice("They are wrong as they stand", {"as_classes": True})


def probabilities(of: str, positive: str, threshold: float) -> Decision:
    """The answers are numbers, which are read as probabilities `of` a class."""
    given = "which is given" if of == positive else f"and {quote(positive)} is given at its own"
    said = f"are probabilities of {quote(of)}, {given} from {threshold} on."
    message = f"The numbers of {{examples}} {literal(said)}"
    return Decision("probabilities", message, {"as_classes": True}, _CONFIRM)


def beside_answers(of: str, low: str) -> Decision:
    """The column of confidences is read as the probability `of` a class."""
    said = (
        f"are low wherever the answer is {quote(low)}. So they are probabilities of {quote(of)}, "
        f"and the confidence in {quote(low)} is 1 minus that."
    )
    message = f"The numbers beside the answers of {{examples}} {literal(said)}"
    return Decision("probability_beside_answers", message, _UNDO, _CONFIRM)


def decided_again(positive: str, threshold: float) -> Decision:
    """`--threshold` has replaced answers that were given."""
    said = f"{quote(positive)} is given from a probability of {threshold} on."
    return Decision("threshold", f"The answers of {{examples}} are decided anew: {literal(said)}")


def sorted_columns(classes: list[str]) -> Decision:
    """Columns that name no class are read in scikit-learn's order."""
    message = (
        "The columns of {examples} name no class, so they are the classes in sorted order, as in "
        f"scikit-learn: {literal(quote_some(classes))}."
    )
    return Decision("sorted_classes", message, _UNDO, _CONFIRM)


def which_class(problem: str, classes: list[str], options: Options) -> InputError:
    """Ask which of two classes is the positive one."""
    if options.positive is not None:
        problem += f", and {quote(options.positive)} is neither"
    return InputError(
        f"{problem}. Say which is the positive one, of {quote_some(classes)}.",
        [Choice(f"It is {quote(name)}", {"positive": name}) for name in classes],
    )


def not_probabilities(numbers: Floats, classes: list[str], *, may_be_ratings: bool) -> InputError:
    """Refuse scores that lie outside 0 to 1."""
    return InputError(
        f"its numbers run from {np.nanmin(numbers):g} to {np.nanmax(numbers):g}, so they are "
        f"neither the classes {quote_some(classes)} nor probabilities from 0 to 1. "
        f"{NOT_PROBABILITIES}",
        [*[Choice("Both sides give ratings", {"ratings": True})] * may_be_ratings, _AS_WRITTEN],
    )


def not_two_classes(classes: list[str]) -> InputError:
    """Refuse one probability for each row, where that does not settle the answer."""
    advice = "Give a column for each class." if classes[1:] else "Name the other with --positive."
    return InputError(
        "its numbers look like probabilities of one class, which can only decide between two, and "
        f"the reviewer has {len(classes):,}: {quote_some(classes)}. {advice}",
        [_AS_WRITTEN],
    )


def other_width(width: int, classes: list[str]) -> InputError:
    """Refuse columns that cannot be matched to the classes by their order."""
    return InputError(
        f"it has {width:,} columns of probabilities that name no class, and the reviewer has "
        f"{len(classes):,} classes: {quote_some(classes)}. Name each column after its class, as "
        "pandas.DataFrame(probabilities, columns=model.classes_) does."
    )


def other_order(classes: list[str], order: list[int], options: Options) -> InputError:
    """Ask about columns that fit the reviewer's answers far better in this `order`."""

    def choice(names: list[str]) -> Choice:
        renames = {str(column): name for column, name in enumerate(names)}
        return Choice(f"They are {quote_some(names)}", {"map": options.map | renames})

    return InputError(
        "its columns of probabilities name no class, and fit the reviewer's answers far better in "
        "another order than the sorted one. Say which classes they are.",
        [choice([classes[index] for index in order]), choice(classes)],
    )
