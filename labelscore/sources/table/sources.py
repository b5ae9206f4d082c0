"""From a table's layout and its block to a source, whose header has the table's questions."""

from labelscore.labels.arrays import ints
from labelscore.labels.block import Answers, Block
from labelscore.labels.build import build_block as block_of_documents
from labelscore.labels.joining.placement import Placement
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.fields import plain_name
from labelscore.models.header import Header, LabelSet, Question, Skipped
from labelscore.models.layout import Kind, TableLayout
from labelscore.models.options import Options
from labelscore.sources.source import Source
from labelscore.sources.table.cells import LISTS
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.proposal import QUESTION
from labelscore.sources.table.spans import span_documents

LIST_DECISIONS = {
    Kind.SEVERAL_ANSWERS: Decision(
        "several_answers", "The cells are lists, so they are scored as sets of answers."
    ),
    Kind.VECTOR: Decision(
        "vectors",
        "The cells have a 0 or 1 for each class, so the classes are their places, from 0.",
    ),
}


def describe(draft: Draft, layout: TableLayout, blocks: list[Block]) -> Header:
    """Note a table's columns, and start its header. The blocks show which metadata is kept."""
    kept = [name for name in layout.metadata if any(name in one.row_meta for one in blocks)]
    dropped = [name for name in layout.metadata if name not in kept]
    layout = layout.model_copy(update={"metadata": kept, "unused": layout.unused + dropped})
    draft.warnings.note(f"Columns: {layout.describe()}.")
    unnamed = (f"column {place + 1}" for place in draft.table.unnamed)
    skipped = [Skipped(id=id_, reason="The column has no name.", column="other") for id_ in unnamed]
    return Header(skipped=[*skipped, *draft.skipped.values()], table_layout=layout)


def describe_joining(layout: TableLayout, options: Options, warnings: Warnings) -> None:
    """Note the columns of a table of predictions, or of ground truth."""
    is_keyed = layout.id_column or layout.document_column or options.join == "text"
    warnings.note(f"Columns joined {'in' if is_keyed else 'in order'}: {layout.describe()}.")


def placement_of(layout: TableLayout, *, is_truth: bool) -> Placement | None:
    """Ground truth with the columns of a filled-in sample is marked as a review."""
    names = [plain_name(one.name) for one in layout.answers]
    is_review = is_truth and layout.id_column and names == ["reviewer"]
    return Placement(is_review=True) if is_review else None


def as_source(block: Block, header: Header, options: Options, warnings: Warnings) -> Source:
    """A table's block as a source, whose header has the table's questions or label sets."""
    layout = header.table_layout
    assert layout is not None
    by_question = {one.question: one.kind for one in layout.answers}
    if not by_question:
        # A table of texts alone asks the one question that its predictions answer.
        by_question[QUESTION] = Kind.ONE_ANSWER
        block.answers[QUESTION] = Answers([], ints())
    kinds = {id_: by_question.get(id_) or by_question[None] for id_ in block.answers}
    if Kind.SPANS in kinds.values():
        header = header.model_copy(update={"label_sets": [LabelSet(id=id_) for id_ in kinds]})
        block = block_of_documents(
            span_documents(block, warnings, predicted=False), Warnings(), header
        )
    else:
        questions = [
            Question(
                id=id_,
                type="rating" if kind is Kind.RATING else "single_choice",
                multiple=kind in LISTS,
            )
            for id_, kind in kinds.items()
        ]
        header = header.model_copy(update={"questions": questions})
        # A blank is written on purpose on a line of its own, but not in a file of ground truth.
        is_long = layout.labeler_column and layout.files_are != "labelers" and not options.truth
        block.table = "long" if is_long else "wide"
    for kind in set(kinds.values()) & LIST_DECISIONS.keys():
        warnings.decide(LIST_DECISIONS[kind], kind is Kind.VECTOR or not options.multi_answer)
    return Source("the data", header, 1, lambda *_: block, warnings, reviewer=layout.reviewer)
