"""What a table leads with: whatever most needs attention."""

from collections.abc import Iterable

from labelscore.models.results import ClassScores, DocumentScores


def worst_documents(documents: Iterable[DocumentScores]) -> list[DocumentScores]:
    """Lowest F1 first, and then most errors. One with nothing counted is left out."""
    counted = (document for document in documents if document.scores.total)
    return sorted(counted, key=lambda one: (one.scores.f1, one.scores.correct - one.scores.total))


def worst_classes(classes: Iterable[ClassScores]) -> list[ClassScores]:
    """Lowest F1 first, and then the commonest. Those that the reviewer never chose come last."""
    return sorted(classes, key=lambda one: (not one.support, one.f1, -one.support))
