"""The tab on a model's confidences, which asks for a recall only where it shows one."""

from worker.web.pages.tabs import default
from worker.web.pages.view import Context, View


def confidence(view: View) -> Context:
    """Show the default page. Only a lone question with two classes has thresholds for a recall."""
    context = default.contents("confidence", view)
    positives = context["found"].positive_classes if "found" in context else []
    if sum(bool(one.thresholds) for one in positives) == 1:
        return context
    # A wrong value keeps its field, or it could not be put right.
    fields = [field for field in context["fields"] if field.name != "recall" or field.problem]
    return context | {"fields": fields}
