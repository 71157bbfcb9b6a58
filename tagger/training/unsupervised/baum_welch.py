"""The E step of Baum-Welch under a tagger: the counts that a text is expected to have."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tagger.arrays import Doubles, Longs
from tagger.lattice.automaton import Automaton
from tagger.lattice.forward_backward import ForwardBackward
from tagger.lattice.lattice import Columns, gather
from tagger.lattice.tally import Tally
from tagger.model.counts import Trigrams, totals
from tagger.model.model import Model
from tagger.parallel import THIS_THREAD, Workers
from tagger.training.unsupervised.raw_text import Passage
from tagger.training.unsupervised.sparse_counts import chosen, joined


class Expected(NamedTuple):
    """Counts as in `Counts`, and the natural log of the text's probability."""

    word_tags: Columns
    trigrams: Trigrams
    log_likelihood: float


class _Tables(NamedTuple):
    """All that a worker needs.

    `emissions` has a column of P(word | state) for each word, and then one for each state's pin.
    """

    automaton: Automaton
    emissions: Columns
    beam: float


class _Sums(NamedTuple):
    """`emitted` lines up with the emissions. An arc is history * states + state."""

    emitted: Doubles
    arcs: Longs
    arc_counts: Doubles
    log_likelihood: float


def expect(
    model: Model, passages: Iterable[Passage], frequency: Doubles, workers: Workers = THIS_THREAD
) -> Expected:
    """`frequency` is how common each of the model's words is taken to be.

    Pinned tokens count in the trigrams alone.
    """
    words, states = word_emissions(model, frequency), len(model.tag_of_state)
    pins = Columns(np.arange(states + 1), np.arange(states, dtype=np.int32), np.ones(states))
    tables = _Tables(model.automaton, joined(words, pins), model.parameters.settings.beam)
    sums = _merge(workers.map(_expect_passage, tables, passages), len(tables.emissions.states))
    return Expected(
        Columns(words.bounds, model.tag_of_state[words.states], sums.emitted[:-states]),
        _trigrams(sums, model.automaton, least=2 * tables.beam),
        sums.log_likelihood,
    )


def word_emissions(model: Model, frequency: Doubles) -> Columns:
    """P(word | state), from the tagger's weights, which lack the factor P(word)."""
    columns = model.known_columns.columns()
    if len(model.lexicon_words):
        listed = model.lexicon_words.number(model.counts.words)
        both = joined(columns, model.lexicon_columns.columns())
        columns = chosen(both, np.where(listed < 0, np.arange(len(listed)), len(listed) + listed))
    joint = columns.weights * np.repeat(frequency, np.diff(columns.bounds))
    mass = totals(columns.states, joint, 0)
    return columns._replace(weights=joint / np.where(mass > 0, mass, 1)[columns.states])


def _expect_passage(tables: _Tables, passage: Passage) -> _Sums:
    symbols = passage.words
    if passage.pins is not None:
        first_pin = len(tables.emissions.bounds) - 1 - tables.automaton.edge
        symbols = np.where(passage.pins < 0, symbols, first_pin + passage.pins)
    search, arcs = ForwardBackward(tables.automaton, tables.beam), Tally()
    emitted, log_likelihood = search.expected_uses(tables.emissions, symbols, passage.bounds, arcs)
    return _Sums(emitted, *arcs.items(), log_likelihood)


def _merge(parts: Iterable[_Sums], candidates: int) -> _Sums:
    emitted, arcs, log_likelihood = np.zeros(candidates), Tally(), 0.0
    for part in parts:
        emitted += part.emitted
        arcs.update(part.arcs, part.arc_counts)
        log_likelihood += part.log_likelihood
    return _Sums(emitted, *arcs.items(), log_likelihood)


def _trigrams(sums: _Sums, automaton: Automaton, least: float) -> Trigrams:
    """Spell out each arc's history, and leave out counts under `least`.

    A history that is only a state stands for all the tags before it that have no history of their
    own. They share its counts in proportion to how often each led to that state.
    """
    groups, successors = automaton.groups, automaton.successors
    histories, states = np.divmod(sums.arcs, len(groups))
    state_of = np.zeros(len(automaton.to_group), np.int64)
    state_of[successors] = np.arange(len(groups))
    # A sentence's last arc leads to the start of the next, which is preceded by the edge alone.
    earlier = np.where(states == automaton.edge, groups[-1], groups[state_of[histories]])
    entered = totals(earlier * len(groups) + states, sums.arc_counts, successors.size)
    cells = np.flatnonzero(entered)
    cells = cells[np.argsort(successors.flat[cells], kind="stable")]
    owners = successors.flat[cells]
    shares = entered[cells] / totals(owners, entered[cells], 0)[owners]
    bounds, places = gather(np.searchsorted(owners, np.arange(len(state_of) + 1)), histories)
    arcs = np.repeat(np.arange(len(states)), np.diff(bounds))
    counts = sums.arc_counts[arcs] * shares[places]
    kept = counts >= least
    columns = *np.divmod(cells[places[kept]], len(groups)), states[arcs[kept]]
    earlier, previous, states = (column.astype(np.int32) for column in columns)
    return Trigrams(earlier, previous, states, counts[kept])
