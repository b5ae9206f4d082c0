"""Tables that look like one layout and are another, or that have more than their answers."""

import random

import pandas as pd
import pytest

import labelscore
from labelscore.errors import InputError
from tests.support.scoring import score
from tests.support.tables import as_workbook

ROWS = 60
CHANCE = random.Random(0)
CLASSES = ["billing", "returns", "shipping"]
TRUTH = CHANCE.choices(CLASSES, k=ROWS)
FLAGS = CHANCE.choices([0, 1], k=ROWS)
IDS = {"id": list(range(ROWS))}


def mostly(answers, every, start=0):
    """The same answers, but with every so many wrong."""
    classes = sorted(set(answers))
    wrong = dict(zip(classes, classes[1:] + classes[:1], strict=True))
    return [wrong[one] if row % every == start else one for row, one in enumerate(answers)]


def any_of(values):
    return random.Random(str(values)).choices(values, k=ROWS)


def counts(result):
    return {one.id: (one.scores.correct, one.scores.total) for one in result.by_labeler}


def rows(columns):
    return [list(columns), *zip(*columns.values(), strict=True)]


@pytest.fixture
def files(tmp_path):
    def save(**tables):
        for name, columns in tables.items():
            pd.DataFrame(columns).to_csv(tmp_path / f"{name}.csv", index=False)
        return tmp_path

    return save


@pytest.mark.parametrize(
    ("gold", "ann"),
    [
        ({}, {"label": TRUTH, "prediction": mostly(TRUTH, 5)}),
        ({"source": any_of(["web", "mail"])}, {"prediction": mostly(TRUTH, 5)}),
        ({"Name": "gold"}, {"label": mostly(TRUTH, 5), "Name": "ann"}),
        ({"feedback": any_of(["", "Good"])}, {"label": mostly(TRUTH, 5), "feedback": "Fine"}),
    ],
    ids=["copy of the truth", "metadata", "name", "remarks"],
)
def test_a_labelers_file_may_have_more_than_its_answers(files, gold, ann):
    folder = files(gold=IDS | {"label": TRUTH} | gold, ann=IDS | ann)

    assert counts(score(folder)) == {"ann": (48, 60)}


def test_a_copy_of_the_truth_beside_answers_of_an_unknown_name_is_asked_about(files):
    answers = {"label": TRUTH, "output": mostly(TRUTH, 5)}
    folder = files(gold=IDS | {"label": TRUTH}, ann=IDS | answers)

    with pytest.raises(InputError, match="only some have 'output'"):
        score(folder)
    assert counts(score(folder, answer_column="output")) == {"ann": (48, 60)}


def test_a_column_in_which_labelers_agree_only_by_chance_is_asked_about(files):
    folder = files(
        gold=IDS | {"label": TRUTH, "certainty": ["high", "low"] * 30},
        ann=IDS | {"label": mostly(TRUTH, 5), "certainty": ["high", "high", "low", "low"] * 15},
    )

    with pytest.raises(InputError, match="questions: 'certainty'") as asked:
        score(folder)
    answered = [counts(score(folder, **choice.options)) for choice in asked.value.choices]
    assert answered == [{"ann": (78, 120)}, {"ann": (48, 60)}]


def test_a_feature_that_both_files_have_is_no_question(files):
    shared = IDS | {"is_mobile": any_of([0, 1])}
    folder = files(gold=shared | {"spam": FLAGS}, ann=shared | {"spam": mostly(FLAGS, 5)})

    assert counts(score(folder)) == {"ann": (48, 60)}
    assert counts(score(folder / "gold.csv", {"m": folder / "ann.csv"})) == {"m": (48, 60)}


def test_a_question_may_be_named_like_a_fact(files):
    names = ["relevant", "factually_correct", "on_time"]
    folder = files(
        gold=IDS | dict.fromkeys(names, FLAGS), ann=IDS | dict.fromkeys(names, mostly(FLAGS, 5))
    )

    assert counts(score(folder)) == {"ann": (144, 180)}


def test_files_in_another_order_are_matched_by_a_column_that_names_their_items(files):
    images = {"filename": [f"{row}.jpg" for row in range(ROWS)]}
    ann = pd.DataFrame({"label": mostly(TRUTH, 5)} | images).iloc[::-1]

    assert counts(score(files(gold={"label": TRUTH} | images, ann=ann))) == {"ann": (48, 60)}


def test_two_projects_of_a_tool_are_matched_by_their_texts(files):
    def export(first, answers):
        ids = range(first, first + ROWS)
        texts = [f"Text number {row}" for row in range(ROWS)]
        return {
            "annotation_id": ids,
            "annotator": first,
            "id": ids,
            "topic": answers,
            "text": texts,
        }

    folder = files(gold=export(1, TRUTH), ann=export(501, mostly(TRUTH, 5)))

    assert counts(score(folder)) == {"ann": (48, 60)}


def test_batches_that_count_their_ids_from_the_start_are_no_labelers(files):
    weeks = {"first": TRUTH, "second": TRUTH[::-1]}
    folder = files(**{n: IDS | {"kim": own, "lee": mostly(own, 5)} for n, own in weeks.items()})

    with pytest.raises(InputError, match="belong together"):
        score(folder, majority=True)
    assert counts(score(folder, reviewer="kim")) == {"lee": (96, 120)}


def test_a_summary_or_instructions_are_left_out_and_an_excerpt_is_asked_about(tmp_path):
    data = rows(IDS | {"kim": TRUTH, "lee": mostly(TRUTH, 5)})
    summary = [["class", "kim", "lee"], ["billing", 20, 21], ["returns", 22, 23]]
    disputed = [row for row in data if row[1] != row[2]]
    with_summary = as_workbook(tmp_path / "a.xlsx", Data=data, Summary=summary)
    with_excerpt = as_workbook(tmp_path / "b.xlsx", Data=data, Disputed=disputed)

    assert counts(score(with_summary, majority=True)) == {"kim": (48, 48), "lee": (48, 48)}
    with pytest.raises(InputError, match="belong together"):
        score(with_excerpt, majority=True)


@pytest.mark.parametrize(
    ("reviewer", "others"),
    [
        ("kim", ["kim_revised", "lee", "lee_revised"]),
        ("human_label", ["human_label_v2", "gpt4_label", "gpt4_label_v2"]),
    ],
)
def test_versions_of_labelers_are_no_questions(reviewer, others):
    table = {reviewer: TRUTH} | {name: mostly(TRUTH, 5, n) for n, name in enumerate(others)}

    result = labelscore.score(table, reviewer=reviewer).result

    assert counts(result) == dict.fromkeys(others, (48, 60))


@pytest.mark.parametrize(
    "names",
    [
        ["Topic (1)", "Spam (1)", "Topic (2)", "Spam (2)"],
        ["1 Topic", "1 Spam", "2 topic", "2 spam"],
        ["topic1", "spam1", "topic2", "spam2"],
    ],
)
def test_the_halves_of_a_name_may_be_written_in_other_ways(names):
    table = dict(zip(names, [TRUTH, FLAGS, mostly(TRUTH, 5), mostly(FLAGS, 5)], strict=True))

    assert counts(labelscore.score(table, reviewer="1").result) == {"2": (96, 120)}


def test_a_row_for_each_rater_is_known_by_its_name_in_a_table_of_any_shape():
    answers = [["lead", *TRUTH[:10]], *([f"R{n}", *mostly(TRUTH, 5)[:10]] for n in range(12))]
    frame = pd.DataFrame(answers, columns=["Rater", *(f"item{n}" for n in range(10))])

    assert set(counts(labelscore.score(frame, reviewer="lead").result).values()) == {(8, 10)}


def test_a_column_of_authors_does_not_make_each_row_a_labeler():
    people = {name: mostly(TRUTH, 5, start) for start, name in enumerate(["kim", "lee", "max"])}
    table = {"user": [f"author {n}" for n in range(ROWS)], "lang": ["de"] * ROWS, "ada": TRUTH}

    assert list(counts(labelscore.score(table | people, majority=True).result)) == [
        "ada",
        *people,
    ]


@pytest.mark.parametrize("name", ["ann", "human", "model"])
def test_a_few_rows_of_one_labeler_are_no_lines_of_several(name):
    table = {"gold": ["yes", "no", "yes"], name: ["yes", "no", "no"]}

    assert counts(labelscore.score(table).result) == {name: (2, 3)}
