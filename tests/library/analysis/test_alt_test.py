import random

import numpy as np
import pytest
from scipy import stats

from labelscore import InputError, score_answers, score_spans

PEOPLE = ["p1", "p2", "p3", "p4"]


def noisy_answers(seed, rows=120, **slips):
    generator = random.Random(seed)
    hidden = generator.choices([1, 2, 3, 4], k=rows)

    def answers(slip):
        options = ([one, generator.randint(1, 4), None] for one in hidden)
        return [generator.choices(three, [1 - slip, slip, 0.2])[0] for three in options]

    return {name: answers(slip) for name, slip in (dict.fromkeys(PEOPLE, 0.3) | slips).items()}


def by_the_paper(answers, ratings, epsilon):
    """Each person's p-value and the model's share of wins, worked out row by row."""

    def closeness(answer, others):
        if ratings:
            return -round(np.sqrt(np.mean([(answer - other) ** 2 for other in others])), 9)
        return np.mean([answer == other for other in others])

    for person in PEOPLE:
        wins = []
        for row, model in enumerate(answers["model"]):
            others = [answers[one][row] for one in PEOPLE if one != person and answers[one][row]]
            if model and others and (own := answers[person][row]):
                lead = closeness(model, others) - closeness(own, others)
                wins.append((int(lead <= 0), int(lead >= 0)))
        differences = [own - model for own, model in wins]
        p_value = stats.ttest_1samp(differences, epsilon, alternative="less").pvalue
        yield p_value, np.mean([model for _, model in wins])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("ratings", [False, True])
def test_the_figures_are_those_of_the_papers_procedure(seed, ratings):
    answers = noisy_answers(seed, model=0.1 * seed)
    p_values, advantages = zip(*by_the_paper(answers, ratings, 0.15), strict=True)

    [found] = score_answers(None, answers, ratings=ratings).alt_test("model", epsilon=0.15).models

    beaten = stats.false_discovery_control(p_values, method="by") <= 0.05
    assert [person.p_value for person in found.people] == pytest.approx(p_values)
    assert found.winning_rate == beaten.mean()
    assert found.advantage_probability == pytest.approx(np.mean(advantages))


def test_a_careful_model_passes_and_a_careless_one_does_not():
    evaluation = score_answers(None, noisy_answers(0, rows=300, careful=0.1, careless=0.8))

    found = evaluation.alt_test(["careful", "careless"])

    assert [model.passed for model in found.models] == [True, False]
    assert [person.id for person in found.people] == PEOPLE


def test_too_few_rows_are_named_and_never_pass():
    [found] = score_answers(None, noisy_answers(0, rows=25, model=0)).alt_test("model").models

    assert (found.passed, found.winning_rate) == (None, None)
    assert "no person has 30 rows" in found.verdict


def test_two_people_are_weak_evidence():
    evaluation = score_answers(None, noisy_answers(0, model=0), labeler=["p1", "p2"])

    assert "weak evidence" in evaluation.alt_test("model").models[0].verdict


def test_spans_are_refused():
    with pytest.raises(InputError, match="for questions"):
        score_spans(None, None, {"m": [[]], "a": [[]]}).alt_test("m")


def test_another_model_is_not_among_the_people():
    evaluation = score_answers(None, noisy_answers(0, llm=0.1, **{"gpt-4o": 0.1}))

    assert "gpt-4o" not in [person.id for person in evaluation.alt_test("llm").people]
