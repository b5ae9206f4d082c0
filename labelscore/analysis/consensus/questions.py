"""The final labels of a question: with one answer, with several, or with a rating."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from labelscore.analysis.consensus.cells import UNKNOWN
from labelscore.analysis.consensus.decided import Decided, counted_answers, outcomes, written_names
from labelscore.analysis.consensus.project_labels import Given, TargetLabels
from labelscore.analysis.consensus.real_classes import real_classes
from labelscore.analysis.consensus.weighing import Consensus, consensus_of
from labelscore.labels.arrays import Floats, Ints, number_keys, ranges, starts_of, sum_by_slot
from labelscore.labels.block import EMPTY
from labelscore.scoring.kinds.multi_answer import Members, MultiAnswerTarget
from labelscore.scoring.kinds.ratings import RatingTarget

# Of the classes that nobody chose on a row, this many count as agreed on. The rest are so far
# from the row that leaving them out shows no skill.
_UNCHOSEN_CLASSES = 2
# A labeler's squared error starts from everybody's, as if from this many ratings.
_ERROR_SMOOTHING = 5
_RATING_DECIMALS = 4


def decide_single_answers(labels: TargetLabels) -> Decided:
    """Take the reviewer's answer, or else the likeliest one."""
    target, given, known = labels.target, labels.labelers, labels.known_classes()
    names = written_names(target, *target.classes(labels.found))
    is_models = labels.is_model[given.labeler]
    sides = labels.reviewer.classes, given.classes[~is_models], given.classes[is_models]
    is_class = real_classes(target, names, *sides)
    is_class[target.ignored_codes(labels.found)] = False

    usable = given.take(is_class[given.classes])
    found = _people_first(labels, usable, lambda own: consensus_of(own, known, len(names)))
    is_reviewed = known != UNKNOWN
    final = np.where(is_reviewed, known, found.answer)
    answers = pa.array(names, pa.large_string()).take(pa.array(final, mask=final <= EMPTY))
    outcome = outcomes(labels, is_reviewed, found.answer != UNKNOWN, found.is_tie)
    return Decided(answers, outcome, found.probability, found.is_uncalibrated)


def decide_several_answers(labels: TargetLabels) -> Decided:
    """Decide each class of each row as a question of yes or no. A tied class is left out."""
    target, given, known = labels.target, labels.labelers, labels.known_classes()
    assert isinstance(target, MultiAnswerTarget)
    members = _real_members(labels, target.members(labels.found))
    is_empty = given.classes == EMPTY
    usable = given.take((members.counts[given.classes] > 0) | is_empty)
    usable = usable.take(counted_answers(labels, usable.item, usable.labeler))
    row, member, found = _by_member(usable, known, members)

    is_reviewed, answers = known != UNKNOWN, np.bincount(usable.item, minlength=labels.items)
    is_chosen = np.where(is_reviewed[row], members.hold(known[row], member), found.answer == 1)
    sizes = np.bincount(row[is_chosen], minlength=labels.items)
    # No answer at all is a final label only if that is what the labelers gave.
    any_empty = np.bincount(usable.item[usable.classes == EMPTY], minlength=labels.items) > 0
    any_tie = np.bincount(row[found.is_tie], minlength=labels.items) > 0
    has_consensus = (sizes > 0) | (any_empty & ~any_tie)

    chances = np.where(found.is_tie, 0.5, found.probability)
    probability = np.exp(sum_by_slot(row, np.log(chances.clip(1e-300)), labels.items))
    lone = usable.take(answers[usable.item] == 1)
    is_own = ~np.isnan(lone.confidence)
    probability[lone.item[is_own]] = lone.confidence[is_own]
    names = pa.array(written_names(target, members.ids, members.names), pa.large_string())
    lists = pa.LargeListArray.from_arrays(
        np.append(0, sizes.cumsum()),
        names.take(member[is_chosen]),
        mask=pa.array(~(is_reviewed | has_consensus)),
    )
    outcome = outcomes(labels, is_reviewed, has_consensus, answers > 0)
    is_uncalibrated = np.bincount(row[found.is_uncalibrated], minlength=labels.items) > 0
    return Decided(lists, outcome, probability, is_uncalibrated)


def decide_ratings(labels: TargetLabels) -> Decided:
    """Take the mean, in which a labeler weighs less the further they usually are from the rest."""
    target, given = labels.target, labels.labelers
    assert isinstance(target, RatingTarget)
    numbers = np.append(target.numbers(labels.found), np.nan)
    truth = numbers[labels.known_classes()]
    given = given.take(counted_answers(labels, given.item, given.labeler))
    ratings, answers = numbers[given.classes], np.bincount(given.item, minlength=labels.items)

    weights = _rating_weights(given, ratings, truth, answers)[given.labeler]
    totals = np.where(answers > 0, sum_by_slot(given.item, weights, labels.items), np.nan)
    final = (sum_by_slot(given.item, weights * ratings, labels.items) / totals).round(
        max(_RATING_DECIMALS, _RATING_DECIMALS - int(np.log10(np.abs(ratings).max(initial=0) or 1)))
    )
    # Ratings that are all equal keep every digit.
    differs = ratings != _any_by_item(given.item, ratings, labels.items)[given.item]
    is_unanimous = (sum_by_slot(given.item, differs, labels.items) == 0)[given.item]
    final[given.item[is_unanimous]] = ratings[is_unanimous]

    own = np.where(answers == 1, _any_by_item(given.item, given.confidence, labels.items), np.nan)
    is_reviewed = ~np.isnan(truth)
    outcome = outcomes(labels, is_reviewed, answers > 0, np.zeros_like(is_reviewed))
    return Decided(pa.array(np.where(is_reviewed, truth, final), from_pandas=True), outcome, own)


def _people_first(
    labels: TargetLabels, given: Given, consensus: Callable[[Given], Consensus]
) -> Consensus:
    """Let the people decide. Models decide only the rest, but are weighed against everybody."""
    is_persons = ~labels.is_model[given.labeler]
    if is_persons.all() or not is_persons.any():
        return consensus(given)
    people = consensus(given.take(is_persons))
    has_person = np.bincount(given.item[is_persons], minlength=labels.items) > 0
    if has_person[given.item].all():
        return people
    pairs = zip(people, consensus(given), strict=True)
    return Consensus(*(np.where(has_person, ours, anyones) for ours, anyones in pairs))


def _real_members(labels: TargetLabels, members: Members) -> Members:
    """Take the answers that are no class out of every set."""
    given = labels.labelers
    is_models = labels.is_model[given.labeler]
    sides = labels.reviewer.classes, given.classes[~is_models], given.classes[is_models]
    is_class = real_classes(labels.target, members.names, *(members.of(one)[1] for one in sides))
    sets, classes = members.of(np.arange(len(members.counts)))
    counts = np.bincount(sets[is_class[classes]], minlength=len(members.counts))
    return members._replace(counts=counts, classes=classes[is_class[classes]], is_class=is_class)


def _by_member(given: Given, known: Ints, members: Members) -> tuple[Ints, Ints, Consensus]:
    """Find the consensus on each class that somebody chose on a row, with 1 for yes."""
    size = len(members.ids) + _UNCHOSEN_CLASSES
    given = given.take(given.item.argsort(kind="stable"))
    answers, reviewed = np.bincount(given.item, minlength=len(known)), (known >= 0).nonzero()[0]
    at, chosen = members.of(np.append(given.classes, known[reviewed]))
    mentioned, _ = number_keys(
        np.append(given.item, reviewed)[at] * size + chosen, len(known) * size
    )
    unchosen = members.is_class[EMPTY + 1 :].sum() - np.bincount(
        mentioned // size, None, len(known)
    )
    extra = unchosen.clip(0, _UNCHOSEN_CLASSES) * (answers > 0)
    spare = ranges(np.arange(len(known)) * size + len(members.ids), extra)
    row, member = np.divmod(np.sort(np.append(mentioned, spare)), size)
    # The classes that nobody chose take the code that no set holds.
    member[member >= len(members.ids)] = EMPTY

    asked = given.take(ranges(starts_of(answers)[row], answers[row]))
    item = np.arange(len(row)).repeat(answers[row])
    says_yes = members.hold(asked.classes, member[item]).astype(np.int8)
    truth = np.where(known[row] == UNKNOWN, UNKNOWN, members.hold(known[row], member))
    return row, member, consensus_of(asked._replace(item=item, classes=says_yes), truth, 2)


def _rating_weights(given: Given, ratings: Floats, truth: Floats, answers: Ints) -> Floats:
    """Weigh each labeler by their squared distance from the reviewer, or else from the others."""
    others = answers[given.item] - 1
    totals = sum_by_slot(given.item, ratings, len(answers))[given.item]
    rest = (totals - ratings) / np.where(others > 0, others, np.nan)
    errors = (ratings - np.where(np.isnan(truth[given.item]), rest, truth[given.item])) ** 2
    is_measured = ~np.isnan(errors)
    usual = float(errors[is_measured].mean()) if is_measured.any() else 0.0
    summed = sum_by_slot(given.labeler, np.nan_to_num(errors), 0) + _ERROR_SMOOTHING * (usual or 1)
    weights: Floats = (sum_by_slot(given.labeler, is_measured, 0) + _ERROR_SMOOTHING) / summed
    return weights


def _any_by_item(item: Ints, values: Floats, items: int) -> Floats:
    """Pick one of each item's values, or NaN."""
    picked = np.full(items, np.nan)
    picked[item] = values
    return picked
