"""Can a model replace the people? The alt-test of Calderon, Reichart and Dror (ACL 2025).

Each person is left out in turn. On that person's rows, both they and the model are scored against
the remaining people, and a t-test asks whether the person's lead is under epsilon.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from labelscore.analysis.agreement.judgments import gather_judgments
from labelscore.analysis.agreement.warnings import reading_warnings
from labelscore.analysis.describer import Describer
from labelscore.errors import InputError, quote_some
from labelscore.labels.arrays import Floats, Ints, Mask, sum_by_key
from labelscore.labels.block import EMPTY
from labelscore.models.agreement import AltTest, AltTestModel, PersonAgainstModel
from labelscore.models.results import Filters, Named
from labelscore.report.wording import counted
from labelscore.scoring.kinds.ratings import RatingAxis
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
    """Test each model against the selected labelers who are not known to be models."""
    counts, names = scored_run.counts, scored_run.selector.labelers
    known = [names.require(id_) for id_ in sorted(scored_run.models)]
    tested = list(dict.fromkeys(map(names.require, models))) or known
    if not tested:
        raise InputError("Name the model among the labelers, with --model.")
    selection = scored_run.selector.select(filters)
    is_person = selection.labelers.copy()
    is_person[[*known, *tested]] = False
    matrix = _one_question(scored_run, selection)
    everyone = replace(selection, labelers=np.ones_like(is_person), axes=[matrix])
    judged = gather_judgments(scored_run, everyone)[matrix]
    (row, rows), axis = judged.rows(), scored_run.axes[matrix]
    found = counts.matrices[matrix].found
    ratings = axis.numbers(found) if isinstance(axis, RatingAxis) else None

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
        return _conclude(describer.labelers[model], people, int(rows_used))

    people = [describer.labelers[code] for code in is_person.nonzero()[0]]
    return AltTest(
        question=describer.matrices[matrix],
        epsilon=epsilon,
        people=people,
        models=list(map(test, tested)),
        warnings=reading_warnings(scored_run),
    )


def _one_question(scored_run: ScoredRun, selection: Selection) -> int:
    questions = [at for at in selection.axes if scored_run.axes[at].unit == "row"]
    if not questions:
        raise InputError(
            "The alt-test is defined for questions and not for spans, and no question is selected."
        )
    # A question with one answer goes before ratings and several answers.
    leading = [at for at in questions if at in selection.matrices] or questions
    if len(leading) > 1:
        names = quote_some(scored_run.axes[at].name for at in questions)
        raise InputError(f"The alt-test takes one question. Choose one of {names} with --question.")
    return leading[0]


def _lead_in_classes(answers: _Answers) -> Floats:
    """How many more of the remaining people gave the model's answer than gave the person's."""
    size = int(max(answers.own.max(initial=0), answers.models.max(initial=0))) + 1
    own, models = (answers.row * size + side for side in (answers.own, answers.models))
    keys, times = sum_by_key(own, int(own.max(initial=0)) + 1)

    def people_who_gave(key: Ints) -> Ints:
        at = keys.searchsorted(key).clip(max=len(keys) - 1)
        return np.where(keys[at] == key, times[at], 0)

    with_model = people_who_gave(models) - (models == own)
    return np.asarray(with_model - (people_who_gave(own) - 1), np.float64)


def _lead_in_ratings(answers: _Answers, ratings: Floats) -> Floats:
    """How much nearer the model is to the remaining people's mean, which orders their RMSEs."""
    own, models = ratings[answers.own], ratings[answers.models]
    remaining = np.bincount(answers.row)[answers.row] - 1
    mean = (np.bincount(answers.row, own)[answers.row] - own) / remaining
    lead: Floats = np.abs(own - mean) - np.abs(models - mean)
    return lead


def _against_people(
    person: Ints, lead: Floats, epsilon: float, labelers: list[Named]
) -> list[PersonAgainstModel]:
    sides = (None, lead >= -_ROUNDING, lead <= _ROUNDING)
    rows, model_wins, person_wins = (np.bincount(person, side) for side in sides)
    codes = np.flatnonzero(rows >= FEWEST_ROWS)
    rows, model_share = rows[codes], model_wins[codes] / rows[codes]
    person_share = person_wins[codes] / rows
    # A row's difference is 1 or -1 unless it is a tie, which both sides win.
    mean = person_share - model_share
    variance = (2 - person_share - model_share - mean**2).clip(0) * rows / (rows - 1)
    p_values = stdtr(rows - 1, (mean - epsilon) / np.maximum(np.sqrt(variance / rows), _ROUNDING))
    columns = (codes, rows, model_share, person_share, p_values, _discoveries(p_values))
    return [
        PersonAgainstModel(
            **dict(labelers[code]), rows=n, model_wins=won, person_wins=lost, p_value=p, beaten=beat
        )
        for code, n, won, lost, p, beat in zip(*(one.tolist() for one in columns), strict=True)
    ]


def _discoveries(p_values: Floats) -> Mask:
    """Which tests pass by Benjamini and Yekutieli's rule, which allows for their dependence."""
    ranks = np.arange(1, len(p_values) + 1)
    ordered = np.sort(p_values)
    passing = ordered[ordered * len(ranks) * (1 / ranks).sum() <= _FALSE_DISCOVERY_RATE * ranks]
    return np.asarray(p_values <= passing.max(initial=-1))


def _conclude(model: Named, people: list[PersonAgainstModel], rows: int) -> AltTestModel:
    if not people:
        verdict = (
            f"{model.name} cannot be tested: no person has {FEWEST_ROWS} rows that it and at least "
            f"two people answered. There are {counted(rows, 'such row')} in all."
        )
        return AltTestModel(
            **dict(model),
            winning_rate=None,
            advantage_probability=None,
            passed=False,
            verdict=verdict,
            rows=rows,
            people=[],
        )
    beaten = sum(person.beaten for person in people)
    passed = beaten / len(people) >= _PASSING_RATE
    verdict = (
        f"{model.name} {'passes' if passed else 'does not pass'}: it is shown to be a fair "
        f"stand-in for {beaten} of {counted(len(people), 'person', 'people')}. A pass needs at "
        "least half."
    )
    if len(people) < ADVISED_PEOPLE:
        verdict += f" That is weak evidence, since the test is meant for {ADVISED_PEOPLE} or more."
    return AltTestModel(
        **dict(model),
        winning_rate=beaten / len(people),
        advantage_probability=sum(person.model_wins for person in people) / len(people),
        passed=passed,
        verdict=verdict,
        rows=rows,
        people=people,
    )
