"""What a table leads with: whatever most needs attention."""

from collections.abc import Iterable

from labelscore.models.results import ClassScores, DocumentScores


def worst_documents(documents: Iterable[DocumentScores]) -> list[DocumentScores]:
    """Most errors first, and then lowest F1. One with nothing counted is left out.

    By F1 alone, documents with one label and one error would fill the top of the list.
    """
    counted = (document for document in documents if document.scores.total)
    return sorted(counted, key=lambda one: (one.scores.correct - one.scores.total, one.scores.f1))


def worst_classes(classes: Iterable[ClassScores]) -> list[ClassScores]:
    """Lowest F1 first, and then the commonest. Those that the reviewer never chose come last."""
    return sorted(classes, key=lambda one: (not one.support, one.f1, -one.support))
