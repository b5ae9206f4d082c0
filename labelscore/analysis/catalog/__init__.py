"""The analyses that users can ask for.

Each is defined as `ANALYSIS` in the module of its name, with underscores for hyphens. The summaries
are kept here, so that `--help` need not import those modules.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from labelscore.errors import InputError, quote, suggest

if TYPE_CHECKING:
    from labelscore.analysis.definition import Analysis

_SUMMARIES = {
    "agreement": "Measure how well the labelers agree with each other, with no reviewer.",
    "alt-test": "Test whether a model can replace the people, with no reviewer.",
    "compare": "Say whether labeler A is really better than labeler B.",
    "confidence": "Find the confidence at which a model's labels can be accepted unseen.",
    "errors": "List the errors, or the items behind one cell.",
    "estimate": "Estimate the scores on all the items from a review of some.",
    "export": "Give the final labels: corrections, the reviewer's, or else the consensus.",
    "feedback": "Give one labeler's scores, confusions and errors, with nothing about anyone else.",
    "gate": "Test whether every selected labeler is good enough.",
    "ranking": "Rank the labelers, and say who cannot be told from the leader.",
    "sample": "Choose the rows to review, as a file for the reviewer to fill in.",
    "slices": "Score by metadata, and name the slices where a labeler is clearly worse.",
    "suspects": "List items where the labelers doubt the reviewer, the likeliest errors first.",
}


def names() -> list[str]:
    """List the names of all analyses."""
    return list(_SUMMARIES)


def summary(name: str) -> str:
    """Return one sentence that says what an analysis does."""
    return _SUMMARIES[name]


def load(name: str) -> "Analysis[Any, Any]":
    """Import the analysis of this name. An unknown name raises an InputError."""
    if name not in _SUMMARIES:
        raise InputError(f"Unknown analysis {quote(name)}. {suggest(name, _SUMMARIES)}")
    analysis: Analysis[Any, Any] = import_module(f"{__name__}.{name.replace('-', '_')}").ANALYSIS
    return analysis
