"""The file in the home folder that says where the embedded broker listens.

Its writer keeps it locked. The lock goes with the process, however that ends, so an address that is
not locked is stale and its port may belong to someone else by now.
"""

import fcntl
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from labelscore.errors import InputError
from schemas.settings import Settings

# The lock is tried several times, since a reader or an owner just killed may hold it briefly.
_LOCK_TRIES = 20
_LOCK_PAUSE_SECONDS = 0.05


def broker_folder(home: Path) -> Path:
    """Give the folder that holds the embedded broker's files."""
    return home / "broker"


def read_address(home: Path) -> str | None:
    """The URL of the embedded broker that is running on this home folder, if one is."""
    try:
        with (broker_folder(home) / "address").open() as file:
            return None if _lock(file, fcntl.LOCK_SH) else file.read().strip() or None
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None


def joining(settings: Settings) -> Settings:
    """Adopt the source root of a running `up`, which may have been started in another folder."""
    if settings.redis_url or "source_root" in settings.model_fields_set:
        return settings
    if not read_address(settings.home):
        return settings
    root = (broker_folder(settings.home) / "source-root").read_bytes()
    return settings.model_copy(update={"source_root": Path(os.fsdecode(root))})


@contextmanager
def claim_address(settings: Settings) -> Iterator[None]:
    """Choose a loopback port and a password, and publish them until the context ends."""
    home = settings.home
    with _open_for_owner(broker_folder(home) / "address") as file:
        for _ in range(_LOCK_TRIES):
            if _lock(file, fcntl.LOCK_EX):
                break
            time.sleep(_LOCK_PAUSE_SECONDS)
        else:
            raise InputError(
                f"labelscore is already running on {home}. Add to it with `labelscore worker`, "
                "or set LABELSCORE_HOME to another folder."
            )
        file.truncate(0)
        (broker_folder(home) / "source-root").write_bytes(bytes(settings.source_root.absolute()))
        address = f"redis://default:{secrets.token_hex(24)}@127.0.0.1:{_free_port()}/0"
        print(address, file=file, flush=True)
        try:
            yield
        finally:
            file.truncate(0)


def _open_for_owner(path: Path) -> TextIO:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w")
    except OSError as error:
        raise InputError(
            f"Cannot write {error.filename}: {error.strerror}. "
            "Set LABELSCORE_HOME to a folder that you can write to."
        ) from None


def _lock(file: TextIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
