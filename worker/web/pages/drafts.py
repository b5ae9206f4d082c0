"""Uploaded files on their way to a project: what each one is, and the events that score them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any, Self
from urllib.parse import unquote

from labelscore.errors import InputError, quote
from labelscore.models.contract import validated
from labelscore.models.options import Options
from worker.web.pages.address import Address
from worker.web.pages.form_fields import values_for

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


@dataclass(frozen=True)
class Draft:
    """What the upload form says. With a `project_id`, its files are predictions."""

    files: list[File]
    form: Address
    project_id: str | None

    @classmethod
    def of(cls, form: Address) -> Self:
        """Read the form. A file that has just been added gets the role that is likeliest."""
        project_id = form.get("project") or None
        rows = zip_longest(*map(form.all, ("file", "role", "model")), fillvalue="")
        unique = {row[0]: File(*row) for row in rows if row[0] and row[1] != "remove"}
        files = [
            replace(one, labeler=one.labeler.strip() or one.name.stem) for one in unique.values()
        ]
        guessed = {} if project_id else _guess_roles(files)
        files = [
            replace(one, role=one.role or guessed.get(one.address, "predictions")) for one in files
        ]
        return cls(files, form, project_id)

    @property
    def name(self) -> str:
        """The new project's name, which is also its id."""
        sources = self.having("source")
        return self.form.get("name").strip() or (sources[0].name.stem if sources else "")

    def having(self, role: str) -> list[File]:
        """The files that play a role."""
        return [file for file in self.files if file.role == role]

    def options(self) -> Options:
        """How the files are to be read and counted."""
        values = values_for(Options, self.form.without(["name", "truth"]))
        if ground_truth := self.form.get("ground_truth"):
            values |= {ground_truth: True, "reviewer": None}
        if truths := self.having("truth"):
            values["truth"] = truths[0].address
        return validated(Options, values)

    def events(self) -> Iterator[dict[str, Any]]:
        """The events that score the files. Roles or names that do not fit raise an InputError."""
        options = self.options().model_dump(mode="json", exclude_defaults=True)
        predictions = self._predictions()
        if self.project_id:
            about = {"type": "agent.finished", "project_id": self.project_id, "options": options}
            for labeler, address in predictions.items():
                yield about | {"labeler": labeler, "predictions": address}
            return
        sources = self.having("source")
        if len(sources) != 1 or self.having("truth")[1:]:
            raise InputError(
                f"Exactly one file must be “{ROLES['source']}”, and at most one “{ROLES['truth']}”."
            )
        yield {
            "type": "project.completed",
            "project_id": self.name,
            "source": sources[0].address,
            "predictions": predictions,
            "options": options | {"name": self.name},
        }

    def _predictions(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for file in self.having("predictions"):
            if found.setdefault(file.labeler, file.address) != file.address:
                raise InputError(f"Two models are called {quote(file.labeler)}. Rename one.")
        return found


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
