"""Rounding of rough estimates."""

from math import ceil, floor, log10


def round_up(estimate: float) -> int:
    """Round an estimate up to two significant digits, since more would claim too much."""
    step: int = 10 ** max(floor(log10(max(estimate, 1))) - 1, 0)
    return ceil(estimate / step) * step
