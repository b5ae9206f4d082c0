"""Warnings, counted so that those of a project's parts add up."""

from collections.abc import Iterable
from typing import Any, NamedTuple, SupportsInt

from msgspec import Struct

from labelscore.errors import quote
from labelscore.models.results import ResultWarning

_EXAMPLES = 5


class WarningKind(NamedTuple):
    """One thing that can be warned of. Its occurrences are counted into a single warning."""

    code: str
    # May hold {count}, {share} (of `out_of`) and {examples}. Never a user's text.
    message: str


class Advice(Struct, frozen=True):
    """What another reading of the labels would give, and how to ask for it."""

    # It follows the warning's message as it is, so it may quote a user's text.
    sentence: str = ""
    options: dict[str, Any] = {}
    changes_conclusion: bool = False
    # Among the warnings that change the conclusion, the more urgent come first.
    urgency: int = 0


class _Tally(Struct):
    message: str
    count: int = 0
    out_of: int = 0
    examples: list[str] = []
    advice: Advice = Advice()


class Warnings(Struct):
    """The warnings and notes of a block, or of a whole project."""

    tallies: dict[str, _Tally] = {}
    # Sentences that say how a file was read. They are shown with every report.
    notes: list[str] = []

    def note(self, sentence: str) -> None:
        """Say how a file was read. A sentence that several blocks give is kept once."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def add(
        self,
        kind: WarningKind,
        count: SupportsInt = 1,
        *,
        examples: Iterable[str] = (),
        out_of: SupportsInt = 0,
        advice: Advice | None = None,
    ) -> None:
        """Count occurrences of a warning. One that never occurs is not shown."""
        if not count and not out_of:
            return
        tally = self.tallies.setdefault(kind.code, _Tally(kind.message))
        tally.count += int(count)
        tally.out_of += int(out_of)
        # The first in sorted order do not depend on the order of reading. The spare one
        # shows that there are more.
        tally.examples = sorted({*tally.examples, *examples})[: _EXAMPLES + 1]
        if advice and advice != Advice():
            tally.advice = advice

    def advise(self, kind: WarningKind, advice: Advice) -> None:
        """Give advice with a warning that was already counted."""
        self.tallies[kind.code].advice = advice

    def count(self, kind: WarningKind) -> int:
        """How many occurrences of a warning were counted."""
        return self.tallies[kind.code].count if kind.code in self.tallies else 0

    def update(self, other: "Warnings") -> None:
        """Add another part's warnings and notes to these."""
        for sentence in other.notes:
            self.note(sentence)
        for code, tally in other.tallies.items():
            self.add(
                WarningKind(code, tally.message),
                tally.count,
                examples=tally.examples,
                out_of=tally.out_of,
                advice=tally.advice,
            )

    def for_result(self) -> list[ResultWarning]:
        """The warnings in words. Those that change the conclusion come first."""

        def order(code: str) -> tuple[bool, int, str]:
            advice = self.tallies[code].advice
            return not advice.changes_conclusion, -advice.urgency, code

        return [
            ResultWarning(
                code=code,
                message=_message(tally),
                count=tally.count,
                changes_conclusion=tally.advice.changes_conclusion,
                suggested_options=tally.advice.options,
            )
            for code in sorted(self.tallies, key=order)
            if (tally := self.tallies[code]).count
        ]


def _message(tally: _Tally) -> str:
    examples = ", ".join(map(quote, tally.examples[:_EXAMPLES]))
    message = tally.message.format(
        count=f"{tally.count:,}",
        share=f"{tally.count / max(tally.out_of, 1):.1%}",
        examples=examples + (" and more" if len(tally.examples) > _EXAMPLES else ""),
    )
    return f"{message} {tally.advice.sentence}".rstrip()
