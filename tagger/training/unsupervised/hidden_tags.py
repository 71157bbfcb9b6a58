"""Learn from the unlabelled tokens of a partly labelled corpus, too."""

from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np

from tagger.corpus.indexed import UNLABELLED, IndexedCorpus
from tagger.model.model import Model, Parameters
from tagger.training.unsupervised.raw_text import PASSAGE_TOKENS, Passage
from tagger.training.unsupervised.refinement import Refinement

ROUNDS = 3


class _PinnedText:
    """The corpus as an `UntaggedText` whose labelled tokens are pinned to their states."""

    def __init__(self, corpus: IndexedCorpus, model: Model) -> None:
        self._corpus, hidden = corpus, corpus.tag_ids == UNLABELLED
        self.words = model.counts.words
        self.frequency = np.bincount(corpus.word_ids[hidden], minlength=len(self.words))
        state_map = model.emission_tables.state_map
        states = state_map.table[state_map.rows(model.vocabulary)[corpus.word_ids], corpus.tag_ids]
        self._pins = np.where(hidden, UNLABELLED, states)

    def __iter__(self) -> Iterator[Passage]:
        bounds = self._corpus.bounds
        cuts = np.searchsorted(bounds, [*range(0, bounds[-1], PASSAGE_TOKENS), bounds[-1]])
        for first, last in pairwise(np.unique(cuts)):
            tokens = slice(bounds[first], bounds[last])
            inner = (bounds[first : last + 1] - bounds[first]).astype(np.int32)
            yield Passage(self._corpus.word_ids[tokens], inner, self._pins[tokens])


def learn_hidden_tags(parameters: Parameters, corpus: IndexedCorpus) -> Parameters:
    """Refine a model on the corpus whose labelled tokens it was trained on."""
    steps = Refinement(parameters, _PinnedText(corpus, Model(parameters))).anchored()
    return next(islice(steps, ROUNDS, None)).parameters
