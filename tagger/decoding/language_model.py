"""The HMM as a distribution over sentences, whose symbols are its words and one unknown word."""

import numpy as np

from tagger.arrays import Doubles
from tagger.corpus.batch import Batch, Spans
from tagger.corpus.splice import take
from tagger.lattice.forward_backward import ForwardBackward
from tagger.lattice.lattice import Columns, Lattice, gather
from tagger.model.counts import CAPITALISED, ENDING, totals, word_frequency
from tagger.model.model import Model
from tagger.model.words.canonical import canonical

# The unknown word is emitted only by this many open states: those where new words are commonest.
UNKNOWN_STATES = 32


class LanguageModel:
    """`emissions` has a column of P(word | state) for each word, and a last for the unknown one."""

    def __init__(self, model: Model) -> None:
        self._model = model
        counts = model.parameters.counts
        known = model.known_columns.columns()
        words, state_count = known.owners(), len(counts.states.tags)
        # The tagger's weights are P(state | word) / P(state).
        priors = model.emission_tables.state_priors[known.labels]
        frequency = np.maximum(word_frequency(counts, model.parameters.expected_counts), 1)[words]
        joint = known.weights * priors * frequency
        seen = totals(known.labels, joint, state_count)

        # Good-Turing: a state meets new words as often as it has met words seen once.
        once = totals(known.labels, joint * (frequency < 1.5), state_count)
        # Its ending is not known, so each tag's lower-case state takes it for them all.
        open_states = model.emission_tables.state_map.table[0, counts.states.tags]
        takers = np.where(counts.states.kinds == ENDING, open_states, np.arange(state_count))
        novel = totals(takers, once, state_count) + 0.5
        novel[counts.states.kinds > CAPITALISED] = 0
        novel[np.argsort(-novel, kind="stable")[UNKNOWN_STATES:]] = 0
        # A state that no word has as a candidate emits the unknown word. Only the commonest do,
        # since a run of unknown words takes time in the cube of their states.
        idle = np.flatnonzero(seen == 0)
        idle = idle[np.argsort(-model.emission_tables.state_priors[idle], kind="stable")]
        novel[idle[:UNKNOWN_STATES]] = 1
        novel[idle[UNKNOWN_STATES:]] = 0
        [unknown] = np.nonzero(novel)
        mass = seen + novel
        self.emissions = Columns(
            np.append(known.bounds, known.bounds[-1] + len(unknown)),
            np.concatenate([known.labels, unknown]).astype(np.int32),
            np.concatenate([joint / mass[known.labels], novel[unknown] / mass[unknown]]),
        )

    def symbols(self, words: Spans) -> np.ndarray:
        """The column of each word, which is the last for an unknown one."""
        table = self._model.vocabulary.words
        numbers = table.number(words)
        missing = np.flatnonzero(numbers < 0).astype(np.int32)
        spellings = [canonical(word) for word in take(words, missing).strings()]
        numbers[missing] = table.number(Spans.of(spellings))
        return np.where(numbers < 0, len(table), numbers)

    def log_probabilities(self, batch: Batch) -> Doubles:
        """The natural log of each sentence's probability, summed over all paths."""
        bounds, places = gather(self.emissions.bounds, self.symbols(batch.words))
        lattice = Lattice(
            Columns(bounds, self.emissions.labels[places], self.emissions.weights[places])
        )
        return ForwardBackward(self._model.automaton, 0).log_likelihoods(lattice, batch.bounds)
