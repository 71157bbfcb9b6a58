"""Baum-Welch: expectation-maximisation for an HMM, from text that has no tags.

The E step counts each emission and transition as often as forward-backward expects the text to use
it. The M step makes those the model's counts, and so re-estimates it as `maximum_likelihood.py`
would from a tagged corpus. `refinement.py` and `induction.py` bring M steps with an anchor.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tagger.arrays import Doubles, Longs
from tagger.lattice.forward_backward import ForwardBackward
from tagger.lattice.lattice import Columns, gather
from tagger.lattice.search import Automaton
from tagger.lattice.tally import Tally
from tagger.model.counts import ExpectedCounts, Trigrams, totals
from tagger.model.model import Model, Parameters
from tagger.parallel import THIS_THREAD, Workers
from tagger.training.unsupervised.raw_text import Passage
from tagger.training.unsupervised.sparse_counts import chosen, joined, with_totals

# The textbook's M step: expected counts so heavy that labelled counts and smoothing vanish by them.
OVERWHELMING = 1e4


class Expectation(NamedTuple):
    """Counts as in `Counts`, and the natural log of the text's probability."""

    word_tags: Columns
    trigrams: Trigrams
    log_likelihood: float


class Step(NamedTuple):
    """A model, and the natural log of its probability of the text."""

    parameters: Parameters
    log_likelihood: float


class Round(NamedTuple):
    """How the model stands after so many rounds. Round 0 is the model as it came."""

    number: int
    # The natural log of the raw text's probability, over its number of tokens.
    log_likelihood: float
    # On the development corpus, if there is one.
    accuracy: float | None = None
    # Whether this is the round to keep, of those so far.
    best: bool = True


Listener = Callable[[Round], object]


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


def baum_welch(
    parameters: Parameters,
    e_step: Callable[[Parameters], Expectation],
    m_step: Callable[[Expectation], Parameters],
) -> Iterator[Step]:
    """The model as it came, and then the one after each round."""
    while True:
        expected = e_step(parameters)
        yield Step(parameters, expected.log_likelihood)
        parameters = m_step(expected)


def maximise(parameters: Parameters, frequency: Doubles, expected: Expectation) -> Parameters:
    """The M step, for a text in which each word occurs `frequency` times."""
    word_tags = with_totals(expected.word_tags, OVERWHELMING * frequency)
    trigrams = expected.trigrams._replace(counts=OVERWHELMING * expected.trigrams.counts)
    return parameters._replace(expected_counts=ExpectedCounts(frequency, word_tags, trigrams))


def expect(
    model: Model, passages: Iterable[Passage], frequency: Doubles, workers: Workers = THIS_THREAD
) -> Expectation:
    """The E step. `frequency` is how common each of the model's words is taken to be.

    Pinned tokens count in the trigrams alone.
    """
    words, states = word_emissions(model, frequency), len(model.tag_of_state)
    pins = Columns(np.arange(states + 1), np.arange(states, dtype=np.int32), np.ones(states))
    tables = _Tables(model.automaton, joined(words, pins), model.parameters.settings.beam)
    sums = _merge(workers.map(_expect_passage, tables, passages), len(tables.emissions.labels))
    return Expectation(
        Columns(words.bounds, model.tag_of_state[words.labels], sums.emitted[:-states]),
        _trigrams_of(sums.arcs, sums.arc_counts, model.automaton, least=2 * tables.beam),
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
    mass = totals(columns.labels, joint, 0)
    return columns._replace(weights=joint / np.where(mass > 0, mass, 1)[columns.labels])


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


def _trigrams_of(arcs: Longs, arc_counts: Doubles, automaton: Automaton, least: float) -> Trigrams:
    """Spell out the history of each arc, and leave out counts under `least`.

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
