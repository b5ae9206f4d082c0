from dataclasses import replace

import pytest

from labelscore.analysis.mistakes.items import list_items
from labelscore.errors import InputError
from labelscore.models.results import Filters
from tests.support.analysis import mixed_project, rows_project, spans_project

ALL = Filters()


@pytest.mark.parametrize("narrowed", [{}, {"labeler": ["y"], "document": ["d3", "d17", "d29"]}])
def test_every_cell_lists_as_many_items_as_it_counts(evaluated, narrowed):
    scored_run = evaluated(mixed_project(), block_bytes=4000)
    for matrix in scored_run.result(Filters(**narrowed)).matrices:
        filters = Filters(**narrowed, **{matrix.kind: [matrix.id]})
        for cell in matrix.cells:
            classes = {"truth": cell.truth or "", "predicted": cell.predicted or ""}
            found = list_items(scored_run, filters, **classes, limit=1000)
            assert found.total == len(found.items) == cell.count
            assert {(one.truth.id, one.predicted.id, one.matrix.id) for one in found.items} == {
                (cell.truth, cell.predicted, matrix.id)
            }


def test_pages_of_errors_join_up_to_the_whole_list(evaluated):
    scored_run = evaluated(mixed_project(), block_bytes=3000)
    scores = scored_run.result().scores
    whole = list_items(evaluated(mixed_project()), ALL, limit=10**30)

    pages = [list_items(scored_run, ALL, offset=at, limit=23) for at in range(0, 500, 23)]

    assert whole.total == scores.total - scores.correct < 500
    assert [item for page in pages for item in page.items] == whole.items


def test_a_page_loads_only_the_blocks_that_it_lies_in(evaluated):
    scored_run, loaded = evaluated(mixed_project(), block_bytes=3000), []
    watched = replace(
        scored_run, load_block=lambda index: loaded.append(index) or scored_run.load_block(index)
    )

    list_items(watched, ALL, offset=list_items(scored_run, ALL).total - 1)

    assert len(loaded) == 1 < len(scored_run.counts.block_sizes)


def test_a_row_comes_with_its_number_and_text(evaluated):
    project = rows_project(["A", "B"], model=["A", None])
    project["documents"][0]["rows"] = ["first", "second"]

    [item] = list_items(evaluated(project), ALL).items

    assert (item.row, item.excerpt.text, item.labeler.id) == (2, "second", "model")
    assert (item.truth.id, item.predicted.id) == ("B", None)


def test_a_span_comes_with_the_text_around_it(evaluated):
    text = "😀" * 70 + " Ada Lovelace wrote"
    project = spans_project([{"reviewer": [[71, 83, "A"]], "model": [[71, 74, "B"]]}], text)

    [item] = list_items(evaluated(project, match="overlap"), ALL).items

    assert item.excerpt.model_dump() == {
        "before": "…" + "😀" * 59 + " ",
        "text": "Ada Lovelace",
        "after": " wrote",
    }
    assert (item.truth_span.text, item.predicted_span.text) == ("Ada Lovelace", "Ada")


def test_one_class_alone_lists_only_its_errors(evaluated):
    scored_run = evaluated(rows_project(["A", "A", "B"], model=["A", "B", "A"]))

    assert [one.row for one in list_items(scored_run, ALL, truth="a").items] == [2]
    assert [one.row for one in list_items(scored_run, ALL, predicted="A").items] == [3]


def test_an_unknown_class_is_an_error_that_suggests_the_nearest(evaluated):
    with pytest.raises(InputError, match=r"Unknown class 'clam'\. Did you mean 'calm'"):
        list_items(evaluated(rows_project(["calm"], model=["angry"])), ALL, truth="clam")


def test_a_long_text_can_be_had_to_its_end(evaluated):
    project = rows_project("A", model="B")
    project["documents"][0]["rows"] = [text := "word " * 200 + "end"]

    [item] = list_items(evaluated(project), ALL).items

    assert (len(item.excerpt.text), item.excerpt.full_text) == (501, text)


def test_a_title_leaves_out_an_only_document_and_tells_namesakes_apart(evaluated):
    alone, project = rows_project("A", model="B"), mixed_project(documents=2)
    for named in [*project["documents"], *project["questions"]]:
        named["name"] = "same"

    [item] = list_items(evaluated(alone), ALL).items
    namesakes = list_items(evaluated(project), Filters(document=["d1"], question=["r"])).items

    assert item.title == "row 1, q"
    assert namesakes[0].title == f"same (id d1), row {namesakes[0].row}, same (id r)"
