"""`sample` and `estimate` as commands."""

import json

from tests.support.reviews import GeneratedModel

MODEL = GeneratedModel(1000)


def test_a_sample_tops_up_a_review_in_a_column_named_gold_and_leads_the_scores(
    labelscore, tmp_path
):
    source, sample = tmp_path / "labels.csv", tmp_path / "sample.csv"
    source.write_text(MODEL.as_csv(MODEL.least_confident[:100]).replace("reviewer", "gold"))

    labelscore("sample", source, "--size", 150, "--output", sample)
    rows = [int(line.strip('",')) for line in sample.read_text("utf-8-sig").splitlines()[1:]]
    sample.write_text("id,reviewer\n" + "".join(f"{row},{MODEL.truth[row]}\n" for row in rows))
    found, scores = (
        json.loads(labelscore(command, source, "--truth", sample, "--format", "json").stdout)
        for command in ("estimate", "score")
    )

    [model] = found["labelers"]
    assert (model["id"], model["reviewed"], model["unknown"]) == ("model", 250, 0)
    assert model["low"] <= MODEL.accuracy <= model["high"]
    assert scores["estimates"] == found
