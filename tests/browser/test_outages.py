"""Pages say what is true while parts of the service fail, and recover without a reload."""

import threading

import pytest
import redis
from playwright.sync_api import expect

from labelscore.analysis.catalog import errors
from schemas.events import ProjectCompleted
from tests.support.page import answers_project, rows_project
from tests.support.servers import free_port
from worker.queue.producer import send


def mark(page):
    page.evaluate("window.isTheSameLoad = true")


def was_not_reloaded(page):
    return page.evaluate("window.isTheSameLoad")


@pytest.fixture
def worker(redis_server, site):
    """A worker that reports to the store until it is told to die. The test runs its jobs."""
    has_died = threading.Event()

    def report():
        while not has_died.wait(1):
            site.store.workers.beat("test", 1)

    def die():
        has_died.set()
        thread.join()
        site.store.workers.leave("test")

    site.store.workers.beat("test", 1)
    thread = threading.Thread(target=report)
    thread.start()
    yield die
    die()


def test_while_redis_is_down_no_page_says_that_work_goes_on(redis_server, worker, site, page):
    site.send(type="project.completed", project_id="p", source="project.json")
    project = page.context.new_page()
    project.goto("/projects/p")
    page.goto("/queue")
    expect(page.get_by_text("1 worker is running")).to_be_visible()
    mark(page)

    redis_server.stop()
    for open_page in (page, project):
        expect(open_page.get_by_text("Redis does not answer")).to_be_visible()
        expect(open_page.locator(".jobs .badge")).to_have_text("On hold")
    expect(page.get_by_text("1 worker is running")).to_have_count(0)
    expect(project.get_by_text("queued to be scored")).to_have_count(0)

    redis_server.start()
    expect(page.get_by_text("1 worker is running")).to_be_visible()
    expect(page.locator("#notices")).to_be_empty()
    assert was_not_reloaded(page)


def test_events_that_are_still_in_redis_show_on_the_queue(redis_server, site, page):
    with redis.from_url(redis_server.url) as client:
        send(client, ProjectCompleted(project_id="p", source="project.json"))

    page.goto("/queue")

    expect(page.get_by_text("1 event is still in Redis")).to_be_visible()


def test_a_project_whose_event_waits_for_a_worker_says_so_and_arrives(redis_server, site, page):
    with redis.from_url(redis_server.url) as client:
        send(client, ProjectCompleted(project_id="tickets", source="project.json"))
    page.goto("/projects/tickets")
    expect(page.get_by_text("No worker is running")).to_be_visible()
    expect(page.get_by_text("If tickets has just been sent, it waits there")).to_be_visible()
    expect(page.get_by_text("no event has named it")).to_have_count(0)
    mark(page)

    site.complete(rows_project())

    expect(page.locator(".headline")).to_be_visible()
    assert was_not_reloaded(page)


def test_a_button_pressed_while_the_database_is_down_says_that_it_was_dropped(
    postgres_server, postgres_url, site, page
):
    site.send(type="project.completed", project_id="p", source="gone.json")
    site.work()
    page.goto("/delete/p")
    page.get_by_role("checkbox").check()

    postgres_server.stop()
    page.get_by_role("button", name="Delete the project").click()
    expect(page.get_by_text("The database does not answer")).to_be_visible()
    postgres_server.start()

    expect(page.get_by_text("The database does not answer")).to_have_count(0)
    expect(page.get_by_text("the action was dropped")).to_be_visible()
    page.get_by_role("link", name="Go back").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Delete p?")


def test_a_reopened_project_says_that_its_scores_are_of_an_earlier_completion(site, page):
    site.complete(rows_project())
    job = site.send(type="project.reopened", project_id="tickets")
    site.work()

    page.goto(f"/projects/tickets?job={job}")
    expect(page.locator("#newer-labels")).to_contain_text("earlier completion")
    expect(page.locator(".headline")).to_be_visible()
    page.goto("/")
    expect(page.locator("tbody .badge")).to_have_text("Reopened")


def test_once_its_worker_is_dead_nothing_is_being_scored(redis_server, worker, site, page):
    site.send(type="project.completed", project_id="p", source="project.json")
    site.store.ledger.claim_next("test")
    page.goto("/")
    expect(page.get_by_text("Being scored")).to_be_visible()

    worker()

    expect(page.get_by_text("No worker is running")).to_be_visible()
    for path in ("/", "/projects/p", "/queue/1"):
        page.goto(path)
        expect(page.locator(".badge.warning").first).to_be_visible()
        expect(page.locator(".badge.busy, progress")).to_have_count(0)


def test_newer_labels_that_are_being_scored_resolve_into_a_newer_run(
    redis_server, worker, site, page
):
    site.complete(rows_project())
    site.send(type="project.completed", project_id="tickets", source="project.json")
    page.goto("/projects/tickets")
    expect(page.locator("#newer-labels")).to_contain_text("Newer labels are queued")

    site.work()

    expect(page.get_by_role("link", name="Show run 2")).to_be_visible()
    expect(page.locator("#newer-labels")).to_have_count(0)


def test_newer_labels_that_failed_stay_on_show_after_another_job_succeeds(site, page):
    site.complete(answers_project(["yes"], person=["yes"]))
    site.send(type="project.completed", project_id="p", source="gone.json")
    site.predict("p", "model", {"documents": [{"id": "d", "answers": {"q": ["yes"]}}]})

    page.goto("/")
    expect(page.locator("tbody .badge")).to_have_text("Newer labels: could not be scored")
    page.goto("/projects/p")
    page.get_by_role("link", name="See why").click()
    expect(page.locator(".note.bad")).to_contain_text("gone.json")


def test_a_discarded_completion_promises_no_scores(site, page):
    site.store.admin.discard(site.send(type="project.completed", project_id="p", source="x.json"))

    page.goto("/projects/p")

    expect(page.locator(".blank")).to_contain_text("will not be scored")


def test_a_heavy_analysis_shows_progress_and_then_its_findings(site, page, monkeypatch):
    may_finish, list_items = threading.Event(), errors.list_items

    def slowly(*arguments, **keywords):
        may_finish.wait(60)
        return list_items(*arguments, **keywords)

    monkeypatch.setattr(errors, "list_items", slowly)
    site.complete(rows_project())
    page.goto("/projects/tickets?tab=errors")
    expect(page.get_by_role("progressbar")).to_be_visible()
    mark(page)

    may_finish.set()

    expect(page.locator("#errors li")).to_have_count(25)
    assert was_not_reloaded(page)


def test_open_pages_name_a_dead_database_or_server_and_recover(
    labelscore, postgres_server, postgres_url, redis_server, site, open_page
):
    site.complete(rows_project())
    port = free_port()
    server = labelscore.start("serve", "--port", port)
    server.wait_for_output("Serving on")
    page = open_page(f"http://127.0.0.1:{port}")
    page.goto("/projects/tickets")
    mark(page)

    postgres_server.stop()
    expect(page.get_by_text("The database does not answer")).to_be_visible()
    refused = page.context.new_page()
    assert refused.goto("/projects/tickets?tab=runs").status == 503
    mark(refused)
    postgres_server.start()
    expect(refused.locator("#runs")).to_be_visible()
    expect(page.get_by_text("The database does not answer")).to_have_count(0)

    server.kill_all()
    expect(page.get_by_text("The labelscore server does not answer")).to_be_visible()
    labelscore.start("serve", "--port", port)
    expect(page.get_by_text("The labelscore server does not answer")).to_be_hidden()
    assert was_not_reloaded(page)
    assert was_not_reloaded(refused)
