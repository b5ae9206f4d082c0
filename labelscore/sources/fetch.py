"""From a source's address to a file on this machine."""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from labelscore.addresses import quote_address, scheme_of, shown_address
from labelscore.errors import InputError, OutageError, quote
from labelscore.sources.ranged import RemoteFiles

# Each names a module of `labelscore.sources.remote` that has `download(what, folder, settings)`.
_REMOTE = {"https": "https", "s3": "s3", "datasaur": "datasaur", "label-studio": "label_studio"}
_PROJECT = re.compile(r"([\w-]{1,100})/?", re.ASCII)
_PATH_FAULTS = {
    errno.ENOENT: "there is no such file",
    errno.ENOTDIR: "there is no such file",
    errno.EACCES: "labelscore has no permission to read it",
    errno.ELOOP: "its links form a loop",
    errno.ENAMETOOLONG: "the path is too long",
}


class Fetched(NamedTuple):
    """A file or a folder. A large remote one is downloaded only if its `path` is asked for."""

    data: Path | RemoteFiles
    # What messages call it. It holds no credential.
    name: str
    # It is not a download, so other workers can read it too.
    shared: bool

    @property
    def path(self) -> Path:
        """Where it is on this machine."""
        return self.data if isinstance(self.data, Path) else self.data.save()


# Makes an address a file for as long as the context lasts. `fetch` is one.
Fetch = Callable[[str], AbstractContextManager[Fetched]]


@contextmanager
def fetch(
    address: str, root: Path | None = None, schemes: Mapping[str, Fetch] | None = None
) -> Iterator[Fetched]:
    """Find or download the file at an address. A download is deleted when the context ends.

    A path is relative to `root` and cannot leave it; with no root, any path will do. `schemes`
    has the caller's own kinds of address, such as the service's `upload`.
    """
    if (scheme := scheme_of(address)) is None:
        yield Fetched(_local(address, root), address, shared=True)
    elif schemes and scheme in schemes:
        with schemes[scheme](address.strip()) as fetched:
            yield fetched
    else:
        with _downloaded(scheme, address.strip()) as data:
            yield Fetched(data, shown_address(address), shared=isinstance(data, RemoteFiles))


def _local(address: str, root: Path | None) -> Path:
    if root is not None and not root.is_dir():
        raise OutageError("The source root is not there. Mount it, or set LABELSCORE_SOURCE_ROOT.")
    try:
        path = Path(address) if root is None else _inside(root, address)
        mode = path.stat().st_mode
    except ValueError:
        raise InputError(f"{quote(address)} has a character that no path can have.") from None
    except OSError as error:
        if fault := _PATH_FAULTS.get(error.errno or 0):
            raise InputError(f"{quote_address(address)}: {fault}. Check the path.") from None
        raise OutageError(f"{quote(address)} cannot be read: {error.strerror}.") from None
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise InputError(f"{quote(address)} is a pipe, socket or device. Save it as a file first.")
    return path


def _inside(root: Path, address: str) -> Path:
    """Resolve a path and refuse it if it leaves the root.

    It is checked before its existence is, so that no error reveals which files are outside.
    """
    top = os.path.realpath(root)
    for strict in (False, True):
        path = Path(os.path.realpath(root / address, strict=strict))
        if not path.is_relative_to(top):
            raise InputError(f"{quote(address)} is outside the source root. Move the file into it.")
    return path


@contextmanager
def _downloaded(scheme: str, address: str) -> Iterator[Path | RemoteFiles]:
    # These are imported here, so that a local file does not pay for them.
    from labelscore.temporary import TemporaryFolder

    if scheme not in _REMOTE:
        raise InputError(
            f"{quote_address(address)} cannot be fetched. Give a path, an https:// link, "
            "s3://BUCKET/KEY, datasaur://PROJECT_ID or label-studio://PROJECT_ID."
        )
    what = address if scheme in ("https", "s3") else _project_id(scheme, address)
    try:
        remote = import_module(f"labelscore.sources.remote.{_REMOTE[scheme]}")
        from labelscore.sources.remote.settings import RemoteSettings
    except ModuleNotFoundError as error:
        raise InputError(f"{scheme}:// needs the package {error.name}. Install it.") from None
    with TemporaryFolder() as folder:
        yield remote.download(what, folder, RemoteSettings())


def _project_id(scheme: str, address: str) -> str:
    if not (found := _PROJECT.fullmatch(address.partition("://")[2])):
        raise InputError(
            f"{quote_address(address)} is not {scheme}://PROJECT_ID. Give only the project's id; "
            "the server and the credentials come from the settings."
        )
    return found[1]
