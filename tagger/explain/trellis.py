"""Read an explanation off the decoder's lattice, with the tags and paths that it soon drops."""

import math
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np

from tagger.arrays import Doubles, Flags, Ints, Longs
from tagger.corpus.batch import Batch, Spans
from tagger.corpus.splice import take
from tagger.decoding.decoder import Decoder
from tagger.decoding.posteriors import tag_posteriors
from tagger.errors import TaggerError
from tagger.explain.explanation import Arc, Candidate, Cell, Column, Explanation, Guess, Route
from tagger.hmm.display import BEST, OTHER, RUNNER_UP
from tagger.hmm.graph import k_best
from tagger.hmm.tables import log
from tagger.lattice.forward_backward import ForwardBackward
from tagger.lattice.lattice import Columns, Lattice
from tagger.lattice.viterbi import Hypotheses, Viterbi
from tagger.limits import MAX_TRELLIS_CELLS
from tagger.model.counts import CAPITALISED, ENDING, FAMILY
from tagger.model.guesser import find_clues
from tagger.model.model import Model
from tagger.model.words.canonical import canonical

# Besides those that a path needs, a word shows only this many of its likeliest candidates.
CANDIDATES_SHOWN = 5
GUESSES_SHOWN = 3


def explain(model: Model, decoder: Decoder, batch: Batch) -> Explanation:
    """`batch` holds one sentence."""
    if not len(batch.words):
        raise TaggerError("there are no words to explain")
    filled, guessed = decoder.fill(batch.words, batch.bounds)
    own, words = filled.columns(), batch.words.strings()
    plain = _lattice_with(model, batch, network=None, student=None) if model.rescored else own
    _check_size(plain)
    known = model.vocabulary.words.number(Spans.of([*map(canonical, words)]))
    lattice = _as_likelihoods(model, plain, known)
    # Where the decoder's own candidates are among those of the HMM.
    kept = np.isin(plain.owners() << 32 | plain.labels, own.owners() << 32 | own.labels)
    factors, probabilities = np.ones(len(kept)), np.zeros(len(kept))
    if model.rescored:
        factors = _network_factors(model, batch, lattice, own, kept)
        lattice = lattice._replace(weights=lattice.weights * factors)
    probabilities[kept] = tag_posteriors(model, decoder, filled, batch.bounds).weights
    candidates, log_total = _rank_candidates(model, lattice, factors, probabilities)

    exact = Viterbi(model.search_automaton, 0).hypotheses(Lattice(lattice))
    trellis = _Trellis(model, exact, candidates)
    tagged, _ = decoder.best_states(batch.words, batch.bounds)
    if not np.array_equal(trellis.states[trellis.paths[0][1:-1]], tagged):
        # Pruning has cost the tagger the best path. What is to be explained is the one it took.
        pruned_lattice = Lattice(own._replace(weights=lattice.weights[kept]))
        trellis = _Trellis(model, decoder.viterbi.hypotheses(pruned_lattice), candidates)
    # A word that was met in raw text has counts too, so the guess is not its whole story.
    guessed &= known < 0
    columns = [
        Column(
            word, [*candidates[at].values()], cells, _guess(model, word) if guessed[at] else None
        )
        for at, (word, cells) in enumerate(zip(words, trellis.cells(), strict=True))
    ]
    best, *others = (trellis.route(path, log_total) for path in trellis.paths)
    pruned = model.parameters.settings.beam > 0
    runner_up = next(iter(others), None)
    return Explanation(columns, trellis.endings(), best, runner_up, model.rescored, pruned)


def _lattice_with(model: Model, batch: Batch, **changes: Any) -> Columns:
    """Under other parameters. The copy of the model shares its tables, which take long to build."""
    changed = copy(model)
    changed.parameters = model.parameters._replace(**changes)
    return Decoder(changed).fill(batch.words, batch.bounds)[0].columns()


def _as_likelihoods(model: Model, columns: Columns, known: Ints) -> Columns:
    """The HMM's weights are P(state | word) / P(state), so P(word) makes them P(word | state).

    None may pass 1. Scaling a word's weights changes no path's rank or share.
    """
    counts = np.append(model.counts.word_totals(), 1)[known].clip(min=1)
    divisors = np.maximum(_largest(columns), model.counts.state_totals().sum() / counts)
    return columns._replace(weights=columns.weights / divisors[columns.owners()])


def _network_factors(
    model: Model, batch: Batch, plain: Columns, own: Columns, kept: Flags
) -> Doubles:
    """What the network multiplies each of the HMM's weights by, with 1 for a word's largest."""
    # With no beam, the network drops no candidate.
    weights = _lattice_with(
        model, batch, settings=model.parameters.settings._replace(beam=0)
    ).weights
    scales = _largest(own) / _largest(plain._replace(weights=weights * kept))
    weights = weights * scales[plain.owners()]
    weights[kept] = own.weights
    factors = plain._replace(weights=weights / plain.weights)
    return factors.weights / _largest(factors)[plain.owners()]


def _largest(columns: Columns) -> Doubles:
    return np.maximum.reduceat(columns.weights, columns.bounds[:-1])


def _rank_candidates(
    model: Model, columns: Columns, factors: Doubles, probabilities: Doubles
) -> tuple[list[dict[int, Candidate]], float]:
    """Each word's candidates by their states, likeliest first, and the log of all paths' sum."""
    bounds, states, weights = columns
    search, lattice = ForwardBackward(model.search_automaton, 0), Lattice(columns)
    sentence = np.array([0, len(bounds) - 1], np.int32)
    posteriors = search.posteriors(lattice, sentence).clip(max=1)
    figures = np.column_stack([log(weights), log(factors), posteriors, probabilities.clip(max=1)])
    names = {state: _name(model, state) for state in set(states.tolist())}
    ranked = np.lexsort((-weights, -posteriors, columns.owners()))
    candidates = [
        {int(states[at]): Candidate(*names[states[at]], *figures[at].tolist()) for at in column}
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


def _guess(model: Model, word: str) -> Guess:
    shares, bias, weights = find_clues(model, word)
    tags = np.argsort(-shares, kind="stable")[:GUESSES_SHOWN]
    telling = sorted(weights, key=lambda clue: -np.ptp(weights[clue][tags]))
    clues = {clue: weights[clue][tags].tolist() for clue in telling if weights[clue][tags].any()}
    # Only differences between tags matter, and the bias has an arbitrary level.
    centred = (bias[tags] - bias[tags].mean()).tolist()
    return Guess({model.tags[tag]: float(shares[tag]) for tag in tags}, clues, centred)


def _check_size(lattice: Columns) -> None:
    widths = np.diff(lattice.bounds)
    if (size := int(widths[1:] @ widths[:-1])) > MAX_TRELLIS_CELLS:
        raise TaggerError(
            f"the trellis would have {size:,} cells, and the limit is {MAX_TRELLIS_CELLS:,}; "
            "explain a shorter sentence, or leave pruning on"
        )


class _Trellis:
    """Cells go by their hypotheses' numbers. The start is 0, and the end is one more step."""

    def __init__(
        self, model: Model, found: Hypotheses, candidates: list[dict[int, Candidate]]
    ) -> None:
        self.automaton, self.candidates = model.search_automaton, candidates
        self.second_order = model.parameters.settings.order == 2
        self.histories, self.scores, self.end = found.histories, found.log_scores, len(found.states)
        self.steps = np.append(found.steps, self.end + 1)
        self.states = np.append(found.states, self.automaton.edge)
        firsts_before = np.repeat(np.append(0, found.steps[:-2]), np.diff(found.steps))
        last = self._of_step(len(candidates))
        totals = self.scores[last] + self._transitions(last, self.end)
        self.parents = np.append(firsts_before + found.parents, last[totals.argmax()])
        two_best = k_best(2, self.end, totals.max(), self._traced, self._arcs_into)
        self.paths: list[list[int]] = [cells[::-1].tolist() for cells, _ in two_best]
        self.shown = self._choose_shown()

    def cells(self) -> list[list[Cell]]:
        columns = []
        for step, candidates in enumerate(self.candidates, 1):
            cells = [
                Cell(candidates[self.states[cell]], self._after(step, cell), self._arcs(step, cell))
                for cell in self.shown[step]
            ]
            reached = {cell.candidate for cell in cells}
            likeliest = [*candidates.values()][:CANDIDATES_SHOWN]
            columns.append(cells + [Cell(c, None, []) for c in likeliest if c not in reached])
        return columns

    def endings(self) -> list[Arc]:
        return self._arcs(len(self.candidates) + 1, self.end)

    def route(self, path: list[int], log_total: float) -> Route:
        visited = [self.candidates[at][self.states[cell]] for at, cell in enumerate(path[1:-1])]
        transitions = [float(self._transitions(*arc)) for arc in pairwise(path)]
        score = math.fsum(transitions + [candidate.emission for candidate in visited])
        return Route([each.tag for each in visited], score, min(math.exp(score - log_total), 1))

    def _choose_shown(self) -> list[list[int]]:
        """At each step: the paths' cells, those that shown ones point to, likely tags' best."""
        shown = [[self.end]]
        for step in range(len(self.candidates), 0, -1):
            cells = {path[step] for path in self.paths} | set(self.parents[shown[-1]].tolist())
            ranked, kept = list(self.candidates[step - 1]), self._of_step(step)
            for state in set(ranked[:CANDIDATES_SHOWN]).difference(self.states[list(cells)]):
                if len(own := kept[self.states[kept] == state]):
                    cells.add(int(own[self.scores[own].argmax()]))
            order = {cell: (ranked.index(self.states[cell]), -self.scores[cell]) for cell in cells}
            shown.append(sorted(cells, key=order.__getitem__))
        return [[0], *reversed(shown)]

    def _arcs(self, step: int, cell: int) -> list[Arc]:
        roles = {int(self.parents[cell]): OTHER}
        for role, path in reversed([*zip((BEST, RUNNER_UP), self.paths, strict=False)]):
            if path[step] == cell:
                roles[path[step - 1]] = role
        emission = 0 if cell == self.end else self.candidates[step - 1][self.states[cell]].emission
        arcs = []
        for source, role in roles.items():
            transition = float(self._transitions(source, cell))
            score = float(self.scores[source]) + transition + emission
            arcs.append(Arc(self.shown[step - 1].index(source), transition, score, role))
        return arcs

    def _after(self, step: int, cell: int) -> str | None:
        if not self.second_order:
            return None
        return (
            self.candidates[step - 2][self.states[self.parents[cell]]].tag if step > 1 else "start"
        )

    def _of_step(self, step: int) -> Longs:
        """The search keeps pairs of states. At the first order, only each state's best counts."""
        cells = np.arange(self.steps[step], self.steps[step + 1])
        if self.second_order:
            return cells
        cells = cells[np.argsort(-self.scores[cells], kind="stable")]
        return np.sort(cells[np.unique(self.states[cells], return_index=True)[1]])

    def _traced(self, cell: int) -> Longs:
        path = [cell]
        while path[-1]:
            path.append(self.parents[path[-1]])
        return np.array(path)

    def _arcs_into(self, path: Longs) -> tuple[Longs, Longs, Doubles]:
        each = []
        for place, cell in enumerate(path):
            parent, sources = self.parents[cell], self._of_step(len(path) - place - 1)
            if self.second_order and cell != self.end:
                sources = sources[self.states[sources] == self.states[parent]]
            each.append(np.union1d(sources, parent))
        places, sources = np.repeat(np.arange(len(path)), [*map(len, each)]), np.concatenate(each)
        return places, sources, self.scores[sources] + self._transitions(sources, path[places])

    def _transitions(self, sources: int | Longs, targets: int | Longs) -> Doubles:
        automaton, states = self.automaton, self.states[targets]
        to_group = automaton.to_group[self.histories[sources], automaton.groups[states]]
        to_state = automaton.to_state[self.states[sources], states]
        return np.minimum(log(np.multiply(to_group, to_state, dtype=np.float64)), 0)
