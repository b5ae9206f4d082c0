import os

import pytest

from labelscore.errors import InputError, OutageError
from labelscore.sources.fetch import fetch


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / "inside.json").write_text("{}")
    (tmp_path / "outside.json").write_text("{}")
    links = {"near": "inside.json", "far": "../outside.json", "up": "..", "loop": "loop"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    return root


def fetched(address, root):
    with fetch(address, root) as found:
        return found


@pytest.mark.parametrize("address", ["inside.json", "near", "../root/inside.json", "{}/near"])
def test_a_path_is_relative_to_the_root(root, address):
    assert fetched(address.format(root), root).path == root / "inside.json"


@pytest.mark.parametrize(
    "address", ["../outside.json", "../absent.json", "{}/outside.json", "far", "up/outside.json"]
)
def test_no_path_or_link_leads_out_of_the_root(root, address):
    with pytest.raises(InputError, match="outside the source root"):
        fetched(address.format(root.parent), root)


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("absent.json", "no such file"),
        ("inside.json/more", "no such file"),
        ("loop", "links form a loop"),
        ("loop/../far", "links form a loop"),
        ("pipe", "is a pipe, socket or device"),
        ("a" * 5000, "path is too long"),
        ("a\0b", "a character that no path can have"),
        ("\ud800", "a character that no path can have"),
    ],
    ids=lambda value: ascii(value[:20]),
)
@pytest.mark.parametrize("rooted", [True, False])
def test_what_is_no_file_or_folder_gets_a_clear_error(root, monkeypatch, rooted, address, message):
    monkeypatch.chdir(root)

    with pytest.raises(InputError, match=message):
        fetched(address, root if rooted else None)


def test_a_root_that_is_not_mounted_is_an_outage(tmp_path):
    with pytest.raises(OutageError, match="source root is not there"):
        fetched("a.json", tmp_path / "absent")


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("gs://bucket/a.zip?key=hush", "cannot be fetched. Give a path, an https:// link"),
        ("file:///a.json", "cannot be fetched"),
        ("datasaur://", "is not datasaur://PROJECT_ID"),
        ("datasaur://me:hush@p1", "is not datasaur://PROJECT_ID"),
        ("label-studio://7/../users", "is not label-studio://PROJECT_ID"),
        ("https://[bad/a?key=hush", "is not a valid link|not under a prefix"),
    ],
)
def test_an_address_of_no_known_form_is_refused_without_its_secret(root, address, message):
    with pytest.raises(InputError, match=message) as raised:
        fetched(address, root)

    assert "hush" not in str(raised.value)
