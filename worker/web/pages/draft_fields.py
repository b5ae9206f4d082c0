"""The options that the upload form offers for each file."""

from dataclasses import replace
from typing import Any

from labelscore.models.options import Options
from schemas.api import Preview
from worker.web.pages.column_uses import COLUMN_OPTIONS
from worker.web.pages.drafts import Draft
from worker.web.pages.files import File
from worker.web.pages.form_fields import (
    YES_OR_NO,
    Choices,
    FormField,
    form_fields,
    labeler_menus,
    values_for,
)

# The options for a project's file, by its format.
_SOURCE_OPTIONS = {
    "table": ("multi_answer", "ratings", "as_classes", "encoding"),
    "conll": ("tag_column", "predicted_column", "encoding"),
    "brat": ("encoding",),
    "webanno": ("tag_column", "encoding"),
    "datasaur": ("unresolved",),
    "label-studio": ("edited",),
}
_ANSWER_OPTIONS = ("clean_answers", "answer_pattern", "map")
_COUNTING_OPTIONS = ("blank", "missing", "join", *_ANSWER_OPTIONS, "ignore_class")
_SPAN_OPTIONS = ("match", "trim", "positions")
_PREDICTIONS_OPTIONS = ("version", "join", "id_offset", "missing", *_ANSWER_OPTIONS, "encoding")
_ASKED_APART = ("name", "truth", "reviewer", "columns_are", "files_are", *COLUMN_OPTIONS)


def draft_fields(draft: Draft, file: File, read: Preview | None) -> list[FormField]:
    """Make the fields for a file's options: those that apply to it, and any that is already set."""
    form, kept = draft.form.under(file.prefix), draft.kept_options(file)
    names = _offered(file, read) if read else []
    names += [name for name in (*values_for(Options, form), *kept) if name not in _ASKED_APART]
    # A source's batch is asked for beside the project's name.
    names = [name for name in names if name != "batch" or file.role != "source"]
    fields = form_fields(Options, dict.fromkeys(names), form, _menus(read) if read else {})
    return [
        replace(
            _without_default(field, kept),
            name=file.prefix + field.name,
            values=[*filter(None, form.all(field.name))],
        )
        for field in fields
    ]


def _offered(file: File, read: Preview) -> list[str]:
    is_table = read.format == "table"
    if file.role == "predictions":
        names = [*_PREDICTIONS_OPTIONS, *(() if is_table else ("positions",))]
    else:
        names = ["source_format", *_SOURCE_OPTIONS.get(read.format, ()), *_COUNTING_OPTIONS]
        names += [*(() if is_table else _SPAN_OPTIONS), "positive", "model", "person"]
    return [*names, "sheet"] if read.sheets[1:] else names


def _menus(read: Preview) -> dict[str, Choices]:
    menus = labeler_menus({labeler.id: labeler.name for labeler in read.labelers})
    if read.format == "table":
        menus["sheet"] = {sheet: sheet for sheet in read.sheets}
    return menus


def _without_default(field: FormField, kept: dict[str, Any]) -> FormField:
    """Remove a control's default, which would be sent and would override a kept option."""
    if field.control == "checkbox":
        # "No" is what such a switch says anyway, so it is only offered against a kept "yes".
        choices = YES_OR_NO if field.name in kept else {"true": YES_OR_NO["true"]}
        field = replace(field, control="menu", choices=choices)
    default = Options.model_fields[field.name].default
    unset = f"Default: {default}" if isinstance(default, str) else ""
    return replace(field, defaults=(), unset="As before" if field.name in kept else unset)
