"""Signing in, and what another site in the same browser can do: nothing."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.page import download, next_page, rows_project, yes_and_no
from tests.support.site import READ_TOKEN

TOKEN = "correct-horse-battery"


def sign_in(page, token):
    page.get_by_label("Access token").fill(token)
    with next_page(page):
        page.keyboard.press("Enter")


@pytest.mark.parametrize("token", [TOKEN])
def test_a_shared_link_leads_through_the_sign_in_to_its_view(site, page, token):
    site.complete(rows_project())
    link = "/projects/tickets?labeler=small-model&tab=documents"
    page.goto(link)

    sign_in(page, "a guess")
    expect(page.get_by_role("alert")).to_contain_text("That is not the token")
    sign_in(page, token)
    expect(page).to_have_url("/projects/tickets?tab=documents&run=1&labeler=small-model")
    expect(page.get_by_role("heading", name="6 documents")).to_be_visible()

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.goto(link)
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


@pytest.mark.parametrize("token", [TOKEN])
def test_the_read_token_is_shown_nothing_that_it_cannot_use(site, page, token):
    answers = [answer if row % 2 else "" for row, answer in enumerate(yes_and_no(200))]
    rows = [f"{truth},{answer}" for truth, answer in zip(yes_and_no(200), answers, strict=True)]
    site.complete_table("sheet", ["reviewer,model", *rows])
    dead = site.send(type="project.completed", project_id="other", source="gone.json")
    site.work()
    paths = ["/", "/projects/sheet", "/projects/other", "/queue", f"/queue/{dead}"]
    controls = 'main :is(a[href^="/new"], #manage, form[method=post] button)'

    for offered, has_controls in ((token, True), (READ_TOKEN, False)):
        page.context.clear_cookies()
        page.goto("/")
        sign_in(page, offered)
        for path in paths:
            page.goto(path)
            assert bool(page.locator(controls).count()) == has_controls, path

    page.goto("/projects/sheet?tab=errors")
    assert download(page, "CSV")
    for path in ("/new", "/delete/sheet", "/remove-predictions/sheet"):
        assert page.goto(path).status == 403


@pytest.fixture
def other_site(tmp_path_factory):
    """An empty page on another loopback port, to which a browser sends the same cookies."""
    folder = tmp_path_factory.mktemp("other-site")
    (folder / "index.html").write_text("<!doctype html><body>")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


READ = """url => fetch(url, {credentials: "include"}).then(r => r.text(), () => "refused")"""
POST = """([url, body]) =>
    fetch(url, {method: "POST", mode: "no-cors", credentials: "include", body}).catch(() => {})"""
SUBMIT = """action => document.body.appendChild(
    Object.assign(document.createElement("form"), {method: "post", action})).submit()"""


@pytest.mark.parametrize("token", [None, TOKEN])
def test_another_site_can_neither_read_nor_act(site, page, other_site, token):
    site.complete(rows_project())
    dead = site.send(type="project.completed", project_id="other", source="gone.json")
    site.work()
    page.goto("/")
    if token:
        sign_in(page, token)
    metrics = f"{site.url}/api/projects/tickets/metrics"
    assert "by_labeler" in page.evaluate(READ, metrics)

    page.goto(other_site)
    assert page.evaluate(READ, metrics) == "refused"
    assert page.evaluate(READ, f"{site.url}/projects/tickets") == "refused"
    event = '{"type": "project.completed", "project_id": "new", "source": "project.json"}'
    page.evaluate(POST, [f"{site.url}/api/events", event])
    page.evaluate(POST, [f"{site.url}/queue/{dead}/retry", ""])
    with page.expect_navigation() as navigation:
        page.evaluate(SUBMIT, f"{site.url}/queue/{dead}/discard")

    assert navigation.value.status == 403
    assert [job.state for job in site.store.jobs.page()] == ["dead", "done"]
