"""The released names of `labelscore.models.options`, which new code imports instead."""

from labelscore.models.options import Format, Match, Options

__all__ = ["Format", "Match", "Options"]
