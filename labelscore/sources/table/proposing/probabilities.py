"""Which columns hold a model's probabilities: one for each class, or one for two classes."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError, quote_some
from labelscore.labels.model_names import is_prediction, names_truth
from labelscore.labels.probabilities import (
    LIKELIEST,
    NOT_PROBABILITIES,
    are_probabilities,
    class_key,
    has_fractions,
    split_name,
    sums_to_one,
)
from labelscore.models.fields import plain_name
from labelscore.sources.table.cells import MISSING_MARKS, as_matrix
from labelscore.sources.table.column import Column
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.vocabulary import CLOSELY, Agreement

# The labeler of columns whose names give none.
_MODEL = "model"
_LISTS_LOOKED_AT = 50
_NEARLY_ALL = 0.95
# Columns of probabilities by name, each with its class. A lone one has a list in each cell.
_Group = dict[str, str]


def take_class_columns(
    draft: Draft, truth: Collection[str] | None, answers: str | None = None
) -> dict[str, str]:
    """Find the groups with a column for each class, and put them into the draft.

    A group gives the confidence of a model's column of answers, if it has one: the named `answers`,
    or one that is found. For each other group, this returns its first column and its labeler.
    In a source, the columns have to fit the `truth`, since shares of anything may add up to 1.
    It is empty where the source has none, and None for predictions.
    """
    derived: dict[str, str] = {}
    labeler = draft.options.answer_column or _MODEL
    is_source, scored = truth is not None, set(map(draft.table.find, draft.options.score_column))
    is_wanted = not (draft.options.ratings or (is_source and draft.options.probabilities is False))
    for owner, group in list(_groups(draft)) if is_wanted else ():
        if truth is not None and not _is_of_the_question(draft, group, truth):
            continue
        rivals = [answers] if answers else _answers_beside(draft, group, owner, is_source)
        is_scored = not (is_source and scored) or not scored.isdisjoint(group)
        if is_scored and not rivals and (owner or _MODEL) not in derived.values():
            first = next(iter(group))
            draft.probabilities[first] = group
            derived[first] = owner or _MODEL
            ignored = [*draft.options.ignore_column, *group]
            decision = replace(LIKELIEST, undo={"ignore_column": ignored} if is_source else {})
            draft.warnings.decide(decision, examples=[derived[first] if is_source else labeler])
        elif len(rivals) == 1 and not draft.confidences(rivals).values() - group.keys():
            [name] = rivals
            if own := _with_classes_of(group, {*(truth or ()), *draft[name].counts}):
                draft.probabilities[name] = own
    return derived


def _is_of_the_question(draft: Draft, group: _Group, truth: Collection[str]) -> bool:
    """Whether a source's columns fit the truth or, if they cannot show that, are named so."""
    if truth and len(group) > 1:
        return bool(_with_classes_of(group, truth))
    # With no ground truth, people's columns are what the table is about.
    others = (n for n in draft.free() if n not in group and column_names.may_hold_answers(n))
    has_people = any(not (draft[n].is_varied or column_names.names_a_model(n)) for n in others)
    is_named = all(map(column_names.names_a_probability, group))
    return is_named and (bool(truth) or not has_people)


def _groups(draft: Draft) -> Iterator[tuple[str, _Group]]:
    """Each set of columns that are named alike and add up to 1, with the labeler that they name."""
    alike: defaultdict[tuple[str, str], _Group] = defaultdict(dict)
    for name in draft.free():
        if not names_truth(name) and draft.holds_probabilities(name, or_whole=True):
            owner, word, class_ = split_name(name)
            alike[owner, word][name] = class_
        elif _holds_lists_of_probabilities(draft[name]):
            yield _labeler(column_names.probability_owner(name) or ""), {name: ""}
    for (owner, word), group in alike.items():
        # With no telling word, a column of 0 and 1 may be a labeler's or a feature.
        fractions = {name: group[name] for name in group if draft.holds_probabilities(name)}
        is_named = split_name(next(iter(group))).says_probability
        for columns in (group, {} if word else fractions) if fractions or is_named else ():
            if len(columns) > 1 and sums_to_one(np.array([draft[n].numbers() for n in columns]).T):
                yield _labeler(owner), _by_number(columns)
                break


def _labeler(owner: str) -> str:
    """The `y` of `y_prob` names nobody."""
    return "" if owner.lower() == "y" else owner


def _holds_lists_of_probabilities(column: Column) -> bool:
    cells = list(islice(column.sample, _LISTS_LOOKED_AT))
    if not (cells and (column.holds_lists or cells[0].lstrip().startswith("["))):
        return False
    matrix = as_matrix(cells)
    return matrix is not None and has_fractions(matrix) and sums_to_one(matrix)


def _by_number(group: _Group) -> _Group:
    """Put columns that are numbered into that order."""
    if not all(map(str.isdecimal, group.values())):
        return group
    return dict(sorted(group.items(), key=lambda column: float(column[1])))


def _with_classes_of(group: _Group, answers: Collection[str]) -> _Group:
    """The group with the classes of these answers, by name or in sorted order. Empty if unfit."""
    classes = {class_key(cell): cell.strip() for cell in answers}
    classes = {key: text for key, text in classes.items() if key not in MISSING_MARKS}
    shared = classes.keys() & map(class_key, group.values())
    is_numbered = list(group.values()) == list(map(str, range(len(group))))
    if is_numbered and len(shared) < len(classes) == len(group):
        are_numbers = all(map(str.isdecimal, classes))
        in_order = sorted(classes, key=float if are_numbers else classes.__getitem__)
        return dict(zip(group, map(classes.__getitem__, in_order), strict=True))
    return group if 2 * len(shared) > min(len(classes), len(group)) else {}


def _answers_beside(draft: Draft, group: _Group, owner: str, is_source: bool) -> list[str]:
    """The columns that may hold the answers of the model that has these probabilities."""
    own = [] if is_source else [draft.roles.get("answer")]
    names = [n for n in [*draft.free(), *own] if n and n not in group and not names_truth(n)]
    names = [n for n in names if column_names.may_hold_answers(n) and not draft[n].is_varied]
    names = [name for name in names if not draft.holds_probabilities(name)]
    if owner:
        stem = column_names.without_answer_ending(owner)
        if named := [n for n in names if column_names.without_answer_ending(n) == stem]:
            return named
    if is_source:
        return [] if owner else list(filter(column_names.names_a_model, names))
    # A `label` with the same classes may be a copy of the truth. One with others is the answer.
    own += [
        n
        for n in names
        if plain_name(n) == "label" and not _with_classes_of(group, draft[n].counts)
    ]
    return [n for n in names if n in own or is_prediction(n) or _follows(draft, n, group)]


def _follows(draft: Draft, name: str, group: _Group) -> bool:
    """Whether a column only repeats the likeliest class. A copy of the ground truth does not."""
    best = np.array([draft[column].numbers() for column in group]).argmax(axis=0)
    cells, rows = draft[name].coded
    pairs = {*zip(best.tolist(), rows.tolist(), strict=True)}
    is_one_to_one = len(pairs) == len(cells) == len({column for column, _ in pairs})
    return is_one_to_one and bool(_with_classes_of(group, cells))


def lone_probability(draft: Draft, features: Collection[str]) -> list[str]:
    """The column of predictions such as `y_prob`, if the others only repeat the project's."""
    names = [name for name in draft.free() if not names_truth(name) and name not in features]
    chances = [
        n for n in names if column_names.names_a_probability(n) and draft.holds_probabilities(n)
    ]
    others = (n for n in names if n not in chances and column_names.may_hold_answers(n))
    has_answers = "answer" in draft.roles or not all(map(draft.holds_sentences, others))
    return chances if len(chances) == 1 and not has_answers else []


def may_come_with(draft: Draft, numbers: str, answers: str) -> bool:
    """Whether the numbers can be the confidence in the answers, or what they were decided by."""
    cells, rows = draft[answers].coded.map(class_key)
    chances = draft[numbers].numbers()
    is_class = np.array([cell not in {"", *MISSING_MARKS} for cell in cells])
    is_known = is_class[rows] & ~np.isnan(chances)
    rows, chances = rows[is_known], chances[is_known]
    # The likeliest of some classes has at least an even share.
    is_likeliest = (chances >= 1 / max(is_class.sum(), 2)) & (chances <= 1)
    if np.count_nonzero(is_likeliest) >= _NEARLY_ALL * len(rows):
        return True
    one, other = chances[rows == rows[0]], chances[rows != rows[0]]
    is_cut = len(other) and (one.max() <= other.min() or other.max() <= one.min())
    return bool(is_cut and is_class.sum() == 2)


def refuse_scores_by_class(draft: Draft, names: list[str]) -> None:
    """Stop at predictions that are several columns of scores, none of which is the answer."""
    if len(names) < 2 or not all(has_fractions(draft[name].numbers()) for name in names):
        return
    if sum(map(is_prediction, names)) == 1:
        return
    if not are_probabilities(matrix := np.array([draft[name].numbers() for name in names])):
        problem = f"run from {np.nanmin(matrix):g} to {np.nanmax(matrix):g}. {NOT_PROBABILITIES}"
    elif sums_to_one(matrix.T):
        return
    else:
        problem = "do not add up to 1, as probabilities of each class would."
    raise InputError(
        f"the numbers in {quote_some(names)} {problem} If one of these columns holds the answers, "
        "name it with --answer-column."
    )


def has_two_classes(draft: Draft, truth: Column | None) -> bool:
    """Whether the options leave the truth no more than two classes, which are no fractions."""
    if truth is None or truth.is_varied or has_fractions(truth.numbers()):
        return False
    renames = {class_key(old): class_key(new) for old, new in draft.options.map.items()}
    classes = {renames.get(key, key) for key in map(class_key, truth.counts)} - MISSING_MARKS
    left_out = map(class_key, [*draft.options.ignore_class, *draft.options.missing])
    return 0 < len(classes.difference(left_out)) <= 2


def why_no_probabilities(draft: Draft, name: str, truth: Column | None) -> str | None:
    """Say why a column of scores is not scored as probabilities. None for any other column."""
    if not has_two_classes(draft, truth):
        if truth and _names_a_models_probability(name) and draft.holds_probabilities(name):
            return (
                "One column of probabilities can only decide between two classes, and the reviewer "
                "has more. Give a column for each class, or leave some out with --ignore-class."
            )
        return None
    if draft.holds_probabilities(name):
        return (
            "The column holds numbers from 0 to 1. If they are a model's probabilities, name it "
            "with --score-column."
        )
    is_named = column_names.names_a_probability(name) or "logit" in plain_name(name)
    if is_named and has_fractions(draft[name].numbers()):
        return f"The column holds numbers outside 0 to 1. {NOT_PROBABILITIES}"
    return None


def probability_labelers(
    draft: Draft, spare: list[str], labelers: list[str], truth: Column | None, *, is_alone: bool
) -> list[str]:
    """The `spare` columns that are a model's probabilities of one of two classes.

    Features lie from 0 to 1 too. So a column needs a model's name, unless there is nobody else to
    score. Then it is enough that it is named for a probability, or follows the truth. A poor model
    must not slip past a gate, so beside one column that is named so, every other one is scored too.
    """
    if draft.options.probabilities is False:
        return []
    if truth is None or not truth.counts:
        # With no ground truth, only the one column of a model's output is surely that.
        return lone_probability(draft, ()) if is_alone and not labelers else []
    if not has_two_classes(draft, truth):
        return []
    confidences = draft.confidences(labelers).values()
    names = [n for n in spare if n not in confidences and draft.holds_probabilities(n)]
    # A decision tree's probabilities may all be 0 or 1.
    whole = (n for n in spare if n not in confidences and len(draft[n].counts) == 2)
    whole = (n for n in whole if n not in names and _names_a_models_probability(n))
    names += [name for name in whole if draft.holds_probabilities(name, or_whole=True)]
    chosen = [name for name in names if _names_a_models_probability(name)]
    has_rivals = any(map(column_names.names_a_probability, [*chosen, *confidences, *labelers]))
    if has_rivals or (not labelers and is_alone):
        chosen += filter(column_names.names_a_probability, names)
    if not labelers and is_alone:
        closeness = {name: correlation(draft[name], truth) for name in names if name not in chosen}
        close = [n for n, one in closeness.items() if one >= CLOSELY or (one and len(spare) == 1)]
        if close and (unsure := [n for n, one in closeness.items() if one and n not in close]):
            problem = "it is not clear whether these columns are a model's probabilities"
            raise draft.ask(problem, unsure, list(dict.fromkeys(chosen + close)))
        chosen += close
    return [name for name in names if name in chosen]


def is_a_models_score(draft: Draft, name: str, labelers: list[str], truth: Column | None) -> bool:
    """Whether a column such as `xgb_score` is the output of a model that is none of the labelers.

    It may be blank, constant or logits, and so not be scored.
    """
    is_probability = column_names.names_a_probability
    owner = column_names.score_owner(name)
    if owner and any(column_names.is_output_of(one, owner) for one in labelers):
        return False
    if is_probability(name) and any(map(is_probability, labelers)):
        return True
    if owner is None or (labelers and truth and _is_a_metric(draft, name, truth)):
        return False
    if not column_names.names_any_model(owner):
        return column_names.names_a_model(owner)
    # A name such as `y_score` does not say whose it is, so only the numbers can show that.
    models = filter(column_names.names_a_model, labelers)
    return not any(
        may_come_with(draft, name, one) or not has_two_classes(draft, draft[one]) for one in models
    )


def _is_a_metric(draft: Draft, name: str, truth: Column) -> bool:
    """Whether a column such as `bert_score` has numbers that cannot stand for the truth's classes.

    One number can be a rating, or decide between two classes, beside which a few may stray.
    """
    if not plain_name(name).endswith("_score") or column_names.names_a_probability(name):
        return False
    in_two = sum(times for _, times in truth.counts.most_common(2))
    if has_two_classes(draft, truth) or in_two >= _NEARLY_ALL * truth.counts.total():
        return False
    return bool(np.isnan(truth.numbers()).all() and not np.isnan(draft[name].numbers()).all())


def _names_a_models_probability(name: str) -> bool:
    owner = column_names.probability_owner(name) or ""
    return owner == "y" or any(map(column_names.names_a_model, (name, owner)))


def correlation(column: Column, truth: Column) -> float:
    """How closely numbers go with two classes, either way round. It is 0 unless beyond chance."""
    if len(column) != len(truth):
        return 0
    cells, rows = truth.coded.map(class_key)
    is_class = np.array([cell not in {"", *MISSING_MARKS} for cell in cells])[rows]
    numbers = np.array([column.numbers(), rows])
    numbers = numbers[:, is_class & ~np.isnan(numbers[0])]
    if not (numbers.size and np.ptp(numbers, axis=1).all()):
        return 0
    found = Agreement(abs(float(np.corrcoef(numbers)[0, 1])), numbers.shape[1])
    return found.value if found.follows else 0
