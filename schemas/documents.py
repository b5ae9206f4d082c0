"""The released names of `labelscore.models.documents`, which new code imports instead."""

from labelscore.models.documents import Offset as Position
from labelscore.models.documents import PredictedDocument, ProjectDocument, Span, Version

__all__ = ["Position", "PredictedDocument", "ProjectDocument", "Span", "Version"]
