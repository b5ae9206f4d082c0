"""Uploaded files on their way to a project: their options, previews and events."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from labelscore.errors import InputError, quote
from labelscore.models.contract import validated
from labelscore.models.options import Options
from schemas.api import PreviewRequest
from schemas.events import parse_event
from schemas.jobs import ProjectSummary
from tasks.store.errors import NotFoundError
from tasks.store.store import Store
from worker.web.pages.address import Address
from worker.web.pages.earlier_options import model_options, project_options
from worker.web.pages.files import NO_REVIEWER, ROLES, File, files_in
from worker.web.pages.form_fields import values_for


@dataclass(frozen=True)
class Draft:
    """What the upload form says. The form holds only what its user chose."""

    form: Address
    files: list[File]
    # The project's id, which is also the name of a new one.
    project_id: str
    # It is None if the project is new.
    project: ProjectSummary | None
    # The options of the labels that each file is a correction of.
    earlier: dict[File, dict[str, Any]]

    @classmethod
    def of(cls, form: Address, store: Store) -> Self:
        """Read the form, and look up the project that it names."""
        files = files_in(form)
        stem = next((file.name.stem for file in files if file.role == "source"), "")
        project_id = form.get("project") or form.get("name").strip() or stem
        project, earlier = None, {}
        if form.get("project"):
            project = store.projects.get(project_id)
        elif project_id:
            with suppress(NotFoundError):
                project = store.projects.get(project_id)
        if project and files:
            of_models = model_options(store, project_id)
            for file in files:
                if file.role == "source":
                    earlier[file] = project_options(store, project_id)
                elif file.role == "predictions":
                    earlier[file] = of_models.get(file.labeler, {})
        return cls(form, files, project_id, project, earlier)

    @property
    def adds_predictions(self) -> bool:
        """Whether all its files are predictions for a project that stays as it is."""
        return bool(self.form.get("project"))

    def having(self, role: str) -> list[File]:
        """The files that play a role."""
        return [file for file in self.files if file.role == role]

    def keeps_options(self, file: File) -> bool:
        """Whether a file starts from the earlier options. It does unless the user says no."""
        return self.form.get(f"{file.prefix}keep") != "false"

    def kept_options(self, file: File) -> dict[str, Any]:
        """The options that a file has where the form says nothing."""
        return self.earlier.get(file, {}) if self.keeps_options(file) else {}

    def options_of(self, file: File) -> dict[str, Any]:
        """The options that a file is to be read with, without those that have their default."""
        kept = self.kept_options(file)
        chosen = values_for(Options, self.form.under(file.prefix).without(["name", "truth"]))
        if file.role == "source":
            if truths := self.having("truth"):
                chosen["truth"] = truths[0].address
            if (stand_in := self.form.get("ground_truth")) in NO_REVIEWER:
                chosen |= {stand_in: True, "reviewer": None, "truth": chosen.get("truth")}
            if chosen.keys() & {"reviewer", "truth"}:
                # Ground truth that is chosen now takes the place of a stand-in for it.
                kept = {name: value for name, value in kept.items() if name not in NO_REVIEWER}
        return validated(Options, kept | chosen).model_dump(mode="json", exclude_defaults=True)

    def preview_request(self, file: File) -> PreviewRequest:
        """What to ask about a source, along with its predictions, or about one model's file."""
        asked: dict[str, Any] = {"source": file.address, "options": self.options_of(file)}
        if self.project and (file.role == "source" or self.adds_predictions):
            asked["project_id"] = self.project_id
        if file.role == "source":
            asked["predictions"] = {
                labeler: {"source": one.address, "options": self.options_of(one) or None}
                for labeler, one in self._predictions().items()
            }
        else:
            asked |= {"as_predictions": True, "labeler": file.labeler}
        return validated(PreviewRequest, asked)

    def events(self) -> list[bytes]:
        """The events that score the files. Roles or names that do not fit raise an InputError."""
        # A completion's options are the project's, so a model that has its own is sent apart.
        apart = {
            labeler: file
            for labeler, file in self._predictions().items()
            if self.adds_predictions or self.options_of(file)
        }
        events = [] if self.adds_predictions else [self._completion(apart)]
        events += [
            {
                "type": "agent.finished",
                "labeler": labeler,
                "predictions": file.address,
                "options": self.options_of(file),
            }
            for labeler, file in apart.items()
        ]
        bodies = (json.dumps(event | {"project_id": self.project_id}) for event in events)
        return [parse_event(body.encode()).to_bytes() for body in bodies]

    def _completion(self, apart: dict[str, File]) -> dict[str, Any]:
        sources = self.having("source")
        if len(sources) != 1 or self.having("truth")[1:]:
            raise InputError(
                f"Exactly one file must be “{ROLES['source']}”, and at most one “{ROLES['truth']}”."
            )
        name = self.project.name if self.project else self.project_id
        return {
            "type": "project.completed",
            "source": sources[0].address,
            "predictions": {
                labeler: file.address
                for labeler, file in self._predictions().items()
                if labeler not in apart
            },
            "options": self.options_of(sources[0]) | {"name": name},
        }

    def _predictions(self) -> dict[str, File]:
        found: dict[str, File] = {}
        for file in self.having("predictions"):
            if found.setdefault(file.labeler, file) != file:
                raise InputError(f"Two models are called {quote(file.labeler)}. Rename one.")
        return found
