"""The options that say how a source is read and counted. Each is declared here, and only here.

A declaration gives the command's flag, the Python keyword, the event option, the page's control
and the help of all four. `models.options.Options` is the model that checks their values. This
module does not import pydantic, so that `--help` stays quick.
"""

from functools import partial
from types import NoneType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args, get_origin

if TYPE_CHECKING:
    # To a type checker, the declaration is the model that is made from it.
    from labelscore.models.contract import Contract as _Base
else:
    _Base = object

Format = Literal[
    "native", "datasaur", "label-studio", "prodigy", "table", "conll", "brat", "webanno"
]
Match = Literal["exact", "overlap"]
# What the names of a table's answer columns say. `labeler-question` is a name such as `ann_tone`,
# or two header rows. With `items`, each row is a labeler.
ColumnsAre = Literal["labelers", "questions", "labeler-question", "question-labeler", "items"]
# What a source's several files, or a workbook's several sheets, stand for.
FilesAre = Literal["labelers", "batches"]

# How far behind its baseline a score may be, unless a gate says otherwise.
DEFAULT_MARGIN = 0.02
# The latest earlier version of a model that did not fail the gate's test against a baseline.
PREVIOUS = "previous"


class Option(NamedTuple):
    """All that is declared of one option."""

    # Its heading in `--help` and in the Python reference.
    group: str
    help: str
    # What stands for its value in `--help`. A switch or a choice needs none.
    metavar: str | None = None
    default: Any = None
    # The label of its control on the page. By default it is made from the name.
    title: str = ""
    # Bounds on its value, as keywords of pydantic's `Field`.
    limits: dict[str, Any] | None = None
    # Stored labels can be counted under other values, but must be read again for those that say
    # how to read. An option that only describes a run changes no score.
    stage: Literal["reading", "counting", "describing"] = "reading"
    type: Any = None

    @property
    def value_type(self) -> Any:
        """Its type, without the None that means that it is not set."""
        return get_args(self.type)[0] if NoneType in get_args(self.type) else self.type

    @property
    def choices(self) -> tuple[str, ...]:
        """The values that it can have, if they are a fixed list."""
        return get_args(self.value_type) if get_origin(self.value_type) is Literal else ()


def _group(heading: str, **shared: Any) -> Any:
    """Make a function that declares options under this heading."""
    return partial(Option, heading, **shared)


_source = _group("The source")
_truth = _group("Ground truth")
_table = _group("Tables")
_tool = _group("CoNLL and tools' exports")
_joining = _group("Joining predictions", stage="counting")
_batches = _group("Batches")
_spans = _group("Spans", stage="counting")
_answers = _group("Answers and classes", stage="counting")
_labelers = _group("Labelers", stage="counting")
_run = _group("A stored run", stage="describing")


class Declaration(_Base):
    """Each option's name, type and `Option`. A list or a dict is a flag that can be repeated."""

    source_format: Format | None = _source("The source's format. By default it is recognised.")
    encoding: str | None = _source("The encoding of a text file, such as cp1252.", "ENCODING")
    strict: bool = _source("Ask wherever the data, and not an option, decides.", default=False)
    name: str | None = _source("The project's name.", "NAME", stage="describing")

    reviewer: str | None = _truth("The column or person that is the ground truth.", "NAME")
    truth: str | None = _truth("Another file, which holds the ground truth.", "FILE")
    corrections: str | None = _truth(
        "A table that changes or adds to the ground truth of the items that it names.", "FILE"
    )
    majority: bool = _truth(
        "The labelers' vote is the ground truth.",
        default=False,
        title="Majority vote",
        stage="counting",
    )
    agreement: bool = _truth(
        "The source may have no ground truth, since only agreement is wanted.",
        default=False,
        title="Agreement only",
    )

    sheet: str | None = _table("The sheet of a workbook.", "NAME")
    id_column: str | None = _table("The column of the items' ids.", "COLUMN")
    document_column: str | None = _table("The column that names each item's document.", "COLUMN")
    text_column: str | None = _table("The column of the items' texts.", "COLUMN")
    labeler_column: str | None = _table("The column that names each line's labeler.", "COLUMN")
    answer_column: str | None = _table("The column of answers.", "COLUMN")
    question_column: str | None = _table("The column that names each line's question.", "COLUMN")
    columns_are: ColumnsAre | None = _table(
        "What the names of the answer columns say. By default the data decides."
    )
    files_are: FilesAre | None = _table(
        "What several files or sheets stand for. By default their items decide."
    )
    score_column: list[str] = _table(
        "Score this column as a labeler.", "COLUMN", [], title="Answers to score"
    )
    ignore_column: list[str] = _table("Do not score this column.", "COLUMN", [], title="Not scored")
    multi_answer: str | None = _table(
        "What separates several answers in one cell.",
        "SEPARATOR",
        title="Answer separator",
        limits={"min_length": 1},
    )
    ratings: bool = _table("The answers are numbers on a scale.", default=False)
    as_classes: bool = _table(
        "The cells are classes, even if they look like lists or ratings.", default=False
    )

    batch: str | None = _batches(
        "The source is this batch of the project. In the service it is added, or replaces the "
        "batch of that name.",
        "NAME",
        stage="describing",
    )
    replace_batches: bool = _batches(
        "In the service, this source takes the place of all that the project has.",
        default=False,
        stage="describing",
    )
    repeated_items: Literal["same", "other"] | None = _batches(
        "Whether an id that comes again in a later batch is the same item, which then counts "
        "once. By default the texts or the labels decide.",
        stage="counting",
    )

    tag_column: list[str] = _tool("A CoNLL column of tags, by number or name.", "N|NAME", [])
    predicted_column: list[str] = _tool("A CoNLL column of predicted tags.", "N|NAME", [])
    unresolved: Literal["count", "skip"] = _tool(
        "Whether spans count where Datasaur's reviewer left a conflict.", default="count"
    )
    edited: Literal["count", "skip"] | None = _tool(
        "Whether a Label Studio annotation that somebody else changed counts as its author's. "
        "By default it does not if it was corrected."
    )

    join: Literal["id", "text"] | None = _joining(
        "How a prediction finds its item. By default it is by id, unless the texts differ."
    )
    id_offset: int | None = _joining(
        "Add this to the ids of the predictions, and of a file of ground truth.",
        "N",
        limits={"ge": -1000, "le": 1000},
    )

    match: Match = _spans("Whether two spans must be the same, or only overlap.", default="exact")
    trim: bool | None = _spans("Drop white space at a span's edges. This is done by default.")
    positions: Literal["characters", "utf-16", "bytes"] | None = _spans(
        "What the positions of spans count. By default the data decides."
    )

    blank: Literal["auto", "empty", "skip"] | None = _answers(
        "Whether a blank is the empty answer, or is skipped as not assigned or not reviewed. "
        "By default the pattern of the blanks decides."
    )
    missing: list[str] = _answers("Read this text, such as NA, as a blank.", "TEXT", [])
    map: dict[str, str] = _answers(
        "Rename a class, as FROM=TO, or as LABELER:FROM=TO for one labeler.", "FROM=TO", {}
    )
    ignore_class: list[str] = _answers("Leave this class out, after renaming.", "NAME", [])
    positive: str | None = _answers(
        "The class that matters. Its F1 becomes the main score. By default 1, true or yes is "
        "the positive class of a question with two classes.",
        "CLASS",
        title="Positive class",
    )
    threshold: float | None = _answers(
        "The probability from which the positive class is given. Answers that come with a "
        "probability are decided anew. By default it is 0.5, and answers stay as they are.",
        "P",
        limits={"ge": 0, "le": 1},
    )
    probabilities: bool | None = _answers(
        "Read numbers from 0 to 1 as probabilities of classes where the data shows that they "
        "are. This is done by default."
    )
    clean_answers: bool | None = _answers(
        "Look for the class inside an answer that is no class. This is done by default."
    )
    answer_pattern: str | None = _answers(
        "A regular expression whose first group is the answer.",
        "REGEX",
        limits={"max_length": 1000},
    )

    model: list[str] = _labelers("This labeler is a model.", "NAME", [])
    person: list[str] = _labelers("This labeler is a person.", "NAME", [])
    min_confidence: float | None = _labelers(
        "Score only the labels with at least this confidence, on the model's scale, such as 0.9.",
        "VALUE",
        limits={"allow_inf_nan": False},
    )

    version: str | None = _run("The version of the model that predicted.", "NAME")
    fail_under: list[str] = _run("The run's gate, such as f1=0.85.", "METRIC=VALUE", [])
    no_worse_than: str | None = _run(
        "The gate's baseline: a labeler, MODEL@VERSION, or \"previous\" for a model's own.", "NAME"
    )
    margin: float | None = _run(
        f"How far behind its baseline the main score may be. Default: {DEFAULT_MARGIN}.",
        "VALUE",
        limits={"ge": 0, "allow_inf_nan": False},
    )


def _completed(name: str, type_: Any) -> Option:
    option: Option = getattr(Declaration, name)
    return option._replace(type=type_, title=option.title or name.replace("_", " ").capitalize())


GATE_OPTIONS = ("fail_under", "no_worse_than", "margin")
OPTIONS = {name: _completed(name, type_) for name, type_ in Declaration.__annotations__.items()}
