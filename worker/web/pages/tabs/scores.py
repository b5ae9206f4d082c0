"""How good is it? The overview, one matrix and the documents."""

from contextlib import suppress
from dataclasses import replace

from labelscore.analysis.covered import cover
from labelscore.analysis.overview import remarks, with_run
from labelscore.analysis.review.unreviewed import is_uneven
from labelscore.errors import InputError, quote
from labelscore.models.findings import Covered
from labelscore.models.results import Filters
from labelscore.report.headline import Layout
from labelscore.report.heat_map import most_confused
from labelscore.report.matrices import digest, matrix_section, worst_classes
from labelscore.report.parts import Paragraph
from labelscore.report.pictures import has_picture
from labelscore.report.scores import documents_table, labels_compared, score_report, worst_documents
from labelscore.scoring.scored_run import ScoredRun
from worker.web.computations import from_counts, from_labels
from worker.web.pages.view import Context, View
from worker.web.paging import Search
from worker.web.runner import StillRunningError

_MATRICES_DRAWN = 8
_CLASSES_A_PAGE = 15
_REMARKS_PATIENCE_SECONDS = 0.5


def overview(view: View) -> Context:
    """Give the scores at once. The weak slices and the agreement follow when they are ready."""
    scored_run, result = view.scored_run, view.result(intervals=view.query.intervals)
    unasked = from_labels(remarks, scored_run, view.filters)
    found = None
    if is_uneven(scored_run):
        # The scores would mislead without the estimates, so the page waits for those.
        found = view.runner.result_soon(unasked)
    else:
        with suppress(StillRunningError):
            found = view.runner.result_soon(unasked, _REMARKS_PATIENCE_SECONDS)
    gate = view.store.runs.summary(scored_run.project.id, scored_run.run.id).gate
    whole = replace(with_run(result, scored_run), stored_gate=gate)
    if found:
        whole = replace(whole, remarks=found.parts, findings=found.findings)
    ranked_by = view.metric if view.section == "matrices" else None
    layout = Layout(matrices_drawn=_MATRICES_DRAWN, on_page=True, ranked_by=ranked_by)
    parts = score_report(whole, layout).parts
    return {
        "parts": parts,
        "has_picture": has_picture(parts),
        "is_empty": not labels_compared(result),
        "is_working": found is None,
        "download": view.download("download", intervals="true" if view.query.intervals else None),
    }


def matrix(view: View) -> Context:
    """Give one page of a matrix's most confused pairs and weakest classes, under a search."""
    view = on_one_matrix(view)
    if not (matrices := view.result().matrices):
        raise InputError("This question has no confusion matrix. The overview has its scores.")
    shown, search, page = matrices[0], Search(view.query.search), view.page(_CLASSES_A_PAGE)
    pairs = [
        one for one in most_confused(shown) if search.finds(one.truth.name, one.predicted.name)
    ]
    classes = worst_classes(one for one in shown.per_class if search.finds(one.name))
    parts = digest(shown, page.of(pairs), page.of(classes))
    return {
        "parts": [matrix_section("matrices", shown, parts)],
        "has_picture": bool(shown.scores.total),
        "total": max(len(pairs), len(classes)),
        "page": page,
        "download": view.download("download"),
    }


def documents(view: View) -> Context:
    """Give one page of the documents that fit a search, worst first."""
    result, search, page = view.result(), Search(view.query.search), view.page()
    found = worst_documents(one for one in result.by_document if search.finds(one.name, one.id))
    covered = view.runner.result_soon(from_counts(_in_documents, view.scored_run, view.filters))
    notes = [Paragraph(sentence, "note") for sentence in covered.sentences]
    return {
        "parts": [*notes, documents_table(page.of(found), result)],
        "is_scored": bool(covered.matrices),
        "total": len(found),
        "page": page,
        "download": view.download("download"),
    }


def _in_documents(scored_run: ScoredRun, filters: Filters) -> Covered:
    """Describe what the scores of documents count."""
    selection = scored_run.selector.select(filters)
    pooled = [at for at in selection.targets if scored_run.targets[at].in_headline]
    why = "Documents are scored on single answers and spans. The overview has the other scores."
    return cover(scored_run, selection, matrices=pooled, why_matrices=why)


def on_one_matrix(view: View) -> View:
    """Narrow a view to the matrix that its address names, whatever the filters say of matrices."""
    kind, _, id_ = (view.query.matrix or "").partition(":")
    if kind not in ("question", "label_set"):
        raise InputError(
            f"The matrix {quote(view.query.matrix)} is not question:ID or label_set:ID."
        )
    return view.filtered(**{"question": [], "label_set": [], kind: [id_]})
