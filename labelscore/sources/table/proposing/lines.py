"""Tables with a line for each label: finding the columns of their labelers and of their answers."""

import numpy as np
from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.warnings import Decision
from labelscore.models.fields import plain_name
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.questions import find_questions
from labelscore.sources.table.proposing.sample import FEWEST_ROWS
from labelscore.sources.table.proposing.tools import came_with_the_item
from labelscore.sources.table.proposing.vocabulary import has_common_answers
from labelscore.sources.table.table import FILE, first_rows

LINE_FOR_EACH_LABEL = Decision(
    "line_for_each_label",
    "Each line is one label, since items come again with another {examples}.",
    undo={"columns_are": "labelers"},
)
POOLED_PEOPLE = Decision(
    "pooled_people",
    "The answers are scored as one labeler's, although {examples} may name several.",
)
REPOSTED_TASKS = Decision(
    "reposted_tasks", "Tasks with the same inputs as an earlier one are that item again: {count}."
)

# With fewer, one question for each item may be chance.
_FEWEST_TEXTS = 10


def find_lines(draft: Draft, *, is_one_labelers: bool) -> None:
    """Give a column the labeler's role only if the table has a line for each label.

    A tool's export that `is_one_labelers` is not divided among the tool's users, unless an item
    comes again.
    """
    roles, options = draft.roles, draft.options
    if "question" in roles and not options.question_column and _questions_are_text(draft):
        del roles["question"]
    if "labeler" in roles and (options.labeler_column or roles["labeler"] == FILE):
        if roles.keys().isdisjoint({"id", "document"}):
            item = _repeated_item(draft, roles["labeler"], roles.get("reviewer"))
            roles |= {"id": item} if item else {}
        return
    if draft.layout.tool:
        _join_reposted_tasks(draft)
        if is_one_labelers and "id" in roles and draft.table.is_unique(roles["id"]):
            draft.settle(unused=[*draft.layout.unused, roles.pop("labeler", FILE)])
    elif not {"labeler", "answer"} <= roles.keys():
        roles.pop("labeler", None)
        if not (options.score_column or options.columns_are == "labelers"):
            _find_labeler_column(draft)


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
    # A participant may as well be who the item is about, where the answers show one question.
    are_common = all(has_common_answers(draft[name]) for name in labelers)
    named = (
        name
        for name in draft.free()
        if column_names.names_people(name) or (are_common and plain_name(name) == "participant")
    )
    who = next((n for n in named if 1 < len(draft[n].counts) <= len(draft[n]) / 2), None)
    if who and who not in labelers:
        raise InputError(
            f"the column {quote(who)} may name the labelers, and {quote_some(labelers)} be "
            "questions. If so, give --labeler-column and --id-column, and --document-column if an "
            "item is known by two columns.",
            [Choice("Each of those columns is a labeler", LINE_FOR_EACH_LABEL.undo)],
        )


def say_if_pooled(draft: Draft, labelers: list[str]) -> None:
    """Say how to score each person, where a lone column has the answers of several."""
    if draft.options.columns_are or len(labelers) != 1 or column_names.names_a_labeler(labelers[0]):
        return
    for who in filter(column_names.names_people, draft.free()):
        if who not in labelers and len(draft[who].counts) > 1:
            undo = {"labeler_column": who, "answer_column": labelers[0]}
            draft.warnings.decide(replace(POOLED_PEOPLE, undo=undo), examples=[who])
            return


def _find_labeler_column(draft: Draft) -> None:
    """Find a column such as `worker`, if items come again, each time with another of its values."""
    roles = draft.roles
    if (who := next(filter(column_names.names_labelers, draft.free()), None)) is None:
        return
    truth = draft.likely_truth()
    if truth and draft[who].counts.keys() <= draft[truth].counts.keys():
        # A column called `model` holds that model's answers.
        return
    if (item := _repeated_item(draft, who, truth)) is None:
        return
    if roles.get("question") == item:
        del roles["question"]
    if roles.get("id", item) != item:
        draft.settle(unused=[*draft.layout.unused, roles["id"]])
    roles |= {"id": item, "labeler": who}
    confirm = {"id_column": item, "labeler_column": who}
    draft.warnings.decide(replace(LINE_FOR_EACH_LABEL, confirm=confirm), examples=[who])


def _repeated_item(draft: Draft, who: str, truth: str | None) -> str | None:
    """The column in which items come again, each time with another labeler."""
    roles, rows = draft.roles, len(draft.table)
    # A database gives each label an id of its own.
    are_line_ids = "id" in roles and draft.table.is_unique(roles["id"])
    if are_line_ids and (draft.options.id_column or not _may_own_lines(draft, who, truth)):
        return None
    if "id" in roles and not are_line_ids:
        items, most = [roles["id"]], rows - 1.0
    else:
        items = [name for name in draft.free() if name != who and column_names.names_items(name)]
        items += [roles[role] for role in ("question", "text") if role in roles]
        may_be_any = draft.options.labeler_column or not (items or are_line_ids)
        if may_be_any and rows >= FEWEST_ROWS:
            items += [name for name in draft.free()[:1] if name not in (who, truth)]
        # A few texts may repeat by chance.
        most = rows / 1.5
    facts = list(filter(None, [roles.get("text"), truth])) if are_line_ids else []
    for item in items:
        keys = [item, roles.get("document"), roles.get("question")]
        # A few lines may have been saved twice.
        if (
            draft.count_distinct(*keys) <= most
            and 1.1 * draft.count_distinct(*keys, who) >= rows
            and all(draft.share_equal(fact, draft.repeats(*keys)) == 1 for fact in facts)
        ):
            return item
    return None


def _may_own_lines(draft: Draft, who: str, truth: str | None) -> bool:
    """Whether a column names people, and the table's other columns are not labelers themselves."""
    others = [name for name in draft.free() if name not in (who, truth)]
    if not column_names.names_people(who) or any(map(column_names.names_a_labeler, others)):
        return False
    if truth is None:
        return True
    vocabulary = draft.vocabulary(truth)
    return sum(not any(vocabulary.judge(draft[n])) for n in others if draft[n].counts) < 2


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
