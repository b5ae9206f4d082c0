"""What a completion does to a project that has batches, or that it gives its first."""

from dataclasses import replace
from itertools import chain, count
from pathlib import PurePosixPath
from urllib.parse import unquote

from labelscore import limits
from labelscore.addresses import scheme_of, shown_address
from labelscore.choices import Choice, as_flags
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.joining.predictions import as_whole
from labelscore.labels.names import fold
from labelscore.models.options import Options
from tasks.jobs.batch_source import as_batch, compare_batches, need_their_batch, source_of
from tasks.jobs.context import JobContext
from tasks.jobs.inputs import Inputs
from tasks.jobs.new_run import SourceLabels, newest
from tasks.jobs.options import COUNTING, DESCRIBING, laid_over
from tasks.jobs.replaced_items import replacement_warning
from tasks.store.batch_labels import StoredBatch, StoredBatches, stored_batches
from tasks.store.batches import Completion, SentBatch
from tasks.store.changes import Change
from tasks.store.labels import Labels, StoredSource
from tasks.store.snapshots import ProjectSnapshot

# These say how one batch is read or joined. The other options hold for the whole project.
OF_ONE_BATCH = {"batch", "replace_batches", "repeated_items", "truth", "join", "id_offset"}


def batch_name(completion: Completion) -> str:
    """The batch that a completion is: the one that it names, or else its file's name."""
    if completion.options.batch:
        return completion.options.batch
    address = shown_address(completion.source)
    path = unquote(address) if scheme_of(address) else address
    name = "".join(filter(str.isprintable, PurePosixPath(path.replace("\\", "/")).stem))
    return name.strip()[: limits.ID_LENGTH] or "first"


def batches_of(snapshot: ProjectSnapshot) -> list[SentBatch]:
    """The project's batches. Labels that were sent with no batch would become its first."""
    if snapshot.batches or (completion := snapshot.completion) is None:
        return snapshot.batches
    return [SentBatch(batch_name(completion), completion, completion.order)]


def find_batch(snapshot: ProjectSnapshot, name: str | None) -> SentBatch | None:
    """The batch of this name, in whatever letter case."""
    return next((one for one in batches_of(snapshot) if fold(one.name) == fold(name or "")), None)


def free_name(snapshot: ProjectSnapshot, name: str) -> str:
    """This name for a new batch, with a number if it is taken, as an export's often is."""
    names = chain([name], (f"{name} {number}" for number in count(2)))
    return next(one for one in names if not find_batch(snapshot, one))


def labels_of(snapshot: ProjectSnapshot) -> dict[str, StoredBatch]:
    """The stored labels of each of `batches_of`."""
    if (source := snapshot.source) is None:
        return {}
    if source.batches:
        return {batch.name: batch for batch in stored_batches(source.batches)}
    return {one.name: as_batch(one.name, source) for one in batches_of(snapshot)}


def is_a_batch(completion: Completion, snapshot: ProjectSnapshot) -> bool:
    """Whether a completion is one batch of the project, and not all of it.

    Raises:
        InputError: A question, if it names no batch and would destroy those that the project has.
    """
    if completion.options.batch:
        return True
    if completion.options.replace_batches or not snapshot.batches:
        return False
    # Had it been scored in its turn, it would have become the first batch.
    if completion.order < snapshot.batches[0].first:
        return True
    name = batch_name(completion)
    new = free_name(snapshot, name)
    choices = [Choice(f"It is one more batch, {quote(new)}", {"batch": new})]
    if new != name:
        choices.append(Choice(f"It replaces the batch {quote(name)}", {"batch": name}))
    raise InputError(
        f"The project is made of the batches {quote_some(one.name for one in snapshot.batches)}, "
        "and this completion has no --batch. Nothing has been changed.",
        [*choices, Choice("It replaces all the batches", {"replace_batches": True})],
    )


def with_batch(
    context: JobContext, inputs: Inputs, completion: Completion, snapshot: ProjectSnapshot
) -> Change:
    """Add the batch that a job has read, or put it in the place of the one of its name."""
    assert inputs.source is not None
    labels, read = context.store.labels, inputs.source.labels
    labels.write(context.claim, read.unsaved, {}, progress=1)
    starts_anew = completion.options.replace_batches
    old = None if starts_anew else find_batch(snapshot, batch_name(completion))
    name = old.name if old else batch_name(completion)
    others = [] if starts_anew else [one for one in batches_of(snapshot) if one != old]
    own = SentBatch(name, completion, old.first if old else completion.order)
    sent = sorted([*others, own], key=lambda one: one.first)
    stored = labels_of(snapshot)
    batches = compare_batches(labels, sent, stored | {name: as_batch(name, read.stored)})
    assigned = {} if starts_anew else _of_lone_batch(labels, snapshot, batches)
    earlier = Change(snapshot, assigned=assigned).with_batches(snapshot.submissions)
    inputs = replace(inputs, submissions=[replace(one, batch=name) for one in inputs.submissions])
    project = completion._replace(options=_shared(completion.options))
    note = None
    if snapshot.completion and not starts_anew:
        project, note = _with_later_options(snapshot.completion, project)
    source = SourceLabels(source_of(batches, labels.loaders()))
    if old:
        before = labels.of_batch(stored[name])
        source = replace(source, warnings=replacement_warning(labels, before, read, batch=name))
    submissions = [*earlier, *inputs.submissions]
    run = inputs.maker.new_run(
        replace(snapshot, batches=sent), project.options, submissions, source
    )
    return Change(
        snapshot,
        note=run.note or note,
        submissions=inputs.submissions,
        run=run,
        completion=project,
        batches=sent,
        assigned=assigned,
    )


def source_with(
    labels: Labels, sent: list[SentBatch], stored: dict[str, StoredBatch]
) -> StoredSource:
    """The source that these batches make."""
    return source_of(compare_batches(labels, sent, stored), labels.loaders())


def _of_lone_batch(
    labels: Labels, snapshot: ProjectSnapshot, batches: StoredBatches
) -> dict[str, list[int]]:
    """The jobs whose predictions named no batch, and are for the one that the project had.

    Those came with it, or could not be told from predictions for the batch that joins it.
    """
    if len(before := batches_of(snapshot)) != 1:
        return {}
    [(name, completion, _)] = before
    whole = [one for one in snapshot.submissions if one.batch is None and one.has_labels]
    labelers = {
        labeler
        for labeler, one in newest(whole).items()
        if one.order.job_id == completion.order.job_id
        or (
            len(batches.batches) > 1
            and need_their_batch(
                as_whole(labels.predictions(labeler, one.order.job_id)), batches.repeats
            )
        )
    }
    return {name: [one.order.job_id for one in whole if one.labeler in labelers]}


def _shared(options: Options) -> Options:
    """Those of a batch's options that hold for the whole project."""
    return Options(**options.model_dump(exclude=OF_ONE_BATCH, exclude_defaults=True))


def _with_later_options(project: Completion, own: Completion) -> tuple[Completion, str | None]:
    """Lay the later completion's options over the earlier one's, and say what that changes."""
    before = project.options.model_dump(exclude_defaults=True, exclude={"truth", "replace_batches"})
    given = own.options.model_dump(exclude_defaults=True)
    older, newer = (before, given) if own.order > project.order else (given, before)
    kept = COUNTING | DESCRIBING | {"agreement"}
    merged = laid_over({name: value for name, value in older.items() if name in kept}, newer)
    changed = {n: merged[n] for n in sorted(COUNTING & merged.keys()) if merged[n] != before.get(n)}
    note = f"These options now hold for every batch: {as_flags(changed)}." if changed else None
    return max(project, own, key=lambda one: one.order)._replace(options=Options(**merged)), note
