"""Columns that look like a question's, where only one side has such a column.

Of one-hot columns, the scores would then leave out a class, and a gate would not test it.
"""

from collections.abc import Collection, Iterable

from labelscore.choices import Choice
from labelscore.errors import InputError, quote_some
from labelscore.labels.model_names import names_truth
from labelscore.labels.probabilities import split_name
from labelscore.labels.warnings import WarningKind
from labelscore.models.fields import plain_name
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft, Written
from labelscore.sources.table.proposing.probabilities import has_two_classes
from labelscore.sources.table.proposing.questions import may_be_a_question

UNMATCHED_COLUMN = WarningKind(
    "unmatched_column",
    "Columns that look like questions are not scored, since only one side has them: {examples}. "
    "Add the other side's, or leave them out with --ignore-column.",
)


def warn_of_unmatched(draft: Draft, written: Written) -> None:
    """Name a source's unmatched columns. They may be features, so they only fail a gate."""
    if draft.options.score_column or draft.layout.tool:
        return
    # Where lines name the labelers, a column is one side's only if the others' files lack it.
    names = [n for n in draft.free() if "labeler" not in draft.roles or n in draft.table.absent]
    unmatched = _unmatched(draft, written, names)
    draft.warnings.add(UNMATCHED_COLUMN, len(unmatched), examples=unmatched)


def ask_if_unmatched(draft: Draft, written: Written, known: Iterable[str]) -> None:
    """Stop at joined labels for a question that the project lacks. It has the `known` columns."""
    theirs = set(map(plain_name, known))
    names = [name for name in draft.free() if plain_name(name) not in theirs]
    if unmatched := _unmatched(draft, written, names):
        ignored = [*draft.options.ignore_column, *unmatched]
        raise InputError(
            f"it seems to answer {quote_some(unmatched)} too, and the source has no such column. "
            "Add it there, or leave it out.",
            [Choice("Leave it out", {"ignore_column": ignored})],
        )


def _unmatched(draft: Draft, written: Written, names: Iterable[str]) -> list[str]:
    """Of these columns, those that are like the columns of several questions, and for another."""
    questions = {plain_name(question) for _, question in written.values()}
    if len(questions) < 2:
        return []
    # The columns, by what stands before and after the question in their names, such as `_pred`.
    forms: dict[tuple[str, str], list[str]] = {}
    for name, (_, question) in written.items():
        before, found, after = plain_name(name).partition(plain_name(question))
        forms.setdefault((before, after) if found else ("", ""), []).append(name)
    has_feature_names = any(map(column_names.names_a_feature, written))

    def is_like(name: str, before: str, after: str) -> bool:
        if before or after:
            is_formed_so = plain_name(name).startswith(before) and plain_name(name).endswith(after)
            stem = plain_name(name).removesuffix(after)
            return is_formed_so and _is_filled_like(draft, name, stem, forms[before, after])
        is_feature = column_names.names_a_feature(name) and not has_feature_names
        return not is_feature and _has_same_cells(draft, name, forms[before, after])

    return [
        name
        for name in names
        if name not in written
        and not _is_about(name, questions)
        and any(is_like(name, *form) for form in forms)
    ]


def _is_about(name: str, questions: Collection[str]) -> bool:
    """Whether a column is about a question, as `p_toxic` is, and `severe_toxic` is not."""
    if split_name(plain_name(name)).class_ in questions:
        return True
    ways = (way for own in column_names.splits(plain_name(name)) for way in (own, own[::-1]))
    kinds = (names_truth, column_names.names_a_labeler, column_names.names_a_check)
    rests = (rest for one, rest in ways if one in questions and "_" not in rest.removeprefix("y_"))
    return any(is_so(rest) for rest in rests for is_so in kinds)


def _is_filled_like(draft: Draft, name: str, stem: str, others: list[str]) -> bool:
    """Whether a column has probabilities, or answers, as one of the others does.

    `stem` is its name without the ending that they all have, such as `_prob`.
    """
    if draft.holds_probabilities(name):
        # A time or a confidence may lie from 0 to 1 too.
        return column_names.may_hold_answers(stem) and any(map(draft.holds_probabilities, others))
    verdicts = (draft.vocabulary(other).judge(draft[name]) for other in others)
    return may_be_a_question(draft, name) and not all(map(any, verdicts))


def _has_same_cells(draft: Draft, name: str, others: list[str]) -> bool:
    """Whether a column has two classes, or probabilities, as some of the others do."""
    if not column_names.may_hold_answers(name) or len(draft[name].counts) < 2:
        return False
    if draft.holds_probabilities(name):
        return any(map(draft.holds_probabilities, others))
    binary = [other for other in others if has_two_classes(draft, draft[other])]
    is_binary = bool(binary) and has_two_classes(draft, draft[name])
    return is_binary and not any(draft.vocabulary(*binary).judge(draft[name]))
