"""Deleting, with the server, the worker and the command each in a process of its own."""

import json
import re

from labelscore.client import Client
from tests.support.desk import project
from tests.support.traces import files_with
from tests.support.waiting import wait_until

SECRET = "Zanzibar"


def test_deleting_one_project_loses_nothing_of_another_and_frees_its_ids(
    database_url, redis_server, source_root, labelscore, home
):
    source = project(ann=3)
    source["documents"][0]["text"] = SECRET
    file = source_root / "p.json"
    file.write_text(json.dumps(source))
    up = labelscore.start("up", "--port", 0, "--concurrency", 1, env={"LABELSCORE_STORE_TEXT": 0})
    up.wait_for_output("labelscore is ready")
    url = re.search(r"http://127.0.0.1:\d+", up.output())[0]
    notify = ["notify", "first", "--source", "p.json", "--id", "e1"]

    with Client(url) as client:
        addresses = [client.upload(file) for _ in range(2)]
        client.wait(client.project_completed("first", addresses[0]))
        labelscore(*notify, "--wait")
        assert "Kept 1 upload" in labelscore("projects", "delete", "first", "--yes").stdout
        assert client.wait(client.project_completed("second", addresses[1])).scores.correct == 3

    wait_until(lambda: not files_with(SECRET, home), what="the text to be gone")
    labelscore(*notify)
    wait_until(lambda: labelscore.json("jobs", "list", "--project", "first", "--state", "done"))
