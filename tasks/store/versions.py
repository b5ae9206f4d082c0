"""A model's versions: the predictions that each of its events brought, kept until pruned."""

from collections.abc import Collection, Mapping

from sqlalchemy import select

from labelscore.errors import quote, suggest
from labelscore.models.options import Options
from schemas.events import PREVIOUS_VERSION
from schemas.jobs import ModelVersion
from tasks.store.clock import as_datetime
from tasks.store.database import Database
from tasks.store.errors import NotFoundError
from tasks.store.projects import Projects
from tasks.store.tables import predictions, runs

_KEPT = (
    select(*predictions.c["labeler", "job_id", "occurred_at", "options"])
    .where(predictions.c.state == "remembered", predictions.c.labels.is_not(None))
    .order_by(predictions.c.occurred_at.desc(), predictions.c.job_id.desc())
)


class Versions:
    """Lists versions and finds them by name. `Runs.load` scores them."""

    def __init__(self, database: Database, projects: Projects) -> None:
        self._database = database
        self._projects = projects

    def page(self, project_id: str, labeler: str | None = None) -> list[ModelVersion]:
        """The kept versions of one model or of all, newest first."""
        run = self._projects.get(project_id).run
        versions = self._versions(project_id, run.id if run else None)
        return [version for version in versions if labeler in (None, version.labeler)]

    def named(
        self, project_id: str, run_id: int, names: Collection[str]
    ) -> dict[str, ModelVersion]:
        """The versions that these names ask for, by the id that each is to have in the run."""
        if not any("@" in name or name == PREVIOUS_VERSION for name in names):
            return {}
        versions = self._versions(project_id, run_id)
        previous = _previous(versions)
        known = {version.id: version for version in versions} | previous
        for name in set(names) - known.keys():
            _refuse_unknown_version(name, known)
        found = {name: known[name] for name in names if name in known}
        return previous | found if PREVIOUS_VERSION in names else found

    def _versions(self, project_id: str, run_id: int | None) -> list[ModelVersion]:
        """List the versions. Of several with one name, only the current or the newest is kept."""
        used = self._database.value(select(runs.c.predictions).where(runs.c.id == run_id)) or {}
        found: dict[str, ModelVersion] = {}
        for row in self._database.rows(_KEPT.where(predictions.c.project_id == project_id)):
            name = Options.model_validate_json(row.options or "{}").version or f"job-{row.job_id}"
            version = ModelVersion(
                id=f"{row.labeler}@{name}",
                labeler=row.labeler,
                version=name,
                job_id=row.job_id,
                occurred_at=as_datetime(row.occurred_at),
                current=used.get(row.labeler) == row.job_id,
            )
            if version.current or version.id not in found:
                found[version.id] = version
        return list(found.values())


def _previous(versions: list[ModelVersion]) -> dict[str, ModelVersion]:
    """Find each model's previous version, given its versions with the newest first."""
    previous: dict[str, ModelVersion] = {}
    passed = set()
    for version in versions:
        if version.labeler in passed:
            previous.setdefault(f"{version.labeler}@{PREVIOUS_VERSION}", version)
        elif version.current:
            passed.add(version.labeler)
    return previous


def _refuse_unknown_version(name: str, known: Mapping[str, ModelVersion]) -> None:
    """Raise if the name is MODEL@VERSION for a known model. Any other name is ignored."""
    for model in {version.labeler for version in known.values()}:
        if name == f"{model}@{PREVIOUS_VERSION}":
            raise NotFoundError(
                f"{quote(model)} has no previous version in this project: none was sent before its "
                "current one, or it has been pruned."
            )
        if name.startswith(f"{model}@"):
            raise NotFoundError(
                f"The version {quote(name)} was never sent, or has been pruned. "
                + suggest(name, known)
            )
