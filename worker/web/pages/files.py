"""The files in the upload form, and the role of each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from labelscore.options import OPTIONS
from tasks.jobs.options import FOR_ONE_RUN
from tasks.store.uploads import folder_address
from worker.web.pages.address import Address

ROLES = {
    "source": "The project's labels",
    "truth": "Only the ground truth",
    "predictions": "A model's predictions",
    "remove": "Remove this file",
}
# What a project can do without a reviewer, by the option that asks for it.
NO_REVIEWER = {name: OPTIONS[name].title for name in ("majority", "agreement")}
# This choice beside those reads the labels as `agreement` does, and then leads to the Review tab.
NOT_REVIEWED = "later"

_NAMED_LIKE_TRUTH = re.compile(r"gold|truth|reviewer", re.IGNORECASE)
_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")


@dataclass(frozen=True)
class File:
    """An upload and its role. Several uploads of the project's labels make one, as a folder."""

    address: str
    role: str
    # The model's name, where the file holds predictions.
    labeler: str
    # The uploads in it, if it is a folder.
    members: tuple["File", ...] = ()

    @property
    def name(self) -> PurePosixPath:
        """The name that it was uploaded under."""
        return PurePosixPath(unquote(self.address.rpartition("/")[2]))

    @property
    def is_named_truth(self) -> bool:
        """Whether its name says that it holds the ground truth."""
        return suggests_truth(self.name.stem)

    @property
    def key(self) -> str:
        """A short name for it in the form, which stays while other files come and go."""
        return sha256(self.address.encode()).hexdigest()[:8]

    @property
    def prefix(self) -> str:
        """What the names of its options begin with in the form. Each model has its own options."""
        return f"{self.key}." if self.role == "predictions" else ""

    def can_keep(self, options: Mapping[str, Any]) -> bool:
        """Whether these options would last. Some that come with a model hold for one run only."""
        return self.role != "predictions" or FOR_ONE_RUN.isdisjoint(options)

    def in_form(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Options for this file, under the names that they have in the form."""
        named = {self.prefix + name: value for name, value in options.items()}
        # One menu stands for these switches.
        for name in NO_REVIEWER:
            if named.get(name):
                named["ground_truth"], named[name] = name, None
        return named


def suggests_truth(name: str) -> bool:
    """Tell whether the name of a file or a column suggests the ground truth."""
    return bool(_NAMED_LIKE_TRUTH.search(name))


def files_in(form: Address) -> list[File]:
    """The form's files. One that has just been added gets the role that is likeliest."""
    rows = zip_longest(*map(form.all, ("file", "role", "labeler")), fillvalue="")
    unique = {
        address: File(address, role, labeler)
        for address, role, labeler in rows
        if address and role != "remove"
    }
    files = [replace(one, labeler=one.labeler.strip() or one.name.stem) for one in unique.values()]
    if form.get("project"):
        return [replace(one, role="predictions") for one in files]
    guessed = _guess_roles(files)
    files = [
        replace(one, role=one.role or guessed.get(one.address, "predictions")) for one in files
    ]
    sources = tuple(file for file in files if file.role == "source")
    if len(sources) < 2:
        return files
    name = f"{sources[0].name.stem} and {len(sources) - 1} more".replace(".", " ")
    folder = File(folder_address((one.address for one in sources), name), "source", "", sources)
    return [folder, *(file for file in files if file.role != "source")]


def _guess_roles(files: list[File]) -> dict[str, str]:
    """The roles of the new files that are not predictions, by address."""
    new = [file for file in files if not file.role]
    if not new or any(file.role == "source" for file in files):
        return {}
    truth = next((file for file in new if file.is_named_truth), None)
    others = [file for file in new if file is not truth]
    # A crowd's answers come as one table, with the truth in a second.
    if truth and len(others) == 1 and all(file.name.suffix.lower() in _TABLES for file in new):
        return {truth.address: "truth", others[0].address: "source"}
    return {(truth or new[0]).address: "source"}
