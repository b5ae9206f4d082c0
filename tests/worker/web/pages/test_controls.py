import pytest

from labelscore.sentences import Sentence
from worker.web.pages.controls import PLACE, Place, in_report, prose

ON_FORM, ON_TAB = Place(is_upload_form=True), Place(project_id="a/b", has_tabs=True)


def shown(message, place, **keywords):
    before = PLACE.set(place)
    try:
        return prose(message, **keywords)
    finally:
        PLACE.reset(before)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Give --blank skip or --no-trim.", "Give “Blank: skip” or “Trim: no”."),
        ("Give --labeler-column or --labeler.", "Give “Labeler column” or the Labelers filter."),
        ("Use --majority or `labelscore agreement`.", "Use “Majority vote” or “Agreement only”."),
        ("Give --predictions NAME=FILE.", "Give “A model&#39;s predictions”."),
        ("'--trim `a`' needs --trim.", "&#39;--trim `a`&#39; needs “Trim”."),
        (
            "Run `labelscore score --trim <b>`.",
            "Run <code>labelscore score --trim &lt;b&gt;</code>.",
        ),
    ],
)
def test_the_upload_form_names_its_own_controls(message, expected):
    assert shown(message, ON_FORM) == expected


def test_a_tab_links_to_the_control_on_the_options_tab():
    assert '<a href="/projects/a%2Fb?tab=options&amp;offer=person#person"' in shown(
        "--person", ON_TAB
    )


@pytest.mark.parametrize(
    ("message", "place", "is_about_upload", "form"),
    [
        ("Give --truth.", ON_TAB, False, "/new?name=a%2Fb"),
        ("Give --predictions.", ON_TAB, False, "/new?project=a%2Fb"),
        ("Give --id-column or --sheet.", ON_TAB, True, "/new?name=a%2Fb"),
        ("Give --id-column.", Place(), False, "/new"),
    ],
)
def test_a_control_of_the_upload_form_is_said_to_be_there(message, place, is_about_upload, form):
    html = shown(message, place, is_about_upload=is_about_upload)

    assert html.endswith(f' on <a href="{form}">the upload form</a>.')
    assert html.count("<a ") == 1


def test_a_users_value_in_an_option_is_escaped():
    assert "<b>" not in shown(Sentence({"score_column": ["<b>"]}), ON_TAB)


def test_in_a_report_only_a_sentence_names_options():
    assert in_report("--model is better than --person.") == "--model is better than --person."
    assert "“Model”" in in_report(Sentence("Give --model."))
