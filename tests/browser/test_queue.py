"""The Queue's list and its actions."""

import json

import pytest
from playwright.sync_api import expect

from labelscore.sources import source
from tests.support.jobs import drain
from tests.support.page import next_page, rows_project


@pytest.fixture
def dead_jobs(site):
    """Job 1 is not a valid event, and the sources of jobs 2 and 3 are missing."""
    site.send(type="no.such.event")
    site.send(type="project.completed", project_id="first", source="gone.json")
    site.send(type="project.completed", project_id="second", source="gone.json")
    site.work()


def states(site):
    return [job.state for job in reversed(site.store.jobs.page())]


def test_discarding_is_confirmed_by_the_projects_name(site, page, dead_jobs):
    page.goto("/queue?state=dead")

    page.get_by_role("button", name="Discard job 2").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Discard job 2 of first?")
    assert states(site) == ["dead"] * 3
    page.get_by_role("button", name="Discard job 2").click()

    expect(page.locator(".title .badge")).to_have_text("Discarded")
    assert states(site) == ["dead", "discarded", "dead"]


def test_retry_all_says_what_it_did(site, page, dead_jobs):
    page.goto("/queue")
    # A refused event would be refused again.
    expect(page.get_by_role("button", name="Retry job 1")).to_have_count(0)

    page.get_by_role("button", name="Retry all dead jobs").dblclick()
    expect(page.locator("#retried")).to_have_text("2 jobs were queued again.")
    assert states(site) == ["dead", "queued", "queued"]

    page.get_by_role("button", name="Retry all dead jobs").click()
    expect(page.locator("#retried")).to_contain_text("No job could be retried")


def test_a_second_click_on_retry_is_no_error_even_after_the_job_is_done(site, page):
    job = site.send(type="project.completed", project_id="tickets", source="project.json")
    site.work()
    page.goto("/queue")
    page.get_by_role("button", name="Retry job 1").dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text("Job 1")

    site.complete(rows_project())

    assert site.store.jobs.summary(job).state == "done"
    assert site.client.post(f"/queue/{job}/retry").status_code == 303


def test_the_list_updates_while_the_keyboard_is_in_it(site, page, dead_jobs):
    page.goto("/queue")
    page.get_by_role("button", name="Retry job 2").focus()

    site.send(type="project.completed", project_id="third", source="gone.json")

    expect(page.locator(".jobs li")).to_have_count(4)
    expect(page.get_by_role("button", name="Retry job 2")).to_be_focused()


def test_rows_do_not_move_under_the_pointer(site, page, dead_jobs):
    page.goto("/queue")
    button = page.get_by_role("button", name="Discard job 2")
    button.hover()
    place = button.bounding_box()

    site.send(type="project.completed", project_id="third", source="gone.json")

    expect(page.locator(".jobs.held")).to_be_visible()
    assert button.bounding_box() == place
    page.mouse.move(0, 0)
    expect(page.locator(".jobs li")).to_have_count(4)


def test_projects_do_not_move_under_the_pointer(site, page):
    site.complete(rows_project())
    page.goto("/")
    link = page.locator("#project-tickets a")
    link.hover()
    place = link.bounding_box()

    # This adds a row above it, and a note of the dead job above the list.
    site.send(type="project.completed", project_id="newer", source="gone.json")
    site.work()
    site.send(type="project.reopened", project_id="tickets")

    expect(page.locator(".held #project-tickets .badge")).to_have_text("Reopened")
    assert link.bounding_box() == place
    page.mouse.move(0, 0)
    expect(page.locator("#project-newer")).to_be_visible()
    expect(page.locator("#dead")).to_be_visible()


def test_a_dead_split_job_shows_its_failed_attempt_and_its_part_names_it(site, page, monkeypatch):
    block_bytes = source.BLOCK_BYTES
    monkeypatch.setattr(source, "BLOCK_BYTES", 500)
    project = rows_project()
    lines = [json.dumps(document) for document in project.pop("documents")]
    lines = [json.dumps(project), *lines[:-1], "oops"]
    (site.settings.source_root / "large.jsonl").write_text("\n".join(lines))
    job = site.send(type="project.completed", project_id="tickets", source="large.jsonl")
    drain(site.store, site.settings.model_copy(update={"split_bytes": 2 * block_bytes}))
    page.goto(f"/queue/{job}")

    expect(page.locator("#attempts")).to_contain_text("The labels could not be read")
    page.get_by_role("link", name="See the part").click()

    expect(page.locator(".title")).to_contain_text(f"Part of job {job}")


def test_a_failed_delivery_is_listed_and_can_be_retried(site, page):
    site.complete(rows_project())
    site.store.outbox.take(receivers=["webhook"])
    site.store.deliveries.fail(site.store.deliveries.take("webhook").id, "It answered 500.")
    page.goto("/queue")

    expect(page.locator("#deliveries li")).to_contain_text("It answered 500.")
    with next_page(page):
        page.get_by_role("button", name="Retry the delivery to webhook").click()

    assert site.store.deliveries.take("webhook")
