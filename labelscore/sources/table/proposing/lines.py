"""Tables with a line for each label: finding the columns of their labelers and of their answers."""

from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.model_names import names_truth
from labelscore.labels.warnings import Decision
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import FILE, Draft
from labelscore.sources.table.proposing.questions import find_questions
from labelscore.sources.table.proposing.sample import FEWEST_ROWS
from labelscore.sources.table.proposing.tools import came_with_the_item
from labelscore.sources.table.table import first_rows

LINE_FOR_EACH_LABEL = Decision(
    "line_for_each_label",
    "Each line is one label, since items come again with another {examples}.",
    undo={"columns_are": "labelers"},
)
ONE_LABELER_FOR_EACH_LINE = Decision(
    "line_for_each_label",
    "Each line is one label, and {examples} says whose.",
    undo={"columns_are": "labelers"},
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
    named = (n for n in draft.free() if column_names.names_people(n) and n not in labelers)
    who = next((name for name in named if len(draft[name].counts) > 1), None)
    if who and not (draft.options.columns_are or any(map(column_names.names_a_labeler, labelers))):
        raise InputError(
            f"the column {quote(who)} names labelers, so {quote_some(labelers)} may be questions, "
            "but no column shows which lines are about one item. Name it with --id-column, and "
            "with --document-column if it takes two.",
            [Choice("Each of those columns is a labeler", LINE_FOR_EACH_LABEL.undo)],
        )


def _find_labeler_column(draft: Draft) -> None:
    """Find a column such as `worker`, if items come again, each time with another of its values."""
    roles = draft.roles
    if (who := next(filter(column_names.names_labelers, draft.free()), None)) is None:
        return
    truth = roles.get("reviewer") or next(filter(names_truth, draft.free()), None)
    if truth and draft[who].counts.keys() <= draft[truth].counts.keys():
        # A column called `model` holds that model's answers.
        return
    item, decision = _repeated_item(draft, who, truth), LINE_FOR_EACH_LABEL
    if item is None and _has_own_label(draft, who, truth):
        item, decision = roles["id"], ONE_LABELER_FOR_EACH_LINE
    if item is None:
        return
    if roles.get("question") == item:
        del roles["question"]
    if roles.get("id", item) != item:
        draft.settle(unused=[*draft.layout.unused, roles["id"]])
    roles |= {"id": item, "labeler": who}
    confirm = {"id_column": item, "labeler_column": who}
    draft.warnings.decide(replace(decision, confirm=confirm), examples=[who])


def _repeated_item(draft: Draft, who: str, truth: str | None) -> str | None:
    """The column in which items come again, each time with another labeler."""
    roles, rows = draft.roles, len(draft.table)
    # A database gives each label an id of its own.
    are_line_ids = "id" in roles and draft.table.is_unique(roles["id"])
    if are_line_ids and (draft.options.id_column or not _holds_people(draft, who, truth)):
        return None
    if "id" in roles and not are_line_ids:
        items, most = [roles["id"]], rows - 1.0
    else:
        items = [name for name in draft.free() if name != who and column_names.names_items(name)]
        items += [roles[role] for role in ("question", "text") if role in roles]
        if not (items or are_line_ids) and rows >= FEWEST_ROWS:
            items = [name for name in draft.free()[:1] if name not in (who, truth)]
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


def _has_own_label(draft: Draft, who: str, truth: str | None) -> bool:
    """Whether a column such as `annotator` says whose each row's `label` is."""
    others = [name for name in draft.free() if name not in (who, truth)]
    return (
        bool(truth or draft.options.truth)
        and "id" in draft.roles
        and draft.table.find("label") in others
        and not any(map(column_names.names_a_labeler, others))
        and _holds_people(draft, who, truth)
        and not draft.table[who].blanks().any()
    )


def _holds_people(draft: Draft, who: str, truth: str | None) -> bool:
    """Whether a column such as `human` has people's names, and not one person's answers."""
    if not column_names.names_people(who):
        return False
    others = {*draft.free(), *filter(None, [truth])} - {who}
    # People and classes may both be numbered, but an `annotator_id` is never an answer.
    return column_names.names_items(who) or not any(
        draft[who].counts.keys() <= draft[other].counts.keys()
        or any(not cell.isdigit() and cell in draft[other].counts for cell in draft[who].counts)
        for other in others
        if not draft[other].is_varied
    )


def _join_reposted_tasks(draft: Draft) -> None:
    """Give MTurk's tasks with the same inputs one id, unless that gives a worker an item twice."""
    table, ids, who = draft.table, draft.roles.get("id"), draft.roles.get("labeler")
    inputs = list(filter(came_with_the_item, table.columns))
    if not (inputs and ids and who) or draft.options.id_column:
        return
    again = draft.count_distinct(ids) - draft.count_distinct(*inputs)
    if again > 0 and draft.count_distinct(*inputs, who) == draft.count_distinct(ids, who):
        items = table.number_rows(inputs)
        table.columns[ids] = table[ids].take(first_rows(items)[items])
        draft.warnings.decide(replace(REPOSTED_TASKS, undo={"id_column": ids}), again)


def _questions_are_text(draft: Draft) -> bool:
    """In question answering, each item has a question of its own, which is its text."""
    ids, asked = draft.roles.get("id"), draft.roles["question"]
    if ids is None or len(draft[asked].sample) < _FEWEST_TEXTS:
        return False
    items = draft.count_distinct(ids)
    return 2 * draft.count_distinct(asked) >= items == draft.count_distinct(ids, asked)
