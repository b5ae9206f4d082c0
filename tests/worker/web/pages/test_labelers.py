from tests.support.page import answers_project, yes_and_no


def test_an_easy_project_that_a_labeler_did_alone_does_not_lift_them_above_the_others(site):
    site.complete(answers_project(yes_and_no(100), "easy", ana=yes_and_no(100)))
    shared = {"ana": yes_and_no(10, wrong=3), "ben": yes_and_no(10, wrong=2)}
    site.complete(answers_project(yes_and_no(10), "hard", **shared))

    assert 'id="gap">-10.0<' in site.client.get("/labelers/ana").text
    assert "+17.3" not in site.client.get("/labelers").text
