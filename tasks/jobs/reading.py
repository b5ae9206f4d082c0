"""Reading a source into the store, whole or in parts, and counting it on the way."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from labelscore import limits
from labelscore.errors import InputError, OutageError, PredictionsError
from labelscore.labels.block import Block
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.scoring.counts import Counts
from labelscore.scoring.scored_run import Scorer
from labelscore.sources.fetch import Fetched, fetch
from labelscore.sources.formats import open_project
from labelscore.sources.source import BLOCK_BYTES, Source
from tasks.jobs.context import AttemptResult, JobContext
from tasks.jobs.counting import Counter, Reading, Used
from tasks.store import codec
from tasks.store.errors import LeaseLostError
from tasks.store.labels import StoredSource
from tasks.store.parts import Fingerprint, Plan
from tasks.store.text import outlined

# Blocks are written, and progress with them, once this much is held or this long has passed.
_UNSAVED_BYTES = 4 * limits.MIB
_UNSAVED_SECONDS = 1


def read_source(
    work: JobContext, counter: Counter, address: str, options: Options, used: Used, read_at: float
) -> Reading | Plan:
    """The whole source, or a plan if it is better read in parts."""
    has_text = work.settings.store_text
    with _opened(work, address, options) as (source, fetched, fingerprint):
        # By blocks, since an archive's own size says little of the work in it.
        blocks_per_part = max(1, work.settings.split_bytes // BLOCK_BYTES)
        # A folder has no fingerprint that would show a change to its files.
        divisible = source.divisible and fetched.shared and fetched.path.is_file()
        if divisible and source.blocks > blocks_per_part:
            return Plan(
                address=address,
                options=options.model_dump_json(),
                header=source.header.model_dump_json(),
                fingerprint=fingerprint,
                read_at=read_at,
                has_text=has_text,
                blocks=source.blocks,
                blocks_per_part=blocks_per_part,
                predictions=used,
            )
        copier = _Copier(work, Scorer(source.header, options, counter.predictions(used)))
        with _unchanged(fetched, fingerprint, OutageError):
            copier.copy(source, range(source.blocks), has_text=has_text)
    copy = StoredSource(work.claim.job_id, source.header, source.blocks, has_text)
    return Reading(copy, copier.unsaved, used, lambda at: copier.counts.pop(at, None))


def read_part(work: JobContext) -> AttemptResult:
    if (assignment := work.store.parts.assignment(work.claim)) is None:
        raise LeaseLostError
    plan, positions = assignment
    options = Options.model_validate_json(plan.options)
    predictions = Counter(work.store.labels, work.timing).predictions(plan.predictions)
    with (
        _opened(work, plan.address, options) as (source, fetched, _),
        _unchanged(fetched, plan.fingerprint, InputError),
    ):
        copier = _Copier(work, Scorer(source.header, options, predictions))
        copier.copy(source, positions, has_text=plan.has_text)
    copier.save(progress=1)
    was_last = work.store.parts.finish(work.claim, work.timing.seconds)
    return AttemptResult("done", int(was_last), work.timing.seconds)


def read_by_parts(work: JobContext, plan: Plan) -> Reading:
    """What a job's parts have stored."""
    job_id = work.claim.job_id
    copy = StoredSource(job_id, Header.model_validate_json(plan.header), plan.blocks, plan.has_text)
    return Reading(
        copy, {}, plan.predictions, lambda at: work.store.labels.block_counts(job_id, at)
    )


class _Copier:
    """Holds few blocks at a time. A small source is never written before its result is."""

    def __init__(self, work: JobContext, scorer: Scorer) -> None:
        self._work = work
        self._scorer = scorer
        self._saved_at = time.monotonic()
        self.unsaved: dict[int, bytes] = {}
        self.counts: dict[int, Counts] = {}

    def copy(self, source: Source, positions: range, *, has_text: bool) -> None:
        timing = self._work.timing
        for done, position in enumerate(positions):
            held = sum(map(len, self.unsaved.values()))
            if held > _UNSAVED_BYTES or time.monotonic() - self._saved_at > _UNSAVED_SECONDS:
                self.save(done / len(positions))
            with timing("fetch"):
                block = source.read_block(position)
            # Whose fault a misfit is, and what to do about it, is settled with the whole in view.
            with timing("count"), suppress(PredictionsError):
                self.counts[position] = self._scorer.count(block)
            with timing("store"):
                self.unsaved[position] = codec.encode(block if has_text else _bare(block, source))

    def save(self, progress: float) -> None:
        work, counts = self._work, {}
        with work.timing("store"):
            # A part's counts are merged by another process.
            while work.claim.parent_id and self.counts:
                position, counted = self.counts.popitem()
                counts[position] = codec.encode(counted)
            work.store.labels.write(work.claim, self.unsaved, counts, progress)
        self.unsaved, self._saved_at = {}, time.monotonic()


def _bare(block: Block, source: Source) -> Block:
    return outlined(block) if source.header.label_sets else block.without_text()


@contextmanager
def _opened(
    work: JobContext, address: str, options: Options
) -> Iterator[tuple[Source, Fetched, Fingerprint]]:
    with ExitStack() as stack:
        with work.timing("fetch"):
            fetched = stack.enter_context(fetch(address, work.settings.source_root))
            fingerprint = _fingerprint(fetched.path)
            source = open_project(fetched.path, options, fetched.name)
        yield source, fetched, fingerprint


def _fingerprint(path: Path) -> Fingerprint:
    try:
        status = path.stat()
    except OSError:
        return -1, -1
    return status.st_size, status.st_mtime_ns


@contextmanager
def _unchanged(
    fetched: Fetched, fingerprint: Fingerprint, failure: type[Exception]
) -> Iterator[None]:
    """A change to the file explains any other fault, and rules out a result."""

    def check() -> None:
        if _fingerprint(fetched.path) != fingerprint:
            raise failure(
                f"{fetched.name}: it changed while it was being read. Retry the job once the "
                "file is whole."
            ) from None

    check()
    try:
        yield
    except (InputError, OSError):
        check()
        raise
    check()
