"""Whatever is done to an export, the outcome is a result or an InputError."""

import copy
import random
from collections import Counter

import pytest

from labelscore.errors import InputError
from tests.support.datasaur_exports import (
    LABELER,
    TONE,
    ada,
    by_line,
    export,
    oslo,
    question,
    schema_file,
    with_answers,
    with_spans,
    write_zip,
)
from tests.support.scoring import score, write

ROUNDS = 300
STRANGE = [
    *(None, True, 0, -1, 1, 2**31 - 1, 10**30, 1.5, "", " ", "0", "\0", "\ud800", "😀", "CONFLICT"),
    *([], [None], [[]], ["a", "b"], {}, {"": None}, {"Q0": {}}, {"path": "x"}),
]
AREA = question(1, "HIERARCHICAL_DROPDOWN", [("1", "Billing"), ("1.1", "Other", "1")])
ENTRIES = [
    {"line": 0, "answers": {"Q1": "1.1"}, "metadata": [{"path": "Q1", "labeledBy": "AUTO"}]},
    *by_line("calm", "angry"),
]
DATA = (
    with_spans([ada(), oslo(by="AUTO")])
    | with_answers(ENTRIES, [TONE, AREA], kinds=["TOKEN_BASED", "ROW_BASED"])
    | {"documentQuestions": [question(0, "CHECKBOX")], "documentAnswerSet": {"0": True}}
)


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def mutated(value, chance):
    value = copy.deepcopy(value)
    for _ in range(chance.randint(1, 3)):
        holder, key = chance.choice(list(places(value)))
        if chance.random() < 0.3:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(chance.choice(STRANGE))
    return value


def outcome(path, predictions=None):
    try:
        score(path, predictions).model_dump_json()
    except InputError as error:
        str(error).encode()
        return "refused"
    return "scored"


@pytest.mark.parametrize("side", ["reviewer", "labeler", "predictions"])
def test_changed_values_give_a_result_or_a_clear_error(tmp_path, side):
    chance, outcomes = random.Random(side), Counter()
    for _ in range(ROUNDS):
        data = dict.fromkeys(["reviewer", "labeler", "predictions"], DATA)
        data[side] = mutated(DATA, chance)
        path = write_zip(tmp_path / "e.zip", export(data["reviewer"], {LABELER: data["labeler"]}))
        predicted = write(tmp_path / "m.json", schema_file(data["predictions"]))
        outcomes[outcome(path, {"model": predicted})] += 1

    assert min(outcomes["scored"], outcomes["refused"]) > ROUNDS / 10


def test_changed_bytes_of_a_zip_give_a_result_or_a_clear_error(tmp_path):
    chance, outcomes = random.Random(0), Counter()
    whole = write_zip(tmp_path / "e.zip", export(DATA, {LABELER: DATA})).read_bytes()
    for _ in range(ROUNDS):
        spoiled = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            # Mostly in the list of members, at the end.
            at = -1 - chance.randrange(chance.choice([450, 450, len(whole)]))
            spoiled[at] = chance.choice([0, 255, chance.randrange(256)])
        outcomes[outcome(write(tmp_path / "e.zip", bytes(spoiled)))] += 1

    assert min(outcomes["scored"], outcomes["refused"]) > ROUNDS / 10
