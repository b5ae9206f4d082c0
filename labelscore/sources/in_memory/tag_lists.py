"""Tags in memory, as seqeval takes them: a list of tags for each sentence."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np

from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints, ints
from labelscore.labels.block import Block
from labelscore.labels.document import ONLY
from labelscore.labels.sentence_contents import SentenceContents
from labelscore.labels.warnings import Warnings
from labelscore.sources.in_memory.sequences import refuse_shuffled
from labelscore.sources.source import Source
from labelscore.sources.tagged_text import LABEL_SET, TaggedText, Versions, bounds_of
from labelscore.sources.tags import TaggedSpans, parse_tag, parse_tags, tagged_spans

BySentence = Iterable[Iterable[str]]

_TRUTH = "the ground truth"


def open_tags(
    truth: BySentence, labelers: Mapping[str, BySentence], tokens: BySentence | None = None
) -> Source:
    """A project with a document for each sentence. `tokens` has the words, to show in reports."""
    predicted = {f"the predictions of {quote(name)}": tags for name, tags in labelers.items()}
    refuse_shuffled({_TRUTH: truth, "the tokens": tokens} | predicted)
    true_tags = _as_lists(truth, _TRUTH)
    lengths = ints(map(len, true_tags))
    if not lengths.any():
        raise InputError("The ground truth has no tags. Give a list of tags for each sentence.")
    versions: Versions = {None: {LABEL_SET: _spans(true_tags, _TRUTH)}}
    for labeler, given in labelers.items():
        who = f"the predictions of {quote(labeler)}"
        versions[labeler] = {LABEL_SET: _spans(_as_lists(given, who, lengths), who)}
    sentences = None if tokens is None else _as_lists(tokens, "the tokens", lengths)
    text = TaggedText(_contents(lengths, sentences), versions)
    return replace(text.source(Warnings()), name="the tags")


def are_tag_lists(outputs: list[Any]) -> bool:
    """Whether a model's outputs are lists of tags, and not lists of answers."""
    if not all(isinstance(output, list) for output in outputs):
        return False
    sample = [one for output in outputs[:100] for one in output]
    return "O" in sample and all(isinstance(one, str) and parse_tag(one) for one in sample)


def read_tag_lists(tags: list[list[str]], warnings: Warnings) -> Block:
    """Predictions that are aligned with the project's sentences, as a file of tags alone is."""
    versions: Versions = {None: {ONLY: _spans(tags, "the outputs")}}
    return TaggedText(_contents(ints(map(len, tags))), versions).predictions(warnings)


def _contents(lengths: Ints, tokens: list[list[Any]] | None = None) -> SentenceContents:
    """Make a document of each sentence. Without `tokens` they have no words."""
    bounds = bounds_of(lengths)
    words, token_bounds = None, 2 * np.arange(bounds[-1] + 1)
    if tokens is not None:
        sentences = [list(map(str, sentence)) for sentence in tokens]
        words = "".join(" ".join(one).replace("\n", " ") + "\n" for one in sentences if one)
        token_bounds = bounds_of(ints(map(len, chain.from_iterable(sentences))) + 1)
    return SentenceContents(
        words,
        token_bounds,
        sentence_bounds=bounds,
        document_bounds=np.arange(len(bounds)),
        # These are the lines that the sentences would have in a CoNLL file.
        lines=1 + bounds[:-1] + np.arange(len(lengths)),
    )


def _as_lists(given: Any, who: str, lengths: Ints | None = None) -> list[list[Any]]:
    """A list for each sentence, checked against the ground truth's `lengths`."""
    sentences = []
    for sentence in given if isinstance(given, Iterable) else [given]:
        if isinstance(sentence, str) or not isinstance(sentence, Iterable):
            raise InputError(
                f"In {who}, {quote(sentence)} stands for a sentence. Give a list for each "
                'sentence, such as [["B-PER", "O"], ["O"]].'
            )
        sentences.append(sentence if isinstance(sentence, list) else list(sentence))
    if lengths is None:
        return sentences
    if len(sentences) != len(lengths):
        raise InputError(
            f"There are {len(sentences):,} sentences in {who} and {len(lengths):,} in {_TRUTH}. "
            "Give the same sentences in both."
        )
    for index in (ints(map(len, sentences)) != lengths).nonzero()[0][:1].tolist():
        raise InputError(
            f"Sentence {index + 1:,} has {len(sentences[index]):,} tokens in {who} and "
            f"{lengths[index]:,} in {_TRUTH}. Give one for each token."
        )
    return sentences


def _spans(sentences: list[list[Any]], who: str) -> TaggedSpans:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    codes = ints(map(numbers.__getitem__, map(str, chain.from_iterable(sentences))))
    bounds = bounds_of(ints(map(len, sentences)))
    tags = parse_tags([text.strip() for text in numbers])
    if None in tags:
        code = tags.index(None)
        sentence = bounds.searchsorted((codes == code).argmax(), "right")
        raise InputError(
            f"In {who}, sentence {sentence:,} has {quote(list(numbers)[code])}, which is not a "
            "tag. Give O, or a prefix and a class, as in B-PER."
        )
    opens_sentence = np.zeros(len(codes) + 1, np.bool_)
    opens_sentence[bounds] = True
    return tagged_spans(codes, [tag for tag in tags if tag], opens_sentence)
