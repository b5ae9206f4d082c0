"""Proposing the layout of a project's table, from its options, its names and a sample."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from labelscore.choices import Choice
from labelscore.errors import InputError, quote_some
from labelscore.labels.model_names import names_a_summary, names_truth
from labelscore.labels.names import fold
from labelscore.models.fields import plain_name
from labelscore.models.layout import Kind, TableLayout
from labelscore.sources.reviewer_question import choose_reviewer
from labelscore.sources.table.cells import holds_spans
from labelscore.sources.table.column import Column
from labelscore.sources.table.heading import ROLES, named_by_option
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.copies import ask_if_labeler_is_a_copy
from labelscore.sources.table.proposing.draft import Draft, Written
from labelscore.sources.table.proposing.join_keys import is_about_items
from labelscore.sources.table.proposing.labelers import choose_labelers, refuse_counts_of_votes
from labelscore.sources.table.proposing.lines import (
    answers_in_lines,
    ask_if_lines,
    find_lines,
    say_if_pooled,
)
from labelscore.sources.table.proposing.probabilities import take_class_columns
from labelscore.sources.table.proposing.questions import (
    column_for,
    find_questions,
    may_be_a_question,
)
from labelscore.sources.table.proposing.sample import FEWEST_ROWS
from labelscore.sources.table.proposing.stacking import stack
from labelscore.sources.table.proposing.tools import question_of
from labelscore.sources.table.proposing.two_part_names import split_names
from labelscore.sources.table.proposing.unmatched import warn_of_unmatched
from labelscore.sources.table.table import FILE, PLACE

# The id of the question in a table that names none.
QUESTION = "answer"


class Beside(NamedTuple):
    """A table of predictions or of ground truth that comes with the source."""

    names: list[str]
    is_truth: bool
    # Reads it, which only some layouts need.
    read: Callable[[], Draft]
    # Gives its column of answers, or None if that is not clear.
    answers: Callable[[], Column | None]


def propose(draft: Draft, beside: list[Beside]) -> TableLayout:
    """Say where the labelers and the questions of a project's table are written.

    Raises:
        InputError: There is no ground truth, or the layout is open. Then it has choices.
    """
    _require_named_columns(draft, {plain_name(name) for one in beside for name in one.names})
    roles, options = draft.roles, draft.options
    _pass_over_reviewers_names(draft)
    _pass_over_empty_reviewer(draft)
    find_lines(
        draft,
        is_one_labelers=any(not one.is_truth for one in beside),
        joins_by=lambda item: all(_could_join_by(draft, item, one) for one in beside),
    )
    if "labeler" in roles:
        written = _labelers_in_lines(draft)
    else:
        roles.pop("answer", None)
        has_repeats = (
            "question" in roles and "id" in roles and not draft.table.is_unique(roles["id"])
        )
        if not (options.question_column or has_repeats):
            roles.pop("question", None)
        written = (
            _labeler_in_file_name(draft, beside)
            or _labelers_in_half_names(draft)
            or _labelers_in_names(draft, beside)
        )
    warn_of_unmatched(draft, written)
    answers = draft.answer_columns(written)
    if spans := [one for one in answers if one.kind is Kind.SPANS]:
        reason = "A table with spans is scored on those alone. Name this with --answer-column."
        draft.skip([one.name for one in answers if one.kind is not Kind.SPANS], reason)
    if not options.strict:
        # Spans are placed in their text, so only a name can vouch for that.
        draft.guess_item_columns(written, before=draft.table.columns if spans else written)
    return draft.finish(spans or answers)


def _could_join_by(draft: Draft, item: str, beside: Beside) -> bool:
    try:
        other = beside.read()
    except InputError:
        # Its faults are reported under its own name, when it is read for its answers.
        return True
    return is_about_items(other, draft, item)


def _pass_over_reviewers_names(draft: Draft) -> None:
    """Beside `reviewer_label`, a column `reviewer` with none of its values says who reviewed."""
    who, truth = draft.roles.get("reviewer"), next(filter(names_truth, draft.free()), None)
    if not (who and truth and plain_name(truth).startswith("reviewer")) or draft.options.reviewer:
        return
    if draft[who].counts.keys().isdisjoint(draft[truth].counts):
        draft.roles["reviewer"] = truth
        draft.settle(unused=[*draft.layout.unused, who])


def _pass_over_empty_reviewer(draft: Draft) -> None:
    """A column that waits for the review shows nothing of what the answers look like."""
    name, options = draft.roles.get("reviewer"), draft.options
    if name and not (options.needs_reviewer or options.reviewer or draft[name].counts):
        del draft.roles["reviewer"]
        draft.settle(unused=[*draft.layout.unused, name])


def _labelers_in_lines(draft: Draft) -> Written:
    """A line for each label. The ground truth has lines of its own, or a column."""
    labelers = [name.strip() for name in draft.table[draft.roles["labeler"]].coded.values]
    column = draft.roles.pop("reviewer", None)
    reviewer = _choose_reviewer(draft, labelers, column)
    truth = reviewer if reviewer not in labelers else None
    draft.roles |= {"reviewer": truth} if truth else {}
    names = answers_in_lines(draft, truth)
    if not (draft.layout.tool or draft.layout.files_are == "labelers"):
        others = [name for name in draft.free() if name not in names]
        draft.skip(others, "A long table's other columns are not scored.")
    draft.settle(columns_are="questions")
    written: Written = {truth: (truth, QUESTION)} if truth else {}
    return written | {name: (None, question_of(name) if names[1:] else QUESTION) for name in names}


def _labeler_in_file_name(draft: Draft, beside: list[Beside]) -> Written:
    """A column for each question, if all are answered by one labeler or by the reviewer."""
    options = draft.options
    if "reviewer" in draft.roles or options.columns_are not in (None, "questions"):
        return {}
    if named := draft.table.find(options.answer_column):
        names = [named]
    elif options.columns_are:
        names = draft.scored() or [name for name in draft.free() if may_be_a_question(draft, name)]
    else:
        names = _shared_questions(draft, beside)
    if not names:
        return {}
    # Beside a file of ground truth, one column is a labeler like any other.
    labeler = names[0] if options.truth and len(names) == 1 else _name_of_all(draft)
    draft.settle(columns_are="questions", reviewer=labeler if options.needs_reviewer else None)
    is_named = options.needs_reviewer or len(names) > 1
    return {name: (labeler, name if is_named else QUESTION) for name in names}


def _name_of_all(draft: Draft) -> str:
    """The labeler of columns that name none. No one batch's name is true of the others."""
    is_batch = draft.layout.files_are == "batches" or draft.options.batch
    return "batches" if is_batch else draft.table.name


def _shared_questions(draft: Draft, beside: list[Beside]) -> list[str]:
    """The columns that are questions, since the tables beside have the same ones."""
    own = draft.scored() or draft.free()
    theirs = [name for one in beside for name in one.names]
    matched = {name: found for name in own if (found := column_for(name, theirs))}
    if draft.options.score_column:
        return own if len(matched) == len(own) else []
    if not (shared := [name for name in matched if may_be_a_question(draft, name)]):
        return []
    other = max(beside, key=lambda one: len({*one.names} & {*matched.values()})).read()
    known = {plain_name(name) for name in [*own, *matched.values()]}
    # A file with a copy of the ground truth beside a model's answers has a column of its own.
    extra = [name for name in other.free() if plain_name(name) not in known]
    has_own = any(may_be_a_question(other, n) and not _names_its_labeler(other, n) for n in extra)
    # So has a source with its ground truth beside features.
    has_own |= any(names_truth(name) for name in own if name not in matched)
    if len(shared) == 1:
        has_own |= any(may_be_a_question(draft, n) for n in own if n not in matched)
        return [] if has_own else shared
    both = stack([replace(one, roles=dict(one.roles)) for one in (draft, other)])
    pairs = both.repeats(both.roles.get("id", PLACE), both.roles.get("document"))
    in_both = [name for name in shared if name not in both.table.absent]
    confidences = other.confidences(matched.values()).values()
    has_own |= any(column_names.names_a_probability(n) and n not in confidences for n in extra)
    # The columns in which the files are the same may all be features.
    if has_own and sum(both.share_equal(name, pairs) < 1 for name in in_both) < 2:
        return []
    if in_both != shared:
        return shared
    return find_questions(both, shared, FILE, pairs, may_ask=False)


def _names_its_labeler(draft: Draft, name: str) -> bool:
    """Whether a column such as `model` only says, on every row, whose file this is."""
    return column_names.names_labelers(name) and len(draft[name].counts) == 1 < len(draft.table)


def _labelers_in_half_names(draft: Draft) -> Written:
    """A column for each labeler and question, if the names give both."""
    if not (halves := split_names(draft)):
        return {}
    if reviewer := draft.roles.get("reviewer"):
        # The reviewer's column is one question's, so the columns of the others stay out.
        others = [name for name in halves if halves[name][1] != halves[reviewer][1]]
        draft.settle(unused=draft.layout.unused + others)
        return {}
    plain = _name_of_all(draft)
    written: Written = {name: (who or plain, question) for name, (who, question) in halves.items()}
    labelers = list(dict.fromkeys(who or plain for who, _ in halves.values()))
    options = draft.options
    # In `tone` beside `tone_pred`, the plain names are the ground truth. Beside `tone_gold`, not.
    # Nor are they surely so beside `tone_final`, unless that is only the outcome of models' votes.
    has_models = any(column_names.names_a_model(who) for who, _ in halves.values())
    is_settled = not has_models and any(map(names_a_summary, labelers))
    has_truth = options.reviewer or is_settled or any(map(names_truth, labelers))
    otherwise = plain if plain in labelers and options.needs_reviewer and not has_truth else None
    draft.settle(reviewer=choose_reviewer(labelers, "labeler", options, draft.warnings, otherwise))
    return written


def _labelers_in_names(draft: Draft, beside: list[Beside]) -> Written:
    """A column for each labeler."""
    options = draft.options
    if reviewer := _choose_reviewer(draft, [], draft.roles.get("reviewer")):
        draft.roles["reviewer"] = reviewer
    truth = draft[reviewer] if reviewer else None
    if labelers := draft.scored():
        derived = take_class_columns(draft, truth.counts if truth else ())
        labelers = [name for name in labelers if name in draft.free()]
    else:
        if truth is None:
            refuse_counts_of_votes(draft)
        # A lone column is the labeler, even if it calls the classes by other names.
        has_scores = any(map(column_names.names_a_probability, draft.free()))
        if truth is None and (
            has_scores or sum(map(column_names.may_hold_answers, draft.free())) > 1
        ):
            truth = next((one.answers() for one in beside if one.is_truth), None)
        predicted = {plain_name(name) for one in beside if not one.is_truth for name in one.names}
        derived = take_class_columns(draft, truth.counts if truth else ())
        labelers = choose_labelers(draft, truth, predicted, list(derived))
        if len(labelers) == 1 and not (derived or predicted):
            ask_if_labeler_is_a_copy(draft, labelers[0])
        # A lone model's output can be sampled for review.
        may_be_alone = options.truth or predicted or options.agreement
        # A table of texts needs no labeler of its own, if the predictions bring one.
        is_joined = predicted and not options.needs_reviewer
        if is_joined and not (reviewer or derived):
            _check_against_predictions(draft, labelers, beside)
        fewest = 0 if is_joined else 1 if may_be_alone else 2
        if not reviewer and len([*labelers, *derived]) < fewest:
            raise InputError(
                f"it is not clear which of {quote_some(draft.free() or draft.table.columns)} are "
                "labelers. Name them with --score-column or, for a table with a line for each "
                "label, give --id-column, --labeler-column and --answer-column."
            )
        if not (reviewer or options.truth):
            ask_if_lines(draft, labelers)
            reviewer = choose_reviewer(
                labelers, "column", options, draft.warnings, joining=len(beside)
            )
            draft.settle(reviewer=reviewer)
        say_if_pooled(draft, labelers)
    named = {name: name for name in [*filter(None, [reviewer]), *labelers]} | derived
    return {name: (labeler, QUESTION) for name, labeler in named.items()}


def _check_against_predictions(draft: Draft, labelers: list[str], beside: list[Beside]) -> None:
    """With no reviewer's column, only the predictions show what the answers are."""
    if len(labelers) > 1 or any(map(column_names.names_a_labeler, labelers)):
        return
    columns = [found for one in beside if not one.is_truth and (found := one.answers())]
    given = {fold(cell) for column in columns for cell in column.counts}
    has_lists = any(one.holds_lists for one in columns) or any(one[:1] == "[" for one in given)
    if has_lists and not labelers:
        raise InputError(
            "it has only texts, and the predictions are lists. Put those into a column "
            "of this table."
        )
    if labelers and given and given.isdisjoint(map(fold, draft[labelers[0]].counts)):
        problem = "this column has none of the predictions' answers, so it may be no labeler"
        raise draft.ask(problem, labelers, [])


def _choose_reviewer(draft: Draft, labelers: list[str], otherwise: str | None) -> str | None:
    """Settle which of these labelers, or of the free columns, is the ground truth."""
    is_wanted = draft.options.needs_reviewer or draft.options.reviewer
    columns = filter(column_names.may_hold_answers, draft.free() if is_wanted else ())
    names, what = [*labelers, *columns], "labeler or column" if labelers else "column"
    try:
        reviewer = choose_reviewer(names, what, draft.options, draft.warnings, otherwise)
    except InputError as error:
        advice = " Ground truth in a file of its own is given with --truth."
        unlikely = [name for name in names[len(labelers) :] if _describes_items(draft, name)]
        choices = [one for one in error.choices if one.options.get("reviewer") not in unlikely]
        if not labelers:
            advice += (
                " A line for each label needs --id-column, --labeler-column and --answer-column."
            )
            choices.append(
                Choice("Each column is a question's ground truth", {"columns_are": "questions"})
            )
        raise type(error)(error.message + advice, choices) from None
    draft.settle(reviewer=reviewer)
    return reviewer


def _describes_items(draft: Draft, name: str) -> bool:
    """Whether a column has ids or texts, and so is not worth offering as the ground truth."""
    is_long_enough = len(draft.table) >= FEWEST_ROWS
    return (
        is_long_enough
        and (draft.could_be_ids(name) or draft.holds_sentences(name))
        and not (draft[name].holds_lists or holds_spans(draft[name]))
    )


def _require_named_columns(draft: Draft, elsewhere: set[str]) -> None:
    """Refuse an option that names a column which neither this table nor one beside it has."""
    options = draft.options
    # Without a labeler column, the answer column may be meant for predictions that come later.
    roles = set(ROLES) - {"reviewer", "" if options.labeler_column else "answer"}
    named = [(f"--{role}-column", named_by_option(role, options)) for role in sorted(roles)]
    for flag, name in [*named, *(("--ignore-column", name) for name in options.ignore_column)]:
        if name and plain_name(name) not in elsewhere:
            draft.require(name, flag)
