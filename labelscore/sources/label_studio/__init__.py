"""Label Studio's JSON export. A task is a document with one row."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

import pydantic

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.document import Document
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.contract import explain
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.sources.label_studio.config import declared_controls
from labelscore.sources.label_studio.controls import header_of
from labelscore.sources.label_studio.documents import Converter
from labelscore.sources.label_studio.export import EXPORT_AS_JSON, each_task, read_export
from labelscore.sources.label_studio.people import People
from labelscore.sources.label_studio.records import Export, Task
from labelscore.sources.label_studio.survey import Survey
from labelscore.sources.label_studio.versions import Chooser
from labelscore.sources.source import Source, divide

_GET_PREDICTIONS = (
    "To score them, use label-studio://PROJECT_ID as the source, or export a snapshot with "
    "serialization_options.predictions.only_id set to false."
)
PREDICTION_IDS = WarningKind(
    "prediction_ids",
    "Predictions that the export gives only as ids, which are not scored: {count}. "
    + _GET_PREDICTIONS,
)
STRAY_CONTROL = WarningKind(
    "stray_control",
    'Only predictions use these controls, as when a "from_name" is mistyped: {examples}.',
)
UNREAD_CONTROL = WarningKind(
    "unread_control",
    "A predictions file has these controls in a form that is not scored: {examples}.",
)


def open_project(path: Path, options: Options) -> Source:
    export = read_export(path)
    survey = _survey(export)
    _require_ground_truth(survey, options.reviewer)
    if survey.most_annotations < 2:
        _refuse_only_ids(survey)
    header = _header(survey, export.title)
    converter = Converter(survey.controls(), Chooser(survey.people, options.reviewer))
    blocks = divide([len(task) for task in export.tasks])

    def documents(block: int, warnings: Warnings) -> Iterable[Document]:
        def convert(index: int, task: Task) -> Document:
            # Tasks that were written for import have no id yet.
            id_ = index + 1 if task.id is None else task.id
            return converter.document(str(id_), task, warnings)

        return each_task(export, blocks[block], convert)

    warnings = Warnings()
    warnings.add(PREDICTION_IDS, survey.prediction_ids)
    stray = survey.stray_controls()
    warnings.add(STRAY_CONTROL, len(stray), examples=stray)
    return Source(path.name, header, len(blocks), documents, warnings)


def read_predictions(path: Path, options: Options, warnings: Warnings) -> Iterable[Document]:
    export = read_export(path)
    survey = _survey(export)
    _refuse_only_ids(survey)
    if not survey.annotations and not survey.predictions:
        raise InputError('no task has "predictions" or "annotations".')
    unread = [one.name for one in survey.controls() if one.problem or one.multiple]
    warnings.add(UNREAD_CONTROL, len(unread), examples=unread)
    converter = Converter(survey.controls(), Chooser(survey.people, reviewer=None))

    def convert(_: int, task: Task) -> Document:
        if task.id is None:
            raise InputError('it has no "id". Give each task the id that it has in the project.')
        return converter.document(str(task.id), task, warnings)

    return each_task(export, range(len(export.tasks)), convert)


def _survey(export: Export) -> Survey:
    declared = declared_controls(export.label_config) if export.label_config else {}
    survey = Survey(declared, People(export.users))
    deque(each_task(export, range(len(export.tasks)), lambda _, task: survey.add(task)), maxlen=0)
    return survey


def _require_ground_truth(survey: Survey, reviewer: str | None) -> None:
    if not survey.annotations:
        raise InputError(
            f"no task has a submitted annotation, so there is no ground truth. {EXPORT_AS_JSON} "
            "If these are predictions, give them with --predictions."
        )
    if not reviewer and not survey.flagged_tasks:
        raise InputError(
            "no annotation is flagged as ground truth. Flag them in Label Studio, or name the "
            f"reviewer with --reviewer: {quote_some(survey.people.names())}."
        )


def _refuse_only_ids(survey: Survey) -> None:
    if survey.prediction_ids and not survey.predictions:
        raise InputError(f"it gives its predictions only as ids. {_GET_PREDICTIONS}")


def _header(survey: Survey, title: str | None) -> Header:
    try:
        header = header_of(survey.controls(), title)
    except pydantic.ValidationError as error:
        raise InputError(f"its labeling configuration: {explain(error)}.") from None
    if not header.label_sets and all(question.why_skipped for question in header.questions):
        reasons = [f"{quote(one.id)}: {one.reason}" for one in header.all_skipped()[:5]]
        raise InputError(
            f"it has nothing that can be scored. {' '.join(reasons) or 'No task has a label.'}"
        )
    return header
