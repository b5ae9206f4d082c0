"""The files in the upload form, and the part that each is to play."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from tasks.jobs.options import FOR_ONE_RUN
from worker.web.pages.address import Address

ROLES = {
    "source": "The project's labels",
    "truth": "Only the ground truth",
    "predictions": "A model's predictions",
    "remove": "Remove this file",
}
# What a project can do without a reviewer, by the option that asks for it.
NO_REVIEWER = {"majority": "Majority vote", "agreement": "Agreement only"}

_NAMED_LIKE_TRUTH = re.compile(r"gold|truth|reviewer", re.IGNORECASE)
_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")


@dataclass(frozen=True)
class File:
    """An upload, with the part that it is to play."""

    address: str
    role: str
    # The model's name, where the file holds predictions.
    labeler: str

    @property
    def name(self) -> PurePosixPath:
        return PurePosixPath(unquote(self.address.rpartition("/")[2]))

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
        return {self.prefix + name: value for name, value in options.items()}


def files_in(form: Address) -> list[File]:
    """The form's files. One that has just been added gets the role that is likeliest."""
    rows = zip_longest(*map(form.all, ("file", "role", "labeler")), fillvalue="")
    unique = {row[0]: File(*row) for row in rows if row[0] and row[1] != "remove"}
    files = [replace(one, labeler=one.labeler.strip() or one.name.stem) for one in unique.values()]
    if form.get("project"):
        return [replace(one, role="predictions") for one in files]
    guessed = _guess_roles(files)
    return [replace(one, role=one.role or guessed.get(one.address, "predictions")) for one in files]


def _guess_roles(files: list[File]) -> dict[str, str]:
    """The roles of the new files that are not predictions, by address."""
    new = [file for file in files if not file.role]
    if not new or any(file.role == "source" for file in files):
        return {}
    truth = next((file for file in new if _NAMED_LIKE_TRUTH.search(file.name.stem)), None)
    others = [file for file in new if file is not truth]
    # A crowd's answers come as one table, with the truth in a second.
    if truth and len(others) == 1 and all(file.name.suffix.lower() in _TABLES for file in new):
        return {truth.address: "truth", others[0].address: "source"}
    return {(truth or new[0]).address: "source"}
