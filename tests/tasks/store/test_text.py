import pytest
import zstandard

from labelscore.models.results import Filters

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
