"""Label Studio's JSON export. A task is a document with one row."""

from collections.abc import Iterable
from itertools import compress
from pathlib import Path

import pydantic

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.document import Document
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, WarningKind, Warnings
from labelscore.models.contract import explain
from labelscore.models.header import Header, LabelSet, Question
from labelscore.models.options import Options
from labelscore.sources.label_studio.config import declared_controls
from labelscore.sources.label_studio.controls import RATING_TYPES, Control, header_of
from labelscore.sources.label_studio.documents import TaskConverter
from labelscore.sources.label_studio.export import EXPORT_AS_JSON, each_task, read_export
from labelscore.sources.label_studio.inventory import Inventory
from labelscore.sources.label_studio.people import People
from labelscore.sources.label_studio.records import Export, Task
from labelscore.sources.label_studio.versions import VersionChooser
from labelscore.sources.other_tools import KNOWN_FORMATS, NO_BOXES
from labelscore.sources.reviewer_question import ask_for_reviewer
from labelscore.sources.source import Source, divide

_REGION_TYPES = ("rectangle", "polygon", "ellipse", "keypoint", "brush", "videorectangle")
_GET_PREDICTIONS = (
    "To score them, use label-studio://PROJECT_ID as the source, or export a snapshot with "
    "serialization_options.predictions.only_id set to false."
)
PREDICTION_IDS = WarningKind(
    "prediction_ids",
    "Predictions that the export gives only as ids, which are not scored: {count}. "
    + _GET_PREDICTIONS,
)
REPEATED_TASK = Decision(
    "repeated_task", "Exact repeats of a task count once: {count} ({examples})."
)
UNREAD_CONTROL = Decision(
    "unread_control",
    "Controls of a predictions file that the project does not score are left out: {examples}.",
)


def open_project(data: Path | bytes, options: Options) -> Source:
    """Open an export. The ground truth is the flagged annotations, or the named reviewer's."""
    export, warnings = read_export(data), Warnings()
    inventory, kept = _take_inventory(export, warnings)
    _refuse_only_regions(inventory)
    if options.reviewer or options.needs_reviewer:
        _require_ground_truth(inventory, options.reviewer)
    if inventory.most_annotations < 2 and not options.truth:
        _refuse_only_ids(inventory)
    if not options.truth:
        inventory.skip_stray_controls()
    header = _header(inventory, export.title)
    chooser = VersionChooser(inventory.people, options)
    converter = TaskConverter(inventory.controls(), chooser, options, inventory.unpredicted())
    blocks = divide([len(export.tasks[index]) for index in kept])

    def documents(block: int, warnings: Warnings) -> Iterable[Document]:
        def convert(index: int, task: Task) -> Document:
            # Tasks that were written for import have no id yet.
            id_ = index + 1 if task.id is None else task.id
            return converter.document(str(id_), task, warnings)

        return each_task(export, (kept[at] for at in blocks[block]), convert)

    warnings.add(PREDICTION_IDS, inventory.prediction_ids)
    return Source("", header, len(blocks), documents, warnings, reviewer=chooser.reviewer)


def read_predictions(
    data: Path | bytes,
    options: Options,
    warnings: Warnings,
    header: Header | None = None,
    *,
    is_truth: bool = False,
) -> Iterable[Document]:
    """Read each person's and each model's work, for the project that has this header if known."""
    export = read_export(data)
    inventory, kept = _take_inventory(export, warnings)
    _refuse_only_regions(inventory)
    _refuse_only_ids(inventory)
    if not inventory.annotations and not inventory.predictions:
        raise InputError('no task has "predictions" or "annotations".')
    controls = inventory.controls()
    unread = [one.name for one in controls if _is_unread(one, header)]
    warnings.decide(UNREAD_CONTROL, len(unread), examples=unread)
    for control in controls:
        # The project says whether a question takes several answers, which a model's cannot show.
        control.multiple |= control.type != "labels" and control.type not in RATING_TYPES
    read = [control for control in controls if control.name not in unread]
    # Ground truth is wanted as it was corrected.
    edited = "count" if is_truth else options.edited
    own = options.model_copy(update={"reviewer": None, "edited": edited})
    converter = TaskConverter(read, VersionChooser(inventory.people, own), options, {})

    def convert(index: int, task: Task) -> Document:
        if task.id is None and options.join != "text":
            raise InputError(
                'it has no "id". Give each task the id that it has in the project, or give '
                "--join text."
            )
        return converter.document(str(index + 1 if task.id is None else task.id), task, warnings)

    return each_task(export, kept, convert)


def _is_unread(control: Control, header: Header | None) -> bool:
    """Whether a control of a predictions file is left out. One that the project scores never is."""
    if header is None:
        return bool(control.problem)
    scored: list[Question | LabelSet] = [one for one in header.questions if one.section]
    scored += header.label_sets
    asked = {fold(name) for one in scored for name in (one.id, one.name or one.id)}
    if fold(control.name) not in asked:
        return bool(control.problem) or control.multiple or control.type in RATING_TYPES
    if control.problem:
        raise InputError(
            f"its results for {quote(control.name)} cannot be compared with the project's. "
            f"{control.problem} Give them in the form that the project has, or leave them out."
        )
    return False


def _take_inventory(export: Export, warnings: Warnings) -> tuple[Inventory, list[int]]:
    """Survey the export, and list the indexes of its tasks without exact repeats."""
    declared = declared_controls(export.label_config) if export.label_config else {}
    inventory = Inventory(declared, People(export.users))
    firsts: dict[int | str, int] = {}

    def is_new(index: int, task: Task) -> bool:
        first = index if task.id is None else firsts.setdefault(task.id, index)
        if first != index and [task] == [*each_task(export, [first], lambda _, one: one)]:
            warnings.decide(REPEATED_TASK, examples=[str(task.id)])
            return False
        inventory.add(task)
        return True

    indexes = range(len(export.tasks))
    return inventory, list(compress(indexes, each_task(export, indexes, is_new)))


def _require_ground_truth(inventory: Inventory, reviewer: str | None) -> None:
    if not inventory.annotations:
        raise InputError(
            f"no task has a submitted annotation, so there is no ground truth. {EXPORT_AS_JSON} "
            "If these are predictions, give them with --predictions."
        )
    if not reviewer and not inventory.flagged_tasks:
        raise ask_for_reviewer(
            "no annotation is flagged as ground truth.", list(inventory.people.names())
        )


def _refuse_only_regions(inventory: Inventory) -> None:
    controls = inventory.controls()
    regions = [one for one in controls if one.type.startswith(_REGION_TYPES)]
    if regions and all(one.why_skipped for one in controls):
        raise InputError(
            "it is a Label Studio export with only regions of images or video, in "
            f"{quote_some(one.name for one in regions)}. {NO_BOXES} {KNOWN_FORMATS}"
        )


def _refuse_only_ids(inventory: Inventory) -> None:
    if inventory.prediction_ids and not inventory.predictions:
        raise InputError(f"it gives its predictions only as ids. {_GET_PREDICTIONS}")


def _header(inventory: Inventory, title: str | None) -> Header:
    try:
        header = header_of(inventory.controls(), title)
    except pydantic.ValidationError as error:
        raise InputError(f"its labeling configuration: {explain(error)}.") from None
    if not header.label_sets and not any(question.section for question in header.questions):
        reasons = [f"{quote(one.id)}: {one.reason}" for one in header.all_skipped()[:5]]
        raise InputError(
            f"it has nothing that can be scored. {' '.join(reasons) or 'No task has a label.'}"
        )
    return header
