import pytest

from labelscore.report.parts import Bullets, Paragraph
from worker.web.pages.messages import naming_controls, prose, reworded


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("With --blank skip --missing NA, F1 is", "With “Blank: skip” “Missing” NA, F1 is"),
        ("Give --labeler-column or --labeler.", "Give “Labeler column” or the Labelers filter."),
        ("Use the question filter (--question).", "Use the question filter."),
        ("Use --majority or `labelscore agreement`.", "Use “Majority vote” or “Agreement only”."),
        ("A model's '--trim' needs --trim.", "A model's '--trim' needs “Trim”."),
    ],
)
def test_a_flag_is_replaced_by_its_control(message, shown):
    assert naming_controls(message) == shown


def test_a_command_with_no_control_is_kept_whole_as_code():
    assert prose("Run `labelscore score --trim <b>`.") == (
        "Run <code>labelscore score --trim &lt;b&gt;</code>."
    )


def test_the_sentences_of_a_report_name_controls_too():
    assert reworded(Paragraph("Give --model.")).text == "Give “Model”."
    assert reworded(Bullets("Warnings", ["Give --trim."])).lines == ["Give “Trim”."]
