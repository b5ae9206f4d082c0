"""Uploaded files on their way to a project: their options, previews and events."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from labelscore.errors import InputError, quote
from labelscore.models.contract import validated
from labelscore.models.options import Options
from schemas.api import PreviewRequest
from schemas.jobs import ProjectSummary
from tasks.store.errors import NotFoundError
from tasks.store.store import Store
from worker.web.pages.address import Address
from worker.web.pages.earlier_options import model_options, project_options
from worker.web.pages.files import NO_REVIEWER, NOT_REVIEWED, ROLES, File, files_in
from worker.web.pages.form_fields import values_for


@dataclass(frozen=True)
class Draft:
    """The state of the upload form: its files, their options and the project that they are for."""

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

    @property
    def batch(self) -> str:
        """The batch that its labels are to be. It is blank if they are the whole project."""
        return self.form.get("batch").strip()

    @property
    def awaits_review(self) -> bool:
        """Whether its labels are said to have no ground truth yet."""
        return self.form.get("ground_truth") == NOT_REVIEWED

    def having(self, role: str) -> list[File]:
        """The files that play a role."""
        return [file for file in self.files if file.role == role]

    def keeps_options(self, file: File) -> bool:
        """Whether a file starts from the earlier options. It does unless the user says no."""
        return self.form.get(f"{file.prefix}keep") != "false"

    def kept_options(self, file: File) -> dict[str, Any]:
        """Return the earlier options that a corrected file keeps. The form can override them."""
        return self.earlier.get(file, {}) if self.keeps_options(file) else {}

    def options_of(self, file: File) -> dict[str, Any]:
        """The options that a file is to be read with, without those that have their default."""
        kept = self.kept_options(file)
        chosen = values_for(Options, self.form.under(file.prefix).without(["name", "truth"]))
        if file.role == "source":
            if truths := self.having("truth"):
                chosen["truth"] = truths[0].address
            stand_in = "agreement" if self.awaits_review else self.form.get("ground_truth")
            if stand_in in NO_REVIEWER:
                chosen |= {stand_in: True, "reviewer": None, "truth": chosen.get("truth")}
            if self.batch:
                # A file of ground truth was for the labels that it came with.
                kept = {name: value for name, value in kept.items() if name != "truth"}
            if chosen.keys() & {"reviewer", "truth"}:
                # Ground truth that is chosen now takes the place of a stand-in for it.
                kept = {name: value for name, value in kept.items() if name not in NO_REVIEWER}
        return validated(Options, kept | chosen).model_dump(mode="json", exclude_defaults=True)

    def requests(self) -> dict[File, PreviewRequest]:
        """What to preview: the source with all that comes with it, or each model's file.

        Roles or names that do not fit raise an InputError.
        """
        predictions = self._predictions()
        asked: dict[File, dict[str, Any]] = {}
        if self.adds_predictions:
            asked = {one: {"as_predictions": True, "labeler": one.labeler} for one in self.files}
        elif self.having("source") and not self.having("truth")[1:]:
            with_source = {
                labeler: {"source": one.address, "options": self.options_of(one) or None}
                for labeler, one in predictions.items()
            }
            asked = {self.having("source")[0]: {"predictions": with_source}}
        elif self.files:
            raise InputError(
                f"At least one file must hold “{ROLES['source']}”, and at most one "
                f"“{ROLES['truth']}”."
            )
        common = {"project_id": self.project_id if self.project else None}
        return {
            file: validated(
                PreviewRequest,
                own | common | {"source": file.address, "options": self.options_of(file)},
            )
            for file, own in asked.items()
        }

    def as_unreviewed(self) -> dict[File, PreviewRequest]:
        """What to preview if nobody has reviewed the labels, unless the form says who has."""
        is_named = self.form.get("ground_truth") or self.form.get("reviewer")
        if is_named or self.adds_predictions or self.having("truth"):
            return {}
        return replace(self, form=self.form.but(ground_truth=NOT_REVIEWED)).requests()

    def events(self) -> list[bytes]:
        """The events that score the files, which are the very ones that were previewed."""
        events = [
            one for asked in self.requests().values() for one in asked.events(self.project_id)
        ]
        if events and not self.adds_predictions:
            name = self.project.name if self.project else self.project_id
            events[0] = events[0].with_options({"name": name})
        return [event.to_bytes() for event in events]

    def _predictions(self) -> dict[str, File]:
        found: dict[str, File] = {}
        for file in self.having("predictions"):
            if found.setdefault(file.labeler, file) != file:
                raise InputError(f"Two models are called {quote(file.labeler)}. Rename one.")
        return found
