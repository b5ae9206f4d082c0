"""Warnings and decisions about a project's labels, counted so that those of its blocks add up.

A decision says how the labels were read. A warning is a fact about them that is true under that
reading. Neither may admit a wrong score: where the reading is open, raise a question instead.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple, SupportsInt

from msgspec import Struct
from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.models.options import Options
from labelscore.models.results import ReadingPoint, ResultWarning
from labelscore.sentences import Sentence

_EXAMPLES = 5
# The spare one shows that there are more.
EXAMPLES_KEPT = _EXAMPLES + 1


class WarningKind(NamedTuple):
    """One thing that can be warned of. Its occurrences are counted into a single warning."""

    code: str
    # May hold {count}, {share} (of `out_of`) and {examples}. Never a user's text.
    message: str


class Decision(Struct, frozen=True):
    """One point of the reading. Its occurrences are counted into a single line."""

    code: str
    # As a warning's message.
    message: str
    # The options that read the input otherwise, if any do.
    undo: dict[str, Any] = {}
    # The options that ask for this reading. Unless they are given, `--strict` asks about it.
    confirm: dict[str, Any] = {}


class Advice(Struct, frozen=True):
    """What to do about a warning."""

    # It follows the warning's message as it is, so it may quote a user's text.
    sentence: str = ""
    options: dict[str, Any] = {}
    changes_conclusion: bool = False


class _Tally(Struct):
    message: str
    count: int = 0
    out_of: int = 0
    examples: list[str] = []
    advice: Advice = Advice()
    # Set if it counts a decision, and not a warning.
    decision: Decision | None = None

    def add(self, count: SupportsInt, out_of: SupportsInt, examples: Iterable[str]) -> None:
        self.count += int(count)
        self.out_of += int(out_of)
        # The first in sorted order do not depend on the order of reading.
        self.examples = sorted({*self.examples, *examples})[:EXAMPLES_KEPT]


class Warnings(Struct):
    """The warnings, decisions and notes of a block, or of a whole project."""

    tallies: dict[str, _Tally] = {}
    # Sentences that say how a file was read. They are shown with every report.
    notes: list[str] = []

    def note(self, sentence: str) -> None:
        """Record a sentence on how a file was read. A repeated one is kept once."""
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
        tally.add(count, out_of, examples)
        if advice:
            tally.advice = advice

    def decide(
        self,
        decision: Decision,
        count: SupportsInt = 1,
        *,
        examples: Iterable[str] = (),
        out_of: SupportsInt = 0,
        apart: bool = False,
    ) -> None:
        """Count where a decision was applied. One that changed nothing is not shown.

        With `apart`, each different message of the decision's code has a line of its own.
        """
        if count or out_of:
            new = _Tally(decision.message, decision=decision)
            key = f"{decision.code} {decision.message}" if apart else decision.code
            self.tallies.setdefault(key, new).add(count, out_of, examples)

    def count(self, kind: WarningKind | Decision) -> int:
        """How many occurrences of a warning or decision were counted."""
        return self.tallies[kind.code].count if kind.code in self.tallies else 0

    def update(self, other: "Warnings") -> None:
        """Add another part's warnings and notes to these."""
        for sentence in other.notes:
            self.note(sentence)
        for code, tally in other.tallies.items():
            own = self.tallies.setdefault(code, replace(tally, count=0, out_of=0))
            own.add(tally.count, tally.out_of, tally.examples)
            if tally.advice != Advice():
                own.advice = tally.advice

    def copy(self) -> "Warnings":
        """The same warnings, which can be added to without changing these."""
        copied = Warnings()
        copied.update(self)
        return copied

    def reading(self) -> list[ReadingPoint]:
        """How the input was read: the notes on its layout, and then the decisions."""
        points = [ReadingPoint(code="layout", message=sentence) for sentence in self.notes]
        return points + [
            ReadingPoint(code=decision.code, message=message, undo=decision.undo)
            for decision, message in self._decisions()
        ]

    def reading_lines(self) -> list[str]:
        """The reading as sentences, each with the options that undo it."""
        return [
            Sentence(point.message, *((" To undo: ", point.undo) if point.undo else ()))
            for point in self.reading()
        ]

    def ask_if_strict(self, options: Options) -> None:
        """Under `--strict`, raise a question about the first decision that no option made."""
        for decision, message in self._decisions() if options.strict else ():
            if any(getattr(options, name) != value for name, value in decision.confirm.items()):
                choices = [Choice("Read it so", decision.confirm)]
                choices += [Choice("Do not", decision.undo)] if decision.undo else []
                raise InputError(f"--strict asks where the data decides. {message}", choices)

    def _decisions(self) -> list[tuple[Decision, str]]:
        tallies = (self.tallies[code] for code in sorted(self.tallies))
        return [(one.decision, _message(one)) for one in tallies if one.decision and one.count]

    def for_result(self) -> list[ResultWarning]:
        """The warnings in words. Those that change the conclusion come first."""
        warnings = [
            ResultWarning(
                code=code,
                message=_message(tally),
                count=tally.count,
                changes_conclusion=tally.advice.changes_conclusion,
                suggested_options=tally.advice.options,
            )
            for code, tally in self.tallies.items()
            if tally.count and not tally.decision
        ]
        return sorted(warnings, key=lambda one: (not one.changes_conclusion, one.code))


def literal(text: str) -> str:
    """Escape a text, such as a quoted class, so that it can be part of a decision's message."""
    return text.replace("{", "{{").replace("}", "}}")


def _message(tally: _Tally) -> str:
    examples = ", ".join(map(quote, tally.examples[:_EXAMPLES]))
    message = tally.message.format(
        count=f"{tally.count:,}",
        share=f"{tally.count / max(tally.out_of, 1):.1%}",
        examples=examples + (" and more" if len(tally.examples) > _EXAMPLES else ""),
    )
    return f"{message} {tally.advice.sentence}".rstrip()
