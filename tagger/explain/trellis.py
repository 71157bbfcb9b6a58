"""Read an explanation off the decoder's own lattice and Viterbi trellis."""

import math

import numpy as np

from tagger.arrays import Doubles, Longs
from tagger.corpus.batch import Batch, Spans
from tagger.errors import TaggerError
from tagger.explain.explanation import Candidate, Column, Explanation, Guess, Route
from tagger.hmm.k_best import k_best
from tagger.model.canonical import canonical
from tagger.model.decoder import Decoder
from tagger.model.guesser.clues import find_clues
from tagger.model.model import Model
from tagger.model.tagging import tag_posteriors

GUESSES_SHOWN = 3


def explain(model: Model, decoder: Decoder, batch: Batch) -> Explanation:
    """`batch` holds one sentence."""
    if not len(batch.words):
        raise TaggerError("there are no words to explain")
    guessed = decoder.fill(batch.words, batch.bounds)
    # A word that was met in raw text has counts too, so the guess is not its whole story.
    words = batch.words.strings()
    guessed &= model.vocabulary.words.number(Spans.of([*map(canonical, words)])) < 0
    trellis = _Trellis(model, decoder, batch)
    paths = trellis.two_best()
    columns = [
        Column(word, trellis.candidates(at, paths), _guess(model, word) if guessed[at] else None)
        for at, word in enumerate(words)
    ]
    best, *others = map(trellis.route, paths)
    rescored = model.parameters.network is not None
    return Explanation(columns, best, others[0] if others else None, rescored)


class _Trellis:
    """Hypotheses go by their numbers. A path is a list of them, from the start, which is 0."""

    def __init__(self, model: Model, decoder: Decoder, batch: Batch) -> None:
        self.automaton = model.search_automaton
        self.names = [model.tags[tag] for tag in model.tag_of_state.tolist()]
        found = decoder.search.hypotheses(decoder.lattice)
        self.steps, self.states, self.histories, _, self.scores = (a.tolist() for a in found)
        firsts_before = np.repeat(np.append(0, found.steps[:-2]), np.diff(found.steps))
        self.parents = (firsts_before + found.parents).tolist()

        bounds, states, weights = decoder.lattice.columns()
        shares = tag_posteriors(model, decoder, batch.bounds).weights.clip(max=1)
        # For each word, likeliest first: {state: (its posterior, its emission term)}.
        self.columns: list[dict[int, tuple[float, float]]] = []
        for at in np.split(np.arange(len(states)), bounds[1:-1]):
            ranked = at[np.lexsort((-weights[at], -shares[at]))].tolist()
            terms = {int(states[i]): (float(shares[i]), math.log(weights[i])) for i in ranked}
            self.columns.append(terms)

    def two_best(self) -> list[list[int]]:
        # The end of the sentence is one more cell, which every last hypothesis leads to.
        end, last = len(self.states), self._of_step(len(self.columns))
        score, winner = max((self._leaving(h, self.automaton.edge), -h) for h in last)
        self.parents.append(-winner)
        self.states.append(self.automaton.edge)
        found = k_best(2, end, score, self._traced, self._arcs_into)
        return [cells[:0:-1].tolist() for cells, _ in found]

    def _arcs_into(self, cells: Longs) -> tuple[Longs, Longs, Doubles]:
        arcs = [
            (place, source, self._leaving(source, self.states[cell]))
            for place, cell in enumerate(cells.tolist())
            for source in self._of_step(len(cells) - place - 1)
            if cell == self.steps[-1] or self.states[source] == self.states[self.parents[cell]]
        ]
        places, sources, arrivals = map(np.array, zip(*arcs, strict=True))
        return places, sources, arrivals

    def route(self, path: list[int]) -> Route:
        states = [self.states[hypothesis] for hypothesis in path[1:]]
        transitions = list(map(self._transition, path, [*states, self.automaton.edge]))
        visits = list(zip(self.columns, states, strict=True))
        emissions = [column[state][1] for column, state in visits]
        choices = [list(column).index(state) for column, state in visits]
        tags = [self.names[state] for state in states]
        return Route(tags, choices, transitions, emissions, math.fsum(transitions + emissions))

    def candidates(self, at: int, paths: list[list[int]]) -> list[Candidate]:
        # For each state, the last of these counts: (hypothesis, the one before it).
        rising = sorted(self._of_step(at + 1), key=self.scores.__getitem__)
        arcs = [(h, self.parents[h]) for h in rising] + [(p[at + 1], p[at]) for p in paths[::-1]]
        sources = {self.states[hypothesis]: source for hypothesis, source in arcs}
        found = []
        for state, (probability, emission) in self.columns[at].items():
            candidate = Candidate(self.names[state], probability, emission)
            if (source := sources.get(state)) is not None:
                candidate = candidate._replace(
                    previous=list(self.columns[at - 1]).index(self.states[source]) if at else 0,
                    transition=self._transition(source, state),
                    score=self._leaving(source, state) + emission,
                )
            found.append(candidate)
        return found

    def _of_step(self, step: int) -> range:
        return range(self.steps[step], self.steps[step + 1])

    def _traced(self, last: int) -> Longs:
        path = [last]
        while path[-1]:
            path.append(self.parents[path[-1]])
        return np.array(path)

    def _transition(self, hypothesis: int, state: int) -> float:
        history, previous = self.histories[hypothesis], self.states[hypothesis]
        probability = self.automaton.probability(history, previous, state)
        return math.log(probability) if probability else -math.inf

    def _leaving(self, hypothesis: int, state: int) -> float:
        return self.scores[hypothesis] + self._transition(hypothesis, state)


def _guess(model: Model, word: str) -> Guess:
    shares, bias, weights = find_clues(model, word)
    tags = np.argsort(-shares, kind="stable")[:GUESSES_SHOWN]
    telling = sorted(weights, key=lambda clue: -np.ptp(weights[clue][tags]))
    clues = {clue: weights[clue][tags].tolist() for clue in telling if weights[clue][tags].any()}
    # Only differences between tags matter, and the bias has an arbitrary level.
    centred = (bias[tags] - bias[tags].mean()).tolist()
    return Guess({model.tags[tag]: float(shares[tag]) for tag in tags}, clues, centred)
