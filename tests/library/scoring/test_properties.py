"""What holds for every project, on seeded random ones."""

import random
from collections import Counter
from statistics import fmean

import pytest
from seqeval import metrics as seqeval
from sklearn import metrics as sklearn

from labelscore.local import evaluate
from labelscore.models.results import Filters
from labelscore.sources import source
from tests.support.scoring import as_lines, cells, row_project, score, span_project, write

pytestmark = [pytest.mark.parametrize("seed", range(25)), pytest.mark.filterwarnings("ignore")]

ANSWERS = ["a", "b", "c", "invented", "Another", None]
CLASSES = ["X", "a", "B", "made-up"]


def random_project(seed):
    rng = random.Random(seed)

    def version(rows):
        starts = [rng.randrange(4) for _ in range(rng.randrange(9))]
        spans = [[start, start + rng.randint(1, 2), rng.choice(CLASSES)] for start in starts]
        answers = {key: rng.choices(ANSWERS, k=rows) for key in ("optional", "required")}
        return {"answers": answers, "spans": {"ner": spans}}

    def document(number):
        rows = rng.randint(1, 6)
        given = ["x", "y", "z"] if number == 0 else rng.sample(["x", "y", "z"], rng.randrange(4))
        labelers = {name: version(rows) for name in given}
        reviewer = version(rows) if number == 0 or rng.random() < 0.9 else None
        return {"id": f"d{number}", "reviewer": reviewer, "labelers": labelers}

    question = {"type": "dropdown", "options": ["c", "b", "a", "unused"]}
    return {
        "id": "p",
        "questions": [
            {"id": "optional", **question},
            {"id": "required", "required": True, **question},
        ],
        "label_sets": [{"id": "ner", "classes": ["a", "X", "B"]}],
        "documents": [document(number) for number in range(rng.randint(2, 9))],
    }


def compared(project):
    for document in project["documents"]:
        for version in document["labelers"].values() if document["reviewer"] else ():
            yield document["reviewer"], version


def plain_span_cells(truth, predicted):
    """The pairing rule, one position at a time."""
    truth, predicted = set(map(tuple, truth)), set(map(tuple, predicted))
    found = Counter((name, name) for _, _, name in truth & predicted)
    for position in {span[:2] for span in truth ^ predicted}:
        left = sorted(span[2] for span in truth - predicted if span[:2] == position)
        right = sorted(span[2] for span in predicted - truth if span[:2] == position)
        found.update(zip(left + [None] * len(right), right + [None] * len(left), strict=True))
    del found[None, None]
    return found


def without_run(result):
    dumped = result.model_dump(exclude={"run", "filters"})
    return dumped | {"by_document": sorted(dumped["by_document"], key=lambda entry: entry["id"])}


def test_each_class_adds_up_to_what_each_side_gave(tmp_path, seed):
    project = random_project(seed)
    optional, _, ner = score(write(tmp_path / "p.json", project)).matrices

    for side, field in enumerate(["support", "predicted"]):
        versions = [pair[side] for pair in compared(project)]
        answers = Counter(answer for one in versions for answer in one["answers"]["optional"])
        spans = Counter(s[2] for one in versions for s in set(map(tuple, one["spans"]["ner"])))
        for answer in {"invented", "Another"} - {one.id for one in optional.classes}:
            # The reviewer gave it nowhere, so it is no class.
            assert side or not answers[answer]
            del answers[answer]
        for matrix, expected in [(optional, answers), (ner, spans)]:
            assert +Counter({c.id: getattr(c, field) for c in matrix.per_class}) == expected


def test_spans_pair_as_the_rule_says(tmp_path, seed):
    project = random_project(seed)
    expected = Counter()
    for reviewer, labeler in compared(project):
        expected += plain_span_cells(reviewer["spans"]["ner"], labeler["spans"]["ner"])

    assert cells(score(write(tmp_path / "p.json", project)), 2) == expected


@pytest.mark.parametrize("match", ["exact", "overlap"])
def test_order_and_block_size_change_nothing(tmp_path, monkeypatch, seed, match):
    project, rng = random_project(seed), random.Random(seed)
    before = score(write(tmp_path / "p.json", project), match=match)

    rng.shuffle(project["documents"])
    for document in project["documents"]:
        document["labelers"] = dict(reversed(document["labelers"].items()))
        for version in filter(None, [document["reviewer"], *document["labelers"].values()]):
            rng.shuffle(version["spans"]["ner"])
    monkeypatch.setattr(source, "BLOCK_BYTES", rng.randint(100, 2000))
    monkeypatch.setattr("labelscore.scoring.totals._BATCH", 7)
    after = score(write(tmp_path / "p.jsonl", as_lines(project)), match=match)

    assert without_run(after) == without_run(before)


@pytest.mark.parametrize("filters", [{}, {"labeler": ["y"]}])
def test_matrices_score_the_same_together_as_apart(tmp_path, monkeypatch, seed, filters):
    path = write(tmp_path / "p.json", random_project(seed))
    together = score(path, filters=filters)

    monkeypatch.setattr("labelscore.scoring.totals._TOGETHER", 0)

    assert without_run(score(path, filters=filters)) == without_run(together)


@pytest.mark.parametrize("by", ["document", "labeler"])
def test_a_partition_adds_up_to_the_whole(tmp_path, seed, by):
    project = random_project(seed)
    path = write(tmp_path / "p.json", project)
    ids = ["x", "y", "z"] if by == "labeler" else [one["id"] for one in project["documents"]]

    whole = score(path)
    parts = [score(path, filters={by: part}) for part in (ids[:1], ids[1:])]

    for matrix in range(3):
        assert sum((Counter(cells(part, matrix)) for part in parts), Counter()) == cells(
            whole, matrix
        )
    first = next(entry for entry in getattr(whole, f"by_{by}") if entry.id == ids[0])
    assert first.scores.model_dump() == pytest.approx(parts[0].scores.model_dump())


def test_the_json_is_that_of_the_result(tmp_path, seed):
    with evaluate(str(write(tmp_path / "p.json", random_project(seed)))) as scored_run:
        for filters in (Filters(), Filters(labeler=["y"], document=["d1"])):
            assert (
                scored_run.result_json(filters)
                == scored_run.result(filters).model_dump_json().encode()
            )


def test_macro_scores_are_means_over_matrices_and_accuracy_pools(tmp_path, seed):
    result = score(write(tmp_path / "p.json", random_project(seed)))

    counted = [matrix.scores for matrix in result.matrices if matrix.scores.total]
    assert result.scores.f1 == pytest.approx(fmean(scores.f1 for scores in counted))
    assert result.scores.accuracy == sum(s.correct for s in counted) / sum(s.total for s in counted)


def test_predictions_score_as_the_same_labels_inside_the_project(tmp_path, monkeypatch, seed):
    project = random_project(seed)
    inside = score(write(tmp_path / "inside.json", project))

    taken = [(one["id"], one["labelers"].pop("y", None)) for one in project["documents"]]
    predicted = [{"id": id_, **version} for id_, version in reversed(taken) if version]
    monkeypatch.setattr(source, "BLOCK_BYTES", 700)
    file = write(tmp_path / "y.json", {"documents": predicted})
    outside = score(write(tmp_path / "p.json", project), {"y": file})

    as_people = [one.model_copy(update={"is_model": False}) for one in outside.by_labeler]
    assert (outside.matrices, as_people) == (inside.matrices, inside.by_labeler)


def test_row_scores_equal_scikit_learns(tmp_path, seed):
    rng = random.Random(seed)
    truth, answers = (rng.choices(rng.sample(ANSWERS, 4), k=30) for _ in range(2))
    project = row_project(truth, answers, options=["a", "b", "c", "unused"])

    result = score(write(tmp_path / "p.json", project))

    pair = [list(map(str, side)) for side in (truth, answers)]
    scores, agreement = result.scores, result.matrices[0].agreement
    classes = sorted({*pair[0], *pair[1]} - ({"invented", "Another"} - set(truth)))
    for how, found in [
        ({"average": "macro", "labels": classes}, (scores.precision, scores.recall, scores.f1)),
        ({"average": "micro"}, (scores.micro_precision, scores.micro_recall, scores.micro_f1)),
    ]:
        expected = sklearn.precision_recall_fscore_support(*pair, zero_division=0, **how)
        assert found == pytest.approx(expected[:3])
    supported = sklearn.precision_recall_fscore_support(
        *pair, average="macro", labels=sorted(set(pair[0])), zero_division=0
    )
    assert [
        scores.supported_precision,
        scores.supported_recall,
        scores.supported_f1,
    ] == pytest.approx(supported[:3])
    assert scores.accuracy == pytest.approx(sklearn.accuracy_score(*pair))
    assert agreement.kappa == pytest.approx(sklearn.cohen_kappa_score(*pair))
    assert agreement.mcc == pytest.approx(sklearn.matthews_corrcoef(*pair))
    assert agreement.weighted_f1 == pytest.approx(sklearn.f1_score(*pair, average="weighted"))


@pytest.mark.parametrize("prefixes", ["BI", "BIES"])
def test_span_scores_on_tags_equal_seqevals(tmp_path, seed, prefixes):
    rng = random.Random(seed)
    tags = ["O"] * 3 + [f"{prefix}-{name}" for prefix in prefixes for name in ("PER", "LOC", "ORG")]
    truth = [rng.choices(tags, k=rng.randint(1, 12)) for _ in range(8)]
    guess = [[rng.choice(tags) if rng.random() < 0.3 else tag for tag in row] for row in truth]
    gold, model = (
        write(
            tmp_path / f"{name}.conll", "\n".join("".join(f"w {t}\n" for t in row) for row in rows)
        )
        for name, rows in [("gold", truth), ("model", guess)]
    )

    scores = score(gold, {"model": model}).scores

    oracles = [seqeval.precision_score, seqeval.recall_score, seqeval.f1_score]
    for average, found in [
        ("macro", [scores.precision, scores.recall, scores.f1]),
        ("micro", [scores.micro_precision, scores.micro_recall, scores.micro_f1]),
    ]:
        assert found == pytest.approx([oracle(truth, guess, average=average) for oracle in oracles])


def test_overlapping_spans_pair_as_the_rule_says(scored, seed):
    rng = random.Random(seed)

    def spans(parity):
        """No two sides' spans are at one position, so all pair by overlap."""
        starts = [2 * rng.randrange(12) + parity for _ in range(12)]
        return sorted({(start, start + rng.randint(1, 8), rng.choice("ABC")) for start in starts})

    truth, predicted = spans(0), spans(1)
    result = scored(span_project(truth, predicted), match="overlap")

    candidates = [(t, p) for t in truth for p in predicted if t[0] < p[1] and p[0] < t[1]]
    expected = Counter()
    for t, p in sorted(
        candidates, key=lambda c: (c[0][2] != c[1][2], c[0][1], c[0], c[1][1], c[1])
    ):
        if t in truth and p in predicted:
            truth.remove(t)
            predicted.remove(p)
            expected[t[2], p[2]] += 1
    expected.update([(t[2], None) for t in truth] + [(None, p[2]) for p in predicted])
    assert cells(result) == expected


def test_positions_near_the_limit_pair_as_small_ones_do(tmp_path, seed):
    reviewer, labeler = next(compared(random_project(seed)))
    sides = [version["spans"]["ner"] for version in (reviewer, labeler)]
    far = [[[s + 2**31 - 10, e + 2**31 - 10, name] for s, e, name in side] for side in sides]

    result = score(write(tmp_path / "p.json", span_project(*far, classes=CLASSES)))

    assert cells(result) == plain_span_cells(*sides)


def test_the_summary_and_class_scores_are_those_of_the_results(tmp_path, seed):
    with evaluate(str(write(tmp_path / "p.json", random_project(seed)))) as scored_run:
        results = {None: scored_run.result(), "y": scored_run.result(Filters(labeler=["y"]))}

    dumped, summary = results[None].model_dump(), scored_run.summary()
    for labeler in summary["by_labeler"]:
        labeler.pop("gap")
    assert all(summary[name] == dumped[name] for name in ("scores", "by_labeler", "by_document"))
    rows = list(scored_run.class_scores())
    for labeler, result in results.items():
        assert {(r["matrix"], r["id"]): r["f1"] for r in rows if r["labeler"] == labeler} == {
            (matrix.id, one.id): one.f1 for matrix in result.matrices for one in matrix.per_class
        }
