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
from tagger.lattice.lattice import Columns
from tagger.lattice.search import Automaton
from tagger.lattice.tally import Tally
from tagger.model.counts import Trigrams, totals
from tagger.model.expected_counts import ExpectedCounts
from tagger.model.model import Model, Parameters
from tagger.parallel import THIS_THREAD, Workers
from tagger.training.unsupervised.arcs import trigrams_of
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
        trigrams_of(sums.arcs, sums.arc_counts, model.automaton, least=2 * tables.beam),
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
