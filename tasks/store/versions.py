"""A model's versions: the predictions that each of its events brought, kept until pruned."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import select

from labelscore.models.options import Options
from labelscore.options import PREVIOUS
from labelscore.scoring.history import Version, why_no_version
from labelscore.scoring.scored_run import ScoredRun
from schemas.jobs import ModelVersion
from tasks.store.clock import as_datetime
from tasks.store.database import Database
from tasks.store.errors import NotFoundError
from tasks.store.labels import EventOrder, Submission
from tasks.store.projects import Projects
from tasks.store.tables import predictions, runs

# Pruning leaves each model's latest versions, among which a gate with any filters or margin finds
# the same baseline as before.
VERSIONS_KEPT = 10

_KEPT = select(*predictions.c["labeler", "occurred_at", "job_id", "options"]).where(
    predictions.c.state == "remembered",
    predictions.c.labels.is_not(None),
    # Predictions for one batch are part of that batch, and no version of the model.
    predictions.c.batch.is_(None),
)


class Versions:
    """Lists a project's versions. `Runs.load` scores them."""

    def __init__(self, database: Database, projects: Projects) -> None:
        self._database = database
        self._projects = projects

    def page(self, project_id: str, labeler: str | None = None) -> list[ModelVersion]:
        """The kept versions of one model or of all, newest first, with each name once."""
        run = self._projects.get(project_id).run
        used = run and self._database.value(select(runs.c.predictions).where(runs.c.id == run.id))
        submissions = self._submissions(project_id)
        occurred_at = {each.order.job_id: each.order.occurred_at for each in submissions}
        return [
            ModelVersion(
                id=version.id,
                labeler=version.labeler,
                version=version.name,
                job_id=version.job_id,
                occurred_at=as_datetime(occurred_at[version.job_id]),
                current=version.is_current,
            )
            for version in reversed(versions_of(submissions, used or {}))
            if labeler in (None, version.labeler) and not version.is_replaced
        ]

    def kept(self, project_id: str, used: Mapping[str, int]) -> list[Version]:
        """All the kept versions, oldest first. `used` has the job of each one that a run holds."""
        return versions_of(self._submissions(project_id), used)

    def _submissions(self, project_id: str) -> list[Submission]:
        rows = self._database.rows(_KEPT.where(predictions.c.project_id == project_id))
        return [
            Submission(labeler, EventOrder(*order), True, Options.model_validate_json(own or "{}"))
            for labeler, *order, own in rows
        ]


def versions_of(submissions: Iterable[Submission], used: Mapping[str, int]) -> list[Version]:
    """List the submissions that brought labels as versions, oldest first.

    Of several with one name, the name goes to the current one, or else to the newest.
    """
    kept = sorted((each for each in submissions if each.has_labels), key=lambda each: each.order)
    current = [each for each in kept if used.get(each.labeler) == each.order.job_id]
    owners = {(each.labeler, each.options.version): each for each in [*kept, *current]}
    return [
        Version(
            labeler=each.labeler,
            job_id=each.order.job_id,
            is_current=each in current,
            is_replaced=bool(name := each.options.version) and owners[each.labeler, name] != each,
            options=each.options,
        )
        for each in kept
    ]


def named_versions(scored_run: ScoredRun, names: Collection[str]) -> dict[str, Version]:
    """Find the versions that names such as MODEL@VERSION ask for. Other names are ignored."""
    if not (scored_run.history and (names := [name for name in names if "@" in name])):
        return {}
    versions, found = scored_run.history.versions(), {}
    for name in names:
        model, _, ending = name.rpartition("@")
        if ending == PREVIOUS:
            matches = _those_that_passed(scored_run, versions, model)
        else:
            matches = [version for version in versions if name in (version.id, version.by_job)]
        if matches:
            found[name] = matches[-1]
        elif why := why_no_version(name, versions):
            raise NotFoundError(why)
    return found


def needed_versions(
    scored_run: ScoredRun, used: Collection[tuple[str, int]]
) -> set[tuple[str, int]]:
    """Choose the versions that pruning must leave, each as its labeler and its job.

    They are each model's latest, those in `used`, the baseline of the earliest of these, and any
    that their gates name.
    """
    versions = scored_run.history.versions() if scored_run.history else []
    needed: list[Version] = []
    for model in {version.labeler for version in versions}:
        own = [version for version in versions if version.labeler == model]
        in_use = (at for at, version in enumerate(own) if (model, version.job_id) in used)
        first = min([max(len(own) - VERSIONS_KEPT, 0), *in_use])
        needed += own[first:]
        if older := set(own[:first]):
            passed = _those_that_passed(scored_run, versions, model)
            needed += [version for version in passed if version in older][-1:]
    named = {scored_run.run.options.no_worse_than, *(one.options.no_worse_than for one in needed)}
    needed += [version for version in versions if any(map(version.answers_to, named))]
    return {(version.labeler, version.job_id) for version in needed}


def _those_that_passed(
    scored_run: ScoredRun, versions: Sequence[Version], model: str
) -> list[Version]:
    """List a model's earlier versions that pass, with no filters, the gate of its current one."""
    # Most readers of the store never test anything.
    from labelscore.analysis.verdicts.previous import Terms, earlier_versions, walk

    current = [version for version in versions if version.labeler == model and version.is_current]
    if not (current and scored_run.history):
        return []
    terms = Terms.sent_with(current[0], scored_run.run.options)
    return walk(scored_run.history, earlier_versions(versions, model), terms).passed
