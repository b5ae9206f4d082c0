"""Warnings, counted so that those of a project's parts add up."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from labelscore.errors import quote
from labelscore.models.results import ResultWarning

_EXAMPLES = 5


class WarningKind(NamedTuple):
    code: str
    # May hold {count}, {share} (of `out_of`) and {examples}. Never a user's text.
    message: str


class _Tally(Struct):
    message: str
    count: int = 0
    out_of: int = 0
    examples: list[str] = []


class Warnings(Struct):
    tallies: dict[str, _Tally] = {}
    # Sentences that say how a file was read. They are shown with every report.
    notes: list[str] = []

    def note(self, sentence: str) -> None:
        """Say how a file was read. A sentence that several blocks give is kept once."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def add(
        self, kind: WarningKind, count: int = 1, *, examples: Iterable[str] = (), out_of: int = 0
    ) -> None:
        if not count and not out_of:
            return
        tally = self.tallies.setdefault(kind.code, _Tally(kind.message))
        tally.count += int(count)
        tally.out_of += int(out_of)
        # The first in sorted order do not depend on the order of reading. The spare one
        # shows that there are more.
        tally.examples = sorted({*tally.examples, *examples})[: _EXAMPLES + 1]

    def update(self, other: "Warnings") -> None:
        for sentence in other.notes:
            self.note(sentence)
        for code, tally in other.tallies.items():
            kind = WarningKind(code, tally.message)
            self.add(kind, tally.count, examples=tally.examples, out_of=tally.out_of)

    def for_result(self) -> list[ResultWarning]:
        return [
            ResultWarning(code=code, message=_message(tally), count=tally.count)
            for code, tally in sorted(self.tallies.items())
            if tally.count
        ]


def _message(tally: _Tally) -> str:
    examples = ", ".join(map(quote, tally.examples[:_EXAMPLES]))
    return tally.message.format(
        count=f"{tally.count:,}",
        share=f"{tally.count / max(tally.out_of, 1):.1%}",
        examples=examples + (" and more" if len(tally.examples) > _EXAMPLES else ""),
    )
