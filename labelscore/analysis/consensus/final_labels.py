"""The final labels: one for each item and question, in Arrow's columns."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from labelscore.analysis.consensus.decided import Decided, Outcome
from labelscore.analysis.consensus.items import Items, text_array
from labelscore.analysis.consensus.project_labels import TargetLabels, active_labelers, load_labels
from labelscore.analysis.consensus.questions import (
    decide_ratings,
    decide_several_answers,
    decide_single_answers,
)
from labelscore.analysis.consensus.spans import FinalSpans, decide_spans
from labelscore.labels.arrays import Floats, Ints, concatenate
from labelscore.labels.block import Content
from labelscore.report.data.cells import as_text, is_text
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

_DECIDERS = {
    "matrices": decide_single_answers,
    "multi_answer": decide_several_answers,
    "ratings": decide_ratings,
}
_ORIGINS = ("correction", "reviewer", "consensus")
_DECIMALS = 9


@dataclass(frozen=True)
class FinalLabels:
    """The final labels of the selected questions and label sets, each decided when it is needed."""

    selection: Selection
    labels: list[TargetLabels]
    items: Items
    # What the column `question` calls each target, by its id.
    questions: dict[str, str]

    @classmethod
    def of(cls, scored_run: ScoredRun, selection: Selection) -> "FinalLabels":
        """Load what the final labels are made from."""
        selection = active_labelers(scored_run, selection)
        units = {scored_run.targets[matrix].unit for matrix in selection.targets}
        items = Items(selection, rows="row" in units, documents="document" in units)
        labels = list(load_labels(scored_run, selection, selection.targets, items.add)[0].values())
        if scored_run.run.options.majority:
            labels = [one.without_vote() for one in labels]
        names = {target.id: target.name for target in scored_run.targets}
        are_distinct = len({*names.values()}) == len(names)
        return cls(selection, labels, items, names if are_distinct else {id_: id_ for id_ in names})

    @cached_property
    def spans(self) -> dict[str, FinalSpans]:
        """The spans of each label set, by its id."""
        label_sets = (one for one in self.labels if one.target.unit == "document")
        return {one.target.id: decide_spans(one) for one in label_sets}

    @cached_property
    def table(self) -> Any:
        """An Arrow table of the rows' answers and then the documents' spans, item by item."""
        decided = self._decided
        if len({one.answers.type for one in decided}) > 1:
            decided = [one._replace(answers=as_text(one.answers)) for one in decided]
        pairs = list(zip(self.labels, decided, strict=True))
        tables = [
            self._table_of(unit, own)
            for unit in ("row", "document")
            if (own := [pair for pair in pairs if pair[0].target.unit == unit])
        ]
        if not tables:
            texts = dict.fromkeys(["id", "document", "question", "text", "answer", "origin"])
            return pa.table({key: text_array([]) for key in texts} | {"confidence": np.zeros(0)})
        return pa.concat_tables(tables)

    def page(self, offset: int, limit: int) -> list[dict[str, Any]]:
        """Some of the table's rows, with each answer of its own type even where they differ."""
        rows: list[dict[str, Any]] = self.table.slice(
            min(offset, len(self.table)), limit
        ).to_pylist()
        pairs = zip(self.labels, self._decided, strict=True)
        in_json = {self.questions[one.target.id] for one, own in pairs if not is_text(own.answers)}
        for row in rows:
            if row["question"] in in_json and isinstance(row["answer"], str):
                row["answer"] = json.loads(row["answer"])
        return rows

    @cached_property
    def counts(self) -> Counter[Outcome]:
        """How many of the table's rows came to each outcome."""
        pairs = zip(self.labels, self._decided, strict=True)
        outcomes = concatenate([decided.outcome[self.kept(labels)] for labels, decided in pairs])
        return Counter(dict(zip(Outcome, np.bincount(outcomes).tolist(), strict=False)))

    @property
    def uncalibrated(self) -> int:
        """How many of the table's rows have a probability that no review has checked."""
        return sum(
            int((own.is_uncalibrated & (own.outcome == Outcome.CONSENSUS))[self.kept(one)].sum())
            for one, own in zip(self.labels, self._decided, strict=True)
            if own.is_uncalibrated is not None
        )

    def kept(self, labels: TargetLabels) -> Ints:
        """List the selected items of one question or label set, in the order of the source."""
        selected = self.items.columns(labels.target.unit).selected
        return selected[~labels.is_ignored[selected]]

    @cached_property
    def _decided(self) -> list[Decided]:
        return [
            _DECIDERS[one.target.section](one)
            if one.target.unit == "row"
            else _as_lists(self.spans[one.target.id], self.items.contents)
            for one in self.labels
        ]

    def _table_of(self, unit: str, decided: list[tuple[TargetLabels, Decided]]) -> Any:
        columns = self.items.columns(unit)
        is_kept = np.stack([~labels.is_ignored[columns.selected] for labels, _ in decided], axis=1)
        place, question = is_kept.nonzero()
        item = columns.selected[place]
        # The questions' entries are laid end to end.
        at = question * len(columns.id) + item
        outcome = np.concatenate([one.outcome for _, one in decided])[at]
        confidence = np.concatenate([one.confidence for _, one in decided])[at]
        names = [self.questions[labels.target.id] for labels, _ in decided]
        return pa.table(
            {
                "id": columns.id.take(item),
                "document": columns.document.take(item),
                "question": text_array(names).take(question),
                "text": columns.text.take(item),
                "answer": pa.concat_arrays([one.answers for _, one in decided]).take(at),
                **_provenance(outcome, confidence),
            }
        )


def _provenance(outcome: Ints, confidence: Floats) -> dict[str, Any]:
    """Make the columns `origin` and `confidence`. Only the consensus has the second."""
    rounded = np.where(outcome == Outcome.CONSENSUS, confidence.astype(np.float64), np.nan)
    return {
        "origin": text_array(_ORIGINS).take(pa.array(outcome, mask=outcome > Outcome.CONSENSUS)),
        "confidence": pa.array(rounded.round(_DECIMALS), from_pandas=True),
    }


def _as_lists(spans: FinalSpans, contents: list[Content]) -> Decided:
    """Give each document the list of its spans."""
    texts = [content.text for content in contents]
    places = zip(spans.document.tolist(), spans.start.tolist(), spans.end.tolist(), strict=True)
    fields = {
        "start": pa.array(spans.start),
        "end": pa.array(spans.end),
        "label": text_array(spans.names).take(spans.classes),
        "text": text_array([(texts[at] or "")[start:end] or None for at, start, end in places]),
        **_provenance(spans.origin, spans.confidence),
    }
    lists = pa.LargeListArray.from_arrays(
        spans.document.searchsorted(np.arange(len(contents) + 1)),
        pa.StructArray.from_arrays(list(fields.values()), list(fields)),
        mask=pa.array(spans.outcome > Outcome.CONSENSUS),
    )
    return Decided(lists, spans.outcome, spans.document_confidence)
