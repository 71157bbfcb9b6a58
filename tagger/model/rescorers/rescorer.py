"""How a network that reads the whole sentence has its say in the HMM's emission weights."""

import cython
import numpy as np
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.model.words.respelling import Word

from tagger.arrays import Doubles


@cython.cclass
class Rescorer:
    """One thread's workspace. For each sentence: `begin`, `note` each word, then `rescore`."""

    def __init__(self, priors: Doubles, chain_power: float) -> None:
        self.priors, self.state_terms = priors, priors**-chain_power
        self.odds = np.zeros(len(priors))

    def expect(self, known: cython.int) -> None:
        """Start to load what `note` will need of a word of the vocabulary."""

    def begin(self, length: cython.Py_ssize_t) -> cython.int:
        """Expect a sentence of that many words."""
        raise NotImplementedError

    def note(
        self,
        word: cython.p_const_uchar,
        size: cython.Py_ssize_t,
        known: cython.int,
        lattice: Lattice,
    ) -> cython.int:
        """Take the canonical word whose column is the lattice's last, and its number or -1."""
        raise NotImplementedError

    def rescore(self, lattice: Lattice) -> cython.int:
        """Reweigh the columns of the sentence, which the lattice ends with."""
        raise NotImplementedError

    def analyse(
        self,
        words: cython.pointer[cython.const[Word]],
        length: cython.Py_ssize_t,
        known: cython.p_const_int,
        tags: cython.p_const_int,
        analyses: cython.p_int,
    ) -> cython.int:
        """If it `chooses_analyses`: write that of each word of a tagged sentence, or else -1."""
        raise NotImplementedError

    def reweigh(
        self, lattice: Lattice, first: cython.Py_ssize_t, count: cython.int, floor: cython.double
    ) -> None:
        """Move the candidates from `first` on to the lattice's `filled`, weighed by their `odds`.

        Those under `floor` are dropped. A column's weights times their states' priors still add up
        to the share of the word's probability that was not pruned, as confidences expect.
        """
        states: cython.p_int = cython.address(lattice.states[0])
        weights: cython.p_double = cython.address(lattice.weights[0])
        filled: cython.Py_ssize_t = lattice.filled
        coverage: cython.double = 0
        total: cython.double = 0
        kept: cython.double = 0
        mass: cython.double = 0
        at: cython.Py_ssize_t
        for at in range(count):
            state: cython.int = states[first + at]
            odds: cython.double = self.odds[at]
            stays: cython.int = odds >= floor
            coverage += weights[first + at] * self.priors[state]
            states[filled] = state
            weights[filled] = odds * self.state_terms[state]
            total += odds
            kept += stays * odds
            mass += stays * weights[filled] * self.priors[state]
            filled += stays
        scale: cython.double = coverage * kept / (total * mass)
        for at in range(lattice.filled, filled):
            weights[at] *= scale
        lattice.filled = filled
