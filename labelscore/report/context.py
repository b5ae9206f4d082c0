"""The sentences that name a report's project, run, options and filters."""

from collections.abc import Mapping
from datetime import UTC

from labelscore.errors import quote, quote_some
from labelscore.models.options import Options
from labelscore.models.results import Filters, Named, Result, Run

# For each filter, the names of its values by id.
FilterNames = Mapping[str, Mapping[str, str]]


def title(named: Named) -> str:
    """Return a name, followed by the id unless the name contains it."""
    plain = named.id.casefold() in named.name.casefold().split()
    return named.name if plain or named.id == named.name else f"{named.name} (id {named.id})"


def run_name(run: Run) -> str:
    """A stored run's number in its project, its id if that differs, and its time."""
    number = run.number or run.id
    name = f"Run {number}" if number == run.id else f"Run {number} (id {run.id})"
    return f"{name}, {run.created_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def conditions(run: Run, filters: Filters, names: FilterNames) -> list[str]:
    """The run, the options that change what is counted, and the filters: a sentence each."""
    stored = [] if run.id is None else [f"{run_name(run)}."]
    return stored + counting_options(run.options) + _filters(filters, names)


def filter_names(result: Result) -> FilterNames:
    """The names of all that a result's filters can name."""
    matrices = {matrix.id: matrix.name for matrix in result.matrices}
    documents = result.by_document if result.filters.document else []
    return {
        "document": {document.id: document.name for document in documents},
        "labeler": {labeler.id: labeler.name for labeler in result.by_labeler},
        "question": matrices,
        "label_set": matrices,
    }


def counting_options(options: Options) -> list[str]:
    """A sentence for each option that changes what is counted."""
    renamed = ", ".join(f"{old} as {new}" for old, new in options.map.items())
    sentences = [
        (options.majority, "The ground truth is the labelers' vote."),
        (options.match == "overlap", "Spans meet when they overlap."),
        (options.trim is False, "Spans are not trimmed."),
        (options.blank == "skip", "Blanks are not counted."),
        (options.blank == "empty", "A blank is the empty answer."),
        (options.missing, f"Read as blank: {quote_some(options.missing)}."),
        (options.unresolved == "skip", "Spans at unresolved conflicts are left out."),
        (options.map, f"Classes are renamed: {renamed}."),
        (options.ignore_class, f"Classes left out: {quote_some(options.ignore_class)}."),
        (options.positive, f"The positive class is {quote(options.positive)}."),
        (options.clean_answers is False, "Answers are not cleaned."),
        (options.answer_pattern, f"Answers are found by {quote(options.answer_pattern)}."),
        (options.as_classes, "Cells are taken as classes."),
        (
            options.min_confidence is not None,
            f"Only labels with a confidence of at least {options.min_confidence} are scored.",
        ),
    ]
    return [sentence for applies, sentence in sentences if applies]


def _filters(filters: Filters, names: FilterNames) -> list[str]:
    sentences = []
    for kind, ids in filters:
        if ids and kind == "where":
            sentences.append(f"Only the items where {quote_some(ids)}.")
        elif ids:
            titles = [title(Named(id=id_, name=names[kind].get(id_, id_))) for id_ in ids]
            noun = kind.replace("_", " ") + ("s" if len(ids) > 1 else "")
            sentences.append(f"Only the {noun} {quote_some(titles)}.")
    return sentences
