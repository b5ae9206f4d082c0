"""Which columns are questions, where every labeler has the same columns."""

from collections.abc import Collection
from itertools import chain
from statistics import fmean

from msgspec.structs import replace

from labelscore.errors import InputError, quote_some
from labelscore.labels.model_names import is_prediction, names_truth
from labelscore.labels.probabilities import split_name
from labelscore.labels.warnings import Decision
from labelscore.models.fields import plain_name
from labelscore.sources.table.cells import as_number, holds_spans
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.sample import FEWEST_ROWS, Pairs
from labelscore.sources.table.proposing.vocabulary import CLOSELY, Agreement, has_common_answers

COLUMNS_AS_QUESTIONS = Decision(
    "columns_as_questions", "Every labeler has the same columns, so each is a question."
)
SAME_FOR_ALL = Decision(
    "same_for_all", "Not taken for questions, since every labeler has the same there: {examples}."
)


def may_be_a_question(draft: Draft, name: str) -> bool:
    """Whether a column could hold answers: it is filled, and not with remarks, ids or prose."""
    column = draft[name]
    cells = [cell.strip() for cell in column.counts if cell.strip() != "[]"]
    if not column_names.may_hold_answers(name):
        # The questions `on_time` and `factually_correct` are named like facts.
        is_binary = 0 < len(cells) <= 2 and has_common_answers(column)
        return is_binary and "_" in plain_name(name)
    has_lists = column.holds_lists or any(cell.startswith("[") for cell in cells)
    if has_lists or draft.options.multi_answer or None not in map(as_number, cells):
        return bool(cells)
    return not (column.is_varied or (len(cells) > FEWEST_ROWS / 4 and draft.holds_sentences(name)))


def find_questions(
    draft: Draft, names: list[str], who: str, pairs: Pairs, *, may_ask: bool
) -> list[str]:
    """The questions among these columns, given pairs of rows in which two labelers had one item.

    On a question, labelers differ and yet agree beyond chance. Another column is a question if it
    has such a one's answers. `who` is the column of labelers.
    """
    names = [name for name in names if may_be_a_question(draft, name)]
    if len(names) < 2 or not len(pairs[0]):
        return names
    same = [name for name in names if draft.share_equal(name, pairs) == 1]
    differing = [name for name in names if name not in same]
    # What each labeler has only one value of, such as their name, is about the labeler.
    labelers = draft.count_distinct(who)
    differing = [n for n in differing if draft.count_distinct(who, n) > labelers] or differing
    partial = [name for name in same if name in draft.table.absent]
    if partial and not differing:
        raise InputError(
            "the columns that all the files have are the same in each, and only some have "
            f"{quote_some(partial)}. Name the column of answers with --answer-column."
        )
    same = [name for name in same if name not in partial and not draft[name].is_varied]
    questions = differing + same
    if differing and len(pairs[0]) >= FEWEST_ROWS:
        questions = _agreed_on(draft, differing, pairs, may_ask=may_ask)
        questions += _answered_alike(draft, same, questions)
    questions = [name for name in names if name in questions]
    confirm = {"score_column": questions}
    facts = [name for name in same if name not in questions]
    decision = replace(SAME_FOR_ALL, undo={"score_column": questions + facts}, confirm=confirm)
    draft.warnings.decide(decision, len(facts) * (not draft.layout.tool), examples=facts)
    decision = replace(COLUMNS_AS_QUESTIONS, confirm=confirm)
    draft.warnings.decide(decision, len(questions) > 1 and not draft.layout.tool)
    return questions


def _agreed_on(draft: Draft, names: list[str], pairs: Pairs, *, may_ask: bool) -> list[str]:
    """Of the columns in which labelers differ, those that are questions. Doubt is asked about."""
    agreements = {name: agreement_of_labelers(draft, name, pairs) for name in names}
    sure = [name for name in names if agreements[name].follows]
    # Measurements differ too, but one labeler's do not follow another's.
    unsure = [name for name in names if name not in sure and not draft[name].is_varied]
    unsure = list(filter(column_names.may_hold_answers, unsure))
    # Several questions together can show what each has too few rows for.
    pooled = Agreement(fmean(one.value for one in agreements.values()), len(pairs[0]) * len(names))
    if not may_ask or (not sure and (pooled.follows or len(unsure) < 2)):
        return sure + unsure or names
    if sure:
        vocabulary = draft.vocabulary(*sure)
        sure += [name for name in unsure if not any(vocabulary.judge(draft[name]))]
    if unsure := [name for name in unsure if name not in sure]:
        raise draft.ask("it is not clear whether these columns are questions", unsure, sure)
    return sure


def _answered_alike(draft: Draft, names: list[str], questions: list[str]) -> list[str]:
    """Of the columns that are the same for all labelers, those that did not come with the items."""
    names = [name for name in names if not column_names.names_a_model(name)]
    if not any(map(column_names.names_a_feature, questions)):
        names = [name for name in names if not column_names.names_a_feature(name)]
    vocabulary = draft.vocabulary(*questions)
    names = [name for name in names if not any(vocabulary.judge(draft[name]))]
    return [n for n in names if not any(_is_shown_answer(draft, n, one) for one in questions)]


def _is_shown_answer(draft: Draft, name: str, question: str) -> bool:
    """Whether a column that is the same for all is a question's suggested or true answer."""
    # Two questions of yes or no may go closely together, so there the name has to say it too.
    is_named = names_truth(name) or plain_name(question) in plain_name(name)
    agreement = draft.vocabulary(question).agreement(draft[name], draft[question])
    return agreement.value >= CLOSELY and (is_named or not has_common_answers(draft[name]))


def agreement_of_labelers(draft: Draft, name: str, pairs: Pairs) -> Agreement:
    """How far one labeler follows another in a column. Lists of spans always count as following."""
    first, later = map(draft.table[name].take, pairs)
    if holds_spans(draft[name]):
        return Agreement(1, len(first))
    return draft.vocabulary(name).agreement(later, first)


def column_for(question: str, names: Collection[str]) -> str | None:
    """The column of predictions for a question: `tone_pred` or the like, `tone`, or `p_tone`."""
    wanted = plain_name(question)
    for name in filter(is_prediction, names):
        if any(
            wanted in halves and all(halves) for halves in column_names.splits(plain_name(name))
        ):
            return name
    # Against one-hot columns, `p_bug` answers the question `bug`.
    parts = {name: split_name(plain_name(name)) for name in names}
    chances = (n for n, own in parts.items() if own.says_probability and own.class_ == wanted)
    return next(chain((name for name in names if plain_name(name) == wanted), chances), None)
