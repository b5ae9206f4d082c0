"""A question about any source, for tests of what becomes of a question."""

from labelscore.choices import Choice
from labelscore.errors import InputError
from labelscore.models.options import Options
from labelscore.scoring.scorer import Scorer

QUESTION = "What do the positions count?"
CHOICES = [Choice("Bytes", {"positions": "bytes"}), Choice("UTF-16", {"positions": "utf-16"})]


def ask_until(monkeypatch, option, choices=CHOICES):
    """Make all counting in this process ask, for as long as `option` has its default."""
    count = Scorer.count

    def asking(scorer, block):
        if getattr(scorer.options, option) == getattr(Options(), option):
            raise InputError(QUESTION, choices)
        return count(scorer, block)

    monkeypatch.setattr(Scorer, "count", asking)
