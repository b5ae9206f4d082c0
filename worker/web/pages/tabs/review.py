"""What needs review? One path, from unreviewed rows to the final labels."""

from collections.abc import Callable
from contextlib import suppress
from itertools import compress
from typing import NamedTuple

from labelscore.analysis import catalog
from labelscore.analysis.review.sampling import DEFAULT_SIZE
from labelscore.analysis.review.scores import members_of
from labelscore.analysis.review.unreviewed import has_unreviewed_rows, is_partly_reviewed
from labelscore.errors import InputError
from labelscore.models.corrections import EMPTY_ANSWER
from labelscore.models.findings import MatrixName
from labelscore.report.parts import Bullets, Examples, Paragraph, Table
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sentences import Command, Sentence
from schemas.jobs import Job
from tasks.store.errors import NotFoundError
from worker.web.pages.address import Address, project_path
from worker.web.pages.decisions import Shown, key_of
from worker.web.pages.form_fields import form_fields, values_for
from worker.web.pages.tabs import default, review_path
from worker.web.pages.view import Context, View
from worker.web.runner import StillRunningError

# More classes than this are typed, with suggestions, since each suspect repeats its menu.
_LONGEST_MENU = 40


class Classes(NamedTuple):
    """What else a suspect can be changed to."""

    # Each one's name, by what the form sends for it.
    names: dict[str, str]
    # What stands in the box, where a label is typed and not chosen from a menu.
    placeholder: str | None


def step(name: str, view: View) -> Context:
    """Give one step's contents, under the whole path with the state of each step."""
    scored_run = view.scored_run
    try:
        contents = _CONTENTS[name](view)
    except StillRunningError as running:
        contents = {"template": "review/working", "running": running}
    except InputError as error:
        contents = {"problem": str(error)}
    return {
        "template": f"review/{name}",
        "steps": review_path.STEPS,
        "states": review_path.states(view),
        "has_rows": review_path.has_rows(scored_run),
        "has_truth": review_path.has_truth(scored_run),
        "saved": _job(view, view.query.saved),
        "failed": _job(view, view.query.failed),
        "correction_count": view.store.corrections.count(scored_run.project.id),
        **contents,
    }


def _job(view: View, job_id: int | None) -> Job | None:
    """Find a job that the address names, if it is this project's and has not been pruned."""
    with suppress(NotFoundError):
        job = view.store.jobs.summary(job_id) if job_id else None
        if job and job.project_id == view.scored_run.project.id:
            return job
    return None


def _sample(view: View) -> Context:
    if not has_unreviewed_rows(view.scored_run):
        return {}
    model, here = catalog.load("sample").parameters, view.here.only(["size", "margin", "seed"])
    if not (here.get("size") or here.get("margin")):
        here = here.but(size=DEFAULT_SIZE)
    fields = form_fields(model, ["size", "margin"], here, {})
    if any(field.problem for field in fields):
        return {"fields": fields}
    context = default.findings("sample", view, values_for(model, here), fields)
    if found := context.get("found"):
        # The page has a step of its own in place of the advice on commands.
        context["notes"] = [note for note in found.notes if not _names_a_command(note)]
        context["parts"] = [one for one in context["parts"] if not isinstance(one, Bullets)]
    return context


def _names_a_command(note: str) -> bool:
    return any(isinstance(part, Command) for part in Sentence(note).parts)


def _estimate(view: View) -> Context:
    return default.findings("estimate", view, {}) if is_partly_reviewed(view.scored_run) else {}


def _suspects(view: View) -> Context:
    scored_run = view.scored_run
    if not review_path.has_truth(scored_run):
        return {}
    context = default.contents("suspects", view)
    del context["template"]
    if found := context.get("found"):
        run = scored_run.run.id or 0
        [listed] = [part for part in context["parts"] if isinstance(part, Examples)]
        context["listed"] = listed
        context["kinds"] = [part for part in context["parts"] if isinstance(part, Table)]
        context["parts"] = [
            part for part in context["parts"] if not isinstance(part, Examples | Table)
        ]
        context["suspects"] = [
            (key_of(one), one, Shown.of(one, run), example)
            for one, example in zip(found.items, listed.examples, strict=True)
        ]
        matrices = {(one.matrix.kind, one.matrix.id): one.matrix for one in found.items}
        context["classes"] = {key: _classes(scored_run, one) for key, one in matrices.items()}
    return context


def _classes(scored_run: ScoredRun, matrix: MatrixName) -> Classes:
    at = [(one.kind, one.id) for one in scored_run.targets].index((matrix.kind, matrix.id))
    target = scored_run.targets[at]
    if target.section == "ratings":
        return Classes({}, "A number")
    members = members_of(target, scored_run.counts.matrices[at].found)
    named = compress(zip(members.ids, members.names, strict=True), members.is_class)
    names = {id_: name for id_, name in named if id_}
    if target.unit == "document":
        names[EMPTY_ANSWER] = "No span"
    elif target.empty_is_class or target.section == "multi_answer":
        names[EMPTY_ANSWER] = EMPTY_ANSWER
    if target.section == "multi_answer":
        return Classes(names, "Such as: a, b")
    return Classes(names, "A class" if len(names) > _LONGEST_MENU else None)


def _export(view: View) -> Context:
    context = default.findings("export", view, {})
    if found := context.get("found"):
        # The counts by origin are drawn as figures.
        said = Paragraph(found.summary, "verdict")
        context["parts"] = [part for part in context["parts"] if part != said]
    return context


def _corrections(view: View) -> Context:
    project_id, page = view.scored_run.project.id, view.page()
    return {
        "corrections": view.store.corrections.page(project_id, page.size, page.offset),
        "page": page,
        "file": Address(f"{project_path(project_id, '/api/projects')}/corrections"),
        "names": {target.id: target.name for target in view.scored_run.targets},
    }


_CONTENTS: dict[str, Callable[[View], Context]] = {
    "sample": _sample,
    "upload": lambda _: {},
    "estimate": _estimate,
    "suspects": _suspects,
    "export": _export,
    "corrections": _corrections,
}
