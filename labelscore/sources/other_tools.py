"""Saying what a file seems to be, when it comes from a tool whose format is not read."""

import re

from labelscore.errors import InputError, quote_some

KNOWN_FORMATS = (
    "labelscore reads tables (CSV, TSV, xlsx, Parquet or JSON records), CoNLL, brat, WebAnno "
    "TSV 3, the exports of Datasaur, Label Studio and Prodigy, OpenAI's batch output, and its "
    "own JSON format."
)
NO_BOXES = "Boxes and masks are not scored, only answers and spans of text."

_AS_TABLE = "Save a table with a column of true answers and a column for each model."
AS_WEBANNO = "In INCEpTION, export with the format WebAnno TSV v3.3."
_AS_RECORDS = (
    f"{_AS_TABLE} If a field holds a model's answers as they are, name that column with "
    "--score-column, or in predictions with --answer-column."
)

# Each entry has the fields that a JSON record must all have, what it then is, and what to do.
_BY_FIELDS = (
    ({"doc_id", "resps"}, "a log of lm-evaluation-harness", _AS_RECORDS),
    ({"doc_id", "filtered_resps"}, "a log of lm-evaluation-harness", _AS_RECORDS),
    ({"results", "configs"}, "a summary of lm-evaluation-harness, with no answers", _AS_TABLE),
    ({"status", "eval", "plan"}, "an evaluation log of Inspect", _AS_TABLE),
    ({"run_id", "event_id", "sample_id"}, "a log of OpenAI Evals", _AS_TABLE),
    ({"evalid", "results"}, "the output of promptfoo", _AS_TABLE),
    ({"adapter_spec", "request_states"}, "a scenario state of HELM", _AS_TABLE),
    ({"data_row", "projects"}, "a Labelbox export", _AS_TABLE),
    ({"images", "annotations"}, "a COCO data set", NO_BOXES),
    ({"images", "categories"}, "a COCO data set", NO_BOXES),
    ({"images", "licenses"}, "a COCO data set", NO_BOXES),
    ({"image_id", "category_id", "bbox"}, "a list of COCO detections", NO_BOXES),
    ({"shapes", "imagepath"}, "a LabelMe file", NO_BOXES),
    ({"%types"}, "UIMA CAS JSON", AS_WEBANNO),
    ({"%feature_structures"}, "UIMA CAS JSON", AS_WEBANNO),
)
_XML = rb"(<\?xml[^>]*>\s*)?"
# Each entry has a pattern for the start of a file, what it then is, and what to do.
_BY_START = (
    (_XML + rb"<annotations>", "a CVAT export", NO_BOXES),
    (_XML + rb"<annotation[ >]", "a Pascal VOC file", NO_BOXES),
    (_XML + rb"<xmi:XMI", "UIMA CAS XMI", AS_WEBANNO),
    (rb"(?i)<!doctype html|<html[ >]", "a web page", "Download the file that it links to."),
    (rb"<\?xml", "XML", "Export it in another format."),
    (rb"%PDF-", "a PDF", "Give the file that it was made from."),
    (rb"#\s*(de\.tudarmstadt|webanno\.custom)\.", "WebAnno TSV 2", AS_WEBANNO),
    (
        rb'\{\s*"custom_id"\s*:\s*"[^"]*"\s*,\s*"result"\s*:\s*\{\s*"(type|message)"',
        "the results of an Anthropic message batch",
        "Save a table with a column of ids and a column of answers.",
    ),
)
# Each entry has a pattern for a file's path in a folder or zip, what that then is, and what to do.
_BY_MEMBER = (
    (r"(^|/)_journal/start\.json$", "an evaluation log of Inspect", _AS_TABLE),
    (r"(^|/)annotations\.xml$", "a CVAT export", NO_BOXES),
    (r"(^|/)(obj\.names|labels/(train|val)\w*/[^/]+\.txt)$", "a YOLO data set", NO_BOXES),
)


def refuse_by_fields(fields: set[str]) -> None:
    """Refuse JSON whose records have another tool's fields."""
    for required, what, advice in _BY_FIELDS:
        if required <= fields:
            raise _seems_to_be(what, advice)


def refuse_by_start(head: bytes) -> None:
    """Refuse a file that starts as one of another tool does."""
    for pattern, what, advice in _BY_START:
        if re.match(pattern, head):
            raise _seems_to_be(what, advice)


def refuse_by_members(paths: list[str]) -> None:
    """Refuse a folder or zip that has one of another tool's files among these."""
    for pattern, what, advice in _BY_MEMBER:
        if any(map(re.compile(pattern).search, paths)):
            raise _seems_to_be(what, advice)


def unread_folder(paths: list[str]) -> InputError:
    """Make the error for a folder or zip whose files are not read together."""
    return InputError(
        f"it holds {quote_some(sorted(paths)) or 'nothing'}. A folder or zip may hold tables, a "
        "file for each labeler, the output of OpenAI's batches, or a project of brat, Datasaur or "
        f"INCEpTION, and no mix of these. {KNOWN_FORMATS}"
    )


def _seems_to_be(what: str, advice: str) -> InputError:
    return InputError(f"it seems to be {what}, which is not read. {advice} {KNOWN_FORMATS}")
