"""What `predict_proba` gives: an array, a frame or a list of lists with a column for each class."""

from typing import Any

import numpy as np

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.arrays import Floats
from labelscore.labels.block import Answers
from labelscore.labels.probabilities import (
    DEFAULT_THRESHOLD,
    LIKELIEST,
    NOT_PROBABILITIES,
    ONE_HOT,
    are_probabilities,
    class_key,
    has_fractions,
    likeliest,
    split_name,
    sums_to_one,
)
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options


def column_names(given: Any) -> list[Any] | None:
    """The names of a frame's columns. An array has none."""
    names = getattr(given, "column_names", getattr(given, "columns", None))
    return None if names is None else list(names)


def score_matrix(given: Any) -> Floats | None:
    """Some predictions as a matrix, if they are several columns of scores and not of answers."""
    if getattr(given, "ndim", 1) == 1 and column_names(given) is None:
        first = next(iter(given), None)
        if not isinstance(first, list | tuple | np.ndarray) or len(first) < 2:
            return None
        if not isinstance(first[0], float | int | np.number):
            return None
        given = list(given)
    try:
        matrix = np.asarray(given)
        if matrix.ndim != 2 or matrix.shape[1] < 2 or matrix.dtype.kind not in "fO":
            return None
        matrix = matrix.astype(np.float64)
    except (TypeError, ValueError):
        return None
    # A decision tree's probabilities may all be 0.0 or 1.0.
    return matrix if has_fractions(matrix) or sums_to_one(matrix) else None


def is_frame_of_probabilities(given: Any) -> bool:
    """Whether a frame's columns are one model's classes, and not several labelers."""
    scores = score_matrix(given) if column_names(given) else None
    return scores is not None and sums_to_one(scores)


def likeliest_answers(
    scores: Floats, names: list[Any] | None, labeler: str, warnings: Warnings
) -> Answers:
    """Each row's likeliest class, for a question with one answer."""
    _require_probabilities(scores, labeler)
    if not sums_to_one(scores):
        raise InputError(
            f"The rows of {quote(labeler)} do not add up to 1, as probabilities of each class "
            "would. For several answers, give the truth as a matrix of 0 and 1 too."
        )
    warnings.decide(LIKELIEST, examples=[labeler])
    return likeliest(scores, names and _classes(names))


def likely_classes(
    scores: Floats,
    names: list[Any] | None,
    truth: Any,
    labeler: str,
    options: Options,
    warnings: Warnings,
) -> list[list[Any] | None]:
    """Each row's classes that reach the threshold, against a `truth` with a column for each."""
    _require_probabilities(scores, labeler)
    classes = column_names(truth) or list(range(truth.shape[1]))
    by_key = {class_key(str(class_)): class_ for class_ in classes}
    keys = [class_key(name) for name in _classes(names or [])]
    if keys and by_key.keys() >= {*keys}:
        classes = [by_key[key] for key in keys]
    elif len(classes) != scores.shape[1] or (
        column_names(truth) and not "".join(keys or "0").isdigit()
    ):
        raise InputError(
            f"The {scores.shape[1]:,} columns of {quote(labeler)} are not the truth's, which are "
            f"{quote_some(classes)}. Give one for each of those."
        )
    warnings.decide(ONE_HOT, examples=[labeler])
    threshold = DEFAULT_THRESHOLD if options.threshold is None else options.threshold
    chosen = np.array(classes, object)
    return [None if np.isnan(row).all() else chosen[row >= threshold].tolist() for row in scores]


def _classes(names: list[Any]) -> list[str]:
    """The classes that columns name. A word such as `p_` comes off if all of them have it."""
    parts = [split_name(str(name)) for name in names]
    is_alike = len({(one.owner, one.word) for one in parts}) == 1
    return [one.class_ for one in parts] if is_alike else list(map(str, names))


def _require_probabilities(scores: Floats, labeler: str) -> None:
    if not are_probabilities(scores):
        raise InputError(
            f"The numbers of {quote(labeler)} run from {np.nanmin(scores):g} to "
            f"{np.nanmax(scores):g}. {NOT_PROBABILITIES}"
        )
