"""Dependencies of the pages that change something."""

from typing import Annotated

from fastapi import Depends, Request

from worker.web.access import may_write
from worker.web.errors import RefusalError
from worker.web.pages.address import Address


async def require_writing(request: Request) -> None:
    """Answer 403 to the read token, for a page that only serves to make a change."""
    if not may_write(request):
        raise RefusalError(403, "This token can only read, so it cannot change anything.")


async def _posted_form(request: Request) -> Address:
    form = await request.form(max_files=0)
    return Address("", tuple((name, str(value)) for name, value in form.multi_items()))


PostedForm = Annotated[Address, Depends(_posted_form)]
