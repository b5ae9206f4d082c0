"""How well confidences tell right labels from wrong ones, and whether they mean what they say."""

import numpy as np

from labelscore.labels.arrays import Floats, Ints, Mask
from labelscore.models.confidence import CalibrationBin

_BINS = 10


def tie_ends(confidence: Floats) -> Ints:
    """Find the last index of each run of equal confidences, which come in falling order."""
    return np.flatnonzero(np.diff(confidence, append=-np.inf))


def auroc(confidence: Floats, is_right: Mask) -> float | None:
    """Compute the AUROC: the chance that a right label is more confident than a wrong one.

    The labels come in order of falling confidence.
    """
    right = int(is_right.sum())
    wrong = len(is_right) - right
    if not right or not wrong:
        return None
    run_ends = tie_ends(confidence)
    right_so_far = np.append(0, is_right.cumsum()[run_ends]) / right
    wrong_so_far = np.append(0, (~is_right).cumsum()[run_ends]) / wrong
    return float(np.trapezoid(right_so_far, wrong_so_far))


def brier(confidence: Floats, is_right: Mask) -> float:
    """Compute the Brier score: the mean squared gap between confidence and being right."""
    return float(np.mean((confidence - is_right) ** 2))


def calibration_bins(confidence: Floats, is_right: Mask) -> list[CalibrationBin]:
    """Group the labels into bins of equal width, without the empty ones. The last includes 1."""
    bin_ = np.minimum((confidence * _BINS).astype(np.int64), _BINS - 1)
    labels, summed, right = (np.bincount(bin_, one, _BINS) for one in (None, confidence, is_right))
    return [
        CalibrationBin(
            low=index / _BINS,
            high=(index + 1) / _BINS,
            labels=int(labels[index]),
            confidence=summed[index] / labels[index],
            precision=right[index] / labels[index],
        )
        for index in labels.nonzero()[0].tolist()
    ]


def calibration_error(bins: list[CalibrationBin]) -> float:
    """Compute the ECE: the gap between confidence and precision, as a weighted mean over bins."""
    gaps = sum(one.labels * abs(one.confidence - one.precision) for one in bins)
    return gaps / sum(one.labels for one in bins)
