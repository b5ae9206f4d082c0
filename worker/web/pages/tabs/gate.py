"""Can it ship? The gate's form, whose shares are typed in percent, and its outcome."""

from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from itertools import chain

from labelscore.errors import InputError, quote
from labelscore.models.metrics import METRICS, Section, metrics_in
from schemas.events import PREVIOUS_VERSION
from worker.web.pages.address import Address
from worker.web.pages.filter_menus import choices
from worker.web.pages.tabs import default
from worker.web.pages.tabs.comparing import comparable_versions
from worker.web.pages.view import Context, View

# The form offers these, and any other that the address names.
_OFFERED: dict[Section, tuple[str, ...]] = {
    "matrices": ("accuracy", "precision", "recall", "f1", "supported_f1", "micro_f1"),
    "multi_answer": ("exact_match", "jaccard", "precision", "recall", "f1", "micro_f1"),
    "ratings": metrics_in("ratings"),
}
_CLASSES_SUGGESTED = 500


def gate(view: View) -> Context:
    here, result = view.here, view.result()
    named = [metric for metric in METRICS if here.get(f"min_{metric}")]
    metrics = list(dict.fromkeys([*_OFFERED[view.section], *named, "coverage"]))
    per_class = [one.per_class for one in result.matrices] + [
        one.per_class for one in result.multi_answer
    ]
    classes = dict.fromkeys(class_.name for class_ in chain(*per_class) if class_.name)
    context: Context = {
        "metrics": metrics,
        "classes": list(classes)[:_CLASSES_SUGGESTED],
        "baselines": _baselines(view),
    }
    try:
        asked = {
            "fail_under": list(_thresholds(here, named)),
            "no_worse_than": here.get("baseline"),
        }
    except InputError as error:
        return context | {"problem": str(error)}
    if not any(asked.values()):
        return context
    return context | default.findings("gate", view, {k: v for k, v in asked.items() if v})


def _baselines(view: View) -> dict[str, str]:
    earlier = [version.id for version in comparable_versions(view) if not version.current]
    previous = {PREVIOUS_VERSION: "Its own previous version"} if earlier else {}
    return previous | choices(view.scored_run, "labeler") | {id_: id_ for id_ in earlier}


def _thresholds(here: Address, metrics: list[str]) -> Iterator[str]:
    """What was typed, as `--fail-under` takes it."""
    for metric in metrics:
        yield f"{metric}={_value(metric, here.get(f'min_{metric}'))}"
    class_, least = here.get("class").strip(), here.get("class_min")
    if bool(class_) != bool(least):
        raise InputError("To test one class, give both the class and its least score.")
    if class_:
        metric = here.get("class_metric") or "f1"
        yield f"{metric}:{class_}={_value('f1', least)}"


def _value(metric: str, typed: str) -> Decimal:
    """A threshold on the library's scale. Decimals keep 94.75% exactly 0.9475."""
    typed = typed.strip()
    try:
        number = Decimal(typed.removesuffix("%").replace(",", "."))
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite():
        raise InputError(f"{quote(typed)} is not a number.")
    if METRICS[metric].unit != "percent":
        return number
    if not 0 <= number <= 100:
        raise InputError(f"{quote(typed)} is not a percentage from 0 to 100.")
    if 0 < number <= 1 and not typed.endswith("%"):
        raise InputError(
            f"Scores are typed in percent, so {typed} would pass nearly anyone. "
            f"For {100 * float(number):g}%, type {100 * float(number):g}. "
            f"If you do mean {typed}%, type the percent sign."
        )
    return number / 100
