"""Reading an upload for its preview, with the code that a job would use. Nothing is stored."""

import math
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from labelscore.errors import InputError, PredictionsError
from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import Predictions
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.models.results import Filters, Named, Result, Run
from labelscore.scoring.counts import Counts
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sources.fetch import Fetch, Fetched
from labelscore.sources.opening import load_predictions, open_source
from labelscore.sources.recognition import recognise
from labelscore.sources.source import Source
from schemas.api import Preview, PreviewRequest, UploadedPredictions
from schemas.events import JobChoice
from schemas.settings import Settings
from tasks.jobs.context import Stopwatch
from tasks.jobs.new_run import RunMaker, SourceLabels
from tasks.jobs.options import FOR_ONE_RUN, kept_with_agent, overlaid
from tasks.store import codec
from tasks.store.labels import EventOrder, StoredSource, Submission
from tasks.store.snapshots import ProjectSnapshot
from tasks.store.store import Store

# What the sandbox imports beforehand. The server itself need not load Arrow.
MODULES = (__name__, "labelscore.sources.table")

_ROWS = 10
_CELL_LENGTH = 200
# No more than this is read for a preview. A worker reads the rest.
_BLOCKS = 8
_ONLY_THE_START = "Only its start was checked. More labelers and warnings may follow in the scores."
_NOT_JOINED = "The project is large, so these are set against it only when they are scored."
# The files are scored as the newest event's would be. No job has this id.
_NEWEST = EventOrder(math.inf, job_id=0)
_NO_PROJECT = ProjectSnapshot(
    0, None, None, read_at=0, written_at=0, given_name=None, submissions=[], reopening=None
)

# Each of these is some of a `Preview`'s fields.
_Fields = dict[str, Any]


def read(settings: Settings, asked: PreviewRequest) -> Preview:
    """The preview of an upload. If `asked` names a project, that must have a run."""
    with Store.open(settings, migrate=False) as store, ExitStack() as files:
        # A preview reads nothing but uploads, whatever `options.truth` names.
        @cache
        def fetched(address: str) -> Fetched:
            return files.enter_context(store.uploads.fetch(address))

        file = fetched(asked.source)
        return _Upload(store, asked, file, lambda address: nullcontext(fetched(address))).preview()


class _Loaded(NamedTuple):
    predictions: Predictions
    # The options of their own event, if they have one.
    options: Options


@dataclass(frozen=True)
class _Upload:
    store: Store
    asked: PreviewRequest
    file: Fetched
    fetch: Fetch

    def preview(self) -> Preview:
        asked = self.asked
        format_ = asked.options.source_format or recognise(self.file.path)
        fields: _Fields = {"name": self.file.name, "format": format_}
        try:
            # The fields are filled step by step, so that a problem leaves what was found before.
            (self._read_predictions if asked.as_predictions else self._read_source)(fields)
        except InputError as error:
            fields["problem"] = error.message
            if isinstance(error, PredictionsError):
                fields |= {"problem": error.problem, "problem_of": error.labeler}
            fields["choices"] = [JobChoice(**choice._asdict()) for choice in error.choices]
        with suppress(InputError):
            if format_ == "table":
                fields |= self._table()
            if not asked.as_predictions:
                fields["reviewer_candidates"] = self._candidates(fields)
        if left_out := fields.get("left_out"):
            fields["notes"].append(left_out)
        return Preview(**fields)

    def _read_source(self, fields: _Fields) -> None:
        asked, options = self.asked, self.asked.options
        addresses = [one.source for one in asked.predictions.values() if one.options is None]
        with open_source(asked.source, options, self.fetch, predictions=addresses) as source:
            blocks = _first_blocks(source)
        fields |= _first_texts(blocks[0])
        fields["reviewer"] = source.reviewer or options.reviewer
        fields["replaced"] = [
            labeler for labeler in asked.predictions if any(labeler in b.labelers for b in blocks)
        ]
        # Predictions would find no place in a part of their project.
        is_whole = len(blocks) == source.blocks
        predictions = [
            self._load(labeler, given, source.header)
            for labeler, given in (asked.predictions.items() if is_whole else ())
        ]
        labels = SourceLabels(
            StoredSource(_NEWEST.job_id, source.header, len(blocks), has_text=True),
            unsaved=dict(enumerate(map(codec.encode, blocks))),
        )
        project = self._project() if is_whole else _NO_PROJECT
        result = self._score(project, options, predictions, labels).result()
        scored_apart = {question.id for question in (*result.multi_answer, *result.ratings)}
        fields |= {
            "labelers": [Named(id=one.id, name=one.name) for one in result.by_labeler],
            "labels": _labels_in(result) if is_whole else None,
            "reading": result.reading,
            "notes": result.notes,
            "left_out": None if is_whole else _ONLY_THE_START,
            "warnings": result.warnings,
            "skipped": [one for one in result.skipped if one.id not in scored_apart],
        }

    def _read_predictions(self, fields: _Fields) -> None:
        asked, project = self.asked, self._project()
        header = project.source.header if project.source else None
        given = UploadedPredictions(source=asked.source, options=asked.options)
        loaded = self._load(asked.labeler, given, header)
        found = loaded.predictions.block.warnings
        fields |= _first_texts(loaded.predictions.block)
        fields |= {
            "reading": found.reading(),
            "notes": found.reading_lines(),
            "warnings": found.for_result(),
        }
        if not (asked.project_id and project.completion and project.source):
            return
        if project.source.blocks > _BLOCKS:
            fields["left_out"] = _NOT_JOINED
            return
        scored_run = self._score(project, project.completion.options, [loaded])
        result = scored_run.result(Filters(labeler=[asked.labeler]))
        # What is said of the project as it stands is not about this file.
        before = self.store.runs.load(asked.project_id).counts.warnings
        fields |= {
            "labels": _labels_in(result),
            "reading": _added(result.reading, before.reading(), fields["reading"]),
            "notes": _added(result.notes, before.reading_lines(), fields["notes"]),
            "warnings": _added(result.warnings, before.for_result(), fields["warnings"]),
        }

    def _load(self, labeler: str, given: UploadedPredictions, header: Header | None) -> _Loaded:
        options = given.options or self.asked.options
        try:
            predictions = load_predictions(labeler, given.source, options, self.fetch, header)
        except PredictionsError:
            raise
        except InputError as error:
            raise PredictionsError(labeler, error.message, error.choices) from None
        return _Loaded(predictions, given.options or Options())

    def _project(self) -> ProjectSnapshot:
        project_id = self.asked.project_id
        return self.store.snapshots.of(project_id) if project_id else _NO_PROJECT

    def _score(
        self,
        project: ProjectSnapshot,
        options: Options,
        loaded: Sequence[_Loaded],
        source: SourceLabels | None = None,
    ) -> ScoredRun:
        """The run that a job would make. It has its counts, and cannot load its labels."""
        name = self.file.name
        maker = RunMaker(self.store.labels, Stopwatch(), name, _NEWEST.job_id)
        submissions = list(project.submissions)
        for predictions, own in loaded:
            # Each counts as an agent's, so that a question about it is answered for it alone.
            labeler = predictions.labeler
            maker.own[labeler] = predictions
            submissions.append(Submission(labeler, _NEWEST, True, kept_with_agent(labeler, own)))
            options = overlaid(options, own, FOR_ONE_RUN)
        run = maker.new_run(project, options, submissions, source)
        return ScoredRun(
            project=Named(id=name, name=name),
            run=Run(id=None, created_at=datetime.now(UTC), options=run.options),
            header=run.source.header,
            counts=codec.decode(run.encoded_counts, Counts),
            load_block=list[Block]().__getitem__,
        )

    def _table(self) -> _Fields:
        from labelscore.sources.table import first_rows

        sheets, columns, rows = first_rows(self.file.path, self.asked.options, _ROWS)
        shown = [[cell[:_CELL_LENGTH] for cell in row] for row in rows]
        return {"sheets": sheets, "columns": columns, "rows": shown}

    def _candidates(self, fields: _Fields) -> list[str]:
        """Whoever has labels in the file. In a table, any column may hold the truth too."""
        if fields["format"] in ("native", "datasaur", "conll"):
            return []
        names: list[str] = []
        anyone = {"reviewer": None, "truth": None, "agreement": True}
        options = self.asked.options.model_copy(update=anyone)
        with suppress(InputError), open_source(self.asked.source, options, self.fetch) as source:
            names += [name for block in _first_blocks(source) for name in block.labelers.values()]
        if fields["format"] == "table":
            names += fields["columns"]
        return list(dict.fromkeys(filter(None, [fields.get("reviewer"), *names])))


def _first_blocks(source: Source) -> list[Block]:
    return list(islice(source.read_blocks(), _BLOCKS))


def _labels_in(result: Result) -> int:
    several = sum(question.scores.total for question in result.multi_answer)
    return result.scores.total + several + sum(one.scores.total for one in result.ratings)


def _added(now: Sequence[object], before: Sequence[object], own: Sequence[object]) -> list[object]:
    """What is said now that was not said before, or that the file gives rise to by itself."""
    return [one for one in now if one not in before or one in own]


def _first_texts(block: Block) -> _Fields:
    """What stands in for the first rows of a file that is not a table."""
    texts = (
        [name, (text or "")[:_CELL_LENGTH]]
        for name, content in zip(block.names, block.contents, strict=True)
        for text in content.rows or [content.text]
    )
    return {"columns": ["Document", "Text"], "rows": list(islice(texts, _ROWS))}
