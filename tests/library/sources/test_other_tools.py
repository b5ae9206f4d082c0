import json

import pytest

from labelscore.errors import InputError
from tests.support.scoring import score, write

LM_EVAL = "".join(
    json.dumps({"doc_id": at, "target": "ab"[at % 2], "resps": [["x"]], "reply": "a", "acc": 1.0})
    + "\n"
    for at in range(4)
)
BOX = {"from_name": "box", "to_name": "image", "type": "rectanglelabels", "value": {"x": 1}}
BOXES = [{"id": 1, "data": {"image": "a.png"}, "annotations": [{"result": [BOX]}]}]
COCO = {"images": [{"id": 1}], "annotations": [{"bbox": [0, 0, 1, 1]}], "categories": []}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("samples.jsonl", LM_EVAL, "lm-evaluation-harness.*--score-column"),
        ("log.json", {"version": 2, "status": "success", "eval": {}, "plan": {}}, "Inspect"),
        ("log/_journal/start.json", {}, "Inspect"),
        ("coco.json", COCO, "COCO.*Boxes"),
        ("coco/result.json", COCO, "COCO.*Boxes"),
        ("boxes.json", BOXES, "Boxes"),
        ("a.xml", '<?xml version="1.0"?>\n<annotations><version/></annotations>', "CVAT.*Boxes"),
        ("cvat/annotations.xml", "<annotations/>", "CVAT.*Boxes"),
        ("labels.csv", "<!DOCTYPE html>\n<html></html>", "a web page"),
        ("r.jsonl", {"custom_id": "a", "result": {"type": "succeeded"}}, "Anthropic"),
        ("photos/a.png", b"\x89PNG", "it holds 'a.png'"),
    ],
)
@pytest.mark.parametrize("is_source", [True, False])
def test_another_tool_s_file_is_named_and_the_formats_are_listed(
    tmp_path, name, content, message, is_source
):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    write(tmp_path / name, content)
    path = tmp_path / name.split("/")[0]
    gold = write(tmp_path / "gold.csv", "id,reviewer\n1,a\n")

    with pytest.raises(InputError, match=f"{message}.*labelscore reads tables .*brat") as raised:
        score(path) if is_source else score(gold, {"m": path})

    assert "Give them with --predictions" not in raised.value.message


def test_a_log_is_a_table_once_a_labeler_s_column_is_named(tmp_path):
    log = write(tmp_path / "samples.jsonl", LM_EVAL)

    assert score(log, reviewer="target", score_column=["reply"]).scores.accuracy == 0.5
