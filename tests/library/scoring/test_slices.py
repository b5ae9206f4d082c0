"""Scores by metadata, and filters on it."""

import json
import random

import pytest

from labelscore import limits
from labelscore.errors import InputError
from labelscore.local import evaluate
from labelscore.models.results import Filters
from labelscore.sources import source
from tests.support.scoring import as_lines, row_project, span_project, write

ANSWERS = {"one": ["a", "b", "c", None], "many": [[], ["a"], ["a", "b"]], "stars": [1, 2, 4, None]}


def random_project(seed):
    """Every kind of label. A document's `site` and a row's `lang` may be missing."""
    rng = random.Random(seed)

    def version(rows):
        spans = [[start, start + 1, rng.choice("XY")] for start in rng.sample(range(5), 2)]
        answers = {key: rng.choices(values, k=rows) for key, values in ANSWERS.items()}
        return {"answers": answers, "spans": {"ner": spans}}

    def document(number):
        rows = rng.randint(2, 6) if number else 12
        given = rng.sample("xyz", rng.randint(1, 3) if number else 3)
        return {
            "id": f"d{number}",
            "meta": {"site": rng.choice(["web", "mail", None]) if number else "web"},
            "row_meta": {"lang": ["de", "en", *rng.choices(["de", "en", None], k=rows - 2)]},
            "reviewer": version(rows),
            "labelers": {name: version(rows) for name in given},
        }

    questions = [
        {"id": "one", "type": "dropdown", "options": list("abc")},
        {"id": "many", "type": "dropdown", "multiple": True, "options": list("ab")},
        {"id": "stars", "type": "rating"},
    ]
    documents = list(map(document, range(8)))
    return {"questions": questions, "label_sets": [{"id": "ner"}], "documents": documents}


def only_language(project, language):
    """The same project with the other rows cut out, and no spans."""
    project = json.loads(json.dumps(project))
    for document in project["documents"]:
        languages = document.pop("row_meta")["lang"]
        for version in [document["reviewer"], *document["labelers"].values()]:
            del version["spans"]
            for answers in version["answers"].values():
                answers[:] = [
                    a for a, own in zip(answers, languages, strict=True) if own == language
                ]
    return project


def figures(scored):
    """What a slice and a result have in common, for the labelers who were given something."""

    def flat(part, prefix):
        found = {(prefix, name): value for name, value in part.scores}
        for one in part.by_labeler:
            if one.coverage:
                found |= {(prefix, one.id, name): value for name, value in one.scores}
                found[prefix, one.id, "coverage"] = one.coverage
        return found

    found = flat(scored, "")
    for question in scored.multi_answer + scored.ratings:
        found |= flat(question, question.id)
    return found


@pytest.fixture
def run_of(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 2500)

    def run_of(project):
        path = write(tmp_path / "p.jsonl", as_lines(project))
        with evaluate(str(path), keep_labels=True) as scored_run:
            return scored_run

    return run_of


@pytest.mark.parametrize("seed", range(8))
def test_where_scores_as_a_project_of_only_those_rows(run_of, seed):
    project = random_project(seed)

    found = run_of(project).result(Filters(where=["lang=de"]))

    assert figures(found) == pytest.approx(figures(run_of(only_language(project, "de")).result()))


@pytest.mark.parametrize("seed", range(8))
def test_where_on_a_documents_field_scores_as_naming_the_documents(run_of, seed):
    project = random_project(seed)
    named = [one["id"] for one in project["documents"] if one["meta"]["site"] != "mail"]
    run = run_of(project)

    found = run.result(Filters(where=["site=web", "site="]))

    expected = run.result(Filters(document=named))
    assert figures(found) == pytest.approx(figures(expected))
    assert (found.matrices, found.by_document) == (expected.matrices, expected.by_document)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "filters",
    [{}, {"labeler": ["x", "z"], "document": ["d0", "d5"]}, {"question": ["stars"]}],
)
def test_each_slice_scores_as_its_filter(run_of, seed, filters):
    run = run_of(random_project(seed))

    result = run.result(Filters(**filters), by=["lang", "site"])

    for field in ("lang", "site"):
        slices = [one for one in result.by_slice if one.field == field]
        assert sum(one.scores.total for one in slices) == result.scores.total
    for one in result.by_slice:
        filtered = run.result(Filters(where=[one.id], **filters))
        assert figures(one) == pytest.approx(figures(filtered))


def test_the_pairs_of_a_selection_are_those_that_it_counts(run_of):
    run = run_of(random_project(0))
    filters = Filters(where=["lang=en", "site=web"], labeler=["x"])

    parts = list(run.pairs(run.selector.select(filters)))

    assert sum(part.selected.sum() for part in parts) == run.result(filters).scores.total > 0
    values = [None, *run.selector.fields.values_of("lang")]
    assert {values[code] for part in parts for code in run.metadata(part, "lang")} == {"en"}


def test_the_json_is_that_of_the_result(run_of):
    run = run_of(random_project(0))

    assert json.loads(run.result_json(by=["lang"])) == run.result(by=["lang"]).model_dump(
        mode="json"
    )


def with_languages(languages):
    project = row_project(["a"] * len(languages), ["a"] * len(languages))
    project["documents"][0]["row_meta"] = {"lang": languages}
    return project


def test_values_are_listed_in_their_commonest_spelling_and_sliced_in_order(run_of):
    run = run_of(with_languages(["de", "DE", "de ", 10, 9, None, ["own"]]))

    assert [dict(field) for field in run.metadata_fields] == [
        {"name": "lang", "values": {"de": 3, "10": 1, "9": 1}}
    ]
    slices = run.result(by=["Lang"]).by_slice
    assert [one.id for one in slices] == ["lang=9", "lang=10", "lang=de", "lang="]
    assert run.result(Filters(where=["LANG = De"])).filters.where == ["lang=de"]


def test_spans_take_the_metadata_of_their_documents_only_row(run_of):
    project = span_project([[0, 1, "A"]], [[0, 1, "A"]], rows=["a"], row_meta={"lang": ["de"]})

    assert [one.id for one in run_of(project).result(by=["lang"]).by_slice] == ["lang=de"]


@pytest.mark.parametrize(
    ("where", "message"),
    [("lang", "not NAME=VALUE"), ("lng=de", "Did you mean 'lang'"), ("lang=dee", "mean 'de'")],
)
def test_an_unknown_field_or_value_is_an_error(run_of, where, message):
    with pytest.raises(InputError, match=message):
        run_of(with_languages(["de"])).result(Filters(where=[where]))


def test_a_field_with_too_many_values_can_filter_but_not_slice(run_of):
    run = run_of(with_languages(list(range(limits.SLICES + 1))))

    assert run.counts.fields == {"lang": None}
    assert run.result(Filters(where=["lang=7"])).scores.total == 1
    with pytest.raises(InputError, match="No item has the value 'de'"):
        run.result(Filters(where=["lang=de"]))
    with pytest.raises(InputError, match=f"limit of {limits.SLICES:,} values"):
        run.result(by=["lang"])
