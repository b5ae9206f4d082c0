"""Joining by text, ids that pair the wrong items, and ground truth in a file of its own."""

import random
from functools import partial

import pytest

import labelscore
from labelscore.errors import InputError, PredictionsError
from labelscore.models.options import Options
from labelscore.sources import source
from labelscore.sources.fetch import fetch
from labelscore.sources.opening import load_predictions, open_source
from tests.support.scoring import as_lines, score, warned, write

ITEMS = [(f"ticket {number}", "abc"[number % 3]) for number in range(12)]


def table(column, items=ITEMS, first_id=1, texts=True):
    rows = [
        (id_, text if texts else "", answer) for id_, (text, answer) in enumerate(items, first_id)
    ]
    return f"id,text,{column}\n" + "".join(f"{id_},{text},{answer}\n" for id_, text, answer in rows)


@pytest.fixture
def scored(tmp_path):
    def run(predictions, project=None, name="gold.csv", **options):
        file = write(tmp_path / name, project or table("reviewer"))
        return score(file, {"m": write(tmp_path / "m.csv", predictions)}, **options)

    return run


def read_as(result):
    return {point.code: point.undo for point in result.reading if point.code != "layout"}


def asked(run):
    with pytest.raises(InputError) as raised:
        run()
    return raised.value.message, [choice.options for choice in raised.value.choices]


def random_items(count, seed=0):
    rng = random.Random(seed)
    words = ["".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(2 * count)]
    return [(f"{words[2 * n]} {words[2 * n + 1]}", rng.choice("abc")) for n in range(count)]


def documents_of(items, first_id=1, texts=True, prefix="", key="reviewer"):
    return [
        {"id": f"{prefix}{id_}", "rows": [text] if texts else None}
        | ({key: {"answers": {"q": [answer]}}} if key else {"answers": {"q": [answer]}})
        for id_, (text, answer) in enumerate(items, first_id)
    ]


def lines_of(documents):
    return as_lines({"questions": [{"id": "q", "type": "dropdown"}], "documents": documents})


@pytest.mark.parametrize(
    "predictions",
    [
        table("m", ITEMS[::-1]),
        table("m", first_id=0),
        table("m", first_id=500),
        table("m", [ITEMS[1], ITEMS[0], *ITEMS[2:]]),
        "text,m\n" + "".join(f"{text},{answer}\n" for text, answer in ITEMS[::-1]),
    ],
    ids=["reversed", "from-0", "other-ids", "two-swapped", "no-ids"],
)
def test_texts_that_pair_off_overrule_the_ids(scored, predictions):
    result = scored(predictions)

    assert (result.scores.correct, result.scores.total, warned(result)) == (12, 12, {})
    assert read_as(result) == {"joined_by_text": {"join": "id"}}


def test_join_id_takes_the_ids_as_written_and_strict_asks(scored):
    result = scored(table("m", ITEMS[::-1]), join="id")
    _, choices = asked(lambda: scored(table("m", ITEMS[::-1]), strict=True))

    assert (result.scores.correct, warned(result)) == (4, {"text_differs": 12})
    assert choices == [{"join": "text"}, {"join": "id"}]


def test_a_shuffled_part_joins_by_text(scored):
    result = scored(table("m", ITEMS[:4:-1]))

    assert (result.scores.correct, result.scores.total) == (7, 7)


@pytest.mark.parametrize("block_bytes", [100, 1 << 20])
def test_documents_of_many_blocks_join_by_text(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(source, "BLOCK_BYTES", block_bytes)
    items = random_items(300)
    project = write(tmp_path / "p.jsonl", lines_of(documents_of(items)))
    predicted = write(tmp_path / "m.json", documents_of(items[::-1], key=None))

    assert score(project, {"m": predicted}).scores.correct == 300


def test_ids_that_go_wrong_after_the_first_blocks_ask(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 5000)
    items = random_items(400)
    project = write(tmp_path / "p.jsonl", lines_of(documents_of(items)))
    files = {"m": write(tmp_path / "m.json", documents_of(items[:350] + items[351:], key=None))}

    _, choices = asked(lambda: score(project, files))

    assert score(project, files, **choices[0]).scores.correct == 399


@pytest.mark.parametrize("texts", [True, False])
def test_right_ids_are_settled_by_the_first_block(tmp_path, monkeypatch, texts):
    monkeypatch.setattr(source, "BLOCK_BYTES", 30_000)
    items = random_items(1000)
    project = write(tmp_path / "p.jsonl", lines_of(documents_of(items)))
    predicted = load_predictions("m", documents_of(items, texts=texts, key=None), Options())

    with open_source(project, Options()) as opened:
        blocks = opened.read_blocks()
        predicted.for_project(blocks, Options())

        assert len(list(blocks)) == opened.blocks - 1 > 0
    assert not predicted.needs_project(Options(join="id"))


@pytest.mark.parametrize(
    "items",
    [random_items(12), [(f"ticket {number}", "a") for number in range(200, 212)]],
    ids=["unrelated", "one-template"],
)
def test_texts_of_other_items_ask(scored, items):
    message, choices = asked(lambda: scored(table("m", items)))

    assert "another text" in message
    assert scored(table("m", items), **choices[-1]).scores.total == 12


def test_texts_that_were_rewritten_stay_joined_by_id(scored):
    items = random_items(30)
    rewritten = [(text.replace(" ", "-") + "!?", answer) for text, answer in items]
    rewritten[3] = ("withdrawn", items[3][1])

    result = scored(table("m", rewritten), table("reviewer", items))

    assert (result.scores.correct, read_as(result)) == (30, {})
    assert warned(result) == {"text_differs": 30}


def test_a_text_that_differs_only_in_spacing_or_case_is_the_same(scored):
    items = [(text.upper().replace(" ", "  "), answer) for text, answer in ITEMS]

    assert warned(scored(table("m", items))) == {}


def test_join_by_text_ignores_the_ids(scored):
    result = scored(table("m", [*ITEMS[:1:-1], ("another", "a")]), join="text")

    assert (result.scores.correct, result.scores.total) == (10, 10)
    assert warned(result) == {"missing_predictions": 2, "unknown_predictions": 1}


def test_a_text_that_repeats_takes_its_predictions_in_turn(scored, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 10)
    documents = [
        {"id": answer, "rows": ["same"], "reviewer": {"answers": {"q": [answer]}}}
        for answer in "abc"
    ]
    project = as_lines({"questions": [{"id": "q", "type": "dropdown"}], "documents": documents})

    result = scored(table("m", [("same", "a"), ("same", "b")]), project, "p.jsonl", join="text")

    assert (result.scores.correct, result.scores.total) == (2, 3)


def test_sentences_join_by_text_where_a_document_has_several(tmp_path):
    gold = write(tmp_path / "gold.conll", "-DOCSTART- O\n\nAda B-PER\n\nIn O\nOslo B-LOC\n")
    records = [
        {"text": "In Oslo", "spans": [[3, 7, "LOC"]]},
        {"text": "Ada", "spans": [[0, 3, "PER"]]},
    ]

    result = score(gold, {"m": write(tmp_path / "m.json", records)}, join="text")

    assert (result.scores.correct, result.scores.total, warned(result)) == (2, 2, {})


def test_join_by_text_needs_a_text(scored):
    with pytest.raises(PredictionsError, match="the project has none"):
        scored(table("m"), "id,reviewer\n1,a\n", join="text")


MANY = random_items(90)


@pytest.mark.parametrize(
    ("predictions", "offset", "total"),
    [
        (table("m", MANY, first_id=0, texts=False), 1, 90),
        (table("m", MANY, first_id=2, texts=False), -1, 90),
        (table("m", MANY[20:60], first_id=20, texts=False), 1, 40),
        (table("m", MANY[20:30], first_id=22), -1, 10),
        (table("m", [*MANY, *MANY], first_id=0, texts=False), 1, 90),
    ],
    ids=["from-0", "from-2", "part-by-answers", "part-by-texts", "more-than-the-project"],
)
def test_ids_that_are_off_by_one_ask_and_the_offset_settles_it(scored, predictions, offset, total):
    message, choices = asked(lambda: scored(predictions, table("reviewer", MANY)))
    result = scored(predictions, table("reviewer", MANY), **choices[0])

    assert "off by one" in message
    assert (choices[0], choices[-1]) == ({"id_offset": offset}, {"join": "id"})
    assert (result.scores.correct, result.scores.total) == (total, total)


@pytest.mark.parametrize("answers", ["a" * 90, "a" * 45 + "b" * 45], ids=["constant", "sorted"])
def test_the_range_of_the_ids_shows_a_shift_where_the_answers_cannot(scored, answers):
    items = [("", answer) for answer in answers]

    message, _ = asked(lambda: scored(table("m", items, first_id=0), table("reviewer", items)))

    assert "off by one" in message


def test_numbers_after_a_prefix_may_be_off_by_one_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 200)
    project = write(tmp_path / "p.jsonl", lines_of(documents_of(MANY, prefix="doc-")))
    predicted = documents_of(MANY, 0, texts=False, prefix="doc-", key=None)
    files = {"m": write(tmp_path / "m.json", predicted)}

    _, choices = asked(lambda: score(project, files))

    assert score(project, files, **choices[0]).scores.correct == 90


def test_spans_show_ids_that_are_off_by_one():
    spans = [[[n % 7, n % 7 + 1 + n % 3, "A"]] for n in range(40)]
    documents = [{"id": n, "reviewer": {"spans": {"s": one}}} for n, one in enumerate(spans)]
    project = {"label_sets": [{"id": "s"}], "documents": documents}
    predicted = {"m": [{"id": n + 1, "spans": {"s": one}} for n, one in enumerate(spans[:20])]}

    _, choices = asked(lambda: labelscore.score(project, predicted))

    assert labelscore.score(project, predicted, **choices[0]).scores.correct == 20


@pytest.mark.parametrize("texts", [True, False])
def test_the_offset_spares_a_model_whose_ids_are_right(tmp_path, texts):
    files = {
        "right": write(tmp_path / "right.csv", table("right", MANY, texts=texts)),
        "off": write(tmp_path / "off.csv", table("off", MANY, first_id=0, texts=False)),
    }

    result = score(write(tmp_path / "t.csv", table("reviewer", MANY)), files, id_offset=1)

    assert (result.scores.correct, result.scores.total) == (180, 180)
    assert read_as(result) == {"shifted_ids": {}, "unshifted_ids": {"join": "id"}}


@pytest.mark.parametrize("seed", range(20))
def test_a_weak_model_on_a_part_of_the_items_is_not_asked_about(scored, seed):
    guesses = table("m", random_items(60, seed + 1), first_id=1 + seed, texts=False)

    assert scored(guesses, table("reviewer", MANY)).scores.total == 60


def test_truth_joins_by_text_or_asks_as_predictions_do(tmp_path):
    labels = write(tmp_path / "t.csv", table("m", MANY))
    shuffled = str(write(tmp_path / "a.csv", table("truth", MANY[::-1])))
    shifted = str(write(tmp_path / "b.csv", table("truth", MANY[:40], first_id=0, texts=False)))

    _, choices = asked(lambda: score(labels, truth=shifted))

    assert score(labels, truth=shuffled).scores.correct == 90
    assert score(labels, truth=shifted, **choices[0]).scores.correct == 40


def test_a_missing_last_row_is_not_off_by_one(scored):
    assert warned(scored(table("m", ITEMS[:-1], texts=False))) == {"missing_predictions": 1}


def test_an_object_gives_an_answer_for_each_id(tmp_path):
    answers = {number: answer for number, (_, answer) in enumerate(ITEMS, 1)}

    result = score(
        write(tmp_path / "t.csv", table("reviewer")), {"m": write(tmp_path / "m", answers)}
    )

    assert (result.scores.correct, result.scores.total) == (12, 12)


def test_truth_may_be_in_a_file_of_another_format(tmp_path):
    documents = [{"id": n, "labelers": {"m": {"answers": {"q": ["a"]}}}} for n in range(1, 20)]
    project = {"questions": [{"id": "q", "type": "dropdown"}], "documents": documents}
    truth = write(tmp_path / "truth.csv", table("truth"))

    result = score(write(tmp_path / "p.json", project), truth=str(truth))

    assert (result.scores.correct, result.scores.total) == (4, 12)


def test_truth_that_shares_no_id_with_the_source_is_refused(tmp_path):
    truth = write(tmp_path / "truth.csv", table("truth", first_id=100, texts=False))

    with pytest.raises(InputError, match=r"none of its ids is in .*truth\.csv"):
        score(write(tmp_path / "t.csv", table("m")), truth=str(truth))


def test_the_source_root_confines_the_truth_too(tmp_path):
    (root := tmp_path / "root").mkdir()
    write(root / "t.csv", table("m"))
    write(tmp_path / "truth.csv", table("truth"))
    opening = open_source("t.csv", Options(truth="../truth.csv"), partial(fetch, root=root))

    with pytest.raises(InputError, match="outside the source root"), opening:
        pass


def test_unnamed_layers_of_tags_are_paired_by_their_classes(tmp_path):
    truth = write(tmp_path / "g.conll", "Ada B-PER B-first\nleft O O\n\n" * 3)
    swapped = write(tmp_path / "p.conll", "Ada B-first B-PER\nleft O O\n\n" * 3)

    assert score(truth, {"m": swapped}).scores.micro_f1 == 1
