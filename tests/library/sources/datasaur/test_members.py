import os
import stat
import struct
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import pytest

from labelscore import limits
from labelscore.errors import InputError
from tests.support.datasaur_exports import TOP, as_bytes, small_export, write_folder, write_zip
from tests.support.memory import MEMORY_CAP, refusal_under_memory_cap
from tests.support.scoring import score, write

REVIEWED = f"{TOP}/REVIEW/a.json"
# Where a field lies in a member's entry in the zip's list.
FLAGS, UNPACKED_SIZE = 8, 24


def declare(path, field, packed):
    """Overwrite one field of every entry."""
    members, *entries = path.read_bytes().split(b"PK\x01\x02")
    changed = [entry[: field - 4] + packed + entry[field - 4 + len(packed) :] for entry in entries]
    return write(path, b"PK\x01\x02".join([members, *changed]))


@pytest.fixture(scope="module")
def bomb(tmp_path_factory):
    """A zip whose one member unpacks to more than the memory cap."""
    path = tmp_path_factory.mktemp("bomb") / "export.zip"
    with (
        ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as zip_,
        zip_.open(REVIEWED, "w") as file,
    ):
        file.writelines([b" " * limits.MIB] * (MEMORY_CAP // limits.MIB + 1))
    return path.read_bytes()


def test_a_member_past_the_limit_is_refused_unread(tmp_path, bomb):
    path = write(tmp_path / "export.zip", bomb)
    with ZipFile(path, "a", ZIP_STORED) as zip_:
        # With this, the zip as a whole is large enough for what it unpacks to.
        zip_.writestr("padding", bytes(3 * limits.MIB))

    assert "larger than the limit of 256 MiB" in refusal_under_memory_cap(path)


def test_a_member_is_not_unpacked_past_the_size_that_it_declares(tmp_path, bomb):
    path = declare(write(tmp_path / "export.zip", bomb), UNPACKED_SIZE, struct.pack("<I", 2**22))

    assert "the zip is damaged" in refusal_under_memory_cap(path)


def test_a_zip_that_unpacks_past_the_limit_is_refused_unread(tmp_path):
    path = write_zip(tmp_path / "export.zip", {f"REVIEW/{n}.json": b"" for n in range(100)})

    declare(path, UNPACKED_SIZE, struct.pack("<I", 200 * limits.MIB))

    assert "unpacks to more than the limit of 256 MiB" in refusal_under_memory_cap(path)


def test_too_many_members_are_refused_though_the_zip_says_that_it_has_one(tmp_path):
    whole = write_zip(tmp_path / "export.zip", {"a": b""}).read_bytes()
    start, end = whole.index(b"PK\x01\x02"), whole.index(b"PK\x05\x06")
    listing = whole[start:end] * (limits.ARCHIVE_MEMBERS + 1)
    ending = whole[end : end + 12] + struct.pack("<I", len(listing)) + whole[end + 16 :]

    path = write(tmp_path / "export.zip", whole[:start] + listing + ending)

    assert "more than the limit of 1,000,000 files" in refusal_under_memory_cap(path)


@pytest.mark.parametrize("key", [b"comments", b"rowAnswers"])
def test_deeply_nested_json_is_refused(tmp_path, key):
    nested = b'{"data":{"%s":%s}}' % (key, b"[" * 10**6 + b"]" * 10**6)

    path = write_zip(tmp_path / "export.zip", {REVIEWED: nested})

    assert "nested past the limit" in refusal_under_memory_cap(path)


def test_a_folder_has_the_same_limit_on_files(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 3)

    with pytest.raises(InputError, match="more than the limit of 3 files"):
        score(write_folder(tmp_path, small_export()))


def test_a_zip_need_not_be_compressed(tmp_path):
    assert score(write_zip(tmp_path / "e.zip", small_export(), ZIP_STORED)).scores.accuracy == 0.5


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: declare(path, FLAGS, b"\1"), "encrypted"),
        (lambda path: write(path, path.read_bytes()[:-100]), "damaged or cut short"),
        (lambda path: write(path, path.read_bytes().replace(b"Oslo", b"Rome")), "damaged"),
        (lambda path: write(path, b"<html>Sign in</html>"), "damaged or cut short"),
        (lambda path: write_zip(path, small_export(), ZIP_BZIP2), "not compressed with Deflate"),
    ],
)
def test_a_zip_that_cannot_be_read_says_why(tmp_path, spoil, message):
    path = write_zip(tmp_path / "export.zip", small_export(), ZIP_STORED)

    with pytest.raises(InputError, match=message):
        score(spoil(path))


def test_a_link_in_a_zip_is_not_followed(tmp_path):
    link = ZipInfo(REVIEWED)
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    outside = write(tmp_path / "outside.json", small_export()[REVIEWED])

    with pytest.raises(InputError, match="it is a link"):
        score(write_zip(tmp_path / "export.zip", [(link, bytes(outside))]))


def test_a_members_name_leads_nowhere_on_disk(tmp_path):
    files = {name.replace(TOP, ".."): content for name, content in small_export().items()}
    (inner := tmp_path / "inner").mkdir()
    write_folder(tmp_path, {"REVIEW/a.json": b"not this one"})

    assert score(write_zip(inner / "export.zip", files)).scores.accuracy == 0.5
    assert (tmp_path / "REVIEW/a.json").read_bytes() == b"not this one"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.symlink_to("../../../outside.json"), "is a link"),
        (lambda path: path.symlink_to("../../.."), "is a link"),
        (lambda path: path.symlink_to(path.name), "is a link"),
        (os.mkfifo, "is a pipe, socket or device"),
    ],
)
def test_a_folder_may_hold_no_pipe_and_no_link_that_leaves_it(tmp_path, make, message):
    folder = write_folder(tmp_path / "export", small_export())
    write(tmp_path / "outside.json", as_bytes(small_export()[REVIEWED]))

    make(folder / TOP / "REVIEW" / "b.json")

    with pytest.raises(InputError, match=f"REVIEW/b.json' {message}"):
        score(folder)


def test_a_link_to_a_file_in_the_folder_is_read(tmp_path):
    reviewed = write_folder(tmp_path, small_export()) / REVIEWED
    reviewed.symlink_to(reviewed.rename(tmp_path / "stored"))

    assert score(tmp_path).scores.accuracy == 0.5
