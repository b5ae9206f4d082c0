"""Columns whose names give both a labeler and a question, as `ann_tone` or two header rows do."""

from collections import Counter, defaultdict
from itertools import combinations, islice
from statistics import fmean

from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.model_names import is_prediction, names_truth
from labelscore.labels.warnings import Decision
from labelscore.models.fields import plain_name
from labelscore.sources.table.grid import LEVELS
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.lookalikes import is_a_check
from labelscore.sources.table.proposing.questions import may_be_a_question

TWO_PART_NAMES = Decision(
    "two_part_names",
    "The columns' names give a labeler and a question.",
    undo={"columns_are": "labelers"},
)

# The value of `columns_are`, by which half of a name is the labeler.
_ORDERS = ("labeler-question", "question-labeler")
# So many pairs of columns are compared, to tell which half is the labeler.
_MOST_PAIRS = 400
# Less agreement than this, or a smaller lead in it, shows nothing.
_WEAK = 0.2

# The two halves of each column's name. One is blank for a name such as `tone` beside `tone_pred`.
_Halves = dict[str, tuple[str, str]]


def split_names(draft: Draft) -> _Halves:
    """The labeler and the question of each column. Empty if the names do not give both."""
    options, reviewer = draft.options, draft.roles.get("reviewer")
    if options.columns_are not in _ORDERS and (options.columns_are or options.score_column):
        return {}
    names = draft.scored() or [*draft.free(), *filter(None, [reviewer])]
    # Names come first, so that most tables need none of their cells looked at.
    halves = recurring_halves(names)
    confidences = draft.confidences(halves).values()
    candidates = [name for name in halves if name not in confidences]
    answers = [name for name in candidates if may_be_a_question(draft, name)]
    # Where no other labeler has a column, `spam_prob` answers the question of `spam_true`.
    chances = list(filter(column_names.names_a_probability, candidates))
    halves = recurring_halves(answers) or recurring_halves(
        [n for n in candidates if n in answers or (n in chances and draft.holds_probabilities(n))]
    )
    if options.columns_are and not halves:
        raise InputError(
            f"no two labelers and two questions recur in the names {quote_some(names)}. Name the "
            "columns like ann_tone, or leave out --columns-are."
        )
    # One column of ground truth, with a plain name, means that there is one question.
    truth = reviewer or next(filter(names_truth, names), None)
    if not halves or (truth and truth not in halves and not options.columns_are):
        return {}
    side = (
        _ORDERS.index(options.columns_are) if options.columns_are else _labelers_half(draft, halves)
    )
    if side is None:
        return {}
    draft.warnings.decide(replace(TWO_PART_NAMES, confirm={"columns_are": _ORDERS[side]}))
    if reviewer not in halves:
        draft.settle(columns_are=_ORDERS[side])
    written = {name: (own[side], own[1 - side]) for name, own in halves.items()}
    written |= _of_one_question(draft, names, written, side)
    checks = _find_checks(draft, written)
    draft.skip(checks, "The column marks where other answers match, and holds none itself.")
    return {name: own for name, own in written.items() if name not in checks}


def _find_checks(draft: Draft, written: _Halves) -> list[str]:
    """The columns such as `tone_agree`, which stand where a labeler's would."""
    by_question: defaultdict[str, list[str]] = defaultdict(list)
    by_labeler: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for name, (_, question) in written.items():
        by_question[question].append(name)
    for name, (who, question) in written.items():
        by_labeler[who][name] = [other for other in by_question[question] if other != name]
    return [n for who, own in by_labeler.items() if is_a_check(draft, who, own) for n in own]


def _of_one_question(draft: Draft, names: list[str], written: _Halves, side: int) -> _Halves:
    """The columns of labelers who answered only one question, so that their name never recurs."""
    columns = {question.casefold(): name for name, (_, question) in written.items()}
    labelers, found = {who for who, _ in written.values() if who}, {}
    for name in (n for n in names if n not in written and not column_names.names_a_feature(n)):
        # By its name, `pred_severe_toxic` may as well be another question of the labeler `pred`.
        is_new = labelers.isdisjoint(own[side] for own in column_names.splits(name))
        for own in column_names.splits(name):
            other = columns.get(own[1 - side].casefold())
            if other is None or not all(own) or names_truth(own[side]):
                continue
            vocabulary = draft.vocabulary(other)
            is_evident = (
                is_new and column_names.names_a_labeler(own[side])
            ) or vocabulary.agreement(draft[name], draft[other]).follows
            if is_evident and not vocabulary.judge(draft[name]).why_not:
                found[name] = own[side], written[other][1]
    return found


def recurring_halves(names: list[str]) -> _Halves:
    """The names that part into two halves, each of which is in another name too."""
    spellings: dict[str, str] = {}

    def spelled(half: str) -> str:
        return spellings.setdefault(half.casefold(), half)

    ways = [(n, (spelled(a), spelled(b))) for n in names for a, b in column_names.splits(n)]
    while True:
        firsts, seconds = (Counter(halves[side] for _, halves in ways) for side in (0, 1))
        kept = [(name, own) for name, own in ways if min(firsts[own[0]], seconds[own[1]]) > 1]
        if len(kept) == len(ways):
            break
        ways = kept
    # A name may part in several ways. The halves that recur most win, and else the first way.
    ways.sort(key=lambda way: -firsts[way[1][0]] * seconds[way[1][1]])
    best = dict(reversed(ways))
    is_unique = len(set(best.values())) == len(best)
    return {name: best[name] for name in names if name in best and is_unique}


def _labelers_half(draft: Draft, halves: _Halves) -> int | None:
    """Which half is the labeler: one that is named so, or else the one within a question's columns.

    None if each whole name is a labeler.
    """
    sides = [{own[side] for own in halves.values()} for side in (0, 1)]
    has_two_rows = any(LEVELS in name for name in halves)
    possible = [
        side for side in (0, 1) if has_two_rows or all(map(_may_name_a_question, sides[1 - side]))
    ]
    named = [side for side in possible if _names_somebody(draft, sides[side])]
    # Beside `maria` and `joe`, the ending of `maria_revised` is nobody. Plain names are questions
    # only if they have other answers than each other.
    plain = [name for name, own in halves.items() if not all(own)]
    if not _have_other_answers(draft, plain):
        possible = [side for side in possible if side in named or "" not in sides[side]]
    if not possible:
        return None

    # The agreement of pairs of columns, by the half in which their names differ.
    by_half: defaultdict[int | None, list[float]] = defaultdict(list)
    vocabularies = {name: draft.vocabulary(name) for name in islice(halves, _MOST_PAIRS)}
    for one, other in islice(combinations(halves, 2), _MOST_PAIRS):
        differing = [side for side in (0, 1) if halves[one][side] != halves[other][side]]
        found = vocabularies[one].agreement(draft[other], draft[one])
        by_half[differing[0] if len(differing) == 1 else None].append(found.value)
    across, *within = (fmean(by_half[key] or [0]) for key in (None, 0, 1))
    side = named[0] if len(named) == 1 else max(possible, key=within.__getitem__)
    lead, questions = within[side] - across, sorted(sides[1 - side])
    # `label` and `label_v2` are one question, if their columns agree as if they were.
    is_one_question = questions[-1].startswith(questions[0]) and across >= _WEAK
    if len(named) == 1 and not is_one_question:
        return side
    if across < _WEAK <= min(lead, within[side] - within[1 - side], within[side]):
        return side
    if lead < _WEAK and not has_two_rows:
        return None
    name, parts = next((name, own) for name, own in halves.items() if all(own))
    choices = [
        Choice(f"{quote(parts[n])} is a labeler", {"columns_are": _ORDERS[n]}) for n in (0, 1)
    ]
    raise InputError(
        f"it is not clear what a name such as {quote(name)} says.",
        [*choices, Choice("The whole name is a labeler", TWO_PART_NAMES.undo)],
    )


def _have_other_answers(draft: Draft, names: list[str]) -> bool:
    """Whether one of these columns gives none of the first one's answers."""
    return any(draft.vocabulary(names[0]).judge(draft[name]).why_not for name in names[1:])


def _may_name_a_question(half: str) -> bool:
    """Neither half of `expert_1` is a question, and no model's name is."""
    is_named = column_names.names_a_labeler(half) or column_names.names_labelers(half)
    return len(half) > 1 and not half.isdigit() and not is_named


def _names_somebody(draft: Draft, halves: set[str]) -> bool:
    """A model's name shows that only beside plain names: `gpt_short` may be one labeler."""
    names = [names_truth, column_names.names_a_person, is_prediction]
    names += [column_names.names_a_model] if "" in halves else []
    has_reviewer = plain_name(draft.options.reviewer or "-") in map(plain_name, halves)
    return has_reviewer or any(is_named(half) for is_named in names for half in halves)
