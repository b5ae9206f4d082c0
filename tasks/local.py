"""The released name of `labelscore.local.evaluate`. New code calls `labelscore.score`."""

from labelscore.local import Progress, evaluate

__all__ = ["Progress", "evaluate"]
