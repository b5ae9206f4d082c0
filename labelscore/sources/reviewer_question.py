"""Finding the reviewer in a source that does not mark its ground truth, or asking who it is."""

from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, NoReviewerError, quote, quote_some, suggest
from labelscore.labels.model_names import (
    is_surely_a_model,
    names_a_ruling,
    names_a_summary,
    names_truth,
)
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.fields import plain_name
from labelscore.models.options import Options
from labelscore.sources.source import no_reviewer

NAMED_TRUTH = Decision("named_truth", "{examples} is taken for the ground truth, by its name.")
BY_MAJORITY = Choice("The labelers' vote is the ground truth", {"majority": True})
_NOT_REVIEWED = "If nothing is reviewed yet, `labelscore sample` chooses the rows to review."
# Among more people than this, a name is typed sooner than it is found.
_MOST_OFFERED = 12


def choose_reviewer(
    names: list[str],
    what: str,
    options: Options,
    warnings: Warnings,
    otherwise: str | None = None,
    *,
    joining: int = 0,
) -> str | None:
    """Which of these labelers, columns or files is the ground truth.

    That is the one that the options name, or else `otherwise`, or else one named like `gold`. With
    no such one it gives None or, if one is needed, asks. `what` says what the names are, and
    `joining` how many more labelers will come from other files.
    """
    wanted = options.reviewer or "reviewer"
    found = (name for name in names if plain_name(fold(name)) == plain_name(fold(wanted)))
    if reviewer := next(found, otherwise):
        return reviewer
    named = list(filter(names_truth, names))
    if not (options.needs_reviewer or options.reviewer):
        # What was settled neither votes nor agrees, unless that would leave one labeler alone.
        named = [name for name in names if name in named or names_a_summary(name)]
        if not named or len(names) - len(named) + joining < 2 or options.truth:
            return None
        if len(named) > 1:
            raise InputError(
                f"{quote_some(named)} are all named like settled answers, which would raise the "
                "agreement and sway the vote. Keep one of them, or name one with --reviewer and "
                "the people to compare with --labeler."
            )
    if len(named) != 1 or options.reviewer:
        guess = suggest(wanted, names)
        problem = f"it has no {what} {quote(wanted)}. {guess if guess.endswith('?') else ''}"
        error = ask_for_reviewer(problem.strip(), list(filter(None, names)))
        # A source that may well have ground truth is not to be read without any.
        may_have_truth = named or options.reviewer or any(map(names_a_ruling, names))
        raise InputError(error.message, error.choices) if may_have_truth else error
    warnings.decide(replace(NAMED_TRUTH, confirm={"reviewer": named[0]}), examples=named)
    return named[0]


def ask_for_reviewer(problem: str, people: list[str]) -> InputError:
    """Ask which of these people is the reviewer. Where there are several, they may also vote."""
    if len(people) < 2 and all(map(is_surely_a_model, people)):
        return NoReviewerError(f"{problem} {_NOT_REVIEWED}")
    offered = people if len(people) <= _MOST_OFFERED else []
    choices = [Choice(f"{quote(one)} is the reviewer", {"reviewer": one}) for one in offered]
    if len(people) > 1:
        choices.append(BY_MAJORITY)
    remedy = f"Name the reviewer with --reviewer: {quote_some(people)}. {_NOT_REVIEWED}"
    return no_reviewer(problem, remedy, choices)
