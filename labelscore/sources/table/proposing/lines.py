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

LINE_FOR_EACH_LABEL = Decision(
    "line_for_each_label",
    "Each line is one label, since items come again with another {examples}.",
    undo={"columns_are": "labelers"},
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


def _find_labeler_column(draft: Draft) -> None:
    """Find a column such as `worker`, if items come again, each time with another of its values."""
    roles, rows = draft.roles, len(draft.table)
    who = next(filter(column_names.names_labelers, draft.free()), None)
    if who is None or ("id" in roles and draft.table.is_unique(roles["id"])):
        return
    truth = roles.get("reviewer") or next(filter(names_truth, draft.free()), None)
    if "id" in roles:
        items, most = [roles["id"]], rows - 1.0
    elif truth and draft[who].counts.keys() <= draft[truth].counts.keys():
        # A column called `model` holds that model's answers.
        return
    else:
        items = [name for name in draft.free() if name != who and column_names.names_items(name)]
        items += [roles[role] for role in ("question", "text") if role in roles]
        if not items and rows >= FEWEST_ROWS:
            items = [name for name in draft.free()[:1] if name not in (who, truth)]
        # A few texts may repeat by chance.
        most = rows / 1.5
    for item in items:
        keys = [item, roles.get("document"), roles.get("question")]
        # A few lines may have been saved twice.
        if draft.count_distinct(*keys) <= most and 1.1 * draft.count_distinct(*keys, who) >= rows:
            if roles.get("question") == item:
                del roles["question"]
            roles |= {"id": item, "labeler": who}
            confirm = {"id_column": item, "labeler_column": who}
            draft.warnings.decide(replace(LINE_FOR_EACH_LABEL, confirm=confirm), examples=[who])
            return


def _questions_are_text(draft: Draft) -> bool:
    """In question answering, each item has a question of its own, which is its text."""
    ids, asked = draft.roles.get("id"), draft.roles["question"]
    if ids is None or len(draft[asked].sample) < _FEWEST_TEXTS:
        return False
    items = draft.count_distinct(ids)
    return 2 * draft.count_distinct(asked) >= items == draft.count_distinct(ids, asked)
