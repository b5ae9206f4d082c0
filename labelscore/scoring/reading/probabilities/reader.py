"""Finding the labelers in a block whose answers or confidences may be probabilities."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError, PredictionsError, quote
from labelscore.labels.arrays import ranges, starts_of
from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import Predictions
from labelscore.labels.keys import Keys
from labelscore.labels.probabilities import ONE_HOT, has_fractions
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.header import Header, Question
from labelscore.models.options import Options
from labelscore.scoring.counts import Counts, Positives
from labelscore.scoring.reading.own_options import Rewriter
from labelscore.scoring.reading.probabilities.evidence import may_hold_numbers, numbers_by_code
from labelscore.scoring.reading.probabilities.question import Labeler, QuestionReader, Sample
from labelscore.scoring.reading.record import Reading

UNUSED_THRESHOLD = WarningKind(
    "unused_threshold",
    "--threshold has changed nothing, since no labeler that it applies to has given probabilities "
    "for a question with two classes.",
)

# So many of a file's predictions decide for all the blocks of a project alike.
_SAMPLE = 5000
_OWN = {"threshold", "probabilities", "positive", "as_classes"}
_NOTHING_TO_ACT_ON = (
    "--threshold has nothing to act on: it needs probabilities from 0 to 1, for a question with "
    "two classes. Give those, or leave it out. To leave out unsure labels, use --min-confidence."
)


class ProbabilityReader:
    """Reads the probabilities in a project's blocks. `own` has each agent's own options."""

    def __init__(
        self,
        header: Header,
        options: Options,
        predictions: Sequence[Predictions],
        own: Mapping[str, Options],
    ) -> None:
        self._header, self._options, self._own = header, options, own
        self._files = {one.labeler: one.block for one in predictions}
        self._samples: dict[tuple[str, str], Sample | None] = {}

    def read(self, block: Block, reading: Reading, warnings: Warnings) -> tuple[Block, Positives]:
        """The block with classes in place of probabilities, and with each answer's confidence.

        Raises:
            InputError: The numbers do not fit the classes. It is a question if an option helps.
        """
        answers = dict(block.answers)
        positives: Positives = {}
        for question in reading.applied_to(self._header).questions:
            if question.section != "matrices" or question.id not in answers:
                continue
            # A block's few rows may not show what the whole file does.
            by_file = [] if block.table else self._with_scores(block, question)
            own = answers[question.id]
            if own.confidence is None and not by_file and not may_hold_numbers(own.values):
                continue
            reader = QuestionReader(block, question, self._options, warnings, by_file)
            for labeler in (self._labeler(block, question, code) for code in reader.candidates):
                try:
                    positive = reader.read(labeler)
                except InputError as error:
                    if labeler.is_joined:
                        raise PredictionsError(labeler.id, error.message, error.choices) from None
                    raise error.within(f"The labeler {quote(labeler.name)}") from None
                if positive is not None:
                    positives.setdefault(labeler.id, {})[question.id] = positive
            answers[question.id] = reader.finish()
        return replace(block, answers=answers), positives

    def check_threshold(self, counts: Counts, *, others_may_join: bool) -> None:
        """Refuse a `--threshold` that acted on nothing, unless a model may yet report."""
        with_own = {id_ for id_, own in self._own.items() if own.threshold is not None}
        for id_ in sorted((with_own & counts.labelers.keys()) - counts.positives.keys()):
            if id_ in counts.joined:
                raise PredictionsError(id_, _NOTHING_TO_ACT_ON)
            counts.warnings.add(UNUSED_THRESHOLD)
        is_used = counts.positives.keys() - with_own or counts.warnings.count(ONE_HOT)
        if self._options.threshold is not None and not is_used:
            if not others_may_join:
                raise InputError(_NOTHING_TO_ACT_ON)
            counts.warnings.add(UNUSED_THRESHOLD)

    def _with_scores(self, block: Block, question: Question) -> list[int]:
        """The codes of the labelers whose files have fractions for answers."""
        samples = enumerate(self._sample(id_, question) for id_ in block.labelers)
        return [code for code, one in samples if one and has_fractions(one.numbers)]

    def _sample(self, id_: str, question: Question) -> Sample | None:
        """Answers from all over a labeler's file of predictions, if they have one."""
        if id_ in self._files and (id_, question.id) not in self._samples:
            sample = None
            if whole := Keys(self._header).by_question(self._files[id_].answers).get(question.id):
                some = whole.take(np.arange(0, len(whole.codes), 1 + len(whole.codes) // _SAMPLE))
                rewriter = Rewriter(id_, self._options, self._own.get(id_))
                some = rewriter.rewrite_all(some.with_used_values())
                sample = Sample(some, numbers_by_code(some.values))
            self._samples[id_, question.id] = sample
        return self._samples.get((id_, question.id))

    def _labeler(self, block: Block, question: Question, code: int) -> Labeler:
        id_, name = list(block.labelers.items())[code]
        own, sample = self._own.get(id_), self._sample(id_, question)
        changes = own.model_dump(include=_OWN, exclude_defaults=True) if own else {}
        rows, versions = block.version_rows, block.version_labeler == code
        return Labeler(
            id=id_,
            name=name,
            cells=ranges(starts_of(rows)[versions], rows[versions]),
            options=self._options.model_copy(update=changes),
            rewriter=Rewriter(id_, self._options, own),
            column=(sample.answers if sample else block.answers[question.id]).column or name,
            sample=None if block.table else sample,
            is_joined=id_ in self._files,
        )
