"""Read an explanation off the decoder's own Viterbi trellis."""

import math
from itertools import pairwise

import numpy as np

from tagger.arrays import Doubles, Longs
from tagger.corpus.batch import Batch, Spans
from tagger.decoding.decoder import Decoder
from tagger.decoding.tagging import tag_posteriors
from tagger.errors import TaggerError
from tagger.explain.candidates import as_probabilities, guess, rank_candidates
from tagger.explain.explanation import Arc, Candidate, Cell, Column, Explanation, Route
from tagger.hmm.distributions import log
from tagger.hmm.drawing import BEST, OTHER, RUNNER_UP
from tagger.hmm.k_best import k_best
from tagger.lattice.lattice import Columns, Lattice
from tagger.lattice.viterbi import Hypotheses
from tagger.limits import MAX_TRELLIS_CELLS
from tagger.model.model import Model
from tagger.model.words.canonical import canonical

# Besides those that a path needs, a word shows only this many of its likeliest candidates.
CANDIDATES_SHOWN = 5


def explain(model: Model, decoder: Decoder, batch: Batch) -> Explanation:
    """`batch` holds one sentence."""
    if not len(batch.words):
        raise TaggerError("there are no words to explain")
    filled, guessed = decoder.fill(batch.words, batch.bounds)
    lattice, words = filled.columns(), batch.words.strings()
    _check_size(lattice)
    known = model.vocabulary.words.number(Spans.of([*map(canonical, words)]))
    rescored = model.rescored
    lattice = as_probabilities(model, lattice, known, rescored)
    probabilities = tag_posteriors(model, decoder, filled, batch.bounds).weights
    candidates, log_total = rank_candidates(model, lattice, probabilities)
    trellis = _Trellis(model, decoder.viterbi.hypotheses(Lattice(lattice)), candidates)
    # A word that was met in raw text has counts too, so the guess is not its whole story.
    guessed &= known < 0
    columns = [
        Column(word, [*candidates[at].values()], cells, guess(model, word) if guessed[at] else None)
        for at, (word, cells) in enumerate(zip(words, trellis.cells(), strict=True))
    ]
    best, *others = (trellis.route(path, log_total) for path in trellis.paths)
    pruned = model.parameters.settings.beam > 0
    return Explanation(columns, trellis.endings(), best, next(iter(others), None), rescored, pruned)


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
        inner = list(enumerate(path[1:-1], 1))
        visited = [self.candidates[step - 1][self.states[cell]] for step, cell in inner]
        choices = [self.shown[step].index(cell) for step, cell in inner]
        transitions = [float(self._transitions(*arc)) for arc in pairwise(path)]
        emissions = [candidate.emission for candidate in visited]
        score = math.fsum(transitions + emissions)
        tags = [candidate.tag for candidate in visited]
        return Route(
            tags, choices, transitions, emissions, score, min(math.exp(score - log_total), 1)
        )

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
