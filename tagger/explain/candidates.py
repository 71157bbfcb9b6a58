"""Each word's candidates, read off the decoder's lattice, and the clues behind a guess."""

import numpy as np

from tagger.arrays import Doubles, Ints
from tagger.corpus.splice import take
from tagger.explain.explanation import Candidate, Guess
from tagger.lattice.forward_backward import ForwardBackward
from tagger.lattice.lattice import Columns, Lattice
from tagger.model.counts import CAPITALISED, ENDING, FAMILY
from tagger.model.guesser.clues import find_clues
from tagger.model.model import Model

GUESSES_SHOWN = 3


def as_probabilities(model: Model, columns: Columns, known: Ints, rescored: bool) -> Columns:
    """Scale each word's emission weights to be at most 1, which changes no path's rank or share.

    The HMM's weights are P(state | word) / P(state), so P(word) makes them P(word | state). A
    network's have no such meaning, and the best of them becomes 1.
    """
    divisors: Doubles = np.maximum.reduceat(columns.weights, columns.bounds[:-1])
    if not rescored:
        counts = np.append(model.counts.word_totals(), 1)[known].clip(min=1)
        divisors = np.maximum(divisors, model.counts.state_totals().sum() / counts)
    return columns._replace(weights=columns.weights / divisors[columns.owners()])


def rank_candidates(
    model: Model, columns: Columns, probabilities: Doubles
) -> tuple[list[dict[int, Candidate]], float]:
    """Each word's candidates by their states, likeliest first, and the log of all paths' sum.

    The sums use no beam, so that they take in every path that Viterbi can show.
    """
    bounds, states, weights = columns
    search, lattice = ForwardBackward(model.search_automaton, 0), Lattice(columns)
    sentence = np.array([0, len(bounds) - 1], np.int32)
    posteriors = search.posteriors(lattice, sentence).clip(max=1)
    figures = np.column_stack([np.log(weights), posteriors, probabilities.clip(max=1)]).tolist()
    names = {state: _name(model, state) for state in set(states.tolist())}
    ranked = np.lexsort((-weights, -posteriors, columns.owners()))
    candidates = [
        {int(states[at]): Candidate(*names[states[at]], *figures[at]) for at in column}
        for column in np.split(ranked, bounds[1:-1])
    ]
    return candidates, float(search.log_likelihoods(lattice, sentence)[0])


def _name(model: Model, state: int) -> tuple[str, str]:
    """The state's tag, and that with what sets the state apart from the tag's others."""
    tag, kind, owner = (int(column[state]) for column in model.counts.states)
    name = model.tags[tag]
    if kind == FAMILY:
        [word] = take(model.counts.words, slice(owner, owner + 1)).strings()
        return name, f"{name}[{word.lower()}]"
    if kind == ENDING:
        return name, f"{name}[-{chr(owner)}]"
    return name, f"{name}[Aa]" if kind == CAPITALISED else name


def guess(model: Model, word: str) -> Guess:
    shares, bias, weights = find_clues(model, word)
    tags = np.argsort(-shares, kind="stable")[:GUESSES_SHOWN]
    telling = sorted(weights, key=lambda clue: -np.ptp(weights[clue][tags]))
    clues = {clue: weights[clue][tags].tolist() for clue in telling if weights[clue][tags].any()}
    # Only differences between tags matter, and the bias has an arbitrary level.
    centred = (bias[tags] - bias[tags].mean()).tolist()
    return Guess({model.tags[tag]: float(shares[tag]) for tag in tags}, clues, centred)
