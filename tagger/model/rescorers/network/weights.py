"""The context network, which the accurate preset adds to the HMM.

Each feature of a token picks a row of one table. The rows are added up, negative sums are cut to
0, and the result's dot product with a tag's vector is that tag's score. Two such networks lie
side by side in the table and the vectors, so one pass gives the mean of their scores.
"""

from typing import NamedTuple

import numpy as np

from tagger.arrays import CACHE_LINE, Bytes, Doubles, Floats, Ints, aligned_zeros
from tagger.lattice.search import Automaton
from tagger.model.words.vocabulary import Vocabulary

MAX_TEMPLATES = 128
NEVER_SURE = 1e9


class Network(NamedTuple):
    # From `compile_templates`.
    templates: Ints
    # [row, unit] and [tag, unit].
    table: Bytes
    tag_vectors: Floats
    # It is not asked about a word whose other tags have less than this of P(tag | word).
    least_doubt: float = 0.0
    # A first opinion stands if its best tag leads by so many nats. With NEVER_SURE, no candidate is
    # dropped either.
    sure_lead: float = NEVER_SURE


class ContextTables(NamedTuple):
    vocabulary: Vocabulary
    # How often each word was seen with a tag.
    frequency: Doubles
    tag_of_state: Ints
    state_priors: Doubles


def tempered(automaton: Automaton, power: float) -> Automaton:
    """The transitions that go with rescored emissions."""
    return automaton._replace(
        to_group=automaton.to_group ** np.float32(power),
        to_state=automaton.to_state ** np.float32(power),
    )


def aligned(network: Network) -> Network:
    """The same network, with each row of its table in one line of the processor's cache."""
    if network.table.ctypes.data % CACHE_LINE == 0:
        return network
    table = aligned_zeros(network.table.shape, np.int8)
    table[:] = network.table
    return network._replace(table=table)
