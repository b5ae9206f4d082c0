"""What one event was told, or could not check, never makes a later score wrong."""

import random

import pytest

TRUTH = random.Random(1).choices(["spam", "ham"], k=60)
TEXTS = [f"Mail number {number} of the day" for number in range(60)]
IDS = range(1, 61)


def table(desk, name, order=range(60), **columns):
    rows = list(zip(*columns.values(), strict=True))
    lines = [columns, *(rows[at] for at in order)]
    text = "".join(",".join(map(str, line)) + "\n" for line in lines)
    (desk.settings.source_root / name).write_text(text)
    return name


def coded(first):
    return ["LABEL_0" if answer == first else "LABEL_1" for answer in TRUTH]


def answer(desk, job_id):
    desk.drain()
    assert desk.job(job_id).choices
    desk.store.admin.retry(job_id, 1)
    desk.drain()


@pytest.fixture
def source(desk):
    return table(desk, "p.csv", id=IDS, text=TEXTS, reviewer=TRUTH, ann=TRUTH)


def test_a_chosen_map_is_not_put_on_a_later_model(desk, source):
    first = table(desk, "a.csv", id=IDS, prediction=coded("spam"))
    answer(desk, desk.complete(source, {"first": first}))

    answer(desk, desk.agent("second", table(desk, "b.csv", id=IDS, prediction=coded("ham"))))

    assert desk.right() == {"ann": 60, "first": 60, "second": 60}


def test_a_second_completion_asks_about_the_predictions_of_the_first(desk, source):
    from_zero = table(desk, "a.csv", id=range(60), prediction=TRUTH)
    answer(desk, desk.complete(source, {"model": from_zero}))

    answer(desk, desk.complete(source))

    assert desk.right() == {"ann": 60, "model": 60}


@pytest.mark.parametrize("ids", [{}, {"id": IDS}], ids=["in order", "numbered afresh"])
@pytest.mark.parametrize("agent_is_first", [False, True])
def test_without_text_shuffled_predictions_are_asked_about(desk, source, ids, agent_is_first):
    desk.configure(store_text=False)
    order = random.Random(2).sample(range(60), 60)
    shuffled = {"text": [TEXTS[at] for at in order], "prediction": [TRUTH[at] for at in order]}
    if not agent_is_first:
        desk.complete(source)
    desk.agent("right", table(desk, "a.csv", **ids, text=TEXTS, prediction=TRUTH))
    job_id = desk.agent("shuffled", table(desk, "b.csv", **ids, **shuffled))
    desk.drain()
    if agent_is_first:
        desk.complete(source)
        desk.drain()

    assert desk.right() == {"ann": 60, "right": 60}
    assert "better than chance" in desk.job(job_id).error

    answer(desk, job_id)
    as_they_stand = sum(TRUTH[at] == truth for at, truth in zip(order, TRUTH, strict=True))
    assert desk.right() == {"ann": 60, "right": 60, "shuffled": as_they_stand}
