"""Which columns are labelers: those that give the answers, and are named so or follow another."""

import re
from collections.abc import Collection
from itertools import chain

import numpy as np
from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote_some
from labelscore.labels.model_names import names_truth
from labelscore.labels.warnings import Decision, WarningKind
from labelscore.models.fields import plain_name
from labelscore.models.layout import Kind
from labelscore.sources.table.cells import as_number, holds_spans, kind_of
from labelscore.sources.table.column import Column
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.lookalikes import find_names_of_people, find_summaries
from labelscore.sources.table.proposing.probabilities import (
    is_a_models_score,
    probability_labelers,
    why_no_probabilities,
)
from labelscore.sources.table.proposing.sample import FEWEST_ROWS
from labelscore.sources.table.proposing.vocabulary import (
    CLOSELY,
    Agreement,
    Verdict,
    Vocabulary,
    has_common_answers,
)

DOUBTFUL_COLUMN = Decision(
    "doubtful_column",
    "Taken for labelers, although they also hold values that the reviewer never gave, or are in "
    "the predictions file too: {examples}.",
)
UNRELATED_COLUMN = Decision(
    "unrelated_column",
    "Not taken for labelers, although their values could be answers: {examples}.",
)
SKIPPED_MODEL = WarningKind(
    "skipped_model",
    "Columns that seem to be a model's are not scored, since they hold none of the reviewer's "
    "answers: {examples}. Rename their classes with --map, or settle it with --score-column or "
    "--ignore-column.",
)

_BY_NAME = (
    "The column's name says that it holds no answers. If it does, name it with --score-column."
)
_EMPTY = "The column is empty."
_MORE_TRUTH = "The column is named like the ground truth, which is another column."
_SUMMARY = "The column holds what the labelers' answers came to, so it agrees with them."
_UNRELATED = "The column's values could be answers, but they follow nobody's beyond chance."
# What a model's column holds when its calls failed, or its classes were never given names.
_MODEL_OUTPUT = re.compile(r"\s*(label_\d+\s*$|error\b)", re.IGNORECASE)
# So many columns are compared with each other, where no reviewer shows what answers look like.
_MOST_COMPARED = 30


def choose_labelers(
    draft: Draft, truth: Column | None, predicted: Collection[str], others: list[str]
) -> list[str]:
    """The labelers among the free columns. The rest are skipped, each with its reason.

    `truth` has the reviewer's answers, which may be from another file. `predicted` has the plain
    names of the predictions' columns, since a column that is in both files is seldom a labeler.
    `others` are the columns that are known to be labelers, and so are no longer free.
    """
    options, confidences = draft.options, set(draft.confidences(draft.free()).values())
    people = find_names_of_people(draft)
    names = [name for name in draft.free() if name not in confidences and name not in people]
    typical = truth or _typical_column(draft, names)
    answers = typical.counts if typical else ()
    kind = kind_of([typical] if typical else [], options)
    verdicts = _judge(draft, names, answers, kind)
    fitting = [name for name in names if not verdicts[name].why_not]
    summaries = find_summaries(draft, fitting) if options.agreement or options.majority else []
    if len(fitting) - len(summaries) > 1:
        verdicts |= dict.fromkeys(summaries, Verdict(_SUMMARY))
        fitting = [name for name in fitting if name not in summaries]
    doubtful = {n for n in fitting if verdicts[n].is_doubtful or plain_name(n) in predicted}
    vocabulary = Vocabulary(answers, kind, options)
    is_alone = not (predicted or others)
    labelers = _with_evidence(draft, fitting, doubtful, vocabulary, is_alone=is_alone)
    # Against classes that are numbers, a model's probabilities look like ratings.
    beside = draft.confidences([n for n in labelers if not draft[n].is_varied]).values()
    labelers = [name for name in labelers if name not in beside]
    spare = [name for name in draft.free() if name not in labelers and name not in people]
    labelers += probability_labelers(draft, spare, labelers, truth, is_alone=is_alone)
    if not labelers and is_alone:
        # With nobody else to score, these are kept, so that their classes are asked about.
        labelers = [n for n in names if _holds_a_models_answers(draft, n, [])]
        labelers = [name for name in labelers if len(draft[name].counts) > 1]
    used = {*labelers, *people, *draft.confidences(labelers).values()}
    for name in (name for name in draft.free() if name not in used):
        reason = verdicts.get(name, Verdict(_BY_NAME)).why_not or _UNRELATED
        if name not in fitting:
            reason = why_no_probabilities(draft, name, truth) or reason
        is_missed = reason not in (_MORE_TRUTH, _SUMMARY) and (
            is_a_models_score(draft, name, labelers, truth)
            or _holds_a_models_answers(draft, name, labelers)
        )
        draft.skip([name], reason, "model" if is_missed else "other")
    _say_what_was_guessed(draft, labelers + others, doubtful)
    return labelers


def _say_what_was_guessed(draft: Draft, labelers: list[str], doubtful: set[str]) -> None:
    options, skipped, confirm = draft.options, draft.skipped, {"score_column": labelers}
    # A gate fails over a skipped column by itself, and its report says more than an error.
    if options.strict and skipped and not (options.fail_under or options.no_worse_than):
        problem = "--strict does not guess whether these columns are labelers"
        raise draft.ask(problem, list(skipped), labelers)
    guessed = [n for n in labelers if n in doubtful and not column_names.names_a_labeler(n)]
    undo = {"ignore_column": [*options.ignore_column, *guessed]}
    decision = replace(DOUBTFUL_COLUMN, undo=undo, confirm=confirm)
    draft.warnings.decide(decision, len(guessed), examples=guessed)
    left = [n for n, one in skipped.items() if one.reason in (_UNRELATED, _MORE_TRUTH, _SUMMARY)]
    decision = replace(UNRELATED_COLUMN, undo={"score_column": labelers + left}, confirm=confirm)
    draft.warnings.decide(decision, len(left), examples=left)
    models = [name for name, one in skipped.items() if one.column == "model"]
    draft.warnings.add(SKIPPED_MODEL, len(models), examples=models)


def refuse_counts_of_votes(draft: Draft) -> None:
    """Stop at a column for each class. Such counts pull against each other, as no labelers do."""
    names = [n for n in draft.free() if draft[n].counts and all(map(str.isdigit, draft[n].counts))]
    names = [n for n in names if column_names.may_hold_answers(n) and not draft.could_be_ids(n)]
    # Letters name options as often as people.
    is_named = any(len(name) > 1 and column_names.names_a_labeler(name) for name in names)
    if len(names) < 2 or len(draft.table) < 5 or is_named:
        return
    counts = np.nan_to_num([draft[name].numbers() for name in names])
    # Of few rows, only a constant total shows it.
    most = 0.5 if len(draft.table) >= FEWEST_ROWS else 1e-9
    if counts.sum(axis=0).var() < most * counts.var(axis=1).sum():
        raise InputError(
            f"the columns {quote_some(names)} seem to hold counts of votes for each class, which "
            "do not say who gave them. Give a column for each labeler, or a line for each label.",
            [Choice("They are labelers", {"score_column": names})],
        )


def _judge(
    draft: Draft, names: list[str], answers: Collection[str], kind: Kind
) -> dict[str, Verdict]:
    """Whether each column gives the question's answers."""
    vocabulary, verdicts = Vocabulary(answers, kind, draft.options), {}
    filled = [name for name in names if draft[name].counts][:_MOST_COMPARED]
    for name in names:
        if column_names.is_remark(name):
            verdicts[name] = Verdict(_BY_NAME)
        elif "reviewer" in draft.roles and names_truth(name):
            verdicts[name] = Verdict(_MORE_TRUTH)
        elif not draft[name].counts and not column_names.names_a_labeler(name, filled):
            verdicts[name] = Verdict(_EMPTY)
    judged = {name: vocabulary.judge(draft[name]) for name in names if name not in verdicts}
    if kind is not Kind.SPANS and any(verdict.why_not for verdict in judged.values()):
        # A model that is always wrong gives none of the reviewer's answers, but those of others.
        others = (draft[name].counts for name, verdict in judged.items() if not verdict.why_not)
        given = set(chain(answers, *others))
        astray = [n for n in judged if judged[n].why_not and given.issuperset(draft[n].counts)]
        judged |= dict.fromkeys(astray, Verdict(is_doubtful=True))
    return verdicts | judged


def _with_evidence(
    draft: Draft, fitting: list[str], doubtful: set[str], vocabulary: Vocabulary, *, is_alone: bool
) -> list[str]:
    """Of the columns that give the answers, those that are named like a labeler or follow one.

    Answers of the question's own, such as `billing`, are evidence enough. Doubt is asked about.
    """
    sure = set(filter(column_names.names_a_labeler, fitting))
    common = {name for name in fitting if name not in sure and has_common_answers(draft[name])}
    sure |= set(fitting) - common - doubtful
    others = [draft.roles["reviewer"]] if "reviewer" in draft.roles else fitting[:_MOST_COMPARED]
    rest = [name for name in fitting if name not in sure]
    agreements = {name: _best_agreement(draft, name, others, vocabulary) for name in rest}
    for name in (name for name in rest if agreements[name].follows):
        # A feature may well go with the answers, but less closely than a labeler does.
        if agreements[name].value >= CLOSELY or not column_names.names_a_feature(name):
            sure.add(name)
    some = [name for name in fitting if name in sure][:_MOST_COMPARED]
    plain = (name for name in rest if not column_names.names_a_feature(name))
    sure |= {name for name in plain if column_names.names_a_labeler(name, some)}
    beyond_chance = {name for name in rest if agreements[name].value >= agreements[name].luck}
    facts = {
        name for name in rest if name not in beyond_chance and _is_a_fact(draft, name, doubtful)
    }
    unsure = [name for name in rest if name not in sure and name not in facts]
    needed = 1 if "reviewer" in draft.roles or draft.options.truth else 2
    if len(draft.table) < FEWEST_ROWS or (is_alone and len(sure) + len(unsure) <= needed):
        # Nothing more can be shown of so few rows, and the only columns are there to be scored.
        sure.update(unsure)
    # Somebody who labelled only a few rows cannot show more than that they gave the answers.
    sure |= {n for n in unsure if n not in doubtful and draft[n].counts.total() < FEWEST_ROWS}
    # Beside labelers with plain names, one that agrees only by chance may be a careless person,
    # and so may one whose name has a capital.
    may_be_people = not all(map(column_names.names_a_labeler, sure)) or (is_alone and not sure)
    unrelated = {name for name in rest if agreements[name].is_unrelated and not name.istitle()}
    settled = sure | (set() if may_be_people else unrelated & common)
    labelers = [name for name in fitting if name in sure]
    if unsure := [name for name in unsure if name not in settled]:
        raise draft.ask("it is not clear whether these columns are labelers", unsure, labelers)
    return labelers


def _best_agreement(
    draft: Draft, name: str, others: list[str], vocabulary: Vocabulary
) -> Agreement:
    """A column's agreement with the first other that it follows, or else the best-founded one."""
    best = Agreement(0, 0)
    for other in (other for other in others if other != name):
        if (found := vocabulary.agreement(draft[name], draft[other])).follows:
            return found
        best = max(best, found, key=lambda one: one.rows)
    return best


def _is_a_fact(draft: Draft, name: str, doubtful: set[str]) -> bool:
    """Whether a column that follows nobody is a feature, a measurement or only empty lists."""
    are_numbers = all(as_number(cell) is not None for cell in draft[name].counts)
    may_be_ids = column_names.names_items(name) or len(draft.table) >= FEWEST_ROWS / 2
    is_varied = are_numbers and (draft[name].is_varied or (may_be_ids and draft.could_be_ids(name)))
    is_measured = name in doubtful and is_varied
    is_empty = all(cell.strip() == "[]" for cell in draft[name].counts)
    return is_measured or is_empty or column_names.names_a_feature(name)


def _typical_column(draft: Draft, names: list[str]) -> Column | None:
    """With no reviewer, the column that the most others are like, and that one follows."""
    filled = [name for name in names if not column_names.is_remark(name) and draft[name].counts]
    named = [n for n in filled if column_names.names_a_labeler(n) and not draft.holds_sentences(n)]
    filled = named if len(named) > 1 else filled
    compared = sorted((draft[name] for name in filled), key=lambda one: one.is_varied)
    compared = compared[:_MOST_COMPARED]

    def likeness(column: Column) -> tuple[int, ...]:
        vocabulary = Vocabulary(column.counts, kind_of([column], draft.options), draft.options)
        judged = ((other, vocabulary.judge(other)) for other in compared)
        alike = {other: verdict for other, verdict in judged if not verdict.why_not}
        others = (other for other in alike if other is not column)
        is_followed = any(vocabulary.agreement(other, column).follows for other in others)
        # Row numbers include every small class, and must not win by that.
        is_few = len(column.sample) * 2 <= column.sample.total()
        doubts = sum(verdict.is_doubtful for verdict in alike.values())
        # A lone model is like no other column, so only its name and its few values speak for it.
        is_named = any(draft[name] is column for name in named)
        if_alone = 0 if is_followed else 2 * is_named + is_few
        has_peers = is_few and len(alike) > 1
        return holds_spans(column), has_peers, is_followed, if_alone, len(alike), -doubts

    return max(compared, key=likeness, default=None)


def _holds_a_models_answers(draft: Draft, name: str, labelers: list[str]) -> bool:
    cells = draft[name].counts if column_names.may_hold_answers(name) else ()
    has_failed = bool(cells) and all(map(_MODEL_OUTPUT.match, cells))
    return has_failed or column_names.names_a_model(name, labelers[:_MOST_COMPARED])
