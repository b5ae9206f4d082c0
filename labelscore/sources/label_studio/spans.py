"""The spans that one label set has in one task."""

from labelscore import limits
from labelscore.errors import InputError
from labelscore.labels.joining.placement import Quote, QuotingVersion
from labelscore.labels.joining.quotes import MOVED_TO_WORDS, find_misplaced
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.documents import Span
from labelscore.models.options import Options
from labelscore.sources.label_studio.records import Value, text_position

EMPTY_SPAN = Decision(
    "empty_span", "Spans with no label or no length are left out: {count}, in {examples}."
)
TRIMMED_BY_QUOTE = Decision(
    "trimmed_by_quote",
    "Spans whose quoted text has white space at an edge are trimmed: {count}, in {examples}.",
    confirm={"trim": True},
)


class SpanReader:
    """Reads regions as spans, and checks them against the words that they quote.

    Scoring moves and trims spans by their document's text. Where a task only links to its text,
    or has several, the document has none, and both are done here.
    """

    def __init__(self, task: str, has_text: bool, options: Options, warnings: Warnings) -> None:
        self._task = [task]
        self._has_text = has_text
        self._options = options
        self._warnings = warnings

    def add(
        self, version: QuotingVersion, label_set: str, regions: list[Value], text: str | None
    ) -> list[int]:
        """Give a version these regions of `text`. Returns the index of each span's region."""
        spans: list[Span] = []
        quoted: list[str] = []
        origins: list[int] = []
        for index, region in enumerate(regions):
            for span in self._spans(region):
                spans.append(span)
                quoted.append(region.text if isinstance(region.text, str) else "")
                origins.append(index)
        quotes = (
            Quote(words, str(label), position=(start, end))
            for (start, end, label), words in zip(spans, quoted, strict=True)
        )
        moves = find_misplaced(quotes, text, spans, self._warnings) if text else []
        if self._has_text:
            if moves:
                version.moves[label_set] = moves
        else:
            for index, start, end in moves if self._options.positions != "characters" else ():
                spans[index] = start, end, spans[index][2]
                self._warnings.decide(MOVED_TO_WORDS)
            if self._options.trims:
                covered = [text[start:end] for start, end, _ in spans] if text else quoted
                spans = list(map(self._trimmed, spans, covered))
        version.spans[label_set] = spans
        return origins

    def _spans(self, region: Value) -> list[Span]:
        """Make a span for each of a region's labels."""
        start, end = text_position(region.start) or 0, text_position(region.end) or 0
        if region.labels and not 0 <= start <= end <= limits.POSITION:
            raise InputError(
                f"a span goes from {region.start} to {region.end}. Correct or remove it."
            )
        if not region.labels or start == end:
            self._warnings.decide(EMPTY_SPAN, examples=self._task)
            return []
        return [(start, end, label) for label in region.labels]

    def _trimmed(self, span: Span, covered: str) -> Span:
        """Trim the white space at the edges of the words that a span covers."""
        start, end, label = span
        if covered.strip() in ("", covered) or len(covered) > end - start:
            return span
        self._warnings.decide(TRIMMED_BY_QUOTE, examples=self._task)
        before, after = (len(covered) - len(rest) for rest in (covered.lstrip(), covered.rstrip()))
        return start + before, end - after, label
