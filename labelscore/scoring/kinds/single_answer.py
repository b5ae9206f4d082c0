"""A question with one answer: a confusion matrix, with a row and a column for no answer."""

from math import sqrt
from typing import Any

from labelscore.errors import InputError
from labelscore.labels.block import EMPTY, Answers
from labelscore.labels.names import OTHER_BOOLEAN_SPELLING, fold
from labelscore.models.header import DeclaredClass, Question
from labelscore.models.options import Options
from labelscore.models.results import Agreement
from labelscore.scoring.classes import CodeOrText, Spelling, Vocabulary
from labelscore.scoring.cleaning import cleaned_classes
from labelscore.scoring.kinds.rows import RowTarget
from labelscore.scoring.layout import BlockLayout
from labelscore.scoring.matrices import matrix_details
from labelscore.scoring.positive import positive_class, yes_for
from labelscore.scoring.reading.record import Reading
from labelscore.scoring.scores import Cells, Tallies, tally

_TRUE_FALSE = [DeclaredClass(id="true"), DeclaredClass(id="false")]


class SingleAnswerTarget(RowTarget):
    """A dropdown, hierarchical dropdown, True/False or single choice question."""

    section = "matrices"

    def __init__(self, question: Question, options: Options, reading: Reading) -> None:
        if question.type == "true_false":
            vocabulary = Vocabulary(_TRUE_FALSE, options, ["1", "0"])
        else:
            vocabulary = Vocabulary(question.options, options)
        super().__init__(question, vocabulary, options, reading)

    def details(self, found: list[Spelling], cells: Cells) -> dict[str, Any]:
        options = range(1, 1 + len(self.class_ids))
        masks = self.averaged(found), self.unrecognized(found)
        fields = matrix_details(*self.classes(found), cells, *masks, also_shown=options)
        if len(cells.truth):
            fields["agreement"] = _agreement(tally(cells, 1, self.size(found)))
        return fields

    def default_positive(self, found: list[Spelling]) -> int | None:
        ids, names = self.classes(found)
        left_out = {EMPTY, *self.ignored_codes(found)}
        is_class = (~self.unrecognized(found)).tolist()
        codes = [code for code in range(len(ids)) if is_class[code] and code not in left_out]
        if len(codes) == 1 and (yes := yes_for(names[codes[0]])):
            # The reviewer only ever said no, so a labeler's yes is a false positive.
            codes += [code for code, name in enumerate(names) if fold(name) == yes]
        index = positive_class([ids[code] for code in codes], None, [names[code] for code in codes])
        return None if index is None else codes[index]

    def aliases(self, found: list[Spelling]) -> dict[str, CodeOrText]:
        return cleaned_classes(self.vocabulary, found, self.options) | self._other_booleans(found)

    def _other_booleans(self, found: list[Spelling]) -> dict[str, CodeOrText]:
        """Where the reviewer writes only 1 and 0, True and False are those, and the reverse."""
        truths = {fold(one.text): one.text for one in found if not one.only_labelers}
        pairs = ({"1", "0"}, {"true", "false"})
        pair = next((pair for pair in pairs if truths and truths.keys() <= pair), None)
        if self.class_ids or not pair:
            return {}
        spelled = {fold(one.text): one.text for one in found} | truths
        return {
            key: spelled.get(same, same)
            for key, same in OTHER_BOOLEAN_SPELLING.items()
            if same in pair and key in spelled
        }

    def _answers(self, layout: BlockLayout) -> Answers:
        answers = super()._answers(layout)
        if answers.fault:
            raise InputError(answers.fault)
        return answers


def _agreement(tallies: Tallies) -> Agreement:
    """Compute Cohen's kappa, Matthews correlation and weighted F1 of one non-empty group."""
    support, predicted = tallies.support, tallies.predicted
    total = float(support.sum())
    # Each of these is `total` squared times a probability.
    whole, chance = total * total, float(support @ predicted)
    beyond_chance = total * float(tallies.correct.sum()) - chance
    spread = (whole - float(support @ support)) * (whole - float(predicted @ predicted))
    return Agreement(
        kappa=beyond_chance / (whole - chance) if whole > chance else None,
        mcc=beyond_chance / sqrt(spread) if spread > 0 else 0.0,
        weighted_f1=float(tallies.f1() @ support) / total,
    )
