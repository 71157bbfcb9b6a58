"""How a network that reads the whole sentence has its say in the HMM's emission weights."""

import cython
from cython.cimports.tagger.lattice.lattice import Lattice


@cython.cclass
class Rescorer:
    """One thread's workspace. For each sentence: `begin`, `note` each word, then `rescore`."""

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
        """Reweigh the columns of the sentence, which the lattice ends with.

        A column's weights times their states' priors must still add up to the share of the word's
        probability that was not pruned, since confidences allow for the rest.
        """
        raise NotImplementedError
