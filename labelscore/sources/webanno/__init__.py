"""WebAnno TSV 3, as INCEpTION and WebAnno export it: one file, a folder or a project's zip."""

from collections.abc import Iterator
from pathlib import Path

from labelscore.labels.document import Document
from labelscore.labels.joining.matching import ANY_DOCUMENT
from labelscore.labels.warnings import Warnings
from labelscore.models.documents import Span, Version
from labelscore.models.header import Header, LabelSet
from labelscore.models.options import Options
from labelscore.sources.annotator_files import (
    Annotations,
    annotators_of,
    merge_annotations,
    prediction_roles,
    reviewer_of,
    source_roles,
)
from labelscore.sources.source import Source, divide
from labelscore.sources.webanno.label_sets import Features
from labelscore.sources.webanno.layout import CURATION, Project, read_files
from labelscore.sources.webanno.tsv import TsvFile


def open_project(path: Path, options: Options) -> Source:
    """Open an export. Its ground truth is the curation, unless a reviewer is named."""
    warnings = Warnings()
    project = read_files(path, options, warnings)
    roles = source_roles(annotators_of(project), path, options, warnings)
    if options.reviewer and roles.get(CURATION):
        # The curation is made from the annotators' work, so it is no labeler's.
        del roles[CURATION]
    label_sets = Features(_files(project), warnings).for_project(options)
    features = {id_: id_ for id_ in label_sets}
    ids = list(project)
    blocks = divide([sum(len(file.text) for file in project[id_].values()) for id_ in ids])

    def read(index: int, warnings: Warnings) -> Iterator[Document]:
        for at in blocks[index]:
            yield _document(ids[at], project[ids[at]], roles, features, warnings)

    header = Header(label_sets=[LabelSet(id=id_) for id_ in label_sets])
    return Source("", header, len(blocks), read, warnings, reviewer=reviewer_of(roles))


def read_predictions(
    path: Path, options: Options, warnings: Warnings, header: Header | None = None
) -> Iterator[Document]:
    """Read each annotator's spans, for the project that has this header if it is known."""
    project = read_files(path, options, warnings)
    if len(_files(project)) == 1:
        # A lone file may be named after its annotator, so it finds its document by its text.
        project = dict.fromkeys([ANY_DOCUMENT], *project.values())
    roles = prediction_roles(annotators_of(project))
    features = Features(_files(project), warnings).for_predictions(header)
    return (_document(id_, files, roles, features, warnings) for id_, files in project.items())


def _files(project: Project) -> list[TsvFile]:
    return [file for files in project.values() for file in files.values()]


def _document(
    id_: str,
    files: dict[str, TsvFile],
    roles: dict[str, str | None],
    features: dict[str, str],
    warnings: Warnings,
) -> Document:
    """Merge a document's files. `features` has the id of each label set's feature."""
    work = {}
    for annotator in files.keys() & roles.keys():
        file = files[annotator]
        spans = {label_set: _spans(file, feature) for label_set, feature in features.items()}
        work[roles[annotator]] = Annotations(file.text, Version(spans=spans))
    return merge_annotations(id_, work, warnings)


def _spans(file: TsvFile, feature_id: str) -> list[Span]:
    return [span for feature, own in file.spans.items() if feature.id == feature_id for span in own]
