"""The released names of `labelscore.models.contract`, which new code imports instead."""

from labelscore.models.contract import Contract, explain

__all__ = ["Contract", "explain"]
