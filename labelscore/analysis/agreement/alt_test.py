"""Can a model replace the people? The alt-test of Calderon, Reichart and Dror (ACL 2025).

Each person is left out in turn. On that person's rows, both they and the model are scored against
the remaining people, and a t-test asks whether the person's lead is under epsilon.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from labelscore.analysis.agreement.judgments import gather_judgments
from labelscore.analysis.covered import cover, reading_warnings
from labelscore.analysis.describer import Describer
from labelscore.errors import InputError, quote_some
from labelscore.labels.arrays import Floats, Ints, sum_by_key
from labelscore.labels.block import EMPTY
from labelscore.models.agreement import AltTest, AltTestModel, PersonAgainstModel
from labelscore.models.results import Filters, Named
from labelscore.report.wording import counted
from labelscore.scoring.kinds.ratings import RatingTarget
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

FEWEST_ROWS = 30
# The paper asks for this many, so that at least two remain when one is left out.
ADVISED_PEOPLE = 3
_FALSE_DISCOVERY_RATE = 0.05
_PASSING_RATE = 0.5
_NO_ANSWER = -1
# Equal distances can be computed a bit apart.
_ROUNDING = 1e-9


class _Answers(NamedTuple):
    """The people's answers on the rows that a model and at least two of them answered."""

    row: Ints
    person: Ints
    own: Ints
    models: Ints


def alt_test(
    scored_run: ScoredRun, filters: Filters, models: Sequence[str], epsilon: float
) -> AltTest:
    """Test each model against the selected labelers who are not known to be models.

    Without `models`, it tests the selected models. A filter that names only people tests them all.
    """
    counts, names = scored_run.counts, scored_run.selector.labelers
    known = [names.require(id_) for id_ in sorted(scored_run.models)]
    selection = scored_run.selector.select(filters)
    selected = [code for code in known if selection.labelers[code]]
    tested = list(dict.fromkeys(map(names.require, models))) or selected or known
    if not tested:
        raise InputError("Name the model among the labelers, with --model.")
    is_person = selection.labelers.copy()
    is_person[[*known, *tested]] = False
    matrix = _one_question(scored_run, selection)
    everyone = replace(selection, labelers=np.ones_like(is_person), targets=[matrix])
    judged = gather_judgments(scored_run, everyone)[matrix]
    (row, rows), target = judged.rows(), scored_run.targets[matrix]
    found = counts.matrices[matrix].found
    ratings = target.numbers(found) if isinstance(target, RatingTarget) else None

    answered = judged.classes != EMPTY
    by_people = answered & is_person[judged.labeler]
    by_people &= np.bincount(row[by_people], minlength=rows)[row] >= 2
    describer = Describer(scored_run)

    def test(model: int) -> AltTestModel:
        own = answered & (judged.labeler == model)
        models_answer = np.full(rows, _NO_ANSWER)
        models_answer[row[own]] = judged.classes[own]
        kept = by_people & (models_answer[row] != _NO_ANSWER)
        columns = (row, judged.labeler, judged.classes, models_answer[row])
        answers = _Answers._make(column[kept].astype(np.int64) for column in columns)
        lead = _lead_in_classes(answers) if ratings is None else _lead_in_ratings(answers, ratings)
        people = _against_people(answers.person, lead, epsilon, describer.labelers)
        rows_used = np.count_nonzero(np.bincount(answers.row))
        return _conclude(describer.labelers[model], people, int(rows_used), int(is_person.sum()))

    results = list(map(test, tested))
    compared = {one.id for model in results if model.people for one in (model, *model.people)}
    why_labelers = (
        f"The test takes the models asked for, and the people who have {FEWEST_ROWS} rows in "
        "common with one of them and with another person."
    )
    if filters.labeler and is_person.sum() < 2:
        why_labelers = "The labeler filter chooses the people, so select at least two of them."
    return AltTest(
        question=describer.matrices[matrix],
        epsilon=epsilon,
        people=[describer.labelers[code] for code in is_person.nonzero()[0]],
        models=results,
        warnings=reading_warnings(scored_run),
        covered=cover(
            scored_run,
            selection,
            matrices=[matrix],
            why_matrices="The alt-test takes one question at a time, and no spans.",
            labelers=compared,
            why_labelers=why_labelers,
            reviewed_items=False,
        ),
    )


def _one_question(scored_run: ScoredRun, selection: Selection) -> int:
    questions = [at for at in selection.targets if scored_run.targets[at].unit == "row"]
    if not questions:
        raise InputError(
            "The alt-test is defined for questions and not for spans, and no question is selected."
        )
    # A question with one answer goes before ratings and several answers.
    leading = [at for at in questions if at in selection.matrices] or questions
    if len(leading) > 1:
        names = quote_some(scored_run.targets[at].name for at in questions)
        raise InputError(f"The alt-test takes one question. Choose one of {names} with --question.")
    return leading[0]


def _lead_in_classes(answers: _Answers) -> Floats:
    """Count how many more of the remaining people gave the model's answer than the person's."""
    size = int(max(answers.own.max(initial=0), answers.models.max(initial=0))) + 1
    own, models = (answers.row * size + side for side in (answers.own, answers.models))
    keys, times = sum_by_key(own, int(own.max(initial=0)) + 1)

    def people_who_gave(key: Ints) -> Ints:
        at = keys.searchsorted(key).clip(max=len(keys) - 1)
        return np.where(keys[at] == key, times[at], 0)

    with_model = people_who_gave(models) - (models == own)
    return np.asarray(with_model - (people_who_gave(own) - 1), np.float64)


def _lead_in_ratings(answers: _Answers, ratings: Floats) -> Floats:
    """Compute how much nearer the model is to the others' mean, which orders the two RMSEs."""
    own, models = ratings[answers.own], ratings[answers.models]
    remaining = np.bincount(answers.row)[answers.row] - 1
    mean = (np.bincount(answers.row, own)[answers.row] - own) / remaining
    lead: Floats = np.abs(own - mean) - np.abs(models - mean)
    return lead


def _against_people(
    person: Ints, lead: Floats, epsilon: float, labelers: list[Named]
) -> list[PersonAgainstModel]:
    """Test the model against each person who has enough rows, by a one-sided t-test."""
    # This import takes most of a second, and a server loads every analysis as it starts.
    from scipy.stats import false_discovery_control

    sides = (None, lead >= -_ROUNDING, lead <= _ROUNDING)
    rows, model_wins, person_wins = (np.bincount(person, side) for side in sides)
    codes = np.flatnonzero(rows >= FEWEST_ROWS)
    rows, model_share = rows[codes], model_wins[codes] / rows[codes]
    person_share = person_wins[codes] / rows
    # A row's difference is 1 or -1 unless it is a tie, which both sides win.
    mean = person_share - model_share
    variance = (2 - person_share - model_share - mean**2).clip(0) * rows / (rows - 1)
    p_values = stdtr(rows - 1, (mean - epsilon) / np.maximum(np.sqrt(variance / rows), _ROUNDING))
    # Benjamini and Yekutieli's correction allows for the tests depending on each other.
    beaten = false_discovery_control(p_values, method="by") <= _FALSE_DISCOVERY_RATE
    columns = (codes, rows, model_share, person_share, p_values, beaten)
    return [
        PersonAgainstModel(
            **dict(labelers[code]), rows=n, model_wins=won, person_wins=lost, p_value=p, beaten=beat
        )
        for code, n, won, lost, p, beat in zip(*(one.tolist() for one in columns), strict=True)
    ]


def _conclude(
    model: Named, people: list[PersonAgainstModel], rows: int, selected_people: int
) -> AltTestModel:
    beaten = sum(person.beaten for person in people)
    winning_rate = advantage = passed = None
    if people:
        winning_rate, advantage = beaten / len(people), fmean(one.model_wins for one in people)
        passed = winning_rate >= _PASSING_RATE
        verdict = (
            f"{'passes' if passed else 'does not pass'}: it is shown to be a fair stand-in for "
            f"{beaten} of {counted(len(people), 'person', 'people')}. A pass needs at least half."
        )
    elif selected_people < 2:
        verdict = (
            "cannot be tested: that takes at least two people, and the selected labelers include "
            f"{'only one' if selected_people else 'none'}."
        )
    else:
        verdict = (
            f"cannot be tested: no person has {FEWEST_ROWS} rows that it and at least two people "
            f"answered. There are {counted(rows, 'such row')} in all."
        )
    if 0 < len(people) < ADVISED_PEOPLE:
        verdict += f" That is weak evidence, since the test is meant for {ADVISED_PEOPLE} or more."
    return AltTestModel(
        **dict(model),
        winning_rate=winning_rate,
        advantage_probability=advantage,
        passed=passed,
        verdict=f"{model.name} {verdict}",
        rows=rows,
        people=people,
    )
