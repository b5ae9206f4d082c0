"""The form that changes how a stored project is counted."""

from typing import Any

from labelscore.models.contract import validated
from labelscore.models.options import Options
from worker.web.pages.address import Address
from worker.web.pages.form_fields import FormField, form_fields, values_for

_FOR_ANSWERS = ("blank", "missing", "clean_answers")
_FOR_SPANS = ("match", "trim")
_FOR_ALL = ("map", "ignore_class", "min_confidence", "majority")


def option_fields(options: Options, asked: Address, *, has_spans: bool) -> list[FormField]:
    """The form's controls. They show the project's options, but for those that `asked` sets."""
    names = (*_FOR_ANSWERS, *(_FOR_SPANS if has_spans else ()), *_FOR_ALL)
    values = options.model_dump(include=set(names)) | values_for(Options, asked.only(names))
    return form_fields(Options, names, asked.with_options(values), menus={})


def changed_options(options: Options, form: Address) -> dict[str, Any]:
    """The options that the form changes. A box that was emptied switches its option off."""
    offered = form.only((*_FOR_ANSWERS, *_FOR_SPANS, *_FOR_ALL))
    wanted = validated(Options, values_for(Options, offered))
    changes = {
        name: getattr(wanted, name)
        for name, _ in offered.query
        if getattr(wanted, name) != getattr(options, name)
    }
    if changes.get("majority") is False:
        # The project may have no reviewer to go back to.
        changes["agreement"] = True
    return changes
