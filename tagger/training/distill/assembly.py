"""Make a model from gold sentences followed by model-labelled ones."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tagger.arrays import Flags
from tagger.corpus.batch import Spans
from tagger.corpus.indexed import UNLABELLED, IndexedCorpus
from tagger.lattice.lattice import Columns
from tagger.model.layers.parameters import Layers
from tagger.model.model import Parameters
from tagger.model.student.weights import StudentWeights
from tagger.training.distill.labelling import Labelled
from tagger.training.guesser import train_guesser
from tagger.training.indexing import select
from tagger.training.layers import train_layers
from tagger.training.maximum_likelihood import count_corpus, with_plain_quote

# More text would make the transitions and the layers larger and slower to load, and no better.
MAX_TRIGRAM_TOKENS, MAX_LAYER_TOKENS = 1_500_000, 2_000_000
MAX_GUESSER_EXAMPLES = 30_000
# The settings that go with a student. It can rescue tags that the word alone makes very unlikely.
WITH_STUDENT = {
    "candidate_floor": 3e-4,
    "beam": 0.003,
    "chain_power": 0.15,
    "word_power": 0,
    "network_power": 0.9,
    "confidence_power": 1,
    "ready_words": 16_000,
}


class TrainingText(NamedTuple):
    """Its words are numbered commonest first, and the model may keep the first `public_words`."""

    labelled: Labelled
    gold_sentences: int
    public_words: int

    @classmethod
    def of(cls, labelled: Labelled, gold_sentences: int, allowed: Flags) -> "TrainingText":
        """The model may keep the gold's words, and the `allowed` ones."""
        corpus = labelled.corpus
        counts = np.bincount(corpus.word_ids, minlength=len(corpus.words))
        public = allowed & (counts > 0)
        public[corpus.word_ids[: corpus.bounds[gold_sentences]]] = True
        order = np.lexsort((-counts, ~public))
        numbers = np.argsort(order).astype(np.int32)
        words = [corpus.words[word] for word in order[counts[order] > 0].tolist()]
        corpus = replace(corpus, words=words, word_ids=numbers[corpus.word_ids])
        return cls(labelled._replace(corpus=corpus), gold_sentences, int(public.sum()))

    @property
    def gold_tokens(self) -> int:
        return int(self.labelled.corpus.bounds[self.gold_sentences])

    def head(self, tokens: int) -> IndexedCorpus:
        """The gold, and then whole sentences up to so many more tokens."""
        corpus = self.labelled.corpus
        sentences = np.searchsorted(corpus.bounds, self.gold_tokens + tokens, "right") - 1
        return select(corpus, np.arange(sentences))


def estimate_hmm(text: TrainingText, plain: Parameters) -> Parameters:
    """The `plain` model of the gold gives the settings, the tokeniser and the column."""
    corpus, settings, kept = text.labelled.corpus, plain.settings, text.public_words
    guesser = train_guesser(count_corpus(corpus, settings), settings, MAX_GUESSER_EXAMPLES)
    public = np.where(corpus.word_ids < kept, corpus.tag_ids, np.int32(UNLABELLED))
    counts = count_corpus(replace(corpus, tag_ids=public), settings)
    bounds, tags, seen = counts.word_tags
    counts = counts._replace(
        words=Spans.of(corpus.words[:kept]),
        word_tags=Columns(bounds[: kept + 1], tags, seen),
    )
    return plain._replace(
        counts=with_plain_quote(counts),
        guesser=guesser,
        expected_counts=None,
        network=None,
        layers=None,
    )


def with_student(parameters: Parameters, student: StudentWeights) -> Parameters:
    return parameters._replace(
        student=student, settings=parameters.settings._replace(**WITH_STUDENT)
    )


def estimate_layers(text: TrainingText, trusted: Collection[str]) -> Layers | None:
    """The teacher's labels count only in the `trusted` layers, and only where they agree."""
    corpus = text.head(MAX_LAYER_TOKENS if trusted else 0)
    gold = np.arange(len(corpus.word_ids)) < text.gold_tokens
    # Each layer has a head of its own, so some words get a combination that no gold word has.
    together = corpus.tag_ids.astype(np.int64)
    for name in {"xpos", "feats"} & {*trusted}:
        together = together << 21 | corpus.layers[name].ids + 1
    usable = np.isin(together, together[gold]) & (corpus.word_ids < text.public_words)
    layers = {
        name: layer._replace(
            ids=np.where(gold | (usable & (name in trusted)), layer.ids, np.int32(UNLABELLED))
        )
        for name, layer in corpus.layers.items()
    }
    return train_layers(replace(corpus, layers=layers), text.gold_tokens)
