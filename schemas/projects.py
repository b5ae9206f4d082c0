"""The released names of `labelscore.models.header`, which new code imports instead."""

from labelscore.models.header import (
    SCORED_TYPES,
    Header,
    LabelSet,
    Question,
    Skipped,
    Text,
    as_text,
)
from labelscore.models.header import DeclaredClass as Option

__all__ = ["SCORED_TYPES", "Header", "LabelSet", "Option", "Question", "Skipped", "Text", "as_text"]
