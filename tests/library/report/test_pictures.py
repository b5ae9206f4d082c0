"""Matrices and plots as SVG, as PNG and as Matplotlib's figures."""

import sys
from xml.etree import ElementTree

import pytest
from matplotlib.image import imread

from labelscore import InputError, score, score_answers
from labelscore.report.pictures import MOST_IN_A_FILE
from tests.support.page import many_classes_project, reviews_project, yes_and_no

AWKWARD = ["<script>&", r"$\frac$", "bell\x07\ufffe"]


def svg_texts(shown, tmp_path):
    shown.save(tmp_path / "picture.svg")
    root = ElementTree.parse(tmp_path / "picture.svg").getroot()
    return ["".join(text.itertext()) for text in root.findall(".//{*}text")]


def test_an_svg_has_each_matrix_and_plot_and_says_what_it_is_of(tmp_path):
    evaluation = score(reviews_project(), labeler="model")

    texts = svg_texts(evaluation, tmp_path)

    assert {str(cell.count) for cell in evaluation.result.matrices[0].cells} <= set(texts)
    assert "Reviewer against labelers, on stars" in texts
    assert "Only the labeler 'model'." in " ".join(texts)


def test_names_stay_text_in_an_svg(tmp_path):
    texts = svg_texts(score_answers(AWKWARD, AWKWARD[::-1]), tmp_path)

    assert {"<script>&", r"$\frac$", "bell\\x07\ufffd"} <= set(texts)


def test_a_picture_says_what_it_leaves_out(tmp_path):
    answers = {"answers": {f"q{number}": ["a"] for number in range(MOST_IN_A_FILE + 2)}}
    project = {
        "questions": [{"id": id_, "type": "dropdown"} for id_ in answers["answers"]],
        "documents": [{"id": "d", "reviewer": answers, "labelers": {"m": answers}}],
    }

    assert "Pictures left out: 2." in " ".join(svg_texts(score(project), tmp_path))
    assert "Classes not shown: 185." in svg_texts(score(many_classes_project()), tmp_path)[-1]


def test_a_png_is_a_picture_even_of_names_that_look_like_formulas(tmp_path):
    score_answers(AWKWARD[:2], AWKWARD[:2], name=AWKWARD[1]).save(tmp_path / "picture.png")

    assert imread(tmp_path / "picture.png").std() > 0


def test_a_figure_has_the_reviewer_down_and_the_labeler_across():
    [figure] = score_answers(["a", "a", "a", "b"], ["a", "b", "b", "b"]).figures()

    cells = {text.get_position(): text.get_text() for text in figure.axes[0].texts}
    assert cells == {(0, 0): "1", (1, 0): "2", (0, 1): "", (1, 1): "1"}


def test_a_finding_draws_its_plots():
    sure = [0.9] * 80 + [0.6] * 20
    found = score_answers(["a"] * 100, ["a"] * 80 + ["b"] * 20, confidence=sure).confidence()

    assert all(figure.axes[0].lines for figure in found.figures())


def test_without_matplotlib_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    evaluation = score_answers(["a"], ["a"])

    for draw in (evaluation.figures, lambda: evaluation.save(tmp_path / "picture.png")):
        with pytest.raises(InputError, match="pip install matplotlib"):
            draw()
    assert svg_texts(evaluation, tmp_path)


@pytest.mark.parametrize(
    ("name", "message"), [("errors.svg", "no confusion matrix"), ("errors.jpg", "'.jpg'")]
)
def test_a_file_that_cannot_be_made_is_refused_and_not_written(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        score_answers(["a"], ["b"]).errors().save(tmp_path / name)

    assert not (tmp_path / name).exists()


def test_a_caption_counts_only_what_is_drawn_and_names_the_rest(tmp_path):
    evaluation = score(reviews_project())

    text = " ".join(svg_texts(evaluation, tmp_path))

    assert f"{evaluation.result.scores.total:,} labels." in text
    assert "labels compared" not in text
    assert "No picture is drawn for 'aspects'." in text


def test_the_caption_of_a_confidence_plot_states_the_promise(tmp_path):
    rows = [f"{one},{one},0.9" for one in yes_and_no(200)]
    (tmp_path / "table.csv").write_text("\n".join(["reviewer,model,model_confidence", *rows]))

    _, first, *_ = svg_texts(score(tmp_path / "table.csv").confidence(), tmp_path)

    assert first.startswith("Accept at ")
