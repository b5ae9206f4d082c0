"""From an event to a decision, with every part running as it does for users."""

import json
import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.page import (
    cell,
    choose,
    csv_rows,
    download,
    headline,
    headline_of,
    open_tab,
    rows_project,
    upload,
    yes_and_no,
)
from tests.support.servers import free_port


@pytest.fixture
def installation(labelscore, redis_server, source_root):
    """The address of an empty installation, with its worker."""
    port = free_port()
    labelscore.start("up", "--port", port, "--concurrency", 1).wait_for_output("Serving on")
    return f"http://127.0.0.1:{port}"


def test_a_lead_goes_from_an_empty_installation_to_a_list_of_errors_with_no_terminal(
    installation, open_page
):
    lines = ["id,text,checked,ana,ben"]
    for row, answers in enumerate(zip(*(yes_and_no(40, n) for n in (0, 3, 8)), strict=True)):
        lines.append(",".join([str(row), f"Message number {row}", *answers]))
    predicted = ["id,answer", *(f"{row},{one}" for row, one in enumerate(yes_and_no(40, 1)))]
    page = open_page(installation)
    page.goto("/")

    page.get_by_role("link", name="Score your files").click()
    page.get_by_label("Choose files").set_input_files(upload("week 1.csv", lines))
    # No column is called like a reviewer's, so the page asks which one it is.
    expect(page.get_by_role("alert")).to_contain_text("It needs an answer first")
    expect(page.get_by_role("button", name="Score")).to_be_disabled()
    expect(page.locator(".rows")).to_contain_text("Message number 0")
    page.get_by_label("Reviewer", exact=True).select_option("checked")
    expect(page.locator(".facts")).to_contain_text("ana, ben")
    page.get_by_label("Project name").fill("Messages, März")
    page.get_by_role("button", name="Score").click()

    expect(page.locator(".headline .figure").first).to_have_text("86.2%")
    expect(page.get_by_role("heading", level=1)).to_have_text("Messages, März")

    page.get_by_role("link", name="Add predictions").click()
    page.get_by_label("Choose files").set_input_files(upload("output.csv", predicted))
    page.get_by_label("The model's name").fill("my-model")
    page.get_by_role("button", name="Score").click()
    expect(page.locator("#labelers tbody bdi")).to_have_text(["my-model", "ana", "ben"])

    choose(page, "Labelers", "ben")
    open_tab(page, "Errors")
    errors = csv_rows(download(page, "CSV"))
    assert [row["text"] for row in errors] == [f"Message number {row}" for row in range(8)]
    assert {row["labeler"] for row in errors} == {"ben"}


def test_a_lead_retries_a_dead_job_then_filters_opens_a_cell_and_downloads(
    installation, source_root, open_page
):
    page = open_page(installation)
    with httpx.Client(base_url=f"{installation}/api", timeout=60) as api:
        page.goto("/")
        expect(page.get_by_text("No projects yet")).to_be_visible()

        # The event comes before its file, so its job dies. The open page notices by itself.
        event = {"type": "project.completed", "project_id": "tickets", "source": "tickets.json"}
        assert api.post("/events", json=event).status_code == 202
        expect(page.get_by_role("row", name="tickets")).to_contain_text("Could not be scored")
        page.get_by_role("link", name="See why").click()
        expect(page.locator(".jobs")).to_contain_text("tickets.json")

        (source_root / "tickets.json").write_text(json.dumps(rows_project()))
        page.get_by_role("button", name="Retry job 1").click()
        page.get_by_role("link", name="See its scores").click()
        expect(page.get_by_role("heading", level=1)).to_have_text(rows_project()["name"])
        whole = api.get("/projects/tickets/metrics").json()
        assert headline(page) == headline_of(whole)

        choose(page, "Labelers", "small-model", "keyword-rules")
        choose(page, "Questions", "Tone")
        filters = {"labeler": ["keyword-rules", "small-model"], "question": "tone"}
        result = api.get("/projects/tickets/metrics", params=filters).json()
        assert headline(page) == headline_of(result) != headline_of(whole)

        cell_ = {"truth": "calm", "predicted": "annoyed"}
        items = api.get("/projects/tickets/items", params=filters | cell_).json()
        expect(cell(page, "Tone", **cell_)).to_have_text(str(items["total"]))
        cell(page, "Tone", **cell_).click()
        drawer = page.get_by_role("dialog")
        expect(drawer).to_contain_text(re.compile(rf"\b{items['total']} items in Tone"))
        texts = [item["excerpt"]["text"] for item in items["items"][:25]]
        expect(drawer.locator(".excerpt")).to_have_text(texts)
        drawer.get_by_role("button", name="Close").click()

    files = {}
    page.locator("summary", has_text="Download").click()
    for name in ("JSON", "CSV", "Excel", "HTML"):
        with page.expect_download() as started:
            page.get_by_role("link", name=name).click()
        files[name] = source_root / started.value.suggested_filename
        started.value.save_as(files[name])
    assert json.loads(files["JSON"].read_bytes()) == result
    assert "small-model" in files["CSV"].read_text()
    assert "large-model" not in files["CSV"].read_text()
    assert files["Excel"].read_bytes().startswith(b"PK")

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(files["HTML"].as_uri())
    assert headline(page) == headline_of(result)
    assert requests == [files["HTML"].as_uri()]
    expect(page.locator(".headline")).to_have_css("display", "grid")
