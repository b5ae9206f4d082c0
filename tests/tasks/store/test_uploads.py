import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from labelscore.errors import InputError
from tasks.store.errors import TooLargeError
from tasks.store.uploads import folder_address
from tests.support.desk import predicted, project

LARGE = random.Random(1).randbytes(2_500_000)


def upload(desk, content, name="file.json"):
    return desk.store.uploads.add(name, [json.dumps(content).encode()]).source


def kept(desk):
    return desk.rows_in("uploads"), desk.rows_in("upload_chunks")


def test_a_file_comes_back_whole_and_sending_it_again_stores_nothing_more(desk):
    uploads = desk.store.uploads
    first = uploads.add("a.bin", [LARGE[:7], b"", LARGE[7:]])

    assert uploads.add("a.bin", [LARGE]) == first
    assert (first.size, kept(desk)) == (len(LARGE), (1, 3))
    with uploads.fetch(first.source) as fetched:
        assert (fetched.name, fetched.path.read_bytes() == LARGE) == ("a.bin", True)
    assert not fetched.path.exists()


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("../../labels.csv", "labels.csv"),
        (r"C:\Users\Zoë\my labels?.csv", "my labels?.csv"),
        ("..", "upload"),
        ("a\0\n.csv", "a__.csv"),
        ("é" * 300 + ".csv", "é" * 98 + ".csv"),
    ],
)
def test_a_name_is_only_text(desk, given, name):
    with desk.store.uploads.fetch(desk.store.uploads.add(given, [b"x"]).source) as fetched:
        assert fetched.path.name == fetched.name == name


def test_an_interrupted_or_oversized_upload_leaves_nothing(desk):
    def interrupted():
        yield LARGE
        assert kept(desk) == (1, 2)
        raise ConnectionError

    with pytest.raises(ConnectionError):
        desk.store.uploads.add("a", interrupted())
    desk.configure(upload_bytes=len(LARGE) - 1)
    with pytest.raises(TooLargeError, match="2,499,999 bytes"):
        desk.store.uploads.add("a", [LARGE])

    assert kept(desk) == (0, 0)


def test_uploads_are_scored_and_are_deleted_with_the_last_project_that_names_them(desk):
    source = upload(desk, project(ann=3))
    desk.complete(source, {"model": upload(desk, predicted(2))})
    desk.complete(source, project_id="other")
    desk.drain()
    assert desk.right() == {"ann": 3, "model": 2}

    desk.store.upkeep.delete_project("p")
    assert kept(desk) == (1, 1)
    desk.store.upkeep.delete_project("other")
    assert kept(desk) == (0, 0)

    job_id = desk.complete(source)
    desk.drain()
    assert "Upload the file again" in desk.job(job_id).error


def test_pruning_keeps_only_a_current_source_and_what_a_job_may_still_read(desk):
    old, current, read = (upload(desk, each) for each in (project(), project(ann=3), predicted(2)))
    broken, unused = upload(desk, {"documents": 7}), upload(desk, "unused")
    desk.complete(old)
    desk.complete(current)
    desk.agent("model", read)
    desk.agent("bad", broken)
    desk.drain()
    desk.store.upkeep.prune(timedelta(hours=1))
    assert kept(desk) == (5, 5)

    desk.sql("UPDATE uploads SET expected_until = 0")
    desk.store.upkeep.prune(timedelta(0))

    for source in (current, broken):
        with desk.store.uploads.fetch(source) as fetched:
            assert fetched.path.is_file()
    for source in (old, read, unused):
        with pytest.raises(InputError, match="no such upload"), desk.store.uploads.fetch(source):
            pass


def test_without_text_an_upload_is_deleted_once_it_is_read(desk):
    desk.configure(store_text=False)
    desk.agent("model", upload(desk, predicted(2)))
    desk.complete(upload(desk, project(ann=3)))
    desk.drain()

    assert (desk.right(), kept(desk)) == ({"ann": 3, "model": 2}, (0, 0))


def test_without_text_a_file_that_was_sent_again_waits_for_its_own_event(desk):
    desk.configure(store_text=False)
    desk.complete(upload(desk, project(ann=3)), project_id="first")
    again = upload(desk, project(ann=3))
    desk.drain()

    desk.complete(again)
    desk.drain()

    assert (desk.right(), kept(desk)) == ({"ann": 3}, (0, 0))


def test_without_text_a_dead_jobs_upload_stays_until_the_job_is_discarded(desk):
    desk.configure(store_text=False)
    job_id = desk.complete(upload(desk, {"documents": "none"}))
    desk.drain()
    assert kept(desk) == (1, 1)

    desk.store.admin.discard(job_id)

    assert kept(desk) == (0, 0)


def test_without_text_a_file_that_was_sent_again_for_no_event_is_deleted_after_a_day(desk):
    desk.configure(store_text=False)
    desk.complete(upload(desk, project(ann=3)))
    desk.drain()
    upload(desk, project(ann=3))
    desk.sql("UPDATE uploads SET expected_until = expected_until - 86401")

    desk.store.uploads.delete_abandoned()

    assert kept(desk) == (0, 0)


@pytest.mark.parametrize("action", ["delete", "prune"])
def test_an_upload_that_was_just_sent_outlives_another_projects_removal(desk, action):
    desk.complete(upload(desk, project(ann=3)), project_id="other")
    desk.complete(project(ann=1), project_id="other")
    desk.drain()
    source = upload(desk, project(ann=3))
    assert desk.store.uploads.count_outliving("other") == 1

    if action == "delete":
        desk.store.upkeep.delete_project("other")
    else:
        desk.store.upkeep.prune(timedelta(0))
    desk.complete(source)
    desk.drain()

    assert desk.right() == {"ann": 3}


def test_without_text_a_file_that_several_send_at_once_waits_for_each_ones_event(desk):
    desk.configure(store_text=False)
    with ThreadPoolExecutor(4) as pool:
        sources = list(pool.map(lambda _: upload(desk, project(ann=3)), range(4)))

    for number, source in enumerate(sources):
        desk.complete(source, project_id=f"p{number}")
        assert [result.state for result in desk.drain()] == ["done"]

    assert kept(desk) == (0, 0)


def test_a_repeated_event_takes_nobodys_upload_and_leaves_its_own_only_for_minutes(desk):
    desk.configure(store_text=False)
    desk.complete(upload(desk, project(ann=3)), id="e1")
    desk.drain()
    desk.complete(upload(desk, project(ann=3)), id="e1")
    desk.store.uploads.delete_abandoned()
    assert kept(desk) == (1, 1)

    desk.sql("UPDATE uploads SET expected_until = expected_until - 601")
    desk.store.uploads.delete_abandoned()

    assert kept(desk) == (0, 0)


def test_several_uploads_are_one_folder_and_go_with_their_project(desk):
    uploads = desk.store.uploads
    files = {"ann.csv": b"id,label\n1,a\n", "bo.csv": b"id,label\n1,b\n"}
    address = folder_address([uploads.add(n, [data]).source for n, data in files.items()], "../a b")

    with uploads.fetch(address) as fetched:
        assert fetched.name == "a b"
        assert {path.name: path.read_bytes() for path in fetched.path.iterdir()} == files
    assert uploads.get(address).size == sum(map(len, files.values()))

    desk.complete(address)
    desk.store.upkeep.delete_project("p")
    assert kept(desk) == (0, 0)


def test_a_folder_of_uploads_with_one_name_is_refused(desk):
    address = folder_address([upload(desk, 1), upload(desk, 2)], "both")

    with pytest.raises(InputError, match="2 files are called"):
        desk.store.uploads.get(address)


def test_predictions_wait_for_an_uploaded_source_that_was_sent_before_them(desk):
    completion = desk.complete(upload(desk, project(ana=4)))
    agent = desk.agent("bert", upload(desk, predicted(3), "bert.json"))

    first = desk.claim()
    assert (first.job_id, desk.claim()) == (completion, None)

    desk.run(first)
    assert desk.claim().job_id == agent
