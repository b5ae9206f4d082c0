import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from labelscore.temporary import TemporaryFolder, delete_abandoned_folders

HOLDS_A_COPY = """
from labelscore.temporary import TemporaryFolder
with TemporaryFolder() as folder:
    (folder / "copy.csv").write_text("a user's text")
    print(folder, flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.parametrize("sweep", [delete_abandoned_folders, lambda: TemporaryFolder().delete()])
def test_a_folder_stays_while_its_process_lives_and_goes_once_that_is_killed(temporary, sweep):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLDS_A_COPY], **pipes) as owner:
        folder = Path(owner.stdout.readline().strip())
        sweep()
        assert (folder / "copy.csv").exists()
        owner.kill()

    sweep()

    assert list(temporary.iterdir()) == []


def test_threads_that_make_and_sweep_folders_at_once_take_none_of_each_others(temporary):
    def use(number):
        with TemporaryFolder() as folder:
            (folder / "copy").write_text(str(number))
            delete_abandoned_folders()
            return int((folder / "copy").read_text())

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(use, range(400))) == list(range(400))
    assert list(temporary.iterdir()) == []


def test_a_folder_that_nothing_refers_to_is_deleted():
    path = TemporaryFolder().path

    assert not path.exists()


def test_a_sweep_leaves_other_files_alone_and_follows_no_link(temporary, tmp_path):
    (tmp_path / "kept").mkdir()
    kept = [tmp_path / "kept/file", temporary / "labelscore-notes.txt"]
    for file in kept:
        file.touch()
    (temporary / "labelscore-temporary-link").symlink_to(tmp_path / "kept")

    delete_abandoned_folders()

    assert all(file.exists() for file in kept)
