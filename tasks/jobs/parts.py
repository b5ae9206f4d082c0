"""A large source in parts: planning them, running one, and taking up what they stored."""

from collections.abc import Sequence
from functools import partial

from labelscore import limits
from labelscore.errors import errors_within
from labelscore.labels.pieces import one_by_one
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.processes import one_core
from labelscore.scoring.reading.record import Reading
from labelscore.sources.source import BLOCK_BYTES, Source
from tasks.jobs.blocks import BlockWriter
from tasks.jobs.context import AttemptResult, JobContext
from tasks.jobs.new_run import CountingBasis, RunMaker, SourceLabels
from tasks.jobs.options import SourceRequest
from tasks.jobs.reading import ChangedFileError, OpenFile, fetching, opened_source, unchanged
from tasks.store import codec
from tasks.store.errors import LeaseLostError
from tasks.store.labels import StoredSource
from tasks.store.parts import Plan
from tasks.store.snapshots import Assignment
from tasks.store.text import Categories, header_without_text


def plan_parts(
    context: JobContext,
    job: Assignment,
    request: SourceRequest,
    basis: CountingBasis,
    source: Source,
    files: Sequence[OpenFile],
    categories: Categories | None,
) -> Plan | None:
    """A plan for reading the source in parts, or None if one job had better read it all."""
    is_last_try = context.claim.attempt > 1
    # Parts may have shown that the files overlap, which one job can deal with.
    if not source.divisible or (is_last_try and source.pieces and source.header.batches):
        return None
    if len(bounds := _bounds(source, context.settings.split_bytes)) <= 2:
        return None
    with context.timing("fetch"):
        # Workers mostly share a file, so a checksum is worth its time only once they did not.
        identities = [file.identity(with_checksum=is_last_try) for file in files]
    return Plan(
        address=request.address,
        options=basis.options.model_dump_json(exclude_defaults=True),
        header=source.header.model_dump_json(),
        read_at=job.started_at,
        has_text=categories is None,
        predictions=basis.predictions,
        revision=basis.revision,
        agents=Reading().with_agents(basis.agents).agents,
        labelers=list(request.labelers),
        bounds=bounds,
        name=source.name,
        identities=identities,
        categories=categories,
        table=None if source.plan is None else codec.encode(source.plan),
        is_last_try=is_last_try,
    )


def _bounds(source: Source, part_bytes: int) -> list[int]:
    """Where each part starts. Blocks measure the work better than a packed file's size."""
    groups, each = one_by_one(source.blocks), max(1, part_bytes // BLOCK_BYTES)
    if source.pieces:
        groups, each = list(source.pieces.in_groups()), max(2, part_bytes // limits.PIECE_BYTES)
    bounds = [0]
    for group in groups:
        if group.stop - bounds[-1] >= each or group is groups[-1]:
            bounds.append(group.stop)
    return bounds


def run_part(context: JobContext) -> AttemptResult:
    """Read, count and store one part's blocks. The last part to end wakes its job."""
    store, claim = context.store, context.claim
    if (assignment := store.parts.assignment(claim)) is None:
        raise LeaseLostError
    plan, positions = assignment
    try:
        if positions:
            (_read_pieces if plan.table else _read_blocks)(context, plan, positions)
    except ChangedFileError:
        if plan.is_last_try:
            raise
        store.parts.outdate(claim, plan)
    was_last = store.parts.finish(claim, context.timing.seconds)
    return context.ended("done", woken=int(was_last))


def _read_blocks(context: JobContext, plan: Plan, positions: range) -> None:
    maker = RunMaker(context.store.labels, context.timing, context.claim.project_id)
    basis = _basis_of(plan)
    request = SourceRequest(plan.address, basis.options, labelers=plan.labelers)
    with (
        fetching(context) as fetcher,
        opened_source(
            context, fetcher, request, if_changed=ChangedFileError, expected=plan.identities
        ) as (source, _),
    ):
        writer = BlockWriter(context, source, maker.early_scorer(source, basis))
        writer.read(positions, basis.options, plan.categories)
    writer.save(progress=1)


def _read_pieces(context: JobContext, plan: Plan, positions: range) -> None:
    """Read a part of a table by its plan, which spares fetching and sampling the rest of it."""
    # On demand, so that a worker that meets no large table does not load their readers.
    from labelscore.sources.table.dividing import files_of
    from labelscore.sources.table.large.opening import TablePlan, pieces_of
    from tasks.jobs.pieces import write_pieces

    assert plan.table is not None
    table, header = codec.decode(plan.table, TablePlan), Header.model_validate_json(plan.header)
    basis = _basis_of(plan)
    with fetching(context) as fetcher, fetcher(plan.address) as fetched:
        if not (file := OpenFile(fetched)).has_identity(plan.identities[0]):
            raise file.refusal(ChangedFileError)
        with unchanged([file], ChangedFileError), one_core():
            pieces = pieces_of(files_of(fetched.data), table, header, basis.options)
            pieces = pieces.guarded(partial(errors_within, plan.name))
            write_pieces(context, pieces, positions, header, basis, plan.categories)


def labels_of_parts(context: JobContext, plan: Plan) -> SourceLabels:
    """The source as a job's parts have stored and counted it."""
    job_id, header = context.claim.job_id, Header.model_validate_json(plan.header)
    header = header if plan.has_text else header_without_text(header)
    if plan.table:
        from tasks.jobs.pieces import labels_of_pieces

        stored = StoredSource(job_id, header, 1, plan.has_text)
        return labels_of_pieces(context, stored, plan.name, _basis_of(plan))
    stored = StoredSource(job_id, header, plan.bounds[-1], plan.has_text)
    counts_of = partial(context.store.labels.block_counts, job_id)
    return SourceLabels(stored, {}, _basis_of(plan), counts_of)


def _basis_of(plan: Plan) -> CountingBasis:
    options, agents = Options.model_validate_json(plan.options), Reading(agents=plan.agents)
    return CountingBasis(plan.revision, plan.predictions, options, agents.own_options())
