import io
import re

import pytest
from rich.cells import cell_len

from labelscore.report import markdown
from labelscore.report.scores import Overview, score_report
from labelscore.report.text import draw
from labelscore.report.text.console import safe_console
from tests.support.analysis import mixed_project, rows_project
from tests.support.scoring import score, write


@pytest.fixture
def scored(tmp_path):
    return lambda project: score(write(tmp_path / "project.json", project))


def printed(result, width=80):
    console = safe_console(io.StringIO(), width)
    for part in draw(score_report(Overview(result))):
        console.print(part)
    return console.file.getvalue()


def test_the_matrix_has_named_axes_and_shades_that_need_no_colour(scored):
    result = scored(rows_project(["calm"] * 10 + ["angry"], model=["calm"] * 9 + ["angry"] * 2))

    lines = [line.split() for line in printed(result).splitlines()]

    first = lines.index(["Reviewer", "angry", "calm"]) - 1
    assert lines[first : first + 4] == [
        ["Labeler"],
        ["Reviewer", "angry", "calm"],
        ["angry", "1█", "-"],
        ["calm", "1░", "9█"],
    ]


def test_only_a_label_set_has_na_in_its_corner(scored):
    text = printed(scored(mixed_project()))

    assert text.count("N/A") == 1
    assert re.search(r"^\(empty\) .* N/A", text[text.index("Label set: ner") :], re.MULTILINE)


@pytest.mark.parametrize("width", [40, 80, 200])
@pytest.mark.parametrize("classes", [3, 12, 200])
def test_long_wide_names_and_many_classes_fit_and_no_number_is_cut(scored, width, classes):
    names = [f"請求 > a very long path of options > number {n}" for n in range(classes)]
    labeler = "a-labeler-with-a-very-long-address@example.org"
    result = scored(rows_project(names * 2, **{labeler: names + names[1:] + names[:1]}))

    text = printed(result, width)

    assert max(map(cell_len, text.splitlines())) <= width
    assert "…" not in text
    assert re.search(r"^1  a-labeler.* 50\.0%", text, re.MULTILINE)


def test_too_many_classes_give_the_most_confused_pairs(scored):
    names = [f"c{n}" for n in range(200)]
    result = scored(rows_project(names + ["c7"] * 9, model=names + ["c150"] * 9))

    assert re.search(r"Most confused pairs\n.*\n-+\nc7 +c150 +9 +90\.0%", printed(result))


def test_users_text_is_never_markup_or_an_escape_code(scored):
    name = "[red]:smile:\x1b[2J\n\u202e"

    text = printed(scored(rows_project([name], **{name: [name]}) | {"name": name}), 200)

    assert text.count(r"[red]:smile:\x1b[2J\n\u202e") == 5
    assert "\x1b" not in text


def test_users_text_stays_text_in_markdown(scored):
    name = "<img src=x> | **b** [l](http://e.org) @team #1\n"

    text = markdown.render(score_report(Overview(scored(rows_project("A", **{name: "A"})))))

    assert (
        r"| \<img src=x\> \| \*\*b\*\* \[l\](http:&#8288;//e.org) @&#8288;team \#&#8288;1\\n |"
    ) in text
