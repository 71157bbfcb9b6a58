"""From the expected uses of an automaton's arcs, each history * states + state, to trigrams."""

import numpy as np

from tagger.arrays import Doubles, Longs
from tagger.lattice.lattice import gather
from tagger.lattice.search import Automaton
from tagger.model.counts import Trigrams, totals


def trigrams_of(arcs: Longs, arc_counts: Doubles, automaton: Automaton, least: float) -> Trigrams:
    """Spell out each arc's history, and leave out counts under `least`.

    A history that is only a state stands for all the tags before it that have no history of their
    own. They share its counts in proportion to how often each led to that state.
    """
    groups, successors = automaton.groups, automaton.successors
    histories, states = np.divmod(arcs, len(groups))
    state_of = np.zeros(len(automaton.to_group), np.int64)
    state_of[successors] = np.arange(len(groups))
    # A sentence's last arc leads to the start of the next, which is preceded by the edge alone.
    earlier = np.where(states == automaton.edge, groups[-1], groups[state_of[histories]])
    entered = totals(earlier * len(groups) + states, arc_counts, successors.size)
    cells = np.flatnonzero(entered)
    cells = cells[np.argsort(successors.flat[cells], kind="stable")]
    owners = successors.flat[cells]
    shares = entered[cells] / totals(owners, entered[cells], 0)[owners]
    # An arc that is under `least` has no share over it, and spelling those out takes the memory.
    heavy = arc_counts >= least
    histories, states, arc_counts = histories[heavy], states[heavy], arc_counts[heavy]
    bounds, places = gather(np.searchsorted(owners, np.arange(len(state_of) + 1)), histories)
    sources = np.repeat(np.arange(len(states)), np.diff(bounds))
    counts = arc_counts[sources] * shares[places]
    kept = counts >= least
    columns = *np.divmod(cells[places[kept]], len(groups)), states[sources[kept]]
    earlier, previous, states = (column.astype(np.int32) for column in columns)
    return Trigrams(earlier, previous, states, counts[kept])
