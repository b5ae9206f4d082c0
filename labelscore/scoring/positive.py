"""Which class of a question is the positive one. Scores and probabilities both follow this rule."""

from collections.abc import Sequence

from labelscore.labels.names import OTHER_BOOLEAN_SPELLING, Names, fold

# Each spelling of a no, with the yes that goes with it.
_YES_FOR_NO = {"0": "1", "false": "true", "no": "yes"}
_YES = frozenset(_YES_FOR_NO.values())


def positive_class(
    ids: Sequence[str], named: str | None = None, names: Sequence[str] = ()
) -> int | None:
    """Find the positive class among a question's classes, and return its index in `ids`.

    It is the one that `--positive` has `named`, found by id or by one of the `names` as an answer
    would be. If none is named, it is 1, true or yes in a question with no more than two classes.
    None means that the question has no positive class.

    >>> positive_class(["No", "Yes"]), positive_class(["0.0", "1.0"], "true")
    (1, 1)
    >>> positive_class(["fine", "fraud"]), positive_class(["fine", "fraud"], " Fraud")
    (None, 1)

    Raises:
        InputError: If the name fits more than one class.
    """
    if named is not None:
        classes = Names("class", list(ids), names)
        index = classes.find(named)
        if index is None and (other := OTHER_BOOLEAN_SPELLING.get(fold(named))):
            return classes.find(other)
        return index
    if len(ids) > 2:
        return None
    # Names go first, since options such as Yes and No may have the ids 0 and 1 in that order.
    for texts in (names, ids):
        fitting = [index for index, text in enumerate(texts) if fold(text) in _YES]
        if len(fitting) == 1:
            return fitting[0]
    return None


def yes_for(text: str) -> str | None:
    """The folded spelling of yes that goes with a spelling of no, or None for any other text."""
    return _YES_FOR_NO.get(fold(text))
