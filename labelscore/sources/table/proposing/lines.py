"""Tables with a line for each label: finding the columns of their labelers and of their answers."""

from itertools import combinations

import numpy as np
from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.model_names import is_prediction
from labelscore.labels.warnings import Decision
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.questions import find_questions, may_be_a_question
from labelscore.sources.table.proposing.repeated_items import (
    JoinsBy,
    agree_on_items,
    has_line_ids,
    repeated_item,
    shared_item,
)
from labelscore.sources.table.proposing.tools import came_with_the_item
from labelscore.sources.table.table import FILE, first_rows

LINE_FOR_EACH_LABEL = Decision(
    "line_for_each_label",
    "Each line is one label, since items come again with another {examples}.",
    undo={"columns_are": "labelers"},
)
POOLED_LABELERS = Decision(
    "pooled_labelers",
    "The answers are scored as one labeler's, although {examples} may name several.",
)
REPOSTED_TASKS = Decision(
    "reposted_tasks", "Tasks with the same inputs as an earlier one are that item again: {count}."
)

# With fewer, one question for each item may be chance.
_FEWEST_TEXTS = 10
# So many columns are compared with each other, to see whether they are labelers.
_MOST_COMPARED = 10


def find_lines(draft: Draft, *, is_one_labelers: bool, joins_by: JoinsBy) -> None:
    """Give a column the labeler's role only if the table has a line for each label.

    A tool's export that `is_one_labelers` is not divided among the tool's users, unless an item
    comes again. The lines' own ids give way only to a column that `joins_by` allows.
    """
    roles, options = draft.roles, draft.options
    if "labeler" in roles and (options.labeler_column or roles["labeler"] == FILE):
        may_be_line_ids = options.labeler_column and not draft.layout.tool
        if "document" not in roles and ("id" not in roles or may_be_line_ids):
            item = repeated_item(draft, roles["labeler"], roles.get("reviewer"), joins_by)
            _take_ids(draft, item)
    elif draft.layout.tool:
        _join_reposted_tasks(draft)
        if is_one_labelers and has_line_ids(draft):
            draft.settle(unused=[*draft.layout.unused, roles.pop("labeler", FILE)])
    elif not {"labeler", "answer"} <= roles.keys():
        roles.pop("labeler", None)
        if not (options.score_column or options.columns_are == "labelers"):
            _find_labeler_column(draft, joins_by)
    if "question" in roles and not options.question_column and _questions_are_text(draft):
        del roles["question"]


def answers_in_lines(draft: Draft, truth: str | None) -> list[str]:
    """The columns of answers, beside a column of ground truth if there is one.

    Several are questions, unless the table has a column of ground truth or of questions.
    """
    if "answer" in draft.roles:
        return [draft.roles["answer"]]
    if not (names := draft.scored()):
        names = [name for name in draft.free() if not came_with_the_item(name)]
        confidences = draft.confidences(names).values()
        names = [name for name in names if name not in confidences]
        if truth:
            vocabulary = draft.vocabulary(truth)
            names = [name for name in names if not vocabulary.judge(draft[name]).why_not] or names
        keys = map(draft.roles.get, ("id", "document", "question"))
        names = find_questions(
            draft, names, draft.roles["labeler"], draft.repeats(*keys), may_ask=True
        )
    if not names or (len(names) > 1 and (truth or "question" in draft.roles)):
        raise InputError(
            f"it is not clear which of {quote_some(names or draft.free() or draft.table.columns)} "
            "holds the answers. Name it with --answer-column.",
            [Choice(f"They are in {quote(name)}", {"answer_column": name}) for name in names],
        )
    return names


def ask_if_lines(draft: Draft, labelers: list[str]) -> None:
    """Ask before comparing columns as labelers, where another column names the people."""
    if draft.options.columns_are or any(map(column_names.names_a_labeler, labelers)):
        return
    if "text" in draft.roles and draft.table.is_unique(draft.roles["text"]):
        # No item comes again, so lines would leave nothing to compare.
        return
    for who in filter(column_names.may_name_people, draft.free()):
        if who in labelers or not 1 < len(draft[who].counts) <= len(draft[who]) / 2:
            continue
        item = repeated_item(draft, who, None)
        choices = [Choice("Each of those columns is a labeler", LINE_FOR_EACH_LABEL.undo)]
        problem = f"the column {quote(who)} may name the labelers, and {quote_some(labelers)} be "
        # A participant may as well be who the item is about, unless participants agree on items.
        if item and agree_on_items(draft, who, item, labelers):
            lines = Choice("Each line is one label", {"id_column": item, "labeler_column": who})
            raise InputError(f"{problem}questions.", [lines, *choices])
        if column_names.names_people(who):
            raise InputError(
                f"{problem}questions. If so, give --labeler-column and --id-column, and "
                "--document-column if an item is known by two columns.",
                choices,
            )


def say_if_pooled(draft: Draft, labelers: list[str]) -> None:
    """Say how to score each labeler, where a lone column has the answers of several.

    Raises:
        InputError: They had the same items, so that a pooled score would hide their difference.
    """
    if draft.options.columns_are or len(labelers) != 1:
        return
    found = (n for n in draft.free() if n not in labelers and _may_give(n, labelers[0]))
    if (who := next((name for name in found if len(draft[name].counts) > 1), None)) is None:
        return
    if column_names.names_models(who) and (item := shared_item(draft, who)):
        raise InputError(
            f"the column {quote(who)} may name the labelers, but one of them has several lines for "
            f"an item of {quote(item)}. Give --labeler-column and --id-column, and name the column "
            "that tells those lines apart with --document-column.",
            [Choice("Score them all as one labeler", LINE_FOR_EACH_LABEL.undo)],
        )
    undo = {"labeler_column": who, "answer_column": labelers[0]}
    draft.warnings.decide(replace(POOLED_LABELERS, undo=undo), examples=[who])


def _may_give(who: str, answers: str) -> bool:
    """Whether these names go together: `model` and `prediction`, or `annotator` and `label`."""
    if column_names.names_a_labeler(answers):
        return column_names.names_models(who) and is_prediction(answers)
    return column_names.names_people(who) or column_names.names_models(who)


def _find_labeler_column(draft: Draft, joins_by: JoinsBy) -> None:
    """Find a column such as `worker`, if items come again, each time with another of its values."""
    truth, names = draft.likely_truth(), draft.free()
    people = list(filter(column_names.names_people, names))
    doubtful = (name for name in names if column_names.may_name_people(name) and name not in people)
    for who in [*people, *doubtful, *filter(column_names.names_models, names)]:
        if truth and draft[who].counts.keys() <= draft[truth].counts.keys():
            # A column called `model` holds that model's answers.
            continue
        if (item := repeated_item(draft, who, truth, joins_by)) is None:
            continue
        # Where labelers differ within an item, a user or a model says whose text they judged.
        rivals = [] if who in people else people
        if any(draft.share_equal(name, draft.repeats(item)) < 1 for name in rivals):
            continue
        is_evident = column_names.names_labelers(who) and not has_line_ids(draft)
        if is_evident or _owns_the_answers(draft, who, item, truth):
            _take_ids(draft, item)
            draft.roles["labeler"] = who
            confirm = {"id_column": item, "labeler_column": who}
            draft.warnings.decide(replace(LINE_FOR_EACH_LABEL, confirm=confirm), examples=[who])
            return


def _take_ids(draft: Draft, item: str | None) -> None:
    """Know the items by this column, if there is one, in place of any ids of the lines."""
    roles = draft.roles
    if item is None:
        return
    if roles.get("question") == item:
        del roles["question"]
    if roles.get("id", item) != item:
        draft.settle(unused=[*draft.layout.unused, roles["id"]])
    roles["id"] = item


def _owns_the_answers(draft: Draft, who: str, item: str, truth: str | None) -> bool:
    """Whether the columns of answers are those of `who`, and are not labelers themselves."""
    others = [name for name in draft.free() if name not in (who, item, truth)]
    answers = [name for name in others if may_be_a_question(draft, name)]
    if truth:
        vocabulary = draft.vocabulary(truth)
        answers = [name for name in answers if not any(vocabulary.judge(draft[name]))]
    if truth or any(map(column_names.names_a_labeler, others)):
        return len(answers) == 1 and _may_give(who, answers[0])
    if column_names.names_people(who):
        return True
    # Two columns that follow each other may be two labelers, whoever the lines are about.
    if any(draft.follows(*pair) for pair in combinations(answers[:_MOST_COMPARED], 2)):
        return False
    is_lone = len(answers) == 1 and column_names.names_labelers(who)
    return is_lone or agree_on_items(draft, who, item, answers)


def _join_reposted_tasks(draft: Draft) -> None:
    """Give MTurk's tasks with the same inputs one id, so that their workers can be compared."""
    table, ids, who = draft.table, draft.roles.get("id"), draft.roles.get("labeler")
    inputs = list(filter(came_with_the_item, table.columns))
    # A file of ground truth needs the ids as they are.
    if not (inputs and ids and who) or draft.options.id_column or draft.options.truth:
        return
    again, rows = draft.count_distinct(ids) - draft.count_distinct(*inputs), np.arange(len(table))
    items, labels = table.number_rows(inputs), table.number_rows([*inputs, who])
    is_new = first_rows(labels)[labels] == rows
    # Inputs that workers often meet twice do not say what was labelled.
    if again > 0 and is_new.mean() > 0.9:
        table.columns[ids] = table[ids].take(np.where(is_new, first_rows(items)[items], rows))
        draft.warnings.decide(replace(REPOSTED_TASKS, undo={"id_column": ids}), again)


def _questions_are_text(draft: Draft) -> bool:
    """In question answering, each item has a question of its own, which is its text."""
    ids, asked = draft.roles.get("id"), draft.roles["question"]
    if ids is None or len(draft[asked].sample) < _FEWEST_TEXTS:
        return False
    items = draft.count_distinct(ids)
    return 2 * draft.count_distinct(asked) >= items == draft.count_distinct(ids, asked)
