"""Folders for temporary copies of users' files, which are deleted even if their process is killed.

A process keeps each of its folders locked. The lock goes with the process, however that ends, so a
folder that is not locked is abandoned, and any other process may delete it.
"""

import gc
import os
import shutil
import sys
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

_PREFIX = "labelscore-temporary-"
# Those that were made since `delete_unused_folders` last ran.
_NEW_FOLDERS: "weakref.WeakSet[TemporaryFolder]" = weakref.WeakSet()


class TemporaryFolder:
    """A private folder in `TMPDIR`. As a context manager, it gives its path.

    It is deleted by `delete`, at the end of the context, or when nothing refers to it any more. If
    the process is killed first, `delete_abandoned_folders` deletes it.
    """

    def __init__(self) -> None:
        delete_abandoned_folders()
        self.path, descriptor = _make_locked()
        self.delete = weakref.finalize(self, _delete, self.path, descriptor)
        _NEW_FOLDERS.add(self)

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.delete()


def delete_unused_folders() -> None:
    """Delete now the new folders that only garbage refers to, whose collection may be far off."""
    if any(folder.delete.alive for folder in list(_NEW_FOLDERS)):
        gc.collect()
    # Collecting is slow, so a folder that stays in use must not cause it each time.
    _NEW_FOLDERS.clear()


def delete_abandoned_folders() -> None:
    """Delete the temporary folders whose process has ended. It never raises."""
    with suppress(OSError):
        root = tempfile.gettempdir()
        # Path.glob would make an object of each of the machine's temporary files.
        for name in os.listdir(root):  # noqa: PTH208
            if name.startswith(_PREFIX):
                with suppress(OSError):
                    _delete_if_abandoned(Path(root, name))


def _delete_if_abandoned(folder: Path) -> None:
    descriptor = _lock(folder)
    if descriptor is not None:
        _delete(folder, descriptor)


def _make_locked() -> tuple[Path, int | None]:
    while True:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        try:
            descriptor = _lock(folder)
        except (BlockingIOError, FileNotFoundError):
            # Before it was locked, another process took it for abandoned.
            continue
        if folder.exists():
            return folder, descriptor
        _delete(folder, descriptor)


def _lock(folder: Path) -> int | None:
    """Lock a folder until the descriptor is closed. Raises `BlockingIOError` if it is locked.

    Gives None where the system cannot lock a folder, as on Windows.
    """
    if sys.platform == "win32":
        return None
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        if isinstance(error, BlockingIOError):
            raise
        return None
    return descriptor


def _delete(folder: Path, descriptor: int | None) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if descriptor is not None:
        os.close(descriptor)
