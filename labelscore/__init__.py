"""Scores every labeler, person or model, against the reviewer.

    >>> import labelscore
    >>> labelscore.score_answers(["cat", "dog"], {"model": ["cat", "cat"]}).scores.accuracy
    0.5

The public names are those in `__all__`. docs/python.md is the guide, and
docs/python-reference.md describes each name.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from labelscore.errors import InputError, OutageError

if TYPE_CHECKING:
    from labelscore.api.evaluation import Evaluation
    from labelscore.api.finding import Finding
    from labelscore.api.functions import score, score_answers, score_spans, score_tags
    from labelscore.client import Client, JobError
    from labelscore.models.results import Result, Scores
    from labelscore.report.parts import Table

__all__ = [
    "Client",
    "Evaluation",
    "Finding",
    "InputError",
    "JobError",
    "OutageError",
    "Result",
    "Scores",
    "Table",
    "score",
    "score_answers",
    "score_spans",
    "score_tags",
]

# Each is imported when it is first used, so that the command's `--help` does not load NumPy.
_MODULES = {
    "Client": "client",
    "Evaluation": "api.evaluation",
    "Finding": "api.finding",
    "JobError": "client",
    "Result": "models.results",
    "Scores": "models.results",
    "Table": "report.parts",
    **dict.fromkeys(["score", "score_answers", "score_spans", "score_tags"], "api.functions"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'labelscore' has no attribute {name!r}")
        return getattr(import_module(f"labelscore.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
