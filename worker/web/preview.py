"""How an upload would be read, so that a person can correct the options before it is scored."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from labelscore import limits
from labelscore.errors import InputError, PredictionsError
from labelscore.labels.block import Block
from labelscore.models.options import Options
from labelscore.models.results import Named, Run
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.scorer import Scorer
from labelscore.sources.fetch import Fetched
from labelscore.sources.opening import load_predictions, open_source
from labelscore.sources.recognition import recognise
from labelscore.sources.source import Source
from schemas.api import Preview
from tasks.store.store import Store
from worker.web.runner import Checkpoint, Computation

_ROWS = 10
_CELL_LENGTH = 200
# The server reads no more than this for a preview. A worker reads the rest.
_LARGEST_BYTES = 64 * limits.MIB
_BLOCKS = 8
_TOO_LARGE = f"It is larger than {_LARGEST_BYTES // limits.MIB} MiB, so it is checked when scored."
_ONLY_THE_START = "Only its start was checked. More labelers and warnings may follow in the scores."

# Each of these is some of a `Preview`'s fields.
_Fields = dict[str, Any]


def preview(
    store: Store, source: str, options: Options, as_predictions: bool = False
) -> Computation[Preview]:
    """What is wrong with the file or the options is the preview's `problem`, and not an error."""

    def compute(checkpoint: Checkpoint) -> Preview:
        with store.uploads.fetch(source) as file:
            return _Upload(store, source, file, checkpoint).preview(options, as_predictions)

    return Computation((preview, source, repr(options), as_predictions), compute, weight="heavy")


@dataclass(frozen=True)
class _Upload:
    store: Store
    address: str
    file: Fetched
    checkpoint: Checkpoint

    def preview(self, options: Options, as_predictions: bool) -> Preview:
        format_ = options.source_format or recognise(self.file.path)
        fields: _Fields = {"name": self.file.name, "format": format_}
        if self.file.path.stat().st_size > _LARGEST_BYTES:
            return Preview(**fields, notes=[_TOO_LARGE])
        try:
            fields |= self._predictions(options) if as_predictions else self._project(options)
        except InputError as error:
            fields["problem"] = error.problem if isinstance(error, PredictionsError) else str(error)
        with suppress(InputError):
            if format_ == "table":
                fields |= self._table(options)
            if not as_predictions:
                fields["reviewer_candidates"] = self._candidates(options, fields)
        return Preview(**fields)

    def _project(self, options: Options) -> _Fields:
        with self._open(options) as source:
            scorer = Scorer(source.header, options)
            blocks = self._first_blocks(source)
            scored_run = ScoredRun(
                project=Named(id=self.file.name, name=self.file.name),
                run=Run(id=None, created_at=datetime.now(UTC), options=options),
                header=source.header,
                counts=scorer.merge([scorer.count(block) for block in blocks]),
                load_block=lambda index: scorer.join(blocks[index]),
            )
        result = scored_run.result()
        return _first_texts(blocks[0]) | {
            "reviewer": source.reviewer or options.reviewer,
            "labelers": [Named(id=one.id, name=one.name) for one in result.by_labeler],
            "notes": result.notes + ([_ONLY_THE_START] if source.blocks > len(blocks) else []),
            "warnings": result.warnings,
            "skipped": result.skipped,
        }

    def _predictions(self, options: Options) -> _Fields:
        block = load_predictions("model", self.address, options, self._fetch).block
        read = {"notes": block.warnings.reading_lines(), "warnings": block.warnings.for_result()}
        return _first_texts(block) | read

    def _table(self, options: Options) -> _Fields:
        # A server that is sent no table need not load Arrow.
        from labelscore.sources.table import first_rows

        sheets, columns, rows = first_rows(self.file.path, options, _ROWS)
        shown = [[cell[:_CELL_LENGTH] for cell in row] for row in rows]
        return {"sheets": sheets, "columns": columns, "rows": shown}

    def _candidates(self, options: Options, fields: _Fields) -> list[str]:
        """Whoever has labels in the file. In a table, any column may hold the truth too."""
        if fields["format"] in ("native", "datasaur", "conll"):
            return []
        names: list[str] = []
        everyone = options.model_copy(update={"reviewer": None, "truth": None, "agreement": True})
        with suppress(InputError), self._open(everyone) as source:
            names += [name for one in self._first_blocks(source) for name in one.labelers.values()]
        if fields["format"] == "table":
            names += fields["columns"]
        return list(dict.fromkeys(filter(None, [fields.get("reviewer"), *names])))

    def _open(self, options: Options) -> AbstractContextManager[Source]:
        return open_source(self.address, options, self._fetch)

    def _fetch(self, address: str) -> AbstractContextManager[Fetched]:
        """A preview reads nothing but uploads, whatever `options.truth` names."""
        if address == self.address:
            return nullcontext(self.file)
        return self.store.uploads.fetch(address)

    def _first_blocks(self, source: Source) -> list[Block]:
        wanted = min(source.blocks, _BLOCKS)
        blocks = []
        for index in range(wanted):
            self.checkpoint(index / wanted)
            blocks.append(source.read_block(index))
        return blocks


def _first_texts(block: Block) -> _Fields:
    """What stands in for the first rows of a file that is not a table."""
    texts = (
        [name, (text or "")[:_CELL_LENGTH]]
        for name, content in zip(block.names, block.contents, strict=True)
        for text in content.rows or [content.text]
    )
    return {"columns": ["Document", "Text"], "rows": list(islice(texts, _ROWS))}
