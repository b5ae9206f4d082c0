"""A file for each labeler, in formats that are not tables, gives what one table of them gives."""

import json
import random

import pytest

import labelscore
from labelscore.errors import InputError
from tests.support.scoring import decided, score, write

CLASSES = ["warm", "cold", "flat"]
# The first file lacks items that the others share.
GIVEN = {"ann": range(60), "bo": range(90), "cy": range(30, 90)}


def generate():
    chance = random.Random(0)
    truth = chance.choices(CLASSES, k=90)
    return {
        name: {at: truth[at] if chance.random() < 0.8 else chance.choice(CLASSES) for at in items}
        for name, items in GIVEN.items()
    }


ANSWERS = generate()


def text(item):
    return f"This is message number {item}"


def as_table(answers):
    return "id,text,tone\n" + "".join(f"{at},{text(at)},{one}\n" for at, one in answers.items())


def as_prodigy(answers):
    lines = (
        {"text": text(at), "_input_hash": at, "accept": [one], "answer": "accept"}
        for at, one in answers.items()
    )
    return "".join(json.dumps(line) + "\n" for line in lines)


def as_native(answers):
    documents = [
        {"id": f"d{at}", "rows": [text(at)], "reviewer": {"answers": {"tone": [one]}}}
        for at, one in answers.items()
    ]
    return {"questions": [{"id": "tone", "type": "dropdown"}], "documents": documents}


def choice(name, *answers):
    return {"from_name": name, "to_name": "text", "type": "choices", "value": {"choices": answers}}


def task(id_, words, *result, person=1, **data):
    annotation = {"completed_by": person, "result": result}
    return {"id": id_, "data": {"text": words, **data}, "annotations": [annotation]}


def as_label_studio(answers):
    return [task(at, text(at), choice("tone", one)) for at, one in answers.items()]


def as_label_studio_of_their_own(answers):
    """Every installation counts its tasks from 1, and calls its first user 1."""
    return [one | {"id": place} for place, one in enumerate(as_label_studio(answers), 1)]


def folder_of(path, ending, **files):
    path.mkdir(exist_ok=True)
    for name, content in files.items():
        write(path / f"{name}.{ending}", content)
    return path


def alpha(source):
    return labelscore.score(source, agreement=True).agreement().result.questions[0].alpha


def counts(result):
    return {one.id: (one.scores.correct, one.scores.total) for one in result.by_labeler}


@pytest.fixture(
    params=[
        (as_prodigy, "jsonl"),
        (as_native, "json"),
        (as_label_studio, "json"),
        (as_label_studio_of_their_own, "json"),
    ],
    ids=lambda param: param[0].__name__,
)
def exports(request, tmp_path):
    export, ending = request.param
    return folder_of(tmp_path / "round", ending, **{n: export(own) for n, own in ANSWERS.items()})


@pytest.fixture
def tables(tmp_path):
    return folder_of(tmp_path / "csv", "csv", **{n: as_table(own) for n, own in ANSWERS.items()})


def test_each_export_is_scored_against_the_reviewers_on_the_items_that_they_share(exports):
    result = score(exports, reviewer="ann")

    shared = {name: ANSWERS[name].keys() & GIVEN["ann"] for name in ("bo", "cy")}
    assert counts(result) == {
        name: (sum(ANSWERS[name][at] == ANSWERS["ann"][at] for at in items), len(items))
        for name, items in shared.items()
    }
    assert not any(one.is_model for one in result.by_labeler)
    assert result.project.id == "round"


def test_agreement_and_the_vote_count_the_items_that_the_first_export_lacks(exports, tables):
    assert alpha(exports) == pytest.approx(alpha(tables))
    assert counts(score(exports, majority=True)) == counts(score(tables, majority=True))


def test_tasks_with_one_id_and_two_texts_are_paired_by_their_texts(tmp_path):
    files = {name: as_label_studio_of_their_own(own) for name, own in ANSWERS.items()}
    folder = folder_of(tmp_path, "json", **files)

    assert "'cy'" in decided(score(folder, reviewer="ann"))["joined_by_text"].message
    assert counts(score(folder, reviewer="ann", join="id"))["cy"][1] == 60


def test_tasks_that_share_a_text_and_differ_in_another_field_are_not_paired(tmp_path):
    lead = [task(1, "A long premise", choice("nli", "yes"), claim="a")]
    lead += [task(2, "Another premise", choice("nli", "no"), claim="b")]
    ann = [task(8, "A long premise", choice("nli", "no"), claim="c")]
    ann += [task(9, "Another premise", choice("nli", "no"), claim="b")]

    result = score(folder_of(tmp_path, "json", lead=lead, ann=ann), reviewer="lead")

    assert counts(result) == {"ann": (1, 1)}


def test_a_question_that_only_later_exports_have_is_scored_and_not_held_against_the_first(tmp_path):
    both = [task(1, "Hello", choice("tone", "warm"), choice("topics", "a", "b"))]
    fewer = [task(1, "Hello", choice("tone", "warm"), choice("topics", "a"))]
    ann = [task(1, "Hello", choice("tone", "cold"))]

    result = score(folder_of(tmp_path, "json", ann=ann, bo=fewer, lead=both), reviewer="lead")

    assert counts(result) == {"ann": (0, 1), "bo": (1, 1)}
    [topics] = result.multi_answer
    assert (topics.scores.total, topics.scores.jaccard) == (1, 0.5)


def test_spans_of_exports_meet(tmp_path):
    def marked(*ends):
        values = ({"start": start, "end": end, "labels": ["PER"]} for start, end in ends)
        regions = ({"from_name": "who", "type": "labels", "value": one} for one in values)
        return [task(1, "Ann met Bo today", *regions)]

    folder = folder_of(tmp_path, "json", ann=marked((0, 3)), gold=marked((0, 3), (8, 10)))

    scores = score(folder).scores
    assert (scores.micro_precision, scores.micro_recall) == (1, 0.5)


def test_an_export_of_several_people_is_refused_among_others(tmp_path):
    first, second = (task(1, "Hello", choice("tone", "warm"), person=one) for one in (1, 2))
    team = first | {"annotations": first["annotations"] + second["annotations"]}
    folder = folder_of(tmp_path, "json", team=[team], lead=[first])

    with pytest.raises(InputError, match=r"team\.json: it holds several people's labels"):
        score(folder, reviewer="lead")


def test_with_no_reviewer_items_that_the_first_file_lacks_are_never_dropped(tmp_path):
    first = write(tmp_path / "ann.csv", as_table(ANSWERS["ann"]))
    second = write(tmp_path / "bo.json", as_label_studio(ANSWERS["bo"]))

    with pytest.raises(InputError, match="Give the fullest one first"):
        alpha([first, second])
