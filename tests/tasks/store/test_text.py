import re

import pytest
import zstandard

from labelscore import Evaluation
from labelscore.errors import quote
from labelscore.labels.warnings import Advice, WarningKind, Warnings
from labelscore.models.results import Filters
from tasks.store import tables
from tasks.store.text_ids import kept_id
from tasks.store.text_quotes import without_quotes

ZSTANDARD = zstandard.FRAME_HEADER
TEXT = "Secret Ada  left Oslo"
SOURCE = {
    "label_sets": [{"id": "ner"}],
    "documents": [
        {
            "id": "d1",
            "text": TEXT,
            "rows": ["Secret row"],
            "reviewer": {"spans": {"ner": [[7, 10, "PER"], [17, 21, "LOC"]]}},
            "labelers": {"ann": {"spans": {"ner": [[6, 12, "PER"]]}}},
        }
    ],
}
LATER = {"documents": [{"id": "d1", "text": TEXT, "spans": {"ner": [[16, 21, "LOC"]]}}]}


@pytest.mark.parametrize("trim", [True, False])
def test_without_text_the_scores_are_the_same_and_the_items_agree_with_them(desk, trim):
    results = {}
    for store_text in (True, False):
        desk.configure(store_text=store_text)
        desk.complete(SOURCE, options={"trim": trim})
        desk.agent("model", LATER)
        desk.drain()
        scored_run = desk.store.runs.load("p")
        results[store_text] = scored_run.result().model_dump(exclude={"run"})

        [found] = scored_run.pairs(scored_run.selector.select(Filters()))
        assert (found.pairs.truth == found.pairs.predicted).sum() == (2 if trim else 0)
        assert found.block.contents[0].text == (TEXT if store_text else None)
        stored = desk.sql("SELECT labels FROM blocks UNION ALL SELECT labels FROM predictions")
        kept = [b"Secret" in zstandard.decompress(bytes(data)[1:]) for (data,) in stored]
        assert kept == [store_text] * 2
        desk.store.upkeep.delete_project("p")

    assert results[True] == results[False]
    assert results[False]["scores"]["correct"] == (2 if trim else 0)


def stored_bytes(desk):
    """Everything in the database, unpacked."""
    found = []
    for table in tables.metadata.tables:
        for row in desk.sql(f"SELECT * FROM {table}"):
            for value in row:
                data = value if isinstance(value, bytes) else str(value).encode()
                found.append(zstandard.decompress(data[1:]) if data[1:5] == ZSTANDARD else data)
    return b"".join(found)


@pytest.mark.parametrize("store_text", [True, False])
def test_without_text_none_gets_in_as_metadata_a_free_answer_or_a_quote(desk, store_text):
    desk.configure(store_text=store_text)
    document = SOURCE["documents"][0] | {"meta": {"a": "Hush1"}, "row_meta": {"b": ["Hush2"]}}
    document["reviewer"] = document["reviewer"] | {"answers": {"why": ["Hush3"]}}
    source = SOURCE | {"questions": [{"id": "why", "type": "text"}], "documents": [document]}
    quotes = [{"text": "Oslo", "label": "LOC"}, {"text": "Hush4", "label": "PER"}]
    desk.complete(source, {"llm": {"documents": [{"id": "d1", "spans": {"ner": quotes}}]}})
    (desk.root / "t.csv").write_text("id,text,city,gold,ann\n1,Hush5,Hush6,a,a\n2,x,Hush7,b,a\n")
    desk.complete("t.csv", project_id="table", options={"reviewer": "gold"})
    desk.agent("later", LATER, options={"trim": True})

    assert {result.state for result in desk.drain()} == {"done"}

    assert desk.right() == {"ann": 1, "llm": 1, "later": 1}
    found = set(re.findall(rb"hush\d|secret", stored_bytes(desk).lower()))
    assert len(found) >= 7 if store_text else found == set()


def test_without_text_short_repeated_metadata_still_gives_slices(desk):
    desk.configure(store_text=False)
    languages = ["de"] * 6 + ["Hush1", ""] + ["en"] * 5
    rows = [
        f"{n},{language},Hush{n},Hush this is a sentence,a,{'b' if language == 'de' else 'a'}"
        for n, language in enumerate(languages)
    ]
    (desk.root / "t.csv").write_text("\n".join(["id,lang,who,canned,reviewer,ann", *rows]))
    desk.complete("t.csv")
    desk.drain()

    slices = desk.store.runs.load("p").result(by=["lang"]).by_slice
    found = {each.value: (each.scores.correct, each.scores.total) for each in slices}
    assert found == {"de": (0, 6), "en": (5, 5), "(rare)": (1, 1), None: (1, 1)}
    assert b"hush" not in stored_bytes(desk).lower()


SENTENCES = ["Hush, it came late", "Hush again", "Hush 这个很好", "We say hush to number 4"]


def write_table(desk, name, key, **columns):
    lines = [",".join([key, *columns])]
    for sentence, *cells in zip(SENTENCES, *columns.values(), strict=True):
        lines.append(",".join([f'"{sentence}"', *cells]))
    (desk.root / name).write_text("\n".join(lines))
    return name


def right_in_items(desk):
    """How many answers are right when the stored labels are joined again."""
    scored_run = desk.store.runs.load("p")
    found = scored_run.pairs(scored_run.selector.select(Filters()))
    return sum(int((each.pairs.truth == each.pairs.predicted).sum()) for each in found)


@pytest.mark.parametrize("key", ["document", "id"])
def test_without_text_ids_that_are_text_are_not_kept_and_predictions_still_join(desk, key):
    desk.configure(store_text=False)
    source = write_table(desk, "t.csv", key, reviewer="aabb", ann="aaba")
    desk.agent("early", write_table(desk, "1.csv", key, label="abaa"))
    desk.complete(source, {"along": write_table(desk, "2.csv", key, label="aaaa")})
    desk.agent("late", write_table(desk, "3.csv", key, label="aabb"))
    desk.drain()

    assert desk.right() == {"ann": 3, "early": 1, "along": 2, "late": 4}
    assert right_in_items(desk) == 10
    assert b"hush" not in stored_bytes(desk).lower()


@pytest.mark.parametrize("source_has_text", [True, False])
def test_labels_that_were_stored_with_and_without_text_join_each_other(desk, source_has_text):
    desk.configure(store_text=not source_has_text)
    desk.agent("model", write_table(desk, "1.csv", "document", label="aaaa"))
    desk.drain()
    desk.configure(store_text=source_has_text)
    desk.complete(write_table(desk, "t.csv", "document", reviewer="aabb", ann="aaba"))
    desk.drain()

    assert (desk.right(), right_in_items(desk)) == ({"ann": 3, "model": 2}, 5)


def test_without_text_a_document_of_many_rows_keeps_its_short_name(desk):
    desk.configure(store_text=False)
    rows = ["North region,a,a"] * 5 + ["Hush now,b,a"]
    (desk.root / "t.csv").write_text("\n".join(["document,reviewer,ann", *rows]))
    desk.complete("t.csv")
    desk.drain()

    result = desk.store.runs.load("p").result(Filters(document=["North region"]))
    assert (result.scores.total, b"Hush" in stored_bytes(desk)) == (5, False)


@pytest.mark.parametrize(
    "id_", ["17", "", "d-1/x", "Batch 2", "My first interview.txt", "https://example.org/" * 9]
)
def test_an_ordinary_id_is_kept(id_):
    assert kept_id(id_) == id_


@pytest.mark.parametrize(
    "text",
    [
        "Hush it's late",
        "Hush\tnow \x01 then",
        "Hush now " * 30,
        'Hush "it\'s" ' + "now " * 30,
        "很好很好",
    ],
)
def test_a_warning_quotes_names_but_no_text(desk, text):
    document = SOURCE["documents"][0] | {"text": f"{TEXT} {text}"}
    desk.complete(SOURCE | {"documents": [document]})
    desk.drain()
    block = desk.store.runs.load("p").load_block(0)
    warnings = Warnings()
    sentence = f"The model's column 'first try' has {quote(text)}."
    warnings.note(sentence)
    warnings.add(WarningKind("w", "{examples}"), examples=[text, "row 7"], advice=Advice(sentence))

    kept = without_quotes(warnings, block)

    for said in (kept.notes[0], kept.for_result()[0].message):
        assert ("'first try'" in said, text[:4] in said) == (True, False)
    assert "row 7" in kept.for_result()[0].message


def test_without_text_the_final_labels_have_none(desk):
    desk.configure(store_text=False)
    desk.complete(SOURCE)
    desk.drain()

    [label] = Evaluation(desk.store.runs.load("p")).export().items

    assert label.text is None
    assert [(span.start, span.label, span.text) for span in label.answer] == [
        (7, "PER", None),
        (17, "LOC", None),
    ]
