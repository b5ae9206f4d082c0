"""A large source in parts: planning them, running one, and taking up what they stored."""

from collections.abc import Sequence
from functools import partial

from labelscore.errors import InputError
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.scoring.reading.record import Reading
from labelscore.sources.source import BLOCK_BYTES, Source
from tasks.jobs.blocks import BlockWriter
from tasks.jobs.context import AttemptResult, JobContext
from tasks.jobs.new_run import CountingBasis, RunMaker, SourceLabels
from tasks.jobs.options import SourceRequest
from tasks.jobs.reading import OpenFile, fetching, opened_source
from tasks.store.errors import LeaseLostError
from tasks.store.labels import StoredSource
from tasks.store.parts import Plan
from tasks.store.snapshots import Assignment


def plan_parts(
    context: JobContext,
    job: Assignment,
    request: SourceRequest,
    basis: CountingBasis,
    source: Source,
    files: Sequence[OpenFile],
) -> Plan | None:
    """A plan for reading the source in parts, or None if one job had better read it all."""
    # Parts are measured in blocks, since an archive's own size says little of the work in it.
    blocks_per_part = max(1, context.settings.split_bytes // BLOCK_BYTES)
    if not source.divisible or source.blocks <= blocks_per_part:
        return None
    with context.timing("fetch"):
        identities = [file.identity() for file in files]
    return Plan(
        address=request.address,
        options=basis.options.model_dump_json(exclude_defaults=True),
        header=source.header.model_dump_json(),
        read_at=job.started_at,
        has_text=context.settings.store_text,
        blocks=source.blocks,
        blocks_per_part=blocks_per_part,
        predictions=basis.predictions,
        revision=basis.revision,
        files=identities,
        agents=Reading().with_agents(basis.agents).agents,
        labelers=list(request.labelers),
    )


def run_part(context: JobContext) -> AttemptResult:
    """Read, count and store one part's blocks. The last part to end wakes its job."""
    store, claim = context.store, context.claim
    if (assignment := store.parts.assignment(claim)) is None:
        raise LeaseLostError
    plan, positions = assignment
    if not plan.is_outdated:
        basis, maker = _basis_of(plan), RunMaker(store.labels, context.timing, claim.project_id)
        request = SourceRequest(plan.address, basis.options, labelers=plan.labelers)
        with (
            fetching(context) as fetcher,
            opened_source(
                context, fetcher, request, if_changed=InputError, expected=plan.files
            ) as (source, _),
        ):
            writer = BlockWriter(context, source, maker.early_scorer(source, basis))
            writer.read(positions, basis.options, has_text=plan.has_text)
        writer.save(progress=1)
    was_last = store.parts.finish(claim, context.timing.seconds)
    return context.ended("done", woken=int(was_last))


def labels_of_parts(context: JobContext, plan: Plan) -> SourceLabels:
    """The source as a job's parts have stored and counted it."""
    job_id, header = context.claim.job_id, Header.model_validate_json(plan.header)
    stored = StoredSource(job_id, header, plan.blocks, plan.has_text)
    counts_of = partial(context.store.labels.block_counts, job_id)
    return SourceLabels(stored, {}, _basis_of(plan), counts_of)


def _basis_of(plan: Plan) -> CountingBasis:
    options, agents = Options.model_validate_json(plan.options), Reading(agents=plan.agents)
    return CountingBasis(plan.revision, plan.predictions, options, agents.own_options())
