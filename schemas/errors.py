"""The released names of `labelscore.errors`, which new code imports instead."""

from labelscore.errors import InputError, OutageError, PredictionsError, quote, quote_some, suggest

__all__ = ["InputError", "OutageError", "PredictionsError", "quote", "quote_some", "suggest"]
