"""Which labels can be accepted unseen? The default page, and a way to apply its threshold."""

from worker.web.pages.tabs import default
from worker.web.pages.view import Context, View


def confidence(view: View) -> Context:
    context = default.contents("confidence", view)
    accepted = context["found"].accept if "found" in context else None
    return context | {"template": "confidence", "accepted": accepted}
