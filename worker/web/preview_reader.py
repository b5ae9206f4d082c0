"""Making an upload's preview: a dry run of its jobs, and a look at each of its files."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from labelscore.errors import InputError, PredictionsError
from labelscore.labels.arrays import Ints
from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import pieces_of
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.models.results import Filters, Named, Run
from labelscore.report.scores import labels_compared
from labelscore.scoring.counts import Counts
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sources.formats import holds_versions, recognised
from labelscore.sources.opening import load_predictions, open_source
from schemas.api import Joined, Preview, PreviewRequest
from schemas.events import JobChoice
from schemas.settings import Settings
from tasks.jobs.dry_run import DryRun
from tasks.store import codec
from tasks.store.new_runs import NewRun

# What the sandbox imports beforehand. The server itself need not load Arrow.
MODULES = (__name__, "labelscore.sources.table")

_ROWS = 10
_CELL_LENGTH = 200
# In these formats, the `reviewer` option names the person or column that is the ground truth.
_WITH_CHOICE_OF_REVIEWER = ("table", "label-studio", "prodigy", "brat", "webanno", "versions")
_WITHOUT_REVIEWER = {"reviewer": None, "truth": None, "agreement": True}

# Some of a `Preview`'s fields.
_Fields = dict[str, Any]


def read(settings: Settings, asked: PreviewRequest) -> Preview:
    """Make the preview of an upload. If `asked` names a project, that must exist."""
    with DryRun(settings, asked.project_id) as store:
        reader = _Reader(store, asked)
        return reader.preview_predictions() if asked.as_predictions else reader.preview_source()


@dataclass(frozen=True)
class _Reader:
    store: DryRun
    asked: PreviewRequest

    def preview_source(self) -> Preview:
        """Preview a project's file, with the predictions and the ground truth that come with it."""
        asked, options = self.asked, self.asked.options
        run, problem = self._run_jobs(asked)
        if problem.get("choices") and "problem_of" not in problem and asked.predictions:
            problem = self._question_for_one_model() or problem
        scored_run = run and _scored(run)
        fields = self._source_fields() | problem
        fields["predictions"] = {}
        # A file that is not there has no preview. The problem says so.
        for labeler, given in asked.predictions.items():
            with suppress(InputError):
                own = self._predictions_fields(labeler, given.source, given.options or options)
                joined = scored_run and self._joined(scored_run, labeler)
                fields["predictions"][labeler] = Preview(**own, joined=joined)
        if options.truth:
            with suppress(InputError):
                own = self._file_fields(options.truth, options, options.reviewer or "truth")
                fields["truth"] = Preview(**own, joined=scored_run and self._joined(scored_run))
                # The `reviewer` option then names a column of that file.
                fields["reviewer_candidates"] = own.get("columns", [])
        # A file that cannot be read yet has no labelers, but its question may name them.
        if named := [
            one.options["reviewer"]
            for one in problem.get("choices", ())
            if one.options.get("reviewer")
        ]:
            known = fields.get("reviewer_candidates", [])
            fields["reviewer_candidates"] = list(dict.fromkeys([*known, *named]))
        if scored_run:
            result = scored_run.result()
            fields |= {
                "labelers": [Named(id=one.id, name=one.name) for one in result.by_labeler],
                "labels": labels_compared(result),
                "reading": result.reading,
                "warnings": result.warnings,
                "skipped": result.skipped,
            }
        return Preview(**fields)

    def preview_predictions(self) -> Preview:
        """Preview one labeler's file, joined to its project if that is completed."""
        asked = self.asked
        run, problem = self._run_jobs(asked)
        fields = self._predictions_fields(asked.labeler, asked.source, asked.options) | problem
        if run and asked.project_id:
            scored_run = _scored(run)
            result = scored_run.result(Filters(labeler=[asked.labeler]))
            fields["labels"] = labels_compared(result)
            fields["joined"] = self._joined(scored_run, asked.labeler)
            # What was said of the project before is left out, unless it holds for this file too.
            before = _findings(self.store.runs.load(asked.project_id).counts.warnings)
            for name, earlier in before.items():
                now, own = getattr(result, name), fields.get(name, ())
                fields[name] = [one for one in now if one not in earlier or one in own]
        return Preview(**fields)

    def _run_jobs(self, asked: PreviewRequest) -> tuple[NewRun | None, _Fields]:
        """Dry-run the request's events. Return the resulting run, or else the problem's fields."""
        run = None
        try:
            for event in asked.events(asked.project_id or "preview"):
                # A job could fetch from anywhere, but a preview reads nothing but uploads.
                for address in event.addresses():
                    self.store.uploads.get(address)
                run = self.store.handle(event)
        except InputError as error:
            choices = [JobChoice(**choice._asdict()) for choice in error.choices]
            problem: _Fields = {"problem": error.message, "choices": choices}
            given = [asked.labeler] if asked.as_predictions else asked.predictions
            if isinstance(error, PredictionsError) and error.labeler in given:
                problem |= {"problem": error.problem, "problem_of": error.labeler}
            return None, problem
        return run, {}

    def _question_for_one_model(self) -> _Fields:
        """Retry with a separate event for each model, to find a question that is about only one."""
        apart = {
            labeler: given.model_copy(update={"options": given.options or Options()})
            for labeler, given in self.asked.predictions.items()
        }
        _, problem = self._run_jobs(self.asked.model_copy(update={"predictions": apart}))
        return problem if "problem_of" in problem and problem["choices"] else {}

    def _source_fields(self) -> _Fields:
        """Show the source, and who is in it. If it has no reviewer, it is read without one."""
        asked, fetch = self.asked, self.store.uploads.fetch
        fields = self._file_fields(asked.source, asked.options)
        fields["reviewer"] = asked.options.reviewer
        hints = [one.source for one in asked.predictions.values() if one.options is None]
        labelers: dict[str, str] = {}
        for options in (asked.options, asked.options.model_copy(update=_WITHOUT_REVIEWER)):
            opening = open_source(asked.source, options, fetch, predictions=hints)
            with suppress(InputError), opening as source:
                for block in source.pieces or source.read_blocks():
                    fields = _first_texts(block) | fields
                    labelers |= block.labelers
                fields["reviewer"] = source.reviewer or asked.options.reviewer
                fields["layout"] = source.header.table_layout
                break
        fields["replaced"] = [labeler for labeler in asked.predictions if labeler in labelers]
        if fields["format"] in _WITH_CHOICE_OF_REVIEWER:
            columns = fields.get("columns", ()) if fields["format"] == "table" else ()
            names = [fields["reviewer"], *labelers.values(), *columns]
            fields["reviewer_candidates"] = list(dict.fromkeys(filter(None, names)))
        return fields

    def _predictions_fields(self, labeler: str, address: str, options: Options) -> _Fields:
        """Show a file of predictions, with what is decided about it before it is joined."""
        fields, fetch = self._file_fields(address, options, labeler), self.store.uploads.fetch
        with suppress(InputError):
            loaded = load_predictions(labeler, address, options, fetch, self._header())
            block = next(iter(pieces_of(loaded)))
            fields = _first_texts(block) | fields
            # A source's preview has the findings of all its files.
            if self.asked.as_predictions:
                fields |= _findings(block.warnings)
        return fields

    def _file_fields(self, address: str, options: Options, labeler: str | None = None) -> _Fields:
        """Give a file's name and format, and a table's first rows, even if it cannot be scored.

        With a `labeler`, the file holds labels that are joined to the project.
        """
        from labelscore.sources.table import first_rows

        with self.store.uploads.fetch(address) as file:
            fields: _Fields = {"name": file.name, "format": ""}
            if holds_versions(file.path):
                return fields | {"format": "versions"}
            with suppress(InputError):
                fields["format"], _ = recognised(file.path, options, is_source=not labeler)
            # Another tool's records can be read as a table once their columns are named.
            if fields["format"] in ("table", ""):
                with suppress(InputError):
                    header = self._header()
                    table = first_rows(file.path, options, _ROWS, labeler=labeler, header=header)
                    rows = [[cell[:_CELL_LENGTH] for cell in row] for row in table.rows]
                    fields |= table._asdict() | {"rows": rows}
        return fields

    def _header(self) -> Header | None:
        source = self.store.project.source
        return source.header if source else None

    def _joined(self, scored_run: ScoredRun, labeler: str | None = None) -> Joined:
        """Count the items that a labeler's predictions cover, or with no labeler the truth."""
        counts, source = scored_run.counts, self.store.project.source
        assert source is not None
        by_row = any(target.unit == "row" for target in scored_run.targets)
        blocks = self.store.labels.blocks_or_pieces(source)
        total = sum(int(block.rows.sum()) if by_row else len(block.rows) for block in blocks)
        reviewed = _most(matrix.reviewed for matrix in counts.matrices)
        if labeler is None:
            items, of = reviewed, total
        elif reviewed:
            own = counts.version_labeler == list(counts.labelers).index(labeler)
            items = _most(m.given[own] for m in counts.matrices if m.given is not None)
            of = reviewed
        else:
            items, of = counts.joined.get(labeler, total), total
        return Joined(
            items=items, of=of, only_reviewed=of < total, unit="row" if by_row else "document"
        )


def _most(counts: Iterable[Ints | None]) -> int:
    """Count the items of the question that has the most, since questions can differ in that."""
    return max((int(own.sum()) for own in counts if own is not None), default=0)


def _scored(run: NewRun) -> ScoredRun:
    """Make a run's results available. It has its counts, and cannot load its labels."""
    return ScoredRun(
        project=Named(id="preview", name="preview"),
        run=Run(id=None, created_at=datetime.now(UTC), options=run.options),
        header=run.source.header,
        counts=codec.decode(run.encoded_counts, Counts),
        load_block=list[Block]().__getitem__,
    )


def _findings(found: Warnings) -> _Fields:
    return {"reading": found.reading(), "warnings": found.for_result()}


def _first_texts(block: Block) -> _Fields:
    """Use the first documents' texts as the rows of a file that is not a table."""
    texts = (
        [name, (text or "")[:_CELL_LENGTH]]
        for name, content in zip(block.names, block.contents, strict=True)
        for text in content.rows or [content.text]
    )
    return {"columns": ["Document", "Text"], "rows": list(islice(texts, _ROWS))}
