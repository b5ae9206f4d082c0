"""What the Review tab sends: a filled-in file, decisions on suspects, and withdrawals."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from labelscore import limits
from labelscore.errors import InputError
from schemas.jobs import Job
from worker.web import correcting
from worker.web.dependencies import AppStore
from worker.web.pages import decisions
from worker.web.pages.address import Address, project_path
from worker.web.pages.posting import PostedForm
from worker.web.pages.responses import address_of, respond
from worker.web.threads import loading_threads

router = APIRouter()

# A decision has three fields, and takes about 600 bytes.
_MOST_FIELDS = 30_000
_MOST_BYTES = 16 * limits.MIB
_BEING_SCORED = (
    "The project is being scored again, so its labels may be about to change. Save once that is "
    "done."
)


async def _long_form(request: Request) -> dict[str, str]:
    form = await request.form(max_files=0, max_fields=_MOST_FIELDS)
    return {name: str(value) for name, value in form.items()}


@router.post("/review/{project_id:path}")
def upload_review(request: Request, store: AppStore, project_id: str, form: PostedForm) -> Response:
    """Take an uploaded file as corrections, and go on to the estimate of the run that they make."""
    if len(files := form.all("file")) != 1:
        raise InputError("A review is one file. Go back, and upload one at a time.")
    # A job could fetch from anywhere, but this form sends nothing but uploads.
    store.uploads.get(files[0])
    job = correcting.save_file(request, project_id, files[0])
    return _follow(Address(project_path(project_id)).but(tab="estimate"), job)


@router.post("/decisions/{project_id:path}", max_body_size=_MOST_BYTES)
@loading_threads
def save_decisions(
    request: Request,
    store: AppStore,
    project_id: str,
    form: Annotated[dict[str, str], Depends(_long_form)],
    page: int | None = None,
) -> Response:
    """Save decisions in one new run, or else save none and say why.

    Without JavaScript the buttons for another `page` come here too, so that nothing is lost unseen.
    """
    project = store.projects.get(project_id)
    here = address_of(request, project_path(project_id)).but(tab="suspects")
    made, elsewhere = decisions.decisions_in(form), page and here.but(page=page)
    if not made:
        return RedirectResponse(str(elsewhere or here), 303)
    checked = decisions.check(store, project_id, made)
    problem = _BEING_SCORED if project.status.pending else None
    if not (elsewhere or problem or checked.refused):
        try:
            return _follow(
                here, correcting.save_decisions(request, project_id, checked.corrections)
            )
        except InputError as error:
            problem = str(error)
    return respond(
        request,
        "unsaved.html",
        409,
        project=project,
        here=here,
        checked=checked,
        problem=problem,
        elsewhere=elsewhere,
    )


@router.post("/withdraw/{project_id:path}")
def withdraw(request: Request, store: AppStore, project_id: str, form: PostedForm) -> Response:
    """Withdraw the ticked corrections, and all that the ticked jobs saved."""
    numbers, jobs = set(form.all("number")), set(form.all("job"))
    chosen = [
        one.number
        for one in store.corrections.page(project_id)
        if one.stands and (str(one.number) in numbers or str(one.job_id) in jobs)
    ]
    listing = Address(project_path(project_id)).but(tab="corrections")
    if not chosen:
        return RedirectResponse(str(listing), 303)
    return _follow(listing, correcting.withdraw(request, project_id, chosen))


def _follow(step: Address, job: Job) -> RedirectResponse:
    """Redirect to a step, which waits for the job's run and then says what the job did."""
    return RedirectResponse(str(step.but(run=None, job=job.id, saved=job.id)), 303)
