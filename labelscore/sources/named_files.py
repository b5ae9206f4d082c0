"""Several files that are given as one source: one by one, in a folder or in a zip."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from labelscore.errors import InputError, encodable
from labelscore.labels.names import by_number
from labelscore.sources.members import Member, list_members
from labelscore.sources.ranged import RangedFile
from labelscore.sources.recognition import holds_labels, names_labels


class NamedFiles(NamedTuple):
    """Files on this machine, each under the path or address by which the user knows it."""

    paths: dict[str, Path]

    def short_names(self) -> list[str]:
        """The files' names, as `short_names` gives them."""
        return short_names(list(self.paths))


def short_names(paths: list[str]) -> list[str]:
    """What tells some files apart: their names without the ending, or else their folders'."""
    given = [PurePosixPath(name.replace("\\", "/")) for name in paths]
    ways = (
        [path.stem for path in given],
        [path.parent.name for path in given],
        [f"{path.parent.name}/{path.stem}" for path in given],
    )
    distinct = (way for way in ways if len({*map(str.casefold, way)} - {""}) == len(given))
    return [encodable(name) for name in next(distinct, paths)]


def name_of(path: Path) -> str:
    """Give a folder's name, or a file's without its ending."""
    return encodable(path.resolve().name if path.is_dir() else path.stem)


def members_with_labels(path: Path) -> dict[str, Member]:
    """The files of labels in a folder or zip, in order, each under its path within it."""
    members = sorted(
        filter(holds_labels, list_members(path)), key=lambda one: [*map(by_number, one.parts)]
    )
    return {"/".join(member.parts): member for member in members}


def files_with_labels(files: Iterable[RangedFile]) -> list[RangedFile]:
    """As `members_with_labels`, for the files of a remote folder."""
    with_labels = (file for file in files if names_labels(file.name.rpartition("/")[2]))
    return sorted(with_labels, key=lambda file: [*map(by_number, file.name.split("/"))])


@contextmanager
def unpacked(path: Path) -> Iterator[NamedFiles]:
    """Copies of the files of labels in a folder or zip, which last until the context ends."""
    # On demand, so that a lone file does not pay for it.
    from labelscore.temporary import TemporaryFolder

    if not (members := members_with_labels(path)):
        raise InputError("it holds no file of labels.")
    with TemporaryFolder() as folder:
        # A member's own name could lead anywhere, so the copies are numbered.
        paths = {name: folder / f"{n}{members[name].suffix}" for n, name in enumerate(members)}
        for name, copy in paths.items():
            copy.write_bytes(members[name].read())
        yield NamedFiles(paths)
